"""Each chart's points, intervals, labels and guides, against its check's figures and an independent calculation.

A curve may be drawn through any cuts of the score, so long as there are enough and each point is a true one.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reviews import EXACT, FULL, GRADES, book, cells, from_counts, pair, result, review
from scipy.special import expit, logit
from scipy.stats import norm, rankdata
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.proportion import proportion_confint

from validator.results import Results

CONFIG = FULL | {"features": ["housing", "x2", "tier"], "challenger": ["rival", "insider"]}
FEWEST_POINTS = 15
MONTHS = [f"2025-{month:02}" for month in range(1, 7)]
REGIONS = ["east", "north", "south", "west"]
TIERS = ["high", "low", "middle"]


@dataclass
class Reviewed:
    """A review, with the rows of its two samples, one row for each observation."""

    results: Results
    dev: pd.DataFrame
    oot: pd.DataFrame


def portfolio():
    """The later sample has drifted, and has more defaults than its PD implies. Scores are as exact as a chart."""
    rows = pair(book(2000, base=-1.8), book(2000, seed=2, base=-1.8, risk=1.3, shift=0.4))
    rows["tier"] = np.select([rows.x1 < -0.5, rows.x1 < 0.7], ["low", "middle"], "high")
    rows["insider"] = expit(logit(rows.pd) + 0.6 * rows.y)
    return rows.round({"pd": 6, "x2": 1})


@pytest.fixture(scope="module", params=["rows", "frequency weights"])
def reviewed(request):
    rows = portfolio()
    if request.param == "rows":
        results = review(rows, **CONFIG, **EXACT)
    else:
        rows["w"] = np.random.default_rng(0).integers(1, 4, len(rows))
        results = review(rows, **CONFIG, weight={"column": "w", "kind": "frequency"}, **EXACT)
        rows = rows.loc[rows.index.repeat(rows.w)].reset_index(drop=True)
    return Reviewed(results, rows[rows["sample"] == "dev"], rows[rows["sample"] == "oot"])


def charted(results, name, sample=None):
    """The chart of this name and the result that holds it, on the named sample or else the last."""
    held = [(chart, one) for one in results.checks for chart in one.charts if chart.name == name]
    return [(chart, one) for chart, one in held if sample in (None, one.sample)][-1]


def drawn(values):
    """As a chart holds them: to six digits."""
    return approx(list(values), rel=1e-5, abs=1e-9)


def axis_labels(chart):
    return chart.x.label, chart.y.label


def legend(chart):
    return [(series.label, series.kind) for series in chart.series]


def guides(chart):
    return [(guide.axis, guide.value, guide.label) for guide in chart.guides]


def shares_flagged(rows, score="pd"):
    """At every cut from the riskiest down: the shares of defaults, of non-defaults and of all rows."""
    others, events, _ = roc_curve(rows.y, rows[score], drop_intermediate=False)
    return events, others, rows.y.mean() * events + (1 - rows.y.mean()) * others


def assert_follows(series, true_x, true_y):
    """The series goes from (0, 0) to (1, 1) in order, through enough points, all of the true curve."""
    x, y = np.array(series.x), np.array(series.y)
    distances = np.hypot(x[:, None] - true_x, y[:, None] - true_y)
    assert distances.min(axis=1).max() < 1e-5
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert min(np.diff(x).min(), np.diff(y).min()) >= 0
    assert len(set(zip(x, y, strict=True))) >= FEWEST_POINTS
    assert np.trapezoid(y, x) == approx(np.trapezoid(true_y, true_x), abs=0.01)


def assert_diagonal(series, low=0, high=1):
    assert series.kind == "reference"
    assert series.x == series.y == drawn([low, high])


def assert_by_category(series, values, low=(), high=()):
    assert series.x == list(range(len(values)))
    assert series.y == drawn(values)
    assert series.low == drawn(low)
    assert series.high == drawn(high)


def rates_with_limits(groups):
    """Each group's default rate, with Jeffreys' 95% limits."""
    events, n = groups.y.sum().to_numpy(), groups.size().to_numpy()
    low, high = proportion_confint(events, n, method="jeffreys")
    return events / n, np.where(events > 0, low, 0), high


def auc_with_limits(rows, score="pd"):
    """scikit-learn's AUC, with DeLong's variance from mid-ranks and 95% limits on the logit scale."""
    auc, ranks = roc_auc_score(rows.y, rows[score]), rankdata(rows[score])
    variance = 0
    for own in (rows.y == 1, rows.y == 0):
        placements = (ranks[own] - rankdata(rows[score][own])) / (~own).sum()
        variance += placements.var(ddof=1) / own.sum()
    half = norm.ppf(0.975) * np.sqrt(variance) / (auc * (1 - auc))
    return auc, expit(logit(auc) - half), expit(logit(auc) + half)


def aucs_with_limits(groups):
    return np.transpose([auc_with_limits(rows) for _, rows in groups])


def decile_of(values, reference):
    """Right-closed bins at the reference's deciles."""
    return np.searchsorted(np.quantile(reference, np.arange(1, 10) / 10), values)


