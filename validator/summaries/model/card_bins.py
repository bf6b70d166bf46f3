"""A scorecard's bins with their shares, outcomes and drift. They are sums of the features' published bins, so that
no table less another shows a small group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import MISSING, OTHER, Floats, Labels
from validator.models.given.model import model_of
from validator.models.scorecard.card import Characteristic
from validator.stats.basics import ratio
from validator.summaries.base import Gathering, summary
from validator.summaries.features import UNSEEN, feature_bins
from validator.summaries.population.inputs import input_drifts
from validator.summaries.totals import sample_totals


@dataclass(frozen=True)
class CardBins:
    """One characteristic's, in the card's order. A figure that does not exist is NaN."""

    names: list[str]
    points: Floats
    shares: Floats
    baseline_shares: Floats  # in the reference sample, if that is another
    drift: Floats  # each bin's part in the stability index
    rates: Floats


@summary("deciding")
def card_bins(gathering: Gathering, sample: str) -> dict[str, CardBins]:
    model = model_of(gathering.config)
    assert model.card is not None
    outcomes = gathering.need(feature_bins, sample) if gathering.need(sample_totals, sample).has_outcomes else {}
    drifts = gathering.need(input_drifts, sample) or {}
    found = {}
    for name, characteristic in model.card.characteristics.items():
        sums = _SumsByBin(characteristic, is_binned=name in model.binned)
        if name in outcomes:
            sums.add(outcomes[name].labels, observed=outcomes[name].counts, events=outcomes[name].outcomes.events)
        if name in drifts:
            drift = drifts[name].drift
            sums.add(drifts[name].labels, now=drift.now)
            if drift.baseline.sample != sample:
                sums.add(drifts[name].labels, before=drift.before, terms=drift.terms)
        found[name] = sums.card_bins()
    return found


class _SumsByBin:
    def __init__(self, characteristic: Characteristic, is_binned: bool) -> None:
        self.characteristic = characteristic
        self.is_binned = is_binned  # or else the feature's levels are the data's own
        self.names = list(dict.fromkeys([*characteristic.names, MISSING, OTHER, UNSEEN]))
        self.sums: dict[str, Floats] = {}

    def add(self, labels: Sequence[str], **figures: Floats) -> None:
        places = [self.names.index(self._bin_of(label)) for label in labels]
        for key, values in figures.items():
            self.sums[key] = np.bincount(places, values, len(self.names)).astype(float)

    def _bin_of(self, label: str) -> str:
        if self.is_binned or label in (MISSING, OTHER, UNSEEN):
            return label
        (place,) = self.characteristic.places(Labels(np.zeros(1, np.uint8), (label,)))
        return self.characteristic.names[place]

    def card_bins(self) -> CardBins:
        nothing = np.full(len(self.names), np.nan)
        observed, events, before, terms = (
            self.sums.get(key, nothing) for key in ("observed", "events", "before", "terms")
        )
        now = self.sums.get("now", observed)
        points = dict(zip(self.characteristic.names, self.characteristic.points, strict=True))
        points[MISSING] = self.characteristic.points[self.characteristic.missing]
        # A bin with no rows here may be empty or pooled, and so is not shown as either.
        shown = np.flatnonzero((now > 0) | (before > 0))
        return CardBins(
            names=[self.names[place] for place in shown],
            points=np.array([points.get(self.names[place], np.nan) for place in shown]),
            shares=ratio(now, now.sum())[shown],
            baseline_shares=ratio(before, before.sum())[shown],
            drift=terms[shown],
            rates=ratio(events, observed)[shown],
        )
