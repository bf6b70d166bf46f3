"""The colours and marks that the page, the charts and the workbook share."""

import re

from validator.results import Cell, Status
from validator.text import styled

FONT = "Validator Sans,Noto Sans CJK JP,sans-serif"  # a named fallback, or the locale would choose among CJK faces
PAGE_WIDTH = 482  # points between the margins
CHART_TEXT_SIZE = 7.5  # in points
INK = "#1c2128"
GREY = "#5b636e"
RULE = "#c5cad1"

SHAPES: dict[Status, str] = {
    "pass": "●",
    "inconclusive": "△",
    "warn": "▲",
    "fail": "■",
    "info": "○",
    "not_assessed": "□",
    "error": "◆",
}
STATUS_COLOURS: dict[Status, str] = {
    "pass": "#1d6b3f",
    "inconclusive": "#2b6390",
    "warn": "#975a00",
    "fail": "#b3261e",
    "info": GREY,
    "not_assessed": GREY,
    "error": "#7a2a8c",
}
LIGHTS: dict[Cell, Status] = {"green": "pass", "amber": "warn", "red": "fail"}  # each takes this shape and colour
STATUS_LABELS = {status: f"{shape}\N{NO-BREAK SPACE}{styled(status, 'status')}" for status, shape in SHAPES.items()}

# Control characters, direction overrides that would reorder the text around a label, and non-characters.
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def legible(colour: str) -> str:
    """A bank's colour, darkened until text in it has a contrast of 4.5 on white."""
    channels = [float(value) for value in bytes.fromhex(colour[1:])]
    while sum(share * (value / 255) ** 2.2 for share, value in zip((0.21, 0.72, 0.07), channels, strict=True)) > 0.18:
        channels = [0.95 * value for value in channels]
    return "#" + bytes(map(round, channels)).hex()


def printable(text: str) -> str:
    """The text with a box for each character that a page cannot show."""
    return UNPRINTABLE.sub("□", text)
