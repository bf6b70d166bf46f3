"""How much each feature alone says about the outcome, and whether it says so much that it may leak it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import limit_rule, worst
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure, Status, Subject
from validator.stats.discrimination import auc_of_bins
from validator.stats.stability import Divergence, divergence
from validator.stats.sums import ClassCounts
from validator.summaries.evidence import SampleSummaries
from validator.summaries.features import BinnedFeature, feature_bins
from validator.text import capital, listing, named, plural

SHOWN = 12
NEGLIGIBLE = 0.02
STRENGTHS = {0.5: "very strong", 0.3: "strong", 0.1: "medium", NEGLIGIBLE: "weak", 0.0: "negligible"}
LEAST_EVENTS = 10
LEAKAGE_RULE = limit_rule("the 95% lower bound of every input's univariate AUC {}", {"below": 0.88})


@dataclass(frozen=True)
class _Information:
    """Each feature's weights of evidence and information value, in one sample."""

    sample: str
    features: Mapping[str, Divergence]


@check(
    "information_value",
    "Weight of evidence and information value",
    area="inputs",
    order=3,
    needs=["features"],
    scope="deciding",
    summaries=[feature_bins],
    method="""On bins fixed in development, weight of evidence (WoE) is ln(share of {non_events} ÷ share of {events}),
    so a positive value is safer than average. Information value is Σ (difference in shares × WoE). An empty cell is
    given half an observation. By convention, under 0.02 is negligible, under 0.1 weak, under 0.3 medium and under 0.5
    strong. Noise alone gives about (bins − 1) × (1 ÷ {events} + 1 ÷ {non_events}).""",
)
def information_value(case: Case) -> Result:
    case.sample.need_both_classes()
    reference = case.evidence.reference
    compared = reference is not case.sample and all(reference.effective_classes)
    now = _information(case.sample)
    before = _reference_information(case.sample, reference) if compared else now
    values = {name: evidence.value for name, evidence in now.features.items()}
    ranked = sorted(values, key=lambda name: -round(values[name], 12))
    largest = max(values.values())
    drawn = [before, now] if compared else [now]
    return Result(
        "info",
        _summary(ranked, values),
        brief=f"the strongest input is {named(ranked[0])} (information value {largest:.2f})",
        figure=Figure(label="Largest information value", value=largest),
        values={"largest": largest},
        notes=[_joined_note(case)],
        tables=[_feature_table(ranked, before, now), _bin_table(case, before, now), _level_table(case)],
        charts=[_value_chart(ranked[:SHOWN], drawn), _weight_chart(case, ranked[0], drawn)],
        appendix=True,
    )


def _information(sample: SampleSummaries) -> _Information:
    return _Information(named(sample.name), {name: _evidence(sample, name) for name in sample.features})


def _reference_information(sample: SampleSummaries, reference: SampleSummaries) -> _Information:
    features = {name: _reference_evidence(sample, reference, name) for name in sample.features}
    return _Information(named(reference.name), features)


def _joined_note(case: Case) -> str:
    joined = listing((named(name) for name, feature in case.sample.features.items() if feature.unjoined), 4)
    if not joined:
        return ""
    return (
        f"Bins of {joined} are merged for confidentiality. The information value is that of the original bins. "
        f"{SHOWN_WITHOUT_PRIVACY}"
    )


def _occupied_bins(case: Case, feature: str) -> list[int]:
    return np.flatnonzero(case.sample.features[feature].counts).tolist()


def _strength(value: float) -> str:
    return next(word for floor, word in STRENGTHS.items() if value >= floor)


def _summary(ranked: Sequence[str], values: Mapping[str, float]) -> str:
    strongest = listing(f"{named(name)} ({values[name]:.2f})" for name in ranked[:3])
    negligible = listing(named(name) for name in ranked if values[name] < NEGLIGIBLE) or "none"
    return (
        f"The most informative of {plural(len(ranked), 'input')}: {strongest}. "
        f"Negligible (under {NEGLIGIBLE}): {negligible}."
    )


