import hashlib
import sqlite3
from contextlib import closing
from datetime import date
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from sources.helpers import mentions, read, refusal

from validator.sources.formats import workbook

ROWS = 70  # more than a reader takes at once when parts are small
BOOK = pl.DataFrame(
    {
        "Y": [n % 3 // 2 for n in range(ROWS)],
        "PD": [None if n == 5 else n / 128 for n in range(ROWS)],
        "Region": [["Nord", "Süd", None][n % 3] for n in range(ROWS)],
        "Opened": [date(2025, n % 12 + 1, 28) for n in range(ROWS)],
        "Band": [float(n % 4) for n in range(ROWS)],
    }
)
CONFIG = {"segments": ["region", "band"], "date": "opened"}


def dated(frame):
    return frame.to_pandas().assign(Opened=frame["Opened"].to_list())


def write_xls(path):
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="dd/mm/yyyy")
    sheet = book.add_sheet("Loans")
    for line, row in enumerate([BOOK.columns, *BOOK.rows()]):
        for position, cell in enumerate(row):
            sheet.write(line, position, cell, *[day] * isinstance(cell, date))
    book.save(path)


WRITERS = {
    "xls": write_xls,
    "parquet.gzip": lambda path: BOOK.write_parquet(path, compression="gzip"),
    "csv": BOOK.write_csv,
    "parquet": BOOK.write_parquet,
    "xlsx": BOOK.write_excel,
    "sav": lambda path: pyreadstat.write_sav(dated(BOOK), path),
    "dta": lambda path: pyreadstat.write_dta(dated(BOOK.fill_null("")), path),
    "xpt": lambda path: pyreadstat.write_xport(dated(BOOK), path),
}


def assert_is_the_book(got):
    kept = [n for n in range(ROWS) if n != 5]
    assert got.column("outcome") == [n % 3 == 2 for n in kept]
    assert got.column("score") == [n / 128 for n in kept]
    assert got.column("segments", "region") == [["Nord", "Süd", "(missing)"][n % 3] for n in kept]
    assert got.column("segments", "band") == [str(n % 4) for n in kept]
    assert got.column("period") == [f"2025-{n % 12 + 1:02d}" for n in kept]
    assert got.excluded() == {"missing score": 1}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_file_format_gives_the_same_rows(tmp_path, small_parts, suffix):
    path = tmp_path / f"book[1].{suffix}"
    WRITERS[suffix](path)
    got = read(dataset=path, **CONFIG)
    assert_is_the_book(got)
    assert (got.records[0].name, got.records[0].sha256) == (path.name, hashlib.sha256(path.read_bytes()).hexdigest())


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "xls", "sav", "dta", "xpt", "sas7bdat"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    path.write_bytes(bytes(range(256)) * 4)
    assert mentions(refusal(read, dataset=path), path.name, "cannot be read")


