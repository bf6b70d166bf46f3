"""Whether the model's risk moves with each input in the direction that the business declared."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.model.probing import HOW_CHOSEN, curve_chart, on_rows, risk_units
from validator.checks.rule import Measure, Rule, passes, seen, warns
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.models.given.tables import written_number
from validator.results import Axis, Chart, Figure, Status, Subject
from validator.stats.probes import largest_reversal
from validator.summaries.model.probes import Curve, model_probes
from validator.text import capital, decimal, listing, named, number, plural

DRAWN = 4
RULE = Rule(
    [
        warns(seen("is_unscaled", "any reversal of points that have no scaling")),
        passes(Measure("reversal", "a reversal {}").within("pass")),
        warns(),
    ],
    thresholds={"pass": {"at_most": 0.1}},
)


class _Direction(NamedTuple):
    feature: str
    declared: str
    curve: Curve
    reversal: float
    between: str  # the values between which it is deepest
    status: Status


@check(
    "monotonicity",
    "Direction of each input",
    area="model",
    order=6,
    needs=["model", "directions"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The largest move in log-odds against the declared direction, from any point of an input's partial
    dependence to a later one. {HOW_CHOSEN} A scorecard is judged on its own points, without its missing and special
    bins.""",
    rule=RULE,
    scale=(0, 100),
)
def monotonicity(case: Case) -> Result:
    declared = {feature.column: feature.risk for feature in case.config.features if feature.risk}
    directions = sorted(_directions(case, declared), key=lambda one: -round(one.reversal, 9))
    if not directions:
        raise Undefined("no feature with a declared direction is an input of the model with values in an order")
    against = [one for one in directions if one.status != "pass"]
    basis = "By the scorecard's points" if model_of(case.config).card else on_rows(case)
    summary = f"{basis}, risk moves as declared with {listing(named(one.feature) for one in directions)}."
    if against:
        declared_directions = plural(len(directions), "declared direction")
        verb = "is" if len(against) == 1 else "are"
        evidence = " ".join(_evidence(case, one) for one in against[:3])
        summary = f"{basis}, {len(against)} of {declared_directions} {verb} broken. {evidence}"
    untested = [named(name) for name in declared if name not in (one.feature for one in directions)]
    return Result(
        directions[0].status,
        summary,
        brief=f"risk moves against the declared direction with {named(against[0].feature)}" if against else "",
        figure=Figure(label="Largest reversal", value=directions[0].reversal, threshold=str(case.limits["pass"])),
        values={"largest_reversal": directions[0].reversal},
        tables=[_table(case, directions)],
        charts=[_chart(case, one) for one in against[:DRAWN]],
        notes=[f"Not an input of the model with values in an order: {listing(untested)}."] if untested else [],
        concerns=[_concern(case, one) for one in against],
    )


def _directions(case: Case, declared: Mapping[str, str]) -> Iterator[_Direction]:
    for name, direction in declared.items():
        curve = _ordered_curve(case, name)
        if curve is None or len(curve.values) < 2 or np.isnan(curve.means).any():
            continue
        reversal, start, end = largest_reversal(curve.means if direction == "rises" else -curve.means)
        is_unscaled = reversal > 1e-9 and not model_of(case.config).scale.has_probability
        status = RULE.status(case, reversal=reversal, is_unscaled=is_unscaled)
        between = f"from {_quoted(curve.values[start])} to {_quoted(curve.values[end])}"
        yield _Direction(name, direction, curve, reversal, between if reversal > 1e-9 else "", status)


def _quoted(value: str | float) -> str:
    return f"“{value}”" if isinstance(value, str) else number(value)


def _ordered_curve(case: Case, name: str) -> Curve | None:
    model = model_of(case.config)
    if name not in model.names:
        return None
    if model.card:
        bins = model.card.characteristics[name].in_order().values()
        per_point = model.own_scale.log_odds_per_point if model.own_scale.has_probability else 1
        risks = model.own_scale.turn([one.points for one in bins]) * per_point
        return Curve([one.name for one in bins], risks - risks.min(initial=np.inf), np.nan)
    curve = case.sample[model_probes].curves[name]
    numbers = [written_number(str(value)) for value in curve.values]  # a category's levels may be numbers
    if None in numbers:
        return None
    values = np.array(numbers, float)
    return Curve(np.sort(values).tolist(), curve.means[values.argsort()], curve.if_missing)


def _evidence(case: Case, one: _Direction) -> str:
    should, does = ("rise", "falls") if one.declared == "rises" else ("fall", "rises")
    amount = f"{decimal(one.reversal, 2)} {risk_units(case).removesuffix(' of risk')}"
    return f"Risk should {should} with {named(one.feature)}, but {does} by {amount} {one.between}."


def _concern(case: Case, one: _Direction) -> Concern:
    return Concern(
        Cause.DIRECTION,
        f"Risk moves against the declared direction with {named(one.feature)}",
        "Have the owner justify the reversal, or constrain the input's direction when the model is next fitted.",
        where=one.feature,
        evidence=_evidence(case, one),
        subjects=[Subject(kind="feature", name=one.feature)],
    )


def _chart(case: Case, one: _Direction) -> Chart:
    should = "rise" if one.declared == "rises" else "fall"
    chart = curve_chart(case, one.feature, one.curve, f"Risk by {named(one.feature)}, which should {should}")
    if not model_of(case.config).card:
        return chart
    return chart.model_copy(update={"y": Axis(label=f"{capital(risk_units(case))} above the safest bin")})


def _table(case: Case, directions: Sequence[_Direction]) -> Listing:
    return table(
        "features",
        "Declared directions, largest reversal first",
        column("feature", "Input", [named(one.feature) for one in directions]),
        column("risk", "Risk", [one.declared for one in directions]),
        column("reversal", f"Reversal, {risk_units(case)}", [one.reversal for one in directions], "decimal2"),
        column("between", "Where" if directions[0].between else "", [one.between or None for one in directions]),
        column("status", "Status", [one.status for one in directions], "status"),
        appendix=True,
    )
