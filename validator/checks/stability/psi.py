"""How far the score's distribution and the mix of grades have moved, in the whole sample and period by period."""

import numpy as np

from validator.batches.scale import score_scale
from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import P, fails, seen
from validator.checks.shared.ranking import with_threshold
from validator.checks.shared.shift import (
    INDEX,
    PERIODS_SHOWN,
    SHIFT_METHOD,
    SHIFT_RULE,
    Trend,
    by_period,
    compared,
    index_chart,
    is_monitored,
    judge_drifts,
    latest_first,
    shift_rule,
)
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.results import Axis, Chart
from validator.summaries.drift import (
    Drift,
    GradeMix,
    ScoreDrift,
    Volumes,
    approval_rates,
    grade_mix,
    score_drift,
    score_volumes,
)
from validator.text import Style, capital, named, plural, styled

# Where the drifted rows have outcomes, their performance decides.
SCORE_RULE = shift_rule(
    fails(
        INDEX.outside("warn"),
        P.under("fail_alpha"),
        seen("lasts", "the shift from a separate baseline sample persists"),
        seen("awaits", "most of the shifted observations have no outcome yet"),
    )
)


@check(
    "psi",
    "Population stability",
    area="stability",
    order=3,
    needs=["baseline"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[score_drift, score_volumes, approval_rates],
    method="""The index (PSI) is Σ (a − e) × ln(a ÷ e), over the actual and baseline shares in the baseline's score
    deciles (type 7 quantiles, upper edges included, ties kept together). An empty bin is given half an observation. The
    p-value and critical value take PSI ÷ (1 ÷ n + 1 ÷ m) as chi-square, for sample sizes n and m. """
    + SHIFT_METHOD,
    rule=SCORE_RULE,
    thresholds={"warn": {"below": 0.25}, "fail_alpha": 0.001},
    scale=(0, 5),
)
def psi(case: Case) -> Result:
    scores = compared(case.sample[score_drift])
    drift = scores.drift
    (trend,) = judge_drifts(SCORE_RULE, case, [drift])
    volumes = case.sample[score_volumes]
    tables, charts = [], []
    if volumes and drift.periods:
        tables.append(_score_period_table(case, trend, volumes))
    if volumes and len(drift.periods) > 1:
        charts += _period_charts(case, trend, volumes)
    if not drift.baseline.periods:
        tables.append(_bin_table(case, scores))
    if not drift.baseline.periods or trend.peak is not None:
        charts.append(_bin_chart(case, trend))
    summary = " ".join(filter(None, _score_sentences(case, trend, volumes)))
    return Result(
        trend.status,
        summary,
        brief=f"the score PSI is {trend.deciding_index:.3f}{trend.where}",
        figure=trend.figure(case, "Score PSI", headline=True),
        values={
            "psi": drift.index.value,
            "chance_limit": drift.index.chance_limit(case.limits["alpha"]),
            "p_value": drift.index.p_value,
            "bins": drift.index.bins,
            "empty_cells": drift.index.patched,
            "baseline": drift.baseline.name,
            "since": None if trend.since is None else drift.periods[trend.since],
        },
        notes=[_empty_bins_note(drift)],
        tables=[*tables, *_approval_tables(case, drift)],
        charts=charts,
        concerns=[with_threshold(_score_concern(trend), summary, case.limits["pass"])],
    )


def _score_sentences(case: Case, trend: Trend, volumes: Volumes | None) -> list[str]:
    drift = trend.drift
    subject = "The score PSI of the later periods" if drift.baseline.periods else "The whole sample's score PSI"
    sentences = [
        f"{subject} against {trend.baseline} is {drift.index.value:.3f} ({plural(drift.index.bins, 'bin')}).",
        trend.periods_sentence(),
    ]
    if volumes is None or trend.peak is None:
        chance_limit = drift.index.chance_limit(case.limits["alpha"])
        sentences.insert(
            1, f"Sampling noise alone could give {chance_limit:.3f} (the {case.limits['alpha']:.0%} critical value)."
        )
        return sentences
    name, style = _mean_name(case)
    then, before = (styled(mean, style) for mean in (volumes.means[trend.peak], _baseline_mean(case, drift)))
    of_whole, of_periods = sentences
    if np.isfinite(volumes.means[trend.peak] + _baseline_mean(case, drift)):
        of_periods += f" In {drift.periods[trend.peak]} the {name} was {then}, against {before} in {trend.baseline}."
    return [of_whole, of_periods] if trend.deciding_period is None else [of_periods, of_whole]


def _mean_name(case: Case) -> tuple[str, Style]:
    if score_scale(case.config).has_prediction:
        return f"mean {case.words.probability}", case.type.style
    return "mean score", "number"


def _baseline_mean(case: Case, drift: Drift) -> float:
    sample = case.sample if drift.baseline.periods else case.evidence.reference
    volumes = sample[score_volumes]
    assert volumes is not None
    first = slice(drift.baseline.periods)
    return float(np.average(volumes.means[first], weights=volumes.n[first])) if first.stop else volumes.mean


def _score_concern(trend: Trend) -> Concern:
    if trend.has_ended:
        action = "Find what changed in those periods, and track their outcomes separately."
        return Concern(Cause.POPULATION, "The score distribution shifted temporarily", action, minor=True)
    action = "Find what changed in the population or the inputs, and confirm that the model holds for the new mix."
    return Concern(Cause.POPULATION, f"The score distribution has shifted{trend.when}", action)


def _empty_bins_note(drift: Drift) -> str:
    if not drift.index.patched:
        return ""
    return f"Half an observation is put in {plural(drift.index.patched, 'empty bin')}, to keep the index finite."


def _score_period_table(case: Case, trend: Trend, volumes: Volumes) -> Listing:
    periods = trend.drift.periods
    name, style = _mean_name(case)
    return table(
        "periods",
        f"Volume and score by period, against {trend.baseline}",
        column("period", "Period", periods),
        column("n", "Count", volumes.n, "count"),
        column("mean", capital(name), volumes.means, style),
        *trend.columns("psi", "PSI"),
        order=latest_first(periods),
        most_rows=PERIODS_SHOWN if len(periods) > 1 else 0,
        appendix=not is_monitored(case),
    )


def _period_charts(case: Case, trend: Trend, volumes: Volumes) -> list[Chart]:
    periods = trend.drift.periods
    places = range(len(periods))
    name, style = _mean_name(case)
    baseline = [_baseline_mean(case, trend.drift)] * len(periods)
    means = [series(places, volumes.means), series(places, baseline, label=trend.baseline, kind="reference")]
    mean_axis = Axis(label=capital(name), percent=True, low=0) if style == "percent" else Axis(label=capital(name))
    leads = trend.status != "pass" or not case.sample.has_outcomes
    bars = [series(places, volumes.n, kind="bars")]
    return [
        index_chart(case, "psi_periods", "Score PSI by period", {"": trend}, overlay=True, headline=leads),
        by_period(
            "mean_score",
            f"{capital(name)} by period",
            periods,
            mean_axis,
            means,
            overlay=True,
            appendix=case.sample.has_outcomes,
        ),
        by_period(
            "volume",
            "Observations scored by period",
            periods,
            Axis(label="Count", low=0),
            bars,
            overlay=True,
            appendix=case.sample.has_outcomes,
        ),
    ]


def _approval_tables(case: Case, drift: Drift) -> list[Listing]:
    """Where the table of cut-offs, which counts only rows with an outcome, does not already say the same."""
    approvals = case.sample[approval_rates]
    if approvals is None or not len(approvals.risks) or not (drift.periods or case.sample.totals.population_only):
        return []
    scale = score_scale(case.config)
    shares = np.vstack([approvals.shares, approvals.by_period[list(latest_first(drift.periods))]])
    periods = [drift.periods[place] for place in latest_first(drift.periods)]
    columns = [
        column(f"approved_{place + 1}", f"Cut-off {styled(scale.turn(risk), scale.style)}", shares[:, place], "percent")
        for place, risk in enumerate(approvals.risks)
    ]
    title = "Approval rates: the share of all scored rows on the safer side of each cut-off"
    period = column("period", "Period", ["All", *periods])
    return [table("approvals", title, period, *columns, appendix=case.sample.has_outcomes)]


def _bin_table(case: Case, scores: ScoreDrift) -> Listing:
    scale, drift = score_scale(case.config), scores.drift
    occupied = drift.before + drift.now > 0
    bin_ends = scale.turn(np.where(np.abs(scores.edges) < 1e-300, 0, scores.edges))  # the edge just below 0 reads as 0
    return table(
        "bins",
        f"Score distribution by {named(drift.baseline.name)} decile, {case.config.model_type.lowest} first",
        column("bin", "Bin", np.cumsum(occupied)),
        column("edge", "Maximum score" if scale.sign > 0 else "Minimum score", bin_ends, scale.style),
        column("development_n", named(drift.baseline.name), drift.before, "count"),
        column("development_share", "Share", drift.before / drift.before.sum(), "percent"),
        column("n", named(case.sample.name), drift.now, "count"),
        column("share", "Share", drift.now / drift.now.sum(), "percent"),
        column("psi", "Contribution", drift.index.terms, "decimal4"),
        order=np.flatnonzero(occupied),
        appendix=True,
        note=f"Small bins are merged for confidentiality. {SHOWN_WITHOUT_PRIVACY}"
        if occupied.sum() < drift.index.bins
        else "",
    )


def _bin_chart(case: Case, trend: Trend) -> Chart:
    """With the period that drifted most, which the whole sample would dilute."""
    drift = trend.drift
    occupied = np.flatnonzero(drift.before + drift.now)
    positions = range(len(occupied))
    samples = {
        trend.baseline: drift.before,
        "Later periods" if drift.baseline.periods else named(case.sample.name): drift.now,
    }
    if trend.peak is not None and len(drift.periods) > 1 and (shift := drift.shifts[trend.peak]):
        samples[drift.periods[trend.peak]] = shift.counts
    return Chart(
        name="psi",
        title=f"Score distribution, in the deciles of {'all periods' if drift.baseline.periods else trend.baseline}",
        x=Axis(label=f"Bin, {case.config.model_type.lowest} first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=[str(position + 1) for position in positions],
        series=[
            series(positions, counts[occupied] / counts.sum(), label=name, kind="bars")
            for name, counts in samples.items()
        ],
    )


@check(
    "grade_stability",
    "Stability of the {grade} mix",
    area="stability",
    order=4,
    needs=["grade", "baseline"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[grade_mix],
    method="The index is the PSI, with a bin for each {grade} and one for a missing {grade}. " + SHIFT_METHOD,
    rule=SHIFT_RULE,
    scale=(0, 5),
)
def grade_stability(case: Case) -> Result:
    grade = case.config.model_type.grade
    mix = compared(case.sample[grade_mix])
    drift = mix.drift
    (trend,) = judge_drifts(SHIFT_RULE, case, [drift])
    tables = [] if drift.baseline.periods else [_grade_table(case, mix)]
    charts = []
    if len(drift.periods) > 1:
        tables.insert(0, _grade_period_table(case, mix, trend))
        charts.append(_grade_chart(case, mix))
    summary = f"The {grade} PSI against {trend.baseline} is {drift.index.value:.3f}."
    action = (
        f"Find whether the population, the score or the {grade} boundaries changed, and the effect on credit limits."
    )
    title = f"The mix of {grade}s " + ("shifted temporarily" if trend.has_ended else f"has shifted{trend.when}")
    return Result(
        trend.status,
        f"{summary} {trend.periods_sentence()}".rstrip(),
        brief=f"the {grade} PSI is {trend.deciding_index:.3f}{trend.where}",
        figure=trend.figure(case, f"{_grade_noun(case)} PSI"),
        values={
            "psi": drift.index.value,
            "p_value": drift.index.p_value,
            "since": None if trend.since is None else drift.periods[trend.since],
        },
        tables=tables,
        charts=charts,
        concerns=[Concern(Cause.POPULATION, title, action, minor=trend.has_ended)],
        appendix=not is_monitored(case),
    )


def _grade_noun(case: Case) -> str:
    return capital(case.config.model_type.grade)


def _grade_table(case: Case, mix: GradeMix) -> Listing:
    drift = mix.drift
    return table(
        "grades",
        f"Share of all rows by {case.config.model_type.grade}",
        column("grade", _grade_noun(case), mix.labels),
        column("development_share", named(drift.baseline.name), drift.before / drift.before.sum(), "percent"),
        column("n", "", drift.now, "count"),
        column("share", named(case.sample.name), drift.now / drift.now.sum(), "percent"),
        column("psi", "Contribution", drift.index.terms, "decimal4"),
        order=np.flatnonzero(drift.before + drift.now),
        appendix=case.sample.has_outcomes,
    )


def _grade_period_table(case: Case, mix: GradeMix, trend: Trend) -> Listing:
    periods = mix.drift.periods
    return table(
        "periods",
        f"{_grade_noun(case)} mix by period",
        column("period", "Period", periods),
        *(column(f"share {band}", band, shares, "percent") for band, shares in _bands(mix)),
        *trend.columns("psi", "PSI"),
        order=latest_first(periods),
        most_rows=PERIODS_SHOWN,
        appendix=case.sample.has_outcomes,
    )


def _bands(mix: GradeMix) -> list[tuple[str, np.ndarray]]:
    return list(zip(mix.bands, mix.shares.T, strict=True))


def _grade_chart(case: Case, mix: GradeMix) -> Chart:
    periods = mix.drift.periods
    lines = [series(range(len(periods)), shares, label=band) for band, shares in _bands(mix)]
    return by_period(
        "grade_mix",
        f"{_grade_noun(case)} mix by period",
        periods,
        Axis(label="Share", percent=True, low=0),
        lines,
        wide=True,
    )
