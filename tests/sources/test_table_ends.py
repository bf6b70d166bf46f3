"""Headers, footers and summary rows, which a CSV and a sheet treat alike."""

import csv
import random
from pathlib import Path

import pytest
import xlsxwriter
import yaml
from sources.helpers import mentions, read, refusal

from validator.config.dataset import Dataset
from validator.sources.formats import open_table
from validator.sources.proposal import propose

NAMES = ["loan", "y", "pd", "grade", "income"]
LOANS = [[1001 + n, n % 5 // 4, (n + 1) / 64, ["Good", "Average"][n % 2], 20_000 + 7 * n] for n in range(40)]


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path):
    def write(rows):
        path = tmp_path / f"loans.{request.param}"
        if request.param == "csv":
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        else:
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return write


def all_columns(path, **options):
    """As `init` opens a file."""
    return next(open_table(Dataset(path=str(path), **options), Path(), {}).parts()).read(())


@pytest.mark.parametrize(
    "summary",
    [
        ["", 1, 0.32, "", ""],
        ["", 1, 0.32, "", 20_136],
        ["Average", 0, 0.32, "", 20_136],
        ["", 1, 0.32, "Portfolio mean", 20_136],
        ["Total (40 loans)", 1, 0.32, "-", 20_136],
        ["Max", 1, 0.625, "", ""],
        ["max", 1, 0.625, "Good", 20_273],
        ["Highest PD", 1, 0.625, "", 20_273],
        ["Höchstwert", 1, 0.625, "Good", 20_273],
        ["", 0, 0.18, "Std. dev.", 82],
    ],
)
def test_a_summary_row_is_refused_at_either_end(save, summary):
    below = save([NAMES, *LOANS, [], summary, ["Source: the risk system"]])
    assert mentions(refusal(read, dataset=below), " 43", "total or an average")
    assert mentions(refusal(read, dataset=save([NAMES, summary, *LOANS])), " 2", "total or an average")


@pytest.mark.parametrize("label", ["Min", "MAX:", "Count", "Std", "StDev", "Standard deviation", "Variance"])
@pytest.mark.parametrize("first_cell", [lambda n: f"L-{n}", lambda n: "AB"[n % 2], lambda n: f"2025-01-{n % 28 + 1}"])
def test_a_statistic_is_no_loan_whatever_the_first_column_holds(save, label, first_cell):
    loans = [[first_cell(n), *loan[1:3]] for n, loan in enumerate(LOANS)]
    assert mentions(refusal(read, dataset=save([NAMES[:3], *loans, [label, 1, 0.5]])), " 42", "summary")


def test_a_block_of_statistics_is_refused(save):
    labels = ["count", "mean", "std", "min", "25%", "50%", "75%", "max"]  # as pandas describes a table
    assert "summary" in refusal(read, dataset=save([NAMES, *LOANS, *([label, 1, 0.5, "", 9] for label in labels)]))


def test_a_sparse_row_is_a_summary_only_below_the_table(save):
    sparse = [40, 1, 0.32, "", ""]
    assert "total or an average" in refusal(read, dataset=save([NAMES, *LOANS, sparse]))
    assert read(dataset=save([NAMES, sparse, *LOANS])).rows_read == 41


@pytest.mark.parametrize(
    "loan", [[1041, 1, 0.5, "", ""], [1041, 1, 0.5, "Average", ""], ["", 1, 0.5, "Good", 9], ["NA", 1, 0.5, "Good", 9]]
)
def test_a_loan_with_blank_cells_is_no_summary(save, loan):
    assert read(dataset=save([NAMES, loan, *LOANS, loan])).rows_read == 42


@pytest.mark.parametrize("line", [["----"] * 5, ["-", "", "%", "", "(EUR)"]])
def test_dashes_or_units_below_the_names_are_passed_over(save, line):
    got = read(dataset=save([["Retail book"], NAMES, line, *LOANS]))
    assert got.rows_read == 40
    assert got.notes[0].endswith(" 2")  # the header's own line


def test_notes_below_the_table_are_passed_over_and_counted(save):
    got = read(dataset=save([NAMES, *LOANS, [], ["Total amount funded: 800000"], ["Source: risk"]]))
    assert (got.rows_read, got.excluded()) == (40, {})
    assert any(note.startswith("2 ") and "notes below the table" in note for note in got.notes)


def test_a_table_with_no_header_is_said_to_have_none(save):
    path = save([["Retail book, March 2025"], *LOANS])
    borrowed = {"target": "0", "score": "0.015625"}  # the first loan's cells, as column names
    for message in (refusal(read, dataset=path), refusal(read, dataset=path, **borrowed), refusal(all_columns, path)):
        assert mentions(message, "no header", "dataset.columns")
        assert not any(cell in message for cell in ("1001", "Good", "0.015625"))


def test_rows_that_are_all_alike_are_data_and_years_are_names(save):
    assert "no header" in refusal(all_columns, save([["rent", "bad"]] * 120 + [["own", "good"]]))
    assert all_columns(save([[2023, 2024, 2025], *[[n, 7, 9] for n in range(20)]])).height == 20


def test_the_config_can_name_the_columns(save):
    for above in ([NAMES], [["Retail book for March"]], []):
        path = save([*above, *LOANS])
        assert read(dataset={"path": path, "columns": NAMES}).column("score") == [loan[2] for loan in LOANS]
        assert (all_columns(path, columns=NAMES).columns, all_columns(path, columns=NAMES).height) == (NAMES, 40)
    assert "5 columns, but dataset.columns names 4" in refusal(read, dataset={"path": path, "columns": NAMES[1:]})


def test_only_a_csv_or_a_sheet_takes_names(tmp_path):
    (tmp_path / "loans.parquet").touch()
    for place in ({"path": tmp_path / "loans.parquet"}, {"table": "risk.loans"}):
        assert "names its own" in refusal(read, dataset={**place, "columns": NAMES})


def test_init_proposes_a_config_that_names_the_columns(save):
    path = save(LOANS)
    assert "no header" in refusal(propose, path)
    config = yaml.safe_load(propose(path, None, ["loan", " default", "pd", "grade", "income"]))
    assert config["dataset"]["columns"] == ["loan", "default", "pd", "grade", "income"]
    got = read(**{key: config[key] for key in ("dataset", "target", "score")})
    assert got.column("outcome") == [bool(loan[1]) for loan in LOANS]


KINDS = [
    lambda rng: rng.randrange(2),
    lambda rng: round(rng.random(), 4),
    lambda rng: rng.randrange(10**6),
    lambda rng: f"ACC{rng.randrange(10**6)}",
    lambda rng: rng.choice(["own", "rent", "lives with parents"]),
    lambda rng: f"2025-{rng.randint(1, 12):02d}-15",
    lambda rng: "".join(rng.choices("abcdefgh", k=8)).title(),
    lambda rng: rng.choice([1.5, 2.25, 30, "NA", ""] * 8 + ["unknown"]),
]


@pytest.mark.parametrize("seed", range(25))
def test_a_header_is_told_from_a_row_whatever_the_columns_hold(save, seed):
    rng = random.Random(seed)
    kinds = [KINDS[0], KINDS[1], *rng.choices(KINDS, k=rng.randrange(6))]
    rows = [[kind(rng) for kind in kinds] for _ in range(rng.randrange(12, 130))]
    names = ["default", "pd", *rng.sample(["x1", "own", "2024", "Date opened", "% used", "id"], len(kinds) - 2)]
    assert all_columns(save([names, *rows])).columns == names
    assert "no header" in refusal(all_columns, save(rows))
