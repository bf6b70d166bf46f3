"""Remakes every sample report, and the README's picture. Needs pdftoppm.

python sample_reports/remake.py

One pack is kept whole. Of the others only the PDF is, which has its results.json attached.
"""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, ndtr, ndtri

from validator.demo import write_demo
from validator.demo.loans import with_default_dates, year_of_loans

ROOT = Path(__file__).resolve().parents[1]
KEPT = ROOT / "sample_reports"
PACKS = ROOT / "build/sample_reports"
VALIDATOR = [sys.executable, "-m", "validator"]
INVENTORY = [
    "minimal",
    "commented",
    "german_credit",
    "monitoring",
    "rating_system",
    "lgd",
    "lifetime",
    "provision",
    "fraud",
    "system",
]
COMMENT = "Progress on the conditions is to be reported to the Model Risk Committee each quarter."


def run(*command, year=2026):
    moment = str(int(datetime(year, 1, 2, tzinfo=UTC).timestamp()))
    subprocess.run(command, cwd=ROOT, env=os.environ | {"SOURCE_DATE_EPOCH": moment}, check=True)


def monitored_book():
    """Sound throughout, but utilisation rises in the last two quarters, whose outcomes are not yet known."""
    years = [year_of_loans(2023, "development"), year_of_loans(2024, "live")]
    quarter = pl.col("opened").dt.quarter()
    for number, drift in enumerate([0, 0.05, 0.45, 0.75], 1):
        years.append(year_of_loans(2025, "live", drift=drift).filter(quarter == number))
    known = pl.col("opened").dt.year() < 2025
    seen = pl.when(pl.col("default_date").dt.year() < 2026).then("default_date")
    return with_default_dates(pl.concat(years).drop("sample")).with_columns(pl.when(known).then("default"), seen)


def payments(count=240_000):
    """Two years of card payments. From the middle of the second, a new kind of fraud looks like honest spending."""
    rng = np.random.RandomState(11)
    paid = np.datetime64("2024-01-01") + rng.randint(0, 731, count).astype("timedelta64[D]")
    channel = rng.choice(["in store", "online", "wallet"], count, p=[0.45, 0.4, 0.15])
    risk = rng.standard_normal(count) + 0.4 * (channel == "online")
    unseen = 0.003 * (paid >= np.datetime64("2025-07-01"))
    return pl.DataFrame(
        {
            "paid": paid,
            "channel": channel,
            "amount": rng.lognormal(3.8 + 0.25 * risk, 0.9).round(2),
            "score": expit(1.9 * risk - 1.6).round(5),
            "fraud": (rng.random_sample(count) < expit(1.9 * risk - 7.2) + unseen).astype(int),
        }
    )


def rated_book(obligors=2_500, correlation=0.12):
    """Twenty years under PDs that match the long run, with a downturn in 2008 and 2009 and a smaller one in 2020."""
    rng = np.random.RandomState(5)
    years = np.arange(2005, 2025)
    factors = np.array([{2008: 1.5, 2009: 2.3, 2020: 1.1}.get(year, rng.normal(-0.3, 0.6)) for year in years])
    pds = np.array([0.0003, 0.001, 0.0025, 0.006, 0.015, 0.04, 0.1, 0.22])
    mix = [0.05, 0.12, 0.21, 0.25, 0.19, 0.11, 0.05, 0.02]
    names = np.array([f"R{grade + 1}" for grade in range(len(pds))])

    def newcomers(count, first):
        return pl.DataFrame(
            {
                "obligor": [f"C{number:05d}" for number in range(first, first + count)],
                "sector": rng.choice(["Construction", "Manufacturing", "Services", "Trade"], count),
                "exposure": rng.lognormal(14, 1, count).round(-3),
                "grade": rng.choice(len(pds), count, p=mix),
                "previous_rating": pl.Series([None] * count, dtype=pl.String),
            }
        )

    book, seen, cohorts = newcomers(obligors, 0), obligors, []
    for year, factor in zip(years, factors, strict=True):
        grade = book["grade"].to_numpy()
        shocked = ndtr((ndtri(pds[grade]) + np.sqrt(correlation) * factor) / np.sqrt(1 - correlation))
        default = rng.random_sample(obligors) < shocked
        rated = {"rating": names[grade], "pd": pds[grade], "default": default.astype(int)}
        cohorts.append(book.drop("grade").with_columns(cohort=pl.lit(f"{year}-01-01"), **rated))
        notches = np.round(rng.laplace(0.03, 0.42, obligors)).astype(int)
        book = book.with_columns(previous_rating=names[grade], grade=(grade + notches).clip(0, len(pds) - 1))
        book = book.filter(~default & (rng.random_sample(obligors) > 0.1))  # a tenth repay and leave
        joining = obligors - len(book)
        book, seen = pl.concat([book, newcomers(joining, seen)]), seen + joining
    return with_rating_process(pl.concat(cohorts), names)


