"""Word's tables: columns of fixed width, merged cells, and where a page may break."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from docx.oxml.ns import qn

from validator.document.nodes import FactList, GridCell, GridRow, RowGroup, TextGrid, TextSpan
from validator.render.docx.markup import Element, keep_with_next, setting, text_of, twips, w

# For each style of grid: its paragraphs' style, and a cell's padding down and across in points.
CELL_LOOKS = {
    "plain": ("Report Cell", 2, 3.5),
    "results": ("Report Cell", 3, 3.5),
    "areas": ("Report Cell", 1, 3.5),
    "headline": ("Report Cell", 1, 2.5),
    "tight": ("Report Cell Tight", 2, 2.5),
    "register": ("Report Cell Tight", 2, 2.5),
    "grid": ("Report Cell Grid", 2, 0.5),
}
LABEL_SHARE = 21  # percent, for the labels of a list of facts, as in report.css
TALL = 4  # characters in a cell for each point of its width: about 16 lines

CellWriter = Callable[[GridCell, float], list[Element]]  # given the width inside the cell


def facts_as_grid(facts: FactList) -> TextGrid:
    rows = ((GridCell((TextSpan("quiet", (fact.label,)),)), GridCell(fact.runs, fact.below)) for fact in facts.facts)
    return TextGrid((), (RowGroup(tuple(rows)),))


def grid_table(grid: TextGrid, room: float, style_id: str, write_cell: CellWriter, whole: bool) -> Element:
    """With `whole`, it is kept on one page."""
    _, down, across = CELL_LOOKS[grid.style]
    widths = [room * grid.width / 100 * share for share in _shares(grid)]
    table = empty_table(widths, style_id, down, across, headed=bool(grid.columns))

    def write(rows: Sequence[GridRow]) -> list[Element]:
        return _rows(rows, widths, lambda cell, width: write_cell(cell, width - 2 * across))

    if grid.columns:
        titles = (
            GridCell((one.title,), align=one.align, apart=one.apart, column_span=one.span) for one in grid.columns
        )
        (head,) = write([tuple(titles)])
        head.get_or_add_trPr().append(w("tblHeader"))
        _align_at_foot(head)
        keep_with_next(head)
        table.append(head)
    body = [row for group in grid.groups for row in write(group.rows)]
    table.extend(body)
    # Rows are held together all or none: with only some held, LibreOffice can lose those after a page break.
    if whole and all(row.trPr is not None for row in body):  # none is tall
        keep_with_next(*body[:-1])
    return table


def empty_table(widths: Sequence[float], style_id: str | None, down: float, across: float, headed: bool) -> Element:
    padding = {"top": down, "left": across, "bottom": down, "right": across}
    properties = w(
        "tblPr",
        setting("tblStyle", style_id),
        w("tblW", w=sum(map(twips, widths)), type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblCellMar", *(w(side, w=twips(points), type="dxa") for side, points in padding.items())),
        w("tblLook", val="0620" if headed else "0600"),  # bits: 20 is a header row, 600 no bands
    )
    return w("tbl", properties, w("tblGrid", *(w("gridCol", w=twips(width)) for width in widths)))


def heighten(table: Element, points: float) -> None:
    """Gives the rows below the header a least height, with their text at its foot."""
    for row in table.xpath("w:tr[not(w:trPr/w:tblHeader)]"):
        row.get_or_add_trPr().append(w("trHeight", val=twips(points), hRule="atLeast"))
        _align_at_foot(row)


def _align_at_foot(row: Element) -> None:
    for cell in row.tc_lst:
        cell.tcPr.append(w("vAlign", val="bottom"))


def table_cell(width: float, content: Sequence[Element], *properties: Element | None) -> Element:
    return w("tc", w("tcPr", w("tcW", w=twips(width), type="dxa"), *properties), *content)


def table_row(cells: Sequence[Element], unbroken: bool) -> Element:
    return w("tr", w("trPr", w("cantSplit")) if unbroken else None, *cells)


def _shares(grid: TextGrid) -> list[float]:
    """Of the grid's width, for each column. Those with none given share what is left."""
    given: list[float | None] = [one.width and one.width / one.span for one in grid.columns for _ in range(one.span)]
    if not grid.columns:
        given = [LABEL_SHARE, None]
    rest = max(100 - sum(filter(None, given)), 5) / max(given.count(None), 1)
    shares = [share or rest for share in given]
    return [share / sum(shares) for share in shares]


def _rows(rows: Sequence[GridRow], widths: Sequence[float], write_cell: CellWriter) -> list[Element]:
    edges = [0, *accumulate(widths)]
    written = []
    for row in rows:
        waiting = iter(row)
        cells, column, tall = [], 0, False
        while column < len(widths):
            cell = next(waiting, GridCell())
            span = cell.column_span if cell.column_span > 1 else None
            width = edges[column + cell.column_span] - edges[column]
            cells.append(table_cell(width, write_cell(cell, width), setting("gridSpan", span)))
            tall = tall or is_tall(cells[-1], width)
            column += cell.column_span
        written.append(table_row(cells, unbroken=not tall))
    return written


def is_tall(cell: Element, width: float) -> bool:
    """Word cuts off a row that is taller than the page and may not break."""
    lines = sum(1 for _ in cell.iter(qn("w:p"), qn("w:br")))
    return len(text_of(cell)) > TALL * width or lines > 12 or cell.find(".//" + qn("w:drawing")) is not None
