"""Whether the event rate falls from each decile of the score to the next."""

from dataclasses import replace

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import order_result, order_rule
from validator.checks.tables import Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.gains import Gains, gains, inversions
from validator.summaries.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, percent

RULE = order_rule()


@check(
    "rank_order",
    "Rank ordering",
    area="discrimination",
    order=4,
    summaries=[score_tally, score_cuts],
    method="""Observations are cut into ten bands of equal size, riskiest first. Equal scores stay together, so ties
    give fewer or uneven bands. An inversion is a safer band with a higher {event} rate than its neighbour. Each pair
    is tested one-sidedly (a pooled z test, or Fisher's exact test for small counts), with Holm's adjustment,
    and so is the safer half of the bands against the riskier.""",
    rule=RULE,
)
def rank_order(case: Case) -> Result:
    sample = case.sample
    sample.need_both_classes()
    floors = sample.cuts.floors_near(sample.tally.pooled.decile_floors())
    bands = sample.bands(floors[1:], closed="left", expected=False)[::-1]
    if len(bands) < 2:
        raise Undefined("there is a single band of scores, as they are tied or few")
    result = order_result(RULE, case, bands, _names(bands), _noun(bands))
    gained = gains(bands, sample.events, sample.n)
    riskiest = f"The riskiest {_noun(bands)} holds {percent(gained.capture[0])} of {case.words.events}"
    return replace(
        result,
        summary=f"{result.summary} {riskiest}, a lift of {gained.lift[0]:.1f}.",
        values={"bands": len(bands), **result.values},
        tables=[_gains_table(case, bands, floors[::-1], gained)],
        charts=[_chart(case, bands)],
    )


def _noun(bands: Bands) -> str:
    return "decile" if len(bands) == 10 else "band"


def _names(bands: Bands) -> list[str]:
    return [str(number) for number in range(1, len(bands) + 1)]


def _gains_table(case: Case, bands: Bands, floors: Floats, gained: Gains) -> Listing:
    words = case.words
    scale = case.sample.tally.scale
    noun = _noun(bands)
    low, high = bands.rate_interval()
    note = f"The gap is the cumulative share of {words.events} less that of {words.non_events}, in points."
    if noun == "band":
        note += f" Deciles that share a score, or are too small to show, are joined into {len(bands)} bands."
    return table(
        "deciles",
        f"{capital(noun)}s of the score, riskiest first",
        column("decile", capital(noun), range(1, len(bands) + 1)),
        column("score", "Score from" if scale.sign > 0 else "Score up to", scale.turn(floors), scale.style),
        column("n", "Count", bands.n, "count"),
        column("events", capital(words.events), bands.events, "count"),
        column("rate", "Rate", bands.rate, "percent"),
        column("rate_low", "", low),
        column("rate_high", "", high),
        column("capture", "Captured", gained.capture, "percent"),
        column("lift", "Lift", gained.lift, "decimal2"),
        column("cumulative_lift", "Cum. lift", gained.cumulative_lift, "decimal2"),
        column("gap", "Cum. gap", gained.gap, "decimal1"),
        column("inversion_p", "", [*inversions(bands).p_values, None]),
        note=note,
    )


def _chart(case: Case, bands: Bands) -> Chart:
    rate = f"{capital(case.words.event)} rate"
    low, high = bands.rate_interval()
    return Chart(
        name="deciles",
        title=f"{rate} by {_noun(bands)}, with 95% intervals",
        x=Axis(label=f"{capital(_noun(bands))}, riskiest first"),
        y=Axis(label=rate, percent=True, low=0),
        categories=_names(bands),
        headline=True,
        series=[series(range(len(bands)), bands.rate, low, high, kind="bars")],
    )