FRAMES = {
    "polars": lambda: BOOK,
    "lazy": BOOK.lazy,
    "arrow": BOOK.to_arrow,
    "pandas": BOOK.to_pandas,
    "pandas objects": lambda: BOOK.to_pandas().astype(object),
    "pandas nullable": lambda: BOOK.to_pandas().convert_dtypes(),
    "pandas categories": lambda: BOOK.to_pandas().astype("category"),
    "pandas sparse": lambda: BOOK.to_pandas().astype({"PD": "Sparse[float]"}),
    "pandas index": lambda: BOOK.to_pandas().set_index(["Opened", "Region"]),
    "booleans and enums": lambda: BOOK.cast({"Y": pl.Boolean, "Region": pl.Categorical, "PD": pl.Float32}),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_gives_the_same_rows(small_parts, kind):
    assert_is_the_book(read(FRAMES[kind](), **CONFIG))


def test_a_frame_is_identified_by_its_values():
    def digest(frame):
        return read(frame, **CONFIG).records[0].sha256

    assert digest(BOOK) == digest(BOOK.to_pandas()) != digest(BOOK.with_columns(Region=pl.lit("Nord")))


def test_data_that_is_not_a_table_or_has_no_sample():
    assert "not list" in refusal(read, [1, 2])
    assert "lists or records" in refusal(read, BOOK.with_columns(PD=pl.concat_list("PD")))
    assert "Did you mean 'holdout'?" in refusal(read, {"holdot": BOOK}, samples={"holdout": {}})
    assert "'b' has no data" in refusal(read, {"a": BOOK}, samples={"a": {}, "b": {}})
    assert "unused" in refusal(read, BOOK, samples={"a": "a.csv"})


def test_a_parquet_folder_has_its_partition_columns(tmp_path):
    for folder, score in (("year=2024/s=a%20b", 0.25), ("year=2025/s=__HIVE_DEFAULT_PARTITION__", 1), ("_tmp", 0)):
        (tmp_path / folder).mkdir(parents=True)
        pl.DataFrame({"y": [1], "pd": [score]}).write_parquet(tmp_path / folder / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    got = read(dataset=tmp_path, segments=["year", "s"])
    assert (got.column("score"), got.column("segments", "year")) == ([0.25, 1], ["2024", "2025"])
    assert got.column("segments", "s") == ["a b", "(missing)"]
    pl.DataFrame({"y": [1, 1], "pd": [0.5, 7]}).write_parquet(tmp_path / "year=2024" / "late.parquet")
    assert "year=2024/late.parquet, row 2" in refusal(read, dataset=tmp_path)

    (tmp_path / "_delta_log").mkdir()
    for path in (tmp_path, tmp_path / "year=2024", tmp_path / "year=2024" / "late.parquet"):
        assert "Delta" in refusal(read, dataset=path)


@pytest.fixture
def excel(tmp_path):
    """Writes sheets from cell B3, lets `edit` change the last, and reads the workbook."""

    def write_and_read(sheets, edit=lambda sheet: None, sheet=None, **config):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                page = book.add_worksheet(name)
                for number, row in enumerate(rows, 2):
                    page.write_row(number, 1, row)
            edit(page)
        return read(dataset={"path": tmp_path / "book.xlsx", "sheet": sheet}, **config)

    return write_and_read


TABLE = [["Retail book"], [], ["region", "y", "pd"], ["a", 0, 0.125], [], ["b", True, "0,25"], ["c", "1", 0.5]]


def test_the_sheet_and_header_are_those_with_the_columns(excel):
    got = excel({"Notes": [["pd", "is a probability"]], "Empty": [], "Data": TABLE})
    assert (got.column("outcome"), got.column("score")) == ([False, True, True], [0.125, 0.25, 0.5])
    assert got.notes[0] == "Sheet 'Data', header on row 5"
    assert mentions(refusal(excel, {"2024": TABLE, "2025": TABLE}), "'2024' and '2025'", "dataset.sheet")
    assert excel({"2024": TABLE, "Latest": TABLE[:4]}, sheet="latest").rows_read == 1
    assert "Did you mean 'Data'?" in refusal(excel, {"Data": TABLE}, sheet="Dta")


def test_a_true_number_among_text_with_decimal_commas_is_not_a_thousand(excel):
    rows = [["y", "pd", "x"], [0, 0.1, 1.234], [1, 0.2, "2,5"], [1, 0.2, "1.234"]]
    assert excel({"Data": rows}, features="x").column("features", "x") == [1.234, 2.5, 1234]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda sheet: sheet.write_formula("D6", "=1/0", None, "#DIV/0!"), ["row 6", "'pd'", "#DIV/0!"]),
        (lambda sheet: sheet.write_row("B11", ["Grand Total", 1, 0.3]), ["row 11", "total"]),
        (lambda sheet: sheet.merge_range("B8:B9", "b"), ["rows 8 to 9", "merged"]),
        (lambda sheet: sheet.write_row("B1048576", ["z", 1, 0.3]), ["1,048,576", "cut off"]),
        (lambda sheet: sheet.write_row("B65536", ["z", 1, 0.3]), ["65,536", "cut off"]),
    ],
)
def test_a_sheet_that_would_be_misread_is_refused(excel, edit, words):
    assert mentions(refusal(excel, {"Data": TABLE}, edit, segments="region"), "book.xlsx", "'Data'", *words)


