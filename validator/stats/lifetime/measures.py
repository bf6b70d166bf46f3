"""The level and the ranking of a cumulative probability at one horizon."""

from dataclasses import replace

import numpy as np

from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, Runs, auc, bessel


def effective_bands(observed: Floats, predicted: Floats, effective_n: Floats) -> Bands:
    """Each incidence as N rows with N F events, so that the binomial test serves, and is exact with no censoring."""
    events, others = effective_n * observed, effective_n * (1 - observed)
    powers = [effective_n * predicted**power for power in (1, 2, 3)]
    return Bands(events, others, events, others, *powers, design_effect=np.ones(len(observed)))  # type: ignore[misc]


def censored_auc(runs: Runs, n: float) -> Auc:
    """The AUC of `runs` that carry censoring weights, out of `n` rows in all.

    Its variance is n / (n - 1) Σ (weight (placement - AUC) / class total)², which takes the weights as known.
    """
    area = auc(runs)
    n_events, n_others = runs.classes()
    of_events, of_others = runs.placements()
    among_events = runs.events_sq @ (of_events - area.value) ** 2 / n_events**2
    among_others = runs.others_sq @ (of_others - area.value) ** 2 / n_others**2
    if np.isnan(area.variance):  # one row of a class says nothing of its spread
        return area
    return replace(area, variance=float(among_events + among_others) * bessel(n))
