"""A back-test as a result: its sentences, its table, its charts and its concerns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import Case, Concern, Result
from validator.checks.causes import LEVELS, Cause
from validator.checks.rule import is_judged, of_table, worst
from validator.checks.shared.backtest import Backtest, Part
from validator.checks.shared.level import caution_hint, direction, remedy
from validator.checks.shared.ranking import rounding_note
from validator.checks.tables import Listing, Values, column, series, table
from validator.results import Figure, Series, Subject
from validator.summaries.exposure.largest import LARGEST, SIZES
from validator.text import (
    capital,
    decimal,
    interval,
    listing,
    named,
    or_not_significant,
    p_is,
    percent,
    plural,
    sentence,
)

MOST_DESCRIBED = 3
MOST_FILED = 40  # parts with one kind of fault that each have a concern
MOST_SHOWN = 24


class By(NamedTuple):
    """What a back-test's parts are."""

    noun: str
    kind: Literal["segment", "group", "grade", "period"]
    keys: tuple[str, ...]  # in its table: of the column, where there are several, and of the level
    level_cause: Cause
    level_action: str = "{remedy}"
    ranking_cause: Cause = Cause.SEGMENT_RANKING
    ranking_action: str = ""
    by_direction: bool = False  # whether too many events and too few make a finding each


BY_SEGMENT = By(
    "segment",
    "segment",
    ("column", "level"),
    Cause.SEGMENT_LEVEL,
    ranking_action="Check the inputs for this segment. Restrict the model's use there, or develop a separate model.",
)
BY_PERIOD = By(
    "period",
    "period",
    ("period",),
    Cause.PERIOD_LEVEL,
    "Find what changed at that time, and recalibrate if the deviation persists.",
    Cause.PERIOD_RANKING,
    "Check for a change in the data feed, the product or the lending policy at that time.",
    by_direction=True,
)
BY_GRADE = By("grade", "grade", ("grade",), Cause.GRADE, "{remedy} Review any overrides of the rating there.")


def whole_result(tested: Backtest, row: int = 0, more: str = "", where: str = "overall", **fields: Any) -> Result:
    """Of the whole sample's level, told by one row. `more` ends its summary, and `where` its finding's title."""
    case, test, status = tested.case, tested.test, tested.level[row]
    gap, limits = test.gap[row], case.limits
    low, high = (1 + test.over_predicted(mean)[row] for mean in (test.low, test.high))
    brief = tested.describe_level([row], verb="is")
    brief = f"there are {brief}" if tested.terms.shows_counts else brief
    summary = sentence(brief)
    if np.isfinite(gap + tested.p_values[row]):
        summary += f" {case.type.ratio} is {decimal(1 + gap, 2)}{interval(low, high, 2)}, {p_is(tested.p_values[row])}."
    concern = Concern(
        Cause.LEVEL,
        capital(f"{direction(case, gap)} {where}"),
        remedy(case, gap, "for the whole book" if where == "overall" else where),
        hint=caution_hint(case, gap),
        follows=[Cause.IMMATURE, *([] if test.observed[row] else [Cause.UNUSABLE])] if gap < 0 else [],
        minor=bool(gap < 0 and case.config.conservative),
    )
    if status == "inconclusive":
        brief += ", which is inconclusive"
        summary += f" {_doubt(case)}"
        concern = unconfirmed(case, tested.limit[row])
    elif status == "pass" and tested.p_values[row] < limits["alpha"]:
        allowance = ", once open workouts are allowed for" if gap <= -limits["tolerance"] else ""
        summary += f" The deviation is significant, but within the tolerance of {limits['tolerance']:.0%}{allowance}."
    tolerated = or_not_significant(f"{1 - limits['tolerance']:g} to {1 + limits['tolerance']:g}")
    threshold = f"{tolerated}; 95% upper bound below {1 + limits['fail_tolerance']:g}"
    values = {"ratio": 1 + gap, "ratio_low": low, "ratio_high": high, "ratio_limit": 1 + tested.limit[row]}
    return Result(
        status,
        summary + more,
        brief=brief,
        figure=Figure(label=case.type.ratio, value=1 + gap, style="decimal2", threshold=threshold, headline=True),
        values={**fields.pop("values", {}), **values, "p_value": tested.p_values[row]},
        concerns=[concern],
        **fields,
    )


