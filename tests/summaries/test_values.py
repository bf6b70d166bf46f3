import numpy as np
import pytest
from pytest import approx

from validator.batches.rows import Labels
from validator.batches.values import ValueCollector, WeightedValues


@pytest.mark.parametrize("seed", range(4))
def test_weighted_quantiles_are_those_of_the_repeated_values(seed):
    rng = np.random.default_rng(seed)
    values, weights = np.sort(rng.normal(size=3**seed).round(1)), rng.integers(1, 6, 3**seed)
    expected = np.quantile(np.repeat(values, weights), np.arange(11) / 10)
    assert WeightedValues(values, weights.astype(float)).quantiles(10) == approx(expected)


def test_shrinking_along_the_way_ends_where_shrinking_once_does():
    values = np.random.default_rng(0).normal(size=20_000)
    whole, stepwise = ValueCollector(1000, {"": [WeightedValues(values)]}, len(values)), ValueCollector(1000)
    for part in np.array_split(np.sort(values), 17):
        stepwise += ValueCollector(1000, {"": [WeightedValues(part)]}, len(part))
        stepwise.sorted_by_level()
    first, second = whole.sorted_by_level()[""], stepwise.sorted_by_level()[""]
    assert (len(first) <= 1000, first.total) == (True, 20_000)
    assert (first.values.tolist(), first.weights.tolist()) == (second.values.tolist(), second.weights.tolist())


def test_batches_that_were_split_by_level_join_those_that_waited():
    values = np.random.default_rng(0).normal(size=1010)
    codes = (np.arange(1010) % 2).astype(np.uint8)
    collector = ValueCollector.of_scores(WeightedValues(values[:1000]), Labels(codes[:1000], ("a", "b")))
    collector += ValueCollector.of_scores(WeightedValues(values[1000:1004]), Labels(codes[:4], ("b", "c")))
    collector += ValueCollector.of_scores(WeightedValues(values[1004:]), Labels(codes[:6], ("c", "a")))
    levels = np.array(["a", "b"] * 500 + ["b", "c"] * 2 + ["c", "a"] * 3)
    found = {level: own.values.tolist() for level, own in collector.sorted_by_level().items()}
    assert found == {level: sorted(values[levels == level]) for level in "abc"}
