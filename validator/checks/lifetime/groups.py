"""Observed against predicted cumulative default in each grade, vintage and segment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, PERIOD, Grouping
from validator.batches.rows import MISSING
from validator.batches.values import WHOLE
from validator.checks.base import Case, Check, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.breakdown import MOST_DESCRIBED, STANDS_OUT
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.cumulative import (
    CUMULATIVE_RULE,
    CumulativeRates,
    CurvePoint,
    cumulative_rates,
    observed_curve,
    rate_axis,
    time_axis,
)
from validator.checks.shared.level import LEVEL, direction, levels, remedy
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, Values, column, series, table
from validator.outcomes.lifetime.wording import horizons_in_words
from validator.results import Axis, Chart, Figure, Guide, Subject
from validator.stats.bands import gap_against_rest
from validator.stats.basics import two_sided
from validator.summaries.lifetime.follow_up import follow_up
from validator.summaries.lifetime.horizons import horizon_fits
from validator.text import capital, listing, named, plural, sentence

SHOWN = 24
MOST_CURVES = 6
MOST_HORIZONS_DRAWN = 3
MOST_SEGMENTS_DRAWN = 14
MOST_TRACED = 40  # segments that each have a concern of their own
NOUNS = {"grade": "grade", "period": "vintage", "segment": "segment"}


def _by_group(noun: str, area: str, order: int, need: str, method: str) -> Callable[[Callable[[Case], Result]], Check]:
    return check(
        f"lifetime_{noun}s",
        f"Cumulative rate by {noun}",
        area=area,
        order=order,
        needs=[need],
        outcomes=["lifetime"],
        summaries=[follow_up, horizon_fits],
        method=f"""{method} gets its own life table, and the whole sample's test at every horizon that enough of its
        rows have reached. No curve is carried further.""",
        rule=CUMULATIVE_RULE,
        thresholds=LEVEL,
        strict=STRICT_ALPHA,
    )


@_by_group("grade", "grades", 1, "grade", "Each grade")
def lifetime_grades(case: Case) -> Result:
    judged = _Judged(cumulative_rates(case, [GRADE]))
    return judged.result(
        [column("grade", "Grade", judged.levels)],
        [_curves(judged, GRADE), _ratios(judged)],
        [judged.concern(Cause.GRADE, rows) for rows in judged.off_by_direction()],
    )


@_by_group("vintage", "segments", 0, "date", "A vintage is the rows that are dated in one period. Each")
def lifetime_vintages(case: Case) -> Result:
    judged = _Judged(cumulative_rates(case, [PERIOD]))
    return judged.result(
        [column("period", "Vintage", judged.levels)],
        [_curves(judged, PERIOD), _ratios(judged)],
        [judged.concern(Cause.PERIOD_LEVEL, rows) for rows in judged.off_by_direction()],
    )


@_by_group("segment", "segments", 0, "segments", "Each level of each segment column")
def lifetime_segments(case: Case) -> Result:
    judged = _Judged(cumulative_rates(case, [Grouping("segment", name) for name in case.config.segments]))
    columns = [named(point.grouping.column) for point in judged.rates.points]
    several = len(case.config.segments) > 1
    return judged.result(
        [
            column("column", "Column" if several else "", columns),
            column("level", "Level" if several else columns[0], judged.levels),
        ],
        [_ratios(judged)],
        [judged.concern(Cause.SEGMENT_LEVEL, [row]) for row in judged.off_groups()[:MOST_TRACED]],
    )


def _name(point: CurvePoint) -> str:
    return f"{named(point.grouping.column)} = {point.level}" if point.grouping.column else point.level


@dataclass(frozen=True)
class _Judged:
    rates: CumulativeRates

    @property
    def noun(self) -> str:
        return NOUNS[self.rates.points[0].grouping.role]

    @property
    def levels(self) -> list[str]:
        return [point.level for point in self.rates.points]

    def first_of_each_group(self, rows: Sequence[int]) -> list[int]:
        first: dict[str, int] = {}
        for row in rows:
            first.setdefault(_name(self.rates.points[row]), row)
        return list(first.values())

    def off_groups(self) -> list[int]:
        """Each group that breaks the rule, at its gravest horizon."""
        return self.first_of_each_group(self.rates.off())

    def off_by_direction(self) -> Iterator[list[int]]:
        for sign in (1, -1):
            if rows := [row for row in self.off_groups() if sign * self.rates.bands.gap[row] > 0]:
                yield rows

    def fault(self, rows: Sequence[int]) -> str:
        """'PD understates defaults in grades B and C'."""
        names = [_name(self.rates.points[row]) for row in sorted(rows)]
        where = f"for {listing(names, 3)}"
        if self.noun != "segment":
            where = f"in {self.noun}{'s' if len(rows) > 1 else ''} {listing(names, 3)}"
        return f"{direction(self.rates.case, self.rates.bands.gap[rows[0]])} {where}"

    def details(self, rows: Sequence[int]) -> str:
        return "; ".join(f"{_name(self.rates.points[row])} has {self.rates.describe(row)}" for row in rows)

    def result(self, names: list[Values], charts: list[Chart], concerns: list[Concern]) -> Result:
        off = self.off_groups()
        groups = len(set(map(_name, self.rates.points)))
        brief = "; ".join(map(self.fault, self.off_by_direction()))
        brief = brief or f"the cumulative rate breaks no rule in {plural(groups, self.noun)}"
        lead_in = "The gravest are these" if len(off) > MOST_DESCRIBED else "In detail"
        return Result(
            worst(self.rates.level.statuses),
            sentence(brief) + (f" {lead_in}: {self.details(off[:MOST_DESCRIBED])}." if off else ""),
            brief=brief,
            figure=Figure(label=f"{capital(self.noun)}s off", value=len(off), style="count", threshold="0"),
            values={f"{self.noun}s": groups, "off": len(off)},
            tables=[self._table(names)],
            charts=charts,
            concerns=concerns,
        )

    def _table(self, names: list[Values]) -> Listing:
        too_long = len(self.rates.points) > SHOWN
        return table(
            f"{self.noun}s",
            f"Cumulative rate by {self.noun} and horizon{', worst first' if too_long else ''}",
            *names,
            *self.rates.columns(),
            order=self.rates.gravest() if too_long else None,
            most_rows=SHOWN,
            appendix=self.noun != "grade",
            note=self.rates.note(),
        )

    def concern(self, cause: Cause, rows: list[int]) -> Concern:
        """`rows` miss in one direction, and the gravest is first."""
        case, points = self.rates.case, [self.rates.points[row] for row in rows]
        gap, first = self.rates.bands.gap[rows[0]], points[0]
        stands_out, explains_the_whole = self._against_the_rest(points, gap)
        where = "understated" if gap > 0 else "overstated"
        subjects = [Subject(kind="grade" if cause == Cause.GRADE else "period", name=at.level) for at in points]
        if first.grouping.column:
            where = f"{named(first.grouping.column)}={first.level}"
            subjects = [Subject(kind="segment", name=first.grouping.column, level=first.level)]
        these = f"these {self.noun}s" if len(rows) > 1 else f"this {self.noun}"
        return Concern(
            cause,
            capital(self.fault(rows)),
            remedy(case, gap, these),
            where=where,
            evidence=f"By {self.noun}, {self.details(rows[:MOST_DESCRIBED])}.",
            status=self.rates.level.statuses[rows[0]],
            follows=() if stands_out else LEVELS,
            leads=stands_out and explains_the_whole,
            minor=bool(case.config.conservative and gap < 0),
            subjects=subjects,
        )

    def _against_the_rest(self, chosen: Sequence[CurvePoint], gap: float) -> tuple[bool, bool]:
        """At the first's horizon: whether these groups differ from the others, and alone explain the whole's miss."""
        case, points, first = self.rates.case, self.rates.points, chosen[0]
        peers = [row for row, at in enumerate(points) if (at.grouping, at.horizon) == (first.grouping, first.horizon)]
        names = {point.level for point in chosen}
        difference, z = gap_against_rest(self.rates.bands[peers], [points[row].level in names for row in peers])
        stands_out = bool(two_sided(z) < STANDS_OUT / len(peers) and abs(difference) >= case.limits["tolerance"])
        rest = [row for row in peers if not broken(self.rates.level.statuses[row])]
        whole = case.sample[follow_up][EVERYONE][WHOLE]
        if not (rest and first.horizon in whole.predicted):
            return stands_out, False
        same_side = gap * (whole.table.incidence(first.horizon).value - whole.predicted[first.horizon]) >= 0
        return stands_out, bool(same_side and levels(case, self.rates.bands[rest].joined()).statuses == ["pass"])


def _spread(items: list, most: int) -> list:
    """Evenly from the first to the last."""
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int)) if items]


def _curves(judged: _Judged, grouping: Grouping) -> Chart:
    case, noun = judged.rates.case, judged.noun
    groups = case.sample[follow_up][grouping]
    drawable = [level for level, group in groups.items() if group.curve_times and level != MISSING]
    drawn = _spread(drawable, MOST_CURVES)
    return Chart(
        name=f"{noun}_curves",
        title=f"Observed curves by {noun}",
        x=time_axis(case),
        y=rate_axis(case),
        series=[observed_curve(groups[level], label=level) for level in drawn],
        note=f"Of {len(drawable)} {noun}s, {len(drawn)} are drawn." if len(drawn) < len(drawable) else "",
    )


def _ratios(judged: _Judged) -> Chart:
    rates, noun = judged.rates, judged.noun
    rows = judged.first_of_each_group(rates.gravest())
    rows = sorted(rows[:MOST_SEGMENTS_DRAWN] if noun == "segment" else rows)
    places = {_name(rates.points[row]): place for place, row in enumerate(rows)}
    lines = []
    for horizon in _spread(sorted({point.horizon for point in rates.points}), MOST_HORIZONS_DRAWN):
        own = [row for row, point in enumerate(rates.points) if point.horizon == horizon and _name(point) in places]
        x = [places[_name(rates.points[row])] for row in own]
        label = capital(horizons_in_words(rates.case.config, [horizon]))
        lines.append(series(x, 1 + rates.bands.gap[own], label=label, kind="points" if noun == "segment" else "line"))
    return Chart(
        name=f"{noun}_ratios",
        title=f"Observed ÷ predicted by {noun} and horizon",
        x=Axis(label="" if noun == "segment" else capital(noun)),
        y=Axis(label="Observed ÷ predicted"),
        categories=list(places),
        series=lines,
        guides=[Guide(axis="y", value=1, label="As predicted")],
        horizontal=noun == "segment",
    )
