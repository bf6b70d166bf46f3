"""The cases of wide.py. Each is the synthetic book with one thing changed."""

import gzip
import os
import shutil
import sqlite3
import sys
import zipfile
from functools import partial

import numpy as np
import polars as pl
import pyreadstat
import yaml
from book import FEATURES, SAMPLES, SETTINGS, SLOPES, loans, pick, write_config
from timing import VALIDATOR, review, timed

FROM_PYTHON = """
import sys, pandas, validator, yaml
folder = sys.argv[1]
config = yaml.safe_load(open(f"{folder}/config.yaml"))
data = {name: pandas.read_parquet(f"{folder}/{sample.pop('dataset')}") for name, sample in config["samples"].items()}
validator.validate(config, data).write(f"{folder}/out", "json")
"""


def write_many_files(frame, folder):
    folder.mkdir()
    for k, part in enumerate(frame.iter_slices(250)):
        part.write_parquet(folder / f"part-{k:05d}.parquet")


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("loans.csv", frame.write_csv())


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
    "zip": write_zip,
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
    samples = yaml.safe_load(config.read_text())["samples"]
    for name, sample in samples.items():
        os.environ[f"URL_{name}"] = f"sqlite:///{config.with_name(sample['dataset'])}"
        sample["dataset"] = {"sql": "select * from loans", "url_env": f"URL_{name}"}
    amend(config, samples=samples)
    return review(config)


def amend(config, **settings):
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | settings, sort_keys=False))


def rows_of(config):
    return 2 * pl.scan_csv(config.with_name("dev.csv")).select(pl.len()).collect().item()


