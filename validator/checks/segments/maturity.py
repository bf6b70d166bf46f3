"""The latest periods: whether their outcomes may be incomplete, and how the last to mature has performed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import PERIOD
from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, broken, informs, passes, seen, warns, worst
from validator.checks.shared.backtest import Part, backtest
from validator.checks.shared.cycle import correlation_of, dated, loadings_of
from validator.checks.shared.level import through_the_cycle
from validator.checks.shared.presenter import backtest_columns
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.outcomes.decoding import OPEN_WINDOW
from validator.outcomes.kind import Groups
from validator.results import Figure, Subject
from validator.stats.bands import Bands, gap_against_rest
from validator.stats.basics import normal_above, ratio
from validator.stats.continuous import MeanBands, mean_gap_against_rest
from validator.summaries.breakdowns import period_groups
from validator.summaries.maturity import open_periods
from validator.summaries.scores import score_tally
from validator.text import capital, change, decimal, or_not_significant, percent, plural

HINT = "target.window and target.as_of say exactly whose outcome window is still open."
OPEN_HINT = "target.open names the column that marks open workouts."
MARK_OPEN = "Supply every default, mark the workouts that are still open, and run again."
MOST_PERIODS = {"month": 24, "quarter": 8, "year": 2}  # a longer shortfall is the economy's, not a window's
SHORTFALL = 0.3
RULE = Rule(
    [
        warns(
            Measure("shortfall", "the latest periods' unexplained shortfall {}", "%").at_least(SHORTFALL),
            ADJUSTED_P.under("alpha"),
        ),
        warns(seen("is_blank", "outcomes are blank only in the latest periods")),
        passes(),
    ],
    thresholds={"alpha": 0.01},
)


@dataclass(frozen=True)
class _LatestRun:
    """The latest periods, against the earlier ones."""

    length: int
    gap: float
    z: float
    is_recovery: bool


@check(
    "maturity",
    "Completeness of recent outcomes",
    area="segments",
    order=5,
    needs=["date", "no_window", "may_be_immature"],
    scope="deciding",
    outcomes=["binary", "continuous"],
    summaries=[score_tally, period_groups],
    method="""Accounts with incomplete outcomes look safer than they are. Each run of latest periods (up to half of all
    periods, and two years) is compared with the earlier ones on observed ÷ expected {events}, or on the rate if there
    is no {probability}, Bonferroni-adjusted. A shortfall is explained as a recovery if it only returns to an earlier
    low, or to near the expected count. Blank outcomes confined to the latest periods are taken as not yet known. With
    an asset correlation, a good year is allowed for.""",
    rule=RULE,
)
def maturity(case: Case) -> Result:
    if case.sample.open_since:
        return _blank_latest_periods(case)
    if case.sample.workouts and case.sample.workouts.open.any():
        raise NotNeeded("the data says which workouts are open")
    periods = dated(case)
    if case.sample.has_events:
        case.sample.need_both_classes()
    if len(periods.levels) < 3:
        raise Undefined("it needs at least three periods with enough outcomes to report")
    runs = _latest_runs(case, periods)
    shortfalls = [0 if run.is_recovery else -run.gap for run in runs]
    p_values = [normal_above(-run.z) * len(runs) for run in runs]  # Bonferroni
    statuses = RULE.statuses(case, shortfall=shortfalls, p=p_values, is_blank=False)
    short = [run for run, status in zip(runs, statuses, strict=True) if broken(status)]
    run = min(short, key=lambda run: run.z, default=runs[0])
    if np.isnan(run.gap):
        raise Undefined(f"the earlier periods have no {case.words.events}")
    first = periods.levels[-run.length]
    when = f"from {first} on" if run.length > 1 else f"in {first}"
    verdict = "outcomes there may be incomplete" if short else "no sign of immature outcomes"
    threshold = or_not_significant(f"shortfall below {SHORTFALL:.0%}")
    return Result(
        worst(statuses),
        f"The {case.in_words(case.type.observed)} {when} is {_rates(case, periods, run)}: {verdict}.",
        brief=f"outcomes {when} look immature" if short else "",
        figure=Figure(label="Latest periods against earlier", value=run.gap, style="change", threshold=threshold),
        values={"immature_periods": run.length if short else 0, "first": first if short else None, "gap": run.gap},
        limitation=f"Outcomes {when} look immature, which would hide understated risk." if short else "",
        concerns=[_concern(case, when, periods.levels[-run.length :])],
    )


def _latest_runs(case: Case, periods: Groups) -> list[_LatestRun]:
    """The latest period, the latest two, and so on up to half of them."""
    bands = periods.bands
    loadings = None
    usual = bands
    if not case.sample.tally.scale.has_prediction:
        usual = bands.expecting(float(np.median(bands.rate)))
        bands = bands.expecting(float(bands.total().rate))
    elif correlation_of(case):
        loadings = loadings_of(case, PERIOD, periods.levels)
    assert case.config.date is not None
    runs = []
    for length in range(1, min(len(bands) // 2, MOST_PERIODS[case.config.date.period]) + 1):
        latest = np.arange(len(bands)) >= len(bands) - length
        if case.sample.has_events:
            gap, z = gap_against_rest(bands, latest, loadings)
        else:
            gap, z = mean_gap_against_rest(bands, latest, through_the_cycle(case))
        runs.append(_LatestRun(length, gap, z, _is_recovery(usual, length)))
    return runs


def _is_recovery(bands: Bands | MeanBands, length: int) -> bool:
    """Whether the latest periods are near their expected level, or no lower than an earlier run as long.

    Immature losses can bring too low an LGD to its expected level, so there that proves nothing.
    """
    outcomes = bands.events if isinstance(bands, Bands) else bands.actual
    observed, expected = (np.convolve(sums, np.ones(length), "valid") for sums in (outcomes, bands.expected))
    ratios = ratio(observed, expected)
    earlier = ratios[:-length][expected[:-length] >= expected[-1] / 2]  # a small run is low by chance
    return bool((isinstance(bands, Bands) and ratios[-1] > 1 - SHORTFALL) or (earlier <= ratios[-1]).any())


def _rates(case: Case, periods: Groups, run: _LatestRun) -> str:
    sides = periods.bands.joined([0, len(periods.levels) - run.length])
    earlier, latest = sides.rate if case.sample.has_events else sides.mean_actual
    allowance = " after allowing for the score" if case.sample.tally.scale.has_prediction else ""
    return f"{percent(latest)}, against {percent(earlier)} earlier ({change(run.gap)}{allowance})"


def _subjects(periods: Sequence[str]) -> list[Subject]:
    return [Subject(kind="period", name=period) for period in periods]


def _remedy(case: Case, of_window: str) -> tuple[str, str]:
    """The action and the hint."""
    return (MARK_OPEN, OPEN_HINT) if case.type.has_workouts else (of_window, HINT)


def _concern(case: Case, when: str, periods: Sequence[str]) -> Concern:
    action, hint = _remedy(
        case, "Confirm that these accounts have had their full outcome window, and run again without any that have not."
    )
    return Concern(Cause.IMMATURE, f"Outcomes {when} look immature", action, hint=hint, subjects=_subjects(periods))


def _blank_latest_periods(case: Case) -> Result:
    when = f"from {case.sample.open_since} on"
    rows = plural(case.sample.excluded[OPEN_WINDOW].rows, "row")
    action, hint = _remedy(case, "State the outcome window and the date up to which outcomes are known, and run again.")
    title = f"Outcomes {when} are not yet known"
    subjects = _subjects(case.sample[open_periods][case.sample.name].blank)
    return Result(
        RULE.status(case, shortfall=0, p=1, is_blank=True),
        f"Blank outcomes are confined to the periods {when}, so their windows appear to be still open. {rows} are "
        "used for stability only. Where many are blank, that includes the outcomes known early.",
        brief=f"outcomes {when} are not yet known",
        values={"first": case.sample.open_since},
        concerns=[Concern(Cause.IMMATURE, title, action, minor=True, leads=False, hint=hint, subjects=subjects)],
    )


@check(
    "newly_matured",
    "The newly matured period",
    area="segments",
    order=3,
    needs=["window", "date"],
    scope="deciding",
    outcomes=["binary", "continuous"],
    summaries=[score_tally, period_groups],
    method="""The latest period with closed outcome windows is shown beside the whole sample, where older periods would
    dilute a change. It is judged under performance by period, not here.""",
)
def newly_matured(case: Case) -> Result:
    periods = dated(case)
    if OPEN_WINDOW not in case.sample.excluded or len(periods.levels) < 2:
        raise NotNeeded("the sample does not have both closed and open outcome windows")
    name, latest, whole = periods.levels[-1], periods.bands[-1:], case.sample.whole
    tested = backtest(case, Rule([informs()]), [Part(name), Part()], type(whole).chain([latest, whole]))
    aucs = [np.nan, np.nan]
    if own := periods.aucs[-1]:
        aucs = [own.value, case.sample.auc.value]
    summary = f"The latest period to mature is {name}."
    if np.isfinite(tested.test.predicted).all():
        summary += f" It has {tested.describe_level([0])}, and the whole sample {tested.describe_level([1])}."
    if own:
        summary += f" Its {case.type.ranking} is {decimal(aucs[0])}, against {decimal(aucs[1])} in the whole sample."
    beside = table(
        "latest",
        "The newly matured period, beside the whole sample",
        column("sample", "Period", [name, "Whole sample"]),
        *(one for one in backtest_columns(tested) if one.heading.key not in ("gap_limit", "p_value", "status")),
        column("auc", capital(case.type.ranking), aucs, "decimal3"),
    )
    return Result("info", summary, values={"period": name, "gap": tested.test.gap[0], "auc": aucs[0]}, tables=[beside])
