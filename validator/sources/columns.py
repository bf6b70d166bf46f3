"""Reads a column as its role says: as scores, numbers, labels, grades, periods, borrowers or a model's inputs."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, assert_never

import numpy as np
import polars as pl
from numpy.typing import NDArray

from validator.batches.reshape import positions, take
from validator.batches.rows import MISSING, Floats, Labels, Rows
from validator.config.model import Challenger, Config
from validator.config.roles import ROLES, ColumnRole, ReadAs
from validator.config.score import CLASS_NAMES, CLASSES, ESTIMATES, Score, asset_class_of
from validator.config.spelling import quoted, suggestion
from validator.errors import DataError
from validator.outcomes.continuous import is_amount_code, is_rate_code
from validator.outcomes.decoding import Mask
from validator.sources import numbers
from validator.sources.cells import Codes, as_text, encode, split
from validator.sources.lines import CellError, RawLines

TRUTH_VALUES = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}
LONGEST_MATURITY = 50  # years
STAGE_NAME = r"(?i)(?:stage|s)?[\s_-]*([123]|poci)(?:[.,]0+)?"
LOST_DIGITS = "is an identifier so long that, saved as a number, it lost its last digits. Export the column as text."


def read_column(lines: RawLines, role: ColumnRole, column: str, settings: Any) -> Any:
    """What `Rows` holds for a column. `settings` are the column's own, from the config."""
    match role.read_as:
        case ReadAs.SCORE:
            scores, _ = read_scores(lines, settings, role.key)
            return scores
        case ReadAs.NUMBER:
            return lines.numbers(column)
        case ReadAs.LGD:
            lgd = lines.numbers(column)
            lines.refuse(column, np.isnan(lgd), "has no LGD. Fill it in, or give impact.lgd as one number.")
            lines.refuse(column, (lgd < 0) | (lgd > 1), "is not an LGD from 0 to 1. For 45%, write 0.45.")
            return lgd
        case ReadAs.MATURITY:
            years = lines.numbers(column)
            problem = f"is not a maturity of 0 to {LONGEST_MATURITY} years. If it is in months, divide it by 12."
            lines.refuse(column, (years < 0) | (years > LONGEST_MATURITY), problem)
            return years
        case ReadAs.ASSET_CLASS:
            classes = _labels(lines, role, column, lambda text: _asset_class(lines.plan.shown(column, text)))
            return positions(classes, CLASSES)
        case ReadAs.FEATURE if column not in lines.plan.categories:
            return read_numeric_feature(lines, column, lines.plan.config.model.opened)
        case ReadAs.FEATURE | ReadAs.LABEL:
            return _labels(lines, role, column, lambda text: lines.plan.shown(column, text))
        case ReadAs.GRADE | ReadAs.PREVIOUS_GRADE:
            return _grades(lines, role, column)
        case ReadAs.STAGE:
            return _labels(lines, role, column, lambda text: _stage(lines.plan.shown(column, text)))
        case ReadAs.PERIOD:
            return merged_labels(*lines.periods(column, settings.period))
        case ReadAs.IDENTIFIER:
            return read_borrowers(lines, column)
        case ReadAs.OUTCOME:
            raise ValueError("outcomes are read by their decoder")
        case unknown:
            assert_never(unknown)


def read_numeric_feature(lines: RawLines, column: str, model: Any) -> Floats:
    """True and False are 1 and 0, in a text file as in a typed one. A given `model` words the refusal."""
    if (cells := lines.frame[column]).dtype == pl.String:
        lines = replace(lines, frame=lines.frame.with_columns(cells.replace(TRUTH_VALUES)))
    other_fix = f", or list the feature as `{{column: {column}, kind: category}}`"
    return lines.numbers(column, other_fix=model.fix_for_words(column, other_fix) if model else other_fix)


