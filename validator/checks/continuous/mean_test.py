"""Realised against estimated on average: in the whole sample, and pool by pool."""

import math
from collections.abc import Sequence

import numpy as np

from validator.batches.groupings import GRADE
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.breakdown import need_groups_apart
from validator.checks.shared.chance import STRICT_ALPHA, WHOLE_LEVEL_ALPHAS, chance_remark
from validator.checks.shared.level import GAP, Levels, direction, ratio_figure, remedy
from validator.checks.shared.rating import grades_of
from validator.checks.shared.yardsticks.continuous import (
    FLOOR_METHOD,
    MEAN_RULE,
    OUR_MARKS,
    ROWS_RULE,
    ContinuousYardstick,
)
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.continuous.means import MeanBands
from validator.summaries.breakdowns import grade_groups
from validator.summaries.continuous.tables import MOST_POOLS, estimate_bands
from validator.summaries.scores import score_tally
from validator.text import capital, count, decimal, interval, listing, p_is, plural, sentence

OUR_LIMITATION = (
    "The ECB prescribes tests for this kind of model but sets no pass marks. Those used here are ours, and the "
    "config's thresholds can change them."
)
ECB_ALPHA = 0.05  # under it, a reader will ask why the check passes
CLOSED_ONLY = " Only finished recoveries have a realised LGD, and quick cures are over-represented among them."


@check(
    "mean_test",
    "Realised against estimated",
    area="calibration",
    order=1,
    outcomes=["continuous"],
    summaries=[score_tally],
    method="""The ECB's t-test. With d the realised {event} less its estimate, T is √n × mean(d) ÷ s, on n − 1 degrees
    of freedom. Its one-sided p-value is small where the estimates are too low. Each observation counts once, whatever
    its exposure.""",
    rule=f"{MEAN_RULE} Fewer than {{least_rows:g}} independent rows are not judged. {OUR_MARKS}",
    thresholds={**GAP, **WHOLE_LEVEL_ALPHAS, "least_rows": 30, "two_sided": False},
    strict=STRICT_ALPHA,
)
def mean_test(case: Case) -> Result:
    stick = ContinuousYardstick(case)
    whole = stick.whole
    level, gap = stick.levels(whole), whole.gap.item()
    t = whole.t(whole.variance)
    p_understated = whole.p_above(t).item()
    brief = f"the mean {stick.observed} is {stick.both_means(whole)}"
    summary = sentence(brief)
    if math.isfinite(gap):
        summary += (
            f" Realised over estimated is {decimal(1 + gap, 2)}{interval(level.low.item(), level.high.item(), 2)}."
        )
    if math.isfinite(p_understated):
        summary += f" The ECB's test for too low an estimate gives t = {decimal(t.item(), 2)}, {p_is(p_understated)}."
    if not stick.is_rate:
        summary += f" In all, {count(whole.actual.item())} is realised and {count(whole.expected.item())} estimated."
    status = level.statuses[0]
    if status == "pass" and stick.is_swamped:
        status = "not_assessed"
        brief += ", with values too extreme to tell"
        summary += " A few extreme values make the test inconclusive."
    elif status == "not_assessed":
        brief += ", on too few rows to tell"
        summary += f" With fewer than {stick.least_rows:g} independent rows, the test is inconclusive."
    elif remark := chance_remark(case, status, abs(gap) >= case.limits["tolerance"]):
        summary += f" Two-sided, {p_is(level.p_values.item())}.{remark}"
    elif status == "pass" and p_understated < ECB_ALPHA:
        summary += f" The gap is within the tolerance of {case.limits['tolerance']:.0%}."
    title, action = capital(f"{direction(case, gap)} overall"), remedy(case, gap, "the whole book")
    return Result(
        status,
        summary,
        brief=brief,
        figure=ratio_figure(case, stick.level_ratio, gap),
        values={
            "n": whole.n,
            "mean_actual": whole.mean_actual,
            "mean_predicted": whole.mean_predicted,
            "variance": whole.variance,
            "t": t,
            "p_understated": p_understated,
            "p_value": level.p_values,
            "ratio": 1 + gap,
            "ratio_low": level.low,
            "ratio_high": level.high,
        },
        limitation=OUR_LIMITATION + (CLOSED_ONLY if case.config.model.type == "lgd" else ""),
        concerns=[Concern(Cause.LEVEL, title, action, minor=gap < 0 and case.config.conservative)],
    )


