"""Where the realised values and the estimates lie."""

import math
from collections.abc import Iterator

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.continuous.doubts import doubts
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart
from validator.summaries.continuous.tables import Distributions, band_table
from validator.summaries.continuous.values import is_outweighed, unusual_values
from validator.text import capital, listing, percent, plural

UNUSUAL = {
    "below_zero": "below zero",
    "above_one": "above 100%",
    "floored": "raised to the floor",
    "capped": "lowered to the cap",
}
OUTWEIGHED = (
    "Segments, periods and pools are not tested, lest they say where the borrower is who outweighs all the others. "
    "To test them, set target.floor and target.cap, or review that borrower separately."
)
ONE_BORROWER = Concern(
    Cause.EXTREMES,
    "One borrower's value outweighs all the others",
    "Trace it. Set target.floor and target.cap, or review that borrower separately, and run again.",
    evidence="One borrower holds about nine tenths of the realised values, the estimates or the squared errors.",
)


@check(
    "realised_values",
    "Realised values",
    area="data",
    order=2,
    outcomes=["continuous"],
    summaries=[unusual_values, is_outweighed, band_table],
    method="""Realised values below zero, and rates above 100%, are counted as they were read. They are used as they
    are, unless the config gives a floor or a cap. Rates are put in the ECB's 12 bands, cut at 5%, 10%, 20% and so on
    to 100%, and amounts in bands cut near the deciles of the reference sample's estimates. A band holds its lower
    edge. No minimum or maximum is given, as each is one row's own value.""",
    rule="""Pass: no sign of misread values. Warn: a rate's errors have a standard deviation above 100 percentage
    points, and leave the t-test unable to see a gap of its tolerance; or one borrower outweighs all the others. Fail:
    the two means differ by a factor of {units_factor:g}, as in different units; or the realised values are all zero,
    or all equal to their estimates.""",
    thresholds={"units_factor": 25},
)
def realised_values(case: Case) -> Result:
    unusual = case.sample[unusual_values]
    distributions = case.sample[band_table].distributions
    fullest = distributions.realised.argmax()
    share = percent(distributions.realised[fullest] / case.sample.n)
    summary = f"The fullest band of realised values, {distributions.labels[fullest]}, holds {share}."
    concerns = list(doubts(case))
    if case.sample[is_outweighed] and not concerns:  # the tests that it stops might have found something
        concerns.append(ONE_BORROWER)
    title = concerns[0].title if concerns else ""
    limitations = [f"{title}, so the figures may not describe the model."] if title else []
    if case.sample[is_outweighed]:
        limitations.append(OUTWEIGHED)
    return Result(
        case.judge(not concerns, any(concern.status == "fail" for concern in concerns)),
        " ".join([*(concern.evidence for concern in concerns), summary, *_unusual_sentences(case, unusual)]),
        brief=title[:1].lower() + title[1:],
        limitation=" ".join(limitations),
        concerns=concerns,
        values=unusual,
        tables=[_table(distributions)],
        charts=[_chart(case, distributions)],
    )


def _unusual_sentences(case: Case, unusual: dict[str, float]) -> Iterator[str]:
    def rows(kind: str) -> str:
        weight = unusual[kind]
        if math.isnan(weight):
            return "in some rows (a count would tell of a few)"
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
