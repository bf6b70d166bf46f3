"""How a data set's columns are read. It is fixed before the first row is, and holds for them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from validator.config.model import Config
from validator.config.spelling import label_key
from validator.outcomes.decoding import CellValue, Decoder
from validator.sources.cells.dates import ORDERS
from validator.sources.cells.numbers import NO_NUMBER


@dataclass(frozen=True)
class Plan:
    config: Config
    samples: tuple[str, ...]
    decoder: Decoder
    date_format: str | None = None
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, then by code
    marks: Mapping[str, str | None] = field(default_factory=dict)  # each column's decimal mark, where it is known
    date_orders: tuple[str, ...] = tuple(ORDERS)  # those that the dates leave open
    categories: frozenset[str] = frozenset()  # the features that are not numeric

    def shown(self, column: str, text: str) -> str:
        return self.value_labels.get(column, {}).get(text, text)

    def keys(self, column: str, text: str) -> frozenset[str]:
        """What the config may call a cell: its code or its value label, unless that label is another number."""
        label = label_key(self.shown(column, text))
        return frozenset([label] if label.isdigit() else [label, label_key(text)])

    def value(self, column: str, text: str) -> CellValue:
        return CellValue(text, self.shown(column, text), self.keys(column, text), label_key(text) in NO_NUMBER)