def read_scores(lines: RawLines, score: Score, key: str) -> tuple[Floats, Mask]:
    """The scores, turned so that higher is riskier, with NaN for none; and which were codes for no score."""
    values = lines.numbers(score.column, in_percent=score.percent or score.kind == "percent")
    for named in (*score.missing, *lines.plan.config.cutoff_scores):
        # In single precision, as Stata and many models save scores, 0.7 is just short of a cut-off of 0.7.
        single = float(np.float32(named)) if abs(named) < 1e38 else named
        if single != named and (values == single).any():
            values = np.where(values == single, named, values)
    coded = np.isin(values, score.missing)
    if coded.any():
        values = np.where(coded, np.nan, values)
    if score.kind in ESTIMATES:
        is_code = is_rate_code(values, score.percent) if score.kind == "rate" else is_amount_code(values)
        problem = f"looks like a code for no estimate. If it is one, list it under `missing` in {key}."
        lines.refuse(score.column, is_code, problem)
        values = np.where(is_code, np.nan, values) if lines.lenient else values
    if score.percent:
        values = values / 100
    if score.ceiling:
        outside = (values < 0) | (values > score.ceiling)
        if outside.any():
            lines.refuse(score.column, outside, _out_of_range(values[outside][0], score, key))
            values = np.where(outside, np.nan, values)  # where it is lenient
    turned = 0.0 - values if score.higher == "safer" else values + 0.0  # neither gives a negative zero
    return turned, coded


def read_term_structure(lines: RawLines, score: Score, shortest: Floats) -> Floats:
    """A column for each horizon, with NaN for none."""
    columns = [shortest]
    for column in score.horizon_columns[1:]:
        values, _ = read_scores(lines, score.model_copy(update={"column": column}), "score")
        problem = "is under the PD at the horizon before. Each must be cumulative: the chance of an event by then."
        lines.refuse(column, values < columns[-1] * (1 - 1e-6), problem)  # single precision may be that far out
        columns.append(values)
    return np.column_stack(columns)


def is_in_stage_3(lines: RawLines, column: str) -> Mask:
    codes, texts = encode(lines.frame[column])
    stages = lines.labelled(column, codes, texts, lambda text: _stage(lines.plan.shown(column, text)))
    return np.array([stage == "3" for stage in stages], bool).take(codes)


def _stage(text: str) -> str:
    if not text or text == MISSING:
        return MISSING
    if written := re.fullmatch(STAGE_NAME, text):
        return written[1].upper()
    raise ValueError("is not a stage. Write 1, 2, 3 or POCI, or leave it blank.")


def _asset_class(text: str) -> str:
    if name := asset_class_of(text):
        return name
    raise ValueError(f"is not an asset class. Write {CLASS_NAMES}.")


def _out_of_range(value: float, score: Score, key: str) -> str:
    fixes = [f"If it is a code for no score, add `missing: [{value:g}]` to {key}."]
    if score.kind == "probability" and 1 < value <= 100:
        rewritten = f"write `{key}: {{column: {score.column}, kind: percent}}`"
        fix = f"add `kind: percent` to {key}" if score.horizons else rewritten
        fixes.insert(0, f"If the column is in percent, {fix}.")
    fixes.append("For other scales, set `kind` to points or log_odds.")
    return f"is outside 0 to {score.ceiling}, so it is not a {score.kind}. " + " ".join(fixes)


def refuse_many_levels(role: ColumnRole, column: str, levels: int) -> None:
    if role.limit and levels > role.limit.most:
        raise CellError(
            f"column {quoted(column)} has more than {role.limit.most:,} different values, "
            f"the limit for `{role.key}`. {role.limit.advice}"
        )


def _labels(lines: RawLines, role: ColumnRole, column: str, label_of: Callable[[str], str]) -> Labels:
    codes, texts = encode(lines.frame[column])
    refuse_many_levels(role, column, len(set(texts)))
    return merged_labels(codes, lines.labelled(column, codes, texts, label_of))


def _grades(lines: RawLines, role: ColumnRole, column: str) -> Labels:
    plan = lines.plan
    order = plan.config.grade.order if plan.config.grade else []
    scale = {plan.key(column, grade): grade for grade in order}

    def grade_of(text: str) -> str:
        if listed := sorted(plan.keys(column, text) & scale.keys()):
            return scale[listed[0]]
        if text and order and role.read_as == ReadAs.GRADE:  # a previous grade may be outside the scale
            raise ValueError(f"is not in grade.order. {suggestion(text, order)} Or add it to the scale.")
        return plan.shown(column, text)

    return _labels(lines, role, column, grade_of)


