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
from validator.model_types import TYPES
from validator.sources import dates
from validator.sources.cells import as_text, simplified
from validator.sources.columns import STAGE_NAME
from validator.sources.formats import open_table
from validator.sources.formats.table import RawTable
from validator.sources.proposal.columns import LEAST_ROWS, ColumnPreview, guess, has_word, written
from validator.sources.proposal.target import (
    AT_THE_END,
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
    draft = ConfigDraft(list(columns.values()))
    source = {"path": path.as_posix(), "encoding": encoding, "columns": list(dataset.columns)}
    lines = [
        f"# Proposed from {head.height:,} of the first rows. Check each line marked CONFIRM.",
        "# Paths are relative to this file's folder.",
        "",
        *draft.lines(path.stem, source if encoding or column_names else path.as_posix(), panel),
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _previews(frame: pl.DataFrame, table: RawTable) -> dict[str, ColumnPreview]:
    previews = (ColumnPreview.of(column, table.value_labels.get(column.name, {})) for column in frame)
    return {preview.name: preview for preview in previews if preview}


def _as_texts(parts: Iterable[pl.DataFrame], names: Sequence[str]) -> pl.DataFrame:
    return pl.concat(pl.DataFrame({name: as_text(simplified(part[name])) for name in names}) for part in parts)


class ConfigDraft:
    """Gives each column at most one use, and writes the settings that follow."""

    def __init__(self, columns: list[ColumnPreview]) -> None:
        self.free = columns
        self.has_score = True

    def use(self, columns: Sequence[ColumnPreview]) -> None:
        used = {column.name for column in columns}
        self.free = [column for column in self.free if column.name not in used]

    def take(self, *tests: Callable[[ColumnPreview], object]) -> ColumnPreview | None:
        """The first free column that passes the first test that any passes."""
        found = next((column for test in tests for column in self.free if test(column)), None)
        self.use([found] if found else [])
        return found

    def lines(self, name: str, dataset: object, panel: tuple[str, str] | None) -> Iterator[str]:
        proposal = propose_provision(self.free) or propose_lifetime(self.free) or propose_estimate(self.free, name)
        account, date = panel or (None, None)
        identifier = self.take(lambda c: c.name == account, lambda c: c.named("id") and len(c.values) > FEW)
        panel_date = self.take(lambda c: c.name == date)
        sample = self.take(_divides_samples)
        if proposal:
            types = "the type, of lgd, ccf, amount, lifetime_pd and ecl"
            yield guess("model", {"name": name, "type": proposal.model_type}, types)
        else:
            proposal = propose_target(self.free)
            proposal = propose_panel(self.free, panel_date, proposal) if panel_date else proposal
            yield f"model: {written({'name': name})}"
        yield f"dataset: {written(dataset)}\n"
        self.use(proposal.columns)
        yield from proposal.lines
        if proposal.model_type == "pd":
            yield from panel_hint(proposal) if identifier and not panel_date else ()
            yield from self._score()
        if sample:
            yield from _samples(sample)
        yield ""
        yield from self._optional(proposal.model_type, panel_date)
        if identifier:
            yield guess("id", identifier, "this identifies the borrower. It never reaches the report")
        yield from self._features(proposal.model_type)

    def _score(self) -> Iterator[str]:
        score = self.take(_is_probability_score, lambda c: c.named("score") and c.numbers is not None)
        if score is None:
            self.has_score = False
            yield "# CONFIRM: no column is named like a score, so a logistic regression on the features is validated."
            yield "# To validate your own model's probabilities instead, name their column:"
            yield f"# score: {written(next((column for column in self.free if column.is_probability), 'COLUMN'))}"
        elif score.is_probability:
            yield guess("score", score, "this is the model's probability of the event")
        elif not score.whole and (score.within(0, 100) or score.within(-30, 30)):
            kind = "percent" if score.within(0, 100) else "log_odds"
            yield guess("score", {"column": score, "kind": kind}, "the kind, of percent, log_odds and points")
        else:
            yield "# For calibration add, say, scaling: {base_score: 600, base_odds: 50, pdo: 20}."
            yield guess("score", {"column": score, "kind": "points", "higher": "safer"}, "higher is safer, not riskier")

    def _optional(self, model_type: str, panel_date: ColumnPreview | None) -> Iterator[str]:
        is_pd = model_type in ("pd", "lifetime_pd")
        if other := self.take(_is_probability_score if is_pd else _is_challenger):
            yield guess("# challenger", other, "uncomment if this is another model's output")
        if weight := self.take(lambda c: c.named("weight") and c.within(0, float("inf"))):
            remark = "uncomment if this weights the rows; the kind is frequency or sampling"
            yield guess("# weight", {"column": weight, "kind": "frequency"}, remark)
        if model_type not in ("amount", "ecl") and (amount := self.take(_is_exposure)):
            yield guess("exposure", amount, "this is the amount owed")
            self.free.append(amount)  # it may be an input too
        if "stage" in TYPES[model_type].settings:
            yield from self._stage()
        yield from self._grade(is_pd)
        if date := panel_date or self.take(lambda c: c.is_date and c.named("date"), lambda c: c.is_date):
            commonest = next(iter(date.values))
            reading = next(iter(dates.readings(commonest).values()))
            finest = [length for length in reading if length != "day"][-1]
            yield guess("date", {"column": date, "period": finest}, "this dates the observation")
        elif days := self.take(lambda c: c.named("date") and c.within(10_000, 60_000)):
            yield guess("# date", days, "uncomment if it counts days, and set dataset.date_format")
        if segments := [column for column in self.free if column.named("segment") and 2 <= len(column.values) <= FEW]:
            self.use(segments)
            yield f"segments: [{', '.join(map(written, segments[:5]))}]"

    def _stage(self) -> Iterator[str]:
        if start := self.take(lambda c: _is_stage(c) and not has_word(c.name, AT_THE_END) and not c.named("previous")):
            end = self.take(lambda c: _is_stage(c) and has_word(c.name, AT_THE_END))
            yield guess("stage", {"column": start, "next": end}, "this is the IFRS 9 stage at the window's start")

    def _grade(self, is_pd: bool) -> Iterator[str]:
        def is_grade(column: ColumnPreview) -> bool:
            return column.named("grade" if is_pd else "pool") and len(column.values) <= FEW

        if grade := self.take(lambda c: is_grade(c) and not c.named("previous")):
            previous = is_pd and self.take(lambda c: is_grade(c) and c.named("previous"))
            setting = written({"column": grade, "previous": previous})
            yield f"grade: {setting}  # to fix the scale, safest first: {{column: ..., order: [A, B, C]}}"

    def _features(self, model_type: str) -> Iterator[str]:
        usable = [
            column
            for column in self.free
            if len(column.values) > 1
            and not column.is_date
            and not column.named("id")
            and (column.numbers is not None or len(column.values) <= FEW)
        ]
        if not usable:
            return
        yield ""
        if self.has_score:
            diagnostics = " and regression diagnostics" if model_type == "pd" else ""
            yield f"# For input stability{diagnostics}, uncomment this and the model's inputs:"
            yield "# features:"
        else:
            yield "regression: {selection: forward_lr}  # stepwise; `enter` fits all the features"
            yield "features:  # CONFIRM: delete any that is not an input, or was not known when the row was scored"
        yield from (f"{'# ' if self.has_score else ''}  - {written(column)}" for column in usable[:MOST_FEATURES])


def _divides_samples(column: ColumnPreview) -> bool:
    return column.may_name_samples and len(column.values) > 1 and min(column.values.values()) >= LEAST_ROWS


def _samples(column: ColumnPreview) -> Iterator[str]:
    yield ""
    yield "samples:  # CONFIRM the roles: development is what the model was built on"
    built = next((value for value in column.values if value.lower() in DEVELOPMENT), None)
    for value in sorted(column.values, key=lambda value: (value != built, value)):
        role = "development" if value == built else "validation"
        yield f"  {written(value)}: {{where: {{{written(column)}: {written(value)}}}, role: {role}}}"


def _is_probability_score(column: ColumnPreview) -> bool:
    return column.named("score") and column.is_probability


def _is_challenger(column: ColumnPreview) -> bool:
    return has_word(column.name, "challenger") and column.numbers is not None


def _is_stage(column: ColumnPreview) -> bool:
    return has_word(column.name, "stage") and all(re.fullmatch(STAGE_NAME, value) for value in column.values)


def _is_exposure(column: ColumnPreview) -> bool:
    return column.named("exposure") and column.numbers is not None and not column.within(-1, 10)
