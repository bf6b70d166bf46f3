"""A provision against its losses: by hand, against SciPy's distributions, and for what it could give away."""

import numpy as np
import pandas as pd
import pytest
import yaml
from provisions import ECL, PARTS, provided
from pytest import approx
from reviews import EXACT, causes, cells, keyed, result, review, sentences
from scipy import stats

from validator import ConfigError, DataError, validate
from validator.provisions.stats import LossBands
from validator.sources.proposal import propose
from validator.text import money

BOOK = pd.concat([provided(6000), provided(6000, 2024, seed=2)], ignore_index=True)
BARE = {"model": {"type": "ecl"}, "target": "loss", "score": "ecl"}


def provision(data, **config):
    return review(data, **ECL | config)


def level(data, **config):
    return result(provision(data, **config), "ecl_backtest")


def figures(results):
    for check in results.checks:
        values = [*check.values.values(), *(v for rows in check.tables.values() for row in rows for v in row.values())]
        values += [y for chart in check.charts for line in chart.series for y in line.y]
        yield from (value for value in values if isinstance(value, int | float))


def losing(book, rows, losses):
    """With these losses on the first of these rows, and none on the others."""
    book = book.copy()
    book.loc[rows, ["default", "loss"]] = 0
    book.loc[book.index[rows][: len(losses)], ["default", "loss"]] = [[1, loss] for loss in losses]
    return book


def test_the_gap_is_split_by_cause():
    book = pd.DataFrame(
        {
            "ead": [1000, 2000, 500],
            "pd": [0.1, 0.2, 0.5],
            "lgd": [0.4, 0.5, 0.2],
            "ecl": [40, 200, 60],  # the last has an overlay of 10
            "default": [0, 1, 1],
            "ead_at_default": [None, 2200, 400],
            "loss": [None, 1500, 0],
        }
    )
    one = level(book, stage=None, **EXACT)
    by_hand = {"pd_effect": -40 + 800 + 50, "ead_effect": 100 - 20, "lgd_effect": 400 - 80, "other_effect": -10}
    assert {key: one.values[key] for key in by_hand} == approx(by_hand)
    assert (one.values["provision"], one.values["losses"]) == (300, 1500)
    assert (
        "difference of +1,200 consists of +810 from the PD, +320 from the LGD, +80 from the exposure and" in one.summary
    )
    assert (one.charts[0].categories, one.charts[0].series[0].y) == (
        ["PD", "LGD", "Exposure", "Other"],
        [810, 320, 80, -10],
    )


@pytest.mark.parametrize("times", [0.7, 1.4])
def test_the_tail_is_the_heavier_of_pearsons_and_the_gammas(times):
    book = BOOK[BOOK.stage == 1].assign(ecl=lambda book: book.ecl * times)
    e, size, loss = book.ecl, book.ead, book.loss
    second, third = (loss**2).sum() / (loss * size).sum(), (loss**3).sum() / (loss * size**2).sum()
    k2, k3 = (e * size * second - e**2).sum(), (e * size**2 * third - 3 * e**2 * size * second + 2 * e**3).sum()

    def tail(side, factor=1):
        mean, variance = factor * e.sum(), factor * k2
        pearson = stats.pearson3(factor * k3 / variance**1.5, mean, variance**0.5)
        gamma = stats.gamma(mean**2 / variance, scale=variance / mean)
        return max(getattr(curve, side)(loss.sum()) for curve in (pearson, gamma))

    values = level(book).values
    assert values["p_value"] == approx(2 * min(tail("cdf"), tail("sf")))
    limits = tail("cdf", values["ratio_limit"]), tail("cdf", values["ratio_high"]), tail("sf", values["ratio_low"])
    assert limits == approx((0.05, 0.025, 0.025), rel=1e-5)


def test_only_stages_whose_provision_is_for_the_window_are_tested():
    one = level(BOOK)
    by_stage = BOOK.groupby("stage")[["ecl", "loss"]].sum()
    assert cells(one, "stages", "provision") == approx([*by_stage.ecl, BOOK.ecl.sum()])
    assert cells(one, "stages", "tested") == [True, False, None]
    assert one.values["ratio"] == approx(by_stage.loss[1] / by_stage.ecl[1])
    assert one.summary.startswith(f"In stage 1, the loss is {money(by_stage.loss[1])} against a provision of")
    short = level(BOOK, stage={"column": "stage", "life": 12})
    assert short.values["ratio"] == approx(BOOK.loss.sum() / BOOK.ecl.sum())
    window = {"target": ECL["target"] | {"window": 36, "as_of": "2028-12"}, "date": "reporting_date"}
    long = level(BOOK, stage={"column": "stage", "life": 36}, **window)
    assert long.values["ratio"] == approx(by_stage.loss[2] / by_stage.ecl[2])
    untested = provision(BOOK.assign(stage=2))
    assert (untested.verdict, "UNCONFIRMED" in causes(untested)) == ("warn", True)


