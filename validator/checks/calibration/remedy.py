"""How to mend a level that is off, what would be left, and what it would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np

from validator.batches.groupings import EVERYONE, Grouping
from validator.batches.rows import WHOLE
from validator.checks.base import EVERY_OUTCOME, Case, NotNeeded, Result, check
from validator.checks.discovery import catalogue
from validator.checks.rule import Rule
from validator.checks.shared.backtest import Backtest, Part, backtest, long_run_backtest
from validator.checks.shared.cycle import correlation_of, long_run_table, sample_shocks, shocks_of
from validator.checks.shared.level import through_the_cycle
from validator.checks.shared.presenter import BY_GRADE, BY_SEGMENT, Presenter, horizon_column, segment_name
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, Values, column, table
from validator.errors import Undefined
from validator.outcomes.lifetime import horizons_in_words
from validator.results import Figure
from validator.stats.basics import Floats, expit, logit, ratio
from validator.stats.cycle import Shocks
from validator.summaries.exposure.amounts import exposure_amounts
from validator.summaries.exposure.largest import LARGEST
from validator.summaries.remedy import Cost, Remedies, Split, cost_horizons, costs, remedies
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, listing, money, named, number, signed, styled

MOST_HORIZONS = 3  # in a sentence
INDICATIVE = "This is not a regulatory calculation. The costs of findings can overlap, so do not sum them."


class Correction(NamedTuple):
    """For each row of a back-test, the shift or factor that mends it, with its 95% interval."""

    tested: Backtest
    change: Floats
    low: Floats
    high: Floats


@check(
    "recalibration",
    "Proposed recalibration",
    area="calibration",
    order=90,
    needs=["probability"],
    outcomes=EVERY_OUTCOME,
    scope="deciding",
    summaries=[score_tally, remedies],
    method="""{remedy} The interval comes from the test of overall calibration. A segment's recalibration starts from
    the current model, so it replaces the whole book's in that segment. Groups are then retested against the segment
    thresholds. That retest is in sample, so it does not prove that the recalibration holds on new data.""",
)
def recalibration(case: Case) -> Result:
    case.sample.need_mature()
    if not case.sample.tally.scale.has_prediction:
        raise NotNeeded("the score is not a probability")
    whole = _proposal(case, "whole")
    rows = np.flatnonzero(np.isfinite(whole.change)).tolist()
    if not rows:
        raise NotNeeded(case.in_words("no recalibration can match the outcomes, as when there are no {events}"))
    segments = _proposal(case, "segment") if case.config.segment_columns else None
    rests = _rests(case, segments) if segments and whole.tested.off() else {}
    if is_off := bool(whole.tested.off()):
        sentences = [
            f"{capital(_in_words(whole, rows))} would correct the calibration.",
            *_on_the_score(case, whole, rows[-1]),
        ]
        sentences += [*_afterwards(case), *list(rests.values())[:1]]
    else:
        sentences = [f"Overall calibration is not rejected. An exact match needs {_in_words(whole, rows)}."]
    key, last = _key(case), rows[-1]
    values = {key: whole.change[last], f"{key}_low": whole.low[last], f"{key}_high": whole.high[last]}
    if np.isfinite(points := _points(case, whole.change[last])):
        values["points"] = points
    tables = [*_horizon_table(case, whole), *_grade_table(case), *_cutoff_table(case, whole.change[last])]
    return Result(
        "info",
        " ".join(sentences),
        values=values,
        tables=[
            *(tables if is_off else map(_to_workbook, tables)),
            *([_segment_table(segments, rests)] if segments else []),
        ],
        appendix=not is_off,
    )


def _key(case: Case) -> str:
    return "factor" if case.type.is_continuous else "shift"


def _splits(case: Case, role: str) -> dict[Split, Remedies]:
    return {split: own for split, own in case.sample[remedies].items() if split.grouping.role == role}


def _tested(case: Case, role: str, after: bool = False) -> Backtest:
    """The back-test of the whole or of one kind of part, under the rule and thresholds of the check that judges it."""
    splits = _splits(case, role)
    if not splits:
        raise Undefined("no segment has enough observations that reach a horizon")
    of_parts = "lifetime_segments" if case.config.horizons else "segments"
    case = replace(case, check=case.type.level_check if role == "whole" else of_parts)
    parts = [
        Part("" if role == "whole" else level, split.grouping.column, horizon=split.horizon)
        for split, own in splits.items()
        for level in own.levels
    ]
    by_split = [own.after if after else own.before for own in splits.values()]
    sums, rule = by_split[0].chain(by_split), cast(Rule, catalogue()[case.check].rule[0])
    are_largest = [part == Part(LARGEST, case.config.size_segment) for part in parts]
    figures: dict[str, Any] = {
        "own_gap": np.nan,
        "own_p": np.nan,
        "largest_excess": np.where(are_largest, sums.gap, np.nan),
    }
    if case.config.horizons:
        tested = backtest(case, rule, parts, sums.expecting(sums.mean_probability), sample_shocks(case).in_one_year())
        return replace(tested, terms=case.type._replace(shows_counts=False))
    years = long_run_table(case)
    if role == "whole" and years:
        return long_run_backtest(case, rule, parts, years.overall(), case.sample.whole)
    if after and role == "segment" and correlation_of(case):  # a year moves all segments, so it excuses none
        levelled = sums.chain([own.levelled() for own in by_split])
        return backtest(case, rule, parts, levelled, Shocks(np.zeros(len(parts)), np.ones(len(parts))), **figures)
    weights = years.overall().weights if years and role == "segment" else 1
    shocks = [shocks_of(case, split.grouping, own.levels, own.before, weights) for split, own in splits.items()]
    return backtest(case, rule, parts, sums, Shocks.chain(shocks), **figures)


def _proposal(case: Case, role: str) -> Correction:
    tested, splits = _tested(case, role), _splits(case, role).values()
    test, change = tested.test, np.concatenate([own.changes for own in splits])
    if case.type.is_continuous:
        low, high = (change * ratio(np.maximum(limit, 0), test.observed) for limit in (test.low, test.high))
    else:
        slopes = np.concatenate([own.slopes for own in splits])
        low, high = (change + ratio(logit(limit) - logit(test.observed), slopes) for limit in (test.low, test.high))
    return Correction(tested, change, low, high)


def _in_words(proposal: Correction, rows: Sequence[int]) -> str:
    """Of one part: 'a shift in the PD's log-odds of +0.41 (95% interval +0.33 to +0.48)'."""
    case = proposal.tested.case
    horizons = [proposal.tested.parts[row].horizon for row in rows]
    sizes = _sizes(case, horizons, proposal.change[rows], proposal.low[rows], proposal.high[rows])
    if case.type.is_continuous:
        return f"a scaling factor of {sizes} on the {case.words.probability}"
    return f"an intercept shift (in log-odds) of {sizes}"