def in_parts(config):
    """One sample for each 20,000 rows, with development first."""
    parts = {f"part {k}": {"dataset": "oot.csv", "where": {"part": k}} for k in range(1, rows_of(config) // 20_000)}
    amend(config, samples={"dev": {"dataset": "dev.csv", "role": "development"}} | parts)
    return review(config)


def with_own_text(config):
    """An opinion, a finding for each 20,000 rows, and a section for each five findings."""
    text = "The model was built on booked loans only, so its **scope** is narrow.[^1]\n\n[^1]: The book is synthetic."
    numbers = range(1, 1 + rows_of(config) // 20_000)
    finding = {"severity": "medium", "evidence": "The model was built on booked loans.", "action": "Widen the data."}
    own = {
        "opinion": {"rating": "Approved with conditions", "conditions": ["Recalibrate by June"]},
        "findings": {f"MV-{k:03d}": {"title": f"Finding {k}"} | finding for k in numbers},
        "sections": [{"title": f"Section {k}", "text": text} for k in numbers[::5]],
    }
    amend(config, review=own, labels={"oot": "Out of time", "pd": "Probability of default"})
    return review(config, "html,docx")


def with_history(config):
    amend(config, review={"period": "2025"})
    timed(review(config, "json"))
    earlier = config.with_name("out").rename(config.with_name("earlier"))
    amend(config, review={"period": "2026"})
    return [*review(config), "--previous", earlier]


def verify(config, *options):
    timed(review(config, "xlsx"))
    return [VALIDATOR, "verify", config.with_name("out"), *options]


def batch(config):
    copies = [shutil.copy(config, config.with_name(f"model-{k}.yaml")) for k in range(20)]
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
    loss = (estimate + rng.normal(0, 0.3, rows)).clip(0, 1).round(4)
    limit = pl.lit(rng.lognormal(9, 1, rows).round())
    amounts = {"expected": (estimate * limit).round(2), "lost": (loss * limit).round(2)}
    return {"estimate": estimate, "loss": loss, "limit": limit} | amounts


def earlier_grades(rng, rows):
    return {"earlier": pl.when(pl.lit(rng.random(rows) < 0.7)).then("grade").otherwise(pl.col("grade").reverse())}


def rare_segments(rng, rows):
    """Each has one row."""
    row = pl.int_range(rows)
    return {"segment": pl.when(row < rows // 5_000).then(pl.format("rare {}", row)).otherwise("segment")}


def lifetimes(rng, rows):
    """A constant hazard, with each loan followed for one to four years."""
    until_default = 12 * pl.lit(rng.exponential(1, rows)) / -(1 - pl.col("pd")).log()
    followed = pl.lit(rng.integers(12, 49, rows))
    cumulative = {f"pd_{12 * years}": (1 - (1 - pl.col("pd")) ** years).round(8) for years in (1, 2, 3)}
    months = pl.min_horizontal(until_default.ceil(), followed)
    return cumulative | {"default": until_default <= followed, "months": months}


def balances(rng, rows):
    return {"balance": rng.lognormal(9, 1, rows).round(2)}


def understated(rng, rows):
    return balances(rng, rows) | {"pd": (0.7 * pl.col("pd")).round(8)}


def default_dates(rng, rows):
    """A default comes in one of the twelve months after its loan."""
    later = pl.col("month").str.to_date().dt.offset_by(pick(rng, [f"{k}mo" for k in range(1, 13)], rows))
    return {"defaulted": pl.when(pl.col("default") == 1).then(later)}


def rating_process(rng, rows):
    return earlier_grades(rng, rows) | {"outdated": (rng.random(rows) < 0.02).astype(int)}


def workouts(rng, rows):
    """Over ten years, with a margin of a tenth, and with 3% still open."""
    loss = recoveries(rng, rows)
    return loss | {"final": 1.1 * loss["estimate"], "open": rng.random(rows) < 0.03, "month": pick(rng, MONTHS, rows)}


def provisions(rng, rows):
    balance, lgd = pl.lit(rng.lognormal(9, 1, rows).round(2)), pl.lit(rng.uniform(0.1, 0.6, rows).round(3))
    return {
        "balance": balance,
        "lgd": lgd,
        "ecl": (pl.col("pd") * lgd * balance).round(2),
        "loss": (pl.col("default") * lgd * balance * rng.uniform(0.5, 1.5, rows)).round(2),
        "stage": 1 + (pl.col("pd") > 0.08).cast(int),
        "next": pl.when(pl.col("default") == 1).then(3).otherwise(1 + (pl.col("pd") > 0.1).cast(int)),
    }


def as_rating_system(config):
    """A PD and an LGD on the same files."""
    loss = {"model": {"type": "lgd"}, "target": "loss", "score": "estimate"}
    samples = {"samples": yaml.safe_load(config.read_text())["samples"]}
    config.with_name("lgd.yaml").write_text(yaml.safe_dump(samples | loss, sort_keys=False))
    system = config.with_name("system.yaml")
    system.write_text(yaml.safe_dump({"parts": {"PD": config.name, "LGD": "lgd.yaml"}}))
    return review(system)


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


def with_coefficients(config):
    terms = {"term": ["Intercept", *FEATURES], "coefficient": [-3.6, *SLOPES]}
    pl.DataFrame(terms).write_csv(config.with_name("terms.csv"))
    return review(config)


def training_rows():
    frame = loans(np.random.default_rng(3), 10_000, "dev")
    return frame[FEATURES].to_numpy(), frame["default"].to_numpy()


def with_xgboost(config):
    """A hundred trees of depth four, whose scores are the ones validated."""
    import xgboost

    training = xgboost.DMatrix(*training_rows(), feature_names=FEATURES)
    booster = xgboost.train({"objective": "binary:logistic", "max_depth": 4, "eta": 0.05, "nthread": 1}, training, 100)
    booster.save_model(config.with_name("booster.json"))
    return review(config)


def with_lightgbm(config):
    """The same size of booster."""
    import lightgbm

    settings = {"objective": "binary", "max_depth": 4, "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(*training_rows(), feature_name=FEATURES), 100)
    booster.save_model(config.with_name("booster.txt"))
    return review(config)


def with_onnx(config):
    """A logistic regression. The data's PD is not its own, so the search for a cause runs too."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # skl2onnx may load ONNX Runtime
    from skl2onnx import to_onnx
    from sklearn.linear_model import LogisticRegression

    x, y = training_rows()
    graph = to_onnx(LogisticRegression().fit(x, y), x[:1].astype(np.float32), options={"zipmap": False})
    config.with_name("graph.onnx").write_bytes(graph.SerializeToString())
    return review(config)


MANY = [*FEATURES, *(f"z{k}" for k in range(192))]
FORMATS = {
    "CSV": case(),
    "CSV, gzipped": case(suffix="csv.gz"),
    "CSV, zipped": case(suffix="zip"),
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
    "`id`, six rows a borrower": case(columns=lambda rng, n: {"id": rng.integers(0, n // 6, n)}, id="id"),
    "Stepwise selection": case(regression={"selection": "forward_lr"}),
    "200 features": case(columns=partial(noise, count=192), features=MANY),
    "Stepwise among 200 features": case(
        200_000, columns=partial(noise, count=192), features=MANY, regression={"selection": "forward_lr"}
    ),
    "Eight more features, of text": case(columns=words, features=[*FEATURES, *(f"t{k}" for k in range(8))]),
    "500 segment levels": case(columns=lambda rng, n: {"segment": pick(rng, [f"branch {k}" for k in range(500)], n)}),
    "With the workbook": case(command=partial(review, formats="xlsx")),
    "`verify`": case(command=verify),
    "`verify --rerun`": case(command=lambda config: verify(config, "--rerun", config)),
    "`init`": case(command=lambda config: [VALIDATOR, "init", config.with_name("dev.csv")]),
    "`batch` of 20 models, with their inventory": case(20_000, command=batch),
}
FEATURES_OF_A_REVIEW = {
    "The plain book": case(),
    "A weak slice to find": case(columns=weak_slice),
    "Monitoring, with an open window": case(target={"column": "default", "window": 12, "as_of": "2026-06-30"}),
    "Through the cycle, ten years": case(
        columns=lambda rng, n: {"month": pick(rng, MONTHS, n)},
        date={"column": "month", "period": "year"},
        calibration={"philosophy": "through_the_cycle", "correlation": 0.03},
    ),
    "Scores without outcomes": case(target=None),
    "Migration between grades": case(columns=earlier_grades, grade={"column": "grade", "previous": "earlier"}),
    "A monthly panel": case(columns=account_months, id="id", target={"in_default": "default", "window": 12}),
    "Exposure": case(columns=balances, exposure="balance"),
    "A recalibration, with its cost": case(
        columns=understated, exposure="balance", impact={"lgd": 0.45, "asset_class": "other_retail"}
    ),
    "Early defaults": case(
        columns=default_dates,
        target={"column": "default", "window": 12, "as_of": "2026-06-30", "defaulted": "defaulted"},
    ),
    "A score that only ranks": case(
        columns=balances, score={"column": "pd", "kind": "rank"}, exposure="balance", cutoffs=["top 1%", "top 5%"]
    ),
    "Overrides, exclusions and the annex": case(
        columns=rating_process,
        grade={"column": "grade", "order": list("ABCDEFGHI"), "before_override": "earlier"},
        exclusions={"Outdated rating": {"outdated": 1}},
        report={"annex": "ecb"},
    ),
    "A rating system of two parts": case(columns=recoveries, command=as_rating_system),
    "`model.file`, a scorecard": case(
        command=with_scorecard, model={"file": "card.csv", "scaling": {"base_score": 600, "base_odds": 36, "pdo": 20}}
    ),
    "`model.file`, coefficients": case(command=with_coefficients, model={"file": "terms.csv", "tolerance": 1e-4}),
    "`model.file`, XGBoost": case(command=with_xgboost, score=None, model={"file": "booster.json"}),
    "`model.file`, LightGBM": case(command=with_lightgbm, score=None, model={"file": "booster.txt"}),
    "`model.file`, ONNX": case(command=with_onnx, model={"file": "graph.onnx"}),
    "A challenger, with cut-offs by share and swap sets": case(
        columns=partial(challengers, count=1), challenger="c0", cutoffs=["top 2%", "top 10%"]
    ),
    "A challenger from its file, LightGBM": case(command=with_lightgbm, challenger=[{"file": "booster.txt"}]),
    "Fairness": case(
        columns=lambda rng, n: {"sex": pick(rng, ["female", "male"], n), "age": rng.integers(18, 80, n)},
        fairness={"cutoff": 0.1, "attributes": {"sex": "male", "age": {"bands": [25, 62], "reference": 40}}},
    ),
    "LGD": case(columns=recoveries, model={"type": "lgd"}, target="loss", score="estimate", cutoffs=None),
    "LGD with open workouts, a margin and the downturn": case(
        columns=workouts,
        model={"type": "lgd"},
        target={"column": "loss", "open": "open"},
        score={"column": "final", "best_estimate": "estimate"},
        date={"column": "month", "period": "year"},
        calibration="through_the_cycle",
        cutoffs=None,
    ),
    "A provision, with transfers between stages": case(
        columns=provisions,
        model={"type": "ecl"},
        target={"column": "loss", "default": "default"},
        score={"column": "ecl", "pd": "pd", "lgd": "lgd"},
        exposure="balance",
        stage={"column": "stage", "next": "next"},
        grade=None,
        cutoffs=None,
    ),
    "CCF, with exposure": case(
        columns=recoveries, model={"type": "ccf"}, target="loss", score="estimate", exposure="limit", cutoffs=None
    ),
    "An amount": case(columns=recoveries, model={"type": "amount"}, target="lost", score="expected", cutoffs=None),
    "Staging": case(columns=lambda rng, n: {"stage": 1 + (pl.col("pd") > 0.08).cast(int)}, stage="stage"),
    "Lifetime PD": case(
        columns=lifetimes,
        model={"type": "lifetime_pd"},
        target={"column": "default", "time": "months"},
        score={"horizons": {12: "pd_12", 24: "pd_24", 36: "pd_36"}, "prepayment": "ignored"},
        cutoffs=None,
    ),
    "Small groups to pool: 10 or 100": case(columns=rare_segments),
    "Samples: 5 or 50": case(columns=lambda rng, n: {"part": rng.integers(0, n // 10_000, n)}, command=in_parts),
    "The validator's findings: 5 or 50, in Word": case(command=with_own_text),
    "After an earlier review": case(command=with_history),
    "With the PDF": case(command=partial(review, formats="html,pdf")),
    "The brief, with its PDF": case(command=partial(review, formats="html,pdf"), report={"length": "brief"}),
}
SHAPES = {
    "CSV, for comparison": case(),
    "Parquet, for comparison": case(suffix="parquet"),
    "Parquet, in 4,000 files": case(suffix="parts"),
    "18 categories of 90 levels": case(20_000, columns=partial(labels, count=18, levels=90), features=names(18)),
    "50 challengers": case(3 * 10**6, "parquet", partial(challengers, count=50), challenger=names(50)),
    "50 segment columns of 1,000 levels": case(
        suffix="parquet", columns=partial(labels, count=50, levels=1000), segments=names(50)
    ),
}