def test_no_losses_have_a_lower_limit_of_nothing():
    """Rounding error in the gamma's tail must not decide it."""
    provisions, ones = np.linspace(100, 900, 200), np.ones(200)
    none_lost = LossBands(60 * ones, 0 * ones, 0 * ones, 0 * ones, provisions, 7 * provisions**2, 0 * ones, ones)
    assert none_lost.limit(0.025, upper=False) / provisions == approx(0, abs=1e-8)


def test_large_errors_that_cancel_are_named_beside_the_pass():
    def headline(book):
        return next(area for area in provision(book).areas if area.id == "calibration").brief

    assert "cancel" not in headline(BOOK)
    assert "but large errors cancel: " in headline(BOOK.assign(pd=BOOK.pd / 2, lgd=BOOK.lgd * 2, ecl=BOOK.ecl * 1.1))


def test_too_low_a_provision_fails_and_too_high_a_one_warns():
    low, high = (provision(BOOK.assign(ecl=BOOK.ecl * times)) for times in (0.5, 2))
    assert (low.verdict, low.findings[0].title) == ("fail", "Provision understates losses in stage 1")
    assert (high.verdict, high.findings[0].title) == ("warn", "Provision overstates losses in stage 1")
    assert not any("compliant" in text for text in sentences(low))


def test_the_ratio_is_the_factor_that_mends_the_level():
    book = provided(50_000)
    short = book.assign(ecl=book.ecl / np.where(book["product"] == "overdraft", 6, 2))
    results = provision(short, **PARTS)
    assert sorted(causes(results)) == ["LEVEL", "SEG-LEVEL-AB0D"]
    assert not any("whole book's recalibration" in finding.action for finding in results.findings)
    mended = level(short.assign(ecl=short.ecl * result(results, "ecl_backtest").values["ratio"]))
    assert (mended.status, mended.values["ratio"]) == ("pass", approx(1))


def test_a_years_losses_can_show_a_lifetime_provision_too_low_but_never_confirm_it():
    second = BOOK[BOOK.stage == 2]
    one = result(provision(BOOK), "ecl_stage_2")
    assert (one.status, one.values["used"]) == ("info", approx(second.loss.sum() / second.ecl.sum()))
    assert "STAGE-2-LEVEL" in causes(provision(BOOK.assign(ecl=BOOK.ecl / np.where(BOOK.stage == 2, 5, 1))))


def test_three_lines_are_enough():
    values = result(review(BOOK, **BARE), "ecl_backtest").values
    assert (values["ratio"], values["pd_effect"]) == (approx(BOOK.loss.sum() / BOOK.ecl.sum()), None)


def test_segments_periods_and_grades_are_of_the_tested_stages():
    book = BOOK.assign(
        ecl=BOOK.ecl / np.where(BOOK["product"] == "overdraft", 3, 1), grade=np.where(BOOK.pd > 0.02, "A", "B")
    )
    results, tested = provision(book, grade="grade", **PARTS), book[book.stage == 1]
    segments = keyed(result(results, "ecl_segments"), "segments", "level")
    for name, rows in tested.groupby("product"):
        assert (segments[name]["losses"], segments[name]["provision"]) == approx((rows.loss.sum(), rows.ecl.sum()))
    assert segments["overdraft"]["status"] == "fail"
    losses, provisions = result(results, "ecl_periods").charts[0].series
    yearly = tested.groupby("reporting_date")
    assert (losses.y, provisions.y) == (approx([*yearly.loss.sum()], 1e-5), approx([*yearly.ecl.sum()], 1e-5))
    assert cells(result(results, "ecl_grades"), "grades", "grade") == ["B", "A"]


def test_frequency_weights_are_repeated_rows_and_a_repeated_borrower_adds_no_evidence():
    book = BOOK[:4000]
    thrice = pd.concat([book] * 3)
    weighted = level(book.assign(w=3), weight={"column": "w", "kind": "frequency"})
    assert weighted.values == approx(level(thrice).values)
    assert level(thrice, id="loan_id").values["ratio_limit"] == approx(level(book).values["ratio_limit"], 1e-3)


def test_one_large_loan_that_performs_neither_raises_an_alarm_nor_hides_the_rest():
    book = BOOK[BOOK.stage == 1].reset_index(drop=True)
    book.loc[0, ["ead", "ecl", "default", "loss"]] = 0.8 * book.ead.sum(), 0.6 * book.ecl.sum(), 0, 0
    assert level(book).status == "inconclusive"
    assert provision(book.assign(ecl=book.ecl / 2)).verdict == "fail"


FEW = [123456.0, 65432.0, 98765.0]


def test_a_large_segment_with_few_losses_is_pooled_and_still_judged():
    book = BOOK.assign(region=np.resize(["east", "north", "west"], len(BOOK)))
    book = losing(book, book.region == "north", FEW).assign(stage=1)
    book.loc[book.region == "north", "ecl"] *= 4
    shown, exact = (provision(book, segments=["region"], **privacy) for privacy in ({}, EXACT))
    assert sum(FEW) in figures(exact) and sum(FEW) not in figures(shown)
    assert "north" not in cells(result(shown, "ecl_segments"), "segments", "level")
    assert causes(shown) == causes(exact) != []


