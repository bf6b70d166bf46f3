"""The model's output, and the regression that stands in for one."""

from typing import Literal, Self

from pydantic import model_validator

from validator.config.settings import Many, Name, Settings, key


class Scaling(Settings):
    base_score: float = key(..., "The points at which the odds are base_odds.")
    base_odds: float = key(..., "Non-events to one event at the base score.", gt=0)
    pdo: float = key(..., "The points that double the odds.", gt=0)


class Score(Settings):
    short = "column"
    column: Name = key(..., "The column of scores.")
    kind: Literal["probability", "percent", "log_odds", "points"] = key("probability", "The score's units.")
    higher: Literal["riskier", "safer"] = key("riskier", "What a higher score means. Required for points.")
    scaling: Scaling | None = key(None, "Turns points into probabilities, which calibration needs.")
    missing: Many[float] = key([], "Codes for 'no score', such as -1 or 9999. Their rows are excluded.")

    @property
    def ceiling(self) -> int | None:
        """The top of a scale that starts at 0, or None where any number is a score."""
        return {"probability": 1, "percent": 100}.get(self.kind)

    @model_validator(mode="after")
    def _points(self) -> Self:
        if self.kind == "points" and "higher" not in self.model_fields_set:
            raise ValueError("points need a direction. Add `higher: safer` or `higher: riskier`")
        if self.scaling and self.kind != "points":
            raise ValueError("scaling applies only to `kind: points`")
        return self


class Feature(Settings):
    short = "column"
    column: Name = key(..., "A model input.")
    kind: Literal["numeric", "category"] | None = key(None, "Taken from the values unless given.")


class Regression(Settings):
    short = "selection"
    selection: Literal["enter", "forward_lr", "none"] = key("enter", "Fit all features, select stepwise, or fit none.")
    p_enter: float = key(0.05, "Stepwise: a feature enters below this p-value.", gt=0, lt=1)
    p_remove: float = key(0.10, "Stepwise: a feature leaves above this p-value.", gt=0, lt=1)

    @model_validator(mode="after")
    def _no_cycle(self) -> Self:
        if self.p_remove < self.p_enter:
            raise ValueError(f"p_remove ({self.p_remove:g}) must be at least p_enter ({self.p_enter:g})")
        return self


class Costs(Settings):
    false_negative: float = key(..., "The cost of a missed event.", gt=0)
    false_positive: float = key(..., "The cost of a false alarm.", gt=0)
