"""The rows at a table's ends that are not data: titles, the header, notes and summaries.

Titles and notes are passed over, and a summary is refused. A report with subtotals has one at an end too, so the rows
between need no search.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from validator.config.roles import CHALLENGER_INPUT, MODEL_INPUT
from validator.config.score import CLASS_NAMES
from validator.config.spelling import closest, name_key, quoted
from validator.errors import DataError
from validator.sources.formats.table import Row
from validator.sources.numbers import NO_NUMBER
from validator.text import listing

Wanted = Mapping[str, str]  # a column's name in the config: the key that names it

SEARCHED_ROWS = 100
MOST_FAULTS = 20
_DASHES_OR_UNIT = re.compile(r"[-=+]*|[%$€£]|\(\D+\)|\[\D+\]")

MOST_NOTES = 20  # more than a footer has
NEIGHBOURS = 200  # the rows that a first or last row is compared with
LEAST_NEIGHBOURS = 10  # to tell which columns are always filled

_TOTAL = re.compile(r"(.+ |sub-?)?totals?:?|(sum|summe|gesamt(summe|ergebnis)?|totaal|totale|total général):?")
_OTHER_SUMMARY = re.compile(
    r"(totals?|sum|average|avg)\b.*|(.+ )?(average|mean|count):?"
    r"|(all|overall|median|min(imum)?|max(imum)?|std|sd|(std?\.?|standard) ?dev\w*|var(iance)?)[.:]?"
    r"|(mittelwert|durchschnitt|moyenne|gemiddelde|promedio):?"
)
_ROW_COUNT = re.compile(r"\(\d+ rows?\)")  # as psql ends a table
_FIGURE = re.compile(r"[-+−(]?[$€£]? ?[.,]?\d[\d.,' ]*([eE][-+]?\d+)? ?[%)]?")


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
            hint += f" Or give the class itself: {CLASS_NAMES}." if key == "impact.asset_class" else ""
            faults.append(f"{source} has no column {quoted(name)}, which `{key}` names.{hint}")
    if not faults:
        return located

    is_near = some_name_is_near or fitness(header, wanted).names_found
    if certain or (is_near and not any(map(is_figure, header))):  # figures would be a borrower's
        advice = f"Its columns are {listing((quoted(name) for name in header if name.strip()), 30)}."
    else:
        advice = f"None of its first {SEARCHED_ROWS} rows holds these names. Check the header, and dataset.separator."
    if models := {key for name, key in wanted.items() if name not in located} & {MODEL_INPUT, CHALLENGER_INPUT}:
        advice += (
            "\nIf the model's library changed a column's name, or joined a level to it as R does, "
            f"list its inputs under {max(models).removesuffix('.file')}.inputs, as the data names them."
        )
    raise DataError("\n".join([*faults[:MOST_FAULTS], advice]))


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(name_key(label)))


def is_note(row: Row) -> bool:
    """Whether a row is a line of prose, such as "Source: finance" or "(300 rows affected)"."""
    filled = [cell.strip() for cell in row if cell.strip()]
    if len(filled) != 1 or not row[0].strip():
        return False
    text = filled[0]
    if len(re.findall(r"[;|\t]|,(?! |\d{3}\b)", text)) > 1:
        return False  # a row of data with another separator
    words = text.split()
    if sum(any(map(str.isalpha, word)) for word in words) < len(words) / 2:
        return False
    return len(words) >= 3 or ": " in text or bool(_ROW_COUNT.fullmatch(text))


def count_notes(last_rows: Sequence[Row]) -> int:
    """How many of a table's last rows are notes."""
    for count, row in enumerate(reversed(last_rows[-MOST_NOTES:])):
        if not is_note(row):
            return count
    return 0


def refuse_summary(row: Row, neighbours: Sequence[Row], place: str, *, last: bool) -> None:
    """Refuses a first or last row that sums or averages the others. None of its values is shown."""
    cells = [cell.strip() for cell in row]
    label = next(filter(None, cells), "")
    if last and is_total(label):
        word = quoted(label.split()[-1])  # the rest could be a borrower's name
        raise DataError(f"{place}: the last row is a total ({word}), which would count as data. Delete it.")
    neighbours = [other for other in neighbours if len(other) == len(row)]
    if len(neighbours) >= LEAST_NEIGHBOURS and any(map(is_figure, cells)) and _is_summary(cells, neighbours, last):
        raise DataError(
            f"{place}: the row looks like a total or an average, or a like summary, and would count as data. "
            "Delete it. If it is data, move it among the others."
        )


def _is_summary(cells: Row, neighbours: Sequence[Row], last: bool) -> bool:
    inner_rows = neighbours[2:-2]  # the outer ones may be further summaries
    columns = [[cell.strip() for cell in column] for column in zip(*inner_rows, strict=True)]
    always_filled = [position for position, column in enumerate(columns) if all(column)]
    lacking = [position for position in always_filled if not cells[position]]
    first_column = list(filter(None, columns[0]))
    has_identifier = len(set(first_column)) == len(first_column) and not any("." in cell for cell in first_column)
    words = [position for position, cell in enumerate(cells) if cell and not is_figure(cell) and cell != "-"]

    if not words:
        if has_identifier and 0 in lacking:
            return True
        if has_identifier and len(cells[0]) in map(len, first_column):
            return False  # a borrower of whom little is known
        return last and len(lacking) >= max(2, len(always_filled) / 3)  # a first row lacks its lagged columns
    label, column = cells[words[0]], columns[words[0]]
    if label in column or label.lower() in NO_NUMBER:
        return False
    if words[0] == 0 and _is_numbered(column) and not any(map(str.isdigit, label)):
        return bool(lacking) or has_identifier or _names_a_summary(label)  # a word, where a loan has a number or date
    if len(words) > 1 or not _names_a_summary(label):
        return False
    # "Average" may be a grade, but not where the other rows have a number, or a row's label would stand.
    among_figures = sum(map(is_figure, column)) > len(column) / 2
    return bool(lacking) or among_figures or (words[0] == 0 and (last or has_identifier))


def _names_a_summary(label: str) -> bool:
    return is_total(label) or bool(_OTHER_SUMMARY.fullmatch(name_key(label)))


def _is_numbered(column: Sequence[str]) -> bool:
    """Whether every cell has a digit, but for those of further summaries."""
    return all(any(map(str.isdigit, cell)) or _names_a_summary(cell) for cell in column)
