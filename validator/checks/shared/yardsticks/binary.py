"""Events against their probabilities, and the AUC."""

from collections.abc import Mapping

import numpy as np

from validator.batches.groupings import Grouping
from validator.checks.base import CheckTexts
from validator.checks.shared.cycle import cycle_note, group_shocks
from validator.checks.shared.level import LEVEL_RULE, Levels, against_expected, levels, period_levels
from validator.checks.shared.yardsticks.base import Yardstick
from validator.checks.tables import Values, column
from validator.config.thresholds import Band
from validator.outcomes.groups import Groups
from validator.stats.bands import Bands, gap_against_rest
from validator.stats.basics import Floats, ratio
from validator.stats.cycle import Shocks
from validator.stats.diagnostics import Estimates
from validator.text import capital

BREAKDOWN_RULE = (
    "For each row, with Holm's adjustment across rows. "
    + LEVEL_RULE
    + """ A row with {least_events:g} {events} or more also warns when its AUC is {auc_tolerance:g} or more under the
    implied AUC, and fails when it is {fail_auc_tolerance:g} under and misses the AUC check's warn line, at the same
    p-values. While the whole sample misses the AUC check's pass line, a row that misses it too warns, unless the row
    is a narrow band of risk."""
)
BREAKDOWN_METHOD = """its own AUC and its own test of observed against expected {events}, as the whole sample does.
The implied AUC is what a row's own scores would give if outcomes followed them, once they are
recalibrated by one logistic line on the whole sample. A narrow range of risk has a low implied AUC, and is not at
fault for a low AUC."""


class BinaryYardstick(Yardstick):
    ranking = "AUC"
    error = "Brier score"
    error_short = "Brier"
    level_ratio = "Observed ÷ expected"
    there_is = "there are"
    breakdown = CheckTexts(BREAKDOWN_METHOD, BREAKDOWN_RULE)
    comparison = """AUCs are compared by DeLong's paired test, two-sided, and Brier scores by the paired difference of
    squared errors."""

    @property
    def observed(self) -> str:
        return f"{self.case.words.event} rate"

    @property
    def ranking_lines(self) -> Mapping[str, Band]:
        return self.case.limits_of("auc")

    @property
    def least_to_rank(self) -> tuple[float, str]:
        return self.case.limits["least_events"], self.case.words.events

    def shocks(self, grouping: Grouping, groups: Groups) -> Shocks:
        return group_shocks(self.case, grouping, groups)

    def level_note(self, levels: Levels) -> str:
        if "info" in levels.statuses:
            return f"Through the cycle, one period's {self.case.words.events} are not judged: the status is its AUC's."
        return cycle_note(self.case) if self.has_level else ""

    def levels(self, bands: Bands, shocks: Shocks | None = None, dated: bool = False) -> Levels:
        if self.has_level:
            return (period_levels if dated else levels)(self.case, bands, shocks)
        blank = np.full(len(bands), np.nan)
        return Levels(blank, blank, blank, ["not_assessed"] * len(bands))

    def gap_against_rest(self, bands: Bands, chosen: np.ndarray) -> tuple[float, float]:
        return gap_against_rest(bands, chosen)

    def against_expected(self, bands: Bands) -> str:
        return against_expected(self.case, bands)

    def means(self, bands: Bands) -> tuple[Estimates, Floats]:
        return Estimates(bands.rate, *bands.rate_interval()), bands.mean_probability

    def columns(self, bands: Bands, levels: Levels) -> list[Values]:
        has_level = self.has_level
        blank = np.full(len(bands), np.nan)
        expected = bands.expected if has_level else blank
        return [
            column("events", capital(self.case.words.events), bands.events, "count"),
            column("expected", "Expected" if has_level else "", expected, "decimal1"),
            column("rate", "" if has_level else "Rate", bands.rate, "percent"),
            column("mean_pd", "", ratio(expected, bands.n)),
            column("gap", "Gap" if has_level else "", bands.gap if has_level else blank, "change"),
            column("p_value", "Adjusted p" if has_level else "", levels.p_values, "p"),
            column("note", "", map(self._absent_class, bands.events, bands.others)),
        ]

    def _absent_class(self, events: float, others: float) -> str:
        if not events:
            return f"no {self.case.words.events}"
        return "" if others else f"no {self.case.words.non_events}"
