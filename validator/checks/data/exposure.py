"""Where the money is, and whether the larger exposures fare otherwise than the counts say."""

from collections.abc import Iterator

import numpy as np

from validator.batches.groupings import GRADE, PERIOD, Grouping
from validator.checks.base import NO_OUTCOME, Case, Result, check
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats
from validator.stats.grades import concentration
from validator.summaries.exposure.amounts import Amounts, AmountsByLevel, Exposure, exposure_amounts
from validator.text import capital, money, named, percent, plural, styled

WITHHELD = f"A dash marks an amount suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}"
# What the keys of a PD's figures are called for a continuous outcome.
CONTINUOUS_KEYS = {
    "rate": "mean_actual",
    "weighted_rate": "weighted_actual",
    "mean_probability": "mean_predicted",
    "weighted_probability": "weighted_predicted",
    "event_exposure": "realised_total",
}


def _key(case: Case, key: str) -> str:
    return key if case.sample.has_events else CONTINUOUS_KEYS.get(key, key)


@check(
    "exposure",
    "Exposure",
    area="data",
    order=5,
    needs=["exposure"],
    outcomes=NO_OUTCOME,
    summaries=[exposure_amounts],
    method="""Exposure is summed, with any weights, over the observations used, and averaged over reporting dates if the
    rows are snapshots of one book. A missing or negative amount counts as zero. Exposure-weighted means are not tested,
    as a few large loans dominate them; the largest loans are tested as a segment instead. The Herfindahl index is 1 +
    ln H ÷ ln K, for K {grade}s whose squared shares sum to H.""",
)
def exposure(case: Case) -> Result:
    book = case.sample[exposure_amounts]
    whole = book.whole
    if np.isnan(whole.exposure):
        return Result(
            "info", f"Exposure is suppressed, as a few borrowers hold nearly all of it. {SHOWN_WITHOUT_PRIVACY}"
        )
    if not whole.exposure:
        raise Undefined("no row has an exposure above zero")
    values: dict[str, object] = {
        "exposure": whole.exposure,
        "mean_probability": whole.mean_probability,
        "weighted_probability": whole.weighted_probability,
        "missing": whole.missing,
        "negative": whole.negative,
    }
    if _has_rates(case):
        values |= {"event_exposure": whole.event_exposure, "rate": whole.rate, "weighted_rate": whole.weighted_rate}
    sentences = [*_rate_sentences(case, book)]
    charts = []
    if np.count_nonzero(book.by_grade) and len(book.by_grade) > 1:
        by_exposure = concentration(book.by_grade)
        by_count = concentration(book.counts_by_grade)
        values |= {"concentration_index": by_exposure.index, "herfindahl": by_exposure.herfindahl}
        sentences.append(
            f"The Herfindahl index of the {case.config.model_type.grade}s is {by_exposure.index:.3f} by exposure "
            f"and {by_count.index:.3f} by count."
        )
        charts.append(_chart(case, book.breakdowns[GRADE], whole))
    return Result(
        "info",
        " ".join(sentences),
        figure=Figure(label="Exposure", value=float(whole.exposure), style="money"),
        values={_key(case, key): value for key, value in values.items()},
        tables=[_table(case, book, grouping) for grouping in sorted(book.breakdowns, key=lambda one: one != GRADE)],
        charts=charts,
        notes=list(_notes(case, book)),
    )


def _has_rates(case: Case) -> bool:
    return case.sample.has_outcomes and case.type.has_one_rate


