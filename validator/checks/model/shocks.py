"""How far the mean score moves when an input is shocked."""

import math
from collections.abc import Mapping

from validator.checks.base import NO_OUTCOME, Case, Result, check
from validator.checks.model.probing import HOW_CHOSEN, on_rows
from validator.checks.tables import Listing, Values, column, table
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.stats.basics import ratio
from validator.summaries.model.probes import ShockEffect, model_probes
from validator.text import Style, change, decimal, named, percent

SHOCKS = {"down_10": "−10%", "up_10": "+10%", "down_sd": "−1 sd", "up_sd": "+1 sd", "missing": "Missing"}
IN_WORDS = {"down_10": "falls by 10%", "up_10": "rises by 10%", "missing": "is missing"}
IN_WORDS |= {"down_sd": "falls by one standard deviation", "up_sd": "rises by one standard deviation"}


@check(
    "shocks",
    "Shocks to the inputs",
    area="model",
    order=7,
    needs=["model"],
    scope="reference",
    outcomes=NO_OUTCOME,
    summaries=[model_probes],
    method=f"""The change in the mean {{probability}} when one of the 20 most important inputs moves by 10% or by one
    standard deviation in every row, or is missing, and under the config's joint scenarios. An input that is
    never negative stays so. A row that loses its score is left out of both means. {HOW_CHOSEN}""",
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
            f"the largest effect is when {named(name)} {IN_WORDS[shock]}: {_effect(case, effects[name, shock])}"
        )
    sentences += [f"under “{name}”, {_effect(case, effect)}" for name, effect in list(probes.scenarios.items())[:3]]
    return Result(
        "info",
        f"{on_rows(case)}, {'; '.join(sentences)}.",
        tables=[_scenario_table(case, probes.scenarios), _grid(case, probes.shocks), _detail(case, effects)],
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


def _grid(case: Case, by_input: Mapping[str, Mapping[str, ShockEffect]]) -> Listing:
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
        note="Whole numbers stay whole, and a standard deviation moves them by at least 1. "
        "A dash: the input is a category, or the model then gives no score.",
        appendix=True,
    )


def _figures(case: Case, effects: list[ShockEffect]) -> list[Values]:
    what, style = _what_moves(case)
    has_grades = any(not math.isnan(effect.regraded) for effect in effects)
    return [
        column("change", f"Change in {what}", [_move(case, effect) for effect in effects], style),
        column("regraded", "Change grade" if has_grades else "", [effect.regraded for effect in effects], "percent"),
        column("unscored", "Lose their score", [effect.unscored for effect in effects], "percent"),
    ]


def _scenario_table(case: Case, scenarios: Mapping[str, ShockEffect]) -> Listing:
    names = column("scenario", "Scenario", scenarios)
    return table("scenarios", "Joint scenarios", names, *_figures(case, list(scenarios.values())))


def _detail(case: Case, effects: Mapping[tuple[str, str], ShockEffect]) -> Listing:
    return table(
        "shocks",
        "Every shock",
        column("feature", "Input", [named(name) for name, _ in effects]),
        column("shock", "Shock", [SHOCKS[shock] for _, shock in effects]),
        *_figures(case, list(effects.values())),
        most_rows=0,
    )
