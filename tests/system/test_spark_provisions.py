"""A provision on the Spark engine, against the local one."""

import numpy as np
import pandas as pd
import polars as pl
from provisions import ECL, PARTS, provided
from system.engines import assert_agree, results


def test_a_provision_with_weights_and_repeated_borrowers_agrees(spark, tmp_path):
    rng = np.random.RandomState(1)
    book = pd.concat([provided(2000, 2023), provided(2000, 2024, seed=2), provided(60, 2025, seed=3)])
    book = pl.from_pandas(book.assign(loan_id=rng.randint(1, 3000, 4060), weight=rng.choice([1, 2.5], 4060)))
    book.write_parquet(tmp_path / "book.parquet")
    config = ECL | PARTS | {"id": "loan_id", "weight": {"column": "weight", "kind": "sampling"}}
    found = results(config, spark.read.parquet(str(tmp_path / "book.parquet")).repartition(2), "spark")
    assert_agree(found, results(config, book))
    with_tables = {check["id"] for check in found["checks"] if check["tables"]}
    assert {"ecl_backtest", "ecl_segments", "ecl_periods", "staging", "stage_transfers"} <= with_tables