def _sizes(case: Case, horizons: Sequence[int], changes: Any, lows: Any = None, highs: Any = None) -> str:
    """One for each horizon or, of many, for the first and the last."""

    def size(change: float) -> str:
        return decimal(change, 2) if case.type.is_continuous else signed(change, 2)

    words = []
    for place, horizon in enumerate(horizons):
        words.append(size(changes[place]) + (f" at {horizons_in_words(case.config, [horizon])}" if horizon else ""))
        if lows is not None and np.isfinite(lows[place] + highs[place]):
            words[-1] += f" (95% interval {size(lows[place])} to {size(highs[place])})"
    return listing(words) if len(words) <= MOST_HORIZONS else f"{words[0]}, going to {words[-1]}"


def _points(case: Case, shift: float) -> float:
    """What the shift adds to a score in points."""
    scale = case.sample.tally.scale
    return scale.turn(shift / scale.log_odds_per_point) if scale.score.kind == "points" else np.nan


def _cutoffs(case: Case, shift: float) -> dict[float, float]:
    """For each cut-off, the present score that the shift gives its probability."""
    scale, cutoffs = case.sample.tally.scale, sorted(set(case.config.cutoff_scores))
    if not cutoffs:
        return {}
    meant = logit(scale.probability(scale.turn(cutoffs)))
    return dict(zip(cutoffs, scale.turn(scale.risks_at(expit(meant - shift))).tolist(), strict=True))


