"""Which workouts are still open, and so which defaults the review of an LGD rests on."""

from validator.checks.base import NO_OUTCOME, Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Rule, informs, warns
from validator.checks.shared.backtest import Part, backtest
from validator.checks.shared.level import EXCESS
from validator.checks.shared.shift import by_period, latest_first
from validator.checks.tables import column, series, table
from validator.results import Axis, Figure, Guide
from validator.summaries.cycle import year_sums
from validator.summaries.maturity import COHORT_SIZES, MOST_OPEN, Workouts, immature_losses, workout_cohorts
from validator.summaries.scores import design_effects, score_tally
from validator.text import count, listing, percent, plural, sentence

MATURE = f"{1 - MOST_OPEN:.0%}"
EARLY_RULE = Rule(
    [warns(EXCESS.at_least("tolerance"), ADJUSTED_P.under("alpha")), informs()],
    thresholds={"tolerance": 0.1, "alpha": 0.01},
)


@check(
    "workouts",
    "Open workouts",
    area="data",
    order=3,
    needs=["workouts"],
    outcomes=NO_OUTCOME,
    summaries=[workout_cohorts],
    method=f"""An open workout has no realised {{event}}; any value given is ignored. Cures close first, so the closed
    cases of a recent period understate losses. Performance is therefore measured on the closed cases of mature periods,
    in which {MATURE} have closed (not a regulatory threshold). Periods are merged until they hold a tenth of the
    defaults, within a range of {COHORT_SIZES[0]} to {COHORT_SIZES[1]}. Other cases are used for stability only. Risk
    counts as overstated only if it still would be with the mature periods' open cases as total losses. If no period is
    mature, all closed cases are used, and calibration cannot pass.""",
)
def workouts(case: Case) -> Result:
    found = case.sample.workouts
    if not (found and found.cohorts):
        raise NotNeeded("the sample has no workouts")
    still_open, share = found.open.sum(), found.open.sum() / found.n.sum()
    labels, shares = found.labels, found.open / found.n
    periods = table(
        "periods",
        "Workouts by period of default",
        column("period", "Period", labels),
        column("n", "Defaults", found.n, "count"),
        column("open", "Open", found.open, "count"),
        column("open_share", "Open share", shares, "percent"),
        column("used", "Used for performance", (found.n - found.open) * found.is_used, "count"),
        column("mature", "", found.is_mature),
        order=latest_first(labels),
        most_rows=12 if case.config.date else 0,
        appendix=True,
    )
    chart = by_period(
        "open_share",
        "Share of workouts still open, by period of default",
        [cohort[-1] for cohort in found.cohorts],
        Axis(label="Still open", percent=True, low=0),
        [series(range(len(labels)), shares, kind="bars")],
        guides=[Guide(axis="y", value=MOST_OPEN, label="Limit")],
        wide=True,
        note="Merged periods are labelled by the latest." * any(len(cohort) > 1 for cohort in found.cohorts),
    )
    opening = f"Of {plural(found.n.sum(), 'workout')}, {count(still_open)} ({percent(share)}) are still open."
    summary = f"{opening} {_basis(case, found)}" if still_open else "No workout is marked as open."
    return Result(
        "info",
        summary,
        figure=Figure(label="Open workouts", value=share, style="percent"),
        values={"open": still_open, "open_share": share, "open_share_of_used": found.open_share_of_used},
        tables=[periods],
        charts=[chart] if still_open and len(labels) > 1 else [],
        limitation=summary if still_open else f"{summary} If any were left out of the data, losses are understated.",
    )


def _basis(case: Case, found: Workouts) -> str:
    """What performance is measured on."""
    closed = found.n - found.open
    if not closed.any():
        return "Only stability is tested."
    opening = f"Performance is measured on the {plural(closed[found.is_used].sum(), 'closed case')}"
    if not found.is_mature.any():
        lack = f"no period has {MATURE} of its workouts closed" if case.config.date else f"under {MATURE} have closed"
        return f"{opening}. They cannot confirm the calibration, as {lack} and cures close first."
    if found.is_mature.all():
        return f"{opening}."
    immature = [cohort for cohort, is_mature in zip(found.cohorts, found.is_mature, strict=True) if not is_mature]
    if len(immature) > 1 and immature == found.cohorts[-len(immature) :]:
        when = f"from {immature[0][0]} on"
    else:
        when = f"in {listing((found.labels[found.cohorts.index(cohort)] for cohort in immature), 4)}"
    return (
        f"{opening} of the periods that are at least {MATURE} closed. Defaults {when} are not tested yet: "
        f"cures close first, so their {plural(closed[~found.is_used].sum(), 'closed case')} may understate the loss."
    )


@check(
    "early_losses",
    "Losses in immature periods",
    area="segments",
    order=5,
    needs=["workouts", "date"],
    outcomes=["continuous"],
    scope="deciding",
    summaries=[score_tally, year_sums, immature_losses],
    method="""The closed cases of an immature period look mild, so they cannot confirm the estimate. They can show it
    to be too low, if they exceed it already. Each such period has the level's t-test, with Holm's adjustment.""",
    rule=EARLY_RULE,
    never_fails=True,
)
def early_losses(case: Case) -> Result:
    closed = case.sample[immature_losses]
    if not closed:
        raise NotNeeded("no closed workout is set aside")
    sums = closed.sums.with_design_effect(case.sample[design_effects].level)
    tested = backtest(case, EARLY_RULE, list(map(Part, closed)), sums, excess=sums.gap)
    if not tested.off():
        return Result("info", "The closed cases of immature periods show no excess over their estimates so far.")
    when = listing((closed.levels[row] for row in sorted(tested.off())), 4)
    brief = f"the closed workouts of {when} have already lost more than was estimated"
    concern = Concern(
        Cause.EARLY,
        "Recent losses already exceed the estimate",
        "Find what has changed in recent recoveries, and hold an overlay until those periods mature.",
        follows=[Cause.LEVEL] if case.sample.whole.gap > 0 else [],
        hint="To see their figures, make the immature periods a sample of their own.",
    )
    return Result("warn", sentence(brief), brief=brief, concerns=[concern])
