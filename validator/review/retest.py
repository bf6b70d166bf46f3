"""What a review shows of a finding that an earlier review raised."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

from validator.results import Baseline, Cell, CheckResult, Finding, Results, Subject

Fate = Literal["closed", "merged", "untested"]  # the lists of `Changes` that hold such findings

RETESTED = "Tested again, and the fault is gone."
JUDGED = ("pass", "warn", "fail")
BROKEN = ("warn", "fail")
POOL = "(other)"  # the level that holds a column's smallest segments
# A segment's row has a status for each of its two tests, and a finding is about one of them.
STATUS_COLUMNS = {"SEG-RANK": "auc_status", "SEG-LEVEL": "level_status"}


def gone_findings(
    baseline: Baseline, results: Results, findings: Sequence[Finding], amended: Callable[[Finding], Finding]
) -> dict[Fate, list[Finding]]:
    """Those that were open and are not among this review's open `findings`. `amended` adds the validator's word."""
    now = {finding.id: finding for finding in findings}
    gone: dict[Fate, list[Finding]] = {"closed": [], "merged": [], "untested": []}
    for earlier in baseline.findings:
        finding = now.get(earlier.id) or amended(earlier)
        if finding.status == "closed":
            gone["closed"].append(finding)
        elif finding.id in now:
            continue
        elif baseline.release != results.run.release and _is_information(finding, results):
            gone["closed"].append(_closed(finding, f"Its check is for information in release {results.run.release}."))
        else:
            state = fate(earlier, baseline.samples.get(earlier.id, []), results)
            gone[state].append(_closed(finding, RETESTED) if state == "closed" else finding)
    return gone


def _is_information(finding: Finding, results: Results) -> bool:
    """No later review could test it again."""
    statuses = {check.status for check in results.checks if check.id == finding.checks[0]}
    return "info" in statuses and not statuses & set(JUDGED)


def _closed(finding: Finding, reason: str) -> Finding:
    return finding.model_copy(update={"status": "closed", "reason": reason, "overdue": False})


def fate(finding: Finding, samples_then: Collection[str], results: Results) -> Fate:
    """For a finding that `results` does not raise. `samples_then` are those of the last review that did."""
    if not retests(finding, samples_then, results) or untested_subjects(finding, samples_then, results):
        return "untested"
    return "merged" if _still_broken(finding, samples_then, results) else "closed"


def retests(finding: Finding, samples_then: Collection[str], results: Results) -> list[CheckResult]:
    """The results that test the finding again: none unless each of its samples, or a successor, was judged."""
    attempts = {check.sample: check for check in results.checks if check.id == finding.checks[0]}
    if any(subject.kind == "check" for subject in finding.subjects):  # it crashed, and needs only to run
        return list(attempts.values())
    attempts = {sample: check for sample, check in attempts.items() if check.decides}
    chosen = [attempts[sample] for sample in finding.samples if sample in attempts]
    if any(check.status not in JUDGED for check in chosen):
        return []
    if len(chosen) == len(finding.samples):
        return chosen
    # Samples are often named for their period, so a new one stands for one that has gone.
    successors = [check for sample, check in attempts.items() if sample not in samples_then and check.status in JUDGED]
    return chosen + successors if successors else []


def untested_subjects(finding: Finding, samples_then: Collection[str], results: Results) -> list[Subject]:
    """The finding's segments and features that were left out, or were too small to judge."""
    checks = retests(finding, samples_then, results)
    return [subject for subject in finding.subjects if not _tested(subject, finding, checks, results)]


def _tested(subject: Subject, finding: Finding, checks: list[CheckResult], results: Results) -> bool:
    if statuses := _statuses(subject, finding, checks):
        return any(status in JUDGED for status in statuses)
    if subject.kind == "feature":  # not every check has a row for each
        listed = any(feature["column"] == subject.name for feature in results.config.get("features", []))
        # To drop it from the regression is to mend the regression.
        return listed or finding.area == "diagnostics" or finding.checks[0] == "vif"
    if subject.kind == "segment":  # one that has left the book is no fault now, unless it may hide in the pool
        rows = [row for check in checks for row in rows_with_status(check)]
        first = next(iter(results.config.get("segments", [])), None)  # the grid by period has no other column
        levels = [row["level"] for row in rows if "level" in row and row.get("column", first) == subject.name]
        return bool(levels) and POOL not in levels
    return True


def rows_with_status(check: CheckResult) -> list[dict[str, Cell]]:
    return [row for rows in check.tables.values() for row in rows if "status" in row]


def status_in(row: dict[str, Cell], finding: Finding) -> Cell:
    """What a row says of the test that the finding is about."""
    cause = finding.id.rpartition("-")[0]
    return row.get(STATUS_COLUMNS.get(cause, "status"), row["status"])


def subject_of(row: dict[str, Cell]) -> Subject | None:
    if "feature" in row:
        return Subject(kind="feature", name=str(row["feature"]))
    if "column" in row and "level" in row:
        return Subject(kind="segment", name=str(row["column"]), level=str(row["level"]))
    return None


def _statuses(subject: Subject, finding: Finding, checks: list[CheckResult]) -> list[Cell]:
    rows = [row for check in checks for row in rows_with_status(check)]
    return [status_in(row, finding) for row in rows if subject_of(row) == subject]


def _still_broken(finding: Finding, samples_then: Collection[str], results: Results) -> bool:
    """Whether the fault remains, filed under another finding."""
    checks = retests(finding, samples_then, results)
    statuses = [status for subject in finding.subjects for status in _statuses(subject, finding, checks)]
    if statuses:
        return any(status in BROKEN for status in statuses)
    # A finding's first check is its cause, and the others are those that the cause accounts for.
    accounted = {check for other in results.findings for check in other.checks[1:]}
    return finding.checks[0] in accounted
