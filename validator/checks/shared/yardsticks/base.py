"""What the checks of segments, periods and challengers need to know of a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from validator.batches.groupings import Grouping
from validator.checks.base import Case, CheckTexts
from validator.checks.shared.level import Levels
from validator.checks.tables import Values
from validator.config.thresholds import Band
from validator.outcomes.groups import Groups
from validator.stats.basics import Floats
from validator.stats.cycle import Shocks
from validator.stats.diagnostics import Estimates
from validator.text import Style


@dataclass(frozen=True)
class Yardstick(ABC):
    """Judges and words one kind's figures. `bands` are that kind's `LevelSums`."""

    case: Case

    ranking: ClassVar[str]  # what a sentence calls the measure in `Groups.aucs`
    error: ClassVar[str]  # and the mean squared error
    error_short: ClassVar[str]  # the same in a heading
    level_ratio: ClassVar[str]  # an axis's label for one plus the gap
    there_is: ClassVar[str]  # the words that lead in to `against_expected`
    # What is done for each row of a breakdown, as the rest of "Each period gets ...", and the rule for the rows.
    breakdown: ClassVar[CheckTexts]
    comparison: ClassVar[str]  # how a challenger's ranking and error are tested

    @property
    def has_level(self) -> bool:
        """Whether the score says what to expect."""
        return self.case.sample.tally.scale.has_prediction

    @property
    @abstractmethod
    def observed(self) -> str:
        """The name of a band's mean outcome: 'default rate'."""

    @property
    def style(self) -> Style:
        """Of that mean, and of the mean prediction."""
        return "percent"

    @property
    @abstractmethod
    def ranking_lines(self) -> Mapping[str, Band]:
        """The "pass" and "warn" bands of the whole sample's ranking."""

    @property
    @abstractmethod
    def least_to_rank(self) -> tuple[float, str]:
        """The `Auc.effective_events` that a row needs to be judged on its ranking, and what they count."""

    def shocks(self, grouping: Grouping, groups: Groups) -> Shocks | None:
        """How the groups meet the economic cycle, where that is allowed for."""
        return None

    def level_note(self, levels: Levels) -> str:
        return ""

    @abstractmethod
    def levels(self, bands: Any, shocks: Shocks | None = None, dated: bool = False) -> Levels:
        """Each band's level, judged by the case's thresholds. `dated` bands each lie within one year."""

    @abstractmethod
    def gap_against_rest(self, bands: Any, chosen: np.ndarray) -> tuple[float, float]:
        """The chosen bands' ratio of observed to expected over that of the others, less one, and its z."""

    @abstractmethod
    def against_expected(self, bands: Any) -> str:
        """The bands taken together, as the rest of "The segment has ..."."""

    @abstractmethod
    def means(self, bands: Any) -> tuple[Estimates, Floats]:
        """Each band's mean outcome with its 95% limits, and its mean prediction."""

    @abstractmethod
    def columns(self, bands: Any, levels: Levels) -> list[Values]:
        """A breakdown's columns between the count and the ranking."""
