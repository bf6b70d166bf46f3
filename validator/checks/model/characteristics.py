"""Whether each of a scorecard's characteristics still earns its place."""

from collections.abc import Sequence
from typing import NamedTuple

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, inconclusive, passes, warns
from validator.checks.statuses import broken, of_table
from validator.checks.tables import Listing, column, series, table
from validator.models.given.model import model_of
from validator.results import Axis, Chart, Guide, Status, Subject
from validator.stats.basics import Z95, holm
from validator.stats.probes import relative_weights
from validator.summaries.model.points import point_slopes
from validator.text import decimal, interval, listing, named, plural

SHOWN = 12
WEIGHT = Measure("weight", "a weight {}")
RULE = Rule(
    [passes(WEIGHT.within("pass")), warns(ADJUSTED_P.under("alpha")), inconclusive()],
    thresholds={"pass": {"at_least": 0.5}, "alpha": 0.01},
)


class _Weight(NamedTuple):
    feature: str
    value: float
    low: float
    high: float
    p_value: float  # that it is under 1, after Holm's adjustment
    adds: bool  # it is shown to be above 0
    status: Status


@check(
    "characteristics",
    "Each characteristic's weight",
    area="model",
    order=3,
    needs=["scorecard"],
    scope="deciding",
    summaries=[point_slopes],
    method="""A logistic regression of the outcome on each characteristic's points. In a sound scorecard a point is
    worth the same whichever characteristic gives it, so each slope is divided by their common value. A weight of 1 is
    as built, 0 adds nothing to the others, and less than 0 misleads. The test that a weight is under 1 is one-sided,
    with Holm's adjustment across characteristics.""",
    rule=RULE,
)
def characteristics(case: Case) -> Result:
    weights = _weights(case)
    faded = [weight for weight in weights if broken(weight.status)]
    unproven = [weight for weight in weights if not broken(weight.status) and not weight.adds]
    summary = " ".join(map(_evidence, faded[:3]))
    if not faded:
        lowest = weights[0]
        summary = (
            f"None of {plural(len(weights), 'characteristic')} is shown to have faded. "
            f"The lowest weight is {decimal(lowest.value, 2)}, for {named(lowest.feature)}."
        )
    if unproven:
        names = listing(named(weight.feature) for weight in unproven)
        verb = "adds" if len(unproven) == 1 else "add"
        summary += f" There are too few {case.words.events} to show what {names} {verb}."
    left_out = [named(name) for name in model_of(case.config).names if name not in case.sample[point_slopes].names]
    return Result(
        of_table([weight.status for weight in weights]),
        summary,
        brief=f"{named(faded[0].feature)} no longer earns its points" if faded else "",
        values={"lowest": weights[0].value, "faded": len(faded)},
        tables=[_table(weights)],
        charts=[_chart(weights[:SHOWN])],
        notes=[f"Not tested, as their points hardly vary or repeat others': {listing(left_out)}."] if left_out else [],
        concerns=list(map(_concern, faded)),
    )


def _weights(case: Case) -> list[_Weight]:
    """Lowest first."""
    fitted = case.sample[point_slopes]
    relative = relative_weights(fitted.slopes, fitted.covariance)
    adjusted = holm(relative.p_below_one)
    weights = []
    for place, name in enumerate(fitted.names):
        value, margin = relative.values[place], Z95 * relative.errors[place]
        status = RULE.status(case, weight=value, p=adjusted[place])
        weights.append(_Weight(name, value, value - margin, value + margin, adjusted[place], value > margin, status))
    return sorted(weights, key=lambda weight: round(weight.value, 6))


def _evidence(weight: _Weight) -> str:
    limits = interval(weight.low, weight.high, 2)
    return (
        f"A point from {named(weight.feature)} is worth {decimal(weight.value, 2)} of one from the whole card{limits}."
    )


def _concern(weight: _Weight) -> Concern:
    return Concern(
        Cause.FADED,
        f"The characteristic {named(weight.feature)} no longer earns its points",
        "Check whether its source or definition has changed. If not, reweight it or drop it at the next rebuild.",
        where=weight.feature,
        evidence=_evidence(weight),
        subjects=[Subject(kind="feature", name=weight.feature)],
    )


def _table(weights: Sequence[_Weight]) -> Listing:
    return table(
        "features",
        "Weight of each characteristic's points, lowest first",
        column("feature", "Characteristic", [named(weight.feature) for weight in weights]),
        column("weight", "Weight", [weight.value for weight in weights], "decimal2"),
        column("low", "95% from", [weight.low for weight in weights], "decimal2"),
        column("high", "to", [weight.high for weight in weights], "decimal2"),
        column("p_value", "p, under 1", [weight.p_value for weight in weights], "p"),
        column("status", "Status", [weight.status for weight in weights], "status"),
        appendix=True,
    )


def _chart(weights: Sequence[_Weight]) -> Chart:
    values, lows, highs = zip(*((weight.value, weight.low, weight.high) for weight in weights), strict=True)
    return Chart(
        name="weights",
        title="Weight of each characteristic's points",
        x=Axis(label=""),
        y=Axis(label="Weight, with 95% interval"),
        categories=[named(weight.feature) for weight in weights],
        series=[series(range(len(weights)), values, lows, highs, kind="points")],
        guides=[Guide(axis="y", value=1, label="As built")],
        horizontal=True,
    )
