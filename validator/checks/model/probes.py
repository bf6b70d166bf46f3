"""The model's answers to changed inputs: which matter, which way risk moves with each, and how far under a shock."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import NO_OUTCOME, Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, Rule, passes, seen, warns
from validator.checks.tables import Listing, Values, column, series, table
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.models.given.tables import written_number
from validator.results import Axis, Chart, Figure, Status, Subject
from validator.stats.basics import ratio
from validator.stats.probes import largest_reversal
from validator.summaries.probes import Curve, ShockEffect, model_probes
from validator.text import Style, capital, change, decimal, listing, named, number, percent, plural

HOW_CHOSEN = """It uses a reproducible sample of up to 2,000 distinct rows of the reference sample, half of them
    {events}, drawn by hash and weighted back to the whole."""


def on_rows(case: Case) -> str:
    return f"On a sample of {plural(case.sample[model_probes].rows, 'row')}"


def risk_units(case: Case) -> str:
    return "log-odds" if model_of(case.config).scale.has_probability else "points of risk"


def curve_chart(case: Case, feature: str, curve: Curve, title: str) -> Chart:
    levels = [value for value in curve.values if isinstance(value, str)]
    numbers = [value for value in curve.values if not isinstance(value, str)]
    return Chart(
        name=f"dependence:{feature}",
        title=title,
        x=Axis(label="" if levels else named(feature)),
        y=Axis(label=f"Mean {risk_units(case)}"),
        categories=levels,
        series=[series(numbers or range(len(levels)), curve.means, kind="points" if levels else "line")],
        horizontal=bool(levels),
    )


MOST_RANKED = 12
DRAWN = 4


@check(
    "importance",
    "Importance of the inputs",
    area="model",
    order=4,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""Permutation importance: the AUC lost when one input is shuffled, over five seeded draws (one, above 50
    inputs). Without outcomes, it is the resulting move in the score. Correlated inputs mask each other.
    {HOW_CHOSEN}""",
)
def importance(case: Case) -> Result:
    probes = case.sample[model_probes]
    inputs = probes.importance
    has_auc = not math.isnan(probes.auc)
    moved = f"Mean move in {risk_units(case)}"
    figures = {name: one.auc_lost if has_auc else one.mean_move for name, one in inputs.items()}
    leading = listing(f"{named(name)} ({decimal(figures[name])})" for name in list(figures)[:3])
    effect = "costs most AUC" if has_auc else f"moves the {risk_units(case)} most"
    summary = f"{on_rows(case)}, shuffling an input {effect} for {leading}."
    if idle := [named(name) for name, one in inputs.items() if one.mean_move == 0]:
        summary += f" The score does not depend on {listing(idle)}."
    shown = list(figures)[:MOST_RANKED]
    chart = Chart(
        name="importance",
        title="Importance of each input",
        x=Axis(label=""),
        y=Axis(label="AUC lost when it is shuffled" if has_auc else moved),
        categories=list(map(named, shown)),
        series=[series(range(len(shown)), [figures[name] for name in shown], kind="bars")],
        horizontal=True,
    )
    listed = table(
        "features",
        "Importance of each input",
        column("feature", "Input", map(named, inputs)),
        column("auc_lost", "AUC lost", [one.auc_lost for one in inputs.values()], "decimal4"),
        column("mean_move", moved, [one.mean_move for one in inputs.values()], "decimal3"),
        most_rows=0,
    )
    return Result("info", summary, values={"rows": probes.rows, "auc": probes.auc}, tables=[listed], charts=[chart])


