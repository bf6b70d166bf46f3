"""A synthetic loan book of any size, half development and half out-of-time, written a million rows at a time."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet
import yaml

SLOPES = np.array([0.9, -0.7, 0.5, 0.4, -0.3, 0.25, 0.15, 0])
GRADE_EDGES = [0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32]
FEATURES = [f"x{k + 1}" for k in range(len(SLOPES))]
SAMPLES = {"dev": (2024, 0.0), "oot": (2025, 0.1)}  # the year, and the shift in x1
SETTINGS = {
    "target": "default",
    "score": "pd",
    "grade": "grade",
    "segments": ["segment"],
    "date": "month",
    "features": FEATURES,
    "cutoffs": [0.1],
}


def pick(rng, labels, rows):
    return pl.Series(labels).gather(rng.integers(0, len(labels), rows))


def loans(rng, rows, sample):
    year, shift = SAMPLES[sample]
    x = rng.standard_normal((len(SLOPES), rows))
    x[0] += shift
    pd = 1 / (1 + np.exp(3.6 - SLOPES @ x))
    columns = {
        "default": (rng.random(rows) < pd).astype(np.int8),
        "pd": pd.round(8),
        "grade": pl.Series(list("ABCDEFGHI")).gather(np.searchsorted(GRADE_EDGES, pd)),
        "segment": pick(rng, ["cards", "auto", "home", "sme"], rows),
        "month": pick(rng, [f"{year}-{month:02d}-01" for month in range(1, 13)], rows),
    }
    return pl.DataFrame(columns | dict(zip(FEATURES, x.round(4), strict=True)))


def write_config(folder: Path, suffix: str, settings: dict) -> Path:
    samples = {"dev": {"dataset": f"dev.{suffix}", "role": "development"}, "oot": {"dataset": f"oot.{suffix}"}}
    (folder / "config.yaml").write_text(yaml.safe_dump({"samples": samples} | settings, sort_keys=False))
    return folder / "config.yaml"


def write_book(folder: Path, rows: int, suffix: str) -> Path:
    """Returns the config's path. A book that is already there is kept."""
    if not (folder / "config.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng, half = np.random.default_rng(1), rows // 2
        for sample in SAMPLES:
            parts = (loans(rng, min(10**6, half - start), sample) for start in range(0, half, 10**6))
            if suffix == "csv":
                with (folder / f"{sample}.csv").open("wb") as file:
                    for index, part in enumerate(parts):
                        part.write_csv(file, include_header=not index)
            else:
                schema = loans(np.random.default_rng(0), 1, sample).to_arrow().schema
                with pyarrow.parquet.ParquetWriter(folder / f"{sample}.parquet", schema) as writer:
                    for part in parts:
                        writer.write_table(part.to_arrow())
    return write_config(folder, suffix, SETTINGS)
