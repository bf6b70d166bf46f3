"""Signs that the score has been misread: wrong units, predicted classes, certainties and codes for no score."""

from collections.abc import Iterator

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.shared.cycle import sample_shocks
from validator.checks.shared.misread import (
    certainties,
    confused_units,
    misread_result,
    no_score_codes,
    predicted_classes,
)
from validator.summaries.disclosure.cuts import certainty_cuts, score_cuts
from validator.summaries.disclosure.rules import rounded_outward
from validator.summaries.scores import score_tally
from validator.text import count, number, plural, with_article

RAREST_YEAR = 1e-4


@check(
    "score_values",
    "Score values",
    area="data",
    order=2,
    summaries=[score_tally, score_cuts],
    method="""Looks for mistakes that pass as results: a score with only one or two values, as predicted classes have;
    points or log-odds with extremes that look like codes for "no score"; probabilities of exactly 1, or of exactly 0
    for a {event}; and expected {events} so far from those observed that per cent and probability may be confused.""",
    rule="Pass: none of these is seen. Fail: observed and expected {events} differ by a factor of {units_factor:g}.",
    thresholds={"units_factor": 25},
)
def score_values(case: Case) -> Result:
    tally = case.sample.tally
    distinct = tally.pooled.distinct()
    low, high = np.sort(tally.scale.turn(tally.pooled.quantiles(100)[[1, 99]]))
    if case.config.privacy.least_rows > 1:
        low, high = rounded_outward(low, up=False), rounded_outward(high, up=True)
    concerns = list(_concerns(case, distinct))
    summary = f"The score takes {plural(distinct, 'distinct value')}; 98% lie between {number(low)} and {number(high)}."
    return misread_result(case, concerns, summary, {"distinct": distinct, "percentile_1": low, "percentile_99": high})


def _concerns(case: Case, distinct: int) -> Iterator[Concern]:
    scale = case.sample.tally.scale
    if scale.has_probability:
        yield from _confused_units(case)
    if not case.config.score:  # a fitted model's scores can be none of the other mistakes
        return
    if distinct <= 2 and not _are_grades(case):
        yield predicted_classes(distinct)
    elif scale.is_share:
        yield from _certainties(case)
    else:
        yield from no_score_codes(case, case.sample.tally.pooled, scale)


def _are_grades(case: Case) -> bool:
    """Whether the score's few values are those of grades or pools. Predicted classes are 0 and 1 even then."""
    tally = case.sample.tally
    is_rated = case.config.grade or case.config.is_table_of_counts
    return bool(is_rated) and not np.isin(np.abs(tally.pooled.values[[0, -1]]), (0, 1)).all()


def _confused_units(case: Case) -> Iterator[Concern]:
    sample = case.sample
    factor = case.limits["units_factor"]
    observed = sample.events
    expected = sample.whole.expected.item()
    far_too_many = observed > factor * expected and min(sample.effective_classes) >= 5
    far_too_few = observed > 0 and expected > factor * (observed + 1)  # none at all is a fault of the outcome
    if (far_too_many or far_too_few) and not _within_the_cycle(case):
        kind = sample.tally.scale.score.kind
        yield confused_units(
            f"There are {case.events(observed)} against {count(expected)} expected from a {kind} score."
        )


def _within_the_cycle(case: Case) -> bool:
    """Whether a very good or bad year could explain the gap, which the test of the level is then left to judge."""
    whole = case.sample.whole
    correlation = sample_shocks(case).as_one_draw(whole.mean_probability)
    return bool(correlation.any() and np.min(whole.level_tests(correlation)) > RAREST_YEAR)


def _certainties(case: Case) -> Iterator[Concern]:
    sample = case.sample
    one = with_article(case.words.probability)
    cuts = certainty_cuts(sample.tally.scale)
    (events_above_zero, events_at_one), (_, others_at_one) = sample.tally.beyond(np.array(cuts))
    events_at_zero = sample.tally.events.total - events_above_zero
    at_one = events_at_one + others_at_one
    if not all(map(sample.cuts.allows, cuts)):  # whatever their outcomes, or the finding would give those away
        evidence = f"Some observations have {one} of exactly 0 or 1. Counting them would tell a few rows apart."
    elif events_at_zero or at_one:
        evidence = f"{case.events(events_at_zero)} had {one} of 0, and {plural(at_one, 'observation')} one of 1."
    else:
        return
    yield certainties(case, evidence)
