"""Formulas and merged cells."""

import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from sources.helpers import mentions, read, refusal

ROWS = [["y", "pd", "note"], [0, 0.125, "a"], [1, 0.25, "b"], [0, 0.5, "c"]]


def xlsx(path, cell, *formula, calculated_by_excel=False):
    with xlsxwriter.Workbook(path) as book:
        book.calc_on_load = not calculated_by_excel
        book.add_worksheet("Notes").write_formula("B3", "=1+1")
        sheet = book.add_worksheet("Loans")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.write_formula(cell, formula[0], None, *formula[1:])
    return path


def test_a_formula_that_was_never_calculated_is_refused(tmp_path):
    zero = xlsx(tmp_path / "zero.xlsx", "B3", "=1/4")

    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["B3"] = "=1/4"
    book.save(tmp_path / "blank.xlsx")

    book = xlwt.Workbook()
    sheet = book.add_sheet("Loans")
    for number, row in enumerate(ROWS):
        for position, value in enumerate(row):
            sheet.write(number, position, xlwt.Formula("1/4") if value == 0.25 else value)
    book.save(tmp_path / "old.xls")

    for path in (zero, tmp_path / "blank.xlsx", tmp_path / "old.xls"):
        assert mentions(refusal(read, dataset=path), "row 3", "'pd'", "formula", "recalculate")


def test_a_formula_with_its_result_or_in_an_unused_column_is_no_fault(tmp_path):
    path = tmp_path / "book.xlsx"
    assert read(dataset=xlsx(path, "B3", "=3/4", 0.75)).column("score") == [0.125, 0.75, 0.5]
    assert read(dataset=xlsx(path, "B3", "=0/4", 0, calculated_by_excel=True)).column("score") == [0.125, 0, 0.5]
    assert read(dataset=xlsx(path, "C3", "=1/4")).column("score") == [0.125, 0.25, 0.5]


def test_a_formula_that_averages_its_own_column_is_refused_wherever_it_stands(tmp_path):
    path = xlsx(tmp_path / "book.xlsx", "B3", "=AVERAGE($B$2:B2)", 0.125)
    assert mentions(refusal(read, dataset=path), "row 3", "average")


def test_a_workbook_is_read_under_another_formats_name(tmp_path):
    assert read(dataset=xlsx(tmp_path / "book.xls", "C3", "=1")).rows_read == 3


def ods(path, third_row):
    def text(*cells):
        template = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return "".join(map(template.format, cells))

    rows = [text("y", "pd", "region"), text(0, 0.125, "a"), text(1, 0.25) + third_row, text(0, 0.5)]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Loans">'
            '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ('table:number-rows-spanned="2" office:value-type="float" office:value="7"', ["rows 5 to 6 are merged"]),
        ('table:number-rows-spanned="2" table:number-columns-spanned="0"', ["merged"]),  # as pandas saves an index
        ('table:formula="of:=1+1"', ["row 5", "formula"]),
    ],
)
def test_an_ods_cell_that_would_be_misread_is_refused_where_it_is_used(tmp_path, attributes, words):
    path = ods(tmp_path / "book.ods", f"<table:table-cell {attributes}/>")
    assert mentions(refusal(read, dataset=path, segments="region"), "'region'", *words)
    assert read(dataset=path).column("score") == [0.125, 0.25, 0.5]
