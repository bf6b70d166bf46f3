"""The rule for a stability index, of the score, the grades or a feature: in the whole sample and in each period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from validator.checks.base import Case, NotNeeded
from validator.checks.rule import Clause, Measure, Rule, broken, inconclusive, passes, strictly, warns, worst
from validator.checks.tables import Values, column, series
from validator.results import Axis, Chart, Figure, Guide, Series, Status
from validator.stats.basics import holm
from validator.summaries.drift import Drift, PeriodShift
from validator.text import named

T = TypeVar("T")

INDEX = Measure("index", "the index {}")


def shift_rule(*failures: Clause) -> Rule:
    """For the whole sample and for each period."""
    return Rule(
        [
            passes(INDEX.within("pass")),
            *failures,
            warns(only=strictly),
            warns(Measure("whole_p", "the whole sample's p {}").under("alpha")),
            warns(Measure("period_p", "a period's adjusted p {}").under("period_alpha")),
            inconclusive(),
        ],
        thresholds={"pass": {"below": 0.1}, "alpha": 0.01, "period_alpha": 0.01},
        reads=["date.period"],
    )


SHIFT_RULE = shift_rule()
SHIFT_METHOD = """Observations without an outcome are included. The baseline is the development sample or, for
    monitoring without one, the first sample. With dates and neither of those, it is the earliest 25% of the sample's
    periods. With dates, each period and the last three months together are also tested (the larger p of the chi-square
    and likelihood-ratio tests, Holm-adjusted)."""
PERIODS_SHOWN = 24


def compared(summary: T | None) -> T:
    if summary is None:
        raise NotNeeded("there is no development sample or earlier period to compare with")
    return summary


@dataclass(frozen=True)
class Trend:
    """A drift, judged."""

    drift: Drift
    whole_status: Status
    whole_p: float  # adjusted, as the periods' are
    statuses: Sequence[Status]  # of the periods
    p_values: Sequence[float]
    since: int | None  # the period from which the drift has lasted

    @property
    def status(self) -> Status:
        return worst([self.whole_status, *filter(broken, self.statuses)])

    @property
    def baseline(self) -> str:
        baseline = self.drift.baseline
        return baseline.name if baseline.periods else named(baseline.name)

    @property
    def indices(self) -> list[float]:
        return [shift.value if shift else np.nan for shift in self.drift.shifts]

    @property
    def peak(self) -> int | None:
        """The period with the gravest drift, of those that have lasted if any have."""
        places = [place for place in range(self.since or 0, len(self.statuses)) if broken(self.statuses[place])]
        return max(places, key=lambda place: (self.statuses[place] == "fail", self.indices[place]), default=None)

    @property
    def deciding_period(self) -> int | None:
        """Where a period decides the status, and the whole sample's index would not explain it."""
        return None if self.status == self.whole_status else self.peak

    @property
    def deciding_index(self) -> float:
        return self.drift.index.value if self.deciding_period is None else self.indices[self.deciding_period]

    @property
    def where(self) -> str:
        """To follow the deciding index: ' in 2025-03'."""
        return "" if self.deciding_period is None else f" in {self.drift.periods[self.deciding_period]}"

    @property
    def has_ended(self) -> bool:
        return self.peak is not None and self.since is None

    @property
    def when(self) -> str:
        """To end a title: ' since 2025-03'."""
        if self.since:  # from the very first period, it began earlier than these data show
            return f" since {self.drift.periods[self.since]}"
        return " temporarily" if self.has_ended else ""

    def periods_sentence(self, index: str = "PSI") -> str:
        periods, indices, peak = self.drift.periods, self.indices, self.peak
        if len(periods) < 2:
            return ""
        if peak is None:
            last = int(np.flatnonzero(np.isfinite(indices)).max(initial=0))
            return f"No single period breaches the limit; the latest, {periods[last]}, is at {indices[last]:.3f}."
        height = f"{indices[peak]:.3f} in {periods[peak]}"
        if self.since is None:
            return f"The {index} reached {height}, and has since returned within the limit."
        if self.since == len(periods) - 1:
            return f"The {index} breaches the limit in the latest period, {periods[-1]}, at {indices[-1]:.3f}."
        highest = self.since + int(np.nanargmax(indices[self.since :]))
        course = f"peaked at {indices[highest]:.3f} in {periods[highest]}"
        if highest != peak:
            course += f", and was {height}"
        return f"The {index} has been above the limit since {periods[self.since]}. It {course}."

    def figure(self, case: Case, label: str, headline: bool = False) -> Figure:
        period = "" if self.deciding_period is None else self.drift.periods[self.deciding_period]
        threshold = str(case.limits["pass"])
        whole = self.drift.index.value if period else None
        return Figure(
            label=label, value=self.deciding_index, threshold=threshold, headline=headline, period=period, whole=whole
        )

    def columns(self, key: str, title: str) -> list[Values]:
        """For a table by period."""
        return [
            column(key, title, self.indices, "decimal3"),
            column("p_value", "", self.p_values, "p"),
            column("status", "Status", self.statuses, "status"),
        ]


