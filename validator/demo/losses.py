"""Synthetic defaulted facilities with a story: vehicles have lost resale value, and overdrafts are drawn harder."""

from pathlib import Path

import numpy as np
import polars as pl

from validator.stats.basics import expit

ROWS = 3000  # a year
COLLATERAL = {"property": (0.35, -1.3), "vehicle": (0.2, -0.3), "guarantee": (0.15, -0.2), "unsecured": (0.3, 0.7)}
POOLS = ["P1", "P2", "P3", "P4", "P5", "P6"]
POOL_EDGES = [0.2, 0.3, 0.4, 0.55, 0.7]

CONFIG = """\
# A periodic review of synthetic defaulted facilities. Copy this file, and point it at your own data.
model:
  name: {name}
  type: {type}
  id: {word}-DEMO
  version: "1.0"
  owner: Retail credit risk
  purpose: {purpose} (synthetic data)

dataset: {file}
target: {target}
score: {score}
samples:
  development: {{where: {{sample: development}}, role: development}}
  out-of-time: {{where: {{sample: out-of-time}}}}

# Each line from here on is optional, and adds a part to the report.
id: facility_id
date: {{column: defaulted, period: quarter}}
{optional}
review:
  prepared_by: Model validation
"""


def _facilities(rng: np.random.RandomState, year: int, sample: str) -> dict[str, object]:
    return {
        "facility_id": [f"F{year}{number:05d}" for number in range(ROWS)],
        "sample": sample,
        "defaulted": np.datetime64(f"{year}-01-01") + rng.randint(0, 365, ROWS).astype("timedelta64[D]"),
    }


def u_shaped(rng: np.random.RandomState, mean: np.ndarray) -> np.ndarray:
    """Rates with this mean, most of them near none or all."""
    return rng.beta(0.9 * mean, 0.9 * (1 - mean))


def year_of_recoveries(year: int, sample: str, vehicle_gap: float = 0) -> pl.DataFrame:
    """`vehicle_gap` raises the true log-odds of loss on loans secured by a vehicle."""
    rng = np.random.RandomState(year)  # this generator's stream is the same in every numpy release
    shares, effects = np.array(list(COLLATERAL.values())).T
    kind = rng.choice(len(shares), ROWS, p=shares)
    collateral = np.array(list(COLLATERAL))[kind]
    loan_to_value = np.exp(-0.3 + 0.3 * rng.standard_normal(ROWS)).round(2)
    months_on_book = rng.gamma(2.5, 14, ROWS).round()
    eta = effects[kind] + 1.8 * (loan_to_value - 0.8) - 0.012 * (months_on_book - 35)
    estimate = expit(eta).round(4)
    costs = 0.01 + 0.012 * rng.standard_normal(ROWS)  # less late fees, which can leave a gain
    realised = 0.98 * u_shaped(rng, expit(eta + vehicle_gap * (collateral == "vehicle"))) + costs
    columns = {
        "collateral": collateral,
        "loan_to_value": loan_to_value,
        "months_on_book": months_on_book.astype(int),
        "ead": np.exp(9.3 - 0.6 * effects[kind] + 0.7 * rng.standard_normal(ROWS)).round(2),
        "pool": np.array(POOLS)[np.searchsorted(POOL_EDGES, estimate)],
        "estimated_lgd": estimate,
        "challenger_lgd": expit(effects[kind]).round(4),
        "realised_lgd": realised.round(4),
    }
    return pl.DataFrame(_facilities(rng, year, sample) | columns)


def year_of_drawings(year: int, sample: str, overdraft_gap: float = 0) -> pl.DataFrame:
    """`overdraft_gap` raises the true log-odds of drawing on an overdraft."""
    rng = np.random.RandomState(year + 1000)
    product = rng.choice(["card", "overdraft", "credit line"], ROWS, p=[0.55, 0.2, 0.25])
    limit = np.exp(8.6 + 0.7 * rng.standard_normal(ROWS)).round(-2) + 100
    utilisation = (0.9 * rng.beta(1.3, 2.2, ROWS)).round(3)
    arrears = rng.poisson(0.6, ROWS)
    eta = -1.2 + 2.4 * utilisation - 0.5 * arrears + 0.4 * (product == "card")
    estimate = expit(eta).round(4)
    realised = u_shaped(rng, expit(eta + overdraft_gap * (product == "overdraft"))) + 0.03 * rng.standard_normal(ROWS)
    undrawn = (limit * (1 - utilisation)).round(2)
    columns = {
        "product": product,
        "utilisation": utilisation,
        "recent_arrears": arrears,
        "undrawn": undrawn,
        "estimated_ccf": estimate,
        "realised_ccf": realised.round(4),
        "estimated_ead": (limit - undrawn * (1 - estimate)).round(2),
        "realised_ead": (limit - undrawn * (1 - realised)).round(2),
    }
    return pl.DataFrame(_facilities(rng, year, sample) | columns)


def write_lgd(folder: Path) -> str:
    book = [year_of_recoveries(2022, "development"), year_of_recoveries(2023, "out-of-time", vehicle_gap=0.35)]
    pl.concat(book).write_csv(folder / "recoveries.csv")
    return CONFIG.format(
        name="Secured and personal loans LGD",
        type="lgd",
        word="LGD",
        purpose="Loss given default, on finished recoveries",
        file="recoveries.csv",
        target="realised_lgd",
        score="estimated_lgd",
        optional=f"segments: [collateral]\ngrade: {{column: pool, order: [{', '.join(POOLS)}]}}\nexposure: ead\n"
        "features: [collateral, loan_to_value, months_on_book]\nchallenger: challenger_lgd\n",
    )


def _write_drawings(folder: Path, optional: str, **settings: str) -> str:
    book = [year_of_drawings(2022, "development"), year_of_drawings(2023, "out-of-time", overdraft_gap=0.3)]
    pl.concat(book).write_csv(folder / "drawings.csv")
    optional += "segments: [product]\nfeatures: [utilisation, recent_arrears]\n"
    return CONFIG.format(file="drawings.csv", optional=optional, **settings)


def write_ccf(folder: Path) -> str:
    return _write_drawings(
        folder,
        name="Revolving credit CCF",
        type="ccf",
        word="CCF",
        purpose="The share of the undrawn limit that is drawn by the time of default",
        target="{column: realised_ccf, floor: 0}",
        score="estimated_ccf",
        optional="exposure: undrawn\n",
    )


def write_ead(folder: Path) -> str:
    return _write_drawings(
        folder,
        name="Revolving credit EAD",
        type="amount",
        word="EAD",
        purpose="Exposure at default",
        target="realised_ead",
        score="estimated_ead",
        optional="words: {event: EAD, events: exposures}\n",
    )
