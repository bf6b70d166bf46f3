"""A scorecard's points by characteristic: their mean in each sample, and how much each still tells of the outcome."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import population, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.engines.passes import ChangedPasses
from validator.errors import Undefined
from validator.models.given.model import model_of
from validator.models.regression.design import Design, Term
from validator.models.regression.fitter import Fitter
from validator.models.scorecard.card import Scorecard
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.features import feature_bins


@dataclass(frozen=True)
class PointSlopes:
    """From a logistic regression of the outcome on each characteristic's points, turned so that higher is riskier."""

    names: list[str]
    slopes: Floats  # log-odds for one point
    covariance: Floats


def _card(gathering: Gathering) -> Scorecard:
    card = model_of(gathering.config).card
    assert card is not None
    return card


@summary()
def mean_points(gathering: Gathering, sample: str) -> dict[str, float]:
    """Over the rows that the card can score, with an outcome or without."""
    card = _card(gathering)

    def task(batch: Batch) -> Floats:
        rows = population(batch)
        assert rows.model_score is not None
        scored = ~np.isnan(rows.model_score)
        weights = weights_of(rows)[scored]
        return np.array([weights.sum(), *(points[scored] @ weights for points in card.points(rows.inputs).values())])

    weight, *totals = gathering.unscored.run(task, sample)
    if not weight:
        raise Undefined("the scorecard can score no row")
    return {name: float(total / weight) for name, total in zip(card.characteristics, totals, strict=True)}


@summary("deciding")
def point_slopes(gathering: Gathering, sample: str) -> PointSlopes:
    card, sign = _card(gathering), model_of(gathering.config).own_scale.sign
    means, features = gathering.need(mean_points, sample), gathering.need(feature_bins, sample)
    terms: list[Term] = []
    for name, characteristic in card.characteristics.items():
        spread = float(np.ptp(characteristic.points[:-1]))
        # A coefficient tells of the rows behind it, so the characteristic must part two groups that are published.
        if spread and np.count_nonzero(features[name].outcomes.n) > 1:
            terms.append(Term(name, len(terms) + 1, centre=means[name], scale=sign * spread / 3))

    def with_points(rows: Rows, _: str) -> Rows:
        return Rows(
            len(rows), rows.outcome, weight=rows.weight, borrower=rows.borrower, features=card.points(rows.inputs)
        )

    passes = ChangedPasses.of_rows(gathering.unscored, with_points)
    fitter = Fitter(passes, sample, Design(terms, {}), gathering.sampling, has_repeats(gathering, sample))
    moments = fitter.moments()
    aliased = moments.aliased()
    columns = [column for column in range(len(terms) + 1) if column not in aliased]
    (fit,) = fitter.fit([(columns, moments.start(columns))])
    if fit.ending != "converged" or len(columns) < 3:
        raise Undefined("the characteristics' parts in the outcome cannot be told apart")
    covariance = fitter.covariance(columns, fit)
    kept = [terms[column - 1] for column in columns[1:]]
    scales = np.abs([term.scale for term in kept])
    return PointSlopes(
        [term.feature for term in kept], fit.beta[1:] / scales, covariance[1:, 1:] / np.outer(scales, scales)
    )
