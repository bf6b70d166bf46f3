"""Every sentence, title and action that has a direction, both ways, on data whose direction is known."""

import numpy as np
import pandas as pd
import pytest
from alone import alone
from reviews import SAMPLES, book, from_counts, keyed, pair, result, review, sentences
from scipy.special import expit, logit

POINTS = {"column": "pd", "kind": "points", "higher": "safer"}
GRADE = {"column": "grade", "order": ["A", "B", "C"]}
RISKS = [(1.5, "understates", "overstates"), (0.5, "overstates", "understates")]


def finding(results, check):
    """The finding that this check raised, and not one that only accounts for it."""
    (raised,) = [one for one in results.findings if one.checks[0] == check]
    return raised


def summary(results, check):
    return result(results, check).summary


def brief(results, area):
    return next(one.brief for one in results.areas if one.id == area)


def says(results, words):
    """Whether a result, a finding or a conclusion has these words. Methods name both directions, so are left out."""
    parts = results.model_dump(exclude={"config", "methods"})
    return any(words in sentence for sentence in sentences(parts))


def exact(risk=1.0, size=200):
    """Five scores, whose defaults are exactly `risk` times those implied: 240 at the usual size."""
    return from_counts([(p, round(risk * p * size), size) for p in (0.02, 0.08, 0.2, 0.4, 0.5)])


def graded(*defaults):
    """Grades A to C, of 1,000 rows each, with PDs of 5%, 10% and 20%."""
    rows = from_counts(zip((0.05, 0.1, 0.2), defaults, [1000] * 3, strict=True))
    return rows.assign(grade=np.repeat(GRADE["order"], 1000))


def monthly(*risks):
    return pd.concat([exact(risk).assign(month=f"2025-{k:02}-01") for k, risk in enumerate(risks, 1)])


def separating(events_flagged, others_flagged):
    """Of 200 defaults and 1,800 others, these shares have the top score. KS is their difference."""
    events, others = round(200 * events_flagged), round(1800 * others_flagged)
    lines = [(events, events + others), (200 - events, 2000 - events - others)]
    return from_counts([(p, d, n) for p, (d, n) in zip((0.3, 0.05), lines, strict=True)])


def only(check, data, **config):
    """A review in which no other check's finding can absorb this one's."""
    others = ["score_values", "auc", "somers_d", "ks", "calibration_level", "calibration_slope", "hosmer_lemeshow"]
    return review(data, skip=[name for name in others if name != check], **config)


# Calibration


@pytest.mark.parametrize(("stretch", "right", "wrong"), [(2, "much", "little"), (0.5, "little", "much")])
def test_probabilities_are_spread_too_widely_or_too_narrowly(stretch, right, wrong):
    rows = exact(size=400)
    results = review(rows.assign(pd=expit(stretch * (logit(rows.pd) + 1) - 1)))
    assert result(results, "calibration_slope").values["slope"] == pytest.approx(1 / stretch)
    assert summary(results, "calibration_slope").endswith(
        f"varies {'less' if stretch > 1 else 'more'} than the model predicts."
    )
    assert finding(results, "calibration_slope").title == f"The PD varies too {right} between low and high risks"
    assert not says(results, f"varies too {wrong}")


@pytest.mark.parametrize(("risk", "right", "wrong"), RISKS)
def test_the_pd_understates_or_overstates_overall(risk, right, wrong):
    results = only("calibration_level", exact(risk))
    said = summary(results, "calibration_level")
    assert said.startswith(
        f"There are {240 * risk:.0f} defaults against 240 expected ({'+' if risk > 1 else '−'}50%). "
        f"Observed ÷ expected is {risk:.2f}"
    )
    assert said.endswith(f"The default rate is {24 * risk:.1f}%, against a mean PD of 24.0%.")
    assert finding(results, "calibration_level").title == f"PD {right} defaults overall"
    assert not says(results, wrong)


@pytest.mark.parametrize(
    ("risk", "status", "action"), [(1.5, "fail", "Raise the PD"), (0.5, "warn", "Confirm that the margin")]
)
def test_conservatism_excuses_only_a_pd_that_is_too_high(risk, status, action):
    results = only("calibration_level", exact(risk), conservative=True)
    assert result(results, "calibration_level").status == status
    assert finding(results, "calibration_level").action.startswith(action)


