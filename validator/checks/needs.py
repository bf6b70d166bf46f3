"""What a check can ask of the config. One that lacks it is left out, and listed under scope."""

from collections.abc import Callable
from typing import NamedTuple

from validator.config.model import Config


class Need(NamedTuple):
    what: str
    lack: str
    met: Callable[[Config], object]


def _development(config: Config) -> bool:
    built_on = config.score is None or any(sample.role == "development" for sample in config.samples.values())
    return built_on and len(config.samples) > 1


REGRESSION = ["features", "regression"]  # what every check of the regression needs

NEEDS = {
    "development": Need(
        "a development sample and another", "there is no pair of development and validation samples", _development
    ),
    "initial_auc": Need("`initial_auc`", "no AUC from the initial validation is given", lambda c: c.initial_auc),
    "features": Need("`features`", "no features are given", lambda c: c.features),
    "regression": Need("a regression", "the regression is switched off", lambda c: c.regression.selection != "none"),
    "stepwise": Need(
        "`regression: {selection: forward_lr}`",
        "stepwise selection is not asked for",
        lambda c: c.regression.selection == "forward_lr",
    ),
    "grade": Need("`grade`", "no grade is given", lambda c: c.grade),
    "previous_grade": Need("`grade.previous`", "no previous grade is given", lambda c: c.grade and c.grade.previous),
    "segments": Need("`segments`", "no segments are given", lambda c: c.segments),
    "date": Need("`date`", "no date is given", lambda c: c.date),
    "challenger": Need("`challenger`", "no challenger is given", lambda c: c.challenger),
    "id": Need("`id`", "no identifier is given", lambda c: c.id),
}
