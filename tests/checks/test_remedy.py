"""The proposed recalibration and its cost, against SciPy and against a second run that applies it."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta, norm

from tests.reviews import book, causes, keyed, result, review, run
from validator import validate
from validator.errors import ConfigError, DataError
from validator.stats.capital import ASSET_CLASSES, risk_weights

COSTED = {"exposure": "owed", "impact": {"lgd": 0.45, "asset_class": "corporate"}}
POINTS = {
    "column": "pd",
    "kind": "points",
    "higher": "safer",
    "scaling": {"base_score": 600, "base_odds": 50, "pdo": 20},
}
HORIZONS = (12, 24, 36)
LIFETIME = {
    "model": {"type": "lifetime_pd"},
    "score": {"horizons": {horizon: f"p{horizon}" for horizon in HORIZONS}, "prepayment": "ignored"},
    "target": {"column": "y", "time": "months", "unit": "months"},
}


def shifted(p, shift):
    return expit(logit(p) + shift)


def shift_for(p, events, weights=1):
    return brentq(lambda shift: (weights * shifted(p, shift)).sum() - events, -20, 20, xtol=1e-12)


def basel(p, kind, maturity=2.5):
    """CRE31, for an LGD of 100%."""
    p = np.maximum(p, 0.0005)
    corporate, retail = ((1 - np.exp(-k * p)) / (1 - np.exp(-k)) for k in (50, 35))
    r = {"corporate": 0.24 - 0.12 * corporate, "other_retail": 0.16 - 0.13 * retail, "mortgage": 0.15}.get(kind, 0.04)
    b = (0.11852 - 0.05478 * np.log(p)) ** 2
    k = norm.cdf((norm.ppf(p) + np.sqrt(r) * norm.ppf(0.999)) / np.sqrt(1 - r)) - p
    return 12.5 * k * ((1 + (maturity - 2.5) * b) / (1 - 1.5 * b) if kind == "corporate" else 1)


def short_book(n=20_000, whole=0.4, north=0.0):
    """Its log-odds are too low by `whole`, and by `north` more in that region."""
    data = book(n)
    owed = np.random.default_rng(2).integers(1_000, 90_000, n)
    return data.assign(pd=shifted(data.pd, -whole - north * (data.region == "north")), owed=owed)


def losses(n=4000):
    rng = np.random.default_rng(3)
    mean = rng.beta(3, 6, n)
    data = pd.DataFrame({"y": rng.beta(2 * mean, 2 * (1 - mean)), "pd": mean / 1.4, "owed": rng.integers(1, 90, n)})
    return data.assign(region=rng.choice(["north", "south"], n), pool=np.where(mean > 0.3, "high", "low"))


def lifetimes(n=20_000):
    """The hazard is 1.5 times the model's, and 3 times in the third year."""
    rng = np.random.default_rng(4)
    hazard = 0.002 * np.exp(rng.normal(size=n))
    time = rng.exponential(1 / (1.5 * hazard))
    time, followed = np.ceil(np.where(time > 24, 12 + time / 2, time)), rng.integers(6, 60, n)
    curves = {f"p{horizon}": 1 - np.exp(-hazard * horizon) for horizon in HORIZONS}
    return pd.DataFrame(
        {"y": (time <= followed).astype(int), "months": np.minimum(time, followed), "owed": 1e4, **curves}
    )


def finding(results, start):
    return next(one for one in results.findings if one.id.startswith(start))


def assert_mended(results, check="calibration_level"):
    level = result(results, check)
    assert (level.status, level.values["ratio"]) == ("pass", approx(1, abs=1e-6))
    assert "LEVEL" not in causes(results)


def test_risk_weights_are_the_published_ones():
    weights = 0.45 * risk_weights(logit([0.001, 0.01, 0.05, 0.2]), 0)
    assert (100 * weights).round(3).tolist() == [29.654, 92.317, 149.854, 238.232]


@pytest.mark.parametrize("kind", ASSET_CLASSES)
def test_risk_weights_follow_the_formula_at_any_pd_and_maturity(kind):
    rng = np.random.default_rng(0)
    p, years = np.r_[0, 1, expit(rng.uniform(-12, 8, 2000))], rng.uniform(0, 8, 2002)
    weights = risk_weights(logit(p), list(ASSET_CLASSES).index(kind), years)
    assert weights == approx(basel(p, kind, years.clip(1, 5)), rel=1e-6, abs=1e-9)


