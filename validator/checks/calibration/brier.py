"""The Brier score against a constant forecast, its parts, and the reliability curve."""

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.cycle import moved_note
from validator.checks.shared.level import no_skill, probability_axis
from validator.checks.tables import series
from validator.results import Chart, Figure, Status
from validator.stats import calibration
from validator.stats.reliability import BrierDecomposition, decompose_brier, isotonic_steps, worse_than_constant_p
from validator.summaries.cycle import moved_scores
from validator.summaries.disclosure.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, percent

FEW_CELLS = 20  # with no more, all are drawn


@check(
    "brier",
    "Brier score and log loss",
    area="calibration",
    order=5,
    summaries=[score_tally, score_cuts, moved_scores],
    method="""The Brier score is the mean squared gap between outcome and {probability}. Skill is the share by which
    it beats always forecasting the sample's own {event} rate. An isotonic regression of the outcome on the
    {probability} gives the reliability curve, and splits the score exactly into miscalibration − discrimination +
    uncertainty. Log loss is in natural logarithms; for it, probabilities of 0 and 1 are moved in by 1e-12. With an
    asset correlation, a skill that breaks the rule is measured again, given each year's likeliest factor and against
    each year's own rate.""",
    rule="""Pass: skill is {pass}. Fail: the score is worse than the constant forecast, with p under {fail_alpha:g}
    and at least {few_events:g} {events}.""",
    thresholds={"pass": {"above": 0.0}, "fail_alpha": 0.01, "few_events": 100},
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
        _status(case, skill, p_value),
        summary,
        brief=f"Brier skill is {percent(skill)}",
        figure=Figure(label="Brier skill", value=skill, style="percent", threshold=threshold, headline=True),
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


def _status(case: Case, skill: float, p_value: float) -> Status:
    sample = case.sample
    limits = case.limits
    enough_events = min(sample.effective_classes) >= limits["few_events"]
    status = case.judge(skill in limits["pass"], enough_events and p_value < limits["fail_alpha"])
    overstated_by_intent = case.config.conservative and sample.whole.gap.item() < 0
    if status == "fail" and overstated_by_intent and sample.auc.value > 0.5:
        return "warn"
    return status


def _summary(scored: calibration.Brier, parts: BrierDecomposition) -> str:
    return (
        f"The Brier score is {number(scored.score)} against {number(scored.uncertainty)} for a constant forecast, "
        f"a skill of {percent(scored.skill)}. "
        f"Miscalibration adds {number(parts.miscalibration)} to it "
        f"and discrimination takes off {number(parts.discrimination)}. "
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
    )
