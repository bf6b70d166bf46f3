import io

import openpyxl
import pytest
from losses import recoveries, review_lgd
from render import sample

from validator.render.xlsx import render_workbook


def book(results):
    return openpyxl.load_workbook(io.BytesIO(render_workbook(results)))


def rows(sheet):
    return list(sheet.iter_rows(min_row=3, values_only=True))


def test_a_table_has_every_sample_row_and_column_as_formatted_numbers():
    sheet = book(sample.results())["1 auc deciles"]
    head, *body = rows(sheet)
    assert head == ("Sample", "Rows", "Rate", "lift")
    assert [row[0] for row in body] == ["dev"] * 13 + ["oot"] * 13
    assert body[2] == ("dev", 1002, pytest.approx(0.2 / 3, rel=1e-14), 2.5)
    assert [cell.number_format for cell in sheet[4][1:]] == ["#,##0", "0.00%", "General"]


def test_summary_findings_checks_and_values():
    sheets = book(sample.results())
    assert sheets.sheetnames == [
        "Summary",
        "Findings",
        "Reviews",
        "Checks",
        "Values",
        "Tables",
        "1 auc deciles",
        "2 segments grid",
    ]
    assert rows(sheets["Summary"])[1:3] == [("Verdict", "Warn", None), ("Verdict before overrides", "Fail", None)]
    assert rows(sheets["Findings"])[1][:2] == ("SEG-1", "Medium")
    overridden = rows(sheets["Checks"])[3]
    assert (overridden[3], *overridden[-3:]) == ("Fail", "Warn", "A recalibration is under way", "Model Risk Committee")
    assert ("Auc", "auc", "oot", "auc", 0.7812) in rows(sheets["Values"])


@pytest.mark.parametrize("label", ["=1+1", "{=A1}", "@SUM(A1)", "https://example.org", "007", "<r>a & b</r>", "東京"])
def test_a_label_stays_text(label):
    sheets = book(sample.results(label))
    cell = sheets["2 segments grid"]["B4"]
    assert (cell.value.strip(), cell.data_type, cell.hyperlink) == (label, "s", None)
    assert not [cell for sheet in sheets for row in sheet for cell in row if cell.data_type == "f"]


def test_earlier_reviews_and_changed_thresholds_are_in_the_workbook():
    results = sample.results()
    sheets, (change, *_) = book(results), results.changes.thresholds
    assert ("Threshold changed", None, f"{change.key}: was {change.before}, now {change.after}") in rows(
        sheets["Summary"]
    )
    values = [past.figure.value for review in results.changes.reviews for past in review.figures]
    assert [row[4] for row in rows(sheets["Reviews"])[1:]] == values != []


def test_an_lgd_s_workbook_names_no_auc_or_brier_score():
    results = review_lgd(recoveries(300), segments="region", challenger="rival")
    book = openpyxl.load_workbook(io.BytesIO(render_workbook(results)))
    texts = {cell for sheet in book for row in sheet.values for cell in row if isinstance(cell, str)}
    assert {"concordance_status", "challenger_concordance", "mse_difference"} <= texts
    assert not [text for text in texts if {"auc", "brier"} & set(text.split("_"))]
