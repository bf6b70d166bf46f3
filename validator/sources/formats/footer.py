"""Knows the rows at a table's ends that are not data: notes, which are passed over, and summaries, which are refused.

A report with subtotals has one at an end too, so the rows between need no search.
"""

import re
from collections.abc import Sequence

from validator.config.spelling import name_key, quoted
from validator.errors import DataError
from validator.sources.cells.numbers import NO_NUMBER
from validator.sources.formats.table import Row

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
