"""The Spark engine against the local one, on two executor processes and through a Connect server, all on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import panels
import polars as pl
import pytest
import xgboost
import yaml
from losses import FULL_LGD, in_workout, recoveries
from pyspark.errors import AnalysisException
from pyspark.sql import functions as sql
from reviews import pair
from sources.helpers import read
from system.engines import QUICK_START, assert_agree, read_on_spark, refusal, results

from validator import ConfigError, DataError, checks, validate
from validator.cli import main
from validator.config.load import load
from validator.demo import loans as demo
from validator.engines.spark import SparkEngine, objects
from validator.engines.spark.session import LOOPBACK

FULL = yaml.safe_load(demo.CONFIG) | {"weight": {"column": "weight", "kind": "sampling"}}
del FULL["dataset"], FULL["model"]
FULL["grade"] |= {"before_override": FULL["grade"]["previous"]}
FULL["exclusions"] = {"Short employment": {"months_employed": {"to": 3}}}
PLAIN = {"target": "default", "score": "pd"}


@pytest.fixture(scope="module")
def book():
    """Synthetic loans, with sampling weights, borrowers who repeat within and across samples, and some blanks."""
    years = [demo.year_of_loans(2023, "development"), demo.year_of_loans(2024, "out-of-time", drift=0.4)]
    loans, rng = pl.concat(year.head(3999) for year in years), np.random.default_rng(1)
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
def loans(spark, folder):
    return spark.read.parquet(str(folder / "loans"))


def command(config, folder, program=("-m", "validator"), **variables):
    (folder / "config.yaml").write_text(json.dumps(config))
    arguments = [*program, "run", "config.yaml", "--engine", "spark", "--format", "json", "--out", "pack"]
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def cached(spark):
    return len(spark.sparkContext._jsc.sc().getRDDStorageInfo())


@pytest.mark.parametrize("kind", ["scorecard", "booster"])
def test_a_given_model_agrees(loans, book, tmp_path, kind):
    """Some scores differ from the model's, so that the search for a cause runs too."""
    path = tmp_path / "model"
    if kind == "scorecard":
        demo.scorecard().write_csv(path)
        model = {"file": str(path), "scaling": {"base_score": 600, "base_odds": 50, "pdo": 20}}
    else:
        inputs = book.select("bureau_score", "months_employed", "housing").to_pandas().astype({"housing": "category"})
        fit = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(inputs, book["default"].to_numpy())
        path.write_bytes(fit.get_booster().save_raw("json"))
        model = {"file": str(path)}
    features = [{"column": "bureau_score", "risk": "falls"}]
    config = PLAIN | {"model": model, "features": features, "regression": "none", "weight": FULL["weight"]}
    found = results(config, loans)
    assert_agree(found, results(config, book))
    assert {"replication", "importance", "monotonicity"} <= {check["id"] for check in found["checks"]}


def test_csv_agrees_and_leaves_the_session_as_it_was(spark, folder):
    found = results(FULL | {"dataset": str(folder / "loans.csv")}, engine="spark")
    expected = results(FULL | {"dataset": str(folder / "loans.csv")})
    assert_agree(found, expected)
    assert str(folder) not in json.dumps(found)
    assert found["digest"] == expected["digest"]
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # the driver is listed too
    assert not spark.catalog.listTables()
    assert not cached(spark)


def test_parquet_agrees_through_connect(spark, folder, tmp_path):
    server = f"sc://{LOOPBACK}:{spark.conf.get('spark.connect.grpc.binding.port')}"
    config = PLAIN | {"dataset": str(folder / "loans"), "id": "loan_id"}
    done = command(config, tmp_path, SPARK_REMOTE=server)
    assert (tmp_path / "pack").exists(), done.stderr
    found = json.loads((tmp_path / "pack/results.json").read_text())
    expected = results(config)
    assert_agree(found, expected)
    assert found["digest"] == expected["digest"]
    assert "FutureWarning" not in done.stderr


def test_catalog_table_agrees(spark, loans, book):
    loans.write.saveAsTable("loans")
    found = results(PLAIN | {"dataset": {"table": "default.loans"}}, engine="spark")
    spark.sql("DROP TABLE loans")
    assert_agree(found, results(PLAIN, book))
    assert (found["inputs"][0]["name"], found["inputs"][0]["format"]) == ("default.loans", "Catalog table")


