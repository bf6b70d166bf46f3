import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import broken, worst
from validator.checks.shared.shift import SHIFT, SHIFT_RULE, shift_status
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Figure, Guide, Subject
from validator.stats.basics import holm
from validator.stats.stability import Divergence, divergence
from validator.summaries.features import feature_bins
from validator.text import listing, percent, plural

SHOWN = 12


def _moved(case: Case, name: str, shift: Divergence) -> str:
    k = int(shift.terms.argmax())
    return (
        f"The stability index of {name} is {shift.value:.3f}. "
        f"Its bin “{case.sample.features[name].labels[k]}” went from "
        f"{percent(shift.first[k])} of {case.development.name} to {percent(shift.second[k])} of {case.sample.name}."
    )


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
    before, now, limits = case.development, case.sample, case.limits
    names = list(now.features)
    size, other = (
        float(one.features[names[0]].outcomes.total().effective_n) / one.effects.size for one in (before, now)
    )
    shifts = [divergence(before.features[name].counts, now.features[name].counts, (size, other)) for name in names]
    csi = np.array([shift.value for shift in shifts])
    adjusted = holm([shift.p_value for shift in shifts])
    statuses = [shift_status(case, shift, p) for shift, p in zip(shifts, adjusted, strict=True)]
    order = sorted(range(len(names)), key=lambda k: (not broken(statuses[k]), -round(csi[k], 12)))
    drifted, top = [k for k in order if broken(statuses[k])], order[0]
    brief = f"no drift is found in {plural(len(names), 'input')}"
    if drifted:
        brief = f"there is drift in {listing((f'{names[k]} (index {csi[k]:.2f})' for k in drifted), 2)}"
    notes = ["constant" if shift.bins == 1 else "empty bin" if shift.patched else "" for shift in shifts]
    bins = [
        (name, shift, k)
        for name, shift in zip(names, shifts, strict=True)
        for k in np.flatnonzero(shift.first).tolist()
    ]
    used = np.flatnonzero(shifts[top].first).tolist()
    action = "Find whether the population, the definition or the feed changed, and re-bin or refit if it lasts."
    return Result(
        worst(statuses),
        f"{len(drifted) or 'None'} of {plural(len(names), 'feature')} {'have' if len(drifted) > 1 else 'has'} drifted"
        + (". " if drifted else f"; {names[top]} has moved most. ")
        + _moved(case, names[top], shifts[top]),
        brief=brief,
        figure=Figure(label="Largest CSI", value=csi.max(), threshold=str(limits["pass"])),
        values={"features": len(names), "drifted": len(drifted), "largest": csi.max()},
        tables=[
            table(
                "features",
                "Characteristic stability, worst first",
                column("feature", "Feature", names),
                column("bins", "Bins", [shift.bins for shift in shifts], "count"),
                column("csi", "Index", csi, "decimal3"),
                column(
                    "chance_limit",
                    "Chance level",
                    [shift.chance_limit(limits["alpha"]) for shift in shifts],
                    "decimal3",
                ),
                column("p_value", "Adjusted p", adjusted, "p"),
                column("note", "Note" if any(notes) else "", notes),
                column("status", "Status", statuses, "status"),
                order=order,
                most_rows=SHOWN,
            ),
            table(
                "bins",
                "Shares by feature and bin",
                column("feature", "Feature", [name for name, _, _ in bins]),
                column("bin", "Bin", [now.features[name].labels[k] for name, _, k in bins]),
                column(
                    "development_share",
                    before.name,
                    [before.features[name].shares[k] for name, _, k in bins],
                    "percent",
                ),
                column("share", now.name, [now.features[name].shares[k] for name, _, k in bins], "percent"),
                column("csi", "Contribution", [shift.terms[k] for _, shift, k in bins], "decimal4"),
                most_rows=0,
            ),
        ],
        charts=[
            Chart(
                name="csi",
                title="Stability index by feature",
                x=Axis(label=""),
                y=Axis(label="Characteristic stability index", low=0),
                categories=[names[k] for k in order[:SHOWN]],
                series=[series(range(len(order[:SHOWN])), csi[order[:SHOWN]], kind="bars")],
                guides=[Guide(axis="y", value=limit, label="Limit") for limit in [limits["pass"].high] if limit],
                horizontal=True,
            ),
            Chart(
                name="drift",
                title=f"Distribution of {names[top]}",
                x=Axis(label=""),
                y=Axis(label="Share", percent=True, low=0),
                categories=[now.features[names[top]].labels[k] for k in used],
                series=[
                    series(range(len(used)), s.features[names[top]].shares[used], label=s.name, kind="bars")
                    for s in (before, now)
                ],
                horizontal=True,
            ),
        ],
        concerns=[
            Concern(
                Cause.DRIFT,
                f"The input {names[k]} has drifted",
                action,
                where=names[k],
                subjects=[Subject(kind="feature", name=names[k])],
                evidence=_moved(case, names[k], shifts[k]),
            )
            for k in drifted
        ],
    )
