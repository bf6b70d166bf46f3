"""Whether stage 2 holds the accounts that go on to default, and how accounts move between stages."""

import numpy as np
import scipy

from validator.batches.groupings import STAGE
from validator.batches.rows import MISSING
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import (
    ADJUSTED_P,
    EVENTS,
    FEW_EVENTS,
    Measure,
    Rule,
    broken,
    inconclusive,
    of_table,
    passes,
    warns,
)
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.results import Axis, Chart, Figure, Status, Subject
from validator.stats.bands import rate_above_p
from validator.stats.basics import Floats, holm, ratio
from validator.summaries.breakdowns import Transfers, stage_groups, stage_transfers
from validator.summaries.exposure.amounts import Amounts, exposure_amounts
from validator.summaries.scores import score_tally
from validator.text import capital, listing, p_is, percent, sentence

BACKSTOP = (
    "These figures are evidence only if the stage is that at the start of the outcome window. In the last month, "
    "arrears alone put nearly every {event} in stage 2."
)
OF_DEFAULTS = ("binary", "lifetime", "provision")
RULE = Rule(
    [
        passes(Measure("p", "stage 2's {event} rate exceeds stage 1's at p {}").under("alpha")),
        inconclusive(EVENTS.under(FEW_EVENTS)),
        warns(),
    ],
    thresholds={"alpha": 0.05},
)
TRANSFER_RULE = Rule(
    [
        warns(
            Measure("share", "the share of {events} directly from stage 1 {}", "%").at_least("limit"),
            ADJUSTED_P.under("alpha"),
        ),
        passes(Measure("ceiling", "that share's 95% upper bound {}", "%").under("limit")),
        inconclusive(),
    ],
    thresholds={"limit": 0.9, "alpha": 0.05},
    reads=["date.period"],
)


@check(
    "staging",
    "Staging",
    area="staging",
    needs=["stage"],
    outcomes=OF_DEFAULTS,
    summaries=[score_tally, stage_groups],
    method="""The stage at the start of the window is compared with the outcome. Stage 2's shares of the book and of
    {events} are measured on stages 1 and 2 together; stage 3 is excluded from every check. The two stages' rates are
    compared by a one-sided pooled z-test, or Fisher's exact test for small counts. Exposure-weighted figures are not
    tested. The threshold is not regulatory.""",
    rule=RULE,
    never_fails=True,
)
def staging(case: Case) -> Result:
    stages = case.sample[stage_groups]
    first, second = _performing(case)
    bands = stages.select([first, second]).bands
    words = case.words
    share = _share_in_stage_2(bands.n)
    caught = _share_in_stage_2(bands.events)
    p_value = rate_above_p(bands[[1]], bands[[0]]).item() if bands.n.all() else np.nan
    values = {"stage_2_share": share, "caught": caught, "stage_1_rate": bands.rate[0], "stage_2_rate": bands.rate[1]}
    brief = f"stage 2 holds {percent(share)} of the performing book"
    brief += f" and caught {percent(caught)} of its {words.events}" if np.isfinite(caught) else ""
    sentences = [f"{capital(brief)}."]
    if bands.n.all():
        rates = f"{percent(bands.rate[1])} against {percent(bands.rate[0])} in stage 1"
        sentences.append(f"Its {words.event} rate is {rates}, {p_is(p_value)}.")
    amounts = _amounts(case, stages)
    if amounts is not None and bands.n.all():
        pair = amounts[[list(stages.levels).index(stage) for stage in (first, second)]]
        exposure_share = _share_in_stage_2(pair.exposure)
        exposure_caught = _share_in_stage_2(pair.event_exposure)  # NaN where the outcome has no rate by exposure
        values |= {"stage_2_exposure_share": exposure_share, "caught_exposure": exposure_caught}
        sentences += _by_exposure(exposure_share, exposure_caught, words.events)
    status = RULE.status(case, p=p_value, events=bands.effective_events.sum())
    if status == "inconclusive":
        brief += f", but there are too few {words.events} for a conclusion"
        sentences.append(f"With so few {words.events} the test is inconclusive.")
    title = "Stage 2 is not significantly riskier than stage 1" if bands.n[1] else "No account is in stage 2"
    action = "Review the criteria for a significant increase in credit risk, and how they are applied."
    return Result(
        status,
        " ".join(sentences),
        brief=brief,
        figure=Figure(label=f"{capital(words.events)} caught by stage 2", value=caught, style="percent"),
        values={**values, "p_value": p_value},
        tables=[_table(case, stages, amounts)],
        charts=[_chart(case, stages)],
        notes=[BACKSTOP.format(event=words.event)],
        limitation=_without_a_stage(stages),
        concerns=[Concern(Cause.STAGING, title, action)],
    )


