"""Turns a monthly panel's snapshots into rows with outcomes, in the same way on any engine."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from validator.batches.cohorts import (
    AccountHistories,
    by_year_of_outcomes,
    history_name,
    is_history,
    month_label,
    month_number,
    set_aside_name,
)
from validator.batches.reshape import take, weights_of
from validator.batches.rows import NEVER, Batch, Rows
from validator.config.model import Config
from validator.engines.passes import StoringEngine
from validator.errors import DataError
from validator.outcomes.decoding import OPEN_WINDOW
from validator.results import InputRecord
from validator.text import listing, plural

THIN = 0.1  # of the rows of the last full month


@dataclass(frozen=True)
class PanelSource:
    """One data set."""

    history: str  # the name of its account-months
    samples: list[str]  # those that read outcomes
    complete: list[int]  # the months from which the data covers a whole window
    end: int  # the last month whose outcomes count


def load_panel(engine: StoringEngine, config: Config) -> list[InputRecord]:
    """Loads the data, and follows each snapshot's accounts through their windows."""
    records = engine.load()
    target = config.target
    assert target and target.window
    engine.progress("Following the accounts")
    months = engine.run_by_borrower(_count_months) or {}
    panels, noted = [], []
    for record in records:
        history = history_name(record.samples[0])
        if samples := list(filter(config.reads_outcomes, record.samples)):
            _refuse_repeats(record.name, months[history]["repeats"])
            rows = months[history]["rows"]
            snapshots = [month for name in samples if name in months for month in months[name]["rows"]]
            _refuse_stray_start(record.name, rows, snapshots)
            end = _end(record.name, rows, month_number(target.as_of) if target.as_of else None)
            panels.append(PanelSource(history, samples, _with_whole_windows(rows, end, target.window), end))
            record = record.model_copy(update={"notes": [*record.notes, *_notes(sorted(rows))]})
        noted.append(record)
    _refuse_if_all_open(panels, months, target.window)
    engine.replace_rows(partial(_cohorts, panels, target.window, target.snapshots == "year"))
    return noted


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


def _full_months(rows: Mapping[int, int]) -> list[int]:
    """In order. A book may grow or run off, but a month with a fraction of its neighbour's rows is not the book."""
    largest = max(sorted(rows), key=rows.__getitem__)
    full = {largest}
    for outwards in (range(largest, max(rows) + 1), range(largest, min(rows) - 1, -1)):
        size = rows[largest]
        for month in outwards:
            if rows.get(month, 0) >= THIN * size:
                size = rows[month]
                full.add(month)
    return sorted(full)


def _end(source: str, rows: Mapping[int, int], as_of: int | None) -> int:
    """A few late dates would close windows that are still open, so only `as_of` can end a panel in a thin month."""
    last_full = _full_months(rows)[-1]
    if as_of is not None and (as_of <= last_full or as_of in rows):
        return as_of
    if late := sorted(month for month in rows if month > last_full and (as_of is None or month < as_of)):
        raise DataError(
            f"{source} has {plural(rows[last_full], 'row')} in {month_label(last_full)}, and after that only "
            f"{sum(rows[month] for month in late):,}, in {listing(map(month_label, late), 6)}. If those dates are "
            "mistyped, correct them. Or set target.as_of to the last month that the panel holds in full."
        )
    return last_full


def _refuse_stray_start(source: str, rows: Mapping[int, int], snapshots: list[int]) -> None:
    """A book may start small, but then its months follow one another as closely as the later ones do."""
    full = _full_months(rows)
    widest_step = max(np.diff(full), default=1)
    start = full[0]
    for month in sorted(rows, reverse=True):
        if 0 < start - month <= widest_step:
            start = month
    if early := sorted({month for month in snapshots if month < start}):
        raise DataError(
            f"{source} starts in {month_label(start)}, but for {plural(sum(rows[month] for month in early), 'row')} "
            f"in {listing(map(month_label, early), 6)}. If those dates are mistyped, correct them. Or remove the rows."
        )


def _with_whole_windows(rows: Mapping[int, int], end: int, window: int) -> list[int]:
    """The months whose windows run neither past the data, nor into a gap in it that is longer than a window."""
    last = max(end, _full_months(rows)[-1])
    months = sorted(month for month in rows if month <= last)
    stops = [month for month, following in pairwise(months) if following - month > window] + [last]
    return [month for month in months if month + window <= min(stop for stop in stops if stop >= month)]


def _refuse_if_all_open(panels: list[PanelSource], months: Mapping[str, dict], window: int) -> None:
    starts = [
        (month, panel)
        for panel in panels
        for name in panel.samples
        if name in months
        for month in sorted(months[name]["rows"])
    ]
    if starts and not any(month in panel.complete and month + window <= panel.end for month, panel in starts):
        first, panel = starts[0]
        raise DataError(
            f"No snapshot is followed by the {plural(window, 'month')} of target.window: the first is "
            f"{month_label(first)}, and outcomes end in {month_label(panel.end)}. Give more months, or set "
            "target.snapshots to quarter or month, or target.year_end to an earlier month."
        )


def _notes(months: list[int]) -> Iterator[str]:
    yield f"The panel runs from {month_label(months[0])} to {month_label(months[-1])}"
    if absent := sorted(set(range(months[0], months[-1])) - set(months)):
        yield f"It has no row for {listing(map(month_label, absent))}, so a default cured in such a gap is missed"


def _cohorts(panels: list[PanelSource], window: int, yearly: bool, group: dict[str, Rows]) -> dict[str, Batch]:
    batches: dict[str, Batch] = {}
    for panel in panels:
        if samples := [name for name in panel.samples if group[name] or group.get(set_aside_name(name))]:
            histories = AccountHistories(group[panel.history])
            for name in samples:
                rows = by_year_of_outcomes(group[name], window) if yearly else group[name]
                batches[name] = _cohort(rows, histories, window, panel)
                if set_aside := group.get(set_aside_name(name)):
                    closed = [month for month in panel.complete if month + window <= panel.end]
                    is_closed = np.isin(np.asarray(set_aside.month), closed)
                    set_aside = replace(histories.followed(set_aside, window), has_outcome=is_closed)
                    batches[name] = replace(batches[name], set_aside=set_aside)
    return batches


def _cohort(rows: Rows, histories: AccountHistories, window: int, panel: PanelSource) -> Batch:
    """An open window gives no outcome even where a default is already seen, or the rate would be too high."""
    assert rows.month is not None
    is_complete = np.isin(rows.month, panel.complete)
    is_open = ~is_complete | (rows.month + window > panel.end)
    cohort = histories.followed(take(rows, ~is_open), window)
    if not is_open.any():
        return Batch(cohort, rows_read=0)
    waiting = take(rows, is_open)
    months = panel.end - rows.month[is_open]
    follow_up = np.where((months >= 0) & (months < window), months, NEVER).astype(
        np.int16
    )  # not one that ends in a gap
    waiting = replace(
        waiting, outcome=None, default_age=histories.default_ages(waiting, follow_up), follow_up=follow_up
    )
    return Batch(
        cohort,
        rows_read=0,
        excluded_rows=Counter({OPEN_WINDOW: len(waiting)}),
        excluded_weight={OPEN_WINDOW: float(weights_of(waiting).sum())},
        population_only=waiting,
        past_as_of=int(np.count_nonzero(is_open & is_complete)),
    )
