"""A lifetime PD on the Spark engine, against the local one."""

import numpy as np
from lifetimes import GROUPS, LIFETIME
from system.engines import assert_agree, results

from validator.demo.lifetime import vintages


def test_a_censored_book_with_weights_and_repeated_borrowers_agrees(spark, tmp_path):
    rng = np.random.RandomState(1)
    book = vintages(rng, 3000, 2023).with_columns(loan_id=rng.randint(1, 2000, 3000), weight=rng.choice([1, 2.5], 3000))
    book = book.with_columns(stage=rng.choice([1, 1, 2], 3000), later=rng.choice([1, 2, 3], 3000))
    book.write_parquet(tmp_path / "loans.parquet")
    config = LIFETIME | GROUPS | {"id": "loan_id", "challenger": "pd_challenger"}
    config["stage"] = {"column": "stage", "next": "later"}
    config["weight"] = {"column": "weight", "kind": "sampling"}
    found = results(config, spark.read.parquet(str(tmp_path / "loans.parquet")).repartition(2), "spark")
    assert_agree(found, results(config, book))
    assert {"lifetime_level", "lifetime_vintages", "challenger", "stage_transfers"} <= {
        check["id"] for check in found["checks"]
    }
    level = next(check for check in found["checks"] if check["id"] == "lifetime_level")
    assert any(row.get("observed_by_risk") for rows in level["tables"].values() for row in rows)
