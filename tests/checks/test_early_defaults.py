"""Defaults in open windows against the book's own timing, vintage curves, and the newly matured period."""

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, causes, cells, checked, frame, keyed, result, review
from scipy.special import expit
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

import validator
from validator.errors import ConfigError, DataError

TARGET = {"column": "y", "window": 12, "as_of": "2026-12-31", "defaulted": "when"}
DATED = {"target": TARGET, "date": "month"}
QUARTERLY = {"target": TARGET, "date": {"column": "month", "period": "quarter"}}


def month(index):
    return [f"{2024 + one // 12}-{one % 12 + 1:02d}" for one in index]


def loans(n=30_000, seed=0, risk=1.0, since=24):
    """Three years' at the end of the third. From the month `since`, they default at `risk` times their PD."""
    rng = np.random.default_rng(seed)
    data = frame(pd=expit(rng.normal(-2.8, 1.2, n)).clip(max=0.45), start=rng.integers(0, 36, n))
    data = data.assign(age=1 + rng.binomial(11, 0.4, n), followed=35 - data.start)
    seen = (rng.random(n) < data.pd * np.where(data.start >= since, risk, 1)) & (data.age <= data.followed)
    return data.assign(
        y=seen.astype(int), month=month(data.start), when=np.where(seen, month(data.start + data.age), None)
    )


def by_hand(data):
    """The open rows, with what each expects so far."""
    ages = data.age[(data.followed >= 12) & (data.y == 1)]
    young = data[data.followed < 12]
    return young.assign(expected=young.pd * young.followed.map({m: (ages <= m).mean() for m in range(12)})), ages


def curves(one):
    rows = pd.DataFrame(one.tables["vintages"])
    return {key: own.cumulative_rate.tolist() for key, own in rows.groupby(["vintage", "window"])}


def test_open_rows_expect_their_pd_times_the_share_that_comes_by_then():
    data = loans()
    young, ages = by_hand(data)
    one = checked("early_defaults", data, **DATED)
    observed, expected = young.y.sum(), young.expected.sum()
    assert (one.status, one.values["observed"], one.values["expected"]) == ("pass", observed, pytest.approx(expected))
    assert one.summary.startswith(f"So far there are {observed} defaults against {expected:.0f} expected")
    assert cells(one, "periods", "events") == young.groupby("month").y.sum().tolist()
    assert cells(one, "periods", "expected")[:11] == pytest.approx(young.groupby("month").expected.sum()[:11])
    assert cells(one, "periods", "status")[-1] == "not_assessed"

    # The variance: that of the rows' own outcomes, and that of the mean over closed defaults.
    reached = ages.map({age: young.pd[young.followed >= age].sum() for age in range(13)})
    variance = (young.expected * (1 - young.expected)).sum() + reached.var(ddof=0) / len(ages)
    rate = expected / len(young)
    scale = variance / (expected * (1 - rate))
    events, n = observed / scale, len(young) / scale
    assert one.values["ratio_limit"] == pytest.approx(beta.ppf(0.95, events + 1, n - events) / rate)


def test_a_curve_adds_up_each_months_defaults_over_the_rows_followed_that_far():
    data = loans()
    one = checked("early_defaults", data, **QUARTERLY)
    closed, young = data[data.start < 3], data[data.start.between(27, 29)]
    assert curves(one)["2024-Q1", "closed"] == pytest.approx([(closed.y * (closed.age <= m)).mean() for m in range(13)])
    steps = [(young.y * (young.age == m))[young.followed >= m].mean() for m in range(9)]
    assert curves(one)["2026-Q2", "open"] == pytest.approx(np.cumsum(steps))
    (chart,) = one.charts
    assert [line.label for line in chart.series] == ["Closed periods"] * 8 + [f"2026-Q{k}" for k in (1, 2, 3, 4)]
    assert (chart.series[9].x, chart.series[9].y) == (list(range(9)), pytest.approx(np.cumsum(steps), rel=1e-5))
    assert keyed(one, "periods", "period")["2026-Q2"]["months"] == "6 to 8"


