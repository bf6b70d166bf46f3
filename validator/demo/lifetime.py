"""A synthetic book of three-year loans: the first year is as forecast, and later defaults have outrun the PD."""

from pathlib import Path

import numpy as np
import polars as pl

from validator.stats.basics import expit

TERM = 36
HORIZONS = (12, 24, 36)
MONTHS = np.arange(1, TERM + 1)
SEASONING = MONTHS / 9 * np.exp(1 - MONTHS / 9) * 0.7 + 0.3  # the monthly hazard peaks in the ninth month
GRADE_EDGES = [0.01, 0.02, 0.04, 0.08]
LAST_MONTH = np.datetime64("2025-12")  # of the data

CONFIG = """\
# A review of a lifetime PD on a synthetic loan book. Copy this file, and point it at your own data.
model:
  name: Personal loans lifetime PD
  type: lifetime_pd
  id: LT-DEMO
  version: "1.1"
  owner: Impairment modelling
  purpose: Cumulative probability of default for expected credit loss (synthetic data)

dataset: loans.csv
target: {column: status, event: default, non_event: open, prepaid: repaid, time: months}
score: {horizons: {12: pd_12, 24: pd_24, 36: pd_36}, prepayment: allowed_for}
samples:
  development: {where: {sample: development}, role: development}
  out-of-time: {where: {sample: out-of-time}}

# Each line from here on is optional, and adds a part to the report.
id: loan_id
date: {column: opened, period: quarter}
segments: [channel]
grade: {column: grade, order: [A, B, C, D, E]}
features: [bureau_score, debt_to_income]
challenger: pd_challenger   # at the shortest horizon

review:
  prepared_by: Model validation
"""


def vintages(
    rng: np.random.RandomState, rows: int, year: int, early_excess: float = 1, late_excess: float = 1
) -> pl.DataFrame:
    """Loans opened in the three years from `year`. Their true hazard is the model's times the excess."""
    bureau = (680 + 55 * rng.standard_normal(rows)).round()
    debt = np.exp(-1.3 + 0.4 * rng.standard_normal(rows)).round(3)
    peak_hazard = 0.1 * expit(-3.7 - 0.018 * (bureau - 680) + 2.4 * (debt - 0.3))
    repayment_hazard = 0.02 * expit((bureau - 680) / 100)
    opened = np.datetime64(f"{year}-01") + rng.randint(0, 36, rows)
    age = (LAST_MONTH - opened).astype(int)

    cumulative, unexited, pds = np.zeros(rows), np.ones(rows), {}
    status, months = np.zeros(rows, np.uint8), np.minimum(age, TERM)
    for month, seasoning in zip(MONTHS.tolist(), SEASONING, strict=True):
        hazard = peak_hazard * seasoning
        cumulative += unexited * hazard
        unexited *= 1 - hazard - repayment_hazard
        if month in HORIZONS:
            pds[f"pd_{month}"] = cumulative.round(5)
        draw = rng.random_sample(rows)
        running = (status == 0) & (month <= age)
        defaults = running & (draw < hazard * (early_excess if month <= 12 else late_excess))
        repaid = running & ~defaults & ((draw > 1 - repayment_hazard) | (month == TERM))
        status[defaults], status[repaid], months[defaults | repaid] = 1, 2, month
    return pl.DataFrame(
        {
            "loan_id": f"L{year}" + pl.int_range(rows, eager=True).cast(str),
            "opened": opened.astype("datetime64[D]"),
            "channel": pl.Series(["branch", "broker", "online"]).gather(rng.randint(0, 3, rows)),
            "bureau_score": bureau.astype(int),
            "debt_to_income": debt,
            **pds,
            "pd_challenger": expit(-3.4 - 0.016 * (bureau - 680)).round(5),
            "grade": pl.Series(list("ABCDE")).gather(np.searchsorted(GRADE_EDGES, pds["pd_12"])),
            "months": months,
            "status": pl.Series(["open", "default", "repaid"]).gather(status),
        }
    )


def write_vintages(folder: Path) -> str:
    """Writes loans.csv, and returns the config."""
    rng = np.random.RandomState(7)  # this generator's stream is the same in every numpy release
    development = vintages(rng, 15_000, 2018).with_columns(sample=pl.lit("development"))
    out_of_time = vintages(rng, 15_000, 2022, late_excess=1.35).with_columns(sample=pl.lit("out-of-time"))
    pl.concat([development, out_of_time]).write_csv(folder / "loans.csv")
    return CONFIG
