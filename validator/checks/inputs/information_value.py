"""How much each feature alone says about the outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.weight_of_evidence import evidence_of, reference_evidence_of
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.stability import Divergence
from validator.stats.sums import ClassCounts
from validator.summaries.evidence import SampleSummaries
from validator.summaries.features import feature_bins
from validator.text import capital, listing, named, plural

SHOWN = 12
NEGLIGIBLE = 0.02
STRENGTHS = {0.5: "very strong", 0.3: "strong", 0.1: "medium", NEGLIGIBLE: "weak", 0.0: "negligible"}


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
    method="""On bins frozen in development, a bin's weight of evidence is the logarithm of its share of {non_events}
    over its share of {events}, so a positive one is safer than average. The information value sums the difference in
    shares times that weight. An empty cell is given half an observation. By custom, under 0.02 is negligible, under
    0.1 weak, under 0.3 medium and under 0.5 strong. Noise alone gives about (bins − 1) × (1 ÷ {events} + 1 ÷
    {non_events}).""",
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
    return _Information(named(sample.name), {name: evidence_of(sample, name) for name in sample.features})


def _reference_information(sample: SampleSummaries, reference: SampleSummaries) -> _Information:
    features = {name: reference_evidence_of(sample, reference, name) for name in sample.features}
    return _Information(named(reference.name), features)


def _joined_note(case: Case) -> str:
    joined = listing((named(name) for name, feature in case.sample.features.items() if feature.unjoined), 4)
    if not joined:
        return ""
    return (
        f"Bins of {joined} are shown joined, as they differ from another column's groups by only a few rows. "
        "The information value is that of the bins apart."
    )


def _occupied_bins(case: Case, feature: str) -> list[int]:
    return np.flatnonzero(case.sample.features[feature].counts).tolist()


def _strength(value: float) -> str:
    return next(word for floor, word in STRENGTHS.items() if value >= floor)


def _summary(ranked: Sequence[str], values: Mapping[str, float]) -> str:
    strongest = listing(f"{named(name)} ({values[name]:.2f})" for name in ranked[:3])
    negligible = listing(named(name) for name in ranked if values[name] < NEGLIGIBLE) or "none"
    return (
        f"The most informative of {plural(len(ranked), 'feature')}: {strongest}. "
        f"Under {NEGLIGIBLE}, which is negligible: {negligible}."
    )


def _feature_table(ranked: Sequence[str], before: _Information, now: _Information) -> Listing:
    features = [now.features[name] for name in ranked]
    before_title = "" if before is now else f"In {before.sample}"
    return table(
        "features",
        "Information value, strongest first",
        column("feature", "Feature", map(named, ranked)),
        column("development_iv", before_title, [before.features[name].value for name in ranked], "decimal3"),
        column("iv", f"In {now.sample}", [feature.value for feature in features], "decimal3"),
        column("noise", "From noise", [(feature.bins - 1) * feature.noise for feature in features], "decimal3"),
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
        "Weight of evidence by feature and bin",
        column("feature", "Feature", [name for name, _ in bins]),
        column("bin", "Bin", [features[name].labels[place] for name, place in bins]),
        column("n", "Count", counts.n, "count"),
        column("events", capital(case.words.events), counts.events, "count"),
        column("rate", "Rate", counts.rate, "percent"),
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
        column("feature", "Feature", [name for name, _ in by_level]),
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
        title="Information value by feature",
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
