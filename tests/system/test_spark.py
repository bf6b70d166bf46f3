"""The Spark engine against the local one, on two executor processes and through a Connect server, all on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from validator import ConfigError, DataError, checks, demo, validate
from validator.cli import main
from validator.config.load import load
from validator.engines.spark import SparkEngine, folding, grouping, parcels
from validator.engines.spark.session import LOCAL, LOOPBACK

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
FULL = yaml.safe_load(demo.CONFIG) | {"weight": {"column": "weight", "kind": "sampling"}}
del FULL["dataset"]
PLAIN = {"target": "default", "score": "pd"}


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def book():
    """Synthetic loans, with sampling weights, borrowers who repeat within and across samples, and some blanks."""
    years = [demo.year_of_loans(2023, "development"), demo.year_of_loans(2024, "out-of-time", drift=0.4)]
    loans, rng = pl.concat(year.head(4000) for year in years), np.random.default_rng(1)
    return loans.with_columns(
        loan_id=pl.Series([f"B{n}" if n > 50 else None for n in rng.integers(0, 3000, len(loans))]),
        weight=rng.choice([1, 2.5, 10], len(loans)),
        pd=pl.when(pl.int_range(pl.len()) % 97 > 0).then("pd"),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory, book):
    folder = tmp_path_factory.mktemp("book")
    book.write_csv(folder / "loans.csv")
    book.write_parquet(folder / "loans", partition_by="sample")
    return folder


@pytest.fixture(scope="module")
def spark(folder):
    settings = LOCAL | {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.memory": "1g",
        "spark.driver.extraJavaOptions": f"{LOCAL['spark.driver.extraJavaOptions']} {QUICK_START}",
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.locality.wait": "0",
        "spark.sql.files.maxPartitionBytes": "500000",  # two splits of loans.csv
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.hadoop.fs.viewfs.mounttable.bank.link./risk": folder.as_uri(),  # a cluster's storage, kept here
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": str(free_port()),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session


@pytest.fixture(scope="module")
def loans(spark, folder):
    return spark.read.parquet(str(folder / "loans"))


@pytest.fixture(scope="module")
def expected(book):
    return results(FULL, book)


def results(config, data=None, engine="local"):
    return validate(config, data, engine=engine).results.model_dump(mode="json")


def leaves(tree, path=""):
    if isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, f"{path}/{key}")
    else:
        yield path, tree


def assert_agree(found, expected):
    """Every figure, table cell, chart point and sentence. Only the account of the run and its inputs may differ."""
    assert found["run"]["engine"] == "spark"
    assert "error" not in {check["status"] for check in found["checks"]}
    found, expected = (dict(leaves(one | dict.fromkeys(["run", "inputs", "config"]))) for one in (found, expected))
    close = {path: pytest.approx(value, rel=1e-9, abs=1e-9) for path, value in expected.items() if type(value) is float}
    assert found == expected | close


def refusal(config, data=None, engine="spark"):
    with pytest.raises(DataError) as caught:
        validate(config, data, engine=engine)
    return str(caught.value)


def command(config, folder, **variables):
    (folder / "config.yaml").write_text(json.dumps(config))
    arguments = ["-m", "validator", "run", "config.yaml", "--engine", "spark", "--format", "json", "--out", "pack"]
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def cached(spark):
    return len(spark.sparkContext._jsc.sc().getRDDStorageInfo())


def test_csv_agrees_and_leaves_the_session_as_it_was(spark, folder, expected):
    found = results(FULL | {"dataset": str(folder / "loans.csv")}, engine="spark")
    assert_agree(found, expected)
    assert str(folder) not in json.dumps(found)
    assert len(spark.sparkContext.statusTracker()._jtracker.getExecutorInfos()) == 3  # the driver is listed too
    assert not spark.catalog.listTables()
    assert not cached(spark)


def test_parquet_agrees_through_connect(spark, folder, expected, tmp_path):
    server = f"sc://{LOOPBACK}:{spark.conf.get('spark.connect.grpc.binding.port')}"
    done = command(FULL | {"dataset": str(folder / "loans")}, tmp_path, SPARK_REMOTE=server)
    assert (tmp_path / "pack").exists(), done.stderr
    assert_agree(json.loads((tmp_path / "pack/results.json").read_text()), expected)


def test_catalog_table_agrees(spark, loans, expected):
    loans.write.saveAsTable("loans")
    found = results(FULL | {"dataset": {"table": "default.loans"}}, engine="spark")
    spark.sql("DROP TABLE loans")
    assert_agree(found, expected)
    assert (found["inputs"][0]["name"], found["inputs"][0]["format"]) == ("default.loans", "Catalog table")


def test_a_dataframe_for_each_sample_agrees(loans, expected):
    frames = {name: loans.where(sql.col("sample") == name) for name in FULL["samples"]}
    assert_agree(results(FULL, frames), expected)


def test_stepwise_fit_without_a_score_agrees(loans, book):
    config = {"target": "default", "features": ["bureau_score", "housing"], "regression": "forward_lr"}
    assert_agree(results(config, loans), results(config, book))


def test_many_partitions_send_the_driver_one_summary(loans, book, monkeypatch):
    sizes = []

    def counting(summaries):
        sizes.append(len(found := list(parcels.collect(summaries))))
        return found

    monkeypatch.setattr(folding, "collect", counting)
    monkeypatch.setattr(folding, "FAN_IN", 3)
    monkeypatch.setattr(parcels, "PIECE_BYTES", 2000)
    monkeypatch.setattr(grouping, "GROUP_CELLS", 4500)
    config = PLAIN | {"id": "loan_id"}
    assert_agree(results(config, loans.repartition(5)), results(config, book))
    assert set(sizes) == {1}


def test_every_pass_sees_the_same_rows(loans):
    drawn = sql.expr("reflect('java.lang.Math', 'random')").cast("double")  # a new value whenever it is read
    job = load(PLAIN | {"id": "loan_id"}, checks.rules(), [], has_data=True)
    with SparkEngine(job, loans.withColumn("pd", drawn), print) as engine:
        engine.load()
        by_batch = engine.run(lambda batch: batch.rows.score.sum(), "validation")
        by_borrower = engine.run_by_borrower(lambda group: group["validation"].score.sum())
    assert by_batch == pytest.approx(by_borrower, rel=1e-12)


def test_the_identity_follows_the_values_and_not_their_order(loans):
    (remote,) = results(PLAIN | {"dataset": "viewfs://bank/risk/loans"}, engine="spark")["inputs"]
    (shuffled,) = results(PLAIN, loans.repartition(2))["inputs"]
    (changed,) = results(PLAIN, loans.withColumn("pd", sql.when(sql.col("pd") < 0.5, sql.col("pd"))))["inputs"]
    assert remote["name"] == "loans"
    assert remote["sha256"] == shuffled["sha256"] != changed["sha256"]
    with pytest.raises(ConfigError, match="needs --engine spark"):
        validate(PLAIN | {"dataset": "viewfs://bank/risk/loans"})


def long_csv(path, last, note="x" * 100):
    """A file of two splits, with a title above its header."""
    rows = "".join(f"{n % 2};0,{n + 1};{note}\r\n" for n in range(6000))
    path.write_bytes(f"Prêts\r\ndefault;pd;note\r\n{rows}{last}".encode("cp1252"))
    return PLAIN | {"dataset": {"path": str(path), "encoding": "cp1252"}}


@pytest.mark.parametrize("last", ["1;high;x", "1;0,5", "Total;;"])
def test_a_faulty_csv_row_is_refused_as_it_is_locally(spark, tmp_path, last):
    config = long_csv(tmp_path / "loans [1].csv", last)
    assert "line 6003" in (message := refusal(config))
    assert message == refusal(config, engine="local")
    assert not cached(spark)


def test_a_quoted_cell_may_span_two_splits(spark, tmp_path):
    config = long_csv(tmp_path / "loans.csv", "", note='"' + "x" * 100 + '\nx"')
    report = validate(config, engine="spark")
    assert_agree(report.results.model_dump(mode="json"), results(config))
    report.write(tmp_path, ["json"])
    assert main(["verify", str(tmp_path)]) == 0  # with the data beside it, whose hash is not the file's


def test_a_bad_parquet_cell_is_placed_as_it_is_locally(spark, book, tmp_path):
    book.with_columns(pd=book["pd"].clone().scatter(5000, 7)).write_parquet(tmp_path / "a b", partition_by="sample")
    config = PLAIN | {"dataset": str(tmp_path / "a b")}
    assert "row 1001" in (message := refusal(config))
    assert message == refusal(config, engine="local")


def test_faults_of_the_whole_are_refused_as_they_are_locally(loans, book):
    config = PLAIN | {"samples": {"test": {"where": {"sample": "test"}}}}
    assert refusal(config, loans) == refusal(config, book, "local")
    assert refusal(PLAIN, loans.where("false")) == refusal(PLAIN, book.clear(), "local")


def test_an_identifier_is_never_shown(loans):
    message = refusal(PLAIN | {"id": "loan_id"}, loans.withColumn("loan_id", sql.lit("1.23457E+18")))
    assert message.startswith("DataFrame, partition 0, row ")
    assert "23457" not in message


def test_what_spark_cannot_open_is_refused_in_one_line(spark, tmp_path):
    (tmp_path / "broken.parquet").write_text("not Parquet")
    for dataset, cause in [
        (str(tmp_path / "absent.csv"), "no such file"),
        (str(tmp_path / "broken.parquet"), "damaged"),
        (str(tmp_path / "loans.xlsx"), "does not read .xlsx"),
        ({"table": "absent"}, "no such table"),
    ]:
        assert cause in (message := refusal(PLAIN | {"dataset": dataset}))
        assert "\n" not in message


def test_the_command_starts_its_own_session_and_exits_2_on_a_bad_cell(tmp_path):
    (tmp_path / "loans.csv").write_text("default,pd\n0,0.1\n1,high\n")
    done = command(PLAIN | {"dataset": "loans.csv"}, tmp_path, JAVA_TOOL_OPTIONS=QUICK_START)
    assert done.returncode == 2
    assert "loans.csv, line 3, column 'pd': 'high' is not a number" in done.stderr
    assert not any(noise in done.stderr for noise in ("Traceback", "org.apache", "log4j", "FutureWarning"))
    assert {path.name for path in tmp_path.iterdir()} == {"loans.csv", "config.yaml"}


def test_without_pyspark_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.delitem(sys.modules, "validator.engines.spark")
    with pytest.raises(ConfigError, match=r"pip install '\.\[spark\]'"):
        validate(PLAIN | {"dataset": "loans.csv"}, engine="spark")


def test_without_java_the_command_says_what_to_install(tmp_path):
    done = command(PLAIN | {"dataset": "loans.csv"}, tmp_path, JAVA_HOME=str(Path(tmp_path, "absent")))
    assert done.returncode == 2
    assert "Java 17" in done.stderr
