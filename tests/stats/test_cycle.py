"""The one-factor model, against quadrature, simulation and hand calculations."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator.stats.bands import binomial_p
from validator.stats.cycle import Shocks, auc_at_rate, given_factor, likeliest_factors, long_run_weights, widened_limits
from validator.stats.discrimination import Runs, auc
from validator.stats.grades import pluto_tasche

FACTOR = np.linspace(-8.5, 8.5, 20_001)


def one(*values):
    return [np.array([float(value)]) for value in values]


def conditional(p, correlation, factor):
    return stats.norm.cdf((stats.norm.ppf(p) - correlation**0.5 * factor) / (1 - correlation) ** 0.5)


def tail_by_fine_grid(events, n, p, correlation):
    tails = stats.binom.sf(events - 1, n, conditional(p, correlation, FACTOR))
    return np.average(tails, weights=stats.norm.pdf(FACTOR))


@pytest.mark.parametrize("correlation", [0.0005, 0.03, 0.24])
@pytest.mark.parametrize(
    ("events", "n", "p"), [(1, 50, 0.001), (3, 40, 0.2), (40, 40, 0.9), (25, 1000, 0.01), (11_000, 10**6, 0.01)]
)
def test_the_tail_is_that_of_a_fine_grid(events, n, p, correlation):
    assert binomial_p(*one(events, n, p), correlation) == approx(tail_by_fine_grid(events, n, p, correlation), rel=1e-4)


def test_several_years_become_one_draw_with_the_variance_of_their_mean():
    shocks = Shocks.of(np.full((1, 5), 0.12**0.5 / 5), np.ones(1))
    assert (shocks.correlation, shocks.years) == approx((0.12, 5))

    def variance(correlation):
        return np.average((conditional(0.02, correlation, FACTOR) - 0.02) ** 2, weights=stats.norm.pdf(FACTOR))

    assert variance(shocks.as_one_draw(np.array([0.02])).item()) == approx(variance(0.12) / 5, rel=1e-6)


@pytest.mark.parametrize("years", [1, 5, 20])
def test_the_test_holds_its_size_under_a_yearly_shock(years):
    rng = np.random.default_rng(years)
    events = rng.binomial(2000, conditional(0.02, 0.12, rng.normal(size=(3000, years)))).sum(axis=1).astype(float)
    n, p = np.full(3000, 2000.0 * years), np.full(3000, 0.02)
    correlation = Shocks(*one(0.12, years)).as_one_draw(p)
    too_many, too_few = binomial_p(events, n, p, correlation), binomial_p(n - events, n, 1 - p, correlation)
    two_sided = 2 * np.minimum(too_many, too_few)
    assert 0.02 < (two_sided < 0.05).mean() < 0.06
    assert (two_sided < 0.0025).mean() < 0.006


def test_the_limits_of_a_large_book_are_the_shock_s_own():
    low, high = widened_limits(*one(0.03, 0.03, 0.03, 0.1))
    assert [conditional(low, 0.1, -1.959964), conditional(high, 0.1, 1.959964)] == approx([0.03, 0.03])


def test_many_events_reveal_a_year_s_factor_and_few_do_not():
    year, n, p, correlation = np.arange(2), np.array([1e7, 10]), np.full(2, 0.02), np.full(2, 0.12)
    events = n * given_factor(p, correlation, -2.0)
    large, small = likeliest_factors(year, n, p, correlation, events, 1.0)
    assert large == approx(-2, abs=1e-3)
    assert -1 < small < 0


def test_long_run_weights_give_the_plain_mean_of_yearly_rates():
    n, events = np.array([[100.0, 400, 0, 2, 8]]), np.array([[10.0, 8, 0, 1, 0]])
    weights = long_run_weights(n, np.ones(5, bool), np.array([[False, False, False, True, True]]))
    assert (weights * n).sum() == approx(510)
    assert (weights * events).sum() / 510 == approx(np.mean([0.1, 0.02, 0.1, 0.1]))  # the last two years are pooled


def test_pluto_tasche_with_a_correlation_solves_the_averaged_tail():
    n = np.array([100.0, 400, 0, 300])
    bounds = pluto_tasche(np.array([0.0, 2, 0, 1]), n, 0.9, Shocks(np.full(4, 0.12), np.ones(4)))
    assert np.isnan(bounds[2])
    for bound, events, size in zip(bounds[[0, 1, 3]], [3, 3, 1], [800, 700, 300], strict=True):
        assert tail_by_fine_grid(events + 1, size, bound, 0.12) == approx(0.9, abs=1e-5)


@pytest.mark.parametrize("events", [2, 5, 12])
def test_the_auc_s_interval_covers_the_truth_with_few_events(events):
    rng, covered = np.random.default_rng(events), []
    for _ in range(400):
        scores = np.r_[rng.normal(2**0.5 * stats.norm.ppf(0.8), size=events), rng.normal(size=300)]
        is_event = (np.argsort(scores) < events).astype(float)
        low, high = auc(Runs(np.sort(scores), is_event, 1 - is_event, is_event, 1 - is_event)).interval
        covered.append(low < 0.8 < high)
    assert np.mean(covered) > 0.94


def test_the_auc_of_a_bad_year_follows_from_its_default_rate():
    def expected_auc(p):
        return roc_auc_score(np.repeat([1, 0], len(p)), np.tile(p, 2), sample_weight=np.r_[p, 1 - p])

    usual = stats.norm.cdf(-2.4 + 0.6 * stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000))
    bad = given_factor(usual, 0.12, -2.5)
    found = auc_at_rate(*np.array([[expected_auc(usual)], [usual.mean()], [bad.mean()], [0.12]]))
    assert found.item() == approx(expected_auc(bad), abs=1e-3)
    assert found.item() < expected_auc(usual) - 0.02
