"""Figures and lists as a reader sees them, the same in a sentence, a table and a chart."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

Style = Literal[
    "text",
    "status",
    "light",
    "count",
    "money",
    "money_change",
    "percent",
    "change",
    "p",
    "number",
    "significant",
    "ratio",
    "decimal1",
    "decimal2",
    "decimal3",
    "decimal4",
]
BLANK = "–"
NAME_START, NAME_END = "\ufdd0", "\ufdd1"  # non-characters, which Unicode sets aside for a program's own use
_MARKED_NAME = re.compile(f"{NAME_START}([^{NAME_START}{NAME_END}]*){NAME_END}")
# A word that opens with a vowel's sound, or initials whose first letter's name does.
_TAKES_AN = re.compile(r"(?!(?i:eu|one\b|uni(?![dmn])|u[bkrstv][aeiou]))(?i:[aeiou]|hono|hour|heir)|8")
_INITIALS = re.compile(r"[A-Z](?![a-z])")
# The folders of an absolute path: POSIX, a drive letter or a network share.
_FOLDERS = re.compile(r"""(?<![^\s=:,(\[{'"`])(?:[A-Za-z]:)?[/\\](?=\S)(?:[^/\\\n,;'"`]*[/\\])*""")


def count(value: float) -> str:
    """A count, which weights and expectations can make fractional."""
    whole = abs(value) >= 100 or math.isclose(value, round(value), abs_tol=1e-9)
    return decimal(value, 0 if whole else 1 if abs(value) >= 0.1 else 3)


def money(value: float) -> str:
    """An amount as people say it: 233.6m, 1.25bn, 48,300."""
    for unit, size in (("tn", 1e12), ("bn", 1e9), ("m", 1e6)):
        if abs(value) >= 0.99995 * size:  # as it will be printed: 999.96m is 1.00bn
            return decimal(value / size, 1 if abs(value) >= 9.995 * size else 2) + unit
    return number(float(f"{value:.3g}"))


def signed(value: float, places: int) -> str:
    return ("+" if round(value, places) > 0 else "") + decimal(value, places)


def money_change(value: float) -> str:
    return ("+" if value > 0 else "") + money(value)


def decimal(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def number(value: float) -> str:
    """Four significant digits, for a figure of any size."""
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.2e}".replace("-", "−")
    return decimal(value, 0) if abs(value) >= 1000 else f"{value:z.4g}".replace("-", "−")


def significant(value: float) -> str:
    """An estimate: four significant digits, trailing zeros kept."""
    return f"{value:z#.4g}".replace("-", "−") if 1e-4 <= abs(value) < 999.95 else number(value)


def ratio(value: float) -> str:
    """An odds ratio, with more places where it is so near 1 that it would read as no effect."""
    apart = abs(value - 1)
    return decimal(value, min(8, 1 - math.floor(math.log10(apart)))) if 0 < apart < 0.01 else significant(value)


def _places(share: float) -> int:
    size = float(f"{abs(share):.3g}")  # as it will be printed: 0.099996 is 10.0%
    return 1 if size >= 0.1 or size == 0 else 2 if size >= 0.001 else 3 if size >= 0.0001 else 4


def percent(share: float, places: int = 0) -> str:
    """A share, by default with more places where it is small."""
    return decimal(100 * share, places or _places(share)) + "%"


def change(share: float) -> str:
    """A signed relative change: +32%."""
    return ("+" if share >= 0.0005 else "") + decimal(100 * share, 0 if abs(share) >= 0.1 else 1) + "%"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else "> 0.999" if p > 0.999 else f"{p:.3f}"


def p_is(p: float) -> str:
    return f"p = {p_value(p)}" if 0.001 <= p <= 0.999 else f"p {p_value(p)}"


def styled(value: object, style: Style) -> str:
    """A table cell or a headline figure."""
    if value is None:
        return BLANK
    if style in ("status", "light"):
        return str(value).replace("_", " ").capitalize()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if style == "text" or not isinstance(value, int | float):
        return str(value)
    if style.startswith("decimal"):
        return decimal(value, int(style[-1]))
    formats: dict[str, Callable[[float], str]] = {
        "count": count,
        "money": money,
        "money_change": money_change,
        "percent": percent,
        "change": change,
        "p": p_value,
        "number": number,
        "ratio": ratio,
        "significant": significant,
    }
    return formats[style](value)


def aligned(values: Sequence[object], style: Style, beside: Sequence[object] = ()) -> list[str]:
    """A column of cells. Percentages share their decimals with those `beside`, but for any too small to show in two."""
    if style == "number":
        return _aligned_numbers(values)
    shares = [value for value in (*values, *beside) if isinstance(value, int | float)] if style == "percent" else []
    if not shares:
        return [styled(value, style) for value in values]
    places = 2 if any(0 < abs(share) < 0.05 for share in shares) else 1
    return [
        percent(value, places) if isinstance(value, int | float) and not 0 < abs(value) < 1e-4 else styled(value, style)
        for value in values
    ]


def _aligned_numbers(values: Sequence[object]) -> list[str]:
    """All with the decimals of the one that has most, unless they differ widely in size."""
    texts = [styled(value, "number") for value in values]
    numbers = {row: value for row, value in enumerate(values) if isinstance(value, float)}
    sizes = [abs(value) for value in numbers.values() if value]
    if not sizes or max(sizes) > 100 * min(sizes) or any("e" in texts[row] for row in numbers):
        return texts
    are_large = min(sizes) >= 100 and max(sizes) >= 1000
    places = 0 if are_large else max(len(texts[row].partition(".")[2]) for row in numbers)
    return [decimal(numbers[row], places) if row in numbers else text for row, text in enumerate(texts)]


def listing(items: Iterable[object], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more' past `most` items."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(n: float, one: str, many: str = "") -> str:
    return f"{count(n)} {one if n == 1 else many or one + 's'}"


def age(days: int) -> str:
    return plural(days, "day") if days < 92 else plural(round(days / 30.44), "month")


def sentence(clause: str) -> str:
    return capital(clause) + ("" if clause.endswith(".") else ".")


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", text)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def article(word: str) -> str:
    """'a' or 'an', as the word is spoken: an event, a unit, a PD, an LGD."""
    vowel_sound = word[0] in "AEFHILMNORSX" if _INITIALS.match(word) else _TAKES_AN.match(word)
    return "an" if vowel_sound else "a"


def with_article(words: str) -> str:
    return f"{article(words)} {words}"


def or_not_significant(threshold: object) -> str:
    """The rule for a pass, where a figure beyond the threshold passes too unless the miss is significant."""
    return f"{threshold}, or not significant"


def named(name: str) -> str:
    """A column's or a sample's name, marked so that the documents can put its label in its place."""
    return f"{NAME_START}{name}{NAME_END}"


def size_segment(exposure: str) -> str:
    """The name of the segment column that sets the largest loans apart."""
    return f"size of {exposure}"


def name_pieces(text: str) -> list[str]:
    """The text cut at its marks. Every second piece is a name."""
    return _MARKED_NAME.split(text)


def unmarked(text: str) -> str:
    return "".join(name_pieces(text))


def interval(low: float, high: float, places: int = 3) -> str:
    """' (95% interval a to b)', or nothing where there is no interval."""
    return "" if not math.isfinite(high - low) else f" (95% interval {decimal(low, places)} to {decimal(high, places)})"


def without_folders(text: str) -> str:
    """The text with each absolute path cut down to its last name."""
    return _FOLDERS.sub("", text)
