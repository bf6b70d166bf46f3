"""A rating system's results, from the finished reviews of its parts. `complete` then finishes them like any other."""

import posixpath
from collections.abc import Iterable, Mapping

from validator.config.files import public_name
from validator.config.load import public
from validator.config.model import Job
from validator.config.system import SYSTEM_KEYS
from validator.labels import with_labels
from validator.results import Finding, Headline, ModelRecord, Narrative, Results, ReviewedModel, Status, SystemPart
from validator.review.history import applied_overrides, headlines, review_key
from validator.review.run import branding, identify
from validator.text import listing

# What each verdict says of one part, and of several. The gravest is first: a part that nobody judged bars a pass.
VERBS: dict[Status, tuple[str, str]] = {
    "fail": ("fails", "fail"),
    "not_assessed": ("could not be judged", "could not be judged"),
    "warn": ("passes with warnings", "pass with warnings"),
    "pass": ("passes", "pass"),
}


def combine(job: Job, reviews: Mapping[str, Results]) -> Results:
    config = job.config
    reviews = {name: with_labels(results) for name, results in reviews.items()}
    parts = [_part(name, results) for name, results in reviews.items()]
    verdict = _gravest(results.verdict for results in reviews.values())
    resolved = {key: value for key, value in public(job).items() if key in SYSTEM_KEYS}
    inputs = [
        source.model_copy(update={"name": beside_part(name, source.name, job), "samples": source.samples and [name]})
        for name, results in reviews.items()
        for source in results.inputs
    ]
    engines = listing(dict.fromkeys(results.run.engine for results in reviews.values()))
    periods = {part.period for part in parts}
    model = config.model.model_dump(include=set(ModelRecord.model_fields))
    return Results(
        verdict=verdict,
        computed_verdict=_gravest(results.computed_verdict for results in reviews.values()),
        outcome=_outcome(parts, verdict),
        conclusion=_conclusion(parts),
        model=ModelRecord.model_validate(model | {"name": config.model.name or config.model.id or "Rating system"}),
        parts=parts,
        period=config.review.period or (periods.pop() if len(periods) == 1 else ""),
        prepared_by=config.review.prepared_by,
        run=identify(resolved | {"parts": [results.run.id for results in reviews.values()]}, inputs, engines),
        inputs=inputs,
        findings=[finding for name, results in reviews.items() for finding in _findings(name, results)],
        narrative=Narrative(),
        branding=branding(job),
        config=resolved,
    )


def reviewed_model(folder: str, results: Results) -> ReviewedModel:
    """A review in a line, for a system's paper or a batch's inventory."""
    last = results.changes.reviews[-2] if results.changes else None
    before = {(past.check, past.figure.label): past.figure.value for past in (last.figures if last else [])}
    figures = [
        Headline(
            **past.figure.model_dump(include=set(Headline.model_fields)),
            check=past.check,
            status=past.status,
            previous=before.get((past.check, past.figure.label)),
        )
        for past in headlines(results)
    ]
    return ReviewedModel(
        **results.model.model_dump(include={"name", "id", "owner", "tier", "next_review"}),
        **results.model_dump(include={"period", "verdict", "computed_verdict", "digest"}),
        config=folder,
        type="system" if results.parts else results.model.type,
        previous_verdict=last.verdict if last else None,
        figures=figures,
    )


def beside_part(part: str, name: str, system: Job) -> str:
    """A file that a part's config names, as seen from the system's config."""
    path = (system.config.parts or {}).get(part, "")
    return posixpath.normpath(posixpath.join(posixpath.dirname(path) if public_name(path) == path else part, name))


def _part(name: str, results: Results) -> SystemPart:
    return SystemPart(
        **dict(reviewed_model(name, results)),
        key=review_key(results),
        outcome=results.outcome,
        conclusion=results.conclusion,
        changes=results.changes.summary if results.changes else "",
        overrides=applied_overrides(results),
        limitations=results.limitations,
    )


def _findings(part: str, results: Results) -> list[Finding]:
    """As its review left them. Only that review can test them again, so what raised them stays there."""
    changes = results.changes
    earlier = [*changes.untested, *changes.merged, *changes.closed] if changes else []
    findings = {finding.id: finding for finding in [*results.findings, *earlier]}
    own = {"part": part, "raised_by": [], "named_texts": {}}
    return [finding.model_copy(update=own | {"id": f"{part}/{name}"}) for name, finding in findings.items()]


def _gravest(verdicts: Iterable[Status]) -> Status:
    return min(verdicts, key=list(VERBS).index)


def _outcome(parts: list[SystemPart], verdict: Status) -> str:
    """That of the parts with the gravest verdict, which are named unless it holds for all."""
    names: dict[str, list[str]] = {}
    for part in parts:
        if part.verdict == verdict:
            names.setdefault(part.outcome, []).append(part.config)
    if len({part.outcome for part in parts}) == 1:
        return parts[0].outcome
    return ". ".join(f"{listing(alike)}: {outcome}" for outcome, alike in names.items())


def _conclusion(parts: list[SystemPart]) -> str:
    clauses = []
    for verdict, (of_one, of_several) in VERBS.items():
        if names := [part.config for part in parts if part.verdict == verdict]:
            clauses.append(f"{listing(names)} {of_several if len(names) > 1 else of_one}")
    return f"The rating system takes the worst verdict of its parts: {'; '.join(clauses)}."
