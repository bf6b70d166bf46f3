"""Rows without outcomes, the outcome window, and stability by period."""

import numpy as np
import pandas as pd
import pytest
from alone import only
from reviews import EXACT, GRADES, SAMPLES, book, causes, cells, keyed, pair, result, review

import validator
from validator.errors import ConfigError, DataError

QUARTERS = {"column": "month", "period": "quarter"}
WINDOW = {"column": "y", "window": 12, "as_of": "2026-09-30"}
INPUTS = {"features": ["x1", "x2", "housing"], "grade": {"column": "grade", "order": GRADES}}
WATCHED = {"dev": SAMPLES["dev"], "oot": SAMPLES["oot"] | {"role": "monitoring"}}


def year(shifts=(0, 0, 0, 0), n=1500, seed=10):
    """2025, with x1 moved by so much in each quarter."""
    quarters = [
        book(n, seed + k, shift=shift).assign(month=f"2025-{3 * k + 2:02}-15") for k, shift in enumerate(shifts)
    ]
    return pd.concat(quarters, ignore_index=True)


def both(later):
    return pair(book(4000).assign(month="2023-05-01"), later)


def index(before, now):
    before, now = (np.asarray(counts) / np.sum(counts) for counts in (before, now))
    return float(((now - before) * np.log(now / before)).sum())


def psi(before, now, weights=None):
    edges = np.quantile(before, np.arange(1, 10) / 10)
    return index(np.bincount(np.searchsorted(edges, before)), np.bincount(np.searchsorted(edges, now), weights))


@pytest.fixture(scope="module")
def drifting():
    """The last quarter is riskier, and its window is open."""
    data = both(year((0, 0, 0, 1.0)))
    results = review(data, samples=SAMPLES, target=WINDOW, date=QUARTERS, cutoffs=[0.2], id="id", **INPUTS)
    return data[data["sample"] == "dev"], data[data["sample"] == "oot"], results


def test_an_open_window_is_no_outcome_and_no_fault(drifting):
    _, oot, results = drifting
    closed = oot[oot.month < "2025-10"]
    record = results.samples[1]
    assert (record.observations, record.events, record.population_only) == (4500, closed.y.sum(), 1500)
    assert result(results, "data_quality").status == "pass"
    assert "maturity" not in {one.id for one in results.checks}
    assert result(results, "identifiers").values["identifiers"] == 6000
    assert any("Rows dated after 2025-09-30" in line for line in results.scope)


def test_a_drifted_newest_quarter_is_not_diluted(drifting):
    dev, oot, results = drifting
    one = result(results, "psi")
    assert one.values["psi"] == pytest.approx(psi(dev.pd, oot.pd))
    assert one.values["psi"] < 0.1
    assert cells(one, "periods", "psi") == pytest.approx([psi(dev.pd, part.pd) for _, part in oot.groupby("month")])
    assert cells(one, "periods", "status") == ["pass", "pass", "pass", "fail"]
    assert (one.status, one.values["since"], one.figure.period) == ("fail", "2025-Q4", "2025-Q4")
    assert "The input x1 has drifted since 2025-Q4" in [finding.title for finding in results.findings]
    assert "PSI" in results.conclusion
    assert results.findings[0].evidence.startswith(
        "The CSI of x1 breaches the limit in the latest period, 2025-Q4, at "
    )


def test_a_drifted_quarters_distribution_is_drawn(drifting):
    dev, oot, results = drifting
    (chart,) = (chart for chart in result(results, "psi").charts if chart.name == "psi")
    assert [series.label for series in chart.series] == ["dev", "oot", "2025-Q4"]
    latest = oot.pd[oot.month == oot.month.max()]
    bins = np.searchsorted(np.quantile(dev.pd, np.arange(1, 10) / 10), latest)
    assert chart.series[-1].y == pytest.approx(np.bincount(bins) / len(latest), rel=1e-5)


def test_grades_inputs_and_approvals_count_every_row(drifting):
    dev, oot, results = drifting
    last = oot[oot.month > "2025-10"]
    grades = result(results, "grade_stability")
    assert grades.values["psi"] == pytest.approx(index(dev.groupby("grade").size(), oot.groupby("grade").size()))
    assert grades.tables["periods"][-1]["share F"] == pytest.approx((last.grade == "F").mean())
    row = keyed(result(results, "feature_stability"), "features", "feature")["x1"]
    assert (row["csi"], row["latest_csi"]) == pytest.approx((psi(dev.x1, oot.x1), psi(dev.x1, last.x1)))
    approvals = keyed(result(results, "psi"), "approvals", "period")
    assert approvals["All"]["approved_1"] == pytest.approx((oot.pd < 0.2).mean())
    assert approvals["2025-Q4"]["approved_1"] == pytest.approx((last.pd < 0.2).mean())


