import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import probability_axis
from validator.checks.tables import series
from validator.results import Chart, Figure
from validator.stats import calibration
from validator.stats.basics import normal_above
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, percent

MOST_STEPS = 120  # drawn


@check(
    "brier",
    "Brier score and log loss",
    area="calibration",
    order=5,
    summaries=[score_tally],
    method="""The Brier score is the mean squared gap between outcome and {probability}. Skill is the share by which
    it beats always forecasting the sample's own {event} rate. An isotonic regression of the outcome on the
    {probability} gives the reliability curve, and splits the score exactly into miscalibration − discrimination +
    uncertainty. Log loss is in natural logarithms; for it, probabilities of 0 and 1 are moved in by 10⁻¹².""",
    rule="""Pass: skill is {pass}. Fail: the score is worse than the constant forecast, with p under {fail_alpha:g}
    and at least {few_events:g} {events}.""",
    thresholds={"pass": {"above": 0.0}, "fail_alpha": 0.01, "few_events": 100},
    scale=(-1, 1),
)
def brier(case: Case) -> Result:
    sample, limits, w = case.sample, case.limits, case.words
    tally, runs = sample.tally, sample.tally.runs
    found = calibration.brier(tally.forecasts, sample.n, sample.events / sample.n)
    values = {"brier": found.score, "log_loss": found.log_loss}
    if not found.uncertainty:
        return Result(
            "not_assessed",
            f"The Brier score is {number(found.score)}, but with one class only it has no benchmark.",
            values=values,
        )
    starts = calibration.isotonic_starts(runs.events, runs.events + runs.others)
    events = np.add.reduceat(runs.events, starts)
    n = np.add.reduceat(runs.events + runs.others, starts)
    recalibrated = float(events @ (1 - events / n)) / sample.n
    miscalibration, discrimination = found.score - recalibrated, found.uncertainty - recalibrated
    se = math.sqrt(found.variance * sample.effects.level)
    worse = normal_above((found.score - found.uncertainty) / se) if se else float(found.skill >= 0)
    enough = min(sample.effective_classes) >= limits["few_events"]
    status = case.judge(found.skill in limits["pass"], enough and worse < limits["fail_alpha"])
    if status == "fail" and case.config.conservative and sample.whole.gap[0] < 0 and sample.auc.value > 0.5:
        status = "warn"

    cuts = tally.scale.probability(tally.pooled.quantiles(200))
    floors = tally.scale.probability(runs.score[starts])
    x = np.unique(np.clip(np.r_[floors[:: len(floors) // MOST_STEPS + 1], cuts[-2]], cuts[1], cuts[-2]))
    y, typical = (events / n)[np.searchsorted(floors, x, side="right") - 1], cuts[10::20]
    return Result(
        status,
        f"The Brier score is {number(found.score)} against {number(found.uncertainty)} for a constant forecast, "
        "a skill of "
        f"{percent(found.skill)}. Miscalibration adds {number(miscalibration)} to it and discrimination takes off "
        f"{number(discrimination)}. Log loss is {decimal(found.log_loss, 4)}.",
        brief=f"Brier skill is {percent(found.skill)}",
        figure=Figure(
            label="Brier skill", value=found.skill, style="percent", threshold=f"{limits['pass']:%}", headline=True
        ),
        values={
            **values,
            "skill": found.skill,
            "miscalibration": miscalibration,
            "discrimination": discrimination,
            "uncertainty": found.uncertainty,
            "p_value": worse,
        },
        charts=[
            Chart(
                name="reliability",
                title="Isotonic reliability curve",
                x=probability_axis(capital(w.probability), typical),
                y=probability_axis(f"Observed {w.event} rate", typical),
                series=[series(x, y, kind="step"), series(x[[0, -1]], x[[0, -1]], label="Perfect", kind="reference")],
                note="The outer 0.5% of scores at each end is not drawn.",
            )
        ],
        concerns=[
            Concern(
                Cause.BRIER,
                f"The {w.probability} forecasts no better than a constant",
                "Recalibrate, and do not rely on single probabilities until the model shows skill.",
                minor=True,
            )
        ],
    )
