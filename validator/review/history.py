"""The history of a model's reviews, and what has changed since the last.

A review is compared with a `Baseline`: what the review before it left open. It keeps that baseline, so that a retry or
an edit, which finds the review's own pack as the previous one, can take its place.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from validator.errors import ConfigError
from validator.results import (
    GRAVITY,
    Baseline,
    Changes,
    Finding,
    PastFigure,
    PastOverride,
    PastReview,
    Results,
    ThresholdChange,
)
from validator.review.retest import Fate, changed_settings, obstacles
from validator.text import listing, named, plural, styled


@dataclass(frozen=True)
class Past:
    """What lies before a review. For a first review it is empty."""

    reviews: list[PastReview] = field(default_factory=list)
    baseline: Baseline = field(default_factory=Baseline)
    raised: dict[str, str] = field(default_factory=dict)  # by finding: its date in the pack that this review replaces


def is_same_review(results: Results, previous: Results) -> bool:
    return review_key(previous) == review_key(results)


def past_after(previous: Results, results: Results) -> Past:
    reviews = [*_earlier_reviews(previous), past_review(previous).model_copy(update={"digest": previous.digest})]
    for review in reviews:
        if review.key == review_key(results) != review_key(previous):
            raise ConfigError(
                f"This review ({review.name}) is in the previous pack's history, and {reviews[-1].name} came after it. "
                "To redo it, give its own pack as the previous one. If it is a new review, set a new review.period."
            )
    return Past(reviews, _baseline_after(previous))


def past_before(replaced: Results) -> Past:
    baseline = replaced.changes.baseline if replaced.changes else Baseline()
    raised = {finding.id: finding.raised for finding in replaced.findings if finding.raised}
    return Past(_earlier_reviews(replaced), baseline, raised)


def replacement_notes(previous: Results, results: Results) -> list[str]:
    """A period that was left as it was would otherwise change the history without a word."""
    if not is_same_review(results, previous):
        return []
    opening = f"The previous pack is of this same review ({past_review(previous).name})"
    notes = [f"{opening}, so this run takes its place."]
    if len(_earlier_reviews(results)) > len(_earlier_reviews(previous)):
        notes = [f"{opening}, and was signed. It stays in the history with its findings, and this run follows it."]
    if _input_hashes(previous) != _input_hashes(results):
        notes.append("Its data was different. If this is a new review, give it a new review.period.")
    return notes


def review_key(results: Results) -> str:
    """What tells one review from another: its `review.period` or, lacking one, the data that it read."""
    if period := period_key(results.config.get("review", {}).get("period", "")):
        return period
    if results.parts:
        return " ".join(part.key for part in results.parts)
    # One file may hold every quarter, in its rows or its sheets.
    samples = results.config.get("samples", {}).values()
    filters = [sample["where"] for sample in samples if sample.get("where")]
    datasets = [holder.get("dataset", {}) for holder in [results.config, *samples]]
    sheets = [dataset["sheet"] for dataset in datasets if dataset.get("sheet")]
    material = json.dumps([_input_hashes(results), filters, sheets], sort_keys=True)
    return hashlib.sha256(material.encode()).hexdigest()[:12]


def period_key(period: str) -> str:
    return " ".join(period.casefold().split())


def past_review(results: Results) -> PastReview:
    return PastReview(
        key=review_key(results),
        run_id=results.run.id,
        created=results.run.created,
        period=results.period,
        verdict=results.verdict,
        figures=headlines(results),
        opinion=results.opinion,
    )


def headlines(results: Results) -> list[PastFigure]:
    """Each check's headline figure. Where several samples decide, it is the gravest result, then the last listed."""
    figures: dict[str, PastFigure] = {}
    for check in results.checks:
        if not (check.decides and check.figure and check.figure.headline):
            continue
        gravest = figures.get(check.id)
        if gravest is None or GRAVITY[check.status] >= GRAVITY[gravest.status]:
            figures[check.id] = PastFigure(check=check.id, figure=check.figure, status=check.status)
    return list(figures.values())


def rules(results: Results) -> dict[str, str]:
    """Every setting that moves the line between pass and fail, in words."""
    switches = dict.fromkeys(results.thresholds, "switched on") | dict.fromkeys(results.skipped, "switched off")
    read = {key: value for method in results.methods for key, value in method.settings.items()}
    return flat_settings({"skip": switches}) | read


def flat_settings(tree: Mapping[str, Any]) -> dict[str, str]:
    """In words, by keys such as "auc.pass.at_least". One that is not set is left out."""
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat |= flat_settings({f"{key}.{name}": inner for name, inner in value.items()})
        elif value is not None:
            flat[key] = styled(value, "text").removesuffix(".0")
    return flat


def _input_hashes(results: Results) -> list[str]:
    return sorted(record.sha256 or "" for record in results.inputs)


def _earlier_reviews(results: Results) -> list[PastReview]:
    return results.changes.reviews[:-1] if results.changes else []


def _baseline_after(results: Results) -> Baseline:
    """One that the validator closed is remembered until its rows pass, so that it does not return as new."""
    changes = results.changes
    findings = results.findings
    closed = set()
    if changes:
        dismissed = [finding for finding in changes.baseline.findings if finding.status == "closed"]
        findings = [*findings, *changes.merged, *changes.untested, *changes.closed, *dismissed]
        closed = set(changes.baseline.closed)
    latest: dict[str, Finding] = {}
    for finding in findings:
        latest.setdefault(finding.id, finding)
    kept = [finding for finding in latest.values() if finding.status != "closed" or any(obstacles(finding, results))]
    return Baseline(
        release=results.run.release,
        rules=rules(results),
        findings=kept,
        closed=sorted({*closed, *latest} - {finding.id for finding in kept}),
        overrides=applied_overrides(results),
    )


