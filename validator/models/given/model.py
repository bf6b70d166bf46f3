"""The given model with its units, which turn its output into the score's, and the shocks to its inputs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.batches.scale import ScoreScale
from validator.config.model import Config
from validator.config.spelling import name_key
from validator.errors import DataError
from validator.models.given.boosters import Booster
from validator.models.given.evaluator import (
    Column,
    Evaluator,
    Inputs,
    Mistake,
    ModelFault,
    ModelInput,
    by_own_names,
    length,
)
from validator.models.given.scorecard import Scorecard
from validator.models.given.tables import written_number
from validator.results import InputRecord


@dataclass(frozen=True)
class GivenModel:
    evaluator: Evaluator
    own_scale: ScoreScale  # of what the evaluator gives
    scale: ScoreScale  # of the score that is validated
    record: InputRecord
    binned: tuple[str, ...]  # the features that are reviewed on a scorecard's bins

    @property
    def card(self) -> Scorecard | None:
        return self.evaluator if isinstance(self.evaluator, Scorecard) else None

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.evaluator.inputs]

    @property
    def gives_the_score(self) -> bool:
        """Whether the data has no score of its own."""
        return not self.scale.score.column

    def fix_for_words(self, column: str, usual: str) -> str:
        """The advice for a column that holds words where numbers were expected."""
        if self.card or ModelInput(column, "numeric") not in self.evaluator.inputs:
            return usual
        if isinstance(self.evaluator, Booster):
            return ", or list its levels in the order of their codes under model.levels"
        return ": the model takes this input as a number"

    def risks(self, inputs: Inputs) -> Floats:
        """In the score's units, and higher where riskier. NaN for a row that the model cannot score."""
        if not length(inputs[self.names[0]]):
            return np.zeros(0)
        output = self.evaluator.score(inputs)
        output[np.isinf(output)] = np.nan
        own = self.own_scale.score
        if self.gives_the_score and own.ceiling and ((output < 0) | (output > own.ceiling)).any():
            raise DataError(f"The model gives scores outside 0 to {own.ceiling}. Set model.kind to log_odds or points.")
        return self.as_risks(output)

    def as_risks(self, output: Floats) -> Floats:
        own, score = self.own_scale.score, self.scale.score
        if (own.kind, own.higher, own.scaling) == (score.kind, score.higher, score.scaling):
            return self.scale.turn(output)
        return self.scale.risks_at(self.own_scale.probability(self.own_scale.turn(output)))

    def mistaken_risks(self, inputs: Inputs) -> Iterator[tuple[Mistake, Floats]]:
        """What production may be doing wrongly, and the risks that it would then give."""
        zeroed = {name: held if isinstance(held, Labels) else np.nan_to_num(held) for name, held in inputs.items()}
        yield Mistake("fills missing numbers with zero"), self.risks(zeroed)
        for mistake, output in self.evaluator.mistakes(inputs):
            yield mistake, self.as_risks(output)

    def binned_features(self, inputs: Inputs) -> dict[str, Labels]:
        card = self.card
        return {name: card.characteristics[name].labels(inputs[name]) for name in self.binned} if card else {}


def model_of(config: Config) -> GivenModel:
    """For the summaries and checks that need a model."""
    return config.model.opened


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
    by_name = {one.name: one for one in inputs}
    scenarios: dict[str, Mapping[str, Shock]] = {}
    for scenario, given in (config.model.scenarios or {}).items():
        place = f"model.scenarios.{scenario}"
        changes = by_own_names(given, by_name, place)
        scenarios[scenario] = {name: _shock(text, by_name[name], place) for name, text in changes.items()}
    return scenarios


def _shock(text: str, one: ModelInput, place: str) -> Shock:
    if name_key(text) == "missing" and text not in one.levels:
        return Shock(value=MISSING)
    number = written_number(text)
    if one.kind != "category" and number is not None and re.fullmatch(r"[+−-].*%", text):
        return Shock(factor=1 + float(number))
    if one.kind == "numeric" and number is None:
        raise ModelFault(f"{place}.{one.name} must be a change such as -10%, a number, or missing.")
    return Shock(value=text)
