"""When an earlier finding closes, and why it stays open, on results built for the purpose."""

import pytest
from render import sample

from validator.results import InputRecord, Method, ModelRecord, Omission, Run, SampleRecord, Subject
from validator.review.retest import RETESTED, as_raised, changed_settings, gone_findings, trigger_of
from validator.text import unmarked

SETTINGS = {"policy": "standard", "level.tolerance": "0.1"}
OUTCOMES = ["outcomes"]
DEVELOPMENT = SampleRecord(name="dev", role="development", rows_read=50, rows_used=50, observations=50, events=5)
BROKER = {"column": "channel", "level": "broker"}
KINDS = {
    "channel = broker": (BROKER, Subject(kind="segment", name="channel", level="broker")),
    "sex = f": ({"attribute": "sex", "group": "f"}, Subject(kind="group", name="sex", level="f")),
    "grade B": ({"grade": "B"}, Subject(kind="grade", name="B")),
    "income": ({"feature": "income"}, Subject(kind="feature", name="income")),
    "rival": ({"challenger": "rival"}, Subject(kind="challenger", name="rival")),
}


def review(rows=(), status="pass", name="oot", settings=SETTINGS, release="3", file="b", events=60, others=(), **more):
    """`more` may hold the sample's size `n`, the check's `values`, `needs` and `area`, and any field of the results."""
    n, values, area = more.pop("n", 900), more.pop("values", {}), more.pop("area", "calibration")
    check = sample.check("level", area, name, status, tables={"rows": list(rows)}, values=values)
    method = Method(id="level", title="Level", method="", rule="", settings=settings, needs=more.pop("needs", OUTCOMES))
    record = SampleRecord(name=name, role="validation", rows_read=n, rows_used=n, observations=n, events=events)
    fields = {
        "checks": [check, *others],
        "methods": [method],
        "samples": [DEVELOPMENT, record],
        "inputs": [InputRecord(name="", format="", samples=[name], identified_by="", sha256=file)],
        "run": Run(id="", created="2026-01-10", engine="local", versions={"model-validator": release}),
        "thresholds": {"level": {"tolerance": 0.1, "fail_tolerance": 0.25}},
        "findings": [],
    }
    return sample.results(**fields | more)


def raised(rows=(), subjects=(), cause="LEVEL", status="fail", **circumstances):
    then = review(rows, status, file="a", events=90, **circumstances)
    own, *others = then.checks
    triggers = [trigger_of(own, cause, subjects, False), *(trigger_of(one, "FIT", [], True) for one in others)]
    finding = sample.finding(cause, "Off").model_copy(update={"subjects": list(subjects), "raised_by": triggers})
    return as_raised(finding, None, then)


def retested(finding, now):
    gone = gone_findings([finding], now, lambda same: same)
    (answer,) = [(state, one) for state, findings in gone.items() for one in findings]
    return answer


def fate(finding, now):
    state, finding = retested(finding, now)
    return state, unmarked(finding.why_open or finding.reason)


@pytest.mark.parametrize("words", KINDS)
def test_only_a_pass_of_the_very_row_closes_it(words):
    cells, subject = KINDS[words]
    other = dict.fromkeys(cells, "other")
    finding = raised([cells | {"status": "fail"}, other | {"status": "fail"}], [subject])

    def with_status(status):
        return fate(finding, review([cells | {"status": status}, other | {"status": "warn"}], "warn"))

    assert with_status("pass") == ("closed", RETESTED)
    assert with_status("warn") == ("merged", f"For {words}, the threshold is still breached.")
    assert with_status("inconclusive") == ("untested", f"For {words}, the result is inconclusive.")
    assert with_status("not_assessed") == ("untested", f"For {words}, there is too little data to judge.")
    left_out = f"For {words}, there is no result: it was left out, or is too small to report."
    assert fate(finding, review([other | {"status": "pass"}])) == ("untested", left_out)


@pytest.mark.parametrize(
    ("status", "why"),
    [
        ("inconclusive", "the result is inconclusive"),
        ("not_assessed", "the check gave no verdict"),
        ("info", "the check gave no verdict"),
        ("error", "the check gave no verdict"),
    ],
)
def test_a_finding_with_no_subject_needs_its_check_to_pass(status, why):
    assert fate(raised(), review(status=status)) == ("untested", f"For “Level”, {why}.")
    assert fate(raised(), review())[0] == "closed"


