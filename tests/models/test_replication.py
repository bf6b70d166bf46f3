"""The data's scores against the model's: the counts, the tolerance and the likely cause."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from given_models import CARD, POINTS, SCALING, applicants, points_of, probability_of, saved
from reviews import SAMPLES, causes, checked, pair, result, review, sentences
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from validator.cli import main

DATA = applicants()
SOME = DATA.index % 20 == 0


def with_points(tmp_path, points, data=DATA, **config):
    return checked("replication", data.assign(points=points), score=POINTS, model=saved(tmp_path), **config)


def with_pd(tmp_path, scores, **config):
    return checked("replication", DATA.assign(pd=scores), model=saved(tmp_path, scaling=SCALING), **config)


def rescored(**changed):
    return 500 + points_of(DATA.assign(**changed)).sum(axis=1)


@pytest.mark.parametrize(("wrong", "status"), [(0, "pass"), (2, "warn"), (3, "fail")])
def test_every_line_counts_whatever_its_outcome_or_weight(tmp_path, wrong, status):
    data = DATA.assign(y=DATA.y.mask(DATA.index == 0), w=np.where(DATA.index == 1, 0, 3))
    found = with_points(tmp_path, DATA.points + (DATA.index < wrong), data, weight={"column": "w", "kind": "frequency"})
    assert (found.status, found.values["compared"], found.values["differing"]) == (status, 2000, wrong)


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (DATA.points + 40, "the base points: the score is higher by 40 points"),
        (DATA.points - 7 * (DATA.age >= 45), "one bin: they have age in “45 and over”, and the score is lower by 7"),
        (DATA.points - 5 * DATA.ratio.isna(), "missing values: ratio is missing in those rows"),
        (rescored(ratio=DATA.ratio.fillna(0)), "fills missing numbers with zero"),
        (rescored(age=DATA.age - 0.5), "closes its bins on the other side: they lie on an edge, of age."),
        (rescored(ratio=DATA.ratio + 0.0045), "rounded bin edges: they lie within rounding of an edge, of ratio."),
        (rescored(age=DATA.age - 0.4, ratio=DATA.ratio + 0.0045), "of an edge, most often of age."),
        (DATA.points.clip(upper=570), "a floor, a cap or a fallback: they all score 570"),
        (DATA.points + 25 * SOME, "an adjustment after scoring: in all of them the score is higher by 25"),
        (-DATA.points, "sign reversed"),
        (DATA.points.mask(SOME), "an exclusion or a failed run"),
        (DATA.points.sample(frac=1, random_state=1).to_numpy(), "No single bin, constant or common mistake"),
    ],
)
def test_the_likely_cause_of_a_gap_in_points(tmp_path, points, words):
    found = with_points(tmp_path, points)
    assert found.values["differing"] == (points != DATA.points).sum()
    assert words in found.summary


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (1 - DATA.pd, "one minus the model's probability"),
        (expit(DATA.pd), "as if it were a margin"),
        (expit(logit(DATA.pd) + 0.3).round(5), "higher by 0.3 in log-odds"),
        (DATA.pd * 0.9, "0.9 times the model's"),
        (expit(1.002 * logit(DATA.pd)), "rounded points or coefficients"),
    ],
)
def test_the_likely_cause_of_a_gap_in_probability(tmp_path, scores, words):
    assert words in with_pd(tmp_path, scores).summary


def test_one_rounded_edge_names_its_characteristic(tmp_path):
    data = DATA.assign(ratio=DATA.ratio.round(2))
    true_edge = rescored(ratio=data.ratio.mask(data.ratio.between(0.25, 0.254), 0))
    summary = with_points(tmp_path, true_edge, data).summary
    assert "rounded bin edges" in summary and summary.endswith("on an edge, of ratio.")


def test_a_coefficient_for_a_level_that_no_row_has_is_a_finding(tmp_path):
    model = saved(tmp_path, "term,coefficient\nIntercept,-2\nhome[T.own],-1\nhome[T.Rent],0.5\n")
    results = review(DATA, score=None, model=model)
    assert result(results, "replication").status == "warn"
    assert "REPLICATION" in causes(results)
    assert "do not occur in the data: home (“Rent”)" in result(results, "replication").summary
    retired = pair(DATA.replace({"home": {"rent": "Rent"}}), DATA[DATA.home != "rent"])
    assert checked("replication", retired, score=None, model=model, samples=SAMPLES).status == "info"


def test_a_characteristic_whose_levels_all_fall_to_else_is_a_finding(tmp_path):
    card = CARD.replace("home,own", "home,OWN").replace('"rent, free"', "else")
    assert checked("replication", DATA, score=None, model=saved(tmp_path, card)).status == "warn"


def test_the_tolerance_is_half_the_last_digit(tmp_path):
    for scores, tolerance in ((DATA.pd, 1e-6), (DATA.pd.astype("float32"), 1e-6), (DATA.pd.round(4), 5.1e-5)):
        found = with_pd(tmp_path, scores)
        assert (found.status, found.values["tolerance"]) == ("pass", pytest.approx(tolerance))
    assert with_pd(tmp_path, DATA.pd.round(4) + 1e-4 * SOME).values["differing"] == SOME.sum()
    percent = {"column": "pd", "kind": "percent"}
    assert with_pd(tmp_path, (100 * DATA.pd).round(2), score=percent).status == "pass"


def test_a_card_rounded_after_scoring_is_allowed_half_a_digit_a_line(tmp_path):
    assert with_points(tmp_path, DATA.points + 1.23456789).values["tolerance"] == pytest.approx(2, abs=0.002)
    assert with_points(tmp_path, DATA.points + 1).status == "fail"
    strict = saved(tmp_path, tolerance=0)
    assert checked("replication", DATA.assign(points=DATA.points + 0.1), score=POINTS, model=strict).status == "fail"


def test_changes_of_grade_and_cut_off_are_counted(tmp_path):
    points = DATA.points + 25 * SOME
    data = DATA.assign(grade=np.where(points >= 550, "A", "B"))
    regraded = ((points >= 550) != (DATA.points >= 550)).sum()
    crossing = ((points <= 520) != (DATA.points <= 520)).sum()
    summary = with_points(tmp_path, points, data, grade="grade", cutoffs=[520]).summary
    assert f"{regraded} would change grade and {crossing} would cross a cut-off" in summary


def test_a_value_with_no_bin_is_counted_and_named_only_if_common(tmp_path):
    data = DATA.assign(home=DATA.home.mask(DATA.index < 10, "OWN").mask(DATA.index < 2, "castle"))
    results = review(data, score=POINTS, model=saved(tmp_path))
    found = result(results, "replication")
    assert (found.values["differing"], found.values["cause"]) == (10, "no_bin")
    assert found.notes == [
        "Values that fit no bin or level of the model leave their rows unscored: home (10 rows: “OWN”)."
    ]
    assert not any("castle" in text for text in sentences(results))


def test_no_cause_tells_of_a_few_borrowers(tmp_path):
    old = DATA.index.isin(DATA.index[DATA.age >= 45][:8])
    points = DATA.points + 12.345 * old
    assert "too few" not in with_points(tmp_path, points).summary
    found = with_points(tmp_path, points, DATA.assign(id=np.where(old, -1, DATA.index)), id="id")
    assert "too few for a cause to be named" in found.summary
    assert found.values["largest_gap"] == 12


def test_with_no_score_the_models_own_are_validated(tmp_path):
    data = DATA.assign(home=DATA.home.mask(DATA.index < 10, "boat"), rival=probability_of(DATA.points + DATA.age))
    model = saved(tmp_path, scaling=SCALING)
    results = review(data.drop(columns=["pd", "points"]), score=None, model=model, cutoffs=[520], challenger="rival")
    assert result(results, "auc").values["auc"] == pytest.approx(roc_auc_score(DATA.y[10:], DATA.pd[10:]))
    assert result(results, "calibration_level").status == "pass"
    assert (result(results, "replication").status, result(results, "replication").values) == ("info", {"unscored": 10})
    assert [feature["column"] for feature in results.config["features"]] == ["age", "ratio", "home"]
    assert "score" not in results.config
    assert "implementation" in results.limitations[-1]


def test_replication_changes_the_limitation_and_raises_a_finding(tmp_path):
    data = pair(DATA, applicants(seed=2).eval("points = points + 1"))
    results = review(data, score=POINTS, model=saved(tmp_path), samples=SAMPLES)
    assert (results.verdict, causes(results)[0]) == ("fail", "REPLICATION")
    assert "implementation" not in " ".join(results.limitations)


@pytest.mark.parametrize("score", ["score: {column: points, kind: points, higher: safer}", ""])
def test_the_models_hash_is_in_the_manifest_the_digest_and_the_rerun(tmp_path, capsys, monkeypatch, score):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv", index=False)
    saved(tmp_path)
    (tmp_path / "review.yaml").write_text(f"dataset: data.csv\ntarget: y\nmodel: {{file: card.csv}}\n{score}")

    def run(folder):
        main(["run", "review.yaml", "--out", folder, "--format", "json"])
        return (json.loads((tmp_path / folder / name).read_text()) for name in ("manifest.json", "results.json"))

    manifest, before = run("first")
    assert manifest["inputs"][-1]["sha256"] == hashlib.sha256(CARD.encode()).hexdigest()
    assert main(["verify", "first", "--rerun"]) == 0
    saved(tmp_path, CARD + "\n")
    assert main(["verify", "first", "--rerun"]) != 0
    assert "changed: input card.csv" in "".join(capsys.readouterr())
    _, after = run("second")
    assert before["checks"] == after["checks"] and before["digest"] != after["digest"]


def test_a_development_sample_that_differs_is_noted_where_it_will_be_read(tmp_path):
    data = pair(DATA.eval("points = points + 1"), applicants(500, seed=2))
    found = checked("replication", data, score=POINTS, model=saved(tmp_path), samples=SAMPLES)
    assert (found.status, found.notes) == ("pass", ["In dev, 2,000 of 2,000 scores differ."])


@pytest.mark.parametrize("score", [POINTS, None])
def test_a_book_without_outcomes(tmp_path, score):
    data = pair(DATA, applicants(seed=2, older=8)).drop(columns="y")
    results = review(data, target=None, score=score, model=saved(tmp_path), samples=SAMPLES)
    assert result(results, "replication").status == ("pass" if score else "info")
    assert {row["rate"] for row in result(results, "scorecard_bins").tables["bins"]} == {None}
    assert f"moves the {'log-odds' if score else 'points of risk'} most" in result(results, "importance").summary


def test_a_table_of_counts_is_compared_line_by_line(tmp_path):
    lines = DATA.groupby(["age", "home", "points"], as_index=False).agg(
        ratio=("ratio", "first"), bad=("y", "sum"), n=("y", "size")
    )
    results = review(lines, target={"events": "bad", "trials": "n"}, score=POINTS, model=saved(tmp_path))
    found = result(results, "replication")
    assert (found.status, found.values["compared"]) == ("pass", len(lines))
    assert result(results, "importance").values["auc"] == pytest.approx(roc_auc_score(DATA.y, DATA.pd), abs=0.01)


def test_inputs_are_matched_whatever_the_letter_case_of_their_names(tmp_path):
    features = [{"column": "AGE", "risk": "falls"}]
    results = review(
        DATA.rename(columns=str.title), score=POINTS, model=saved(tmp_path), features=features, segments="HOME"
    )
    assert [result(results, check).status for check in ("replication", "monotonicity")] == ["pass", "pass"]


@pytest.mark.parametrize("score", [POINTS, None])
def test_a_panel_is_compared_on_the_lines_that_start_a_window(tmp_path, score):
    accounts = DATA.head(400).assign(id=range(400), points=DATA.points[:400] + 25 * SOME[:400])
    months = pd.period_range("2023-01", periods=13, freq="M").astype(str)
    panel = pd.concat(accounts.assign(month=month, late=accounts.y * (k > 0)) for k, month in enumerate(months))
    target = {"in_default": "late", "window": 12, "snapshots": "month"}
    results = review(panel, target=target, id="id", date="month", score=score, model=saved(tmp_path))
    performing = panel[panel.late == 0]
    expected = {"compared": len(performing), "differing": (performing.id % 20 == 0).sum()} if score else {"unscored": 0}
    assert expected.items() <= result(results, "replication").values.items()
    assert result(results, "importance").values["auc"] == pytest.approx(roc_auc_score(accounts.y, accounts.pd))
