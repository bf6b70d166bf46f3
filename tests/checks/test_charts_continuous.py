"""The points of the charts of a continuous outcome, against pandas."""

import numpy as np
import pandas as pd
import pytest
from losses import POOLS, in_workout, over_a_cycle, recoveries, review_lgd
from reviews import result
from scipy import stats

DATA = recoveries()
EDGES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]


@pytest.fixture(scope="module")
def results():
    return review_lgd(DATA, grade="pool")


def chart_of(results, check):
    (chart,) = result(results, check).charts
    return chart


def near(values):
    return pytest.approx(list(values), rel=1e-5, abs=1e-6)


def test_distributions_chart(results):
    chart = chart_of(results, "realised_values")
    assert 0 < (DATA.p < 0.05).sum() < 5  # so that the first two bands are shown as one
    assert chart.categories[:2] == ["under 10%", "10% to 20%"] and chart.categories[-1] == "100% or more"
    for drawn, column in zip(chart.series, ["y", "p"], strict=True):
        assert drawn.y == near(np.bincount(np.digitize(DATA[column], EDGES), minlength=11) / len(DATA))


def test_capture_chart(results):
    curve = chart_of(results, "concordance").series[0]
    captured = np.r_[0, DATA.sort_values("p", ascending=False).y.cumsum() / DATA.y.sum()]
    rows = np.round(np.array(curve.x) * len(DATA)).astype(int)
    assert curve.y == near(captured[rows])
    assert rows[-1] == len(DATA) and np.diff(rows).min() >= 5


def test_pools_chart(results):
    chart = chart_of(results, "pool_backtest")
    realised, estimated = chart.series
    means = DATA.groupby("pool")[["y", "p"]].mean()
    assert chart.categories == POOLS
    assert (realised.y, estimated.y) == (near(means.y), near(means.p))
    errors = (DATA.y - DATA.p).groupby(DATA.pool)
    plain_margin = errors.sem() * stats.t.ppf(0.975, errors.size() - 1)
    assert np.all((np.array(realised.high) - means.y).between(plain_margin - 1e-6, 1.2 * plain_margin))


def test_fit_line_chart(results):
    points = chart_of(results, "fit_line").series[0]
    means = DATA.groupby(pd.qcut(DATA.p, 10), observed=True)[["y", "p"]].mean()
    assert points.x == pytest.approx(list(means.p), abs=0.002)  # a decile's edge may move to a cut a few rows away
    assert points.y == pytest.approx(list(means.y), abs=0.015)


def test_gauc_table_chart(results):
    chart = chart_of(results, "gauc")
    realised = np.digitize(DATA.y, DATA.groupby("pool").p.mean(), right=True)
    shares = pd.crosstab(DATA.pool, realised, normalize="index").to_numpy()
    cells = chart.series[0]
    assert chart.rows == POOLS and chart.categories == [*(f"up to {pool}" for pool in POOLS), "over P4"]
    assert cells.shares == near(shares[np.array(cells.y, int), np.array(cells.x, int)])
    assert len(cells.shares) == shares.size


def test_open_share_chart():
    data = in_workout()
    results = review_lgd(data, target={"column": "y", "open": "open"}, date={"column": "year", "period": "year"})
    (drawn,), shares = result(results, "workouts").charts, data.groupby("year").open.mean()
    assert drawn.categories == list(map(str, shares.index))
    assert drawn.series[0].y == pytest.approx(shares.tolist(), rel=1e-5)
    assert drawn.guides[0].value == 0.1


def test_downturn_chart():
    data = over_a_cycle()
    results = review_lgd(data, date={"column": "year", "period": "year"}, calibration="through_the_cycle")
    (drawn,), means = result(results, "downturn").charts, data.groupby("year")[["y", "p"]].mean()
    assert [line.y for line in drawn.series] == [pytest.approx(means[key].tolist(), rel=1e-5) for key in "yp"]
    assert [guide.value for guide in drawn.guides] == pytest.approx([means.y.nlargest(2).mean(), data.y.mean()])