def bins_of(rows, feature, dev):
    return pd.Series(decile_of(rows.x2, dev.x2), rows.index) if feature == "x2" else rows[feature]


def shares(bins):
    return pd.Series(bins).value_counts(normalize=True).sort_index()


def stability_index(first, second):
    return ((second - first) * np.log(second / first)).sum()


def class_shares(rows, feature, dev):
    """Each bin's share of the defaults, and of the non-defaults."""
    bins = bins_of(rows, feature, dev)
    return shares(bins[rows.y == 1]), shares(bins[rows.y == 0])


# Discrimination


@pytest.mark.parametrize("sample", ["dev", "oot"])
def test_roc_chart(reviewed, sample):
    chart, one = charted(reviewed.results, "roc", sample)
    curve, random = chart.series
    events, others, _ = shares_flagged(getattr(reviewed, sample))
    assert axis_labels(chart) == ("False alarm rate", "Hit rate")
    assert legend(chart) == [("", "line"), ("Random", "reference")]
    assert_follows(curve, others, events)
    assert_diagonal(random)
    assert np.trapezoid(curve.y, curve.x) == approx(one.values["auc"], abs=0.01)


def test_cap_chart(reviewed):
    chart, one = charted(reviewed.results, "cap")
    curve, random, perfect = chart.series
    events, _, everyone = shares_flagged(reviewed.oot)
    rate = reviewed.oot.y.mean()
    assert axis_labels(chart) == ("Observations, riskiest first", "Defaults captured")
    assert legend(chart) == [("", "line"), ("Random", "reference"), ("Perfect", "reference")]
    assert_follows(curve, everyone, events)
    assert_diagonal(random)
    assert (perfect.x, perfect.y) == (drawn([0, rate, 1]), [0, 1, 1])
    accuracy_ratio = (np.trapezoid(curve.y, curve.x) - 0.5) / (0.5 - rate / 2)
    assert accuracy_ratio == approx(one.values["somers_d"], abs=0.02)


def test_ks_chart(reviewed):
    chart, one = charted(reviewed.results, "ks")
    defaults, non_defaults = chart.series
    events, others, everyone = shares_flagged(reviewed.oot)
    peak = np.argmax(events - others)
    ks = 100 * (events - others)[peak]
    assert axis_labels(chart) == ("Observations, riskiest first", "Cumulative share")
    assert legend(chart) == [("Defaults", "line"), ("Non-defaults", "line")]
    assert_follows(defaults, everyone, events)
    assert_follows(non_defaults, everyone, others)
    assert guides(chart) == [("x", approx(everyone[peak]), f"KS {ks:.1f}")]
    assert (one.values["ks"], one.values["depth"]) == approx((ks, everyone[peak]))
    assert 100 * np.subtract(defaults.y, non_defaults.y).max() == approx(ks, abs=2)