def test_worse_loans_only_warn_and_long_before_their_windows_close():
    results = review(loans(risk=2), **DATED, policy="strict")
    assert (result(results, "early_defaults").status, result(results, "calibration_level").status) == ("warn", "pass")
    (finding,) = [finding for finding in results.findings if finding.id == "EARLY"]
    assert (finding.title, finding.severity) == ("Early defaults are above expectation in open windows", "medium")


def test_a_change_in_new_lending_is_not_diluted_by_the_older_open_periods():
    results = review(loans(risk=1.5, since=29), **DATED)
    assert results.findings[0].title == "Early defaults are above expectation since 2026-06"


def test_one_period_that_is_high_but_unproven_is_named():
    data = loans()
    more = data.index[(data.start == 29) & (data.y == 0)][:26]
    data.loc[more, ["y", "when"]] = 1, "2026-10"
    one = checked("early_defaults", data, **DATED)
    row = keyed(one, "periods", "period")["2026-06"]
    assert row["status"] == "inconclusive"
    assert (
        f"Not significant, but worth monitoring: 2026-06 has {row['events']} defaults against {row['expected']:.1f}"
        in one.summary
    )


def test_the_same_miss_as_in_closed_windows_is_one_finding_and_a_shortfall_is_low():
    assert "EARLY" not in causes(review(loans(risk=1.6, since=0), **DATED))
    (finding,) = [finding for finding in review(loans(risk=0.5), **DATED).findings if finding.id == "EARLY"]
    assert (finding.title, finding.severity) == ("Early defaults are below expectation in open windows", "low")


def test_a_sample_with_only_open_windows_takes_its_timing_from_the_others():
    data = loans(risk=1.5)
    samples = {
        "built": {"where": {"month": {"to": "2024-12"}}, "role": "development"},
        "old": {"where": {"month": {"to": "2025-12"}}},
        "new": {"where": {"month": {"from": "2026-01"}}},
    }
    results = review(data, samples=samples, **DATED)
    assert result(results, "early_defaults", "old").summary == "Early defaults are not tested, as no window is open."
    new = result(results, "early_defaults", "new")
    assert (new.status, new.values["expected"]) == ("warn", pytest.approx(by_hand(data)[0].expected.sum()))


@pytest.mark.parametrize(
    ("change", "settings", "reason"),
    [
        (lambda data: data, {"score": {"column": "pd", "kind": "rank"}}, "the score states no probability"),
        (lambda data: data[data.start >= 24], {}, "closed windows hold under 20 defaults"),
        (lambda data: data[~data.start.between(24, 34)], {}, "too young"),
    ],
)
def test_without_an_expectation_the_curves_are_still_given(change, settings, reason):
    one = checked("early_defaults", change(loans(6000)), **DATED, **settings)
    assert one.status == "info" and reason in one.summary and one.charts[0].series


def test_a_month_that_is_cut_short_and_what_follows_as_of_do_not_count():
    data = loans()
    values = [
        checked("early_defaults", data[data.start < 34], date="month", target=TARGET | {"as_of": as_of}).values
        for as_of in ("2026-10-31", "2026-11-03")
    ]
    assert values[0] == values[1]
    assert values[0]["observed"] == data.y[(data.start > 21) & (data.start + data.age < 34)].sum()


def test_weights_count_as_rows_and_a_fitted_model_is_tested_too():
    data = loans(6000).assign(w=lambda data: 1 + data.index % 3, x=lambda data: np.log(data.pd))
    weighted = checked("early_defaults", data, weight={"column": "w", "kind": "frequency"}, **DATED)
    repeated = checked("early_defaults", data.loc[data.index.repeat(data.w)], **DATED)
    assert weighted.values == pytest.approx(repeated.values) and curves(weighted) == curves(repeated)
    fitted = checked("early_defaults", data, score=None, features="x", **DATED)
    assert fitted.values["expected"] == pytest.approx(by_hand(data)[0].expected.sum(), rel=0.15)