def _feature_table(ranked: Sequence[str], before: _Information, now: _Information) -> Listing:
    features = [now.features[name] for name in ranked]
    before_title = "" if before is now else f"In {before.sample}"
    return table(
        "features",
        "Information value, strongest first",
        column("feature", "Input", map(named, ranked)),
        column("development_iv", before_title, [before.features[name].value for name in ranked], "decimal3"),
        column("iv", f"In {now.sample}", [feature.value for feature in features], "decimal3"),
        column(
            "noise", "Expected from noise", [(feature.bins - 1) * feature.noise for feature in features], "decimal3"
        ),
        column("strength", "Strength", [_strength(feature.value) for feature in features]),
        most_rows=SHOWN,
    )


def _bin_table(case: Case, before: _Information, now: _Information) -> Listing:
    features = case.sample.features
    bins = [(name, place) for name in features for place in _occupied_bins(case, name)]
    counts = ClassCounts.chain([features[name].outcomes[place] for name, place in bins])

    def weights_in(information: _Information) -> list[float]:
        return [information.features[name].log_ratio[place] for name, place in bins]

    return table(
        "bins",
        "Weight of evidence by input and bin",
        column("feature", "Input", [name for name, _ in bins]),
        column("bin", "Bin", [features[name].labels[place] for name, place in bins]),
        column("n", "Count", counts.n, "count"),
        column("events", capital(case.words.events), counts.events, "count"),
        column("rate", f"{capital(case.words.event)} rate", counts.rate, "percent"),
        column("woe", "WoE", weights_in(now), "decimal3"),
        column("development_woe", f"WoE in {case.evidence.reference.name}", weights_in(before), "decimal3"),
        column("iv", "Contribution", [now.features[name].terms[place] for name, place in bins], "decimal4"),
        most_rows=0,
    )


def _level_table(case: Case) -> Listing:
    by_level = {
        (name, level): counts
        for name, feature in case.sample.features.items()
        for level, counts in sorted(feature.levels.items())
    }
    return table(
        "levels",
        "Every level of each category",
        column("feature", "Input", [name for name, _ in by_level]),
        column("level", "Level", [level for _, level in by_level]),
        column("n", "Count", [counts.n for counts in by_level.values()], "count"),
        column("events", capital(case.words.events), [counts.events for counts in by_level.values()], "count"),
        most_rows=0,
    )


def _value_chart(names: Sequence[str], drawn: Sequence[_Information]) -> Chart:
    bars = []
    for information in drawn:
        values = [information.features[name].value for name in names]
        bars.append(series(range(len(names)), values, label=information.sample, kind="bars"))
    return Chart(
        name="information",
        title="Information value by input",
        x=Axis(label=""),
        y=Axis(label="Information value", low=0),
        categories=list(map(named, names)),
        series=bars,
        horizontal=True,
    )


def _weight_chart(case: Case, name: str, drawn: Sequence[_Information]) -> Chart:
    bins = _occupied_bins(case, name)
    return Chart(
        name="woe",
        title=f"Weight of evidence of {named(name)}",
        x=Axis(label=""),
        y=Axis(label="Weight of evidence (positive is safer)"),
        categories=[case.sample.features[name].labels[place] for place in bins],
        series=[
            series(range(len(bins)), information.features[name].log_ratio[bins], label=information.sample, kind="bars")
            for information in drawn
        ],
        horizontal=True,
    )


@dataclass(frozen=True)
class _FeatureAuc:
    name: str
    value: float
    low: float  # the lower 95% limit, or the value where it has no interval


