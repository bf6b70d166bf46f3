"""How the score moves with each of the most important inputs."""

import math

from validator.batches.rows import MISSING
from validator.checks.base import NO_OUTCOME, Case, NotNeeded, Result, check
from validator.checks.model.probing import HOW_CHOSEN, curve_chart, on_rows, risk_units
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.summaries.model.probes import model_probes
from validator.text import decimal, named

DRAWN = 4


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