def test_rows_without_a_score_count_toward_the_inputs():
    data = both(book(3000, 2))
    unscored = (data["sample"] == "oot") & (data.index % 3 == 0)
    data.loc[unscored, ["pd", "x2", "grade"]] = [np.nan, np.nan, "not rated"]
    results = review(data, samples=SAMPLES, **INPUTS)
    assert result(results, "missing_values").values["largest"] == pytest.approx(1 / 3)
    assert result(results, "psi").status == "pass"


def test_weights_count_as_repeated_rows():
    data = both(year((0, 0, 0, 0.5), n=400)).assign(w=lambda rows: 1 + rows.index % 3)
    config = {"samples": SAMPLES, "target": WINDOW, "date": QUARTERS, **INPUTS, **EXACT}
    weighted = review(data, weight={"column": "w", "kind": "frequency"}, **config)
    repeated = review(data.loc[data.index.repeat(data.w)], **config)
    for check, key in [("psi", "psi"), ("psi", "mean"), ("psi", "p_value"), ("feature_stability", "csi")]:
        one, other = (cells(result(results, check), "periods", key) for results in (weighted, repeated))
        assert one == pytest.approx(other)


def test_repeated_borrowers_without_outcomes_add_no_certainty():
    few = book(100, 3)
    once, often = (result(review(both(pd.concat([few] * times)), samples=WATCHED, id="id"), "psi") for times in (1, 20))
    assert often.values["chance_limit"] == pytest.approx(once.values["chance_limit"])


def test_a_monitoring_sample_needs_no_target_column():
    frames = {"past": book(3000), "new": book(1000, 2, shift=1.2).drop(columns="y")}
    config = {"target": "y", "score": "pd", "samples": {"past": {}, "new": {"role": "monitoring"}}, **INPUTS}
    results = validator.validate(config, data=frames).results
    on_new = {one.id: one.status for one in results.checks if one.sample == "new"}
    assert on_new.keys() == {
        "data_quality",
        "monitored_scores",
        "psi",
        "grade_stability",
        "feature_stability",
        "missing_values",
    }
    assert (on_new["psi"], on_new["data_quality"], results.samples[1].role) == ("fail", "pass", "monitoring")
    assert [one.reason for one in results.omissions if "new" in one.what] == ["A monitoring sample has no outcomes."]


@pytest.mark.parametrize(
    "config",
    [
        {"target": None, "samples": SAMPLES},
        {"target": None, "where": "oot"},
        {"samples": WATCHED},
        {"samples": SAMPLES, "target": WINDOW | {"as_of": "2025-12"}},
        {"samples": SAMPLES, "target": WINDOW | {"as_of": "2025-12", "window": 36}},
    ],
)
def test_stability_alone_is_never_fit_for_continued_use(config):
    config = dict(config)
    data = both(year())
    data = data[data["sample"] == "oot"] if config.pop("where", None) else data
    more = {"id": "id", "segments": ["region"], "challenger": ["rival"], "cutoffs": [0.2], "exposure": "w"}
    results = review(data.assign(w=10.0), date=QUARTERS, **INPUTS, **more, **config)
    assert (results.verdict, results.outcome) == ("pass", "Stable; performance is not tested")
    assert "6,000 observations without outcomes" in results.conclusion
    assert "stability only" in results.conclusion


def test_a_forgotten_target_is_named():
    with pytest.raises(ConfigError, match="target: is required"):
        review(book(), target=None)


def test_without_development_the_first_periods_are_the_baseline_and_drift_only_warns():
    one = result(review(year((0, 0, 1.2, 1.2)), date=QUARTERS), "psi")
    assert (one.status, one.values["baseline"], one.values["since"]) == ("warn", "2025-Q1", "2025-Q3")
    assert cells(one, "periods", "status") == ["info", "pass", "warn", "warn"]
    assert "bins" not in one.tables


def test_a_drift_that_has_passed_is_a_minor_finding():
    results = review(both(year((0, 1.0, 0, 0))), samples=SAMPLES, date=QUARTERS)
    assert cells(result(results, "psi"), "periods", "status") == ["pass", "warn", "pass", "pass"]
    finding = next(finding for finding in results.findings if finding.id == "POPULATION")
    assert (finding.title, finding.severity) == ("The score distribution shifted temporarily", "low")


