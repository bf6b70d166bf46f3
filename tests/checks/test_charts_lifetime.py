"""The points of the charts of a lifetime PD and of staging."""

import numpy as np
import pytest
from lifetimes import GROUPS, horizons, incidence, lifetime, loans
from reviews import checked, frame, result
from sklearn.metrics import roc_auc_score

DATA = loans(year=2018)


@pytest.fixture(scope="module")
def results():
    return lifetime(DATA, **GROUPS)


def test_term_structure_chart(results):
    observed, predicted = result(results, "lifetime_level").charts[0].series
    assert observed.x == list(range(0, 37, 3))
    assert observed.y[1:] == pytest.approx([incidence(DATA, month) for month in observed.x[1:]], abs=1e-6)
    assert observed.low[4::4] == pytest.approx([row["low"] for row in horizons(results)], abs=1e-6)
    assert predicted.y == pytest.approx(DATA[["pd_12", "pd_24", "pd_36"]].mean(), abs=1e-6)


def test_horizon_auc_chart(results):
    (chart,) = result(results, "lifetime_auc").charts
    defaults = {month: (DATA.status == "default") & (DATA.months <= month) for month in (12, 24, 36)}
    aucs = [roc_auc_score(event, DATA[f"pd_{month}"]) for month, event in defaults.items()]
    assert (chart.categories, chart.series[0].y) == (["12", "24", "36"], pytest.approx(aucs, abs=1e-6))


@pytest.mark.parametrize(("check", "levels"), [("grades", DATA.grade), ("vintages", DATA.opened.dt.year.astype(str))])
def test_curves_and_ratios_charts(results, check, levels):
    curves, ratios = result(results, f"lifetime_{check}").charts
    assert [curve.label for curve in curves.series] == ratios.categories == sorted(set(levels))
    for curve, ratio in zip(curves.series, ratios.series[-1].y, strict=True):
        own = DATA[levels == curve.label]
        assert curve.y[1:] == pytest.approx([incidence(own, month) for month in curve.x[1:]], abs=1e-6)
        assert ratio == pytest.approx(incidence(own, 36) / own.pd_36.mean(), abs=1e-5)


def test_stages_chart():
    data = frame(stage=np.repeat([1, 2], [80, 20]), y=np.repeat([1, 0, 1, 0], [5, 75, 15, 5]), pd=0.2)
    observations, defaults = checked("staging", data, stage="stage").charts[0].series
    assert (observations.y, defaults.y) == ([0.8, 0.2], [0.25, 0.75])
