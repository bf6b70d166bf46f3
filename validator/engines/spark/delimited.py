"""One CSV file on Spark."""

import codecs
import io
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as sql

from validator.config.dataset import Dataset
from validator.engines.spark.objects import partition_id
from validator.engines.spark.tables import SparkTable
from validator.sources.formats.delimited import DelimitedTable
from validator.sources.formats.header import SEARCHED_ROWS, Wanted
from validator.sources.formats.table import Identity, RawPart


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
