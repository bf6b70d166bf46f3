"""Where the realised values and the estimates lie."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.backtest import Part, backtest
from validator.checks.shared.level import WHOLE_RULE
from validator.checks.shared.misread import UNITS_FACTOR, confused_estimates, misread_result, misread_rule
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart
from validator.stats.continuous import LEAST_ROWS, MeanBands
from validator.summaries.continuous import Distributions, band_table, is_outweighed, unusual_values
from validator.text import capital, decimal, listing, percent, plural, sentence

UNUSUAL = {
    "below_zero": "below zero",
    "above_one": "above 100%",
    "floored": "raised to the floor",
    "capped": "lowered to the cap",
}
OUTWEIGHED = (
    "The figures of segments, periods and pools are suppressed, as they would locate the one dominant borrower."
)
BOUNDS_HINT = "See target.floor and target.cap."
ONE_BORROWER = Concern(
    Cause.EXTREMES,
    "One borrower dominates the sample",
    "Trace the value. Apply a floor and a cap, or review that borrower separately, and run again.",
    hint=BOUNDS_HINT,
    evidence="One borrower accounts for about 90% of the realised values, estimates or squared errors.",
)
LEAST_TOTAL = 10  # rates that add up to less can be all zero, or far from their estimates, by chance
RULE = misread_rule(
    f"the means differ by a factor ≥{UNITS_FACTOR}, or realised values are all zero or all equal their estimates",
    "outliers distort the t-test, or one borrower dominates the sample",
)


@check(
    "realised_values",
    "Realised values",
    area="data",
    order=2,
    outcomes=["continuous"],
    summaries=[unusual_values, is_outweighed, band_table],
    method="""Realised values below zero, and rates above 100%, are counted, and used unchanged unless a floor or a cap
    is declared. Rates are grouped in the ECB's 12 bands (cut at 5%, 10%, 20% and so on to 100%), and amounts near the
    deciles of the reference sample's estimates. A band includes its lower edge. No minimum or maximum is shown, as each
    is one borrower's value.""",
    rule=RULE,
)
def realised_values(case: Case) -> Result:
    unusual = case.sample[unusual_values]
    distributions = case.sample[band_table].distributions
    fullest = distributions.realised.argmax()
    share = percent(distributions.realised[fullest] / case.sample.n)
    summary = f"The most frequent band of realised values, {distributions.labels[fullest]}, holds {share}."
    concerns = list(_doubts(case))
    if case.sample[is_outweighed] and not concerns:  # which can swamp any other miss
        concerns.append(ONE_BORROWER)
    hides_groups = case.sample[is_outweighed] and bool(case.sample.pooled_names)
    result = misread_result(RULE, case, concerns, "", unusual)
    return replace(
        result,
        summary=" ".join(filter(None, [result.summary, summary, *_unusual_sentences(case, unusual)])),
        figure=None,
        limitation=f"{result.limitation} {OUTWEIGHED * hides_groups}".strip(),
        tables=[_table(distributions)],
        charts=[_chart(case, distributions)],
    )


def _doubts(case: Case) -> Iterator[Concern]:
    """Signs that realised values or estimates are not what they seem."""
    if case.sample.effective_n < LEAST_ROWS - 1e-9:
        return
    whole, is_rate = cast(MeanBands, case.sample.whole), case.type.style == "percent"
    means = sentence(backtest(replace(case, check="mean_test"), WHOLE_RULE, [Part()], whole).describe_level([0], "is"))
    larger_total = max(whole.mean_actual.item(), whole.mean_predicted.item()) * case.sample.effective_n
    is_telling = (larger_total >= LEAST_TOTAL or not is_rate) and not case.sample.is_immature  # cures close first
    if is_telling and whole.actual.item() == 0 < whole.expected.item():
        action = "Check that the column is filled, and that no blank was turned into a zero."
        title = f"There are no {case.words.events} where many were expected"
        yield Concern(Cause.UNUSABLE, title, action, evidence=means, status="fail")
    elif is_telling and _units_differ(case, whole, is_rate):
        yield confused_estimates(means)
    elif is_rate and _is_swamped(case, whole):
        yield Concern(
            Cause.EXTREMES,
            "A few outliers distort the calibration tests",
            "Trace them. Remove any missing-value codes, apply a floor and a cap to the rest, and run again.",
            evidence=f"The errors have a standard deviation of {decimal(100 * whole.variance.item() ** 0.5, 0)} "
            "percentage points, which values within 0 to 100% cannot give. A real deviation could go undetected.",
            hint=BOUNDS_HINT,
        )
    elif whole.squared_errors.item() == 0 and case.sample.tally.pooled.distinct() > 2:
        yield Concern(
            Cause.LEAKAGE,
            "The estimates are the realised values",
            "Supply the estimates as they stood before the outcome was known.",
            evidence=f"In every row the realised {case.words.event} equals its estimate.",
            status="fail",
        )


def _units_differ(case: Case, whole: MeanBands, is_rate: bool) -> bool:
    realised, estimated = whole.actual.item(), whole.expected.item()
    if min(realised, estimated) <= 0:
        return False
    # A well secured book can lose far less than its estimates, but some of its rows still lose much.
    all_are_low = not case.sample[band_table].table.exact.counts[:, 1:].any()
    return realised > UNITS_FACTOR * estimated or (estimated > UNITS_FACTOR * realised and (all_are_low or not is_rate))


def _is_swamped(case: Case, whole: MeanBands) -> bool:
    """Whether rates far outside 0 to 1 leave the t-test blind to a gap that matters."""
    least_gap = case.limits_of("mean_test")["tolerance"] * abs(whole.mean_predicted)
    is_wide = whole.variance * (1 - 1 / whole.effective_n) > 1
    return bool((is_wide & (whole.margin(whole.variance) > least_gap)).item())


def _unusual_sentences(case: Case, unusual: dict[str, float]) -> Iterator[str]:
    def rows(kind: str) -> str:
        weight = unusual[kind]
        if math.isnan(weight):
            return "in some rows (the count is suppressed for confidentiality)"
        return f"in {plural(weight, 'row')} ({percent(weight / case.sample.n)})"

    if clauses := [f"{what} {rows(kind)}" for kind, what in UNUSUAL.items() if unusual.get(kind)]:
        yield f"The realised {case.words.event} is {listing(clauses)}."
    if unusual.get("estimates_outside"):
        yield f"The estimate is outside 0 to 100% {rows('estimates_outside')}."
    if not any(unusual.values()):
        yield "No value is outside 0 to 100%." if "above_one" in unusual else "None is below zero."


def _table(distributions: Distributions) -> Listing:
    return table(
        "bands",
        "Observations by band",
        column("band", "Band", distributions.labels),
        column("estimated", "Estimated", distributions.estimated, "count"),
        column("realised", "Realised", distributions.realised, "count"),
        most_rows=0,
    )


def _chart(case: Case, distributions: Distributions) -> Chart:
    places = range(len(distributions.labels))
    return Chart(
        name="distributions",
        title=f"Distribution of realised and {case.words.probability}",
        x=Axis(label=capital(case.words.event)),
        y=Axis(label="Share of observations", percent=True, low=0),
        categories=distributions.labels,
        series=[
            series(places, distributions.realised / case.sample.n, kind="bars", label="Realised"),
            series(places, distributions.estimated / case.sample.n, kind="bars", label="Estimated"),
        ],
        wide=True,
    )
