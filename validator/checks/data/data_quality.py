"""How many rows could be used, whether they hold enough of each class, and how the excluded ones did."""

from collections.abc import Mapping, Sequence

import numpy as np

from validator.batches.cohorts import OUTSIDE_COHORT
from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import FEW_EVENTS, Measure, Rule, fails, passes, seen, warns, worst
from validator.checks.shared.cycle import sample_shocks
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, table
from validator.errors import Undefined
from validator.outcomes.decoding import AWAITED, MISSING_OUTCOME, OPEN_WINDOW
from validator.results import Figure, Status
from validator.stats.basics import Floats, ratio
from validator.summaries.evidence import SampleSummaries
from validator.summaries.exclusions import exclusion_sums
from validator.summaries.scores import score_tally
from validator.summaries.totals import Excluded
from validator.text import capital, count, listing, named, percent, plural, styled, with_article

# Left out by the config's choice, not for a fault.
INTENDED = ("indeterminate outcome", "zero weight", *AWAITED)
UNUSABLE = Measure("unusable", "the unusable share {}", "%")
RULE = Rule(
    [
        passes(
            UNUSABLE.within("pass"),
            Measure("rarer", "{} {rarer}").at_least(FEW_EVENTS),
            seen("is_current", "no data is later than the as-of date"),
        ),
        fails(UNUSABLE.outside("warn")),
        fails(seen("is_empty", "the outcome never varies and chance cannot explain that")),
        warns(),
    ],
    thresholds={"pass": {"below": 0.01}, "warn": {"below": 0.1}},
)


@check(
    "data_quality",
    "Data quality",
    area="data",
    order=1,
    outcomes=NO_OUTCOME,
    summaries=[score_tally],
    method="""Every row is either used or excluded for one stated reason. Missing outcomes are never imputed. Rows in
    stage 3, or with an indeterminate or incomplete outcome or a zero weight, are excluded by design and do not count as
    unusable. The unusable share is by count or by weight, whichever is larger. The as-of date is the date up to which
    outcomes are counted.""",
    rule=RULE,
)
def data_quality(case: Case) -> Result:
    sample = case.sample
    limits = case.limits
    unusable = _unusable_share(sample, outside=[*OUTSIDE_COHORT, *case.config.excluded])
    rarer_class = min(sample.effective_classes) if sample.has_events else sample.effective_n  # all are then one class
    brief = _rows_used(sample)
    figure = Figure(label="Unusable rows", value=unusable, style="percent", threshold=f"{limits['pass']:%}")
    concerns = []
    if unusable not in limits["pass"]:
        concerns.append(_unusable_concern(case, unusable))
    if sample.totals.past_as_of:
        brief = "the data runs past the review's cut-off date"
        concerns.append(_stale_concern(case))
    if sample.has_outcomes and rarer_class < FEW_EVENTS - 1e-9:
        brief = f"there are only {_classes(case)}" if rarer_class else f"there are {_classes(case)}"
        label = "Effective size of the smaller class" if sample.has_events else "Effective sample size"
        figure = Figure(label=label, value=rarer_class, style="count", threshold=f"at least {FEW_EVENTS}")
        concerns.append(_thin_concern(case, rarer_class))
    return Result(
        worst([_status(case), *(concern.status for concern in concerns if concern.status)]),
        _summary(case, rarer_class),
        brief=brief,
        figure=figure,
        values={"rows_read": sample.rows_read, "rows_used": sample.rows_used, "unusable_share": unusable},
        tables=[
            _waterfall(sample, shown=bool(sample.excluded) and not case.config.is_panel),  # `cohort` has a panel's
            _amounts_table(sample, "exclusions", "Rows excluded, by reason", sample.excluded, shown=False),
        ],
        limitation=_limitation(case, rarer_class),
        concerns=concerns,
    )