def test_chance_across_many_small_periods_does_not_warn():
    months = [f"{2020 + k // 12}-{k % 12 + 1:02}" for k in range(60)]
    for seed in range(8):
        later = book(1800, 20 + seed).assign(month=months * 30)
        results = review(both(later), target=None, samples=SAMPLES, date="month", **INPUTS)
        assert max(cells(result(results, "psi"), "periods", "psi")) > 0.25
        assert results.verdict == "pass"


def test_blank_latest_outcomes_lead_to_the_window_and_early_defaults_are_not_counted():
    data = year()
    late = data.month > "2025-10"
    results = review(data.assign(y=data.y.where(~late | (data.y == 1))), date=QUARTERS, id="id")
    assert (results.verdict, causes(results)) == ("warn", ["IMMATURE"])
    assert "target.window" in results.findings[0].hint
    assert (results.samples[0].observations, results.samples[0].events) == (4500, data.y[~late].sum())
    assert cells(result(results, "psi"), "periods", "n") == [1500] * 4


def test_blanks_in_every_period_are_lost_data():
    data = year()
    assert "DATA-LOST" in causes(review(data.assign(y=data.y.where(data.index % 4 > 0)), date=QUARTERS))


@pytest.mark.parametrize(
    ("risks", "status"),
    [([2, 2, 2, 2, 1, 1], "pass"), ([0.35, 1, 2, 2, 1, 0.5], "pass"), ([1, 1, 1, 1, 0.6, 0.2], "warn")],
)
def test_a_recovery_is_not_immature(risks, status):
    years = [book(4000, k, base=-3, risk=risk).assign(month=str(2010 + k)) for k, risk in enumerate(risks)]
    assert (
        result(
            review(pd.concat(years), date={"column": "month", "period": "year"}, **only("maturity")), "maturity"
        ).status
        == status
    )


def test_the_window_closes_by_the_day_and_an_open_row_may_hold_anything():
    days = ["31/08/2025", "15/09/2025", "16/09/2025", "", "13/10/2025"]
    data = book(500).assign(month=days * 100, y=["good", "bad", "current", "bad", "current"] * 100)
    target = {"column": "y", "event": "bad", "window": 6, "as_of": "2026-03-15"}
    results = review(data, target=target, date={"column": "month", "period": "year"})
    assert (results.samples[0].observations, results.samples[0].events) == (200, 100)
    excluded = {row["reason"]: row["rows"] for row in result(results, "data_quality").tables["exclusions"]}
    assert excluded == {"missing date": 100, "open outcome window": 200}


def test_a_table_of_counts_may_have_open_lines():
    lines = [(str(y), p, 1000, p * 1000 if y < 2025 else None) for y in range(2022, 2026) for p in (0.01, 0.03, 0.1)]
    target = {"events": "d", "trials": "n", "window": 12, "as_of": "2025-12-31"}
    data = pd.DataFrame(lines, columns=["year", "pd", "n", "d"])
    results = review(data, target=target, date={"column": "year", "period": "year"})
    assert (results.samples[0].observations, results.samples[0].population_only) == (9000, 3000)
    assert cells(result(results, "psi"), "periods", "n") == [3000] * 4


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"day": {"from": "2025-03", "to": "2025-04"}}, 61),
        ({"day": {"to": "2025-Q1"}}, 90),
        ({"day": {"from": "2025-12-31"}}, 36),
        ({"day": {"from": 2026}}, 35),
        ({"text": {"from": "2025-02-10", "to": "2025-02"}}, 19),
        ({"text": {"from": 2026, "to": 2026}}, 35),
        ({"k": {"from": 10, "to": 39}}, 30),
        ({"comma": {"to": 4.9}}, 50),
        ({"single": {"from": 0.7, "to": 2.6}}, 20),
    ],
)
def test_a_range_holds_both_its_ends(where, rows):
    day, k = pd.date_range("2025-01-01", periods=400), np.arange(400)
    tenths = {"comma": [f"{n / 10}".replace(".", ",") for n in k], "single": (k / 10).astype("float32")}
    data = book(400).assign(day=day, text=day.strftime("%d.%m.%Y"), k=k, **tenths)
    results = review(data, samples={"part": {"where": where}}, **only("data_quality"))
    assert results.samples[0].rows_read == rows
    assert review(data, samples=results.config["samples"], **only("data_quality")).samples[0].rows_read == rows


