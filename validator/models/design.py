"""The regression's design matrix: an intercept, standardised numbers, and a column for each level but the first.

A missing number stands at the median, with a column of its own to mark it, so that no row is lost to the fit.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from validator.batches.groupings import SumsByLevel
from validator.batches.reshape import positions
from validator.batches.rows import MISSING, OTHER, Floats, Labels, Rows
from validator.batches.values import WeightedValues
from validator.errors import Undefined
from validator.stats.basics import blocks, expit
from validator.stats.sums import ClassCounts
from validator.text import named

MOST_LEVELS = 100
MOST_COLUMNS = 2_000
SPARSE_WIDTH = 16  # columns to a term, beyond which a sparse matrix is the quicker

ColumnNumbers = Sequence[int]  # of the design matrix, ascending from the intercept, which is 0


@dataclass(frozen=True)
class NumericProfile:
    values: WeightedValues
    exact: bool  # false where there were so many that they were rounded
    has_missing: bool


CategoryProfile = SumsByLevel[str, ClassCounts]
Profile = Mapping[str, NumericProfile | CategoryProfile]  # what is known of each feature from the reference sample


@dataclass(frozen=True)
class Term:
    """A feature's columns. A category has `levels`; a number has a centre and a scale."""

    feature: str
    first: int
    levels: tuple[str, ...] = ()
    centre: float = 0.0
    scale: float = 1.0
    marks_missing: bool = False  # whether a number has a second column, for its missing values

    @cached_property
    def columns(self) -> range:
        return range(self.first, self.first + len(self.names))

    @property
    def names(self) -> list[str]:
        feature = named(self.feature)
        if self.levels:
            return [f"{feature}: {level}" for level in self.levels[1:]]
        return [feature, f"{feature}: {MISSING}"] if self.marks_missing else [feature]

    def standardised(self, numbers: Floats, out: Floats | None = None) -> Floats:
        """A missing number stands at the centre."""
        values = np.subtract(numbers, self.centre, out=out)
        values *= 1 / self.scale
        values[np.isnan(values)] = 0
        return values


@dataclass(frozen=True)
class Design:
    terms: Sequence[Term]
    left_out: Mapping[str, str]  # feature: reason

    @cached_property
    def names(self) -> list[str]:
        return ["(intercept)", *(name for term in self.terms for name in term.names)]

    @cached_property
    def missing_columns(self) -> set[int]:
        return {term.columns[-1] for term in self.terms if term.marks_missing}

    def matrices(self, rows: Rows, columns: Sequence[int], whole: bool = False) -> Iterator[tuple[slice, Floats]]:
        """The chosen columns, which ascend from the intercept, for a block of rows at a time."""
        place = {column: index for index, column in enumerate(columns)}
        used = [(term, self._values(term, rows)) for term in self._terms_of(columns)]
        for part in [slice(None)] if whole else blocks(len(rows), max(2048, (1 << 18) // len(columns))):
            x = np.empty((len(columns), len(rows.outcome[part])))
            x[0] = 1
            for term, values in used:
                if term.levels:
                    for code, column in enumerate(term.columns, start=1):
                        if column in place:
                            x[place[column]] = values[part] == code
                    continue
                if term.first in place:
                    term.standardised(values[part], out=x[place[term.first]])
                if term.marks_missing and term.columns[-1] in place:
                    x[place[term.columns[-1]]] = np.isnan(values[part])
            yield part, x

    def is_sparse(self, columns: Sequence[int]) -> bool:
        return len(columns) > SPARSE_WIDTH * (1 + len(self.terms))

    def sparse_matrix(self, rows: Rows, columns: Sequence[int]) -> Any:
        """The same columns for all the rows at once, without their zeros."""
        from scipy import sparse

        parts = [sparse.csr_array(np.ones((1, len(rows))))]
        for term in self.terms:
            values = self._values(term, rows)
            if term.levels:
                indicators = sparse.eye_array(len(term.levels) + 1, format="csc")[:, values].tocsr()
                parts.append(indicators[1:-1])  # neither the first level nor an unseen one has a column
            else:
                both = np.array([term.standardised(values), np.isnan(values)])
                parts.append(sparse.csr_array(both[: len(term.columns)]))
        return sparse.vstack(parts, format="csr")[list(columns)]

    @cached_property
    def owners(self) -> dict[int, Term]:
        return {column: term for term in self.terms for column in term.columns}

    def _terms_of(self, columns: Sequence[int]) -> list[Term]:
        return list({term.first: term for term in map(self.owners.get, columns) if term}.values())

    @staticmethod
    def _values(term: Term, rows: Rows) -> np.ndarray:
        column = rows.features[term.feature]
        return positions(column, term.levels) if isinstance(column, Labels) else column

    def probability(self, rows: Rows, columns: Sequence[int], beta: Floats) -> Floats:
        """NaN for an unseen level. Added term by term, so that equal rows tie exactly."""
        full = np.zeros(len(self.names))
        full[list(columns)] = beta
        eta = np.full(len(rows), full[0])
        for term in self._terms_of(columns):
            values, slopes = self._values(term, rows), full[term.columns]
            if term.levels:
                eta += np.r_[0, slopes, np.nan][values]  # the first level, the others, and any unseen one
            else:
                eta += term.standardised(values) * slopes[0]
                if term.marks_missing:
                    eta += np.isnan(values) * slopes[1]
        return expit(eta)

    def to_units(self, columns: Sequence[int]) -> Floats:
        """The matrix that takes coefficients from the standardised columns to the features' own units."""
        change = np.eye(len(self.names))
        for term in self.terms:
            if not term.levels:
                change[[0, term.first], term.first] = -term.centre / term.scale, 1 / term.scale
        return change[np.ix_(columns, columns)]


def _named_levels_first(level: str) -> tuple[bool, str]:
    """The first level is the one that the others are measured against, so it should have a name."""
    return level in (OTHER, MISSING), level


def design_for(features: Profile, already_left_out: Mapping[str, str]) -> Design:
    terms, left_out, width = [], dict(already_left_out), 1
    for name, feature in features.items():
        if isinstance(feature, NumericProfile):
            values = feature.values
            if values.distinct() < 2:
                left_out[name] = "it is constant" if len(values) else "it is always missing"
                continue
            deciles = values.quantiles(10)  # one wild value moves neither the centre nor the scale
            centre = deciles[5]
            scale = (deciles[9] - deciles[1]) / 2.5 or deciles[10] - deciles[0]
            term = Term(name, width, (), float(centre), float(scale), feature.has_missing)
        else:
            rows = feature.sums.effective_n.sum()
            if not 2 <= len(feature) <= min(MOST_LEVELS, max(10, rows / 3)):
                left_out[name] = "it is constant" if len(feature) < 2 else f"its {len(feature):,} levels are too many"
                continue
            term = Term(name, width, tuple(sorted(feature, key=_named_levels_first)))
        terms.append(term)
        width += len(term.columns)
    if not terms:
        raise Undefined("no input can be used: " + "; ".join(f"{name}, as {why}" for name, why in left_out.items()))
    if width > MOST_COLUMNS:
        raise Undefined(f"the inputs make {width:,} columns, and the limit is {MOST_COLUMNS:,}")
    return Design(terms, left_out)
