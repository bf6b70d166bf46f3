"""The score and its challengers on the rows that have them all: their paired measures, and the rows that they swap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from validator.batches.reshape import first_rows, take, variance_weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.engines.passes import ChangedPasses, merge, over_rows
from validator.errors import Undefined
from validator.outcomes.continuous import ConcordanceInfluence
from validator.outcomes.kinds import ScoreTally
from validator.outcomes.tally import AucInfluence, Tally
from validator.stats.discrimination import Auc, Difference
from validator.stats.sums import ClassCounts, Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in, size_groups, summands_of_means
from validator.summaries.census import has_repeats
from validator.summaries.cuts import ScoreCuts, choose_cuts, given_cutoffs, score_cuts
from validator.summaries.follow_up import measured_passes
from validator.summaries.scores import score_tally

SCORES_AT_ONCE = 4_000_000  # of all the models that one pass tallies
SHARES_AT_ONCE = 1_000_000  # of all the models, in one block of rows


@dataclass(frozen=True)
class Covariances(Sums):
    """Between the models' values of one measure."""

    by_row: Floats
    by_borrower: Floats  # zero where no borrower repeats


@dataclass(frozen=True)
class PairedMeasure:
    values: Floats  # for each model
    covariances: Covariances

    def difference(self, first: int, second: int) -> Difference:
        """The first model's value less the second's. Clustering never makes it surer."""
        variances = [
            matrix[first, first] + matrix[second, second] - 2 * matrix[first, second]
            for matrix in (self.covariances.by_row, self.covariances.by_borrower)
        ]
        return Difference(float(self.values[first] - self.values[second]), float(np.max(variances)))


@dataclass(frozen=True)
class ModelComparison:
    """The first model is the score under review."""

    scales: Sequence[ScoreScale]
    aucs: Sequence[Auc]
    cuts: Sequence[ScoreCuts]  # for each model's curve; none where a curve would tell of the few rows left out
    curves: Sequence[Tally]  # each model's events, which are known only at its cuts; none for other outcomes
    auc: PairedMeasure
    brier: PairedMeasure  # the mean squared error; NaN for a model that predicts no value


@summary()
def model_comparison(gathering: Gathering, sample: str) -> ModelComparison | None:
    if not gathering.config.challenger:
        return None
    scales = [gathering.need(score_tally, sample).scale, *map(ScoreScale, gathering.config.challenger)]
    aucs: list[Auc] = []
    influences = []
    errors, cuts, curves = [], [], []
    for model, tally in enumerate(_tallies(gathering, sample, scales)):
        try:
            aucs.append(tally.ranking())
        except Undefined:
            raise Undefined("the observations that every model scores all have the same outcome") from None
        influences.append(tally.auc_influence())
        errors.append(tally.mean_squared_error())
        if model == 0:
            may_cut = not _tells_of_few(gathering, sample, tally)
        if may_cut:
            own = _cuts(gathering, sample, model, tally)
            # A challenger is only ever read at its cuts, so its scores can go.
            cuts.append(replace(own, scores=own.scores.lowered_to(own.risks)) if model else own)
            if isinstance(tally, Tally):
                curves.append(
                    Tally(tally.events.lowered_to(own.risks), tally.others.lowered_to(own.risks), tally.scale)
                )
    # The whole sample's squared errors, less those of the common rows, would be the few others' own.
    briers = np.array(errors) if may_cut else np.full(len(errors), np.nan)
    merged = _covariances(gathering, sample, scales, influences, briers, aucs[0].n)
    return ModelComparison(
        scales,
        aucs,
        cuts,
        curves,
        PairedMeasure(np.array([auc.value for auc in aucs]), merged["auc"]),
        PairedMeasure(briers, merged["brier"]),
    )


def _covariances(
    gathering: Gathering,
    sample: str,
    scales: Sequence[ScoreScale],
    influences: Sequence[AucInfluence | ConcordanceInfluence],
    briers: Floats,
    n: float,
) -> dict[str, Covariances]:
    """Of the models' AUCs and of their squared errors, from each row's share in the error of each."""
    sampling, clustered = gathering.sampling, has_repeats(gathering, sample)

    def of_block(rows: Rows) -> dict[str, Covariances]:
        rows, scores = _common_rows(rows)
        auc_shares, brier_shares = np.zeros((2, len(scores), len(rows)))
        for model, score in enumerate(scores):
            auc_shares[model] = influences[model].of(score, rows.outcome)
            if scales[model].has_prediction:
                squared_error = (rows.outcome - scales[model].prediction(score)) ** 2
                brier_shares[model] = (squared_error - briers[model]) / n
        weights = variance_weights_of(rows, sampling)
        corrected_weights = weights * influences[0].correction(rows.outcome)

        def covariances(shares: Floats) -> Covariances:
            by_row = (shares * corrected_weights).dot(shares.T)
            if not (clustered and len(rows)):
                return Covariances(by_row, np.zeros_like(by_row))
            of_borrowers = np.add.reduceat(shares * np.sqrt(weights), first_rows(rows), axis=1)
            return Covariances(by_row, of_borrowers @ of_borrowers.T)

        return {"auc": covariances(auc_shares), "brier": covariances(brier_shares)}

    def task(rows: Rows) -> dict[str, Covariances]:
        count = 1 + len(rows) * len(scales) // SHARES_AT_ONCE
        if clustered or count == 1:  # a borrower's rows must stay together
            return of_block(rows)
        return reduce(merge, (of_block(take(rows, block)) for block in np.array_split(np.arange(len(rows)), count)))

    return over_rows(measured_passes(gathering), sample, task, clustered)


