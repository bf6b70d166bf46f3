"""What is wrong with a config, in the user's words: single settings, then settings that contradict each other."""

from collections.abc import Collection, Iterator
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from validator.config.document import Fault, Key
from validator.config.misfits import misfits
from validator.config.model import SCORING, Config
from validator.config.roles import MAY_HOLD_STATE, ROLES, ReadAs, case_sensitive_columns, columns_read_as
from validator.config.settings import Settings
from validator.config.spelling import name_key, quoted, suggestion
from validator.config.system import system_faults
from validator.results import AREAS
from validator.text import listing

COMMENTED = ("summary", "findings", "scope", *AREAS)
WANTED = {
    "string": "one value, not a list or a mapping",
    "float": "a number, such as 0.5",
    "finite": "a finite number",
    "bool": "true or false",
    "list": "a list, such as [a, b]",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}


def settings_at(key: Key, kind: Any = Config) -> type[Settings] | None:
    """The class of the settings that stand at this key, if any."""
    if isinstance(kind, type) and issubclass(kind, Settings):
        if not key:
            return kind
        known = kind.model_fields.get(str(key[0]))
        return settings_at(key[1:], known.annotation) if known else None
    if get_origin(kind) is list and not (key and isinstance(key[0], int)):  # one item, without its brackets
        return settings_at(key, get_args(kind)[0])
    if get_origin(kind) in (list, dict):
        return settings_at(key[1:], get_args(kind)[-1]) if key else None
    return next(filter(None, (settings_at(key, part) for part in get_args(kind))), None)


def invalid(error: ValidationError) -> Iterator[Fault]:
    for fault in error.errors():
        key, kind, value, context = fault["loc"], fault["type"], fault["input"], fault.get("ctx", {})
        owner = settings_at(key[:-1])
        fields = {field.alias or name: field for name, field in owner.model_fields.items()} if owner else {}
        given = f", not {quoted(value)}" if isinstance(value, str) else ""
        if kind == "extra_forbidden":
            misplaced = len(key) > 1 and key[-1] in Config.model_fields
            hint = "It belongs at the top level: remove its indent." if misplaced else suggestion(str(key[-1]), fields)
            yield key, f"unknown key. {hint}"
        elif kind == "missing":
            yield key, f"is required. {fields[str(key[-1])].description}"
        elif kind == "value_error":
            yield key, f"{context['error']}."
        elif value is None:
            yield key, 'has no value. Put the word null, or a value that starts with #, in quotes; a blank cell is "".'
        elif kind == "literal_error":
            yield key, f"must be {context['expected']}{given}."
        elif kind == "too_long":
            unit = "characters" if isinstance(value, str) else "items"
            yield key, f"has more than {context['max_length']:,} {unit}, which is the limit."
        elif kind == "too_short":
            yield key, "cannot be empty."
        elif wanted := WANTED.get(kind.split("_")[0]):
            yield key, f"must be {wanted}{given}."
        else:
            yield key, f"{fault['msg'].replace('Input should', 'must')}{given}."


def contradictions(
    config: Config, checks: Collection[str], has_data: bool, has_model: bool, broken: set[str]
) -> Iterator[Fault]:
    """`broken` are top-level keys already at fault. They stand at their defaults here, so nothing is said of them."""
    if config.parts or "parts" in broken:
        yield from system_faults(config)
        return
    if not broken & {"dataset", "samples"}:
        yield from _samples(config, has_data)
    if "model" not in broken:
        yield from misfits(config, has_model)
    if "model" not in broken and not has_model:
        for name in SCORING:
            if getattr(config.model, name) is not None:
                yield ("model", name), "needs model.file too, or a model given in Python."
    scored_by_model = not config.score and (has_model or "model" in broken)
    if not broken & {"score", "features", "regression"} and not config.score and not scored_by_model:
        yield from _without_a_score(config)
    if "score" not in broken and not scored_by_model:
        yield from _cutoffs(config)
    if not broken & {"target", "date", "id", "samples", "score", "features"}:
        yield from _outcomes(config, bool(config.score or scored_by_model))
    if "grade" not in broken:
        yield from _correlations(config)
    yield from _columns(config)
    if not broken and not has_model:  # whose inputs are features too
        yield from _case_sensitive(config)
    for check in config.skip:
        if check not in checks:
            yield ("skip", check), f"unknown check. {suggestion(check, checks)}"
    yield from _overrides(config, checks, broken)
    for section in config.review.comments:
        if section not in COMMENTED:
            yield ("review", "comments", section), f"unknown section. {suggestion(section, COMMENTED)}"


def _without_a_score(config: Config) -> Iterator[Fault]:
    if "regression" not in config.model_type.settings:
        yield ("score",), "is required: the column with the model's estimates."
    elif not config.features:
        yield ("score",), "is required: the column with the model's output. Or give model.file, or features to fit."
    elif config.regression.selection == "none":
        yield ("regression", "selection"), "none leaves nothing to validate, since there is no score."


