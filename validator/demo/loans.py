"""A synthetic loan book with a story: utilisation has crept up, and loans from brokers default more than forecast."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from validator.stats.basics import expit

ROWS = 12_000  # a year
SEED = 132
GRADE_EDGES = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2]
CHANNELS = {"branch": 0.34, "online": 0.36, "broker": 0.14, "telephone": 0.16}
HOUSING = {"mortgage": 0.45, "owner": 0.2, "tenant": 0.35}

# The scorecard: each number's edges, and the points of the bins between them.
BASE_POINTS = 456
BINS: dict[str, tuple[list[float], list[int]]] = {
    "bureau_score": ([600, 630, 660, 690, 720, 750], [0, 24, 41, 58, 74, 92, 115]),
    "utilisation": ([0.2, 0.3, 0.4, 0.5, 0.65], [30, 25, 20, 15, 8, 0]),
    "debt_to_income": ([0.2, 0.3, 0.4, 0.55], [35, 28, 22, 14, 0]),
    "recent_arrears": ([1, 2], [27, 13, 0]),
    "months_employed": ([24, 60, 120], [0, 4, 10, 22]),
}
EMPLOYMENT_UNKNOWN_POINTS = 5
HOUSING_POINTS = {"tenant": 0, "mortgage": 10, "owner": 16}

CONFIG = """\
# A periodic review of a synthetic loan book. Copy this file, and point it at your own data.
model:
  name: Personal loans PD
  id: PD-DEMO
  version: "2.0"
  owner: Retail credit risk
  purpose: Twelve-month probability of default at application (synthetic data)
  file: scorecard.csv   # optional: every row is scored again with it
  scaling: {base_score: 600, base_odds: 50, pdo: 20}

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
features:
  - {column: bureau_score, risk: falls}
  - {column: utilisation, risk: rises}
  - {column: debt_to_income, risk: rises}
  - {column: recent_arrears, risk: rises}
  - {column: months_employed, risk: falls}
  - housing
challenger: pd_challenger
cutoffs: [0.05, 0.1]
costs: {false_negative: 10, false_positive: 1}

review:
  prepared_by: Model validation
"""


def _grades(pd: np.ndarray) -> np.ndarray:
    return np.array(list("ABCDEFG"))[np.searchsorted(GRADE_EDGES, pd)]


def scorecard() -> pl.DataFrame:
    lines = [("base points", "", BASE_POINTS)]
    for name, (edges, points) in BINS.items():
        ranges = [f"[{low}, {high})" for low, high in pairwise(["-inf", *edges, "inf"])]
        lines += [(name, label, value) for label, value in zip(ranges, points, strict=True)]
    lines.append(("months_employed", "missing", EMPLOYMENT_UNKNOWN_POINTS))
    lines += [("housing", level, value) for level, value in HOUSING_POINTS.items()]
    return pl.DataFrame(lines, schema=["variable", "bin", "points"], orient="row")


def _log_odds(numbers: dict[str, np.ndarray], housing: np.ndarray) -> np.ndarray:
    """The lender's own implementation of the scorecard, which the review replicates."""
    total = BASE_POINTS + np.array([HOUSING_POINTS[level] for level in housing])
    for name, (edges, points) in BINS.items():
        binned = np.take(points, np.searchsorted(edges, numbers[name], side="right"))
        total += np.where(np.isnan(numbers[name]), EMPLOYMENT_UNKNOWN_POINTS, binned)
    return -np.log(50) - (total - 600) * np.log(2) / 20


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
    employed[rng.random_sample(ROWS) < 0.03] = np.nan
    numbers = dict(zip(BINS, [bureau, utilisation, debt, arrears, employed], strict=True))
    eta = _log_odds(numbers, housing)
    challenger = -3.75 - 0.02 * (bureau - 680) + 2.4 * (debt - 0.3) + 0.5 * arrears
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
            "months_employed": pl.Series(employed, nan_to_null=True).cast(int),
            "housing": housing,
            "pd": pd,
            "pd_challenger": expit(challenger).round(5),
            "grade": _grades(pd),
            "previous_grade": _grades(expit(eta + 0.55 * rng.standard_normal(ROWS))),
            "default": (rng.random_sample(ROWS) < expit(eta + broker_gap * (channel == "broker"))).astype(int),
            "balance": rng.lognormal(9.1, 0.6, ROWS).round(-1).astype(int),
        }
    )


def with_default_dates(book: pl.DataFrame) -> pl.DataFrame:
    """No loan is 90 days past due before its third month."""
    months = pl.Series(3 + np.random.RandomState(7).binomial(9, 0.45, len(book)))
    when = pl.col("opened").dt.offset_by(pl.format("{}mo", months))
    return book.with_columns(default_date=pl.when(pl.col("default") == 1).then(when))


def write_loans(folder: Path) -> str:
    """Writes loans.csv and scorecard.csv, and returns the config."""
    book = [year_of_loans(2023, "development"), year_of_loans(2024, "out-of-time", drift=0.42, broker_gap=0.47)]
    with_default_dates(pl.concat(book)).write_csv(folder / "loans.csv")
    scorecard().write_csv(folder / "scorecard.csv")
    return CONFIG
