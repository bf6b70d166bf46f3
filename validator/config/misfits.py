"""Settings that do not fit the type of model, each with the reason."""

from collections.abc import Iterator
from typing import Any

from validator.config.document import Fault, Key
from validator.config.model import Config
from validator.config.score import ESTIMATES, Score
from validator.config.target import Target
from validator.model_types import TYPES
from validator.text import listing

# Why the other types of model do not take these settings.
REASONS = {
    ("target.event", "target.non_event", "target.indeterminate"): (
        "it says which rows are events, and here the outcome is a number. Give only the column of realised values"
    ),
    ("target.events", "target.in_default"): "here each row is one loan, with its own outcome",
    ("target.window",): "target.time says how long each row has been followed",
    ("target.time", "target.unit", "target.prepaid", "score.horizons", "score.prepayment"): (
        "it is about the time to an event"
    ),
    ("target.defaulted",): "early defaults are set against a PD for one outcome window",
    ("calibration.philosophy",): "a long-run average is one of yearly rates",
    ("score.best_estimate",): "an estimate for provisions must be unbiased, so give the best estimate itself",
    ("stage",): "staging is tested on a book of which only some accounts default",
    ("target.default", "target.exposure", "score.pd", "score.lgd", "stage.life"): "it is about a provision",
    ("cutoffs", "costs", "fairness"): "it is about a cut-off that predicts an event",
    ("regression",): "the regression is logistic. Features are still tested for stability",
    ("initial_auc",): "an AUC needs two classes. Give initial_gauc",
    ("calibration.correlation",): "the asset correlation is about default rates",
    ("grade.previous",): "migration is between rating grades, and here `grade` names the pools",
    ("grade.before_override",): "overrides are tested against the defaults in one outcome window",
    ("target.floor", "target.cap"): "it bounds a realised value",
    ("target.open",): "it marks the workouts whose loss is not yet final",
    ("target.percent",): "it gives the units of a realised rate",
    ("exposure",): "an amount is not weighted by another amount",
    ("impact",): "the cost of a miss is the gap between the two totals, which the report gives",
    ("impact.lgd",): "the LGD is what the model estimates. Write `impact: true`",
    ("impact.asset_class",): "a risk weight needs a PD, and these rows have defaulted",
    ("initial_gauc",): "the generalised AUC is for a continuous outcome. Give initial_auc",
}


def misfits(config: Config, has_model: bool) -> Iterator[Fault]:
    name, takes = config.model.type, config.model_type.settings
    if has_model and "model.file" not in takes:
        problem = f"only a model of type {_types_with('model.file')} can be run from its file"
        yield ("model", "type"), f"is {name}, and {problem}. Give its estimates as `score`."
    for index, challenger in enumerate(config.challenger):
        if challenger.file and "model.file" not in takes:
            yield ("challenger", index, "file"), _misfit("model.file", name, "give its estimates as a column")
    for settings, reason in REASONS.items():
        for setting in settings:
            key = tuple(setting.split("."))
            if setting not in takes and _is_changed(config, key):
                yield key, _misfit(setting, name, reason)
    for index, feature in enumerate(config.features):
        if feature.risk and "features.risk" not in takes:
            reason = "the direction of risk is tested against an event or a model's file"
            yield ("features", index, "risk"), _misfit("features.risk", name, reason)
    if config.model_type.score_kind == "rate" and config.target:
        yield from _bounds_in_per_cent(config.target, name)
    if config.impact and "impact" in takes:
        yield from _impact(config)
    if "score.horizons" in takes:
        yield from _lifetime(config)
    if "score.pd" in takes:
        yield from _provision(config)
    scores: list[tuple[Key, Score]] = [
        (("challenger", index), one) for index, one in enumerate(config.challenger) if not one.file
    ]
    for place, score in [(("score",), config.score), *scores]:
        if score:
            yield from _score(config, place, score)


def _types_with(setting: str) -> str:
    return listing(name for name, model_type in TYPES.items() if setting in model_type.settings).replace(
        " and ", " or "
    )


def _misfit(setting: str, name: str, reason: str) -> str:
    return f"is for a model of type {_types_with(setting)}, and model.type is {name}: {reason}."


