"""evidence.xlsx: the summary, the findings, every value and every table, as numbers."""

import io
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

import xlsxwriter

from validator.document.style import GREY, STATUS_COLOURS, legible
from validator.render.templating import load_fonts
from validator.results import Cell, Changes, CheckResult, Column, Results
from validator.text import Style, styled

NUMBER_FORMATS: dict[Style, str] = {
    "count": "#,##0",
    "percent": "0.00%",
    "change": "+0.0%;-0.0%;0.0%",
    "p": "[<0.001]0.0E+00;0.000",
    "decimal1": "#,##0.0",
    "decimal2": "#,##0.00",
    "decimal3": "#,##0.000",
    "decimal4": "#,##0.0000",
}
WIDEST = 70  # of a column, in characters

Entry = tuple[Cell, Style]


def render_workbook(results: Results) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        created = datetime.fromisoformat(results.run.created).replace(tzinfo=None)
        workbook.set_properties({"title": "Model validation evidence", "created": created})
        book = _Book(workbook, results)
        _summary(book, results)
        _findings(book, results)
        if results.changes:
            _reviews(book, results.changes)
        _checks(book, results)
        _tables(book, results)
    return file.getvalue()


class _Book:
    """Sheets that each hold one table under a title."""

    def __init__(self, workbook: xlsxwriter.Workbook, results: Results) -> None:
        self.workbook = workbook
        self.accent = legible(results.branding.colour)
        self.face = load_fonts(None).regular  # near enough to the spreadsheet's own for a column's width
        self.mark = results.branding.classification
        self.format = cache(lambda **properties: workbook.add_format({"valign": "top", **properties}))

    def sheet(
        self, name: str, title: str, heads: Sequence[str], rows: Sequence[Sequence[Entry]], note: str = ""
    ) -> Any:
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        _write_text(sheet, 0, 0, title, self.format(bold=True, font_size=13, font_color=self.accent))
        _write_text(sheet, 1, 0, " · ".join(filter(None, [self.mark, note])), self.format(font_color=GREY))
        for index, head in enumerate(heads):
            entries = [row[index] for row in rows]
            align = "right" if any(_is_number(value) for value, _ in entries) and len(heads) > 2 else "left"
            look = self.format(bold=True, font_color="white", bg_color=self.accent, text_wrap=True, align=align)
            _write_text(sheet, 2, index, head, look)
            widest = max((self.face.width(value) for value, _ in entries if isinstance(value, str)), default=0)
            sheet.set_column(index, index, min(max(2 * widest + 2, min(len(head), 18) + 3, 12), WIDEST))
            for row, (value, style) in enumerate(entries, 3):
                self._write(sheet, row, index, value, style, align)
        sheet.freeze_panes(3, 0)
        sheet.repeat_rows(2)
        return sheet

    def _write(self, sheet: Any, row: int, column: int, value: Cell, style: Style, align: str) -> None:
        if value is None:
            return
        if isinstance(value, int | float) and _is_number(value):
            fractional = style == "count" and value != int(value)
            number_format = NUMBER_FORMATS.get("decimal2" if fractional else style, "General")
            sheet.write_number(row, column, value, self.format(num_format=number_format, align=align))
        elif style == "status" and value in STATUS_COLOURS:
            look = self.format(bold=True, font_color=STATUS_COLOURS[value], align=align)
            _write_text(sheet, row, column, styled(value, style), look)
        else:
            _write_text(sheet, row, column, styled(value, "text"), self.format(text_wrap=True, align=align))


def _is_number(value: Cell) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _write_text(sheet: Any, row: int, column: int, text: str, look: Any) -> None:
    """Never a formula or a link. XlsxWriter would take a text that ends in `</r>` for its own markup."""
    if text:
        sheet.write_string(row, column, text + " " * text.endswith("</r>"), look)


def _texts(*values: Cell) -> list[Entry]:
    return [(value, "text") for value in values]