def test_a_row_with_two_tests_answers_with_the_findings_own():
    subjects = [KINDS["channel = broker"][1]]
    then = [BROKER | {"status": "fail", "level_status": "fail", "auc_status": "warn"}]
    now = review([BROKER | {"status": "pass", "level_status": "inconclusive"}])
    assert fate(raised(then, subjects, "SEG-RANK"), now)[0] == "closed"
    assert fate(raised(then, subjects, "SEG-LEVEL"), now)[0] == "untested"


def test_a_horizon_and_the_step_to_it_are_two_rows():
    def rows(at_36, step):
        return [
            {"horizon": 24, "status": "pass"},
            {"horizon": 36.0, "status": at_36},
            {"start": 24, "horizon": 36, "status": step},
        ]

    finding = raised(rows("pass", "fail"), [Subject(kind="horizon", name="36")])
    assert fate(finding, review(rows("inconclusive", "pass")))[0] == "closed"
    assert fate(finding, review(rows("pass", "inconclusive")))[0] == "untested"
    not_reached = "For the step from 24 to 36, the horizon was not reached, or was left out."
    assert fate(finding, review(rows("pass", "pass")[:1])) == ("untested", not_reached)


def test_a_period_that_has_gone_is_succeeded_only_by_new_and_later_ones():
    def months(**statuses):
        return [{"period": f"2025-0{month[1]}", "status": status} for month, status in statuses.items()]

    finding = raised(months(m3="fail", m4="pass"), [Subject(kind="period", name="2025-03")])
    assert fate(finding, review(months(m2="pass", m4="pass")))[0] == "untested"
    assert fate(finding, review(months(m3="inconclusive", m5="pass")))[0] == "untested"
    assert fate(finding, review(months(m5="pass", m6="warn"), "warn"))[0] == "merged"
    assert fate(finding, review(months(m4="pass", m5="pass", m6="inconclusive")))[0] == "closed"


@pytest.mark.parametrize(
    ("then", "now", "state"),
    [
        ("2025-Q4", "2026-Q1", "closed"),
        ("oot_march_2025", "oot_Apr_2025", "closed"),
        ("oot", "oot 2026H1", "closed"),
        ("north 2025", "south 2026", "untested"),
        ("market", "ket", "untested"),
    ],
)
def test_a_sample_is_succeeded_by_one_whose_name_differs_only_in_its_period(then, now, state):
    assert fate(raised(name=then), review(name=now))[0] == state


def test_a_changed_setting_is_named():
    now = review(settings=SETTINGS | {"calibration.correlation": "0.2"})
    why = "For “Level”, it passes, but the rule has changed: calibration.correlation from not set to 0.2."
    assert fate(raised(), now) == ("untested", why)


def test_a_setting_that_only_one_release_has_is_no_change_but_a_bands_other_bound_is():
    before = {"ks.alpha": "0.01", "ks.pass.at_least": "40", "ks.pass.at_most": "70"}
    after = {"ks.tolerance": "0.1", "ks.pass.at_least": "40"}
    assert [change.key for change in changed_settings(before, after, same_release=False)] == ["ks.pass.at_most"]
    assert len(changed_settings(before, after, same_release=True)) == 3


def test_an_upgrade_alone_closes_nothing():
    for same in ({"file": "a"}, {"events": 90}):
        assert fate(raised(), review(**same))[0] == "closed"
        assert "same data under a new release" in fate(raised(), review(release="4", **same))[1]
    assert fate(raised(), review(release="4"))[0] == "closed"
    _, unproven = retested(raised(), review(status="inconclusive"))
    assert fate(unproven, review(release="4"))[0] == "untested"


def test_a_related_result_counts_only_while_it_is_broken():
    def fit(status):
        return [sample.check("fit", "calibration", "oot", status)]

    finding = raised(others=fit("warn"))
    assert fate(finding, review(others=fit("warn"))) == ("merged", "For “Fit”, the threshold is still breached.")
    assert fate(finding, review(status="inconclusive", others=fit("warn")))[0] == "untested"
    assert fate(finding, review(others=fit("inconclusive")))[0] == fate(finding, review())[0] == "closed"


