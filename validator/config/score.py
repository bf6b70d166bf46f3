"""The model's output, what it is meant to match, and the regression that stands in for one."""

import math
import re
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from validator.config.settings import Many, Name, Settings, key

CYCLE_CORRELATION = 0.12  # the lowest of Basel's values for corporates
ESTIMATES = ("rate", "amount")  # the kinds of score that are in the units of a continuous outcome
CLASSES = ("corporate", "mortgage", "revolving", "other_retail")  # Basel's, in the order of stats/capital.py
CLASS_NAMES = "corporate, mortgage, revolving or other_retail"
Horizon = Annotated[int, Field(ge=1, le=40_000)]


class Scaling(Settings):
    base_score: float = key(..., "The points at which the odds are base_odds.")
    base_odds: float = key(..., "Non-events to one event at the base score.", gt=0)
    pdo: float = key(..., "The points that double the odds.", gt=0)


class Score(Settings):
    short = "column"
    column: Name = key(..., "The column of scores. For the output of model.file, leave score out and use model.kind.")
    kind: Literal["probability", "percent", "log_odds", "points", "rank", "rate", "amount"] = key(
        "probability", "The score's units, or rank if it only ranks. It is rate for an LGD or a CCF, without saying."
    )
    percent: bool = key(False, "For an LGD or a CCF: true if 45 means 45%.")
    higher: Literal["riskier", "safer"] = key("riskier", "What a higher score means. Required for points.")
    scaling: Scaling | None = key(None, "Turns points into probabilities, which calibration needs.")
    missing: Many[float] = key([], "Codes for 'no score', such as -1 or 9999. Their rows are excluded.")
    best_estimate: Name | None = key(None, "The column of estimates before any margin, which are then the ones tested.")
    horizons: dict[Horizon, Name] = key({}, "For a lifetime PD, in place of column: each horizon's.", max_length=60)
    prepayment: Literal["allowed_for", "ignored"] | None = key(None, "Whether a lifetime PD allows for prepayment.")
    pd: Name | None = key(None, "For a provision: the column of its PDs. With lgd, it splits the gap by cause.")
    lgd: Name | None = key(None, "For a provision: the column of its LGDs.")

    @model_validator(mode="before")
    @classmethod
    def _shortest_horizon_is_the_column(cls, value: object) -> object:
        if not (isinstance(value, dict) and isinstance(value.get("horizons"), dict) and value["horizons"]):
            return value
        if not all(str(horizon).isdecimal() for horizon in value["horizons"]):
            raise ValueError("each horizon is a whole number in the unit of target.time, as in {12: pd_12}")
        horizons = dict(sorted(value["horizons"].items(), key=lambda item: int(item[0])))
        shortest = next(iter(horizons.values()))
        if value.get("column", shortest) != shortest:
            raise ValueError("takes column or horizons, not both")
        return value | {"column": shortest, "horizons": horizons}

    @property
    def horizon_columns(self) -> list[str]:
        return list(self.horizons.values())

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

    @model_validator(mode="after")
    def _margin_has_a_size(self) -> Self:
        if self.best_estimate and (self.kind == "rank" or (self.kind == "points" and not self.scaling)):
            raise ValueError("best_estimate needs a score that states a probability, or a margin has no size")
        return self

    @property
    def tested(self) -> Self:
        """The best estimate, if one is given."""
        return self.model_copy(update={"column": self.best_estimate}) if self.best_estimate else self


class Feature(Settings):
    short = "column"
    column: Name = key(..., "A model input.")
    kind: Literal["numeric", "category"] | None = key(None, "Taken from the values unless given.")
    risk: Literal["rises", "falls"] | None = key(None, "How the business expects risk to move as the value grows.")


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


def _number_or_column(given: object, highest: float, meaning: str) -> float | str:
    text = str(given).strip()
    if isinstance(given, str) and re.search(r"[^\W\d_]", text) and not re.fullmatch(r"[\d.]+(e-?\d+| .*)", text):
        return text
    with suppress(ValueError):
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") and highest == 1 else 1)
        if 0 < value <= highest:
            return value
    raise ValueError(f"must be {meaning}, or the name of a column, and not {text[:60]}")


