"""When an earlier finding closes, and why it stays open, on results built for the purpose."""

import pytest
from render import sample

from validator.results import InputRecord, Method, Run, SampleRecord, Subject
from validator.review.retest import RETESTED, as_raised, changed_settings, gone_findings, trigger_of
from validator.text import unmarked

SETTINGS = {"policy": "standard", "level.tolerance": "0.1"}
BROKER = {"column": "channel", "level": "broker"}
KINDS = {
    "channel = broker": (BROKER, Subject(kind="segment", name="channel", level="broker")),
    "sex = f": ({"attribute": "sex", "group": "f"}, Subject(kind="group", name="sex", level="f")),
    "grade B": ({"grade": "B"}, Subject(kind="grade", name="B")),
    "income": ({"feature": "income"}, Subject(kind="feature", name="income")),
    "rival": ({"challenger": "rival"}, Subject(kind="challenger", name="rival")),
}


def review(rows=(), status="pass", name="oot", settings=SETTINGS, release="3", file="b", events=60, others=()):
    check = sample.check("level", "calibration", name, status, tables={"rows": list(rows)})
    record = SampleRecord(name=name, role="validation", rows_read=900, rows_used=900, observations=900, events=events)
    return sample.results(
        checks=[check, *others],
        methods=[Method(id="level", title="Level", method="", rule="", settings=settings)],
        samples=[record],
        inputs=[InputRecord(name="", format="", samples=[name], identified_by="", sha256=file)],
        run=Run(id="", created="2026-01-10", engine="local", versions={"model-validator": release}),
        findings=[],
    )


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
    assert with_status("warn") == ("merged", f"For {words}, the rule is still broken.")
    assert with_status("inconclusive") == ("untested", f"For {words}, the result is inconclusive.")
    assert with_status("not_assessed") == ("untested", f"For {words}, there is too little data to judge.")
    left_out = f"For {words}, there is no result: it was left out, or is too small to show."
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
    assert fate(raised(), review(status=status)) == ("untested", f"For Level, {why}.")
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
    why = "For Level, the pass is under a changed rule: calibration.correlation from not set to 0.2."
    assert fate(raised(), now) == ("untested", why)


def test_a_setting_that_only_one_release_has_is_no_change_but_a_bands_other_bound_is():
    before = {"ks.alpha": "0.01", "ks.pass.at_least": "40", "ks.pass.at_most": "70"}
    after = {"ks.tolerance": "0.1", "ks.pass.at_least": "40"}
    assert [change.key for change in changed_settings(before, after, same_release=False)] == ["ks.pass.at_most"]
    assert len(changed_settings(before, after, same_release=True)) == 3


def test_an_upgrade_alone_closes_nothing():
    for same in ({"file": "a"}, {"events": 90}):
        assert fate(raised(), review(**same))[0] == "closed"
        assert "same data, under a new release" in fate(raised(), review(release="4", **same))[1]
    assert fate(raised(), review(release="4"))[0] == "closed"
    _, unproven = retested(raised(), review(status="inconclusive"))
    assert fate(unproven, review(release="4"))[0] == "untested"


def test_a_related_result_counts_only_while_it_is_broken():
    def fit(status):
        return [sample.check("fit", "calibration", "oot", status)]

    finding = raised(others=fit("warn"))
    assert fate(finding, review(others=fit("warn"))) == ("merged", "For Fit, the rule is still broken.")
    assert fate(finding, review(status="inconclusive", others=fit("warn")))[0] == "untested"
    assert fate(finding, review(others=fit("inconclusive")))[0] == fate(finding, review())[0] == "closed"


def test_a_check_that_crashed_needs_only_to_run():
    crash = raised(cause="CRASH", status="error")
    assert fate(crash, review(status="info"))[0] == "closed"


def test_a_finding_that_recurs_records_each_row_once():
    finding = raised(status="inconclusive")
    assert len(as_raised(finding, finding, review(status="inconclusive")).raised_by) == 1
