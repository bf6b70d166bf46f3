"""Names the likely cause of a gap between the data's scores and the model's, and what to do about it."""

import math
from typing import NamedTuple

from validator.batches.rows import MISSING
from validator.checks.base import Case
from validator.errors import Undefined
from validator.models.given.model import GivenModel, model_of
from validator.summaries.model.clues import ANY_MISSING, NEAR_AN_EDGE, ON_AN_EDGE, GapClues, Pocket, gap_clues
from validator.summaries.model.gaps import NEARLY_ALL, ScoreGaps, score_gaps
from validator.text import named, number

BY_CHANCE = 0.001  # a group is blamed only if it is less likely than this to hold the differing rows by chance
RESCORE = "Correct whichever of production and the model given is wrong, and score the book again."


class LikelyCause(NamedTuple):
    code: str
    sentence: str
    action: str = RESCORE
    hint: str = ""


def likely_cause(case: Case) -> LikelyCause:
    model, gaps = model_of(case.config), case.sample[score_gaps]
    if gaps.only_in_data > max(gaps.apart, gaps.only_by_model):
        return LikelyCause(
            "no_bin",
            "The likely cause is a value that is missing or fits no bin, which production scores by a rule of its own.",
            "Find how production scores such values, and have that rule approved.",
            "model.no_bin declares how values that fit no bin are scored.",
        )
    if gaps.only_by_model > gaps.apart:
        return LikelyCause(
            "unscored",
            "The likely cause is an exclusion or a failed run, not the model's arithmetic.",
            "Find why production did not score these rows, and whether it should have.",
        )
    try:
        clues = case.sample[gap_clues]
    except Undefined:
        return LikelyCause("", "They are too few to name a cause without telling of them.", _trace(model))
    for mistake, reproduced in clues.reproduced.items():
        if reproduced >= NEARLY_ALL * gaps.apart:
            sentence = f"The likely cause is that production {mistake.habit}: doing so gives their scores."
            hint = mistake.setting and f"If the model was fitted that way, set {mistake.setting}."
            return LikelyCause("mistake", sentence, hint=hint)
    pocket = _tightest_pocket(clues, gaps)
    if pocket and clues.shared_score is None:
        return _confined(model, pocket, clues)
    return _widespread(model, clues, gaps)


def _trace(model: GivenModel) -> str:
    version = "scorecard" if model.card else "model"
    return f"Confirm that this {version} is the version in production, then trace some rows through both."


def _tightest_pocket(clues: GapClues, gaps: ScoreGaps) -> Pocket | None:
    """The smallest group that holds nearly all the rows that are apart."""
    blamed = [
        pocket
        for pocket in clues.pockets
        if pocket.apart >= NEARLY_ALL * gaps.apart
        and pocket.lines < NEARLY_ALL * gaps.compared
        and pocket.apart / pocket.lines > 1.1 * gaps.apart / gaps.compared
        and pocket.apart * math.log(pocket.lines / gaps.compared) < math.log(BY_CHANCE / clues.pockets_tried)
    ]
    return min(blamed, key=lambda pocket: pocket.lines, default=None)


def _confined(model: GivenModel, pocket: Pocket, clues: GapClues) -> LikelyCause:
    amount = "" if clues.shift is None else f", and the score is {_shift(model, clues.shift)}"
    if pocket.level in (ON_AN_EDGE, NEAR_AN_EDGE):
        return _edges(pocket, clues)
    if pocket.level in (MISSING, ANY_MISSING):
        where = f"{named(pocket.input)} is" if pocket.input else "an input is"
        return LikelyCause(
            "missing", f"The likely cause is the handling of missing values: {where} missing in them{amount}."
        )
    kind = "bin" if model.card else "level"
    sentence = f"The likely cause is one {kind}: they have {named(pocket.input)} in “{pocket.level}”{amount}."
    if model.card and pocket.apart < NEARLY_ALL * pocket.lines:
        sentence += " The rest of that bin agrees, as it would with a moved edge, or undeclared special codes."
        return LikelyCause("bin", sentence, hint="model.special lists an input's special codes.")
    return LikelyCause("bin", sentence)


def _edges(pocket: Pocket, clues: GapClues) -> LikelyCause:
    """Where the data has no more digits than the card, a rounded edge looks just like one closed on the other side."""
    whose = f", of {named(pocket.input)}" if pocket.input else ""
    parts = [part for part in clues.pockets if part.input and part.level == pocket.level]
    if parts and not pocket.input:
        whose = f", most often of {named(max(parts, key=lambda part: part.apart).input)}"
    sentence = f"The likely cause is rounded bin edges: they lie within rounding of an edge{whose}."
    if pocket.level == ON_AN_EDGE:
        sentence = (
            "The likely cause is rounded bin edges, or that production closes its bins on the other side: "
            f"they lie on an edge{whose}."
        )
    action = (
        "Export the scorecard with its edges in full (show_digits in OptBinning), and compare again. "
        "If the edges given here are those approved, correct production."
    )
    return LikelyCause("edges", sentence, action)


def _widespread(model: GivenModel, clues: GapClues, gaps: ScoreGaps) -> LikelyCause:
    is_general = gaps.apart >= gaps.compared / 2
    if clues.shared_score is not None:
        score = number(clues.shared_score)
        return LikelyCause("fixed_score", f"The likely cause is a floor, a cap or a fallback: they all score {score}.")
    if clues.shift is not None and is_general:
        constant = "the base points" if model.card else "the intercept or base margin"
        sentence = f"The likely cause is {constant}: the score is {_shift(model, clues.shift)}."
        hint = "If the table leaves a constant out, give it as model.base_points." if model.card else ""
        return LikelyCause("constant", sentence, hint=hint)
    if clues.shift is not None or clues.factor is not None:
        amount = _shift(model, clues.shift) if clues.shift is not None else f"{clues.factor:.3g} times the model's"
        return LikelyCause(
            "adjustment",
            f"The likely cause is an adjustment after scoring: in all of them the score is {amount}.",
            "Find the overlay or override behind it. Have it approved as part of the model, or remove it.",
        )
    if is_general and gaps.largest_gap < _small_gap(model):
        return LikelyCause(
            "rounding",
            "The likely cause is rounded points or coefficients: the gaps are small and everywhere.",
            "Export the model with all its digits, or have the rounding approved.",
            "model.tolerance allows for approved rounding.",
        )
    return LikelyCause("", "No one bin, constant or usual mistake accounts for them.", _trace(model))


def _small_gap(model: GivenModel) -> float:
    return {"probability": 0.01, "percent": 1, "log_odds": 0.05, "points": 5, "rank": 0.01}[model.scale.score.kind]


def _shift(model: GivenModel, shift: float) -> str:
    units = "points" if model.scale.score.kind in ("points", "rank") else "in log-odds"
    return f"{'higher' if shift > 0 else 'lower'} by {number(float(f'{abs(shift):.3g}'))} {units}"
