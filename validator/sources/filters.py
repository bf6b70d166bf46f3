"""Which lines belong to each sample, which have had their whole outcome window, and when in it they defaulted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from validator.batches.rows import BETWEEN_SAMPLES, NEVER, Labels
from validator.config.book import Range
from validator.config.spelling import quoted
from validator.outcomes.decoding import Mask
from validator.sources.lines import RawLines
from validator.text import plural


def sample_masks(lines: RawLines) -> dict[str, Mask]:
    plan = lines.plan
    values_of = cache(lines.values)

    def matches(column: str, asked: Sequence[str]) -> Mask:
        codes, values = values_of(column)
        keys = {plan.key(column, value) for value in asked}
        return np.array([bool(keys & value.keys) for value in values], bool).take(codes)

    masks = {}
    for name in plan.samples:
        sample = plan.config.samples[name]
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


def windows_of(lines: RawLines) -> Windows | None:
    """None where no window is declared. A date that is only a month counts from the month's end."""
    config = lines.plan.config
    if not (config.target and config.target.last_closed_day and config.date):
        return None
    first, last = lines.days(config.date.column)
    limit = np.datetime64(config.target.last_closed_day)
    past_as_of = int(np.count_nonzero(first > np.datetime64(config.target.as_of)))
    return Windows(last <= limit, last > limit, np.isnat(last), past_as_of)


def default_timing(lines: RawLines, is_event: Mask, closed: Mask, waiting: Mask) -> dict[str, np.ndarray]:
    """`default_age` and `follow_up`, as `Rows` holds them, for the usable lines whose windows are closed or open.

    A month that `as_of` cuts short counts toward no open window, since its defaults are not all in.
    """
    target, date = lines.plan.config.target, lines.plan.config.date
    assert target and target.window and date
    ages, follow_up = np.full((2, len(lines)), NEVER, np.int16)
    timing = {"default_age": ages, "follow_up": follow_up}
    if not target.defaulted:  # a panel's are filled in by its engine
        return timing
    used = closed | waiting
    lines, is_event, is_open = lines.only(used), is_event[used], waiting[used]
    earliest, opened = lines.days(date.column)
    _, defaulted = lines.days(target.defaulted)
    is_dated = ~np.isnat(defaulted)
    age = np.where(is_dated, np.maximum(_months_between(opened, defaulted), 0), NEVER)
    if is_open.any():  # whose outcomes are not read, and may be anything
        is_event[is_open] = lines.plan.decoder.decode(replace(lines.only(is_open), lenient=True), None).outcome

    outcome, window = quoted(str(target.column)), plural(target.window, "month")
    faults = [
        (defaulted < earliest, f"is before the row's {quoted(date.column)}. Correct it, or blank it if it means none."),
        (is_event & ~is_dated, f"is blank, though {outcome} says that the row defaulted. Give the date."),
        (
            ~is_open & is_event & (age > target.window),
            f"is past the window of {window}, though {outcome} counts it. Correct the one, or target.window.",
        ),
        (
            ~is_open & ~is_event & is_dated & (age < target.window),
            f"is within the window of {window}, though {outcome} counts no default. Correct or blank it.",
        ),
    ]
    for is_wrong, problem in faults:
        lines.refuse(target.defaulted, is_wrong, problem)

    whole_months = _months_between(opened, np.datetime64(target.as_of) + 1) - 1
    followed = np.where(is_open, np.clip(whole_months, NEVER, target.window), NEVER)
    follow_up[used] = followed
    ages[used] = np.where(np.where(is_open, age <= followed, is_event), age, NEVER)
    return timing


def _months_between(first: np.ndarray, last: np.ndarray | np.datetime64) -> np.ndarray:
    """Calendar months."""
    return (last.astype("datetime64[M]") - first.astype("datetime64[M]")).astype(np.int64)
