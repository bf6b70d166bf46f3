"""Proposes a commented config from a data set's first rows. Whatever is a guess is marked for the user to confirm."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from validator.config.dataset import Dataset
from validator.config.faults import invalid
from validator.config.spelling import label_key
from validator.errors import ConfigError, DataError
from validator.sources.cells import dates, numbers
from validator.sources.cells.labels import as_text, encode, simplified, split
from validator.sources.formats.readers import open_table
from validator.text import listing

PREVIEW_ROWS = 20_000
FEW = 30  # the most values that a segment, a grade or a text feature is proposed with
MOST_FEATURES = 200
# Words in a column's name that hint at its use, and values that hint at their meaning.
NAMES = {
    "target": "default|defaulted|target|bad|outcome|class|label|y|event|fraud|churn|purchased?|response|creditability",
    "score": "pd|score|prob|probability|proba|prediction|predicted|pred|phat|points",
    "id": "id|identifier|key|uuid|(account|acct|customer|client|borrower|obligor|loan) ?(id|no|nr|number)",
    "date": "date|dt|month|period|quarter|year|cohort|vintage|snapshot|opened",
    "grade": "grade|rating",
    "segment": "segment|region|product|channel|portfolio|country|sector|industry",
    "weight": "weight|wt|freq|frequency",
    "sample": "sample|split|partition|set|dataset",
    "events": "defaults|events|bads|d",
    "trials": "obligors|trials|accounts|borrowers|count|n",
}
EVENTS = ("bad", "b", "default", "defaulted", "yes", "y", "fraud", "charged off", "1")
DEVELOPMENT = ("dev", "development", "train", "training", "build")


@dataclass(frozen=True)
class Column:
    name: str
    values: list[str]  # the 200 commonest, in that order; value labels where the file has them
    numbers: pl.Series | None  # None for a column of words

    def named(self, use: str) -> bool:
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", self.name).lower()
        return bool(re.search(rf"\b({NAMES[use]})\b", words))

    def within(self, low: float, high: float) -> bool:
        return self.numbers is not None and bool(self.numbers.is_between(low, high).all())

    @property
    def whole(self) -> bool:
        return self.numbers is not None and bool((self.numbers % 1 == 0).all())

    @property
    def is_date(self) -> bool:
        return all(map(dates.readings, self.values[:200])) and (self.numbers is None or self.named("date"))


def propose(path: Path, encoding: str | None = None) -> str:
    try:
        dataset = Dataset(path=str(path), encoding=encoding or "utf-8")
    except ValidationError as error:
        raise ConfigError(" ".join(problem for _, problem in invalid(error))) from None
    table = open_table(dataset, Path(), {})
    part = next(table.parts(), None)
    frame = part.read(()).head(PREVIEW_ROWS) if part else pl.DataFrame()
    if frame.is_empty():
        raise DataError(f"{table.name} has no rows of data to propose a config from.")
    columns = [_profile(column, table.value_labels.get(column.name, {})) for column in frame]
    draft = Draft([column for column in columns if column and column.values])
    place = _yaml(path.as_posix())
    lines = [
        f"# Proposed from the first {frame.height:,} rows. Check each line marked CONFIRM.",
        "# Paths are relative to this file's folder.",
        "",
        f"model: {{name: {_yaml(path.stem)}}}",
        f"dataset: {{path: {place}, encoding: {_yaml(encoding)}}}" if encoding else f"dataset: {place}",
        *draft.lines(),
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _profile(raw: pl.Series, labels: dict[str, str]) -> Column | None:
    try:
        cells = as_text(simplified(raw))
    except pl.exceptions.PolarsError:  # lists and records
        return None
    filled = cells.filter(~numbers.is_missing(cells))
    distinct = filled.rename("value").value_counts().sort("count", "value", descending=[True, False])["value"]
    codes, levels = encode(dates.without_time(distinct.head(200)))
    values = list(dict.fromkeys(labels.get(levels[code], levels[code]) for code in codes))
    parsed = None
    if not labels and not numbers.count_numbers(distinct).is_category:
        shown = numbers.marks_shown(distinct) if split(raw)[0] is None else {}
        parsed = numbers.parse(distinct, "," if shown.get(",") else ".").drop_nulls()
    return Column(raw.name, values, parsed)


class Draft:
    """Gives each column at most one use."""

    def __init__(self, columns: list[Column]) -> None:
        self.free = columns

    def take(self, *tests: Callable[[Column], object]) -> Column | None:
        """The first free column that passes the first test that any passes."""
        found = next((column for test in tests for column in self.free if test(column)), None)
        self.free = [column for column in self.free if column is not found]
        return found

    def lines(self) -> Iterator[str]:
        identifier = self.take(lambda c: c.named("id") and len(c.values) > FEW)
        sample = self.take(lambda c: c.named("sample") and 2 <= len(c.values) <= 5 and c.numbers is None)
        yield ""
        yield from self._target()
        scored = [*self._score()]
        yield from scored
        if sample:
            yield from ["", "samples:  # CONFIRM the roles: development is what the model was built on"]
            built = next((value for value in sample.values if value.lower() in DEVELOPMENT), None)
            for value in sorted(sample.values, key=lambda value: (value != built, value)):
                role = "development" if value == built else "validation"
                yield f"  {_yaml(value)}: {{where: {{{_yaml(sample.name)}: {_yaml(value)}}}, role: {role}}}"
        yield ""
        yield from self._optional(identifier)
        yield from self._features(needed=scored[-1].startswith("#"))

    def _target(self) -> Iterator[str]:
        counts = [
            next((c for c in self.free if c.named(use) and c.whole and len(c.values) > 2), None)
            for use in ("events", "trials")
        ]
        named = self.take(lambda c: c.named("target") and len(c.values) == 2)
        if not named and counts[0] and counts[1] and counts[0] is not counts[1]:
            self.free = [column for column in self.free if column not in counts]
            names = f"events: {_yaml(counts[0].name)}, trials: {_yaml(counts[1].name)}"
            yield f"target: {{{names}}}  # CONFIRM: each row counts events out of trials"
            return
        last = next((column for column in reversed(self.free) if len(column.values) == 2), None)
        target = named or self.take(
            lambda c: c.named("target") and len(c.values) <= 4,
            lambda c: len(c.values) == 2 and "bad" in map(label_key, c.values),
            lambda c: c is last,
        )
        rivals = [_yaml(column.name) for column in self.free if len(column.values) == 2]
        if target and target is last and rivals and not target.named("target"):
            yield f"# CONFIRM the column: no name marks the outcome, and {listing(rivals, 8)} could be it too."
        if not target:
            yield "target:  # CONFIRM: name the column of outcomes. None here has just two values"
        elif set(map(label_key, target.values)) <= {"0", "1"}:
            yield f"target: {_yaml(target.name)}  # CONFIRM: this is the outcome, and 1 or true is the event"
        else:
            known = [value for key in EVENTS for value in target.values if label_key(value) == key]
            event = known[0] if known and target.numbers is None else target.values[-1]
            others = [value for value in target.values if value != event]
            rest = f", non_event: {_yaml(others[0])}, indeterminate: {_list(others[1:])}" if others[1:] else ""
            yield (
                f"target: {{column: {_yaml(target.name)}, event: {_yaml(event)}{rest}}}"
                f"  # CONFIRM the event. The values are {listing(map(_yaml, target.values))}"
            )

    def _score(self) -> Iterator[str]:
        def probability(column: Column) -> bool:
            return column.within(0, 1) and not column.whole

        score = self.take(
            lambda c: c.named("score") and probability(c), lambda c: c.named("score") and c.numbers is not None
        )
        if not score:
            example = next((column.name for column in self.free if probability(column)), "COLUMN")
            yield "# CONFIRM: no column is named like a score, so a logistic regression on the features is validated."
            yield "# To validate your own model's probabilities instead, name their column:"
            yield f"# score: {_yaml(example)}"
            return
        name = _yaml(score.name)
        if probability(score):
            yield f"score: {name}  # CONFIRM: this is the model's probability of the event"
        elif score.within(0, 100) and not score.whole:
            yield f"score: {{column: {name}, kind: percent}}  # CONFIRM the kind: percent, log_odds or points"
        elif score.within(-30, 30) and not score.whole:
            yield f"score: {{column: {name}, kind: log_odds}}  # CONFIRM the kind: percent, log_odds or points"
        else:
            yield "# For calibration add, say, scaling: {base_score: 600, base_odds: 50, pdo: 20}."
            yield f"score: {{column: {name}, kind: points, higher: safer}}  # CONFIRM the direction: safer or riskier"

    def _optional(self, identifier: Column | None) -> Iterator[str]:
        if other := self.take(lambda c: c.named("score") and c.within(0, 1) and not c.whole):
            yield f"# challenger: {_yaml(other.name)}  # CONFIRM: uncomment if this is another model's probability"
        if weight := self.take(lambda c: c.named("weight") and c.within(0, float("inf"))):
            yield (
                f"# weight: {{column: {_yaml(weight.name)}, kind: frequency}}"
                "  # CONFIRM: uncomment if this weights the rows; the kind is frequency or sampling"
            )
        if grade := self.take(lambda c: c.named("grade") and len(c.values) <= FEW):
            yield f"grade: {_yaml(grade.name)}  # to fix the scale, safest first: {{column: ..., order: [A, B, C]}}"
        if date := self.take(lambda c: c.is_date and c.named("date"), lambda c: c.is_date):
            finest = list(next(iter(dates.readings(date.values[0]).values())))[-1]
            yield f"date: {{column: {_yaml(date.name)}, period: {finest}}}  # CONFIRM: this dates the observation"
        segments = [column for column in self.free if column.named("segment") and 2 <= len(column.values) <= FEW]
        if segments:
            self.free = [column for column in self.free if column not in segments]
            yield f"segments: {_list(column.name for column in segments[:5])}"
        if identifier:
            yield f"id: {_yaml(identifier.name)}  # CONFIRM: this identifies the borrower. It never reaches the report"

    def _features(self, needed: bool) -> Iterator[str]:
        usable = [
            column.name
            for column in self.free
            if len(column.values) > 1
            and not column.is_date
            and not column.named("id")
            and (column.numbers is not None or len(column.values) <= FEW)
        ]
        if not usable:
            return
        yield ""
        if needed:
            yield "regression: {selection: forward_lr}  # stepwise; `enter` fits all the features"
            yield "features:  # CONFIRM: delete any that is not an input, or was not known when the row was scored"
        else:
            yield "# For input stability and regression diagnostics, uncomment this and the model's inputs:"
            yield "# features:"
        yield from (f"{'' if needed else '# '}  - {_yaml(name)}" for name in usable[:MOST_FEATURES])


def _yaml(text: str) -> str:
    plain = re.fullmatch(r"[\w/]([\w ./-]*\w)?", text) and text.lower() != "null"
    return text if plain else re.sub("[\x7f-\x9f\u2028\u2029]", " ", json.dumps(text, ensure_ascii=False))


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_yaml, texts))}]"
