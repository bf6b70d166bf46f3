"""Tables and chart series, built from arrays."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from validator.results import Cell, Column, Series, Table
from validator.text import Style

SHOWN_WITHOUT_PRIVACY = "The setting privacy: 1 shows it."  # ends every note on what is joined or withheld


def plain(value: Any) -> Cell:
    """A value as strict JSON holds it: null for NaN and infinity."""
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.item()
    if not isinstance(value, float):
        return str(value) if isinstance(value, str) else value
    if not math.isfinite(value):
        return None
    is_whole = value.is_integer() and abs(value) < 1e15
    return int(value) if is_whole else value


class Values(NamedTuple):
    """One column of a table."""

    heading: Column
    cells: list[Cell]


@dataclass(frozen=True)
class Listing:
    """A table: how it is laid out, and its rows by column key."""

    layout: Table
    rows: list[dict[str, Cell]]


def column(key: str, title: str, cells: Iterable[Any], style: Style = "text") -> Values:
    """A column with no title stays out of the document, and is in results.json and the workbook."""
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    return Values(Column(key=key, title=title, style=style), [plain(cell) for cell in cells])


def table(name: str, title: str, *columns: Values, order: Iterable[int] | None = None, **layout: Any) -> Listing:
    """`order` picks and orders the rows; `layout` takes the other fields of `results.Table`.

    >>> table("rates", "Rates", column("grade", "Grade", "AB"), column("rate", "Rate", [0.01, 0.04], "percent")).rows
    [{'grade': 'A', 'rate': 0.01}, {'grade': 'B', 'rate': 0.04}]
    """
    keys = [values.heading.key for values in columns]
    cells_by_row = zip(*(values.cells for values in columns), strict=True)
    rows = [dict(zip(keys, cells, strict=True)) for cells in cells_by_row]
    if order is not None:
        rows = [rows[place] for place in order]
    shown = [values.heading for values in columns if values.heading.title]
    return Listing(Table(name=name, title=title, columns=shown, **layout), rows)


def series(
    x: Iterable[float], y: Iterable[float], low: Iterable[float] = (), high: Iterable[float] = (), **kind: Any
) -> Series:
    """`kind` takes the other fields of `results.Series`."""
    return Series(x=_drawn(x), y=_drawn(y), low=_drawn(low), high=_drawn(high), **kind)


def _drawn(values: Iterable[float]) -> list[Any]:
    """To six digits, which is more than a chart can show."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in values]
