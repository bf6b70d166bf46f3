"""`validator explain`: the checks, as they declare themselves."""

import difflib
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from validator.checks import catalogue
from validator.checks.base import Check, in_words
from validator.checks.needs import NEEDS
from validator.config.model import Config
from validator.config.model_types import TYPES
from validator.config.target import Words
from validator.errors import ConfigError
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
            f"  {check.id:<22}{check.title:<46}{', '.join(_types(check))}"
            for check in checks.values()
            if check.area == area
        ]
        if rows:
            lines += [title, *rows]
    hint = "Last come the types of model served. `validator explain CHECK` gives one's method, needs and thresholds."
    return "\n".join([*lines, "", hint])


def _types(check: Check) -> list[str]:
    return [name for name in TYPES if check.serves(name)]


def _wordings(check: Check) -> Iterator[tuple[str, Check, Words]]:
    """The check as it reads for each kind of outcome in which it differs, with the words that lead in to that."""
    types_by_kind: dict[str, list[str]] = {}
    for name in _types(check):
        types_by_kind.setdefault(TYPES[name].outcome, []).append(name)
    for place, (kind, names) in enumerate(types_by_kind.items()):
        if not place or kind in check.by_kind:
            words = Config.model_validate({"model": {"type": names[0]}}).words
            yield f"For {listing(names)}: " if place else "", check.for_kind(kind), words


def _description(check: Check) -> str:
    needs = ["a target and a score" if check.outcomes else "a score", *(NEEDS[need].what for need in check.needs)]
    paragraphs = [f"{check.title} ({check.id})", f"Types of model: {listing(_types(check))}. Needs: {listing(needs)}."]
    for lead_in, worded, words in _wordings(check):
        rule = worded.rule_text(check.rules.defaults, words) or "No rule applies: the result is for information."
        paragraphs += [lead_in + in_words(worded.method, words), rule]
    blocks = [textwrap.fill(paragraph, 100) for paragraph in paragraphs]
    if check.rules.defaults:
        blocks.append(_as_config("The defaults", check, check.rules.defaults))
    if check.rules.strict:
        blocks.append(_as_config("The strict policy changes", check, check.rules.strict))
    return "\n\n".join(blocks)


def _as_config(title: str, check: Check, thresholds: Mapping[str, Any]) -> str:
    lines = yaml.safe_dump({"thresholds": {check.id: dict(thresholds)}}, sort_keys=False)
    return f"# {title}\n{lines.rstrip()}"