def _performing(case: Case) -> tuple[str, str]:
    """The published names of stages 1 and 2, either of which may have taken in a few other rows."""
    levels = case.sample.published_levels
    sizes = [size for stage, size in levels.sizes[STAGE].items() if stage in ("1", "2")]
    if not (sizes and all(size.may_be_named for size in sizes)):
        raise Undefined("too few rows are in stage 1 or in stage 2")
    first, second = map(levels.poolings[STAGE].name, ("1", "2"))
    if first == second:
        raise Undefined("stages 1 and 2 cannot be shown separately without identifying borrowers")
    return first, second


def _share_in_stage_2(of_both: Floats) -> float:
    return float(ratio(of_both[1], of_both.sum()))


def _without_a_stage(stages: Groups) -> str:
    if MISSING not in stages.levels:
        return ""
    share = stages.select([MISSING]).bands.n.item() / stages.bands.n.sum()
    return f"{percent(share)} of the observations have no stage, and are left out of the test of staging."


def _amounts(case: Case, stages: Groups) -> Amounts | None:
    """Amounts are by the published stages alone, and no rule reads them."""
    amounts = case.sample[exposure_amounts].breakdowns[STAGE] if case.config.exposure else None
    return amounts.renamed(str, stages.levels).sums if amounts and set(amounts) == set(stages.levels) else None


def _by_exposure(share: float, caught: float, events: str) -> list[str]:
    if not np.isfinite(share):
        return []
    rest = f" and caught {percent(caught)} of the {events}" if np.isfinite(caught) else ""
    return [f"By exposure it holds {percent(share)}{rest}."]


def _table(case: Case, stages: Groups, amounts: Amounts | None) -> Listing:
    bands, words = stages.bands, case.words
    columns = [
        column("stage", "Stage", stages.levels),
        column("n", "Count", bands.n, "count"),
        column("share", "Share", bands.n / bands.n.sum(), "percent"),
        column("events", capital(words.events), bands.events, "count"),
        column("event_share", f"Share of {words.events}", ratio(bands.events, bands.events.sum()), "percent"),
        column("rate", "Rate", bands.rate, "percent"),
    ]
    if case.sample.tally.scale.has_probability:
        columns.append(column("mean_pd", f"Mean {words.probability}", bands.mean_probability, "percent"))
    if amounts is not None:
        whole = case.sample[exposure_amounts].whole
        columns += [
            column("exposure", "Exposure", amounts.exposure, "money"),
            column("exposure_share", "Share of exposure", ratio(amounts.exposure, whole.exposure), "percent"),
        ]
    if amounts is not None and case.type.has_one_rate:
        columns.append(column("weighted_rate", "Rate by exposure", amounts.weighted_rate, "percent"))
    others = any(not name.startswith(("1", "2")) for name in stages.levels)
    note = "Shares here are of the whole sample, and not of stages 1 and 2 alone." if others else ""
    return table("stages", f"{capital(words.events)} by stage", *columns, note=note)


def _chart(case: Case, stages: Groups) -> Chart:
    bands, places = stages.bands, range(len(stages.levels))
    events = capital(case.words.events)
    return Chart(
        name="stages",
        title=f"Share of observations and of {case.words.events} by stage",
        x=Axis(label="Stage"),
        y=Axis(label="Share", percent=True, low=0),
        categories=list(stages.levels),
        series=[
            series(places, bands.n / bands.n.sum(), kind="bars", label="Observations"),
            series(places, ratio(bands.events, bands.events.sum()), kind="bars", label=events),
        ],
    )


