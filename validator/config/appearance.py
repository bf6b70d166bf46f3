"""The look of the report."""

import re
from typing import Literal

from pydantic import field_validator

from validator.config.settings import Name, Settings, key
from validator.results import Length


class Appearance(Settings):
    logo: Name | None = key(None, "A PNG, JPEG or SVG file for the cover.")
    colour: str = key("#1f3a5f", 'The accent colour, in quotes: "#1f3a5f".')
    classification: str = key("", "A mark for every page, such as Confidential.")
    page_size: Literal["A4", "Letter"] = key("A4", "The paper size of the PDF, and of Word without a template.")
    length: Length = key("standard", "brief is about five pages; full adds every exhibit of every check.")
    annex: Literal["ecb"] | None = key(None, "ecb adds a PD's, LGD's or CCF's figures in the order of the ECB.")
    templates: Name | None = key(None, "A folder of templates that override the built-in ones.")
    word_template: Name | None = key(None, "A .docx or .dotx file for report.docx to go into.")

    @field_validator("colour", mode="before")
    @classmethod
    def _hex(cls, colour: object) -> str:
        if not isinstance(colour, str) or not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", colour):
            raise ValueError('must be a hex colour in quotes, such as "#1f3a5f". Without them, # starts a comment')
        return colour if len(colour) == 7 else "#" + "".join(digit * 2 for digit in colour[1:])
