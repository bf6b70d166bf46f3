"""The one rule for a gap between outcomes and estimates, and the words for a miss."""

import numpy as np

from validator.batches.scale import NO_PROBABILITY
from validator.checks.base import Case
from validator.checks.rule import (
    ADJUSTED_P,
    EVENTS,
    FEW_EVENTS,
    Clause,
    Measure,
    P,
    Rule,
    conservative,
    fails,
    inconclusive,
    passes,
    seen,
    warns,
)
from validator.config.score import ESTIMATES
from validator.errors import Undefined
from validator.results import Axis
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.text import change, count

GAP = Measure("gap", "deviation {}", "%")
EXCESS = Measure("excess", "understatement {}", "%")
LIMIT = Measure("limit", "deviation's 95% upper bound {}", "%")
FEW = Measure("size", "observed and expected {counted} both {}").under(FEW_EVENTS)
FEW_IN_PART = FEW._replace(words="{counted} {}")  # which can fail only with more than are expected
FEW_ROWS = Measure("size", "effective sample size {}").under(FEW_EVENTS)
CAUTION = seen("cautious", "risk is overstated")
ONE_YEAR = seen("one_year", "the sample covers one year only")
IMMATURE = seen("immature", "no period is mature")
CORRELATION = {"correlation": 0.0}  # the threshold of a check that can allow for one
MANY_TIMES = 3
RANKS_WELL = 0.6  # the least that the AUC can be
DEVIATION_METHOD = """The deviation is observed ÷ predicted − 1, and counts in either direction. Its one-sided 95%
    upper bound limits how far risk may be understated."""
BY_CONSTRUCTION = "On the development sample this holds by construction, so it is not judged."


def through_the_cycle(case: Case) -> bool:
    return case.config.calibration.through_the_cycle


def _marks_open_workouts(case: Case) -> bool:
    return bool(case.config.target and case.config.target.open)


def _is_one_sided(case: Case) -> bool:
    return not (case.type.is_continuous and case.limits_of("mean_test")["two_sided"])


UNPROVABLE = (inconclusive(ONE_YEAR, only=through_the_cycle), inconclusive(IMMATURE, only=_marks_open_workouts))


def gap_rule(*warnings: Clause, of_parts: bool) -> Rule:
    """For the whole sample, or for the rows of a table, with any further clauses that warn."""
    p = ADJUSTED_P if of_parts else P
    return Rule(
        [
            inconclusive(IMMATURE, CAUTION, only=_marks_open_workouts),
            fails(GAP.at_least("fail_tolerance"), p.under("fail_alpha")),
            *warnings,
            *UNPROVABLE,
            passes(LIMIT.under("fail_tolerance")),
            inconclusive(),
        ],
        caps=[
            warns(FEW_IN_PART if of_parts else FEW, only=lambda case: not case.type.is_continuous),
            warns(FEW_ROWS, only=lambda case: case.type.is_continuous),
            warns(CAUTION, only=lambda case: _is_one_sided(case) and (of_parts or case.type.score_kind in ESTIMATES)),
        ],
        declared_caps=[
            warns(CAUTION, only=conservative),
            warns(ONE_YEAR, only=through_the_cycle),
            warns(IMMATURE, only=_marks_open_workouts),
        ],
        thresholds={"tolerance": 0.1, "alpha": 0.01 if of_parts else 0.05, "fail_tolerance": 0.25, "fail_alpha": 0.001},
        strict={"alpha": 0.05} if of_parts else {},
        reads=["conservative", "calibration.philosophy", "calibration.correlation", "target.floor", "target.cap"],
    )


PART_IS_OFF = warns(GAP.at_least("tolerance"), ADJUSTED_P.under("alpha"))
FAR_ABOVE = warns(EXCESS.at_least("fail_tolerance"), EVENTS.at_least(FEW_EVENTS))
WHOLE_RULE = gap_rule(warns(GAP.at_least("tolerance"), P.under("alpha")), FAR_ABOVE, of_parts=False)
PART_RULE = gap_rule(PART_IS_OFF, of_parts=True)


def need_probability(case: Case) -> None:
    if not case.sample.tally.scale.has_probability:
        raise Undefined(NO_PROBABILITY)


def independent_events(case: Case) -> float:
    """The sample's, observed or else expected if those are more."""
    whole = case.sample.whole
    return whole.level_test(whole, np.zeros(1)).size.item()


def with_gap(words: str, gap: float, label: str = "") -> str:
    return f"{words} ({label}{change(gap)})" if np.isfinite(gap) else words


def against_expected(case: Case, bands: Bands) -> str:
    """'875 defaults against 665 expected (+32%)', for the bands taken together."""
    together = bands.joined()
    counts = f"{case.events(together.events.item())} against {count(together.expected.item())} expected"
    return with_gap(counts, together.gap.item())


def direction(case: Case, gap: float) -> str:
    verb = "understates" if gap > 0 else "overstates"
    return f"{case.words.probability} {verb} {case.in_words(case.type.risk)}"


def remedy(case: Case, gap: float, where: str) -> str:
    """The action for a miss in this direction. `where` is a place such as "for the whole book"."""
    probability = case.words.probability
    if gap > 0:
        return f"Raise the {probability} {where}. Until then, add a margin to figures that depend on it."
    if case.config.conservative:
        return f"Confirm that the margin {where} is no wider than the conservatism intended."
    risk = case.in_words(case.type.risk)
    return f"Check that no {risk} are missing from the data, and then lower the {probability} {where}."


def rank_hint(case: Case) -> str:
    """For a probability that is many times the event rate and yet ranks well, as one from a class-weighted fit is."""
    sample = case.sample
    if case.type.outcome != "binary" or not (sample.events and sample.non_events):
        return ""
    if not (sample.whole.expected.item() > MANY_TIMES * sample.events and sample.auc.interval[0] > RANKS_WELL):
        return ""
    key = "model" if case.config.score and not case.config.score.column else "score"
    return f"If the score only ranks, as after a fit with class weights, set {key}.kind to rank."


def caution_hint(case: Case, gap: float) -> str:
    if gap < 0 and not case.config.conservative and (hint := rank_hint(case)):
        return hint
    return "If the caution is intended, set conservative: true." if gap < 0 and not case.config.conservative else ""


def probability_axis(label: str, probabilities: Floats) -> Axis:
    """Logarithmic where small probabilities would otherwise crowd into a corner."""
    lowest = np.nanmin(probabilities)
    highest = np.nanmax(probabilities)
    crowded = bool(0 < lowest < 0.02 and highest > 20 * lowest and np.nanmedian(probabilities) < 0.15)
    return Axis(label=label, percent=True, log=crowded, low=None if crowded else 0)
