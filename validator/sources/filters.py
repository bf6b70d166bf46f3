"""Which lines belong to each sample, which have had their whole outcome window, and when in it they defaulted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from validator.batches.rows import BETWEEN_SAMPLES, NEVER, Labels
from validator.config.dataset import Range, Sample
from validator.config.spelling import quoted
from validator.config.target import Target
from validator.outcomes.decoding import Mask
from validator.sources.lines import RawLines
from validator.text import plural


def matching(lines: RawLines, filters: Mapping[str, Sample]) -> dict[str, Mask]:
    """The lines that meet each `where`."""
    plan = lines.plan
    values_of = cache(lines.values)

    def matches(column: str, asked: Sequence[str]) -> Mask:
        codes, values = values_of(column)
        keys = {plan.key(column, value) for value in asked}
        return np.array([bool(keys & value.keys) for value in values], bool).take(codes)

    masks = {}
    for name, sample in filters.items():
        mask = np.ones(len(lines), bool)
        for column, asked in sample.values.items():
            mask &= matches(column, asked)
        for column, ends in sample.ranges.items():  # of the lines left, as the others may hold anything
            mask[mask.copy()] = _within(lines.only(mask), column, ends)
        masks[name] = mask
    return masks


def membership_of(masks: Mapping[str, Mask]) -> Labels | None:
    """Which samples each line is in. None where the data set feeds only one."""
    if len(masks) == 1:
        return None
    in_any = np.logical_or.reduce([*masks.values()])
    if sum(map(np.count_nonzero, masks.values())) == np.count_nonzero(in_any):  # no line is in two
        return Labels(np.argmax([*masks.values()], axis=0).astype(np.uint8), tuple(masks))
    _, firsts, codes = np.unique(pl.DataFrame(masks).hash_rows().to_numpy(), return_index=True, return_inverse=True)
    levels = tuple(BETWEEN_SAMPLES.join(name for name, mask in masks.items() if mask[line]) for line in firsts)
    return Labels(codes.astype(np.min_scalar_type(len(levels))), levels)


def _within(lines: RawLines, column: str, ends: Range) -> Mask:
    """A blank is in no range."""
    if ends.days and column in lines.plan.date_orders:
        start, end = np.array(ends.days, "datetime64[D]")
        first, last = lines.days(column)
        inside = (first >= start) & (last <= end)
        partly = (last >= start) & (first <= end) & ~inside
        lines.refuse(column, partly, "lies partly in a sample's range. Write the ends as the column writes its dates.")
        return inside
    assert ends.numbers
    numbers = lines.numbers(column, other_fix=", or write the range's ends as dates, such as 2025-03")
    # In single precision, 0.7 is just short of an end of 0.7.
    low, high = np.array(ends.numbers, np.float32 if lines.frame[column].dtype == pl.Float32 else float)
    return (numbers >= low) & (numbers <= high)


class Windows(NamedTuple):
    """Each line is in one of the three masks."""

    closed: Mask
    open: Mask
    undated: Mask
    past_as_of: int  # lines
    days: tuple[np.ndarray, np.ndarray]  # the first and the last that each line's date covers


def windows_of(lines: RawLines) -> Windows | None:
    """None where no window is declared. A date that is only a month counts from the month's end."""
    config = lines.plan.config
    if not (config.target and config.target.last_closed_day and config.date):
        return None
    first, last = lines.days(config.date.column)
    limit = np.datetime64(config.target.last_closed_day)
    past_as_of = int(np.count_nonzero(first > np.datetime64(config.target.as_of)))
    return Windows(last <= limit, last > limit, np.isnat(last), past_as_of, (first, last))


def follow_up_of(target: Target, windows: Windows, is_waiting: Mask) -> np.ndarray:
    """Whole months. One that `as_of` cuts short does not count, since its defaults are not all in."""
    assert target.window
    first_unknown = (np.datetime64(target.as_of) + 1).astype("datetime64[M]")
    month_starts = (first_unknown + np.arange(-target.window, 1)).astype("datetime64[D]")
    follow_up = np.full(len(is_waiting), NEVER, np.int16)
    follow_up[is_waiting] = target.window - np.searchsorted(month_starts, windows.days[1][is_waiting], side="right")
    return follow_up


def default_ages(lines: RawLines, windows: Windows, is_event: Mask, used: Mask, follow_up: np.ndarray) -> np.ndarray:
    """The calendar months to each default that is seen. `is_event` is known only where the window is closed."""
    target, date = lines.plan.config.target, lines.plan.config.date
    assert target and target.column and target.defaulted and target.window and date
    lines = replace(lines, frame=lines.frame.select(target.column, target.defaulted))
    if windows.open.any():  # whose outcomes may be anything
        is_event = is_event | lines.plan.decoder.decode(replace(lines, lenient=True), None).outcome
    chosen = used & (is_event | lines.frame[target.defaulted].is_not_null().to_numpy())
    lines, is_event, is_closed = lines.only(chosen), is_event[chosen], windows.closed[chosen]
    earliest, opened = (days[chosen] for days in windows.days)
    _, defaulted = lines.days(target.defaulted)
    is_dated = ~np.isnat(defaulted)
    months = (defaulted.astype("datetime64[M]") - opened.astype("datetime64[M]")).astype(np.int64)
    age = np.where(is_dated, np.maximum(months, 0), NEVER)

    outcome, window = quoted(target.column), plural(target.window, "month")
    faults = [
        (defaulted < earliest, f"is before the row's {quoted(date.column)}. Correct it, or blank it if it means none."),
        (is_event & ~is_dated, f"is blank, though {outcome} says that the row defaulted. Give the date."),
        (
            is_closed & is_event & (age > target.window),
            f"is past the window of {window}, though {outcome} counts it. Correct the one, or target.window.",
        ),
        (
            is_closed & ~is_event & is_dated & (age < target.window),
            f"is within the window of {window}, though {outcome} counts no default. Correct or blank it.",
        ),
    ]
    for is_wrong, problem in faults:
        lines.refuse(target.defaulted, is_wrong, problem)
    is_seen = np.where(is_closed, is_event, age <= follow_up[chosen])
    ages = np.full(len(chosen), NEVER, np.int16)
    ages[chosen] = np.where(is_seen, age, NEVER)
    return ages
