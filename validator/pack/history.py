"""What has changed since the last review."""

from collections.abc import Iterator, Mapping
from typing import Any

from validator.results import Changes, Finding, PastFigure, PastReview, Results, ThresholdChange
from validator.text import listing, plural, sentence, styled

UNSET = "not set"


def compare(previous: Results, results: Results) -> Changes:
    earlier = previous.changes
    if earlier and previous.run.id == results.run.id:
        # A retried job finds its own pack. It follows the same review as before, not itself.
        return earlier.model_copy(update={"reviews": [*earlier.reviews[:-1], _review(results)]})
    # A finding that was not tested last time is still open.
    before = {finding.id: finding for finding in [*previous.findings, *(earlier.untested if earlier else [])]}
    now = [finding.id for finding in results.findings]
    gone = [finding for finding in before.values() if finding.id not in now]
    changes = Changes(
        summary="",
        reviews=[*(earlier.reviews if earlier else [_review(previous)]), _review(results)],
        new=[name for name in now if name not in before],
        recurring=[name for name in now if name in before],
        closed=[finding for finding in gone if _retested(finding, previous, results)],
        untested=[finding for finding in gone if not _retested(finding, previous, results)],
        thresholds=_threshold_changes(previous, results),
    )
    return changes.model_copy(update={"summary": _summary(changes)})


def headlines(results: Results) -> list[PastFigure]:
    """The headline figures that decide. Where several samples do, each label names its sample."""
    checks = [(check, check.figure) for check in results.checks if check.decides and check.figure]
    checks = [(check, figure) for check, figure in checks if figure.headline]
    ids = [check.id for check, _ in checks]
    return [
        PastFigure(
            check=check.id,
            status=check.status,
            figure=figure
            if ids.count(check.id) == 1
            else figure.model_copy(update={"label": f"{figure.label} ({check.sample})"}),
        )
        for check, figure in checks
    ]


def _review(results: Results) -> PastReview:
    return PastReview(
        run_id=results.run.id,
        created=results.run.created,
        period=results.period,
        verdict=results.verdict,
        figures=headlines(results),
    )


def _retested(finding: Finding, previous: Results, results: Results) -> bool:
    """Whether each check behind the finding was judged again, on the columns that the finding names."""
    judged = {check.id for check in results.checks if check.decides and check.status in ("pass", "warn", "fail")}
    dropped = _inputs(previous) - _inputs(results)
    return judged >= set(finding.checks) and not any(column in finding.evidence for column in dropped)


def _inputs(results: Results) -> set[str]:
    config = results.config
    return {*config.get("segments", []), *(feature["column"] for feature in config.get("features", []))}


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


def _summary(changes: Changes) -> str:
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
        "not tested again": changes.untested,
    }
    counts = listing(f"{len(group)} {word}" for word, group in groups.items() if group)
    keys = [change.key for change in changes.thresholds]
    thresholds = (
        f"{plural(len(keys), 'threshold setting')} changed: {listing(keys, 4)}" if keys else "no threshold changed"
    )
    return " ".join([verdict, f"Findings: {counts}." if counts else "Neither has a finding.", sentence(thresholds)])