@pytest.mark.parametrize(
    ("ends", "error", "words"),
    [
        ({"from": "2025-06", "to": "2025-01"}, ConfigError, "lies beyond"),
        ({"from": "01/02/2025"}, ConfigError, "two numbers, or two dates"),
        ({"form": "2025-01"}, ConfigError, "Did you mean .?from"),
        ({"from": "2025-03-15"}, DataError, "lies partly in"),
        ({"from": "2030-01"}, DataError, "has no rows"),
    ],
)
def test_a_range_that_cannot_be_meant(ends, error, words):
    data = book(300).assign(month=lambda rows: rows.month.str[:7])
    with pytest.raises(error, match=words):
        review(data, samples={"part": {"where": {"month": ends}}})


@pytest.mark.parametrize("blanks", [2, 7, 40])
def test_the_population_is_counted_exactly_however_few_rows_lack_an_outcome(blanks):
    data = both(year())
    oot = data[data["sample"] == "oot"]
    data.loc[oot.sample(blanks, random_state=blanks).index, "y"] = np.nan
    results = review(data, samples=SAMPLES, date=QUARTERS, **INPUTS)
    one, grades = result(results, "psi"), result(results, "grade_stability")
    housing = [
        row["share"] for row in result(results, "feature_stability").tables["bins"] if row["feature"] == "housing"
    ]
    shown = {
        "month": cells(one, "periods", "n"),
        "grade": cells(grades, "grades", "n"),
        "housing": np.round(np.array(housing) * sum(cells(one, "bins", "n"))),
    }
    for column, counts in shown.items():
        assert list(counts) == list(oot.groupby(column).size())
    assert one.values["psi"] == pytest.approx(psi(data.pd[data["sample"] == "dev"], oot.pd))


def test_small_groups_of_a_monitoring_sample_are_joined_and_not_named():
    later = year()
    later.loc[:2, ["month", "grade", "housing"]] = ["2024-12-01", "secret grade", "secret home"]
    results = review(both(later), samples=WATCHED, date=QUARTERS, features=["housing"], grade="grade")
    assert cells(result(results, "psi"), "periods", "period")[0] == "2024-Q4 to 2025-Q1"
    assert min(cells(result(results, "grade_stability"), "grades", "n")) >= 5
    assert "secret" not in results.model_dump_json()


def points(p):
    return (600 - 30 * np.log(p / (1 - p))).round()


POINTS = {"column": "pd", "kind": "points", "higher": "safer"}


@pytest.mark.parametrize(
    ("score", "usual", "spoil", "cause", "words"),
    [
        (POINTS, points, lambda s: s.mask(s.index < 30, 9999), "SCORE-CODES", "3.00% of observations score 9999"),
        ({"column": "pd", "kind": "percent"}, lambda p: 100 * p, lambda s: s / 100, "SCORE-UNITS", "no outcome"),
        ("pd", lambda p: p, lambda s: (s > 0.3) * 1.0, "SCORE-CLASSES", "only 2 values"),
        ("pd", lambda p: p, lambda s: s.mask(s.index < 30, 1), "CERTAINTY", "exactly 1"),
        ("pd", lambda p: p, lambda s: s.mask(s.index < 30, 0), "CERTAINTY", "exactly 0"),
    ],
)
def test_a_misread_score_is_named_in_a_monitoring_sample(score, usual, spoil, cause, words):
    past, new = (data.assign(pd=usual(data.pd)) for data in (book(2000), book(1000, 2)))
    config = {"score": score, "samples": {"past": {}, "new": {"role": "monitoring"}}}
    assert result(review({"past": past, "new": new}, **config), "monitored_scores").status == "pass"
    results = review({"past": past, "new": new.assign(pd=spoil(new.pd))}, **config)
    (finding,) = [finding for finding in results.findings if finding.id == cause]
    assert words in finding.evidence and finding.samples == ["new"]


def test_codes_for_no_score_are_found_in_rows_whose_window_is_open():
    data = book(2000)
    data["pd"] = points(data.pd).mask((data.month >= "2025-06") & (data.index < 300), -1)
    target = {"column": "y", "window": 12, "as_of": "2026-04-30"}
    results = review(data, score=POINTS, target=target, date="month")
    assert [result(results, check).status for check in ("score_values", "monitored_scores")] == ["pass", "warn"]
