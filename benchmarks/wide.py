"""Each feature and format at a usual size and at ten times it, as a whole process. Prints a Markdown table.

    python benchmarks/wide.py [--python] [--small] [--cpu] [--runs 2] [WORDS OF A CASE ...]

With words, only the cases whose names hold them are run.
"""

import argparse
import gzip
import os
import shutil
import sqlite3
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
import yaml
from book import FEATURES, SAMPLES, SETTINGS, SLOPES, loans, pick, write_config
from timing import VALIDATOR, WORK, review, timed

FROM_PYTHON = """
import sys, pandas, validator, yaml
folder = sys.argv[1]
config = yaml.safe_load(open(f"{folder}/config.yaml"))
data = {name: pandas.read_parquet(f"{folder}/{sample.pop('dataset')}") for name, sample in config["samples"].items()}
validator.validate(config, data).write(f"{folder}/out", "html")
"""
CONFIG_FROM_PYTHON = "import sys, validator; validator.validate(sys.argv[1]).write(sys.argv[2], sys.argv[3].split(','))"


def write_many_files(frame, folder):
    folder.mkdir()
    for k, part in enumerate(frame.iter_slices(250)):
        part.write_parquet(folder / f"part-{k:05d}.parquet")


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
    "txt": partial(pl.DataFrame.write_csv, separator=";", decimal_comma=True, quote_style="non_numeric"),
    "parquet": pl.DataFrame.write_parquet,
    "parts": write_many_files,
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


def labels(rng, rows, count, levels):
    return {f"c{k}": pick(rng, [f"level {level}" for level in range(levels)], rows) for k in range(count)}


def challengers(rng, rows, count):
    return {f"c{k}": (pl.col("pd") * rng.uniform(0.5, 1, rows)).round(8) for k in range(count)}


def names(count):
    return [f"c{k}" for k in range(count)]


def account_months(rng, rows):
    """Each account is seen for 36 months, and is in default in a month with a twelfth of its PD."""
    row = np.arange(rows)
    return {
        "id": row // 36 + rng.integers(10**12),
        "month": pl.Series(MONTHS).gather(row % 36),
        "default": pl.lit(rng.random(rows)) < pl.col("pd") / 12,
    }


def weak_slice(rng, rows):
    further = (pl.col("x7") > 1) & (pl.col("x8") > 0) & pl.lit(rng.random(rows) < 0.05)
    return {"default": pl.col("default").cast(bool) | further}


def recoveries(rng, rows):
    estimate = (pl.col("pd") ** 0.25).round(6)
    return {"estimate": estimate, "loss": (estimate + rng.normal(0, 0.3, rows)).clip(0, 1).round(4)}


def lifetimes(rng, rows):
    """A constant hazard, with each loan followed for one to four years."""
    until_default = 12 * pl.lit(rng.exponential(1, rows)) / -(1 - pl.col("pd")).log()
    followed = pl.lit(rng.integers(12, 49, rows))
    cumulative = {f"pd_{12 * years}": (1 - (1 - pl.col("pd")) ** years).round(8) for years in (1, 2, 3)}
    months = pl.min_horizontal(until_default.ceil(), followed)
    return cumulative | {"default": until_default <= followed, "months": months}


def with_scorecard(config):
    """Four bins for each feature. The data's PD is not the card's, so the search for a cause runs too."""
    bins = {"<-1": -1.5, "[-1, 0)": -0.5, "[0, 1)": 0.5, ">=1": 1.5}
    lines = [
        (feature, label, round(75 - 29 * slope * middle))
        for feature, slope in zip(FEATURES, SLOPES, strict=True)
        for label, middle in bins.items()
    ]
    pl.DataFrame(lines, ["variable", "bin", "points"], orient="row").write_csv(config.with_name("card.csv"))
    return review(config)


def with_booster(config):
    """A hundred trees of depth four, whose scores are the ones validated."""
    import xgboost

    frame = loans(np.random.default_rng(3), 10_000, "dev")
    training = xgboost.DMatrix(frame[FEATURES].to_numpy(), frame["default"].to_numpy(), feature_names=FEATURES)
    booster = xgboost.train({"objective": "binary:logistic", "max_depth": 4, "eta": 0.05, "nthread": 1}, training, 100)
    booster.save_model(config.with_name("booster.json"))
    return review(config)