def _doubt(case: Case) -> str:
    if case.sample.is_immature:
        return "Too many workouts are still open for the closed ones to confirm the calibration."
    risk = case.in_words(case.type.risk)
    doubt = f"The data cannot rule out {risk} {case.limits['fail_tolerance']:.0%} above the estimate"
    workouts = case.sample.workouts
    return (
        f"{doubt}, if the open workouts are counted as total losses."
        if workouts and workouts.open_share_of_used
        else f"{doubt}."
    )


def unconfirmed(case: Case, margin: float) -> Concern:
    action = "Test it on more data, such as a longer period."
    if case.sample.is_immature:
        action = "Test it on earlier defaults, or again when more workouts have closed."
    elif margin > 0 and np.isfinite(margin):
        action += (
            f" Until then, a margin of {percent(margin)} on the {case.words.probability} would cover the uncertainty."
        )
    title = f"The overall calibration of the {case.words.probability} is not confirmed"
    return Concern(Cause.UNCONFIRMED, title, action, status="inconclusive", minor=True)


@dataclass(frozen=True)
class Presenter:
    """Of a back-test of parts."""

    tested: Backtest
    by: By

    @property
    def case(self) -> Case:
        return self.tested.case

    def name(self, row: int) -> str:
        """'region = north', or a grade or period by itself."""
        part = self.tested.parts[row]
        name = segment_name(self.tested.case, part) if part.column else part.level
        return f"{name} in {part.period}" if part.period else name

    def subjects(self, rows: Iterable[int]) -> list[Subject]:
        subjects = []
        for part in (self.tested.parts[row] for row in rows):
            level = part.level if part.column else ""
            subjects.append(Subject(kind=self.by.kind, name=part.column or part.level, level=level))
            if part.period:
                subjects.append(Subject(kind="period", name=part.period))
        return subjects

    def once_each(self, rows: Iterable[int]) -> list[int]:
        """A part has a row at each horizon, and its first stands for it."""
        first: dict[Part, int] = {}
        for row in rows:
            first.setdefault(self.tested.parts[row]._replace(horizon=0), row)
        return list(first.values())

    def worth_monitoring(self, rows: Sequence[int]) -> str:
        details = self.details(rows, lambda row: self.tested.describe_level([row]))
        return f" Not significant, but worth monitoring: {details}."

    def worst_first(self, rows: Sequence[int]) -> list[int]:
        """By status, and then by the size of the deviation."""
        statuses, gaps = self.tested.statuses, np.nan_to_num(np.abs(self.tested.test.gap))
        return sorted(rows, key=lambda row: (statuses[row] != "fail", -gaps[row]))

    def details(self, rows: Sequence[int], describe: Callable[[int], str]) -> str:
        noun = "" if self.tested.parts[0].column or self.by.noun == "period" else f"{self.by.noun} "
        return "; ".join(f"{noun}{self.name(row)} has {describe(row)}" for row in rows[:MOST_DESCRIBED])

    def where(self, rows: Sequence[int]) -> str:
        """'for region = north', 'in grades A and B' or, for a run that reaches the latest period, 'since 2025-07'."""
        rows, parts = sorted(rows), self.tested.parts
        names = [self.name(row) for row in rows]
        if parts[0].column:
            return f"for {listing(names, 3)}"
        if self.by.noun != "period":
            return f"in {self.by.noun}{'s' * (len(rows) > 1)} {listing(names, 4)}"
        latest = max((row for row, part in enumerate(parts) if part.level != MISSING), default=0)
        is_a_run = len(rows) > 1 and rows[-1] == latest and len(rows) >= 0.75 * (latest - rows[0] + 1)
        return f"since {names[0]}" if is_a_run else f"in {listing(names, 3)}"

    # Sentences

    def result(
        self,
        notes: Sequence[str] = (),
        values: Mapping[str, Any] = {},
        concerns: Iterable[Concern] | None = None,
        **fields: Any,
    ) -> Result:
        """`fields` are its tables and charts. Without `concerns`, it has the usual ones."""
        tested, noun = self.tested, self.by.noun
        off = self.once_each(tested.off())
        brief = "; ".join(self._faults()) or self._tally()
        summary = sentence(brief)
        if off:
            lead_in = "The worst cases" if len(off) > MOST_DESCRIBED else "In detail"
            summary += f" {lead_in}: {self.details(self.worst_first(off), tested.describe)}."
        if watched := self.once_each(tested.to_watch()):
            summary += self.worth_monitoring(watched)
        if tested.groups:
            bound = max((auc.rounding_bound for auc in tested.groups.aucs if auc), default=0)
            notes = [rounding_note(tested.groups.bits, bound), *notes]
        return Result(
            of_table(tested.statuses),
            summary,
            brief=brief,
            figure=Figure(label=f"{capital(noun)}s outside tolerance", value=len(off), style="count", threshold="0"),
            values={f"{noun}s": len(self.once_each(range(len(tested.parts)))), "off": len(off), **values},
            notes=notes,
            concerns=list(self.concerns() if concerns is None else concerns),
            **fields,
        )

    @cached_property
    def _judged(self) -> list[int]:
        return self.once_each(row for row, status in enumerate(self.tested.statuses) if is_judged(status))

    def _tally(self) -> str:
        judged = len(self._judged)
        passed = len(self.once_each(row for row, status in enumerate(self.tested.statuses) if status == "pass"))
        if not passed:
            return f"no {self.by.noun} has enough data for a conclusion"
        if passed == judged:
            return f"no {self.by.noun} deviates materially ({judged:,} tested)"
        verb = "passes" if passed == 1 else "pass"
        return f"{passed:,} of {plural(judged, self.by.noun)} {verb}, and the rest are inconclusive"

    def _faults(self) -> Iterator[str]:
        """A clause for each kind of fault: 'PD understates defaults in 8 of 9 segments'."""
        tested = self.tested
        rows_by_fault = {"discrimination is weak": tested.off(tested.ranking) if tested.ranking else []}
        for row in self.once_each(tested.off(tested.level)):
            rows_by_fault.setdefault(direction(self.case, tested.test.gap[row]), []).append(row)
        for fault, rows in rows_by_fault.items():
            if len(rows) > 2:
                yield f"{fault} in {len(rows):,} of {plural(len(self._judged), self.by.noun)}"
            elif rows:
                yield f"{fault} {self.where(rows)}"

    # Exhibits

    def table(self, name: str, title: str, *own: Values, note: str = "", **layout: Any) -> Listing:
        """The check's `own` columns follow the two means, or replace those with their keys."""
        tested, order = self.tested, None
        if len(tested.parts) > layout.setdefault("most_rows", MOST_SHOWN) > 0:
            is_dated = self.by.noun == "period"
            title += ", latest first" if is_dated else ", worst first"
            order = range(len(tested.parts))[::-1] if is_dated else tested.gravest()
        columns = [*self._place_columns(), *backtest_columns(tested, *own)]
        return table(name, title, *columns, order=order, note=f"{note} {backtest_note(tested)}".strip(), **layout)

    def _place_columns(self) -> Iterator[Values]:
        parts, (*outer, key) = self.tested.parts, self.by.keys
        title = capital(self.by.noun)
        if outer:
            several = len({part.column for part in parts}) > 1
            yield column(
                outer[0],
                ("Attribute" if self.by.kind == "group" else "Variable") if several else "",
                [named(part.column) for part in parts],
            )
            title = capital(self.by.kind) if several else named(parts[0].column)
        yield column(key, title, [part.level for part in parts])
        if parts[0].period:
            yield column("period", "Period", [part.period for part in parts])

    def mean_series(self, rows: Sequence[int], **kind: Any) -> list[Series]:
        """The observed mean with its interval, and the predicted one."""
        test, places = self.tested.test, range(len(rows))
        lines = [series(places, test.observed[rows], test.low[rows], test.high[rows], **kind)]
        if np.isfinite(test.predicted).any():
            label = capital(self.case.in_words(self.tested.terms.predicted))
            lines.append(series(places, test.predicted[rows], label=label, kind="reference"))
        return lines

    def auc_series(self, rows: Sequence[int], own: str, implied: str) -> list[Series]:
        """The AUC with its interval, and the implied one, as series of these kinds."""
        aucs, groups, places = self.tested.aucs, self.tested.groups, range(len(rows))
        assert groups is not None
        return [
            series(places, aucs.value[rows], aucs.low[rows], aucs.high[rows], kind=own),
            series(places, groups.implied_aucs[rows], label="Expected", kind=implied),
        ]

    # Concerns

    def concerns(self) -> Iterator[Concern]:
        """A segment or group has its own. Grades or periods that miss alike share one."""
        tested = self.tested
        if tested.ranking:
            yield from map(self._ranking_concern, self._filed(tested.off(tested.ranking)))
        for sign in (1, -1):
            off = [row for row in self.once_each(tested.off(tested.level)) if sign * tested.test.gap[row] > 0]
            for rows in self._filed(off):
                apart = [row for row in rows[:MOST_FILED] if tested.differs_from_the_whole([row])]
                if len(rows) > 1 and not tested.parts[0].column and tested.differs_from_the_whole(rows):
                    apart = rows
                if apart:
                    yield self._level_concern(apart, differs=True)
                if alike := [row for row in rows if row not in apart]:
                    yield self._level_concern(alike, differs=False)

    def _filed(self, rows: list[int]) -> list[list[int]]:
        alone = MOST_FILED if self.tested.parts[0].column else 0
        return [[row] for row in rows[:alone]] + ([rows[alone:]] if rows[alone:] else [])

    def _place(self, rows: Sequence[int]) -> str:
        """Its hash is part of the finding's identifier."""
        part = self.tested.parts[rows[0]]
        if len(rows) > 1 and part.column:
            return plural(len(rows), f"further {self.by.noun}")
        return f"{named(part.column)}={part.level}" if part.column else ""

    def _evidence(self, rows: Sequence[int], describe: Callable[[int], str]) -> str:
        if len(rows) == 1:
            name = self.name(rows[0])
            noun = f"the {self.by.noun}" if self.tested.parts[0].column else self.by.noun
            subject = name if name.startswith("the ") else f"{noun} {name}"
            return sentence(f"{subject} has {describe(rows[0])}")
        return f"By {self.by.noun}: {self.details(self.worst_first(rows), describe)}."

    def _ranking_concern(self, rows: Sequence[int]) -> Concern:
        return Concern(
            self.by.ranking_cause,
            f"Discrimination is weak {self.where(rows)}",
            self.by.ranking_action,
            where=self._place(rows),
            evidence=self._evidence(rows, self.tested.describe_ranking),
            status=worst(self.tested.ranking[row] for row in rows),
            subjects=self.subjects(rows),
        )

    def _level_concern(self, rows: Sequence[int], differs: bool) -> Concern:
        """Parts that only share a miss of the whole book are filed under it."""
        case, tested = self.case, self.tested
        gap = tested.test.gap[rows[0]]
        evidence = self._evidence(rows, lambda row: tested.describe_level([row]))
        if self.by.noun == "period" and len(rows) > 1:
            evidence = f"The periods {listing(map(self.name, sorted(rows)))} have {tested.describe_level(rows)}."
        side = "understated" if gap > 0 else "overstated"
        place = side if self.by.by_direction else self._place(rows)
        remedies = remedy(case, gap, self.where(rows))
        if not place and (opposite := [row for row in tested.off(tested.level) if gap * tested.test.gap[row] < 0]):
            remedies += f" {remedy(case, -gap, self.where(opposite))}"  # they share one finding, and so one action
        return Concern(
            self.by.level_cause,
            capital(f"{direction(case, gap)} {self.where(rows)}"),
            self.by.level_action.replace("{remedy}", remedies),
            where=place,
            evidence=evidence,
            status=worst(tested.level[row] for row in rows),
            hint=caution_hint(case, gap),
            follows=[*(() if differs else LEVELS), *([Cause.IMMATURE] if gap < 0 and self.by.kind == "period" else [])],
            leads=differs,
            minor=bool(gap < 0 and case.config.conservative),
            subjects=self.subjects(rows),
            understated=bool(gap > 0) if tested.parts[0].column else None,
        )


