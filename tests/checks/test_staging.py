"""Staging, against counts by hand."""

import numpy as np
import pandas as pd
import pytest
from lifetimes import lifetime, loans
from reviews import causes, cells, checked, result, review, sentences
from scipy.stats import binom
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportions_ztest

from validator import DataError


def staged(*stages):
    """Rows from (stage, defaults, accounts, balance of each)."""
    rows = [
        {"stage": stage and str(stage), "y": int(k < defaults), "pd": (defaults + 1) / (n + 2), "balance": balance}
        for stage, defaults, n, balance in stages
        for k in range(n)
    ]
    return pd.DataFrame(rows)


BOOK = staged((1, 18, 900, 100), (2, 22, 100, 300), (3, 15, 20, 50))


def test_the_share_in_stage_2_and_the_defaults_that_it_caught():
    one = checked("staging", BOOK, stage="stage", exposure="balance")
    assert one.status == "pass"
    assert one.values == pytest.approx(
        {
            "stage_2_share": 0.1,
            "caught": 0.55,
            "stage_1_rate": 0.02,
            "stage_2_rate": 0.22,
            "stage_2_exposure_share": 30_000 / 120_000,
            "caught_exposure": 6600 / 8400,
            "p_value": proportions_ztest([22, 18], [100, 900], alternative="larger")[1],
        }
    )
    assert cells(one, "stages", "rate") == pytest.approx([0.02, 0.22])
    assert cells(one, "stages", "exposure") == [90_000, 30_000]
    assert one.summary.startswith("Stage 2 holds 10.0% of the performing book and caught 55.0% of its defaults.")


def test_stage_3_is_left_out_and_counted_whatever_its_other_cells_hold():
    performing = BOOK[BOOK.stage != "3"].assign(grade="A")
    impaired = pd.DataFrame(
        {"stage": "Stage 3", "y": [1, None] * 200, "pd": [0.99, 100] * 200, "grade": "D", "balance": 7}
    )
    grade = {"column": "grade", "order": ["A"]}
    results = review(pd.concat([performing, impaired]), stage="stage", grade=grade, exposure="balance")
    assert result(results, "auc").values["auc"] == pytest.approx(roc_auc_score(performing.y, performing.pd))
    quality = result(results, "data_quality")
    steps = {row["reason"]: row["rows"] for row in quality.tables["waterfall"]}
    assert steps == {"read": 1400, "stage 3 at the start": 400, "used": 1000}
    assert (quality.status, results.samples[0].population_only, results.samples[0].exposure) == ("pass", 0, 120_000)


def test_stage_3_is_left_out_of_a_table_of_counts():
    table = pd.DataFrame({"stage": [1, 2, 3], "d": [18, 22, 50], "n": [900, 100, 50], "pd": [0.02, 0.2, 0.99]})
    results = review(table, target={"events": "d", "trials": "n"}, stage="stage")
    assert (results.samples[0].observations, results.samples[0].events) == (1000, 40)
    assert cells(result(results, "data_quality"), "exclusions", "weight") == [50]


def test_stages_are_read_however_they_are_written():
    written = BOOK.assign(stage=np.where(BOOK.index % 2, "Stage ", "s") + BOOK.stage)
    assert checked("staging", written, stage="stage").tables == checked("staging", BOOK, stage="stage").tables
    with pytest.raises(DataError, match="is not a stage"):
        review(BOOK.assign(stage=BOOK.stage.replace("3", "4")), stage="stage")


@pytest.mark.parametrize("stages", [[(1, 90, 900, 1), (2, 9, 100, 1)], [(1, 90, 900, 1)]])
def test_a_stage_2_that_is_no_riskier_or_is_empty_warns_even_under_strict(stages):
    results = review(staged(*stages), stage="stage", policy="strict")
    assert result(results, "staging").status == "warn"
    assert "STAGING" in causes(results)


def test_few_defaults_are_inconclusive():
    assert checked("staging", staged((1, 3, 900, 1), (2, 1, 100, 1)), stage="stage").status == "inconclusive"


