"""Which lines belong to each sample, and which of those have had their whole outcome window."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from validator.batches.rows import BETWEEN_SAMPLES, Labels
from validator.config.book import Range
from validator.outcomes.decoding import Mask
from validator.sources.lines import RawLines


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
