"""The signs of a misread score that need no outcome."""

from collections.abc import Iterator, Sequence

import numpy as np

from validator.batches.scale import ScoreScale
from validator.batches.values import WeightedValues
from validator.checks.base import Case, Concern, Result
from validator.checks.causes import Cause
from validator.checks.rule import Rule, fails, passes, seen, warns
from validator.results import Figure
from validator.stats.sentinels import sentinels
from validator.text import listing, percent, plural

UNITS_FACTOR = 25  # between two means that cannot be in the same units
CODES_HINT = "Codes listed in score.missing are excluded and counted."


def misread_rule(gross: str, doubtful: str = "any other of these errors is found") -> Rule:
    return Rule([fails(seen("gross", gross)), warns(seen("doubtful", doubtful)), passes()])


def misread_result(rule: Rule, case: Case, concerns: Sequence[Concern], sound: str, values: dict[str, float]) -> Result:
    """`sound` is the summary where there is no concern."""
    title = concerns[0].title if concerns else ""
    return Result(
        rule.status(case, gross=any(concern.status == "fail" for concern in concerns), doubtful=bool(concerns)),
        " ".join(concern.evidence for concern in concerns) or sound,
        brief=title[:1].lower() + title[1:],
        figure=Figure(label="Format errors", value=len(concerns), style="count", threshold="0"),
        values=values,
        limitation=title and f"{title}, which may be a data error that distorts the figures.",
        concerns=concerns,
    )


def confused_units(evidence: str) -> Concern:
    return Concern(
        Cause.UNITS,
        "The score may confuse percentages with probabilities",
        "Confirm the score's units, and that it is the probability of the event.",
        hint="score.kind gives the score's units.",
        evidence=evidence,
        status="fail",
    )


def confused_estimates(evidence: str) -> Concern:
    return Concern(
        Cause.UNITS,
        "The values are not all in the same units",
        "Confirm each column's units in each sample.",
        hint="For a rate, percent: true says that 45 means 45%.",
        evidence=evidence,
        status="fail",
    )


def certainties(case: Case, evidence: str) -> Concern:
    title = f"Some {case.words.probability} values are exactly 0 or 1"
    action = (
        "Exclude accounts whose outcome was already known, and any where these values are codes for a missing score."
    )
    return Concern(Cause.CERTAINTY, title, action, hint=CODES_HINT, evidence=evidence)


def predicted_classes(distinct: int) -> Concern:
    return Concern(
        Cause.CLASSES,
        "The score looks like predicted classes, not scores",
        "Supply the probabilities or points from which the classes were cut.",
        evidence=f"The score takes only {plural(distinct, 'value')}, which understates what the model can separate.",
    )


def no_score_codes(case: Case, risks: WeightedValues, scale: ScoreScale) -> Iterator[Concern]:
    distinct = risks.collapsed()
    assert distinct.weights is not None
    ascending = slice(None, None, scale.sign)  # in the user's own units
    scores = scale.turn(distinct.values)[ascending]
    weights = distinct.weights[ascending]
    codes = sentinels(scores, repeated=weights > 4 * risks.unit)
    if codes:
        named = listing(f"{code:z.15g}" for code in codes)
        share = percent(weights[np.isin(scores, codes)].sum() / risks.total)
        evidence = (
            f"{share} of observations score {named}, far from all other scores, and are ranked as if those were real "
            "scores."
        )
        yield Concern(
            Cause.SENTINEL,
            f"Scores of {named} look like codes for a missing score",
            "If they mark a missing score, exclude these rows and run the review again.",
            hint=CODES_HINT,
            evidence=evidence,
        )
