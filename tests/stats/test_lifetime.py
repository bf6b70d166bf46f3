"""The life table's statistics, against hand calculations, published formulas and statsmodels."""

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from validator.errors import Undefined
from validator.stats.discrimination import Runs
from validator.stats.lifetime import RISK_BANDS, BandedTable, Exit, LifeTable, censored_auc, effective_bands

TIMES = np.array([1.0, 1, 2, 2, 3, 3])
EXITS = np.array([1, 0, 2, 0, 1, 0])


def life_table(times, exits, weights=None, squares=None):
    distinct, place = np.unique(times, return_inverse=True)

    def summed(values):
        return np.bincount(place * 3 + exits, values, len(distinct) * 3).reshape(-1, 3).astype(float)

    return LifeTable(distinct, summed(weights), summed(weights if squares is None else squares))


def banded_table(times, exits, bands):
    table = life_table(times.astype(int) * RISK_BANDS + bands, exits)
    return BandedTable(table.times, table.exits, table.squares, ticks=1)


def drawn(seed, n=300):
    rng = np.random.default_rng(seed)
    return rng.integers(1, 20, n).astype(float), rng.integers(0, 3, n)


def test_the_incidence_of_six_loans_by_hand():
    incidence = life_table(TIMES, EXITS).incidence(3)
    assert incidence.value == pytest.approx(23 / 48)
    assert np.sqrt(incidence.variance) == pytest.approx(0.256921, abs=1e-6)
    assert life_table(TIMES, EXITS % 2).incidence(3).value == pytest.approx(7 / 12)


def test_the_censoring_weights_and_auc_of_six_loans_by_hand():
    assert life_table(TIMES, EXITS).censoring_weights(np.array([1.0, 2, 3])) == pytest.approx([1, 1.25, 1.875])
    events, others = np.array([1.875, 0, 1]), np.array([1.25, 1.875, 0])
    area = censored_auc(Runs(np.array([0.3, 0.4, 0.6]), events, others, events**2, others**2), 6)
    assert area.value == pytest.approx(11 / 23)
    assert np.sqrt(area.variance) == pytest.approx(0.306168, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_incidence_agrees_with_statsmodels(seed):
    times, exits = drawn(seed)
    competing = CumIncidenceRight(times, exits)
    incidence = life_table(times, exits).incidence(12)
    at = np.searchsorted(competing.times, 12, side="right") - 1
    assert (incidence.value, np.sqrt(incidence.variance)) == pytest.approx(
        (competing.cinc[0][at], competing.cinc_se[0][at])
    )
    plain = SurvfuncRight(times, exits % 2)
    incidence = life_table(times, exits % 2).incidence(12)
    at = np.searchsorted(plain.surv_times, 12, side="right") - 1
    assert (incidence.value, np.sqrt(incidence.variance)) == pytest.approx(
        (1 - plain.surv_prob[at], plain.surv_prob_se[at])
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_weights_keep_the_size_and_give_the_incidence(seed):
    times, exits = drawn(seed)
    table = life_table(times, exits)
    weights = table.censoring_weights(np.minimum(times, 12)) * ((exits != Exit.CENSORED) | (times >= 12))
    assert weights.mean() == pytest.approx(1)
    assert (weights * (exits == Exit.EVENT) * (times <= 12)).mean() == pytest.approx(table.incidence(12).value)


def test_parts_add_up_and_sampling_weights_have_no_scale():
    times, exits = drawn(4)
    whole = life_table(times, exits).incidence(12)
    early, bands = times < 9, np.arange(300) % 2
    added = banded_table(times[~early], exits[~early], bands[~early])
    added += banded_table(times[early], exits[early], bands[early])
    assert added.pooled.incidence(12) == whole
    assert added.incidence(12) == banded_table(times, exits, bands).incidence(12)
    scaled = life_table(times, exits, np.full(300, 7.0), np.full(300, 49.0)).incidence(12)
    assert vars(scaled) == pytest.approx(vars(whole))


def test_a_curve_is_never_carried_past_a_censored_end():
    with pytest.raises(Undefined):
        life_table(TIMES, EXITS).incidence(4)
    assert life_table(np.array([1.0, 2]), np.array([1, 2])).incidence(4).value == 0.5


def test_with_no_events_the_size_is_that_of_the_rows_whose_outcome_is_known():
    assert life_table(TIMES, np.array([0, 2, 0, 0, 0, 0])).incidence(3).effective_n == 3


def test_with_no_censoring_the_test_is_the_exact_binomial():
    incidence = life_table(np.r_[np.arange(9.0), np.full(91, 12)], np.repeat([1, 0], [9, 91])).incidence(12)
    bands = effective_bands(np.array([incidence.value]), np.array([0.04]), np.array([incidence.effective_n]))
    assert bands.tails()[0] == pytest.approx(binomtest(9, 100, 0.04, "greater").pvalue)


def by_statsmodels(times, exits, horizon):
    fit = CumIncidenceRight(times, exits)
    at = np.searchsorted(fit.times, horizon, side="right") - 1
    return fit.cinc[0][at], fit.cinc_se[0][at] ** 2


@pytest.mark.parametrize("seed", range(3))
def test_the_rate_by_band_is_the_mean_of_each_band_s_own_by_size(seed):
    times, exits = drawn(seed, 900)
    bands = np.repeat([0, 4, 9], [450, 300, 150])
    exits[(bands == 0) & (exits == Exit.EVENT) & (times % 3 > 0)] = Exit.CENSORED
    shares = np.array([450, 300, 150]) / 900
    early, late = (
        np.array([by_statsmodels(times[bands == band], exits[bands == band], horizon) for band in (0, 4, 9)])
        for horizon in (6, 12)
    )
    table = banded_table(times, exits, bands)
    assert table.incidence(12).value == pytest.approx(shares @ late[:, 0])
    assert table.incidence(12).variance == pytest.approx(shares**2 @ late[:, 1])
    assert table.incidence(12, start=6).value == pytest.approx(shares @ (late - early)[:, 0])


def test_with_no_censoring_a_step_is_a_binomial_share():
    times, exits = np.repeat([3, 9, 12], [10, 30, 60]), np.repeat([1, 1, 0], [10, 30, 60])
    step = banded_table(times, exits, np.zeros(100, int)).incidence(12, start=6)
    assert (step.value, step.variance, step.effective_n) == pytest.approx((0.3, 0.3 * 0.7 / 100, 100))


@pytest.mark.parametrize("places", [[0, 1, 9], [9, 8, 0]])
def test_a_band_with_no_follow_up_joins_its_neighbour(places):
    """Its 100 rows are censored at once, and are taken to go on as the next band's 100 did, of which 30 default."""
    times, exits = (
        np.repeat([1, 5, 12, 5, 12], [100, 30, 70, 10, 90]),
        np.repeat([0, 1, 0, 1, 0], [100, 30, 70, 10, 90]),
    )
    bands = np.repeat(places, 100)
    assert banded_table(times, exits, bands).incidence(12).value == pytest.approx((200 * 0.3 + 100 * 0.1) / 300)
