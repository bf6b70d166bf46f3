"""Tables as blocks of the document: cells as text, and column widths that never overflow the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validator.render import fit
from validator.render.style import SHAPES, STATUS_LABELS
from validator.render.templating import Block
from validator.results import Cell, Column
from validator.text import BLANK, aligned

PAGE = 482  # points between the margins
SIZES = {"plain": 8.5, "tight": 7.5, "grid": 6.5}  # of the text in points, as in report.css
PADDING = {"plain": 1.0, "tight": 0.8, "grid": 0.2}  # of a cell in ems
BOLD = 1.06  # a heading's width over plain text's
MOST_SPREAD = 7  # ems added to a column, beyond which the eye loses the row
MOST_STATUS_COLUMNS = 6  # with more, a status is its shape alone
SHORT = 12  # rows of a table that is kept on one page


@dataclass(frozen=True)
class _Column:
    title: str
    align: str
    cells: list[tuple[str, str]]  # text and class
    least: float  # width in ems
    ideal: float


def table(
    title: str, columns: Sequence[Column], rows: Sequence[Mapping[str, Cell]], note: str = "", more: int = 0
) -> Block:
    """A table too wide for the page comes in several parts, each repeating the columns that name a row."""
    statuses = sum(column.style == "status" for column in columns)
    grid = statuses > MOST_STATUS_COLUMNS
    filled: list[_Column] = []
    for column in columns:
        after_figures = bool(filled and filled[-1].align == "right" and column.title)
        left = "left apart" if after_figures else "left"
        filled.append(_column(column, [row.get(column.key) for row in rows], left, statuses))
    form = "grid" if grid else "plain" if _fits(filled, "plain") else "tight"
    naming = 1 + any(column.style == "text" for column in columns[1:2])
    parts = [filled[:naming]]
    for addition in filled[naming:]:
        if len(parts[-1]) > naming and not _fits([*parts[-1], addition], form):
            parts.append(filled[:naming])
        parts[-1].append(addition)
    used = {row.get(column.key) for column in columns if column.style == "status" for row in rows}
    return {
        "title": title,
        "note": note,
        "more": more,
        "form": form,
        "short": len(rows) <= SHORT,
        "legend": [status for status in SHAPES if grid and status in used],
        "parts": [_part(part, form) for part in parts],
    }


def _column(column: Column, values: list[Cell], left: str, statuses: int) -> _Column:
    title, grid = column.title, statuses > MOST_STATUS_COLUMNS
    if column.style == "status":
        align = "centre" if grid else left
        marks: Mapping = SHAPES if grid else STATUS_LABELS
        cells = [(marks[v], f"{align} {v}") if v in marks else (BLANK, align) for v in values]
        title = title.replace("-", " ") if statuses > 15 else title  # a period wraps after its year
    else:
        align = left if column.style == "text" else "right"
        cells = [(text, align) for text in aligned(values, column.style)]
    widest = max((fit.width(text) for text, _ in cells), default=0)
    word = min(BOLD * max(map(fit.width, title.split()), default=0), 8)
    least = max(word, min(widest, 11 if column.style == "text" else 14))
    margin = 0.8 * (grid and align != "centre") + 1.2 * (align == "left apart")
    return _Column(title, align, cells, least + margin, max(least, min(widest, 45), min(fit.width(title), 12)) + margin)


def _fits(columns: list[_Column], form: str) -> bool:
    return sum(column.least + PADDING[form] for column in columns) <= PAGE / SIZES[form]


def _part(columns: list[_Column], form: str) -> Block:
    """Each column gets its least width, then as much of its ideal as there is room for, then an even share."""
    least = sum(column.least + PADDING[form] for column in columns)
    spare = max(PAGE / SIZES[form] - least, 0)
    wanted = sum(column.ideal - column.least for column in columns)
    granted = min(spare / wanted, 1) if wanted else 0
    even = min((spare - granted * wanted) / len(columns), MOST_SPREAD)
    widths = [c.least + PADDING[form] + granted * (c.ideal - c.least) + even for c in columns]
    share = round(100 * sum(widths) * SIZES[form] / PAGE)
    return {
        "width": 100 if share > 75 else share,
        "least": round(least + min(wanted / 3, spare)),
        "columns": [(c.title, c.align, round(100 * w / sum(widths), 2)) for c, w in zip(columns, widths, strict=True)],
        "rows": list(zip(*(column.cells for column in columns), strict=True)),
    }
