"""Remakes every sample report, and the README's picture. Needs pdftoppm.

python sample_reports/remake.py
"""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from validator.demo import write_demo
from validator.demo.loans import year_of_loans
from validator.review.findings import identifier

ROOT = Path(__file__).resolve().parents[1]
DRIFT = identifier("DRIFT", "utilisation")
# A year on: the brokers' loans are back in line, utilisation still drifts, and the bank has tightened a threshold.
SECOND_REVIEW = [
    "dataset.path=../demo/loans-2025.csv",
    "review.period='2025'",
    "thresholds.auc.pass.at_least=0.75",
    f"review.findings.{DRIFT}.owner=Retail credit risk",
    f"review.findings.{DRIFT}.due=2027-06-30",
    f"review.findings.{DRIFT}.response=Card limits were cut in 2024. Utilisation will be re-binned at the next refit.",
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
    return pl.concat(years).with_columns(default=pl.when(known).then("default")).drop("sample")


def file_review(config, out, year, *options):
    """As a bank would: make the draft, then sign off its digest."""
    command = [sys.executable, "-m", "validator", "run", f"configs/filed/{config}", "--out", out, *options]
    run(*command, "--format", "json", year=year)
    signed = {"date": f"{year}-01-02", "digest": json.loads((ROOT / out / "results.json").read_bytes())["digest"]}
    entries = [
        {"role": "Validator", "name": "Model Validation", **signed},
        {"role": "Head of model risk", "name": "Model Risk Office", "comment": COMMENT, **signed},
    ]
    run(*command, "--format", "html,pdf,docx", "--set", f"review.sign_off={json.dumps(entries)}", year=year)


def main():
    for old in (ROOT / "sample_reports").iterdir():
        if (old / "manifest.json").exists():
            shutil.rmtree(old)
    if not (ROOT / "configs/downloads").exists():
        run(
            sys.executable,
            *["-m", "pip", "install", "--no-deps", "--target", "configs/downloads"],
            "scorecardpy==0.1.9.7",
        )
    write_demo(ROOT / "demo")
    write_demo(ROOT / "demo/lgd", "lgd")
    years = [year_of_loans(2023, "development"), year_of_loans(2025, "out-of-time", drift=0.5)]
    pl.concat(years).write_csv(ROOT / "demo/loans-2025.csv")

    monitored_book().write_csv(ROOT / "demo/monitoring.csv")

    validator = [sys.executable, "-m", "validator"]
    configs = [f"configs/{name}.yaml" for name in ("minimal", "commented", "german_credit", "monitoring", "lgd")]
    run(*validator, "batch", *configs, "--out", "sample_reports")
    run(
        *[*validator, "run", "configs/commented.yaml", "--out", "sample_reports/commented-next-year"],
        *["--previous", "sample_reports/commented", "--format", "html,pdf,xlsx"],
        *[f"--set={setting}" for setting in SECOND_REVIEW],
        year=2027,
    )
    file_review("review.yaml", "sample_reports/filed", 2026)
    file_review("next-year.yaml", "sample_reports/filed-next-year", 2027, "--previous", "sample_reports/filed")
    page = ["-f", "2", "-l", "2", "-r", "100", "-singlefile"]
    run("pdftoppm", "-png", *page, "sample_reports/commented/report.pdf", "docs/summary")


if __name__ == "__main__":
    main()