def _on_the_score(case: Case, whole: Correction, row: int) -> Iterator[str]:
    test, style, shift = whole.tested.test, case.type.style, whole.change[row]
    if not case.config.horizons:
        means = f"from {styled(test.predicted[row], style)} to {styled(test.observed[row], style)}"
        yield f"The mean {case.words.probability} would move {means}."
    if np.isfinite(points := _points(case, shift)):
        yield f"Every score would {'gain' if points > 0 else 'lose'} {abs(points):.1f} points."
    if cutoffs := _cutoffs(case, shift):
        moves = listing((f"from {number(old)} to {number(new)}" for old, new in cutoffs.items()), 3)
        yield f"If the scores are not changed, the equivalent cut-off moves {moves}."


def _afterwards(case: Case) -> Iterator[str]:
    """Through the cycle, a grade or a period is not judged on these sums."""
    kinds = {"segment": BY_SEGMENT}
    if not through_the_cycle(case):
        kinds |= {"grade": BY_GRADE._replace(noun=case.type.grade), "period": BY_GRADE._replace(noun="period")}
    shown = [Presenter(_tested(case, role, after=True), by) for role, by in kinds.items() if _splits(case, role)]
    faults = []
    for one, (side, sign) in product(shown, {"low": 1, "high": -1}.items()):
        if rows := one.once_each(row for row in one.tested.off() if sign * one.tested.test.gap[row] > 0):
            faults.append(f"too {side} {one.where(rows)}")
    if faults:
        yield f"After recalibration, the {case.words.probability} would be {'; '.join(faults)}."
    elif shown:
        nouns = listing(one.by.noun for one in shown).replace(" and ", " or ")
        yield f"After recalibration, no {nouns} would be outside tolerance on calibration."


def _rests(case: Case, segments: Correction) -> dict[Part, str]:
    """For each segment that differs from the whole, what the rows outside its column's such segments need.

    The whole book's remedy is partly made of those segments' miss, so it would be wrong for the others.
    """
    shown, parts = Presenter(segments.tested, BY_SEGMENT), segments.tested.parts
    apart = [row for row in shown.once_each(segments.tested.off()) if segments.tested.differs_from_the_whole([row])]
    rests: dict[Part, str] = {}
    for name in dict.fromkeys(parts[row].column for row in apart):
        rows = [row for row in apart if parts[row].column == name]
        levels, changes = {parts[row].level for row in rows}, {}
        for split, own in _splits(case, "segment").items():
            others = [place for place, level in enumerate(own.levels) if level not in levels]
            if split.grouping.column == name and others:
                changes[split.horizon] = _change_of(case, split, own, others)
        if changes and np.isfinite(list(changes.values())).all():
            sizes = _sizes(case, list(changes), list(changes.values()))
            words = f"With a separate recalibration {shown.where(rows)}, the rest needs a {_key(case)} of {sizes}."
            rests |= {Part(level, name): words for level in levels}
    return rests


def _change_of(case: Case, split: Split, own: Remedies, places: list[int]) -> float:
    """For these levels together. A shift is one step from the nearer of two known ones, and good to two decimals."""
    before, after = own.before[places].joined(), own.after[places].joined()
    if case.type.is_continuous:
        return before.factor.item()
    from_none, from_whole = before.shift_step().item(), after.shift_step().item()
    if abs(from_none) < abs(from_whole) and not split.horizon:
        return from_none
    return case.sample[remedies][Split(EVERYONE, split.horizon)].changes.item() + from_whole


