import json
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from sources.helpers import mentions, read, refusal

from validator.sources.formats.parquet import ParquetTable


def write(path, score):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame({"y": [1], "pd": [score]}).write_parquet(path)


def test_a_partition_that_is_a_link_is_read(tmp_path):
    write(tmp_path / "loans/year=2025/a.parquet", 0.5)
    write(tmp_path / "archive/a.parquet", 0.25)
    (tmp_path / "loans/year=2024").symlink_to(tmp_path / "archive")
    got = read(dataset=tmp_path / "loans", segments="year")
    assert (got.column("score"), got.column("segments", "year")) == ([0.25, 0.5], ["2024", "2025"])


@pytest.mark.parametrize(("target", "cause"), [("gone", "leads nowhere"), ("year=2025", "twice"), (".", "twice")])
def test_a_link_that_would_lose_or_repeat_rows_is_refused(tmp_path, target, cause):
    write(tmp_path / "year=2025/a.parquet", 0.5)
    (tmp_path / "latest").symlink_to(tmp_path / target)
    assert mentions(refusal(read, dataset=tmp_path), "latest", cause)


def test_a_partition_that_cannot_be_listed_is_refused(tmp_path, monkeypatch):
    write(tmp_path / "year=2024/a.parquet", 0.25)
    write(tmp_path / "year=2025/a.parquet", 0.5)
    list_folder = Path.iterdir

    def forbid(folder):  # since file modes do not bind root
        if folder.name == "year=2024":
            raise PermissionError(13, "Permission denied")
        return list_folder(folder)

    monkeypatch.setattr(Path, "iterdir", forbid)
    assert mentions(refusal(read, dataset=tmp_path), "year=2024", "Permission denied")


def test_only_what_databricks_committed_is_read(tmp_path):
    scores = {"1-vacuumed": 0.1, "2-overwritten": 0.2, "3-failed": 0.3, "4-committed": 0.4, "4-repeated-task": 0.5}
    for file, score in scores.items():
        write(tmp_path / f"part-0-tid-{file}.parquet", score)
    for job in (2, 3, 4):
        (tmp_path / f"_started_{job}").touch()
    old, new = "part-0-tid-2-overwritten.parquet", "part-0-tid-4-committed.parquet"
    (tmp_path / "_committed_2").write_text(json.dumps({"added": [old], "removed": []}))
    (tmp_path / "_committed_4").write_text(json.dumps({"added": [new], "removed": [old]}))
    assert read(dataset=tmp_path).column("score") == [0.1, 0.4]
    (tmp_path / "_committed_4").write_text('{"added": [')
    assert "_committed_4 is damaged" in refusal(read, dataset=tmp_path)


@pytest.mark.parametrize(
    ("zone", "months"),
    [
        ("+05:30", ["2025-02", "2025-02"]),
        ("Asia/Kolkata", ["2025-02", "2025-02"]),
        ("UTC", ["2025-01", "2025-02"]),
        ("-03:30", ["2025-01", "2025-01"]),
    ],
)
def test_a_timestamp_keeps_the_date_of_its_own_zone(tmp_path, capfd, zone, months):
    moments = [datetime(2025, 1, 31, 20, tzinfo=UTC), datetime(2025, 2, 1, 2, tzinfo=UTC)]
    table = pa.table({"y": [0, 1], "pd": [0.1, 0.2], "opened": pa.array(moments, pa.timestamp("us", zone))})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read(dataset=tmp_path / "a.parquet", date="opened").column("period") == months
    assert read(table, date="opened").column("period") == months
    assert capfd.readouterr().err == ""


def test_small_files_are_joined_until_their_types_differ(tmp_path):
    for name, score in {"a": 0.25, "b": 0.5, "c": "0.75", "d": 0.125}.items():
        write(tmp_path / f"{name}.parquet", score)
    parts = ParquetTable(tmp_path, "loans", {}).parts()
    assert [part.read(())["pd"].to_list() for part in parts] == [[0.25, 0.5], ["0.75"], [0.125]]


def test_a_wrong_cell_among_joined_files_is_placed_in_its_own(tmp_path):
    for name, scores in {"a": [0.1, 0.2, 0.3], "b": [], "c": [0.4, 7.0], "d": [0.5]}.items():
        frame = pl.DataFrame({"y": [1] * len(scores), "pd": scores}, {"y": pl.Int64, "pd": pl.Float64})
        frame.write_parquet(tmp_path / f"{name}.parquet")
    assert mentions(refusal(read, dataset=tmp_path), "c.parquet, row 2")