def backtest_columns(tested: Backtest, *own: Values) -> list[Values]:
    """All but those that say which part a row is."""
    case, terms, test = tested.case, tested.terms, tested.test
    has_level = bool(np.isfinite(test.predicted).any())

    def of_level(title: str) -> str:
        return title if has_level else ""

    columns = [horizon_column(case, [part.horizon for part in tested.parts])] if tested.parts[0].horizon else []
    columns.append(column("n", "Count", tested.sums.n, "count"))
    titles = (f"{capital(case.words.event)} rate", f"Mean {case.words.probability}")
    if terms.shows_counts:
        columns.append(column("events", capital(case.words.events), tested.sums.events, "count"))
        columns.append(column("expected", of_level("Expected"), tested.sums.expected, "decimal1"))
        titles = ("", "") if tested.groups and has_level else titles
    elif terms.is_continuous:
        titles = ("Realised", "Estimated")
        t = tested.sums.t(tested.sums.variance)
        own = (column("t", "", t), column("p_understated", "", tested.sums.p_above(t)), *own)
    elif terms.style == "money":
        titles = (capital(terms.keys[0]), capital(terms.keys[1]))
    p_title = "Calibration p" if tested.groups else "Adjusted p" if tested.parts[0].level else "p"
    columns += [
        column(terms.keys[0], titles[0], test.observed, terms.style),
        column(terms.keys[1], of_level(titles[1]), test.predicted, terms.style),
        *own,
        column("gap", of_level("Deviation"), test.gap, "change"),
        column("gap_limit", of_level("Upper bound"), tested.limit, "change"),
        column("p_value", of_level(p_title), tested.p_values, "p"),
    ]
    if tested.groups:
        columns += [
            column("auc", capital(terms.ranking), tested.aucs.value, "decimal3"),
            column("auc_low", "", tested.aucs.low),
            column("auc_high", "", tested.aucs.high),
            column("implied_auc", f"Expected {terms.ranking}", tested.groups.implied_aucs, "decimal3"),
            column("auc_status", "", tested.ranking),
            column("level_status", "", tested.level),
        ]
    by_key = {values.heading.key: values for values in columns}
    return [*by_key.values(), column("status", "Status", tested.statuses, "status")]


def backtest_note(tested: Backtest) -> str:
    note = (
        "The deviation is relative to the prediction, and its upper bound is one-sided, at 95%."
        if np.isfinite(tested.limit).any()
        else ""
    )
    if tested.groups:
        note += (
            " The expected {ranking} follows from the group's score distribution. The status is the worse of the "
            "calibration and {ranking} tests."
        )
    if "not_assessed" in tested.ranking:
        note += " A small group's {ranking} is not judged, and may be suppressed."
    return tested.case.in_words(note)


def segment_name(case: Case, part: Part) -> str:
    if part.column == case.config.size_segment and part.level in SIZES:
        return f"the {'large' if part.level == LARGEST else 'small'}-loan segment"
    return f"{named(part.column)} = {part.level}"


def horizon_column(case: Case, horizons: Sequence[int]) -> Values:
    assert case.config.target is not None
    return column("horizon", capital(case.config.target.time_unit or "horizon"), horizons, "count")
