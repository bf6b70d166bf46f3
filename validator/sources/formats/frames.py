"""DataFrames from pandas or polars, and Arrow tables."""

import hashlib
from collections.abc import Iterator
from typing import Any

import polars as pl

from validator.config.spelling import quoted
from validator.errors import DataError
from validator.sources.cells import MIXED, as_text, from_arrow, from_pandas, simplified
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, RawPart, RawTable, part_rows


class FrameTable(RawTable):
    def __init__(self, data: Any, sample: str | None, wanted: Wanted) -> None:
        super().__init__("DataFrame" if sample is None else f"DataFrame {sample}", "DataFrame")
        header, columns = _names_and_columns(data)
        positions = locate([str(name) for name in header], wanted, self.name)
        self.frame = pl.DataFrame({name: self._series(name, columns[position]) for name, position in positions.items()})
        self.digests: dict[int, bytes] = {}  # of each part, by its first row

    def parts(self) -> Iterator[RawPart]:
        size = part_rows(self.frame.width)
        for start in range(0, self.frame.height, size):
            yield RawPart.of(self.frame.slice(start, size), start).hashed(_digest, self.digests, start)

    def identity(self) -> Identity:
        digest = hashlib.sha256(b"".join(self.digests[start] for start in sorted(self.digests)))
        return Identity("SHA-256 of the values in the columns used, in row order", digest.hexdigest())

    def _series(self, name: str, column: Any) -> pl.Series:
        try:
            if isinstance(column, pl.Series):
                return column
            if hasattr(column, "isna"):
                return from_pandas(column)
            return from_arrow(column)
        except (pl.exceptions.PolarsError, NotImplementedError, UnicodeError):
            raise DataError(
                f"{self.name}, column {quoted(name)} cannot be read. Convert it to plain numbers, text or dates."
            ) from None


def _names_and_columns(data: Any) -> tuple[list[Any], list[Any]]:
    """Arrow and pandas are known by their attributes, so that neither is imported for the other's data."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    if hasattr(data, "column_names") and hasattr(data, "columns"):
        return data.column_names, data.columns
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        index_names = [name for name in data.index.names if name is not None and name not in data.columns]
        index_columns = [data.index.get_level_values(name) for name in index_names]
        columns = [column for _, column in data.items()]
        return [*data.columns, *index_names], [*columns, *index_columns]
    raise DataError(
        "`data` must be a pandas or polars DataFrame, an Arrow table, or a mapping of sample name to one, "
        f"not {type(data).__name__}. A file's path goes in the config's dataset."
    )


def _digest(frame: pl.DataFrame) -> bytes:
    digest = hashlib.sha256()
    for column in map(simplified, frame):
        if column.dtype.is_float():
            numbers = column.cast(pl.Float64).fill_nan(None)
            digest.update(numbers.to_numpy().data)
        elif not column.dtype.is_nested() or column.dtype == MIXED:
            text = as_text(column).fill_null("").str.join("\x1f")
            digest.update(text.cast(pl.Binary)[0] + b"\x1e")
    return digest.digest()
