"""Gives each finding about a level its remedy and its cost.

Both are read from the results as they are published, so a group that is pooled or withheld there has neither here.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from validator.checks.causes import OF_RANKING, Cause
from validator.results import CheckResult, Finding
from validator.review.entries import PLACE
from validator.text import listing, named, unmarked

MOST_GIVEN = 3  # remedies in one finding
OF_PARTS = (Cause.SEGMENT_LEVEL, Cause.PERIOD_LEVEL, Cause.GRADE, Cause.POOL)
INSTEAD = "If this part is corrected separately, leave it out of the whole book's recalibration."
OVERLAPS = "The segmentations overlap, so correct one and retest before correcting the next."


def with_remedies(findings: Sequence[Finding], checks: Sequence[CheckResult]) -> list[Finding]:
    """A finding of several samples has the figures of the one that leads it."""
    results = {(check.id, check.sample): check for check in checks}
    name_sample = len({check.sample for check in checks if check.decides}) > 1
    mended = []
    for finding in findings:
        sample = finding.samples[0]
        recalibration = results.get(("recalibration", sample))
        remedy = _remedy(finding, recalibration)
        if remedy and name_sample:
            remedy.append(f"These figures are from the {named(sample)} sample.")
        others = [other for other in findings if sample in other.samples and other is not finding]
        action = " ".join([finding.action, *remedy, *_beside(finding, others, recalibration)])
        changes = _changes(finding, results.get(("impact", sample)))
        mended.append(finding.model_copy(update={"action": action, **changes}))
    return mended


def _cause(finding: Finding) -> str:
    return PLACE.sub("", finding.id)


def _rows(finding: Finding, result: CheckResult | None) -> list[Mapping[str, Any]]:
    """A row for each of the finding's segments that the result shows."""
    if not result or _cause(finding) != Cause.SEGMENT_LEVEL:
        return []
    rows = {(unmarked(str(row["column"])), row["level"]): row for row in result.tables.get("segments", [])}
    places = [(subject.name, subject.level) for subject in finding.subjects]
    return [rows[place] for place in places if place in rows]


def _remedy(finding: Finding, result: CheckResult | None) -> list[str]:
    if finding.id == Cause.LEVEL and result and result.values:
        return [result.summary]
    return [row["remedy"] for row in _rows(finding, result)[:MOST_GIVEN] if row.get("remedy")]


def _beside(finding: Finding, others: Sequence[Finding], result: CheckResult | None) -> Iterator[str]:
    """How its remedy bears on the sample's other findings."""
    cause = _cause(finding)
    if cause in (Cause.LEVEL, Cause.SEGMENT_LEVEL) and result and result.values:
        unchanged = (*OF_RANKING, Cause.SLOPE) if "shift" in result.values else OF_RANKING
        same_rows = [other for other in others if cause == Cause.LEVEL or other.subjects == finding.subjects]
        if remaining := [other.id for other in same_rows if _cause(other) in unchanged]:
            yield f"Recalibration does not resolve the finding{'s' * (len(remaining) > 1)} {listing(remaining)}."
    if cause in OF_PARTS and result and any(other.id == Cause.LEVEL for other in others):
        yield INSTEAD
    segments = [one for one in [finding, *others] if _cause(one) == cause == Cause.SEGMENT_LEVEL]
    if len({subject.name for one in segments for subject in one.subjects}) > 1:
        yield OVERLAPS


def _changes(finding: Finding, result: CheckResult | None) -> dict[str, float]:
    """Levels of one column add up. Those of several overlap, and have no one cost."""
    rows = _rows(finding, result)
    if len(rows) < len(finding.subjects) or len({subject.name for subject in finding.subjects}) > 1:
        rows = []
    if finding.id == Cause.LEVEL and result:
        rows = [result.values]
    return {
        f"{key}_change": sum(row[f"{key}_recalibrated"] - row[key] for row in rows)
        for key in ("expected_loss", "rwa")
        if rows and all(row.get(f"{key}_recalibrated") is not None for row in rows)
    }
