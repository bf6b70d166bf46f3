"""Reads results.json of any format version as the present one.

A field that a version merely adds has a default. The steps here recover what an earlier version held in another form.
"""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from validator.config.thresholds import Rules
from validator.results import SCHEMA_VERSION, Baseline, Changes, Finding, Results, Subject, Trigger
from validator.review.entries import PLACE, dated
from validator.review.history import flat_settings, past_review, period_key, review_key, rules
from validator.review.measured import UNSET
from validator.review.retest import as_raised
from validator.review.rows import BROKEN, judged_rows, place_of_row, status_cell, status_of
from validator.version import VERSION

# What a rule of versions 1 and 2 could read in the config, beside its thresholds.
READ = (
    "conservative",
    "initial_auc",
    "initial_gauc",
    "calibration.philosophy",
    "calibration.correlation",
    "fairness.cutoff",
    "date.period",
    "model.tolerance",
    "target.floor",
    "target.cap",
)
WHOLE = ("CRASH", "CYCLE", "IMMATURE", "INVERSION", "NO-FIT", "SEPARATION", "SLICE")  # whose subjects have no rows


def read_results(content: bytes) -> Results:
    fields = json.loads(content)
    samples_then = (fields.get("changes") or {}).get("baseline", {}).pop("samples", {})  # version 2's, by finding
    results = Results.model_validate(fields)
    if results.schema_version <= 2:
        methods = [one.model_copy(update={"settings": _settings(one.id, results)}) for one in results.methods]
        results = results.model_copy(update={"methods": methods})
        if results.schema_version == 1:
            results = _from_version_1(results)
        results = _with_triggers(results, samples_then)
    return results.model_copy(update={"schema_version": SCHEMA_VERSION})


def with_thresholds_of(stored: Results, present: Mapping[str, Rules]) -> dict[str, Rules]:
    """Rules by which the config of another release can be read, as they know its thresholds too."""
    known = dict(present)
    if stored.run.release == VERSION:
        return known
    for check, thresholds in stored.thresholds.items():
        rule = present.get(check, Rules(scale=(-math.inf, math.inf)))
        known[check] = replace(rule, defaults={**thresholds, **rule.defaults}, unserved=())
    return known


def _settings(check: str, results: Results) -> dict[str, str]:
    """Which of the config's keys a rule read was not recorded, so each has them all."""
    given = {key: text for key, text in flat_settings(results.config).items() if key.startswith(READ)}
    thresholds = flat_settings({check: results.thresholds.get(check)})
    return {"policy": results.policy} | dict.fromkeys(READ, UNSET) | given | thresholds


def _with_triggers(results: Results, samples_then: Mapping[str, list[str]]) -> Results:
    """Versions 1 and 2 kept a finding's checks, samples and subjects, but not the rows that raised it."""
    results = results.model_copy(update={"findings": [_traced(finding, results) for finding in results.findings]})
    if not (changes := results.changes):
        return results
    before = {change.key: change.before for change in changes.thresholds}

    def earlier(finding: Finding, **circumstances: list[str]) -> Finding:
        """Under the settings of the review before, which are the nearest known to those that raised it."""
        triggers = [
            trigger.model_copy(update={"settings": _settings(trigger.check, results) | before, **circumstances})
            for trigger in _traced(finding, results).raised_by
        ]
        return finding.model_copy(update={"raised_by": triggers})

    left_open = [earlier(one, data=[], beside=samples_then.get(one.id, [])) for one in changes.baseline.findings]
    update = {
        "merged": list(map(earlier, changes.merged)),
        "untested": list(map(earlier, changes.untested)),
        "baseline": changes.baseline.model_copy(update={"findings": left_open}),
    }
    return results.model_copy(update={"changes": changes.model_copy(update=update)})


def _traced(finding: Finding, results: Results) -> Finding:
    """Each subject stands for its rows. A related result is taken whole."""
    cause = PLACE.sub("", finding.id)
    horizons = [part for part in _broken_rows(finding, results) if part.kind == "horizon"]
    subjects = [] if cause in WHOLE else finding.subjects or _subjects_in_title(finding) or horizons
    places = [[part] for part in subjects] or [[]]
    triggers = []
    for sample in finding.samples:
        own, *related = finding.checks
        test = status_cell(cause)
        triggers.append(Trigger(check=own, sample=sample, test=test, places=places, crashed=cause == "CRASH"))
        triggers += [Trigger(check=check, sample=sample, places=[[]], related=True) for check in related]
    return as_raised(finding.model_copy(update={"raised_by": triggers}), None, results)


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
        rows = [one for one in _broken_rows(finding, results) if one.kind in ("segment", "feature")]
        subjects += [one for one in rows if _identifier(cause, one) not in others]
    return finding.model_copy(update={"subjects": list(dict.fromkeys(subjects))})


def _identifier(cause: str, subject: Subject) -> str:
    place = f"{subject.name}={subject.level}" if subject.kind == "segment" else subject.name
    return f"{cause}-{hashlib.sha256(place.encode()).hexdigest()[:4].upper()}"


def _subjects_in_title(finding: Finding) -> list[Subject]:
    """The only trace of a subject that has left the tables, as that of a finding that was not tested again."""
    title = finding.computed_title or finding.title
    if title.endswith(" more likewise"):
        title = title.rpartition(", and ")[0]
    for ending in (" has drifted", " may leak the outcome"):
        if title.startswith("The input ") and title.endswith(ending):
            return [Subject(kind="feature", name=title.removeprefix("The input ").removesuffix(ending))]
    if finding.id.startswith(("SEG-", "GROUP-", "IMPACT-")):
        column, _, level = title.partition(" for ")[2].partition(" = ")
        return [Subject(kind="segment" if finding.id.startswith("SEG-") else "group", name=column, level=level)]
    if finding.id == "CHALLENGER":
        names = title.partition(": ")[2].split(" and ")
        return [Subject(kind="challenger", name=name) for name in names if not name.endswith(" more")]
    return []


def _broken_rows(finding: Finding, results: Results) -> list[Subject]:
    """The first part of each row's place."""
    test = status_cell(PLACE.sub("", finding.id))
    checks = [check for check in results.checks if check.id in finding.checks[:1] and check.sample in finding.samples]
    rows = [row for check in checks for row in judged_rows(check) if status_of(row, test) in BROKEN]
    return [part for row in rows for part in place_of_row(row)[:1]]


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
