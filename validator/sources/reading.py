"""Reads the columns of some raw rows by a plan, and refuses a cell that does not fit it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.score import Score
from validator.config.spelling import label_key, quoted, suggestion
from validator.errors import DataError
from validator.sources.cells import dates, numbers
from validator.sources.cells.labels import MIXED, Codes, as_text, encode, simplified, split
from validator.sources.formats.header import is_total
from validator.sources.plan import MOST_LEVELS, Outcome, Plan
from validator.text import listing

Mask = NDArray[np.bool_]
PERCENT_AMONG_NUMBERS = (
    "is text among numbers, which may be fractions: a cell that Excel shows as 2.5% holds 0.025. "
    "If they are, remove `kind: percent`. If not, retype this cell without its sign."
)


class CellError(DataError):
    """A fault in a column, at `row` of the raw frame if it is in one cell. The caller knows the file and the line."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def too_many_levels(column: str, use: str) -> str:
    fix = {
        "segments": "Is it an identifier or an amount? Segment by a column of groups instead.",
        "grade": "Is it a score? A grade is one of a short scale.",
        "date": "Set date.period to quarter or year.",
        "features": "Is it an identifier? Remove it from features, or group its values.",
    }[use]
    return f"column {quoted(column)} has more than {MOST_LEVELS[use]:,} different values, the limit for `{use}`. {fix}"


@dataclass(frozen=True)
class Reading:
    frame: pl.DataFrame
    plan: Plan
    positions: NDArray[np.intp] | None = None  # of these rows in the raw frame, if they are not all of it

    @classmethod
    def of(cls, raw: pl.DataFrame, plan: Plan) -> "Reading":
        for column in raw:
            if column.dtype.is_nested() and column.dtype != MIXED:
                raise CellError(f"column {quoted(column.name)} holds lists or records. It needs one value in each row.")
        return cls(pl.DataFrame({column.name: simplified(column) for column in raw}), plan)

    def only(self, keep: Mask | None) -> "Reading":
        if keep is None or keep.all():
            return self
        positions = np.flatnonzero(keep) if self.positions is None else self.positions[keep]
        return Reading(self.frame.filter(pl.Series(keep)), self.plan, positions)

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Raises for the first wrong cell, if there is one. An identifier is never shown."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = as_text(self.frame[column].slice(row, 1))[0]
            value = "the cell" if column == self.plan.config.id or not cell else quoted(cell)
            position = row if self.positions is None else int(self.positions[row])
            raise CellError(f"column {quoted(column)}: {value} {problem}", position)

    def samples(self) -> dict[str, Mask | None]:
        """Each sample's rows; None for all of them."""
        wheres = {name: self.plan.config.samples[name].where for name in self.plan.samples}
        coded = {column: encode(self.frame[column]) for column in set().union(*wheres.values())}

        def matches(column: str, values: Sequence[str]) -> Mask:
            (codes, levels), keys = coded[column], set(map(label_key, values))
            return np.array([bool(keys & self.plan.keys(column, level)) for level in levels], bool).take(codes)

        return {
            name: np.logical_and.reduce([matches(*item) for item in where.items()]) if where else None
            for name, where in wheres.items()
        }

    def numbers(self, column: str, *, in_percent: bool = False, other_fix: str = "") -> Floats:
        """NaN where a cell is missing."""
        cells = self.frame[column]
        typed, text = (cells, None) if cells.dtype == pl.Boolean else split(cells)
        if text is not None:
            mark = self.plan.marks.get(column)
            parsed = numbers.parse(text, mark, in_percent=in_percent)
            if parsed.null_count() > text.null_count():
                unread = (parsed.is_null() & text.is_not_null()).to_numpy(writable=True)
                unread[unread] = ~numbers.is_missing(text.filter(unread)).to_numpy()
                if unread.any():
                    self.refuse(column, unread, _not_a_number(text.filter(unread).head(1), mark, other_fix))
            if in_percent and typed is not None and typed.count():
                self.refuse(column, text.str.contains("%").fill_null(False).to_numpy(), PERCENT_AMONG_NUMBERS)
            cells = parsed if typed is None else parsed.fill_null(typed)
        values = cells.cast(pl.Float64).to_numpy()
        self.refuse(column, np.isinf(values), "is not a finite number. Correct or blank it.")
        return values

    def scores(self, score: Score, key: str) -> tuple[Floats, Mask]:
        """The scores, turned so that higher is riskier, with NaN for none; and which were codes for no score."""
        values = self.numbers(score.column, in_percent=score.kind == "percent")
        for named in (*score.missing, *self.plan.config.cutoffs):
            # In single precision, as Stata and many models save scores, 0.7 is just short of a cut-off of 0.7.
            if abs(named) < 1e38 and (single := float(np.float32(named))) != named and (values == single).any():
                values = np.where(values == single, named, values)
        coded = np.isin(values, score.missing)
        if coded.any():
            values = np.where(coded, np.nan, values)
        if score.ceiling and (outside := (values < 0) | (values > score.ceiling)).any():
            self.refuse(score.column, outside, _out_of_range(values[outside], score, key))
        return (0.0 - values if score.higher == "safer" else values + 0.0), coded  # neither gives a negative zero

    def outcomes(self, column: str) -> NDArray[np.uint8]:
        codes, levels = encode(self.frame[column])
        meanings = {level: self.plan.outcome(level) for level in levels}
        outcomes = np.array([meanings[level] for level in levels], np.uint8).take(codes)
        if Outcome.UNKNOWN in meanings.values():
            self.refuse(column, outcomes == Outcome.UNKNOWN, self._unknown_outcome(column, meanings))
        return outcomes

    def _unknown_outcome(self, column: str, meanings: dict[str, Outcome]) -> str:
        target = self.plan.config.target
        held = [self.plan.shown(column, level) for level, outcome in meanings.items() if outcome != Outcome.MISSING]
        if len(held) > 20:
            return "is not an outcome, and the column has many different values. Is it the right column?"
        holds = f"The column holds {listing(map(quoted, held), 8)}."
        if not target.event and Outcome.NON_EVENT not in meanings.values():
            return f"is not 0 or 1. {holds} Say which is the event: `target: {{column: {column}, event: ...}}`."
        if target.event and Outcome.EVENT not in meanings.values():
            holds += f" The event {quoted(target.event[0])} is not among them: is it misspelt?"
        return (
            f"is neither the event nor the non-event. {holds} Correct the cell, "
            "or list each value under target.event, target.non_event or target.indeterminate."
        )

    def labels(self, column: str, use: str) -> Labels:
        codes, levels = self._encoded(column, use)
        if self.plan.config.target.trials and any(totals := [is_total(level) for level in levels]):
            self.refuse(column, np.array(totals).take(codes), "marks a total, which would count twice. Delete its row.")
        return _merged(codes, [self.plan.shown(column, level) for level in levels])

    def grades(self, column: str, order: Sequence[str], *, previous: bool = False) -> Labels:
        if not order:
            return self.labels(column, "grade")
        scale = {label_key(grade): grade for grade in order}

        def grade(text: str) -> str:
            if listed := sorted(self.plan.keys(column, text) & scale.keys()):
                return scale[listed[0]]
            if text and not previous:
                raise ValueError(f"is not in grade.order. {suggestion(text, order)} Or add it to the scale.")
            return self.plan.shown(column, text)

        return self._mapped(column, *self._encoded(column, "grade"), grade)

    def periods(self, column: str, length: str) -> Labels:
        cells = dates.without_time(self.frame[column])
        date_format = None if cells.dtype == pl.Date else self.plan.date_format  # true dates need none

        def period(text: str) -> str:
            if text.lower() in numbers.NO_NUMBER or text == "NaT":
                return ""
            return dates.period(text, length, self.plan.date_orders, date_format)

        return self._mapped(column, *encode(cells), period)

    def borrowers(self, column: str) -> NDArray[np.uint64]:
        """A hash of each identifier's text, so that 123, "123" and 123.0 are one borrower."""
        typed, text = split(self.frame[column])
        lost = "is an identifier so long that, saved as a number, it lost its last digits. Export the column as text."
        if typed is not None and typed.dtype.is_float():
            self.refuse(column, np.abs(typed.to_numpy()) >= (2**24 if typed.dtype == pl.Float32 else 1e15), lost)
        ids = as_text(self.frame[column])
        blank = ids.is_null()
        if text is not None:
            ids = ids.str.strip_chars()
            if ids.str.contains("[.,]").any():
                self.refuse(column, ids.str.contains(r"^\d[.,]\d+E\+\d\d$").fill_null(False).to_numpy(), lost)
                ids = ids.str.replace(r"^(\d+)[.,]0{1,2}$", "${1}")
            blank = numbers.is_missing(ids)
        return np.where(blank.to_numpy(), np.uint64(0), np.maximum(ids.hash(0).to_numpy(), np.uint64(1)))

    def _encoded(self, column: str, use: str) -> tuple[Codes, list[str]]:
        codes, levels = encode(self.frame[column])
        if len(set(levels)) > MOST_LEVELS[use]:
            raise CellError(too_many_levels(column, use))
        return codes, levels

    def _mapped(self, column: str, codes: Codes, levels: list[str], read: Callable[[str], str]) -> Labels:
        """Labels from reading each distinct text, where a ValueError says what is wrong with one."""
        labels, problems = [], {}
        for code, level in enumerate(levels):
            try:
                labels.append(read(level))
            except ValueError as error:
                problems[code] = str(error)
        if problems:
            wrong = np.isin(codes, list(problems))
            self.refuse(column, wrong, problems[int(codes[wrong.argmax()])])
        return _merged(codes, labels)


