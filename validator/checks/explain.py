"""`validator explain`: the checks, as they declare themselves."""

import difflib
import textwrap

import yaml

from validator.checks import catalogue
from validator.checks.base import in_words
from validator.checks.needs import NEEDS
from validator.config.target import Words
from validator.errors import ConfigError
from validator.results import AREAS
from validator.text import listing


def explain(check_id: str | None) -> str:
    checks = catalogue()
    if check_id is None:
        lines = []
        for area, title in AREAS.items():
            if rows := [f"  {one.id:<22}{one.title}" for one in checks.values() if one.area == area]:
                lines += [title, *rows]
        return "\n".join([*lines, "", "`validator explain CHECK` gives one check's method, needs and thresholds."])
    if (one := checks.get(check_id.lower())) is None:
        near = difflib.get_close_matches(check_id.lower(), checks, 1)
        hint = f"Did you mean {near[0]}?" if near else "`validator explain` lists them."
        raise ConfigError(f"There is no check called {check_id}. {hint}")
    paragraphs = [
        f"{one.title} ({one.id})",
        in_words(one.method, Words()),
        f"Needs: {listing(['a target and a score', *(NEEDS[need].what for need in one.needs)])}.",
        one.rule_text(one.rules.defaults, Words()) or "No rule applies: the result is for information.",
    ]
    text = "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in paragraphs)
    for title, values in (("The defaults", one.rules.defaults), ("The strict policy changes", one.rules.strict)):
        if values:
            text += (
                f"\n\n# {title}\n" + yaml.safe_dump({"thresholds": {one.id: dict(values)}}, sort_keys=False).rstrip()
            )
    return text
