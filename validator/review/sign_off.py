"""A sign-off signs one result: an entry counts only if it quotes that result's digest."""

import json
from collections.abc import Iterator, Sequence

from validator.config.review import SignOffEntry
from validator.results import Results, Signatory
from validator.review.digest import digest_of
from validator.text import listing, plural

USUAL_ROLES = ("Validator", "Head of model validation", "Model owner")


def sign_off(results: Results, entries: Sequence[SignOffEntry]) -> Results:
    """The finished results with their digest, and with the state of the config's `review.sign_off`."""
    digest = digest_of(results)
    signatories = [_signatory(entry, digest) for entry in entries]
    waiting = [person for person in signatories if not person.digest]
    if not entries:
        signatories = [Signatory(role=role) for role in USUAL_ROLES]
        waiting = signatories[:1]
    remarks = [
        _why_unsigned(entry, digest, results)
        for entry in entries
        if (entry.date or entry.digest) and not _signs(entry, digest)
    ]
    remarks += _shared_roles(signatories, results)
    remarks += _own_overrides(signatories, results)
    if any(person.digest for person in signatories):
        remarks += _unassigned(results)
    return results.model_copy(
        update={
            "digest": digest,
            "signatories": signatories,
            "signed_off": not waiting,
            "sign_off_lines": [_line(person, digest) for person in waiting],
            "sign_off_remarks": remarks,
        }
    )


def signed_with(system: Results, part: Results) -> Results:
    """A part has the sign-off of its rating system, whose digest covers its own."""
    shared = {"system": system.model.name, "signatories": system.signatories, "signed_off": system.signed_off}
    return part.model_copy(update=shared | {"sign_off_lines": [], "sign_off_remarks": []})


def _signs(entry: SignOffEntry, digest: str) -> bool:
    return bool(entry.name.strip() and entry.date.strip()) and entry.digest == digest


def _signatory(entry: SignOffEntry, digest: str) -> Signatory:
    if _signs(entry, digest):
        return Signatory(**entry.model_dump())
    return Signatory(role=entry.role, name=entry.name)


def _line(person: Signatory, digest: str) -> str:
    """The entry as YAML. Its date is blank, so that pasting it signs nothing yet."""
    entry = {"role": person.role, "name": person.name, "date": "", "digest": digest}
    pairs = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
    return "- {" + ", ".join(pairs) + "}"


def _why_unsigned(entry: SignOffEntry, digest: str, results: Results) -> str:
    opening = f"The sign-off as {entry.role} does not count"
    if not entry.digest:
        return f"{opening}: it quotes no digest, so it does not say which result was signed."
    if entry.digest == digest:
        blank = [key for key in ("name", "date") if not getattr(entry, key).strip()]
        return f"{opening}: it has no {' or '.join(blank)}."
    for review in results.changes.reviews if results.changes else []:
        if review.digest == entry.digest:
            return f"{opening}: its digest is that of an earlier review ({review.name})."
    return (
        f"{opening}: it signs the result {entry.digest}, and this is {digest}. "
        "The data, the config, a template, the previous review or the release differs from the one that was signed."
    )


def _shared_roles(signatories: Sequence[Signatory], results: Results) -> Iterator[str]:
    for name, roles in _roles(signatories).values():
        if len(roles) > 1:
            yield f"{name} is named in more than one role: {listing(roles)}."
        elif _person(name) == _person(results.model.owner) and "owner" not in roles[0].casefold():
            yield f"{name} is named as {roles[0]}, and also owns the model."


def _own_overrides(signatories: Sequence[Signatory], results: Results) -> Iterator[str]:
    """An override's approver who has another part in the review is no second pair of eyes."""
    approved: dict[str, list[str]] = {}
    for check in results.checks:
        for override in filter(None, [check.override, *check.part_overrides]):
            approved.setdefault(override.approver, []).append(check.title)
    for part in results.parts:
        for past in part.overrides:
            approved.setdefault(past.approver, []).append(f"{past.title} ({part.config})")
    roles = _roles(signatories)
    for approver, titles in approved.items():
        person = _person(approver)
        parts = []
        if person == _person(results.prepared_by):
            parts.append("prepared this report")
        if person == _person(results.model.owner):
            parts.append("owns the model")
        if person in roles:
            parts.append(f"is named in the sign-off as {listing(roles[person][1])}")
        if parts:
            yield f"{approver} approved the override of {listing(dict.fromkeys(titles))}, and also {listing(parts)}."


def _unassigned(results: Results) -> Iterator[str]:
    """A risk that the bank has accepted needs no remedy, and so no deadline."""
    findings = [finding for finding in results.open_findings if finding.status != "accepted"]
    lacking: dict[str, list[str]] = {}
    for finding in findings:
        if blank := [
            what for what, given in (("owner", finding.owner), ("due date", finding.due)) if not given.strip()
        ]:
            lacking.setdefault(" or ".join(blank), []).append(finding.id)
    for what, names in lacking.items():
        count = plural(len(names), "open finding that has", "open findings that have")
        yield f"The report was signed with {count} no {what}: {listing(names)}."


def _roles(signatories: Sequence[Signatory]) -> dict[str, tuple[str, list[str]]]:
    """For each person, their name as first written and their roles."""
    people: dict[str, tuple[str, list[str]]] = {}
    for signatory in signatories:
        if person := _person(signatory.name):
            _, roles = people.setdefault(person, (signatory.name, []))
            if signatory.role not in roles:
                roles.append(signatory.role)
    return people


def _person(name: str) -> str:
    """A name without the case, spaces and punctuation in which two spellings of it differ."""
    return "".join(filter(str.isalnum, name.casefold()))