def _bounds_in_per_cent(target: Target, name: str) -> Iterator[Fault]:
    widest = 10 if name == "lgd" or target.percent else 99  # a CCF can be many times the undrawn amount
    for key, bound, highest in (("floor", target.floor, 1), ("cap", target.cap, widest)):
        if bound is not None and not -widest <= bound <= highest:
            yield ("target", key), f"is a rate, in which 1 means 100%. Did you mean {bound / 100:g}?"


def _impact(config: Config) -> Iterator[Fault]:
    impact = config.impact
    assert impact is not None
    if not config.exposure:
        yield ("impact",), "needs `exposure` too: the column of amounts owed."
    if impact.lgd is None and "impact.lgd" in config.model_type.settings:
        yield ("impact",), "needs lgd: a rate such as 0.45, or a column of them."
    if _is_changed(impact, ("maturity",)) and impact.asset_class != "corporate" and not impact.class_column:
        yield ("impact", "maturity"), "applies only to `asset_class: corporate`."


def _lifetime(config: Config) -> Iterator[Fault]:
    score = config.score
    if config.target and not config.target.time:
        yield ("target",), "needs time: the column with the time of each event, or else how long the row was followed."
    if score and not score.horizons:
        yield ("score",), "needs horizons, each with its column of cumulative PDs: `horizons: {12: pd_12, 36: pd_36}`."
    elif score and not score.prepayment:
        meanings = "allowed_for if the PD counts on some loans being repaid before they can default, or else ignored"
        yield ("score",), f"needs prepayment: {meanings}. The rates to compare with differ widely."
    if score and (not score.ceiling or score.higher == "safer"):
        yield ("score",), "must be a probability or percent where higher is riskier, as a cumulative PD is."
    for index, challenger in enumerate(config.challenger):
        if challenger.horizons:
            yield ("challenger", index), "is one column: the challenger's PD at the score's shortest horizon."


def _provision(config: Config) -> Iterator[Fault]:
    score, target = config.score, config.target
    if score and (score.pd or score.lgd) and not (score.pd and score.lgd and config.exposure):
        yield ("score",), "needs both pd and lgd, and exposure beside it, to split the gap by cause."
    elif score and score.pd and target and not target.default:
        yield ("target",), "needs default to split the gap by cause, as a default that cures has no loss."
    if target and target.event and not target.default:
        yield ("target", "event"), "is a value of the column of defaults. Name that as target.default."
    if config.stage and not config.tested_stages:
        fix = "Stage 1 needs 12 months. To test the other stages, give a stage.life that the window covers."
        yield ("target", "window"), f"matches the provision of no stage. {fix}"
    if config.challenger:
        yield ("challenger",), "is not tested for a provision. Review the other provision with a config of its own."


def _is_changed(settings: Any, key: tuple[str, ...]) -> bool:
    """From its default. A pack's config spells out every setting, so to be present is not enough."""
    field = type(settings).model_fields.get(key[0])
    value = getattr(settings, key[0], None)
    if field is None or value is None:
        return False
    if key[1:]:
        return _is_changed(value, key[1:])
    return bool(getattr(value, "__dict__", value) != getattr(field.default, "__dict__", field.default))


def _score(config: Config, key: Key, score: Score) -> Iterator[Fault]:
    name, own_kind = config.model.type, config.model_type.score_kind
    if own_kind in ESTIMATES and score.kind != own_kind:
        yield (*key, "kind"), f"cannot be {score.kind}, as model.type is {name}: the score is the estimate itself."
    elif own_kind in ESTIMATES and score.higher == "safer":
        yield (*key, "higher"), f"cannot be safer, as model.type is {name}: the score is the estimate itself."
    elif own_kind not in ESTIMATES and score.kind in ESTIMATES:
        yield (*key, "kind"), f"{score.kind} is for a continuous outcome. Set model.type to lgd, ccf or amount."
    elif score.percent and own_kind != "rate":
        fix = "" if own_kind in ESTIMATES else " For a probability in per cent, write `kind: percent`."
        yield (*key, "percent"), f"is for a model of type lgd or ccf, and model.type is {name}.{fix}"
