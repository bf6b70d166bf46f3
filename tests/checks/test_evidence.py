"""What a verdict rests on: upper limits, adjustments for chance and for repeats, and what is said of them."""

import numpy as np
import pandas as pd
import pytest
from alone import alone, only
from lifetimes import LIFETIME, lifetime, loans
from losses import recoveries, review_lgd
from pytest import approx
from reviews import SAMPLES, book, causes, cells, checked, frame, from_counts, keyed, pair, result, review
from scipy import stats
from scipy.special import expit
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportions_ztest

COUNTS = {"events": "d", "trials": "n"}


def holm(p_values):
    return multipletests(p_values, method="holm")[1]


# The level


@pytest.mark.parametrize(
    ("d", "n", "status"),
    [
        (48, 1000, "pass"),  # an upper limit of 1.21 times the PD
        (50, 1000, "inconclusive"),  # 1.26
        (62, 1000, "inconclusive"),  # 24% too many, at p = 0.10
        (63, 1000, "warn"),  # 26% too many, whatever p is
        (14, 200, "inconclusive"),  # 40% too many, on under 20 defaults
        (19, 100, "warn"),  # p under 0.001, on under 20 defaults
        (20, 100, "fail"),
        (1090, 20_000, "pass"),
        (1100, 20_000, "warn"),
        (1249, 20_000, "warn"),
        (1250, 20_000, "fail"),
    ],
)
def test_the_level_s_status_and_clopper_and_pearson_s_upper_limit(d, n, status):
    found = alone("calibration_level", frame(pd=[0.05], d=[d], n=[n]), target=COUNTS)
    limit = stats.binomtest(d, n, alternative="less").proportion_ci(0.95).high
    assert (found.status, found.values["ratio_limit"]) == (status, approx(limit / 0.05))
    assert ("significant, but within the tolerance of 10%" in found.summary) == (d == 1090)


def test_an_unconfirmed_level_is_a_low_finding_with_the_margin_that_would_cover_it():
    results = review(frame(pd=[0.05], d=[55], n=[1000]), target=COUNTS, **only("calibration_level"))
    (finding,) = results.findings
    margin = stats.beta.ppf(0.95, 56, 945) / 0.05 - 1
    assert (results.verdict, finding.id, finding.severity) == ("warn", "UNCONFIRMED", "low")
    assert finding.title == "The overall calibration of the PD is not confirmed"
    assert "The data cannot rule out defaults 25% above the estimate." in finding.evidence
    assert finding.action.endswith(f"a margin of {margin:.1%} on the PD would cover the uncertainty.")


def test_a_thin_development_sample_leaves_the_verdict_alone():
    data = pair(frame(pd=[0.05], d=[55], n=[1000]), frame(pd=[0.05], d=[1000], n=[20_000]))
    results = review(data, target=COUNTS, samples=SAMPLES, **only("calibration_level"))
    assert (result(results, "calibration_level", "dev").status, results.verdict) == ("inconclusive", "pass")


@pytest.mark.parametrize("n", [29, 30, 400])
def test_a_mean_s_upper_limit_is_student_s_and_needs_thirty_rows(n):
    data = recoveries(n)
    excess = stats.ttest_rel(data.y, data.p, alternative="less").confidence_interval().high
    limit = result(review_lgd(data, **only("mean_test")), "mean_test").values["ratio_limit"]
    assert limit == (approx(1 + excess / data.p.mean()) if n >= 30 else None)


def test_pools_share_their_chance():
    """The pools have the same estimates and the same spread of errors, so the floor on a variance is nearly idle."""
    errors = np.tile([-0.3, 0.3], 50)
    shifts = {f"P{k}": 0.085 if k == 0 else 0 for k in range(8)}
    data = pd.concat(frame(pool=pool, p=0.5, y=0.5 + shift + errors) for pool, shift in shifts.items())
    found = result(review_lgd(data, grade="pool", **only("pool_backtest")), "pool_backtest")
    plain = [stats.ttest_rel(rows.y, rows.p).pvalue for _, rows in data.groupby("pool")]
    assert cells(found, "pools", "p_value") == approx(holm(plain), rel=0.01)
    assert (plain[0] < 0.01, cells(found, "pools", "status")[0]) == (True, "inconclusive")
    assert "Not significant, but worth monitoring: pool P0 has a mean realised LGD of 58.5%" in found.summary


