import re
from collections.abc import Iterator

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.results import Figure
from validator.stats.basics import Floats
from validator.summaries.scores import score_tally
from validator.text import count, listing, number, percent, plural

CODE = re.compile(r"0|-[1-9]|-?9+[6-9]")  # 0, -1, 99, 998, -9999


def _confused_units(case: Case) -> Iterator[Concern]:
    sample, factor = case.sample, case.limits["units_factor"]
    observed = sample.events
    expected = float(sample.whole.expected[0])
    kind = sample.tally.scale.score.kind
    if (observed > factor * expected and min(sample.effective_classes) >= 5) or expected > factor * (observed + 1):
        yield Concern(
            Cause.UNITS,
            "Per cent and probability may be confused in the score",
            "Confirm the score's units, and set score.kind to match. Check that it is the probability of the event.",
            evidence=f"There are {case.events(observed)} against {count(expected)} expected from a {kind} score.",
            status="fail",
        )


def _classes(distinct: int) -> Concern:
    return Concern(
        Cause.CLASSES,
        "The score looks like predicted classes, not scores",
        "Supply the probabilities or points from which the classes were cut.",
        evidence=f"The score takes only {plural(distinct, 'value')}, which understates what the model can separate.",
    )


def _certainties(case: Case) -> Iterator[Concern]:
    tally, word = case.sample.tally, case.words.probability
    events, others = tally.beyond(np.array([np.nextafter(tally.scale.risk_at(0), np.inf), tally.scale.risk_at(1)]))
    missed, certain = tally.events.total - events[0], events[1] + others[1]
    if missed or certain:
        yield Concern(
            Cause.CERTAINTY,
            f"Some {word} values are exactly 0 or 1",
            "Exclude accounts whose outcome was already known. If these are codes, list them in score.missing.",
            evidence=f"{case.events(missed)} had a {word} of 0, and {plural(certain, 'observation')} one of 1.",
        )


def _outlying(scores: Floats, repeated: set[float]) -> list[float]:
    """The values at the start of these distinct, ordered scores that stand apart as codes for "no score" do."""
    for depth in range(min(3, len(scores) - 3), 0, -1):
        ends, rest = scores[:depth], scores[depth:]
        core = rest[: len(rest) - min(3, len(rest) // 4)]  # the far end may hold codes too
        gap, span = abs(ends[-1] - rest[0]), abs(core[-1] - core[0])
        apart = gap > 0.05 * span and gap > 4 * np.abs(np.diff(core[:6])).max()
        negative = ends[-1] < 0 <= rest[0] <= rest[-1] and rest[0] == round(rest[0]) and span >= 50
        coded = all(CODE.fullmatch(f"{value:z.15g}") for value in ends)
        if (coded and (apart or negative)) or (gap > 2 * span and apart and set(ends) <= repeated):
            return ends.tolist()
    return []


def _codes(case: Case) -> Iterator[Concern]:
    pooled, scale = case.sample.tally.pooled, case.sample.tally.scale
    each = pooled.collapsed()
    assert each.weights is not None
    scores, weights = scale.turn(each.values)[:: scale.sign], each.weights[:: scale.sign]
    codes: list[float] = []
    for way in (1, -1):
        codes += _outlying(scores[::way], set(scores[::way][:3][weights[::way][:3] > 2 * pooled.unit]))
    if codes:
        named = listing(f"{code:z.15g}" for code in sorted(codes))
        share = weights[np.isin(scores, codes)].sum()
        yield Concern(
            Cause.SENTINEL,
            f"Scores of {named} look like codes for no score",
            "If they mean no score, list them in score.missing, and they are excluded and counted.",
            evidence=f"{percent(share / case.sample.n)} of observations score {named}, apart from all the others, "
            "and are ranked as real scores.",
        )


@check(
    "score_values",
    "Score values",
    area="data",
    order=2,
    summaries=[score_tally],
    method="""Looks for mistakes that pass as results: a score with only one or two values, as predicted classes have;
    points or log-odds with extremes that look like codes for "no score"; probabilities of exactly 1, or of exactly 0
    for a {event}; and expected {events} so far from those observed that per cent and probability may be confused.""",
    rule="Pass: none of these is seen. Fail: observed and expected {events} differ by a factor of {units_factor:g}.",
    thresholds={"units_factor": 25},
)
def score_values(case: Case) -> Result:
    scale, pooled = case.sample.tally.scale, case.sample.tally.pooled
    distinct = pooled.distinct()
    concerns = list(_confused_units(case) if scale.has_probability else ())
    misread = bool(concerns)
    if case.config.score:  # a fitted model's scores can be none of these mistakes
        concerns += [_classes(distinct)] if distinct <= 2 else _certainties(case) if scale.is_share else _codes(case)
    low, high = np.sort(scale.turn(pooled.quantiles(100)[[1, -2]]))
    spread = f"The score takes {plural(distinct, 'distinct value')}; 98% lie between {number(low)} and {number(high)}."
    return Result(
        case.judge(not concerns, misread),
        " ".join([concern.evidence for concern in concerns] or [spread]),
        brief=concerns[0].title[0].lower() + concerns[0].title[1:] if concerns else "",
        figure=Figure(label="Signs of a misread score", value=len(concerns), style="count", threshold="0"),
        values={"distinct": distinct, "percentile_1": low, "percentile_99": high},
        limitation=f"{concerns[0].title}, so the figures may not describe the model." if concerns else "",
        concerns=concerns,
    )
