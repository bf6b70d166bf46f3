"""Each rule at its boundaries, and how the policy and the config change it."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reviews import FULL, SAMPLES, book, causes, cells, checked, frame, from_counts, pair, result, review
from scipy.special import expit, logit
from scipy.stats import beta

from validator.checks import catalogue

COUNTS = {"events": "d", "trials": "n"}


def counts(*lines, **columns):
    return pd.DataFrame(lines, columns=["pd", "d", "n"]).assign(**columns)


def statuses(check, data, **config):
    """Under the standard policy, then the strict one."""
    return tuple(
        checked(check, data, target=COUNTS, policy=policy, **config).status for policy in ("standard", "strict")
    )


def under_both(status):
    return status, "fail" if status == "warn" else status


def two_scores(caught, alarms, events=1000, others=9000):
    """The riskier score holds these shares of each class, so that Somers' D and KS are their difference."""
    d, k = round(caught * events), round(alarms * others)
    return counts((0.3, d, d + k), (0.05, events - d, events + others - d - k))


@pytest.mark.parametrize(
    ("gap", "auc", "somers_d", "ks", "band"),
    [
        (-0.05, "fail", "fail", "fail", "worse than chance"),
        (0, "fail", "fail", "fail", "no better than chance"),
        (0.199, "fail", "fail", "fail", "poor"),
        (0.2, "warn", "fail", "warn", "poor"),
        (0.201, "warn", "warn", "warn", "poor"),
        (0.399, "warn", "warn", "warn", "poor"),
        (0.4, "pass", "warn", "pass", "acceptable"),
        (0.401, "pass", "pass", "pass", "acceptable"),
        (0.6, "pass", "pass", "pass", "excellent"),
        (0.7, "pass", "pass", "pass", "excellent"),
        (0.701, "pass", "pass", "warn", "excellent"),
        (0.8, "pass", "pass", "warn", "outstanding"),
    ],
)
def test_discrimination(gap, auc, somers_d, ks, band):
    for index, policy in enumerate(["standard", "strict"]):
        results = review(two_scores(0.1 + gap, 0.1), target=COUNTS, policy=policy)
        found = [result(results, check).status for check in ("auc", "somers_d", "ks")]
        assert found == [under_both(status)[index] for status in (auc, somers_d, ks)]
    assert result(results, "auc").values["band"] == band
    assert ("overfitting" in result(results, "auc").summary) == (band == "outstanding")


@pytest.mark.parametrize(("caught", "decile", "status"), [(0.96, 3, "pass"), (0.98, 4, "warn")])
def test_the_ks_peak_must_lie_in_the_top_three_deciles(caught, decile, status):
    """The riskier score holds 59.8% or 60.02% of the rows, so that its middle is either side of 30%."""
    found = checked("ks", two_scores(caught, 0.558), target=COUNTS)
    assert (found.values["decile"], found.status) == (decile, status)


@pytest.mark.parametrize("check", ["auc", "somers_d", "ks"])
def test_with_few_events_an_interval_that_reaches_the_warn_band_warns(check):
    assert statuses(check, two_scores(0.4, 0.3, events=20)) == ("warn", "fail")
    assert statuses(check, two_scores(0.4, 0.3, events=2000)) == ("fail", "fail")


@pytest.mark.parametrize("ranks", [[150, 500, 850], [50, 350, 650]])
def test_three_events_cannot_prove_ks_under_its_warn_band(ranks):
    data = frame(pd=np.linspace(0.001, 0.005, 1000), y=np.isin(np.arange(1000), ranks).astype(int))
    assert checked("ks", data).status == "warn"


@pytest.mark.parametrize(
    ("events", "expected"),
    [(90, ("pass", "pass")), (105, ("pass", "fail")), (132, ("warn", "fail")), (160, ("fail", "fail"))],
)
@pytest.mark.parametrize("check", ["rank_order", "grade_order"])
def test_inversions(check, events, expected):
    data = counts((0.3, 300, 1000), (0.1, 100, 1000), (0.05, events, 1000), grade=list("CBA"))
    assert statuses(check, data, grade="grade") == expected


def test_risk_that_rises_through_every_decile_is_not_in_order():
    data = counts(*((0.3 - k / 50, 2 + 3 * k, 100) for k in range(10)))
    assert checked("rank_order", data, target=COUNTS).status != "pass"


