"""Whether the latest periods have so few events that their outcomes may be incomplete."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import PERIOD
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.cycle import correlation_of, loadings_of
from validator.checks.shared.dated import dated
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.results import Figure
from validator.stats.bands import gap_against_rest
from validator.stats.basics import normal_above
from validator.summaries.breakdowns import period_groups
from validator.summaries.scores import score_tally
from validator.text import change, percent


@dataclass(frozen=True)
class _LatestRun:
    """The latest periods, against the earlier ones."""

    length: int
    gap: float
    z: float


@check(
    "maturity",
    "Maturity of outcomes",
    area="segments",
    order=4,
    needs=["date"],
    scope="deciding",
    summaries=[score_tally, period_groups],
    method="""Accounts that have not had their full outcome window look safer than they are. Each run of latest
    periods, up to half of them, is compared with the earlier ones on observed over expected {events}, or on the rate
    where there is no {probability}, with Bonferroni's adjustment. The clearest shortfall is reported. It may also be
    a real improvement. With an asset correlation, a good year is allowed for.""",
    rule=(
        "Warn: the latest periods fall short of the earlier ones by {shortfall:.0%} or more, with p under {alpha:g}. "
        "Never fails."
    ),
    thresholds={"shortfall": 0.3, "alpha": 0.01},
)
def maturity(case: Case) -> Result:
    periods = dated(case)
    case.sample.need_both_classes()
    if len(periods.levels) < 3:
        raise Undefined("it needs at least three periods")
    runs = _latest_runs(case, periods)
    short = _falling_short(case, runs)
    run = min(short, key=lambda run: run.z, default=runs[0])
    if np.isnan(run.gap):
        raise Undefined(f"the earlier periods have no {case.words.events}")
    first = periods.levels[-run.length]
    when = f"from {first} on" if run.length > 1 else f"in {first}"
    verdict = "outcomes there may be incomplete" if short else "no sign of immature outcomes"
    threshold = f"short by under {case.limits['shortfall']:.0%}, or chance"
    return Result(
        case.judge(not short),
        f"The {case.words.event} rate {when} is {_rates(case, periods, run)}: {verdict}.",
        brief=f"outcomes {when} look immature" if short else "",
        figure=Figure(label="Latest periods against earlier", value=run.gap, style="change", threshold=threshold),
        values={"immature_periods": run.length if short else 0, "first": first if short else None, "gap": run.gap},
        limitation=f"Outcomes {when} look immature, which would hide understated risk." if short else "",
        concerns=[_concern(when)],
    )


def _latest_runs(case: Case, periods: Groups) -> list[_LatestRun]:
    """The latest period, the latest two, and so on up to half of them."""
    bands = periods.bands
    loadings = None
    if not case.sample.tally.scale.has_probability:
        bands = bands.expecting(float(bands.total().rate))
    elif correlation_of(case):
        loadings = loadings_of(case, PERIOD, periods.levels)
    runs = []
    for length in range(1, len(bands) // 2 + 1):
        latest = np.arange(len(bands)) >= len(bands) - length
        gap, z = gap_against_rest(bands, latest, loadings)
        runs.append(_LatestRun(length, gap, z))
    return runs


def _falling_short(case: Case, runs: Sequence[_LatestRun]) -> list[_LatestRun]:
    material = [run for run in runs if run.gap <= -case.limits["shortfall"]]
    return [run for run in material if normal_above(-run.z) * len(runs) < case.limits["alpha"]]  # Bonferroni


def _rates(case: Case, periods: Groups, run: _LatestRun) -> str:
    latest = periods.bands[-run.length :].joined()
    earlier = periods.bands[: -run.length].joined()
    allowance = " after allowing for the score" if case.sample.tally.scale.has_probability else ""
    return f"{percent(latest.rate[0])}, against {percent(earlier.rate[0])} earlier ({change(run.gap)}{allowance})"


def _concern(when: str) -> Concern:
    return Concern(
        Cause.IMMATURE,
        f"Outcomes {when} look immature",
        "Confirm that these accounts have had their full outcome window. If not, leave them out and run again.",
    )
