"""A Spark DataFrame as a `Table`: the driver describes it, and each executor feeds a copy with its own rows."""

import hashlib
import io
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from validator.config.dataset import Dataset
from validator.engines.spark.parcels import Arrow, bundles, partition
from validator.sources.formats.delimited import DelimitedTable
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, Part, Table, part_rows


class SparkTable(Table):
    hashed: str  # what the identity covers, in words

    def __init__(self, name: str, format: str) -> None:
        Table.__init__(self, name, format)
        self.content = np.zeros(2, np.uint64)  # the rows fed, and the sum of their hashes
        self.batches: Arrow = ()

    def feed(self, batches: Arrow) -> None:
        self.batches = map(self._counted, batches)

    def detach(self) -> None:
        """Lets go of the rows, so that the table can travel."""
        self.batches = ()
        self.content[:] = 0

    def _counted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        self.content += np.array([len(batch), batch["hash"].to_numpy().view(np.uint64).sum()], np.uint64)
        return batch

    def identity(self) -> Identity:
        digest = hashlib.sha256(self.content.astype("<u8").tobytes()).hexdigest()
        return Identity(f"SHA-256 of the count and the sum of 64-bit hashes of {self.hashed}, in any order", digest)


class Columns(SparkTable):
    """Typed columns: Parquet, a catalog table or the caller's DataFrame."""

    hashed = "the rows in the columns used"

    def select(self, frame: DataFrame, wanted: Wanted, marks: Column, place: Callable[[Any], str]) -> DataFrame:
        """What the executors are to be fed. From a row's value of `marks`, `place` says where the row stands."""
        self.place = place
        positions = locate(frame.columns, wanted, self.name)
        self.columns = {name: str(position) for name, position in positions.items()}
        numbered = frame.select("*", marks).toDF(*map(str, range(len(frame.columns))), "mark")
        cells = [sql.col(column) for column in self.columns.values()]
        hashes = sql.xxhash64(*cells, *map(sql.isnull, cells))  # which would pass over a null
        return numbered.select(*dict.fromkeys(self.columns.values()), "mark", hashes.alias("hash"))

    def parts(self) -> Iterator[Part]:
        for bundle in bundles(self.batches, len, part_rows(len(self.columns))):
            yield self._part(pa.Table.from_batches(bundle))

    def _part(self, rows: pa.Table) -> Part:
        frame = pl.DataFrame({name: pl.Series(rows[column]).rechunk() for name, column in self.columns.items()})
        return Part(lambda _: frame, lambda row: self.place(rows["mark"][row].as_py()))


class Lines(SparkTable, DelimitedTable):
    """One CSV file. Spark only cuts it into lines, since its own parser pads short rows and knows no line numbers."""

    hashed = "the file's lines"

    def select(self, text: DataFrame, dataset: Dataset, wanted: Wanted) -> DataFrame:
        self.dataset, self.encoding, self.wanted = dataset, dataset.encoding, wanted
        quotes = sql.octet_length("value") - sql.octet_length(sql.replace("value", sql.lit('"')))
        counts = text.groupBy(sql.spark_partition_id()).agg(sql.count("*"), sql.sum(quotes)).collect()
        splits = sorted(counts)
        ends = list(accumulate((lines for _, lines, _ in splits), initial=0))
        self.lines_before = {split: before for (split, _, _), before in zip(splits, ends, strict=False)}
        if any(quotes % 2 for _, _, quotes in splits[:-1]):  # a cut falls within a quoted cell
            text, self.lines_before = text.coalesce(1), {0: 0}
        return text.select(
            sql.concat(sql.col("value").cast("binary"), sql.lit(b"\n")).alias("line"),
            sql.xxhash64("value").alias("hash"),
        )

    def _open(self) -> io.BufferedReader:
        return io.BufferedReader(_Stream(b"".join(batch["line"].to_pylist()) for batch in self.batches))

    def parts(self) -> Iterator[Part]:
        self.blocks = self._blocks()
        if partition() == 0:
            self._find_header(self.dataset, self.wanted)
        else:
            self.first, self.lines = next(self.blocks, b""), self.lines_before.get(partition(), 0)
        return super().parts()

    def detach(self) -> None:
        super().detach()
        del self.blocks, self.first

    def _holds_last_line(self) -> bool:
        return partition() == max(self.lines_before)

    def identity(self) -> Identity:
        self._refuse_cut(int(self.content[0]))
        return super().identity()


class _Stream(io.RawIOBase):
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
