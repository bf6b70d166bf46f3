"""Findings: one for each cause, with the other broken rules that the cause accounts for filed under it."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from validator.checks.base import Concern
from validator.checks.causes import CAUSES, same_kind
from validator.checks.rule import worst
from validator.results import SEVERITIES, CheckResult, Finding, Severity, Status
from validator.review.retest import trigger_of
from validator.review.rows import place_in_words
from validator.review.runner import Assessment, several_samples
from validator.text import listing, named, unmarked

MOST_PER_CAUSE = 5  # further places with the same cause share one finding
MORE = "-MORE"  # ends that finding's identifier
MOST_QUOTED = 3  # concerns whose evidence a finding gives in full
ORDER = {cause: place for place, cause in enumerate(CAUSES)}


@dataclass(frozen=True, eq=False)
class _Raised:
    """A concern, with the result that raised it."""

    concern: Concern
    result: CheckResult

    @property
    def status(self) -> Status:
        return self.concern.status or self.result.status

    @property
    def severity(self) -> Severity:
        if self.status in ("pass", "inconclusive"):  # a pass is by an override of its rows, and stays on record
            return "low"
        if self.status != "warn":
            return "high"
        return "low" if self.concern.minor else "medium"

    @property
    def rank(self) -> int:
        return ORDER.get(self.concern.cause, len(ORDER))

    @property
    def place(self) -> str:
        """Its `where` may hold the name of a group that is too small to name. Its subjects never do."""
        subjects = self.concern.subjects
        return place_in_words(subjects) if len(subjects) == 1 else self.concern.where

    @property
    def evidence(self) -> str:
        return self.concern.evidence or self.result.summary


def identifier(cause: str, where: str) -> str:
    if not where:
        return str(cause)
    digest = hashlib.sha256(unmarked(where).encode()).hexdigest()
    return f"{cause}-{digest[:4].upper()}"


def findings_of(assessments: Sequence[Assessment], responses: Collection[str]) -> list[Finding]:
    """Gravest first. `responses` are the identifiers that the config has an entry for."""
    deciding = [
        assessment for assessment in assessments if assessment.record.decides or assessment.record.status == "error"
    ]
    concerns = [_Raised(concern, assessment.record) for assessment in deciding for concern in assessment.concerns]
    concerns.sort(key=lambda raised: (raised.rank, SEVERITIES.index(raised.severity)))
    name_samples = several_samples(deciding)
    unsorted = [_finding(name, members, name_samples) for name, members in _by_finding(concerns, responses).items()]
    return sorted(unsorted, key=lambda finding: SEVERITIES.index(finding.severity))


def _by_finding(concerns: Sequence[_Raised], responses: Collection[str]) -> dict[str, list[_Raised]]:
    """Under each finding's identifier: its own concerns, and then those that they account for."""
    root_of = {raised: _root(raised, concerns) for raised in concerns}
    root_of |= {root: root for root in root_of.values()}  # one that holds a graver concern stands alone with it
    roots = [raised for raised in concerns if root_of[raised] is raised]
    followers = [raised for raised in concerns if root_of[raised] is not raised]
    identifiers = _identifiers(roots, responses)
    members: dict[str, list[_Raised]] = {}
    for raised in [*roots, *followers]:
        root = root_of[raised].concern
        members.setdefault(identifiers[root.cause, root.where], []).append(raised)
    return members


def _root(raised: _Raised, concerns: Sequence[_Raised]) -> _Raised:
    """The end of the chain of concerns that account for this one: itself, where none does."""
    trail = [raised]
    while True:
        leaders = (other for other in concerns if _accounts_for(other, trail[-1]) and other not in trail)
        leader = next((other for other in leaders if _may_hold(other, trail[-1], raised.severity)), None)
        if leader is None:
            return trail[-1]
        trail.append(leader)


def _accounts_for(leader: _Raised, follower: _Raised) -> bool:
    cause = leader.concern.cause
    concern = follower.concern
    if leader.result.sample != follower.result.sample or cause == concern.cause:
        return False
    if _are_about_other_columns(leader.concern, concern) or _miss_apart(leader.concern, concern):
        return False
    follows = cause in CAUSES.get(concern.cause, ()) or cause in concern.follows
    return follows and (leader.concern.leads or concern.nested)


