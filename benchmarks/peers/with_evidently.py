"""Evidently's nearest job: classification, drift and summary presets as HTML. Arguments: the book, the output."""

import sys
from pathlib import Path

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report, metrics, presets, tests

book, out = Path(sys.argv[1]), Path(sys.argv[2])
out.mkdir(exist_ok=True)
numbers, labels = [f"x{k}" for k in range(1, 9)], ["grade", "segment"]
definition = DataDefinition(
    classification=[BinaryClassification(target="default", prediction_probas="pd", pos_label=1)],
    numerical_columns=[*numbers, "pd"],
    categorical_columns=[*labels, "default"],
)


def dataset(name):
    return Dataset.from_pandas(pd.read_csv(book / f"{name}.csv").drop(columns="month"), data_definition=definition)


contents = [
    presets.ClassificationPreset(probas_threshold=0.1),
    presets.DataDriftPreset(columns=numbers + labels, method="psi"),
    presets.DataSummaryPreset(),
    metrics.RocAuc(tests=[tests.gte(0.7)]),
    metrics.ValueDrift(column="pd", method="psi", threshold=0.1),
]
snapshot = Report(contents, include_tests=True).run(current_data=dataset("oot"), reference_data=dataset("dev"))
snapshot.save_html(f"{out}/report.html")
snapshot.save_json(f"{out}/report.json")
