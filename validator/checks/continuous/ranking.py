"""Whether higher estimates go with higher realised values: concordance, and the ECB's generalised AUC."""

import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import EVENTS, Measure, Rule, fails, inconclusive, passes, warns
from validator.checks.shared.ranking import DIAGONAL, gauc_of, share_axis
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.basics import normal_above
from validator.stats.continuous import LEAST_ROWS, clar
from validator.stats.discrimination import Difference
from validator.summaries.continuous import MOST_POOLS, CrossTable, band_table, gauc_table, means_between_cuts, rank_sums
from validator.text import capital, decimal, interval, percent

RULE = Rule(
    [
        inconclusive(EVENTS.under(LEAST_ROWS)),
        passes(Measure("p_above", "concordance is above 0.5 at p {}").under("alpha")),
        fails(Measure("p_below", "concordance is below 0.5 at p {}").under("fail_alpha")),
        warns(),
    ],
    thresholds={"alpha": 0.05, "fail_alpha": 0.01},
)
CROWDED = 0.8  # with this share of the estimates in one band, few rows make the pairs
WITHHELD = f"A dash marks a cell suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}"


@check(
    "concordance",
    "Concordance",
    area="discrimination",
    order=1,
    outcomes=["continuous"],
    summaries=[rank_sums, band_table, means_between_cuts],
    method="""Concordance is the share of pairs that the estimates order correctly, among pairs with realised values in
    different bands; ties count half. A random model gives 0.5, but values are not comparable with an AUC. Only
    concordance is judged. Spearman's correlation uses mid-ranks. The cumulative LGD accuracy ratio (CLAR) is twice the
    area under the curve of the share both estimated and realised at or above each band, against the share estimated
    there; a reversed model can score 0.5. The loss capture ratio is the area between the unweighted capture curve and
    the diagonal, relative to a perfect model's.""",
    rule=RULE,
)
def concordance(case: Case) -> Result:
    measured, ranks = case.sample.auc, case.sample[rank_sums]
    z = Difference(measured.value - 0.5, measured.variance).z
    is_reversed = normal_above(-z) < case.limits["fail_alpha"]
    status = RULE.status(case, events=case.sample.effective_n, p_above=normal_above(z), p_below=normal_above(-z))
    standings = {"pass": "better than random", "inconclusive": "on too few observations for a conclusion"}
    standing = standings.get(status, "worse than random" if is_reversed else "not significantly better than random")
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
        action = "Check that the two columns measure the same thing, and not a loss and a recovery. Then run again."
        return Concern(Cause.REVERSED, f"The {case.words.probability} ranks in reverse", action)
    action = "Look for stronger predictors. Until then, the model is no better than the portfolio average."
    return Concern(Cause.WEAK, f"The {case.words.probability} ranks no better than random", action)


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


@check(
    "gauc",
    "Generalised AUC",
    area="discrimination",
    order=2,
    outcomes=["continuous"],
    summaries=[gauc_table],
    method=f"""The ECB's generalised AUC (gAUC), from a cross-table of estimated against realised {{event}}. With up to
    {MOST_POOLS} pools, these are its rows, and realised values are cut at the pools' mean estimates. Otherwise both use
    the same bands. The gAUC is the share of pairs in different rows whose realised values are in the same order; ties
    count half. It has no published threshold, and those for an AUC do not apply, so only its fall is judged.""",
)
def gauc(case: Case) -> Result:
    cross, measured = case.sample[gauc_table], gauc_of(case.sample)
    basis = "the pools" if cross.on_pools else "bands of the estimate"
    fullest = cross.row_totals.max() / cross.row_totals.sum()
    crowded = f"One pool or band holds {percent(fullest)} of the estimates, which makes the gAUC unstable."
    return Result(
        "info",
        f"The generalised AUC is {measured.value:.3f}{interval(*measured.interval)}, on {basis}.",
        brief=f"the generalised AUC is {measured.value:.3f}",
        figure=Figure(label="Generalised AUC", value=measured.value, headline=True),
        values={
            "gauc": measured.value,
            "se": math.sqrt(measured.variance),
            "variance": measured.variance,
            "on_pools": cross.on_pools,
        },
        tables=[_table(cross)],
        charts=[_heat_map(case, cross)],
        notes=[crowded if fullest >= CROWDED else ""],
    )


def _table(cross: CrossTable) -> Listing:
    return table(
        "table",
        "Observations by estimate and realised value",
        column("estimated", "Estimated", cross.rows),
        column("n", "Count", cross.row_totals, "count"),
        *(column(name, name, counts, "count") for name, counts in zip(cross.columns, cross.counts.T, strict=True)),
        most_rows=0,
        note=WITHHELD if np.isnan(cross.counts).any() else "",
    )


def _heat_map(case: Case, cross: CrossTable) -> Chart:
    down, across = np.nonzero(cross.counts != 0)
    shares = cross.counts[down, across] / cross.row_totals[down]
    cut = ", cut at the pools' estimates" if cross.on_pools else ""
    return Chart(
        name="gauc_table",
        title=f"Realised {case.words.event} for each {'pool' if cross.on_pools else 'band of estimates'}, in per cent",
        x=Axis(label=f"Realised{cut}"),
        y=Axis(label="Pool" if cross.on_pools else "Estimated"),
        categories=cross.columns,
        rows=cross.rows,
        series=[
            series(across, down, kind="cells", shares=[None if math.isnan(one) else one for one in shares.round(6)])
        ],
        wide=True,
        note=WITHHELD if np.isnan(shares).any() else "",
    )
