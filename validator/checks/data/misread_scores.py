"""Signs that the score has been misread: wrong units, predicted classes, certainties and codes for no score."""

from collections.abc import Iterator

import numpy as np

from validator.batches.scale import ScoreScale, score_scale
from validator.batches.values import WeightedValues
from validator.checks.base import NO_OUTCOME, Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.cycle import sample_shocks
from validator.checks.shared.level import rank_hint
from validator.checks.shared.misread import (
    UNITS_FACTOR,
    certainties,
    confused_estimates,
    confused_units,
    misread_result,
    misread_rule,
    no_score_codes,
    predicted_classes,
)
from validator.config.score import ESTIMATES
from validator.summaries.cuts import certainty_cuts, rounded_outward, score_cuts
from validator.summaries.drift import reference_scores, scores_without_outcome
from validator.summaries.scores import score_tally
from validator.text import count, named, number, percent, plural, styled, with_article

RAREST_YEAR = 1e-4
WITH_OUTCOMES_RULE = misread_rule(f"observed and expected {{events}} differ by a factor ≥{UNITS_FACTOR}")
LEAST_ROWS = 50  # fewer may take two values, or have a far-off mean, by chance
MONITORED_RULE = misread_rule(f"the mean {{probability}} differs from the other sample's by a factor ≥{UNITS_FACTOR}")


@check(
    "score_values",
    "Score values",
    area="data",
    order=2,
    summaries=[score_tally, score_cuts],
    method="""Checks for format errors in the score: class labels in its place (one or two distinct values); special
    codes among points or log-odds; probabilities of exactly 1, or of exactly 0 for a {event}; and wrong units, which
    show as expected {events} far from those observed.""",
    rule=WITH_OUTCOMES_RULE,
)
def score_values(case: Case) -> Result:
    tally = case.sample.tally
    distinct = tally.pooled.distinct()
    low, high = np.sort(tally.scale.turn(tally.pooled.quantiles(100)[[1, 99]]))
    low, high = rounded_outward(low, up=False), rounded_outward(high, up=True)
    concerns = list(_signs_with_outcomes(case, distinct))
    summary = f"The score takes {plural(distinct, 'distinct value')}; 98% lie between {number(low)} and {number(high)}."
    return misread_result(
        WITH_OUTCOMES_RULE, case, concerns, summary, {"distinct": distinct, "percentile_1": low, "percentile_99": high}
    )


def _signs_with_outcomes(case: Case, distinct: int) -> Iterator[Concern]:
    scale = case.sample.tally.scale
    if scale.has_probability:
        yield from _far_from_expected(case)
    if not case.config.score:  # a fitted model's scores can be none of the other mistakes
        return
    if distinct <= 2 and not _are_grades(case):
        yield predicted_classes(distinct)
    elif scale.is_share:
        yield from _counted_certainties(case)
    else:
        yield from no_score_codes(case, case.sample.tally.pooled, scale)


def _are_grades(case: Case) -> bool:
    """Whether the score's few values are those of grades or pools. Predicted classes are 0 and 1 even then."""
    tally = case.sample.tally
    is_rated = case.config.grade or case.config.is_table_of_counts
    return bool(is_rated) and not np.isin(np.abs(tally.pooled.values[[0, -1]]), (0, 1)).all()


def _far_from_expected(case: Case) -> Iterator[Concern]:
    sample = case.sample
    observed = sample.events
    expected = sample.whole.expected.item()
    far_too_many = observed > UNITS_FACTOR * expected and min(sample.effective_classes) >= 5
    far_too_few = observed > 0 and expected > UNITS_FACTOR * (observed + 1)  # none at all is a fault of the outcome
    if not (far_too_many or far_too_few) or _within_the_cycle(case):
        return
    kind = sample.tally.scale.score.kind
    evidence = f"There are {case.events(observed)} against {count(expected)} expected from a {kind} score."
    if not (hint := rank_hint(case)):
        yield confused_units(evidence)
        return
    yield Concern(
        Cause.LEVEL,  # which, unlike a misread score, accounts for no fault of ranking and for no drift
        case.in_words("The {probability} is many times the {event} rate"),
        "The score ranks well. Use it only to rank, or else confirm its units and recalibrate it.",
        hint=f"{hint} If it is in per cent, set that to percent.",
        evidence=evidence,
        status="fail",
    )


