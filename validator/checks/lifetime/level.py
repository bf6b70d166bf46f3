"""Observed against predicted cumulative default in the whole sample, horizon by horizon."""

import numpy as np

from validator.batches.groupings import EVERYONE
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.chance import STRICT_ALPHA, chance_remark
from validator.checks.shared.cumulative import (
    CUMULATIVE_RULE,
    CumulativeRates,
    cumulative_rates,
    horizon_column,
    rate_axis,
    time_axis,
)
from validator.checks.shared.cycle import correlation_in_words, correlation_of
from validator.checks.shared.level import WHOLE_LEVEL, direction, ratio_figure, remedy
from validator.checks.statuses import worst
from validator.checks.tables import Listing, column, series, table
from validator.outcomes.lifetime.wording import horizons_in_words
from validator.results import Chart
from validator.stats.lifetime.incidence import Exit
from validator.stats.lifetime.measures import effective_bands
from validator.summaries.lifetime.follow_up import follow_up
from validator.summaries.lifetime.horizons import horizon_fits
from validator.text import capital, interval, named, p_is, percent

SCENARIO = "A gap may come from the economic scenario behind the forecast, and not from the model."
SAME_UNIT = "Check that target.time is in the horizons' unit."
FAR_OFF = 2.5  # a factor that a time in another unit would give
NONE_PREPAID = (
    "The prediction allows for prepayment, yet target.prepaid names no value. If repaid rows are among the censored, "
    "the observed rates are too high."
)


@check(
    "lifetime_level",
    "Cumulative rate by horizon",
    area="calibration",
    order=1,
    outcomes=["lifetime"],
    summaries=[follow_up, horizon_fits],
    method="""The observed rate is the Aalen-Johansen estimate, in which a censored row counts for as long as it was
    followed and a repaid row can no longer be a {event}. Where prepayment is ignored, repaid rows are censored and it
    is the Kaplan-Meier estimate. Both assume that censoring says nothing about risk. The prediction is the mean
    {probability} of all the rows. The test is two-sided and binomial, on as many fully followed rows as would give the
    estimate's variance, with weights and repeats allowed for. With no censoring it is the exact binomial test.""",
    rule=CUMULATIVE_RULE
    + " With under {least_events:g} {events} observed and expected, no miss is inconclusive."
    + " A sample that reaches no horizon warns.",
    thresholds=WHOLE_LEVEL,
    strict=STRICT_ALPHA,
)
def lifetime_level(case: Case) -> Result:
    if not any(whole.predicted for whole in case.sample[follow_up][EVERYONE].values()):
        return _too_young(case)
    rates = cumulative_rates(case, [EVERYONE])
    bands, level, off = rates.bands, rates.level, rates.off()
    row = off[0] if off else len(bands) - 1
    gap = bands.gap[row]
    status = worst(level.statuses)
    brief = f"the {case.words.event} rate is {rates.describe(row)}"
    summary = f"{capital(brief)}."
    if np.isfinite(gap):
        limits = interval(level.low[row], level.high[row], 2)
        summary += f" Observed over predicted is {gap + 1:.2f}{limits}, {p_is(level.p_values[row])}."
    if off:
        summary += f" The rule is broken at {_when(rates, off)}."
    elif max(bands.events.max(), bands.expected.max()) < case.limits["least_events"]:
        status = "not_assessed"
        brief += f", with too few {case.words.events} to tell"
        summary += f" With so few {case.words.events} the test is inconclusive."
    summary += chance_remark(case, status, abs(gap) >= case.limits["tolerance"])
    return Result(
        status,
        summary,
        brief=brief,
        figure=ratio_figure(case, "Observed ÷ predicted", gap),
        values={"horizon": rates.points[row].horizon, "ratio": gap + 1, "p_value": level.p_values[row]},
        tables=[table("horizons", "Cumulative rate by horizon", *rates.columns(), note=rates.note()), _steps(rates)],
        charts=[_chart(rates)],
        notes=[
            SCENARIO if off else "",
            f"The test allows for {correlation_in_words(case)}, as one draw." if correlation_of(case) else "",
        ],
        limitation=_limitation(rates),
        concerns=[_concern(rates, off)] if off else [],
    )


