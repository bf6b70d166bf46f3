"""A Spark DataFrame or CSV file as a `RawTable`: the driver describes it, and each executor feeds a copy its rows."""

import codecs
import hashlib
import io
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as sql
from pyspark.sql.types import TimestampType

from validator.config.dataset import Dataset
from validator.engines.spark.objects import ArrowBatches, RowChecksum, partition_id
from validator.sources.cells import from_arrow
from validator.sources.formats.delimited import DelimitedTable
from validator.sources.formats.header import SEARCHED_ROWS, Wanted
from validator.sources.formats.table import Fingerprint, Identity, RawPart, RawTable, in_chunks, part_rows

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


class SparkCsvTable(SparkTable, DelimitedTable):
    """Spark only cuts the file into lines, since its own parser pads short rows and knows no line numbers."""

    hashed = "the file's lines"

    def select(self, text: DataFrame, dataset: Dataset, wanted: Wanted) -> DataFrame:
        """What the executors are to be fed: each line's bytes and hash."""
        self.dataset = dataset
        self.encoding = dataset.encoding
        self.wanted = wanted
        self.surveying = True  # when one task is fed the whole file
        splits = _count_splits(text)
        self.ends_with_newline = _ends_with_newline(splits)
        if not _can_be_read_apart(splits):
            text = text.coalesce(1)
            splits = splits[:1]
        starts = accumulate((split.lines for split in splits), initial=0)
        self.lines_before = {split.partition: start for split, start in zip(splits, starts, strict=False)}
        line = sql.concat(sql.col("value").cast("binary"), sql.lit(b"\n"))
        return text.select(line.alias("line"), sql.xxhash64("value").alias("hash"))

    def parts(self) -> Iterator[RawPart]:
        self.blocks = self._blocks()
        if self.surveying or partition_id() == 0:
            self._find_header(self.dataset, self.wanted)
        else:
            self.first = next(self.blocks, b"")
            self.lines = self.lines_before.get(partition_id(), 0)
        return super().parts()

    def detach(self) -> None:
        super().detach()
        self.surveying = False
        del self.blocks, self.first

    def identity(self) -> Identity:
        self._refuse_cut(self.checksum.rows_fed)
        return super().identity()

    def _open(self) -> io.BufferedReader:
        return io.BufferedReader(_ByteStream(b"".join(batch["line"].to_pylist()) for batch in self.batches))

    def _holds_last_line(self) -> bool:
        return self.surveying or partition_id() == max(self.lines_before)

    def _without_footer(self, block: bytes) -> bytes:
        return super()._without_footer(block if self.ends_with_newline else block.removesuffix(b"\n"))


def _count_splits(text: DataFrame) -> list[Row]:
    """What each stretch of the file holds, in order."""
    line_bytes = sql.octet_length("value")
    quotes = line_bytes - sql.octet_length(sql.replace("value", sql.lit('"')))
    lines = text.select("value", "_metadata.file_size", sql.spark_partition_id().alias("partition"))
    splits = lines.groupBy("partition").agg(
        sql.count("*").alias("lines"),
        sql.count_if(sql.col("value").rlike("[0-9]")).alias("lines_with_figures"),
        sql.sum(line_bytes).alias("line_bytes"),
        sql.sum(quotes).alias("quotes"),
        sql.max("file_size").alias("file_size"),
    )
    return sorted(splits.collect())


def _can_be_read_apart(splits: list[Row]) -> bool:
    """No cut falls within a quoted cell, and the first and the last split have rows to tell a header or footer by."""
    if any(split.quotes % 2 for split in splits[:-1]):
        return False
    return all(split.lines_with_figures > SEARCHED_ROWS for split in splits[:1] + splits[-1:])


def _ends_with_newline(splits: list[Row]) -> bool:
    """A file that does not may have been cut off. Spark drops the line ends, so they are counted from its size."""
    if not splits:
        return False
    lines = sum(split.lines for split in splits)
    dropped = splits[0].file_size - sum(split.line_bytes for split in splits)
    return any(dropped - mark in (lines, 2 * lines) for mark in (0, len(codecs.BOM_UTF8)))  # it drops that too


class _ByteStream(io.RawIOBase):
    """Pieces of bytes as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self.piece.readinto(buffer):
            return size
        self.piece = io.BytesIO(next(self.pieces, b""))
        return self.piece.readinto(buffer)