def _summary(book: _Book, results: Results) -> None:
    model = results.model
    facts = {
        "Model": model.name,
        "Identifier": model.id,
        "Version": model.version,
        "Period": results.period,
        "Proposed outcome": results.outcome,
        "Conclusion": results.conclusion,
        "State": "Signed off" if results.signed_off else "Draft",
        "Prepared by": results.prepared_by,
        "Policy": results.policy,
        "Run": results.run.id,
        "Digest": results.digest,
        "Created": results.run.created,
    }
    rows: list[list[Entry]] = [[("Verdict", "text"), (results.verdict, "status"), (None, "text")]]
    if results.computed_verdict != results.verdict:
        rows.append([("Verdict before overrides", "text"), (results.computed_verdict, "status"), (None, "text")])
    rows += [_texts(name, None, value) for name, value in facts.items() if value]
    rows += [[(area.title, "text"), (area.status, "status"), (area.conclusion, "text")] for area in results.areas]
    if changes := results.changes:
        rows.append(_texts("Since the last review", None, changes.summary))
        rows += [
            _texts("Threshold changed", None, f"{c.key}: was {c.before}, now {c.after}") for c in changes.thresholds
        ]
    rows += [_texts("Limitation", None, limitation) for limitation in results.limitations]
    rows += [_texts("Not tested", None, f"{omission.what}: {omission.reason}") for omission in results.omissions]
    book.sheet("Summary", "Model validation evidence", ["Item", "Status", "Detail"], rows)


def _findings(book: _Book, results: Results) -> None:
    heads = ["Finding", "Severity", "Title", "Samples", "Evidence", "Related", "Action", "Owner", "Due", "Response"]
    rows = [
        _texts(f.id, f.severity.capitalize(), f.title, ", ".join(f.samples), f.evidence, "\n".join(f.related))
        + _texts(f.action, f.owner, f.due, f.response)
        for f in results.findings
    ]
    book.sheet("Findings", "Findings", heads, rows)


def _reviews(book: _Book, changes: Changes) -> None:
    rows: list[list[Entry]] = [
        [
            *_texts(review.created[:10], review.period),
            (review.verdict, "status"),
            (past.figure.label, "text"),
            (past.figure.value, past.figure.style),
            (past.status, "status"),
        ]
        for review in changes.reviews
        for past in review.figures
    ]
    heads = ["Review", "Period", "Verdict", "Figure", "Value", "Status"]
    book.sheet("Reviews", "Headline figures at each review", heads, rows)


def _checks(book: _Book, results: Results) -> None:
    heads = ["Check", "Sample", "Decides", "Status", "Figure", "Value", "Threshold", "Summary"]
    rows = []
    for check in results.checks:
        row: list[Entry] = [*_texts(check.title, check.sample, check.decides), (check.status, "status")]
        figure, override = check.figure, check.override
        row += [(figure.label, "text"), (figure.value, figure.style)] if figure else _texts(None, None)
        row += _texts(figure.threshold if figure else None, check.summary)
        row += (
            [(override.status, "status"), *_texts(override.reason, override.approver)] if override else _texts(None) * 3
        )
        rows.append(row)
    overrides = ["Overridden to", "Reason", "Approver"] * any(check.override for check in results.checks)
    book.sheet("Checks", "Every check", heads + overrides, rows)
    values = [_texts(c.title, c.id, c.sample, *item) for c in results.checks for item in c.values.items()]
    book.sheet("Values", "Every value", ["Check", "Identifier", "Sample", "Name", "Value"], values)


def _tables(book: _Book, results: Results) -> None:
    """A sheet for each table with its samples one below another, after a sheet that lists them."""
    found: dict[tuple[str, str], list[CheckResult]] = {}
    for check in results.checks:
        for name, rows in check.tables.items():
            if rows:
                found.setdefault((check.id, name), []).append(check)
    sheets = []
    for number, ((check_id, name), checks) in enumerate(found.items(), 1):
        layouts = [layout for check in checks for layout in check.layouts if layout.name == name]
        columns = {column.key: column for layout in layouts for column in layout.columns}
        for key in dict.fromkeys(key for check in checks for row in check.tables[name] for key in row):
            columns.setdefault(key, Column(key=key, title=key))
        entries = [
            [*_texts(check.sample), *((row.get(key), column.style) for key, column in columns.items())]
            for check in checks
            for row in check.tables[name]
        ]
        tab = re.sub(r"[\W_]+", " ", " ".join(dict.fromkeys([str(number), check_id, name])))[:31].strip()
        title, note = (layouts[-1].title, layouts[-1].note) if layouts else (name, "")
        sheets.append((tab, title, ["Sample", *(column.title for column in columns.values())], entries, note))
    listed = [
        [*_texts(tab, checks[0].title, title), (len(entries), "count")]
        for (tab, title, _, entries, _), checks in zip(sheets, found.values(), strict=True)
    ]
    index = book.sheet("Tables", "Every table", ["Sheet", "Check", "Table", "Rows"], listed)
    for row, (tab, title, heads, entries, note) in enumerate(sheets, 3):
        index.write_url(row, 0, f"internal:'{tab}'!A1", string=tab)
        book.sheet(tab, title, heads, entries, note).autofilter(2, 0, 2 + len(entries), len(heads) - 1)
