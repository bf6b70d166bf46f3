import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import Case, Result, check
from validator.checks.shared.rating import scale_of
from validator.checks.tables import column, plain, table
from validator.errors import Undefined
from validator.results import Figure
from validator.stats.basics import normal_above, ratio
from validator.stats.grades import bandwidths, migration_z
from validator.summaries.breakdowns import grade_groups
from validator.summaries.migration import grade_moves
from validator.text import count, percent, plural, styled

WIDEST = 12  # grades that fit across a page


@check(
    "grade_migration",
    "Migration between grades",
    area="grades",
    order=4,
    needs=["grade", "previous_grade"],
    scope="deciding",
    summaries=[grade_groups, grade_moves],
    method="""Observations are counted by previous and present grade. The upper and lower bandwidths say how far those
    who moved to riskier and to safer grades went, as a share of the furthest they could have gone. Each cell off the
    diagonal is tested one-sidedly, at 5% and without adjustment, for being fuller than its neighbour nearer the
    diagonal. Those with no present grade stay in their row's total; those with no previous grade on the scale are
    left out.""",
)
def grade_migration(case: Case) -> Result:
    scale, moves = scale_of(case), case.sample.migration
    place = {grade: index for index, grade in enumerate([*scale, MISSING])}
    counts, squares = np.zeros((2, len(scale), len(place)))
    for (before, now), cell in moves.items():
        if before in place and before != MISSING:
            counts[place[before], place[now]] = cell.n
            squares[place[before], place[now]] = cell.n_sq
    matrix, totals = counts[:, :-1], counts.sum(axis=1)
    if not matrix.any():
        raise Undefined("no row has both a previous and a present grade on the scale")
    upper, lower = bandwidths(matrix)
    inflation = squares.sum() / totals.sum() * case.sample.effects.size
    z = migration_z(matrix / inflation, totals / inflation)
    cells = [(i, j, normal_above(-z[i, j])) for i, j in np.argwhere(np.isfinite(z))]
    humps = sum(p < 0.05 for *_, p in cells)
    stayed, riskier, safer = (
        part.sum() / totals.sum() for part in (np.diag(matrix), np.triu(matrix, 1), np.tril(matrix, -1))
    )
    shares = ratio(counts, totals[:, None])
    widths = [styled(plain(width), "decimal2") for width in (upper, lower)]
    return Result(
        "info",
        f"Of {count(totals.sum())} with a previous grade, {percent(stayed)} kept it, "
        f"{percent(riskier)} moved to a riskier "
        f"grade and {percent(safer)} to a safer one. The upper bandwidth is {widths[0]} and the lower {widths[1]}. "
        f"In {plural(humps, 'case') if humps else 'no case'} is a longer move significantly commoner than a "
        "shorter one.",
        figure=Figure(label="Grade unchanged", value=stayed, style="percent"),
        values={
            "unchanged": stayed,
            "riskier": riskier,
            "safer": safer,
            "upper_bandwidth": upper,
            "lower_bandwidth": lower,
        },
        tables=[
            table(
                "migration",
                "Migration from the previous grade, by row, to the present one",
                column("previous", "From", scale),
                column("n", "Count", totals, "count"),
                *(
                    column(f"to {grade}", grade, shares[:, j], "percent")
                    for grade, j in place.items()
                    if grade != MISSING or counts[:, j].any()
                ),
                most_rows=WIDEST if len(scale) <= WIDEST else 0,
            ),
            table(
                "cells",
                "Tests of migration cells",
                column("previous", "From", [scale[i] for i, _, _ in cells]),
                column("grade", "To", [scale[j] for _, j, _ in cells]),
                column("n", "Count", [matrix[i, j] for i, j, _ in cells], "count"),
                column("z", "z", [z[i, j] for i, j, _ in cells], "decimal2"),
                column("p_value", "p", [p for *_, p in cells], "p"),
                most_rows=0,
            ),
        ],
    )
