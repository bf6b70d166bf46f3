"""Findings: one for each cause, with the other broken rules that the cause accounts for filed under it."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validator.checks.base import Concern
from validator.checks.causes import CAUSES
from validator.config.review import Response
from validator.results import CheckResult, Finding, Severity, Status
from validator.review.runner import Assessment, several_samples
from validator.text import listing

SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")
MOST_PER_CAUSE = 5  # further places with the same cause share one finding
ORDER = {cause: place for place, cause in enumerate(CAUSES)}


@dataclass(frozen=True, eq=False)
class _Raised:
    concern: Concern
    result: CheckResult

    @property
    def status(self) -> Status:
        return self.concern.status or self.result.status

    @property
    def severity(self) -> int:
        return 0 if self.status != "warn" else 2 if self.concern.minor else 1

    @property
    def rank(self) -> int:
        return ORDER.get(self.concern.cause, len(ORDER))

    @property
    def evidence(self) -> str:
        return self.concern.evidence or self.result.summary


def identifier(cause: str, where: str) -> str:
    return f"{cause}-{hashlib.sha256(where.encode()).hexdigest()[:4].upper()}" if where else str(cause)


def _root(one: _Raised, leaders: Sequence[_Raised]) -> _Raised:
    trail = [one]
    while leader := next((other for other in leaders if _accounts_for(other, trail[-1]) and other not in trail), None):
        trail.append(leader)
    return trail[-1]


def _accounts_for(leader: _Raised, one: _Raised) -> bool:
    cause, concern = leader.concern.cause, one.concern
    if leader.result.sample != one.result.sample or cause == concern.cause:
        return False
    follows = cause in CAUSES.get(concern.cause, ()) or cause in concern.follows
    return follows and (leader.concern.leads or concern.nested)


def findings(outcomes: Sequence[Assessment], responses: Mapping[str, Response]) -> list[Finding]:
    deciding = [outcome for outcome in outcomes if outcome.record.decides or outcome.record.status == "error"]
    raised = [_Raised(concern, outcome.record) for outcome in deciding for concern in outcome.concerns]
    raised.sort(key=lambda one: (one.rank, one.severity))
    roots = {one: _root(one, raised) for one in raised}

    places: dict[tuple[str, str], str] = {}  # cause and place: the identifier of its finding
    seen = Counter[str]()
    for one in (one for one in raised if roots[one] is one):
        cause, where = one.concern.cause, one.concern.where
        if (cause, where) not in places:
            seen[cause] += 1
            own = seen[cause] <= MOST_PER_CAUSE or identifier(cause, where) in responses
            places[cause, where] = identifier(cause, where) if own else f"{cause}-MORE"
    groups: dict[str, list[_Raised]] = {}
    for one in sorted(raised, key=lambda one: roots[one] is not one):
        groups.setdefault(places[roots[one].concern.cause, roots[one].concern.where], []).append(one)

    several = several_samples(deciding)
    found = [_finding(name, members, responses.get(name, Response()), several) for name, members in groups.items()]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def _finding(name: str, members: Sequence[_Raised], response: Response, name_samples: bool) -> Finding:
    lead = members[0]
    own = [one for one in members if one.result.id == lead.result.id and one.concern.cause == lead.concern.cause]
    evidence = [(f"In {one.result.sample}: " if name_samples else "") + one.evidence for one in own[:3]]
    if len(own) > 3:
        evidence.append(f"Likewise {listing((one.concern.where or one.result.sample for one in own[3:]), 10)}.")
    results = list({(one.result.id, one.result.sample): one.result for one in members}.values())
    for result in results:
        if result.override:
            evidence.append(
                f"{result.title} is overridden from {result.status} to {result.override.status} by "
                f"{result.override.approver}."
            )
    return Finding(
        id=name,
        severity=SEVERITIES[min(one.severity for one in members)],
        title=lead.concern.title
        + (f", and {len(own) - 1} more likewise" if name.endswith("-MORE") and len(own) > 1 else ""),
        area=lead.result.area,
        samples=list(dict.fromkeys(result.sample for result in results)),
        checks=list(dict.fromkeys(result.id for result in results)),
        subjects=list(dict.fromkeys(subject for one in own for subject in one.concern.subjects)),
        evidence=" ".join(evidence),
        related=[
            f"{result.title}{f' in {result.sample}' if name_samples else ''}: {result.status}"
            for result in results
            if result.id != lead.result.id
        ],
        action=lead.concern.action,
        **response.model_dump(),
    )
