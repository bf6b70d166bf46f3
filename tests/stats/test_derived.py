"""Gains, comparisons of AUCs, the parts of the Brier score and codes for no score, against hand calculations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from validator.batches.values import WeightedValues
from validator.stats.bands import Bands
from validator.stats.basics import sum_of_logs
from validator.stats.calibration import Brier, decompose_brier, isotonic_steps
from validator.stats.discrimination import (
    Auc,
    Difference,
    Runs,
    gains,
    gini_fall,
    inversions,
    level_with_best,
    paired_tests,
)
from validator.stats.sentinels import sentinels


def counts(events, others):
    events = np.array(events, dtype=float)
    others = np.array(others, dtype=float)
    return {"events": events, "others": others, "events_sq": events, "others_sq": others}


def test_the_riskiest_deciles_take_the_rows_left_over():
    assert WeightedValues(np.arange(23.0)).decile_floors().tolist() == [0, 2, 4, 6, 8, 10, 12, 14, 17, 20]


def test_gains_and_inversions():
    bands = replace(Bands.empty(3), **counts([30, 10, 20], [70, 90, 80]))
    gained = gains(bands, events=60, n=300)
    assert gained.capture == pytest.approx([1 / 2, 2 / 3, 1])
    assert gained.lift == pytest.approx([1.5, 0.5, 1])
    assert gained.cumulative_lift == pytest.approx([1.5, 1, 1])
    assert gained.gap == pytest.approx([50 - 100 * 70 / 240, 0, 0])
    inverted = inversions(bands)
    assert inverted.steps == [1]
    assert inverted.least_p == pytest.approx(2 * norm.sf(0.1 / np.sqrt(0.15 * 0.85 * 0.02)))


def test_gini_falls_by_a_third_from_an_auc_of_80_to_70():
    now = Auc(concordant=70, discordant=30, tied=0, variance=0.0016, n=20, effective_events=10)
    fall = gini_fall(0.8, now, initial_variance=0.0009)
    assert (fall.share, fall.z, fall.p_value) == pytest.approx((1 / 3, 2, norm.sf(2)))


def test_challengers_are_tested_with_holms_adjustment():
    areas = [0.70, 0.73, 0.72]

    def difference(first, second):
        return Difference(areas[first] - areas[second], 0.0001)

    tests = paired_tests(3, difference, difference)
    assert [test.adjusted_p for test in tests.values()] == pytest.approx([4 * norm.sf(3), 2 * norm.sf(2)])
    assert level_with_best([1, 2, 0], difference, alpha=0.05) == [2]


def test_the_brier_score_splits_at_the_isotonic_curve():
    """Outcomes 0, 1, 0, 1 are recalibrated to 0, ½, ½, 1, whose score is 1/8."""
    runs = Runs(score=np.array([0.2, 0.4, 0.6, 0.8]), **counts([0, 1, 0, 1], [1, 0, 1, 0]))
    parts = decompose_brier(Brier(score=0.2, log_loss=0, uncertainty=0.25, variance=0), runs, n=4)
    assert isotonic_steps(runs)[1].tolist() == [0, 0.5, 1]
    assert (parts.miscalibration, parts.discrimination) == pytest.approx((0.075, 0.125))


@pytest.mark.parametrize(
    ("ends", "repeated", "codes"),
    [([-1, 9999], False, [-1, 9999]), ([499, 700], True, []), ([5000], True, [5000]), ([5000], False, [])],
)
def test_codes_stand_apart_from_the_other_scores(ends, repeated, codes):
    scores = np.union1d(np.arange(500.0, 700), ends)
    assert sentinels(scores, np.full(len(scores), repeated)) == codes


def test_a_sum_of_logarithms_survives_a_product_that_overflows():
    assert sum_of_logs(np.full(70, np.e)) == pytest.approx(70)
    assert sum_of_logs(np.full(70, 1e300)) == pytest.approx(70 * 300 * np.log(10))
