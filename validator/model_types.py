"""The types of model. All that differs between them is in one record each, and in its folder of `outcomes/`."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from validator.text import Style

TypeName = Literal["pd", "lgd", "ccf", "amount", "lifetime_pd", "ecl"]


class ModelType(NamedTuple):
    """The defaults are a PD's. A text may use the config's words, such as {event}."""

    name: str  # as a heading has it
    outcome: str  # its folder in `outcomes/`, and what a check names to serve it
    settings: Collection[str]  # of those that only some types take
    score_kind: str = "probability"  # unless the config gives one
    event: str = ""  # where the outcome is a number: what is estimated,
    events: str = ""  # and what too low an estimate understates
    estimate: str = ""  # what the score is called, if neither a PD nor an estimated {event}
    risk: str = "{events}"  # what too low a score understates
    grade: str = "grade"  # what the `grade` column holds
    lowest: str = "safest"  # the end at which grades and bins start
    # A back-test compares counts of events, or else two means.
    shows_counts: bool = True
    keys: tuple[str, str] = ("rate", "mean_pd")  # of those means in results.json
    style: Style = "percent"
    observed: str = "{event} rate"
    predicted: str = "mean {probability}"
    ratio: str = "Observed ÷ expected"
    counted: str = "{events}"  # what a test needs enough of
    rarer: str = "cases in each outcome class"  # and a sample
    level_test: str = """The test is exact binomial and two-sided, on counts rescaled to the variance that unequal
    probabilities, weights and repeated borrowers imply."""
    remedy: str = """The intercept shift is the change in log-odds that makes the expected rate equal the observed rate,
    at each horizon if there are several. Through the cycle, the long-run averages are matched."""
    level_check: str = "calibration_level"  # the one that judges the whole sample's
    # How well it ranks, and how large its errors are.
    ranking: str = "AUC"
    ranking_check: str = "auc"  # the one that judges the whole sample's
    error: str = "Brier score"
    short_error: str = "Brier"
    paired_test: str = "DeLong's paired test"
    limitation: str = ""  # of every review
    # The summary's rows in every review, by check. Any other headline figure follows them.
    key_measures: Mapping[str, str] = {
        "auc": "AUC",
        "somers_d": "Somers' D (Gini)",
        "ks": "KS",
        "hosmer_lemeshow": "Hosmer-Lemeshow p",
        "calibration_level": "Observed ÷ expected",
        "auc_change": "Relative change in Gini",
        "psi": "Score PSI",
    }

    @property
    def is_continuous(self) -> bool:
        return self.outcome == "continuous"

    @property
    def has_workouts(self) -> bool:
        return "target.open" in self.settings

    @property
    def has_one_rate(self) -> bool:
        """Whether the outcome has a mean by exposure: it is not followed for different times, nor itself money."""
        return self.outcome in ("binary", "continuous")


_OF_DEFAULT = {
    "target.event",
    "target.non_event",
    "target.indeterminate",
    "calibration.correlation",
    "grade.previous",
    "initial_auc",
    "exposure",
    "stage",
    "impact",
    "impact.lgd",
    "impact.asset_class",
}
_OF_ONE_WINDOW = {
    "target.events",
    "target.in_default",
    "target.defaulted",
    "target.window",
    "calibration.philosophy",
    "grade.before_override",
    "score.best_estimate",
    "model.file",
    "features.risk",
    "regression",
    "cutoffs",
    "costs",
    "fairness",
}
_OF_TIME = {"target.time", "target.unit", "target.prepaid", "score.horizons", "score.prepayment"}
_OF_A_NUMBER = {"target.window", "target.floor", "target.cap", "initial_gauc", "score.best_estimate"}
_OF_A_PROVISION = {"target.default", "target.exposure", "score.pd", "score.lgd", "stage.life"}
_OUR_MARKS = "The ECB sets no thresholds for its tests of this kind of model. Those applied are not regulatory."

_CCF = ModelType(
    name="CCF",
    outcome="continuous",
    settings={*_OF_A_NUMBER, "target.percent", "calibration.philosophy", "exposure", "impact", "impact.lgd"},
    score_kind="rate",
    event="CCF",
    events="drawdowns",
    grade="pool",
    lowest="lowest",
    shows_counts=False,
    keys=("mean_actual", "mean_predicted"),
    observed="mean realised {event}",
    predicted="estimate",
    ratio="Realised ÷ estimated",
    counted="observations",
    rarer="observations",
    level_test="""The test is a two-sided t-test of realised minus estimated {event}. A group's variance is floored at
    the whole sample's, scaled to the group's estimates. An upper bound needs an effective sample size of 30.""",
    remedy="The scaling factor is the mean realised {event} ÷ the mean estimate.",
    level_check="mean_test",
    ranking="concordance",
    ranking_check="concordance",
    error="mean squared error",
    short_error="MSE",
    paired_test="a paired z-test",
    limitation=_OUR_MARKS,
    key_measures={
        "concordance": "Concordance",
        "gauc": "Generalised AUC",
        "mean_test": "Realised ÷ estimated",
        "gauc_change": "Relative change in Somers' D",
        "psi": "Score PSI",
    },
)
TYPES: dict[str, ModelType] = {
    "pd": ModelType("PD", "binary", _OF_DEFAULT | _OF_ONE_WINDOW),
    "lgd": _CCF._replace(
        name="LGD", settings={*_CCF.settings, "target.open"} - {"impact.lgd"}, event="LGD", events="losses"
    ),
    "ccf": _CCF,
    "amount": _CCF._replace(
        name="Amount", settings=_OF_A_NUMBER, score_kind="amount", event="amount", events="outcomes", style="number"
    ),
    "lifetime_pd": ModelType(
        "Lifetime PD",
        "lifetime",
        _OF_DEFAULT | _OF_TIME,
        level_check="lifetime_level",
        ranking_check="lifetime_auc",
        key_measures={
            "lifetime_auc": "AUC",
            "lifetime_level": "Observed ÷ expected",
            "lifetime_auc_change": "Relative change in Gini",
            "psi": "Score PSI",
        },
    ),
    "ecl": ModelType(
        "Provision",
        "provision",
        _OF_A_PROVISION | {"target.event", "target.non_event", "target.window", "exposure", "stage"},
        score_kind="amount",
        estimate="provision",
        risk="losses",
        lowest="lowest",
        shows_counts=False,
        keys=("losses", "provision"),
        style="money",
        observed="loss",
        predicted="provision",
        ratio="Losses ÷ provision",
        level_test="""The test is two-sided. The variance and skewness of total losses come from each account's
        provision and exposure, and the observed loss rates. The p-value uses the Pearson type III distribution, or the
        gamma if its tail is heavier.""",
        level_check="ecl_backtest",
        key_measures={"ecl_backtest": "Losses ÷ provision", "psi": "Score PSI"},
    ),
}
