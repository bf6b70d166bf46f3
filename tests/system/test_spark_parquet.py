"""Spark reads the same Parquet files, partition values and months as the local engine, or refuses."""

import json
from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sources.helpers import read
from system.engines import read_on_spark, refusal

PLAIN = {"target": "y", "score": "pd"}
AROUND_MIDNIGHT = [datetime(2025, 1, 31, 23, 30, tzinfo=UTC), datetime(2025, 2, 1, 0, 30, tzinfo=UTC)]

pytestmark = pytest.mark.usefixtures("spark")


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = {"y": [0, 1], "pd": [0.1, 0.2]} | columns
    pq.write_table(pa.table({name: cells for name, cells in table.items() if cells is not None}), path)


def opened(zone):
    return pa.array(AROUND_MIDNIGHT, pa.timestamp("us", zone))


def labels_on_spark(config, data=None):
    """The rows in each period or month segment."""

    def count(batch):
        labels = batch.rows.period or batch.rows.segments["month"]
        return dict(Counter(labels.levels[code] for code in labels.codes))

    _, counts = read_on_spark(PLAIN | config, data, count)
    return counts


@pytest.mark.parametrize(
    ("zone", "remote", "months"),
    [
        ("+05:30", False, {"2025-02": 2}),
        ("America/New_York", True, {"2025-01": 2}),
        (None, False, {"2025-01": 1, "2025-02": 1}),
    ],
)
def test_a_timestamp_counts_in_the_zone_that_its_file_stores(tmp_path, on_cluster, zone, remote, months):
    write(path := tmp_path / "loans.parquet", opened=opened(zone))
    assert Counter(read(dataset=path, date="opened").column("period")) == months
    assert labels_on_spark({"dataset": on_cluster(path) if remote else path, "date": "opened"}) == months


def test_a_dataframes_timestamp_counts_in_utc(spark):
    rows = "(0, 0.1, timestamp '2025-01-31 23:30:00Z'), (1, 0.2, timestamp '2025-02-01 00:30:00Z')"
    frame = spark.sql(f"select * from values {rows} book (y, pd, opened)")
    assert labels_on_spark({"date": "opened"}, frame) == {"2025-01": 1, "2025-02": 1}


def test_files_in_different_zones_are_refused(tmp_path):
    write(tmp_path / "a.parquet", opened=opened("Asia/Tokyo"))
    write(tmp_path / "b.parquet", opened=opened("UTC"))
    assert "different time zones" in refusal(PLAIN | {"dataset": tmp_path, "date": "opened"})


def test_linked_partitions_count_and_uncommitted_files_do_not(tmp_path, on_cluster):
    table = tmp_path / "loans"
    write(tmp_path / "archive/part.parquet")
    for job in (1, 2, 3):  # overwritten, current and failed
        write(table / f"month=02/part-00000-tid-{job}-a.parquet")
        (table / f"month=02/_started_{job}").touch()
    commit = {"added": ["part-00000-tid-2-a.parquet"], "removed": ["part-00000-tid-1-a.parquet"]}
    (table / "month=02/_committed_2").write_text(json.dumps(commit))
    (table / "month=01").symlink_to(tmp_path / "archive")
    assert read(dataset=table, segments="month").column("segments", "month") == ["01", "01", "02", "02"]
    assert labels_on_spark({"dataset": table, "segments": "month"}) == {"01": 2, "02": 2}
    assert "written by Databricks" in refusal(PLAIN | {"dataset": on_cluster(table)})


def test_on_a_cluster_partition_values_stay_text_and_plain_folders_count(tmp_path, on_cluster):
    for member in ("month=01/a.parquet", "month=01/late/a.parquet", "old/month=a b+c%2Fd/[1].parquet"):
        write(tmp_path / "my loans" / member)
    config = {"dataset": on_cluster(tmp_path / "my loans") + "/", "segments": "month"}
    assert labels_on_spark(config) == {"01": 4, "a b+c/d": 2}


@pytest.mark.parametrize(
    ("mark", "named"),
    [
        ("_delta_log/0.json", ""),
        (".hoodie/hoodie.properties", "data/month=01"),
        ("metadata/v1.metadata.json", "data/month=01/a.parquet"),
    ],
)
def test_on_a_cluster_a_lakes_files_are_refused(tmp_path, on_cluster, mark, named):
    write(tmp_path / "data/month=01/a.parquet")
    (tmp_path / mark).parent.mkdir()
    (tmp_path / mark).write_text("{}")
    assert "Delta, Hudi or Iceberg" in refusal(PLAIN | {"dataset": on_cluster(tmp_path / named)})


def test_a_column_that_a_file_lacks_is_not_taken_for_blanks(tmp_path):
    write(tmp_path / "a.parquet")
    write(tmp_path / "b.parquet", pd=pa.nulls(2, pa.float64()))
    write(tmp_path / "c.parquet", pd=None)
    assert "c.parquet has no column 'pd'" in refusal(PLAIN | {"dataset": tmp_path})


def test_a_damaged_file_is_never_passed_over(tmp_path):
    write(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_text("not Parquet at all")
    assert "damaged" in refusal(PLAIN | {"dataset": tmp_path})
