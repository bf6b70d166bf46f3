import math

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.tables import Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure, Guide
from validator.stats.basics import Floats
from validator.stats.classification import Confusion, cheapest_cutoff
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally
from validator.text import capital, count, interval, number, percent

RATES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
}
RATIOS = {"odds_ratio": "Odds ratio", "risk_ratio": "Risk ratio"}


def _confusion(sample: SampleSummaries, risks: Floats) -> Confusion:
    tp, fp = sample.tally.beyond(risks)
    weights = (float(weight[0]) * sample.effects.auc for weight in sample.whole.class_weights())
    return Confusion(tp, fp, sample.tally.events.total - tp, sample.tally.others.total - fp, *weights)


def _cutoffs(case: Case) -> dict[float, str]:
    """Each cut-off as a risk, with where it comes from."""
    scale, peak = case.sample.tally.scale, case.sample.ks.score
    if case.config.cutoffs:
        return dict.fromkeys(scale.turn(case.config.cutoffs).tolist(), "given")
    half = {scale.risk_at(0.5): "even odds"} if scale.has_probability else {}
    if not half and math.isnan(peak):
        raise Undefined("no cut-off is given, and the KS curve has no peak to take one from")
    return half | ({} if math.isnan(peak) else {peak: "KS peak"})


def _tables(case: Case, risks: Floats, origins: list[str], found: Confusion) -> list[Listing]:
    w, cutoffs = case.words, case.sample.tally.scale.turn(risks)
    ratios, twice = found.ratios(), np.repeat(cutoffs, 2)

    def paired(first: Floats, second: Floats) -> Floats:
        return np.stack([first, second], axis=1).ravel()

    def both(pattern: str) -> Floats:
        return paired(*(ratios[pattern.format(name)] for name in RATIOS))

    return [
        table(
            "confusion",
            "Confusion matrix at each cut-off",
            column("cutoff", "Cut-off", twice, "number"),
            column("actual", "Actual", [capital(w.event), capital(w.non_event)] * len(risks)),
            column("predicted_event", f"Predicted {w.event}", paired(found.tp, found.fp), "count"),
            column("predicted_cell", " ", ["TP", "FP"] * len(risks)),
            column("predicted_non_event", f"Predicted {w.non_event}", paired(found.fn, found.tn), "count"),
            column("other_cell", " ", ["FN", "TN"] * len(risks)),
            column("total", "Total", paired(found.tp + found.fn, found.fp + found.tn), "count"),
        ),
        table(
            "cutoffs",
            "Rates at each cut-off",
            column("cutoff", "Cut-off", cutoffs, "number"),
            column("origin", "Origin", origins),
            *(column(name, "", getattr(found, name)) for name in ("tp", "fp", "tn", "fn")),
            *(column(name, RATES[name], values, "percent") for name, values in found.rates().items()),
            *(column(name, "", values) for name, values in ratios.items()),
            note="Sensitivity is also called recall.",
        ),
        table(
            "ratios",
            "Odds ratio and risk ratio, with 95% limits",
            column("cutoff", "Cut-off", twice, "number"),
            column("measure", "Measure", list(RATIOS.values()) * len(risks)),
            column("value", "Value", both("{}"), "decimal2"),
            column("low", "Lower", both("{}_low"), "decimal2"),
            column("high", "Upper", both("{}_high"), "decimal2"),
            column("log", "Log", both("log_{}"), "decimal3"),
            column("log_low", "Log lower", both("log_{}_low"), "decimal3"),
            column("log_high", "Log upper", both("log_{}_high"), "decimal3"),
            note=(
                "The risk ratio is sensitivity over the false-positive rate. "
                "A dash marks what an empty cell leaves undefined."
            ),
        ),
    ]