def _status(case: Case, **fault: float) -> Status:
    """Of data that is sound, but for any one fault."""
    return RULE.status(case, **{"unusable": 0, "rarer": np.inf, "is_current": True, "is_empty": False, **fault})


def _unusable_share(sample: SampleSummaries, outside: Sequence[str]) -> float:
    """By rows or by weight, whichever is larger. The rows that are `outside` were never to be judged."""
    faulty = [excluded for reason, excluded in sample.excluded.items() if reason not in (*INTENDED, *outside)]
    rows = sum(excluded.rows for excluded in faulty)
    weight = sum(excluded.weight for excluded in faulty)
    still_open = sample.awaited
    by_weight = weight / (sample.n + still_open.weight + weight) if weight and sample.has_outcomes else 0
    blank = sample.excluded.get(MISSING_OUTCOME, Excluded(0, 0)).rows  # which only a closed window can show
    judged = sample.rows_read - sum(excluded.rows for reason, excluded in sample.excluded.items() if reason in outside)
    return max(blank / max(1, judged - still_open.rows) + (rows - blank) / judged, by_weight)


def _rows_used(sample: SampleSummaries) -> str:
    rows_read = plural(sample.rows_read, "row")
    if still_open := sample.excluded.get(OPEN_WINDOW):
        return f"{sample.rows_used:,} of {rows_read} have an outcome, and {still_open.rows:,} await theirs"
    if sample.awaited.rows:
        return (
            f"{sample.rows_used:,} of {rows_read} are used, and {sample.awaited.rows:,} are open or in immature periods"
        )
    if sample.excluded:
        return f"{sample.rows_used:,} of {rows_read} are used"
    return f"all {rows_read} are used"


def _classes(case: Case) -> str:
    sample = case.sample
    if not sample.has_events:
        return plural(sample.n, "observation")
    non_events = plural(sample.n - sample.events, case.words.non_event, case.words.non_events)
    return f"{case.events(sample.events)} and {non_events}"


def _summary(case: Case, rarer_class: float) -> str:
    sample = case.sample
    hold = "hold" if sample.totals.drawn is None else "stand for"
    summary = f"{capital(_rows_used(sample))}."
    if not sample.has_outcomes:
        summary += " The sample is used for stability only."
    elif case.config.horizons:
        summary += f" They {hold} {case.events(sample.events)} so far."
    elif sample.has_events:
        rate = f", {with_article(case.words.event)} rate of {percent(sample.events / sample.n)}" if sample.n else ""
        summary += f" They {hold} {_classes(case)}{rate}."
    elif sample.n != sample.rows_used:
        summary += f" They {hold} {_classes(case)}."
    names = {reason: f"“{reason}”" for reason in case.config.excluded}
    excluded = {names.get(reason, reason): rows for reason, (rows, _) in sample.excluded.items()}
    if reasons := [f"{rows:,} ({reason})" for reason, rows in excluded.items() if reason not in AWAITED]:
        summary += f" Rows excluded: {listing(reasons)}."
    counted = min(sample.events, sample.non_events) if sample.has_events else sample.n
    if rarer_class < 0.9 * counted:
        size = "size of the smaller outcome class" if sample.has_events else "sample size"
        summary += f" Allowing for weights and repeated borrowers, the effective {size} is {count(rarer_class)}."
    return summary


def _limitation(case: Case, rarer_class: float) -> str:
    if not 0 < rarer_class < 100:
        return ""
    subject = f"The sample {named(case.sample.name)}" if len(case.evidence.samples) > 1 else "The sample"
    of_class = " in its smaller outcome class" if case.sample.has_events else ""
    return (
        f"{subject} has an effective size of {count(rarer_class)}{of_class}: "
        "tests have little power, and a pass is weak evidence."
    )


