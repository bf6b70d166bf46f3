import csv as csv_module
import gzip
import hashlib
import io
import subprocess
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sources.helpers import mentions, read, refusal

from validator.config.load import load
from validator.errors import DataError
from validator.sources import open_sources
from validator.sources.formats import delimited

CLEAN = "y,pd,region\n0,0.1,Nord\n1,0.25,Süd\n0,0.5,Nord\n"
FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "title rows": 'sep=,\nRetail book, "final"\n\n' + CLEAN,
    "header in capitals, padded": CLEAN.replace("y,pd,region", " Y ,PD,Region "),
    "spaces after separators": CLEAN.replace(",", ", "),
    "quotes after spaces": 'y, pd, region\n0, "0.1", "Nord"\n1, "0.25", "Süd"\n0, "0.5", "Nord"\n',
    "empty rows": CLEAN.replace("\n", "\n\n") + ',,\n , , \n"","",""\n   \n',
    "separator ends every line": CLEAN.replace("\n", ",\n"),
    "separator ends the rows": CLEAN.replace("d\n", "d,\n"),
    "separator ends the header": CLEAN.replace("region", "region,"),
    "quoted decimal commas": 'y,pd,region\n0,"0,1",Nord\n1,"0,25",Süd\n0,"0,5",Nord\n',
    "percent signs": "y,pd,region\n0,10%,Nord\n1,25 %,Süd\n0,50.0%,Nord\n",
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "notes with newlines": 'y,note,pd,region\n0,"a\n1,b,0.9,c",0.1,Nord\n1,"x, ""y""",0.25,Süd\n0,,0.5,Nord\n',
    "an address as wide as a row": 'y,pd,region,note\n0,0.1,Nord,"a\nb, c, 4, d"\n1,0.25,Süd,\n0,0.5,Nord,\n',
    "spaces": CLEAN.replace(",", " "),
    "Ctrl-Z": CLEAN + "\x1a",
    "Ctrl-Z on the last line": CLEAN.rstrip() + "\x1a\r\n",
    "footer lines": CLEAN + "\n\nTotal amount funded in policy code 1: 4600000\nSource: risk",
    "padded footer": CLEAN + "Extracted on 3 March 2025,,\n",
    "SQL Server's count": CLEAN + "\n(3 rows affected)\n",
    "psql's count": CLEAN + "(3 rows)\n",
    "R's row names": '"y" "pd" "region"\n"1" 0 0.1 "Nord"\n"2" 1 0.25 "Süd"\n"7" 0 0.5 "Nord"\n',
    "stray quotes": 'y,note,pd,region\n0,5" disk,0.1,Nord\n1,a,0.25,Süd\n0,3" disk,0.5,Nord\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_rows(csv, form):
    got = csv(FORMS[form], segments="region")
    assert got.column("outcome") == [False, True, False]
    assert got.column("score") == [0.1, 0.25, 0.5]
    assert got.column("segments", "region") == ["Nord", "Süd", "Nord"]
    assert got.rows_read == 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named_and_refused_when_not(csv, encoding):
    content = CLEAN.encode(encoding)
    assert csv(content, {"encoding": encoding}, segments="region").column("segments", "region")[1] == "Süd"
    assert "dataset.encoding" in refusal(csv, content)


def test_a_gzipped_file_is_identified_by_its_own_bytes(csv):
    content = gzip.compress(CLEAN.encode())
    got = csv(content, name="loans.csv.gz")
    assert got.column("score") == [0.1, 0.25, 0.5]
    record = got.records[0]
    assert (record.name, record.size) == ("loans.csv.gz", len(content))
    assert record.sha256 == hashlib.sha256(content).hexdigest()
    assert "incomplete" in refusal(csv, content[:-9], name="loans.csv.gz")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0,0.1,a,b\n1,0.2,a\n", ["line 3", "3 cells where 4"]),
        ("0,0.1,a,b\n1,0,2,a,b\n", ["line 3", "5 cells where 4"]),
        ("0,0.1,a,b\n1,0,2,a,b\n0,0.1,a\n", ["line 3", "5 cells"]),  # the two would add up
        ("0,0.1,a,b\n1,0,2,a,\n", ["line 3", "5 cells"]),
        ('0,0.1,"a\nb",c\n\n1,0.2\n', ["line 5", "2 cells"]),
        ('0,0.1,a,b\n1,0.2,"a,b\n0,0.1,a,b\n', ["line 3", "quote"]),
        ("0,0.1,a,b\nLoans outside the policy\n0,0.1,a,b\n", ["line 3", "note"]),
        ("0,0.1,a,b\n1;0.2;New York City;b\n", ["line 3", "1 cell"]),
        ("0,0.1,a,b\nMary Ann Sm", ["line 3", "cut off"]),
        ('0,0.1,a,"Big deal\n1,0.2,a,b\n0,0.3,a,screen 55"\n', ["line 2", "line 4", "stray quotes"]),
        ('0,0.1,"a,b\n1,0.2,a,b"\n', ["line 2", "stray quotes"]),
        ('0,0.1,",b\n1,0.2,",b\n', ["line 2", "line 3", "stray quotes"]),  # ditto marks
        ('0,0.1,"a\nb",c\n\n,,,\n1,oops,a,b\n', ["line 6", "'pd'", "'oops'"]),
        ("0,0.1,a,b\n1,0.2,a,b\n,,Total,\n\n", ["line 4", "total"]),
        ("", ["no rows"]),
    ],
)
def test_a_fault_is_refused_with_its_line(csv, rows, words):
    assert mentions(refusal(csv, "y,pd,unused,other\n" + rows), "loans.csv", *words)


