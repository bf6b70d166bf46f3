"""What a score's numbers mean: its direction, and the probability that it stands for."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.rows import Rows
from validator.config.model import Config
from validator.config.score import ESTIMATES, Score
from validator.errors import Undefined
from validator.stats.basics import Floats, expit, logit
from validator.text import Style

NO_PROBABILITY = "the score is in points with no scaling, so it states no probability"


@dataclass(frozen=True)
class ScoreScale:
    """A risk is the score as given, negated when higher is safer."""

    score: Score

    @property
    def sign(self) -> int:
        return 1 if self.score.higher == "riskier" else -1

    @property
    def has_probability(self) -> bool:
        return self.is_share or self.score.kind == "log_odds" or self.score.scaling is not None

    @property
    def is_estimate(self) -> bool:
        """Whether the score is in the units of a continuous outcome."""
        return self.score.kind in ESTIMATES

    @property
    def has_prediction(self) -> bool:
        return self.is_estimate or self.has_probability

    def prediction(self, risk: Floats) -> Floats:
        """The outcome that the score expects: the estimate itself, or else the probability."""
        return risk if self.is_estimate else self.probability(risk)

    @property
    def is_share(self) -> bool:
        return self.score.kind in ("probability", "percent")

    @property
    def style(self) -> Style:
        """How a column of scores is printed."""
        if self.is_estimate:
            return "percent" if self.score.kind == "rate" else "number"
        return "decimal4" if self.score.kind == "probability" else "decimal2" if self.has_probability else "number"

    def turn(self, values: ArrayLike) -> Any:
        """From score to risk, or back."""
        return np.multiply(values, float(self.sign)) + 0.0

    def _line(self) -> tuple[float, float]:
        """The offset and slope that take a risk to a probability, or for other kinds to log-odds."""
        kind, scaling = self.score.kind, self.score.scaling
        if self.is_share:
            return float(self.sign < 0), 1 if kind == "probability" else 0.01
        if kind == "log_odds":
            return 0, 1
        if scaling is None:
            raise Undefined(NO_PROBABILITY)
        slope = math.log(2) / scaling.pdo
        return -math.log(scaling.base_odds) - slope * self.sign * scaling.base_score, slope

    def probability(self, risk: Floats) -> Floats:
        offset, slope = self._line()
        value = risk if (offset, slope) == (0, 1) else offset + slope * risk
        return value if self.is_share else expit(value)

    def probability_or(self, otherwise: float, rows: Rows) -> Floats:
        """Each row's, or `otherwise` for all of them where the score states none."""
        assert rows.score is not None
        return self.probability(rows.score) if self.has_probability else np.full(len(rows), otherwise)

    def risk_at(self, probability: float) -> float:
        return float(self.risks_at(np.array(probability)))

    def risks_at(self, probabilities: Floats) -> Floats:
        offset, slope = self._line()
        return ((probabilities if self.is_share else logit(probabilities)) - offset) / slope

    @property
    def log_odds_per_point(self) -> float:
        _, slope = self._line()
        return slope


FITTED = ScoreScale(Score(column="fitted probability"))


def score_scale(config: Config) -> ScoreScale:
    if config.score and config.model_type.outcome == "provision":  # the shared summaries count its defaults
        return ScoreScale(config.score.model_copy(update={"kind": "rank"}))
    return ScoreScale(config.score) if config.score else FITTED
