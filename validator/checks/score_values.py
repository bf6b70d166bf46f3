import re

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.results import Figure
from validator.stats.basics import Floats
from validator.text import count, listing, number, percent, plural

CODE = re.compile(r"0|-[1-9]|-?9+[6-9]")  # 0, -1, 99, 998, -9999


def _codes(scores: Floats, repeated: set[float]) -> list[float]:
    """Extreme scores that stand apart from the rest as codes for "no score" do. `scores` are distinct and ascend."""
    found = []
    for values in (scores, scores[::-1]):
        for depth in range(min(3, len(values) - 3), 0, -1):
            ends, rest = values[:depth], values[depth:]
            core = rest[: len(rest) - min(3, len(rest) // 4)]  # the far end may hold codes too
            gap, span = abs(ends[-1] - rest[0]), abs(core[-1] - core[0])
            apart = gap > 0.05 * span and gap > 4 * np.abs(np.diff(core[:6])).max()
            negative = ends[-1] < 0 <= rest[0] <= rest[-1] and rest[0] == round(rest[0]) and span >= 50
            coded = all(CODE.fullmatch(f"{value:z.15g}") for value in ends)
            if (coded and (apart or negative)) or (gap > 2 * span and apart and set(ends) <= repeated):
                found += ends.tolist()
                break
    return sorted(found)


@check(
    "score_values",
    "Score values",
    area="data",
    order=2,
    method="""Looks for mistakes that pass as results: a score with only one or two values, as predicted classes have;
    points or log-odds with extremes that look like codes for "no score"; probabilities of exactly 1, or of exactly 0
    for a {event}; and expected {events} so far from those observed that per cent and probability may be confused.""",
    rule="Pass: none of these is seen. Fail: observed and expected {events} differ by a factor of {units_factor:g}.",
    thresholds={"units_factor": 25},
)
def score_values(case: Case) -> Result:
    sample, w = case.sample, case.words
    tally, concerns = sample.tally, []
    scale, pooled, distinct = tally.scale, tally.pooled, tally.pooled.distinct()

    def raise_concern(cause: Cause, title: str, evidence: str, action: str, failed: bool = False) -> None:
        concerns.append(
            Concern(
                cause,
                title,
                action,
                evidence=evidence,
                status=case.judge(False, failed),
                follows=[Cause.REVERSED] if failed else [],
            )
        )

    if scale.has_probability:
        observed, expected, factor = sample.events, float(sample.whole.expected[0]), case.limits["units_factor"]
        if (observed > factor * expected and min(sample.effective_classes) >= 5) or expected > factor * (observed + 1):
            raise_concern(
                Cause.UNITS,
                "Per cent and probability may be confused in the score",
                f"There are {case.events(observed)} against {count(expected)} expected from a {scale.score.kind} "
                "score.",
                "Confirm the score's units and set `score.kind` to match. "
                "Check that it is the probability of the event.",
                failed=True,
            )
    if distinct <= 2 and case.config.score:
        raise_concern(
            Cause.CLASSES,
            "The score looks like predicted classes, not scores",
            f"The score takes only {plural(distinct, 'value')}, which understates what the model can separate.",
            "Supply the probabilities or points from which the classes were cut.",
        )
    if scale.is_share:
        missed = tally.events.total - tally.beyond(np.nextafter([scale.risk_at(0)], np.inf))[0][0]
        certain = sum(tally.beyond(np.array([scale.risk_at(1)])))[0]  # type: ignore[index]
        if (missed or certain) and distinct > 2 and case.config.score:
            raise_concern(
                Cause.CERTAINTY,
                f"Some {w.probability} values are exactly 0 or 1",
                f"{case.events(missed)} had a {w.probability} of 0, and {plural(certain, 'observation')} one of 1.",
                "Exclude accounts whose outcome was already known. If these are codes, list them in `score.missing`.",
            )
    else:
        each = pooled.collapsed()
        scores = scale.turn(each.values)
        ends = np.r_[: min(3, len(each)), -min(3, len(each)) : 0]
        repeated = set(scores[ends][each.weights[ends] > 2 * pooled.unit])  # type: ignore[index]
        if codes := _codes(scores[:: scale.sign], repeated):
            share = each.weights[np.isin(scores, codes)].sum() / sample.n  # type: ignore[index]
            named = listing(f"{code:z.15g}" for code in codes)
            raise_concern(
                Cause.SENTINEL,
                f"Scores of {named} look like codes for no score",
                f"{percent(share)} of observations score {named}, apart from all the others, "
                "and are ranked as real scores.",
                "If they mean no score, list them in `score.missing`, and they are excluded and counted.",
            )
    low, high = np.sort(scale.turn(pooled.quantiles(100)[[1, -2]]))
    spread = f"The score takes {plural(distinct, 'distinct value')}; 98% lie between {number(low)} and {number(high)}."
    return Result(
        case.judge(not concerns, any(concern.status == "fail" for concern in concerns)),
        " ".join([concern.evidence for concern in concerns] or [spread]),
        brief=concerns[0].title[0].lower() + concerns[0].title[1:] if concerns else "",
        figure=Figure(label="Signs of a misread score", value=len(concerns), style="count", threshold="0"),
        values={"distinct": distinct, "percentile_1": low, "percentile_99": high},
        limitation=f"{concerns[0].title}, so the figures may not describe the model." if concerns else "",
        concerns=concerns,
    )
