"""Writes the synthetic data that the recipes in docs/recipes run on, each with a fault planted for it to find.

python sample_reports/recipe_data.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from remake import monitored_book, payments, rated_book

from validator.demo.lifetime import vintages
from validator.demo.loans import scorecard, year_of_loans
from validator.demo.losses import year_of_drawings, year_of_recoveries


def applications():
    """In the second year utilisation rises, and loans from brokers default more than their score says."""
    years = [year_of_loans(2023, "development"), year_of_loans(2024, "recent", drift=0.42, broker_gap=0.47)]
    points = 600 + 20 * np.log2((1 - pl.col("pd")) / pl.col("pd") / 50)
    inputs = ["bureau_score", "utilisation", "debt_to_income", "recent_arrears", "months_employed", "housing"]
    return pl.concat(years).select(
        "loan_id", "opened", "channel", *inputs, points=points.round().cast(int), bad="default"
    )


def loans():
    """Utilisation rises in the last two quarters, whose outcomes are not yet known."""
    return monitored_book().select("loan_id", "opened", "bureau_score", "utilisation", "pd", "default", "default_date")


def ratings():
    """A sound rating system, through a downturn."""
    book = rated_book().with_columns(year=pl.col("cohort").str.head(4))
    return book.select("obligor", "year", "sector", "exposure", "previous_rating", "rating", "pd", "default")


def banks():
    """Sound PDs, and too few defaults to show it."""
    rng = np.random.RandomState(3)
    scale = {"AA": (0.0003, 60), "A": (0.0008, 140), "BBB": (0.0025, 120), "BB": (0.01, 50), "B": (0.04, 15)}
    lines = []
    for year in range(2016, 2026):
        for rating, (pd, usual_count) in scale.items():
            obligors = rng.poisson(usual_count)
            lines.append((year, rating, pd, obligors, rng.binomial(obligors, pd)))
    return pl.DataFrame(lines, schema=["year", "rating", "pd", "obligors", "defaults"], orient="row")


def recoveries():
    """In the second year, vehicles fetch less than was estimated."""
    years = [year_of_recoveries(2022, "development"), year_of_recoveries(2023, "recent", vehicle_gap=0.35)]
    return pl.concat(years).select(
        "facility_id", "defaulted", "collateral", "pool", "ead", "estimated_lgd", "realised_lgd"
    )


def drawings():
    """Overdrafts are drawn harder than was estimated."""
    year = year_of_drawings(2023, "recent", overdraft_gap=0.3)
    return year.select("facility_id", "defaulted", "product", "undrawn", "estimated_ccf", "realised_ccf")


def lifetimes():
    """The first year is as forecast, and later defaults outrun the PD."""
    book = vintages(np.random.RandomState(7), 15_000, 2022, late_excess=1.35)
    return book.select("loan_id", "opened", "grade", "pd_12", "pd_24", "pd_36", "months", "status")


FILES = [applications, scorecard, loans, ratings, banks, recoveries, drawings, lifetimes, payments]


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for make in FILES:
        make().write_csv(folder / f"{make.__name__}.csv")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