def _merged(codes: Codes, labels: list[str]) -> Labels:
    """Labels with one code for each distinct text."""
    distinct: dict[str, int] = {}
    new = [distinct.setdefault(label or MISSING, len(distinct)) for label in labels]
    if len(distinct) < len(labels):
        codes = np.array(new, np.min_scalar_type(len(distinct))).take(codes)
    return Labels(codes, tuple(distinct))


def _not_a_number(cell: pl.Series, mark: str | None, other_fix: str) -> str:
    if not numbers.count_numbers(cell)[0]:
        return f"is not a number. Correct or blank it{other_fix}."
    if mark is None:
        return (
            'could have a decimal mark or a thousands mark, and nothing shows which. Set dataset.decimal to "." or ",".'
        )
    name = "point" if mark == "." else "comma"
    return f"does not fit a column read with a decimal {name}. Write all its numbers one way, or set dataset.decimal."


def _out_of_range(outside: Floats, score: Score, key: str) -> str:
    first = outside[0]
    fixes = [f"If it is a code for no score, add `missing: [{first:g}]` to {key}."]
    if score.kind == "probability" and 1 < first <= 100:
        fixes.insert(0, f"If the column is in percent, write `{key}: {{column: {score.column}, kind: percent}}`.")
    fixes.append("For other scales, set `kind` to points or log_odds.")
    return f"is outside 0 to {score.ceiling}, so it is not a {score.kind}. " + " ".join(fixes)