@pytest.fixture
def serverless(spark, monkeypatch):
    """Stands in for a cluster that has no cache."""

    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported")

    monkeypatch.setattr(type(spark.range(1)), "persist", refuse)


def test_a_dataframe_for_each_sample_agrees_without_a_cache(loans, book, serverless):
    config = PLAIN | {"id": "loan_id", "samples": FULL["samples"]}
    frames = {name: loans.where(sql.col("sample") == name) for name in FULL["samples"]}
    assert_agree(results(config, frames), results(config, book))


def test_remedies_and_their_costs_agree(spark, book, tmp_path):
    loans = book.with_columns(
        pd=pl.col("pd") / pl.when(channel="broker").then(3).otherwise(1.4),
        lgd=pl.col("utilisation"),
        kind=pl.when(housing="tenant").then(pl.lit("corporate")).otherwise(pl.lit("mortgage")),
        years=pl.col("months_employed") / 24,
    )
    loans.write_parquet(tmp_path / "loans.parquet")
    impact = {"lgd": "lgd", "asset_class": "kind", "maturity": "years"}
    config = PLAIN | {"segments": ["channel"], "grade": "grade", "exposure": "balance", "impact": impact}
    found = results(config, spark.read.parquet(str(tmp_path / "loans.parquet")).repartition(2))
    assert_agree(found, results(config, loans))
    assert sum(finding["rwa_change"] is not None for finding in found["findings"]) == 2


def test_dataframes_that_share_rows_agree(spark, book, tmp_path):
    frames = {"dev": book[40:].select("default", "pd", "grade"), "val": book.select("default", "pd", "grade")}
    for name, frame in frames.items():
        frame.write_parquet(tmp_path / f"{name}.parquet")
    spread = {name: spark.read.parquet(str(tmp_path / f"{name}.parquet")).repartition(2) for name in frames}
    config = PLAIN | {"grade": "grade", "samples": {"dev": {"role": "development"}, "val": {}}}
    assert_agree(results(config, spread), results(config, frames))


def test_years_correlations_by_grade_and_a_sample_within_another_agree(spark, book, tmp_path):
    dated = book.select("default", "pd", "grade", "channel", year=2020 + pl.int_range(pl.len()) % 4)
    dated.write_parquet(tmp_path / "dated.parquet")
    scale = sorted(dated["grade"].drop_nulls().unique())
    correlations = {grade: 0.05 + place / 100 for place, grade in enumerate(scale)}
    config = PLAIN | {
        "grade": {"column": "grade", "order": scale},
        "date": {"column": "year", "period": "year"},
        "calibration": {"philosophy": "through_the_cycle", "correlation": correlations},
        "segments": "channel",
        "samples": {"all": {}, "later": {"where": {"year": [2021, 2022, 2023]}}},
    }
    spread = spark.read.parquet(str(tmp_path / "dated.parquet")).repartition(3)
    assert_agree(results(config, spread), results(config, dated))


def test_stepwise_fit_without_a_score_agrees(loans, book):
    config = {"target": "default", "features": ["bureau_score", "housing"], "regression": "forward_lr"}
    assert_agree(results(config, loans), results(config, book))


def test_a_monthly_panel_with_exposure_agrees(spark, tmp_path):
    data = panels.panel(vanishing=0.01)
    data.to_parquet(tmp_path / "panel.parquet")
    samples = {"dev": {"where": {"month": {"to": "2022-12"}}, "role": "development"}}
    samples["oot"] = {"where": {"month": {"from": "2023-01"}}}
    config = {"target": panels.target(snapshots="quarter"), "score": "pd", "samples": samples, **panels.PANEL}
    config |= {"grade": "grade", "exposure": "balance", "exclusions": {"Safest": {"grade": panels.SCALE[0]}}}
    rows = spark.read.parquet(str(tmp_path / "panel.parquet")).repartition(2, "m")
    assert_agree(results(config, rows, "spark"), results(config, data))


