"""A scorecard's bins with their shares, drift and outcomes. The bins are the model, and only outcomes are secret."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import population
from validator.batches.rows import OTHER, Batch, Floats, Labels
from validator.models.given.model import model_of
from validator.models.scorecard.card import Characteristic
from validator.stats.basics import ratio
from validator.stats.stability import divergence
from validator.summaries.base import Gathering, summary
from validator.summaries.features import BinnedFeature, feature_bins
from validator.summaries.population.drift import drift_baseline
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
    card = model_of(gathering.config).card
    assert card is not None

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
    assert model.card is not None
    features = gathering.need(feature_bins, sample) if gathering.need(sample_totals, sample).has_outcomes else {}
    baseline = gathering.need(drift_baseline, sample)
    found = {}
    for name, characteristic in model.card.characteristics.items():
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