def test_a_small_stage_is_not_told_apart_even_as_a_segment():
    results = review(staged((1, 18, 900, 1), (2, 22, 100, 1), ("POCI", 2, 3, 1)), stage="stage", segments=["stage"])
    assert cells(result(results, "staging"), "stages", "n") == [900, 103]
    assert cells(result(results, "segments"), "segments", "n") == [900, 103]
    lone = checked("staging", staged((1, 18, 900, 1), (2, 2, 3, 1)), stage="stage")
    assert (lone.status, lone.tables) == ("pass", {})  # two of three against 2% is no chance
    beside_poci = checked("staging", staged((1, 18, 900, 1), (2, 1, 3, 1), ("POCI", 40, 50, 1)), stage="stage")
    assert "stage_2_rate" not in beside_poci.values


def test_rows_without_a_stage_are_a_limitation():
    results = review(staged((1, 10, 500, 1), (2, 20, 100, 1), (None, 40, 400, 1)), stage="stage")
    assert any("40.0% of the observations have no stage" in text for text in sentences(results))


NEXT = {"column": "stage", "next": "later"}


def moved(book):
    """Defaults end in stage 3, and every fourth of the others in stage 1, or else where it was."""
    return book.assign(later=np.where(book.y == 1, "3", np.where(book.index % 4, book.stage, "1")))


def test_transfers_by_hand():
    book = moved(staged((1, 20, 900, 1), (2, 20, 100, 1)))
    book.loc[100:199, "later"] = None
    one = checked("stage_transfers", book, stage=NEXT)
    keys = ("to_stage_1", "to_stage_2", "to_stage_3", "left")
    assert [[row[key] for key in keys] for row in one.tables["transfers"]] == [[780, 0, 20, 100], [20, 60, 20, 0]]
    assert one.status == "pass"
    assert one.summary == (
        "50.0% of defaults came directly from stage 1. Of the accounts in stage 2, 20.0% returned to stage 1."
    )
    assert one.values["p_value"] == pytest.approx(binom.sf(19, 40, 0.9))


def test_a_year_in_which_stage_2_caught_nearly_nothing_is_found_though_the_whole_hides_it():
    years = {"2007": staged((1, 353, 3000, 1), (2, 4, 30, 1)), "2008": staged((1, 300, 3000, 1), (2, 400, 900, 1))}
    book = pd.concat([moved(rows).assign(year=year) for year, rows in years.items()])
    results = review(book, stage=NEXT, date={"column": "year", "period": "year"})
    one = result(results, "stage_transfers")
    assert cells(one, "periods", "direct_share") == pytest.approx([353 / 357, 300 / 700])
    assert cells(one, "periods", "status") == ["warn", "pass"]
    assert "Stage 2 misses nearly all defaults in 2007" in [finding.title for finding in results.findings]


def test_a_periods_few_accounts_in_stage_2_are_not_told_apart():
    years = {"2007": staged((1, 30, 300, 1), (2, 2, 3, 1)), "2008": staged((1, 30, 300, 1), (2, 40, 90, 1))}
    book = pd.concat([moved(rows).assign(year=year) for year, rows in years.items()])
    one = checked("stage_transfers", book, stage=NEXT, date={"column": "year", "period": "year"})
    assert cells(one, "periods", "direct_share") == cells(one, "periods", "return_share") == [None, None]
    assert one.values["direct_share"] == pytest.approx(60 / 102)


def test_a_lifetime_pds_stages_are_judged_at_its_shortest_horizon():
    book = loans(3000, year=2018).assign(stage=lambda book: np.where(book.pd_12 > 0.05, 2, 1), later=1, owed=100)
    results = lifetime(book, stage=NEXT, exposure="owed")
    early = book[(book.status == "default") & (book.months <= 12)]
    assert result(results, "staging").values["caught"] == pytest.approx((early.stage == 2).mean())
    assert result(results, "stage_transfers").values["direct_share"] == pytest.approx((early.stage == 1).mean())
