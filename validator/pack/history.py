"""What has changed since the last review."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from validator.results import Changes, Finding, PastFigure, PastReview, Results, ThresholdChange
from validator.text import listing, plural, sentence, styled

UNSET = "not set"
GRAVITY = {"pass": 1, "warn": 2, "fail": 3}


def compare(previous: Results, results: Results) -> Changes:
    earlier = previous.changes
    if earlier and previous.run.id == results.run.id:
        # A retried job finds its own pack. It follows the same review as before, not itself.
        return earlier.model_copy(update={"reviews": [*earlier.reviews[:-1], _review(results)]})
    # A finding that was not tested last time is still open.
    before = {finding.id: finding for finding in [*previous.findings, *(earlier.untested if earlier else [])]}
    now = [finding.id for finding in results.findings]
    gone = [finding for finding in before.values() if finding.id not in now]
    # A finding's first check is its cause. While another finding accounts for that check, this one is not closed.
    accounted = {check for finding in results.findings for check in finding.checks[1:]}
    merged = [finding for finding in gone if finding.checks[0] in accounted]
    gone = [finding for finding in gone if finding not in merged]
    changes = Changes(
        summary="",
        reviews=[*(earlier.reviews if earlier else [_review(previous)]), _review(results)],
        new=[name for name in now if name not in before],
        recurring=[name for name in now if name in before],
        closed=[finding for finding in gone if _retested(finding, previous, results)],
        untested=[finding for finding in gone if not _retested(finding, previous, results)],
        thresholds=_threshold_changes(previous, results),
    )
    return changes.model_copy(update={"summary": _summary(changes, merged)})


def headlines(results: Results) -> list[PastFigure]:
    """Each check's headline figure. Where several samples decide, it is the gravest result, then the last listed."""
    figures: dict[str, PastFigure] = {}
    for check in results.checks:
        if check.decides and check.figure and check.figure.headline:
            figure = PastFigure(check=check.id, figure=check.figure, status=check.status)
            figures[check.id] = max(figure, figures.get(check.id, figure), key=lambda one: GRAVITY.get(one.status, 0))
    return list(figures.values())


def _review(results: Results) -> PastReview:
    return PastReview(
        run_id=results.run.id,
        created=results.run.created,
        period=results.period,
        verdict=results.verdict,
        figures=headlines(results),
    )


def _retested(finding: Finding, previous: Results, results: Results) -> bool:
    """Whether the finding's check was judged again, with any segment or feature that it names."""
    if not _judged(finding, results):
        return False
    if finding in previous.findings or not _judged(finding, previous):
        return _named(finding, previous) <= _named(finding, results)
    return _named(finding, previous) < _named(finding, results)  # its column was left out last time


def _judged(finding: Finding, results: Results) -> bool:
    return any(check.id == finding.checks[0] and check.decides and check.status in GRAVITY for check in results.checks)


def _named(finding: Finding, results: Results) -> set[str]:
    columns = [*results.config["segments"], *(feature["column"] for feature in results.config["features"])]
    return {name for name in columns if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", finding.title)}


def _threshold_changes(previous: Results, results: Results) -> list[ThresholdChange]:
    before, after = dict(_rules(previous)), dict(_rules(results))
    return [
        ThresholdChange(key=key, before=before.get(key, UNSET), after=after.get(key, UNSET))
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _rules(results: Results) -> Iterator[tuple[str, str]]:
    """Every setting that moves the line between pass and fail."""
    yield "policy", results.policy
    yield from _flat("conservative", results.config.get("conservative", False))
    yield from _flat("initial_auc", results.config.get("initial_auc"))
    for check in dict.fromkeys([*results.thresholds, *results.skipped]):
        yield check, "switched off" if check in results.skipped else "switched on"
        yield from _flat(check, results.thresholds.get(check))


def _flat(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flat(f"{key}.{name}", inner)
    elif value is not None:
        yield key, styled(value, "text").removesuffix(".0")


def _summary(changes: Changes, merged: list[Finding]) -> str:
    last, this = changes.reviews[-2:]
    since = f"the last review ({last.period or last.created[:10]})"
    was, now = (styled(review.verdict, "status").lower() for review in (last, this))
    verdict = (
        f"The verdict is {now}, as in {since}."
        if was == now
        else f"The verdict has gone from {was} in {since} to {now}."
    )
    groups: dict[str, list[Any]] = {
        "new": changes.new,
        "recurring": changes.recurring,
        "closed": changes.closed,
        f"now part of another ({listing(finding.id for finding in merged)})": merged,
        "not tested again": changes.untested,
    }
    counts = listing(f"{len(group)} {word}" for word, group in groups.items() if group)
    keys = [change.key for change in changes.thresholds]
    thresholds = (
        f"{plural(len(keys), 'threshold setting')} changed: {listing(keys, 4)}" if keys else "no threshold changed"
    )
    return " ".join([verdict, f"Findings: {counts}." if counts else "Neither has a finding.", sentence(thresholds)])
