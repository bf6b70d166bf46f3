"""Realised values against their estimates, and concordance."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from validator.checks.base import CheckTexts
from validator.checks.shared.chance import breach
from validator.checks.shared.level import Levels, size_of
from validator.checks.shared.yardsticks.base import Yardstick
from validator.checks.tables import Values, column
from validator.config.thresholds import Band
from validator.results import Status
from validator.stats.basics import Floats, holm, ratio
from validator.stats.continuous.means import MeanBands, mean_gap_against_rest
from validator.stats.cycle import Shocks
from validator.stats.diagnostics import Estimates
from validator.summaries.regression import score_scale
from validator.text import Style, change, styled

OUR_MARKS = "The ECB sets no pass marks for this test: these are ours."
MEAN_RULE = """Warn: the mean realised {event} differs from the estimate by {tolerance:.0%} or more, with a two-sided p
under {alpha:g}. Fail: it is higher by {fail_tolerance:.0%} or more, with p under {fail_alpha:g}. An estimate that is
too high only warns, unless the t-test is set to be two-sided."""
FLOOR_METHOD = """A small group's variance can collapse by chance, so the p-value that decides rests on the larger of
that and the whole sample's, scaled to the group's estimates. The ECB's plain t-test is given too."""
BREAKDOWN_METHOD = f"""its own t-test of realised against estimated {{event}}, and its own concordance. {FLOOR_METHOD}
Concordance is measured on 50 cells of the sample's estimates. The implied concordance is what the row's estimates
would give if outcomes followed them as they do in the whole sample, so a narrow range is not at fault for a low one."""
ROWS_RULE = f"For each row that is large enough for the t-test, with Holm's adjustment across rows. {MEAN_RULE}"
BREAKDOWN_RULE = f"""{ROWS_RULE}
A row also warns when its concordance is {{auc_tolerance:g}} or more under the implied one, and fails when it is
{{fail_auc_tolerance:g}} under and no better than chance, at the same p-values. {OUR_MARKS}"""


class ContinuousYardstick(Yardstick):
    ranking = "concordance"
    error = "mean squared error"
    error_short = "MSE"
    level_ratio = "Realised ÷ estimated"
    there_is = "there is"
    breakdown = CheckTexts(BREAKDOWN_METHOD, BREAKDOWN_RULE)
    comparison = """Concordances are compared by a two-sided test that pairs each row's share in them, and mean squared
    errors by their paired difference."""

    @property
    def observed(self) -> str:
        return f"realised {self.case.words.event}"

    @property
    def style(self) -> Style:
        return score_scale(self.case.config).style

    @property
    def is_rate(self) -> bool:
        return self.style == "percent"

    @property
    def is_swamped(self) -> bool:
        """Whether rates far outside 0 to 1 leave the t-test blind to a gap that matters."""
        whole = self.whole
        least_gap = self.case.limits_of("mean_test")["tolerance"] * abs(whole.mean_predicted)
        is_wide = whole.variance * (1 - 1 / whole.effective_n) > 1
        return self.is_rate and bool((is_wide & (whole.margin(whole.variance) > least_gap)).item())

    @property
    def whole(self) -> MeanBands:
        return cast(MeanBands, self.case.sample.whole)

    @property
    def least_rows(self) -> float:
        return self.case.limits_of("mean_test")["least_rows"]

    @property
    def ranking_lines(self) -> Mapping[str, Band]:
        return dict.fromkeys(("pass", "warn"), Band({"above": 0.5}))

    @property
    def least_to_rank(self) -> tuple[float, str]:
        return self.least_rows, "rows outside the fullest realised band"

    def level_note(self, levels: Levels) -> str:
        if "not_assessed" not in levels.statuses:
            return ""
        return f"The level is not judged on fewer than {self.least_rows:g} independent rows."

    def levels(self, bands: MeanBands, shocks: Shocks | None = None, dated: bool = False) -> Levels:
        case = self.case
        variance = bands.floored_variance(self.whole)
        # With no variance at all, any gap is certain.
        p_values = np.where(variance == 0, bands.gap == 0, 2 * bands.p_above(np.abs(bands.t(variance))))
        p_values = holm(np.where(bands.independent_n >= self.least_rows - 1e-9, p_values, np.nan))
        off, far_off = breach(case, size_of(bands.gap), p_values)
        may_fail = (bands.gap > 0) | case.limits_of("mean_test")["two_sided"]
        intended = (bands.gap < 0) & case.config.conservative

        def status_of(band: int) -> Status:
            if np.isnan(p_values[band]):
                return "not_assessed"
            if off[band] and intended[band]:
                return "warn"
            return case.judge(not off[band], far_off[band] and may_fail[band])

        margin = ratio(bands.margin(variance), np.abs(bands.mean_predicted))
        statuses = [status_of(band) for band in range(len(bands))]
        return Levels(p_values, 1 + bands.gap - margin, 1 + bands.gap + margin, statuses)

    def gap_against_rest(self, bands: MeanBands, chosen: np.ndarray) -> tuple[float, float]:
        return mean_gap_against_rest(bands, chosen, self.whole)

    def against_expected(self, bands: MeanBands) -> str:
        return f"a mean {self.observed} of {self.both_means(bands)}"

    def both_means(self, bands: MeanBands) -> str:
        """'45.0% against an estimate of 32.1% (+40%)', for the bands taken together."""
        together = bands.joined()
        actual, predicted = (
            styled(mean.item(), self.style) for mean in (together.mean_actual, together.mean_predicted)
        )
        means = f"{actual} against an estimate of {predicted}"
        gap = together.gap.item()
        return f"{means} ({change(gap)})" if np.isfinite(gap) else means

    def means(self, bands: MeanBands) -> tuple[Estimates, Floats]:
        mean, margin = bands.mean_actual, bands.margin(bands.floored_variance(self.whole))
        return Estimates(mean, mean - margin, mean + margin), bands.mean_predicted

    def columns(self, bands: MeanBands, levels: Levels, plain_test: bool = False) -> list[Values]:
        """With `plain_test`, the document shows the ECB's t-test beside the p-value that decides."""
        t = bands.t(bands.variance)
        return [
            column("mean_actual", "Realised", bands.mean_actual, self.style),
            column("mean_predicted", "Estimated", bands.mean_predicted, self.style),
            column("gap", "Gap", bands.gap, "change"),
            column("t", "t" if plain_test else "", t, "decimal2"),
            column("p_understated", "ECB p" if plain_test else "", bands.p_above(t), "p"),
            column("p_value", "Adjusted p", levels.p_values, "p"),
        ]
