"""The validator's overrides: of a whole check, or of the rows for one segment, grade or period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from validator.checks.base import Concern
from validator.checks.causes import own_cause
from validator.checks.rule import broken, is_judged, of_table, worst
from validator.config.review import OverrideEntry
from validator.results import GRAVITY, CheckResult, Column, Override, PartOverride, Status, Subject, Table
from validator.review.rows import NOT_SHOWN, Place, Row, named_by, place_in_words, place_of_row, within
from validator.text import listing, sentence

OVERRIDDEN = Column(key="override", title="Overridden to", style="status")


@dataclass(frozen=True)
class Overridden:
    """A check's record and concerns, after the entries that took effect."""

    record: CheckResult
    concerns: Sequence[Concern]
    entries: Sequence[OverrideEntry] = ()


@dataclass(frozen=True)
class _JudgedRow:
    place: Place
    computed: Status
    entry: OverrideEntry | None

    @property
    def status(self) -> Status:
        return self.entry.status if self.entry else self.computed


def apply_overrides(entries: Sequence[OverrideEntry], record: CheckResult, concerns: Sequence[Concern]) -> Overridden:
    """Rows are overridden first, and an entry for the whole check has the last word."""
    if not record.decides:
        return Overridden(record, concerns)
    own = [entry for entry in entries if entry.check == record.id and entry.sample in (record.sample, None)]
    after = _override_rows([entry for entry in own if place_of_entry(entry)], record, concerns)
    whole = _last_to_change(record.status, [entry for entry in own if not place_of_entry(entry)])
    if whole is None:
        return after
    override = Override(status=whole.status, reason=whole.reason, approver=whole.approver)
    remark = f"{record.title} is overridden from {record.status} to {whole.status} by {whole.approver}."
    told = [replace(concern, remarks=[*concern.remarks, remark]) for concern in after.concerns]
    return Overridden(after.record.model_copy(update={"override": override}), told, [*after.entries, whole])


def _last_to_change(status: Status, entries: Sequence[OverrideEntry]) -> OverrideEntry | None:
    """What was never assessed cannot be declared passed."""
    if not is_judged(status):
        return None
    return next((entry for entry in reversed(entries) if entry.status != status), None)


def place_of_entry(entry: OverrideEntry) -> Place:
    """Empty for an override of the whole check."""
    place = [Subject(kind="segment", name=column, level=level) for column, level in entry.segment.items()]
    return place + place_of_row({"grade": entry.grade, "period": entry.period})


def _override_rows(entries: Sequence[OverrideEntry], record: CheckResult, concerns: Sequence[Concern]) -> Overridden:
    """In the first table that has a row which they change. The rows that it does not show count as its own."""
    if not entries or not is_judged(record.status):
        return Overridden(record, concerns)
    tables = {name: [_judged(row, entries) for row in rows if "status" in row] for name, rows in record.tables.items()}
    first = next((name for name, rows in tables.items() if any(row.entry for row in rows)), None)
    if first is None:
        return Overridden(record, concerns)
    names = [name for name in tables if tables[name] and (name in (first, NOT_SHOWN) or first == NOT_SHOWN)]
    rows = [row for name in names for row in tables[name]]
    changed = [row for row in rows if row.entry]
    parts = list(_parts(changed))
    marked = {name: _marked(record.tables[name], tables[name]) for name in names}
    update = {
        "override": _check_override(record.status, rows, parts),
        "part_overrides": parts,
        "notes": [*(f"{_remark(part)} {sentence(part.reason)}" for part in parts), *record.notes],
        "tables": record.tables | marked,
        "layouts": [_with_override_column(layout) if layout.name in names else layout for layout in record.layouts],
    }
    regraded = [_regraded(concern, record.status, rows) for concern in concerns]
    raised = [_new_concern(record, row) for row in changed if broken(row.status) and not broken(row.computed)]
    applied = [row.entry for row in changed if row.entry]
    return Overridden(record.model_copy(update=update), [*regraded, *raised], applied)


def _marked(table: Sequence[Row], rows: Sequence[_JudgedRow]) -> list[Row]:
    return [cells | {OVERRIDDEN.key: row.status if row.entry else None} for cells, row in zip(table, rows, strict=True)]


def _judged(row: Row, entries: Sequence[OverrideEntry]) -> _JudgedRow:
    place = place_of_row(row)
    computed = cast(Status, row["status"])
    matching = [entry for entry in entries if within(place_of_entry(entry), place)]
    return _JudgedRow(place, computed, _last_to_change(computed, matching))


def _parts(rows: Sequence[_JudgedRow]) -> Iterator[PartOverride]:
    for row in rows:
        if entry := row.entry:
            part = place_in_words(row.place)
            yield PartOverride(
                part=part, computed=row.computed, status=entry.status, reason=entry.reason, approver=entry.approver
            )


def _with_override_column(layout: Table) -> Table:
    return layout.model_copy(update={"columns": [*layout.columns, OVERRIDDEN]})


def _check_override(computed: Status, rows: Sequence[_JudgedRow], parts: Sequence[PartOverride]) -> Override | None:
    """The check's status follows its rows', unless something other than a row set it."""
    status = of_table([row.status for row in rows])
    if computed != of_table([row.computed for row in rows]):
        status = worst([computed, *(part.status for part in parts)])
    if status == computed:
        return None
    reason = f"It follows from the override of {listing((part.part for part in parts), 3)}"
    return Override(status=status, reason=reason, approver=listing(dict.fromkeys(part.approver for part in parts)))


def _regraded(concern: Concern, check_status: Status, rows: Sequence[_JudgedRow]) -> Concern:
    """With the status that its rows now have."""
    is_own = named_by(concern.subjects)
    own = [row for row in rows if broken(row.computed) and is_own(row.place)]
    if not any(row.entry for row in own):
        return concern
    computed = concern.status or check_status
    # A row's status may come from its other test, which is not this concern's.
    statuses = [row.status if row.entry else min(row.status, computed, key=GRAVITY.__getitem__) for row in own]
    remarks = [_remark(part) for part in _parts(own)]
    return replace(concern, status=worst(statuses), remarks=remarks)


def _new_concern(record: CheckResult, row: _JudgedRow) -> Concern:
    """For a row that broke no rule, and that the validator holds to be at fault."""
    (part,) = _parts([row])
    return Concern(
        own_cause(record.id),
        f"{record.title} is overridden for {part.part}",
        "Address the weakness described in the reason for the override.",
        where=part.part,
        evidence=sentence(part.reason),
        status=part.status,
        subjects=row.place,
        remarks=[_remark(part)],
    )


def _remark(part: PartOverride) -> str:
    return f"The result for {part.part} is overridden from {part.computed} to {part.status} by {part.approver}."
