"""Raw rows to a batch for each sample: the event is True, higher is riskier, and what is left out is counted."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from validator.batches.reshape import take
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.config.spelling import quoted
from validator.sources.plan import Outcome, Plan
from validator.sources.reading import Mask, Reading

INDETERMINATE = "indeterminate outcome"
MISSING_OUTCOME = "missing outcome"
SMALLEST_SUBTOTAL = 100  # trials; small counts add up to their neighbour's by chance


def normalise(raw: pl.DataFrame, plan: Plan) -> dict[str, Batch]:
    """`raw` has the columns that the config names, under those names. Raises CellError. It keeps no state."""
    reading = Reading.of(raw, plan)
    return {name: _batch(reading.only(mask)) for name, mask in reading.samples().items()}


def _batch(reading: Reading) -> Batch:
    config, lines = reading.plan.config, reading.frame.height
    target = config.target
    reasons: dict[str, Mask] = {}  # in the order in which they apply
    score = weight = None
    if target.events and target.trials:
        events, trials = _counts(reading, target.events, target.trials)
        event = np.zeros(lines, bool)
        reasons[MISSING_OUTCOME] = np.isnan(events + trials)
    else:
        outcome = reading.outcomes(target.column or "")
        event = outcome == np.uint8(Outcome.EVENT)
        reasons[MISSING_OUTCOME] = outcome == np.uint8(Outcome.MISSING)
        reasons[INDETERMINATE] = outcome == np.uint8(Outcome.INDETERMINATE)
    if config.score:
        score, coded = reading.scores(config.score, "score")
        reasons["missing score"] = np.isnan(score) & ~coded
        reasons["no-score code"] = coded
    if config.weight:
        weight = reading.numbers(config.weight.column)
        reading.refuse(config.weight.column, weight < 0, "is a negative weight. Correct it, or remove the row.")
    if target.trials:
        events, weight = (events, trials) if weight is None else (events * weight, trials * weight)
    if weight is not None:
        reasons["missing weight"] = np.isnan(weight)
        reasons["zero weight"] = weight == 0

    usable, excluded_rows, excluded_weight = np.ones(lines, bool), Counter[str](), {}
    for reason, applies in reasons.items():
        if (excluded := applies & usable).any():
            excluded_rows[reason] = int(excluded.sum())
            excluded_weight[reason] = float(excluded_rows[reason] if weight is None else np.nansum(weight[excluded]))
            usable &= ~applies

    rows = _rows(reading, usable, event, score, weight)
    if target.trials:
        rows = _two_rows_each(rows, events[usable])
    indeterminate = None
    if excluded_rows[INDETERMINATE]:
        scored = reasons.pop(INDETERMINATE) & ~np.logical_or.reduce(list(reasons.values()))
        indeterminate = _rows(reading, scored, event, score, weight) if scored.any() else None
    return Batch(rows, lines, excluded_rows, excluded_weight, indeterminate)


def _counts(reading: Reading, events_column: str, trials_column: str) -> tuple[Floats, Floats]:
    events, trials = reading.numbers(events_column), reading.numbers(trials_column)
    for column, counts in ((events_column, events), (trials_column, trials)):
        reading.refuse(column, (counts < 0) | (counts % 1 > 0), "is not a count. It must be a whole number, 0 or more.")
    reading.refuse(
        events_column, events > trials, f"is more than this row's {quoted(trials_column)}. Are they swapped?"
    )
    reading.refuse(
        events_column,
        np.isnan(events) & (trials > 0),  # pivot tables, outer joins and accountants write zero so
        f"gives no count, though the row has {quoted(trials_column)}. Write 0 if there were none, or delete the row.",
    )
    reading.refuse(
        trials_column,
        _subtotals(np.nan_to_num(np.column_stack([events, trials]))),
        "and this row's events are the sums of the rows beside it, so would count twice. Delete each total.",
    )
    return events, trials


def _subtotals(counts: Floats) -> Mask:
    """The total of the first three or more lines, which stands below or above them. It need not be labelled."""
    running = counts.cumsum(0)
    found = (running == 2 * counts).all(1)
    found[:3] = False
    found[:1] = (running[3:] == 2 * counts[:1]).all(1).any()
    return found & (counts[:, 0] > 0) & (counts[:, 1] >= SMALLEST_SUBTOTAL)


def _rows(reading: Reading, keep: Mask, event: Mask, score: Floats | None, weight: Floats | None) -> Rows:
    kept = slice(None) if keep.all() else keep
    reading, plan = reading.only(keep), reading.plan
    config, grade = plan.config, plan.config.grade
    return Rows(
        size=int(np.count_nonzero(keep)),
        outcome=event[kept],
        score=None if score is None else score[kept],
        weight=None if weight is None else weight[kept],
        challengers={other.column: reading.scores(other, "challenger")[0] for other in config.challenger},
        features={feature.column: _feature(reading, feature.column) for feature in config.features},
        segments={column: reading.labels(column, "segments") for column in config.segments},
        period=reading.periods(config.date.column, config.date.period) if config.date else None,
        grade=reading.grades(grade.column, grade.order) if grade else None,
        previous_grade=reading.grades(grade.previous, grade.order, previous=True) if grade and grade.previous else None,
        borrower=reading.borrowers(config.id) if config.id else None,
    )


def _feature(reading: Reading, column: str) -> Floats | Labels:
    if column in reading.plan.categories:
        return reading.labels(column, "features")
    return reading.numbers(column, other_fix=f", or list the feature as `{{column: {column}, kind: category}}`")


def _two_rows_each(rows: Rows, events: Floats) -> Rows:
    """A line of counts as a row of events and a row of non-events, less those that are empty."""
    assert rows.weight is not None
    weight = np.concatenate([events, rows.weight - events])
    filled = np.flatnonzero(weight > 0)
    return replace(take(rows, filled % max(len(rows), 1)), outcome=filled < len(rows), weight=weight[filled])