@check(
    "stage_transfers",
    "Transfers between stages",
    area="staging",
    order=101,
    needs=["next_stage"],
    outcomes=OF_DEFAULTS,
    summaries=[score_tally, stage_transfers],
    method="""The matrix counts the accounts by their stage at the window's start and at its end. The share of {events}
    that started in stage 1 is tested against its threshold (exact, one-sided), overall and in each period
    (Holm-adjusted). The EBA monitors these indicators but sets no threshold, so the one applied is not regulatory.""",
    rule=TRANSFER_RULE,
    never_fails=True,
)
def transfers(case: Case) -> Result:
    moves, events = case.sample[stage_transfers], case.words.events
    first, second = _performing(case)
    # The whole sample comes first, and then each period.
    direct = ratio(moves.of_stage(first).events, moves.by_period.events)
    size = np.nan_to_num(ratio(moves.by_period.events**2, moves.by_period.events_sq)) / case.sample.effects.level
    hits, misses = direct * size, (1 - direct) * size
    p_values = scipy.special.betainc(hits + 1e-9, misses + 1, case.limits["limit"])
    adjusted = np.r_[p_values[:1], holm(p_values[1:])]
    ceiling = scipy.special.betaincinv(hits + 1, misses, 0.95)
    statuses = TRANSFER_RULE.statuses(case, share=direct, p=adjusted, ceiling=ceiling)
    returned = ratio(moves.of_stage(second).to_stage_1, moves.of_stage(second).n)
    late = [period for period, status in zip(moves.periods, statuses[1:], strict=True) if broken(status)]

    brief = f"{percent(direct[0])} of {events} came directly from stage 1" if size[0] else f"there are no {events}"
    brief += f", and nearly all did in {listing(late, 4)}" if late else ""
    summary = sentence(brief)
    if np.isfinite(returned[0]):
        summary += f" Of the accounts in stage 2, {percent(returned[0])} returned to stage 1."
    concern = Concern(
        Cause.LATE_STAGING,
        f"Stage 2 misses nearly all {events}" + ("" if broken(statuses[0]) else f" in {listing(late, 3)}"),
        "Find why the criteria for a significant increase in credit risk gave no warning, and tighten them.",
        subjects=[] if broken(statuses[0]) else [Subject(kind="period", name=period) for period in late],
    )
    tables = [_matrix(moves)]
    if moves.periods:
        tables.append(_by_period(case, moves, second, direct, returned, statuses))
    return Result(
        of_table(statuses),
        summary,
        brief=brief,
        figure=Figure(label=f"{capital(events)} directly from stage 1", value=direct[0], style="percent"),
        values={"direct_share": direct[0], "return_share": returned[0], "p_value": p_values[0]},
        tables=tables,
        concerns=[concern],
    )


def _matrix(moves: Transfers) -> Listing:
    whole = moves.cells[0]
    ends = {"to_stage_1": "To stage 1", "to_stage_2": "To stage 2", "to_stage_3": "To stage 3"}
    ends |= {key: title for key, title in (("to_poci", "POCI"), ("left", "Left")) if getattr(whole, key).any()}
    return table(
        "transfers",
        "Transfers between stages",
        column("stage", "Stage at the start", moves.stages),
        column("n", "Count", whole.n, "count"),
        *(column(key, "", getattr(whole, key)) for key in ends),
        *(column(f"{key}_share", title, getattr(whole, key) / whole.n, "percent") for key, title in ends.items()),
    )


def _by_period(
    case: Case, moves: Transfers, second: str, direct: Floats, returned: Floats, statuses: list[Status]
) -> Listing:
    periods = moves.by_period[1:]
    return table(
        "periods",
        "Staging by period",
        column("period", "Period", moves.periods),
        column("n", "Count", periods.n, "count"),
        column("stage_2_share", "In stage 2", moves.of_stage(second).n[1:] / periods.n, "percent"),
        column("events", capital(case.words.events), periods.events, "count"),
        column("direct_share", "Directly from stage 1", direct[1:], "percent"),
        column("return_share", "Back from stage 2 to 1", returned[1:], "percent"),
        column("status", "Status", statuses[1:], "status"),
        note=f"A dash marks a figure suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}" * moves.has_withheld,
    )
