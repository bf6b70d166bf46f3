"""Scores every line with the given model, once, as the data is read."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from validator.batches.reshape import take
from validator.batches.rows import MISSING, Floats, Labels, Rows
from validator.config.model import Challenger
from validator.errors import DataError
from validator.sources.cells import encode
from validator.sources.columns import merged_labels, read_borrowers, read_numeric_feature
from validator.sources.lines import RawLines


def score_lines(lines: RawLines, score: Floats | None) -> Rows:
    """All the lines with the model's inputs and its score, whether or not they have an outcome or a `score`."""
    config = lines.plan.config
    model = config.model.opened
    inputs = _inputs(lines, model)
    borrower = read_borrowers(replace(lines, lenient=True), config.id) if config.id else None
    return Rows(len(lines), score=score, borrower=borrower, inputs=inputs, model_score=model.risks(inputs))


def challenger_scores(lines: RawLines, challenger: Challenger) -> Floats:
    """Of one that is run from its file."""
    try:
        return challenger.opened.risks(_inputs(lines, challenger.opened))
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


def _inputs(lines: RawLines, model: Any) -> dict[str, Floats | Labels]:
    return {one.name: _read(lines, model, one.name, one.kind, one.levels) for one in model.evaluator.inputs}


def _read(lines: RawLines, model: Any, column: str, kind: str | None, known: tuple[str, ...]) -> Floats | Labels:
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
