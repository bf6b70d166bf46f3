import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.weight_of_evidence import evidence_of
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.sums import ClassCounts
from validator.summaries.features import LEAST_ROWS, feature_bins
from validator.text import capital, listing, plural

SHOWN = 12
STRENGTHS = {0.5: "very strong", 0.3: "strong", 0.1: "medium", 0.02: "weak", 0.0: "negligible"}


def _strength(value: float) -> str:
    return next(word for floor, word in STRENGTHS.items() if value >= floor)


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
    sample, reference, w = case.sample, case.evidence.reference, case.words
    sample.need_both_classes()
    names = list(sample.features)
    compared = reference is not sample and all(reference.effective_classes)
    now = {name: evidence_of(sample, name) for name in names}
    before = {name: evidence_of(reference, name) for name in names} if compared else now
    values = np.array([now[name].value for name in names])
    order = np.argsort(-values.round(12), kind="stable")
    top = names[order[0]]
    bins = [(name, k) for name in names for k in np.flatnonzero(sample.features[name].counts).tolist()]
    sums = ClassCounts.chain([sample.features[name].outcomes[k] for name, k in bins])
    levels = [
        (name, *item)
        for name in names
        for item in sorted(sample.features[name].levels.items(), key=lambda item: item[0])
        if item[1].effective_n >= LEAST_ROWS
    ]
    used = np.flatnonzero(sample.features[top].counts).tolist()
    drawn = [(reference, before), (sample, now)] if compared else [(sample, now)]
    strongest = listing(f"{names[k]} ({values[k]:.2f})" for k in order[:3])
    return Result(
        "info",
        f"The most informative of {plural(len(names), 'feature')}: {strongest}. "
        f"Under 0.02, which is negligible: {listing(names[k] for k in order if values[k] < 0.02) or 'none'}.",
        brief=f"the strongest input is {top} (information value {values.max():.2f})",
        figure=Figure(label="Largest information value", value=values.max()),
        values={"largest": values.max()},
        tables=[
            table(
                "features",
                "Information value, strongest first",
                column("feature", "Feature", names),
                column(
                    "development_iv",
                    f"In {reference.name}" if compared else "",
                    [before[name].value for name in names],
                    "decimal3",
                ),
                column("iv", f"In {sample.name}", values, "decimal3"),
                column("noise", "From noise", [(now[name].bins - 1) * now[name].noise for name in names], "decimal3"),
                column("strength", "Strength", map(_strength, values)),
                order=order,
                most_rows=SHOWN,
            ),
            table(
                "bins",
                "Weight of evidence by feature and bin",
                column("feature", "Feature", [name for name, _ in bins]),
                column("bin", "Bin", [sample.features[name].labels[k] for name, k in bins]),
                column("n", "Count", sums.n, "count"),
                column("events", capital(w.events), sums.events, "count"),
                column("rate", "Rate", sums.rate, "percent"),
                column("woe", "WoE", [now[name].log_ratio[k] for name, k in bins], "decimal3"),
                column(
                    "development_woe",
                    f"WoE in {reference.name}",
                    [before[name].log_ratio[k] for name, k in bins],
                    "decimal3",
                ),
                column("iv", "Contribution", [now[name].terms[k] for name, k in bins], "decimal4"),
                most_rows=0,
            ),
            table(
                "levels",
                f"Every level of a category with {LEAST_ROWS} rows or more",
                column("feature", "Feature", [name for name, _, _ in levels]),
                column("level", "Level", [level for _, level, _ in levels]),
                column("n", "Count", [cell.n for *_, cell in levels], "count"),
                column("events", capital(w.events), [cell.events for *_, cell in levels], "count"),
                most_rows=0,
            ),
        ],
        charts=[
            Chart(
                name="information",
                title="Information value by feature",
                x=Axis(label=""),
                y=Axis(label="Information value", low=0),
                categories=[names[k] for k in order[:SHOWN]],
                series=[
                    series(
                        range(len(order[:SHOWN])),
                        [found[names[k]].value for k in order[:SHOWN]],
                        label=one.name,
                        kind="bars",
                    )
                    for one, found in drawn
                ],
                horizontal=True,
            ),
            Chart(
                name="woe",
                title=f"Weight of evidence of {top}",
                x=Axis(label=""),
                y=Axis(label="Weight of evidence (positive is safer)"),
                categories=[sample.features[top].labels[k] for k in used],
                series=[
                    series(range(len(used)), found[top].log_ratio[used], label=one.name, kind="bars")
                    for one, found in drawn
                ],
                horizontal=True,
            ),
        ],
    )
