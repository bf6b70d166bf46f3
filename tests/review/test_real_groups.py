"""Privacy changes what is shown, and never what is judged."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from alone import only
from lifetimes import GROUPS, LIFETIME, loans
from losses import FULL_LGD, recoveries
from provisions import ECL, provided
from reviews import FULL, book, keyed, pair, result, review

from validator.checks import Result, check
from validator.review.runner import catalogue

COUNTS = {"target": {"events": "d", "trials": "n"}, "segments": "line", **only("segments")}
OUTCOMES = ("events", "rate", "mean_actual", "observed")
SMALL_NAMES = ("qqone", "qqtwo")


def lines(**defaults_and_rows):
    """Each line of business has a PD of 2%."""
    return pd.DataFrame([{"line": line, "pd": 0.02, "d": d, "n": n} for line, (d, n) in defaults_and_rows.items()])


def judgement(results):
    statuses = {(one.id, one.sample): one.status for one in results.checks}
    return results.verdict, statuses, {one.id: one.severity for one in results.findings}


def test_a_small_segment_is_judged_and_neither_named_nor_counted():
    data = lines(auto=(200, 10_000), home=(100, 5_000), shipping=(3, 4))
    hidden, shown = (review(data, **COUNTS, privacy=least) for least in (5, 1))
    found = result(hidden, "segments")
    assert judgement(hidden) == judgement(shown)
    assert [one.title for one in hidden.findings] == ["PD understates defaults for line = (small group 1)"]
    assert "shipping" not in hidden.model_dump_json()
    assert {row["level"]: (row["n"], row["status"]) for row in found.tables["segments"]} == {
        "auto": (10_000, "pass"),
        "(other)": (5_004, "info"),
    }
    assert [(row["part"], row["status"]) for row in found.tables["not_shown"]] == [
        ("line = (small group 1)", "warn"),
        ("line = home", "pass"),
    ]
    assert all(isinstance(cell, str) for row in found.tables["not_shown"] for cell in row.values())


def test_a_mistyped_row_renames_no_finding_and_does_not_give_its_figures_away():
    clean = lines(auto=(200, 10_000), home=(300, 15_000), sme=(171, 5_000))
    before, after = (review(data, **COUNTS) for data in (clean, pd.concat([clean, lines(hmoe=(1, 1))])))
    (finding,) = after.findings
    assert (finding.id, finding.title) == (before.findings[0].id, "PD understates defaults for line = sme")
    assert keyed(result(after, "segments"), "segments", "level")["(other)"]["events"] == 172
    assert "(other) has 172 defaults against 100 expected" in finding.evidence and "holds sme" in finding.evidence
    assert "171" in before.findings[0].evidence and "171" not in result(after, "segments").summary + finding.evidence


@pytest.mark.parametrize(("overridden", "status"), [(["sme"], "fail"), (["auto"], "fail"), (["auto", "sme"], "pass")])
def test_an_override_reaches_a_segment_that_is_not_shown(overridden, status):
    data = lines(auto=(340, 10_000), home=(300, 15_000), sme=(171, 5_000), hmoe=(0, 1))
    entry = {"check": "segments", "status": "pass", "reason": "Sold since.", "approver": "Committee"}
    overrides = [entry | {"segment": {"line": line}} for line in overridden]
    found = result(review(data, **COUNTS, review={"overrides": overrides}), "segments")
    assert (found.override.status if found.override else found.status) == status
    assert len(found.part_overrides) == len(overridden)


def test_a_plug_in_sees_only_the_groups_that_are_shown(monkeypatch):
    seen = []

    @check("house", "House rule", method="Looks.", rule="Pass: always.")
    def house(case):
        seen.extend(case.sample.segments["line"].levels)
        return Result("pass", "Seen.")

    own = catalogue() | {"house": house}
    for module in ("validator.review.runner", "validator.checks.discovery"):
        monkeypatch.setattr(f"{module}.catalogue", lambda: own)
    review(lines(auto=(200, 10_000), home=(100, 5_000), shipping=(3, 4)), **COUNTS)
    assert sorted(seen) == ["(other)", "auto"]


def with_strays(rng, data, column, levels, most):
    data = data.astype({column: object})
    for level in levels:
        data.loc[rng.choice(data.index, rng.integers(1, most + 1), replace=False), column] = level
    return data


def rated(rng, rows, risk):
    """With overrides, stages, a margin and cut-offs."""
    data = pair(book(rows, rng.integers(99)), book(rows, 99, risk=risk))
    data["by_model"] = data.grade.mask(rng.random(len(data)) < rng.choice([0.005, 0.03]), data.previous)
    data["stage"] = 1 + (rng.random(len(data)) < rng.choice([0.01, 0.2]))
    data = data.assign(next=np.where(data.y, 3, 1), final=data.pd**0.95)
    return data, FULL | {
        "score": {"column": "final", "best_estimate": "pd"},
        "grade": FULL["grade"] | {"before_override": "by_model"},
        "stage": {"column": "stage", "next": "next"},
        "cutoffs": [0.2, "top 15%"],
        "impact": {"lgd": 1, "asset_class": "mortgage"},
    }


def with_open_windows(rng, rows, risk):
    data = book(2 * rows, rng.integers(99), risk=risk)
    start, age = rng.integers(0, 22, len(data)), rng.integers(1, 12, len(data))
    start[:3] = 22
    months = np.datetime64("2025-01") + np.array([start, start + age])
    data["y"] *= start + age < 24
    data = data.assign(month=months[0].astype(str), when=np.where(data.y, months[1].astype(str), None))
    target = {"column": "y", "window": 12, "as_of": "2026-12-31", "defaulted": "when"}
    return data, {"target": target, "date": "month", "grade": "grade", "report": {"annex": "ecb"}}


def with_losses(model_type, rng, rows, risk):
    data = pair(recoveries(rows, rng.integers(99)), recoveries(rows, 99, loss=risk)).rename(columns={"pool": "grade"})
    config = FULL_LGD | {"model": {"type": model_type}, "score": "p", "grade": FULL_LGD["grade"] | {"column": "grade"}}
    if model_type == "amount":
        data[["y", "p", "rival"]] *= 1000
        data.loc[len(data) - 1, "y"] = rng.choice([60_000, 1e9])  # it outweighs its groups, or the whole sample
        config["exposure"] = None
    if model_type == "lgd":
        data["month"] = rng.choice([f"{year}-06-01" for year in range(2020, 2026)], len(data))
        data["open"] = rng.random(len(data)) < np.where(data.month > "2025", 0.5, 0.03)
        config |= {"target": {"column": "y", "open": "open"}, "calibration": "through_the_cycle"}
    return data, config


def over_a_life(rng, rows, risk):
    data = loans(rows, seed=rng.integers(99), early_excess=risk).astype({"opened": str})
    config = LIFETIME | GROUPS | {"date": {"column": "month", "period": "year"}, "impact": {"lgd": 1}}
    return data.rename(columns={"channel": "region", "opened": "month"}), config


def with_provisions(rng, rows, risk):
    data = provided(2 * rows, seed=rng.integers(99), property_excess=risk)
    data = data.rename(columns={"product": "region", "reporting_date": "month"})
    data["grade"] = np.digitize(data.pd, [0.01, 0.03, 0.1])
    return with_strays(rng, data, "stage", ["POCI"], 30), ECL | {"grade": "grade", "date": "month"}


MODELS = [rated, with_provisions, with_open_windows, over_a_life]
MODELS += [partial(with_losses, model_type) for model_type in ("lgd", "ccf", "amount")]


def random_review(seed):
    """Of each model in turn, with small segments and their branches, a thin period, blank grades and exclusions."""
    rng = np.random.default_rng(seed)
    data, config = MODELS[seed % len(MODELS)](rng, int(rng.integers(300, 1200)), rng.choice([1, 1.6]))
    if "when" not in data:
        data = with_strays(rng, data, "month", ["2026-02-01"], 12)
    data = with_strays(rng, data, "grade", [None], 12)
    data = with_strays(rng, data, "region", ["niche"], 19)
    data = with_strays(rng, data, "region", SMALL_NAMES[1:], 4)
    data = with_strays(rng, data, "region", SMALL_NAMES[:1], 1)
    data["branch"] = data.region + np.where(rng.random(len(data)) < 0.08, " out of town", "")
    data = with_strays(rng, data.assign(reason="", ead=rng.lognormal(9, 1, len(data))), "reason", ["old", "new"], 8)
    exclusions = {"Outdated": {"reason": "old"}, "Too new": {"reason": "new"}}
    return data, {"exposure": "ead"} | config | {"segments": ["region", "branch"], "exclusions": exclusions}


def amounts_told(results, data):
    """The rows' own amounts that are published, alone or as one figure less another."""
    figures = np.unique([0, *map(float, re.findall(r"\d{3,}\.\d+", results.model_dump_json()))])
    own = [data.ead, *(data.ead * data[rate] for rate in ("y", "pd", "p") if rate in data), data.get("loss", [])]
    own = np.concatenate(own).round(6)
    return np.intersect1d(own[(own > 100) & (own % 1 > 0)], (figures[:, None] - figures).round(6)).tolist()


