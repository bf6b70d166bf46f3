"""The rows that the config excludes, by reason: their outcomes and their estimates, where they have any."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.reshape import no_rows, weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.engines.passes import passes_over
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in

ANY_NUMBER = 10**9  # of one borrower's rows, as no census counts those that are excluded


@dataclass(frozen=True)
class ExclusionSums(Sums):
    """For each reason. A sum that would tell of a few borrowers is NaN."""

    n: Floats
    observed: Floats  # those with an outcome
    outcomes: Floats  # their events, or the sum of their realised values
    scored: Floats  # those with a prediction
    predicted: Floats


@summary()
def exclusion_sums(gathering: Gathering, sample: str) -> ExclusionSums:
    config, scale = gathering.config, score_scale(gathering.config)
    reasons, sum_by_label, is_continuous = (
        len(config.exclusions),
        gathering.kind.sum_by_label,
        config.model_type.is_continuous,
    )

    def cells_of(rows: Rows) -> dict[str, Labels]:
        """Four for each reason: rows with or without an outcome, and with or without a score."""
        assert rows.exclusion is not None and rows.has_outcome is not None and rows.score is not None
        kinds = 2 * rows.has_outcome + (np.nan_to_num(rows.score) != 0)
        return {"": Labels.numbered(4 * rows.exclusion.astype(np.intp) + kinds, 4 * reasons)}

    def task(batch: Batch) -> ExclusionSums:
        rows = _set_aside(batch)
        assert rows.score is not None and rows.has_outcome is not None
        cells, weights = cells_of(rows)[""], weights_of(rows)
        predicted = scale.prediction(rows.score) if scale.has_prediction else np.full(len(rows), np.nan)
        outcomes = (
            cells.sums(weights * np.nan_to_num(rows.outcome))
            if is_continuous
            else sum_by_label(rows, cells, False).events
        )
        return ExclusionSums(
            n=cells.sums(weights),
            observed=cells.sums(weights * rows.has_outcome),
            outcomes=outcomes * (np.arange(4 * reasons) % 4 > 1),
            scored=cells.sums(weights * np.isfinite(predicted)),
            predicted=cells.sums(weights * np.nan_to_num(predicted)),
        )

    by_cell = gathering.engine.run(task, sample)
    passes = passes_over(gathering.unscored, lambda batch: _blanks_as_zero(_set_aside(batch)))
    most_rows = ANY_NUMBER if config.id else 1
    counts = {"": by_cell.n.reshape(-1, 2, 2)}
    people = cells_in(gathering, passes, sample, cells_of, counts, most_rows, of_means=True)[""]
    sums = by_cell.regrouped(np.arange(4 * reasons) // 4, reasons)
    return replace(
        sums,
        outcomes=np.where([people[reason, 1].are_small for reason in range(reasons)], np.nan, sums.outcomes),
        predicted=np.where([people[reason, :, 1].are_small for reason in range(reasons)], np.nan, sums.predicted),
    )


def _set_aside(batch: Batch) -> Rows:
    if batch.set_aside:
        return batch.set_aside
    none = no_rows(batch.rows)
    return replace(none, score=np.zeros(0), exclusion=np.zeros(0, np.uint8), has_outcome=np.zeros(0, bool))


def _blanks_as_zero(rows: Rows) -> Rows:
    """They add nothing to a sum, and so cannot outweigh it."""
    assert rows.score is not None
    return replace(rows, score=np.nan_to_num(rows.score), outcome=np.nan_to_num(rows.outcome))
