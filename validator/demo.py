"""A synthetic loan book with a story: utilisation has crept up, and loans from brokers default more than forecast."""

from pathlib import Path

import numpy as np
import polars as pl

from validator.stats.basics import expit

ROWS = 12_000  # a year
SEED = 130
GRADE_EDGES = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2]
CHANNELS = {"branch": 0.34, "online": 0.36, "broker": 0.14, "telephone": 0.16}
HOUSING = {"mortgage": 0.45, "owner": 0.2, "tenant": 0.35}

CONFIG = """\
# A periodic review of a synthetic loan book. Copy this file, and point it at your own data.
model:
  name: Personal loans PD
  id: PD-DEMO
  version: "2.0"
  owner: Retail credit risk
  purpose: Twelve-month probability of default at application (synthetic data)

dataset: loans.csv
target: default
score: pd
samples:
  development: {where: {sample: development}, role: development}
  out-of-time: {where: {sample: out-of-time}}

# Each line from here on is optional, and adds a part to the report.
id: loan_id
date: opened
segments: [channel]
grade: {column: grade, order: [A, B, C, D, E, F, G], previous: previous_grade}
features: [bureau_score, utilisation, debt_to_income, recent_arrears, months_employed, housing]
challenger: pd_challenger
cutoffs: [0.05, 0.1]
costs: {false_negative: 10, false_positive: 1}

review:
  prepared_by: Model validation
"""


def _grades(pd: np.ndarray) -> np.ndarray:
    return np.array(list("ABCDEFG"))[np.searchsorted(GRADE_EDGES, pd)]


def year_of_loans(year: int, sample: str, drift: float = 0, broker_gap: float = 0) -> pl.DataFrame:
    """`drift` raises utilisation and `broker_gap` the true log-odds of loans from brokers."""
    rng = np.random.RandomState(year + SEED)  # this generator's stream is the same in every numpy release
    standing = rng.standard_normal(ROWS)
    bureau = (680 + 55 * (0.6 * standing + 0.8 * rng.standard_normal(ROWS))).round()
    utilisation = expit(-0.5 + drift - 0.35 * standing + 0.9 * rng.standard_normal(ROWS)).round(3)
    debt = np.exp(-1.3 + 0.4 * rng.standard_normal(ROWS)).round(3)
    arrears = rng.poisson(np.exp(-1.6 - 0.5 * standing))
    employed = rng.gamma(1.5, 40, ROWS).round()
    housing, channel = (rng.choice(list(shares), ROWS, p=list(shares.values())) for shares in (HOUSING, CHANNELS))
    core = -4.0 - 0.02 * (bureau - 680) + 2.4 * (debt - 0.3) + 0.5 * arrears
    eta = (
        core
        + 1.3 * (utilisation - 0.4)
        - 0.005 * (employed - 60)
        + 0.35 * (housing == "tenant")
        - 0.2 * (housing == "owner")
    )
    pd = expit(eta).round(5)
    return pl.DataFrame(
        {
            "loan_id": [f"L{year}{number:05d}" for number in range(ROWS)],
            "sample": sample,
            "opened": np.datetime64(f"{year}-01-01") + rng.randint(0, 365, ROWS).astype("timedelta64[D]"),
            "channel": channel,
            "bureau_score": bureau.astype(int),
            "utilisation": utilisation,
            "debt_to_income": debt,
            "recent_arrears": arrears,
            "months_employed": pl.Series(
                np.where(rng.random_sample(ROWS) < 0.03, np.nan, employed), nan_to_null=True
            ).cast(int),
            "housing": housing,
            "pd": pd,
            "pd_challenger": expit(core + 0.25).round(5),
            "grade": _grades(pd),
            "previous_grade": _grades(expit(eta + 0.55 * rng.standard_normal(ROWS))),
            "default": (rng.random_sample(ROWS) < expit(eta + broker_gap * (channel == "broker"))).astype(int),
        }
    )


def write_demo(folder: Path) -> Path:
    """Writes loans.csv and config.yaml, and returns the config's path."""
    folder.mkdir(parents=True, exist_ok=True)
    book = [year_of_loans(2023, "development"), year_of_loans(2024, "out-of-time", drift=0.42, broker_gap=0.35)]
    pl.concat(book).write_csv(folder / "loans.csv")
    (folder / "config.yaml").write_text(CONFIG, encoding="utf-8")
    return folder / "config.yaml"
