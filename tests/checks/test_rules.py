"""The rule that is printed is the rule that is applied."""

import math
import operator
import re
from functools import cache

import numpy as np
import pytest
from lifetimes import GROUPS, LIFETIME, lifetime, loans
from losses import FULL_LGD, recoveries, review_lgd
from reviews import FULL, book, pair, review

from validator.checks import catalogue
from validator.checks.base import Case
from validator.checks.discovery import rules
from validator.checks.rule import Rule
from validator.config.load import load

NUMBER = r"\d+(?:\.\d+)?(?:e-\d+)?%?"
SIDES = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
BOUND = rf"[≥>≤<]{NUMBER}"
RANGE = rf"(?:is any value|is (?:outside )?{NUMBER} to {NUMBER}|{BOUND}|\({BOUND} (?:and|or) {BOUND}\))"
CAPPED = " At most a warning if "
LGD = {"model": {"type": "lgd"}}
SETTINGS = {
    "pd": {},
    "conservative": {"conservative": True},
    "through the cycle": {"calibration": "through_the_cycle"},
    "a correlation": {"calibration": {"correlation": 0.12}},
    "lgd": LGD,
    "two-sided": LGD | {"thresholds": {"mean_test": {"two_sided": True}}},
    "two-sided and conservative": LGD | {"thresholds": {"mean_test": {"two_sided": True}}, "conservative": True},
    "lifetime": LIFETIME,
}


def number(text):
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def is_in(text, value):
    """For '≥0.7', 'is 40 to 70', 'is outside 0.8 to 1.2' or '(<0.8 or ≥1.2)'."""
    if text == "is any value":
        return not math.isnan(value)
    if " to " in text:
        low, high = map(number, re.findall(NUMBER, text))
        return (low <= value <= high) != ("outside" in text)
    met = [SIDES[bound[0]](value, number(bound[1:])) for bound in re.findall(BOUND, text)]
    return any(met) if " or " in text else all(met)


class Reader:
    """Applies a printed rule. Beyond the text, it knows only which figure each phrase stands for."""

    def __init__(self, text, phrases):
        self.patterns = {re.escape(words).replace(r"\{\}", f"({RANGE})"): name for words, name in phrases.items()}
        steps, _, caps = text.partition(CAPPED)
        self.clauses = []
        self.caps = self.alternatives(caps.removesuffix(".")) if caps else []
        for step in steps.removesuffix(".").split("; else "):
            outcome, _, clauses = step.partition(" if ")
            status = outcome.lower().replace("no verdict", "info")
            self.clauses += [(status, clause) for clause in self.alternatives(clauses)]

    def alternatives(self, text):
        found, separator = [[]], ", or if "
        while text:
            ending = f"($|{separator}| and )"
            matches = [(re.match(pattern + ending, text), name) for pattern, name in self.patterns.items()]
            match, name = max((one for one in matches if one[0]), key=lambda one: one[0].end())
            *span, joint = match.groups()
            found[-1].append((name, *(span or [None])))
            found += [[]] if joint == separator else []
            text = text[match.end() :]
        return found

    def lines(self, name):
        """The numbers that the text compares a figure with."""
        clauses = [*(clause for _, clause in self.clauses), *self.caps]
        spans = [span for clause in clauses for own, span in clause if own == name and span]
        return [number(text) for span in spans for text in re.findall(NUMBER, span)]

    def status(self, figures):
        def holds(clause):
            return all(is_in(span, figures[name]) if span else figures[name] for name, span in clause)

        status = next(status for status, clause in self.clauses if holds(clause))
        return "warn" if status == "fail" and any(map(holds, self.caps)) else status


def conditions(rule):
    return [one for clause in [*rule.clauses, *rule.caps, *rule.declared_caps] for one in clause.conditions]


def reader_of(rule, case, text):
    phrases = {}
    for condition in conditions(rule):
        words = case.in_words(condition.words)
        assert phrases.setdefault(words, condition.name) == condition.name, f"“{words}” stands for two figures"
    return Reader(text.split(": ", 1)[1] if rule.name else text, phrases)


def drawn(rule, reader, rng, size=150):
    """Figures on each printed line, on either side of it and far from it. Some that lie on a line are missing."""
    figures = {}
    for condition in conditions(rule):
        near = [line * factor for line in reader.lines(condition.name) for factor in (0.99, 1, 1.01)]
        missing = [] if any(one.test == "outside" for one in conditions(rule)) else [math.nan]
        values = [False, True] if condition.test == "is" else [0, 1e3, rng.random(), *near, *missing]
        figures[condition.name] = rng.choice(values, size)
    return figures


