"""The columns that results are broken down by."""

from typing import Literal, NamedTuple

from validator.batches.rows import Labels, Rows


class Grouping(NamedTuple):
    role: Literal["whole", "segment", "period", "grade", "stage"]
    column: str = ""  # of a segment


EVERYONE, PERIOD, GRADE, STAGE = Grouping("whole"), Grouping("period"), Grouping("grade"), Grouping("stage")


def groupings(rows: Rows) -> dict[Grouping, Labels]:
    columns: dict[Grouping, Labels | None] = {Grouping("segment", name): held for name, held in rows.segments.items()}
    columns[PERIOD] = rows.period
    columns[GRADE] = rows.grade
    columns[STAGE] = rows.stage
    return {grouping: labels for grouping, labels in columns.items() if labels is not None}
