"""How much the model leans on each input."""

import math

from validator.checks.base import NO_OUTCOME, Case, Result, check
from validator.checks.model.probing import HOW_CHOSEN, on_rows, risk_units
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart
from validator.summaries.model.probes import model_probes
from validator.text import decimal, listing, named

SHOWN = 12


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
    shown = list(figures)[:SHOWN]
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