def _unusable_concern(case: Case, unusable: float) -> Concern:
    title = f"{percent(unusable)} of the data cannot be used"
    action = "Trace the excluded rows to their source. If they differ from the rest, every figure here is biased."
    hint = ""
    if MISSING_OUTCOME in case.sample.excluded and not (case.config.target and case.config.target.window):
        hint = "If their outcomes are only not yet known, give date, target.window and target.as_of."
        hint = "If they are open workouts, mark them with target.open." if case.type.has_workouts else hint
    return Concern(Cause.UNUSABLE, title, action, status=_status(case, unusable=unusable), hint=hint)


def _stale_concern(case: Case) -> Concern:
    assert case.config.target is not None
    rows = plural(case.sample.totals.past_as_of, "row")
    later = (
        f"the panel's later months would give outcomes for another {rows}"
        if case.config.is_panel
        else f"the data has {rows} dated later"
    )
    return Concern(
        Cause.STALE,
        "The data runs past the review's cut-off date",
        "If that date is left over from an earlier review, update it. Otherwise correct or remove the later rows.",
        hint="The date is target.as_of.",
        evidence=f"Outcomes are counted up to {case.config.target.as_of}, yet {later}.",
        status=_status(case, is_current=False),
    )


def _thin_concern(case: Case, rarer_class: float) -> Concern:
    each = "cases in each outcome class" if case.sample.has_events else "observations"
    action = f"Widen the period or pool portfolios to reach {FEW_EVENTS} {each}, and check the target."
    if case.sample.has_events and not case.sample.events and (concern := _no_events_concern(case)):
        return concern
    if not rarer_class:
        return Concern(
            Cause.UNUSABLE,
            "The sample has only one outcome class",
            action,
            status=_status(case, rarer=0, is_empty=True),
        )
    title = "The sample is too small to support firm conclusions"
    return Concern(Cause.THIN, title, action, status=_status(case, rarer=rarer_class))


def _no_events_concern(case: Case) -> Concern | None:
    """None where nothing says how many to expect. It is a fault where many were, and chance cannot explain it."""
    words = case.words
    try:
        whole = case.sample.whole
    except Undefined:
        return None
    has_probability = case.sample.tally.scale.has_probability
    if not (has_probability or case.config.grade or case.type.score_kind == "amount"):  # a low-default book, perhaps
        return None
    test = whole.level_test(whole, sample_shocks(case).as_one_draw(whole.mean_probability))
    evidence = f"There are no {words.events} in {count(case.sample.n)} observations"
    if has_probability:
        evidence += f", against {count(whole.expected.item())} expected"
    if test.size.item() >= FEW_EVENTS and test.p_value.item() < 0.001:
        return Concern(
            Cause.UNUSABLE,
            f"There are no {words.events} where many were expected",
            "Check that the outcomes were loaded and coded correctly.",
            hint=f"target.event names the {words.event}.",
            evidence=f"{evidence}.",
            status=_status(case, rarer=0, is_empty=True),
        )
    return Concern(
        Cause.THIN,
        f"With no {words.events}, the review is inconclusive",
        "Widen the period or pool portfolios. Until then, rely on upper bounds and on expert review.",
        evidence=f"{evidence}. The sample is too small: the true rate may be as high as {percent(test.high.item())}.",
        status=_status(case, rarer=0),
    )


def _waterfall(sample: SampleSummaries, shown: bool) -> Listing:
    weight_used = sample.n if sample.has_outcomes or not sample.rows_used else np.nan
    weight_read = weight_used + sum(excluded.weight for excluded in sample.excluded.values())
    amounts = {
        "read": Excluded(sample.rows_read, weight_read),
        **sample.excluded,
        "used": Excluded(sample.rows_used, weight_used),
    }
    return _amounts_table(sample, "waterfall", "Rows read, excluded and used", amounts, shown)


