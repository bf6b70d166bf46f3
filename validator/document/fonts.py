"""How much room a text takes in the report's font. All widths are in ems."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from fontTools.ttLib import TTFont

from validator.errors import OutputError

ELLIPSIS = "…"


class Typeface:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with TTFont(path, lazy=True) as font:
                em = font["head"].unitsPerEm
                metrics = font["hmtx"].metrics
                self._advances = {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}
        except Exception as error:  # a damaged file fails in many ways
            raise OutputError(f"The font '{path.name}' in the templates folder cannot be read: {error}") from error

    def lacks(self, text: str) -> frozenset[str]:
        """The text's characters that another font will have to supply."""
        return frozenset(letter for letter in text if letter not in self._advances)

    def width(self, text: str) -> float:
        return sum(map(self._advance, text))

    def abridge(self, label: str, room: float) -> str:
        """A label on one line, less its middle if need be: long names tend to differ at their ends."""
        label = " ".join(label.split())
        if self.width(label) <= room:
            return label
        room -= self._advance(ELLIPSIS)
        start = self._start(label, 0.6 * room)
        end = self._start(label[::-1], 0.4 * room)[::-1]
        return start.rstrip() + ELLIPSIS + end.lstrip()

    def _advance(self, letter: str) -> float:
        if letter in self._advances:
            return self._advances[letter]
        # The reader's machine chooses the font for this one, so only its class is known.
        return 1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.6

    def _start(self, text: str, room: float) -> str:
        for index, letter in enumerate(text):
            room -= self._advance(letter)
            if room < 0:
                return text[:index]
        return text


@dataclass(frozen=True)
class Fonts:
    regular: Typeface
    bold: Typeface
