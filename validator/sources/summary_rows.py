"""Finds the totals and averages that people leave among the lines of data, labelled or not."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from validator.batches.rows import Floats
from validator.config.model import Config
from validator.config.roles import ReadAs, columns_read_as
from validator.config.spelling import quoted
from validator.errors import DataError
from validator.outcomes.decoding import Mask
from validator.sources.formats.header import is_total
from validator.sources.identifiers import FEW_VALUES
from validator.sources.lines import RawLines
from validator.sources.spellings import LabelCounts

LARGE_SUBTOTAL = 100  # observations; smaller counts add up to their neighbour's by chance
SUBTOTAL_BY_CHANCE = 0.02  # how likely it may be that a line which adds up has its neighbours' mean score too
# How likely it may be that a loan has the whole sample's mean score: least in a large one, which a row hardly moves.
AVERAGE_BY_CHANCE = 1e-6, 0.001
MOST_DECIMALS = 9
LABELS = (ReadAs.LABEL, ReadAs.GRADE, ReadAs.PREVIOUS_GRADE)


def refuse_lone_totals(config: Config, counts: LabelCounts) -> None:
    """A group of one row that is called a total, wherever it stands. Among many values it may be a firm's name."""
    for column in columns_read_as(config, *LABELS):
        rows = counts[column]
        if len(rows) <= FEW_VALUES and any(is_total(label) for label, count in rows.items() if count == 1):
            raise DataError(
                f"Column {quoted(column)} marks one row as a total, which would count as a borrower. Delete that row."
            )


def refuse_subtotals(lines: RawLines, counts: Mapping[str, Floats], score: Floats | None) -> None:
    """In a table of counts. The last of `counts` is each line's size."""
    blanks = [] if score is None else [np.isnan(score)]
    config = lines.plan.config
    for column in {*columns_read_as(config, *LABELS), *lines.plan.categories}:
        codes, values = lines.values(column)
        labelled = np.array([is_total(value.text) for value in values], bool).take(codes)
        lines.refuse(column, labelled, "marks a total, which would count twice. Delete its row.")
        blanks.append(np.array([not value.text for value in values], bool).take(codes))

    table = np.nan_to_num(np.column_stack(list(counts.values())))
    below = _subtotals_below(table, score, blanks)
    above = _subtotals_below(table[::-1], None if score is None else score[::-1], [blank[::-1] for blank in blanks])
    lines.refuse(
        list(counts)[-1],
        below | above[::-1] | _opening_total(table),
        "and this row's other counts are the sums of the rows beside it, so would count twice. "
        "Delete each total. If this is none, move the row.",
    )


def _opening_total(table: Floats) -> Mask:
    """A large total of the first three or more lines, below or above them, needs no other sign."""
    running = table.cumsum(0)
    found = (running == 2 * table).all(1)
    found[:3] = False
    found[:1] = (running[3:] == 2 * table[:1]).all(1).any()
    return found & (table > 0).all(1) & (table.max(1) >= LARGE_SUBTOTAL)


def _subtotals_below(table: Floats, score: Floats | None, blanks: list[Mask]) -> Mask:
    """The lines that sum two or more just above them, and show a second sign of being a total."""
    size = table.max(1)
    line = np.arange(len(table))
    running = np.vstack([np.zeros(table.shape[1]), table.cumsum(0)])  # what comes before each line
    sizes_before = running.max(1)
    first = np.searchsorted(sizes_before, sizes_before[line] - size)  # where the lines that it would sum begin
    adds_up = (running[line] - running[first] == table).all(1) & (line - first >= 2) & (size > 0)

    found = np.zeros(len(table), bool)
    for blank in blanks:
        # A column that is blank only in totals. A grand total, which sums the subtotals' lines, may be one more.
        if np.count_nonzero(blank & ~adds_up & (size > 0)) <= (np.count_nonzero(blank & adds_up) > 1):
            found |= blank & adds_up
    if score is not None and adds_up.any():
        found[adds_up] |= _has_mean_score(np.nan_to_num(score), size, first[adds_up], line[adds_up])
    return found


def _has_mean_score(score: Floats, size: Floats, first: NDArray[np.intp], line: NDArray[np.intp]) -> Mask:
    """Whether each line's score is the mean of those from `first` up to it, more nearly than chance would have it."""

    def means(values: Floats, weights: Floats) -> Floats:
        sums = np.r_[0, (values * weights).cumsum()]
        totals = np.r_[0, weights.cumsum()]
        return (sums[line] - sums[first]) / (totals[line] - totals[first])

    equal_weights = np.ones(len(score))
    rounding = last_place(score)
    plain = means(score, equal_weights)
    gap = np.minimum(abs(score[line] - means(score, size)), abs(score[line] - plain))
    matches = gap <= rounding
    spread = 2 * np.sqrt(np.maximum(means(score**2, equal_weights) - plain**2, 0))
    coincidences = 1 + 10 * np.count_nonzero(~matches)  # where lines add up by chance, a match must be much closer
    return matches & (coincidences * 2 * rounding <= SUBTOTAL_BY_CHANCE * spread) & (spread > 1e-5)


def last_place(numbers: Floats) -> float:
    """The unit of the last decimal that these numbers are written with: 0.01 for 0.25 and 0.5."""
    places = (places for places in range(MOST_DECIMALS) if (numbers.round(places) == numbers).all())
    return 10.0 ** -next(places, MOST_DECIMALS)


def ends_in_average(sums: Floats, last_scores: Sequence[float]) -> bool:
    """Whether a part of a sample ends in a line that averages the others. `sums` are of all its scores."""
    lines, total, squares = sums
    mean = total / lines
    deviation = max(squares / lines - mean * mean, 0) ** 0.5
    chance = np.clip(0.02 / lines, *AVERAGE_BY_CHANCE)
    for score in last_scores:
        rounding = last_place(np.array([score]))
        is_telling = lines > 10 and len(last_scores) * rounding <= chance * deviation
        if is_telling and abs(score - mean) <= rounding / 2:
            return True
    return False
