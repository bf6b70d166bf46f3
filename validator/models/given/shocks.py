"""Changes to a model's inputs, and the scenarios that the config makes of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import MISSING, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, quoted, suggestion
from validator.models.given.evaluator import Column, ModelFault, ModelInput, length
from validator.models.given.tables import written_number


@dataclass(frozen=True)
class Shock:
    """A number is multiplied by `factor` and then has `shift` added, unless every row is given one `value`."""

    factor: float = 1.0
    shift: float = 0.0
    value: str | float | None = None

    def apply(self, column: Column) -> Column:
        size = length(column)
        if isinstance(column, Labels):
            return column if self.value is None else Labels(np.zeros(size, np.uint8), (str(self.value),))
        if self.value is not None:
            number = written_number(self.value) if isinstance(self.value, str) else self.value
            return np.full(size, np.nan if number is None else float(number))
        if (np.nan_to_num(column) % 1).any():
            changed = column * self.factor + self.shift
        else:  # counts stay counts, or they would fall between bins, and a shift moves them by at least one
            changed = (column * self.factor).round() + np.sign(self.shift) * max(1, np.round(abs(self.shift)))
        return changed if (column < 0).any() else np.maximum(changed, 0)


def scenarios_of(config: Config, inputs: Sequence[ModelInput]) -> dict[str, Mapping[str, Shock]]:
    by_key = {name_key(one.name): one for one in inputs}
    scenarios = {}
    for scenario, changes in (config.model.scenarios or {}).items():
        shocks = {}
        for name, text in changes.items():
            place = f"model.scenarios.{scenario}"
            if name_key(name) not in by_key:
                hint = suggestion(name, [one.name for one in inputs])
                raise ModelFault(f"{place} names {quoted(name)}, which is not an input. {hint}")
            one = by_key[name_key(name)]
            shocks[one.name] = _shock(text, one, place)
        scenarios[scenario] = shocks
    return dict(scenarios)


def _shock(text: str, one: ModelInput, place: str) -> Shock:
    if name_key(text) == "missing" and text not in one.levels:
        return Shock(value=MISSING)
    number = written_number(text)
    if one.kind != "category" and number is not None and re.fullmatch(r"[+−-].*%", text):
        return Shock(factor=1 + float(number))
    if one.kind == "numeric" and number is None:
        raise ModelFault(f"{place}.{one.name} must be a change such as -10%, a number, or missing.")
    return Shock(value=text)
