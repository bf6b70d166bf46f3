"""What the review covers, how its columns were read, and what limits its conclusion."""

from collections.abc import Iterator, Sequence

from validator.config.model import Config
from validator.config.score import Score
from validator.outcomes.kinds import kind_of
from validator.results import Finding, Omission
from validator.review.runner import Assessment
from validator.summaries.evidence import Evidence, SampleSummaries
from validator.text import listing, number

KINDS = {
    "probability": "a probability",
    "percent": "a probability in per cent",
    "log_odds": "log-odds",
    "points": "points",
}


def period(samples: Sequence[SampleSummaries]) -> str:
    levels = sorted({period for sample in samples for period in sample.totals.periods})
    return " to ".join(dict.fromkeys([*levels[:1], *levels[-1:]]))


def _score(score: Score) -> str:
    text = f"the column {score.column}, read as {KINDS[score.kind]} where higher is {score.higher}"
    if scaling := score.scaling:
        text += (
            f", with odds of {number(scaling.base_odds)} to 1 at {number(scaling.base_score)} points, "
            f"doubling every {number(scaling.pdo)}"
        )
    return text + (
        f", with {listing(f'{code:.15g}' for code in score.missing)} standing for no score" if score.missing else ""
    )


def scope(config: Config, evidence: Evidence) -> Iterator[str]:
    w = config.words
    yield from kind_of(config).describe(config)
    if config.score:
        yield f"The score is {_score(config.score)}."
    else:
        rows = evidence.reference.name if len(evidence.samples) > 1 else "the same rows"
        yield f"No score is given, so the model validated is a logistic regression fitted on {rows}."
    yield from (f"A challenger is {_score(challenger)}." for challenger in config.challenger)
    if config.weight:
        yield (
            f"Rows carry {config.weight.kind} weights from the column {config.weight.column}, and counts are weighted."
        )
    if config.conservative:
        yield f"The {w.probability} is meant to be conservative, so overstated risk only warns."
    if len(evidence.samples) > 1:
        deciding = listing(sample.name for sample in evidence.samples if sample.decides)
        compared = (
            f" Results on {evidence.reference.name} are for comparison." if evidence.reference.development else ""
        )
        yield f"The verdict rests on {deciding}{' and on the model diagnostics' if config.features else ''}.{compared}"


def limitations(config: Config, evidence: Evidence, outcomes: Sequence[Assessment]) -> Iterator[str]:
    deciding = [outcome for outcome in outcomes if outcome.record.decides]
    if evidence.reference.development and len(evidence.samples) == 1:
        yield (
            "The verdict rests on the rows that the model was built on. Such results are optimistic, "
            "and calibration is no evidence there; confirm them on a later or held-out sample."
        )
    yield from dict.fromkeys(outcome.limitation for outcome in deciding if outcome.limitation)
    if config.skip:
        yield (
            f"The config switches off {listing(config.skip, 8)}, "
            f"and the verdict takes no account of {'them' if len(config.skip) > 1 else 'it'}."
        )
    reasons: dict[str, list[str]] = {}
    for outcome in deciding:
        if outcome.record.status == "not_assessed" and outcome.brief:
            reasons.setdefault(outcome.brief, []).append(outcome.record.title)
    for reason, titles in reasons.items():
        yield f"Not assessed, as {reason}: {listing(dict.fromkeys(titles), 4)}."
    if evidence.development is None:
        yield "With no development sample, drift in the population and its inputs is not tested."
    if not config.review.conceptual_soundness:
        yield (
            "These are statistical tests of outcomes. The model's design, implementation and use are not reviewed here."
        )


def unused(config: Config, outcomes: Sequence[Assessment], findings: Sequence[Finding]) -> Iterator[Omission]:
    """Responses and overrides with nothing to attach to, which must not vanish unremarked."""
    for name in sorted(config.review.findings.keys() - {finding.id for finding in findings}):
        yield Omission(what=f"Response to {name}", reason="This review has no finding with that identifier.")
    applied = {(o.record.id, name) for o in outcomes if o.record.override for name in (o.record.sample, None)}
    for override in config.review.overrides:
        if (override.check, override.sample) not in applied:
            yield Omission(
                what=f"Override of {override.check}",
                reason="Not applied: the check gave no deciding verdict that it would change.",
            )