@pytest.mark.parametrize(
    ("events", "n", "status"),
    [
        (10_999, 100_000, "pass"),
        (11_000, 100_000, "warn"),
        (12_499, 100_000, "warn"),
        (12_500, 100_000, "fail"),
        (9_001, 100_000, "pass"),
        (9_000, 100_000, "warn"),
        (15, 100, "inconclusive"),  # half as many again, but within chance and on under 20 events
        (245, 2_000, "warn"),
        (68, 480, "warn"),  # 42% too many, with p between 0.001 and 0.01
        (50, 200, "fail"),
    ],
)
def test_level(events, n, status):
    data = counts((0.1, events, n), grade="A", region="all", month="2025-01-01")
    for index, policy in enumerate(["standard", "strict"]):
        results = review(data, target=COUNTS, grade="grade", segments="region", date="month", policy=policy)
        found = [result(results, check).status for check in ("calibration_level", "grade_backtest")]
        found += [result(results, check).tables[check][0]["level_status"] for check in ("segments", "periods")]
        assert found == [under_both(status)[index]] * 4


@pytest.mark.parametrize(
    ("events", "whole", "part"),
    [
        (220, "pass", "pass"),  # SciPy's exact upper limit is 1.22 times the 200 expected
        (227, "inconclusive", "inconclusive"),  # 1.26, and twice its binomial tail is 0.051
        (229, "warn", "inconclusive"),  # 0.036
        (233, "warn", "inconclusive"),  # 0.017
        (240, "warn", "warn"),  # 0.004
        (250, "fail", "fail"),  # 0.0003, and a quarter too many
    ],
)
def test_a_row_of_a_table_needs_a_smaller_p_than_the_whole_unless_the_policy_is_strict(events, whole, part):
    data = counts((0.1, events, 2000), grade="A", region="all")
    results = review(data, target=COUNTS, grade="grade", segments="region")
    level = result(results, "calibration_level")
    assert [level.status, result(results, "grade_backtest").status] == [whole, part]
    assert cells(result(results, "segments"), "segments", "level_status") == [part]
    assert level.values["ratio_limit"] == approx(beta.ppf(0.95, events + 1, 2000 - events) / 0.1)
    strict = review(data, target=COUNTS, grade="grade", policy="strict")
    found = {result(strict, check).status for check in ("calibration_level", "grade_backtest")}
    assert found == {under_both(whole)[1]}


def test_a_configs_own_p_values_decide():
    data = counts((0.1, 127, 1000), grade="A")  # 27% too many, with p = 0.007

    def status(**thresholds):
        config = {"target": COUNTS, "grade": "grade", "thresholds": {"grade_backtest": thresholds}}
        return checked("grade_backtest", data, **config).status

    assert [status(alpha=0.005), status(), status(fail_alpha=0.01)] == ["inconclusive", "warn", "fail"]


def test_too_much_caution_fails_the_whole_book_and_only_warns_in_a_part():
    data = counts((0.1, 7_500, 100_000), grade="A", region="all")
    config = {"grade": "grade", "segments": "region"}
    assert statuses("calibration_level", data, **config) == ("fail", "fail")
    assert statuses("grade_backtest", data, **config) == statuses("segments", data, **config) == ("warn", "fail")


def test_a_level_that_is_not_confirmed_is_a_low_finding_and_rules_out_a_pass():
    def reviewed(times):
        """5% too many defaults, in a book that ranks well."""
        lines = [(0.01, 8, 800), (0.1, 11, 100), (0.22, 23, 100)]
        return review(counts(*((p, d * times, n * times) for p, d, n in lines)), target=COUNTS)

    thin, ample = reviewed(1), reviewed(5)
    (finding,) = thin.findings
    assert (thin.verdict, finding.id, finding.severity) == ("warn", "UNCONFIRMED", "low")
    assert result(thin, "calibration_level").status == "inconclusive"
    margin = float(re.search(r"a margin of ([\d.]+)%", finding.action)[1])
    assert margin == approx(100 * (beta.ppf(0.95, 43, 958) / 0.04 - 1), abs=3)  # unlike PDs vary a little less
    assert (ample.verdict, ample.findings) == ("pass", [])


def test_no_other_inconclusive_result_moves_the_verdict():
    thin, ample = book(200, seed=2), book()
    results = review(pair(thin, ample), samples=SAMPLES, skip=["ks"])
    assert result(results, "calibration_level", "dev").status == "inconclusive"
    assert (result(results, "auc_change").status, results.verdict, results.findings) == ("inconclusive", "pass", [])


def test_no_check_is_surer_of_a_warning_than_of_a_failure():
    thresholds = {name: check.rules.defaults for name, check in catalogue().items()}
    both = {name: own for name, own in thresholds.items() if {"alpha", "fail_alpha"} <= own.keys()}
    assert len(both) > 15
    assert [name for name, own in both.items() if own["fail_alpha"] > own["alpha"] / 5] == []


def rated(factor, size=100_000):
    lines = [(p, round(factor * p * size * share), size * share) for p, share in [(0.01, 6), (0.05, 2), (0.2, 2)]]
    return counts(*lines, grade=list("ABC"))


