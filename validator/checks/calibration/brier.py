"""The Brier score against a constant forecast, its parts, the reliability curve, and Spiegelhalter's test of it."""

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.cycle import moved_note
from validator.checks.shared.level import probability_axis
from validator.checks.shared.ranking import no_skill, skill_rule, skill_status
from validator.checks.tables import series
from validator.results import Chart, Figure
from validator.stats import calibration
from validator.stats.basics import two_sided
from validator.stats.calibration import (
    BrierDecomposition,
    decompose_brier,
    isotonic_steps,
    spiegelhalter_z,
    worse_than_constant_p,
)
from validator.summaries.cuts import score_cuts
from validator.summaries.cycle import moved_scores
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, p_is, percent

FEW_CELLS = 20  # with no more, all are drawn
RULE = skill_rule("pass", "fail_alpha")


@check(
    "brier",
    "Brier score and log loss",
    area="calibration",
    order=5,
    needs=["probability"],
    summaries=[score_tally, score_cuts, moved_scores],
    method="""The Brier score is the mean squared difference between outcome and {probability}. Skill is 1 − Brier ÷ the
    Brier score of a constant forecast at the sample's {event} rate. Isotonic regression gives the reliability curve and
    the decomposition. Log loss uses natural logarithms, with probabilities kept 1e-12 from 0 and 1. With an asset
    correlation, a skill that does not pass is recomputed given each year's most likely systematic factor, against each
    year's own rate.""",
    rule=RULE,
    thresholds={"pass": {"above": 0.0}, "fail_alpha": 0.01},
    scale=(-1, 1),
)
def brier(case: Case) -> Result:
    sample = case.sample
    scored = calibration.brier(sample.tally.forecasts, sample.n, sample.events / sample.n)
    values = {"brier": scored.score, "log_loss": scored.log_loss}
    if not scored.uncertainty:
        summary = f"The Brier score is {number(scored.score)}, but with one class only it has no benchmark."
        return Result("not_assessed", summary, values=values)
    parts = decompose_brier(scored, sample.tally.runs, sample.n)
    p_value = worse_than_constant_p(scored, sample.effects.level)
    threshold = f"{case.limits['pass']:%}"
    skill = scored.skill
    summary = _summary(scored, parts)
    moved = sample[moved_scores]
    if skill not in case.limits["pass"] and moved and moved.uncertainty:
        values["skill_given_years"] = 1 - calibration.brier_score(moved.forecasts, sample.n) / moved.uncertainty
        skill = max(skill, values["skill_given_years"])
        summary += f" {moved_note(case)} The skill is then {percent(values['skill_given_years'])}."
    return Result(
        skill_status(RULE, case, skill, p_value, min(sample.effective_classes)),
        summary,
        brief=f"Brier skill is {percent(skill)}",
        figure=Figure(label="Brier skill", value=skill, style="percent", threshold=threshold),
        values={
            **values,
            "skill": scored.skill,
            "miscalibration": parts.miscalibration,
            "discrimination": parts.discrimination,
            "uncertainty": scored.uncertainty,
            "p_value": p_value,
        },
        charts=[_reliability_chart(case)],
        concerns=[no_skill(case)],
    )


def _summary(scored: calibration.Brier, parts: BrierDecomposition) -> str:
    return (
        f"The Brier score is {number(scored.score)} against {number(scored.uncertainty)} for a constant forecast, "
        f"a skill of {percent(scored.skill)}. It decomposes into uncertainty {decimal(scored.uncertainty, 4)} + "
        f"miscalibration {decimal(parts.miscalibration, 4)} − discrimination {decimal(parts.discrimination, 4)}. "
        f"Log loss is {decimal(scored.log_loss, 4)}."
    )


def _reliability_chart(case: Case) -> Chart:
    tally = case.sample.tally
    cells = case.sample.published_runs
    typical = tally.scale.probability(tally.pooled.quantiles(20)[1::2])  # the middle of each decile
    starts, rates = isotonic_steps(cells)
    drawn = np.arange(len(cells.score))
    if len(drawn) > FEW_CELLS:  # the ends would stretch the axis
        share_passed = case.sample.cuts.passed(cells.score) / case.sample.n
        drawn = drawn[(share_passed >= 0.005) & (share_passed <= 0.995)]
    probabilities = tally.scale.probability(cells.score[drawn])
    steps = np.searchsorted(starts, drawn, side="right") - 1
    ends = probabilities[[0, -1]]
    is_scale = tally.pooled.distinct() <= FEW_CELLS  # no row lies between its scores, where a step would mislead
    return Chart(
        name="reliability",
        title="Isotonic reliability curve",
        x=probability_axis(capital(case.words.probability), typical),
        y=probability_axis(f"Observed {case.words.event} rate", typical),
        series=[
            series(probabilities, rates[steps], kind="line" if is_scale else "step"),
            series(ends, ends, label="Perfect", kind="reference"),
        ],
        note="The outermost scores are not drawn." if len(drawn) < len(cells.score) else "",
        appendix=True,
    )


@check(
    "spiegelhalter",
    "Spiegelhalter's test",
    area="calibration",
    order=4,
    needs=["probability"],
    summaries=[score_tally],
    method="""A two-sided z-test of the Brier score against its expected value if every {probability} were correct,
    without grouping. It has no verdict: with small probabilities it nearly repeats observed against expected, and
    opposite errors cancel. With an asset correlation, it still assumes independence.""",
)
def spiegelhalter(case: Case) -> Result:
    sample = case.sample
    event_weight, other_weight = (weight.item() * sample.effects.level for weight in sample.whole.class_weights())
    z = spiegelhalter_z(sample.tally.forecasts, event_weight, other_weight)
    p_value = two_sided(z)
    return Result(
        "info",
        f"Spiegelhalter's z is {decimal(z, 2)}, {p_is(p_value)}.",
        figure=Figure(label="z", value=z, style="decimal2"),
        values={"z": z, "p_value": p_value},
        appendix=True,
    )