def test_the_shift_its_interval_and_the_grades():
    data = short_book()
    results = review(data, grade="grade", date="month")
    remedy, events = result(results, "recalibration"), data.y.sum()
    shift = shift_for(data.pd, events)
    limits = [
        shift_for(data.pd, len(data) * rate) for rate in beta.interval(0.95, events + 0.5, len(data) - events + 0.5)
    ]
    assert remedy.values["shift"] == approx(shift, abs=1e-7)
    assert [remedy.values["shift_low"], remedy.values["shift_high"]] == approx(limits, abs=1e-3)
    proposed = {grade: row["proposed_pd"] for grade, row in keyed(remedy, "grades", "grade").items()}
    assert proposed == approx(shifted(data.pd, shift).groupby(data.grade).mean().to_dict())
    action = finding(results, "LEVEL").action
    assert f"log-odds) of {shift:+.2f} (95% interval {limits[0]:+.2f} to {limits[1]:+.2f}) would correct" in action
    assert "After recalibration, no grade or period would be outside tolerance" in action
    assert_mended(review(data.assign(pd=shifted(data.pd, remedy.values["shift"]))))


@pytest.mark.parametrize("seed", range(6))
def test_the_shift_is_found_however_the_pds_are_spread(seed):
    rng = np.random.default_rng(seed)
    odds = [
        rng.normal(-4, 3, 800),
        rng.choice([-9.0, 6.0], 800),
        rng.choice([-np.inf, -3.0, np.inf], 800, p=[0.1, 0.88, 0.02]),
    ]
    p, weights = expit(odds[seed % 3]), rng.integers(1, 5, 800)
    data = pd.DataFrame({"pd": p, "y": (rng.random(800) < rng.uniform(0.05, 0.6)).astype(int), "w": weights})
    remedy = result(review(data, weight={"column": "w", "kind": "frequency"}), "recalibration")
    assert remedy.values["shift"] == approx(shift_for(p, data.y @ weights, weights), abs=1e-6)


def test_the_new_pds_of_a_table_of_grades_pass():
    data = pd.DataFrame({"grade": list("ABCD"), "pd": [0.004, 0.02, 0.06, 0.2], "n": 5000, "d": [31, 148, 440, 1350]})
    config = {"target": {"events": "d", "trials": "n"}, "grade": "grade"}
    grades = keyed(result(review(data, **config), "recalibration"), "grades", "grade")
    assert_mended(review(data.assign(pd=[grades[grade]["proposed_pd"] for grade in data.grade]), **config))


def test_a_scorecard_is_mended_in_points_or_by_its_cut_off():
    data = short_book()
    per_log_odds = 20 / np.log(2)
    data["pd"], lost = (
        600 - per_log_odds * logit(data.pd) - per_log_odds * np.log(50),
        shift_for(data.pd, data.y.sum()) * per_log_odds,
    )
    remedy = result(review(data, score=POINTS, cutoffs=[560]), "recalibration")
    assert remedy.values["points"] == approx(-lost)
    assert remedy.tables["cutoffs"] == [{"cutoff": 560, "proposed_cutoff": approx(560 + lost)}]
    assert f"lose {lost:.1f} points" in remedy.summary and f"from 560 to {560 + lost:.1f}" in remedy.summary
    assert_mended(review(data.assign(pd=data.pd + remedy.values["points"]), score=POINTS))


def test_through_the_cycle_the_long_run_averages_are_matched():
    data = short_book(whole=1)
    years = np.random.default_rng(5).choice(np.arange(2008, 2024), len(data), p=np.arange(10, 26) / 280)
    data = data.assign(year=years.astype(str), y=np.where(years == 2008, data.pd > 0.03, data.y))
    config = {
        "date": {"column": "year", "period": "year"},
        "calibration": {"philosophy": "through_the_cycle", "correlation": 0.01},
    }
    shift = result(review(data, **config), "recalibration").values["shift"]
    assert shifted(data.pd, shift).groupby(years).mean().mean() == approx(data.y.groupby(years).mean().mean())
    assert_mended(review(data.assign(pd=shifted(data.pd, shift)), **config))