def changed(thresholds, rng):
    """Each moved by itself, so that lines cross. A band keeps its order."""

    def moved(value, factor):
        if isinstance(value, dict):
            return {bound: moved(line, factor) for bound, line in value.items()}
        return round(value * factor, 5) if isinstance(value, float) else value

    return {name: moved(value, rng.choice([0.02, 0.5, 1.25, 3])) for name, value in thresholds.items()}


@cache
def job_of(setting, policy):
    return load({"target": "y", "score": "pd", "policy": policy} | SETTINGS[setting], rules(), has_data=True)


@pytest.mark.parametrize("policy", ["standard", "strict"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_a_reader_of_the_printed_rule_gives_the_evaluator_s_status(setting, policy):
    rng, usual, seen = np.random.default_rng(0), job_of(setting, policy), set()
    moved = usual.model_copy(update={"thresholds": {name: changed(own, rng) for name, own in usual.thresholds.items()}})
    for check in catalogue().values():
        if isinstance(check.rule, str) or not check.serves(usual.config.model.type):
            continue
        for job, never_fails in [(usual, check.never_fails), (moved, check.never_fails), (usual, True)]:
            case = Case(check.id, None, None, job, never_fails)
            for rule in check.rule:
                if (text := rule.text(case), rule.name) in seen:
                    continue
                seen.add((text, rule.name))
                reader = reader_of(rule, case, text)
                figures = drawn(rule, reader, rng)
                rows = [dict(zip(figures, row, strict=True)) for row in zip(*figures.values(), strict=True)]
                statuses = rule.statuses(case, **figures)
                assert statuses == list(map(reader.status, rows)), f"{check.id}: {text}"
                assert not (never_fails and "fail" in statuses)
                assert (text in check.rule_text(case)) == bool(rule.only(case))
    assert len(seen) > 20


FEW = "observed and expected defaults both <20"
ONE_YEAR = "the sample covers one year only"
FEW_ROWS = "effective sample size <20"


@pytest.mark.parametrize(
    ("check", "setting", "standard", "strict"),
    [
        ("calibration_level", "pd", FEW, ""),
        ("calibration_level", "conservative", f"risk is overstated, or if {FEW}", "risk is overstated"),
        ("calibration_level", "through the cycle", f"{ONE_YEAR}, or if {FEW}", ONE_YEAR),
        ("grade_backtest", "pd", "defaults <20, or if risk is overstated", ""),
        ("mean_test", "lgd", f"{FEW_ROWS}, or if risk is overstated", ""),
        ("mean_test", "two-sided", FEW_ROWS, ""),
    ],
)
def test_the_caps_in_force(check, setting, standard, strict):
    for policy, caps in (("standard", standard), ("strict", strict)):
        text = catalogue()[check].rule_text(Case(check, None, None, job_of(setting, policy)))
        assert text.partition(CAPPED)[2].removesuffix(".") == caps


def test_every_rule_that_a_check_applies_is_one_that_it_prints(monkeypatch):
    applied, evaluate = set(), Rule.statuses

    def recording(rule, case, **figures):
        declared = [(own.clauses, own.caps, own.declared_caps) for own in catalogue()[case.check].rule]
        applied.add((case.check, (rule.clauses, rule.caps, rule.declared_caps) in declared))
        return evaluate(rule, case, **figures)

    monkeypatch.setattr(Rule, "statuses", recording)
    data = pair(book(800), book(800, seed=2, risk=1.5)).assign(stage=lambda rows: 1 + (rows.pd > 0.3))
    fairness = {"cutoff": 0.15, "attributes": {"housing": "own"}}
    years = data.assign(month=data.month.str.replace(r"2025-0(\d)-", r"201\1-01-", regex=True))
    samples = {"dev": {"role": "development"}, "oot": {}}
    reviews = [
        review(data, **FULL, id="id", stage="stage", fairness=fairness),
        review(years, date={"column": "month", "period": "year"}, grade="grade", segments="region"),
        review_lgd(pair(recoveries(400), recoveries(400, seed=2)), **FULL_LGD),
        lifetime({"dev": loans(1000, 2018), "oot": loans(1000)}, samples=samples, **GROUPS),
    ]
    judged = {one.id for results in reviews for one in results.checks if one.status not in ("info", "not_assessed")}
    assert [check for check, is_declared in applied if not is_declared] == []
    assert judged <= {check for check, _ in applied}
    assert len(judged) > 40