def through_python(command):
    """The same review by `validator.validate`. Any other command stays as it is."""
    if command[:2] != [VALIDATOR, "run"]:
        return command
    out, formats = (command[command.index(option) + 1] for option in ("--out", "--format"))
    return [sys.executable, "-c", CONFIG_FROM_PYTHON, command[2], out, formats]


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
    "Parquet, in files of 250 rows": case(suffix="parts"),
    "18 categories of 90 levels": case(20_000, columns=partial(labels, count=18, levels=90), features=names(18)),
    "50 challengers": case(3 * 10**6, "parquet", partial(challengers, count=50), challenger=names(50)),
    "50 segment columns of 1,000 levels": case(
        suffix="parquet", columns=partial(labels, count=50, levels=1000), segments=names(50)
    ),
    "Without `weak_slices`": case(skip=["weak_slices"]),
    "A weak slice to find": case(columns=weak_slice),
    "Monitoring, with an open window": case(target={"column": "default", "window": 12, "as_of": "2026-06-30"}),
    "Through the cycle, ten years": case(
        columns=lambda rng, n: {"month": pick(rng, MONTHS, n)},
        date={"column": "month", "period": "year"},
        calibration={"philosophy": "through_the_cycle", "correlation": 0.03},
    ),
    "A monthly panel": case(columns=account_months, id="id", target={"in_default": "default", "window": 12}),
    "Exposure": case(columns=lambda rng, n: {"balance": rng.lognormal(9, 1, n).round(2)}, exposure="balance"),
    "`model.file`, a scorecard": case(
        command=with_scorecard, model={"file": "card.csv", "scaling": {"base_score": 600, "base_odds": 36, "pdo": 20}}
    ),
    "`model.file`, a booster": case(command=with_booster, score=None, model={"file": "booster.json"}),
    "Fairness": case(
        columns=lambda rng, n: {"sex": pick(rng, ["female", "male"], n), "age": rng.integers(18, 80, n)},
        fairness={"cutoff": 0.1, "attributes": {"sex": "male", "age": {"bands": [25, 62], "reference": 40}}},
    ),
    "LGD": case(columns=recoveries, model={"type": "lgd"}, target="loss", score="estimate", cutoffs=None),
    "Lifetime PD": case(
        columns=lifetimes,
        model={"type": "lifetime_pd"},
        target={"column": "default", "time": "months"},
        score={"horizons": {12: "pd_12", 24: "pd_24", 36: "pd_36"}, "prepayment": "ignored"},
        cutoffs=None,
    ),
    "With the Word file": case(command=partial(review, formats="html,docx")),
    "The brief": case(report={"length": "brief"}),
}


def cpu_timed(command):
    """Processor time, which a busy machine disturbs less than it does the clock."""
    before = os.times()
    timing = timed(command)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return timing._replace(seconds=used)


def measure(prepare, rows, args):
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        command = prepare(Path(folder), rows)
        command = through_python(command) if args.python else command
        return min((cpu_timed if args.cpu else timed)(command) for _ in range(args.runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--python", action="store_true", help="call validator.validate in place of the command")
    parser.add_argument("--small", action="store_true", help="leave out the larger size")
    parser.add_argument("--cpu", action="store_true", help="give processor time in place of the time that passed")
    parser.add_argument("--runs", type=int, default=2, help="of each case, of which the quickest counts")
    args = parser.parse_args()
    print("| Case | Rows | Time, memory | Ten times the rows |\n|---|--:|--:|--:|")
    for name, (rows, prepare) in CASES.items():
        if args.words and not any(wanted.lower() in name.lower() for wanted in args.words):
            continue
        usual = measure(prepare, rows // 10, args)
        larger = "" if args.small else measure(prepare, rows, args)
        print(f"| {name} | {rows // 10:,} | {usual} | {larger} |", flush=True)


if __name__ == "__main__":
    main()
