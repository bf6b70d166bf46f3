"""Whether the data's scores are those that the model gives."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.model.likely_cause import likely_cause
from validator.checks.rule import Measure, Rule, fails, passes, seen, warns
from validator.checks.statuses import worst
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.given.boosters import Booster
from validator.models.given.coefficients import CoefficientModel
from validator.models.given.model import model_of
from validator.results import Figure
from validator.summaries.model.clues import changed_decisions, gap_clues
from validator.summaries.model.gaps import ScoreGaps, score_gaps, unknown_values
from validator.text import count, listing, named, percent, plural, sentence

RULE = Rule(
    [
        passes(seen("is_exact", "no row that differs, and no part of the model that applies to no row")),
        warns(Measure("share", "a share of rows that differ {}", "%").within("warn")),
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
    method="""Every row is scored again with the model, whatever its outcome or weight, and compared with the data's
    score. The tolerance allows for single precision, for half the last digit that the scores are written to, and for
    points that were rounded when the scorecard was saved. A row that only one side scores differs. A value that fits
    no bin is counted, and leaves its row unscored unless the config gives a rule.""",
    rule=RULE,
)
def replication(case: Case) -> Result:
    result = _comparison(case)
    unmatched = list(_unmatched_levels(case))
    if not unmatched:
        return result
    evidence = f"The model has levels that no row has: {listing(unmatched, 8)}."
    concern = Concern(
        Cause.REPLICATION,
        "Part of the model applies to no row",
        "Check that the model and the data spell each level the same way, with the same capitals.",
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
        summary = (
            f"The model gives the data's score on all {plural(gaps.compared, 'row')}, to within {_tolerance(gaps)}."
        )
        brief = f"all {plural(gaps.compared, 'score')} replicate"
        return Result(status, summary, brief, figure, values, tables, notes=notes)

    cause = likely_cause(case)
    summary = " ".join([*_differences(case, gaps, share), cause.sentence])
    concern = Concern(Cause.REPLICATION, "The scores are not those that the model gives", cause.action, hint=cause.hint)
    return Result(
        status,
        summary,
        brief=f"{count(gaps.differing)} of {plural(gaps.compared, 'score')} are not the model's",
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
        yield f"The largest gap is {_small_number(gaps.largest_gap)}, against a tolerance of {_tolerance(gaps)}."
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
        yield f"Levels with no term take zero, as only the reference level should: {listing(places, 8)}."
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
