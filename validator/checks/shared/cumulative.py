"""Observed against predicted cumulative rates, for each group at each horizon that it reaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from validator.batches.groupings import Grouping
from validator.checks.base import Case
from validator.checks.shared.cycle import sample_shocks
from validator.checks.shared.level import GAP_RULE, Levels, levels, tolerance_note
from validator.checks.statuses import RANK, broken
from validator.checks.tables import Values, column, series
from validator.errors import Undefined
from validator.outcomes.lifetime.wording import horizons_in_words
from validator.results import Axis, Series
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.lifetime.measures import effective_bands
from validator.summaries.lifetime.follow_up import FollowUp, follow_up
from validator.summaries.lifetime.horizons import horizon_fits
from validator.text import capital, change, percent

CUMULATIVE_RULE = "With Holm's adjustment across the table. " + GAP_RULE


class CurvePoint(NamedTuple):
    grouping: Grouping
    level: str
    horizon: int
    group: FollowUp


@dataclass(frozen=True)
class CumulativeRates:
    """A `row` is a place among the points."""

    case: Case
    points: list[CurvePoint]
    bands: Bands  # at their effective size
    standard_errors: Floats
    level: Levels

    def off(self) -> list[int]:
        """The rows that break the rule, gravest first."""
        return [row for row in self.gravest() if broken(self.level.statuses[row])]

    def gravest(self) -> list[int]:
        statuses, p_values = self.level.statuses, self.level.p_values
        return sorted(range(len(statuses)), key=lambda row: (-RANK[statuses[row]], p_values[row]))

    def describe(self, row: int) -> str:
        """'9.90% by 36 months against 8.70% predicted (+14%)'."""
        rate, predicted, gap = self.bands.rate[row], self.bands.mean_probability[row], self.bands.gap[row]
        when = horizons_in_words(self.case.config, [self.points[row].horizon])
        rates = f"{percent(rate)} by {when} against {percent(predicted)} predicted"
        return f"{rates} ({change(gap)})" if np.isfinite(gap) else rates

    def columns(self) -> list[Values]:
        low, high = self.bands.rate_interval()
        return [
            horizon_column(self.case, [point.horizon for point in self.points]),
            column("n", "Count", [point.group.table.n for point in self.points], "count"),
            column("effective_n", "Effective", self.bands.n.round(), "count"),
            column("predicted", "Predicted", self.bands.mean_probability, "percent"),
            column("observed", "Observed", self.bands.rate, "percent"),
            column("se", "", self.standard_errors),
            column("low", "Lower", low, "percent"),
            column("high", "Upper", high, "percent"),
            column("gap", "Gap", self.bands.gap, "change"),
            column("p_value", "Adjusted p", self.level.p_values, "p"),
            column("status", "Status", self.level.statuses, "status"),
        ]

    def note(self) -> str:
        return (
            "Effective is the number of fully followed rows that would tell as much, and lower and upper are the "
            "observed rate's 95% limits. A horizon that too few rows have reached is left out. "
            + tolerance_note(self.case, "row")
        )


def cumulative_rates(case: Case, groupings: Sequence[Grouping]) -> CumulativeRates:
    """Each judged by CUMULATIVE_RULE."""
    fits = case.sample[horizon_fits]
    points = [
        CurvePoint(grouping, level, horizon, group)
        for grouping in groupings
        for level, group in case.sample[follow_up][grouping].items()
        for horizon in group.predicted
    ]
    if not points:
        raise Undefined("no group has enough rows that reach a horizon")
    effects = np.array(
        [fits[at.horizon].effects.of_level(at.grouping, at.level) if at.horizon in fits else 1.0 for at in points]
    )
    observed = [point.group.table.incidence(point.horizon) for point in points]
    bands = effective_bands(
        observed=np.array([one.value for one in observed]),
        predicted=np.array([point.group.predicted[point.horizon] for point in points]),
        effective_n=np.array([one.effective_n for one in observed]) / effects,
    )
    standard_errors = np.sqrt([one.variance for one in observed] * effects)
    # Vintages live through the same years, so with an asset correlation they are one draw.
    return CumulativeRates(case, points, bands, standard_errors, levels(case, bands, sample_shocks(case).in_one_year()))


def horizon_column(case: Case, horizons: Sequence[int]) -> Values:
    assert case.config.target is not None
    return column("horizon", capital(case.config.target.time_unit or "horizon"), horizons, "count")


def time_axis(case: Case) -> Axis:
    assert case.config.target is not None
    return Axis(label=f"{capital(case.config.target.time_unit or 'time')} since the prediction", low=0)


def rate_axis(case: Case) -> Axis:
    return Axis(label=f"Cumulative {case.words.event} rate", percent=True, low=0)


def observed_curve(group: FollowUp, **kind: Any) -> Series:
    rates = [group.table.incidence(time).value for time in group.curve_times]
    return series([0, *group.curve_times], [0, *rates], **kind)
