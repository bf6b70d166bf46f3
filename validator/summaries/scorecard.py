"""A scorecard's bins with their shares, drift and outcomes, and its points by characteristic."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import population, weights_of
from validator.batches.rows import OTHER, Batch, Floats, Labels, Rows
from validator.engines.passes import ChangedPasses
from validator.errors import Undefined
from validator.models.design import Design, Term
from validator.models.given.model import model_of
from validator.models.given.scorecard import Characteristic, Scorecard
from validator.models.regression import Fitter
from validator.stats.basics import ratio
from validator.stats.stability import divergence
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.drift import drift_baseline
from validator.summaries.features import BinnedFeature, feature_bins
from validator.summaries.totals import sample_totals


@dataclass(frozen=True)
class CardBins:
    """One characteristic's, in the card's order. A figure that does not exist, or is withheld, is NaN."""

    names: list[str]
    points: Floats
    shares: Floats
    baseline_shares: Floats  # in the reference sample, if that is another
    drift: Floats  # each bin's part in the stability index
    rates: Floats
    withholds_rates: bool


@summary()
def _counts(gathering: Gathering, sample: str) -> dict[str, Floats]:
    """For each characteristic, the weight in each of its `labels`: of all rows, and then of those with an outcome."""
    card = _card(gathering)

    def task(batch: Batch) -> dict[str, Floats]:
        parts = population(batch), batch.rows
        return {
            name: np.array([one.labels(rows.inputs[name]).sums(rows.weight) for rows in parts], float)
            for name, one in card.characteristics.items()
        }

    return gathering.unscored.run(task, sample)


@summary("deciding")
def card_bins(gathering: Gathering, sample: str) -> dict[str, CardBins]:
    model = model_of(gathering.config)
    features = gathering.need(feature_bins, sample) if gathering.need(sample_totals, sample).has_outcomes else {}
    baseline = gathering.need(drift_baseline, sample)
    found = {}
    for name, characteristic in _card(gathering).characteristics.items():
        now, observed = gathering.need(_counts, sample)[name]
        before = drift = rates = np.full(len(now), np.nan)
        if baseline and baseline.sample != sample:
            before, _ = gathering.need(_counts, baseline.sample)[name]
            drift = divergence(before, now, (before.sum(), now.sum())).terms
        if name in features:
            rates = _published_rates(characteristic, features[name], observed, is_binned=name in model.binned)
        # The places after the card's own are for blanks and for values with no bin, which are shown only if they occur.
        shown = np.flatnonzero((np.arange(len(now)) < len(characteristic.bins)) | (now > 0) | (before > 0))
        found[name] = CardBins(
            names=[characteristic.label_names[place] for place in shown],
            points=np.r_[characteristic.points, characteristic.points[characteristic.missing]][shown],
            shares=ratio(now, now.sum())[shown],
            baseline_shares=ratio(before, before.sum())[shown],
            drift=drift[shown],
            rates=rates[shown],
            withholds_rates=name in features and bool(np.isnan(rates[observed > 0]).any()),
        )
    return found


def _published_rates(
    characteristic: Characteristic, feature: BinnedFeature, observed: Floats, is_binned: bool
) -> Floats:
    """A bin's rate is known only if none of its rows is pooled, or the pool less the bin would give the small rest.

    The feature's levels are the card's bins if it `is_binned`, and otherwise the data's own values.
    """
    names = characteristic.label_names
    n, events = np.zeros((2, len(names)))
    for level, counts in feature.levels.items():
        if level == OTHER and not (is_binned and OTHER in names):
            continue
        if is_binned:
            place = names.index(level)
        else:
            (place,) = characteristic.labels(Labels(np.zeros(1, np.uint8), (level,))).codes
        n[place] += counts.n
        events[place] += counts.events
    return np.where(np.isclose(n, observed, rtol=1e-9, atol=0), ratio(events, n), np.nan)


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
        raise Undefined("the characteristics' effects cannot be estimated separately")
    covariance = fitter.covariance(columns, fit)
    kept = [terms[column - 1] for column in columns[1:]]
    scales = np.abs([term.scale for term in kept])
    return PointSlopes(
        [term.feature for term in kept], fit.beta[1:] / scales, covariance[1:, 1:] / np.outer(scales, scales)
    )