def test_deciles_chart(reviewed):
    chart, one = charted(reviewed.results, "deciles")
    riskiest_first = reviewed.oot.sort_values("pd", ascending=False)
    sizes = cells(one, "deciles", "n")
    assert sizes == approx([len(riskiest_first) / 10] * 10, abs=3)  # equal scores stay together
    deciles = riskiest_first.groupby(np.repeat(range(10), sizes))
    assert axis_labels(chart) == ("Decile, riskiest first", "Default rate")
    assert chart.categories == [str(decile) for decile in range(1, 11)]
    assert legend(chart) == [("", "bars")]
    assert_by_category(chart.series[0], *rates_with_limits(deciles))
    assert chart.series[0].y == drawn(cells(one, "deciles", "rate"))


@pytest.mark.parametrize("name", ["roc", "cap", "ks", "challenger_roc"])
def test_curves_of_shares_fill_the_unit_square(reviewed, name):
    chart, _ = charted(reviewed.results, name)
    assert [(axis.percent, axis.log, axis.low, axis.high) for axis in (chart.x, chart.y)] == [(True, False, 0, 1)] * 2


def test_a_reversed_score_is_drawn_under_the_diagonal():
    rows = book(1500).assign(pd=lambda rows: 1 - rows.pd)
    results = review(rows)
    events, others, _ = shares_flagged(rows)
    curve = charted(results, "roc")[0].series[0]
    assert_follows(curve, others, events)
    assert np.trapezoid(curve.y, curve.x) < 0.3


# Calibration


def test_calibration_chart(reviewed):
    chart, one = charted(reviewed.results, "calibration")
    points, perfect = chart.series
    groups = reviewed.oot.groupby(decile_of(reviewed.oot.pd, reviewed.oot.pd))
    mean_pd, (rate, low, high) = groups.pd.mean(), rates_with_limits(groups)
    assert axis_labels(chart) == ("Mean PD", "Observed default rate")
    assert legend(chart) == [("", "points"), ("Perfect", "reference")]
    assert (points.x, points.y, points.low, points.high) == (drawn(mean_pd), drawn(rate), drawn(low), drawn(high))
    assert (points.x, points.y) == (drawn(cells(one, "groups", "mean_pd")), drawn(cells(one, "groups", "rate")))
    assert points.low[-1] > points.x[-1]  # the planted understatement shows
    assert_diagonal(perfect, mean_pd.min(), mean_pd.max())
    assert chart.x.log == chart.y.log  # or else the diagonal would bend


def test_reliability_chart(reviewed):
    chart, _ = charted(reviewed.results, "reliability")
    steps, perfect = chart.series
    rows = reviewed.oot.sort_values("pd")
    depths = np.round(np.array(charted(reviewed.results, "cap")[0].series[0].x) * len(rows))
    cell = np.searchsorted(len(rows) - depths[::-1], np.arange(len(rows)), side="right")  # of the one grid of cuts
    fitted = IsotonicRegression().fit_transform(cell, rows.y)
    last_row_reached = np.searchsorted(rows.pd, steps.x, side="right") - 1
    assert axis_labels(chart) == ("PD", "Observed default rate")
    assert legend(chart) == [("", "step"), ("Perfect", "reference")]
    assert steps.y == drawn(fitted[last_row_reached])
    assert steps.x == sorted(steps.x)
    assert len(set(steps.y)) >= 8
    assert steps.x[0] <= rows.pd.quantile(0.1) and steps.x[-1] >= rows.pd.quantile(0.9)
    assert_diagonal(perfect, steps.x[0], steps.x[-1])


# Classification


def rates_at(y, flagged):
    tp, fp = np.sum(flagged & (y == 1)), np.sum(flagged & (y == 0))
    fn, tn = np.sum(~flagged & (y == 1)), np.sum(~flagged & (y == 0))
    return {
        "Accuracy": (tp + tn) / len(y),
        "Sensitivity": tp / (tp + fn),
        "Specificity": tn / (tn + fp),
        "Precision": tp / (tp + fp),
        "F1": 2 * tp / (2 * tp + fp + fn),
    }