def test_a_workbook_past_the_unpacked_limit_is_refused(excel, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 1000)
    assert "unpacks to more than 1,000 bytes" in refusal(excel, {"Data": TABLE})


@pytest.mark.parametrize(("suffix", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)])
@pytest.mark.parametrize("event", ["bad", 2])
def test_value_labels_are_shown_and_either_spelling_matches(tmp_path, suffix, write, event):
    frame = pd.DataFrame({"y": [1, 2, 1], "pd": 0.5, "home": [1, 2, 2], "age": [30, 40, 99]})
    labels = {"y": {1: "Good", 2: "Bad"}, "home": {1: "Own", 2: "Rent"}, "age": {99: "99 or more"}}
    write(frame, tmp_path / f"a.{suffix}", variable_value_labels=labels)
    got = read(dataset=tmp_path / f"a.{suffix}", target={"column": "y", "event": event}, features=["home", "age"])
    assert got.column("outcome") == [False, True, False]
    assert got.column("features", "home") == ["Own", "Rent", "Rent"]
    assert got.column("features", "age") == [30, 40, 99]
    assert "The event is 2 (Bad)" in got.notes


def test_a_sas_catalog_labels_the_variables_that_have_its_formats(tmp_path, monkeypatch):
    frame = pd.DataFrame({"y": [0, 1], "pd": 0.5, "home": [1, 2]})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", variable_format={"home": "TENURE8."})
    dataset = {"path": tmp_path / "a.xpt", "catalog": tmp_path / "formats.sas7bcat"}
    assert "no file" in refusal(read, dataset=dataset)
    dataset["catalog"].touch()  # only SAS writes a real one
    catalog = SimpleNamespace(value_labels={"TENURE": {1.0: "Own", 2.0: "Rent"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    assert read(dataset=dataset, segments="home").column("segments", "home") == ["Own", "Rent"]


def test_a_factor_of_zeros_and_ones_saved_as_codes_is_read_by_its_labels(tmp_path):
    frame = pd.DataFrame({"y": [1, 2], "pd": 0.5, "month": [780, 791]})
    labels = {"y": {1: "0", 2: "1"}}
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels=labels, variable_format={"month": "%tm"})
    got = read(dataset=tmp_path / "a.dta", date="month")
    assert (got.column("outcome"), got.column("period")) == ([False, True], ["2025-01", "2025-12"])


@pytest.fixture
def query(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "secret.db")) as connection:
        dated(BOOK).astype({"Opened": str}).to_sql("book", connection, index=False)
    monkeypatch.setenv("BOOK_URL", f"sqlite:///{tmp_path}/secret.db")
    return lambda sql, **config: read(dataset={"sql": sql, "url_env": "BOOK_URL"}, **config)


def test_a_query_is_identified_by_its_rows_in_any_order(query, small_parts):
    got = query("select * from book", **CONFIG)
    assert_is_the_book(got)
    assert "secret" not in got.records[0].model_dump_json()
    digests = [query(f"select * from book {rest}", **CONFIG).records[0].sha256 for rest in ("order by y", "limit 9")]
    assert got.records[0].sha256 == digests[0] != digests[1]


def test_a_query_cannot_write_and_its_faults_are_plain(query, monkeypatch, tmp_path):
    assert "readonly" in refusal(query, "delete from book returning *")
    assert "no such table: loans" in refusal(query, "select * from loans")
    assert "no rows" in refusal(query, "select * from book where y = 7")
    for url in ("user:hunter2@host/db", "postgresql://user:hunter@2@host/db", f"sqlite:///{tmp_path}/hunter2.db", ""):
        monkeypatch.setenv("BOOK_URL", url)
        message = refusal(query, "select 1")
        assert "BOOK_URL" in message
        assert "hunter" not in message
