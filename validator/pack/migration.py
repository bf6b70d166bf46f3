"""Reads results.json of any format version as the present one.

A field that a version merely adds has a default. The steps here recover what an earlier version held in another form.
"""

import hashlib
from datetime import date

from validator.results import SCHEMA_VERSION, Baseline, Changes, Finding, Results, Subject
from validator.review.entries import dated
from validator.review.history import UNSET, past_review, period_key, review_key, rules
from validator.review.retest import BROKEN, rows_with_status, status_in, subject_of


def read_results(content: bytes) -> Results:
    results = Results.model_validate_json(content)
    if results.schema_version == 1:
        results = _from_version_1(results)
    return results.model_copy(update={"schema_version": SCHEMA_VERSION})


def _from_version_1(results: Results) -> Results:
    """It had no digest, and gets none: what was signed off then stays so."""
    findings = [_with_life(finding, results) for finding in results.findings]
    results = results.model_copy(update={"findings": findings})
    if results.changes:
        results = results.model_copy(update={"changes": _with_baseline(results.changes, results)})
    return results


def _with_life(finding: Finding, results: Results) -> Finding:
    """Version 1 kept no date raised. It is taken as that of the first review that is known to have had the finding."""
    review = past_review(results)
    first = results.changes.reviews[-2] if results.changes and finding.id not in results.changes.new else review
    life = {"computed_severity": finding.severity, "raised": first.created[:10]}
    if finding.response:
        life["response_review"] = results.config["review"]["period"]
    finding = dated(finding.model_copy(update=life), date.fromisoformat(review.created[:10]))
    return _with_subjects(finding, results)


def _with_subjects(finding: Finding, results: Results) -> Finding:
    """Version 1 kept a finding's subject as a hash at the end of its identifier, or as rows of its check's table."""
    cause = finding.id.rpartition("-")[0]
    subjects = _subjects_in_title(finding)
    if cause == "CRASH":
        subjects = [Subject(kind="check", name=finding.checks[0])]
    elif cause in ("DRIFT", "LEAKAGE", "SEG-RANK", "SEG-LEVEL") and not finding.id.endswith("-MORE"):
        candidates = [*subjects, *_broken_rows(finding, results)]
        subjects = [subject for subject in candidates if _identifier(cause, subject) == finding.id][:1]
    else:
        others = {other.id for other in results.findings} - {finding.id}
        subjects += [one for one in _broken_rows(finding, results) if _identifier(cause, one) not in others]
    return finding.model_copy(update={"subjects": list(dict.fromkeys(subjects))})


def _identifier(cause: str, subject: Subject) -> str:
    place = f"{subject.name}={subject.level}" if subject.kind == "segment" else subject.name
    return f"{cause}-{hashlib.sha256(place.encode()).hexdigest()[:4].upper()}"


def _subjects_in_title(finding: Finding) -> list[Subject]:
    """The only trace of a subject that has left the tables, as that of a finding that was not tested again."""
    title = finding.title
    if title.endswith(" more likewise"):
        title = title.rpartition(", and ")[0]
    for ending in (" has drifted", " may leak the outcome"):
        if title.startswith("The input ") and title.endswith(ending):
            return [Subject(kind="feature", name=title.removeprefix("The input ").removesuffix(ending))]
    if finding.id.startswith("SEG-"):
        column, _, level = title.partition(" for ")[2].partition(" = ")
        return [Subject(kind="segment", name=column, level=level)]
    return []


def _broken_rows(finding: Finding, results: Results) -> list[Subject]:
    checks = [check for check in results.checks if check.id == finding.checks[0] and check.sample in finding.samples]
    rows = [row for check in checks for row in rows_with_status(check) if status_in(row, finding) in BROKEN]
    return [subject for subject in map(subject_of, rows) if subject]


def _with_baseline(changes: Changes, results: Results) -> Changes:
    """Version 1 kept only the differences from the review before, so they are undone."""
    closed = [_with_life(finding, results) for finding in changes.closed]
    untested = [_with_life(finding, results) for finding in changes.untested]
    recurring = [finding for finding in results.findings if finding.id in changes.recurring]
    before = rules(results) | {change.key: change.before for change in changes.thresholds}
    baseline = Baseline(
        release=results.run.release,
        rules={key: value for key, value in before.items() if value != UNSET},
        findings=[*recurring, *closed, *untested],
    )
    *earlier, own = changes.reviews
    reviews = [review.model_copy(update={"key": period_key(review.period) or review.run_id}) for review in earlier]
    reviews.append(own.model_copy(update={"key": review_key(results)}))
    closed = [finding.model_copy(update={"status": "closed", "overdue": False}) for finding in closed]
    return changes.model_copy(update={"reviews": reviews, "closed": closed, "untested": untested, "baseline": baseline})
