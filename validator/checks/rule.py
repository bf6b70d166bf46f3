"""A rule is data. One evaluator gives its status, its printed text, the clause that decided and the settings it reads.

The first clause whose conditions all hold gives the status, so the text joins them with "else". A cap then turns a
failure into a warning. A check's method defines the terms that its rule uses.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from validator.config.thresholds import Limit
from validator.results import GRAVITY, Status
from validator.text import capital


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=GRAVITY.__getitem__, default="not_assessed")


def of_table(rows: Sequence[Status]) -> Status:
    """A table takes its worst row, and is inconclusive only if no row passes."""
    return worst(status for status in rows if status != "inconclusive" or "pass" not in rows)


def broken(status: Status) -> bool:
    return status in ("warn", "fail")


def is_judged(status: Status) -> bool:
    """Whether a rule was applied."""
    return status in ("pass", "inconclusive") or broken(status)


if TYPE_CHECKING:
    from validator.checks.base import Case

SLACK = 1e-10  # so that a figure which is exactly on a line in decimals is on it in binary too
FEW_EVENTS = 20
Test = Literal["at_least", "at_most", "under", "within", "outside", "is"]


class Condition(NamedTuple):
    """Made by a `Measure`, or by `seen`."""

    name: str  # of the figure that the check gives
    words: str  # with {} for what is asked of it
    test: Test
    limit: Any = None  # a threshold's name, or else the number or band itself
    style: str = ""  # "%" for a share

    def holds(self, figure: ArrayLike) -> np.ndarray:
        """NaN is on neither side of a line, and outside every band."""
        match self.test:
            case "at_least":
                return np.greater_equal(figure, self.limit * (1 - SLACK))
            case "at_most":
                return np.less_equal(figure, self.limit * (1 + SLACK))
            case "under":
                return np.less(figure, self.limit * (1 - SLACK))
            case "within" | "outside":
                return np.vectorize(self.limit.__contains__, [bool])(figure) == (self.test == "within")
        return np.asarray(figure, bool)

    def implies(self, other: "Condition") -> bool:
        is_alike = (self.name, self.test) == (other.name, other.test) and self.test in ("at_least", "under")
        return self == other or (is_alike and bool(other.holds(self.limit)))

    def __str__(self) -> str:
        if self.test == "is":
            return self.words
        is_band = self.test in ("within", "outside")
        band = self.limit if is_band else Limit({"below" if self.test == "under" else self.test: self.limit})
        return self.words.replace("{}", band.in_symbols(self.style, outside=self.test == "outside"))


class Measure(NamedTuple):
    """A figure that a rule reads: `Measure("gap", "deviation {}", "%")`, which is printed as "deviation ≥10%"."""

    name: str
    words: str
    style: str = ""

    def at_least(self, limit: str | float) -> Condition:
        return Condition(self.name, self.words, "at_least", limit, self.style)

    def at_most(self, limit: str | float) -> Condition:
        return Condition(self.name, self.words, "at_most", limit, self.style)

    def under(self, limit: str | float) -> Condition:
        return Condition(self.name, self.words, "under", limit, self.style)

    def within(self, band: str | Limit) -> Condition:
        return Condition(self.name, self.words, "within", band, self.style)

    def outside(self, band: str | Limit) -> Condition:
        return Condition(self.name, self.words, "outside", band, self.style)


def seen(name: str, words: str) -> Condition:
    """Something that is so, or is not."""
    return Condition(name, words, "is")


P = Measure("p", "p {}")
ADJUSTED_P = Measure("p", "adjusted p {}")
EVENTS = Measure("events", "{counted} {}")


class Clause(NamedTuple):
    status: Status
    conditions: tuple[Condition, ...]  # with none, it takes all that the clauses before it leave
    only: Callable[["Case"], object] | None = None  # the settings under which it is in force

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))


def _clause(status: Status, *conditions: Condition, only: Callable[["Case"], object] | None = None) -> Clause:
    return Clause(status, conditions, only)


passes, warns, fails = partial(_clause, "pass"), partial(_clause, "warn"), partial(_clause, "fail")
inconclusive, informs = partial(_clause, "inconclusive"), partial(_clause, "info")


def strictly(case: "Case") -> bool:
    return case.job.strict


def conservative(case: "Case") -> bool:
    return case.config.conservative


class Ruling(str):
    """A status that knows which clause gave it."""

    clause = ""

    @classmethod
    def of(cls, status: Status, clause: str) -> Status:
        ruling = cls(status)
        ruling.clause = clause
        return cast(Status, ruling)


@dataclass(frozen=True)
class Rule:
    clauses: Sequence[Clause]  # the last has no conditions
    caps: Sequence[Clause] = ()  # where one holds, what would fail only warns. The strict policy lifts them,
    declared_caps: Sequence[Clause] = ()  # but not these, which follow from what the config says of the model.
    thresholds: Mapping[str, Any] = field(default_factory=dict)  # the defaults of those that its conditions name
    strict: Mapping[str, Any] = field(default_factory=dict)  # what the strict policy changes in them
    reads: Sequence[str] = ()  # the config's keys that move its line
    borrows: Sequence[str] = ()  # other checks, whose thresholds do too
    name: str = ""  # where a check has several
    only: Callable[["Case"], object] = lambda case: True  # the settings under which it applies at all

    def status(self, case: "Case", **figures: Any) -> Status:
        (status,) = self.statuses(case, **figures)
        return status

    def statuses(self, case: "Case", **figures: Any) -> list[Status]:
        """Each figure is one value, or one for each row of a table."""
        clauses, caps = self._in_force(case)
        rows = np.broadcast(*map(np.atleast_1d, figures.values())).shape

        def first_to_hold(candidates: Sequence[Clause]) -> np.ndarray:
            holding = np.ones((len(candidates) + 1, *rows), bool)
            for place, clause in enumerate(candidates):
                for condition in clause.conditions:
                    holding[place] &= condition.holds(figures[condition.name])
            return holding.argmax(axis=0)

        def ruling(place: int, cap: int) -> Status:
            """A clause that follows a pass is quoted from that pass on, as it takes only what that leaves."""
            own = place if clauses[place].conditions else 0
            start = next((earlier for earlier in range(place) if clauses[earlier].status == "pass"), own)
            status, words = clauses[place].status, _sentence(clauses[start : place + 1])
            if status == "fail" and cap < len(caps):
                status, words = "warn", words + _capped([caps[cap]])
            return Ruling.of(status, self._worded(case, words))

        deciders = list(zip(first_to_hold(clauses).tolist(), first_to_hold(caps).tolist(), strict=True))
        rulings = {decider: ruling(*decider) for decider in set(deciders)}
        return [rulings[decider] for decider in deciders]

    def text(self, case: "Case") -> str:
        clauses, caps = self._in_force(case)
        return self._worded(case, _sentence(clauses) + _capped(caps))

    def _worded(self, case: "Case", text: str) -> str:
        return capital(case.in_words(f"{self.name}: {text}" if self.name else text))

    def _in_force(self, case: "Case") -> tuple[list[Clause], list[Clause]]:
        """The clauses and caps that these settings leave, with the thresholds' values in them."""
        clauses: list[Clause] = []
        for clause in _bound(self.clauses if self.only(case) else [informs()], case):
            if broken(clause.status):
                clause = clause._replace(status=case.judge(passed=False, failed=clause.status == "fail"))
            while clauses and _takes_in(clause, clauses[-1]):
                clauses.pop()
            clauses.append(clause)
            if not clause.conditions:
                break
        caps = _bound([*self.declared_caps, *([] if case.job.strict else self.caps)], case)
        can_fail = any(clause.status == "fail" for clause in clauses)
        return clauses, list({str(cap): cap for cap in caps}.values()) if can_fail else []