def _best(case: Case) -> tuple[dict[str, float], dict[str, float], list[str]]:
    """The best cut-offs as risks by name, their figures, and sentences about them."""
    sample, costs, turn = case.sample, case.config.costs, case.sample.tally.scale.turn
    best, index = {"Youden": sample.ks.score}, sample.ks.value / 100
    values = {"youden_cutoff": turn(sample.ks.score), "youden_index": index}
    notes = ["Youden's index is positive at no cut-off."]
    if index:
        notes = [f"Youden's index is greatest, at {index:.3f}, at a cut-off of {number(values['youden_cutoff'])}."]
    if costs:
        best["Least cost"] = risk = cheapest_cutoff(sample.tally.runs, costs.false_negative, costs.false_positive)
        cheapest = _confusion(sample, np.array([risk]))
        cost = float(cheapest.fn[0] * costs.false_negative + cheapest.fp[0] * costs.false_positive) / sample.n
        values |= {"cost_cutoff": turn(risk), "cost_per_observation": cost}
        where = f"at a cut-off of {number(turn(risk))}" if cheapest.tp[0] else "when nobody is flagged"
        notes.append(
            f"With a missed {case.words.event} costing {number(costs.false_negative)} and a false alarm "
            f"{number(costs.false_positive)}, the cost is least, at {number(cost)} an observation, {where}."
        )
    return best, values, [*notes, "A cut-off chosen on this sample looks better here than it will on new data."]


@check(
    "classification",
    "Classification at cut-offs",
    area="classification",
    summaries=[score_tally],
    method="""An observation is a predicted {event} when its score is at the cut-off or on its riskier side. With no
    cut-off given, a probability of 0.5 and the KS peak are shown. The odds ratio is (TP × TN) ÷ (FP × FN) and the
    risk ratio is sensitivity ÷ (1 − specificity), each with Wald limits on the log scale. Youden's index is
    sensitivity + specificity − 1. Accuracy carries no verdict, as predicting no {events} at all scores well when they
    are rare.""",
)
def classification(case: Case) -> Result:
    sample, w = case.sample, case.words
    scale, cutoffs = sample.tally.scale, _cutoffs(case)
    risks = np.array(list(cutoffs))
    found = _confusion(sample, risks)
    rates, ratios = found.rates(), found.ratios()
    k = int(np.argmax(found.tp + found.fp > 0)) if not case.config.cutoffs else 0  # 0.5 may flag nobody
    at = f"a cut-off of {number(scale.turn(risks[k]))}"
    summary = (
        f"At {at}, {count(found.tp[k])} of {case.events(sample.events)} are flagged (sensitivity "
        f"{percent(rates['sensitivity'][k])}) "
        f"along with {count(found.fp[k])} {w.non_events} (specificity {percent(rates['specificity'][k])}); "
        f"{percent(rates['accuracy'][k])} of observations are classified correctly."
    )
    if ratios["odds_ratio"][k] > 0:
        odds, low, high = (ratios[f"odds_ratio{end}"][k] for end in ("", "_low", "_high"))
        summary += (
            f" The odds ratio is {odds:,.2f}{interval(low, high, 2)} and the risk ratio {ratios['risk_ratio'][k]:,.2f}."
        )

    best, values, notes = _best(case)
    top = max([sample.tally.pooled.quantiles(100)[-2], *filter(math.isfinite, best.values())])
    grid = sample.tally.landmarks(50)[::-1]
    grid = grid[grid <= top] if len(grid) > 60 else grid  # beyond it, next to nobody is flagged
    curves = _confusion(sample, grid).rates()
    return Result(
        "info",
        summary,
        brief=(
            f"at {at}, "
            f"sensitivity is {percent(rates['sensitivity'][k])} and specificity {percent(rates['specificity'][k])}"
        ),
        figure=Figure(label="Accuracy", value=rates["accuracy"][k], style="percent"),
        values=values,
        notes=[" ".join(notes)],
        tables=_tables(case, risks, list(cutoffs.values()), found),
        charts=[
            Chart(
                name="cutoffs",
                title="Rates across all cut-offs",
                x=Axis(label="Cut-off"),
                y=Axis(label="Rate", percent=True, low=0, high=1),
                series=[series(scale.turn(grid), curves[name], label=label) for name, label in RATES.items()],
                guides=[
                    Guide(axis="x", value=scale.turn(risk), label=name)
                    for name, risk in best.items()
                    if math.isfinite(risk)
                ],
                wide=True,
            )
        ],
    )
