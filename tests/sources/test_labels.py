"""What all the samples' labels together decide: their spelling, and whether they are identifiers."""

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, book, cells, keyed, result, review, sentences
from sources.helpers import mentions, refusal

from validator.batches.rows import STAND_IN
from validator.config.load import load
from validator.engines.labels import LabelEngine
from validator.engines.local import LocalEngine
from validator.sources import open_sources


def loaded(data, **settings):
    """Each sample's rows, batch by batch, and the notes on each data set."""
    job = load({"target": "y", "score": "pd"} | settings, {}, has_data=True)
    with LocalEngine(open_sources(job, data)) as local:
        engine = LabelEngine(local, job.config)
        notes = [record.notes for record in engine.load()]
        return {sample: engine.run(lambda batch: [batch.rows], sample) for sample in job.config.samples}, notes


def texts(batches, pick):
    """A name's stand-in is given as the pool that it is shown in."""
    levels = [pick(rows).levels[code] for rows in batches for code in pick(rows).codes]
    return ["(other)" if level.startswith(STAND_IN) else level for level in levels]


def loans(**columns):
    return pd.DataFrame(columns).assign(y=0, pd=0.5)


def grades(cells, **settings):
    return texts(loaded(loans(g=cells), **{"grade": "g"} | settings)[0]["validation"], lambda rows: rows.grade)


@pytest.mark.parametrize("seed", range(3))
def test_the_commonest_spelling_is_shown_in_every_part_and_file(small_parts, seed):
    cells = np.random.default_rng(seed).permutation(["WEB"] * 9 + ["web"] * 3 + ["Shop", "SHOP"])
    data = {"a": loans(s=cells), "b": loans(s=["Web"] * 10), "c": loans(s=["Shop"])}
    samples, notes = loaded(data, segments="s", samples={name: {} for name in data})
    assert sorted(texts(samples["a"], lambda rows: rows.segments["s"])) == ["Shop"] * 2 + ["Web"] * 12
    assert ["letter case" in " ".join(said) for said in notes] == [True, False, False]


def test_a_review_of_mixed_case_is_that_of_the_clean_book():
    clean = book(900)
    mixed = clean.copy()
    for column, change in (("region", str.upper), ("housing", str.title), ("grade", str.lower)):
        mixed.loc[::3, column] = clean.loc[::3, column].map(change)
    mixed["previous"] = clean["previous"].where(clean.index % 4 > 0, clean["previous"].str.lower())
    settings = {"segments": "region", "features": ["x1", "housing"], "id": "id"}
    settings["grade"] = {"column": "grade", "previous": "previous"}
    got = review(mixed, **settings)
    assert got.checks == review(clean, **settings).checks
    counts = {level: row["n"] for level, row in keyed(result(got, "segments"), "segments", "level").items()}
    assert counts == clean["region"].value_counts().to_dict()


def test_wide_letters_and_a_closing_full_stop_are_spellings_too():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "Good")
    assert grades(["Good", "Good", wide, "good.", "1.", "1"]) == ["Good"] * 4 + ["1.", "1"]


def test_a_lone_total_among_the_loans_is_refused():
    assert "marks one row as a total" in refusal(grades, ["A", "A", "A total", "B", "B"])
    assert grades(["A", "Total", "Total", "B"]) == ["A", "Total", "Total", "B"]


def test_ratings_that_differ_in_case_are_not_merged_unasked():
    cells = ["AA", "Aa", "AA"]
    assert mentions(refusal(grades, cells), "'AA' and 'Aa'", "case_sensitive")
    assert grades(cells, case_sensitive="g") == cells
    assert grades(cells, grade={"column": "g", "order": ["AA", "Aa"]}) == cells
    assert "not in grade.order" in refusal(grades, ["aa"], grade={"column": "g", "order": ["AA", "Aa"]})
    assert grades(cells, grade={"column": "g", "order": ["AA"]}) == ["AA"] * 3


