"""The columns that results are broken down by."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from validator.batches.rows import Labels, Rows

# Fields of `Rows` whose labels say where a row came from or went, or that have tables of their own kind.
NOT_GROUPS = ("previous_grade", "destination", "membership", "inputs", "features", "attributes")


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