@check(
    "pool_backtest",
    "Back-test by pool",
    area="calibration",
    order=2,
    outcomes=["continuous"],
    summaries=[grade_groups, estimate_bands],
    method=f"""The same t-test in each pool. Without pools, or with more than {MOST_POOLS}, it is run in each band of
    the estimate, as the ECB asks. {FLOOR_METHOD}""",
    rule=f"{ROWS_RULE} {OUR_MARKS}",
    thresholds=GAP,
    strict=STRICT_ALPHA,
)
def pool_backtest(case: Case) -> Result:
    stick = ContinuousYardstick(case)
    by_band = case.sample[estimate_bands]
    noun = "band" if by_band else "pool"
    if not by_band:
        need_groups_apart(case, GRADE)
    names, bands = by_band or _pools(case)
    level = stick.levels(bands)
    off = [row for row, status in enumerate(level.statuses) if broken(status)]
    judged = sum(status != "not_assessed" for status in level.statuses)
    brief = f"no rule is broken in {plural(judged, noun)}" if judged else f"no {noun} has enough rows to be judged"
    details = ""
    if off:
        brief = f"the {case.words.probability} is off in {len(off)} of {plural(judged, noun)}"
        gravest = sorted(off, key=lambda row: (level.statuses[row] != "fail", -bands.n[row]))[:3]
        details = "; ".join(f"the {noun} {names[row]} has {stick.against_expected(bands[[row]])}" for row in gravest)
    return Result(
        worst(level.statuses),
        " ".join(sentence(clause) for clause in (brief, details) if clause),
        brief=brief,
        figure=Figure(label=f"{capital(noun)}s off", value=len(off), style="count", threshold="0"),
        values={"pools": len(names), "off": len(off)},
        tables=[_table(stick, noun, names, bands, level)],
        charts=[_chart(stick, noun, names, bands)],
        notes=[stick.level_note(level)],
        concerns=[_concern(stick, noun, names, bands, off)] if off else [],
    )


def _pools(case: Case) -> tuple[list[str], MeanBands]:
    pools = grades_of(case, ungraded=True)
    occupied = np.flatnonzero(pools.bands.n).tolist()
    return [pools.levels[row] for row in occupied], pools.bands[occupied]


def _table(stick: ContinuousYardstick, noun: str, names: Sequence[str], bands: MeanBands, level: Levels) -> Listing:
    return table(
        "pools",
        f"Realised against {stick.case.words.probability} by {noun}",
        column("pool", capital(noun), names),
        *([column("grade", "", names)] if noun == "pool" else []),  # by which an override names the row
        column("n", "Count", bands.n, "count"),
        *stick.columns(bands, level, plain_test=True),
        column("status", "Status", level.statuses, "status"),
        note="The ECB's p is one-sided and for reference. The adjusted p decides, together with the gap.",
    )


def _chart(stick: ContinuousYardstick, noun: str, names: Sequence[str], bands: MeanBands) -> Chart:
    realised, estimated = stick.means(bands)
    places = range(len(names))
    return Chart(
        name="pools",
        title=f"Realised against {stick.case.words.probability} by {noun}, with 95% intervals",
        x=Axis(label="Pool" if noun == "pool" else "Band of the estimate"),
        y=Axis(label=capital(stick.case.words.event), percent=stick.is_rate),
        categories=list(names),
        series=[
            series(places, realised.value, realised.low, realised.high, kind="points", label="Realised"),
            series(places, estimated, kind="reference", label="Estimated"),
        ],
        wide=True,
        headline=True,
    )


def _concern(stick: ContinuousYardstick, noun: str, names: Sequence[str], bands: MeanBands, off: list[int]) -> Concern:
    def places(rows: list[int]) -> str:
        return f"the {noun}{'s' * (len(rows) > 1)} {listing((names[row] for row in rows), 4)}"

    case, gaps = stick.case, bands.gap
    sides = [rows for rows in ([row for row in off if gaps[row] > 0], [row for row in off if gaps[row] < 0]) if rows]
    fault = direction(case, gaps[off[0]]) if len(sides) == 1 else f"{case.words.probability} is off"
    mended_by_level = "fail" not in stick.levels(bands.levelled()).statuses
    return Concern(
        Cause.POOL,
        capital(f"{fault} in {places(off)}"),
        " ".join(remedy(case, gaps[rows[0]], places(rows)) for rows in sides),
        follows=LEVELS if mended_by_level else (),
        subjects=[Subject(kind="grade", name=names[row]) for row in off if noun == "pool"],
    )