def test_a_check_that_crashed_needs_only_to_run():
    crash = raised(cause="CRASH", status="error")
    assert fate(crash, review(status="info"))[0] == "closed"


def test_a_finding_that_recurs_records_each_row_once():
    finding = raised(status="inconclusive")
    assert len(as_raised(finding, finding, review(status="inconclusive")).raised_by) == 1


def test_a_pass_needs_half_the_observations_or_500_events():
    finding = raised(n=12_000)
    thin = "For “Level”, the pass rests on 5,999 observations, against 12,000 that raised the finding."
    assert fate(finding, review(n=5999, events=499)) == ("untested", thin)
    assert fate(finding, review(n=6000))[0] == "closed"
    assert fate(finding, review(n=3000, events=500))[0] == "closed"


def test_a_check_that_counts_no_events_needs_500_observations_and_one_of_the_data_needs_none():
    finding = raised(n=12_000)
    assert fate(finding, review(n=499, needs=[]))[0] == "untested"
    assert fate(finding, review(n=500, needs=[]))[0] == "closed"
    assert fate(finding, review(n=100, area="data"))[0] == "closed"


def grade_b(status, n, gap, limit):
    return [{"grade": "B", "n": n, "gap": gap, "gap_limit": limit, "status": status}]


@pytest.mark.parametrize(
    ("gap_then", "n", "gap", "limit", "state"),
    [
        (0.5, 100, -0.3, 0.24, "closed"),  # the upper limit rules out an understatement
        (-0.5, 100, -0.02, 0.2, "closed"),  # -2% less a margin of 22% is above -25%
        (-0.5, 100, -0.04, 0.2, "untested"),  # -4% less 24% is not
        (-0.5, 400, -0.04, 0.2, "closed"),  # but half the rows are enough
        (-0.5, 800, -0.1, -0.05, "untested"),  # no amount is, while the gap is beyond the tolerance
        (-0.5, 800, 0.12, 0.2, "closed"),  # on the same side
    ],
)
def test_a_gap_closes_on_few_rows_only_where_a_limit_rules_it_out(gap_then, n, gap, limit, state):
    finding = raised(grade_b("warn", 800, gap_then, 0), [KINDS["grade B"][1]])
    assert fate(finding, review(grade_b("pass", n, gap, limit)))[0] == state


def test_an_overstatement_of_the_whole_sample_stays_open_while_its_gap_does():
    finding = raised(values={"ratio": 0.29, "ratio_limit": 0.6})
    why = "For “Level”, the gap is still −80%, beyond the tolerance of 10%."
    assert fate(finding, review(values={"ratio": 0.2, "ratio_limit": 0.62})) == ("untested", why)


@pytest.mark.parametrize(("low", "state"), [(0.71, "closed"), (0.69, "untested")])
def test_a_figure_closes_on_few_rows_if_its_whole_interval_passes(low, state):
    now = review(n=300, values={"low": low, "high": 0.9}, thresholds={"level": {"pass": {"at_least": 0.7}}})
    assert fate(raised(), now)[0] == state


def test_a_row_that_passes_weakly_stays_on_a_finding_that_recurs():
    earlier = raised(grade_b("warn", 800, -0.5, 0), [KINDS["grade B"][1]])
    other = [{"grade": "C", "status": "warn"}]
    recurring = raised(other, [Subject(kind="grade", name="C")])
    recurring = as_raised(recurring, earlier, review([*other, *grade_b("pass", 800, -0.4, 0.1)], "warn"))
    now = review([{"grade": "C", "status": "pass"}, *grade_b("pass", 800, -0.4, 0.1)])
    assert fate(recurring, now) == ("untested", "For grade B, the gap is still −40%, beyond the tolerance of 10%.")


def config(where=None, dev=None, **settings):
    samples = {"dev": {"where": dev or {"vintage": ["2020"]}}, "oot": {"where": where or {}}}
    return {"target": {"column": "bad"}, "score": {"column": "pd"}, "samples": samples} | settings


