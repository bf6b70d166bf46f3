import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import ORDER, ORDER_RULE, order
from validator.checks.tables import column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure
from validator.stats.basics import ratio
from validator.summaries.scores import score_tally
from validator.text import capital, percent


@check(
    "rank_order",
    "Rank ordering",
    area="discrimination",
    order=4,
    summaries=[score_tally],
    method="""Observations are cut into ten bands of equal size, riskiest first. Equal scores stay together, so ties
    give fewer or uneven bands. An inversion is a safer band with a higher {event} rate than its neighbour. Each pair
    is tested one-sidedly (a pooled z test, or Fisher's exact test for small counts), with Holm's adjustment,
    and so is the safer half of the bands against the riskier.""",
    rule=ORDER_RULE,
    thresholds=ORDER,
    strict={"any_inversion": True},
)
def rank_order(case: Case) -> Result:
    sample, w = case.sample, case.words
    tally, pooled = sample.tally, sample.tally.pooled
    sample.need_both_classes()
    size, k = round(pooled.total / pooled.unit), np.arange(1.0, 11)
    floors = np.unique(pooled.ranked(size - (k * (size // 10) + np.minimum(k, size % 10))))
    bands = sample.bands(floors[1:], closed="left", expected=False)[::-1]
    if len(bands) < 2:
        raise Undefined("ties leave a single band of scores")
    noun, names = "decile" if len(bands) == 10 else "band", [str(k + 1) for k in range(len(bands))]
    found, overall = order(case, bands, names, noun), sample.events / sample.n
    captured = bands.events.cumsum() / sample.events
    passed = bands.others.cumsum() / (sample.n - sample.events)
    low, high = bands.rate_interval()
    return Result(
        found.status,
        f"{found.summary} The riskiest {noun} holds {percent(captured[0])} of {w.events}, "
        f"a lift of {bands.rate[0] / overall:.1f}.",
        brief=found.brief,
        figure=Figure(label="Significant inversions", value=found.significant, style="count", threshold="0"),
        values={"bands": len(bands), "inversions": found.inversions, "significant": found.significant},
        tables=[
            table(
                "deciles",
                f"{capital(noun)}s of the score, riskiest first",
                column("decile", capital(noun), range(1, len(bands) + 1)),
                column(
                    "score",
                    "Score from" if tally.scale.sign > 0 else "Score up to",
                    tally.scale.turn(floors[::-1]),
                    tally.scale.style,
                ),
                column("n", "Count", bands.n, "count"),
                column("events", capital(w.events), bands.events, "count"),
                column("rate", "Rate", bands.rate, "percent"),
                column("rate_low", "", low),
                column("rate_high", "", high),
                column("capture", "Captured", captured, "percent"),
                column("lift", "Lift", bands.rate / overall, "decimal2"),
                column("cumulative_lift", "Cum. lift", ratio(captured, bands.n.cumsum() / sample.n), "decimal2"),
                column("gap", "Cum. gap", 100 * (captured - passed), "decimal1"),
                column("inversion_p", "", [*found.p_values, None]),
                note=f"The gap is the cumulative share of {w.events} less that of {w.non_events}, in points."
                + (f" Equal scores are kept together, which leaves {len(bands)} bands." if noun == "band" else ""),
            )
        ],
        charts=[
            Chart(
                name="deciles",
                title=f"{capital(w.event)} rate by {noun}, with 95% intervals",
                x=Axis(label=f"{capital(noun)}, riskiest first"),
                y=Axis(label=f"{capital(w.event)} rate", percent=True, low=0),
                categories=names,
                series=[series(range(len(bands)), bands.rate, low, high, kind="bars")],
            )
        ],
        concerns=[found.concern],
    )
