"""Turns a monthly panel's snapshots into rows with outcomes, in the same way on any engine."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from validator.batches.cohorts import AccountHistories, history_name, is_history, month_label, month_number
from validator.batches.reshape import take, weights_of
from validator.batches.rows import Batch, Rows
from validator.config.model import Config
from validator.engines.passes import StoringEngine, Summary
from validator.errors import DataError
from validator.outcomes.decoding import OPEN_WINDOW
from validator.results import InputRecord
from validator.text import listing, plural


@dataclass(frozen=True)
class PanelSource:
    """One data set."""

    history: str  # the name of its account-months
    samples: list[str]  # those that read outcomes
    last_snapshot: int  # the last month whose window is closed


class PanelEngine:
    """An engine that, as it loads a panel, follows each snapshot's accounts through their windows."""

    def __init__(self, engine: StoringEngine, config: Config) -> None:
        self.name = engine.name
        self.progress = engine.progress
        self._engine = engine
        self._config = config

    def load(self) -> list[InputRecord]:
        records = self._engine.load()
        target = self._config.target
        assert target and target.window
        self.progress("Following the accounts")
        months = self.run_by_borrower(_count_months) or {}
        panels, noted = [], []
        for record in records:
            history = history_name(record.samples[0])
            if samples := list(filter(self._config.reads_outcomes, record.samples)):
                _refuse_repeats(record.name, months[history]["repeats"])
                known = sorted(months[history]["rows"])
                end = min(known[-1], month_number(target.as_of)) if target.as_of else known[-1]
                panels.append(PanelSource(history, samples, end - target.window))
                record = record.model_copy(update={"notes": [*record.notes, *_notes(known)]})
            noted.append(record)
        _refuse_if_all_open(panels, months, target.window)
        self._engine.replace_rows(partial(_cohorts, panels, target.window))
        return noted

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        return self._engine.run(task, sample)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Summary:
        return self._engine.run_by_borrower(task, everyone)


def _count_months(group: dict[str, Rows]) -> dict[str, dict[str, dict[int, int]]]:
    """For each sample and history, its rows by month; and for a history, those that repeat."""
    counts = {}
    for name, rows in group.items():
        if len(rows):
            counts[name] = {"rows": _by_month(rows.month)}
            if is_history(name):
                counts[name]["repeats"] = _by_month(AccountHistories(rows).repeated_months())
    return counts


def _by_month(months: np.ndarray | None) -> dict[int, int]:
    assert months is not None
    distinct, rows = np.unique(months, return_counts=True)
    return dict(zip(distinct.tolist(), rows.tolist(), strict=True))


def _refuse_repeats(source: str, repeats: Mapping[int, int]) -> None:
    if repeats:
        raise DataError(
            f"{source} repeats an account and month in {plural(sum(repeats.values()), 'row')}, "
            f"in {listing(map(month_label, sorted(repeats)))}. A panel has one row for each. Remove rows that were "
            "loaded twice, keep one date in each month, or give as `id` the account and not the customer."
        )


def _refuse_if_all_open(panels: list[PanelSource], months: Mapping[str, dict], window: int) -> None:
    starts = [(min(months[name]["rows"]), panel) for panel in panels for name in panel.samples if name in months]
    if starts and all(first > panel.last_snapshot for first, panel in starts):
        first, panel = starts[0]
        raise DataError(
            f"No snapshot has had its {plural(window, 'month')}: the first is {month_label(first)}, and outcomes end "
            f"in {month_label(panel.last_snapshot + window)}. Give more months, or set target.snapshots to quarter "
            "or month, or target.year_end to an earlier month."
        )


def _notes(months: list[int]) -> Iterator[str]:
    yield f"The panel runs from {month_label(months[0])} to {month_label(months[-1])}"
    if absent := sorted(set(range(months[0], months[-1])) - set(months)):
        yield f"It has no row for {listing(map(month_label, absent))}, so a default only then is not seen"


def _cohorts(panels: list[PanelSource], window: int, group: dict[str, Rows]) -> dict[str, Batch]:
    batches: dict[str, Batch] = {}
    for panel in panels:
        if samples := [name for name in panel.samples if len(group[name])]:
            histories = AccountHistories(group[panel.history])
            batches |= {name: _cohort(group[name], histories, window, panel.last_snapshot) for name in samples}
    return batches


def _cohort(rows: Rows, histories: AccountHistories, window: int, last_snapshot: int) -> Batch:
    """An open window gives no outcome even where a default is already seen, or the rate would be too high."""
    assert rows.month is not None
    is_open = rows.month > last_snapshot
    cohort = histories.followed(take(rows, ~is_open), window)
    if not is_open.any():
        return Batch(cohort, rows_read=0)
    waiting = replace(take(rows, is_open), outcome=None)
    return Batch(
        cohort,
        rows_read=0,
        excluded_rows=Counter({OPEN_WINDOW: len(waiting)}),
        excluded_weight={OPEN_WINDOW: float(weights_of(waiting).sum())},
        population_only=waiting,
    )
