"""The data: where it is, how it is written, and how its rows divide into samples, weights, grades and dates."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import Field, PlainSerializer, TypeAdapter, WrapValidator, field_validator, model_validator

from validator.config.days import EPOCHS, Days, days_of
from validator.config.settings import Many, Name, Settings, Variable, key
from validator.config.spelling import tidy
from validator.text import listing


class Dataset(Settings):
    short = "path"
    path: Name | None = key(None, "A data file or a Parquet folder, relative to the config. ${VARIABLE} is expanded.")
    sheet: str | None = key(None, "The worksheet. Needed only when several hold the columns.")
    encoding: str = key("utf-8", "The text encoding, such as cp1252 or utf-16.")
    separator: str | None = key(None, "One character, or tab. Found unasked when it is , ; | a tab or a space.")
    columns: tuple[Name, ...] = key((), "The names of the columns, in order, for a CSV or a sheet that has no header.")
    decimal: Literal[".", ","] | None = key(None, "The decimal mark. Needed only when the numbers do not show it.")
    date_format: str | None = key(None, f"A strptime pattern such as %d/%m/%Y. For day numbers: {', '.join(EPOCHS)}.")
    catalog: Name | None = key(None, "A .sas7bcat file with the value labels of a .sas7bdat file.")
    sql: Name | None = key(None, "A query, run in a read-only transaction.")
    url_env: Variable | None = key(None, "The environment variable that holds the database's SQLAlchemy URL.")
    table: Name | None = key(None, "A catalog table. Needs Spark.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding. Usual ones are utf-8, cp1252 and utf-16") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        text = "\t" if text in ("tab", r"\t") else text
        if text is not None and (len(text) != 1 or not text.isascii() or text in '"\r\n'):
            raise ValueError('must be one ASCII character, such as ";", or the word tab')
        return text

    @field_validator("date_format")
    @classmethod
    def _date_pattern(cls, text: str | None) -> str | None:
        if text is not None and text not in EPOCHS and not re.search("%[Yy]", text):
            raise ValueError(f'must be a pattern with a year, such as "%d/%m/%Y", or one of {listing(EPOCHS)}')
        return text

    @property
    def places(self) -> int:
        """How many of path, sql and table are given. None is needed where the caller supplies the data."""
        return sum(place is not None for place in (self.path, self.sql, self.table))

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.places > 1:
            raise ValueError("takes only one of path, sql and table")
        if self.columns and (self.sql or self.table):
            raise ValueError("columns is for a CSV or a sheet with no header. A query or a table names its own")
        if (self.sql is None) != (self.url_env is None):
            raise ValueError("sql and url_env go together: url_env names the variable that holds the database's URL")
        return self


class Range(Settings):
    """Of dates or of numbers. Ends such as 2024 can be either, and the column decides."""

    start: str | None = key(None, "The first date or the least number to keep.", alias="from")
    end: str | None = key(None, "The last date or the greatest number to keep. A month means all of it.", alias="to")

    @model_validator(mode="after")
    def _ends_agree(self) -> Self:
        if self.start is None and self.end is None:
            raise ValueError("a range needs from, to or both")
        if not (self.numbers or self.days):
            raise ValueError("the ends must be two numbers, or two dates written as 2025-03-31, 2025-03 or 2025-Q1")
        if (self.numbers and self.numbers[0] > self.numbers[1]) or (self.days and self.days[0] > self.days[1]):
            raise ValueError(f"from {self.start} lies beyond to {self.end}, so no row could match")
        return self

    @property
    def numbers(self) -> tuple[float, float] | None:
        try:
            ends = float("-inf" if self.start is None else self.start), float("inf" if self.end is None else self.end)
        except ValueError:
            return None
        return None if any(map(math.isnan, ends)) else ends

    @property
    def days(self) -> Days | None:
        first = days_of("0001" if self.start is None else self.start)
        last = days_of("9999" if self.end is None else self.end)
        return (first[0], last[1]) if first and last else None


Values = Annotated[Many[str], Field(min_length=1)]


def _values_or_range(value: object, _: object) -> list[str] | Range:
    """By its form, so that a fault is reported for the one that was meant."""
    return Range.model_validate(value) if isinstance(value, dict) else TypeAdapter(Values).validate_python(value)


def _as_written(value: list[str] | Range) -> object:
    return value.model_dump(by_alias=True, exclude_none=True) if isinstance(value, Range) else value


Filter = Annotated[Values | Range, WrapValidator(_values_or_range), PlainSerializer(_as_written)]


class Sample(Settings):
    short = "dataset"
    dataset: Dataset | None = key(None, "This sample's own data set. Without it, the top-level one.")
    where: dict[str, Filter] = key({}, "Keeps rows with these values, or in a range {from: , to: }, by column.")
    role: Literal["development", "validation", "monitoring"] = key(
        "validation", "development for the rows the model was built on; monitoring for scores without outcomes."
    )

    @property
    def values(self) -> dict[str, list[str]]:
        return {column: asked for column, asked in self.where.items() if not isinstance(asked, Range)}

    @property
    def ranges(self) -> dict[str, Range]:
        return {column: asked for column, asked in self.where.items() if isinstance(asked, Range)}


class Weight(Settings):
    short = "column"
    column: Name = key(..., "The column of weights.")
    kind: Literal["frequency", "sampling"] = key(
        ..., "frequency if a row stands for that many identical rows; sampling if it was drawn with odds of 1 in that."
    )


class Stage(Settings):
    short = "column"
    column: Name = key(..., "The column of IFRS 9 stages at each window's start. Stage 3 is left out.")
    next: Name | None = key(None, "The column of stages at the window's end, blank for an account that has left.")
    life: int | None = key(None, "For a provision: the most months that an account has left to run.", ge=1)


class Grade(Settings):
    short = "column"
    column: Name = key(..., "The column of rating grades.")
    order: list[Name] = key([], "The whole scale, safest first.")
    previous: Name | None = key(None, "The column with each row's previous grade.")
    before_override: Name | None = key(None, "The column with the grade that the model gave, before any override.")

    @property
    def columns(self) -> list[str]:
        """All that are on the scale."""
        return [column for column in (self.column, self.previous, self.before_override) if column]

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
