import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.ranking import DIAGONAL, roc, share_axis
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.basics import holm
from validator.stats.discrimination import auc
from validator.summaries.challengers import model_comparison
from validator.text import capital, count, decimal, interval, listing, number, p_is, sentence

DRAWN = 4  # curves


@check(
    "challenger",
    "Challenger models",
    area="challenger",
    needs=["challenger"],
    summaries=[model_comparison],
    method="""All models are compared on the rows that have every score. AUCs are compared by DeLong's paired test,
    two-sided, and Brier scores by the paired difference of squared errors. With several challengers, Holm's
    adjustment applies. The best model counts as really better only when it beats every other significantly.""",
    rule="Warn: a challenger's AUC is higher by {margin:g} or more, with p under {alpha:g}. Never fails.",
    thresholds={"alpha": 0.05, "margin": 0.01},
)
def challenger(case: Case) -> Result:
    sample, limits, w = case.sample, case.limits, case.words
    comparison = sample[model_comparison]
    assert comparison is not None
    names = [tally.scale.score.column for tally in comparison.tallies]
    aucs = [auc(tally.runs).inflated(sample.effects.auc) for tally in comparison.tallies]
    areas, rivals = [one.value for one in aucs], range(1, len(names))
    ahead = [comparison.auc.difference(0, k) for k in rivals]
    briers = [comparison.brier.difference(0, k) for k in rivals]
    brier_p = [one.p_value if math.isfinite(one.value) else math.nan for one in briers]
    adjusted = holm([one.p_value for one in ahead])
    order = sorted(range(len(names)), key=lambda k: -areas[k])
    best, top = order[0], next(k for k in order if k)
    against_best = holm([comparison.auc.difference(best, k).p_value for k in order[1:]])
    level = [names[k] for k, p in zip(order[1:], against_best, strict=True) if p >= limits["alpha"]]
    better = [names[k] for k in rivals if -ahead[k - 1].value >= limits["margin"] and adjusted[k - 1] < limits["alpha"]]

    lead = ahead[top - 1]
    summary = (
        f"On {count(aucs[0].n)} observations, "
        f"{names[0]} has an AUC of {areas[0]:.3f} and {names[top]} {areas[top]:.3f}: "
        f"a difference of {decimal(lead.value)}{interval(*lead.interval)}, {p_is(adjusted[top - 1])}. "
    )
    if math.isfinite(briers[top - 1].value):
        summary += (
            f"Their Brier scores are {number(comparison.brier.values[0])} and {number(comparison.brier.values[top])}, "
            f"{p_is(brier_p[top - 1])}. "
        )
    ranked = f"the model {names[best]} ranks best, " + (
        f"but cannot be told from {listing(level, 3)}" if level else "and significantly so"
    )
    action = "Weigh replacing the model, taking stability, explainability and the cost of change into account."
    return Result(
        case.judge(not better),
        summary + sentence(ranked),
        brief=ranked,
        figure=Figure(
            label="AUC less the best challenger's",
            value=lead.value,
            threshold=f"above −{limits['margin']:g}, or chance",
        ),
        values={
            "auc": areas[0],
            "challenger": names[top],
            "challenger_auc": areas[top],
            "difference": lead.value,
            "low": lead.interval[0],
            "high": lead.interval[1],
            "z": lead.z,
            "p_value": lead.p_value,
            "brier_difference": briers[top - 1].value,
            "brier_p": brier_p[top - 1],
            "observations": aucs[0].n,
            "best": names[best],
            "best_is_better": not level,
        },
        notes=[
            f"The challenger {names[k]} has an AUC under 0.5: its direction may be declared wrongly."
            for k in rivals
            if areas[k] < 0.5
        ],
        tables=[
            table(
                "models",
                "Models ranked by AUC",
                column("rank", "Rank", np.argsort(order) + 1),
                column("model", "Model", names),
                column("role", "Role", ["under review", *["challenger"] * len(rivals)]),
                column("auc", "AUC", areas, "decimal3"),
                column("difference", "AUC gain", [None, *(-one.value for one in ahead)], "decimal3"),
                column("z", "", [None, *(one.z for one in ahead)]),
                column("p_value", "Adjusted p", [None, *adjusted], "p"),
                column("brier", "Brier", comparison.brier.values, "decimal4"),
                column("brier_difference", "Brier gain", [None, *(one.value for one in briers)], "decimal4"),
                column("brier_p", "p", [None, *brier_p], "p"),
                order=order,
                note="A gain is the challenger's advantage over the model under review.",
            )
        ],
        charts=[
            Chart(
                name="challenger_roc",
                title="ROC curves of the models",
                x=share_axis(f"{capital(w.non_events)} flagged"),
                y=share_axis(f"{capital(w.events)} flagged"),
                series=[
                    *(roc(comparison.tallies[k], names[k]) for k in [0, *[k for k in order if k][: DRAWN - 1]]),
                    DIAGONAL,
                ],
            ),
            Chart(
                name="challenger_auc",
                title="AUC of each model, with 95% intervals",
                x=Axis(label=""),
                y=Axis(label="AUC"),
                categories=[names[k] for k in order],
                series=[
                    series(
                        range(len(order)), *np.array([(areas[k], *aucs[k].interval) for k in order]).T, kind="points"
                    )
                ],
                horizontal=True,
                note="The paired test decides, not the overlap of these intervals.",
            ),
        ],
        concerns=[Concern(Cause.CHALLENGER, f"The challenger {listing(better, 2)} ranks better", action)],
    )