def test_a_case_sensitive_column_is_so_in_where_too():
    only = {"validation": {"where": {"g": "b"}}}
    assert grades(["b", "B", "B"], samples=only) == ["B"] * 3
    assert grades(["b", "B", "B"], samples=only, case_sensitive="G") == ["b"]
    assert "is not a segment" in refusal(grades, ["b"], case_sensitive="h")


NAMED = book(120).assign(name=[f"Roe {n}" for n in range(120)], w=1.5, n=12)
MONTHS = pd.concat([NAMED.assign(month=f"2025-{m:02d}", pd=NAMED["pd"] / m) for m in range(1, 7)])
COUNTS = {"events": "y", "trials": "n"}


@pytest.mark.parametrize("use", ["segments", "grade", "features"])
@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (NAMED, {}),
        (NAMED, {"weight": {"column": "w", "kind": "sampling"}}),
        (NAMED, {"weight": {"column": "n", "kind": "frequency"}}),
        (NAMED, {"target": COUNTS}),
        (NAMED.assign(n=500), {"target": COUNTS, "id": "id"}),
        (pd.concat([NAMED] * 6), {}),
        (MONTHS, {"id": "id"}),
        (MONTHS, {"date": "month"}),
        (MONTHS, {"samples": {"january": {"where": {"month": "2025-01"}}}}),
        (pd.concat([NAMED, book(900, 2).assign(name=None)]), {}),
    ],
)
def test_names_are_refused_however_the_rows_repeat(data, settings, use):
    message = refusal(loaded, data, **settings | {use: "name"})
    assert mentions(message, "'name'", f"`{use}`", "identifier")
    assert "Roe" not in message


DEALERS = book(720).assign(name=[f"dealer {n % 120}" for n in range(720)])
POOLS = pd.concat([NAMED.assign(y=0, n=900), NAMED.assign(y=1, n=20)])


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (DEALERS, EXACT),
        (DEALERS, {"id": "id"}),
        (DEALERS, {"date": "month", **EXACT}),
        (NAMED.assign(n=500), {"target": COUNTS}),
        (MONTHS.assign(n=500), {"target": COUNTS, "date": "month"}),
        (POOLS, {"weight": {"column": "n", "kind": "frequency"}}),
    ],
)
def test_many_small_groups_are_not_taken_for_names(data, settings):
    samples, _ = loaded(data, segments="name", **settings)
    assert len(set(texts(samples["validation"], lambda rows: rows.segments["name"]))) == 120


def test_without_id_values_that_could_each_be_one_borrower_s_are_pooled():
    data = pd.concat([MONTHS, book(2500, 2).assign(name="Head office")], ignore_index=True)
    data.loc[0, "name"] = "ROE 0"
    results = review(data.rename(columns={"name": "payer"}), segments="payer", features=["payer", "x1"])
    assert not [text for text in sentences(results) if "roe" in text.lower()]
    assert sorted(cells(result(results, "segments"), "segments", "n")) == [720, 2500]
    assert mentions(results.inputs[0].notes[-1], "'payer'", "pooled", "id")


@pytest.mark.parametrize(("column", "values"), [("name", 1), ("CustomerID", 1), ("dealer_name", 120)])
def test_however_many_rows_they_have_where_the_column_is_called_as_an_identifier(column, values):
    data = book(4320).assign(**{column: [*NAMED.name] * 36})
    samples, _ = loaded(data, segments=column)
    assert len(set(texts(samples["validation"], lambda rows: rows.segments[column]))) == values


def history(values, borrowers_each=1, drift=0.5, months=30):
    """A panel with no `id`, in which each borrower's score moves about a level of their own."""
    rng = np.random.default_rng(0)
    borrower = np.repeat(np.arange(values * borrowers_each), months)
    risk = 1 / (1 + np.exp(3 - rng.normal(size=len(borrower))[borrower] + rng.normal(0, drift, len(borrower))))
    month = [f"{2020 + k % months // 12}-{k % months % 12 + 1:02}" for k in range(len(borrower))]
    return pd.DataFrame({"y": rng.binomial(1, risk), "pd": risk, "month": month, "party": borrower % values})


def as_text(data, pattern="P{}"):
    return data.assign(party=data.party.map(pattern.format))