def _gap_left(tested: Backtest, row: int) -> str:
    """In the whole sample, once this segment alone is mended. A long-run or lifetime rate is no sum of segments'."""
    if tested.case.config.horizons or through_the_cycle(tested.case):
        return ""
    whole, test = tested.case.sample.whole, tested.test
    added = tested.sums.n[row] * (test.observed[row] - test.predicted[row])
    gap = (1 + whole.gap) * ratio(whole.expected, whole.expected + added) - 1
    return (
        f"That would leave a deviation of {styled(gap.item(), 'change')} in the whole book." if np.isfinite(gap) else ""
    )


def _change_columns(case: Case, proposal: Correction) -> list[Values]:
    key = _key(case)
    return [
        *([horizon_column(case, [part.horizon for part in proposal.tested.parts])] if case.config.horizons else []),
        column(key, capital(key), proposal.change, "decimal3"),
        column(f"{key}_low", "95% lower", proposal.low, "decimal3"),
        column(f"{key}_high", "95% upper", proposal.high, "decimal3"),
    ]


def _to_workbook(listed: Listing) -> Listing:
    return replace(listed, layout=listed.layout.model_copy(update={"most_rows": 0}))


def _horizon_table(case: Case, whole: Correction) -> Iterator[Listing]:
    if case.config.horizons:
        test = whole.tested.test
        yield table(
            "horizons",
            "Proposed intercept shift (in log-odds) by horizon",
            *_change_columns(case, whole),
            column("mean_pd", f"Mean {case.words.probability}", test.predicted, "percent"),
            column("proposed_pd", "Proposed", test.observed, "percent"),
            note="Beyond the last horizon, keep its shift. Where a loan's curve would then fall, hold it flat.",
        )


def _grade_table(case: Case) -> Iterator[Listing]:
    if not _splits(case, "grade"):
        return
    before, after, noun = _tested(case, "grade"), _tested(case, "grade", after=True), case.type.grade
    parts, style = before.parts, case.type.style
    scale = {grade: place for place, grade in enumerate(case.sample.published_levels.published_scale())}
    yield table(
        f"{noun}s",
        f"Proposed {case.words.probability} by {noun}",
        column(noun, capital(noun), [part.level for part in parts]),
        *([horizon_column(case, [part.horizon for part in parts])] if case.config.horizons else []),
        column(case.type.keys[1], "Current", before.test.predicted, style),
        column("proposed" if case.type.is_continuous else "proposed_pd", "Proposed", after.test.predicted, style),
        column(case.type.keys[0], "Observed", before.test.observed, style),
        *([] if through_the_cycle(case) else [column("status_after", "Status after", after.level, "status")]),
        order=sorted(range(len(parts)), key=lambda row: scale.get(parts[row].level, len(scale))),
        most_rows=30,
        appendix=bool(case.config.horizons),
    )


def _cutoff_table(case: Case, shift: float) -> Iterator[Listing]:
    if cutoffs := _cutoffs(case, shift):
        style = case.sample.tally.scale.style
        columns = (
            column("cutoff", "Current", cutoffs, style),
            column("proposed_cutoff", "Proposed", cutoffs.values(), style),
        )
        yield table("cutoffs", "Cut-offs on the current scores", *columns, most_rows=0)


def _segment_table(segments: Correction, rests: dict[Part, str]) -> Listing:
    """A segment's finding takes its remedy from here, so one that is not shown has none."""
    tested = segments.tested
    rows_of: dict[Part, list[int]] = {}
    for row in np.flatnonzero(np.isfinite(segments.change)).tolist():
        rows_of.setdefault(tested.parts[row]._replace(horizon=0), []).append(row)

    # Only these can have a finding, and there may be thousands. With a correlation, a second test can raise one.
    may_be_off = (tested.test.p_value < max(0.05, tested.case.limits["alpha"])) | (tested.correlation > 0)
    basis = "long-run " if long_run_table(tested.case) else ""

    def remedy(part: Part) -> str | None:
        rows = rows_of.get(part._replace(horizon=0), [])
        if not may_be_off[rows].any():
            return None
        words = f"For {segment_name(tested.case, part)}, the {basis}correction is {_in_words(segments, rows)}."
        return f"{words} {rests.get(part._replace(horizon=0)) or _gap_left(tested, rows[0])}".strip()

    return table(
        "segments",
        "Separate recalibration of each segment",
        column("column", "Variable", [named(part.column) for part in tested.parts]),
        column("level", "Segment", [part.level for part in tested.parts]),
        *_change_columns(tested.case, segments),
        column("remedy", "", map(remedy, tested.parts)),
        most_rows=0,
    )


