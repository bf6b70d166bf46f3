"""Where the data is, and how it is written."""

import re
from typing import Literal, Self

from pydantic import field_validator, model_validator

from validator.config.days import EPOCHS
from validator.config.settings import Name, Settings, Variable, key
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
