"""A finding closes only when the rows that raised it pass the same test, on enough data. Otherwise it says why not."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from validator.config.target import Target
from validator.model_types import TYPES
from validator.results import Basis, CheckResult, Finding, Results, Subject, ThresholdChange, Trigger
from validator.review.measured import MONTHS, UNSET, changed_measures, measured
from validator.review.rows import (
    BROKEN,
    Place,
    judged_rows,
    named_by,
    place_in_words,
    place_of_row,
    status_cell,
    status_of,
    within,
)
from validator.review.strength import Reading, observations, weakness, whole_reading
from validator.text import listing, named, sentence

Fate = Literal["closed", "merged", "untested"]  # the lists of `Changes` that hold earlier findings
Readings = dict[tuple[Subject, ...], list[Reading]]  # by place, of the row in each sample

RETESTED = "Retested and resolved."
STILL_BROKEN = "the threshold is still breached"
LEFT_OUT = "there is no result: it was left out, or is too small to report"
PERIOD = re.compile(rf"(?<![a-z])({MONTHS}|q|h|fy)(?![a-z])|[\d\W_]", re.IGNORECASE)  # what dates a sample's name


class Obstacle(NamedTuple):
    """What keeps one of a finding's rows from closing it."""

    trigger: Trigger
    place: Place
    reason: str


def trigger_of(check: CheckResult, cause: str, subjects: Sequence[Subject], related: bool) -> Trigger:
    """The broken rows among those that the subjects name. With no such row, the check's own status raised it."""
    test = status_cell(cause)
    is_named = named_by(subjects)
    rows = [row for row in judged_rows(check) if is_named(place_of_row(row))]
    rows = [row for row in rows if status_of(row, test) in BROKEN] or rows
    places = [place_of_row(row) for row in rows] or [[]]
    crashed = check.status == "error"
    return Trigger(check=check.id, sample=check.sample, test=test, places=places, related=related, crashed=crashed)


def as_raised(finding: Finding, earlier: Finding | None, results: Results) -> Finding:
    """With the circumstances of this review. One that recurs still answers for rows that could not be judged now."""
    triggers = [_with_evidence(trigger, results) for trigger in finding.raised_by]
    for trigger in earlier.raised_by if earlier else []:
        own = [one for one in finding.raised_by if (one.check, one.sample) == (trigger.check, trigger.sample)]
        unjudged = [place for place, reason in _reasons(trigger, results) if reason not in ("", STILL_BROKEN)]
        unjudged = [place for place in unjudged if not any(place in one.places for one in own)]
        if unjudged and not trigger.related:
            triggers.append(trigger.model_copy(update={"places": unjudged}))
    return finding.model_copy(update={"raised_by": [_in_review(trigger, results) for trigger in triggers]})


def _with_evidence(trigger: Trigger, results: Results) -> Trigger:
    """With what was measured, and what each broken row rested on. A later pass is held against both."""
    checks = [check for check in results.checks if (check.id, check.sample) == (trigger.check, trigger.sample)]
    readings = _readings_by_place(checks, trigger.test)
    bases = []
    for place in trigger.places:
        broken = [one for one in _readings_at(place, readings, trigger) if one.status in BROKEN]
        if broken:
            gap = None if trigger.test == "auc_status" else broken[0].figure("gap")
            bases.append(Basis(place=place, observations=observations(broken[0], results), gap=gap))
    title = checks[0].title if checks else ""
    return trigger.model_copy(update={"title": title, "measured": measured(trigger.sample, results), "bases": bases})


def _in_review(trigger: Trigger, results: Results) -> Trigger:
    rows = [row for check in results.checks if check.id == trigger.check for row in judged_rows(check)]
    periods = {str(row["period"]) for row in rows if row.get("period")}
    circumstances = {
        "settings": _settings(trigger.check, results) or trigger.settings,
        "release": results.run.release,
        "data": _data_marks(trigger.sample, results) or trigger.data,
        "beside": sorted({*trigger.beside, *periods, *(sample.name for sample in results.samples)}),
    }
    return trigger.model_copy(update=circumstances)


def gone_findings(
    earlier_findings: Sequence[Finding], results: Results, amended: Callable[[Finding], Finding]
) -> dict[Fate, list[Finding]]:
    """Those that were open and are not among this review's open findings. `amended` adds the validator's word."""
    now = {finding.id: finding for finding in results.findings}
    gone: dict[Fate, list[Finding]] = {"closed": [], "merged": [], "untested": []}
    for earlier in earlier_findings:
        finding = now.get(earlier.id) or amended(earlier.model_copy(update={"why_open": ""}))
        if finding.status == "closed":
            gone["closed"] += [] if earlier.status == "closed" else [finding]
        elif finding.id not in now:
            fate, finding = _retested(finding, results)
            gone[fate].append(finding)
    return gone