def _cutoffs(config: Config) -> Iterator[Fault]:
    ceiling = config.score.ceiling if config.score else 1
    if not ceiling:
        return
    for index, cutoff in enumerate(config.cutoffs):
        if not isinstance(cutoff, str) and not 0 <= cutoff <= ceiling:
            yield ("cutoffs", index), f"{cutoff:g} is outside the score's scale of 0 to {ceiling}."
    if config.fairness and isinstance(config.fairness.cutoff, float) and not 0 <= config.fairness.cutoff <= ceiling:
        yield ("fairness", "cutoff"), f"is outside the score's scale of 0 to {ceiling}."


def _case_sensitive(config: Config) -> Iterator[Fault]:
    labels = set(map(name_key, case_sensitive_columns(config)))
    for index, name in enumerate(config.case_sensitive):
        if name_key(name) not in labels:
            yield ("case_sensitive", index), f"{quoted(name)} is not a segment, grade, feature or `where` column."


def _overrides(config: Config, checks: Collection[str], broken: set[str]) -> Iterator[Fault]:
    for index, override in enumerate(config.review.overrides):
        key = ("review", "overrides", index)
        if override.check not in checks:
            yield (*key, "check"), f"unknown check {quoted(override.check)}. {suggestion(override.check, checks)}"
        elif override.check in config.skip:
            yield (*key, "check"), f"{override.check} is listed under skip, so it has no result to override."
        for column in override.segment:
            if name_key(column) not in map(name_key, config.segment_columns) and "segments" not in broken:
                hint = suggestion(column, config.segment_columns)
                yield (*key, "segment"), f"{quoted(column)} is not listed under segments. {hint}"
        if override.sample is not None and override.sample not in config.samples and "samples" not in broken:
            hint = suggestion(override.sample, config.samples)
            yield (*key, "sample"), f"unknown sample {quoted(override.sample)}. {hint}"


def _samples(config: Config, has_data: bool) -> Iterator[Fault]:
    development = [name for name, sample in config.samples.items() if sample.role == "development"]
    for name in development[1:]:
        yield ("samples", name, "role"), f"only one sample can be development, and {development[0]} already is."
    for name, sample in config.samples.items():
        if sample.dataset and not sample.dataset.places:
            yield ("samples", name, "dataset"), "needs path, or sql and url_env."
        elif sample.dataset or has_data:
            continue
        elif config.dataset and not config.dataset.places:
            yield ("dataset",), "needs path, or sql and url_env."
        elif not config.dataset and "samples" in config.model_fields_set:
            yield ("samples", name), "has no data. Give it a dataset, or add one at the top level."
        elif not config.dataset:
            yield ("dataset",), "is required: the file with the scored data."


def _outcomes(config: Config, has_score: bool) -> Iterator[Fault]:
    if config.target and config.target.window and not config.date:
        yield ("target", "window"), "needs `date` too: the column with the day on which each row's window opens."
    if config.is_panel and not config.id:
        yield ("target", "in_default"), "needs `id` too: the column that says whose month each row is."
    if not any(map(config.reads_outcomes, config.samples)):
        if config.features and not has_score:
            yield ("target",), "is required to fit a model to the features, with a sample that is not monitoring."
        elif has_score and len(config.samples) == 1 and not config.date:
            yield ("target",), "is required. To review stability without outcomes, give `date` or a second sample."


def _correlations(config: Config) -> Iterator[Fault]:
    key = ("calibration", "correlation")
    by_grade = config.calibration.correlation
    if not isinstance(by_grade, dict):
        return
    if not (config.grade and config.grade.order):
        yield key, "by grade needs `grade.order`, the whole scale."
        return
    scale = config.grade.order
    for grade in by_grade:
        if grade not in scale:
            yield (*key, grade), f"is not in grade.order. {suggestion(grade, scale)}"
    if lacking := [grade for grade in scale if grade not in by_grade]:
        yield key, f"has no value for {listing(map(quoted, lacking))}. Give one for each grade."


def _columns(config: Config) -> Iterator[Fault]:
    """A column listed twice, or used in two ways that cannot both be meant."""
    outcomes = set(map(name_key, columns_read_as(config, ReadAs.OUTCOME)))
    identifier = name_key(config.id) if config.id else None
    if config.is_table_of_counts and config.weight and config.weight.kind == "sampling":
        yield ("weight",), "sampling weights need one row for each observation, not a table of counts."
    filters: dict[Key, Any] = {("samples", name, "where"): sample.where for name, sample in config.samples.items()}
    filters |= {("exclusions", reason): where for reason, where in config.exclusions.items()}
    for place, where in filters.items():
        if identifier and identifier in map(name_key, where):
            yield place, "lists borrowers, and the config is published. Flag them in a column."
    for role in ROLES:
        if role.read_as == ReadAs.OUTCOME:
            continue
        seen = set()
        for index, (name, _) in enumerate(role.listed(config)):
            path: Key = tuple(role.key.split("."))
            key = (*path, index) if role.many and not role.listed_by else path
            if name_key(name) in outcomes and not (config.is_panel and role.read_as in MAY_HOLD_STATE):
                yield key, f"{quoted(name)} is the target, so it cannot be used here too."
            elif name_key(name) in seen:
                yield key, f"{quoted(name)} is listed twice."
            elif name_key(name) == identifier and role.read_as != ReadAs.IDENTIFIER:
                yield key, f"{quoted(name)} is the borrower's identifier, which must not reach the report."
            seen.add(name_key(name))
