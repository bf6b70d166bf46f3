"""Whether higher estimates go with higher realised values."""

import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.ranking import DIAGONAL, share_axis
from validator.checks.shared.yardsticks.continuous import OUR_MARKS, ContinuousYardstick
from validator.checks.tables import series
from validator.results import Axis, Chart, Figure
from validator.stats.basics import normal_above
from validator.stats.continuous.ranks import clar
from validator.stats.discrimination import Difference
from validator.summaries.continuous.fit import rank_sums
from validator.summaries.continuous.tables import band_table, means_between_cuts
from validator.text import capital, decimal, interval


@check(
    "concordance",
    "Concordance",
    area="discrimination",
    order=1,
    outcomes=["continuous"],
    summaries=[rank_sums, band_table, means_between_cuts],
    method="""Among pairs of rows whose realised values lie in different bands, concordance is the share that the
    estimates order rightly, with ties counting half. Chance gives 0.5, and its values are not comparable with an AUC's.
    Spearman's correlation is that of the mid-ranks. CLAR is twice the area under the share of rows with both values in
    a band or above, against the share with the estimate there; a reversed model can score 0.5. The loss capture ratio
    is the area between the capture curve and the diagonal, over that area for a perfect order, by count. Only
    concordance is judged.""",
    rule="""Pass: concordance is above 0.5, with a one-sided p under {alpha:g}. Fail: it is below, with p under
    {fail_alpha:g}. """
    + OUR_MARKS,
    thresholds={"alpha": 0.05, "fail_alpha": 0.01},
)
def concordance(case: Case) -> Result:
    measured, ranks = case.sample.auc, case.sample[rank_sums]
    z = Difference(measured.value - 0.5, measured.variance).z
    is_reversed = normal_above(-z) < case.limits["fail_alpha"]
    status = case.judge(normal_above(z) < case.limits["alpha"], is_reversed)
    standing = "better than chance" if status == "pass" else "worse than chance" if is_reversed else "like chance"
    if case.sample.effective_n < ContinuousYardstick(case).least_rows - 1e-9:
        status, standing = "not_assessed", "on too few rows to tell"
    values = {
        "concordance": measured.value,
        "spearman": ranks.spearman,
        "clar": clar(case.sample[band_table].table.exact.counts),
        "loss_capture": ranks.loss_capture,
    }
    summary = f"Concordance is {measured.value:.3f}{interval(*measured.interval)}, {standing}."
    if math.isfinite(ranks.spearman):
        summary += f" Spearman's correlation is {decimal(ranks.spearman)}, CLAR {values['clar']:.3f} "
        summary += f"and the loss capture ratio {decimal(ranks.loss_capture)}."
    return Result(
        status,
        summary,
        brief=f"concordance is {measured.value:.3f}, {standing}",
        figure=Figure(label="Concordance", value=measured.value, threshold="significantly above 0.5", headline=True),
        values={**values, "se": math.sqrt(measured.variance), "p_value": normal_above(z)},
        charts=_capture_charts(case),
        concerns=[_concern(case, is_reversed)],
    )


def _concern(case: Case, is_reversed: bool) -> Concern:
    if is_reversed:
        action = "Check that the two columns measure the same thing, and not a loss and a recovery, then run again."
        return Concern(Cause.REVERSED, f"The {case.words.probability} ranks in reverse", action)
    action = "Look for inputs that tell high from low. Until then, the model does no better than one average for all."
    return Concern(Cause.WEAK, f"The {case.words.probability} ranks no better than chance", action)


def _capture_charts(case: Case) -> list[Chart]:
    cells = case.sample[means_between_cuts][::-1]
    rows, realised = np.r_[0, cells.n.cumsum()], np.r_[0, cells.actual.cumsum()]
    if realised[-1] <= 0 or len(cells) < 2:
        return []
    chart = Chart(
        name="capture",
        title="Capture curve",
        x=share_axis("Observations, highest estimate first"),
        y=Axis(label=f"{capital(case.words.events)} captured", percent=True),
        series=[series(rows / rows[-1], realised / realised[-1]), DIAGONAL],
        overlay=True,
    )
    return [chart]
