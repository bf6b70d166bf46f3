"""Cut-offs by share, approvals, swap sets, precision and recall, with their charts' points."""

import numpy as np
import pytest
from pytest import approx
from reviews import book, cells, keyed, result, review
from sklearn import metrics

from validator.errors import ConfigError


@pytest.fixture(scope="module")
def decided():
    data = book(2000).assign(sex=lambda rows: np.where(rows.x2 > 0.5, "male", "female"))
    fairness = {"cutoff": 0.2, "attributes": {"sex": "male"}}
    return data, review(data, cutoffs=[0.2, "Top 2.5 %"], challenger="rival", fairness=fairness)


def test_a_cut_off_by_share_flags_that_share(decided):
    data, results = decided
    row = result(results, "classification").tables["cutoffs"][1]
    assert (row["origin"], row["tp"] + row["fp"], row["tp"]) == ("top 2.5%", 50, data.nlargest(50, "pd").y.sum())
    assert (data.pd >= row["cutoff"]).sum() == 50 and row["cutoff"] not in set(data.pd)


@pytest.mark.parametrize("cutoff", ["top 0%", "top 100%", "bottom 2%", "inf"])
def test_a_cut_off_that_is_neither_a_score_nor_a_share_is_refused(cutoff):
    with pytest.raises(ConfigError, match=r"cutoffs\[1\]: (a share must|must be a finite score)"):
        review(book(50), cutoffs=[cutoff])


@pytest.mark.parametrize("places", [12, 2])
def test_average_precision_is_scikit_learn_s(places):
    data = book(1000).round({"pd": places}).assign(w=lambda rows: 1 + rows.index % 3)
    found = result(review(data, weight={"column": "w", "kind": "frequency"}), "precision_recall")
    assert found.values["average_precision"] == approx(
        metrics.average_precision_score(data.y, data.pd, sample_weight=data.w)
    )


def test_precision_recall_chart(decided):
    data, results = decided
    (chart,) = result(results, "precision_recall").charts
    curve, random = chart.series
    precision, recall, _ = metrics.precision_recall_curve(data.y, data.pd)
    assert (chart.x.label, chart.y.label, len(curve.x) > 50, curve.x[-1]) == ("Recall", "Precision", True, 1)
    assert all(np.hypot(recall - x, precision - y).min() < 1e-5 for x, y in zip(curve.x, curve.y, strict=True))
    assert random.y == approx([data.y.mean()] * 2)


def test_approval_curve_chart(decided):
    data, results = decided
    (chart,) = result(results, "approval_curve").charts
    (curve,) = chart.series
    safest_first = data.sort_values("pd").y.to_numpy()
    assert curve.y == approx([safest_first[: round(share * 2000)].mean() for share in curve.x], rel=1e-5)
    assert (chart.x.label, chart.y.label, curve.x[-1]) == ("Approval rate", "Default rate", 1)
    assert [guide.value for guide in chart.guides] == approx([(data.pd < 0.2).mean(), 0.975])


def test_the_approval_table_has_the_cut_offs_and_deciles(decided):
    data, results = decided
    found = result(results, "approval_curve")
    cutoffs = cells(found, "approvals", "cutoff")
    assert (0.2 in cutoffs, len(cutoffs)) == (True, 11)
    assert cells(found, "approvals", "event_rate") == approx([data.y[data.pd < cutoff].mean() for cutoff in cutoffs])
    assert cells(found, "approvals", "approval_rate") == approx([(data.pd < cutoff).mean() for cutoff in cutoffs])


def test_adverse_impact_chart(decided):
    data, results = decided
    found = result(results, "adverse_impact")
    (chart,) = found.charts
    rates = (data.pd < 0.2).groupby(data.sex).mean()
    row = keyed(found, "groups", "group")["female"]
    (points,) = chart.series
    assert (chart.categories, points.y) == (["sex = female"], approx([rates.female / rates.male], rel=1e-5))
    assert points.low + points.high == approx([row["air_low"], row["air_high"]], rel=1e-5)
    assert [guide.value for guide in chart.guides] == [1, 0.8]


def test_the_swap_set_holds_the_rows_decided_differently(decided):
    data, results = decided
    declined = data.pd >= 0.2
    by_rival = data.rival.rank(ascending=False) <= declined.sum()
    found = result(results, "swap_set")
    rows = keyed(found, "swaps", "decision")
    for decision, chosen in [
        ("Only the challenger approves", declined & ~by_rival),
        ("Only the score approves", ~declined & by_rival),
        ("Both decline", declined & by_rival),
    ]:
        assert (rows[decision]["n"], rows[decision]["events"]) == (chosen.sum(), data.y[chosen].sum())
    gained, lost = data.y[declined & ~by_rival], data.y[~declined & by_rival]
    assert f"approve {len(gained)} with {gained.sum()} defaults" in found.summary
    assert f"in place of {len(lost)} with {lost.sum()} defaults" in found.summary


def test_a_swap_of_two_rows_is_not_shown():
    data = book(500).assign(rival=lambda rows: rows.pd)
    ends = [data.pd.idxmin(), data.pd.idxmax()]
    data.loc[ends, "rival"] = data.rival[ends[::-1]].to_numpy()
    found = result(review(data, cutoffs=[0.2], challenger="rival"), "swap_set")
    assert (found.status, found.tables) == ("not_assessed", {})