@check(
    "leakage",
    "Target leakage",
    area="inputs",
    order=4,
    needs=["features"],
    scope="deciding",
    summaries=[feature_bins],
    method="""An input that predicts the outcome almost by itself may have been recorded after it. Each input's
    univariate AUC is taken on its bins, including missing values, ranked by {event} rate. As that is optimistic where
    {events} are few, the lower bound of its 95% interval is judged.""",
    rule=LEAKAGE_RULE,
)
def leakage(case: Case) -> Result:
    case.sample.need_both_classes()
    if min(case.sample.effective_classes) < LEAST_EVENTS:
        raise Undefined(f"with fewer than {LEAST_EVENTS} cases in an outcome class, noise looks like leakage")
    rule = case.limits["pass"]
    features = [_alone(case, name) for name in case.sample.features]
    features.sort(key=lambda feature: -round(feature.value, 12))
    suspects = [feature for feature in features if feature.low not in rule]
    statuses = LEAKAGE_RULE.statuses(case, value=[feature.low for feature in features])
    strongest = (suspects or features)[0]
    best_limit = max(feature.low for feature in features)
    return Result(
        worst(statuses),
        _leakage_summary(strongest, suspect=bool(suspects)),
        brief=f"the input {named(strongest.name)} may leak the outcome" if suspects else "",
        figure=Figure(label="Highest univariate AUC (lower bound)", value=best_limit, threshold=str(rule)),
        values={"largest": strongest.value, "suspects": len(suspects)},
        tables=[_auc_table(features, statuses)],
        concerns=[_leak(feature) for feature in suspects],
    )


def _alone(case: Case, name: str) -> _FeatureAuc:
    """The feature's AUC with its bins ranked by their weight of evidence in this sample."""
    feature = case.sample.features[name]
    bins = (feature.unjoined or feature).outcomes
    weights = divergence(bins.events, bins.others, case.sample.effective_classes).log_ratio
    alone = auc_of_bins(bins, weights).inflated(case.sample.effects.auc)
    low, _ = alone.interval
    return _FeatureAuc(name, alone.value, np.fmin(low, alone.value))


def _leakage_summary(strongest: _FeatureAuc, suspect: bool) -> str:
    strength = f"{strongest.value:.3f} (95% lower bound {strongest.low:.3f})"
    verdict = "high enough to suggest target leakage" if suspect else "no sign of target leakage"
    return f"The highest univariate AUC is {strength}, for {named(strongest.name)}: {verdict}."


def _auc_table(features: Sequence[_FeatureAuc], statuses: Sequence[Status]) -> Listing:
    return table(
        "features",
        "Univariate AUC of each input",
        column("feature", "Input", [feature.name for feature in features]),
        column("auc", "AUC", [feature.value for feature in features], "decimal3"),
        column("auc_low", "Lower bound", [feature.low for feature in features], "decimal3"),
        column("status", "", statuses),
        most_rows=0,
    )


def _leak(feature: _FeatureAuc) -> Concern:
    return Concern(
        Cause.LEAKAGE,
        f"The input {named(feature.name)} may leak the outcome",
        "Confirm that it was recorded before the outcome window began. If not, rebuild the model without it.",
        where=named(feature.name),
        evidence=f"The univariate AUC of {named(feature.name)} is {feature.value:.3f}.",
        subjects=[Subject(kind="feature", name=feature.name)],
    )


def _evidence(sample: SampleSummaries, name: str) -> Divergence:
    """Its log ratio is the weight of evidence, and its value the information value."""
    feature = sample.features[name]
    bins = (feature.unjoined or feature).outcomes
    return _as_published(divergence(bins.events, bins.others, sample.effective_classes), feature)


def _reference_evidence(sample: SampleSummaries, reference: SampleSummaries, name: str) -> Divergence:
    """The same for the reference sample, on this sample's bins."""
    feature = sample.features[name]
    bins = (feature.unjoined or feature).reference
    return _as_published(divergence(bins.events, bins.others, reference.effective_classes), feature)


def _as_published(evidence: Divergence, feature: BinnedFeature) -> Divergence:
    return evidence.regrouped(feature.places, len(feature.labels)) if feature.unjoined else evidence
