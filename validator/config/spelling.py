"""When two spellings are the same name or label, and what a misspelt one was meant to be."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from validator.text import listing

INVISIBLE = "\ufeff\u200b\u200e\u200f"
_WHOLE = re.compile(r"(-?\d+)[.,](0|00|0{4,})")  # not 5,000 or 5.000, which may be five thousand
_BOOLEANS = ("True", "TRUE", "False", "FALSE")
_VISIBLE = str.maketrans("", "", INVISIBLE)


def name_key(name: str) -> str:
    """A name without its case, padding or way of composing accents."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_VISIBLE).casefold().split())


def tidy(label: str) -> str:
    """A label as typed, less its padding. 1.0 is 1 and TRUE is true, since each tool writes those its own way."""
    label = unicodedata.normalize("NFC", label).translate(_VISIBLE).strip()
    if whole := _WHOLE.fullmatch(label):
        return whole[1]
    return label.lower() if label in _BOOLEANS else label


def label_key(label: str) -> str:
    """What a value in the config and a cell must share to match."""
    name = name_key(label)
    if re.fullmatch(r"false|0?[.,]0+", name):
        return "0"
    return "1" if name in ("true", "1.000") else tidy(name)


def words_of(text: str) -> str:
    """DefaultFlag_12m as "default flag 12m"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", text).lower().strip()


def closest(word: str, known: Iterable[str]) -> str | None:
    names = {name_key(name): name for name in known}
    word = name_key(word)[:100]
    swapped = [name for name in names if sorted(name) == sorted(word)]  # which difflib misses in a short word
    match = difflib.get_close_matches(word, names, n=1, cutoff=0.7) or swapped
    return names[match[0]] if match else None


def suggestion(word: str, known: Iterable[str], most: int = 30) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    known = list(known)
    if match := closest(word, known):
        return f"Did you mean {match!r}?"
    return f"Choose from {listing(known, most)}." if known else "There are none to choose from."


def quoted(value: object) -> str:
    """A user's value in a message: on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