def merged_labels(codes: Codes, labels: list[str]) -> Labels:
    """Labels with one code for each distinct text."""
    distinct: dict[str, int] = {}
    new_codes = [distinct.setdefault(label, len(distinct)) for label in labels]
    if len(distinct) < len(labels):
        codes = np.array(new_codes, np.min_scalar_type(len(distinct))).take(codes)
    return Labels(codes, tuple(distinct))


def read_borrowers(lines: RawLines, column: str) -> NDArray[np.uint64]:
    """A hash of each identifier's text, so that 123, "123" and 123.0 are one borrower."""
    typed, text = split(lines.frame[column])
    if typed is not None and typed.dtype.is_float():
        exact_below = 2**24 if typed.dtype == pl.Float32 else 1e15
        lines.refuse(column, np.abs(typed.to_numpy()) >= exact_below, LOST_DIGITS)
    ids = as_text(lines.frame[column])
    blank = ids.is_null()
    if text is not None:
        ids = ids.str.strip_chars()
        if ids.str.contains("[.,]").any():
            lines.refuse(column, ids.str.contains(r"^\d[.,]\d+E\+\d\d$").fill_null(False).to_numpy(), LOST_DIGITS)
            ids = ids.str.replace(r"^(\d+)[.,]0{1,2}$", "${1}")
        blank = numbers.is_missing(ids)
    hashes = np.maximum(ids.hash(0).to_numpy(), np.uint64(1))
    return np.where(blank.to_numpy(), np.uint64(0), hashes)


def label_fields(config: Config, rows: Rows) -> Iterator[tuple[ColumnRole, str, Labels]]:
    """Each column that these rows hold as labels, with its role."""
    for role in ROLES:
        for column in role.settings(config):
            held = getattr(rows, role.field)
            held = held[column] if isinstance(held, Mapping) else held
            if isinstance(held, Labels):
                yield role, column, held


def score_lines(lines: RawLines, score: Floats | None) -> Rows:
    """All the lines with the model's inputs and its score, whether or not they have an outcome or a `score`."""
    config = lines.plan.config
    model = config.model.opened
    inputs = _model_inputs(lines, model)
    borrower = read_borrowers(replace(lines, lenient=True), config.id) if config.id else None
    return Rows(len(lines), score=score, borrower=borrower, inputs=inputs, model_score=model.risks(inputs))


def challenger_scores(lines: RawLines, challenger: Challenger) -> Floats:
    """Of one that is run from its file."""
    try:
        return challenger.opened.risks(_model_inputs(lines, challenger.opened))
    except DataError as error:  # which may know its row
        error.args = (challenger.blamed(str(error)),)
        raise


def without_notes(scored: Rows) -> Rows:
    """A line with no score and no input, such as a note under the table, is not one that production missed."""
    if scored.score is None or not (is_note := np.isnan(scored.score)).any():
        return scored
    for column in scored.inputs.values():
        is_note &= column.is_missing() if isinstance(column, Labels) else np.isnan(column)
    return take(scored, ~is_note) if is_note.any() else scored


def _model_inputs(lines: RawLines, model: Any) -> dict[str, Floats | Labels]:
    return {one.name: _model_input(lines, model, one.name, one.kind, one.levels) for one in model.evaluator.inputs}


def _model_input(lines: RawLines, model: Any, column: str, kind: str | None, known: tuple[str, ...]) -> Floats | Labels:
    """A category keeps its letter case and spacing, and no level is pooled."""
    plan, cells = lines.plan, lines.frame[column]
    is_text = column in plan.categories and not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean)
    if kind == "category" or (kind is None and is_text):
        codes, texts = encode(cells, tidied=False)
        levels = set(known)
        return merged_labels(codes, [text if text in levels else plan.shown(column, text) or MISSING for text in texts])
    # A numeric feature's bad cell is refused later, if its line turns out to be of use.
    read_again = column not in plan.categories and not model.gives_the_score
    return read_numeric_feature(replace(lines, lenient=read_again or lines.lenient), column, model)
