"""A scorecard on its own bins, and where a shift in its mean score comes from."""

from collections.abc import Mapping

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Result, check
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, Values, column, series, table
from validator.results import Axis, Chart
from validator.stats.basics import ratio
from validator.summaries.model.card_bins import CardBins, card_bins
from validator.summaries.model.points import mean_points
from validator.text import Style, capital, decimal, named, plural

SHOWN = 12
WITHHELD = f"A dash withholds the rate of a small bin, or of one that would give it away. {SHOWN_WITHOUT_PRIVACY}"


@check(
    "scorecard_bins",
    "The scorecard's bins",
    area="model",
    order=2,
    needs=["scorecard"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[card_bins, mean_points],
    method="""Each bin's points, share of the rows, {event} rate and part in its characteristic's stability index. As
    the score is a sum, the shift in its mean since the reference sample is exactly the sum of the shifts in each
    characteristic's mean points. A share of all movement counts those shifts without their signs. Blanks are shown
    apart, with the points of the bin that takes them.""",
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
            f"The largest part is that of {named(ranked[0])}: {decimal(shifts[ranked[0]], 2)}."
        )
    shift_table = table(
        "shifts",
        "Each characteristic's part in the shift of the mean score",
        column("feature", "Characteristic", map(named, ranked)),
        column("before", f"Mean in {named(reference.name)}", [before[name] for name in ranked], "decimal2"),
        column("now", "Mean points", [now[name] for name in ranked], "decimal2"),
        column("shift", "Shift", [shifts[name] for name in ranked], "decimal2"),
        column("share", "Share of all movement", ratio(movements, movements.sum()), "percent"),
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
        figures("psi", "Part in PSI", "drift", "decimal3"),
        figures("rate", f"{capital(case.words.event)} rate", "rates", "percent"),
        most_rows=sum(len(one.names) for one in bins.values()),
        note=WITHHELD if any(one.withholds_rates for one in bins.values()) else "",
        appendix=True,
    )
