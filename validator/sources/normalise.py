"""Raw lines to a batch for each sample: outcomes are decoded, higher is riskier, and what is left out is counted."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from validator.batches.rows import Batch, Floats, Rows
from validator.config.roles import ROLES
from validator.outcomes.decoding import Mask
from validator.sources.columns import read_column, read_scores
from validator.sources.lines import RawLines
from validator.sources.plan import Plan
from validator.sources.summary_rows import refuse_subtotals


def normalise(raw: pl.DataFrame, plan: Plan) -> dict[str, Batch]:
    """`raw` has the columns that the config names, under those names. Raises CellError. It keeps no state."""
    lines = RawLines.of(raw, plan)
    return {name: _batch(lines.only(mask)) for name, mask in lines.samples().items()}


def _batch(lines: RawLines) -> Batch:
    config = lines.plan.config
    decoder = lines.plan.decoder
    decoded = decoder.decode(lines, _weights(lines))

    unfit: dict[str, Mask] = {}  # the lines that are of no use whatever their outcome, by reason
    score = None
    if config.score:
        score, coded = read_scores(lines, config.score, "score")
        unfit["missing score"] = np.isnan(score) & ~coded
        unfit["no-score code"] = coded
    if decoded.weight is not None:
        unfit["missing weight"] = np.isnan(decoded.weight)
        unfit["zero weight"] = decoded.weight == 0
    if decoded.counts:
        refuse_subtotals(lines, decoded.counts, score)

    usable, excluded_rows, excluded_weight = _exclude(len(lines), {**decoded.excluded, **unfit}, decoded.weight)
    already_read = {"outcome": decoded.outcome, "score": score, "weight": decoded.weight}
    rows = decoder.expand(_rows(lines, usable, already_read))

    without_outcome = None
    if decoded.in_population is not None and decoded.in_population.any():
        counted = decoded.in_population & ~np.logical_or.reduce(list(unfit.values()))
        without_outcome = _rows(lines, counted, already_read) if counted.any() else None
    return Batch(rows, len(lines), excluded_rows, excluded_weight, without_outcome)


def _weights(lines: RawLines) -> Floats | None:
    setting = lines.plan.config.weight
    if setting is None:
        return None
    weight = lines.numbers(setting.column)
    lines.refuse(setting.column, weight < 0, "is a negative weight. Correct it, or remove the row.")
    return weight


def _exclude(
    size: int, reasons: Mapping[str, Mask], weight: Floats | None
) -> tuple[Mask, Counter[str], dict[str, float]]:
    """The usable lines, and the count and the weight of the others, each under the first reason that applies."""
    usable = np.ones(size, bool)
    counts = Counter[str]()
    weights = {}
    for reason, applies in reasons.items():
        excluded = applies & usable
        if excluded.any():
            counts[reason] = int(excluded.sum())
            weights[reason] = float(counts[reason] if weight is None else np.nansum(weight[excluded]))
            usable &= ~applies
    return usable, counts, weights


def _rows(lines: RawLines, keep: Mask, already_read: Mapping[str, Any]) -> Rows:
    """The lines to keep. Their other columns are read only now, so that a line left out is not refused for them."""
    kept = slice(None) if keep.all() else keep
    fields: dict[str, Any] = {name: values[kept] for name, values in already_read.items() if values is not None}
    lines = lines.only(keep)
    for role in ROLES:
        if role.field in already_read:
            continue
        named = role.settings(lines.plan.config)
        columns = {column: read_column(lines, role, column, settings) for column, settings in named.items()}
        fields[role.field] = columns if role.many else next(iter(columns.values()), None)
    return Rows(size=len(lines), **fields)
