"""A fitted estimator, or a function from a DataFrame to scores, given in Python."""

import re
import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, tidy
from validator.errors import DataError
from validator.models.given.evaluator import (
    Column,
    Evaluator,
    Inputs,
    ModelFault,
    ModelInput,
    event_class,
    explaining,
    given_levels,
    input_names,
    level_codes,
)

TRUTH = {"true": 1.0, "false": 0.0}


class PythonModel(Evaluator):
    def __init__(self, model: Any, config: Config, data: Any) -> None:
        """`data` is what was given in place of a dataset, if anything."""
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
        self.is_estimator = self.call is not model
        self.format = "Python estimator" if self.is_estimator else "Python function"

        own = list(getattr(model, "feature_names_in_", []))
        self.takes_matrix = not own and hasattr(model, "n_features_in_")  # it was fitted without names
        if own or self.takes_matrix:
            names = input_names(own, len(own) or model.n_features_in_, config)
        else:
            names = config.model.inputs or [feature.column for feature in config.features]
        if not names:
            raise ModelFault("it does not name its inputs. List their columns under features or model.inputs.")
        self.names = own or names  # what the model calls them

        self.takes_booleans = self.is_estimator and data is None  # as pandas reads True and False from a file
        # An estimator that was fitted on pandas categories needs them again, and does not say so.
        self.categories = _categories(names, data) if own else {}
        self.categories |= {name: _category(levels) for name, levels in given_levels(names, config).items()}
        self.inputs = [
            ModelInput(name, "category", tuple(map(str, self.categories[name].categories)))
            if name in self.categories
            else ModelInput(name, "numeric" if self.takes_matrix else None)
            for name in names
        ]

    @cached_property
    def loaded(self) -> threading.Lock:
        """A user's code need not be safe for threads."""
        return threading.Lock()

    def score(self, inputs: Inputs) -> Floats:
        import pandas as pd

        columns = (self._values(one, inputs[one.name]) for one in self.inputs)
        frame = pd.DataFrame(dict(zip(self.names, columns, strict=True)), copy=True)
        size = len(frame)
        has_text = self.is_estimator and any(dtype.kind == "O" and dtype.name != "category" for dtype in frame.dtypes)
        advice = " (if it was fitted on pandas categories, list their levels under model.levels)" if has_text else ""
        with self.loaded, explaining(f"The model could not score the rows{advice}"):
            scores = np.array(self.call(frame.to_numpy() if self.takes_matrix else frame), float)
        if scores.ndim == 2 and scores.shape[1] in (1, 2):
            scores = scores[:, -1 if self.column is None else self.column]
        if scores.shape != (size,):
            raise DataError(
                f"The model must give one score a row. For {size:,} rows it gave a shape of {scores.shape}."
            )
        for unknown in self.unknown(inputs).values():
            scores[unknown] = np.nan
        return scores

    def _values(self, one: ModelInput, column: Column) -> Any:
        import pandas as pd

        if not isinstance(column, Labels):
            return column
        if one.levels:
            codes = np.maximum(level_codes(column, one.levels), -1)
            return pd.Categorical.from_codes(codes, dtype=self.categories[one.name])
        texts = set(map(tidy, column.levels)) - {MISSING}
        if self.takes_booleans and texts and texts <= TRUTH.keys():
            return np.array([TRUTH.get(tidy(level), np.nan) for level in column.levels]).take(column.codes)
        return np.array([np.nan if level == MISSING else level for level in column.levels], object).take(column.codes)


def _categories(names: list[str], data: Any) -> dict[str, Any]:
    """The type of each input that is a pandas category in the data, with the levels of every frame."""
    import pandas as pd

    by_key = {name_key(name): name for name in names}
    found: dict[str, Any] = {}
    for frame in data.values() if isinstance(data, Mapping) else [data]:
        for column, dtype in frame.dtypes.items() if isinstance(frame, pd.DataFrame) else ():
            if isinstance(dtype, pd.CategoricalDtype) and (name := by_key.get(name_key(str(column)))):
                levels = found.get(name, dtype).categories.union(dtype.categories, sort=False)
                found[name] = pd.CategoricalDtype(levels, dtype.ordered)
    return found


def _category(levels: list[str]) -> Any:
    """The config's levels are text, and a library tells 12 from "12"."""
    import pandas as pd

    whole = all(re.fullmatch(r"0|-?[1-9]\d*", level) for level in levels)
    return pd.CategoricalDtype(list(map(int, levels)) if whole else levels)