def assert_rates_across_cutoffs(chart, y, score, sign):
    """`sign` is 1 where a higher score is riskier, and -1 where it is safer."""
    cutoffs = chart.series[0].x
    expected = pd.DataFrame([rates_at(y, sign * score >= sign * cutoff) for cutoff in cutoffs])
    assert axis_labels(chart) == ("Cut-off", "Rate")
    assert legend(chart) == [(label, "line") for label in expected]
    for series in chart.series:
        assert (series.x, series.y) == (cutoffs, drawn(expected[series.label]))
    assert len(set(cutoffs)) >= FEWEST_POINTS
    assert min(cutoffs) <= np.quantile(score, 0.1) and max(cutoffs) >= np.quantile(score, 0.9)


def test_cutoffs_chart(reviewed):
    chart, one = charted(reviewed.results, "cutoffs")
    rows = reviewed.oot
    assert_rates_across_cutoffs(chart, rows.y.to_numpy(), rows.pd.to_numpy(), sign=1)
    others, events, cutoffs = roc_curve(rows.y, rows.pd, drop_intermediate=False)
    cost = 5 * (1 - events) * rows.y.sum() + others * (1 - rows.y).sum()
    youden, cheapest = cutoffs[np.argmax(events - others)], cutoffs[np.argmin(cost.round(6))]
    assert guides(chart) == [("x", approx(youden), "Youden"), ("x", approx(cheapest), "Least cost")]
    assert (one.values["youden_cutoff"], one.values["cost_cutoff"]) == approx((youden, cheapest))


def test_points_are_drawn_riskiest_first_and_cut_in_their_own_units():
    rows = book(1500).assign(points=lambda rows: (500 - 40 * logit(rows.pd)).round())
    results = review(rows, score={"column": "points", "kind": "points", "higher": "safer"})
    events, others, _ = shares_flagged(rows.assign(risk=-rows.points), "risk")
    assert_follows(charted(results, "roc")[0].series[0], others, events)
    chart, one = charted(results, "cutoffs")
    assert_rates_across_cutoffs(chart, rows.y.to_numpy(), rows.points.to_numpy(), sign=-1)
    assert guides(chart) == [("x", one.values["youden_cutoff"], "Youden")]
    assert rows.points.min() < one.values["youden_cutoff"] < rows.points.max()


# Grades


def test_grades_chart(reviewed):
    chart, one = charted(reviewed.results, "grades")
    observed, predicted = chart.series
    grades = reviewed.oot.groupby("grade")
    assert axis_labels(chart) == ("Grade, safest first", "Default rate")
    assert chart.categories == GRADES
    assert legend(chart) == [("Observed", "points"), ("Mean PD", "reference")]
    assert_by_category(observed, *rates_with_limits(grades))
    assert_by_category(predicted, grades.pd.mean())
    assert (observed.y, predicted.y) == (drawn(cells(one, "grades", "rate")), drawn(cells(one, "grades", "mean_pd")))


def test_an_empty_grade_keeps_its_place_as_a_gap():
    rows = from_counts([(0.1, 20, 200), (0.3, 60, 200)]).assign(grade=["Z"] * 200 + ["A"] * 200)
    results = review(rows, grade={"column": "grade", "order": ["Z", "M", "A"]})
    rates, crowding = charted(results, "grades")[0], charted(results, "concentration")[0]
    assert rates.categories == crowding.categories == ["Z", "M", "A"]
    assert rates.series[0].y == [0.1, None, 0.3]
    assert crowding.series[0].y == [0.5, 0, 0.5]