def _amounts_table(
    sample: SampleSummaries, name: str, title: str, amounts: Mapping[str, Excluded], shown: bool
) -> Listing:
    rows = [amount.rows for amount in amounts.values()]
    weights = [amount.weight for amount in amounts.values()]
    return table(
        name,
        title,
        column("reason", "Rows", amounts),
        column("rows", "Count", rows, "count"),
        column("share", "Share", [n / sample.rows_read for n in rows], "percent"),
        column("weight", "" if weights == rows or np.isnan(weights).any() else "Weight", weights, "count"),
        most_rows=25 if shown else 0,
        every_sample=True,
    )


@check(
    "exclusions",
    "Exclusions",
    area="data",
    order=2,
    needs=["exclusions"],
    outcomes=NO_OUTCOME,
    summaries=[exclusion_sums],
    method="""A row is excluded from all tests, under the first reason that applies. Rates and means cover the excluded
    rows that have a value. Shares are of the population before any exclusion.""",
)
def exclusions(case: Case) -> Result:
    sample, words, sums = case.sample, case.words, case.sample[exclusion_sums]
    left_out, population = _left_out(case)
    share = left_out.sum() / population
    brief = f"exclusions remove {count(left_out.sum())} of {plural(population, 'observation')} ({percent(share)})"
    summary = f"{capital(brief)}."
    whole = sums.total()
    if whole.observed and np.isfinite(whole.outcomes):
        summary += f" {_against_the_rest(case, float(whole.outcomes), float(whole.observed))}"
    realised, estimated = case.type.keys
    title, style = "Realised", case.type.style
    if sample.has_events:
        realised, title, style = "rate", "Rate", "percent"
    means, predicted = ratio(sums.outcomes, sums.observed), ratio(sums.predicted, sums.scored)
    has_rates = whole.observed and not case.config.horizons
    is_withheld = np.isnan(sums.outcomes + sums.predicted).any()
    events = np.where((sums.observed > 0) | (sums.n == 0), sums.outcomes, np.nan)
    by_reason = table(
        "exclusions",
        "Exclusions by reason",
        column("reason", "Reason", case.config.exclusions),
        column("n", "Count", sums.n, "count"),
        column("share", "Share", left_out / population, "percent"),
        *(
            [column("events", capital(words.events), events, "count")]
            if sample.has_events and sample.has_outcomes
            else []
        ),
        *([column(realised, title, means, style)] if has_rates else []),
        column(estimated, f"Mean {words.probability}" if whole.scored else "", predicted, case.type.style),
        note=f"A dash marks a figure suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}" if is_withheld else "",
        most_rows=len(left_out),
    )
    subject = f"In {named(sample.name)}, {brief}" if len(case.evidence.samples) > 1 else capital(brief)
    return Result(
        "info",
        summary,
        brief=brief,
        figure=Figure(label="Share excluded", value=share, style="percent"),
        values={"n": left_out.sum(), "share": share},
        tables=[by_reason],
        limitation=f"{subject}. The verdict does not cover them." if share else "",
    )


def _left_out(case: Case) -> tuple[Floats, float]:
    """The observations under each reason, and the population's. Without outcomes, only rows are counted."""
    sample, by_weight = case.sample, case.config.reads_outcomes(case.sample.name)
    sizes = {
        reason: excluded.weight if by_weight else excluded.rows
        for reason, excluded in sample.excluded.items()
        if reason not in OUTSIDE_COHORT
    }
    population = sum(sizes.values()) + (sample.n if by_weight else sample.rows_used)
    return np.array([sizes.get(reason, 0) for reason in case.config.excluded]), population


def _against_the_rest(case: Case, outcomes: float, observed: float) -> str:
    sample = case.sample
    if not sample.has_events:
        return f"Their {case.in_words(case.type.observed)} is {styled(outcomes / observed, case.type.style)}."
    if case.config.horizons or not sample.n:
        return f"They hold {case.events(outcomes)}."
    rates = f"{percent(outcomes / observed)} against {percent(sample.events / sample.n)} in the rows used"
    return f"They hold {case.events(outcomes)}, a rate of {rates}."
