"""What a check can ask of the config. One that lacks it is left out, and listed under scope."""

from collections.abc import Callable
from typing import NamedTuple

from validator.config.model import Config


class Need(NamedTuple):
    what: str  # as `validator explain` lists it
    lack: str  # the reason given where it is not met; with none, the check is not listed
    met: Callable[[Config], object]
    setting: str = ""  # where only some types of model take the one that meets it
    subject: str = ""  # stands for the titles of all the checks that lack it, where those are many
    extra: bool = False  # few reviews have it, so only the full report lists its lack


def _has_development_and_another(config: Config) -> bool:
    has_development = config.score is None or any(sample.role == "development" for sample in config.samples.values())
    return has_development and len(config.samples) > 1


def _has_baseline(config: Config) -> bool:
    monitors = len(config.samples) > 1 and not all(map(config.reads_outcomes, config.samples))
    return monitors or config.date is not None or _has_development_and_another(config)


def _has_monitored_score(config: Config) -> bool:
    has_window = bool(config.target and config.target.window)
    return config.score is not None and (has_window or not all(map(config.reads_outcomes, config.samples)))


def regression_decides(config: Config) -> bool:
    """A refit beside a given score is not the model, and is judged only where the config sets `regression` itself."""
    return config.score is None or "regression" in config.model_fields_set


def _raises_alerts(config: Config) -> bool:
    return config.only_ranks or any(isinstance(cutoff, str) for cutoff in config.cutoffs)


def _has_scorecard(config: Config) -> bool:
    return bool(config.model.opened and config.model.opened.card)


REGRESSION = ["features", "refit", "regression"]  # what every check of the regression needs
DIAGNOSTICS = "Regression diagnostics"

NEEDS = {
    "development": Need(
        "a development sample and another",
        "there is no pair of development and validation samples",
        _has_development_and_another,
    ),
    "baseline": Need(
        "a development sample and another, a monitoring sample, or `date`",
        "there is no development sample or date to compare by",
        _has_baseline,
    ),
    "monitored_score": Need("a score, and a monitoring sample or `target.window`", "", _has_monitored_score),
    "no_window": Need(
        "no `target.window`",
        "",
        lambda config: not (config.target and config.target.window),
    ),
    "may_be_immature": Need(
        "events or workouts",
        "",
        lambda config: config.model_type.outcome == "binary" or config.model_type.has_workouts,
    ),
    "best_estimate": Need("`score.best_estimate`", "", lambda config: config.best_estimate, "score.best_estimate"),
    "through_the_cycle": Need(
        "`calibration: through_the_cycle`",
        "",
        lambda config: config.calibration.through_the_cycle,
        "calibration.philosophy",
    ),
    "workouts": Need("`target.open`", "", lambda config: config.target and config.target.open, "target.open"),
    "window": Need("`target.window`", "", lambda config: config.target and config.target.window, "target.window"),
    "default_dates": Need(
        "`target.defaulted` or a panel", "", lambda config: config.dates_defaults, "target.defaulted"
    ),
    "initial_auc": Need(
        "`initial_auc`", "no AUC from the initial validation is given", lambda config: config.initial_auc, extra=True
    ),
    "initial_gauc": Need(
        "`initial_gauc`", "no gAUC from the initial validation is given", lambda config: config.initial_gauc, extra=True
    ),
    "features": Need(
        "`features`",
        "no inputs are listed",
        lambda config: config.features,
        subject="Input analysis, weak sub-segments and regression diagnostics",
    ),
    "regression": Need(
        "a regression",
        "the regression is switched off",
        lambda config: config.regression.selection != "none",
        subject=DIAGNOSTICS,
    ),
    "refit": Need(
        "no scorecard in its place",
        "the scorecard is tested on its own bins, in place of a refit",
        lambda config: config.regression.selection != "none" or not _has_scorecard(config),
        subject=DIAGNOSTICS,
    ),
    "model": Need(
        "`model.file`",
        "no model file is given",
        lambda config: config.model.opened,
        "model.file",
        "Replication of the scores, and sensitivity tests",
    ),
    "scorecard": Need("a scorecard as `model.file`", "", _has_scorecard, "model.file"),
    "directions": Need(
        "`risk` on a feature",
        "no input has a declared direction of risk",
        lambda config: any(feature.risk for feature in config.features),
        extra=True,
    ),
    "stepwise": Need(
        "`regression: {selection: forward_lr}`",
        "stepwise selection is not asked for",
        lambda config: config.regression.selection == "forward_lr",
        extra=True,
    ),
    "grade": Need("`grade`", "no {grade} is given", lambda config: config.grade, subject="Every test of the {grade}s"),
    "previous_grade": Need(
        "`grade.previous` or a panel",
        "no previous grade is given",
        lambda config: config.grade and (config.grade.previous or config.is_panel),
    ),
    "overrides": Need(
        "`grade.before_override`",
        "",
        lambda config: config.grade and config.grade.before_override,
        "grade.before_override",
    ),
    "segments_in_grades": Need("`grade` and `segments`", "", lambda config: config.grade and config.segments),
    "exclusions": Need("`exclusions`", "", lambda config: config.exclusions),
    "segments": Need("`segments`", "no segments are given", lambda config: config.segments),
    "parts": Need("`segments` or `exposure`", "no segments are given", lambda config: config.segment_columns),
    "date": Need("`date`", "no date is given", lambda config: config.date, subject="Performance over time"),
    "cutoffs": Need("`cutoffs`", "no cut-off is given", lambda config: config.cutoffs, extra=True),
    "alerts": Need("`kind: rank`, or a cut-off that is a share", "", _raises_alerts),
    "probability": Need(
        "a score that does more than rank",
        "the score only ranks, and is not a probability",
        lambda config: not config.only_ranks,
        subject="Calibration",
    ),
    "groups": Need(
        "`fairness`",
        "no protected groups are declared",
        lambda config: config.fairness,
        "fairness",
        "Fairness",
    ),
    "challenger": Need("`challenger`", "no challenger is given", lambda config: config.challenger),
    "exposure": Need("`exposure`", "no exposure is given", lambda config: config.exposure, "exposure"),
    "impact": Need("`impact`", "", lambda config: config.impact, "impact"),
    "stage": Need("`stage`", "", lambda config: config.stage, "stage"),
    "next_stage": Need("`stage.next`", "", lambda config: config.stage and config.stage.next, "stage"),
    "panel": Need("`target.in_default`", "", lambda config: config.is_panel),
    "id": Need("`id`", "no identifier is given", lambda config: config.id),
}
