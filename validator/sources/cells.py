"""Raw columns: the few types that they are brought to, and their distinct values as text."""

import datetime
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from validator.config.spelling import tidy

Codes = NDArray[np.unsignedinteger]
# A column that holds both numbers and text, as a spreadsheet's can. Its numbers stay numbers, since
# 1.234 written out could be taken for a thousand where the text has decimal commas.
MIXED = pl.Struct({"number": pl.Float64, "text": pl.String})


def from_values(values: Sequence[Any]) -> pl.Series:
    """A column from Python's values, which may be of several types. None is blank."""
    kinds = set(map(type, values)) - {type(None)}
    for kind, dtype in ((float, pl.Float64), (str, pl.String), (bool, pl.Boolean), (datetime.date, pl.Date)):
        if kinds <= {kind}:
            return pl.Series(values, dtype=dtype)
    if kinds == {int} and max(map(abs, filter(None, values)), default=0) < 2**63:
        return pl.Series(values, dtype=pl.Int64)
    if all(issubclass(kind, datetime.date) for kind in kinds):
        days = [value.date() if isinstance(value, datetime.datetime) else value for value in values]
        return pl.Series(days, dtype=pl.Date)
    if kinds <= {bytes, memoryview}:
        return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)
    number = [float(value) if _inexact(value) else None for value in values]
    text = [None if value is None or n is not None else _text(value) for value, n in zip(values, number, strict=True)]
    if not any(text):
        return pl.Series(number, dtype=pl.Float64)
    return pl.DataFrame({"number": number, "text": text}, schema=MIXED.to_schema()).to_struct()


def from_pandas(column: Any) -> pl.Series:
    """A column from a pandas Series or Index."""
    dtype, values = str(column.dtype), column.array
    if dtype == "category":
        return from_pandas(values.categories).gather(pl.Series(values.codes).cast(pl.Int64).replace(-1, None))
    if dtype.startswith(("object", "period", "interval", "Sparse", "complex")):  # which Arrow does not take as they are
        return from_values(column.astype(object).to_numpy(na_value=None, dtype=object).tolist())
    if getattr(values, "tz", None):  # to local time, since polars knows no offset such as +05:30
        column = type(column)(values.tz_localize(None))
    return pl.Series(pl.from_pandas(column))


def from_arrow(column: Any) -> pl.Series:
    """A timestamp becomes the clock time of its own zone, since polars knows no zone such as +05:30."""
    import pyarrow.compute

    if getattr(column.type, "tz", None):
        column = pyarrow.compute.local_timestamp(column)
    return pl.Series(column)


def _inexact(value: object) -> bool:
    """Whether a value is a number that its digits would not state beyond doubt."""
    if isinstance(value, Decimal):
        return not value.is_finite() or value != value.to_integral_value()
    return isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):  # how pandas.read_sas, Hive and Impala hand over text
        return str(value, "utf-8", "backslashreplace")
    if isinstance(value, Decimal):
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def simplified(column: pl.Series) -> pl.Series:
    """The column as numbers, booleans, dates, text or MIXED. A list or a record is left as it is."""
    dtype = column.dtype
    if isinstance(dtype, pl.Decimal):  # through its digits, so that it rounds as the same number in a CSV does
        return column.cast(pl.String).cast(pl.Float64) if dtype.scale else column.cast(pl.String)
    if dtype == pl.Datetime:
        return column.dt.date()
    if isinstance(dtype, pl.BaseExtension):  # pandas' periods and intervals, which only it can spell
        import pandas.core.arrays.arrow.extension_types  # noqa: F401

        return from_pandas(column.to_arrow().to_pandas()).alias(column.name)
    if dtype in (pl.Object, pl.Duration, pl.Time, pl.Binary):
        return from_values(column.to_list())
    if dtype in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    return column


def split(column: pl.Series) -> tuple[pl.Series | None, pl.Series | None]:
    """The cells that the source itself holds as numbers, and those that it holds as anything else, as text."""
    if column.dtype == MIXED:
        return column.struct.field("number"), column.struct.field("text")
    return (column, None) if column.dtype.is_numeric() else (None, column.cast(pl.String))


def as_text(column: pl.Series) -> pl.Series:
    """Every cell as text. A whole number has no decimals."""
    number, text = split(column)
    if number is None:
        return column.cast(pl.String)
    if number.dtype.is_float():
        number = number.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return number.cast(pl.String) if text is None else text.fill_null(number)


def encode(column: pl.Series, tidied: bool = True) -> tuple[Codes, list[str]]:
    """A code for each cell, and each code's text. A blank is "", and two codes may share a text."""
    hashes = column.hash(0)
    firsts = hashes.arg_unique()
    texts = [text or "" for text in as_text(column.gather(firsts))]
    levels = list(map(tidy, texts)) if tidied else texts
    return _positions(hashes.to_numpy(), hashes.gather(firsts).to_numpy()), levels


def _positions(hashes: NDArray[np.uint64], distinct: NDArray[np.uint64]) -> Codes:
    """Where each hash stands in `distinct`: by a table on their leading bits, which is several times faster than
    polars' own categories, or by a search when there are too many for those bits to tell apart."""
    narrowest = np.min_scalar_type(len(distinct))
    for bits in (12, 22):
        shift = np.uint64(64 - bits)
        if len(distinct) ** 2 < 8 << bits and len(set((distinct >> shift).tolist())) == len(distinct):
            table = np.empty(1 << bits, narrowest)
            table[distinct >> shift] = np.arange(len(distinct))
            return table.take((hashes >> shift).view(np.int64))
    order = distinct.argsort()
    return order.astype(narrowest).take(np.searchsorted(distinct[order], hashes))