def _within_the_cycle(case: Case) -> bool:
    """Whether a very good or bad year could explain the gap, which the test of the level is then left to judge."""
    whole = case.sample.whole
    correlation = sample_shocks(case).as_one_draw(whole.mean_probability)
    return bool(correlation.any() and np.min(whole.tails(correlation)) > RAREST_YEAR)


def _counted_certainties(case: Case) -> Iterator[Concern]:
    sample = case.sample
    one = with_article(case.words.probability)
    cuts = certainty_cuts(sample.tally.scale)
    (events_above_zero, events_at_one), (_, others_at_one) = sample.tally.beyond(np.array(cuts))
    events_at_zero = sample.tally.events.total - events_above_zero
    at_one = events_at_one + others_at_one
    if not all(map(sample.cuts.allows, cuts)):  # whatever their outcomes, or the finding would give those away
        evidence = f"Some observations have {one} of exactly 0 or 1. Their count is suppressed for confidentiality."
    elif events_at_zero or at_one:
        evidence = f"{case.events(events_at_zero)} had {one} of 0, and {plural(at_one, 'observation')} one of 1."
    else:
        return
    yield certainties(case, evidence)


@check(
    "monitored_scores",
    "Scores without an outcome",
    area="data",
    order=3,
    needs=["monitored_score"],
    outcomes=NO_OUTCOME,
    scope="deciding",
    summaries=[scores_without_outcome, reference_scores],
    method="""Checks scores that have no outcome yet for format errors, against the development sample or else the first
    with outcomes: only one or two distinct values; a mean so different that the units may be wrong; probabilities of
    exactly 1, or of exactly 0 where there were none; and special codes among points or log-odds.""",
    rule=MONITORED_RULE,
)
def monitored_scores(case: Case) -> Result:
    risks = case.sample[scores_without_outcome]
    if not len(risks):
        raise NotNeeded("every scored row has an outcome")
    distinct = risks.distinct()
    summary = f"The scores without an outcome take {plural(distinct, 'distinct value')} and show no format error."
    return misread_result(
        MONITORED_RULE, case, list(_signs_without_outcomes(case, risks)), summary, {"distinct": distinct}
    )


def _signs_without_outcomes(case: Case, risks: WeightedValues) -> Iterator[Concern]:
    scale = score_scale(case.config)
    reference = case.sample[reference_scores]
    is_comparable = len(reference) and case.sample.totals.population_only >= LEAST_ROWS
    if is_comparable and scale.has_probability:
        yield from _probabilities_apart(case, _mean_probability(risks, scale), _mean_probability(reference, scale))
    elif is_comparable and case.config.score and case.config.score.kind in ESTIMATES:
        yield from _estimates_apart(case, risks, reference)
    if is_comparable and risks.distinct() <= 2 < reference.distinct() and not case.config.grade:
        yield predicted_classes(risks.distinct())
    elif scale.is_share:
        lowest, highest = scale.probability(risks.values[[0, -1]])
        zero_is_new = lowest == 0 and scale.probability(reference.values[:1]).all()
        if ends := [end for end, is_seen in {"0": zero_is_new, "1": highest == 1}.items() if is_seen]:
            one = with_article(case.words.probability)
            yield certainties(case, f"Some observations without an outcome have {one} of exactly {' or '.join(ends)}.")
    elif case.config.score and case.config.score.kind in ("points", "log_odds", "rank"):
        yield from no_score_codes(case, risks, scale)


def _mean_probability(risks: WeightedValues, scale: ScoreScale) -> float:
    return float(np.average(scale.probability(risks.values), weights=risks.weights))


def _are_far_apart(mean: float, usual: float) -> bool:
    return bool(max(mean, usual) > UNITS_FACTOR * min(mean, usual))


def _both_means(case: Case, mean: str, usual: str) -> str:
    return (
        f"The mean {case.words.probability} is {mean} where there is no outcome, "
        f"against {usual} in {named(case.evidence.reference.name)}."
    )


def _probabilities_apart(case: Case, mean: float, usual: float) -> Iterator[Concern]:
    if _are_far_apart(mean, usual):
        yield confused_units(_both_means(case, percent(mean), percent(usual)))


def _estimates_apart(case: Case, estimates: WeightedValues, reference: WeightedValues) -> Iterator[Concern]:
    mean, usual = (values.weighted_sum / values.total for values in (estimates, reference))
    if min(mean, usual) > 0 and _are_far_apart(mean, usual):
        style = score_scale(case.config).style
        yield confused_estimates(_both_means(case, styled(mean, style), styled(usual, style)))