def _rate_sentences(case: Case, book: Exposure) -> Iterator[str]:
    words, whole, style = case.words, book.whole, case.type.style
    observed = case.in_words(case.type.observed)

    def both_ways(by_exposure: Floats, by_count: Floats) -> str:
        return f"{styled(float(by_exposure), style)} by exposure and {styled(float(by_count), style)} by count"

    mean = f" on average over {book.dates} snapshots" if book.dates > 1 else ""
    each = money(float(whole.exposure * book.dates / whole.n))
    yield f"Total exposure is {money(float(whole.exposure))}{mean}, a mean of {each} per observation."
    if _has_rates(case) and np.isnan(whole.event_exposure):
        yield f"The exposure-weighted {observed} is suppressed for confidentiality."
    elif _has_rates(case):
        yield f"The {observed} is {both_ways(whole.weighted_rate, whole.rate)}."
    if np.isfinite(whole.expected_exposure):
        yield f"The mean {words.probability} is {both_ways(whole.weighted_probability, whole.mean_probability)}."


def _notes(case: Case, book: Exposure) -> Iterator[str]:
    whole = book.whole
    for n, kind in [(float(whole.missing), "missing"), (float(whole.negative), "negative")]:
        if n:
            observations = f"{plural(n, 'observation')} ({percent(n / float(whole.n))})"
            yield f"The exposure is {kind} in {observations}, and counts as zero there."
    if case.config.is_table_of_counts:
        yield "A line's exposure is shared equally among its observations."
    if book.repeats and not book.snapshots:
        yield "A borrower with several rows adds the exposure of each, so the sum is not the book at any one date."


def _table(case: Case, book: Exposure, grouping: Grouping) -> Listing:
    levels = book.breakdowns[grouping]
    amounts = levels.sums
    at_one_date = np.ones(len(levels))
    if grouping == PERIOD:  # a period shows the book at its own snapshots
        at_one_date = book.dates / np.array([max(1, book.snapshots_by_period[period]) for period in levels])
    by = named(grouping.column) if grouping.column else grouping.role
    shown_by = case.config.model_type.grade if grouping == GRADE else by
    rate, probability = (
        (f"{capital(case.words.event)} rate", case.words.probability)
        if case.sample.has_events
        else ("Realised", "Estimated")
    )
    probability = probability if np.isfinite(book.whole.expected) else ""
    style = case.type.style
    shown = [amounts.event_exposure, *([amounts.expected_exposure] if probability else [])]
    counted = [column("n", "Count", amounts.n, "count")]  # without outcomes, the checks of stability give the counts
    rates = [
        column(_key(case, "rate"), f"{rate} by count", amounts.rate, style),
        column(_key(case, "weighted_rate"), f"{rate} by exposure", amounts.weighted_rate, style),
        column(_key(case, "event_exposure"), "", amounts.event_exposure * at_one_date, "count"),
    ]
    return table(
        f"segment {grouping.column}" if grouping.column else f"{by}s",
        f"Exposure by {shown_by}",
        column("level", capital(shown_by), levels),
        *(counted if _has_rates(case) else ()),
        column("exposure", "Exposure", amounts.exposure * at_one_date, "money"),
        column("share", "Share of exposure", amounts.exposure / book.whole.exposure, "percent"),
        *(rates if _has_rates(case) else ()),
        column(
            _key(case, "mean_probability"), probability and f"{probability} by count", amounts.mean_probability, style
        ),
        column(
            _key(case, "weighted_probability"),
            probability and f"{probability} by exposure",
            amounts.weighted_probability,
            style,
        ),
        appendix=grouping != GRADE,
        order=np.argsort(-amounts.exposure, kind="stable") if grouping.column else None,
        note=WITHHELD if np.isnan(shown).any() else "",
    )


def _chart(case: Case, grades: AmountsByLevel, whole: Amounts) -> Chart:
    places = range(len(grades))
    by_count = series(places, grades.sums.n / whole.n, kind="bars", label="Observations")
    return Chart(
        name="exposure",
        title=f"Share of exposure by {case.config.model_type.grade}",
        x=Axis(label=f"{capital(case.config.model_type.grade)}, {case.config.model_type.lowest} first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=list(grades),
        series=[
            series(places, grades.sums.exposure / whole.exposure, kind="bars", label="Exposure"),
            *([by_count] if _has_rates(case) else []),
        ],
        wide=True,
        appendix=True,
    )
