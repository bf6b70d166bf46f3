"""How a kind of outcome is read from a data set's lines. The readers know outcomes only through a `Decoder`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from validator.batches.rows import Floats, Rows
from validator.config.spelling import label_key

Mask = NDArray[np.bool_]
MISSING_OUTCOME = "missing outcome"
OPEN_WINDOW = "open outcome window"
OPEN_WORKOUT = "open workout"
IMMATURE_PERIOD = "immature period"  # of a closed workout, where many of its time are still open
AWAITED = (OPEN_WINDOW, OPEN_WORKOUT, IMMATURE_PERIOD)  # the outcome is not at fault, and will count in time


@dataclass(frozen=True)
class CellValue:
    """One of a column's distinct values."""

    text: str
    shown: str  # its value label, or else the text
    keys: frozenset[str]  # the `label_key` of each name that a config may call it by
    is_missing: bool  # blank, or a word such as NA

    def is_among(self, labels: Iterable[str]) -> bool:
        """In any letter case, even where the column is also a scale that tells Aa from AA."""
        return not set(map(label_key, self.keys)).isdisjoint(map(label_key, labels))


class Cells(Protocol):
    """Some lines of a data set, as a decoder sees them."""

    def numbers(self, column: str, *, in_percent: bool = False) -> Floats:
        """NaN where a cell is missing."""

    def values(self, column: str) -> tuple[NDArray[np.unsignedinteger], list[CellValue]]:
        """A code for each line, and each code's value."""

    def labelled_values(self, column: str) -> list[CellValue]:
        """The values that the file has labels for, whether or not a line holds them."""

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Raises for the first wrong cell, if there is one, with its place and value before `problem`."""


@dataclass(frozen=True)
class DecodedLines:
    """Each array has an entry for each line."""

    outcome: Any  # becomes `Rows.outcome`
    weight: Floats | None  # becomes `Rows.weight`
    excluded: Mapping[str, Mask] = field(default_factory=dict)  # the lines without an outcome, by reason
    counts: Mapping[str, Floats] = field(default_factory=dict)  # in a table of counts, by column, the lines' size last


class Decoder:
    """Reads one data set's outcomes. As it stands it reads none, and each kind overrides the steps that it needs.

    The steps run in this order. From `decode` on they run on any thread or executor, so they change nothing.
    """

    def number_columns(self) -> list[str]:
        """Its columns that hold numbers, whose decimal mark the survey must settle."""
        return []

    def survey(self, cells: Cells) -> None:
        """Takes in some of the first lines."""

    def is_settled(self) -> bool:
        """Whether the survey has seen enough."""
        return True

    def agree(self, decoders: Sequence[Self]) -> None:
        """Settles what must hold for all data sets, from all of their decoders, this one included."""

    def plain_columns(self) -> set[str]:
        """Its other columns that a text reader may parse as numbers, which is faster."""
        return set()

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        return DecodedLines(None, weight)

    def sizes(self, cells: Cells, weight: Floats | None) -> Floats | None:
        """The weight in the population of lines whose outcomes are not read."""
        return weight

    def expand(self, rows: Rows) -> Rows:
        """The rows that the usable lines stand for, where that is not one each."""
        return rows

    def totals(self, rows: Rows) -> Any:
        """What `faults` needs to know of a batch: None, or something that adds."""
        return None

    def faults(self, totals: Mapping[str, Any], excluded: Counter[str]) -> Iterator[str]:
        """What only the whole shows, from the totals of each sample with usable rows and the lines left out."""
        return iter(())

    def notes(self) -> Iterator[str]:
        """What was settled from the data, for a reader to confirm."""
        return iter(())