@pytest.mark.parametrize("sample", ["dev", "oot"])
def test_concentration_chart(reviewed, sample):
    chart, one = charted(reviewed.results, "concentration", sample)
    assert axis_labels(chart) == ("Grade, safest first", "Share")
    assert chart.categories == GRADES
    assert legend(chart) == [("", "bars")]
    assert_by_category(chart.series[0], shares(getattr(reviewed, sample).grade))
    assert np.square(chart.series[0].y).sum() == approx(one.values["herfindahl"], rel=1e-5)


# Stability and inputs


def test_psi_chart(reviewed):
    chart, one = charted(reviewed.results, "psi")
    before, now, drifted = chart.series
    assert axis_labels(chart) == ("Bin, safest first", "Share")
    assert chart.categories == [str(number) for number in range(1, 11)]
    worst = max(one.tables["periods"], key=lambda row: row["psi"])
    assert legend(chart) == [("dev", "bars"), ("oot", "bars"), (worst["period"], "bars")]
    assert stability_index(np.array(before.y), np.array(drifted.y)) == approx(worst["psi"], rel=1e-4)
    assert_by_category(before, shares(decile_of(reviewed.dev.pd, reviewed.dev.pd)))
    assert_by_category(now, shares(decile_of(reviewed.oot.pd, reviewed.dev.pd)))
    assert stability_index(np.array(before.y), np.array(now.y)) == approx(one.values["psi"], rel=1e-4)


def test_csi_chart(reviewed):
    chart, one = charted(reviewed.results, "csi")
    dev, oot = reviewed.dev, reviewed.oot
    indices = {
        name: stability_index(shares(bins_of(dev, name, dev)), shares(bins_of(oot, name, dev)))
        for name in CONFIG["features"]
    }
    worst_first = pd.Series(indices).sort_values(ascending=False)
    assert chart.y.label == "Characteristic stability index"
    assert chart.categories == list(worst_first.index) == cells(one, "features", "feature")
    assert legend(chart) == [("", "bars")]
    assert_by_category(chart.series[0], worst_first)
    assert chart.series[0].y == drawn(cells(one, "features", "csi"))
    assert guides(chart) == [("y", 0.1, "Warn (0.1)")]


def test_drift_chart(reviewed):
    chart, _ = charted(reviewed.results, "drift")
    assert (chart.title, chart.y.label) == ("Distribution of tier", "Share")
    assert sorted(chart.categories) == TIERS
    assert legend(chart) == [("dev", "bars"), ("oot", "bars")]
    for series, rows in zip(chart.series, (reviewed.dev, reviewed.oot), strict=True):
        assert_by_category(series, shares(rows.tier)[chart.categories])


def test_information_chart(reviewed):
    chart, one = charted(reviewed.results, "information")
    assert chart.y.label == "Information value"
    assert chart.categories == ["tier", "x2", "housing"] == cells(one, "features", "feature")
    assert legend(chart) == [("dev", "bars"), ("oot", "bars")]
    for series, rows in zip(chart.series, (reviewed.dev, reviewed.oot), strict=True):
        values = [stability_index(*class_shares(rows, name, reviewed.dev)) for name in chart.categories]
        assert_by_category(series, values)
    assert chart.series[1].y == drawn(cells(one, "features", "iv"))


def test_woe_chart(reviewed):
    chart, _ = charted(reviewed.results, "woe")
    assert (chart.title, chart.y.label) == ("Weight of evidence of tier", "Weight of evidence (positive is safer)")
    assert sorted(chart.categories) == TIERS
    assert legend(chart) == [("dev", "bars"), ("oot", "bars")]
    for series, rows in zip(chart.series, (reviewed.dev, reviewed.oot), strict=True):
        events, others = class_shares(rows, "tier", reviewed.dev)
        assert_by_category(series, np.log(others / events)[chart.categories])
        assert series.y[chart.categories.index("low")] > 0 > series.y[chart.categories.index("high")]


# Segments and periods


