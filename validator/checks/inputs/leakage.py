"""Whether a feature predicts the outcome so well alone that it may have been recorded after it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.results import Figure, Subject
from validator.stats.breakdowns import auc_of_bins
from validator.stats.stability import divergence
from validator.summaries.features import feature_bins
from validator.text import named


@dataclass(frozen=True)
class _FeatureAuc:
    name: str
    value: float
    low: float  # the lower 95% limit, or the value where it has no interval


@check(
    "leakage",
    "Likely leakage",
    area="inputs",
    order=4,
    needs=["features"],
    scope="deciding",
    summaries=[feature_bins],
    method="""An input known before the outcome seldom predicts it almost alone. Each feature's AUC is taken with its
    bins, the missing one included, ranked by {event} rate. Ranking on the same rows flatters a feature where {events}
    are few, so the lower end of its 95% interval is what is judged.""",
    rule="Pass: for every feature alone, the lower limit of the AUC is {pass}. Never fails.",
    thresholds={"pass": {"below": 0.88}, "least_events": 10},
)
def leakage(case: Case) -> Result:
    case.sample.need_both_classes()
    least_events = case.limits["least_events"]
    if min(case.sample.effective_classes) < least_events:
        raise Undefined(f"with fewer than {least_events:g} of a class, noise looks like leakage")
    rule = case.limits["pass"]
    features = [_alone(case, name) for name in case.sample.features]
    features.sort(key=lambda feature: -round(feature.value, 12))
    suspects = [feature for feature in features if feature.low not in rule]
    strongest = (suspects or features)[0]
    best_limit = max(feature.low for feature in features)
    return Result(
        case.judge(not suspects),
        _summary(strongest, suspect=bool(suspects)),
        brief=f"the input {named(strongest.name)} may leak the outcome" if suspects else "",
        figure=Figure(label="Best lower limit of AUC alone", value=best_limit, threshold=str(rule)),
        values={"largest": strongest.value, "suspects": len(suspects)},
        tables=[_table(features)],
        concerns=[_concern(feature) for feature in suspects],
    )


def _alone(case: Case, name: str) -> _FeatureAuc:
    """The feature's AUC with its bins ranked by their weight of evidence in this sample."""
    feature = case.sample.features[name]
    bins = (feature.unjoined or feature).outcomes
    weights = divergence(bins.events, bins.others, case.sample.effective_classes).log_ratio
    alone = auc_of_bins(bins, weights).inflated(case.sample.effects.auc)
    low, _ = alone.interval
    return _FeatureAuc(name, alone.value, np.fmin(low, alone.value))


def _summary(strongest: _FeatureAuc, suspect: bool) -> str:
    strength = f"an AUC of {strongest.value:.3f} alone (lower limit {strongest.low:.3f})"
    verdict = "so high that it may leak the outcome" if suspect else "no sign that it leaks the outcome"
    return f"The strongest single feature is {named(strongest.name)}, with {strength}: {verdict}."


def _table(features: Sequence[_FeatureAuc]) -> Listing:
    return table(
        "features",
        "AUC of each feature alone",
        column("feature", "Feature", [feature.name for feature in features]),
        column("auc", "AUC", [feature.value for feature in features], "decimal3"),
        column("auc_low", "Lower limit", [feature.low for feature in features], "decimal3"),
        most_rows=0,
    )


def _concern(feature: _FeatureAuc) -> Concern:
    return Concern(
        Cause.LEAKAGE,
        f"The input {named(feature.name)} may leak the outcome",
        "Confirm that it was recorded before the outcome window began. If not, rebuild the model without it.",
        where=named(feature.name),
        evidence=f"Alone, {named(feature.name)} has an AUC of {feature.value:.3f}.",
        subjects=[Subject(kind="feature", name=feature.name)],
    )