def test_through_the_cycle_a_segments_large_bad_year_counts_once():
    years = [book(1000, seed=year).assign(year=str(year)) for year in range(2016, 2024)]
    data = pd.concat([*years, book(9000, risk=2).assign(year="2024")], ignore_index=True)
    config = {"date": {"column": "year", "period": "year"}, "segments": ["region"], "calibration": "through_the_cycle"}
    rows = keyed(result(review(data, **config), "recalibration"), "segments", "level")
    weights = 1 / data.groupby("year").y.transform("size")
    for region, own in data.assign(w=weights).groupby("region"):
        assert rows[region]["shift"] == approx(shift_for(own.pd, own.y @ own.w, own.w), abs=1e-6)
        assert rows[region]["shift"] < shift_for(own.pd, own.y.sum()) - 0.1


@pytest.mark.parametrize(("kind", "unit"), [("lgd", 1), ("ccf", 1), ("amount", 5000)])
def test_an_estimate_is_mended_by_a_factor(kind, unit):
    data = losses().assign(y=lambda data: data.y * unit, pd=lambda data: data.pd * unit)
    results = review(data, model={"type": kind}, grade="pool")
    remedy, level = result(results, "recalibration"), result(results, "mean_test").values
    factor = data.y.sum() / data.pd.sum()
    assert remedy.values == approx(
        {"factor": factor, "factor_low": level["ratio_low"], "factor_high": level["ratio_high"]}
    )
    assert keyed(remedy, "pools", "pool")["high"]["proposed"] == approx(factor * data.pd[data.pool == "high"].mean())
    assert f"of {factor:.2f} (95% interval" in finding(results, "LEVEL").action
    assert_mended(review(data.assign(pd=data.pd * factor), model={"type": kind}), "mean_test")


def test_a_lifetime_pd_is_mended_and_costed_by_horizon():
    data = lifetimes()
    results = review(data, **LIFETIME, **COSTED)
    shifts = keyed(result(results, "recalibration"), "horizons", "horizon")
    mended = data.assign(**{f"p{at}": shifted(data[f"p{at}"], shifts[at]["shift"]) for at in HORIZONS})
    cost = result(results, "impact").values
    assert cost["expected_loss_recalibrated"] == approx(4500 * mended.p36.sum())
    assert cost["rwa_recalibrated"] == approx(4500 * basel(mended.p12, "corporate").sum())
    assert finding(results, "LEVEL").expected_loss_change == approx(4500 * (mended.p36 - data.p36).sum())
    again = review(mended, **LIFETIME)
    level = result(again, "lifetime_level")
    assert level.status == "pass" and "LEVEL" not in causes(again)
    assert [row["gap"] for row in level.tables["horizons"]] == approx([0, 0, 0], abs=0.005)


def test_the_whole_and_a_segment_are_mended_together_without_correcting_twice():
    data = short_book(40_000, whole=0.3, north=0.8)
    results = review(data, segments=["region"], **COSTED)
    north = data.region == "north"
    own, rest = (shift_for(data.pd[rows], data.y[rows].sum()) for rows in (north, ~north))
    assert keyed(result(results, "recalibration"), "segments", "level")["north"]["shift"] == approx(own)
    whole, segment = finding(results, "LEVEL"), finding(results, "SEG-LEVEL")
    assert "After recalibration, the PD would be too low for region = north; too high for" in whole.action
    assert f"For region = north, the correction is an intercept shift (in log-odds) of {own:+.2f}" in segment.action
    assert all(f"the rest needs a shift of {rest:+.2f}." in one.action for one in (whole, segment))
    assert "leave it out of the whole book's recalibration" in segment.action

    p, at_stake = data.pd[north], 0.45 * data.owed[north]
    assert segment.expected_loss_change == approx(at_stake @ (shifted(p, own) - p))
    assert segment.rwa_change == approx(at_stake @ (basel(shifted(p, own), "corporate") - basel(p, "corporate")), 1e-5)
    printed = np.where(north, round(own, 2), round(rest, 2))
    assert causes(review(data.assign(pd=shifted(data.pd, printed)), segments=["region"])) == []


