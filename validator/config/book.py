"""How the rows divide: samples, weights, grades and dates."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from validator.config.dataset import Dataset
from validator.config.settings import Many, Name, Settings, key
from validator.config.spelling import tidy


class Sample(Settings):
    short = "dataset"
    dataset: Dataset | None = key(None, "This sample's own data set. Without it, the top-level one.")
    where: dict[str, Annotated[Many[str], Field(min_length=1)]] = key({}, "Keeps rows with these values, by column.")
    role: Literal["development", "validation"] = key("validation", "development for the rows the model was built on.")


class Weight(Settings):
    short = "column"
    column: Name = key(..., "The column of weights.")
    kind: Literal["frequency", "sampling"] = key(
        ..., "frequency if a row stands for that many identical rows; sampling if it was drawn with odds of 1 in that."
    )


class Grade(Settings):
    short = "column"
    column: Name = key(..., "The column of rating grades.")
    order: list[Name] = key([], "The whole scale, safest first.")
    previous: Name | None = key(None, "The column with each row's previous grade.")

    @field_validator("order")
    @classmethod
    def _distinct(cls, order: list[str]) -> list[str]:
        keys = [tidy(grade) for grade in order]
        if twice := [grade for grade, name in zip(order, keys, strict=True) if keys.count(name) > 1]:
            raise ValueError(f"lists {twice[0]!r} twice")
        return order


class Date(Settings):
    short = "column"
    column: Name = key(..., "The column of observation dates.")
    period: Literal["month", "quarter", "year"] = key("month", "The periods that dates are grouped into.")
