"""Thresholds: what a check declares, and how a policy and a config change it."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from validator.config.document import Fault, Key
from validator.config.spelling import quoted, suggestion

BOUNDS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}
OPPOSITE = {"at_least": "below", "above": "at_most", "at_most": "above", "below": "at_least"}
SYMBOLS = {"at_least": "≥", "above": ">", "at_most": "≤", "below": "<"}

BANDS = ("pass", "warn")
WANTED = {bool: "true or false", int: "a whole number", float: "a number, such as 0.05"}
SAME_SIDE = {"at_least": "above", "above": "at_least", "at_most": "below", "below": "at_most"}


@dataclass(frozen=True)
class Rules:
    """A check's thresholds. `pass` and `warn` hold bands, whose keys are those of BOUNDS."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    strict: Mapping[str, Any] = field(default_factory=dict)  # what the strict policy changes
    scale: tuple[float, float] = (0, 1)  # the range of the figure that the bands apply to
    unserved: tuple[str, ...] = ()  # the types of model for which the check never runs


@dataclass(frozen=True)
class Limit:
    """The values that pass, or that warn, such as {at_least: 0.7}."""

    bounds: Mapping[str, float]

    def __contains__(self, value: float) -> bool:
        """False for NaN, so that a missing figure never passes."""
        return value == value and all(BOUNDS[name](value, bound) for name, bound in self.bounds.items())

    @property
    def low(self) -> float | None:
        return self.bounds.get("at_least", self.bounds.get("above"))

    @property
    def high(self) -> float | None:
        return self.bounds.get("at_most", self.bounds.get("below"))

    def __str__(self) -> str:
        return format(self)

    def __format__(self, style: str) -> str:
        """In words. The style "%" gives the bounds in per cent."""
        shown = self._shown(style)
        if shown.keys() == {"at_least", "at_most"}:
            return f"{shown['at_least']} to {shown['at_most']}"
        return " and ".join(f"{name.replace('_', ' ')} {bound}" for name, bound in shown.items()) or "any value"

    def in_symbols(self, style: str = "", outside: bool = False) -> str:
        """As a rule has it, after the figure's name: '≥0.7', 'is outside 0.8 to 1.2'."""
        shown = self._shown(style)
        if not shown or shown.keys() == {"at_least", "at_most"}:
            return f"is {'outside ' * outside}{self:{style}}"
        sides = [SYMBOLS[OPPOSITE[name] if outside else name] + bound for name, bound in shown.items()]
        return sides[0] if len(sides) == 1 else f"({(' or ' if outside else ' and ').join(sides)})"

    def _shown(self, style: str) -> dict[str, str]:
        bounds = {name: self.bounds[name] for name in BOUNDS if name in self.bounds}
        return {name: f"{100 * bound:g}%" if style == "%" else f"{bound:g}" for name, bound in bounds.items()}


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, key by key. A bound replaces the one on its own side; a null one stays, as None."""
    result = {name: overlay(value, {}) if isinstance(value, Mapping) else value for name, value in base.items()}
    for name, value in changes.items():
        if isinstance(value, Mapping):
            result[name] = overlay(result.get(name) or {}, value)
            continue
        if name in SAME_SIDE and changes.get(SAME_SIDE[name]) is None:
            result.pop(SAME_SIDE[name], None)
        if value is not None or changes.get(SAME_SIDE.get(name, "")) is None:
            result[name] = value
    return result


def resolve(rules: Mapping[str, Rules], strict: bool, changes: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Every check's thresholds in full."""
    resolved = {}
    for check, rule in rules.items():
        values = overlay(overlay(rule.defaults, rule.strict if strict else {}), changes.get(check, {}))
        for band in BANDS:
            if isinstance(values.get(band), dict):
                values[band] = {bound: float(value) for bound, value in values[band].items() if value is not None}
        for size in ("tolerance", "fall"):  # nothing fails that would not warn
            if size in values and f"fail_{size}" in values:
                values[f"fail_{size}"] = max(values[size], values[f"fail_{size}"])
        resolved[check] = values
    return resolved


def empty_bands(resolved: Mapping[str, Mapping[str, Any]], changes: Mapping[str, Any]) -> Iterator[Fault]:
    for check, changed in changes.items():
        for name in BANDS:
            if name not in changed:
                continue
            band = Limit(resolved[check][name])
            if name == "pass" and not band.bounds:
                yield ("thresholds", check, name), "has no bound left. To switch the check off, list it under skip."
            elif band.low is not None and band.high is not None and (band.low + band.high) / 2 not in band:
                yield ("thresholds", check, name), f"no value can be {band}. Change both bounds, or set one to null."