def test_a_segment_that_is_off_alone_says_what_it_leaves_in_the_whole_book():
    data = short_book(whole=0, north=0.35)
    north = data.region == "north"
    gap = data.y.sum() / (data.y[north].sum() + data.pd[~north].sum()) - 1
    action = finding(review(data, segments=["region"]), "SEG-LEVEL").action
    assert action.endswith(f"leave a deviation of {gap:+.1%} in the whole book.".replace("-", "−"))


def test_it_names_the_findings_that_no_shift_mends():
    data = short_book().assign(pd=lambda data: expit(1.7 * logit(data.pd)))
    assert "Recalibration does not resolve the findings SLOPE" in finding(review(data), "LEVEL").action


def test_a_sound_model_is_told_to_change_nothing_and_no_events_give_no_shift():
    remedy = result(review(book()), "recalibration")
    assert remedy.appendix and remedy.summary.startswith("Overall calibration is not rejected.")
    results = review(short_book(2000).assign(y=0), target={"column": "y", "event": 1, "non_event": 0}, **COSTED)
    assert "recalibration" not in [check.id for check in results.checks]
    assert result(results, "impact").values["expected_loss_recalibrated"] is None
    assert all(one.expected_loss_change is None for one in results.findings)


def test_each_row_may_have_its_own_lgd_class_and_maturity():
    data, rng = short_book(6000), np.random.default_rng(6)
    classes = rng.choice(["Corporate", "mortgage", "other retail"], 6000)
    classes[:2] = "revolving"  # too few to be a group that is shown
    data = data.assign(lgd=rng.random(6000), kind=classes, years=rng.choice([np.nan, 0.5, 3, 12], 6000))
    results = review(data, exposure="owed", impact={"lgd": "lgd", "asset_class": "kind", "maturity": "years"})
    mended, years = shifted(data.pd, shift_for(data.pd, data.y.sum())), data.years.fillna(2.5).clip(1, 5)

    def rwa(p):
        kinds = np.char.replace(np.char.lower(classes), " ", "_")
        return sum(basel(p, kind, years) * (kinds == kind) for kind in set(kinds)) @ at_stake

    at_stake = data.lgd * data.owed
    expected = {"expected_loss": data.pd @ at_stake, "expected_loss_recalibrated": mended @ at_stake}
    assert result(results, "impact").values == approx(expected | {"rwa": rwa(data.pd), "rwa_recalibrated": rwa(mended)})
    before, after = (f"{loss / 1e6:.1f}m" for loss in expected.values())
    assert f"expected loss from {before} to {after} and risk-weighted" in result(results, "impact").summary