def assert_only_large_groups_are_shown(results, least):
    """Neither a row with an outcome, nor what its table leaves of the sample, is small. Few events have no AUC."""
    totals = {sample.name: sample.observations for sample in results.samples}
    for found in results.checks:
        for rows in found.tables.values():
            with_outcomes = [row for row in rows if row.get("n") and any(row.get(key) is not None for key in OUTCOMES)]
            assert all(row["n"] >= least for row in with_outcomes), found.id
            with_auc = [row for row in with_outcomes if row.get("auc") is not None and "events" in row]
            assert all(min(row["events"], row["n"] - row["events"]) >= least for row in with_auc), found.id
            if (
                found.id in ("periods", "grade_backtest", "pool_backtest")
                and with_outcomes
                and not results.config["score"]["horizons"]
            ):
                assert not 0.01 < totals[found.sample] - sum(row["n"] for row in with_outcomes) < least


@pytest.mark.parametrize("seed", range(10))
def test_the_judgement_is_the_same_at_any_least_size(seed):
    data, config = random_review(seed)
    exact, usual, raised = (review(data, **config, privacy=least) for least in (1, 5, 20))
    assert judgement(exact) == judgement(usual) == judgement(raised)
    assert amounts_told(exact, data) or not config["exposure"]
    assert amounts_told(usual, data) == amounts_told(raised, data) == []
    for results, least in ((usual, 5), (raised, 20)):
        assert not any(name in results.model_dump_json() for name in SMALL_NAMES)
        assert_only_large_groups_are_shown(results, least)


