"""The rows of a check's tables that have a status, and the place in the book or the model that each is about."""

from collections.abc import Callable, Collection, Sequence

from validator.config.spelling import name_key
from validator.results import Cell, CheckResult, Subject, SubjectKind
from validator.text import named, plural, unmarked

Row = dict[str, Cell]
Place = list[Subject]  # such as a segment and a period. An empty one is the whole of a check's result

NOT_SHOWN = "not_shown"  # the table that continues a check's own, with the groups that have only a status
BROKEN = ("warn", "fail")
# For each kind of subject, the cells that hold its name and its level. A step between horizons has its start as level.
CELLS: dict[SubjectKind, tuple[str, str]] = {
    "segment": ("column", "level"),
    "group": ("attribute", "group"),
    "feature": ("feature", ""),
    "challenger": ("challenger", ""),
    "grade": ("grade", ""),
    "period": ("period", ""),
    "horizon": ("horizon", "start"),
}


def judged_rows(check: CheckResult) -> list[Row]:
    return [row for rows in check.tables.values() for row in rows if "status" in row]


def place_of_row(row: Row) -> Place:
    return [
        Subject(kind=kind, name=_text(row[name]), level=_text(row.get(level)))
        for kind, (name, level) in CELLS.items()
        if row.get(name) is not None
    ]


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:g}"
    return "" if cell is None else unmarked(str(cell))


def status_cell(cause: str) -> str:
    """The cell that has the status of the test which finds this cause."""
    return {"LEVEL": "level_status", "RANK": "auc_status"}.get(cause.rpartition("-")[2], "status")


def status_of(row: Row, test: str) -> Cell:
    """A row with two tests has a cell for each, unless that would only repeat its status."""
    return row.get(test, row["status"])


def within(place: Sequence[Subject], wider: Sequence[Subject]) -> bool:
    """Whether each part of `place` is among those of `wider`."""
    return set(map(_key, place)) <= set(map(_key, wider))


def named_by(subjects: Collection[Subject]) -> Callable[[Place], bool]:
    """Tells whether a row is one of those that the subjects name. A grade names its row at every horizon."""
    kinds, keys = {subject.kind for subject in subjects}, set(map(_key, subjects))

    def is_named(place: Place) -> bool:
        shared = {_key(part) for part in place if part.kind in kinds}
        return bool(shared) and shared <= keys

    return is_named


def _key(part: Subject) -> tuple[str, str, str]:
    """A segment's column may be spelt either way, and a horizon stands for the step that ends at it too."""
    name = name_key(part.name) if part.kind == "segment" else unmarked(part.name)
    return part.kind, name, "" if part.kind == "horizon" else part.level


def place_in_words(place: Sequence[Subject], grade: str = "grade", unit: str | None = None) -> str:
    """'grade G4 at 12 months'. `grade` is the model's word for one, and `unit` that of its horizons."""
    where = " in ".join(_part_in_words(part, grade) for part in place if part.kind != "horizon")
    horizon = next((part for part in place if part.kind == "horizon"), None)
    if horizon is None:
        return where
    length = plural(float(horizon.name), unit.removesuffix("s")) if unit else horizon.name
    if horizon.level:
        step = f"the step from {horizon.level} to {length}"
        return f"{where} in {step}" if where else step
    when = length if unit else f"horizon {length}"
    return f"{where or 'the whole sample'} at {when}"


def _part_in_words(part: Subject, grade: str) -> str:
    match part.kind:
        case "segment" | "group":
            return f"{named(part.name)} = {part.level}"
        case "feature" | "challenger":
            return named(part.name)
        case "grade":
            return f"{grade} {part.name}"
    return f"{part.kind} {part.name}"
