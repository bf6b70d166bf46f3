"""Defaults that are already seen in open windows, against those expected so far; and vintage curves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from validator.batches.scale import score_scale
from validator.checks.base import NO_OUTCOME, Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, FEW_EVENTS, Measure, broken, warns
from validator.checks.shared.backtest import Backtest, Part, backtest
from validator.checks.shared.cycle import correlation_in_words, correlation_of
from validator.checks.shared.level import CORRELATION, DEVIATION_METHOD, FAR_ABOVE, GAP, gap_rule
from validator.checks.shared.presenter import By, Presenter, whole_result
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.results import Axis, Chart, Figure, Series, Status
from validator.stats.bands import Bands
from validator.stats.cycle import Shocks
from validator.summaries.vintages import OpenPeriod, VintageCurve, Vintages, default_timing, vintages
from validator.text import capital, sentence

RULE = gap_rule(
    warns(GAP.at_least("tolerance"), Measure("whole_p", "the overall p {}").under("alpha")),
    FAR_ABOVE,
    warns(GAP.at_least("tolerance"), ADJUSTED_P.under("period_alpha")),
    of_parts=False,
)
BY_PERIOD = By("period", "period", ("period",), Cause.EARLY)
MOST_CLOSED, MOST_OPEN = 12, 6  # lines on the chart
LEAST_DRAWN = 0.2  # of a period's rows. The months that fewer have reached are mostly noise.
MOST_QUOTED = 2


class _Test(NamedTuple):
    """One row of a back-test."""

    tested: Backtest
    row: int
    where: str

    @property
    def status(self) -> Status:
        return self.tested.level[self.row]

    @property
    def gap(self) -> float:
        return float(self.tested.test.gap[self.row])

    @property
    def p_value(self) -> float:
        return float(self.tested.p_values[self.row])

    @property
    def words(self) -> str:
        return f"so far there are {self.tested.describe_level([self.row])} {self.where}"


@check(
    "early_defaults",
    "Early {events}",
    area="segments",
    order=4,
    needs=["default_dates"],
    outcomes=NO_OUTCOME,  # as a sample's windows may all be open
    scope="deciding",
    summaries=[vintages, default_timing],
    never_fails=True,
    method=f"""The closed windows of all samples give the share of {{events}} that occur within each number of months.
    An open account's expected count is its {{probability}} times the share for its whole months so far. Observed and
    expected are compared overall, in each period (Holm-adjusted), and for the periods at most halfway through their
    windows together. {{level_test}} The variance also allows for the shares being estimated. {DEVIATION_METHOD} The
    result is at most a warning, as timing can shift.""",
    rule=RULE,
    thresholds=CORRELATION | {"period_alpha": 0.01},
    strict={"period_alpha": 0.05},
)
def early_defaults(case: Case) -> Result:
    book = case.sample[vintages]
    if not (book.closed or book.open or book.has_withheld):
        raise NotNeeded("the sample has no outcomes")
    if lack := _lack(case, book):
        result = Result("info", case.in_words(f"Early {{events}} are not tested, as {lack}."))
    else:
        result = _tested(case, book)
    joined = f"Small open periods are merged or suppressed. {SHOWN_WITHOUT_PRIVACY}" if book.has_withheld else ""
    return replace(
        result,
        tables=[*result.tables, _curves_table(book)],
        charts=[_chart(case, book)] if book.closed or book.open else [],
        notes=[*result.notes, joined],
    )


def _lack(case: Case, book: Vintages) -> str:
    if not book.open:
        return "too few rows have an open window" if book.has_withheld else "no window is open"
    if not score_scale(case.config).has_probability:
        return "the score states no probability"
    if case.sample[default_timing].defaults < FEW_EVENTS:
        return f"closed windows hold under {FEW_EVENTS} {{events}} from which to learn their timing"
    return "" if _so_far(case, book.open).expected.item() else "the open windows are too young for any to be expected"


def _tested(case: Case, book: Vintages) -> Result:
    in_all = _Test(_backtest(case, [Part()], _so_far(case, book.open, book.design_effect)), 0, "in open windows")
    tests = [in_all]
    young = [period for period in book.open if 2 * period.follow_up.max() < len(period.curve)]
    if 1 < len(young) < len(book.open):  # a change in new lending is slow to show in all, or in any one period
        since = f"since {young[0].name.partition(' ')[0]}"
        tests.append(_Test(_backtest(case, [Part(since)], _so_far(case, young, book.design_effect)), 0, since))
    by_period = Bands.chain([_so_far(case, [period]) for period in book.open])
    shown = Presenter(_backtest(case, [Part(period.name) for period in book.open], by_period), BY_PERIOD)
    tests += [_Test(shown.tested, row, shown.where([row])) for row in shown.tested.off()]

    off = sorted((test for test in tests if broken(test.status)), key=lambda test: (test.gap < 0, test.p_value))
    lead = off[0] if off else in_all
    summary = sentence(in_all.words)
    for test in [test for test in off if test is not in_all][:MOST_QUOTED]:
        summary += f" {capital(test.where)} there are {test.tested.describe_level([test.row])}."
    if lead.status == "inconclusive":
        summary += f" A deviation of {case.limits['fail_tolerance']:.0%} cannot yet be ruled out."
    if watched := [row for row in shown.tested.to_watch() if shown.tested.test.p_value[row] < case.limits["alpha"]]:
        summary += shown.worth_monitoring(watched)
    whole = in_all.tested.sums
    return Result(
        lead.status,
        summary,
        brief=lead.words,
        figure=Figure(label=f"Early {case.words.events} ÷ expected", value=1 + in_all.gap, style="decimal2"),
        values={"observed": whole.events, "expected": whole.expected, **whole_result(in_all.tested).values},
        tables=[
            shown.table(
                "periods",
                f"{capital(case.words.events)} so far in open windows",
                column("months", "Months followed", map(_months, book.open)),
                column("mean_pd", "", by_period.mean_probability),  # so far, and so not the period's own
            )
        ],
        notes=[
            f"The test allows for {correlation_in_words(case)}, with the whole sample as one draw of the economy."
            if correlation_of(case)
            else ""
        ],
        concerns=[_concern(case, lead)],
    )


def _so_far(case: Case, periods: Sequence[OpenPeriod], design_effect: float = 0) -> Bands:
    """These periods as one band. Without a `design_effect`, it has their own."""
    cohorts = Bands.chain([period.cohorts for period in periods])
    cohorts = cohorts.with_design_effect(design_effect or cohorts.design_effect)
    return case.sample[default_timing].expecting(cohorts, np.concatenate([period.follow_up for period in periods]))


def _backtest(case: Case, parts: Sequence[Part], sums: Bands) -> Backtest:
    """A period is not tested at an age at which the book has yet to see a default."""
    correlation = correlation_of(case)
    correlation = max(correlation.values()) if isinstance(correlation, dict) else correlation
    shocks = Shocks(np.full(len(sums), correlation), np.ones(len(sums)))
    sums = replace(sums, expected=np.where(sums.expected > 0, sums.expected, np.nan))
    return backtest(case, RULE, parts, sums, shocks, one_year=True)


def _months(period: OpenPeriod) -> str:
    return " to ".join(map(str, np.unique([period.follow_up.min(), period.follow_up.max()])))


def _concern(case: Case, lead: _Test) -> Concern:
    """It is filed under a miss of the closed windows only where it is no more than the same miss."""
    is_high = lead.gap > 0
    closed_gap = case.sample.whole.gap.item() if case.sample.has_outcomes else 0
    is_the_same = closed_gap * lead.gap > 0 and (1 + lead.gap) / (1 + closed_gap) < 1 + case.limits["tolerance"]
    if is_high:
        action = (
            "Find what changed in these loans or in the lending policy, without waiting for their windows to close."
        )
    else:
        action = "Check that the latest {events} have all been recorded."
    return Concern(
        Cause.EARLY,
        f"Early {case.words.events} are {'above' if is_high else 'below'} expectation {lead.where}",
        case.in_words(action),
        follows=[Cause.LEVEL] if is_the_same else [],
        minor=not is_high,
    )


def _curves_table(book: Vintages) -> Listing:
    """For the workbook."""
    curves = [(name, "closed", curve) for name, curve in book.closed.items()]
    curves += [(period.name, "open", period.curve) for period in book.open]
    points = [(name, state, *point) for name, state, curve in curves for point in enumerate(curve.cumulative_rate)]
    return table(
        "vintages",
        "Vintage curves",
        column("vintage", "Period", [point[0] for point in points]),
        column("window", "Window", [point[1] for point in points]),
        column("month", "Month", [point[2] for point in points], "count"),
        column("cumulative_rate", "Cumulative rate", [point[3] for point in points], "percent"),
        most_rows=0,
    )


def _chart(case: Case, book: Vintages) -> Chart:
    def line(curve: VintageCurve, **kind: Any) -> Series:
        months = np.flatnonzero(curve.followed >= LEAST_DRAWN * curve.followed[0])
        return series(months, curve.cumulative_rate[months], **kind)

    lines = [line(curve, label="Closed periods", kind="reference") for curve in [*book.closed.values()][-MOST_CLOSED:]]
    started = [period for period in book.open if len(period.curve.cumulative_rate) > 1]
    together = math.ceil(len(started) / MOST_OPEN) or 1
    for start in range(0, len(started), together):
        run = started[start : start + together]
        ends = run[0].name.partition(" ")[0], run[-1].name.rpartition(" ")[2]
        lines.append(line(reduce(add, (period.curve for period in run)), label=" to ".join(dict.fromkeys(ends))))
    note = "Each dotted line is one closed period." if book.closed else ""
    note += f" The latest {MOST_CLOSED} are drawn." if len(book.closed) > MOST_CLOSED else ""
    return Chart(
        name="vintages",
        title=f"Vintage curves: the cumulative {case.words.event} rate of each period",
        x=Axis(label="Months since the snapshot" if case.config.is_panel else "Months on book", low=0),
        y=Axis(label=f"{capital(case.words.event)} rate", percent=True, low=0),
        series=lines,
        wide=True,
        headline=bool(started),
        note=note,
    )