@check(
    "impact",
    "Indicative cost",
    area="calibration",
    order=91,
    needs=["impact", "probability"],
    outcomes=EVERY_OUTCOME,
    scope="deciding",
    summaries=[remedies, costs, exposure_amounts],
    method="""Expected loss is Σ PD × LGD × exposure over the observations with an outcome, before and after the
    proposed recalibration. For a lifetime PD it is undiscounted, at the longest horizon tested. For an LGD or a CCF the
    PD is 1, as the loans have defaulted. Risk-weighted assets follow the Basel formula for the asset class (CRE31),
    with the one-year PD floored at 0.05% and maturity held to one to five years (2.5 if missing). Other floors, the SME
    adjustment and national rules are not applied.""",
)
def impact(case: Case) -> Result:
    case.sample.need_mature()
    by_grouping = case.sample[costs]
    if WHOLE not in by_grouping[EVERYONE]:
        return Result("info", f"No cost is given, as at most a few borrowers would bear it. {SHOWN_WITHOUT_PRIVACY}")
    book = by_grouping[EVERYONE][WHOLE]
    horizon, *_ = cost_horizons(case.config, case.sample[remedies])
    loss = f"expected loss over {horizons_in_words(case.config, [horizon])}" if horizon else "expected loss"
    measures: dict[str, Any] = {loss: (book.expected_loss, book.expected_loss_recalibrated)}
    if np.isfinite(book.rwa):
        measures["risk-weighted assets"] = book.rwa, book.rwa_recalibrated
    now, then = np.array(list(measures.values())).T
    if np.isfinite(then).all():
        moves = (f"{name} from {money(old)} to {money(new)}" for name, (old, new) in measures.items())
        summary = f"Recalibrating only the book's overall level would move {listing(moves)}."
    else:
        summary = f"The book has {listing(f'{name} of {money(old)}' for name, (old, _) in measures.items())}."
    if (dates := case.sample[exposure_amounts].dates) > 1:
        summary += f" These are averages over {dates:,} reporting dates."
    totals = table(
        "book",
        "Indicative cost of recalibrating the whole book",
        column("measure", "Measure", map(capital, measures)),
        column("before", "Current", now, "money"),
        column("after", "Recalibrated", then, "money"),
        column("change", "Change", then - now, "money_change"),
        column("relative_change", "Relative change", ratio(then, now) - 1, "change"),
        appendix=True,
    )
    return Result(
        "info",
        f"{summary} {INDICATIVE}",
        figure=Figure(label=f"Change in {loss}", value=then[0] - now[0], style="money_change"),
        values=vars(book),
        tables=[totals, _segment_costs({by: own for by, own in by_grouping.items() if by != EVERYONE})],
    )


def _segment_costs(by_column: dict[Grouping, Any]) -> Listing:
    places = sorted((grouping.column, level) for grouping, own in by_column.items() for level in own)
    sums = [by_column[Grouping("segment", name)][level] for name, level in places]
    titles = ("Expected loss", "Risk-weighted assets", "Expected loss, recalibrated", "Risk-weighted, recalibrated")
    return table(
        "segments",
        "Indicative cost of recalibrating each segment separately",
        column("column", "Variable", [named(name) for name, _ in places]),
        column("level", "Segment", [level for _, level in places]),
        *(
            column(key, title, [getattr(one, key) for one in sums], "money")
            for key, title in zip(Cost.__annotations__, titles, strict=True)
        ),
        most_rows=0,
    )
