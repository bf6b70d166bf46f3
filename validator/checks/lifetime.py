"""A lifetime PD at each horizon: cumulative default in the whole sample and in each group, its AUC and Brier score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, PERIOD, Grouping
from validator.batches.rows import MISSING, WHOLE
from validator.checks.base import Case, Check, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, Rule, warns, worst
from validator.checks.shared.backtest import Backtest, Part, backtest
from validator.checks.shared.cycle import correlation_in_words, correlation_of, sample_shocks
from validator.checks.shared.level import CORRELATION, DEVIATION_METHOD, FAR_ABOVE, GAP, PART_RULE, gap_rule, with_gap
from validator.checks.shared.presenter import (
    BY_GRADE,
    BY_SEGMENT,
    MOST_SHOWN,
    By,
    Presenter,
    backtest_columns,
    backtest_note,
    horizon_column,
    whole_result,
)
from validator.checks.shared.ranking import (
    AUC_RULE,
    aucs_by_horizon,
    graded,
    leading,
    no_skill,
    places,
    rounding_note,
    skill_rule,
    skill_status,
    weak_ranking,
)
from validator.checks.tables import Listing, Values, column, series, table
from validator.config.thresholds import Limit
from validator.errors import Undefined
from validator.outcomes.lifetime import horizons_in_words
from validator.results import Axis, Chart, Guide, Series, Subject
from validator.stats.basics import Floats
from validator.stats.calibration import worse_than_constant_p
from validator.stats.discrimination import Auc
from validator.stats.lifetime import Exit, LifeTable, effective_bands
from validator.summaries.follow_up import FollowUp, follow_up
from validator.summaries.scores import HorizonFit, horizon_fits, score_tally
from validator.text import capital, decimal, interval, named, percent, sentence

SCENARIO = "A deviation may come from the economic scenario behind the forecast, and not from the model."
SAME_UNIT = "Check that target.time is in the horizons' unit."
FAR_OFF = 2.5  # a factor that a time in another unit would give
NONE_PREPAID = (
    "The prediction allows for prepayment, yet target.prepaid names no value. If repaid rows are among the censored, "
    "the observed rates are too high."
)
BY_RISK = "The adjusted rate, which is the one tested, is the observed rate averaged over bands of the {probability}."
MOST_CURVES = 6
MOST_HORIZONS_DRAWN = 3
MOST_SEGMENTS_DRAWN = 14
LEVEL_RULE = gap_rule(
    warns(GAP.at_least("tolerance"), Measure("whole_p", "a horizon's p {}").under("alpha")),
    warns(GAP.at_least("tolerance"), Measure("step_p", "a step's adjusted p {}").under(0.01)),
    FAR_ABOVE,
    of_parts=False,
)
Point = tuple[Part, Grouping, FollowUp]


def _backtest(case: Case, rule: Rule, points: Sequence[Point], starts: Sequence[int] = ()) -> Backtest:
    """Of each group's rate by its part's horizon or, with `starts`, in the step from an earlier one."""
    rates, predicted = [], []
    for (part, _, group), start in zip(points, starts or [0] * len(points), strict=True):
        rates.append(group.banded.incidence(part.horizon, start))
        predicted.append(group.predicted[part.horizon] - group.predicted.get(start, 0))
    sizes = np.array([rate.effective_n for rate in rates]) / _design_effects(case, points)
    sums = effective_bands(np.array([rate.value for rate in rates]), np.array(predicted), sizes)
    # Vintages live through the same years, so with an asset correlation they are one draw.
    shocks = sample_shocks(case).in_one_year()
    tested = backtest(case, rule, [part for part, _, _ in points], sums, shocks, are_steps=bool(starts))
    return replace(tested, terms=case.type._replace(shows_counts=False, keys=("observed_by_risk", "predicted")))


def _design_effects(case: Case, points: Sequence[Point]) -> Floats:
    fits = case.sample[horizon_fits]
    return np.array(
        [
            fits[part.horizon].effects.of_level(grouping, part.level or WHOLE) if part.horizon in fits else 1.0
            for part, grouping, _ in points
        ]
    )


def _own_columns(tested: Backtest, points: Sequence[Point]) -> list[Values]:
    plain = [group.table.incidence(part.horizon) for part, _, group in points]
    variances = np.array([rate.variance for rate in plain]) * _design_effects(tested.case, points)
    return [
        column("n", "Count", [group.table.n for _, _, group in points], "count"),
        column("observed_by_risk", "Adjusted rate", tested.test.observed, "percent"),
        column("predicted", "Predicted", tested.test.predicted, "percent"),
        column("observed", "Observed", [rate.value for rate in plain], "percent"),
        column("se", "", np.sqrt(variances)),
        column("effective_n", "", tested.sums.n.round()),
        column("low", "", tested.test.low),
        column("high", "", tested.test.high),
    ]


@check(
    "lifetime_level",
    "Cumulative rate by horizon",
    area="calibration",
    order=1,
    outcomes=["lifetime"],
    summaries=[follow_up, horizon_fits],
    method=f"""The observed rate is the Aalen-Johansen estimate, with prepayment as a competing risk, or the
    Kaplan-Meier estimate where prepayment is ignored. As censored loans may differ in risk from the rest, the rate
    tested is estimated within ten bands of the {{probability}} and averaged by their sizes. The test is two-sided and
    binomial, on the effective sample size after censoring, weights and repeats. {DEVIATION_METHOD} Each horizon is
    judged separately, and a pass requires the longest one reached to pass. Each step from one year's last horizon to
    the next is also judged, Holm-adjusted.""",
    rule=LEVEL_RULE,
    thresholds=CORRELATION,
)
def lifetime_level(case: Case) -> Result:
    whole = case.sample[follow_up][EVERYONE].get(WHOLE)
    if not (whole and whole.predicted):
        return _too_young(case)
    points = [(Part(horizon=horizon), EVERYONE, whole) for horizon in whole.predicted]
    tested = _backtest(case, LEVEL_RULE, points)
    ends = _year_ends(case, points)
    starts = [0, *(part.horizon for part, _, _ in ends[:-1])]
    steps = _backtest(case, LEVEL_RULE, ends, starts)
    off = tested.off()
    row = off[0] if off else len(points) - 1  # only the longest horizon can confirm the whole curve
    when = horizons_in_words(case.config, [points[row][0].horizon for row in sorted(off)]) if off else ""
    note = f"{case.in_words(BY_RISK)} {backtest_note(tested)}"
    result = whole_result(
        tested,
        row,
        more=f" The threshold is breached at {when}." if off else _unproven(tested, steps, starts),
        where="overall" if len(off) == len(points) else f"at {when}",
        values={"horizon": points[row][0].horizon},
        tables=[
            table(
                "horizons",
                "Cumulative rate by horizon",
                *backtest_columns(tested, *_own_columns(tested, points)),
                note=note,
            ),
            _step_table(steps, starts, whole.table),
        ],
        charts=[_term_structure(case, whole)],
        notes=[
            SCENARIO if off else "",
            f"The test allows for {correlation_in_words(case)}, with the whole sample as one draw of the economy."
            if correlation_of(case)
            else "",
        ],
        limitation=_limitation(case, whole),
    )
    return _with_shape(result, tested, steps, starts) if off or steps.off() else result


def _year_ends(case: Case, points: Sequence[Point]) -> list[Point]:
    """Finer steps would each have too few events to show a miss. With no unit, the longest horizon is three years."""
    assert case.config.target is not None
    year = case.config.target.year or case.config.horizons[-1] / 3
    return list({np.ceil(point[0].horizon / year): point for point in points}.values())


def _too_young(case: Case) -> Result:
    """A stable population alone must not earn a clean pass."""
    brief = f"too few rows are followed to {horizons_in_words(case.config, case.config.horizons[:1])}"
    action = "Test it on older vintages, or at a shorter horizon. Until then, there is no evidence that it predicts."
    title = f"The {case.words.probability} cannot be tested at any horizon yet"
    concern = Concern(Cause.UNCONFIRMED, title, action, hint=SAME_UNIT, status="inconclusive")
    return Result("inconclusive", sentence(brief), brief=brief, concerns=[concern])


def _unproven(tested: Backtest, steps: Backtest, starts: Sequence[int]) -> str:
    """The horizons before the longest that are inconclusive, and the step with the clearest unproven excess."""
    words = ""
    if thin := [tested.parts[row].horizon for row, own in enumerate(tested.level[:-1]) if own == "inconclusive"]:
        words += f" There is too little data to confirm the rate at {horizons_in_words(tested.case.config, thin)}."
    if watched := [row for row in steps.to_watch() if starts[row]]:
        words += f" Not significant, but worth monitoring: {_step_in_words(steps, starts, watched[0])}."
    return words


def _step_in_words(steps: Backtest, starts: Sequence[int], row: int) -> str:
    case, test = steps.case, steps.test
    span = f"from {starts[row]} to {horizons_in_words(case.config, [steps.parts[row].horizon])}"
    rates = f"{percent(test.observed[row])} against {percent(test.predicted[row])} predicted"
    return f"{span}, the {case.words.event} rate is {with_gap(rates, test.gap[row])}"


def _with_shape(result: Result, tested: Backtest, steps: Backtest, starts: Sequence[int]) -> Result:
    """Horizons and steps share their events, so all that break the rule make one finding."""
    case, off, off_steps = tested.case, tested.off(), steps.off()
    (concern,) = result.concerns
    gaps = np.r_[tested.test.gap[off], steps.test.gap[off_steps]]
    if not off or gaps.min() < 0 < gaps.max():
        title = f"The {case.words.probability}'s term structure has the wrong shape"
        concern = Concern(Cause.LEVEL, title, f"Re-estimate how {case.words.events} are spread over time.")
    if 1 + gaps.min() <= 1 / FAR_OFF or 1 + gaps.max() >= FAR_OFF:
        concern = replace(concern, hint=SAME_UNIT)
    horizons = {tested.parts[row].horizon for row in off} | {steps.parts[row].horizon for row in off_steps}
    subjects = [Subject(kind="horizon", name=str(horizon)) for horizon in sorted(horizons)]
    result = replace(result, concerns=[replace(concern, subjects=subjects)])
    if later := [row for row in off_steps if starts[row]]:
        clause = _step_in_words(steps, starts, later[0])
        result = replace(result, summary=f"{result.summary} {sentence(clause)}", brief=result.brief if off else clause)
    return replace(result, status=worst([result.status, *(steps.level[row] for row in off_steps)]))


def _step_table(steps: Backtest, starts: Sequence[int], life: LifeTable) -> Listing:
    """Whether a miss lies early or late in the term structure."""
    horizons = [part.horizon for part in steps.parts]
    own = [
        column("n", "", steps.sums.n.round()),
        column("observed", "Observed", steps.test.observed, "percent"),
        column("observed_by_risk", "", steps.test.observed),
        column("predicted", "Predicted", steps.test.predicted, "percent"),
        column("followed", "Still followed", map(life.followed_to, horizons), "count"),
        column("censored", "Censored before", map(life.censored_before, horizons), "count"),
    ]
    return table(
        "steps",
        "Marginal rate in each step (adjusted), and the observations behind it",
        column("start", "From", starts, "count"),
        *backtest_columns(steps, *own),
        appendix=True,
        note="Repaid loans are in neither count." if life.exits[:, Exit.PREPAID].any() else "",
    )


def _over_time(case: Case, name: str, title: str, lines: list[Series], **options: Any) -> Chart:
    assert case.config.target is not None
    x = Axis(label=f"{capital(case.config.target.time_unit or 'time')} since the prediction", low=0)
    y = Axis(label=f"Cumulative {case.words.event} rate", percent=True, low=0)
    return Chart(name=name, title=title, x=x, y=y, series=lines, **options)


def _term_structure(case: Case, whole: FollowUp) -> Chart:
    rates = [whole.banded.incidence(time) for time in whole.curve_times]
    values = np.array([rate.value for rate in rates])
    effect = max(fit.effects.level for fit in case.sample[horizon_fits].values())
    low, high = effective_bands(values, values, np.array([rate.effective_n for rate in rates]) / effect).rate_interval()
    lines = [
        series([0, *whole.curve_times], [0, *values], [0, *low], [0, *high], label="Observed"),
        series(whole.predicted, whole.predicted.values(), label="Predicted", kind="points"),
    ]
    title = "Term structure: adjusted observed rate, with 95% band, against predicted"
    return _over_time(case, "term_structure", title, lines, headline=True, wide=True)


def _limitation(case: Case, whole: FollowUp) -> str:
    where = f" in {named(case.sample.name)}" if len(case.evidence.samples) > 1 else ""
    score, target = case.config.score, case.config.target
    assert score is not None and target is not None
    sentences = [NONE_PREPAID] if score.prepayment == "allowed_for" and not target.prepaid else []
    if beyond := case.config.horizons[len(whole.predicted) :]:
        when = horizons_in_words(case.config, beyond)
        sentences.append(
            f"The {case.words.probability} at {when} is not tested{where}: too few loans have been followed that long."
        )
    last = max(whole.predicted)
    if censored := whole.table.censored_before(last) / whole.table.n:
        sentences.append(
            f"Before {horizons_in_words(case.config, [last])}, {percent(censored)} of the observations{where} are "
            f"censored. They are assumed to behave like others with the same {case.words.probability}."
        )
    return " ".join(sentences)


def _by_group(noun: str, area: str, order: int, need: str, method: str) -> Callable[[Callable[[Case], Result]], Check]:
    return check(
        f"lifetime_{noun}s",
        f"Cumulative rate by {noun}",
        area=area,
        order=order,
        needs=[need],
        outcomes=["lifetime"],
        summaries=[follow_up, horizon_fits],
        method=f"""{method} has its own life table, and is tested as the whole sample is at every horizon that enough of
    it has reached (Holm-adjusted across groups at each horizon). No curve is extrapolated.""",
        rule=PART_RULE,
        thresholds=CORRELATION,
    )


@_by_group("grade", "grades", 1, "grade", "Each grade")
def lifetime_grades(case: Case) -> Result:
    return _group_result(case, BY_GRADE._replace(by_direction=True), [GRADE])


@_by_group("vintage", "segments", 0, "date", "A vintage is the loans dated in one period. Each")
def lifetime_vintages(case: Case) -> Result:
    return _group_result(case, By("vintage", "period", ("period",), Cause.PERIOD_LEVEL, by_direction=True), [PERIOD])


@_by_group("segment", "segments", 0, "parts", "Each segment")
def lifetime_segments(case: Case) -> Result:
    return _group_result(case, BY_SEGMENT, [Grouping("segment", name) for name in case.config.segment_columns])


def _group_result(case: Case, by: By, groupings: Sequence[Grouping]) -> Result:
    points = [
        (Part(level, grouping.column, horizon=horizon), grouping, group)
        for grouping in groupings
        for level, group in case.sample[follow_up][grouping].items()
        for horizon in group.predicted
    ]
    if not points:
        raise Undefined("no group has enough rows that reach a horizon")
    shown = Presenter(_backtest(case, PART_RULE, points), by)
    title = f"Cumulative rate by {by.noun} and horizon"
    own = _own_columns(shown.tested, points)
    layout: dict[str, Any] = {"across": "horizon", "most_rows": MOST_SHOWN * len({part.horizon for part, *_ in points})}
    return shown.result(
        tables=[
            shown.table(f"{by.noun}s", title, *own, appendix=by.kind != "grade", note=case.in_words(BY_RISK), **layout)
        ],
        charts=[*([] if by.kind == "segment" else [_curves(case, by.noun, groupings[0])]), _ratios(shown)],
    )


def _spread(items: list, most: int) -> list:
    """Evenly from the first to the last."""
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int)) if items]


def _curves(case: Case, noun: str, grouping: Grouping) -> Chart:
    groups = case.sample[follow_up][grouping]
    drawable = [level for level, group in groups.items() if group.curve_times and level != MISSING]
    lines = []
    for level in _spread(drawable, MOST_CURVES):
        times = groups[level].curve_times
        lines.append(
            series([0, *times], [0, *(groups[level].banded.incidence(time).value for time in times)], label=level)
        )
    note = f"Of {len(drawable)} {noun}s, {len(lines)} are drawn." if len(lines) < len(drawable) else ""
    return _over_time(case, f"{noun}_curves", f"Observed curves by {noun}", lines, note=note)


def _ratios(shown: Presenter) -> Chart:
    tested, noun = shown.tested, shown.by.noun
    is_segment = shown.by.kind == "segment"
    rows = sorted(shown.once_each(tested.gravest())[: MOST_SEGMENTS_DRAWN if is_segment else None])
    places = {shown.name(row): place for place, row in enumerate(rows)}
    lines = []
    for horizon in _spread(sorted({part.horizon for part in tested.parts}), MOST_HORIZONS_DRAWN):
        own = [row for row, part in enumerate(tested.parts) if part.horizon == horizon and shown.name(row) in places]
        label = capital(horizons_in_words(shown.case.config, [horizon]))
        x = [places[shown.name(row)] for row in own]
        lines.append(series(x, 1 + tested.test.gap[own], label=label, kind="points" if is_segment else "line"))
    return Chart(
        name=f"{noun}_ratios",
        title=f"Observed ÷ predicted by {noun} and horizon",
        x=Axis(label="" if is_segment else capital(noun)),
        y=Axis(label="Observed ÷ predicted"),
        categories=list(places),
        series=lines,
        guides=[Guide(axis="y", value=1, label="As predicted")],
        horizontal=is_segment,
    )


SKILL_RULE = skill_rule(Limit({"above": 0.0}), 0.01)


@check(
    "lifetime_auc",
    "AUC and Brier score by horizon",
    area="discrimination",
    order=1,
    outcomes=["lifetime"],
    summaries=[score_tally, horizon_fits],
    method="""At each horizon, its {probability} is compared with whether a {event} had occurred by then. Observations
    censored earlier are excluded, and the rest weighted by the inverse Kaplan-Meier probability of remaining
    uncensored; the standard error takes those weights as known. The Brier score uses the same weights, and skill is its
    relative improvement on a constant forecast. As the usual AUC thresholds are for one-year models, only the first
    year's last horizon is held to them, or else the shortest.""",
    rule=[AUC_RULE, SKILL_RULE],
)
def lifetime_auc(case: Case) -> Result:
    fits = case.sample[horizon_fits]
    aucs = aucs_by_horizon(case.sample)
    assert case.config.target is not None
    judged = max((horizon for horizon in fits if horizon <= case.config.target.year), default=min(fits))
    when = horizons_in_words(case.config, [judged])
    if judged not in aucs:
        raise Undefined(f"by {when} all rows have the same outcome")
    area, first = aucs[judged], fits[judged]
    brief = f"AUC is {decimal(area.value, places(case, area.value, 3))} at {when}"
    summary = f"{brief}{interval(*area.interval)}. Threshold to pass: {case.limits['pass']}."
    if (longest := max(aucs)) > judged:
        summary += f" At {horizons_in_words(case.config, [longest])} it is {aucs[longest].value:.3f}."
    summary += f" The Brier score at {when} has a skill of {percent(first.brier.skill)}."
    ranking = graded(AUC_RULE, case, area.value, area.interval[1])
    p_value = worse_than_constant_p(first.brier, first.effects.level)
    skill = skill_status(SKILL_RULE, case, first.brier.skill, p_value, area.effective_events)
    concerns = [(ranking, weak_ranking(case)), (skill, no_skill(case))]
    return Result(
        worst([ranking, skill]),
        summary,
        brief=brief if skill == "pass" else f"{brief}, and Brier skill {percent(first.brier.skill)}",
        figure=leading(case, f"AUC at {when}", area.value, 3),
        values={"horizon": judged, "auc": area.value, "brier": first.brier.score, "skill": first.brier.skill},
        tables=[_auc_table(case, fits, aucs)],
        charts=[_auc_chart(case, aucs)] if len(aucs) > 1 else [],
        notes=[rounding_note(min(fit.bits for fit in fits.values()), area.rounding_bound)],
        concerns=[replace(concern, status=status) for status, concern in concerns if status != "pass"],
    )