def _retested(finding: Finding, results: Results) -> tuple[Fate, Finding]:
    found = list(obstacles(finding, results))
    if not found:
        return "closed", finding.model_copy(update={"status": "closed", "reason": RETESTED, "overdue": False})
    fate: Fate = "merged" if all(one.reason == STILL_BROKEN for one in found) else "untested"
    triggers = [_with_data_seen(trigger, results) for trigger in finding.raised_by]
    return fate, finding.model_copy(update={"why_open": _in_words(found, results), "raised_by": triggers})


def _with_data_seen(trigger: Trigger, results: Results) -> Trigger:
    """Data that did not close it under the release that raised it will not under another."""
    if trigger.release != results.run.release:
        return trigger
    marks = [mark for check in _retests(trigger, results) for mark in _data_marks(check.sample, results)]
    return trigger.model_copy(update={"data": sorted({*trigger.data, *marks})})


def obstacles(finding: Finding, results: Results) -> Iterator[Obstacle]:
    for trigger in finding.raised_by:
        reasons = _reasons(trigger, results)
        if trigger.related:
            yield from (Obstacle(trigger, place, reason) for place, reason in reasons if reason == STILL_BROKEN)
            continue
        changed = _changed_circumstance(trigger, results)
        yield from (Obstacle(trigger, place, reason or changed) for place, reason in reasons if reason or changed)
        if trigger.places == [[]]:
            yield from (Obstacle(trigger, [dropped], LEFT_OUT) for dropped in _dropped_inputs(finding, results))


def _dropped_inputs(finding: Finding, results: Results) -> list[Subject]:
    """A weak slice has no row of its own, and is no longer searched for once its input is gone."""
    columns = [*(one["column"] for one in results.config.get("features", [])), *results.config.get("segments", [])]
    return [subject for subject in finding.subjects if subject.kind == "feature" and subject.name not in columns]


def _reasons(trigger: Trigger, results: Results) -> list[tuple[Place, str]]:
    """Why each of its rows does not pass now. Empty for one that does."""
    checks = _retests(trigger, results)
    if not checks:
        reason = _why_not_run(trigger, results)
    elif trigger.crashed:
        reason = STILL_BROKEN if any(check.status == "error" for check in checks) else ""
    elif not any(check.status in ("pass", "inconclusive", *BROKEN) for check in checks):
        reason = "the check gave no verdict"
    else:
        readings = _readings_by_place(checks, trigger.test)
        found = [(place, _readings_at(place, readings, trigger)) for place in trigger.places]
        return [(place, _reason(place, at_place, trigger, results)) for place, at_place in found]
    return [(place, reason) for place in trigger.places]


def _why_not_run(trigger: Trigger, results: Results) -> str:
    """As the scope gives it, unless the check still runs and only its sample has gone."""
    is_run = any(check.id == trigger.check and check.decides for check in results.checks)
    has_sample = any(sample.name == trigger.sample for sample in results.samples)
    in_scope = [omission.reason for omission in results.omissions if trigger.check in omission.checks]
    if not has_sample and (is_run or not in_scope):
        return f"the sample {named(trigger.sample)} was left out"
    return " ".join(["no test was run.", *in_scope[:1]])


def _reason(place: Place, readings: list[Reading], trigger: Trigger, results: Results) -> str:
    statuses = [reading.status for reading in readings]
    if any(status in BROKEN for status in statuses):
        return STILL_BROKEN
    if "pass" in statuses:
        basis = next((one for one in trigger.bases if one.place == place), None)
        doubts = [weakness(one, basis, results) if basis else "" for one in readings if one.status == "pass"]
        return doubts[-1] if all(doubts) else ""
    if "inconclusive" in statuses:
        return "the result is inconclusive"
    if any(part.kind == "horizon" for part in place):
        return "the horizon was not reached, or was left out"
    return "there is too little data to judge" if "not_assessed" in statuses else LEFT_OUT


