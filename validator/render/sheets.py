"""What every workbook is made of: sheets that each hold one table, whose texts are never formulas."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import cache
from typing import Any

import xlsxwriter

from validator.document.style import GREY, STATUS_COLOURS, legible
from validator.render.templating import load_fonts
from validator.results import Branding, Cell
from validator.text import Style, styled

NUMBER_FORMATS: dict[Style, str] = {
    "count": "#,##0",
    "money": "#,##0",
    "money_change": "+#,##0;-#,##0;0",
    "percent": "0.00%",
    "change": "+0.0%;-0.0%;0.0%",
    "p": "[<0.001]0.0E+00;0.000",
    "decimal1": "#,##0.0",
    "decimal2": "#,##0.00",
    "decimal3": "#,##0.000",
    "decimal4": "#,##0.0000",
}
NARROWEST, WIDEST = 12, 70  # of a column, in characters
TITLE_ROW, NOTE_ROW, HEAD_ROW, FIRST_ROW = range(4)

SheetCell = tuple[Cell | date, Style]


class SheetBook:
    """Sheets that each hold one table under a title."""

    def __init__(self, branding: Branding) -> None:
        self.file = io.BytesIO()
        self.workbook = xlsxwriter.Workbook(self.file, {"in_memory": True, "nan_inf_to_errors": True})
        self.accent = legible(branding.colour)
        self.face = load_fonts(None).regular  # near enough to the spreadsheet's own for a column's width
        self.mark = branding.classification
        self.format = cache(lambda **properties: self.workbook.add_format({"valign": "top", **properties}))

    def sheet(
        self,
        name: str,
        title: str,
        heads: Sequence[str],
        rows: Sequence[Sequence[SheetCell]],
        note: str = "",
        sortable: bool = False,
    ) -> Any:
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        _write_text(sheet, TITLE_ROW, 0, title, self.format(bold=True, font_size=13, font_color=self.accent))
        _write_text(sheet, NOTE_ROW, 0, " · ".join(filter(None, [self.mark, note])), self.format(font_color=GREY))
        for index, head in enumerate(heads):
            entries = [row[index] for row in rows]
            align = "right" if any(_is_number(value) for value, _ in entries) and len(heads) > 2 else "left"
            look = self.format(bold=True, font_color="white", bg_color=self.accent, text_wrap=True, align=align)
            _write_text(sheet, HEAD_ROW, index, head, look)
            sheet.set_column(index, index, self._width(head, entries))
            for row, (value, style) in enumerate(entries, FIRST_ROW):
                self._write(sheet, row, index, value, style, align)
        sheet.freeze_panes(FIRST_ROW, 0)
        sheet.repeat_rows(HEAD_ROW)
        if sortable and rows:
            sheet.autofilter(HEAD_ROW, 0, HEAD_ROW + len(rows), len(heads) - 1)
        return sheet

    def records(self, name: str, title: str, records: Sequence[Mapping[str, SheetCell]], note: str = "") -> None:
        """A sheet to sort and filter, from rows that name their columns."""
        heads = list(records[0]) if records else []
        self.sheet(name, title, heads, [list(record.values()) for record in records], note, sortable=True)

    def _width(self, head: str, entries: Sequence[SheetCell]) -> float:
        """In characters, of which two make about an em. A long head wraps."""
        ems = max((self.face.width(value) for value, _ in entries if isinstance(value, str)), default=0)
        for_head = min(len(head), 18) + 3
        return min(max(2 * ems + 2, for_head, NARROWEST), WIDEST)

    def _write(self, sheet: Any, row: int, column: int, value: Cell | date, style: Style, align: str) -> None:
        if value is None:
            return
        if isinstance(value, int | float) and _is_number(value):
            fractional = style == "count" and value != int(value)
            number_format = NUMBER_FORMATS.get("decimal2" if fractional else style, "General")
            sheet.write_number(row, column, value, self.format(num_format=number_format, align=align))
        elif isinstance(value, date):
            sheet.write_datetime(row, column, value, self.format(num_format="yyyy-mm-dd", align=align))
        elif style == "status" and value in STATUS_COLOURS:
            look = self.format(bold=True, font_color=STATUS_COLOURS[value], align=align)
            _write_text(sheet, row, column, styled(value, style), look)
        else:
            _write_text(sheet, row, column, styled(value, "text"), self.format(text_wrap=True, align=align))


def _is_number(value: Cell | date) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    """Never a formula or a link. XlsxWriter would take a text that ends in `</r>` for its own markup."""
    if text:
        sheet.write_string(row, column, text + " " * text.endswith("</r>"), look)


def texts(*values: Cell) -> list[SheetCell]:
    return [(value, "text") for value in values]


@contextmanager
def open_book(title: str, created: str, branding: Branding) -> Iterator[SheetBook]:
    """Afterwards its `file` holds the workbook."""
    book = SheetBook(branding)
    with book.workbook:
        book.workbook.set_properties({"title": title, "created": datetime.fromisoformat(created).replace(tzinfo=None)})
        yield book
