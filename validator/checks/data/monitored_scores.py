"""Signs of a misread score in rows that have no outcome to test it against."""

from collections.abc import Iterator

import numpy as np

from validator.batches.scale import ScoreScale
from validator.batches.values import WeightedValues
from validator.checks.base import NO_OUTCOME, Case, CheckTexts, Concern, NotNeeded, Result, check
from validator.checks.shared.misread import (
    certainties,
    confused_estimates,
    confused_units,
    misread_result,
    no_score_codes,
    predicted_classes,
)
from validator.config.score import ESTIMATES
from validator.summaries.population.score import reference_scores, scores_without_outcome
from validator.summaries.regression import score_scale
from validator.text import named, percent, plural, styled, with_article

LEAST_ROWS = 50  # fewer may take two values, or have a far-off mean, by chance


@check(
    "monitored_scores",
    "Scores without an outcome",
    area="data",
    order=3,
    needs=["monitored_score"],
    outcomes=NO_OUTCOME,
    scope="deciding",
    summaries=[scores_without_outcome, reference_scores],
    method="""In a monitoring sample, and in rows whose window is open, looks for points or log-odds with extremes
    that look like codes for "no score", and for probabilities of exactly 1. Against the development sample, or else
    the first with outcomes, it looks for scores that have come down to one or two values, for probabilities of
    exactly 0 where there were none, and for a mean so far off that per cent and probability may be confused.""",
    rule="Pass: none of these is seen. Fail: the mean {probability} differs by a factor of {units_factor:g}.",
    thresholds={"units_factor": 25},
    by_kind={
        "continuous": CheckTexts(
            """In a monitoring sample, and in rows whose window is open, looks for estimates that have come down to one
            or two values, where the development sample, or else the first with outcomes, has more.""",
            "Pass: they have not.",
        )
    },
)
def monitored_scores(case: Case) -> Result:
    risks = case.sample[scores_without_outcome]
    if not len(risks):
        raise NotNeeded("every scored row has an outcome")
    distinct = risks.distinct()
    summary = f"Where there is no outcome, the score takes {plural(distinct, 'distinct value')} and none looks misread."
    return misread_result(case, list(_concerns(case, risks)), summary, {"distinct": distinct})


def _concerns(case: Case, risks: WeightedValues) -> Iterator[Concern]:
    scale = score_scale(case.config)
    reference = case.sample[reference_scores]
    is_comparable = len(reference) and case.sample.totals.population_only >= LEAST_ROWS
    if is_comparable and scale.has_probability:
        yield from _confused_units(case, _mean_probability(risks, scale), _mean_probability(reference, scale))
    elif is_comparable and case.config.score and case.config.score.kind in ESTIMATES:
        yield from _confused_estimates(case, risks, reference)
    if is_comparable and risks.distinct() <= 2 < reference.distinct() and not case.config.grade:
        yield predicted_classes(risks.distinct())
    elif scale.is_share:
        lowest, highest = scale.probability(risks.values[[0, -1]])
        zero_is_new = lowest == 0 and scale.probability(reference.values[:1]).all()
        if ends := [end for end, is_seen in {"0": zero_is_new, "1": highest == 1}.items() if is_seen]:
            one = with_article(case.words.probability)
            yield certainties(case, f"Some observations without an outcome have {one} of exactly {' or '.join(ends)}.")
    elif case.config.score and case.config.score.kind in ("points", "log_odds"):
        yield from no_score_codes(case, risks, scale)


def _mean_probability(risks: WeightedValues, scale: ScoreScale) -> float:
    return float(np.average(scale.probability(risks.values), weights=risks.weights))


def _are_far_apart(case: Case, mean: float, usual: float) -> bool:
    return bool(max(mean, usual) > case.limits["units_factor"] * min(mean, usual))


def _both_means(case: Case, mean: str, usual: str) -> str:
    return (
        f"The mean {case.words.probability} is {mean} where there is no outcome, "
        f"against {usual} in {named(case.evidence.reference.name)}."
    )


def _confused_units(case: Case, mean: float, usual: float) -> Iterator[Concern]:
    if _are_far_apart(case, mean, usual):
        yield confused_units(_both_means(case, percent(mean), percent(usual)))


def _confused_estimates(case: Case, estimates: WeightedValues, reference: WeightedValues) -> Iterator[Concern]:
    mean, usual = (values.weighted_sum / values.total for values in (estimates, reference))
    if min(mean, usual) > 0 and _are_far_apart(case, mean, usual):
        style = score_scale(case.config).style
        yield confused_estimates(_both_means(case, styled(mean, style), styled(usual, style)))
