"""matplotlib's settings for these charts, and the font of each label."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager, patheffects
from matplotlib.ft2font import FT2Font

from validator.document.fonts import Typeface
from validator.document.style import CHART_TEXT_SIZE, GREY, INK

SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.facecolor": "none",
    "axes.linewidth": 0.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1,  # a fixed place spares a measurement of every label
    "font.size": CHART_TEXT_SIZE,
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "butt",
    "path.simplify_threshold": 0.05,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}
PREFERRED_FALLBACKS = ("Noto Sans CJK JP", "DejaVu Sans")
# Scripts whose letters join or run from right to left: Hebrew and Arabic to Myanmar, Khmer, and presentation forms.
SHAPED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")

_turn = threading.RLock()  # matplotlib has one set of settings for the whole process


@contextmanager
def chart_settings(salt: str = "") -> Iterator[None]:
    """Ours in place of the user's, for as long as a chart is made and saved. `salt` keeps its SVG ids its own."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _turn, matplotlib.rc_context(defaults | SETTINGS | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the PDF names such characters itself
        yield


def lettering(label: str, face: Typeface) -> dict[str, Any]:
    """The properties of a Text that shows this label: the report's font, or else an installed one that has it."""
    lacking = face.lacks(label)
    family = _family_with(lacking) if lacking else None
    if family is None:
        return {"fontproperties": font_manager.FontProperties(fname=face.path, size=CHART_TEXT_SIZE)}
    font = font_manager.FontProperties(family=[family, "DejaVu Sans"], size=CHART_TEXT_SIZE)
    if SHAPED.search(label):  # drawn as outlines, since WeasyPrint would set such text a letter at a time
        return {"fontproperties": font, "path_effects": [patheffects.Normal()]}
    return {"fontproperties": font}


@cache
def _family_with(letters: frozenset[str]) -> str | None:
    regular = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    regular.sort(key=lambda font: (font.name not in PREFERRED_FALLBACKS, font.name, font.fname))
    for font in regular:
        if font.name.startswith("Last Resort"):  # it has a box for every character
            continue
        file = FT2Font(font.fname)
        if all(file.get_char_index(ord(letter)) for letter in letters):
            return font.name
    return None
