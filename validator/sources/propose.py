"""Proposes a commented config from a data set's first rows. Whatever is a guess is marked for the user to confirm."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from validator.config.dataset import Dataset
from validator.config.faults import invalid
from validator.errors import ConfigError, DataError
from validator.sources.cells.labels import as_text, simplified
from validator.sources.formats.readers import open_table
from validator.sources.formats.table import RawTable
from validator.sources.proposal.columns import ColumnPreview
from validator.sources.proposal.draft import ConfigDraft
from validator.sources.proposal.panel import is_panel, possible_keys
from validator.sources.proposal.quoting import yaml_list, yaml_text
from validator.sources.survey import MOST_PARTS

PREVIEW_ROWS = 20_000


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


def _model_line(path: Path, draft: ConfigDraft) -> str:
    name = f"name: {yaml_text(path.stem)}"
    if draft.lifetime:
        return f"model: {{{name}, type: lifetime_pd}}"
    if draft.estimate is None:
        return f"model: {{{name}}}"
    return f"model: {{{name}, type: {draft.estimate.model_type}}}  # CONFIRM the type: lgd, ccf or amount"


def _dataset_line(path: Path, encoding: str | None, column_names: Sequence[str]) -> str:
    place = yaml_text(path.as_posix())
    options = []
    if encoding:
        options.append(f"encoding: {yaml_text(encoding)}")
    if column_names:
        options.append(f"columns: {yaml_list(column_names)}")
    return f"dataset: {{path: {place}, {', '.join(options)}}}" if options else f"dataset: {place}"
