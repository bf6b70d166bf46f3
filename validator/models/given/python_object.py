"""A fitted estimator, or a function from a DataFrame to scores, given in Python."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.model import Config
from validator.errors import DataError
from validator.models.given.evaluator import (
    Column,
    Evaluator,
    Inputs,
    ModelFault,
    ModelInput,
    event_class,
    explaining,
    input_names,
)


class PythonModel(Evaluator):
    def __init__(self, model: Any, config: Config) -> None:
        self.call: Callable[[Any], Any]
        self.column: int | None = None  # of a classifier's probabilities
        if hasattr(model, "predict_proba"):
            self.call = model.predict_proba
            self.column = event_class(getattr(model, "classes_", [0, 1]), config.target)
        elif hasattr(model, "predict") and not hasattr(model, "classes_"):
            self.call, self.gives = model.predict, None
        elif callable(model):
            self.call, self.gives = model, None
        else:
            raise ModelFault("it must be a function, or an estimator with predict_proba. For a file, set model.file.")
        self.format = "Python function" if self.call is model else "Python estimator"

        own = list(getattr(model, "feature_names_in_", []))
        self.takes_matrix = not own and hasattr(model, "n_features_in_")  # it was fitted without names
        if own or self.takes_matrix:
            names = input_names(own, len(own) or model.n_features_in_, config)
        else:
            names = config.model.inputs or [feature.column for feature in config.features]
        if not names:
            raise ModelFault("it does not name its inputs. List their columns under features or model.inputs.")
        self.names = own or names  # what the model calls them
        self.inputs = [ModelInput(name, "numeric" if self.takes_matrix else None) for name in names]

    @cached_property
    def loaded(self) -> threading.Lock:
        """A user's code need not be safe for threads."""
        return threading.Lock()

    def score(self, inputs: Inputs) -> Floats:
        import pandas as pd

        columns = (_values(inputs[one.name]) for one in self.inputs)
        frame = pd.DataFrame(dict(zip(self.names, columns, strict=True)), copy=True)
        size = len(frame)
        with self.loaded, explaining("The model could not score the rows"):
            scores = np.array(self.call(frame.to_numpy() if self.takes_matrix else frame), float)
        if scores.ndim == 2 and scores.shape[1] in (1, 2):
            scores = scores[:, -1 if self.column is None else self.column]
        if scores.shape != (size,):
            raise DataError(
                f"The model must give one score a row. For {size:,} rows it gave a shape of {scores.shape}."
            )
        return scores


def _values(column: Column) -> np.ndarray:
    if not isinstance(column, Labels):
        return column
    return np.array([np.nan if level == MISSING else level for level in column.levels], object).take(column.codes)