def _are_about_other_columns(leader: Concern, follower: Concern) -> bool:
    """A fault in a segment accounts for one in some inputs only if the segment's column is among them."""
    segment_columns = {subject.name for subject in leader.subjects if subject.kind == "segment"}
    inputs = {subject.name for subject in follower.subjects if subject.kind == "feature"}
    return bool(segment_columns and inputs) and segment_columns.isdisjoint(inputs)


def _miss_apart(leader: Concern, follower: Concern) -> bool:
    """A segment's miss shows in its own slices and, as slices are set against the whole, reversed in the others'."""
    if leader.understated is None or follower.understated is None:
        return False
    segments = {subject.name: subject.level for subject in leader.subjects}
    same_way = leader.understated == follower.understated
    levels = [subject for subject in follower.subjects if subject.level and subject.name in segments]
    return any((subject.level == segments[subject.name]) != same_way for subject in levels)


def _may_hold(leader: _Raised, follower: _Raised, severity: Severity) -> bool:
    """A finding takes its severity from its own kind, so a graver fault of another kind is not filed under it."""
    graver = SEVERITIES.index(severity) < SEVERITIES.index(leader.severity)
    return not graver or same_kind(leader.concern.cause, follower.concern.cause)


def _identifiers(roots: Sequence[_Raised], responses: Collection[str]) -> dict[tuple[str, str], str]:
    """For each cause and place, its finding. One that the config responds to always stands alone."""
    identifiers = {}
    places_seen = Counter[str]()
    for cause, where in dict.fromkeys((root.concern.cause, root.concern.where) for root in roots):
        places_seen[cause] += 1
        name = identifier(cause, where)
        stands_alone = places_seen[cause] <= MOST_PER_CAUSE or name in responses
        identifiers[cause, where] = name if stands_alone else f"{cause}{MORE}"
    return identifiers


def _finding(name: str, members: Sequence[_Raised], name_samples: bool) -> Finding:
    lead = members[0]
    same_check = [raised for raised in members if raised.result.id == lead.result.id]
    own = [raised for raised in same_check if raised.concern.cause == lead.concern.cause]
    results = list({(raised.result.id, raised.result.sample): raised.result for raised in members}.values())
    same_cause = [raised for raised in members if raised.concern.cause == lead.concern.cause]
    subjects = list(dict.fromkeys(subject for raised in same_cause for subject in raised.concern.subjects))
    title = lead.concern.title
    if name.endswith(MORE) and len(own) > 1:
        title += f", and {(len(subjects) or len(own)) - 1:,} similar"
    return Finding(
        id=name,
        severity=min((raised.severity for raised in members), key=SEVERITIES.index),
        title=title,
        area=lead.result.area,
        samples=list(dict.fromkeys(result.sample for result in results)),
        checks=list(dict.fromkeys(result.id for result in results)),
        subjects=subjects,
        evidence=" ".join(_evidence(own, members, name_samples)),
        related=_related([result for result in results if result.id != lead.result.id], members, name_samples),
        action=lead.concern.action,
        hint=lead.concern.hint,
        raised_by=[
            trigger_of(raised.result, raised.concern.cause, raised.concern.subjects, related=raised not in same_cause)
            for raised in members
        ],
    )


def _evidence(own: Sequence[_Raised], members: Sequence[_Raised], name_samples: bool) -> Iterator[str]:
    for raised in own[:MOST_QUOTED]:
        yield f"In {named(raised.result.sample)}: {raised.evidence}" if name_samples else raised.evidence
    further = dict.fromkeys(
        named(raised.result.sample) if raised.concern.where == own[0].concern.where else raised.place
        for raised in own[MOST_QUOTED:]
    )
    if further:
        yield f"The same holds for {listing(further, 10)}."
    yield from dict.fromkeys(remark for raised in members for remark in raised.concern.remarks)


def _related(results: Sequence[CheckResult], members: Sequence[_Raised], name_samples: bool) -> list[str]:
    """Each check with the status of the part that is filed here, once for all the samples that share it."""
    samples: dict[tuple[str, Status], list[str]] = {}
    for result in results:
        status = worst(raised.status for raised in members if raised.result is result)
        samples.setdefault((result.title, status), []).append(named(result.sample))
    return [
        f"{title} in {listing(names)}: {status}" if name_samples else f"{title}: {status}"
        for (title, status), names in samples.items()
    ]
