"""The columns that results are broken down by."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from validator.batches.rows import MISSING, Labels, Rows

# Fields of `Rows` whose labels say where a row came from or went, or that have tables of their own kind.
NOT_GROUPS = (
    "previous_grade",
    "model_grade",
    "destination",
    "next_stage",
    "membership",
    "inputs",
    "features",
    "attributes",
)


class Grouping(NamedTuple):
    role: str  # the field of `Rows`, but "segment" for `segments`
    column: str = ""  # where the field holds several


EVERYONE, PERIOD, GRADE, STAGE = Grouping("whole"), Grouping("period"), Grouping("grade"), Grouping("stage")
USUAL_ROLES = ("segment", "period", "grade", "stage")


def label_columns(rows: Rows) -> dict[Grouping, Labels]:
    """All that divide the rows into groups, so that a new field of `Rows` is among them."""
    columns = {}
    for field, held in vars(rows).items():
        role = "segment" if field == "segments" else field
        for column, labels in held.items() if isinstance(held, Mapping) else [("", held)]:
            if isinstance(labels, Labels) and field not in NOT_GROUPS:
                columns[Grouping(role, column)] = labels
    return columns


def groupings(rows: Rows) -> dict[Grouping, Labels]:
    """Those by which every measure is broken down."""
    return {grouping: labels for grouping, labels in label_columns(rows).items() if grouping.role in USUAL_ROLES}


def with_columns(rows: Rows, columns: Mapping[Grouping, Labels]) -> Rows:
    fields: dict[str, Any] = {}
    for (role, column), labels in columns.items():
        field = "segments" if role == "segment" else role
        fields[field] = {**fields.get(field, getattr(rows, field)), column: labels} if column else labels
    return replace(rows, **fields)


def band_names(bands: list[float]) -> list[str]:
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(bands)]
    return [f"under {bands[0]:g}", *between, f"{bands[-1]:g} or over"]


def attribute_labels(column: str, bands: list[float], rows: Rows) -> Labels:
    if not bands:
        return rows.attributes[column]
    values = rows.attribute_numbers[column]
    codes = np.where(np.isnan(values), len(bands) + 1, np.searchsorted(bands, values, side="right"))
    return Labels(codes.astype(np.uint16), (*band_names(bands), MISSING))
