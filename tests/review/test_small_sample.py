"""A sample of a few borrowers is judged, and its amounts are not published."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from losses import recoveries, review_lgd
from pytest import approx
from reviews import EXACT, causes, frame, result, review

import validator

LOANS = frame(
    y=[0.8312, 0.5124, 0.3136, 0.7748],
    pd=[0.4123, 0.1123, 0.2123, 0.3123],
    rival=[0.1, 0.2, 0.4, 0.3],
    owed=[123_457, 110_000, 90_000, 130_000],
    pool=[*"ABAB"],
    line="auto",
    month="2025-01-01",
    id=[*"abcd"],
)
LGD = {
    "model": {"type": "lgd"},
    "exposure": "owed",
    "grade": "pool",
    "segments": ["line"],
    "date": "month",
    "challenger": ["rival"],
}
PANEL = pd.concat([LOANS.assign(month=f"2025-{month:02}-01") for month in range(1, 13)])


def test_no_format_gives_the_loss_the_estimate_or_the_balance_of_a_lone_loan(tmp_path):
    report = validator.validate({"target": "y", "score": "pd", **LGD}, data=LOANS[:1])
    report.write(tmp_path / "pack", formats=["json", "html", "xlsx"])
    with zipfile.ZipFile(next((tmp_path / "pack").glob("*.xlsx"))) as workbook:
        text = "".join(workbook.read(name).decode() for name in workbook.namelist() if name.endswith(".xml"))
    text += (tmp_path / "pack/results.json").read_text() + (tmp_path / "pack/report.html").read_text()
    told = ["0.8312", "83.1%", "0.4123", "41.2%", "0.4189", "41.9 p", "123457", "123,457"]
    assert [figure for figure in told if figure in text] == []
    assert "amounts are suppressed, as they would identify a few borrowers. The setting privacy: 1" in text


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (LOANS, {}),
        (PANEL, {"id": "id"}),
        (LOANS.assign(w=2.5), {"weight": {"column": "w", "kind": "frequency"}}),
        (LOANS.assign(w=100), {"weight": {"column": "w", "kind": "sampling"}}),
        (LOANS, {"model": {"type": "amount"}, "exposure": None}),
    ],
    ids=["rows", "borrowers", "fractional weights", "sampling weights", "an amount"],
)
def test_only_counts_and_ranks_of_four_borrowers_are_shown(data, settings):
    results = review(data, **LGD | settings)
    (sample,) = results.samples
    assert (sample.rows_used, sample.mean_actual, sample.mean_predicted, sample.exposure) == (
        len(data),
        None,
        None,
        None,
    )
    shown = {one.id for one in results.checks if one.values or one.tables or one.charts or one.figure}
    assert shown - {"identifiers", "psi", "grade_stability"} == {"data_quality", "concordance", "gauc"}
    assert result(results, "gauc").tables == {}
    assert "60.8%" not in results.model_dump_json()  # 2.432 / 4


def test_a_small_sample_is_ranked_and_judged_as_it_is_without_privacy():
    hidden, shown = (review(PANEL, model={"type": "lgd"}, id="id", date="month", **more) for more in ({}, EXACT))
    assert result(hidden, "concordance").values["concordance"] == approx(5 / 6)  # only b and c are out of order
    assert result(hidden, "mean_test").status == result(shown, "mean_test").status != "not_assessed"
    assert (hidden.verdict, causes(hidden)) == (shown.verdict, causes(shown))
    assert shown.samples[0].mean_actual == approx(0.608)


def test_five_loans_are_enough():
    results = review(pd.concat([LOANS, LOANS[:1].assign(y=0.568)]), **LGD)
    assert results.samples[0].mean_actual == result(results, "mean_test").values["mean_actual"] == approx(0.6)


def test_a_small_sample_of_a_pd_keeps_its_count_of_defaults_and_not_its_exposure():
    results = review(LOANS.assign(y=[1, 0, 0, 1]), exposure="owed")
    assert (results.samples[0].events, results.samples[0].exposure) == (2, None)
    assert "453457" not in results.model_dump_json().replace(",", "")


def test_two_blank_dates_cost_only_the_sample_that_holds_them():
    data = recoveries(600)
    data.loc[:1, "month"] = None
    split = sorted(data.month.dropna())[300]
    data["half"] = np.where(data.month.isna(), "none", np.where(data.month.fillna("") < split, "early", "late"))
    samples = {
        "dev": {"where": {"half": "early"}, "role": "development"},
        "oot": {"where": {"half": "late"}},
        "all": {},
    }
    means = {sample.name: sample.mean_actual for sample in review_lgd(data, samples=samples).samples}
    by_half = data.groupby("half").y.mean()
    assert means == {"dev": approx(by_half["early"]), "oot": approx(by_half["late"]), "all": None}
