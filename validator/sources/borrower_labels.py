"""Without `id`, finds the labels that may each be one borrower's name, however many rows each has.

They are pooled and never refused, as none of the signs is a proof.
"""

import re
import zlib
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from validator.batches.reshape import population, positions
from validator.batches.rows import MISSING, OTHER, STAND_IN, Batch, Floats, Rows
from validator.config.model import Config
from validator.config.roles import only_segments
from validator.sources.columns import label_fields
from validator.sources.identifiers import FEW_VALUES, MOST_REPEATS, MOST_ROWS, group_columns
from validator.sources.proposal.columns import words_of
from validator.sources.spellings import LabelCounts

OF_BORROWERS = re.compile(  # a column's whole name
    r"((account|acct|applicant|borrower|client|counterparty|customer|cust|loan|member|obligor|first|full|last) ?)?"
    r"(name|id|key|no|nr|num|number|ref)?|surname|e ?mail"
)
OF_GROUPS = re.compile(  # a word in a column's name
    r"\b(band|bin|branch|broker|bucket|channel|city|class|cohort|collateral|country|county|dealer|district|form|grade"
    r"|industry|introducer|merchant|nace|naics|office|pool|product|province|purpose|rating|region|score|sector|sic"
    r"|state|store|type|vintage)\b"
)
A_NAME = re.compile(  # of a firm or a person, or an address for mail
    r"\w.*[ ,](ltd|limited|plc|llp|llc|lp|inc|corp|co|gmbh|ag|kg|sa|sas|sarl|srl|spa|sl|bv|nv|ab|as|oy|pty|pte)"
    r"|(mr|mrs|ms|miss|dr|herr|frau|mme) .+|\S+@\S+",
    re.IGNORECASE,
)
LEAST_VALUES = 5
MOST_OF_A_BORROWER = 2400  # rows: twenty facilities for ten years of months
USUAL_FACILITIES, USUAL_MONTHS = 3, 60  # the median borrower has no more. The months are for data without dates.
NAMED_FACILITIES = 10  # where the values read as names, which is a sign in itself
MONTHS = {"month": 1, "quarter": 3, "year": 12}
# The share of the variance that lies between values. Among groups of five borrowers it is near a fifth of a borrower's.
SCORES_ALIKE, OUTCOMES_ALIKE = 0.5, 0.25


class _Moments(NamedTuple):
    """For each value of a column."""

    rows: Floats
    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, table: Floats) -> "_Moments":
        return cls(*table[:, table[0] > 0])

    @property
    def within(self) -> Floats:
        return np.maximum(self.squares - self.sums**2 / self.rows, 0)

    @property
    def share_between(self) -> float:
        rows, values = self.rows.sum(), len(self.rows)
        if values < LEAST_VALUES or rows < 2 * values:
            return 0.0
        in_all = self.squares.sum() - self.sums.sum() ** 2 / rows
        varies = in_all > 1e-9 * self.squares.sum()
        return 1 - self.within.sum() / (rows - values) * (rows - 1) / in_all if varies else 0.0

    @property
    def are_bands(self) -> bool:
        """Whether the values lie side by side, as bands and pools of the score do. Borrowers' scores cross."""
        return bool(np.sqrt(self.within / self.rows).sum() < np.ptp(self.sums / self.rows))


