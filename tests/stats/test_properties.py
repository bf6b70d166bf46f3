"""Symmetries of the statistics themselves, on seeded random counts with ties and empty cells.

Shuffled rows, split batches, weights and monotone changes of score are held for every check in `test_invariance.py`.
"""

import numpy as np
import pytest
from pytest import approx

from validator.stats.calibration import Forecasts, brier, intercept, recalibration, spiegelhalter_z
from validator.stats.discrimination import Runs, auc, ks
from validator.stats.grades import bandwidths, migration_z
from validator.stats.stability import divergence


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def counts(rng):
    """Ascending probabilities, with the events and the non-events at each."""
    p = np.sort(rng.uniform(0.02, 0.8, 30))
    return p, rng.poisson(8 * p).astype(float), rng.poisson(5 * (1 - p)).astype(float)


def exchanged(p, events, others):
    """The same forecasts, told as those of the other outcome."""
    return 1 - p[::-1], others[::-1], events[::-1]


def runs(p, events, others):
    return Runs(p, events, others, events, others)


def classes(p, events, others):
    return Forecasts(True, p, events, events), Forecasts(False, p, others, others)


def unsigned_figures(p, events, others):
    n = events.sum() + others.sum()
    ranking, forecasts = runs(p, events, others), classes(p, events, others)
    scores = brier(forecasts, n, events.sum() / n)
    return {
        "auc": auc(ranking).value,
        "auc variance": auc(ranking).variance,
        "ks": ks(ranking).value,
        "information value": divergence(events, others, (events.sum(), others.sum())).value,
        "slope": recalibration(forecasts).slope,
        "slope variance": recalibration(forecasts).slope_variance,
        "sandwich variance": recalibration(forecasts, sampling=True).slope_variance,
        "spiegelhalter": spiegelhalter_z(forecasts),
        **vars(scores),
    }


def test_it_does_not_matter_which_outcome_is_called_the_event(counts):
    assert unsigned_figures(*exchanged(*counts)) == approx(unsigned_figures(*counts))
    assert intercept(classes(*exchanged(*counts))) == approx(-intercept(classes(*counts)))


def test_a_reversed_score_mirrors_the_auc(counts):
    p, events, others = counts
    forward, backward = auc(runs(p, events, others)), auc(runs(p, events[::-1], others[::-1]))
    assert (backward.value, backward.variance) == approx((1 - forward.value, forward.variance))
    assert backward.interval == approx([1 - limit for limit in reversed(forward.interval)])


def test_a_fit_that_starts_from_pooled_probabilities_ends_at_the_same_line(counts, monkeypatch):
    direct = recalibration(classes(*counts))
    monkeypatch.setattr("validator.stats.calibration.THIN_ABOVE", 0)
    monkeypatch.setattr("validator.stats.calibration.THIN_STEP", 0.5)
    assert vars(recalibration(classes(*counts))) == approx(vars(direct))


def test_a_reversed_scale_exchanges_upgrades_and_downgrades(rng):
    matrix = rng.poisson(4, (6, 6)).astype(float)
    mirrored = np.flip(matrix)
    assert bandwidths(mirrored) == approx(bandwidths(matrix)[::-1])
    z = migration_z(matrix, matrix.sum(axis=1))
    assert migration_z(mirrored, mirrored.sum(axis=1)) == approx(np.flip(z), nan_ok=True)