@pytest.mark.parametrize(
    ("data", "settings", "shown"),
    [
        (as_text(history(60)), {}, 1),
        (as_text(history(60, drift=0)).assign(y=lambda rows: rows.party.str.endswith("7") * 1), {}, 1),
        (as_text(history(60, 8), "Roe {} Ltd."), {}, 1),
        (as_text(history(12), "Roe {} S.A."), {}, 1),
        (as_text(history(20)), {"date": "month"}, 1),
        (DEALERS.rename(columns={"name": "party"}), {}, 1),  # each has few enough rows to be one borrower
        (as_text(history(60, 8)), {}, 60),  # branches
        (as_text(history(6, 20), "Bank {} Ltd"), {}, 1),
        (as_text(history(60, drift=0)), {}, 60),  # pools with one PD each
        (as_text(history(60).assign(party=lambda rows: (rows.pd.rank().astype(int) - 1) // 30)), {}, 60),  # bands of it
    ],
)
def test_borrowers_with_many_rows_are_told_from_groups_by_their_scores_outcomes_and_names(data, settings, shown):
    samples, _ = loaded(data, segments="party", **settings)
    assert len(set(texts(samples["validation"], lambda rows: rows.segments["party"]))) == shown


def shown_of(values, column="party", **settings):
    """Twelve rows to each value, and a borrower to each row."""
    data = pd.DataFrame({column: np.repeat(values, 12)})
    data = data.assign(y=data.index % 2, pd=0.1 + data.index % 12 / 100, key=data.index, w=2)
    samples, _ = loaded(data, segments=column, **settings)
    return set(texts(samples["validation"], lambda rows: rows.segments[column]))


@pytest.mark.parametrize("name", ["Roe Ltd", "Roe, Inc.", "Roe GmbH", "Mrs Roe", "roe@example.com"])
def test_a_single_value_that_reads_as_a_name_is_not_printed(name):
    assert shown_of([name, "retail", "corporate"]) == {"(other)", "retail", "corporate"}


def test_names_are_pooled_under_a_heading_of_names_and_where_rows_are_counted():
    assert shown_of(["Ann Roe", "Bo Doe"], "CustomerName") == {"(other)"}
    assert shown_of(["Roe Ltd", "retail"], weight={"column": "w", "kind": "frequency"}) == {"(other)", "retail"}


@pytest.mark.parametrize(
    ("values", "column", "settings"),
    [
        (["Roe Ltd", "Doe plc"], "party", {"id": "key"}),
        (["Roe Ltd", "Doe plc"], "party", {"privacy": 1}),
        (["Private limited", "Sole trader"], "legal_form", {}),
        (["Denver, CO", "Calgary AB"], "city", {}),
        (["new", "existing"], "customer", {}),
        (["gold", "silver"], "card_name", {}),
    ],
)
def test_values_that_are_no_borrower_s_name_are_printed(values, column, settings):
    assert shown_of(values, column, **settings) == set(values)


def groups(values, rows_each):
    """Of unrelated borrowers, with much the same PD in each group, as where the model takes it as an input."""
    return as_text(history(values, months=rows_each)).assign(
        month=lambda rows: "2025-0" + (rows.index % 6 + 1).astype(str)
    )


@pytest.mark.parametrize(
    ("data", "column", "settings"),
    [
        (groups(60, 200), "party", {}),
        (groups(60, 30), "party", {"date": "month"}),
        (groups(60, 30), "IndustryCode", {}),
        (as_text(history(60), "Motors {} Ltd"), "dealer_name", {}),
        (as_text(history(6, months=700)), "party", {}),
        (
            groups(7, 40).assign(month=lambda rows: 2005 + rows.index % 20),
            "party",
            {"date": {"column": "month", "period": "year"}},
        ),
    ],
)
def test_groups_that_explain_the_scores_are_kept_by_their_sizes_or_their_heading(data, column, settings):
    samples, _ = loaded(data.rename(columns={"party": column}), segments=column, **settings)
    assert set(texts(samples["validation"], lambda rows: rows.segments[column])) == set(data.party)
