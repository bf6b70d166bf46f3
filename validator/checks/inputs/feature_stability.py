"""Whether each feature's distribution has moved since development."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import broken, worst
from validator.checks.shared.shift import SHIFT, SHIFT_RULE, shift_status
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure, Guide, Status, Subject
from validator.stats.basics import holm
from validator.stats.stability import Divergence
from validator.summaries.features import feature_bins
from validator.text import listing, percent, plural

SHOWN = 12


@dataclass(frozen=True)
class _Drift:
    feature: str
    shift: Divergence
    adjusted_p: float
    status: Status

    @property
    def occupied_bins(self) -> list[int]:
        """Those with rows in either sample."""
        return np.flatnonzero(self.shift.first).tolist()


@check(
    "feature_stability",
    "Characteristic stability",
    area="inputs",
    order=1,
    needs=["features", "development"],
    scope="deciding",
    summaries=[feature_bins],
    method="""The population stability index of each feature, on bins frozen in development: deciles of a number, or
    each value if it has ten or fewer, and the twenty commonest levels of a category. Missing values, rarer levels and
    levels unseen in development have bins of their own. Chance is judged with Holm's adjustment across features.""",
    rule="For each feature. " + SHIFT_RULE + " Never fails.",
    thresholds=SHIFT,
    strict={"allow_chance": False},
    scale=(0, 5),
)
def feature_stability(case: Case) -> Result:
    drifts = _drifts(case)
    worst_first = sorted(drifts, key=lambda drift: (not broken(drift.status), -round(drift.shift.value, 12)))
    drifted = [drift for drift in worst_first if broken(drift.status)]
    largest = max(drift.shift.value for drift in drifts)
    return Result(
        worst(drift.status for drift in drifts),
        _summary(case, worst_first, len(drifted)),
        brief=_brief(drifted, len(drifts)),
        figure=Figure(label="Largest CSI", value=largest, threshold=str(case.limits["pass"])),
        values={"features": len(drifts), "drifted": len(drifted), "largest": largest},
        tables=[_feature_table(case, worst_first), _bin_table(case, drifts)],
        charts=[_index_chart(case, worst_first[:SHOWN]), _distribution_chart(case, worst_first[0])],
        concerns=[_concern(case, drift) for drift in drifted],
    )


def _drifts(case: Case) -> list[_Drift]:
    now = case.sample.features
    shifts = [feature.drift for feature in now.values()]
    adjusted = holm([shift.p_value for shift in shifts])
    return [
        _Drift(name, shift, p_value, shift_status(case, shift, p_value))
        for name, shift, p_value in zip(now, shifts, adjusted, strict=True)
    ]


def _brief(drifted: Sequence[_Drift], features: int) -> str:
    if not drifted:
        return f"no drift is found in {plural(features, 'input')}"
    with_indices = [f"{drift.feature} (index {drift.shift.value:.2f})" for drift in drifted]
    return f"there is drift in {listing(with_indices, 2)}"


def _summary(case: Case, worst_first: Sequence[_Drift], drifted: int) -> str:
    features = plural(len(worst_first), "feature")
    leading = worst_first[0]
    if not drifted:
        return f"None of {features} has drifted; {leading.feature} has moved most. {_movement(case, leading)}"
    verb = "have" if drifted > 1 else "has"
    return f"{drifted} of {features} {verb} drifted. {_movement(case, leading)}"


def _movement(case: Case, drift: _Drift) -> str:
    """The index, and the bin that adds most to it."""
    shift = drift.shift
    place = int(shift.terms.argmax())
    label = case.sample.features[drift.feature].labels[place]
    before = f"{percent(shift.first[place])} of {case.development.name}"
    now = f"{percent(shift.second[place])} of {case.sample.name}"
    index = f"The stability index of {drift.feature} is {shift.value:.3f}."
    return f"{index} Its bin “{label}” went from {before} to {now}."


def _note(shift: Divergence) -> str:
    if shift.bins == 1:
        return "constant"
    return "empty bin" if shift.patched else ""


def _feature_table(case: Case, drifts: Sequence[_Drift]) -> Listing:
    notes = [_note(drift.shift) for drift in drifts]
    chance_limits = [drift.shift.chance_limit(case.limits["alpha"]) for drift in drifts]
    return table(
        "features",
        "Characteristic stability, worst first",
        column("feature", "Feature", [drift.feature for drift in drifts]),
        column("bins", "Bins", [drift.shift.bins for drift in drifts], "count"),
        column("csi", "Index", [drift.shift.value for drift in drifts], "decimal3"),
        column("chance_limit", "Chance level", chance_limits, "decimal3"),
        column("p_value", "Adjusted p", [drift.adjusted_p for drift in drifts], "p"),
        column("note", "Note" if any(notes) else "", notes),
        column("status", "Status", [drift.status for drift in drifts], "status"),
        most_rows=SHOWN,
    )


def _bin_table(case: Case, drifts: Sequence[_Drift]) -> Listing:
    bins = [(drift, place) for drift in drifts for place in drift.occupied_bins]

    features = case.sample.features
    shares_before = [features[drift.feature].reference_shares[place] for drift, place in bins]
    shares_now = [features[drift.feature].shares[place] for drift, place in bins]
    return table(
        "bins",
        "Shares by feature and bin",
        column("feature", "Feature", [drift.feature for drift, _ in bins]),
        column("bin", "Bin", [case.sample.features[drift.feature].labels[place] for drift, place in bins]),
        column("development_share", case.development.name, shares_before, "percent"),
        column("share", case.sample.name, shares_now, "percent"),
        column("csi", "Contribution", [drift.shift.terms[place] for drift, place in bins], "decimal4"),
        most_rows=0,
    )


def _index_chart(case: Case, drifts: Sequence[_Drift]) -> Chart:
    limit = case.limits["pass"].high
    return Chart(
        name="csi",
        title="Stability index by feature",
        x=Axis(label=""),
        y=Axis(label="Characteristic stability index", low=0),
        categories=[drift.feature for drift in drifts],
        series=[series(range(len(drifts)), [drift.shift.value for drift in drifts], kind="bars")],
        guides=[Guide(axis="y", value=limit, label="Limit")] if limit else [],
        horizontal=True,
    )


def _distribution_chart(case: Case, drift: _Drift) -> Chart:
    bins = drift.occupied_bins
    feature = case.sample.features[drift.feature]
    return Chart(
        name="drift",
        title=f"Distribution of {drift.feature}",
        x=Axis(label=""),
        y=Axis(label="Share", percent=True, low=0),
        categories=[feature.labels[place] for place in bins],
        series=[
            series(range(len(bins)), feature.reference_shares[bins], label=case.development.name, kind="bars"),
            series(range(len(bins)), feature.shares[bins], label=case.sample.name, kind="bars"),
        ],
        horizontal=True,
    )


def _concern(case: Case, drift: _Drift) -> Concern:
    return Concern(
        Cause.DRIFT,
        f"The input {drift.feature} has drifted",
        "Find whether the population, the definition or the feed changed, and re-bin or refit if it lasts.",
        where=drift.feature,
        subjects=[Subject(kind="feature", name=drift.feature)],
        evidence=_movement(case, drift),
    )
