"""The regression on the features, and the passes in which each row has a score, given or fitted."""

from validator.batches.scale import FITTED, ScoreScale
from validator.config.model import Config
from validator.engines.passes import ChangedPasses, Passes
from validator.errors import Undefined
from validator.models.regression.design import design_for
from validator.models.regression.fitter import Fitter
from validator.models.regression.refit import Refit, fit_regression
from validator.models.regression.scorer import RegressionScorer
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.profile import feature_profile


@summary("once")
def fitted_regression(gathering: Gathering, reference: str) -> Refit:
    config = gathering.config
    if not config.features or config.regression.selection == "none":
        raise Undefined("no regression was asked for")
    profile = gathering.need(feature_profile, reference)
    clustered = has_repeats(gathering, reference)
    gathering.progress("Fitting the regression")
    fitter = Fitter(gathering.passes, reference, design_for(profile), gathering.sampling, clustered)
    return fit_regression(fitter, profile, config.regression)


def scored_passes(gathering: Gathering) -> Passes:
    """Raises Undefined where the model is to be fitted and cannot be."""
    if gathering.config.score:
        return gathering.passes
    refit = gathering.need(fitted_regression, gathering.gathered.reference)
    scorer = RegressionScorer(refit.design, refit.columns, refit.fit.beta)
    return ChangedPasses(gathering.passes, scorer.score_batch, scorer.score_rows)


def score_scale(config: Config) -> ScoreScale:
    return ScoreScale(config.score) if config.score else FITTED