@pytest.mark.parametrize(
    ("now", "change"),
    [
        (config(target={"column": "worse"}), "target.column from bad to worse"),
        (config(target={"column": "bad", "indeterminate": ["2"]}), "target.indeterminate from not set to 2"),
        (config(score={"column": "pd", "missing": [0.5]}), "score.missing from not set to 0.5"),
        (config(score={"column": "pd", "prepayment": "ignored"}), "score.prepayment from not set to ignored"),
        (config(weight={"column": "w", "kind": "sampling"}), "weight from not set to (column: w; kind: sampling)"),
        (config({"age": ["36-50", "18-25"]}), "where from not set to (age: 18-25, 36-50)"),
        (config({"age": {"from": "26"}}), "where from not set to (age: (from: 26))"),
        (config(dev={"vintage": ["2021"]}), "baseline from (vintage: 2020) to (vintage: 2021)"),
    ],
)
def test_a_pass_that_measures_something_else_closes_nothing(now, change):
    why = f"For “Level”, it passes, but what is measured has changed: {change}."
    assert fate(raised(config=config()), review(config=now, needs=["baseline", "outcomes"])) == ("untested", why)


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (config(), config(score={"column": "pd_v2"}, dataset={"path": "next.csv"})),
        (config(target={"column": "y", "as_of": "2025-12-31"}), config(target={"column": "y", "as_of": "2026-03-31"})),
        (config({"sample": ["oot_2025"]}), config({"sample": ["oot_2026Q1", "oot_2026Q2"]})),
        (config(), config({"booked": {"from": "2026-01-01", "to": "2026-03"}})),
        (config({"report_month": ["3"]}), config({"report_month": ["4"]})),
        (config({"line": ["sme", "auto"]}), config({"line": ["auto", "sme"]})),
        (config(), config(dev={"vintage": ["2021"]})),  # the check makes no comparison
    ],
)
def test_a_later_period_or_a_new_score_can_close_it(then, now):
    assert fate(raised(config=then), review(config=now))[0] == "closed"


def test_without_a_development_sample_the_first_is_the_baseline_of_a_monitored_one():
    first, monitored = review().samples
    samples = [first.model_copy(update={"role": "validation"}), monitored.model_copy(update={"role": "monitoring"})]
    finding = raised(config=config(), samples=samples)
    moved = config(dev={"vintage": ["2021"]})
    assert fate(finding, review(config=config(), samples=samples, needs=["baseline"]))[0] == "closed"
    assert fate(finding, review(config=moved, samples=samples, needs=["baseline"]))[0] == "untested"


def test_the_target_counts_only_for_a_check_that_reads_it_and_is_not_of_the_data():
    finding = raised(config=config())
    assert fate(finding, review(config=config(target={}), needs=["baseline"]))[0] == "closed"
    assert fate(finding, review(config=config(target={"column": "bad", "event": ["Y"]}), area="data"))[0] == "closed"
    assert fate(finding, review(config=config({"line": ["sme"]}), area="data"))[0] == "untested"


def test_a_check_that_did_not_run_has_its_title_and_the_scopes_reason():
    omission = Omission(what="Every test of the grades", reason="No grade is given.", checks=["level"])
    now = review(checks=[], methods=[], omissions=[omission])
    assert fate(raised(), now) == ("untested", "For “Level”, no test was run. No grade is given.")


@pytest.mark.parametrize(
    ("cells", "kind", "settings", "words"),
    [
        ({"grade": "G4", "horizon": 12}, "lifetime_pd", {"target": {"unit": "months"}}, "grade G4 at 12 months"),
        ({"grade": "G4", "horizon": 1}, "lifetime_pd", {"target": {"time": "years"}}, "grade G4 at 1 year"),
        ({"grade": "G4", "horizon": 12}, "lifetime_pd", {}, "grade G4 at horizon 12"),
        ({"grade": "60% to 70%"}, "lgd", {}, "the LGD band 60% to 70%"),
        ({"grade": "P2"}, "lgd", {"grade": {"column": "pool"}}, "pool P2"),
    ],
)
def test_a_row_is_named_in_the_models_own_words(cells, kind, settings, words):
    finding = raised([cells | {"status": "fail"}], [Subject(kind="grade", name=cells["grade"])])
    now = review([cells | {"status": "inconclusive"}], model=ModelRecord(name="M", type=kind), config=settings)
    assert fate(finding, now)[1] == f"For {words}, the result is inconclusive."