@pytest.mark.parametrize(("risk", "right", "wrong"), RISKS)
def test_the_pd_understates_or_overstates_in_a_segment(risk, right, wrong):
    parts = {"east": 1, "north": 1, "south": risk, "west": 1}
    results = review(pd.concat([exact(k).assign(region=name) for name, k in parts.items()]), segments=["region"])
    assert f"PD {right} defaults for region = south" in [one.title for one in results.findings]
    assert f"region = south has {240 * risk:.0f} defaults against 240 expected" in summary(results, "segments")
    assert not says(results, wrong)


@pytest.mark.parametrize(("risk", "right", "wrong"), RISKS)
@pytest.mark.parametrize(("months", "when"), [((2,), "in 2025-02"), ((5, 6), "since 2025-05")])
def test_the_pd_understates_or_overstates_in_or_since_a_period(risk, right, wrong, months, when):
    rows = monthly(*(risk if month in months else 1 for month in range(1, 7)))
    results = review(rows, date="month", skip=["maturity"])
    assert f"PD {right} defaults {when}" in [one.title for one in results.findings]
    assert not says(results, wrong)


@pytest.mark.parametrize(("defaults", "gap", "one_sided"), [(150, "+50%", 0), (50, "−50%", 1)])
def test_a_grade_has_more_or_fewer_defaults_than_expected(defaults, gap, one_sided):
    one = result(review(graded(50, defaults, 200), grade=GRADE), "grade_backtest")
    assert f"grade B has {defaults} defaults against 100 expected ({gap})" in one.summary
    row = keyed(one, "grades", "grade")["B"]
    assert [row["jeffreys_p"], row["binomial_p"]] == pytest.approx([one_sided] * 2, abs=1e-4)  # small: understated


@pytest.mark.parametrize(
    ("risk", "words", "conclusion"),
    [
        (1.0, "the test finds no evidence of miscalibration", "no miscalibration is found"),
        (
            1.2,
            "may be within the tolerance of 25%",
            "is miscalibrated in some risk bands",
        ),
        (1.8, "clearly exceed the tolerance of 25%", "is materially miscalibrated"),
    ],
)
def test_misses_exceed_the_tolerance_or_not(risk, words, conclusion):
    results = only("hosmer_lemeshow", exact(risk, size=600))
    assert words in summary(results, "hosmer_lemeshow")
    assert conclusion in brief(results, "calibration").lower()


@pytest.mark.parametrize(
    ("risk", "title", "action"),
    [
        (1.15, "There are signs of", "The miscalibration is small"),
        (1.8, "The model is miscalibrated", "Recalibrate by risk band"),
    ],
)
def test_a_miss_by_band_is_slight_or_plain(risk, title, action):
    raised = finding(only("hosmer_lemeshow", exact(risk, size=1000)), "hosmer_lemeshow")
    assert raised.title.startswith(title)
    assert raised.action.startswith(action)


def test_the_rows_are_those_that_the_model_was_built_on_or_not():
    results = review(pair(exact(), exact()), samples=SAMPLES)
    assert "The test is in sample" in result(results, "hosmer_lemeshow", "dev").notes[0]
    assert "The test is out of sample" in result(results, "hosmer_lemeshow", "oot").notes[0]


@pytest.mark.parametrize(("scores", "words"), [((0.1, 0.9), "0.09 against 0.25"), ((0.9, 0.1), "0.73 against 0.25")])
def test_the_brier_score_is_better_or_worse_than_a_constant(scores, words):
    results = review(from_counts(zip(scores, (20, 180), (200, 200), strict=True)))
    skill = "64.0%" if scores[0] < 0.5 else "−192.0%"
    assert f"The Brier score is {words} for a constant forecast, a skill of {skill}" in summary(results, "brier")


@pytest.mark.parametrize(
    ("risks", "above", "z"), [((1.2, 1.3, 1.4, 0.95), 3, "z = 2"), ((0.8, 0.7, 0.6, 1.05), 1, "z = −2")]
)
def test_the_rate_is_above_the_pd_in_most_periods_or_few(risks, above, z):
    said = summary(review(monthly(*risks), date="month"), "normal_test")
    assert f"above the mean PD in {above} of 4 periods. The one-sided test for understated risk gives {z}" in said


