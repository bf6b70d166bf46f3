"""Finds the header row, and the config's columns in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from validator.config.roles import MODEL_INPUT
from validator.config.spelling import closest, name_key, quoted
from validator.errors import DataError
from validator.sources.cells.numbers import NO_NUMBER
from validator.sources.formats.footer import is_figure, is_note
from validator.sources.formats.table import Row
from validator.text import listing

Wanted = Mapping[str, str]  # a column's name in the config: the key that names it

SEARCHED_ROWS = 100
MOST_FAULTS = 20
_DASHES_OR_UNIT = re.compile(r"[-=+]*|[%$€£]|\(\D+\)|\[\D+\]")


@dataclass(frozen=True)
class Header:
    """Rows count from 0, among those that were searched."""

    names: Row
    first_data_row: int
    row: int | None = None  # None where the config gives the names


class Fitness(NamedTuple):
    """How well a row would do as the header."""

    names_found: int
    words: int  # which decide among rows that lack some wanted name, for `init` and for the message


def fitness(row: Row, wanted: Wanted) -> Fitness:
    names = set(map(name_key, row))
    found = sum(name_key(name) in names for name in wanted)
    return Fitness(found, words=sum(name[:1].isalpha() for name in names))


def holds_all(row: Row, wanted: Wanted) -> bool:
    return bool(wanted) and fitness(row, wanted).names_found == len(wanted)


def find_header(rows: Sequence[Row], wanted: Wanted, declared: Row, source: str) -> Header:
    """The header among a table's first rows that are not empty. `declared` are the names for a table that has none."""
    if declared:
        return _declared_header(rows, declared)
    if not rows:
        raise DataError(f"{source} is empty: it has no header and no rows.")
    best = next((number for number, row in enumerate(rows) if holds_all(row, wanted)), None)
    if best is not None:
        keys = set(map(name_key, wanted))
        named = [position for position, name in enumerate(rows[best]) if name_key(name) in keys]
        votes = _votes(rows[best], rows[best + 1 :], named)
        headerless = votes["data"] > votes["name"]
    else:
        usual_width = median(map(_filled, rows))
        no_titles = [number for number, row in enumerate(rows) if 2 * _filled(row) > usual_width]
        best = max(no_titles, key=lambda number: fitness(rows[number], wanted))
        # The row with the most words may be a borrower's that has a stray one, so the table's first row is tried too.
        first = next(number for number in no_titles if _filled(rows[number]) >= _filled(rows[best]))
        headerless = _is_data(rows, best) or _is_data(rows, first)
    if headerless:
        raise DataError(
            f"{source} has no header: its first {SEARCHED_ROWS} rows hold data, and no row of column names. "
            "Add one, or list the names in order under dataset.columns (for init, --columns a,b,c)."
        )
    return _header_at(rows, best)


def _header_at(rows: Sequence[Row], number: int) -> Header:
    """A line of dashes or of units below the names belongs to the header."""
    below = rows[number + 1] if number + 1 < len(rows) else []
    underlined = bool(below) and all(_DASHES_OR_UNIT.fullmatch(cell.strip()) for cell in below)
    return Header(rows[number], first_data_row=number + 1 + underlined, row=number)


def _declared_header(rows: Sequence[Row], declared: Row) -> Header:
    """The data start below any titles, and below a row that repeats the declared names."""
    first = next((number for number, row in enumerate(rows) if not is_note(row)), 0)
    if rows and holds_all(rows[first], dict.fromkeys(declared, "")):
        return _header_at(rows, first)
    return Header(declared, first_data_row=first)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_data(rows: Sequence[Row], number: int) -> bool:
    row = rows[number]
    votes = _votes(row, rows[number + 1 :] or rows[:number], range(len(row)))
    if votes["data"] == votes["name"]:
        return any(map(is_figure, row))
    return votes["data"] > votes["name"]


def _votes(row: Row, others: Sequence[Row], positions: Iterable[int]) -> Counter[str]:
    """How many of a row's cells look like the "data" in their column, and how many like a "name" for it."""
    votes = Counter[str]()
    if _counts_up(row):
        return Counter(name=len(row))
    unlike = [other for other in others if other != row]
    if len(others) - len(unlike) <= 1 + len(others) // 10:
        others = unlike  # a header may be repeated on each page
    for position in positions:
        cell = row[position].strip()
        column = [other[position].strip() for other in others if position < len(other)]
        column = [value for value in column if value.lower() not in NO_NUMBER]
        if cell.lower() in NO_NUMBER or not column:
            continue
        shapes = set(map(_shape, column))
        if cell in column or (_shape(cell) in shapes and not cell.isdigit()):  # 2025 can name a column of amounts
            votes["data"] += 1
        elif not is_figure(cell) and (2 * len(shapes) <= len(column) or all(map(is_figure, column))):
            votes["name"] += 1
    return votes


def _counts_up(row: Row) -> bool:
    """As years do, and the names that pandas gives to columns that have none."""
    numbers = [int(cell) for cell in row if re.fullmatch(r" *[0-9]{1,4} *", cell)]
    return len(numbers) == len(row) > 2 and numbers == list(range(numbers[0], numbers[0] + len(row)))


def _shape(cell: str) -> str:
    """Alike for ACC17 and ACC204, or for 0.25 and 0.5."""
    return re.sub(r"\d+", "0", cell)


def locate(header: Row, wanted: Wanted, source: str, certain: bool = True) -> dict[str, int]:
    """Each wanted column's position; with none wanted, every column's.

    `certain` is False where the header was searched for, and so could be another row.
    """
    positions = defaultdict(list)
    for position, name in enumerate(header):
        positions[name_key(name)].append(position)
    if not wanted:
        return {header[matches[0]].strip(): matches[0] for key, matches in positions.items() if key}

    located: dict[str, int] = {}
    faults: list[str] = []
    some_name_is_near = False
    for name, key in wanted.items():
        matches = positions.get(name_key(name), [])
        exact_matches = [position for position in matches if header[position].strip() == name]
        matches = exact_matches or matches
        if len(matches) == 1:
            located[name] = matches[0]
        elif matches:
            places = listing(position + 1 for position in matches)
            faults.append(f"{source}: columns {places} are all named {quoted(name)}. Rename all but one.")
        elif len(faults) < MOST_FAULTS:
            near = closest(name, header)
            some_name_is_near |= bool(near)
            hint = f" Did you mean {quoted(near)}?" if near else ""
            faults.append(f"{source} has no column {quoted(name)}, which `{key}` names.{hint}")
    if not faults:
        return located

    is_near = some_name_is_near or fitness(header, wanted).names_found
    if certain or (is_near and not any(map(is_figure, header))):  # figures would be a borrower's
        advice = f"Its columns are {listing((quoted(name) for name in header if name.strip()), 30)}."
    else:
        advice = f"None of its first {SEARCHED_ROWS} rows holds these names. Check the header, and dataset.separator."
    if any(key == MODEL_INPUT and name not in located for name, key in wanted.items()):
        advice += (
            "\nIf the model's library changed a column's name, or joined a level to it as R does, "
            "list its inputs under model.inputs, as the data names them."
        )
    raise DataError("\n".join([*faults[:MOST_FAULTS], advice]))