def test_lines_are_counted_across_parts(csv, small_parts):
    rows = '0,0.1,"two\nlines"\n' * 40
    assert csv("title\ny,pd,note\n" + rows).rows_read == 40
    assert "line 83" in refusal(csv, "title\ny,pd,note\n" + rows + "1,x,a\n" + rows)


def test_a_row_with_only_unused_cells_is_an_exclusion_not_an_empty_row(csv):
    got = csv("id,y,pd\n1,0,0.1\n2,,\n,,\n")
    assert (got.rows_read, got.excluded()) == (2, {"missing outcome": 1})


CELLS = st.text('ab,;"\n ', max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=20), st.sampled_from(",;"), st.booleans())
def test_whatever_the_csv_module_writes_is_read_back(csv, small_parts, cells, separator, quote_all):
    text = io.StringIO()
    quoting = csv_module.QUOTE_ALL if quote_all else csv_module.QUOTE_MINIMAL
    writer = csv_module.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("label", "y", "pd", "note"), *((a, 1, n / 32, b) for n, (a, b) in enumerate(cells))])
    got = csv(text.getvalue(), segments="label")
    assert got.column("score") == [n / 32 for n in range(len(cells))]
    assert got.column("segments", "label") == [label.strip() or "(missing)" for label, _ in cells]


def test_missing_columns_are_all_named(csv):
    message = refusal(csv, "default,pd,region\n0,0.1,a\n", target="defualt", segments="zone")
    assert mentions(message, "'defualt'", "Did you mean 'default'?", "'zone'", "`segments`")


def test_a_file_without_a_header_does_not_have_its_first_row_printed(csv):
    assert "ACC1234" not in refusal(csv, "ACC1234,0,0.1\nACC1235,1,0.2\n")


def test_a_repeated_name_is_refused_unless_its_case_tells_it_apart(csv):
    assert "columns 2 and 3" in refusal(csv, "y,pd,pd\n0,0.1,0.2\n")
    assert csv("y,PD,pd\n0,0.1,0.2\n").column("score") == [0.2]


def test_a_name_that_polars_would_take_for_a_pattern_is_a_plain_name(csv):
    got = csv("y,*,other\n1,10%,5\n", score="*")
    assert (got.column("outcome"), got.column("score")) == ([True], [0.1])


def test_a_file_that_is_absent_empty_or_of_another_kind(csv, tmp_path):
    assert "empty" in refusal(csv, "")
    assert "Did you mean 'loans.csv'?" in refusal(read, dataset=tmp_path / "loan.csv")
    assert ".7z files are not read" in refusal(csv, "7z", name="loans.7z")
    assert "write.csv" in refusal(csv, b"\x1f\x8b\0", name="loans.RData")
    assert "Spark" in refusal(read, dataset={"table": "risk.loans"})


def test_a_file_with_as_many_lines_as_excel_allows_is_refused(csv, monkeypatch):
    monkeypatch.setattr(delimited, "EXCEL_ROWS", 4)
    assert "Excel cuts" in refusal(csv, CLEAN)
    assert csv(CLEAN + "\n").rows_read == 3


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(CLEAN)
    (source,) = open_sources(load({"dataset": path, "target": "y", "score": "pd"}, {}))
    for part in source.parts():
        part()
    path.write_text(CLEAN + "1,0.9,Nord\n")
    assert "changed while" in refusal(source.record)


def test_reading_a_csv_loads_neither_pandas_nor_pyarrow(tmp_path):
    (tmp_path / "a.csv").write_text("y,pd,d,id\n0,10%,2025-01-01,1\n\n1,NA,2025-02-01,2\n")
    program = """
import sys
from validator.config.load import load
job = load({"dataset": "a.csv", "target": "y", "score": "pd", "date": "d", "id": "id"}, {})
assert not {"numpy", "polars"} & set(sys.modules)
from validator.sources import open_sources
[part() for part in open_sources(job)[0].parts()]
assert not {"pandas", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_row_taken_for_the_header_is_not_shown(csv):
    with pytest.raises(DataError, match="first 100 rows") as refused:
        csv("L0099812,y,0.2\nL0099813,n,0.1\n")
    assert "L00998" not in str(refused.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,y,pd\n0,17,0,0.1\n1,18,1,0.2\n2,19,0,0.3\n", "row names"),
        ("y   pd\n0  0.1\n1 0.25\n", "lined up with spaces"),
    ],
)
def test_an_ambiguous_layout_is_refused_with_its_cause(csv, content, cause):
    assert cause in refusal(csv, content)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in members:
            archive.writestr(name, CLEAN)
    return content.getvalue()


def test_a_zip_of_one_csv_is_read(csv):
    content = zipped(["data/loans.csv", "__MACOSX/data/._loans.csv"])
    got = csv(content, name="loans.zip")
    assert got.column("score") == [0.1, 0.25, 0.5]
    assert got.records[0].sha256 == hashlib.sha256(content).hexdigest()
    assert "incomplete" in refusal(csv, content[:-30], name="loans.zip")
    assert "2 files" in refusal(csv, zipped(["train.csv", "test.csv"]), name="loans.zip")
    assert "a .xlsx file" in refusal(csv, zipped(["loans.xlsx"]), name="loans.zip")


def test_text_under_a_workbooks_name_is_read_and_a_web_page_is_refused(csv):
    assert csv(CLEAN.replace(",", "\t"), name="loans.xls").column("score") == [0.1, 0.25, 0.5]
    assert csv(CLEAN.encode("utf-16"), {"encoding": "utf-16"}, name="loans.xls").rows_read == 3
    assert "HTML" in refusal(csv, "\ufeff\n<table><tr><td>y</td></tr></table>", name="loans.xls")