class Impact(Settings):
    lgd: float | str | None = key(None, "The loss given default: a rate such as 0.45, or a column.")
    asset_class: Name | None = key(None, f"For risk-weighted assets: {CLASS_NAMES}, or a column of those.")
    maturity: float | str = key(2.5, "For corporates, in years: a number or a column.")

    @model_validator(mode="before")
    @classmethod
    def _switched_on(cls, value: object) -> object:
        return {} if str(value).lower() == "true" else value

    @field_validator("lgd", mode="before")
    @classmethod
    def _rate(cls, given: object) -> object:
        return None if given is None else _number_or_column(given, 1, "a rate above 0 and up to 1, such as 0.45")

    @field_validator("maturity", mode="before")
    @classmethod
    def _years(cls, given: object) -> object:
        return _number_or_column(given, 5, "in years, above 0 and up to Basel's cap of 5")

    @field_validator("asset_class")
    @classmethod
    def _spelt_as_listed(cls, name: str | None) -> str | None:
        return name and (asset_class_of(name) or name)

    @property
    def lgd_column(self) -> str | None:
        return self.lgd if isinstance(self.lgd, str) else None

    @property
    def maturity_column(self) -> str | None:
        return self.maturity if isinstance(self.maturity, str) else None

    @property
    def class_column(self) -> str | None:
        return None if self.asset_class in CLASSES else self.asset_class


def asset_class_of(text: str) -> str | None:
    """'Other retail' is other_retail."""
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    return name if name in CLASSES else None


class Calibration(Settings):
    short = "philosophy"
    philosophy: Literal["point_in_time", "through_the_cycle"] | None = key(
        None, "Whether the estimates should match each period, as is assumed, or only the long-run average."
    )
    correlation: float | dict[Name, float] | None = key(
        None, "The asset correlation: a number, or one for each grade. Through the cycle, the default is 0.12."
    )

    @field_validator("correlation", mode="wrap")
    @classmethod
    def _in_range(cls, given: object, read: ValidatorFunctionWrapHandler) -> object:
        try:
            correlation = read(given)
        except ValidationError:
            raise ValueError("must be a number such as 0.12, or one for each grade, as in {A: 0.2, B: 0.12}") from None
        for value in correlation.values() if isinstance(correlation, dict) else [correlation or 0]:
            if not 0 <= value < 1:
                hint = f". Did you mean {value / 100:g}?" if 1 < value < 100 else ""
                raise ValueError(f"must be at least 0 and below 1, not {value:g}{hint}")
        return correlation

    @property
    def through_the_cycle(self) -> bool:
        return self.philosophy == "through_the_cycle"

    @property
    def assumed_correlation(self) -> float | dict[str, float] | None:
        """None leaves it to each check's own threshold."""
        return CYCLE_CORRELATION if self.correlation is None and self.through_the_cycle else self.correlation

    @property
    def by_grade(self) -> dict[str, float]:
        return self.correlation if isinstance(self.correlation, dict) else {}


_SHARE = re.compile(r"top\s*(\d*\.?\d+)\s*%", re.IGNORECASE)


def _cutoff(text: object) -> float | str:
    if isinstance(text, str) and (share := _SHARE.fullmatch(text.strip())):
        if not 0 < float(share[1]) < 100:
            raise ValueError("a share must be above 0% and under 100%")
        return f"top {float(share[1]):g}%"
    with suppress(ValueError, TypeError):
        if math.isfinite(score := float(text)):  # type: ignore[arg-type]
            return score
    raise ValueError("must be a finite score, such as 0.1, or a share of the riskiest rows, such as top 2%")


Cutoff = Annotated[float | str, BeforeValidator(_cutoff)]


def share_of(cutoff: str) -> float:
    """0.02 for "top 2%"."""
    return float(cutoff.removeprefix("top ").removesuffix("%")) / 100


class Attribute(Settings):
    short = "reference"
    reference: Name = key(..., "The group that the others are compared with. With bands, any value in its band.")
    bands: Many[float] = key([], "For a number such as age: the values at which each further band begins.")
    probabilities: dict[Name, Name] = key({}, "Where the group is estimated: each group's column of probabilities.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.bands and self.probabilities:
            raise ValueError("takes bands or probabilities, not both")
        if self.bands != sorted(set(self.bands)):
            raise ValueError("bands must rise")
        if self.bands and not re.fullmatch(r"-?\d*\.?\d+", self.reference):
            raise ValueError("with bands, the reference is a number in the reference band, such as 40")
        if self.probabilities and (self.reference not in self.probabilities or len(self.probabilities) < 2):
            raise ValueError("probabilities needs a column for the reference group and for at least one other")
        return self


class Fairness(Settings):
    attributes: dict[Name, Attribute] = key(..., "Each column with its reference group.", min_length=1, max_length=20)
    cutoff: Cutoff | None = key(None, "The score or share (top 2%) declined. Approval and error rates need it.")

    @property
    def label_columns(self) -> list[str]:
        return [name for name, attribute in self.attributes.items() if not (attribute.bands or attribute.probabilities)]

    @property
    def number_columns(self) -> list[str]:
        banded = [name for name, attribute in self.attributes.items() if attribute.bands]
        return banded + [
            column for attribute in self.attributes.values() for column in attribute.probabilities.values()
        ]
