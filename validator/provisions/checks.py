"""A provision against its losses: as a whole, with the causes of the gap, and by segment, period and grade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, PERIOD, Grouping
from validator.batches.rows import MISSING
from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import EVENTS, FEW_EVENTS, Rule, broken, informs, warns
from validator.checks.shared.backtest import PARTS_METHOD, Part, backtest
from validator.checks.shared.level import EXCESS, PART_RULE, WHOLE_RULE
from validator.checks.shared.presenter import BY_GRADE, BY_PERIOD, BY_SEGMENT, By, Presenter, unconfirmed, whole_result
from validator.checks.shared.shift import by_period
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.provisions.stats import LossBands
from validator.provisions.summaries import FEW_LOSSES, GapByCause, StageLosses, stage_losses, tested_losses
from validator.results import Axis, Chart, Figure, Guide
from validator.summaries.base import Summary
from validator.summaries.scores import score_tally
from validator.text import capital, listing, money, money_change, sentence

EFFECTS = {"pd_effect": "PD", "ead_effect": "exposure", "lgd_effect": "LGD", "other_effect": "other"}
SUMMARIES: list[Summary] = [score_tally, stage_losses, tested_losses]
WITHHELD = f"A dash marks an amount suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}"
LIFETIME_RULE = Rule(
    [warns(EXCESS.at_least("tolerance"), EVENTS.at_least(FEW_EVENTS)), informs()], thresholds={"tolerance": 0.1}
)
DRAWN = 14  # segments or grades


@check(
    "ecl_backtest",
    "Provision against losses",
    area="calibration",
    order=1,
    outcomes=["provision"],
    summaries=SUMMARIES,
    method="""The provision for accounts performing at the start is compared with the full loss on those that defaulted
    in the window. Only stages whose provision covers that same window are tested. {level_test} With d the default flag,
    E the exposure and a star for realised values, losses minus provision split into Σ (d − PD) × LGD × E from the PD, Σ
    d × LGD × (E* − E) from the exposure, and Σ d × (LGD* − LGD) × E* from the LGD. The EBA expects such a back-test but
    sets no formula or threshold, so those applied are not regulatory.""",
    rule=WHOLE_RULE,
)
def ecl_backtest(case: Case) -> Result:
    book = case.sample[stage_losses]
    values = {key: getattr(book.whole, key) for key in ("provision", "losses", *EFFECTS)}
    values |= {"tested_provision": book.tested.provision, "tested_losses": book.tested.losses}
    shown: dict[str, Any] = {
        "values": values,
        "tables": [_stage_table(case, book)],
        "limitation": _limitation(case, book),
    }
    try:
        tested = backtest(case, WHOLE_RULE, [Part()], case.sample[tested_losses][EVERYONE].sums)
        if np.isnan(tested.p_values[0]):
            raise Undefined("the provision and its losses give nothing to test")
    except Undefined as reason:
        brief = f"the provision's back-test is not shown, as {reason}"
        return Result("inconclusive", sentence(brief), brief, concerns=[unconfirmed(case, np.nan)], **shown)
    causes = _causes(book.tested)
    more = f" The difference of {money_change(sum(causes.values()))} consists of {_in_words(causes)}." if causes else ""
    where = f"in {_tested_in_words(book)}" if book.tested.n < book.whole.n else "overall"
    result = whole_result(tested, more=more, where=where, charts=list(_cause_chart(causes)), **shown)
    if causes and broken(result.status):
        result = replace(result, brief=f"{result.brief}, mainly from {_named(next(iter(causes)))}")
    elif offsetting := _offsetting(causes, case.limits["tolerance"] * book.tested.provision):
        result = replace(result, brief=f"{result.brief}, but large errors cancel: {_in_words(offsetting)}")
    if where != "overall":
        summary = f"{capital(where)}, {result.summary[0].lower()}{result.summary[1:]}"
        result = replace(result, summary=summary, brief=f"{where}, {result.brief}")
    return result


@check(
    "ecl_stage_2",
    "Lifetime provision",
    area="calibration",
    order=2,
    needs=["stage"],
    outcomes=["provision"],
    summaries=[stage_losses],
    method="""Losses in the window cannot confirm a provision that covers a longer period. They show it to be too low if
    they already exceed it.""",
    rule=LIFETIME_RULE,
    never_fails=True,
)
def ecl_stage_2(case: Case) -> Result:
    book = case.sample[stage_losses].lifetime
    if not book.n:
        raise NotNeeded("no account is in stage 2, or the window covers its life")
    if np.isnan(book.losses):
        raise Undefined(FEW_LOSSES)
    losses, provision = float(book.losses), float(book.provision)
    used = losses / provision if provision else np.inf
    brief = f"in stage 2, losses so far are {money(losses)} against a lifetime provision of {money(provision)}"
    title = "Stage 2 has already lost more than its lifetime provision"
    return Result(
        LIFETIME_RULE.status(case, excess=used - 1, events=book.defaults),
        sentence(brief),
        brief=brief,
        figure=Figure(label="Lifetime provision used", value=used, style="percent"),
        values={"used": used},
        concerns=[
            Concern(Cause.LIFETIME_PROVISION, title, "Raise the provision in stage 2, and review its PDs and LGDs.")
        ],
    )


def _tested_in_words(book: StageLosses) -> str:
    return f"stage{'s' * (len(book.tested_stages) > 1)} {listing(book.tested_stages)}"


def _causes(split: GapByCause) -> dict[str, float]:
    """Largest first, and without those that are mere rounding."""
    effects = {name: float(getattr(split, key)) for key, name in EFFECTS.items()}
    material = [name for name, effect in effects.items() if abs(effect) > 1e-4 * split.provision]
    return {name: effects[name] for name in sorted(material, key=lambda name: -abs(effects[name]))}


def _offsetting(causes: dict[str, float], least: float) -> dict[str, float]:
    """The large ones, if they pull both ways."""
    large = {name: effect for name, effect in causes.items() if abs(effect) >= least}
    return large if min(large.values(), default=0) < 0 < max(large.values(), default=0) else {}


def _in_words(causes: dict[str, float]) -> str:
    return listing(f"{money_change(effect)} from {_named(name)}" for name, effect in causes.items())


def _named(cause: str) -> str:
    return "other causes, such as overlays or discounting" if cause == "other" else f"the {cause}"


def _limitation(case: Case, book: StageLosses) -> str:
    if not case.config.stage:
        return "With no stages given, every provision is assumed to cover the same period as its loss."
    if others := [stage for stage in book.stages if stage not in book.tested_stages]:
        return (
            f"The provision in stage {listing(others)} is shown but cannot be confirmed, as it covers a different "
            "period from the losses."
        )
    return ""


def _stage_table(case: Case, book: StageLosses) -> Listing:
    stages = book.stages if case.config.stage else {}
    rows = GapByCause.chain([*stages.values(), book.whole])
    causes = [
        column(key, capital(name), np.where(abs(effect) < 1e-6 * rows.provision, 0, effect), "money_change")
        for key, name in EFFECTS.items()
        if np.isfinite(effect := getattr(rows, key)).any()
    ]
    note = "The difference is losses minus provision." + " The next columns split it by cause." * bool(causes)
    note += " Amounts are summed over all the periods." * (len(case.sample.totals.observed_periods) > 1)
    is_withheld = np.isnan(rows.other_effect if case.config.splits_provision else rows.losses).any()
    return table(
        "stages",
        "Provision and losses" + " by stage" * bool(stages),
        column("stage", "Stage" * bool(stages), [*stages, "All"]),
        column("n", "Count", rows.n, "count"),
        column("provision", "Provision", rows.provision, "money"),
        column("losses", "Losses", rows.losses, "money"),
        column("difference", "Difference", rows.losses - rows.provision, "money_change"),
        *causes,
        column("tested", "Tested" * bool(stages), [*(stage in book.tested_stages for stage in stages), None]),
        note=f"{note} {WITHHELD}" if is_withheld else note,
    )


def _cause_chart(causes: dict[str, float]) -> Iterator[Chart]:
    if causes:
        yield Chart(
            name="causes",
            title="Losses minus the tested provision, by cause",
            x=Axis(label=""),
            y=Axis(label=f"Contribution to the difference of {money(sum(causes.values()))}", money=True),
            categories=list(map(capital, causes)),
            series=[series(range(len(causes)), causes.values(), kind="bars")],
            horizontal=True,
        )


@check(
    "ecl_segments",
    "Provision by segment",
    area="segments",
    order=1,
    needs=["parts"],
    outcomes=["provision"],
    summaries=SUMMARIES,
    method=f"""Each segment is tested separately, in the tested stages. With exposures, so are the largest loans, which
    make up half of the exposure, and the remaining loans, where no single borrower can mask a deviation.
    {PARTS_METHOD}""",
    rule=PART_RULE,
)
def ecl_segments(case: Case) -> Result:
    return _in_parts(case, BY_SEGMENT, [Grouping("segment", name) for name in case.config.segment_columns])


@check(
    "ecl_periods",
    "Provision by period",
    area="segments",
    order=2,
    needs=["date"],
    outcomes=["provision"],
    summaries=SUMMARIES,
    method=f"Each month, quarter or year is tested separately, in the tested stages. {PARTS_METHOD}",
    rule=replace(PART_RULE, reads=[*PART_RULE.reads, "date.period"]),
)
def ecl_periods(case: Case) -> Result:
    return _in_parts(case, BY_PERIOD, [PERIOD])


@check(
    "ecl_grades",
    "Provision by grade",
    area="grades",
    needs=["grade"],
    outcomes=["provision"],
    summaries=SUMMARIES,
    method=f"Each grade is tested separately, in the tested stages. {PARTS_METHOD}",
    rule=PART_RULE,
)
def ecl_grades(case: Case) -> Result:
    return _in_parts(case, BY_GRADE, [GRADE])


def _in_parts(case: Case, by: By, columns: Sequence[Grouping]) -> Result:
    book, tables = case.sample[stage_losses], case.sample[tested_losses]
    parts = [Part(level, grouping.column) for grouping in columns for level in tables[grouping]]
    shown = Presenter(backtest(case, PART_RULE, parts, LossBands.chain([tables[one].sums for one in columns])), by)
    title = f"Provision and losses by {by.noun}"
    title += f", in {_tested_in_words(book)}" if book.tested.n < book.whole.n else ""
    return shown.result(tables=[shown.table(f"{by.noun}s", title)], charts=list(_charts(shown)))


def _charts(shown: Presenter) -> Iterator[Chart]:
    tested, test = shown.tested, shown.tested.test
    if shown.by is BY_PERIOD:
        rows = [row for row, part in enumerate(tested.parts) if part.level != MISSING]
        lines = shown.mean_series(rows, label="Losses")
        title, axis = "Losses against the provision by period, with 95% band", Axis(label="Amount", money=True, low=0)
        if len(rows) > 1:
            yield by_period("period_losses", title, list(map(shown.name, rows)), axis, lines, headline=True)
        return
    rows = sorted(tested.gravest()[:DRAWN])
    ratios = (1 + test.over_predicted(amount)[rows] for amount in (test.observed, test.low, test.high))
    yield Chart(
        name=f"{shown.by.noun}_losses",
        title=f"{tested.terms.ratio} by {shown.by.noun}, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label=tested.terms.ratio),
        categories=list(map(shown.name, rows)),
        series=[series(range(len(rows)), *ratios, kind="points")],
        guides=[Guide(axis="y", value=1, label="As provided")],
        horizontal=True,
    )
