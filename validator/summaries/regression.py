"""The regression on the features, and the passes in which each row has a score, given or fitted."""

from dataclasses import replace

from validator.batches.groupings import SumsByLevel
from validator.batches.rows import Labels, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.errors import Undefined
from validator.models.design import Profile, design_for
from validator.models.regression import Fitter, Refit, RegressionScorer, fit_regression
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import NumericBins, feature_profile, finest_bins
from validator.summaries.census import has_repeats
from validator.summaries.disclosure.partitions import fitted_categories


@summary("once")
def fitted_regression(gathering: Gathering, reference: str) -> Refit:
    config = gathering.config
    if not config.features or config.regression.selection == "none":
        raise Undefined("no regression was asked for")
    clustered = has_repeats(gathering, reference)
    gathering.progress("Fitting the regression")
    profile, left_out = _published_profile(gathering, reference)
    design = design_for(profile, left_out)
    fitter = Fitter(_with_pooled_categories(gathering), reference, design, gathering.sampling, clustered)
    return fit_regression(fitter, profile, config.regression)


def exact_passes(gathering: Gathering) -> Passes:
    """Scored, with every label as it was read. Raises Undefined where the model is to be fitted and cannot be.

    What comes of them must be of the whole sample, or hold no outcome, or go through `cells_in`.
    """
    if gathering.config.score:
        return gathering.unscored
    refit = gathering.need(fitted_regression, gathering.gathered.reference)
    scorer = RegressionScorer(refit.design, refit.columns, refit.fit.beta)
    passes = _with_pooled_categories(gathering)
    return ChangedPasses(passes, lambda batch, _: scorer.score_batch(batch), lambda rows, _: scorer.score_rows(rows))


def _published_profile(gathering: Gathering, reference: str) -> tuple[Profile, dict[str, str]]:
    """A coefficient tells of the rows behind it, so no term may rest on a few. Also gives the features left out."""
    poolings = gathering.need(fitted_categories, reference)
    bins = gathering.need(finest_bins, reference)
    profile, left_out = {}, {}
    for name, feature in gathering.need(feature_profile, reference).items():
        own_bins = bins[name]
        if isinstance(feature, SumsByLevel):
            feature = feature.renamed(poolings[name].name, poolings[name].published(feature.levels))
        elif isinstance(own_bins, NumericBins) and feature.values.distinct() > 1 and not own_bins.varies:
            left_out[name] = "it varies in too few rows"
            continue
        elif isinstance(own_bins, NumericBins) and own_bins.fitted_starts[-1] != len(own_bins.outcomes.n) - 1:
            feature = replace(feature, has_missing=False)  # too few blanks for a bin of their own, or so for a term
        profile[name] = feature
    return profile, left_out


def _with_pooled_categories(gathering: Gathering) -> Passes:
    """Every sample's levels are pooled as the reference sample's are, which the regression was fitted to."""
    reference = gathering.gathered.reference
    poolings = gathering.need(fitted_categories, reference)

    def pool_rows(rows: Rows, _: str) -> Rows:
        pooled = {name: poolings[name].apply(held) for name, held in rows.features.items() if isinstance(held, Labels)}
        return replace(rows, features={**rows.features, **pooled})

    return ChangedPasses.of_population(gathering.unscored, pool_rows)