def test_a_panel_s_slips_agree(spark, tmp_path):
    """A stray date, a stale as_of, stage 3, and a rating that holds the default state."""
    data = panels.panel()
    data = data.assign(month=data.month.mask(data.index == 0, "2052-04"), stage=data.index % 3 + 1)
    data.to_parquet(tmp_path / "panel.parquet")
    rows = spark.read.parquet(str(tmp_path / "panel.parquet")).repartition(2, "m")
    target = panels.target(in_default="grade", event="D", non_event=panels.SCALE)
    config = {"target": target, "score": "pd", "grade": "grade", "stage": "stage", **panels.PANEL}
    assert refusal(config, rows) == refusal(config, data, "local")
    config["target"] = target | {"as_of": "2024-12"}
    found = results(config, rows, "spark")
    assert_agree(found, results(config, data))
    assert "DATA-STALE" in [finding["id"] for finding in found["findings"]]


def test_stacked_snapshots_and_a_stale_as_of_agree(spark, tmp_path):
    cohort = panels.cohort_by_loop(panels.panel(), every=3)
    cohort.to_parquet(tmp_path / "cohort.parquet")
    config = {"dataset": str(tmp_path / "cohort.parquet"), "score": "pd", "exposure": "balance", **panels.PANEL}
    config["target"] = {"column": "y", "window": 3, "as_of": "2023-12"}
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    books = cohort[cohort.month <= "2023-09"].groupby("month").balance.sum()
    assert found["samples"][0]["exposure"] == pytest.approx(books.mean())


def test_many_partitions_send_the_driver_one_summary(loans, book, monkeypatch):
    sizes = []

    def counting(summaries, collect=objects.collect_objects):
        sizes.append(len(found := collect(summaries)))
        return found

    monkeypatch.setattr(objects, "collect_objects", counting)
    monkeypatch.setattr(objects, "FAN_IN", 3)
    monkeypatch.setattr(objects, "PIECE_BYTES", 2000)
    monkeypatch.setattr(objects, "GROUP_CELLS", 4500)
    config = PLAIN | {"id": "loan_id"}
    assert_agree(results(config, loans.repartition(5)), results(config, book))
    assert set(sizes) == {1}


@pytest.fixture
def engine_on_changing_rows(loans):
    drawn = sql.expr("reflect('java.lang.Math', 'random')").cast("double")  # a new value whenever it is read
    job = load(PLAIN | {"id": "loan_id"}, checks.rules(), [], has_data=True)
    with SparkEngine(job, loans.withColumn("pd", drawn), print) as engine:
        yield engine


def test_every_pass_sees_the_same_rows(engine_on_changing_rows):
    engine = engine_on_changing_rows
    engine.load()
    by_batch = engine.run(lambda batch: batch.rows.score.sum(), "validation")
    by_borrower = engine.run_by_borrower(lambda group: group["validation"].score.sum())
    assert by_batch == pytest.approx(by_borrower, rel=1e-12)


def test_without_a_cache_rows_that_change_are_refused(engine_on_changing_rows, serverless):
    engine = engine_on_changing_rows
    engine.load()
    with pytest.raises(DataError, match="its rows had changed"):
        engine.run(lambda batch: 1, "validation")
    with pytest.raises(DataError, match="its rows had changed"):
        engine.run_by_borrower(lambda group: 1)


def test_the_identity_follows_the_values_and_not_their_order(loans, folder, on_cluster):
    (remote,) = results(PLAIN | {"dataset": on_cluster(folder / "loans")}, engine="spark")["inputs"]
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


ROWS = "".join(f"{n % 2},0.{n + 1},{'x' * 90}\n" for n in range(6000))  # two splits
ONE_SPLIT = ROWS[: ROWS.index("\n", 500_000 - 60) + 1]  # after which the second starts
HEADER = "default,pd,note\n"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (f"{HEADER}{ROWS}\n\nTotal amount funded: 9\nTotal amount lent: 8\n", {}),
        (f"{HEADER}{ONE_SPLIT}Exported on 1 May\n", {}),
        (ROWS, {"columns": ["default", "pd", "note"]}),
    ],
    ids=["footer", "footer alone in its split", "no header"],
)
def test_a_csv_as_people_save_it_is_read_as_it_is_locally(spark, tmp_path, text, settings):
    (tmp_path / "loans.csv").write_text(text)
    config = PLAIN | {"dataset": {"path": str(tmp_path / "loans.csv"), **settings}}
    records, lines = read_on_spark(config, None, lambda batch: batch.rows_read)
    assert lines == text.count("x" * 90)
    assert records == read(**config).records


