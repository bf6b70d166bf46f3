"""The rating scale: whether its grades are in order, distinct, alike within and evenly filled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import (
    ADJUSTED_P,
    Measure,
    Rule,
    broken,
    inconclusive,
    limit_rule,
    of_table,
    passes,
    seen,
    warns,
)
from validator.checks.shared.cycle import grades_of
from validator.checks.shared.level import GAP
from validator.checks.shared.ranking import order_result, order_rule
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, column, series, table
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import Bands, rate_above_p
from validator.stats.basics import Floats, holm
from validator.stats.discrimination import gini_fall
from validator.stats.grades import concentration, unexplained_gaps
from validator.summaries.breakdowns import GRID_SEGMENTS, grade_groups
from validator.summaries.grades import LEAST_ROWS, GradeSegments, grade_auc, grade_segments
from validator.summaries.scores import score_tally
from validator.text import capital, listing, named, p_is, percent, plural, sentence

TWO_RATES = "The test is the pooled z-test, or Fisher's exact test for small counts, Holm-adjusted."
ORDER_RULE = order_rule(warns(seen("falling", "a grade has a lower mean {probability} than a safer one")))


@check(
    "grade_order",
    "Order of grades",
    area="grades",
    order=2,
    needs=["grade"],
    summaries=[score_tally, grade_groups],
    outcomes=["binary", "lifetime"],
    method="""The {event} rate should fall from each grade to the next safer one. Adjacent occupied grades are tested as
    deciles are under rank ordering. Grades are in the declared order, or else in order of mean score.""",
    rule=ORDER_RULE,
)
def grade_order(case: Case) -> Result:
    grades = grades_of(case)
    occupied = np.flatnonzero(grades.bands.n)[::-1]  # riskiest first
    if len(occupied) < 2:
        raise Undefined("fewer than two grades are occupied")
    names = [grades.levels[row] for row in occupied]
    bands = grades.bands[occupied]
    falling = _falling_scale(case, bands, names)
    if not falling:
        case.sample.need_both_classes()
    result = order_result(ORDER_RULE, case, bands, names, "grade", falling=False)
    if not falling:
        return result
    return replace(
        result,
        status=order_result(ORDER_RULE, case, bands, names, "grade", falling=True).status,
        summary=f"{falling.evidence} {result.summary}",
        brief=f"the {case.words.probability} does not rise along the scale",
        concerns=[*result.concerns, falling],
    )


def _falling_scale(case: Case, bands: Bands, names: Sequence[str]) -> Concern | None:
    """The bands are given riskiest first."""
    if not case.sample.tally.scale.has_probability:
        return None
    means = bands.mean_probability
    falls = np.flatnonzero(means[:-1] < means[1:] * (1 - 1e-9))[::-1]
    if not len(falls):
        return None

    def mean_in(row: int) -> str:
        return f"{percent(means[row])} in grade {names[row]}"

    probability = case.words.probability
    steps = listing((f"from {mean_in(row + 1)} to {mean_in(row)}" for row in falls), 3)
    return Concern(
        Cause.SCALE,
        f"The {probability} falls from one grade to the next riskier one",
        f"Check the order of the scale. If it is right, merge these grades or reset their {probability}.",
        hint="grade.order has the safest grade first.",
        evidence=f"The mean {probability} falls {steps}.",
        status=case.judge(passed=False),
        subjects=[Subject(kind="grade", name=names[row]) for row in falls],
    )


CROWDED = Concern(
    Cause.CONCENTRATION,
    "Observations are concentrated in a few grades",
    "Split the largest grades, so that the scale differentiates their risk.",
    minor=True,
)
CONCENTRATION_RULE = limit_rule("the Herfindahl index {}", {"at_most": 0.3})


@check(
    "grade_concentration",
    "Concentration in grades",
    area="grades",
    order=3,
    needs=["grade"],
    summaries=[grade_groups],
    outcomes=["binary", "lifetime"],
    method="""The Herfindahl index is 1 + ln H ÷ ln K, for K grades (including empty ones) whose squared shares by count
    sum to H. It is 0 for equal shares and 1 for a single grade. The ECB's test for a rise since development is for
    reference only, as it has little power and ignores the sample size.""",
    rule=CONCENTRATION_RULE,
)
def grade_concentration(case: Case) -> Result:
    grades = grades_of(case)
    rule = case.limits["pass"]
    present = concentration(case.sample.published_levels.grade_counts())
    shares = grades.bands.n / grades.bands.n.sum()
    largest = f"the largest grade, {grades.levels[shares.argmax()]}, holds {percent(shares.max())} of observations"
    summary = f"The Herfindahl index is {present.index:.3f} (threshold: {rule}). {capital(largest)}."
    values = {"index": present.index, "herfindahl": present.herfindahl, "cv": present.cv, "largest_share": shares.max()}
    if case.evidence.development and not case.sample.development:
        initial = concentration(case.development.published_levels.grade_counts())
        p_value = present.rise_p(initial)
        values |= {"development_index": initial.index, "p_value": p_value}
        rise = f" ({p_is(p_value)} for a rise)" if present.cv else ""
        summary += f" In development the index was {initial.index:.3f}{rise}."
    return Result(
        CONCENTRATION_RULE.status(case, value=present.index),
        summary,
        brief=largest,
        figure=Figure(label="Herfindahl index", value=present.index, threshold=str(rule)),
        values=values,
        charts=[_shares_chart(grades, shares)],
        concerns=[CROWDED],
    )


def _shares_chart(grades: Groups, shares: Floats) -> Chart:
    return Chart(
        name="concentration",
        title="Share of observations by grade",
        x=Axis(label="Grade, safest first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=list(grades.levels),
        series=[series(range(len(shares)), shares, kind="bars")],
        overlay=True,
    )


SEPARATION_RULE = Rule([passes(ADJUSTED_P.under("alpha")), inconclusive()], thresholds={"alpha": 0.05})


@check(
    "grade_separation",
    "Separation of grades",
    area="grades",
    order=2,
    needs=["grade"],
    scope="deciding",
    summaries=[grade_groups, grade_auc],
    method=f"""Each grade's {{event}} rate should exceed that of the next safer grade (one-sided).
    {TWO_RATES}""",
    rule=SEPARATION_RULE,
)
def grade_separation(case: Case) -> Result:
    grades = grades_of(case)
    occupied = np.flatnonzero(grades.bands.n)
    safer, riskier = grades.bands[occupied[:-1]], grades.bands[occupied[1:]]
    names = [grades.levels[row] for row in occupied.tolist()]
    p_values = rate_above_p(riskier, safer)
    adjusted = holm(p_values)
    statuses = SEPARATION_RULE.statuses(case, p=adjusted)
    separated = statuses.count("pass")
    brief = f"risk differs significantly in {separated} of {plural(len(statuses), 'pair')} of adjacent grades"
    if alike := [f"{names[row]}–{names[row + 1]}" for row, status in enumerate(statuses) if status != "pass"]:
        brief += f", but not in {listing(alike, 6)}" if separated else ""
    summary = sentence(brief) if statuses else "Fewer than two grades are occupied."
    pairs = table(
        "pairs",
        f"{capital(case.words.event)} rates of adjacent grades",
        column("grade", "Grade", names[1:]),
        column("rate", "Rate", riskier.rate, "percent"),
        column("safer_grade", "Safer grade", names[:-1]),
        column("safer_rate", "Its rate", safer.rate, "percent"),
        column("plain_p", "p", p_values, "p"),
        column("p_value", "Adjusted p", adjusted, "p"),
        column("status", "Status", statuses, "status"),
        most_rows=30,
    )
    values: dict[str, float] = {"pairs": len(statuses), "separated": separated}
    with suppress(Undefined):  # there may be one class only, or no initial AUC to fall from
        now = case.sample[grade_auc]
        summary += f" The AUC of the grades is {now.value:.3f}."
        values |= {"auc": now.value, "auc_variance": now.variance}
        initial = case.config.initial_auc
        if not initial and not case.sample.development:
            initial = case.development[grade_auc].value
        if initial:
            fall = gini_fall(initial, now)
            values |= {"initial_auc": initial, "ecb_s": fall.z, "ecb_p": fall.p_value}
    return Result(
        of_table(statuses),
        summary,
        brief=brief if statuses else "",
        figure=Figure(label="Pairs that differ significantly", value=separated, style="count"),
        values=values,
        tables=[pairs],
        appendix=True,
    )


HOMOGENEITY_RULE = Rule(
    [
        warns(GAP.at_least("tolerance"), ADJUSTED_P.under("alpha")),
        passes(Measure("limit", "deviation's 95% upper bound {}", "%").under("tolerance")),
        inconclusive(),
    ],
    thresholds={"tolerance": 0.25, "alpha": 0.01},
    strict={"alpha": 0.05},
)


@check(
    "grade_homogeneity",
    "Homogeneity of grades",
    area="grades",
    order=3,
    needs=["segments_in_grades"],
    scope="deciding",
    never_fails=True,
    summaries=[grade_segments],
    method=f"""Within each grade, each of a variable's {GRID_SEGMENTS} largest segments is compared with the rest
    (two-sided), if both have {LEAST_ROWS} observations. {TWO_RATES} The deviation is the higher rate ÷ the lower − 1,
    net of any difference that the {{probability}} explains.""",
    rule=HOMOGENEITY_RULE,
)
def grade_homogeneity(case: Case) -> Result:
    cells = case.sample[grade_segments]
    own, rest = cells.own, cells.rest
    if not cells.places:
        return Result(
            "not_assessed", f"No grade has {LEAST_ROWS} observations both in and outside a segment.", appendix=True
        )
    plain_p = np.minimum(1, 2 * np.minimum(rate_above_p(own, rest), rate_above_p(rest, own)))
    gap, limit, p_given_pd = unexplained_gaps(own, rest)
    p_values = np.fmax(plain_p, p_given_pd)
    adjusted = holm(p_values)
    statuses = HOMOGENEITY_RULE.statuses(case, gap=gap, p=adjusted, limit=limit)
    order = np.lexsort((p_values.round(12), [not broken(status) for status in statuses])).tolist()
    off = [row for row in order if broken(statuses[row])]
    grades, columns, levels = zip(*cells.places, strict=True)
    concerns = [
        _mixed_concern(cells, name, [row for row in off if columns[row] == name])
        for name in dict.fromkeys(columns[row] for row in off)
    ]
    if off:
        mixed = dict.fromkeys(grades[row] for row in sorted(off))
        brief = f"risk differs between segments in grade{'s' * (len(mixed) > 1)} {listing(mixed)}"
        detail = concerns[0].evidence
    else:
        brief = "no segment deviates materially from the rest of its grade"
        passed = f"{statuses.count('pass') or 'none'} of {plural(len(statuses), 'comparison')}"
        detail = f"A deviation of {case.limits['tolerance']:.0%} is ruled out in {passed}."
    by_cell = table(
        "cells",
        "Segments against the rest of their grade, most significant first",
        column("grade", "Grade", grades),
        column("column", "Variable", map(named, columns)),
        column("level", "Segment", levels),
        column("n", "Count", own.n, "count"),
        column("events", capital(case.words.events), own.events, "count"),
        column("rate", "Rate", own.rate, "percent"),
        column("rest_rate", "Rest of grade", rest.rate, "percent"),
        column("gap", "", gap),
        column("plain_p", "", plain_p),
        column("p_value", "Adjusted p", adjusted, "p"),
        column("status", "Status", statuses, "status"),
        order=order,
        note=f"Small cells are suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}" * cells.has_withheld,
        most_rows=10,
    )
    return Result(
        of_table(statuses),
        f"{sentence(brief)} {detail}",
        brief=brief,
        figure=Figure(label="Cells outside tolerance", value=len(off), style="count", threshold="0"),
        values={"cells": len(statuses), "off": len(off)},
        tables=[by_cell],
        concerns=concerns,
        appendix=True,
    )


def _mixed_concern(cells: GradeSegments, name: str, rows: Sequence[int]) -> Concern:
    """Of one column's cells. It quotes the riskier ones, as the safer often only mirror them."""
    grades, _, levels = zip(*cells.places, strict=True)
    rates, rest = cells.own.rate, cells.rest.rate
    quoted = [row for row in rows if rates[row] > rest[row]] or rows
    clauses = [
        f"in grade {grades[row]}, {named(name)} = {levels[row]} has a rate of "
        f"{percent(rates[row])} against {percent(rest[row])} in the rest"
        for row in quoted[:3]
    ]
    subjects = [Subject(kind="grade", name=grades[row]) for row in sorted(rows)]
    subjects += [Subject(kind="segment", name=name, level=levels[row]) for row in sorted(rows)]
    return Concern(
        Cause.MIXED_GRADE,
        f"Risk differs by {named(name)} within a grade",
        "Add what distinguishes these segments to the rating, or give them separate grades.",
        where=named(name),
        evidence=sentence("; ".join(clauses)),
        subjects=list(dict.fromkeys(subjects)),
    )
