"""How much room a text takes, estimated in ems from its letters, so that layout needs no font."""

import math
from functools import cache
from unicodedata import east_asian_width

ELLIPSIS = "…"


@cache
def _advance(letter: str) -> float:
    if letter == " ":
        return 0.21
    if letter in "ijlI.,:;'!|":
        return 0.26
    if letter in "frt()[]-/":
        return 0.35
    if letter in "mwMW%—@":
        return 0.85
    if letter.isascii():
        return 0.64 if letter.isupper() else 0.56 if letter in "bdghnopqu" else 0.51
    if east_asian_width(letter) in "WF" or letter in "ЖШЩЮЫ…":
        return 1.0
    return 0.72 if letter.isupper() or letter in "жшщюыфм●▲■○□◆" else 0.6


def width(text: str) -> float:
    return sum(map(_advance, text))


def lines(text: str, room: float) -> int:
    """The lines that a paragraph takes when wrapped at spaces."""
    count, used = 1, 0.0
    for size in map(width, text.split()):
        if used and used + size > room:
            count, used = count + 1, 0.0
        broken = max(math.ceil(size / room) - 1, 0)
        count += broken
        used += size - broken * room + _advance(" ")
    return count


def shorten(text: str, room: float, most_lines: int = 1) -> str:
    """The text, or as much of its start as fits: whole sentences, if they fill half the room."""
    text = " ".join(text.split())
    if lines(text, room) <= most_lines:
        return text
    text = _start(text, room * most_lines)
    while text and lines(text + ELLIPSIS, room) > most_lines:
        head, _, word = text.rpartition(" ")
        text = head if head and len(word) < 15 else text[:-1]
    sentences = text.rpartition(". ")[0]
    return sentences + "." if most_lines > 1 and len(sentences) > len(text) / 2 else text.rstrip(" ,;:.") + ELLIPSIS


def abridge(label: str, room: float) -> str:
    """A label on one line, less its middle if need be: long names tend to differ at their ends."""
    label = " ".join(label.split())
    if width(label) <= room:
        return label
    room -= _advance(ELLIPSIS)
    return _start(label, 0.6 * room).rstrip() + ELLIPSIS + _start(label[::-1], 0.4 * room)[::-1].lstrip()


def _start(text: str, room: float) -> str:
    for index, letter in enumerate(text):
        room -= _advance(letter)
        if room < 0:
            return text[:index]
    return text
