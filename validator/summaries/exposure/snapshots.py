"""The dates at which a sample shows the same book again, so that its exposure must not be added up over them."""

from typing import NamedTuple

import numpy as np

from validator.batches.reshape import positions
from validator.batches.rows import Batch, Rows
from validator.engines.passes import Passes
from validator.summaries.base import Gathering
from validator.summaries.totals import sample_totals

STRAY = 0.01  # of the largest snapshot's rows. A date with fewer is no picture of the book.


class Snapshot(NamedTuple):
    period: str
    month: int = 0  # in a panel, whose period may hold several


def snapshots_of(gathering: Gathering, book: Passes, sample: str, repeats: bool) -> set[Snapshot]:
    """Empty where each row is a loan of its own."""
    if not (gathering.config.is_panel or (repeats and gathering.config.date and _recurs(gathering, sample))):
        return set()
    rows = book.run(_rows_by_snapshot, sample)
    least = STRAY * max(rows.values(), default=0)
    return {snapshot for snapshot in rows if rows[snapshot] > least}


def _rows_by_snapshot(batch: Batch) -> dict[Snapshot, float]:
    rows = batch.rows
    if rows.month is None or rows.period is None:
        return {Snapshot(period): n for period, n in rows.period.totals().items()} if rows.period else {}
    months, first, sizes = np.unique(rows.month, return_index=True, return_counts=True)
    periods = [rows.period.levels[code] for code in rows.period.codes[first]]
    return dict(zip(map(Snapshot, periods, months.tolist()), sizes.tolist(), strict=True))


def _recurs(gathering: Gathering, sample: str) -> bool:
    """Whether most of a period's borrowers are in the next period too."""
    periods = list(gathering.need(sample_totals, sample).periods)

    def task(group: dict[str, Rows]) -> dict[str, int]:
        rows = group[sample]
        assert rows.borrower is not None and rows.period is not None
        width = len(periods) + 2  # so that no borrower's periods touch the next one's
        seen = np.unique(np.searchsorted(rows.borrower, rows.borrower) * width + positions(rows.period, periods))
        could_stay = seen[seen % width < len(periods) - 1]
        return {"could_stay": len(could_stay), "stayed": int(np.isin(could_stay + 1, seen).sum())}

    counts = gathering.engine.run_by_borrower(task, everyone=True)
    return counts["stayed"] > counts["could_stay"] / 2