def with_rating_process(book, names):
    """The model misses a tenth of the ratings, which analysts put right. A few are outdated, or are a parent's."""
    rng, count = np.random.RandomState(6), len(book)
    missed_by = rng.choice([-2, -1, 0, 1], count, p=[0.015, 0.055, 0.9, 0.03])
    final = np.searchsorted(names, book["rating"].to_numpy())
    return book.with_columns(
        model_rating=names[(final + missed_by).clip(0, len(names) - 1)],
        rating_age=rng.geometric(0.22, count),
        rating_source=rng.choice(["own", "parent"], count, p=[0.985, 0.015]),
    )


def file_review(config, out, year, formats, *options):
    """As a bank would: make the draft, then sign off its digest."""
    command = [*VALIDATOR, "run", f"configs/filed/{config}", "--out", out, "--fail-on", "never", *options]
    run(*command, "--format", "json", year=year)
    signed = {"date": f"{year}-01-02", "digest": json.loads((out / "results.json").read_bytes())["digest"]}
    entries = [
        {"role": "Validator", "name": "Model Validation", **signed},
        {"role": "Head of model risk", "name": "Model Risk Office", "comment": COMMENT, **signed},
    ]
    run(*command, "--format", formats, "--set", f"review.sign_off={json.dumps(entries)}", year=year)


def write_data():
    if not (ROOT / "configs/downloads").exists():
        pip = [sys.executable, "-m", "pip"]
        run(*pip, "install", "--no-deps", "--target", "configs/downloads", "scorecardpy==0.1.9.7")
    write_demo(ROOT / "demo")
    write_demo(ROOT / "demo-lgd", "lgd")
    write_demo(ROOT / "demo-ccf", "ccf")
    write_demo(ROOT / "demo-lifetime_pd", "lifetime_pd")
    write_demo(ROOT / "demo-ecl", "ecl")
    years = [year_of_loans(2023, "development"), year_of_loans(2025, "out-of-time", drift=0.5)]
    with_default_dates(pl.concat(years)).write_csv(ROOT / "demo/loans-2025.csv")
    monitored_book().write_csv(ROOT / "demo/monitoring.csv")
    payments().write_csv(ROOT / "demo/payments.csv")
    rated_book().write_csv(ROOT / "demo/ratings.csv")


def make_packs():
    shutil.rmtree(PACKS, ignore_errors=True)
    run(
        *VALIDATOR,
        "batch",
        *(f"configs/{name}.yaml" for name in INVENTORY),
        "--out",
        PACKS,
        "--format",
        "pdf",
        "--fail-on",
        "never",
    )
    file_review("review.yaml", PACKS / "filed", 2026, "html,pdf,docx,xlsx")
    file_review("next-year.yaml", PACKS / "filed-next-year", 2027, "pdf", "--previous", PACKS / "filed")


def keep_samples():
    for old in KEPT.iterdir():
        if old.is_dir():
            shutil.rmtree(old)
        elif old.stem == "index":
            old.unlink()
    for pattern in ("filed/*", "*/report.pdf", "index.html", "index.xlsx"):
        for path in PACKS.glob(pattern):
            copy = KEPT / path.relative_to(PACKS)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)


def main():
    write_data()
    make_packs()
    keep_samples()
    page = ["-f", "2", "-l", "2", "-r", "100", "-singlefile"]
    run("pdftoppm", "-png", *page, KEPT / "commented/report.pdf", "docs/summary")


if __name__ == "__main__":
    main()