def test_one_segment_less_another_gives_no_few_losses():
    """East and north are all of the country A, and north is pooled with south, which is abroad."""
    book = BOOK.assign(region=np.resize(["east", "north", "south", "west"], len(BOOK)), stage=1)
    book = losing(losing(book, book.region == "north", FEW), book.region == "south", FEW)
    book["country"] = np.where(book.region.isin(["east", "north"]), "A", "B")
    losses = np.array(
        cells(result(provision(book, segments=["country", "region"]), "ecl_segments"), "segments", "losses")
    )
    assert not np.isclose(losses[:, None] - losses, sum(FEW)).any()


def test_a_stage_with_few_losses_takes_the_total_with_it_and_leaves_the_test():
    one = level(losing(BOOK, BOOK.stage == 2, FEW))
    assert cells(one, "stages", "losses") == [approx(BOOK.loss[BOOK.stage == 1].sum()), None, None]
    assert cells(one, "stages", "provision") == approx([*BOOK.groupby("stage").ecl.sum(), BOOK.ecl.sum()])
    assert one.values["losses"] is None and one.values["ratio"] == approx(level(BOOK).values["ratio"])
    bought = BOOK.assign(stage=np.where(BOOK.index < 30, "POCI", BOOK.stage))
    assert cells(level(losing(bought, bought.stage == "POCI", FEW)), "stages", "stage") == ["1", "2 and POCI", "All"]


@pytest.mark.parametrize("losses", [FEW, [9e7, *range(1000, 1030)], [2e5, 3e5, 4e5]])
def test_few_losses_or_one_that_outweighs_the_rest_give_only_a_verdict(losses):
    book = losing(BOOK[:1500], np.ones(1500, bool), losses).assign(stage=1)
    shown, exact = (provision(book, **PARTS | privacy) for privacy in ({}, EXACT))
    assert (shown.verdict, causes(shown)) == (exact.verdict, causes(exact))
    values = result(exact, "ecl_backtest").values
    assert not {values[key] for key in ("losses", "ratio", "ratio_limit", "lgd_effect")} & set(figures(shown))
    assert not any(money(sum(losses)) in text or "a margin of" in text for text in sentences(shown))


def test_stages_that_are_too_small_to_show_apart_and_exclusions_give_no_amount():
    assert result(provision(BOOK[:3]), "ecl_backtest").values["provision"] is None
    results = provision(BOOK.assign(old=BOOK.index % 20 == 0), exclusions={"Outdated": {"old": True}})
    (row,) = result(results, "exclusions").tables["exclusions"]
    assert (row["events"], row.get("losses"), row["provision"]) == (BOOK.default[::20].sum(), None, None)


def test_a_borrower_counts_once_however_many_losses_are_theirs():
    book = losing(BOOK, BOOK.stage == 2, FEW * 4)
    book.loc[(book.stage == 2) & (book.loss > 0), "loan_id"] = ["a", "b", "c"] * 4
    assert level(book).values["losses"] and level(book, id="loan_id").values["losses"] is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": BOOK.loss.where(BOOK.default == 0)}, "is blank for a default"),
        ({"loss": BOOK.loss + 1}, "column 'default': '0' is no default, but 'loss' has a loss"),
        ({"loss": -BOOK.loss}, "most losses in 'loss' are negative"),
        ({"ecl": -BOOK.ecl}, "the provision is negative in 12,000 rows"),
        ({"lgd": 100 * BOOK.lgd}, "score.lgd is no rate"),
    ],
)
def test_data_that_would_mislead_is_refused(change, message):
    with pytest.raises(DataError, match=message):
        provision(BOOK.assign(**change))


def test_blank_losses_need_the_column_of_defaults():
    book = BOOK.assign(loss=BOOK.loss.where(BOOK.default == 1), default=np.where(BOOK.default, "bad", "good"))
    assert level(book, target=ECL["target"] | {"event": "bad"}).values == level(BOOK).values
    with pytest.raises(DataError, match="may hide losses"):
        review(book, **BARE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"exposure": None}, "needs both pd and lgd, and exposure"),
        ({"target": "loss"}, "needs default"),
        ({"challenger": "pd"}, "is not tested for a provision"),
        ({"target": ECL["target"] | {"window": 6, "as_of": "2026-12"}, **PARTS}, "matches the provision of no stage"),
        ({"model": {"type": "pd"}}, "is for a model of type ecl"),
        ({"score": None, "features": ["pd"]}, "score"),
    ],
)
def test_settings_that_do_not_fit(change, message):
    with pytest.raises(ConfigError, match=message):
        provision(BOOK, **change)


def test_init_recognises_a_provision(tmp_path):
    BOOK.to_csv(tmp_path / "book.csv", index=False)
    config = yaml.safe_load(propose(tmp_path / "book.csv"))
    assert {key: config[key] for key in ECL} == ECL | {"model": {"name": "book", "type": "ecl"}}
    assert result(validate(config).results, "ecl_backtest").values == approx(level(BOOK).values)
