"""How a data set's columns are read. It is fixed before the first row is, and holds for them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from validator.config.model import Config
from validator.config.roles import case_sensitive_columns
from validator.config.spelling import label_key, tidy
from validator.outcomes.decoding import CellValue, Decoder
from validator.sources.cells.numbers import NO_NUMBER


@dataclass(frozen=True)
class Plan:
    config: Config
    samples: tuple[str, ...]
    decoder: Decoder
    date_format: str | None = None
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, then by code
    marks: Mapping[str, str | None] = field(default_factory=dict)  # each column's decimal mark, where it is known
    date_orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # that each column of dates leaves open
    categories: frozenset[str] = frozenset()  # the features that are not numeric

    @cached_property
    def case_sensitive(self) -> set[str]:
        return case_sensitive_columns(self.config)

    def shown(self, column: str, text: str) -> str:
        return self.value_labels.get(column, {}).get(text, text)

    def key(self, column: str, text: str) -> str:
        """What a value in the config and a cell of this column must share to match."""
        return tidy(text) if column in self.case_sensitive else label_key(text)

    def keys(self, column: str, text: str) -> frozenset[str]:
        """What the config may call a cell: its code or its value label, unless that label is another number."""
        label = self.key(column, self.shown(column, text))
        return frozenset([label] if label.isdigit() else [label, self.key(column, text)])

    def value(self, column: str, text: str) -> CellValue:
        return CellValue(text, self.shown(column, text), self.keys(column, text), label_key(text) in NO_NUMBER)
