"""The commented config that `init` proposes from a data set's first rows, with each guess marked to be confirmed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from validator.config.dataset import Dataset
from validator.config.faults import invalid
from validator.errors import ConfigError, DataError
from validator.sources import dates
from validator.sources.cells import as_text, simplified
from validator.sources.columns import STAGE_NAME
from validator.sources.formats import open_table
from validator.sources.formats.table import RawTable
from validator.sources.proposal.columns import ColumnPreview, has_word, yaml_list, yaml_text
from validator.sources.proposal.target import (
    AT_THE_END,
    PanelKeys,
    is_panel,
    panel_hint,
    possible_keys,
    propose_estimate,
    propose_lifetime,
    propose_panel,
    propose_provision,
    propose_target,
)
from validator.sources.survey import MOST_PARTS

PREVIEW_ROWS = 20_000

FEW = 30  # the most values that a segment, a grade or a text feature is proposed with
MOST_FEATURES = 200
DEVELOPMENT = ("dev", "development", "train", "training", "build")


def propose(path: Path, encoding: str | None = None, column_names: Sequence[str] = ()) -> str:
    try:
        dataset = Dataset(path=str(path), encoding=encoding or "utf-8", columns=tuple(column_names))
    except ValidationError as error:
        raise ConfigError(" ".join(problem for _, problem in invalid(error))) from None
    table = open_table(dataset, Path(), {})
    frames = (part.read(()) for part in table.parts())
    first = next(frames, pl.DataFrame())
    if first.is_empty():
        raise DataError(f"{table.name} has no rows of data to propose a config from.")
    head = first.head(PREVIEW_ROWS)
    columns = _previews(head, table)
    # A panel is often sorted by date, so its first rows show no account twice, and perhaps no default.
    candidates = possible_keys(list(columns.values()))
    parts = [first, *islice(frames, MOST_PARTS if candidates else 0)]
    panel = next((keys for keys in candidates if is_panel(_as_texts(parts, keys))), None)
    if panel:
        share = min(1, PREVIEW_ROWS / sum(map(len, parts)))
        head = _as_texts((part.sample(fraction=share, seed=0) for part in parts), list(columns))
        columns = _previews(head, table)
    # A file is often sorted by sample, and a config that missed the later ones would pool them with the first.
    if names := [name for name, column in columns.items() if column.may_name_samples]:
        columns |= _previews(_as_texts(chain(parts, frames), names), table)
    draft = ConfigDraft(list(columns.values()), path.stem, panel)
    lines = [
        f"# Proposed from {head.height:,} of the first rows. Check each line marked CONFIRM.",
        "# Paths are relative to this file's folder.",
        "",
        _model_line(path, draft),
        _dataset_line(path, encoding, dataset.columns),
        *draft.lines(),
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _previews(frame: pl.DataFrame, table: RawTable) -> dict[str, ColumnPreview]:
    previews = (ColumnPreview.of(column, table.value_labels.get(column.name, {})) for column in frame)
    return {preview.name: preview for preview in previews if preview}


def _as_texts(parts: Iterable[pl.DataFrame], names: Sequence[str]) -> pl.DataFrame:
    return pl.concat(pl.DataFrame({name: as_text(simplified(part[name])) for name in names}) for part in parts)


class ConfigDraft:
    """Gives each column at most one use, and writes the settings that follow."""

    def __init__(self, columns: list[ColumnPreview], file_name: str = "", panel: PanelKeys | None = None) -> None:
        self.free = columns
        self.panel = panel
        provision = propose_provision(columns)
        self.lifetime = None if provision else propose_lifetime(columns)
        self.estimate = provision or (None if self.lifetime else propose_estimate(columns, file_name))
        self.has_score = bool(self.estimate or self.lifetime)

    def use(self, columns: Sequence[ColumnPreview]) -> None:
        used = {column.name for column in columns}
        self.free = [column for column in self.free if column.name not in used]

    def take(self, *tests: Callable[[ColumnPreview], object]) -> ColumnPreview | None:
        """The first free column that passes the first test that any passes."""
        found = next((column for test in tests for column in self.free if test(column)), None)
        self.use([found] if found else [])
        return found

    def lines(self) -> Iterator[str]:
        account, date = self.panel or (None, None)
        identifier = self.take(lambda c: c.name == account, lambda c: c.named("id") and len(c.values) > FEW)
        panel_date = self.take(lambda c: c.name == date)
        sample = self.take(_divides_samples)
        yield ""
        if self.estimate:
            self.use(self.estimate.columns)
            yield from self.estimate.lines()
        elif self.lifetime:
            self.use(self.lifetime.columns)
            yield from self.lifetime.lines
        else:
            yield from self._event_and_score(identifier, panel_date)
        if sample:
            yield from _samples(sample)
        yield ""
        yield from self._optional(identifier, panel_date)
        yield from self._features(needed=not self.has_score)

    def _event_and_score(self, identifier: ColumnPreview | None, panel_date: ColumnPreview | None) -> Iterator[str]:
        target = propose_target(self.free)
        if panel_date:
            target = propose_panel(self.free, panel_date, target)
        self.use(target.columns)
        score = self.take(
            lambda c: c.named("score") and c.is_probability, lambda c: c.named("score") and c.numbers is not None
        )
        yield from target.lines
        if identifier and not panel_date:
            yield from panel_hint(target)
        self.has_score = score is not None
        yield from _score(score) if score else self._no_score()

    def _no_score(self) -> Iterator[str]:
        example = next((column.name for column in self.free if column.is_probability), "COLUMN")
        yield "# CONFIRM: no column is named like a score, so a logistic regression on the features is validated."
        yield "# To validate your own model's probabilities instead, name their column:"
        yield f"# score: {yaml_text(example)}"

    def _optional(self, identifier: ColumnPreview | None, panel_date: ColumnPreview | None) -> Iterator[str]:
        if self.estimate:
            if other := self.take(lambda c: has_word(c.name, "challenger") and c.numbers is not None):
                yield f"# challenger: {yaml_text(other.name)}  # CONFIRM: uncomment if this is another model's estimate"
        elif other := self.take(lambda c: c.named("score") and c.is_probability):
            yield f"# challenger: {yaml_text(other.name)}  # CONFIRM: uncomment if this is another model's probability"
        if weight := self.take(lambda c: c.named("weight") and c.within(0, float("inf"))):
            yield (
                f"# weight: {{column: {yaml_text(weight.name)}, kind: frequency}}"
                "  # CONFIRM: uncomment if this weights the rows; the kind is frequency or sampling"
            )
        is_amount = self.estimate and self.estimate.model_type in ("amount", "ecl")
        if not is_amount and (amount := self.take(_is_exposure)):
            yield f"exposure: {yaml_text(amount.name)}  # CONFIRM: this is the amount owed"
            self.free.append(amount)  # it may be an input too
        yield from self._stage()
        yield from self._grade()
        if date := panel_date or self.take(lambda c: c.is_date and c.named("date"), lambda c: c.is_date):
            commonest = next(iter(date.values))
            reading = next(iter(dates.readings(commonest).values()))
            finest = [length for length in reading if length != "day"][-1]
            yield f"date: {{column: {yaml_text(date.name)}, period: {finest}}}  # CONFIRM: this dates the observation"
        elif days := self.take(lambda c: c.named("date") and c.within(10_000, 60_000)):
            yield f"# date: {yaml_text(days.name)}  # CONFIRM: uncomment if it counts days, and set dataset.date_format"
        segments = [column for column in self.free if column.named("segment") and 2 <= len(column.values) <= FEW]
        if segments:
            self.use(segments)
            yield f"segments: {yaml_list(column.name for column in segments[:5])}"
        if identifier:
            name = yaml_text(identifier.name)
            yield f"id: {name}  # CONFIRM: this identifies the borrower. It never reaches the report"

    def _stage(self) -> Iterator[str]:
        if self.estimate and self.estimate.model_type != "ecl":
            return
        if start := self.take(lambda c: _is_stage(c) and not has_word(c.name, AT_THE_END) and not c.named("previous")):
            end = self.take(lambda c: _is_stage(c) and has_word(c.name, AT_THE_END))
            name = yaml_text(start.name)
            setting = f"{{column: {name}, next: {yaml_text(end.name)}}}" if end else name
            yield f"stage: {setting}  # CONFIRM: this is the IFRS 9 stage at the outcome window's start"

    def _grade(self) -> Iterator[str]:
        def is_grade(column: ColumnPreview) -> bool:
            return column.named("pool" if self.estimate else "grade") and len(column.values) <= FEW

        grade = self.take(lambda c: is_grade(c) and not c.named("previous"))
        if grade is None:
            return
        name = yaml_text(grade.name)
        if not self.estimate and (previous := self.take(lambda c: is_grade(c) and c.named("previous"))):
            setting = f"{{column: {name}, previous: {yaml_text(previous.name)}}}"
            yield f"grade: {setting}  # to fix the scale, safest first, add order: [A, B, C]"
        else:
            yield f"grade: {name}  # to fix the scale, safest first: {{column: ..., order: [A, B, C]}}"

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
            diagnostics = "" if self.estimate or self.lifetime else " and regression diagnostics"
            yield f"# For input stability{diagnostics}, uncomment this and the model's inputs:"
            yield "# features:"
        yield from (f"{'' if needed else '# '}  - {yaml_text(name)}" for name in usable[:MOST_FEATURES])


def _model_line(path: Path, draft: ConfigDraft) -> str:
    name = f"name: {yaml_text(path.stem)}"
    if draft.lifetime:
        return f"model: {{{name}, type: lifetime_pd}}"
    if draft.estimate is None:
        return f"model: {{{name}}}"
    return f"model: {{{name}, type: {draft.estimate.model_type}}}  # CONFIRM the type: lgd, ccf, amount or ecl"


def _dataset_line(path: Path, encoding: str | None, column_names: Sequence[str]) -> str:
    place = yaml_text(path.as_posix())
    options = []
    if encoding:
        options.append(f"encoding: {yaml_text(encoding)}")
    if column_names:
        options.append(f"columns: {yaml_list(column_names)}")
    return f"dataset: {{path: {place}, {', '.join(options)}}}" if options else f"dataset: {place}"


def _score(score: ColumnPreview) -> Iterator[str]:
    name = yaml_text(score.name)
    if score.is_probability:
        yield f"score: {name}  # CONFIRM: this is the model's probability of the event"
    elif score.within(0, 100) and not score.whole:
        yield f"score: {{column: {name}, kind: percent}}  # CONFIRM the kind: percent, log_odds or points"
    elif score.within(-30, 30) and not score.whole:
        yield f"score: {{column: {name}, kind: log_odds}}  # CONFIRM the kind: percent, log_odds or points"
    else:
        yield "# For calibration add, say, scaling: {base_score: 600, base_odds: 50, pdo: 20}."
        yield f"score: {{column: {name}, kind: points, higher: safer}}  # CONFIRM the direction: safer or riskier"


def _divides_samples(column: ColumnPreview) -> bool:
    return column.may_name_samples and len(column.values) > 1 and all(map(column.is_common, column.values))


def _samples(column: ColumnPreview) -> Iterator[str]:
    yield ""
    yield "samples:  # CONFIRM the roles: development is what the model was built on"
    built = next((value for value in column.values if value.lower() in DEVELOPMENT), None)
    for value in sorted(column.values, key=lambda value: (value != built, value)):
        role = "development" if value == built else "validation"
        yield f"  {yaml_text(value)}: {{where: {{{yaml_text(column.name)}: {yaml_text(value)}}}, role: {role}}}"


def _is_stage(column: ColumnPreview) -> bool:
    return has_word(column.name, "stage") and all(re.fullmatch(STAGE_NAME, value) for value in column.values)


def _is_exposure(column: ColumnPreview) -> bool:
    return column.named("exposure") and column.numbers is not None and not column.within(-1, 10)