def judge_drifts(rule: Rule, case: Case, drifts: Sequence[Drift]) -> list[Trend]:
    """Chance is allowed for across them all."""
    whole = holm([drift.index.p_value for drift in drifts])
    tested = [[*drift.shifts[drift.baseline.periods :], drift.latest_quarter] for drift in drifts]
    raw = np.array([[shift.p_value if shift else np.nan for shift in shifts] for shifts in tested])
    by_period = holm(raw.ravel()).reshape(raw.shape)
    return [_trend(rule, case, *parts) for parts in zip(drifts, whole, by_period, strict=True)]


def _trend(rule: Rule, case: Case, drift: Drift, whole_p: float, adjusted: np.ndarray) -> Trend:
    limits = case.limits
    first = drift.baseline.periods
    p_values = np.r_[np.full(first, np.nan), adjusted[:-1]]
    if drift.latest_quarter and drift.latest_quarter.value not in limits["pass"]:
        p_values[-3:] = np.fmin(p_values[-3:], adjusted[-1])  # months too small to tell one by one
    within = [place for place, shift in enumerate(drift.shifts) if shift and shift.value in limits["pass"]]
    last_within = max([first - 1, *within])

    def status(place: int, shift: PeriodShift | None) -> Status:
        if shift is None or place < first:
            return "info" if shift else "not_assessed"
        lasts = not first and place > last_within
        p_value = p_values[place]
        return rule.status(
            case, index=shift.value, p=p_value, whole_p=np.nan, period_p=p_value, lasts=lasts, awaits=shift.awaits
        )

    statuses = [status(place, shift) for place, shift in enumerate(drift.shifts)]
    since = next((place for place in range(last_within + 1, len(statuses)) if broken(statuses[place])), None)
    whole = rule.status(
        case, index=drift.index.value, p=whole_p, whole_p=whole_p, period_p=np.nan, lasts=not first, awaits=drift.awaits
    )
    return Trend(drift, whole, whole_p, statuses, p_values.tolist(), since)


def is_monitored(case: Case) -> bool:
    """Whether some rows have no outcome yet, so that stability is all that the review can say of them."""
    return not case.sample.has_outcomes or case.sample.awaited.rows > 0


def latest_first(periods: Sequence[str]) -> range:
    """The order of a table's rows. The document shows the leading ones, so a long table starts with the latest."""
    return range(len(periods))[:: -1 if len(periods) > PERIODS_SHOWN else 1]


def by_period(name: str, title: str, periods: Sequence[str], y: Axis, lines: list[Series], **options: Any) -> Chart:
    return Chart(name=name, title=title, x=Axis(label="Period"), y=y, categories=list(periods), series=lines, **options)


def index_chart(case: Case, name: str, title: str, trends: dict[str, Trend], **options: Any) -> Chart:
    """A line for each trend, under its label."""
    periods = next(iter(trends.values())).drift.periods
    lines = [series(range(len(periods)), trend.indices, label=label) for label, trend in trends.items()]
    can_fail = "warn" in case.limits and is_monitored(case)
    limits = {"Warn": case.limits["pass"].high, "Fail": case.limits["warn"].high if can_fail else None}
    guides = [Guide(axis="y", value=limit, label=f"{label} ({limit:g})") for label, limit in limits.items() if limit]
    return by_period(name, title, periods, Axis(label="Stability index", low=0), lines, guides=guides, **options)