def _bound(clauses: Sequence[Clause], case: "Case") -> Iterator[Clause]:
    limits = case.limits
    for clause in clauses:
        conditions = [
            one._replace(limit=limits[one.limit]) if isinstance(one.limit, str) else one for one in clause.conditions
        ]
        can_hold = all(one.limit.bounds for one in conditions if one.test == "outside")
        if can_hold and (clause.only is None or clause.only(case)):
            yield Clause(clause.status, tuple(conditions))


def _takes_in(later: Clause, earlier: Clause) -> bool:
    """Whether the later clause would give the same status wherever the earlier one holds."""
    is_wider = all(any(own.implies(one) for own in earlier.conditions) for one in later.conditions)
    return later.status == earlier.status and is_wider


def _sentence(clauses: Sequence[Clause]) -> str:
    """'fail if A and B, or if C; else pass if D; else warn.'"""
    steps = []
    for status, run in groupby(clauses, key=lambda clause: clause.status):
        outcome = "no verdict" if status == "info" else status
        steps.append(f"{outcome} {_alternatives(run)}".strip())
    return "; else ".join(steps) + "."


def _capped(caps: Sequence[Clause]) -> str:
    return f" At most a warning {_alternatives(caps)}." if caps else ""


def _alternatives(clauses: Iterable[Clause]) -> str:
    return ", or ".join(f"if {clause}" for clause in clauses if clause.conditions)


def limit_rule(words: str, band: Mapping[str, float], style: str = "") -> Rule:
    """The commonest rule: its one `value` passes within a band, and otherwise warns.

    >>> rule = limit_rule("the rate {}", {"below": 0.08}, "%")
    >>> rule.status(case, value=0.057)  # in a check that was declared with this rule
    'pass'
    >>> rule.text(case)
    'Pass if the rate <8%; else warn.'
    """
    return Rule([passes(Measure("value", words, style).within("pass")), warns()], thresholds={"pass": band})