@pytest.mark.parametrize(
    ("risk", "words"),
    [
        (0.5, "is 12.0%, against 24.0% earlier (−50% after allowing for the score): outcomes there may be incomplete."),
        (1.5, "is 36.0%, against 24.0% earlier (+50% after allowing for the score): no sign of immature outcomes."),
    ],
)
def test_only_a_shortfall_in_the_latest_period_looks_immature(risk, words):
    assert summary(review(monthly(1, 1, 1, risk), date="month"), "maturity") == f"The default rate in 2025-04 {words}"


# Discrimination


@pytest.mark.parametrize(
    ("events", "others", "auc", "band", "title"),
    [
        (0.1, 0.7, "0.200", "worse than chance", "The score or the event appears to be reversed"),
        (0.3, 0.3, "0.500", "no better than chance", "Discriminatory power is too low"),
        (0.5, 0.2, "0.650", "poor", "Discriminatory power is too low"),
        (0.7, 0.2, "0.750", "acceptable", None),
        (0.8, 0.1, "0.850", "excellent", None),
        (0.95, 0.05, "0.950", "outstanding", None),
    ],
)
def test_an_auc_is_worse_or_better_than_chance(events, others, auc, band, title):
    results = only("auc", separating(events, others))
    said = summary(results, "auc")
    assert said.startswith(f"AUC is {auc}") and f"which is {band}." in said
    assert ("reversed" in said, "leak" in said) == (band == "worse than chance", band == "outstanding")
    assert [one.title for one in results.findings if one.checks[0] == "auc"] == ([title] if title else [])


def test_an_auc_over_a_ceiling_is_too_high_and_not_too_weak():
    results = only("auc", separating(0.95, 0.05), thresholds={"auc": {"pass": {"at_most": 0.9}}})
    assert finding(results, "auc").title == "Discrimination is implausibly high"


@pytest.mark.parametrize(
    ("events", "others", "title", "action"),
    [
        (0.9, 0.1, "KS is suspiciously high", "Rule out overfitting"),
        (0.4, 0.1, "KS is below its threshold", "Check separation"),
        (0.99, 0.58, "KS peaks outside the riskiest deciles", "Check that the score separates"),
    ],
)
def test_ks_is_above_or_below_its_band_or_too_deep(events, others, title, action):
    results = only("ks", separating(events, others))
    assert summary(results, "ks").startswith(f"KS is {100 * (events - others):.1f}, ")
    assert finding(results, "ks").title == title
    assert finding(results, "ks").action.startswith(action)


def test_a_reversed_score_has_no_peak():
    results = review(separating(0.1, 0.7))
    assert "no cut-off flags a larger share of defaults than of non-defaults" in summary(results, "ks")
    assert "Youden's index is positive at no cut-off" in result(results, "classification").notes[0]


@pytest.mark.parametrize(
    ("defaults", "words"),
    [
        ((50, 100, 200), "from 20.0% in grade C to 5.00% in grade A, with no inversion."),
        ((55, 50, 200), "The order is inverted at grades B–A, but no single inversion is significant."),
        ((150, 50, 300), "significantly inverted, with grade A above B (15.0% against 5.00%"),
        ((200, 100, 50), "The safer half has the higher rate: 15.0% against 5.00%."),
    ],
)
def test_the_rate_falls_or_rises_towards_safer_grades(defaults, words):
    assert words in summary(review(graded(*defaults), grade=GRADE), "grade_order")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (separating(0.5, 0.1), "with no inversion. The riskiest band holds 50.0% of defaults, a lift of 3.6."),
        (separating(0.1, 0.5), "The riskiest band holds 10.0% of defaults, a lift of 0.2."),
    ],
)
def test_the_riskiest_band_holds_many_defaults_or_few(rows, words):
    assert words in summary(review(rows), "rank_order")