def _tallies(gathering: Gathering, sample: str, scales: Sequence[ScoreScale]) -> Iterator[ScoreTally]:
    """Each model's in turn. A pass gathers only a few, so that memory does not grow with their number."""
    kind, sampling = gathering.kind, gathering.sampling
    at_once = max(2, SCORES_AT_ONCE // max(1, len(gathering.need(score_tally, sample).pooled)))

    def task(models: range, batch: Batch) -> dict[int, object]:
        rows, scores = _common_rows(batch.rows)
        return {model: kind.collect(replace(rows, score=scores[model]), None, sampling) for model in models}

    for first in range(0, len(scales), at_once):
        models = range(len(scales))[first : first + at_once]
        collectors = measured_passes(gathering).run(partial(task, models), sample)
        for model in models:
            yield kind.tally(collectors.pop(model), scales[model])


def _tells_of_few(gathering: Gathering, sample: str, tally: ScoreTally) -> bool:
    """Whether only a few rows lack some model's score, so that a curve without them would tell of them."""
    if tally.pooled.total == gathering.need(score_cuts, sample).scores.total:
        return False
    passes, summands_of = measured_passes(gathering), summands_of_means(gathering)
    sizes = size_groups(gathering, passes, sample, lambda rows: {"": _scored_by_all(rows)}, summands_of=summands_of)[""]
    return "no" in sizes and sizes["no"].is_small


def _cuts(gathering: Gathering, sample: str, model: int, tally: ScoreTally) -> ScoreCuts:
    """Every model is cut at the depths of the sample's own grid, as a challenger may rank just as the score does."""
    grid = gathering.need(score_cuts, sample)
    scores = tally.pooled
    common = ChangedPasses.of_rows(measured_passes(gathering), lambda rows, _: _common_rows(rows)[0])
    shares_below = grid.passed(grid.risks) / grid.scores.total
    wanted = scores.ranked(np.round(shares_below * scores.total / scores.unit))
    return choose_cuts(gathering, common, sample, scores, wanted.tolist(), lambda rows: _scores(rows)[model])


def lacks_a_score(rows: Rows) -> np.ndarray:
    """Whether some challenger has not scored the row."""
    return reduce(np.logical_or, map(np.isnan, rows.challengers.values()))


def _scored_by_all(rows: Rows) -> Labels:
    return Labels(lacks_a_score(rows).view(np.uint8), ("yes", "no"))


def _scores(rows: Rows) -> list[Floats]:
    assert rows.score is not None
    return [rows.score, *rows.challengers.values()]


def _common_rows(rows: Rows) -> tuple[Rows, list[Floats]]:
    """The rows that every model has scored, and each model's scores."""
    missing = lacks_a_score(rows)
    if missing.any():
        rows = take(rows, np.flatnonzero(~missing))
    return rows, _scores(rows)


# A row's cell. The last takes the rows that some model has not scored.
BOTH_APPROVE, SWAPPED_OUT, SWAPPED_IN, BOTH_DECLINE, UNSCORED = range(5)


@dataclass(frozen=True)
class SwapSets:
    cutoff: float  # the score's, as a risk
    counts: dict[str, ClassCounts | None]  # by challenger, in those cells. None where one would be small.


@summary("deciding")
def swap_sets(gathering: Gathering, sample: str) -> SwapSets:
    """At the config's first cut-off."""
    comparison = gathering.need(model_comparison, sample)
    if not (comparison and comparison.cuts):
        raise Undefined("a few rows lack a challenger's score, and the swap set would identify them")
    tally = gathering.need(score_tally, sample)
    own_cuts, *other_cuts = comparison.cuts
    cutoff = own_cuts.moved(given_cutoffs(gathering.config, tally.scale, tally.pooled)[0])
    approved = own_cuts.passed(np.array([cutoff])).item()
    names = [challenger.column for challenger in gathering.config.challenger]
    cutoffs = {name: cuts.passing(approved) for name, cuts in zip(names, other_cuts, strict=True)}
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        unscored = lacks_a_score(rows)
        declined = 2 * (rows.score >= cutoff)
        return {
            name: Labels.numbered(
                np.where(unscored, UNSCORED, declined + (rows.challengers[name] >= risk)), UNSCORED + 1
            )
            for name, risk in cutoffs.items()
        }

    def task(batch: Batch) -> dict[str, ClassCounts]:
        return {name: sum_by_label(batch.rows, cells, sampling) for name, cells in cells_of(batch.rows).items()}

    counts = gathering.passes.run(task, sample)
    cells = cells_in(gathering, gathering.passes, sample, cells_of, {name: counts[name].n for name in names})
    return SwapSets(cutoff, {name: None if cells[name].any_is_small else counts[name][:UNSCORED] for name in names})