@pytest.mark.parametrize(
    "text",
    [
        f'{HEADER}0,0.5,"a\n{ROWS[-3000:].partition(chr(10))[2]}1,0.5,b"\n{ROWS}',
        f"{HEADER}{ROWS}1",
        f"{HEADER}{ROWS}Max,0.9,\n",
        ROWS,
        "",
    ],
    ids=["stray quotes", "cut off", "summary", "no header", "empty"],
)
def test_a_csv_that_would_lose_rows_is_refused_as_it_is_locally(spark, tmp_path, text):
    (tmp_path / "loans.csv").write_text(text)
    config = PLAIN | {"dataset": str(tmp_path / "loans.csv")}
    assert refusal(config) == refusal(config, engine="local")


def test_labels_that_differ_by_case_are_one_segment(spark, book, tmp_path):
    channel = pl.Series(["WEB"] * 1000 + ["web"] * 4000 + ["Branch"] * 1000)
    book.head(6000).with_columns(channel=channel).write_parquet(tmp_path / "loans", partition_by="channel")
    config = PLAIN | {"dataset": str(tmp_path / "loans"), "segments": "channel"}
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    assert "WEB" not in json.dumps([check["tables"] for check in found["checks"]])


def test_a_quoted_cell_may_span_two_splits(spark, tmp_path):
    config = long_csv(tmp_path / "loans.csv", "", note='"' + "x" * 100 + '\nx"')
    report = validate(config, engine="spark")
    assert_agree(report.results.model_dump(mode="json"), results(config))
    report.write(tmp_path, ["json"])
    assert main(["verify", str(tmp_path)]) == 0  # with the data beside it


def test_a_bad_parquet_cell_is_placed_as_it_is_locally(spark, book, tmp_path):
    book.with_columns(pd=book["pd"].clone().scatter(5000, 7)).write_parquet(tmp_path / "a b", partition_by="sample")
    config = PLAIN | {"dataset": str(tmp_path / "a b")}
    assert "row 1002" in (message := refusal(config))
    assert message == refusal(config, engine="local")


def test_faults_of_the_whole_are_refused_as_they_are_locally(loans, book):
    config = PLAIN | {"samples": {"test": {"where": {"sample": "test"}}}}
    assert refusal(config, loans) == refusal(config, book, "local")
    assert refusal(PLAIN, loans.where("false")) == refusal(PLAIN, book.clear(), "local")


def test_an_identifier_is_never_shown(loans):
    message = refusal(PLAIN | {"id": "loan_id"}, loans.withColumn("loan_id", sql.lit("1.23457E+18")))
    assert message.startswith("DataFrame, partition 0, row ")
    assert "23457" not in message


def test_sparks_own_failure_quotes_no_cell(loans):
    failing = loans.withColumn("pd", sql.expr("double(raise_error(concat('borrower ', sample)))"))
    with pytest.raises(RuntimeError, match="Spark failed while reading DataFrame: ") as caught:
        validate(PLAIN, failing)
    assert "borrower" not in str(caught.value)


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


def test_executors_with_another_polars_are_refused(loans, monkeypatch):
    monkeypatch.setattr(pl, "__version__", "0.1")
    with pytest.raises(ConfigError, match=r"The driver has .* polars 0\.1, but an executor has"):
        validate(PLAIN, loans)


RUN_AND_COMPARE_STATE = """
import os, signal, sys, warnings
import polars, pyspark, validator.api
from validator.cli import main

def state():
    filters = [entry for entry in warnings.filters if "PySpark" in str(entry)]
    return dict(os.environ), signal.getsignal(signal.SIGINT), filters, pyspark.SparkContext._gateway

before = state()
code = main(sys.argv[1:])
assert state() == before
raise SystemExit(code)
"""


def test_its_own_session_exits_2_on_a_bad_cell_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "loans.csv").write_text("default,pd\n0,0.1\n1,high\n")
    program = ("-c", RUN_AND_COMPARE_STATE)
    done = command(PLAIN | {"dataset": "loans.csv"}, tmp_path, program, JAVA_TOOL_OPTIONS=QUICK_START)
    assert done.returncode == 2, done.stderr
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


