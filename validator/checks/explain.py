"""`validator explain`: the checks, as they declare themselves."""

import difflib
import textwrap
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, cast

import yaml

from validator.checks import catalogue, rules
from validator.checks.base import Case, Check
from validator.checks.needs import NEEDS
from validator.config.model import Config, Job
from validator.config.thresholds import resolve
from validator.errors import ConfigError
from validator.model_types import TYPES
from validator.results import AREAS
from validator.text import listing


def explain(check_id: str | None) -> str:
    """One check in full or, with none named, the list of them all."""
    checks = catalogue()
    if check_id is None:
        return _overview(checks)
    if check_id.lower() not in checks:
        nearest = difflib.get_close_matches(check_id.lower(), checks, 1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "`validator explain` lists them."
        raise ConfigError(f"There is no check called {check_id}. {hint}")
    return _description(checks[check_id.lower()])


def _overview(checks: Mapping[str, Check]) -> str:
    lines = []
    for area, title in AREAS.items():
        rows = [
            f"  {check.id:<22}{_title(check):<46}{', '.join(_types(check))}"
            for check in checks.values()
            if check.area == area
        ]
        if rows:
            lines += [title, *rows]
    hint = "The last column lists the model types. `validator explain CHECK` gives a check's method and thresholds."
    return "\n".join([*lines, "", hint])


def _types(check: Check) -> list[str]:
    return [name for name in TYPES if check.serves(name)]


def _wordings(check: Check) -> Iterator[str]:
    """Its method and rule as they read for the first type of each kind of outcome, where they differ."""
    said: set[tuple[str, str]] = set()
    for _, alike in groupby(_types(check), key=lambda name: TYPES[name].outcome):
        names = list(alike)
        config = Config.model_validate({"model": {"type": names[0]}})
        job = Job.model_construct(config=config, strict=False, thresholds=resolve(rules(), False, {}))
        rule = check.rule_text(Case(check.id, cast(Any, None), cast(Any, None), job, check.never_fails))
        texts = check.worded(config).method, rule or "No rule applies: the result is for information."
        if texts not in said:
            yield f"For {listing(names)}: {texts[0]}" if said else texts[0]
            yield texts[1]
        said.add(texts)


def _title(check: Check) -> str:
    return check.worded(Config.model_validate({"model": {"type": _types(check)[0]}})).title


def _description(check: Check) -> str:
    needs = [*["a target"] * bool(check.outcomes), "a score", *(NEEDS[need].what for need in check.needs)]
    paragraphs = [
        f"{_title(check)} ({check.id})",
        f"Types of model: {listing(_types(check))}. Needs: {listing(needs)}.",
    ]
    paragraphs += _wordings(check)
    blocks = [textwrap.fill(paragraph, 100) for paragraph in paragraphs]
    if check.rules.defaults:
        blocks.append(_as_config("The defaults", check, check.rules.defaults))
    if check.rules.strict:
        blocks.append(_as_config("The strict policy changes", check, check.rules.strict))
    return "\n\n".join(blocks)


def _as_config(title: str, check: Check, thresholds: Mapping[str, Any]) -> str:
    lines = yaml.safe_dump({"thresholds": {check.id: dict(thresholds)}}, sort_keys=False)
    return f"# {title}\n{lines.rstrip()}"
