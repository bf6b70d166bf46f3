"""A bank's own checks, installed as a package with an entry point."""

import re
import sys

import pytest
from reviews import book, causes, from_counts, result, run

import validator
from validator import checks
from validator.checks.explain import explain
from validator.config.schema import schema
from validator.errors import ConfigError

MODULE = """
from validator.checks import Result, check, column, table

@check("house_rate", "House limit on the rate", method="Counts the {events}.", rule="Pass: the rate is {pass}.",
       thresholds={"pass": {"below": 0.5}})
def rate(case):
    share = case.sample.events / case.sample.n
    listing = table("rates", "House table", column("rate", "Rate", [share], "percent"))
    return Result(case.judge(share in case.limits["pass"]), "The house has looked.", values={"rate": share},
                  tables=[listing])

@check("house_bands", "House bands", method="Counts.", rule="Pass: the rate is {pass}. Warn: it is {warn}.",
       thresholds={"pass": {"below": 0.1}, "warn": {"below": 0.2}})
def bands(case):
    share = case.sample.events / case.sample.n
    return Result(case.judge(share in case.limits["pass"], share not in case.limits["warn"]), "The house has looked.")

@check("house_mix", "House mix", method="Counts the owners.")
def mix(case):
    bins = case.sample.features["housing"]
    return Result("pass", "The house has looked.", values={"own": bins.shares[bins.labels.index("own")]})

@check("crasher", "Crasher", method="Divides by zero.")
def crasher(case):
    return 1 / 0

@check("lost_file", "Lost file", method="Opens a file that is not there.")
def lost_file(case):
    open("/srv/private/limits.csv")

@check("no_result", "No result", method="Forgets to return.")
def no_result(case):
    pass

@check("odd_status", "Odd status", method="Makes up a status.")
def odd_status(case):
    return Result("green", "All is well.")

@check("typo", "Typo", method="Misspells its rule.", rule="Pass: the rate is {pas}.", thresholds={"pass": {"below": 1}})
def typo(case):
    return Result("pass", "All is well.")

@check("auc", "Another AUC", method="Takes a built-in name.")
def clash(case):
    return Result("pass", "All is well.")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name):
        info = tmp_path / "house_checks-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: house-checks\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[validator.checks]\nhouse = house_checks:{name}\n")
        (tmp_path / "house_checks.py").write_text(MODULE)
        monkeypatch.syspath_prepend(tmp_path)
        checks.catalogue.cache_clear()

    yield install
    checks.catalogue.cache_clear()
    sys.modules.pop("house_checks", None)


def test_a_plug_in_appears_wherever_a_built_in_check_does(install, tmp_path):
    install("rate")
    assert "house_rate" in explain(None)
    assert "Counts the defaults." in explain("house_rate")
    assert "house_rate" in schema(checks.rules())["properties"]["thresholds"]["properties"]
    data, config = book(300), {"target": "y", "score": "pd", "thresholds": {"house_rate": {"pass": {"below": 0.01}}}}
    report = validator.validate(config, data=data)
    found = result(report.results, "house_rate")
    assert (found.status, found.values) == ("warn", {"rate": data.y.mean()})
    assert report.results.thresholds["house_rate"] == {"pass": {"below": 0.01}}
    assert "HOUSE-RATE" in causes(report.results)
    report.write(tmp_path / "pack", "html")
    page = (tmp_path / "pack" / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("The house has looked.", "House table", "Counts the defaults.", "below 0.01"))
    assert run(data, skip=["house_rate"]).skipped == ["house_rate"]


@pytest.mark.parametrize(
    ("events", "standard", "strict"), [(9, "pass", "pass"), (10, "warn", "fail"), (20, "fail", "fail")]
)
def test_a_plug_in_s_own_rule_holds_under_both_policies(install, events, standard, strict):
    install("bands")
    for policy, status in {"standard": standard, "strict": strict}.items():
        results = run(from_counts([(0.1, events, 100)]), policy=policy)
        (rule,) = [method.rule for method in results.methods if method.id == "house_bands"]
        assert rule.startswith("Pass: the rate is below 0.1. Warn: it is below 0.2.")
        assert ("strict" in rule) == (policy == "strict")
        assert (result(results, "house_bands").status, "HOUSE-BANDS" in causes(results)) == (status, status != "pass")


@pytest.mark.parametrize("name", ["crasher", "no_result", "odd_status", "typo"])
def test_a_crashed_check_is_an_error_in_an_otherwise_whole_report(install, name):
    before = run(book(), skip=["ks"])
    install(name)
    after = run(book(), skip=["ks"])
    assert result(after, name).status == "error"
    assert [one for one in after.checks if one.id != name] == before.checks
    assert (before.verdict, after.verdict, causes(after)[0].startswith("CRASH")) == ("pass", "warn", True)


@pytest.mark.parametrize("name", ["clash", "absent", "table"])
def test_a_faulty_plug_in_is_named(install, name):
    install(name)
    with pytest.raises(ConfigError, match=f"house_checks:{name}"):
        run(book(50))


def test_every_check_explains_itself_with_its_blanks_filled():
    for name in checks.catalogue():
        prose = re.sub("`[^`]*`", "", explain(name).split("\n#")[0])
        assert (prose.splitlines()[0].endswith(f" ({name})"), "{" in prose) == (True, False), name


def test_a_plug_in_reads_the_shares_of_a_feature_s_bins(install):
    install("mix")
    data = book(500)
    found = result(run(data, features=["housing"], regression="none"), "house_mix")
    assert found.values["own"] == pytest.approx((data.housing == "own").mean())


def test_a_crash_names_no_folder(install):
    install("lost_file")
    summary = result(run(book(300)), "lost_file").summary
    assert "limits.csv" in summary and "private" not in summary


def test_a_crash_s_traceback_is_logged_for_debugging(install, caplog):
    install("crasher")
    with caplog.at_level("DEBUG", "validator"):
        run(book(300))
    assert "return 1 / 0" in caplog.text
