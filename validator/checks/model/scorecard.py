"""A scorecard on its own bins, what shifts its mean, and whether each characteristic earns its place."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, broken, inconclusive, of_table, passes, warns
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, Values, column, series, table
from validator.models.given.model import model_of
from validator.results import Axis, Chart, Guide, Status, Subject
from validator.stats.basics import Z95, holm, ratio
from validator.stats.probes import relative_weights
from validator.summaries.scorecard import CardBins, card_bins, mean_points, point_slopes
from validator.text import Style, capital, decimal, interval, listing, named, plural

SHOWN = 12
WITHHELD = f"A dash marks a rate suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}"


@check(
    "scorecard_bins",
    "The scorecard's bins",
    area="model",
    order=2,
    needs=["scorecard"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[card_bins, mean_points],
    method="""Each bin's points, share of observations, {event} rate and contribution to its characteristic's stability
    index. The shift in the mean score since the reference sample is exactly the sum of the shifts in each
    characteristic's mean points. Shares of the total movement use absolute shifts. Missing values are shown separately,
    with the points of their bin.""",
)
def scorecard_bins(case: Case) -> Result:
    bins = case.sample[card_bins]
    size = plural(len(bins), "characteristic")
    reference = case.evidence.reference
    if reference is case.sample:
        return Result("info", f"The scorecard has {size}.", tables=[_bin_table(case, bins)])

    before, now = reference[mean_points], case.sample[mean_points]
    shifts = {name: round(now[name] - before[name], 9) for name in now}
    total = sum(shifts.values())
    ranked = sorted(shifts, key=lambda name: -abs(shifts[name]))
    movements = np.abs([shifts[name] for name in ranked])  # shifts may cancel, so their sum is no base for a share
    summary = f"The scorecard has {size}. Its mean is as in {named(reference.name)}."
    if round(total, 2):
        summary = (
            f"The scorecard has {size}. Its mean is {decimal(abs(total), 2)} points "
            f"{'higher' if total > 0 else 'lower'} than in {named(reference.name)}. "
            f"The largest contribution is from {named(ranked[0])}: {decimal(shifts[ranked[0]], 2)}."
        )
    shift_table = table(
        "shifts",
        "Each characteristic's contribution to the shift in the mean score",
        column("feature", "Characteristic", map(named, ranked)),
        column("before", f"Mean in {named(reference.name)}", [before[name] for name in ranked], "decimal2"),
        column("now", "Mean points", [now[name] for name in ranked], "decimal2"),
        column("shift", "Shift", [shifts[name] for name in ranked], "decimal2"),
        column("share", "Share of total movement", ratio(movements, movements.sum()), "percent"),
        appendix=True,
    )
    chart = Chart(
        name="shift",
        title="Shift in mean points, by characteristic",
        x=Axis(label=""),
        y=Axis(label=f"Points, against {named(reference.name)}"),
        categories=[named(name) for name in ranked[:SHOWN]],
        series=[series(range(len(ranked[:SHOWN])), [shifts[name] for name in ranked[:SHOWN]], kind="bars")],
        horizontal=True,
    )
    return Result(
        "info", summary, values={"shift": total}, tables=[shift_table, _bin_table(case, bins)], charts=[chart]
    )


def _bin_table(case: Case, bins: Mapping[str, CardBins]) -> Listing:
    def figures(key: str, title: str, field: str, style: Style) -> Values:
        """A column with no figure at all stays out of the document."""
        values = np.concatenate([getattr(one, field) for one in bins.values()])
        return column(key, "" if np.isnan(values).all() else title, values, style)

    return table(
        "bins",
        "The scorecard, bin by bin",
        column("feature", "Characteristic", [named(name) for name, one in bins.items() for _ in one.names]),
        column("bin", "Bin", [name for one in bins.values() for name in one.names]),
        figures("points", "Points", "points", "number"),
        figures("baseline_share", f"Share in {named(case.evidence.reference.name)}", "baseline_shares", "percent"),
        figures("share", "Share", "shares", "percent"),
        figures("psi", "CSI contribution", "drift", "decimal3"),
        figures("rate", f"{capital(case.words.event)} rate", "rates", "percent"),
        most_rows=sum(len(one.names) for one in bins.values()),
        note=WITHHELD if any(one.withholds_rates for one in bins.values()) else "",
        appendix=True,
    )


WEIGHT = Measure("weight", "the weight {}")
WEIGHT_RULE = Rule(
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
    method="""A logistic regression of the outcome on each characteristic's points. In a sound scorecard every point is
    worth the same, so the weight is each slope divided by their common value: 1 is as developed, 0 adds nothing, and
    below 0 misleads. The test for a weight below 1 is one-sided, and Holm-adjusted across characteristics.""",
    rule=WEIGHT_RULE,
)
def characteristics(case: Case) -> Result:
    weights = _weights(case)
    faded = [weight for weight in weights if broken(weight.status)]
    unproven = [weight for weight in weights if not broken(weight.status) and not weight.adds]
    summary = " ".join(map(_weight_sentence, faded[:3]))
    if not faded:
        lowest = weights[0]
        summary = (
            f"None of {plural(len(weights), 'characteristic')} has lost significant predictive power. The lowest "
            f"weight is {decimal(lowest.value, 2)}, for {named(lowest.feature)}."
        )
    if unproven:
        names = listing(named(weight.feature) for weight in unproven)
        verb = "adds" if len(unproven) == 1 else "add"
        summary += f" There are too few {case.words.events} to show what {names} {verb}."
    left_out = [named(name) for name in model_of(case.config).names if name not in case.sample[point_slopes].names]
    return Result(
        of_table([weight.status for weight in weights]),
        summary,
        brief=f"{named(faded[0].feature)} has lost predictive power" if faded else "",
        values={"lowest": weights[0].value, "faded": len(faded)},
        tables=[_weight_table(weights)],
        charts=[_weight_chart(weights[:SHOWN])],
        notes=[f"Not tested, as their points are nearly constant or collinear: {listing(left_out)}."]
        if left_out
        else [],
        concerns=list(map(_weight_concern, faded)),
    )


def _weights(case: Case) -> list[_Weight]:
    """Lowest first."""
    fitted = case.sample[point_slopes]
    relative = relative_weights(fitted.slopes, fitted.covariance)
    adjusted = holm(relative.p_below_one)
    weights = []
    for place, name in enumerate(fitted.names):
        value, margin = relative.values[place], Z95 * relative.errors[place]
        status = WEIGHT_RULE.status(case, weight=value, p=adjusted[place])
        weights.append(_Weight(name, value, value - margin, value + margin, adjusted[place], value > margin, status))
    return sorted(weights, key=lambda weight: round(weight.value, 6))


def _weight_sentence(weight: _Weight) -> str:
    limits = interval(weight.low, weight.high, 2)
    return (
        f"A point from {named(weight.feature)} is worth {decimal(weight.value, 2)} times an average point of the "
        f"scorecard{limits}."
    )


def _weight_concern(weight: _Weight) -> Concern:
    return Concern(
        Cause.FADED,
        f"The characteristic {named(weight.feature)} has lost predictive power",
        "Check whether its source or definition has changed. If not, reweight it or drop it at the next rebuild.",
        where=weight.feature,
        evidence=_weight_sentence(weight),
        subjects=[Subject(kind="feature", name=weight.feature)],
    )


def _weight_table(weights: Sequence[_Weight]) -> Listing:
    return table(
        "features",
        "Weight of each characteristic's points, lowest first",
        column("feature", "Characteristic", [named(weight.feature) for weight in weights]),
        column("weight", "Weight", [weight.value for weight in weights], "decimal2"),
        column("low", "95% from", [weight.low for weight in weights], "decimal2"),
        column("high", "to", [weight.high for weight in weights], "decimal2"),
        column("p_value", "p (below 1)", [weight.p_value for weight in weights], "p"),
        column("status", "Status", [weight.status for weight in weights], "status"),
        appendix=True,
    )


def _weight_chart(weights: Sequence[_Weight]) -> Chart:
    values, lows, highs = zip(*((weight.value, weight.low, weight.high) for weight in weights), strict=True)
    return Chart(
        name="weights",
        title="Weight of each characteristic's points",
        x=Axis(label=""),
        y=Axis(label="Weight, with 95% interval"),
        categories=[named(weight.feature) for weight in weights],
        series=[series(range(len(weights)), values, lows, highs, kind="points")],
        guides=[Guide(axis="y", value=1, label="As developed")],
        horizontal=True,
    )