def _too_young(case: Case) -> Result:
    """A stable population alone must not earn a clean pass."""
    brief = f"too few rows are followed to {horizons_in_words(case.config, case.config.horizons[:1])}"
    action = "Test it on older vintages, or give a shorter horizon. Until then, this is no evidence that it predicts."
    action = f"{SAME_UNIT} {action}"
    concern = Concern(Cause.IMMATURE, f"The {case.words.probability} cannot be tested at any horizon yet", action)
    return Result(case.judge(passed=False), f"{capital(brief)}.", brief=brief, concerns=[concern])


def _when(rates: CumulativeRates, rows: list[int]) -> str:
    return horizons_in_words(rates.case.config, [rates.points[row].horizon for row in sorted(rows)])


def _steps(rates: CumulativeRates) -> Listing:
    """Whether a miss lies early or late in the term structure."""
    horizons = [point.horizon for point in rates.points]
    life = rates.points[0].group.table
    predicted, observed = (np.diff(values, prepend=0) for values in (rates.bands.mean_probability, rates.bands.rate))
    steps = effective_bands(observed, predicted, np.ones(len(horizons)))
    has_prepaid = life.exits[:, Exit.PREPAID].any()
    return table(
        "steps",
        "The rate added since the horizon before, and the rows that it rests on",
        horizon_column(rates.case, horizons),
        column("predicted", "Predicted", predicted, "percent"),
        column("observed", "Observed", observed, "percent"),
        column("gap", "Gap", steps.gap, "change"),
        column("followed", "Still followed", map(life.followed_to, horizons), "count"),
        column("censored", "Censored before", map(life.censored_before, horizons), "count"),
        appendix=True,
        note="Repaid rows are in neither count." if has_prepaid else "",
    )


def _chart(rates: CumulativeRates) -> Chart:
    case, whole = rates.case, rates.points[0].group
    observed = [whole.table.incidence(time) for time in whole.curve_times]
    values = np.array([one.value for one in observed])
    effect = max(fit.effects.level for fit in case.sample[horizon_fits].values())
    low, high = effective_bands(
        values, values, np.array([one.effective_n for one in observed]) / effect
    ).rate_interval()
    return Chart(
        name="term_structure",
        title="Term structure: observed, with 95% band, against predicted",
        x=time_axis(case),
        y=rate_axis(case),
        series=[
            series([0, *whole.curve_times], [0, *values], [0, *low], [0, *high], label="Observed"),
            series(whole.predicted, whole.predicted.values(), label="Predicted", kind="points"),
        ],
        headline=True,
        wide=True,
    )


def _limitation(rates: CumulativeRates) -> str:
    case, last = rates.case, rates.points[-1]
    where = f" in {named(case.sample.name)}" if len(case.evidence.samples) > 1 else ""
    score, target = case.config.score, case.config.target
    assert score is not None and target is not None
    sentences = [NONE_PREPAID] if score.prepayment == "allowed_for" and not target.prepaid else []
    if beyond := case.config.horizons[len(rates.points) :]:
        when = horizons_in_words(case.config, beyond)
        sentences.append(f"The {case.words.probability} at {when} is not tested{where}: too few rows are so old.")
    if censored := last.group.table.censored_before(last.horizon) / last.group.table.n:
        when = horizons_in_words(case.config, [last.horizon])
        sentences.append(
            f"Before {when}, {percent(censored)} of the rows{where} are censored. They are assumed to go on as the "
            "others did, which fails if young and old vintages differ in quality."
        )
    return " ".join(sentences)


def _concern(rates: CumulativeRates, off: list[int]) -> Concern:
    """Horizons share their events, so there is one."""
    case, gaps = rates.case, rates.bands.gap
    gap = gaps[off[0]]
    if (gaps[off] * gap < 0).any():
        title = f"The {case.words.probability}'s term structure has the wrong shape"
        return Concern(Cause.LEVEL, title, f"Re-estimate how {case.words.events} are spread over time.")
    where = "overall" if len(off) == len(gaps) else f"at {_when(rates, off)}"
    part = "the whole book" if len(off) == len(gaps) else _when(rates, off)
    action = f"Compare the economy with the scenario that the forecast assumed. {remedy(case, gap, part)}"
    first = rates.points[0]
    if not (1 / FAR_OFF < 1 + gap < FAR_OFF and first.group.table.followed_to(first.horizon)):
        action = f"{SAME_UNIT} {action}"
    title = capital(f"{direction(case, gap)} {where}")
    return Concern(Cause.LEVEL, title, action, minor=bool(case.config.conservative and gap < 0))