@check(
    "partial_dependence",
    "Partial dependence",
    area="model",
    order=5,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The mean log-odds when one input is set to the same value in every row: round numbers near its 5th, 15th,
    ... 95th percentiles or its ten most frequent categories, and missing. The 20 most important inputs are tested.
    {HOW_CHOSEN}""",
)
def partial_dependence(case: Case) -> Result:
    if model_of(case.config).card:
        raise NotNeeded("a scorecard's points show how it depends on each input")
    curves = {name: curve for name, curve in case.sample[model_probes].curves.items() if len(curve.values) > 1}
    spans = {name: float(curve.means.max() - curve.means.min()) for name, curve in curves.items()}
    spans = {name: span for name, span in spans.items() if not math.isnan(span)}
    if not spans:
        raise Undefined("no input has two values that are frequent enough")
    widest = max(spans, key=lambda name: round(spans[name], 9))
    points = [
        (name, value, mean)
        for name, curve in curves.items()
        for value, mean in zip([*curve.values, MISSING], [*curve.means, curve.if_missing], strict=True)
    ]
    listed = table(
        "curves",
        "Partial dependence",
        column("feature", "Input", [named(name) for name, _, _ in points]),
        column("value", "Value", [value for _, value, _ in points]),
        column("mean", f"Mean {risk_units(case)}", [mean for _, _, mean in points], "decimal3"),
        most_rows=0,
    )
    return Result(
        "info",
        f"{on_rows(case)}, the widest range is for {named(widest)}: {decimal(spans[widest], 2)} {risk_units(case)}.",
        tables=[listed],
        charts=[curve_chart(case, name, curves[name], f"Dependence on {named(name)}") for name in list(spans)[:DRAWN]],
        appendix=True,
    )


DIRECTION_RULE = Rule(
    [
        warns(seen("is_unscaled", "an unscaled scorecard has any reversal")),
        passes(Measure("reversal", "the largest reversal {}").within("pass")),
        warns(),
    ],
    thresholds={"pass": {"at_most": 0.1}},
)


class _Direction(NamedTuple):
    feature: str
    declared: str
    curve: Curve
    reversal: float
    between: str  # the values between which it is deepest
    status: Status


@check(
    "monotonicity",
    "Direction of each input",
    area="model",
    order=6,
    needs=["model", "directions"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""A reversal is a move in log-odds against the input's declared direction, between any two points of its
    partial dependence. {HOW_CHOSEN} A scorecard is judged on its own points, excluding missing and special bins.""",
    rule=DIRECTION_RULE,
    scale=(0, 100),
)
def monotonicity(case: Case) -> Result:
    declared = {feature.column: feature.risk for feature in case.config.features if feature.risk}
    directions = sorted(_directions(case, declared), key=lambda one: -round(one.reversal, 9))
    if not directions:
        raise Undefined("no ordered input of the model has a declared direction")
    against = [one for one in directions if one.status != "pass"]
    basis = "By the scorecard's points" if model_of(case.config).card else on_rows(case)
    summary = f"{basis}, risk moves as declared with {listing(named(one.feature) for one in directions)}."
    if against:
        declared_directions = plural(len(directions), "declared direction")
        verb = "is" if len(against) == 1 else "are"
        evidence = " ".join(_reversal_sentence(case, one) for one in against[:3])
        summary = f"{basis}, {len(against)} of {declared_directions} {verb} broken. {evidence}"
    untested = [named(name) for name in declared if name not in (one.feature for one in directions)]
    return Result(
        directions[0].status,
        summary,
        brief=f"risk moves against the declared direction with {named(against[0].feature)}" if against else "",
        figure=Figure(label="Largest reversal", value=directions[0].reversal, threshold=str(case.limits["pass"])),
        values={"largest_reversal": directions[0].reversal},
        tables=[_direction_table(case, directions)],
        charts=[_direction_chart(case, one) for one in against[:DRAWN]],
        notes=[f"Not tested, as they are not ordered inputs of the model: {listing(untested)}."] if untested else [],
        concerns=[_direction_concern(case, one) for one in against],
    )


def _directions(case: Case, declared: Mapping[str, str]) -> Iterator[_Direction]:
    for name, direction in declared.items():
        curve = _ordered_curve(case, name)
        if curve is None or len(curve.values) < 2 or np.isnan(curve.means).any():
            continue
        reversal, start, end = largest_reversal(curve.means if direction == "rises" else -curve.means)
        is_unscaled = reversal > 1e-9 and not model_of(case.config).scale.has_probability
        status = DIRECTION_RULE.status(case, reversal=reversal, is_unscaled=is_unscaled)
        between = f"from {_quoted(curve.values[start])} to {_quoted(curve.values[end])}"
        yield _Direction(name, direction, curve, reversal, between if reversal > 1e-9 else "", status)


def _quoted(value: str | float) -> str:
    return f"“{value}”" if isinstance(value, str) else number(value)


def _ordered_curve(case: Case, name: str) -> Curve | None:
    model = model_of(case.config)
    if name not in model.names:
        return None
    if model.card:
        bins = model.card.characteristics[name].in_order().values()
        per_point = model.own_scale.log_odds_per_point if model.own_scale.has_probability else 1
        risks = model.own_scale.turn([one.points for one in bins]) * per_point
        return Curve([one.name for one in bins], risks - risks.min(initial=np.inf), np.nan)
    curve = case.sample[model_probes].curves[name]
    numbers = [written_number(str(value)) for value in curve.values]  # a category's levels may be numbers
    if None in numbers:
        return None
    values = np.array(numbers, float)
    return Curve(np.sort(values).tolist(), curve.means[values.argsort()], curve.if_missing)


def _reversal_sentence(case: Case, one: _Direction) -> str:
    should, does = ("rise", "falls") if one.declared == "rises" else ("fall", "rises")
    amount = f"{decimal(one.reversal, 2)} {risk_units(case).removesuffix(' of risk')}"
    return f"Risk should {should} with {named(one.feature)}, but {does} by {amount} {one.between}."


def _direction_concern(case: Case, one: _Direction) -> Concern:
    return Concern(
        Cause.DIRECTION,
        f"Risk moves against the declared direction with {named(one.feature)}",
        "Have the owner justify the reversal, or constrain the input's direction when the model is next fitted.",
        where=one.feature,
        evidence=_reversal_sentence(case, one),
        subjects=[Subject(kind="feature", name=one.feature)],
    )


def _direction_chart(case: Case, one: _Direction) -> Chart:
    should = "rise" if one.declared == "rises" else "fall"
    chart = curve_chart(case, one.feature, one.curve, f"Risk by {named(one.feature)}, which should {should}")
    if not model_of(case.config).card:
        return chart
    return chart.model_copy(update={"y": Axis(label=f"{capital(risk_units(case))} above the safest bin")})


