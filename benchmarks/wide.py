"""Each feature and format at a usual size and at ten times it, as a whole process. Prints a Markdown table.

python benchmarks/wide.py [WORDS OF A CASE ...]
"""

import gzip
import os
import shutil
import sqlite3
import sys
from functools import partial

import numpy as np
import polars as pl
import pyreadstat
import yaml
from book import FEATURES, SAMPLES, SETTINGS, loans, pick, write_config
from timing import VALIDATOR, WORK, review, timed

FROM_PYTHON = """
import sys, pandas, validator, yaml
folder = sys.argv[1]
config = yaml.safe_load(open(f"{folder}/config.yaml"))
data = {name: pandas.read_parquet(f"{folder}/{sample.pop('dataset')}") for name, sample in config["samples"].items()}
validator.validate(config, data).write(f"{folder}/out", "html")
"""
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
    "txt": partial(pl.DataFrame.write_csv, separator=";", decimal_comma=True, quote_style="non_numeric"),
    "parquet": pl.DataFrame.write_parquet,
    "xlsx": pl.DataFrame.write_excel,
    "sav": lambda frame, path: pyreadstat.write_sav(frame.to_pandas(), path),
    "dta": lambda frame, path: pyreadstat.write_dta(frame.to_pandas(), path),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame.to_pandas(), path),
    "db": lambda frame, path: frame.to_pandas().to_sql("loans", sqlite3.connect(path), if_exists="replace"),
}
MONTHS = [f"{2016 + k // 12}-{k % 12 + 1:02d}-01" for k in range(120)]


def case(rows=10**6, suffix="csv", columns=lambda rng, n: {}, command=review, **settings):
    """`rows` is the larger size, `columns` gives further columns, and `settings` change the config."""

    def prepare(folder, rows):
        rng = np.random.default_rng(2)
        for sample in SAMPLES:
            frame = loans(rng, rows // 2, sample).with_columns(**columns(rng, rows // 2))
            WRITERS[suffix](frame, folder / f"{sample}.{suffix}")
        config = write_config(folder, suffix, {key: value for key, value in (SETTINGS | settings).items() if value})
        return command(config)

    return rows, prepare


def from_sql(config):
    settings = yaml.safe_load(config.read_text())
    for name, sample in settings["samples"].items():
        os.environ[f"URL_{name}"] = f"sqlite:///{config.with_name(sample['dataset'])}"
        sample["dataset"] = {"sql": "select * from loans", "url_env": f"URL_{name}"}
    config.write_text(yaml.safe_dump(settings))
    return review(config)


def verify(config, *options):
    timed(review(config, "html,xlsx"))
    return [VALIDATOR, "verify", config.with_name("out"), *options]


def batch(config):
    copies = [shutil.copy(config, config.with_name(f"model-{k}.yaml")) for k in range(50)]
    return [VALIDATOR, "batch", *copies, "--out", config.with_name("out"), "--format", "html", "--fail-on", "never"]


def noise(rng, rows, count):
    return {f"z{k}": rng.standard_normal(rows).round(4) for k in range(count)}


def words(rng, rows):
    return {f"t{k}": pick(rng, [f"level {level}" for level in range(4 + 2 * k)], rows) for k in range(8)}


MANY = [*FEATURES, *(f"z{k}" for k in range(192))]
CASES = {
    "CSV": case(),
    "Target and score only": case(grade=None, segments=None, date=None, features=None),
    "CSV, gzipped": case(suffix="csv.gz"),
    "CSV, quoted, with decimal commas": case(suffix="txt"),
    "Parquet": case(suffix="parquet"),
    "Excel": case(200_000, "xlsx"),
    "SPSS": case(suffix="sav"),
    "Stata": case(suffix="dta"),
    "SAS transport": case(suffix="xpt"),
    "SQL (SQLite)": case(suffix="db", command=from_sql),
    "Python, on pandas DataFrames": case(
        suffix="parquet", command=lambda config: [sys.executable, "-c", FROM_PYTHON, config.parent]
    ),
    "Sampling weights": case(
        columns=lambda rng, n: {"w": rng.uniform(1, 9, n).round(2)}, weight={"column": "w", "kind": "sampling"}
    ),
    "A challenger": case(
        columns=lambda rng, n: {"new": (pl.col("pd") * rng.uniform(0.5, 1, n)).round(8)}, challenger="new"
    ),
    "`id`, six rows a borrower": case(columns=lambda rng, n: {"id": rng.integers(0, n // 6, n)}, id="id"),
    "Stepwise selection": case(regression={"selection": "forward_lr"}),
    "200 features": case(columns=partial(noise, count=192), features=MANY),
    "Stepwise among 200 features": case(
        200_000, columns=partial(noise, count=192), features=MANY, regression={"selection": "forward_lr"}
    ),
    "Eight more features, of text": case(columns=words, features=[*FEATURES, *(f"t{k}" for k in range(8))]),
    "500 segment levels": case(columns=lambda rng, n: {"segment": pick(rng, [f"branch {k}" for k in range(500)], n)}),
    "120 periods": case(columns=lambda rng, n: {"month": pick(rng, MONTHS, n)}),
    "Integer points": case(
        columns=lambda rng, n: {"points": (500 + 30 * (1 / pl.col("pd") - 1).log()).round().cast(int)},
        score={"column": "points", "kind": "points", "higher": "safer"},
        cutoffs=[560],
    ),
    "With the workbook": case(command=partial(review, formats="html,xlsx")),
    "`verify`": case(command=verify),
    "`verify --rerun`": case(command=lambda config: verify(config, "--rerun", config)),
    "`init`": case(command=lambda config: [VALIDATOR, "init", config.with_name("dev.csv")]),
    "`batch` of 50 models": case(20_000, command=batch),
}


def main():
    print("| Case | Rows | Time, memory | Ten times the rows |\n|---|--:|--:|--:|")
    for name, (rows, prepare) in CASES.items():
        if sys.argv[1:] and not any(wanted.lower() in name.lower() for wanted in sys.argv[1:]):
            continue
        timings = []
        for size in (rows // 10, rows):
            shutil.rmtree(folder := WORK / "wide", ignore_errors=True)
            folder.mkdir(parents=True)
            command = prepare(folder, size)
            timings.append(min(timed(command) for _ in range(2)))
        print(f"| {name} | {rows // 10:,} | {timings[0]} | {timings[1]} |", flush=True)


if __name__ == "__main__":
    main()
