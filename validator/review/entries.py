"""The validator's word on the findings: their own, their changes to computed ones, and what carries over."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from validator.config.days import readings
from validator.config.review import WORDING, FindingEntry, Review
from validator.errors import ConfigError
from validator.labels import marked
from validator.markdown import picture_names
from validator.results import SEVERITIES, Finding

PLACE = re.compile(r"-([0-9A-F]{4}|MORE)$")  # ends the identifier of a finding about a segment or an input
FOLLOW_UP = ("owner", "due", "response")


def check_entries(review: Review, checks: Collection[str]) -> None:
    """An entry with a title rewords a finding if its identifier is one that the checks give, and else raises one."""
    faults = [
        f"review.findings.{name}: {fault}"
        for name, entry in review.findings.items()
        for fault in _faults(entry, _is_computed(name, checks))
    ]
    if faults:
        raise ConfigError("\n".join(faults))


def _faults(entry: FindingEntry, is_computed: bool) -> Iterator[str]:
    if is_computed and entry.title and not entry.reason:
        yield (
            "the checks give this identifier, so a title rewords their finding, which needs a reason. "
            "For a finding of your own, choose another identifier, such as MV-001."
        )
    elif is_computed and entry.status == "closed" and not entry.reason:
        yield "to close a computed finding needs a reason."
    elif not is_computed and entry.title and not entry.severity:
        yield "with a title it is a finding of your own, which needs a severity."


def is_own(name: str, entry: FindingEntry, checks: Collection[str]) -> bool:
    return bool(entry.title) and not _is_computed(name, checks)


def _is_computed(name: str, checks: Collection[str]) -> bool:
    from validator.checks.causes import CAUSES, own_cause  # which loads the numerical libraries

    causes = {*CAUSES, *map(own_cause, checks)}
    return name in causes or PLACE.sub("", name) in causes


@dataclass(frozen=True)
class FindingEditor:
    """Brings a finding up to this review."""

    review: Review
    pictures: Mapping[str, str]  # those of the config's texts
    today: date

    def computed(self, finding: Finding, earlier: Finding | None) -> Finding:
        """A regrading or rewording is a judgement on one review's evidence, so it does not carry over."""
        finding = finding.model_copy(update={"computed_severity": finding.severity})
        if earlier:
            finding = _carried(finding, earlier)
        entry = self._entry(finding)
        replaced = {
            f"computed_{key}": marked(finding, key)
            for key in WORDING
            if getattr(entry, key) not in (None, getattr(finding, key))
        }
        return self.amended(finding.model_copy(update=replaced))

    def own(self, name: str) -> Finding:
        blank = Finding(
            id=name,
            source="validator",
            severity="low",
            title="",
            area="",
            samples=[],
            checks=[],
            evidence="",
            action="",
        )
        return self.amended(blank)

    def amended(self, finding: Finding) -> Finding:
        """With whatever the config gives in place of what it had."""
        entry = self._entry(finding)
        given: dict[str, Any] = entry.model_dump(exclude_none=True)
        if entry.severity:
            given["severity"] = self.review.severities.level(entry.severity)
        if entry.status not in (None, finding.status):
            given.setdefault("reason", "")  # the earlier one was for another status
        if entry.response not in (None, finding.response):
            given["response_review"] = self.review.period
        finding = finding.model_copy(update={"raised": finding.raised or self.today.isoformat()} | given)
        typed = picture_names("\n\n".join(filter(None, [entry.evidence, entry.action, entry.response])))
        shown = picture_names("\n\n".join([finding.evidence, finding.action, finding.response]))
        known = finding.pictures | {name: self.pictures[name] for name in typed if name in self.pictures}
        pictures = {name: known[name] for name in shown if name in known}
        return dated(finding.model_copy(update={"pictures": pictures}), self.today)

    def _entry(self, finding: Finding) -> FindingEntry:
        return self.review.findings.get(finding.id, FindingEntry())


def _carried(finding: Finding, earlier: Finding) -> Finding:
    """A dispute, an acceptance or a closing holds until the fault grows graver or spreads."""
    kept = [*FOLLOW_UP, "response_review", "pictures", "raised"]
    graver = SEVERITIES.index(finding.severity) < SEVERITIES.index(earlier.computed_severity or earlier.severity)
    spread = bool(earlier.subjects) and any(one.kind != "period" for one in {*finding.subjects} - {*earlier.subjects})
    if earlier.status != "open" and not (graver or spread):
        kept += ["status"] if earlier.amended and earlier.status != "closed" else ["status", "reason"]
    return finding.model_copy(update={key: getattr(earlier, key) for key in kept})


def dated(finding: Finding, today: date) -> Finding:
    """With its age, and whether it is overdue. Where `due` can be read in two ways, the later counts."""
    due = max(readings(finding.due), default=None)
    age = (today - date.fromisoformat(finding.raised)).days if finding.raised else None
    update = {
        "age_days": None if age is None else max(age, 0),
        "due_date": due.isoformat() if due else "",
        "overdue": due is not None and due < today and finding.status in ("open", "disputed"),
    }
    return finding.model_copy(update=update)