def test_a_loss_that_is_short_only_by_amount_is_found_among_the_largest_loans():
    data = recoveries(3000).assign(ead=lambda rows: np.where(rows.index % 10, 1000, 9000))
    large = data.ead == 9000
    data["p"] = data.p.mask(large, data.p / 1.6)
    results = review_lgd(data, exposure="ead", **only("mean_test", "segments"))
    row = keyed(result(results, "segments"), "segments", "level")["largest"]
    assert (row["n"], row["gap"]) == (300, approx(data.y[large].sum() / data.p[large].sum() - 1))
    assert (result(results, "mean_test").status, results.verdict) == ("pass", "fail")
    assert [one.title for one in results.findings] == ["Estimated LGD understates losses for the large-loan segment"]


@pytest.mark.parametrize(("column", "status"), [("size of ead", "warn"), ("book", "inconclusive")])
def test_the_largest_loans_warn_on_evidence_that_leaves_another_segment_unproven(column, status):
    """Forty loans lose 0.12 more than 0.4, with errors of ±0.35: t is 2.14, and p is 0.04."""
    large = frame(book="large", ead=9000, p=0.4, y=0.52 + np.tile([-0.35, 0.35], 20))
    small = frame(book="small", ead=100, p=0.4, y=0.4 + np.tile([-0.35, 0.35], 1000))
    found = result(
        review_lgd(pd.concat([large, small]), exposure="ead", segments="book", **only("segments")), "segments"
    )
    (row,) = [row for row in found.tables["segments"] if (row["column"], row["n"]) == (column, 40)]
    assert (row["gap"], row["level_status"]) == (approx(0.3), status)


def test_a_lifetime_auc_is_judged_at_one_year_and_not_in_its_first_month():
    data = loans().assign(pd_1=lambda rows: rows.pd_12 / 12)
    score = LIFETIME["score"] | {"horizons": {1: "pd_1", **LIFETIME["score"]["horizons"]}}
    monthly, yearly = (
        result(lifetime(data, **config, **only("lifetime_auc")), "lifetime_auc") for config in ({"score": score}, {})
    )
    assert (monthly.values, monthly.values["horizon"]) == (yearly.values, 12)


def test_the_largest_loans_are_the_fewest_that_hold_half_the_exposure():
    data = book(3000).assign(balance=np.random.default_rng(0).lognormal(9, 1, 3000))
    rows = keyed(alone("segments", data, exposure="balance"), "segments", "level")
    ranked = data.sort_values("balance", ascending=False)
    fewest = (ranked.balance.cumsum() < ranked.balance.sum() / 2).sum() + 1
    assert fewest <= rows["largest"]["n"] < 1.1 * fewest  # the cut is rounded
    largest = ranked.head(int(rows["largest"]["n"]))
    assert (rows["largest"]["events"], rows["largest"]["expected"]) == approx((largest.y.sum(), largest.pd.sum()))
    assert rows["the rest"]["n"] == 3000 - len(largest)


def test_a_negative_slope_is_not_to_be_recalibrated_on():
    data = recoveries(600).assign(p=lambda rows: 0.7 - rows.p)
    results = review_lgd(data, type="ccf", **only("fit_line"))
    (finding,) = results.findings
    assert result(results, "fit_line").values["slope"] == approx(stats.linregress(data.p, data.y).slope)
    assert finding.title == "Outcomes fall as the estimated CCF rises"
    assert finding.action.endswith("Do not recalibrate on this slope, which would reverse the ranking.")
    assert "spread" not in finding.evidence


@pytest.mark.parametrize(
    ("known", "policy", "status"),
    [(1, "standard", "warn"), (0.6, "standard", "warn"), (0.4, "standard", "fail"), (1, "strict", "fail")],
)
def test_drift_fails_only_where_most_drifted_rows_have_no_outcome(known, policy, status):
    later = book(1000, seed=2, shift=1.2).assign(y=lambda rows: rows.y.where(rows.index < 1000 * known))
    found = alone("psi", pair(book(1000), later), samples=SAMPLES, policy=policy)
    assert (found.values["psi"] > 0.25, found.status) == (True, status)


# Groups