def _with_marks(override: PastOverride) -> PastOverride:
    """With its segment's column marked as a name, since a baseline keeps no marks."""
    column, equals, level = override.part.partition(" = ")
    return override.model_copy(update={"part": f"{named(column)} = {level}"}) if equals else override


def applied_overrides(results: Results) -> list[PastOverride]:
    overrides = []
    for check in results.checks:
        parts = [part.model_dump() for part in check.part_overrides]
        if check.override and not parts:
            parts = [check.override.model_dump() | {"part": "", "computed": check.status}]
        overrides += [PastOverride(check=check.id, title=check.title, sample=check.sample, **part) for part in parts]
    return overrides


def _lapsed_overrides(baseline: Baseline, results: Results) -> list[PastOverride]:
    """Samples are often named for their period, so an override on any sample stands for one whose sample has gone."""
    samples = {sample.name for sample in results.samples}
    applied = {(one.check, one.part, sample) for one in applied_overrides(results) for sample in (one.sample, None)}
    return [
        _with_marks(one)
        for one in baseline.overrides
        if (one.check, one.part, one.sample if one.sample in samples else None) not in applied
    ]


def with_changes(results: Results, past: Past, gone: Mapping[Fate, list[Finding]]) -> Results:
    baseline = past.baseline
    before = {finding.id for finding in baseline.findings}
    now = [finding.id for finding in results.findings if finding.status != "closed"]
    changes = Changes(
        summary="",
        reviews=[*past.reviews, past_review(results)],
        new=[name for name in now if name not in before],
        recurring=[name for name in now if name in before],
        closed=gone["closed"],
        merged=gone["merged"],
        untested=gone["untested"],
        thresholds=_threshold_changes(baseline, results),
        lapsed_overrides=_lapsed_overrides(baseline, results),
        baseline=baseline,
    )
    sentences = [_verdict_sentence(changes), *_judgement_sentences(changes, results)]
    sentences.append(_findings_sentence(changes, "still open" if results.parts else "recurring"))
    if not results.parts:  # each of which tells of its own
        sentences.append(_thresholds_sentence(changes, results))
    if baseline.release not in ("", results.run.release):
        sentences.append(f"The last review was made by release {baseline.release}, whose methods may differ.")
    changes = changes.model_copy(update={"summary": " ".join(sentences)})
    return results.model_copy(update={"changes": changes})


def _threshold_changes(baseline: Baseline, results: Results) -> list[ThresholdChange]:
    """A check that only one of the two reviews ran had no line that could move, unless it was switched off."""
    before, after = baseline.rules, rules(results)
    sections = [{key.partition(".")[0] for key in settings if "." in key} for settings in (before, after)]
    in_one = tuple(f"{name}." for name in sections[0] ^ sections[1] if f"skip.{name}" in before | after)
    changes = []
    for change in changed_settings(before, after, same_release=baseline.release == results.run.release):
        if "switched off" in (change.before, change.after):
            changes.append(change.model_copy(update={"key": change.key.removeprefix("skip.")}))
        elif not change.key.startswith(("skip.", *in_one)):
            changes.append(change)
    return changes


def _verdict_sentence(changes: Changes) -> str:
    last, this = changes.reviews[-2:]
    was = styled(last.verdict, "status").lower()
    now = styled(this.verdict, "status").lower()
    if was == now:
        return f"The verdict is {now}, as in the last review ({last.name})."
    return f"The verdict has gone from {was} in the last review ({last.name}) to {now}."


def _judgement_sentences(changes: Changes, results: Results) -> Iterator[str]:
    """What people changed, which would otherwise pass for a change in the model."""
    lapsed = dict.fromkeys(f"{one.name} ({one.computed} to {one.status})" for one in changes.lapsed_overrides)
    if lapsed:
        many = len(lapsed) > 1
        yield f"The {'overrides' if many else 'override'} of {listing(lapsed, 4)} {'have' if many else 'has'} lapsed."
    overridden = {(one.check, one.part) for one in changes.baseline.overrides}
    if fresh := [one for one in applied_overrides(results) if (one.check, one.part) not in overridden]:
        yield f"Newly overridden: {listing(dict.fromkeys(_with_marks(one).name for one in fresh), 4)}."
    regraded = {finding.id for finding in changes.baseline.findings if finding.regraded}
    if restored := [finding.id for finding in results.findings if finding.id in regraded and not finding.regraded]:
        yield f"No longer regraded: {listing(restored, 4)}."
    last, this = changes.reviews[-2:]
    if last.opinion and this.opinion and last.opinion.rating != this.opinion.rating:
        yield f"The opinion has gone from “{last.opinion.rating}” to “{this.opinion.rating}”."


def _findings_sentence(changes: Changes, recurring: str) -> str:
    counts = {
        "new": len(changes.new),
        recurring: len(changes.recurring),
        "closed": len(changes.closed),
        f"now part of another ({listing(finding.id for finding in changes.merged)})": len(changes.merged),
        "not shown to be resolved": len(changes.untested),
    }
    parts = [f"{count} {state}" for state, count in counts.items() if count]
    return f"Findings: {listing(parts)}." if parts else "Neither review has a finding."


def _thresholds_sentence(changes: Changes, results: Results) -> str:
    """It is on the summary page, so it names the checks and not their settings."""
    if not changes.thresholds:
        return "No threshold changed."
    titles = {method.id: f"“{method.title}”" for method in results.methods}
    subjects = dict.fromkeys(change.key.partition(".")[0] for change in changes.thresholds)
    names = [titles.get(subject, subject.replace("_", " ")) for subject in subjects]
    return f"{plural(len(changes.thresholds), 'threshold setting')} changed, for {listing(names, 4)}."
