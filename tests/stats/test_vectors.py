"""The statistical functions against published and hand-worked values, scipy and statsmodels."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from validator.errors import Undefined
from validator.stats.bands import Bands, binomial_p, jeffreys_p, rate_above_p
from validator.stats.basics import chi2_above, holm, jeffreys_interval
from validator.stats.calibration import isotonic_starts, merge_sparse, normal_test, tolerance_p
from validator.stats.grades import bandwidths, concentration, migration_z, pluto_tasche
from validator.stats.stability import divergence


def floats(*values):
    return np.array(values, dtype=float)


def bands(*lines):
    """From (events, observations, probability) triples."""
    return Bands(*np.array([[d, n - d, d, n - d, n * p, n * p**2, n * p**3, 1] for d, n, p in lines], dtype=float).T)


def test_jeffreys_and_binomial_p_values():
    grade = floats(20), floats(1000), floats(0.015)
    assert (jeffreys_p(*grade)[0], binomial_p(*grade)[0]) == approx((0.100589, 0.123095), abs=5e-7)


@pytest.mark.parametrize(("d", "n", "p"), [(0, 50, 0.1), (1, 1, 0.3), (50, 50, 0.9), (7, 400, 1e-4), (400, 1000, 0.1)])
def test_exact_tails_and_intervals_agree_with_scipy(d, n, p):
    above, below = bands((d, n, p)).tails()
    assert (above[0], below[0]) == approx((stats.binom.sf(d - 1, n, p), stats.binom.cdf(d, n, p)), rel=1e-8, abs=0)
    low, high = proportion_confint(d, n, method="jeffreys")
    assert np.ravel(jeffreys_interval(floats(d), floats(n))) == approx([low * (d > 0), high if d < n else 1])


@pytest.mark.parametrize(
    ("n", "p", "least"),
    [
        (100, 0.01, [5, 6, 7, 8, 10]),
        (1000, 0.01, [19, 35, 49, 63, 77]),
        (1000, 0.05, [68, 128, 172, 212, 252]),
        (10000, 0.01, [125, 322, 470, 613, 755]),
        (1000, 0.005, [12, 20, 29, 37, 45]),  # the paper prints 11, but P(X >= 11) is 0.0135
    ],
)
def test_critical_counts_under_asset_correlation_are_those_of_basel_working_paper_14(n, p, least):
    for correlation, count in zip([0, 0.05, 0.1, 0.15, 0.2], least, strict=True):
        kept, rejected = binomial_p(floats(count - 1, count), floats(n, n), floats(p, p), correlation)
        assert rejected <= 0.01 < kept


@pytest.mark.parametrize(
    ("events", "percent"), [((0, 0, 0), [0.2874, 0.3284, 0.7646]), ((0, 2, 1), [0.8332, 0.9519, 1.2903])]
)
def test_pluto_tasche_bounds(events, percent):
    assert 100 * pluto_tasche(floats(*events), floats(100, 400, 300), 0.9) == approx(percent, abs=5e-5)


def test_the_bound_is_one_where_every_obligor_defaults():
    assert pluto_tasche(floats(0, 3), floats(10, 3), 0.9)[1] == 1


def test_concentration():
    before, now = concentration(floats(13, 14, 23, 20, 11, 10, 9)), concentration(floats(100, 0, 0, 0, 0, 0, 0))
    assert (before.cv, now.index, now.rise_p(before)) == approx((0.3423, 1, 0.2043), abs=5e-5)
    assert before.index == approx(0.057, abs=5e-4)


def test_migration():
    matrix = floats([80, 15, 5], [10, 70, 20], [2, 18, 80])
    assert bandwidths(matrix) == approx((45 / 60, 32 / 50))
    assert migration_z(matrix, matrix.sum(axis=1))[0, 2] == approx(2.2942, abs=5e-5)


def test_holm_agrees_with_statsmodels_and_passes_over_what_was_not_tested():
    p = floats(0.04, np.nan, 0.001, 0.03, 0.03, 0.9, np.nan)
    tested = ~np.isnan(p)
    assert holm(p)[tested] == approx(multipletests(p[tested], method="holm")[1])
    assert np.isnan(holm(p)[~tested]).all()


def test_two_rates_take_the_z_test_or_for_small_counts_fishers():
    found = rate_above_p(bands((30, 200, 0), (4, 20, 0), (0, 9, 0)), bands((18, 250, 0), (1, 30, 0), (0, 5, 0)))
    z_test = proportions_ztest([30, 18], [200, 250], alternative="larger")[1]
    assert found == approx([z_test, stats.fisher_exact([[4, 16], [1, 29]], alternative="greater")[1], 1])


@pytest.mark.parametrize(
    ("first", "second", "index", "patched"),
    [((50, 50), (100, 0), 2.6228, 1), ((45, 45, 10), (25, 25, 50), 0.8789, 0), ((50, 0, 50), (50, 0, 50), 0, 0)],
)
def test_stability_index(first, second, index, patched):
    found = divergence(floats(*first), floats(*second), (100, 100))
    assert (found.value, found.patched) == approx((index, patched), abs=5e-5)


def test_a_statistic_of_17_on_ten_groups_depends_on_the_degrees_of_freedom():
    assert (chi2_above(17, 8), chi2_above(17, 10)) == approx((0.030, 0.074), abs=5e-4)


def test_sparse_groups_merge_on_expected_counts_alone():
    groups = bands((9, 100, 0.01), (0, 100, 0.02), (0, 100, 0.03), (1, 100, 0.06), (2, 100, 0.04))
    assert merge_sparse(groups).n == approx([300, 200])


def test_the_tolerance_test_is_a_noncentral_chi_square():
    observed, p = floats(80, 130, 290), floats(0.05, 0.1, 0.2)
    expected, variance = 1000 * p, 1000 * p * (1 - p)
    tail = stats.ncx2.sf(((observed - expected) ** 2 / variance).sum(), 3, ((0.25 * expected) ** 2 / variance).sum())
    assert tolerance_p(bands(*zip(observed, [1000] * 3, p, strict=True)), 0.25) == approx(tail)


def test_the_normal_test_is_a_t_statistic():
    errors = floats(0.01, -0.002, 0.004, 0.007, 0.0)
    t = stats.ttest_1samp(errors, 0, alternative="greater")
    assert normal_test(errors) == approx((t.statistic, stats.norm.sf(t.statistic), t.pvalue))
    for undefined in (errors[:2], floats(0.1, 0.1, 0.1)):
        with pytest.raises(Undefined):
            normal_test(undefined)


@pytest.mark.parametrize("seed", range(5))
def test_isotonic_steps_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 9, 80).astype(float)
    events = rng.binomial(n.astype(int), np.linspace(0.6 * (seed % 2), 0.5, 80)).astype(float)
    starts = isotonic_starts(events, n)
    steps = np.repeat(np.add.reduceat(events, starts) / np.add.reduceat(n, starts), np.diff(starts, append=80))
    assert steps == approx(IsotonicRegression().fit_transform(np.arange(80), events / n, sample_weight=n))
