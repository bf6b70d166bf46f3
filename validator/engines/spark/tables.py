"""A Spark DataFrame as a `RawTable`: the driver describes it, and each executor feeds a copy with its own rows."""

import hashlib
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import TimestampType

from validator.engines.spark.folding import RowChecksum
from validator.engines.spark.objects import ArrowBatches, in_chunks
from validator.sources.cells import from_arrow
from validator.sources.formats.table import Fingerprint, Identity, RawPart, RawTable, part_rows

ROW_ID_BITS = 33  # of Spark's monotonically_increasing_id. The bits above them are the partition


class SparkTable(RawTable):
    hashed: str  # what the checksum covers, in words

    def __init__(self, name: str, format: str) -> None:
        RawTable.__init__(self, name, format)
        self.checksum = RowChecksum()
        self.identity_of_files: Identity | None = None
        self.batches: ArrowBatches = ()

    def feed(self, batches: ArrowBatches) -> None:
        self.notes = []
        self.batches = map(self._add_to_checksum, batches)

    def detach(self) -> None:
        """Lets go of the rows, so that the table can travel."""
        self.batches = ()
        self.checksum = RowChecksum()

    def _add_to_checksum(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        hashes = batch["hash"].to_numpy().view(np.uint64)
        self.checksum += RowChecksum(len(batch), int(hashes.sum()))
        return batch

    def identity(self) -> Identity:
        if self.identity_of_files:
            return self.identity_of_files
        count_and_sum = struct.pack("<QQ", self.checksum.rows_fed, self.checksum.sum_of_hashes)
        digest = hashlib.sha256(count_and_sum).hexdigest()
        return Identity(f"SHA-256 of the count and the sum of 64-bit hashes of {self.hashed}, in any order", digest)


@dataclass(frozen=True)
class SparkInput:
    table: SparkTable
    rows: DataFrame  # what the executors feed it
    fingerprint: Fingerprint | None = None  # of local files, which the driver identifies as the local engine does


class SparkFrameTable(SparkTable):
    """Typed columns: a catalog table or the caller's DataFrame."""

    hashed = "the rows in the columns used"

    def select(self, frame: DataFrame, positions: Mapping[str, int], place: Column) -> DataFrame:
        """What the executors are to be fed: the columns at `positions`, and each row's place and hash."""
        fields = frame.schema.fields
        self.columns = {name: str(position) for name, position in positions.items()}
        # Spark's timestamps have no zone of their own. They travel as numbers, so that the session's plays no part.
        self.zones = {str(n): "UTC" for n in positions.values() if isinstance(fields[n].dataType, TimestampType)}
        numbered = frame.select("*", place).toDF(*map(str, range(len(fields))), "place")
        cells = [
            sql.unix_micros(column).alias(column) if column in self.zones else sql.col(column)
            for column in dict.fromkeys(self.columns.values())
        ]
        hashed = self._hashed_columns()
        row_hash = sql.xxhash64(*hashed, *map(sql.isnull, hashed))  # which would pass over a null
        return numbered.select(*cells, "place", row_hash.alias("hash"))

    def _hashed_columns(self) -> list[Column]:
        return [sql.col(column) for column in self.columns.values()]

    def parts(self) -> Iterator[RawPart]:
        for chunk in in_chunks(self.batches, len, part_rows(len(self.columns))):
            yield self._part(pa.Table.from_batches(chunk))

    def _part(self, rows: pa.Table) -> RawPart:
        frame = pl.DataFrame(self._cells(rows))
        return RawPart(lambda _: frame, lambda row: self._place(rows["place"][row].as_py()))

    def _cells(self, rows: pa.Table) -> dict[str, pl.Series]:
        cells = {}
        for name, column in self.columns.items():
            values = rows[column]
            if column in self.zones:
                values = values.cast(pa.timestamp("us", self.zones[column]))
            cells[name] = from_arrow(values).rechunk()
        return cells

    def _place(self, place: Any) -> str:
        partition, row = divmod(place, 1 << ROW_ID_BITS)
        return f"partition {partition}, row {row + 1}"
