import polars as pl
import pytest
from sources.helpers import mentions, read_job, refusal

from validator.config.load import load
from validator.sources.proposal import propose

ROWS = 80
OUTCOMES = [int(n % 5 == 0) for n in range(ROWS)]


def proposed(path):
    """The proposal's text and settings. It must also read its own data as it stands."""
    text = propose(path)
    (path.parent / "config.yaml").write_text(text, encoding="utf-8")
    job = load(path.parent / "config.yaml", {})
    assert read_job(job).records
    return text, job.config


def test_a_scored_book_with_a_title_and_decimal_commas(tmp_path):
    frame = pl.DataFrame(
        {
            "Loan ID": [f"ACC{n}" for n in range(ROWS)],
            "Sample": ["train", "test"] * (ROWS // 2),
            "DefaultFlag": OUTCOMES,
            "PD_12m": [n / 100 for n in range(ROWS)],
            "Rating": list("ABCD") * (ROWS // 4),
            "Region": ["N", "S"] * (ROWS // 2),
            "Snapshot": [f"28.{n % 12 + 1:02d}.2025" for n in range(ROWS)],
            "Income": [1000.5 + n for n in range(ROWS)],
        }
    )
    (tmp_path / "a.csv").write_text("Retail book, 2025\n\n" + frame.write_csv(separator=";", decimal_comma=True))
    text, config = proposed(tmp_path / "a.csv")
    assert (config.target.column, config.score.column, config.score.kind) == ("DefaultFlag", "PD_12m", "probability")
    assert (config.id, config.grade.column, config.date.column) == ("Loan ID", "Rating", "Snapshot")
    assert {name: sample.role for name, sample in config.samples.items()} == {
        "train": "development",
        "test": "validation",
    }
    assert config.segments == ["Region"]
    assert "#   - Income" in text
    assert "ACC" not in text
    assert all("CONFIRM" in line for line in text.splitlines() if line.startswith(("target:", "score:")))


def test_without_a_score_the_features_are_fitted_and_odd_names_survive(tmp_path):
    names = ["age: years", "#loans", "null", 'say "a, b"', "東京"]
    frame = pl.DataFrame({name: range(ROWS) for name in names} | {"Class": [["Good", "Bad"][y] for y in OUTCOMES]})
    frame.write_excel(tmp_path / "my book #1.xlsx")
    config = proposed(tmp_path / "my book #1.xlsx")[1]
    assert (config.score, config.target.event) == (None, ["Bad"])
    assert [feature.column for feature in config.features] == names


@pytest.mark.parametrize(
    ("scores", "kind"), [([500 + n for n in range(ROWS)], "points"), ([n / 4 for n in range(ROWS)], "percent")]
)
def test_the_kind_of_score_follows_its_range(tmp_path, scores, kind):
    pl.DataFrame({"bad": OUTCOMES, "score": scores, "tags": [[1]] * ROWS}).write_parquet(tmp_path / "a.parquet")
    assert proposed(tmp_path / "a.parquet")[1].score.kind == kind


def test_a_table_of_counts(tmp_path):
    (tmp_path / "a.csv").write_text("grade,pd,obligors,defaults\nA,0.01,900,8\nB,0.05,400,22\nC,0.2,70,15\n")
    target = proposed(tmp_path / "a.csv")[1].target
    assert (target.events, target.trials) == ("defaults", "obligors")


def test_a_file_without_rows_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("y,pd\n")
    assert "no rows" in refusal(propose, tmp_path / "a.csv")


def cycle(*values):
    return [values[n % len(values)] for n in range(ROWS)]


def saved(tmp_path, columns):
    pl.DataFrame({"income": range(ROWS)} | columns).write_csv(tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("columns", "column", "event"),
    [
        ({"loan_status": OUTCOMES, "term": cycle(36, 60)}, "loan_status", []),
        ({"default_on_file": cycle("Y", "N"), "loan_status": OUTCOMES}, "loan_status", []),
        ({"default": cycle("no", "yes"), "y": cycle("no", "no", "yes")}, "y", ["yes"]),
        ({"Attrition_Flag": cycle("Existing", "Attrited"), "Gender": cycle("F", "M")}, "Attrition_Flag", ["Attrited"]),
        ({"state": cycle("default", "non-default"), "marital_status": cycle("M", "S")}, "state", ["default"]),
    ],
)
def test_the_outcome_is_known_by_its_name_or_its_values(tmp_path, columns, column, event):
    target = proposed(saved(tmp_path, columns))[1].target
    assert (target.column, target.event) == (column, event)


def test_a_loans_states_are_sorted_into_events_and_the_rest(tmp_path):
    states = cycle("Current", "Current", "Fully Paid", "Charged Off", "Default")
    target = proposed(saved(tmp_path, {"loan_status": states, "term": cycle(36, 60)}))[1].target
    assert sorted(target.event) == ["Charged Off", "Default"]
    assert (target.non_event, target.indeterminate) == (["Fully Paid"], ["Current"])


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"Gender": cycle("F", "M")}, "two values: Gender"),
        ({"default_12m": OUTCOMES, "default_24m": OUTCOMES}, "default_12m and default_24m each"),
        ({}, "no column has just two values"),
    ],
)
def test_an_outcome_that_nothing_marks_is_not_guessed(tmp_path, columns, names):
    text = propose(saved(tmp_path, columns))
    assert mentions(text, "Cannot tell", names, "target: COLUMN")


def test_no_rare_value_is_printed(tmp_path):
    stray = ["Jane Roe", *cycle("good", "bad")[1:]]
    text = propose(saved(tmp_path, {"outcome": stray, "sample": stray, "name": [f"Roe {n}" for n in range(ROWS)]}))
    assert "event: bad" in text
    assert "Roe" not in text


def test_a_sample_beyond_the_first_rows_and_a_previous_grade_are_proposed(tmp_path, monkeypatch):
    monkeypatch.setattr("validator.sources.proposal.PREVIEW_ROWS", 40)
    grades = list("ABCD") * (ROWS // 4)
    frame = pl.DataFrame({"default": OUTCOMES, "pd": [n / 100 for n in range(ROWS)], "prev_grade": grades[::-1]})
    frame.with_columns(grade=pl.Series(grades), sample=pl.Series(["dev"] * 60 + ["oot"] * 20)).write_csv(
        tmp_path / "a.csv"
    )
    _, config = proposed(tmp_path / "a.csv")
    assert {name: sample.role for name, sample in config.samples.items()} == {"dev": "development", "oot": "validation"}
    assert (config.grade.column, config.grade.previous) == ("grade", "prev_grade")


def test_day_numbers_are_offered_as_the_date_and_not_as_a_feature(tmp_path):
    lines = [f"{row % 2},{45700 + row},{row}" for row in range(60)]
    (tmp_path / "loans.csv").write_text("\n".join(["default,opened,age", *lines]))
    config = propose(tmp_path / "loans.csv")
    assert "# date: opened" in config and "dataset.date_format" in config
    assert "- age" in config and "- opened" not in config
