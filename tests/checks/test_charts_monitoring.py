"""The points of the charts by period."""

import numpy as np
import pytest
from reviews import GRADES, SAMPLES, book, checked, frame, pair, result, review


@pytest.fixture(scope="module")
def drawn():
    dev, oot = book(), book(seed=2, shift=0.5)
    config = {"date": "month", "features": ["x1"], "grade": {"column": "grade", "order": GRADES}}
    results = review(pair(dev, oot), target=None, samples=SAMPLES, **config)
    checks = ("psi", "grade_stability", "feature_stability")
    return dev, oot, {chart.name: chart for check in checks for chart in result(results, check).charts}


def indices(dev, oot, column):
    edges = np.quantile(dev[column], np.arange(1, 10) / 10)
    shares = [np.bincount(np.searchsorted(edges, part[column])) / len(part) for _, part in oot.groupby("month")]
    return pytest.approx([((share - 0.1) * np.log(share / 0.1)).sum() for share in shares], rel=1e-4)


def test_psi_periods_chart(drawn):
    dev, oot, charts = drawn
    assert charts["psi_periods"].series[0].y == indices(dev, oot, "pd")
    assert [guide.value for guide in charts["psi_periods"].guides] == [0.1, 0.25]


def test_csi_periods_chart(drawn):
    dev, oot, charts = drawn
    assert {line.label: line.y for line in charts["csi_periods"].series} == {"x1": indices(dev, oot, "x1")}


def test_mean_score_chart(drawn):
    dev, oot, charts = drawn
    own, baseline = charts["mean_score"].series
    assert own.y == pytest.approx(oot.groupby("month").pd.mean().tolist(), rel=1e-5)
    assert baseline.y == pytest.approx([dev.pd.mean()] * 6, rel=1e-5)


def test_volume_chart(drawn):
    _, oot, charts = drawn
    assert charts["volume"].categories == [f"2025-0{month}" for month in range(1, 7)]
    assert charts["volume"].series[0].y == oot.groupby("month").size().tolist()


def test_grade_mix_chart(drawn):
    _, oot, charts = drawn
    assert [line.label for line in charts["grade_mix"].series] == GRADES
    for line in charts["grade_mix"].series:
        assert line.y == pytest.approx((oot.grade == line.label).groupby(oot.month).mean().tolist(), rel=1e-5)


def test_vintages_chart_joins_open_months_in_pairs():
    """Each month has 100 loans, of which one defaults in each month on book."""
    opened, age = np.repeat(np.arange(26), 100), np.tile(np.arange(100), 26)
    seen = (age >= 1) & (age <= np.minimum(12, 25 - opened))
    first = np.datetime64("2024-01")
    when = np.where(seen, (first + opened + age).astype(str), None)
    data = frame(y=seen.astype(int), pd=0.1 + age / 2500, month=(first + opened).astype(str), when=when)
    target = {"column": "y", "window": 12, "as_of": "2026-02", "defaulted": "when"}
    (chart,) = checked("early_defaults", data, target=target, date="month").charts
    assert [line.label for line in chart.series[11:14]] == [
        "Closed periods",
        "2025-03 to 2025-04",
        "2025-05 to 2025-06",
    ]
    assert [len(line.x) for line in chart.series] == [13] * 12 + [12, 10, 8, 6, 4, 2]
    assert all(line.y == pytest.approx(np.array(line.x) / 100) for line in chart.series)