@pytest.mark.parametrize(
    ("factor", "status"), [(1, "pass"), (1.03, "warn"), (1.24, "warn"), (1.3, "fail"), (0.7, "fail")]
)
def test_sheer_size_does_not_fail_hosmer_lemeshow(factor, status):
    assert statuses("hosmer_lemeshow", rated(factor)) == under_both(status)


@pytest.mark.parametrize(("factor", "verdict"), [(0.6, "warn"), (0.2, "warn"), (1.5, "fail")])
def test_intended_conservatism_only_warns(factor, verdict):
    assert review(rated(factor), target=COUNTS, grade="grade").verdict == "fail"
    assert review(rated(factor), target=COUNTS, grade="grade", conservative=True).verdict == verdict


def test_a_slight_understatement_does_not_turn_intended_conservatism_into_a_failure():
    data = counts((0.01, 3000, 600_000), (0.05, 5000, 200_000), (0.2, 4_200, 20_000))
    assert checked("hosmer_lemeshow", data, target=COUNTS, conservative=True).status == "warn"


@pytest.mark.parametrize(
    ("slope", "n", "expected"),
    [
        (0.81, 10**6, ("pass", "pass")),
        (0.79, 10**6, ("warn", "fail")),
        (1.21, 10**6, ("warn", "fail")),
        (0.2, 10**6, ("warn", "fail")),
        (0.6, 20, ("inconclusive", "fail")),
        (0.7, 100, ("inconclusive", "fail")),  # its 95% interval leaves 1 out, but p is over 0.01
    ],
)
def test_slope(slope, n, expected):
    data = counts(*((p, round(n * expit(slope * logit(p))), n) for p in (0.2, 0.5, 0.8)))
    assert statuses("calibration_slope", data) == expected


@pytest.mark.parametrize(("p", "status"), [((0.09, 0.11), "pass"), ((0.07, 0.13), "warn"), ((0.3, 0.4), "fail")])
def test_brier(p, status):
    assert statuses("brier", counts((p[0], 90, 1000), (p[1], 110, 1000))) == under_both(status)


@pytest.mark.parametrize(
    ("gap", "events", "status"),
    [
        (0.455, 20_000, "pass"),
        (0.45, 20_000, "warn"),
        (0.405, 20_000, "warn"),
        (0.4, 20_000, "fail"),
        (0.4, 20, "inconclusive"),
        (0.6, 20_000, "pass"),
    ],
)
def test_a_fall_in_gini(gap, events, status):
    data = pair(two_scores(0.6, 0.1, 20_000, 90_000), two_scores(0.1 + gap, 0.1, events, 90_000))
    results = review(data, target=COUNTS, samples=SAMPLES, initial_auc=0.75)
    assert [result(results, check).status for check in ("auc_change", "initial_auc")] == [status] * 2


@pytest.mark.parametrize(
    ("share", "n", "psi", "csi"),
    [
        (0.65, 10_000, "pass", "pass"),  # the index is 0.093
        (0.66, 10_000, "warn", "warn"),  # 0.106
        (0.73, 10_000, "warn", "warn"),  # 0.229
        (0.74, 10_000, "warn", "warn"),  # 0.251, but the rows have outcomes, so performance decides
        (0.75, 20, "inconclusive", "inconclusive"),  # 0.275, within chance
    ],
)
def test_stability(share, n, psi, csi):
    def sample(low):
        return counts((0.1, 1, round(low * n)), (0.2, 1, n - round(low * n)), x=[1.0, 2.0])

    config = {"samples": SAMPLES, "features": "x", "regression": "none"}
    strict = "pass" if share == 0.65 else "fail"
    assert statuses("psi", pair(sample(0.5), sample(share)), **config) == (psi, strict)
    assert statuses("feature_stability", pair(sample(0.5), sample(share)), **config) == (csi, strict)


@pytest.mark.parametrize(("share", "status"), [(0.73, "warn"), (0.74, "fail")])
def test_drift_fails_where_the_rows_have_no_outcomes(share, status):
    def sample(low):
        return counts((0.1, 1, round(low * 10_000)), (0.2, 1, 10_000 - round(low * 10_000)))

    samples = SAMPLES | {"oot": SAMPLES["oot"] | {"role": "monitoring"}}
    assert checked("psi", pair(sample(0.5), sample(share)), target=COUNTS, samples=samples).status == status


@pytest.mark.parametrize(
    ("blank", "events", "status"),
    [
        (9, 20, "pass"),
        (10, 20, "warn"),
        (99, 20, "warn"),
        (100, 20, "fail"),
        (0, 19, "warn"),
        (0, 981, "warn"),
        (0, 0, "fail"),
    ],
)
def test_data_quality(blank, events, status):
    data = from_counts([(0.1, events, 1000 - blank), (np.nan, 0, blank)])
    assert (checked("data_quality", data).status, checked("data_quality", data, policy="strict").status) == under_both(
        status
    )