def _auc_table(case: Case, fits: Mapping[int, HorizonFit], aucs: Mapping[int, Auc]) -> Listing:
    low, high = zip(*(area.interval for area in aucs.values()), strict=True)
    briers = [fits[horizon].brier for horizon in aucs]
    return table(
        "horizons",
        "AUC and Brier score by horizon",
        horizon_column(case, list(aucs)),
        column("auc", "AUC", [area.value for area in aucs.values()], "decimal3"),
        column("se", "", np.sqrt([area.variance for area in aucs.values()])),
        column("low", "Lower", low, "decimal3"),
        column("high", "Upper", high, "decimal3"),
        column("brier", "Brier score", [brier.score for brier in briers], "decimal4"),
        column("constant", "Constant forecast", [brier.uncertainty for brier in briers], "decimal4"),
        column("skill", "Skill", [brier.skill for brier in briers], "percent"),
        note="Lower and upper are the bounds of the AUC's 95% interval.",
    )


def _auc_chart(case: Case, aucs: Mapping[int, Auc]) -> Chart:
    low, high = zip(*(area.interval for area in aucs.values()), strict=True)
    return Chart(
        name="horizon_auc",
        title="AUC by horizon, with 95% band",
        x=Axis(label=horizon_column(case, []).heading.title),
        y=Axis(label="AUC"),
        categories=list(map(str, aucs)),
        series=[series(range(len(aucs)), [area.value for area in aucs.values()], low, high)],
        overlay=True,
    )
