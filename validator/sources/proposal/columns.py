"""What a column's name and first values suggest about its use, and how they are written in YAML."""

import json
import re
from dataclasses import dataclass

import polars as pl

from validator.config.spelling import tidy, words_of
from validator.sources import dates, numbers
from validator.sources.cells import as_text, simplified, split

MOST_VALUES = 200
MOST_SAMPLES = 5
LEAST_ROWS = 5  # a value in fewer rows could be a borrower's own, and is not printed
# Words in a column's name that hint at its use.
NAMES = {
    "score": "pd|score|prob|probability|proba|prediction|predicted|pred|phat|points",
    "id": "id|identifier|key|uuid|rownames|(account|acct|customer|client|borrower|obligor|loan) ?(id|no|nr|num|number)",
    "date": "date|dt|month|period|quarter|year|cohort|vintage|snapshot|opened",
    "grade": "grade|rating",
    "previous": "prev|previous|prior|last",
    "pool": "pool|(lgd|ccf) (grade|class|bucket)",
    "segment": "segment|region|product|channel|portfolio|country|sector|industry|collateral",
    "weight": "weight|wt|freq|frequency",
    "exposure": "exposure|ead|balance|outstanding|undrawn",
    "sample": "sample|split|partition|set|dataset",
    "events": "defaults|events|bads|d",
    "trials": "obligors|trials|accounts|borrowers|count|n",
}


def has_word(text: str, words: str) -> bool:
    """`words` is a pattern, such as "bad|default"."""
    return bool(re.search(rf"\b({words})\b", words_of(text)))


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    values: dict[str, int]  # the commonest, in that order, with their rows; value labels where the file has them
    numbers: pl.Series | None  # None for a column of words

    @classmethod
    def of(cls, raw: pl.Series, labels: dict[str, str]) -> "ColumnPreview | None":
        """None for a column that is empty, or holds lists or records."""
        try:
            cells = as_text(simplified(raw))
        except pl.exceptions.PolarsError:
            return None
        filled = cells.filter(~numbers.is_missing(cells))
        counted = filled.rename("value").value_counts().sort("count", "value", descending=[True, False])
        distinct = counted["value"]
        values: dict[str, int] = {}
        for text, rows in zip(dates.without_time(distinct.head(MOST_VALUES)), counted["count"], strict=False):
            shown = labels.get(tidy(text), tidy(text))
            values[shown] = values.get(shown, 0) + rows
        parsed = None
        if not labels and not numbers.count_numbers(distinct).is_category:
            typed, _ = split(raw)
            marks = numbers.marks_shown(distinct) if typed is None else {}
            parsed = numbers.parse(distinct, "," if marks.get(",") else ".").drop_nulls()
        return cls(raw.name, values, parsed) if values else None

    def named(self, use: str) -> bool:
        return has_word(self.name, NAMES[use])

    def within(self, low: float, high: float) -> bool:
        return self.numbers is not None and bool(self.numbers.is_between(low, high).all())

    @property
    def may_name_samples(self) -> bool:
        return self.named("sample") and len(self.values) <= MOST_SAMPLES and self.numbers is None

    @property
    def whole(self) -> bool:
        return self.numbers is not None and bool((self.numbers % 1 == 0).all())

    @property
    def is_probability(self) -> bool:
        return self.within(0, 1) and not self.whole

    @property
    def is_date(self) -> bool:
        return all(map(dates.readings, self.values)) and (self.numbers is None or self.named("date"))


def written(value: object) -> str:
    """In YAML, less any key that has no value. A lone column and a list of one item take their short forms."""
    if isinstance(value, dict):
        given = {key: item for key, item in value.items() if item}
        pairs = [f"{written(key)}: {written(item)}" for key, item in given.items()]
        return written(given["column"]) if list(given) == ["column"] else f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return written(value[0]) if len(value) == 1 else f"[{', '.join(map(written, value))}]"
    text = value.name if isinstance(value, ColumnPreview) else str(value)
    plain = re.fullmatch(r"[\w/]([\w ./-]*\w)?", text) and text.lower() != "null"
    return text if plain else re.sub("[\x7f-\x9f\u2028\u2029]", " ", json.dumps(text, ensure_ascii=False))


def guess(key: str, value: object, remark: str) -> str:
    """A line of the config, marked to be confirmed."""
    return f"{key}: {written(value)}  # CONFIRM: {remark}"