def test_a_borrowers_repeats_and_a_cycle_add_no_certainty():
    data = loans(12_000).assign(id=lambda data: data.index)
    once, thrice = (checked("early_defaults", pd.concat([data] * times), id="id", **DATED) for times in (1, 3))
    assert thrice.values["ratio_high"] == pytest.approx(once.values["ratio_high"], abs=0.005)
    assert checked("early_defaults", loans(risk=1.3), calibration="through_the_cycle", **DATED).values["p_value"] > 0.05


def test_a_panel_gives_what_its_default_dates_give():
    data = loans(20_000)
    data = data[data.start % 12 == 5].reset_index(drop=True).assign(id=lambda data: data.index)
    last = np.where(data.y, data.age, data.followed.clip(upper=12))
    months = data.loc[data.index.repeat(last + 1)]
    on_book = months.groupby("id").cumcount()
    months = months.assign(month=month(months.start + on_book), down=months.y * (on_book == months.age))
    months = months[
        (on_book < 12) | (months.down == 1) | (months.followed < 12)
    ]  # or the next June would be a snapshot
    target = {"in_default": "down", "window": 12, "year_end": 6}
    from_panel = checked("early_defaults", months, target=target, date="month", id="id")
    from_dates = checked("early_defaults", data, **DATED)
    assert from_panel.values == pytest.approx(from_dates.values) and from_panel.values["observed"] > 20
    assert list(curves(from_panel).values()) == list(curves(from_dates).values())  # a cohort is named for its outcomes


def test_dates_are_read_as_people_save_them(tmp_path):
    data = loans(6000)
    days = {name: pd.to_datetime(data[name]) + pd.Timedelta(days=day) for name, day in (("month", 14), ("when", 19))}
    clean = checked("early_defaults", data, **DATED).values
    assert checked("early_defaults", data.assign(**days), **DATED).values == clean
    data.assign(**days).to_csv(tmp_path / "book.csv", sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="NULL")
    data.assign(**days).to_excel(tmp_path / "book.xlsx", index=False)
    for name in ("book.csv", "book.xlsx"):
        results = validator.validate({"dataset": str(tmp_path / name), "score": "pd", **DATED}).results
        assert result(results, "early_defaults").values == pytest.approx(clean)


@pytest.mark.parametrize(
    ("opened", "y", "when", "message"),
    [
        ("2024-03", 1, "2024-02", "'2024-02' is before the row's 'month'"),
        ("2026-03-20", 1, "2026-03-19", "is before the row's 'month'"),
        ("2024-03", 1, None, "is blank, though 'y' says that the row defaulted"),
        ("2026-03", 1, None, "is blank, though 'y' says that the row defaulted"),
        ("2024-03", 1, "2025-04", "is past the window of 12 months"),
        ("2024-03", 0, "2024-09", "is within the window of 12 months, though 'y' counts no default"),
        ("2024-03", 1, "soon", "'soon' is not a date"),
    ],
)
def test_a_bad_date_is_refused_by_its_row(opened, y, when, message):
    data = loans(500)
    data.loc[6, ["month", "y", "when"]] = opened, y, when
    with pytest.raises(DataError, match=f"row 7, column 'when': .*{message}"):
        review(data, **DATED)