@dataclass(frozen=True)
class BorrowerSearch:
    config: Config
    plain: dict[str, list[str]]  # by column, the values that their counts or their text give away
    doubtful: dict[str, list[str]]  # and those that are borrowers' if their rows are alike
    named: set[str]  # the doubtful columns that read like names

    @classmethod
    def of(cls, config: Config, counts: LabelCounts) -> "BorrowerSearch":
        search, least = cls(config, {}, {}, set()), config.privacy.least_rows
        counts_people = config.is_table_of_counts or (config.weight and config.weight.kind == "frequency")
        if config.id or least == 1:
            return search
        on_a_scale = {config.grade.column, config.grade.previous} if config.grade else set()
        periods = len(counts.get(config.date.column, ())) if config.date else 0
        months = periods * MONTHS[config.date.period] if config.date else 0
        for column in sorted(counts.keys() & group_columns(config).keys() - on_a_scale):
            sizes = {value: rows for value, rows in sorted(counts[column].items()) if value != MISSING and rows}
            is_of_groups = OF_GROUPS.search(words_of(column))
            search.plain[column] = [] if is_of_groups else list(filter(_reads_as_name, sizes))
            if counts_people:  # a value then stands for as many people as its count says
                continue
            if _is_heading_of_names(column):
                search.plain[column] += list(sizes)
            search.plain[column] += _with_few_rows(sizes, least)
            if len(sizes) >= LEAST_VALUES and not is_of_groups:
                search._weigh(column, sizes, periods, months)
        return search

    def _weigh(self, column: str, sizes: dict[str, int], periods: int, months: int) -> None:
        """Industries and products explain scores as well as borrowers do, so the sizes must be borrowers' too."""
        is_called_so = OF_BORROWERS.fullmatch(words_of(column))
        names = [value for value in sizes if is_called_so or _reads_as_name(value)]
        is_named = len(names) >= LEAST_VALUES
        usual, largest = median(sizes.values()), max(sizes.values())
        facilities = NAMED_FACILITIES if is_named else USUAL_FACILITIES
        if usual > facilities * (months or USUAL_MONTHS) and not is_called_so:
            return
        if len(names) > FEW_VALUES:
            self.plain[column] += names
        if is_named:
            self.named.add(column)
        possible = [value for value, rows in sizes.items() if rows <= MOST_OF_A_BORROWER]
        is_panel = any(largest <= length <= 2 * usual for length in (periods, months))
        if len(possible) > FEW_VALUES or is_named or is_panel:
            self.doubtful[column] = possible

    def measure(self, batch: Batch) -> dict[tuple[str, str], Floats]:
        """The moments of the scores, and of the outcomes, for each doubtful value."""
        score = self.config.score
        found: dict[tuple[str, str], Floats] = {}
        everyone = population(batch)
        if score and everyone.score is not None:
            found |= self._moments("scores", everyone, _spread_evenly(everyone.score, score.ceiling))
        if batch.rows.outcome is not None and not self.config.horizons:
            errors = batch.rows.outcome.astype(float)
            if score and score.kind in ("probability", "rate", "amount") and score.higher == "riskier":
                errors = errors - batch.rows.score
            found |= self._moments("outcomes", batch.rows, errors)
        return found

    def _moments(self, trait: str, rows: Rows, numbers: Floats) -> dict[tuple[str, str], Floats]:
        known = np.isfinite(numbers)
        terms = known, np.where(known, numbers, 0), np.where(known, numbers, 0) ** 2
        found = {}
        for _, column, labels in label_fields(self.config, rows):
            if values := self.doubtful.get(column):
                codes = positions(labels, values).astype(np.intp)
                sums = [np.bincount(codes, term, len(values) + 1) for term in terms]
                found[trait, column] = np.array(sums, float)[:, :-1]
        return found

    def pooled(self, measured: dict[tuple[str, str], Floats]) -> dict[str, dict[str, str]]:
        """By column, each value that is to be pooled. A segment keeps a stand-in, under which it is judged apart."""
        values = dict(self.plain)
        for (trait, column), table in measured.items():
            moments = _Moments.of(table)
            if trait == "scores":
                alike = moments.share_between > SCORES_ALIKE and (column in self.named or not moments.are_bands)
            else:
                alike = moments.share_between > OUTCOMES_ALIKE
            if alike:
                values[column] = values[column] + self.doubtful[column]
        apart = only_segments(self.config)
        return {
            column: {value: _stand_in(value) if column in apart else OTHER for value in own}
            for column, own in values.items()
            if own
        }


def _stand_in(name: str) -> str:
    """The same in every review, so that a finding keeps its identifier."""
    return f"{STAND_IN}{zlib.crc32(name.encode()):08x})"


def _reads_as_name(value: str) -> bool:
    return bool(A_NAME.fullmatch(value.replace(".", "")))


def _is_heading_of_names(column: str) -> bool:
    """As `customer_name` is. `customer` may hold kinds of customer, and `card_name` products."""
    heading = words_of(column)
    return bool(OF_BORROWERS.fullmatch(heading)) and heading.endswith(("name", "mail"))


def _with_few_rows(sizes: dict[str, int], least: int) -> list[str]:
    """Where most rows are in values that one borrower could fill, those that too few borrowers could."""
    in_few_rows = sum(rows for rows in sizes.values() if rows <= MOST_REPEATS)
    if len(sizes) <= FEW_VALUES or in_few_rows <= MOST_ROWS * sum(sizes.values()):
        return []
    return [value for value, rows in sizes.items() if rows <= (least - 1) * MOST_REPEATS]


def _spread_evenly(risks: Floats, ceiling: float | None) -> Floats:
    """Probabilities as log-odds, or a few months before a default would outweigh all the others."""
    if not ceiling:
        return risks
    shares = np.clip(np.abs(risks) / ceiling, 1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares))
