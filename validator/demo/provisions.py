"""A synthetic book of business loans with a story: property has lost value, so its defaults lose more than the LGD."""

from pathlib import Path

import numpy as np
import polars as pl

from validator.demo.losses import u_shaped
from validator.stats.basics import expit

# Each product's share of the loans, the logarithm of its usual balance, and its LGD.
PRODUCTS = {"overdraft": (0.4, 10.0, 0.55), "property": (0.25, 11.6, 0.22), "term loan": (0.35, 10.9, 0.4)}

CONFIG = """\
# A back-test of the provisions on a synthetic loan book. Copy this file, and point it at your own data.
model:
  name: Business loans ECL
  type: ecl
  id: ECL-DEMO
  owner: Impairment modelling
  purpose: Expected credit losses under IFRS 9 (synthetic data)

dataset: provisions.csv
target: {column: loss, default: default, exposure: ead_at_default}
score: {column: ecl, pd: pd, lgd: lgd}

# Each line from here on is optional, and adds a part to the report.
exposure: ead
stage: {column: stage, next: stage_at_end}
id: loan_id
date: {column: reporting_date, period: year}
segments: [product]

review:
  prepared_by: Model validation
"""


def year_of_provisions(rng: np.random.RandomState, rows: int, year: int, property_excess: float = 1) -> pl.DataFrame:
    """The book at a year's end. In the next year, defaults on property lose `property_excess` times their LGD."""
    shares, sizes, lgds = np.array(list(PRODUCTS.values())).T
    kind = rng.choice(len(shares), rows, p=shares)
    product = np.array(list(PRODUCTS))[kind]
    ead = np.exp(sizes[kind] + 0.9 * rng.standard_normal(rows)).round()
    risk = rng.standard_normal(rows)
    pd, lgd = expit(-3.9 + 1.1 * risk).round(5), lgds[kind]
    stage = np.where(risk + 0.5 * rng.standard_normal(rows) > 1.4, 2, 1)
    default = rng.random_sample(rows) < pd
    drawn = (ead * rng.uniform(0.9, 1.1, rows)).round()
    loss_rate = u_shaped(rng, lgd * np.where(product == "property", property_excess, 1))
    later_stage = np.where(default, 3, np.where(0.75 * risk + 0.8 * rng.standard_normal(rows) > 1.4, 2, 1))
    is_repaid = ~default & (rng.random_sample(rows) < 0.1)
    return pl.DataFrame(
        {
            "loan_id": f"B{year}" + pl.int_range(rows, eager=True).cast(str),
            "reporting_date": f"{year}-12-31",
            "product": product,
            "stage": stage,
            "ead": ead,
            "pd": pd,
            "lgd": lgd,
            "ecl": (pd * lgd * ead * np.where(stage == 2, 2.6, 1)).round(2),  # stage 2's is for the loan's life
            "default": default.astype(int),
            "ead_at_default": pl.Series(np.where(default, drawn, np.nan), nan_to_null=True),
            "loss": (default * drawn * loss_rate).round(2),
            "stage_at_end": pl.Series(np.where(is_repaid, np.nan, later_stage), nan_to_null=True).cast(int),
        }
    )


def write_provisions(folder: Path) -> str:
    rng = np.random.RandomState(9)  # this generator's stream is the same in every numpy release
    excess = {2020: 1.0, 2021: 1.1, 2022: 1.6, 2023: 2.3, 2024: 2.6}
    book = pl.concat(year_of_provisions(rng, 25_000, year, times) for year, times in excess.items())
    book.write_csv(folder / "provisions.csv")
    return CONFIG
