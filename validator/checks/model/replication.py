"""Whether the data's scores are those that the model gives, and the likely cause where they are not."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, Rule, fails, passes, seen, warns, worst
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.given.boosters import Booster
from validator.models.given.coefficients import CoefficientModel
from validator.models.given.model import GivenModel, model_of
from validator.results import Figure
from validator.summaries.replication import (
    ANY_MISSING,
    NEAR_AN_EDGE,
    NEARLY_ALL,
    ON_AN_EDGE,
    GapClues,
    Pocket,
    ScoreGaps,
    changed_decisions,
    gap_clues,
    score_gaps,
    unknown_values,
)
from validator.text import count, listing, named, number, percent, plural, sentence

BY_CHANCE = 0.001  # a group is blamed only if it is less likely than this to hold the differing rows by chance
RESCORE = "Find whether production or the supplied model is wrong, correct it, and score the book again."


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
        return LikelyCause("", "They are too few for a cause to be named without identifying them.", _trace(model))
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
            "missing", f"The likely cause is the handling of missing values: {where} missing in those rows{amount}."
        )
    kind = "bin" if model.card else "level"
    sentence = f"The likely cause is one {kind}: they have {named(pocket.input)} in “{pocket.level}”{amount}."
    if model.card and pocket.apart < NEARLY_ALL * pocket.lines:
        sentence += " The rest of that bin agrees, which suggests a moved edge or undeclared special codes."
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
            "The likely cause is rounded points or coefficients: the differences are small and widespread.",
            "Export the model with all its digits, or have the rounding approved.",
            "model.tolerance allows for approved rounding.",
        )
    return LikelyCause("", "No single bin, constant or common mistake explains them.", _trace(model))


def _small_gap(model: GivenModel) -> float:
    return {"probability": 0.01, "percent": 1, "log_odds": 0.05, "points": 5, "rank": 0.01}[model.scale.score.kind]


def _shift(model: GivenModel, shift: float) -> str:
    units = "points" if model.scale.score.kind in ("points", "rank") else "in log-odds"
    return f"{'higher' if shift > 0 else 'lower'} by {number(float(f'{abs(shift):.3g}'))} {units}"


RULE = Rule(
    [
        passes(seen("is_exact", "every score replicates and every part of the model applies to some row")),
        warns(Measure("share", "the share of scores that differ {}", "%").within("warn")),
        fails(),
    ],
    thresholds={"warn": {"at_most": 0.001}},
    reads=["model.tolerance"],
)


@check(
    "replication",
    "Replication of the scores",
    area="model",
    order=1,
    needs=["model"],
    outcomes=NO_OUTCOME,
    summaries=[score_gaps, unknown_values, gap_clues, changed_decisions],
    method="""Every row, whatever its outcome or weight, is rescored with the model and compared with the score in the
    data. The tolerance allows for single precision, half the last digit written, and points rounded when the scorecard
    was saved. A row scored by only one side counts as a difference. A value that fits no bin is counted, and leaves its
    row unscored unless a rule is declared for it.""",
    rule=RULE,
)
def replication(case: Case) -> Result:
    result = _comparison(case)
    unmatched = list(_unmatched_levels(case))
    if not unmatched:
        return result
    evidence = f"The model has categories that do not occur in the data: {listing(unmatched, 8)}."
    concern = Concern(
        Cause.REPLICATION,
        "Part of the model applies to no row",
        "Check that the model and the data spell each category the same way, including capitals.",
        evidence=evidence,
    )
    return replace(
        result,
        status=worst([result.status, RULE.status(case, is_exact=False, share=0)]),
        summary=f"{result.summary} {evidence}",
        brief=result.brief if result.concerns else "part of the model applies to no row",
        concerns=result.concerns or [concern],
    )


def _unmatched_levels(case: Case) -> Iterator[str]:
    """Those that no sample has. A misspelt level of a regression passes for its reference level, so each one counts."""
    evaluator = model_of(case.config).evaluator
    for one in evaluator.inputs:
        if not one.levels:
            continue
        taken = np.any([sample[unknown_values].taken[one.name] for sample in case.evidence.samples], axis=0)
        absent = [f"“{level}”" for level, is_taken in zip(one.levels, taken, strict=True) if not is_taken]
        if absent and (isinstance(evaluator, CoefficientModel) or not taken.any()):
            yield f"{named(one.name)} ({listing(absent)})"


def _comparison(case: Case) -> Result:
    model = model_of(case.config)
    notes = [*map(sentence, model.evaluator.notes), *_unknown_notes(case)]
    if model.gives_the_score:
        return _nothing_to_compare(case, notes)
    gaps = case.sample[score_gaps]
    if not gaps.compared:
        raise Undefined("no row has a score")
    share = gaps.differing / gaps.compared
    status = RULE.status(case, is_exact=not gaps.differing, share=share)
    notes += _development_notes(case)
    figure = Figure(label="Rows that differ from the model", value=gaps.differing, style="count", threshold="0")
    values = {
        "compared": gaps.compared,
        "differing": gaps.differing,
        "largest_gap": gaps.largest_gap,
        "tolerance": gaps.tolerance,
        "only_in_data": gaps.only_in_data,
        "only_by_model": gaps.only_by_model,
    }
    tables = [_unknown_table(case)]
    if not gaps.differing:
        summary = f"The score replicates on all {plural(gaps.compared, 'row')}, to within {_tolerance(gaps)}."
        brief = f"all {plural(gaps.compared, 'score')} replicate"
        return Result(status, summary, brief, figure, values, tables, notes=notes)

    cause = likely_cause(case)
    summary = " ".join([*_differences(case, gaps, share), cause.sentence])
    concern = Concern(Cause.REPLICATION, "The scores do not replicate", cause.action, hint=cause.hint)
    return Result(
        status,
        summary,
        brief=f"{count(gaps.differing)} of {plural(gaps.compared, 'score')} do not replicate",
        figure=figure,
        values={**values, "cause": cause.code},
        tables=tables,
        notes=notes,
        concerns=[concern],
    )


def _tolerance(gaps: ScoreGaps) -> str:
    return _small_number(float(f"{gaps.tolerance:.2g}"))


def _small_number(value: float) -> str:
    return np.format_float_positional(value, precision=4, fractional=False, trim="-")


def _nothing_to_compare(case: Case, notes: list[str]) -> Result:
    unscored = case.sample[unknown_values].unscored
    summary = "The data has no score to compare with, so the model's own scores are validated."
    if unscored:
        summary += f" It cannot score {plural(unscored, 'row')}, for a missing input or a value that fits no bin."
    brief = "the model's own scores are validated"
    return Result("info", summary, brief, values={"unscored": unscored}, tables=[_unknown_table(case)], notes=notes)


def _differences(case: Case, gaps: ScoreGaps, share: float) -> Iterator[str]:
    rows = f"{count(gaps.differing)} of {plural(gaps.compared, 'row')}"
    yield f"The score differs from the model's on {rows} ({percent(share)})."
    if gaps.apart:
        yield f"The largest difference is {_small_number(gaps.largest_gap)}, against a tolerance of {_tolerance(gaps)}."
    if gaps.only_in_data:
        yield f"The model cannot score {count(gaps.only_in_data)} of them."
    if gaps.only_by_model:
        yield f"The data has no score for {count(gaps.only_by_model)} of them."
    changed = case.sample[changed_decisions]
    moves = {"grade": "change grade", "cut-off": "cross a cut-off"}
    if changed:
        effects = (f"{count(n) if n else 'none'} would {moves[band]}" for band, n in changed.items())
        yield f"With the model's scores, {listing(effects)}."


def _development_notes(case: Case) -> Iterator[str]:
    """That sample does not decide, but a reader of this one should know if it was scored by another model."""
    development = case.evidence.development
    if development and development is not case.sample and (gaps := development[score_gaps]).differing:
        yield f"In {named(development.name)}, {count(gaps.differing)} of {plural(gaps.compared, 'score')} differ."


def _unknown_notes(case: Case) -> Iterator[str]:
    evaluator = model_of(case.config).evaluator
    unknown = case.sample[unknown_values]
    if not unknown.lines:
        return
    places = []
    for name, lines in unknown.lines.items():
        levels = listing(f"“{level}”" for level in unknown.levels.get(name, []))
        places.append(f"{named(name)} ({plural(lines, 'row')}{': ' if levels else ''}{levels})")
    if isinstance(evaluator, CoefficientModel):
        yield (
            "Categories without a coefficient count as zero, which is right only for the reference category: "
            f"{listing(places, 8)}."
        )
        return
    rule = "missing" if isinstance(evaluator, Booster) and evaluator.unknown_is_missing else case.config.model.no_bin
    fates = {
        "missing": "are scored as missing",
        "zero": "get no points",
        "lowest": "get the lowest points",
        "last": "get the last bin's points",
    }
    fate = fates.get(rule or "", "leave their rows unscored")
    yield f"Values that fit no bin or level of the model {fate}: {listing(places, 8)}."


def _unknown_table(case: Case) -> Listing:
    lines = case.sample[unknown_values].lines
    return table(
        "no_bin",
        "Rows whose value the model does not list",
        column("feature", "Input", map(named, lines)),
        column("n", "Rows", lines.values(), "count"),
        most_rows=0,
    )
