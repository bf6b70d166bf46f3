"""The ECB's generalised AUC, and its fall since development or since the initial validation."""

import math

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.fall import FALL, fall_result, with_ecb_form
from validator.checks.shared.yardsticks.continuous import OUR_MARKS
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.comparisons import GiniFall, gini_fall
from validator.stats.continuous.ranks import generalised_auc
from validator.stats.discrimination import Auc
from validator.summaries.continuous.tables import MOST_POOLS, CrossTable, gauc_table
from validator.summaries.evidence import SampleSummaries
from validator.text import change, interval, percent

CROWDED = 0.8  # with this share of the estimates in one band, few rows make the pairs
WITHHELD = "A dash withholds a cell of a few rows, or one that would give such a cell away."
GAUC_FALL = {**FALL, "few_events": 500}  # its lead over chance is small, so chance moves it by a large share
FALL_RULE = f"""Warn: 2 × gAUC − 1 has fallen by {{fall:.0%}} or more, with p under {{alpha:g}}. Fail: by
{{fail_fall:.0%}} or more, with p under {{fail_alpha:g}}; with fewer than {{few_events:g}} rows outside the fullest pool
or band, the whole 95% interval must be that far down, and with fewer than 20 it only warns. {OUR_MARKS}"""


def gauc_of(sample: SampleSummaries) -> Auc:
    return generalised_auc(sample[gauc_table].exact).inflated(sample.effects.auc)


@check(
    "gauc",
    "Generalised AUC",
    area="discrimination",
    order=2,
    outcomes=["continuous"],
    summaries=[gauc_table],
    method=f"""The ECB's measure, from a table of estimated against realised {{event}}. With up to {MOST_POOLS} pools,
    these are its rows, and realised values are cut at the pools' mean estimates. Otherwise both are put in the same
    bands. Among pairs in different rows, it is the share that the realised values order alike, with ties counting
    half. No pass mark is published for it, and those for an AUC do not carry over: only its fall is judged.""",
)
def gauc(case: Case) -> Result:
    cross, measured = case.sample[gauc_table], gauc_of(case.sample)
    basis = "the pools" if cross.on_pools else "bands of the estimate"
    fullest = cross.row_totals.max() / cross.row_totals.sum()
    crowded = f"One row of the table holds {percent(fullest)} of the estimates, which makes the gAUC unsteady."
    return Result(
        "info",
        f"The generalised AUC is {measured.value:.3f}{interval(*measured.interval)}, on {basis}.",
        brief=f"the generalised AUC is {measured.value:.3f}",
        figure=Figure(label="Generalised AUC", value=measured.value, headline=True),
        values={"gauc": measured.value, "se": math.sqrt(measured.variance), "on_pools": cross.on_pools},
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


@check(
    "gauc_change",
    "Change in gAUC since development",
    area="stability",
    order=1,
    outcomes=["continuous"],
    needs=["development"],
    scope="deciding",
    summaries=[gauc_table],
    method="""The development gAUC less this sample's, over the root of their summed variances, tested one-sidedly. The
    ECB's form treats the development gAUC as a constant; it rejects too often when that sample is small, and is shown
    for reference.""",
    rule=FALL_RULE,
    thresholds=GAUC_FALL,
    strict=STRICT_ALPHA,
)
def gauc_change(case: Case) -> Result:
    before, now = case.in_development(gauc_of), gauc_of(case.sample)
    fall = gini_fall(before.value, now, before.variance)
    result = _fall_result(case, fall, now, source="in development", label="gAUC since development")
    return with_ecb_form(result, "gAUC", before, now)


@check(
    "initial_gauc",
    "Change in gAUC since the initial validation",
    area="stability",
    order=2,
    outcomes=["continuous"],
    needs=["initial_gauc"],
    scope="deciding",
    summaries=[gauc_table],
    method="""The ECB's test: the gAUC on record less this sample's, over this sample's standard error, one-sided. The
    gAUC on record is taken as exact, and must have been measured on the same pools or bands.""",
    rule=FALL_RULE,
    thresholds=GAUC_FALL,
    strict=STRICT_ALPHA,
)
def initial_gauc(case: Case) -> Result:
    assert case.config.initial_gauc is not None
    now = gauc_of(case.sample)
    return _fall_result(case, gini_fall(case.config.initial_gauc, now), now, "on record", "gAUC since first review")


def _fall_result(case: Case, fall: GiniFall, now: Auc, source: str, label: str) -> Result:
    before = f"{fall.initial_auc:.3f} {source}"
    return fall_result(
        case,
        fall,
        now,
        label=label,
        opening=f"The gAUC went from {before} to {now.value:.3f}, "
        f"which changes its lead over chance by {change(-fall.share)}.",
        brief=f"the gAUC is {now.value:.3f} against {before}",
        values={"initial_gauc": fall.initial_auc, "gauc": now.value, "change": -fall.share},
    )
