"""Settings that do not fit the type of model, each with the reason."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from validator.config.document import Fault, Key
from validator.config.model import Config
from validator.config.score import ESTIMATES, Score
from validator.config.target import Target
from validator.text import listing

CONTINUOUS = ("lgd", "ccf", "amount")
OF_DEFAULT = ("pd", "lifetime_pd")


class TypeBound(NamedTuple):
    keys: tuple[str, ...]  # dotted
    types: tuple[str, ...]  # that they are for
    reason: str


TYPE_BOUND = (
    TypeBound(
        ("target.event", "target.non_event", "target.indeterminate"),
        OF_DEFAULT,
        "it says which rows are events, and here the outcome is a number. Give only the column of realised values",
    ),
    TypeBound(("target.events", "target.in_default"), ("pd",), "here each row is one loan, with its own outcome"),
    TypeBound(("target.window",), ("pd", *CONTINUOUS), "target.time says how long each row has been followed"),
    TypeBound(
        ("target.time", "target.unit", "target.prepaid", "score.horizons", "score.prepayment"),
        ("lifetime_pd",),
        "it is about the time to an event",
    ),
    TypeBound(("stage",), ("pd",), "staging is tested against the defaults in one outcome window"),
    TypeBound(("calibration.philosophy",), ("pd",), "a long-run average is one of yearly default rates"),
    TypeBound(("cutoffs", "costs", "fairness"), ("pd",), "it is about a cut-off that predicts an event"),
    TypeBound(("regression",), ("pd",), "the regression is logistic. Features are still tested for stability"),
    TypeBound(("initial_auc",), OF_DEFAULT, "an AUC needs two classes. Give initial_gauc"),
    TypeBound(("calibration.correlation",), OF_DEFAULT, "the asset correlation is about default rates"),
    TypeBound(("grade.previous",), OF_DEFAULT, "migration is between rating grades, and here `grade` names the pools"),
    TypeBound(("target.floor", "target.cap"), CONTINUOUS, "it bounds a realised value"),
    TypeBound(("target.percent",), ("lgd", "ccf"), "it gives the units of a realised rate"),
    TypeBound(("exposure",), (*OF_DEFAULT, "lgd", "ccf"), "an amount is not weighted by another amount"),
    TypeBound(("initial_gauc",), CONTINUOUS, "the generalised AUC is for a continuous outcome. Give initial_auc"),
)


def misfits(config: Config, has_model: bool) -> Iterator[Fault]:
    name = config.model.type
    if has_model and name != "pd":
        yield (
            ("model", "type"),
            f"is {name}, and only a model of type pd can be run from its file. Give its estimates as `score`.",
        )
    for bound in TYPE_BOUND:
        for key in (tuple(key.split(".")) for key in bound.keys):
            if name not in bound.types and _is_changed(config, key):
                types = listing(bound.types).replace(" and ", " or ")
                yield key, f"is for a model of type {types}, and model.type is {name}: {bound.reason}."
    if name != "pd":
        for index, feature in enumerate(config.features):
            if feature.risk:
                reason = "the direction of risk is tested against an event or a model's file"
                yield ("features", index, "risk"), f"is for a model of type pd, and model.type is {name}: {reason}."
    if name in ("lgd", "ccf") and config.target:
        yield from _bounds_in_per_cent(config.target, name)
    if name == "lifetime_pd":
        yield from _lifetime(config)
    scores: list[tuple[Key, Score]] = [(("challenger", index), one) for index, one in enumerate(config.challenger)]
    for place, score in [(("score",), config.score), *scores]:
        if score:
            yield from _score(config, place, score)


def _bounds_in_per_cent(target: Target, name: str) -> Iterator[Fault]:
    widest = 10 if name == "lgd" or target.percent else 99  # a CCF can be many times the undrawn amount
    for key, bound, highest in (("floor", target.floor, 1), ("cap", target.cap, widest)):
        if bound is not None and not -widest <= bound <= highest:
            yield ("target", key), f"is a rate, in which 1 means 100%. Did you mean {bound / 100:g}?"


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
