"""How borrowers moved from their previous grade to the present one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import Case, Result, check
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, plain, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats, normal_above, ratio
from validator.stats.grades import MigrationShares, bandwidths, migration_shares, migration_z
from validator.summaries.grades import DEFAULT, EXIT, Migration, grade_moves
from validator.text import capital, count, percent, plural, styled

WIDEST = 12  # grades that fit across a page as a table
MOST_DRAWN = 30  # and as a heat map
JOINED = f"Small grades are merged for confidentiality. {SHOWN_WITHOUT_PRIVACY}"


@dataclass(frozen=True)
class _NeighbourTest:
    previous: str
    present: str
    n: float
    z: float

    @property
    def p_value(self) -> float:
        return normal_above(-self.z)


@check(
    "grade_migration",
    "Migration between grades",
    area="grades",
    order=4,
    needs=["grade", "previous_grade"],
    scope="deciding",
    summaries=[grade_moves],
    outcomes=["binary", "lifetime"],
    method="""Observations are counted by previous and current grade. The upper and lower matrix-weighted bandwidths are
    the distances moved by downgrades and by upgrades, relative to the maximum possible. A one-sided z-test (5%,
    unadjusted) asks whether each off-diagonal cell exceeds its neighbour nearer the diagonal. Observations without a
    current grade stay in their row's total, as {events} or exits where known. Those without a previous grade on the
    scale are excluded. In a panel, the grade at the snapshot is compared with that at the window's end.""",
)
def grade_migration(case: Case) -> Result:
    moves = case.sample.migration
    assert moves is not None
    if not moves.matrix.any():
        raise Undefined("no row has both a previous and a current grade on the scale")
    shares = migration_shares(moves.matrix, moves.totals)
    upper, lower = bandwidths(moves.matrix)
    tests = _cell_tests(case, moves)
    shown = [test for test in tests if test.previous in moves.starts]
    return Result(
        "info",
        " ".join([_shares_sentence(case, moves, shares), _bandwidth_sentence(upper, lower), _tests_sentence(tests)]),
        figure=Figure(label="Grade unchanged", value=shares.unchanged, style="percent"),
        values={
            "unchanged": shares.unchanged,
            "riskier": shares.riskier,
            "safer": shares.safer,
            "upper_bandwidth": upper,
            "lower_bandwidth": lower,
        },
        tables=[_migration_table(case, moves), _test_table(shown)],
        charts=[_heat_map(case, moves)] if len(moves.grades) <= MOST_DRAWN else [],
    )


def _cell_tests(case: Case, moves: Migration) -> list[_NeighbourTest]:
    inflation = moves.squared_weights / moves.totals.sum() * case.sample.effects.size
    z = migration_z(moves.matrix / inflation, moves.totals / inflation)
    return [
        _NeighbourTest(
            previous=moves.grades[previous],
            present=moves.grades[present],
            n=moves.matrix[previous, present],
            z=z[previous, present],
        )
        for previous, present in np.argwhere(np.isfinite(z))
    ]


def _shares_sentence(case: Case, moves: Migration, shares: MigrationShares) -> str:
    total = moves.totals.sum()
    moved = f"{percent(shares.riskier)} moved to a riskier grade and {percent(shares.safer)} to a safer one"
    sentence = f"Of {count(total)} observations with a previous grade, {percent(shares.unchanged)} kept it, {moved}."
    if DEFAULT not in moves.beyond:
        return sentence
    gone = dict(zip(moves.beyond, moves.counts[:, len(moves.grades) :].sum(axis=0) / total, strict=True))
    return f"{sentence} Another {percent(gone[DEFAULT])} were {case.words.events}, and {percent(gone[EXIT])} left."


def _bandwidth_sentence(upper: float, lower: float) -> str:
    upper_text = styled(plain(upper), "decimal2")
    lower_text = styled(plain(lower), "decimal2")
    return f"The matrix-weighted bandwidth is {upper_text} for downgrades and {lower_text} for upgrades."


def _tests_sentence(tests: Sequence[_NeighbourTest]) -> str:
    significant = sum(test.p_value < 0.05 for test in tests)
    verb = "is" if significant <= 1 else "are"
    return f"Of {plural(len(tests), 'migration z-test')}, {significant or 'none'} {verb} significant."


def _destinations(case: Case, moves: Migration) -> dict[str, tuple[str, Floats]]:
    """The columns that are shown, by name: each one's title, and its share of every row. An empty row has NaN."""
    counts = np.array(list(moves.starts.values()))
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    titles = {DEFAULT: capital(case.words.event), EXIT: "Exit", MISSING: "No grade"}
    return {
        name: (titles.get(name, name), shares[:, place])
        for place, name in enumerate([*moves.grades, *moves.beyond])
        if name != MISSING or counts[:, place].any()
    }


def _note(moves: Migration) -> str:
    return "" if moves.starts.keys() <= set(moves.grades) else JOINED


def _migration_table(case: Case, moves: Migration) -> Listing:
    destinations = _destinations(case, moves)
    return table(
        "migration",
        "Migration from the previous grade (rows) to the current grade (columns)",
        column("previous", "From", moves.starts),
        column("n", "Count", map(np.sum, moves.starts.values()), "count"),
        *(column(f"to {name}", title, shares, "percent") for name, (title, shares) in destinations.items()),
        most_rows=WIDEST if len(moves.grades) <= WIDEST else 0,
        note=_note(moves),
        appendix=True,
    )


def _heat_map(case: Case, moves: Migration) -> Chart:
    titles, by_column = zip(*_destinations(case, moves).values(), strict=True)
    shares = np.transpose(by_column)
    down, across = np.nonzero(shares > 0)
    return Chart(
        name="migration",
        title="Migration between grades, in per cent of each row",
        x=Axis(label="To"),
        y=Axis(label="From"),
        categories=list(titles),
        rows=list(moves.starts),
        series=[series(across, down, kind="cells", shares=shares[down, across].round(6).tolist())],
        wide=True,
        note=_note(moves),
    )


def _test_table(tests: Sequence[_NeighbourTest]) -> Listing:
    return table(
        "cells",
        "Tests of migration cells",
        column("previous", "From", [test.previous for test in tests]),
        column("grade", "To", [test.present for test in tests]),
        column("n", "Count", [test.n for test in tests], "count"),
        column("z", "z", [test.z for test in tests], "decimal2"),
        column("p_value", "p", [test.p_value for test in tests], "p"),
        most_rows=0,
    )