def test_segment_auc_chart(reviewed):
    chart, one = charted(reviewed.results, "segment_auc")
    assert chart.y.label == "AUC"
    assert chart.categories == REGIONS
    assert legend(chart) == [("", "points"), ("Expected", "points")]
    assert_by_category(chart.series[0], *aucs_with_limits(reviewed.oot.groupby("region")))
    assert chart.series[0].y == drawn(cells(one, "segments", "auc"))
    assert chart.series[1].y == drawn(cells(one, "segments", "implied_auc"))


def test_segment_level_chart(reviewed):
    chart, one = charted(reviewed.results, "segment_level")
    regions = reviewed.oot.groupby("region")
    assert chart.y.label == "Observed ÷ expected"
    assert chart.categories == REGIONS
    assert legend(chart) == [("", "points")]
    assert_by_category(chart.series[0], *(rate / regions.pd.mean() for rate in rates_with_limits(regions)))
    assert chart.series[0].y == drawn(1 + gap for gap in cells(one, "segments", "gap"))
    assert guides(chart) == [("y", 1, "As expected")]


def test_period_auc_chart(reviewed):
    chart, one = charted(reviewed.results, "period_auc")
    assert axis_labels(chart) == ("Period", "AUC")
    assert chart.categories == MONTHS
    assert legend(chart) == [("", "line"), ("Expected", "reference")]
    assert_by_category(chart.series[0], *aucs_with_limits(reviewed.oot.groupby("month")))
    assert chart.series[0].y == drawn(cells(one, "periods", "auc"))
    assert chart.series[1].y == drawn(cells(one, "periods", "implied_auc"))


def test_period_rate_chart(reviewed):
    chart, one = charted(reviewed.results, "period_rate")
    observed, predicted = chart.series
    months = reviewed.oot.groupby("month")
    assert axis_labels(chart) == ("Period", "Default rate")
    assert chart.categories == MONTHS
    assert legend(chart) == [("", "line"), ("Mean PD", "reference")]
    assert_by_category(observed, *rates_with_limits(months))
    assert_by_category(predicted, months.pd.mean())
    assert observed.y == drawn(cells(one, "periods", "rate"))


def test_threshold_lines_follow_the_config():
    thresholds = {"feature_stability": {"pass": {"below": 0.2}}}
    results = review(pair(book(600), book(600, seed=2)), **FULL, thresholds=thresholds)
    assert guides(charted(results, "csi")[0]) == [("y", 0.2, "Warn (0.2)")]


# Challengers


def test_challenger_roc_chart(reviewed):
    chart, _ = charted(reviewed.results, "challenger_roc")
    *curves, random = chart.series
    assert axis_labels(chart) == ("False alarm rate", "Hit rate")
    assert legend(chart) == [("pd", "line"), ("insider", "line"), ("rival", "line"), ("Random", "reference")]
    for curve in curves:
        events, others, _ = shares_flagged(reviewed.oot, curve.label)
        assert_follows(curve, others, events)
    assert_diagonal(random)


def test_challenger_auc_chart(reviewed):
    chart, _ = charted(reviewed.results, "challenger_auc")
    best_first = ["insider", "pd", "rival"]
    assert chart.y.label == "AUC"
    assert chart.categories == best_first
    assert legend(chart) == [("", "points")]
    assert_by_category(chart.series[0], *np.transpose([auc_with_limits(reviewed.oot, name) for name in best_first]))
    assert chart.series[0].y == drawn(cells(result(reviewed.results, "challenger"), "models", "auc"))


@pytest.mark.parametrize("name", ["calibration", "reliability", "deciles", "cutoffs", "grades", "psi", "period_rate"])
def test_rates_and_shares_are_read_in_per_cent(reviewed, name):
    assert charted(reviewed.results, name)[0].y.percent


def test_no_axis_hides_a_point(reviewed):
    for chart in (chart for one in reviewed.results.checks for chart in one.charts):
        for axis, field in ((chart.x, "x"), (chart.y, "y")):
            values = [value for series in chart.series for value in getattr(series, field) if value is not None]
            assert axis.low is None or min(values) >= axis.low, chart.name
            assert axis.high is None or max(values) <= axis.high, chart.name
