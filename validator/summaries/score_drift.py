"""The score's distribution in a sample against that in development, on the development deciles."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.reshape import concat
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.values import WeightedValues, sort_together
from validator.engines.passes import ChangedPasses
from validator.errors import Undefined
from validator.stats.stability import Divergence, divergence
from validator.summaries.base import Gathering, summary
from validator.summaries.design_effects import design_effects
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import headcounts_in_cells
from validator.summaries.regression import scored_passes
from validator.summaries.scores import score_tally, scores_without_outcome
from validator.summaries.totals import sample_totals


@dataclass(frozen=True)
class ScoreDrift:
    """The bins are safest first, with any small ones joined. The index is that of the bins before."""

    edges: Floats  # the risk at which each bin ends; infinite for the last
    development_counts: Floats
    counts: Floats
    index: Divergence


@summary("deciding")
def score_drift(gathering: Gathering, sample: str) -> ScoreDrift:
    development = gathering.gathered.development
    if development is None:
        raise Undefined("there is no development sample")
    edges = gathering.need(_development_edges, development)
    before, now = gathering.need(_score_bins, development), gathering.need(_score_bins, sample)
    index = divergence(before.counts, now.counts, (before.effective_size, now.effective_size))
    starts = sorted(set(before.starts) & set(now.starts))
    last_bins = np.array([*starts[1:], len(now.counts)]) - 1
    if gathering.config.privacy.least_rows > 1:  # a decile may be one row's own score
        edges = np.array([float(f"{edge:.4g}") for edge in edges])
    return ScoreDrift(
        edges=np.r_[edges, np.inf][last_bins],
        development_counts=np.add.reduceat(before.counts, starts),
        counts=np.add.reduceat(now.counts, starts),
        index=index.regrouped(rules.places_of(starts, len(now.counts)), len(starts)),
    )


@summary("once")
def _development_edges(gathering: Gathering, development: str) -> Floats:
    try:
        parts = [part for part in _population(gathering, development) if len(part)]
    except Undefined as reason:
        raise Undefined(f"in {development}, {reason}") from None
    scores = parts[0] if len(parts) == 1 else sort_together(parts)
    edges = np.unique(scores.quantiles(10)[1:-1])
    # One value holds nine tenths: it gets a bin of its own, so that a move either way shows.
    return np.r_[np.nextafter(edges, -np.inf), edges] if len(edges) == 1 else edges


@dataclass(frozen=True)
class _ScoreBins:
    counts: Floats
    starts: list[int]  # where each group of bins that is large enough to publish begins
    effective_size: float


@summary()
def _score_bins(gathering: Gathering, sample: str) -> _ScoreBins:
    edges = gathering.need(_development_edges, sample)
    counts = np.sum([part.between(part.cut_at(edges)) for part in _population(gathering, sample)], axis=0)

    def bins_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        return {"score": Labels.numbered(np.searchsorted(edges, rows.score), len(counts))}

    passes = ChangedPasses(scored_passes(gathering), _with_everyone, lambda rows, _: rows)
    headcounts = headcounts_in_cells(gathering, passes, sample, bins_of, {"score": counts})["score"]
    starts = rules.neighbours_to_join(headcounts, gathering.config.privacy.least_rows)
    size = gathering.need(sample_totals, sample).counts.effective_n / gathering.need(design_effects, sample).size
    return _ScoreBins(counts, starts, float(size))


def _population(gathering: Gathering, sample: str) -> list[WeightedValues]:
    return [gathering.need(score_tally, sample).pooled, gathering.need(scores_without_outcome, sample)]


def _with_everyone(batch: Batch, _: str) -> Batch:
    if batch.population_only is None:
        return batch
    parts = [replace(rows, outcome=None) for rows in (batch.rows, batch.population_only)]
    return replace(batch, rows=concat(parts))