def test_the_summary_page_gives_the_cost_of_the_book_and_of_each_finding(tmp_path):
    data = short_book(20_000)
    validate({"target": "y", "score": "pd", **COSTED}, data=data).write(tmp_path, formats=["html"])
    page = re.sub(r"<[^>]+>", "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    summary = page[: page.index("Assessment by area")]
    before, after = (0.45 * p @ data.owed / 1e6 for p in (data.pd, shifted(data.pd, shift_for(data.pd, data.y.sum()))))
    assert "Indicative cost." in summary and f"expected loss from {before:.1f}m to {after:.1f}m" in summary
    assert f"Expected loss +{after - before:.1f}m" in summary


@pytest.mark.parametrize(("kind", "impact", "lgd"), [("lgd", True, 1), ("ccf", {"lgd": "40%"}, 0.4)])
def test_the_cost_of_a_loss_model_is_on_its_defaults(kind, impact, lgd):
    data = losses()
    level = finding(review(data, model={"type": kind}, exposure="owed", impact=impact), "LEVEL")
    assert level.expected_loss_change == approx(lgd * data.pd @ data.owed * (data.y.sum() / data.pd.sum() - 1))
    assert level.rwa_change is None


def test_snapshots_of_one_book_cost_what_the_book_does():
    data = short_book(3000)
    repeated = pd.concat([data.assign(month=month) for month in ("2025-01", "2025-02", "2025-03")])
    once, thrice = (
        result(review(rows, id="id", date="month", **COSTED), "impact")
        for rows in (data.assign(month="2025-01"), repeated)
    )
    assert thrice.values == approx(once.values)


@pytest.mark.parametrize("richer", ["north", "south"])
def test_findings_of_one_severity_are_in_order_of_cost(richer):
    data = book(40_000)
    data["pd"] = shifted(data.pd, data.region.map({"north": -0.7, "south": -0.7}).fillna(0.35))
    data["owed"] = np.where(data.region == richer, 3000, 1000)
    results = review(data, segments=["region"], **COSTED)
    regions = [
        one
        for one in results.findings
        if one.severity == "high" and one.subjects[:1] and one.subjects[0].name == "region"
    ]
    assert [one.subjects[0].level for one in regions] == [richer, *({"north", "south"} - {richer})]


def test_a_pooled_segment_has_no_remedy_and_one_borrowers_exposure_no_cost():
    data = short_book(whole=0, north=1)
    data.loc[data.index[data.region == "north"][0], "owed"] = 10**10
    data.loc[data.index[data.region == "east"][:3], "owed"] = 10**10
    small = data.index[(data.pd < 0.01) & (data.region == "south")][:4]
    data.loc[small, ["region", "y"]] = [["isles", 1]] * 3 + [["isles", 0]]
    hidden, shown = (review(data, segments=["region"], **COSTED, privacy=least) for least in (5, 1))

    def of_region(results, region):
        name = next(one.id for one in shown.findings if one.subjects and one.subjects[0].level == region)
        return finding(results, name)

    assert all(of_region(shown, region).expected_loss_change for region in ("north", "isles"))
    assert all(of_region(hidden, region).expected_loss_change is None for region in ("north", "isles"))
    assert "log-odds" in of_region(shown, "isles").action and "log-odds" not in of_region(hidden, "isles").action
    assert {"north", "isles"}.isdisjoint(keyed(result(hidden, "impact"), "segments", "level"))


def test_an_expected_loss_that_is_a_few_borrowers_is_withheld_with_one_that_would_give_it_away():
    data = short_book(4000)
    data["lgd"] = np.where((data.region == "north") & (data.groupby("region").cumcount() > 2), 0, 0.4)
    cost = result(review(data, segments=["region"], exposure="owed", impact={"lgd": "lgd"}), "impact")
    regions = [row["level"] for row in cost.tables["segments"] if row["column"] == "region"]
    assert len(regions) == 2 and "north" not in regions


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"impact": {"lgd": 45}}, "impact.lgd: must be a rate above 0 and up to 1, such as 0.45"),
        ({"impact": {"lgd": -0.1}}, "impact.lgd: must be a rate"),
        ({"impact": {"asset_class": "mortgage"}}, "needs lgd"),
        ({"impact": {"lgd": 0.4}, "exposure": None}, "needs `exposure` too"),
        ({"impact": {"lgd": 0.4, "asset_class": "corporate", "maturity": 36}}, "impact.maturity: must be in years"),
        ({"impact": {"lgd": 0.4, "asset_class": "mortgage", "maturity": 3}}, "only to `asset_class: corporate`"),
        ({"impact": {"lgd": 0.4}, "model": {"type": "lgd"}}, "the LGD is what the model estimates"),
        ({"impact": {"lgd": 0.4, "asset_class": "retail"}}, "corporate, mortgage, revolving or other_retail"),
        ({"impact": {"lgd": "owed"}}, "is not an LGD from 0 to 1. For 45%, write 0.45"),
        ({"impact": {"lgd": "gaps"}}, "the cell has no LGD"),
        ({"impact": {"lgd": 0.4, "asset_class": "region"}}, "is not an asset class"),
        ({"impact": {"lgd": 0.4, "asset_class": "corporate", "maturity": "owed"}}, "If it is in months"),
    ],
)
def test_a_bad_setting_or_cell_is_refused(config, message):
    data = short_book(200).assign(gaps=[0.4] * 199 + [np.nan])
    with pytest.raises((ConfigError, DataError), match=message):
        run(data, **{"exposure": "owed"} | config)
