"""A config with `parts`: what it may hold, and what it hands down to each part's own config."""

import json
from collections.abc import Iterator, Sequence

from validator.config.document import Fault
from validator.config.model import SCORING, Config, Job
from validator.config.review import Review
from validator.errors import ConfigError
from validator.text import listing

SYSTEM_KEYS = ("model", "parts", "report", "review", "signature")
SECTIONS = ("summary", "findings", "scope")
SHARED = {"period", "prepared_by", "severities"}  # of the review


def system_faults(config: Config) -> Iterator[Fault]:
    misplaced: list[tuple[str, ...]] = [(name,) for name in sorted(config.model_fields_set - set(SYSTEM_KEYS))]
    misplaced += [("model", name) for name in SCORING if getattr(config.model, name) is not None]
    misplaced += [("review", "overrides")] if config.review.overrides else []
    misplaced += [("review", "comments", name) for name in config.review.comments if name not in SECTIONS]
    for key in misplaced:
        yield key, "belongs in the config of a part, since this one has `parts`."


def part_of(name: str) -> str:
    """PD, of a finding such as PD/LEVEL or a setting such as PD/dataset=q3.csv. Empty for any other."""
    part, slash, _ = name.partition("=")[0].partition(".")[0].partition("/")
    return part.strip() if slash else ""


def addressed_to(part: str, settings: Sequence[str]) -> list[str]:
    return [text.partition("/")[2] for text in settings if part_of(text) == part]


def check_part_names(names: Sequence[str], config: Config) -> None:
    for name in names:
        if name and name not in (config.parts or {}):
            raise ConfigError(f"There is no part {name!r}. The config has {listing(config.parts or ['none'], 20)}.")


def handed_down(part: str, system: Job) -> list[str]:
    """As --set would give them, so that the part's pack records them and can be rerun alone."""
    review = system.config.review
    look = system.config.report.model_dump(exclude_unset=True)
    look |= {key: str(system.folder / look[key]) for key in ("logo", "templates", "word_template") if key in look}
    values = {f"report.{key}": value for key, value in look.items()}
    values |= {f"review.{key}": value for key, value in review.model_dump(include=SHARED, exclude_unset=True).items()}
    for name, entry in review.findings.items():
        for own_name in addressed_to(part, [name]):
            given = entry.model_dump(exclude_unset=True)
            values |= {f"review.findings.{own_name}.{key}": value for key, value in given.items()}
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


def own_review(config: Config) -> Review:
    """Less the entries that raise or reword a finding of a part, which its own review does."""
    entries = config.review.findings.items()
    own = {name: entry for name, entry in entries if not (entry.title and part_of(name) in (config.parts or {}))}
    return config.review.model_copy(update={"findings": own})