@pytest.mark.parametrize(
    ("score", "sign", "deciles", "bins"),
    [("pd", 1, "Minimum score", "Maximum score"), (POINTS, -1, "Maximum score", "Minimum score")],
)
def test_bands_run_from_or_up_to_a_score(score, sign, deciles, bins):
    rows = pair(book(600), book(600, seed=2))
    results = review(rows.assign(pd=sign * rows.pd), samples=SAMPLES, score=score)
    for check, key, title in (("rank_order", "score", deciles), ("psi", "edge", bins)):
        assert [one.title for one in result(results, check).layouts[0].columns if one.key == key] == [title]


def test_flagged_and_missed_are_not_confused():
    results = review(separating(0.6, 0.1), cutoffs=[0.3], costs={"false_negative": 5, "false_positive": 1})
    one = result(results, "classification")
    assert (
        "120 of 200 defaults are flagged (sensitivity 60.0%) along with 180 non-defaults (specificity 90.0%)"
        in one.summary
    )
    assert (
        "a missed default costs 5 and a false alarm 1, the cost is lowest at a" in one.notes[0]
        and ": 0.29 per observation." in one.notes[0]
    )
    costly = review(separating(0.6, 0.1), costs={"false_negative": 1, "false_positive": 5})
    assert "when nobody is flagged: 0.1 per observation" in result(costly, "classification").notes[0]


# Change


@pytest.mark.parametrize(("before", "now", "change"), [(0.6, 0.3, "−50%"), (0.3, 0.6, "+100%")])
def test_gini_falls_or_rises(before, now, change):
    rows = pair(separating(0.1 + before, 0.1), separating(0.1 + now, 0.1))
    results = only("auc_change", rows, samples=SAMPLES, initial_auc=(1 + before) / 2)
    for check, source in (("auc_change", "in development"), ("initial_auc", "on record")):
        assert summary(results, check).startswith(
            f"Gini went from {before:.3f} {source} to {now:.3f} ({change}); "
            f"AUC from {(1 + before) / 2:.3f} to {(1 + now) / 2:.3f}."
        )
        assert ("(z = −" in summary(results, check)) == (now > before)
    assert says(results, "Discrimination has fallen") == (now < before)


@pytest.mark.parametrize(
    ("before", "now", "rose"), [((100, 100, 100), (280, 10, 10), True), ((280, 10, 10), (110, 100, 90), False)]
)
def test_concentration_rises_or_falls(before, now, rose):
    dev, oot = (book(300).assign(grade=np.repeat(GRADE["order"], sizes)) for sizes in (before, now))
    one = result(review(pair(dev, oot), samples=SAMPLES, grade=GRADE), "grade_concentration")
    assert (one.values["index"] > one.values["development_index"]) == rose == (one.values["p_value"] < 0.5)
    assert one.summary.startswith(f"The Herfindahl index is {one.values['index']:.3f}")
    assert f"The largest grade, A, holds {now[0] / 3:.1f}%" in one.summary
    assert f"In development the index was {abs(one.values['development_index']):.3f}" in one.summary


@pytest.mark.parametrize(
    ("moves", "riskier", "safer", "upper", "lower"),
    [({"AC": 90, "CB": 30}, 30, 10, "1.00", "0.50"), ({"CA": 90, "AB": 30}, 10, 30, "0.50", "1.00")],
)
def test_borrowers_move_to_riskier_or_safer_grades(moves, riskier, safer, upper, lower):
    steps = np.repeat(["BB", *moves], [180, *moves.values()])
    rows = book(300).assign(previous=[step[0] for step in steps], grade=[step[1] for step in steps])
    said = summary(review(rows, grade=GRADE | {"previous": "previous"}), "grade_migration")
    assert f"60.0% kept it, {riskier}.0% moved to a riskier grade and {safer}.0% to a safer one" in said
    assert f"bandwidth is {upper} for downgrades and {lower} for upgrades" in said


@pytest.mark.parametrize(("near", "far", "cases"), [(60, 20, "none"), (20, 60, "1")])
def test_a_longer_move_is_commoner_than_a_shorter_or_not(near, far, cases):
    rows = book(300).assign(previous="A", grade=np.repeat(GRADE["order"], [220, near, far]))
    said = summary(review(rows, grade=GRADE | {"previous": "previous"}), "grade_migration")
    assert f"Of 2 migration z-tests, {cases} is significant" in said