def _direction_table(case: Case, directions: Sequence[_Direction]) -> Listing:
    return table(
        "features",
        "Declared directions, largest reversal first",
        column("feature", "Input", [named(one.feature) for one in directions]),
        column("risk", "Risk", [one.declared for one in directions]),
        column("reversal", f"Reversal, {risk_units(case)}", [one.reversal for one in directions], "decimal2"),
        column("between", "Where" if directions[0].between else "", [one.between or None for one in directions]),
        column("status", "Status", [one.status for one in directions], "status"),
        appendix=True,
    )


SHOCKS = {"down_10": "−10%", "up_10": "+10%", "down_sd": "−1 sd", "up_sd": "+1 sd", "missing": "Missing"}
SHOCKS_IN_WORDS = {"down_10": "falls by 10%", "up_10": "rises by 10%", "missing": "is missing"}
SHOCKS_IN_WORDS |= {"down_sd": "falls by one standard deviation", "up_sd": "rises by one standard deviation"}


@check(
    "shocks",
    "Shocks to the inputs",
    area="model",
    order=7,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The change in the mean {{probability}} when one of the 20 most important inputs moves by 10% or one
    standard deviation in every row, or is set to missing, and under any joint scenarios. A non-negative input stays
    non-negative. Rows that can no longer be scored are excluded from both means. {HOW_CHOSEN}""",
)
def shocks(case: Case) -> Result:
    probes = case.sample[model_probes]
    effects = {(name, shock): effect for name, own in probes.shocks.items() for shock, effect in own.items()}
    moves = {key: move for key, effect in effects.items() if not math.isnan(move := _move(case, effect))}
    if not moves and not probes.scenarios:
        raise Undefined("the model scores no row once an input is shocked")
    sentences = []
    if moves:
        name, shock = max(moves, key=lambda key: round(abs(moves[key]), 9))
        sentences.append(
            f"the largest effect is when {named(name)} {SHOCKS_IN_WORDS[shock]}: {_effect(case, effects[name, shock])}"
        )
    sentences += [f"under “{name}”, {_effect(case, effect)}" for name, effect in list(probes.scenarios.items())[:3]]
    return Result(
        "info",
        f"{on_rows(case)}, {'; '.join(sentences)}.",
        tables=[_scenario_table(case, probes.scenarios), _shock_grid(case, probes.shocks), _shock_table(case, effects)],
    )


def _move(case: Case, effect: ShockEffect) -> float:
    """The relative change in the mean probability, or else the change in mean points."""
    scale = model_of(case.config).scale
    return float(
        ratio(effect.after, effect.before) - 1 if scale.has_probability else scale.turn(effect.after - effect.before)
    )


def _what_moves(case: Case) -> tuple[str, Style]:
    if model_of(case.config).scale.has_probability:
        return f"mean {case.words.probability}", "change"
    return "mean score", "decimal1"


def _effect(case: Case, effect: ShockEffect) -> str:
    move = _move(case, effect)
    if math.isnan(move):
        return "the model gives no score"
    what, style = _what_moves(case)
    text = f"the {what} changes by {change(move) if style == 'change' else decimal(move, 1) + ' points'}"
    return text if math.isnan(effect.regraded) else f"{text}, and {percent(effect.regraded)} of rows change grade"


def _shock_grid(case: Case, by_input: Mapping[str, Mapping[str, ShockEffect]]) -> Listing:
    what, style = _what_moves(case)
    columns = [
        column(shock, title, [_move(case, own[shock]) if shock in own else None for own in by_input.values()], style)
        for shock, title in SHOCKS.items()
    ]
    return table(
        "features",
        f"Change in the {what} when an input is shocked",
        column("feature", "Input", map(named, by_input)),
        *columns,
        note="Whole-number inputs stay whole, and a standard deviation moves them by at least 1. A dash means that "
        "the input is categorical, or that the model then gives no score.",
        appendix=True,
    )


def _shock_columns(case: Case, effects: list[ShockEffect]) -> list[Values]:
    what, style = _what_moves(case)
    has_grades = any(not math.isnan(effect.regraded) for effect in effects)
    return [
        column("change", f"Change in {what}", [_move(case, effect) for effect in effects], style),
        column("regraded", "Changing grade" if has_grades else "", [effect.regraded for effect in effects], "percent"),
        column("unscored", "Left unscored", [effect.unscored for effect in effects], "percent"),
    ]


def _scenario_table(case: Case, scenarios: Mapping[str, ShockEffect]) -> Listing:
    names = column("scenario", "Scenario", scenarios)
    return table("scenarios", "Joint scenarios", names, *_shock_columns(case, list(scenarios.values())))


def _shock_table(case: Case, effects: Mapping[tuple[str, str], ShockEffect]) -> Listing:
    return table(
        "shocks",
        "Every shock",
        column("feature", "Input", [named(name) for name, _ in effects]),
        column("shock", "Shock", [SHOCKS[shock] for _, shock in effects]),
        *_shock_columns(case, list(effects.values())),
        most_rows=0,
    )
