"""Proposes a commented config from a data set's first rows. Whatever is a guess is marked for the user to confirm."""

from pathlib import Path

import polars as pl
from pydantic import ValidationError

from validator.config.dataset import Dataset
from validator.config.faults import invalid
from validator.errors import ConfigError, DataError
from validator.sources.formats.readers import open_table
from validator.sources.proposal.columns import ColumnPreview
from validator.sources.proposal.draft import ConfigDraft
from validator.sources.proposal.quoting import yaml_text

PREVIEW_ROWS = 20_000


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
    columns = [ColumnPreview.of(column, table.value_labels.get(column.name, {})) for column in frame]
    draft = ConfigDraft([column for column in columns if column])
    place = yaml_text(path.as_posix())
    lines = [
        f"# Proposed from the first {frame.height:,} rows. Check each line marked CONFIRM.",
        "# Paths are relative to this file's folder.",
        "",
        f"model: {{name: {yaml_text(path.stem)}}}",
        f"dataset: {{path: {place}, encoding: {yaml_text(encoding)}}}" if encoding else f"dataset: {place}",
        *draft.lines(),
    ]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"
