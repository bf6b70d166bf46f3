"""The model's answers to changed inputs: which ones matter, and how risk moves with each."""

import math

from validator.batches.rows import MISSING
from validator.checks.base import NO_OUTCOME, Case, NotNeeded, Result, check
from validator.checks.model.probing import HOW_CHOSEN, curve_chart, on_rows, risk_units
from validator.checks.tables import column, series, table
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.results import Axis, Chart
from validator.summaries.model.probes import model_probes
from validator.text import decimal, listing, named

MOST_RANKED = 12
DRAWN = 4


@check(
    "importance",
    "Importance of the inputs",
    area="model",
    order=4,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The AUC that is lost when each row takes one input's value from another row, over five seeded draws,
    or one past 50 inputs. Without outcomes, how far that moves the score. Inputs that are correlated hide each other.
    {HOW_CHOSEN}""",
)
def importance(case: Case) -> Result:
    probes = case.sample[model_probes]
    inputs = probes.importance
    has_auc = not math.isnan(probes.auc)
    moved = f"Mean move in {risk_units(case)}"
    figures = {name: one.auc_lost if has_auc else one.mean_move for name, one in inputs.items()}
    leading = listing(f"{named(name)} ({decimal(figures[name])})" for name in list(figures)[:3])
    effect = "costs most AUC" if has_auc else f"moves the {risk_units(case)} most"
    summary = f"{on_rows(case)}, shuffling an input {effect} for {leading}."
    if idle := [named(name) for name, one in inputs.items() if one.mean_move == 0]:
        summary += f" No score moves with {listing(idle)}."
    shown = list(figures)[:MOST_RANKED]
    chart = Chart(
        name="importance",
        title="Importance of each input",
        x=Axis(label=""),
        y=Axis(label="AUC lost when it is shuffled" if has_auc else moved),
        categories=list(map(named, shown)),
        series=[series(range(len(shown)), [figures[name] for name in shown], kind="bars")],
        horizontal=True,
    )
    listed = table(
        "features",
        "Importance of each input",
        column("feature", "Input", map(named, inputs)),
        column("auc_lost", "AUC lost", [one.auc_lost for one in inputs.values()], "decimal4"),
        column("mean_move", moved, [one.mean_move for one in inputs.values()], "decimal3"),
        most_rows=0,
    )
    return Result("info", summary, values={"rows": probes.rows, "auc": probes.auc}, tables=[listed], charts=[chart])


@check(
    "partial_dependence",
    "Partial dependence",
    area="model",
    order=5,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The mean log-odds when every row is given one value of an input: a round number near its 5th, 15th, ...
    95th percentile, each of its ten commonest levels, and missing. The 20 most important inputs are probed.
    {HOW_CHOSEN}""",
)
def partial_dependence(case: Case) -> Result:
    if model_of(case.config).card:
        raise NotNeeded("a scorecard's points show how it depends on each input")
    curves = {name: curve for name, curve in case.sample[model_probes].curves.items() if len(curve.values) > 1}
    spans = {name: float(curve.means.max() - curve.means.min()) for name, curve in curves.items()}
    spans = {name: span for name, span in spans.items() if not math.isnan(span)}
    if not spans:
        raise Undefined("no input has two values that enough rows hold")
    widest = max(spans, key=lambda name: round(spans[name], 9))
    points = [
        (name, value, mean)
        for name, curve in curves.items()
        for value, mean in zip([*curve.values, MISSING], [*curve.means, curve.if_missing], strict=True)
    ]
    listed = table(
        "curves",
        "Partial dependence",
        column("feature", "Input", [named(name) for name, _, _ in points]),
        column("value", "Value", [value for _, value, _ in points]),
        column("mean", f"Mean {risk_units(case)}", [mean for _, _, mean in points], "decimal3"),
        most_rows=0,
    )
    return Result(
        "info",
        f"{on_rows(case)}, the widest range is for {named(widest)}: {decimal(spans[widest], 2)} {risk_units(case)}.",
        tables=[listed],
        charts=[curve_chart(case, name, curves[name], f"Dependence on {named(name)}") for name in list(spans)[:DRAWN]],
        appendix=True,
    )
