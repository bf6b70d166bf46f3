"""Raw lines to a batch for each sample: outcomes are decoded, higher is riskier, and what is left out is counted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from validator.batches.cohorts import IMPAIRED, history_name, set_aside_name
from validator.batches.reshape import concat, take
from validator.batches.rows import MISSING, NEVER, Batch, Floats, Labels, Rows
from validator.config.roles import ROLES
from validator.outcomes.decoding import MISSING_OUTCOME, OPEN_WINDOW, OPEN_WORKOUT, DecodedLines, Mask
from validator.outcomes.kinds import kind_of
from validator.sources.columns import (
    challenger_scores,
    is_in_stage_3,
    merged_labels,
    read_borrowers,
    read_column,
    read_scores,
    read_term_structure,
    score_lines,
    without_notes,
)
from validator.sources.filters import Windows, default_ages, follow_up_of, matching, membership_of, windows_of
from validator.sources.lines import Plan, RawLines
from validator.sources.panel import account_months, is_flagged, is_placed, months_of, outside_cohort
from validator.sources.summary_rows import refuse_subtotals


def normalise(raw: pl.DataFrame, plan: Plan) -> dict[str, Batch]:
    """`raw` has the columns that the config names, under those names. Raises CellError. It keeps no state."""
    lines = RawLines.of(raw, plan)
    masks = matching(lines, {name: plan.config.samples[name] for name in plan.samples})
    membership = membership_of(masks)
    batches = {}
    history = None
    if plan.config.is_panel and any(map(plan.config.reads_outcomes, masks)):
        history = account_months(lines, _any(len(lines), masks))
        batches[history_name(plan.samples[0])] = Batch(take(history, is_placed(history)), rows_read=0)
    for name, mask in masks.items():
        batches[name] = _cohort(
            lines.only(mask), name, membership and membership.at(mask), history and take(history, mask)
        )
        if history and plan.config.reads_outcomes(name) and (set_aside := batches[name].set_aside):
            batches[set_aside_name(name)] = Batch(set_aside, rows_read=0)
            batches[name] = replace(batches[name], set_aside=None)
    return batches


def _cohort(lines: RawLines, sample: str, membership: Labels | None, history: Rows | None) -> Batch:
    """The lines that can start an outcome window. The others are counted, and their scores and inputs are not read."""
    config = lines.plan.config
    lenient = replace(lines, lenient=True)
    reasons = {}
    if history and config.target:
        reasons = outside_cohort(history, config.target, snapshots_only=config.reads_outcomes(sample))
    if config.stage:
        reasons[IMPAIRED] = is_in_stage_3(lenient, config.stage.column)
    excluded = matching(lenient, config.excluded)
    set_aside = _set_aside(lenient, sample, excluded, outside=_any(len(lines), reasons)) if excluded else None
    reasons |= excluded
    if not reasons:
        return _batch(lines, sample, membership)
    starts, left_out, weights = _exclude(len(lines), reasons, lines.plan.decoder.sizes(lenient, _weights(lenient)))
    batch = _batch(lines.only(starts), sample, membership and membership.at(starts))
    return replace(
        batch,
        rows_read=len(lines),
        excluded_rows=left_out + batch.excluded_rows,
        excluded_weight={**weights, **batch.excluded_weight},
        set_aside=set_aside,
    )


def _set_aside(lines: RawLines, sample: str, excluded: Mapping[str, Mask], outside: Mask) -> Rows:
    """The excluded lines, with whatever outcome and score can be read of them."""
    config = lines.plan.config
    chosen = _any(len(lines), excluded) & ~outside
    reason = np.argmax([mask[chosen] for mask in excluded.values()], axis=0).astype(np.uint8)
    lines = lines.only(chosen)
    *_, observed = _observed(lines, sample)
    decoded = _decode(lines, observed)
    score = np.full(len(lines), np.nan)
    if config.score and config.score.column:
        score, _ = read_scores(lines, config.score.tested, "score")
    rows = Rows(
        len(lines),
        outcome=decoded.outcome,
        score=score,
        weight=decoded.weight,
        borrower=read_borrowers(lines, config.id) if config.id else None,
        month=months_of(lines) if config.is_panel else None,
        exclusion=reason,
        has_outcome=observed & ~_any(len(lines), decoded.excluded),
    )
    return lines.plan.decoder.expand(rows if rows.weight is None else take(rows, rows.weight > 0))


def _observed(lines: RawLines, sample: str) -> tuple[Windows | None, Mask | None, Mask]:
    """Any outcome windows, any open workouts, and the lines whose outcomes are read."""
    config = lines.plan.config
    windows = windows_of(lines) if config.reads_outcomes(sample) else None
    observed = windows.closed if windows else np.full(len(lines), config.reads_outcomes(sample))
    if not (config.target and config.target.open and config.reads_outcomes(sample)):
        return windows, None, observed
    is_open = observed & is_flagged(lines, config.target, "open")
    return windows, is_open, observed & ~is_open


def _batch(lines: RawLines, sample: str, membership: Labels | None) -> Batch:
    config = lines.plan.config
    decoder = lines.plan.decoder
    windows, is_open, observed = _observed(lines, sample)
    decoded = _decode(lines, observed)

    unscored: dict[str, Mask] = {}
    score = final_score = term_structure = None
    if config.score and config.score.column:
        score, coded = read_scores(lines, config.score.tested, "score")
        if config.score.best_estimate:  # a line needs both
            final_score, is_code = read_scores(lines, config.score, "score")
            score, coded = np.where(np.isnan(final_score), np.nan, score), coded | is_code
        unscored = {"missing score": np.isnan(score) & ~coded, "no-score code": coded}
        if config.horizons:
            term_structure = read_term_structure(lines, config.score, score)
            unscored["missing score"] = np.isnan(term_structure.sum(axis=1)) & ~coded
    scored = score_lines(lines, score) if config.model.opened else None
    if scored is not None and score is None:
        score = scored.model_score
        assert score is not None
        unscored = {"missing score": np.isnan(score)}
    weightless: dict[str, Mask] = {}
    if decoded.weight is not None:
        weightless = {"missing weight": np.isnan(decoded.weight), "zero weight": decoded.weight == 0}
    if decoded.counts:
        refuse_subtotals(lines.only(observed), decoded.counts, None if score is None else score[observed])

    reasons = {**decoded.excluded, **unscored, **weightless}
    if windows:  # last, so that a fault in a line is counted as one even while its window is open
        reasons |= {"missing date": windows.undated, OPEN_WINDOW: windows.open}
    if is_open is not None:
        reasons[OPEN_WORKOUT] = is_open
    usable, excluded_rows, excluded_weight = _exclude(len(lines), reasons, decoded.weight)
    usable &= observed
    already_read = {
        "outcome": decoded.outcome,
        "score": score,
        "final_score": final_score,
        "term_structure": term_structure,
        "weight": decoded.weight,
        "membership": membership,
        "is_open": is_open,
    }
    if windows and config.target and config.target.defaulted:
        is_waiting = windows.open & ~_any(len(lines), unscored | weightless)
        follow_up = already_read["follow_up"] = follow_up_of(config.target, windows, is_waiting)
        already_read["default_age"] = default_ages(lines, windows, decoded.outcome, usable | is_waiting, follow_up)
    every_line = None
    if scored is not None:
        already_read |= {"inputs": scored.inputs, "model_score": scored.model_score}
        every_line = without_notes(scored)
    rows = _rows(lines, usable, already_read)
    past_as_of = windows.past_as_of if windows else 0
    batch = Batch(
        decoder.expand(rows), len(lines), excluded_rows, excluded_weight, every_line=every_line, past_as_of=past_as_of
    )
    if usable.all():
        return batch

    blank = decoded.excluded.get(MISSING_OUTCOME, np.zeros(len(lines), bool))
    no_score = _any(len(lines), unscored)
    others = ~usable & ~_any(len(lines), weightless) & ~(blank & no_score)  # a line with neither may be a mere note
    return replace(
        batch,
        population_only=_population_only(lines, others, blank | no_score, already_read | {"outcome": None}),
        blank_outcomes=_blank_outcomes(lines, blank, decoded.weight),
    )


def _decode(lines: RawLines, observed: Mask) -> DecodedLines:
    """Only the `observed` lines' outcomes are read, so the others' cells may hold anything. `counts` are theirs too."""
    decoder = lines.plan.decoder
    weight = _weights(lines)
    if observed.all() and len(lines):
        return decoder.decode(lines, weight)
    sizes = decoder.sizes(lines, weight)
    if not observed.any():
        return DecodedLines(np.zeros(len(lines), kind_of(lines.plan.config).dtype), sizes)
    decoded = decoder.decode(lines.only(observed), None if weight is None else weight[observed])

    def spread(values: np.ndarray) -> np.ndarray:
        of_all = np.zeros(len(lines), values.dtype)
        of_all[observed] = values
        return of_all

    excluded = {reason: spread(applies) for reason, applies in decoded.excluded.items()}
    return DecodedLines(spread(decoded.outcome), sizes, excluded, decoded.counts)


def _any(size: int, reasons: Mapping[str, Mask]) -> Mask:
    return np.logical_or.reduce([np.zeros(size, bool), *reasons.values()])


def _population_only(lines: RawLines, keep: Mask, faulty: Mask, already_read: Mapping[str, Any]) -> Rows | None:
    """A line that is left out for one fault is not refused for another."""
    parts = [(lines, keep & ~faulty), (replace(lines, lenient=True), keep & faulty)]
    rows = [_rows(part, chosen, already_read) for part, chosen in parts if chosen.any()]
    return concat(rows) if rows else None


def _blank_outcomes(lines: RawLines, blank: Mask, weight: Floats | None) -> Rows | None:
    date = lines.plan.config.date
    if not (date and blank.any()):
        return None
    period = merged_labels(*replace(lines.only(blank), lenient=True).periods(date.column, date.period))
    return Rows(len(period.codes), weight=None if weight is None else np.nan_to_num(weight[blank]), period=period)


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
    """The lines to keep. Their other columns are read only now, and only for these lines."""
    known = Rows(len(lines), **already_read)
    known = known if keep.all() else take(known, keep)
    fields: dict[str, Any] = {name: getattr(known, name) for name in already_read}
    lines = lines.only(keep)
    for role in ROLES:
        if role.field in already_read:
            continue
        named = role.settings(lines.plan.config)
        columns = {
            column: challenger_scores(lines, own)
            if getattr(own, "file", None)
            else read_column(lines, role, column, own)
            for column, own in named.items()
        }
        fields[role.field] = columns if role.many else next(iter(columns.values()), None)
    if lines.plan.config.is_panel:  # the engine fills in all but the month, once it has each account's months together
        fields |= {"month": months_of(lines), "destination": Labels(np.zeros(len(lines), np.uint8), (MISSING,))}
        fields |= dict.fromkeys(("default_age", "follow_up"), np.full(len(lines), NEVER, np.int16))
    if model := lines.plan.config.model.opened:
        fields["features"] |= model.binned_features(known.inputs)
    return Rows(size=len(lines), **fields)