def decided(**groups):
    """Rows from each group's (flagged, size). The first is the reference."""
    rows = [
        from_counts([(0.5, flagged // 2, flagged), (0.1, (n - flagged) // 10, n - flagged)]).assign(group=name)
        for name, (flagged, n) in groups.items()
    ]
    return pd.concat(rows, ignore_index=True)


def impact(data, **config):
    return review(data, fairness={"cutoff": 0.3, "attributes": {"group": "a"}}, **config, **only("adverse_impact"))


def groups(results):
    return keyed(result(results, "adverse_impact"), "groups", "group")


def test_a_tenfold_rate_of_flags_warns_though_approvals_pass_four_fifths():
    results = impact(decided(a=(8, 1000), b=(82, 1000)))
    row, (finding,) = groups(results)["b"], results.findings
    assert (row["air"], row["flagged_ratio"], row["status"]) == (approx(918 / 992), approx(82 / 8), "warn")
    assert finding.title == "Rows are flagged at least twice as often for group = b"
    assert "8.20% are flagged, against 0.80%." in finding.evidence


@pytest.mark.parametrize("flagged", [56, 60])
def test_a_pass_rules_out_twice_the_rate_of_flags(flagged):
    upper = Table2x2([[flagged, 1000 - flagged], [40, 960]]).riskratio_confint(0.1)[1]
    found = result(impact(decided(a=(40, 1000), b=(flagged, 1000))), "adverse_impact")
    assert (upper < 2, found.status) == ((True, "pass") if flagged == 56 else (False, "inconclusive"))
    assert ("cannot rule out an adverse impact for group = b." in found.summary) == (upper > 2)


def test_groups_share_their_chance():
    counts = {"b": (62, 100), "c": (50, 100), "d": (50, 100), "e": (50, 100)}
    rows = groups(impact(decided(a=(500, 1000), **counts)))
    plain = [proportions_ztest([flagged, 500], [n, 1000])[1] for flagged, n in counts.values()]
    assert [rows[name]["p_value"] for name in counts] == approx(holm(plain))
    assert (plain[0] < 0.05, rows["b"]["air"], rows["b"]["status"]) == (True, approx(0.76), "inconclusive")


@pytest.mark.parametrize("repeats", [(5, 5), (1, 9)])
def test_a_group_s_size_allows_for_its_own_repeats(repeats):
    """Only the borrowers of b have several rows."""
    data = decided(a=(500, 1000), b=(60, 100)).assign(id=lambda rows: rows.index)
    k = np.where(data.group == "b", np.resize(repeats, len(data)), 1)
    row = groups(impact(data.loc[data.index.repeat(k)], id="id"))["b"]
    size = k[1000:].sum() ** 2 / (k[1000:] ** 2).sum()
    assert row["p_value"] == approx(proportions_ztest([0.6 * size, 500], [size, 1000])[1], rel=0.03)
    assert (row["air"], row["status"]) == (approx(0.8), "inconclusive")


# Lifetime


def lifetime_book(n, seed, newer=0.0, prepay=0.0, third_year=1.0):
    """Right curves, but for `third_year`. The newer half is followed for a year, and is `newer` deviations riskier."""
    rng = np.random.default_rng(seed)
    is_new, x = np.arange(n) % 2 == 1, rng.normal(size=n)
    hazard = 0.05 * expit(-2.6 + 1.2 * (x + newer * is_new))
    waited = rng.exponential(size=n) / hazard
    default = np.ceil(np.where(waited > 24, 24 + (waited - 24) / third_year, waited))
    repaid = np.ceil(rng.exponential(size=n) / (1e-9 + prepay * expit(-2 * x)))
    months = np.minimum(np.minimum(default, repaid), np.where(is_new & (newer != 0), 12, 36))
    status = np.select([months == default, months == repaid], ["default", "repaid"], "open")
    return frame(months=months, status=status, **{f"pd_{h}": 1 - np.exp(-h * hazard) for h in (12, 24, 36)})


def lifetime_level(data):
    return lifetime(data, score=LIFETIME["score"] | {"prepayment": "ignored"}, **only("lifetime_level"))


def kaplan_meier(rows, horizon):
    fit = SurvfuncRight(rows.months, rows.status == "default")
    return 1 - np.append(1, fit.surv_prob)[np.searchsorted(fit.surv_times, horizon, side="right")]


@pytest.mark.parametrize("design", [{"newer": -1.5}, {"newer": 1.5}, {"prepay": 0.1}])
def test_right_curves_pass_when_the_loans_still_followed_are_another_mix(design):
    data = lifetime_book(20_000, 1, **design)
    found = result(lifetime_level(data), "lifetime_level")
    last = found.tables["horizons"][-1]
    assert last["observed"] == approx(kaplan_meier(data, 36))
    assert (abs(last["observed"] / last["predicted"] - 1) > 0.1, found.status) == (True, "pass")
    deciles = [rows for _, rows in data.groupby(pd.qcut(data.pd_36, 10), observed=True)]
    by_band = [np.mean([kaplan_meier(rows, horizon) for rows in deciles]) for horizon in (12, 24, 36)]
    assert cells(found, "horizons", "observed_by_risk") == approx(by_band, rel=0.01)  # its bands' edges are rounded
    assert cells(found, "steps", "observed") == approx(np.diff([0, *by_band]), rel=0.02)


def test_a_bad_third_year_is_found_where_no_horizon_shows_it():
    data = lifetime_book(12_000, 1, third_year=1.28)
    results = lifetime_level(data)
    found, (finding,) = result(results, "lifetime_level"), results.findings
    observed, predicted = ((data.status == "default") & (data.months > 24)).mean(), (data.pd_36 - data.pd_24).mean()
    assert set(cells(found, "horizons", "status")) == {"pass"}
    assert finding.title == "The PD's term structure has the wrong shape"
    assert (
        f"From 24 to 36 months, the default rate is {observed:.2%} against {predicted:.2%} predicted" in found.summary
    )


def test_copies_of_a_loan_add_no_certainty_to_a_lifetime_test():
    data, checks = loans(1500, 2018, early_excess=1.2), ("lifetime_level", "lifetime_segments")
    once, copied = (
        lifetime(rows, id="loan_id", segments="channel", **only(*checks)) for rows in (data, pd.concat([data] * 6))
    )
    for check, table in zip(checks, ("horizons", "segments"), strict=True):
        for key in ("effective_n", "gap_limit"):
            before, after = (cells(result(results, check), table, key) for results in (once, copied))
            assert after == approx(before, rel=0.01)


@pytest.mark.parametrize(("n", "status"), [(600, "warn"), (6000, "fail")])
def test_a_lifetime_brier_score_worse_than_a_constant_fails_on_a_hundred_defaults(n, status):
    data = lifetime_book(n, 1)
    data = data.assign(**{name: data[name] ** 0.25 for name in ("pd_12", "pd_24", "pd_36")})  # the ranking stays
    results = lifetime(data, thresholds={"lifetime_auc": {"pass": {"at_least": 0.65}}}, **only("lifetime_auc"))
    event = (data.status == "default") & (data.months <= 12)
    found = result(results, "lifetime_auc")
    assert found.values["skill"] == approx(1 - ((event - data.pd_12) ** 2).mean() / event.var(ddof=0))
    assert (event.sum() >= 100, found.status, causes(results)) == (status == "fail", status, ["BRIER"])


def test_only_the_longest_horizon_confirms_a_lifetime_pd():
    """Every loan is seen for a year, and one in twenty for longer."""
    data = loans(8000, year=2018)
    is_cut = (data.index % 20 > 0) & (data.months > 12)
    data = data.assign(months=data.months.mask(is_cut, 12), status=data.status.mask(is_cut, "open"))
    results = lifetime(data, **only("lifetime_level"))
    found = result(results, "lifetime_level")
    assert cells(found, "horizons", "status")[::2] == ["pass", "inconclusive"]
    assert (found.status, found.values["horizon"], causes(results)) == ("inconclusive", 36, ["UNCONFIRMED"])


def test_a_clause_is_quoted_with_those_that_it_depends_on():
    weak = checked("auc", book(), thresholds={"auc": {"pass": {"at_least": 0.95}}})
    assert weak.decided_by == "Pass if AUC ≥0.95; else warn if AUC ≥0.6."
    cautious = checked("calibration_level", book(20_000, risk=0.5), conservative=True)
    assert cautious.decided_by == "Fail if deviation ≥25% and p <0.001. At most a warning if risk is overstated."