def test_one_class_passes_nothing_that_needs_two():
    results = review(book(300).assign(y=0))
    assert {result(results, check).status for check in ("auc", "somers_d", "ks", "brier")} == {"not_assessed"}
    assert results.verdict == "fail"


def test_a_skipped_check_is_reported_and_does_not_count():
    data = book(risk=1.5)
    skip = {"calibration_level": "Recalibrated since", "hosmer_lemeshow": "", "calibration_slope": "", "ks": ""}
    results = review(data, skip=skip)
    assert (review(data).verdict, results.verdict, results.skipped) == ("fail", "pass", list(skip))
    assert not skip.keys() & {one.id for one in results.checks}
    assert any("Recalibrated since" in omission.reason for omission in results.omissions)
    assert any("switched off “Observed against expected”" in text for text in results.limitations)


def test_a_review_that_judged_nothing_about_the_score_is_no_pass():
    tested = [one.id for one in review(book(500)).checks if one.area != "data"]
    assert review(book(500), skip=tested).verdict == "not_assessed"


def test_a_policy_file_sets_thresholds_and_the_config_overrides_it(tmp_path):
    policy = tmp_path / "bank.yaml"
    policy.write_text("policy: strict\nthresholds: {auc: {pass: {at_least: 0.95}}, somers_d: {pass: {above: 0.9}}}")
    results = review(book(), policy=str(policy), thresholds={"somers_d": {"pass": {"above": 0.1}}})
    assert (result(results, "auc").status, result(results, "somers_d").status) == ("fail", "pass")
    assert "0.95" in next(method.rule for method in results.methods if method.id == "auc")


def test_under_the_strict_policy_no_stated_rule_denies_its_own_result():
    results = review(
        book(300).assign(x2=np.arange(300) % 7, housing=None),
        features=["x1", "x2", "housing"],
        policy="strict",
        regression="enter",
    )
    failed = {one.id for one in results.checks if one.status == "fail"}
    assert {"wald", "missing_values"} <= failed
    rules = [method.rule.lower() for method in results.methods if method.id in failed]
    assert [rule for rule in rules if "never fails" in rule and "strict" not in rule] == []


def test_development_decides_only_when_it_is_all_there_is():
    bad = book(risk=2)
    both, alone = (
        review(pair(bad, bad.assign(y=book().y)), samples=SAMPLES),
        review(bad, samples={"dev": {"role": "development"}}),
    )
    level = result(both, "calibration_level", "dev")
    assert (level.status, level.decides, "LEVEL" in causes(both)) == ("fail", False, False)
    assert (alone.verdict, "built on" in alone.limitations[0]) == ("fail", True)
    assert "built on" in review(book(), score=None, features=["x1", "x2"]).limitations[0]


def test_the_verdict_is_the_worst_over_the_validation_samples():
    results = review({"q1": book(), "q2": book(risk=2), "q3": book(seed=3)})
    assert (results.verdict, results.findings[0].id, results.findings[0].samples) == ("fail", "LEVEL", ["q2"])


def test_the_conclusion_carries_the_runs_figures():
    results = review(rated(1.4, 1000), target=COUNTS, words="fraud")
    assert result(results, "calibration_level").values["ratio"] == approx(1.4)
    assert all(text in results.conclusion for text in ("10,000", "784 frauds", "560", "+40%"))
    assert "default" not in review(pair(book(), book(seed=2)), **FULL, words="fraud").model_dump_json(
        include={"checks": {"__all__": {"summary", "notes", "layouts"}}, "findings": True, "areas": True},
        exclude={"findings": {"__all__": {"raised_by"}}},  # which has the settings' names
    )


@pytest.mark.parametrize(
    ("gap", "events", "status"),
    [
        (0.52, 2000, "pass"),  # an AUC of 0.76 where the rest have 0.8: significant, but small
        (0.44, 20, "inconclusive"),  # 0.72, which can be told neither from 0.8 nor from 0.7
        (0.44, 2000, "warn"),  # 0.72 again
        (0.3, 2000, "fail"),  # 0.65
        (0.1, 2000, "fail"),  # 0.55
        (0.1, 9, "not_assessed"),
    ],
)
def test_ranking_within_a_segment_or_a_period(gap, events, status):
    weak = two_scores(0.1 + gap, 0.1, events, 9 * events).assign(region="west", month="2025-02-01")
    data = pd.concat([two_scores(0.7, 0.1, 20_000, 180_000).assign(region="east", month="2025-01-01"), weak])
    results = review(data, target=COUNTS, segments="region", date="month")
    for check in ("segments", "periods"):
        assert cells(result(results, check), check, "auc_status") == ["pass", status]
