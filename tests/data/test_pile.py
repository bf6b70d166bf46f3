import numpy as np
import pytest
from pytest import approx

from validator.data.counts import Counts, Pile


@pytest.mark.parametrize("seed", range(4))
def test_weighted_quantiles_are_those_of_the_repeated_values(seed):
    rng = np.random.default_rng(seed)
    values, weights = np.sort(rng.normal(size=3**seed).round(1)), rng.integers(1, 6, 3**seed)
    expected = np.quantile(np.repeat(values, weights), np.arange(11) / 10)
    assert Counts(values, weights.astype(float)).quantiles(10) == approx(expected)


def test_shrinking_along_the_way_ends_where_shrinking_once_does():
    values = np.random.default_rng(0).normal(size=20_000)
    whole, stepwise = Pile(1000, {"": [Counts(values)]}, len(values)), Pile(1000)
    for part in np.array_split(np.sort(values), 17):
        stepwise += Pile(1000, {"": [Counts(part)]}, len(part))
        stepwise.settle()
    first, second = whole.settle()[""], stepwise.settle()[""]
    assert (len(first) <= 1000, first.total) == (True, 20_000)
    assert (first.values.tolist(), first.weights.tolist()) == (second.values.tolist(), second.weights.tolist())
