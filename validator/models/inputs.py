"""What is known of each input from the reference sample."""

from collections.abc import Mapping
from dataclasses import dataclass

from validator.batches.levels import SumsByLevel
from validator.batches.values import WeightedValues
from validator.stats.sums import ClassCounts


@dataclass(frozen=True)
class NumericProfile:
    values: WeightedValues
    exact: bool  # false where there were so many that they were rounded
    has_missing: bool


CategoryProfile = SumsByLevel[str, ClassCounts]
Profile = Mapping[str, NumericProfile | CategoryProfile]  # by feature