def _retests(trigger: Trigger, results: Results) -> list[CheckResult]:
    """The check on the same sample or, where that has gone, on new ones whose names differ only in their period."""
    checks = [check for check in results.checks if check.id == trigger.check and (check.decides or trigger.crashed)]
    if same := [check for check in checks if check.sample == trigger.sample]:
        return same
    undated = PERIOD.sub("", trigger.sample)
    return [one for one in checks if one.sample not in trigger.beside and PERIOD.sub("", one.sample) == undated]


def _readings_by_place(checks: Sequence[CheckResult], test: str) -> Readings:
    readings: Readings = defaultdict(list, {(): [whole_reading(check) for check in checks]})
    for check in checks:
        for row in judged_rows(check):
            if place := place_of_row(row):
                readings[tuple(place)].append(Reading(check, row, test))
    return readings


def _readings_at(place: Place, readings: Readings, trigger: Trigger) -> list[Reading]:
    """Of the row at this place, or of those within it or, where its period has gone, in new and later periods."""
    if same := readings.get(tuple(place)) or [one for at in readings if within(place, at) for one in readings[at]]:
        return same
    periods = [part.name for part in place if part.kind == "period"]
    rest = [part for part in place if part.kind != "period"]

    def is_later(part: Subject) -> bool:
        return part.kind == "period" and part.name > periods[0] and part.name not in trigger.beside

    return [one for at in readings if periods and any(map(is_later, at)) and within(rest, at) for one in readings[at]]


def _changed_circumstance(trigger: Trigger, results: Results) -> str:
    """What makes a pass no evidence that the fault was mended."""
    same_release = trigger.release == results.run.release
    changes = changed_settings(trigger.settings, _settings(trigger.check, results), same_release)
    if changes:
        return f"it passes, but the rule has changed: {_moves(changes)}"
    retests = _retests(trigger, results)
    for check in retests:
        if changes := changed_measures(trigger.measured, check, results):
            return f"it passes, but what is measured has changed: {_moves(changes)}"
    marks = {mark for check in retests for mark in _data_marks(check.sample, results)}
    if not same_release and marks & set(trigger.data):
        return "it passes, but on the same data under a new release of the software"
    return ""


def _moves(changes: Sequence[ThresholdChange]) -> str:
    return listing((f"{one.key} from {one.before} to {one.after}" for one in changes), 3)


def changed_settings(before: Mapping[str, str], after: Mapping[str, str], same_release: bool) -> list[ThresholdChange]:
    """A setting that only one of two releases has was changed by nobody. The bounds of a band are one setting."""

    def setting(key: str) -> str:
        return ".".join(key.split(".")[:2])

    shared = set(map(setting, before)) & set(map(setting, after))
    return [
        ThresholdChange(key=key, before=before.get(key, UNSET), after=after.get(key, UNSET))
        for key in {**before, **after}
        if before.get(key, UNSET) != after.get(key, UNSET) and (same_release or setting(key) in shared)
    ]


def _settings(check: str, results: Results) -> dict[str, str]:
    return next((method.settings for method in results.methods if method.id == check), {})


def _data_marks(name: str, results: Results) -> list[str]:
    """Either shows a sample to be one seen before: where it was read from, or its outcomes in any file."""
    sample = next((sample for sample in results.samples if sample.name == name), None)
    if sample is None:
        return []
    given = results.config.get("samples", {}).get(name, {})
    sheet = (given.get("dataset") or results.config.get("dataset", {})).get("sheet")
    marks: list[object] = [[[one.sha256 for one in results.inputs if name in one.samples], sheet, given.get("where")]]
    if outcomes := sample.events or sample.mean_actual:
        marks.append([sample.rows_used, f"{outcomes:.6g}"])
    return [hashlib.sha256(json.dumps(mark, sort_keys=True).encode()).hexdigest()[:12] for mark in marks]


def _in_words(found: Sequence[Obstacle], results: Results) -> str:
    """A sentence for each reason, with the rows that it holds for."""
    grade = _word_for_grade(results)
    unit = Target.model_construct(**results.config.get("target", {})).time_unit
    rows: dict[str, list[str]] = {}
    for trigger, place, reason in found:
        name = place_in_words(place, grade, unit) or f"“{trigger.title or trigger.check}”"
        rows.setdefault(reason, []).append(name)
    return " ".join(sentence(f"for {listing(dict.fromkeys(names), 4)}, {reason}") for reason, names in rows.items())


def _word_for_grade(results: Results) -> str:
    """A loss model with no pools is tested in bands of its estimate."""
    model = TYPES[results.model.type]
    if model.is_continuous and "grade" not in results.config:
        return f"the {model.event} band"
    return model.grade
