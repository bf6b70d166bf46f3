"""Makes WEB and web one label. Which spelling is shown can be settled only once all the data has been read."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.batches.rows import MISSING, Batch, Rows
from validator.config.model import Config
from validator.config.roles import case_sensitive_columns
from validator.config.spelling import name_key, quoted
from validator.errors import DataError
from validator.sources.columns import label_fields, merged_labels

LabelCounts = dict[str, Counter[str]]  # rows, by column and label
_MOODYS = re.compile(r"Aaa?[-+123]?")  # which other agencies' AAA and AA are not


def count_labels(config: Config, batch: Batch) -> LabelCounts:
    counts: LabelCounts = {}
    for rows in (batch.rows, batch.population_only):
        for _, column, labels in label_fields(config, rows) if rows is not None else ():
            found = np.bincount(labels.codes, minlength=len(labels.levels)).tolist()
            counts.setdefault(column, Counter()).update(dict(zip(labels.levels, found, strict=True)))
    return counts


@dataclass(frozen=True)
class Spellings:
    config: Config
    shown: Mapping[str, Mapping[str, str]]  # by column: the labels that are shown otherwise, and how

    @classmethod
    def settle(cls, config: Config, counts: LabelCounts) -> "Spellings":
        """Raises DataError where letter case may be meant."""
        shown = {}
        for column in counts.keys() - case_sensitive_columns(config):
            alike = [column]
            fixed = {MISSING}
            if config.grade and column in config.grade.columns:
                alike = config.grade.columns
                fixed.update(config.grade.order)
            rows = sum((counts.get(name, Counter()) for name in alike), Counter[str]())
            respelt = _commonest_spellings(column, rows, fixed)
            if changes := {label: respelt[label] for label in counts[column] if label in respelt}:
                shown[column] = changes
        return cls(config, shown)

    def followed_by(self, renamed: Mapping[str, Mapping[str, str]]) -> "Spellings":
        """With further changes, to the labels as these spellings show them."""
        shown = dict(self.shown)
        for column, later in renamed.items():
            earlier = shown.get(column, {})
            shown[column] = {**later, **{label: later.get(new, new) for label, new in earlier.items()}}
        return Spellings(self.config, shown)

    def in_rows(self, rows: Rows) -> Rows:
        fields: dict[str, Any] = {}
        for role, column, labels in label_fields(self.config, rows):
            if column in self.shown:
                merged = merged_labels(labels.codes, [self.shown[column].get(level, level) for level in labels.levels])
                held = fields.get(role.field, getattr(rows, role.field))
                fields[role.field] = {**held, column: merged} if role.many else merged
        grades = self.shown.get(self.config.grade.column) if self.config.grade else None
        if grades and (ends := rows.destination):
            fields["destination"] = merged_labels(ends.codes, [grades.get(level, level) for level in ends.levels])
        return replace(rows, **fields)

    def in_batch(self, batch: Batch) -> Batch:
        others = None if batch.population_only is None else self.in_rows(batch.population_only)
        return replace(batch, rows=self.in_rows(batch.rows), population_only=others)

    def in_counts(self, counts: LabelCounts) -> LabelCounts:
        merged: LabelCounts = {column: Counter() for column in counts}
        for column, rows in counts.items():
            changes = self.shown.get(column, {})
            for label, count in rows.items():
                merged[column][changes.get(label, label)] += count
        return merged

    def columns_changed(self, counts: LabelCounts) -> set[str]:
        """The columns in which some of these labels are shown otherwise."""
        return {column for column, changes in self.shown.items() if changes.keys() & counts.get(column, {}).keys()}


def _spelling_key(label: str) -> str:
    """A label without its case, its spacing, the width of its letters or a full stop after its last word."""
    key = name_key(unicodedata.normalize("NFKC", label))
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", key)


def _commonest_spellings(column: str, rows: Counter[str], fixed: set[str]) -> dict[str, str]:
    """Each label that gives way, with the spelling that it gives way to: a fixed one, else the commonest."""
    by_key = defaultdict(list)
    for label in sorted(rows):
        by_key[_spelling_key(label)].append(label)
    respelt: dict[str, str] = {}
    for labels in by_key.values():
        if len(labels) == 1:
            continue
        if any(map(_MOODYS.fullmatch, labels)) and not fixed.intersection(labels):
            raise DataError(
                f"Column {quoted(column)} holds both {quoted(labels[0])} and {quoted(labels[1])}, which may be "
                "different ratings. To keep them apart, list the column under `case_sensitive`. "
                "If they are one, write them one way."
            )
        chosen = max(labels, key=lambda label: (label in fixed, rows[label], label))
        respelt |= {label: chosen for label in labels if label != chosen}
    return respelt
