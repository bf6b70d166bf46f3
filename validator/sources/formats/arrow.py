"""Arrow's columns as polars'."""

import polars as pl
import pyarrow as pa
import pyarrow.compute


def from_arrow(column: pa.Array | pa.ChunkedArray) -> pl.Series:
    """A timestamp becomes the clock time of its own zone, since polars knows no zone such as +05:30."""
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pyarrow.compute.local_timestamp(column)
    return pl.Series(column)