def test_monitoring_agrees(spark, folder):
    """An open window, a monitoring sample, ranges and groups, with weights and repeated borrowers."""
    config = {key: FULL[key] for key in ("score", "id", "weight", "grade")} | {
        "cutoffs": [0.05, "top 10%"],
        "fairness": {"cutoff": 0.05, "attributes": {"channel": "branch"}},
        "dataset": str(folder / "loans.csv"),
        "target": {"column": "default", "window": 12, "as_of": "2025-05-15"},
        "date": {"column": "opened", "period": "quarter"},
        "features": ["utilisation", "housing"],
        "regression": "none",
        "samples": {
            "built": {"where": {"opened": {"to": "2023-12"}}, "role": "development"},
            "live": {"where": {"opened": {"from": "2024-01", "to": "2024-09"}}},
            "new": {"where": {"opened": {"from": "2024-10"}}, "role": "monitoring"},
        },
    }
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    assert [sample["population_only"] > 500 for sample in found["samples"]] == [False, True, True]


def test_early_defaults_alerts_and_a_challenger_s_file_agree(spark, book, tmp_path):
    demo.scorecard().write_csv(tmp_path / "card.csv")
    when = pl.col("opened").dt.offset_by(pl.format("{}mo", 1 + pl.col("bureau_score") % 11))
    dated = book.with_columns(when=pl.when(pl.col("default") == 1).then(when), owed=pl.col("debt_to_income") * 1000)
    dated.write_parquet(tmp_path / "book.parquet")
    config = {key: FULL[key] for key in ("score", "id", "weight", "samples")} | {
        "target": {"column": "default", "window": 12, "as_of": "2025-06-30", "defaulted": "when"},
        "date": {"column": "opened", "period": "quarter"},
        "challenger": {"file": str(tmp_path / "card.csv")},
        "cutoffs": "top 10%",
        "exposure": "owed",
    }
    found = results(config, spark.read.parquet(str(tmp_path / "book.parquet")).repartition(2))
    assert_agree(found, results(config, dated))
    judged = {check["id"] for check in found["checks"] if check["status"] in ("pass", "inconclusive", "warn")}
    assert {"early_defaults", "capture_change", "challenger"} <= judged


def test_a_continuous_outcome_agrees(spark, tmp_path):
    """With bands frozen on development, a floor, sampling weights and repeated borrowers."""
    data = pair(recoveries(1500), recoveries(1500, seed=2))
    data.assign(id=data.index // 2, w=1 + data.index % 3).to_csv(tmp_path / "recoveries.csv", index=False)
    config = FULL_LGD | {
        "model": {"type": "amount"},
        "exposure": None,
        "dataset": str(tmp_path / "recoveries.csv"),
        "target": {"column": "y", "floor": 0.01},
        "score": "p",
        "weight": {"column": "w", "kind": "sampling"},
    }
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    assert {"gauc", "mean_test", "segments"} <= {check["id"] for check in found["checks"] if check["values"]}


def test_open_workouts_a_margin_and_the_downturn_agree(spark, tmp_path):
    cases = in_workout(1500)
    cases.assign(y=cases.y + 0.7 * (cases.year == 2024), final=cases.p + 0.05).to_csv(
        tmp_path / "defaults.csv", index=False
    )
    config = {
        "model": {"type": "lgd"},
        "dataset": str(tmp_path / "defaults.csv"),
        "target": {"column": "y", "open": "open"},
        "score": {"column": "final", "best_estimate": "p"},
        "date": {"column": "year", "period": "year"},
        "exposure": "ead",
        "calibration": "through_the_cycle",
    }
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    assert "EARLY" in [finding["id"] for finding in found["findings"]]
    assert {"workouts", "margin", "downturn"} <= {check["id"] for check in found["checks"] if check["values"]}


def test_losses_weighted_by_exposure_agree(spark, tmp_path):
    recoveries(1500).to_csv(tmp_path / "recoveries.csv", index=False)
    config = {"model": {"type": "lgd"}, "dataset": str(tmp_path / "recoveries.csv"), "target": "y", "score": "p"}
    config |= {"exposure": "ead", "segments": ["region"]}
    found = results(config, engine="spark")
    assert_agree(found, results(config))
    assert found["samples"][0]["exposure"]
    segments = next(check for check in found["checks"] if check["id"] == "segments")["tables"]["segments"]
    assert [row["level"] for row in segments if row["column"] == "size of ead"] == ["largest", "the rest"]
    assert next(check for check in found["checks"] if check["id"] == "errors")["values"]["loss_shortfall"]