def test_a_default_after_the_window_and_an_open_outcome_of_any_kind_are_no_fault():
    data = loans(6000)
    clean = checked("early_defaults", data, **DATED).values
    late = data.when.mask(data.y == 0, pd.Series(month(data.start + 13)))
    odd = data.assign(when=late, y=data.y.astype(str).mask(data.followed < 12, "open"))
    assert checked("early_defaults", odd, **DATED).values == clean


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": {"column": "y", "defaulted": "when"}}, "defaulted needs window and as_of"),
        ({"target": {"in_default": "y", "window": 12, "defaulted": "when"}}, "a panel knows the date already"),
        ({"features": "when"}, "'when' is the target"),
        ({"model": {"type": "lgd"}}, "is for a model of type pd"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        review(loans(100), **DATED | settings)


def thinned(data, start, rows):
    """With only so many loans of one month, all defaulted."""
    month_of = data.start == start
    return pd.concat([data[~month_of], data[month_of & (data.y == 1)].nsmallest(rows, "pd")])


def test_a_small_open_period_is_judged_by_itself_and_shown_with_its_neighbour():
    data = thinned(loans(), 25, 4)
    shown, exact = checked("early_defaults", data, **DATED), checked("early_defaults", data, **DATED, **EXACT)
    assert cells(shown, "periods", "period")[:3] == ["2026-01", "2026-02 to 2026-03", "2026-04"]
    assert ("2026-02", "open") not in curves(shown) and "privacy: 1" in shown.notes[-1]
    assert shown.status == exact.status == "warn"


def test_a_curve_stops_short_of_the_months_that_only_a_few_rows_reach():
    data = thinned(loans(), 24, 2)
    assert len(curves(checked("early_defaults", data, **QUARTERLY, **EXACT))["2026-Q1", "open"]) == 12
    # Month 11 is those two rows' alone. Without month 10 too, the period's total cannot give it.
    assert len(curves(checked("early_defaults", data, **QUARTERLY))["2026-Q1", "open"]) == 10


def test_a_few_open_rows_and_a_small_closed_period_are_not_shown():
    data = thinned(thinned(loans(), 24, 3), 5, 2)
    one = checked("early_defaults", data[data.start <= 24], **DATED)
    assert "observed" not in one.values and "periods" not in one.tables
    assert {window for _, window in curves(one)} == {"closed"} and ("2024-06", "closed") not in curves(one)


@pytest.mark.parametrize("first", [0, 24])
def test_two_samples_do_not_give_away_the_open_rows_by_which_they_differ(first):
    data = loans().assign(id=lambda data: data.index, book="core")
    data.loc[data.index[(data.start == 25) & (data.y == 1)][:2], "book"] = "other"
    since = {"month": {"from": month([first])[0]}}
    samples = {"built": {"where": {"month": {"to": "2024-12"}}, "role": "development"}}
    samples |= {"core": {"where": since | {"book": "core"}}, "wide": {"where": since}}
    results = review(data, samples=samples, id="id", **DATED)
    core, wide = (result(results, "early_defaults", name) for name in ("core", "wide"))
    assert "observed" in core.values and "observed" not in wide.values
    assert "open" not in {window for _, window in curves(wide)} if wide.tables["vintages"] else not wide.charts


def test_the_newly_matured_period_stands_beside_the_whole():
    data = loans(risk=1.4, since=21)
    one = checked("newly_matured", data, **QUARTERLY)
    for row, rows in zip(one.tables["latest"], (data[data.start.between(21, 23)], data[data.start < 24]), strict=True):
        figures = len(rows), rows.y.sum(), rows.pd.sum(), roc_auc_score(rows.y, rows.pd)
        assert (row["n"], row["events"], row["expected"], row["auc"]) == pytest.approx(figures)
    latest = one.tables["latest"][0]
    assert one.summary.startswith(f"The latest period to mature is 2025-Q4. It has {latest['events']} defaults against")


def test_it_serves_a_loss_model_and_a_score_that_only_ranks():
    data = loans(6000).assign(lgd=lambda data: data.pd + data.age / 100)
    window = {"window": 12, "as_of": "2026-12-31"}
    loss = checked("newly_matured", data, model={"type": "lgd"}, target={"column": "lgd", **window}, date="month")
    assert loss.tables["latest"][0]["mean_actual"] == pytest.approx(data.lgd[data.start == 23].mean())
    ranked = checked("newly_matured", data, score={"column": "pd", "kind": "rank"}, **QUARTERLY)
    assert "expected" not in ranked.summary and "Its AUC is" in ranked.summary
