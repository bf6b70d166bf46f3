"""A numbered table: cells as text, and column widths that never overflow the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from validator.document.fonts import Fonts
from validator.document.manuscript import Manuscript
from validator.document.nodes import Align, GridCell, GridColumn, GridStyle, NumberedTable, RowGroup, TextGrid
from validator.document.selection import NO_PASS, Tabulation
from validator.document.style import LIGHTS, PAGE_WIDTH, SHAPES
from validator.results import Cell, CheckResult, Column, Status, Table
from validator.text import BLANK, aligned, styled

SIZES = {"plain": 8.5, "tight": 7.5, "grid": 6.5}  # of the text in points, as in report.css
PADDING = {"plain": 1.0, "tight": 0.8, "grid": 0.2}  # of a cell in ems
MOST_SPREAD = 7  # ems added to a column, beyond which the eye loses the row
MOST_STATUS_COLUMNS = 6  # with more, a status is its shape alone
MOST_WHOLE_PERIODS = 15  # with more, a period's title wraps after its year
SLACK = 1.04  # kerning and rounding must not wrap a text that just fits
WIDER_SHAPE = 0.5  # ems: in Word, the shape of a status is set in whichever face has it
FEW_ROWS = 4  # samples' tables of this many rows at most are stacked as one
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


def check_tables(tables: Sequence[Tabulation], manuscript: Manuscript, whole: bool = False) -> list[NumberedTable]:
    """One check's. With `whole`, none is set across, so that each has all its columns."""
    by_name: dict[str, list[Tabulation]] = {}
    for table in tables:
        by_name.setdefault(table.layout.name, []).append(table)
    numbered = []
    for namesakes in by_name.values():
        if _can_stack(namesakes):
            numbered.append(_stacked(namesakes, manuscript))
        else:
            numbered += [
                (_across if one.layout.across and not whole else _single)(*one, manuscript) for one in namesakes
            ]
    return numbered


def _can_stack(namesakes: list[Tabulation]) -> bool:
    last = namesakes[-1].layout
    alike = all(layout.columns == last.columns for _, layout in namesakes)
    short = all(len(check.tables[last.name]) <= min(FEW_ROWS, last.most_rows) for check, _ in namesakes)
    return len(namesakes) > 1 and alike and short


def _stacked(namesakes: list[Tabulation], manuscript: Manuscript) -> NumberedTable:
    last = namesakes[-1].layout
    columns = [Column(key="", title="Sample", style="text"), *last.columns]
    rows = [{**row, "": check.sample} for check, _ in namesakes for row in check.tables[last.name]]
    note = " ".join(dict.fromkeys(layout.note for _, layout in namesakes))
    return numbered_table(manuscript, last.title, columns, rows, note)


def _single(check: CheckResult, layout: Table, manuscript: Manuscript) -> NumberedTable:
    title = manuscript.titled(layout.title, check.sample)
    if not check.decides and any(column.style == "status" for column in layout.columns):
        title += ", for comparison only"
    rows = check.tables[layout.name]
    shown = rows[: rows_shown(len(rows), layout.most_rows)]
    return numbered_table(manuscript, title, layout.columns, shown, layout.note, more=len(rows) - len(shown))


def _across(check: CheckResult, layout: Table, manuscript: Manuscript) -> NumberedTable:
    """The columns before the one that goes across name a row. Each of its values gets the first two percentages."""
    place = [column.key for column in layout.columns].index(layout.across)
    naming, unit = layout.columns[:place], layout.columns[place].title.lower()
    observed, predicted, *_ = (column for column in layout.columns if column.style == "percent")
    rows: dict[tuple[Cell, ...], dict[str, Cell]] = {}
    marks: dict[tuple[Cell, ...], dict[str, Status]] = {}
    for row in check.tables[layout.name]:
        name, step = tuple(row[column.key] for column in naming), row[layout.across]
        rows.setdefault(name, dict(row)).update({f"{step} {one.key}": row[one.key] for one in (observed, predicted)})
        marks.setdefault(name, {}).update({f"{step} {observed.key}": one for one in NO_PASS if one == row["status"]})
    columns = list(naming)
    for step in sorted({cast(int, row[layout.across]) for row in check.tables[layout.name]}):
        columns.append(Column(key=f"{step} {observed.key}", title=f"Observed, {step} {unit}", style="percent"))
        columns.append(predicted.model_copy(update={"key": f"{step} {predicted.key}"}))
    shown = rows_shown(len(rows), layout.most_rows * 2 // (len(columns) - place))
    title = manuscript.titled(layout.title, check.sample)
    note = "Rates with no mark pass. The workbook has the counts and tests."
    more = len(rows) - shown
    return numbered_table(manuscript, title, columns, [*rows.values()][:shown], note, more, [*marks.values()][:shown])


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
    legend = tuple(status for status in SHAPES if status in used)

    naming = 2 if len(columns) > 1 and columns[1].style == "text" else 1
    parts = tuple(_grid(part, style) for part in _split(filled, naming, style))
    return NumberedTable(manuscript.next_label("Table"), title, parts, note, more, legend)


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
    title = column.title.replace("-", " ") if status_columns > MOST_WHOLE_PERIODS else column.title
    align: Align = "left" if column.style in ("text", "status", "light") else "right"
    if column.style == "status" and shapes_only:
        align = "centre"
    apart = after_figures and align == "left"

    if column.style in ("status", "light"):
        cells = [GridCell((_marked(value, column, shapes_only),), (), align, apart, _tone(value)) for value in values]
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


def _tone(value: Cell) -> Status | Literal[""]:
    """A traffic light takes the shape and colour of a status."""
    return next((status for status in SHAPES if status == LIGHTS.get(value, value)), "")


def _marked(value: Cell, column: Column, shapes_only: bool) -> str:
    if not (tone := _tone(value)):
        return BLANK
    return SHAPES[tone] if shapes_only else f"{SHAPES[tone]}\N{NO-BREAK SPACE}{styled(value, column.style)}"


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