def unserved(rules: Mapping[str, Rules], strict: bool, changes: Mapping[str, Any], model_type: str) -> Iterator[Fault]:
    """A pack's config spells out every threshold, so only one that differs from the built-in one counts."""
    built_in, changed = resolve(rules, strict, {}), resolve(rules, strict, changes)
    for check in changes:
        if model_type in rules[check].unserved and changed[check] != built_in[check]:
            problem = f"would change nothing, as this check does not run where model.type is {model_type}"
            yield ("thresholds", check), f"{problem}. `validator explain` says which types each check serves."


def read_changes(tree: object, rules: Mapping[str, Rules], faults: list[Fault]) -> dict[str, Any]:
    """The `thresholds` of a config or policy file, typed. What is wrong goes to `faults` and is left out."""

    def read(value: object, default: Any, key: Key) -> Any:
        if not isinstance(default, Mapping):
            return _value(value, default, key, rules[str(key[1])])
        known = dict.fromkeys(BOUNDS) if len(key) == 3 and key[-1] in BANDS else default
        if not known:
            raise ValueError("this check has no thresholds.")
        if not isinstance(value, dict):
            example = "{at_least: NUMBER}" if key[-1] in BANDS else f"{{{next(iter(known))}: ...}}"
            raise ValueError(f"must be a mapping, such as {example}.")
        typed = {}
        for name, item in value.items():
            try:
                if name not in known:
                    raise ValueError(f"unknown {'check' if len(key) == 1 else 'key'}. {suggestion(name, known)}")
                if item is not None and value.get(SAME_SIDE.get(name, "")) is not None:
                    raise ValueError(f"and {SAME_SIDE[name]} bound the same side. Keep one.")
                typed[name] = read(item, known[name], (*key, name))
            except ValueError as error:
                faults.append(((*key, name), str(error)))
        return typed

    if not tree:
        return {}
    if not isinstance(tree, dict):
        faults.append((("thresholds",), "must be a mapping, such as {auc: {pass: {at_least: 0.75}}}."))
        return {}
    tree = {check: changes for check, changes in tree.items() if changes or check not in rules}
    return read(tree, {check: rule.defaults for check, rule in rules.items()}, ("thresholds",))


def _value(text: object, default: object, key: Key, rule: Rules) -> object:
    if text is None and default is None:
        return None
    kind: type = float if default is None else type(default)
    wanted = WANTED.get(kind, "like its default")
    try:
        value: Any = TypeAdapter(kind).validate_python(text)
    except ValidationError:
        given = f", not {quoted(text)}" if isinstance(text, str) else ""
        raise ValueError(f"must be {wanted}{given}.") from None
    if kind not in (int, float):
        return value
    if not math.isfinite(value):
        raise ValueError(f"must be {wanted}, not {quoted(text)}.")
    if key[-2] in BANDS:
        _require_on_scale(value, rule)
    else:
        _require_in_range(str(key[-1]), value, default)
    return value


def _require_on_scale(bound: float, rule: Rules) -> None:
    low, high = rule.scale
    if not low <= bound <= high:
        hint = f" Did you mean {bound / 100:g}?" if high == 1 and 1 < bound <= 100 else ""
        raise ValueError(f"{bound:g} is outside this figure's scale of {low:g} to {high:g}.{hint}")
    least_default = min(rule.defaults.get("pass", {}).values(), default=0) if high == 100 else 0
    if 0 < bound < 1 < least_default:
        raise ValueError(f"this figure's scale is {low:g} to 100. Did you mean {bound * 100:g}?")


def _require_in_range(name: str, value: float, default: object) -> None:
    """A threshold's name says what kind of number it is."""
    is_share = name.endswith(("tolerance", "fall")) and isinstance(default, float) and default >= 0.01
    if name.endswith("alpha") and not 0 < value < 1:
        raise ValueError(f"must be above 0 and below 1, not {value:g}.")
    if name.endswith("correlation") and not 0 <= value < 1:
        raise ValueError(f"must be at least 0 and below 1, not {value:g}.")
    if is_share and 5 <= value <= 100:
        raise ValueError(f"is a share, in which 1 means 100%. Did you mean {value / 100:g}?")
    if value < 0:
        raise ValueError("cannot be negative.")