@pytest.mark.parametrize(("before", "now", "drifted"), [(10, 40, True), (40, 10, True), (10, 11, False)])
def test_a_bin_grows_or_shrinks(before, now, drifted):
    dev, oot = (book(600).assign(kind=np.repeat(["new", "old"], [6 * k, 600 - 6 * k])) for k in (before, now))
    said = alone("feature_stability", pair(dev, oot), samples=SAMPLES, features=["kind"]).summary
    assert said.startswith("1 of 1 input has drifted" if drifted else "None of 1 input has drifted")
    assert f"“new” went from {before}.0% in dev to {now}.0% in oot" in said


# Challengers and inputs


@pytest.mark.parametrize(("model", "challenger"), [("pd", "rival"), ("rival", "pd")])
def test_the_challenger_ranks_better_or_worse(model, challenger):
    results = review(book(), score=model, challenger=[challenger])
    one, better = result(results, "challenger"), challenger == "pd"
    best, other = ("challenger", "model under review") if better else ("model under review", "challenger")
    said = f"The {best} discriminates significantly better than the {other}."
    assert one.summary.startswith(said.replace("challenger", f"challenger “{challenger}”"))
    assert (
        f"{one.values['auc']:.3f} for the model under review and {one.values['challenger_auc']:.3f} for {challenger}"
        in one.summary
    )
    assert ("The challenger's gain is −" in one.summary) != better
    assert says(results, f"A challenger discriminates better: {challenger}") == better
    row = keyed(one, "models", "model")[challenger]
    assert (row["difference"] > 0, row["brier_difference"] > 0) == (better, better)  # a gain is the challenger's


def test_a_challenger_is_level_or_reversed():
    rows = book(600).assign(twin=lambda rows: rows.pd, mirror=lambda rows: 1 - rows.pd)
    one = result(review(rows, challenger=["twin", "mirror"]), "challenger")
    assert "does not discriminate significantly better than the challenger “twin”." in one.summary
    assert one.notes == ["The challenger mirror has an AUC under 0.5: its direction may be reversed."]


@pytest.mark.parametrize(("feature", "explains"), [("x1", True), ("noise", False)])
def test_features_explain_the_outcome_or_not(feature, explains):
    rows = book(600)
    rows = pd.concat([rows.assign(noise=0), rows.assign(noise=1)])  # the same rows at both values
    results = review(rows, features=[feature])
    verb = "explains" if explains else "does not explain significantly"
    assert summary(results, "omnibus").endswith(f"{verb} more than an intercept alone.")
    assert ("Not significant: noise" in summary(results, "wald")) == (not explains)
    assert summary(results, "information_value").endswith(
        f"Negligible (under 0.02): {'none' if explains else 'noise'}."
    )


@pytest.mark.parametrize(
    ("leak", "words"), [(5, "high enough to suggest target leakage"), (0, "no sign of target leakage")]
)
def test_a_feature_leaks_or_not(leak, words):
    rows = book(600).assign(x1=lambda rows: rows.x1 + leak * rows.y)
    assert words in summary(review(rows, features=["x1", "x2"]), "leakage")


@pytest.mark.parametrize(("defaults", "safe", "risky"), [((30, 60), "own", "rent"), ((60, 30), "rent", "own")])
def test_a_fitted_probability_runs_from_the_safest_level_to_the_riskiest(defaults, safe, risky):
    rows = from_counts([(0.2, d, 200) for d in defaults]).assign(housing=np.repeat(["own", "rent"], 200))
    results = review(rows, features=["housing"])
    assert f"from 15.0% ({safe}) to 30.0% ({risky})" in summary(results, "fitted_limits")
    weights = keyed(result(results, "information_value"), "bins", "bin")
    assert weights[safe]["woe"] > 0 > weights[risky]["woe"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([(0.0, 7, 50), (0.1, 10, 100), (0.3, 30, 100)], "7 defaults had a PD of 0, and 0 observations one of 1"),
        ([(1.0, 7, 7), (0.1, 10, 100), (0.3, 30, 100)], "0 defaults had a PD of 0, and 7 observations one of 1"),
    ],
)
def test_a_pd_is_exactly_0_or_exactly_1(lines, words):
    assert words in summary(review(from_counts(lines)), "score_values")