def test_segments_in_which_everyone_defaulted_are_small_even_together():
    results = review(lines(auto=(200, 10_000), home=(100, 5_000), written_off=(40, 40), sold=(9, 9)), **COUNTS)
    rows = keyed(result(results, "segments"), "segments", "level")
    assert {level: (row["events"], row["n"]) for level, row in rows.items()} == {
        "auto": (200, 10_000),
        "(other)": (149, 5_049),
    }
    assert results.verdict == "fail" and "written_off" not in results.model_dump_json()


def test_segments_that_read_as_names_are_judged_apart_and_shown_together():
    """One is half again above its PD, and the other as far below."""
    data = lines(**{"auto": (200, 10_000), "home": (100, 5_000), "Roe Ltd": (300, 10_000), "Doe Ltd": (100, 10_000)})
    results = review(data, **COUNTS)
    assert result(results, "segments").status == "fail"
    assert keyed(result(results, "segments"), "segments", "level")["(other)"]["n"] == 25_000
    assert not any(name in results.model_dump_json() for name in ("Roe", "Doe", "a name"))


@pytest.mark.parametrize("model", ["pd", "lgd"])
def test_a_sample_that_is_nearly_the_same_rows_as_another_is_judged_in_full(model):
    data = book(1500, risk=1.5) if model == "pd" else recoveries(1500, loss=1.4).rename(columns={"p": "pd"})
    samples = {"all": {}, "nearly": {"where": {"row": {"from": 2}}}}
    config = {"model": {"type": model}, "samples": samples, "segments": "region"}
    exact, usual = (review(data.assign(row=range(1500)), **config, privacy=least) for least in (1, 5))
    assert judgement(exact) == judgement(usual)
