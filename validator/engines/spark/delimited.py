"""One CSV file on Spark."""

import io
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from validator.config.dataset import Dataset
from validator.engines.spark.objects import partition_id
from validator.engines.spark.tables import SparkTable
from validator.sources.formats.delimited import DelimitedTable
from validator.sources.formats.header import Wanted
from validator.sources.formats.table import Identity, Part


class SparkCsvTable(SparkTable, DelimitedTable):
    """Spark only cuts the file into lines, since its own parser pads short rows and knows no line numbers."""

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
        return io.BufferedReader(_ByteStream(b"".join(batch["line"].to_pylist()) for batch in self.batches))

    def parts(self) -> Iterator[Part]:
        self.blocks = self._blocks()
        if partition_id() == 0:
            self._find_header(self.dataset, self.wanted)
        else:
            self.first, self.lines = next(self.blocks, b""), self.lines_before.get(partition_id(), 0)
        return super().parts()

    def detach(self) -> None:
        super().detach()
        del self.blocks, self.first

    def _refuse_total(self, block: bytes) -> None:
        if partition_id() == max(self.lines_before):
            super()._refuse_total(block)

    def identity(self) -> Identity:
        self._refuse_cut(self.checksum.rows_fed)
        return super().identity()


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
