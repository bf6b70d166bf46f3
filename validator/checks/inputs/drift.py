"""Whether each feature's distribution has moved, in all and period by period, and how often it has no value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import broken, limit_rule, of_table, worst
from validator.checks.shared.shift import SHIFT_RULE, Trend, compared, index_chart, judge_drifts
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure, Guide, Status, Subject
from validator.summaries.drift import Drift, input_drifts, missing_shares
from validator.summaries.evidence import SampleSummaries
from validator.text import listing, named, percent, plural

SHOWN = 12
LINES = 4


@dataclass(frozen=True)
class _Input:
    column: str
    labels: Sequence[str]  # of its bins
    trend: Trend

    @property
    def name(self) -> str:
        return named(self.column)

    @property
    def drift(self) -> Drift:
        return self.trend.drift

    @property
    def occupied_bins(self) -> list[int]:
        """Those with rows in either sample."""
        return np.flatnonzero(self.drift.before + self.drift.now).tolist()

    def shares(self, place: int) -> tuple[float, float]:
        """In the baseline, and now."""
        before, now = self.drift.before, self.drift.now
        return before[place] / before.sum(), now[place] / now.sum()


@check(
    "feature_stability",
    "Characteristic stability",
    area="inputs",
    order=1,
    needs=["features", "baseline"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[input_drifts],
    method="""The index (CSI) is the PSI of each input, on bins fixed in development: the deciles of a number (each
    value, if there are ten or fewer), or the twenty most frequent categories. Missing values, rarer categories and new
    categories each have a bin. Observations without an outcome or a score are included. The baseline and periods are as
    for the score PSI, and p-values are Holm-adjusted across inputs too.""",
    rule=SHIFT_RULE,
    scale=(0, 5),
)
def feature_stability(case: Case) -> Result:
    drifts = compared(case.sample[input_drifts])
    trends = judge_drifts(SHIFT_RULE, case, [one.drift for one in drifts.values()])
    inputs = [_Input(name, one.labels, trend) for (name, one), trend in zip(drifts.items(), trends, strict=True)]
    worst_first = sorted(inputs, key=lambda one: (not broken(one.trend.status), -round(one.trend.deciding_index, 12)))
    drifted = [one for one in worst_first if broken(one.trend.status)]
    leading = worst_first[0]
    tables = [_feature_table(case, worst_first)]
    charts = []
    if len(leading.drift.periods) > 1:
        tables.append(_period_table(inputs))
        lines = {one.name: one.trend for one in worst_first[:LINES]}
        title = "Stability by period of the inputs that moved most"
        charts.append(index_chart(case, "csi_periods", title, lines, headline=bool(drifted)))
    charts.append(_index_chart(case, worst_first[:SHOWN]))
    if not leading.drift.baseline.periods:
        tables.append(_bin_table(case, inputs))
        charts.append(_distribution_chart(case, leading))
    largest = max(one.trend.deciding_index for one in inputs)
    return Result(
        of_table([trend.status for trend in trends]),
        _drift_summary(case, worst_first, len(drifted)),
        brief=_drift_brief(drifted, len(inputs)),
        figure=Figure(label="Largest CSI", value=largest, threshold=str(case.limits["pass"])),
        values={"features": len(inputs), "drifted": len(drifted), "largest": largest},
        tables=tables,
        charts=charts,
        concerns=[_drift_concern(case, one) for one in drifted],
    )


def _drift_brief(drifted: Sequence[_Input], features: int) -> str:
    if not drifted:
        return f"no input has drifted ({features:,} tested)"
    with_indices = [f"{one.name} (CSI {one.trend.deciding_index:.2f}{one.trend.where})" for one in drifted]
    return f"there is drift in {listing(with_indices, 2)}"


def _drift_summary(case: Case, worst_first: Sequence[_Input], drifted: int) -> str:
    features = plural(len(worst_first), "input")
    leading = worst_first[0]
    if not drifted:
        return f"None of {features} has drifted; {leading.name} has moved most. {_movement(case, leading)}"
    verb = "have" if drifted > 1 else "has"
    return f"{drifted} of {features} {verb} drifted. {_movement(case, leading)}"


def _movement(case: Case, one: _Input) -> str:
    """The index, the bin that adds most to it, and since when."""
    drift, trend = one.drift, one.trend
    shift = None if trend.peak is None or len(drift.periods) < 2 else drift.shifts[trend.peak]
    if shift and (trend.deciding_period is not None or drift.baseline.periods):
        way = "more" if shift.grew else "fewer"
        return (
            f"{trend.periods_sentence(f'CSI of {one.name}')} The main change from {trend.baseline} is {way} "
            f"observations in the bin “{one.labels[shift.leading_bin]}”. Over the whole sample, the CSI is "
            f"{drift.index.value:.3f}."
        )
    if drift.baseline.periods:
        sentences = [f"Against {trend.baseline}, the CSI of {one.name} is {drift.index.value:.3f}."]
    else:
        place = int(drift.index.terms.argmax())
        sample = named(case.sample.name)
        before, now = map(percent, one.shares(place))
        sentences = [
            f"The CSI of {one.name} is {drift.index.value:.3f}.",
            f"The share with values “{one.labels[place]}” went from {before} in {trend.baseline} to {now} in {sample}.",
        ]
    if shift:
        sentences.append(trend.periods_sentence("CSI"))
    return " ".join(sentences)


def _drift_note(one: _Input) -> str:
    index = one.drift.index
    if one.trend.when:
        return one.trend.when.strip()
    if index.bins == 1:
        return "constant"
    return "empty bin" if index.patched else ""


def _feature_table(case: Case, inputs: Sequence[_Input]) -> Listing:
    notes = [_drift_note(one) for one in inputs]
    indices = [one.drift.index for one in inputs]
    periods = inputs[0].drift.periods
    latest = [one.trend.indices[-1] if periods else None for one in inputs]
    return table(
        "features",
        "Characteristic stability, worst first",
        column("feature", "Input", [one.name for one in inputs]),
        column("bins", "Bins", [index.bins for index in indices], "count"),
        column("csi", "CSI", [index.value for index in indices], "decimal3"),
        column("chance_limit", "", [index.chance_limit(case.limits["alpha"]) for index in indices]),
        column("p_value", "Adjusted p", [one.trend.whole_p for one in inputs], "p"),
        column("latest_csi", f"In {periods[-1]}" if len(periods) > 1 else "", latest, "decimal3"),
        column("note", "Note" if any(notes) else "", notes),
        column("status", "Status", [one.trend.status for one in inputs], "status"),
        note="An input's status also takes each period's CSI into account." if len(periods) > 1 else "",
        most_rows=SHOWN,
    )


def _period_table(inputs: Sequence[_Input]) -> Listing:
    periods = inputs[0].drift.periods
    return table(
        "periods",
        "Characteristic stability by period",
        column("feature", "Input", [one.name for one in inputs for _ in periods]),
        column("period", "Period", list(periods) * len(inputs)),
        column("csi", "CSI", [index for one in inputs for index in one.trend.indices], "decimal3"),
        column("p_value", "Adjusted p", [p for one in inputs for p in one.trend.p_values], "p"),
        column("status", "Status", [status for one in inputs for status in one.trend.statuses], "status"),
        most_rows=0,
    )


def _bin_table(case: Case, inputs: Sequence[_Input]) -> Listing:
    bins = [(one, place) for one in inputs for place in one.occupied_bins]
    before, now = zip(*(one.shares(place) for one, place in bins), strict=True)
    return table(
        "bins",
        "Shares by input and bin",
        column("feature", "Input", [one.name for one, _ in bins]),
        column("bin", "Bin", [one.labels[place] for one, place in bins]),
        column("development_share", inputs[0].trend.baseline, before, "percent"),
        column("share", named(case.sample.name), now, "percent"),
        column("csi", "Contribution", [one.drift.index.terms[place] for one, place in bins], "decimal4"),
        most_rows=0,
    )


def _index_chart(case: Case, inputs: Sequence[_Input]) -> Chart:
    limit = case.limits["pass"].high
    return Chart(
        name="csi",
        title="CSI by input, over the whole sample",
        x=Axis(label=""),
        y=Axis(label="Characteristic stability index", low=0),
        categories=[one.name for one in inputs],
        series=[series(range(len(inputs)), [one.drift.index.value for one in inputs], kind="bars")],
        guides=[Guide(axis="y", value=limit, label=f"Warn ({limit:g})")] if limit else [],
        horizontal=True,
        appendix=len(inputs[0].drift.periods) > 1,  # the chart by period says more
    )


def _distribution_chart(case: Case, one: _Input) -> Chart:
    bins = one.occupied_bins
    before, now = zip(*map(one.shares, bins), strict=True)
    is_of_a_period = one.trend.deciding_period is not None
    return Chart(
        name="drift",
        title=f"Distribution of {one.name}",
        x=Axis(label=""),
        y=Axis(label="Share", percent=True, low=0),
        categories=[one.labels[place] for place in bins],
        series=[
            series(range(len(bins)), before, label=one.trend.baseline, kind="bars"),
            series(range(len(bins)), now, label=named(case.sample.name), kind="bars"),
        ],
        horizontal=True,
        note="The chart covers the whole sample, which dilutes a shift in one period." if is_of_a_period else "",
    )


def _drift_concern(case: Case, one: _Input) -> Concern:
    trend = one.trend
    return Concern(
        Cause.DRIFT,
        f"The input {one.name} {'drifted' if trend.has_ended else 'has drifted'}{trend.when}",
        "Find whether the population, the definition or the data feed changed. Re-bin or refit if the drift persists.",
        where=one.column,
        subjects=[Subject(kind="feature", name=one.column)],
        evidence=_movement(case, one),
        minor=trend.has_ended,
    )


MISSING_RULE = limit_rule("every input's missing share {}", {"below": 0.25}, "%")


@check(
    "missing_values",
    "Missing values",
    area="inputs",
    order=2,
    needs=["features"],
    outcomes=NO_OUTCOME,
    summaries=[missing_shares],
    method="""The share of all observations, with or without an outcome, in which each input is blank or has a
    missing-value code.""",
    rule=MISSING_RULE,
)
def missing_values(case: Case) -> Result:
    rule = case.limits["pass"]
    shares = _missing_shares(case.sample)
    often_missing = [name for name, share in shares.items() if share not in rule]
    largest = max(shares.values())
    statuses = MISSING_RULE.statuses(case, value=list(shares.values()))
    return Result(
        worst(statuses),
        _missing_summary(shares, often_missing),
        brief=f"values are often missing in {listing(_with_shares(often_missing, shares), 2)}" if often_missing else "",
        figure=Figure(label="Largest missing share", value=largest, style="percent", threshold=f"{rule:%}"),
        values={"largest": largest},
        tables=[_missing_table(case, shares, statuses)],
        concerns=[_missing_concern(often_missing)],
    )


def _missing_shares(sample: SampleSummaries) -> dict[str, float]:
    """By feature, largest first."""
    shares = sample[missing_shares]
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name])}


def _with_shares(names: Sequence[str], shares: Mapping[str, float]) -> list[str]:
    return [f"{named(name)} ({percent(shares[name])})" for name in names]


def _missing_summary(shares: Mapping[str, float], often_missing: Sequence[str]) -> str:
    features = plural(len(shares), "input")
    incomplete = [name for name, share in shares.items() if share]
    if not incomplete:
        return f"None of {features} has a missing value."
    most = listing(_with_shares(often_missing or incomplete[:1], shares))
    return f"Values are missing in {len(incomplete)} of {features}, most often in {most}."


def _missing_table(case: Case, shares: Mapping[str, float], statuses: Sequence[Status]) -> Listing:
    reference = case.evidence.reference
    reference_shares = _missing_shares(reference)
    reference_title = "" if reference is case.sample else f"Missing in {named(reference.name)}"
    incomplete = sum(1 for share in shares.values() if share)
    return table(
        "features",
        "Missing values, most first",
        column("feature", "Input", map(named, shares)),
        column("reference_missing", reference_title, [reference_shares[name] for name in shares], "percent"),
        column("missing", f"Missing in {named(case.sample.name)}", shares.values(), "percent"),
        column("status", "", statuses),
        most_rows=min(10, incomplete) if incomplete > 1 else 0,
    )


def _missing_concern(often_missing: Sequence[str]) -> Concern:
    return Concern(
        Cause.MISSING,
        "Some inputs are often missing",
        "Find why the values are missing, and confirm that the model treats them as designed.",
        minor=True,
        subjects=[Subject(kind="feature", name=name) for name in often_missing],
    )
