"""A numbered table: cells as text, and column widths that never overflow the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validator.document.fonts import Fonts
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    Align,
    FootnoteSource,
    GridCell,
    GridColumn,
    GridStyle,
    Inline,
    NumberedTable,
    RowGroup,
    Runs,
    StatusMark,
    TextGrid,
)
from validator.document.style import LIGHTS, PAGE_WIDTH, SHAPES, STATUS_LABELS
from validator.results import Cell, Column, Status
from validator.text import BLANK, aligned, plural, styled

SIZES = {"plain": 8.5, "tight": 7.5, "grid": 6.5}  # of the text in points, as in report.css
PADDING = {"plain": 1.0, "tight": 0.8, "grid": 0.2}  # of a cell in ems
MOST_SPREAD = 7  # ems added to a column, beyond which the eye loses the row
MOST_STATUS_COLUMNS = 6  # with more, a status is its shape alone
MOST_WHOLE_PERIODS = 15  # with more, a period's title wraps after its year
SLACK = 1.04  # kerning and rounding must not wrap a text that just fits
WIDER_SHAPE = 0.5  # ems: in Word, the shape of a status is set in whichever face has it
SHORT = 12  # rows of a table that is kept on one page
FEWEST_HIDDEN = 4  # rows: fewer take hardly more room than the note that they are left out


@dataclass(frozen=True)
class _FilledColumn:
    title: str
    align: Align
    apart: bool
    cells: list[GridCell]
    least: float  # width in ems
    ideal: float


def rows_shown(rows: int, most: int) -> int:
    return most if rows - most >= FEWEST_HIDDEN else rows


def numbered_table(
    manuscript: Manuscript,
    title: str,
    columns: Sequence[Column],
    rows: Sequence[Mapping[str, Cell]],
    note: str = "",
    more: int = 0,
    marks: Sequence[Mapping[str, Status]] = (),
) -> NumberedTable:
    """`more` counts the rows that are left to the workbook. `marks` give figures a status's shape, row by row."""
    status_keys = [column.key for column in columns if column.style == "status"]
    shares = [row.get(column.key) for column in columns if column.style == "percent" for row in rows]
    filled: list[_FilledColumn] = []
    for column in columns:
        after_figures = bool(filled and filled[-1].align == "right" and column.title)
        values = [row.get(column.key) for row in rows]
        statuses = {place: row[column.key] for place, row in enumerate(marks) if column.key in row}
        filled.append(_fill(column, values, shares, statuses, after_figures, len(status_keys), manuscript.fonts))

    style: GridStyle = "plain" if _fits(filled, "plain") else "tight"
    used: set[Cell] = {status for row in marks for status in row.values()}
    if len(status_keys) > MOST_STATUS_COLUMNS:
        style = "grid"
        used |= {row.get(key) for key in status_keys for row in rows}
    source = FootnoteSource(note, more, legend=tuple(status for status in SHAPES if status in used))

    naming = 2 if len(columns) > 1 and columns[1].style == "text" else 1
    parts = tuple(_grid(part, style) for part in _split(filled, naming, style))
    return NumberedTable(manuscript.next_label("Table"), title, parts, _footnote(source), len(rows) <= SHORT, source)


def _fill(
    column: Column,
    values: list[Cell],
    shares: list[Cell],  # all of the table's, which get the same decimals
    marks: Mapping[int, Status],
    after_figures: bool,
    status_columns: int,
    fonts: Fonts,
) -> _FilledColumn:
    shapes_only = status_columns > MOST_STATUS_COLUMNS
    title = column.title
    align: Align = "left" if column.style in ("text", "status", "light") else "right"
    if column.style == "status" and shapes_only:
        align = "centre"
    apart = after_figures and align == "left"

    if column.style == "status":
        texts = SHAPES if shapes_only else STATUS_LABELS
        known: dict[Cell, GridCell] = {
            status: GridCell((mark,), align=align, apart=apart, tone=status) for status, mark in texts.items()
        }
        blank = GridCell((BLANK,), align=align, apart=apart)
        cells = [known.get(value, blank) for value in values]
        if status_columns > MOST_WHOLE_PERIODS:
            title = title.replace("-", " ")
    elif column.style == "light":
        cells = [_light(value, apart) for value in values]
    else:
        cells = [GridCell((text,), align=align, apart=apart) for text in aligned(values, column.style, shares)]
    for place, status in marks.items():
        marked = f"{SHAPES[status]}\N{NO-BREAK SPACE}{cells[place].runs[0]}"
        cells[place] = GridCell((marked,), align=align, tone=status)

    widest_cell = SLACK * max((fonts.regular.width(str(cell.runs[0])) for cell in cells), default=0)
    if column.style in ("status", "light") and not shapes_only:
        widest_cell += WIDER_SHAPE
    widest_word = SLACK * max(map(fonts.bold.width, title.split()), default=0)
    least = max(min(widest_word, 8), min(widest_cell, 11 if column.style == "text" else 14))
    ideal = max(least, min(widest_cell, 45), min(SLACK * fonts.bold.width(title), 12))
    margin = 0.8 if shapes_only and align != "centre" else 0
    if apart:
        margin += 1.2
    return _FilledColumn(title, align, apart, cells, least + margin, ideal + margin)


def _light(value: Cell, apart: bool) -> GridCell:
    if value not in LIGHTS:
        return GridCell((BLANK,), align="left", apart=apart)
    label = f"{SHAPES[LIGHTS[value]]}\N{NO-BREAK SPACE}{styled(value, 'light')}"
    return GridCell((label,), align="left", apart=apart, tone=LIGHTS[value])


def _fits(columns: list[_FilledColumn], style: GridStyle) -> bool:
    return sum(column.least + PADDING[style] for column in columns) <= PAGE_WIDTH / SIZES[style]


def _split(columns: list[_FilledColumn], naming: int, style: GridStyle) -> list[list[_FilledColumn]]:
    """A table too wide for the page comes in several parts, each repeating the columns that name a row."""
    parts = [columns[:naming]]
    for addition in columns[naming:]:
        if len(parts[-1]) > naming and not _fits([*parts[-1], addition], style):
            parts.append(columns[:naming])
        parts[-1].append(addition)
    return parts


def _grid(columns: list[_FilledColumn], style: GridStyle) -> TextGrid:
    """Each column gets its least width, then as much of its ideal as there is room for, then an even share."""
    least = sum(column.least + PADDING[style] for column in columns)
    spare = max(PAGE_WIDTH / SIZES[style] - least, 0)
    wanted = sum(column.ideal - column.least for column in columns)
    granted = min(spare / wanted, 1) if wanted else 0
    even = min((spare - granted * wanted) / len(columns), MOST_SPREAD)
    widths = [column.least + PADDING[style] + granted * (column.ideal - column.least) + even for column in columns]
    heads = tuple(
        GridColumn(column.title, round(100 * width / sum(widths), 2), column.align, column.apart)
        for column, width in zip(columns, widths, strict=True)
    )
    rows = tuple(zip(*(column.cells for column in columns), strict=True))
    share = round(100 * sum(widths) * SIZES[style] / PAGE_WIDTH)
    return TextGrid(
        heads, (RowGroup(rows),), style, 100 if share > 75 else share, round(least + min(wanted / 3, spare))
    )


def _footnote(source: FootnoteSource) -> Runs:
    runs: list[Inline] = []
    for status in source.legend:
        runs += [StatusMark(status), "\N{EN SPACE} "]
    if source.note:
        runs.append(source.note)
    if source.more:
        runs.append(f" results.json and the workbook hold {plural(source.more, 'more row')}.")
    return tuple(runs)
