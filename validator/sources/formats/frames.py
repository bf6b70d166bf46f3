"""DataFrames from pandas or polars, and Arrow tables."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from validator.config.spelling import quoted
from validator.errors import DataError
from validator.sources.cells.labels import MIXED, as_text, from_pandas, simplified
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, Part, Table, part_rows


class FrameTable(Table):
    def __init__(self, data: Any, sample: str | None, wanted: Wanted) -> None:
        super().__init__("DataFrame" if sample is None else f"DataFrame {sample}", "DataFrame")
        data = data.collect() if isinstance(data, pl.LazyFrame) else data
        if isinstance(data, pl.DataFrame):
            header, columns = data.columns, data.get_columns()
        elif hasattr(data, "column_names"):
            header, columns = data.column_names, data.columns
        elif hasattr(data, "iloc") and hasattr(data, "columns"):
            index = [name for name in data.index.names if name is not None and name not in data.columns]
            header = [*data.columns, *index]
            columns = [column for _, column in data.items()] + [data.index.get_level_values(name) for name in index]
        else:
            raise DataError(
                f"`data` must be a pandas or polars DataFrame, an Arrow table, or a mapping of sample name to one, "
                f"not {type(data).__name__}. A file's path goes in the config's dataset."
            )
        positions = locate([str(name) for name in header], wanted, self.name)
        self.frame = pl.DataFrame(
            {name: _series(columns[n], f"{self.name}, column {quoted(name)}") for name, n in positions.items()}
        )
        self.digests: dict[int, bytes] = {}

    def parts(self) -> Iterator[Part]:
        size = part_rows(self.frame.width)
        for start in range(0, self.frame.height, size):
            frame = self.frame.slice(start, size)
            yield Part(partial(self._read, frame, start), Part.of(frame, start).place)

    def _read(self, frame: pl.DataFrame, start: int, _: object) -> pl.DataFrame:
        if start not in self.digests:
            digest = hashlib.sha256()
            for column in map(simplified, frame):
                if column.dtype.is_float():
                    digest.update(column.cast(pl.Float64).fill_nan(None).to_numpy().data)
                elif not column.dtype.is_nested() or column.dtype == MIXED:
                    digest.update(as_text(column).fill_null("").str.join("\x1f").cast(pl.Binary)[0] + b"\x1e")
            self.digests[start] = digest.digest()
        return frame

    def identity(self) -> Identity:
        digest = hashlib.sha256(b"".join(digest for _, digest in sorted(self.digests.items())))
        return Identity("SHA-256 of the values in the columns used, in row order", digest.hexdigest())


def _series(column: Any, place: str) -> pl.Series:
    try:
        return from_pandas(column) if hasattr(column, "isna") else pl.Series(column)
    except (pl.exceptions.PolarsError, NotImplementedError, UnicodeError):
        raise DataError(f"{place} cannot be read. Convert it to plain numbers, text or dates.") from None
