"""Reads a config into a Job, or raises one error that lists every fault. And gives it back as the outputs show it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from validator.config.document import Document, Key, from_mapping, parse
from validator.config.faults import contradictions, invalid, settings_at
from validator.config.files import PATHS, Files, PictureFiles, follow_references, public_name, texts_at
from validator.config.model import Config, Job
from validator.config.spelling import closest, quoted, suggestion
from validator.config.thresholds import Rules, empty_bands, overlay, read_changes, resolve, unserved
from validator.errors import ConfigError

POLICIES = ("standard", "strict")
MOST_FAULTS = 40


def load(
    source: str | Path | Mapping[str, Any],
    rules: Mapping[str, Rules],
    settings: Sequence[str] = (),
    *,
    has_data: bool = False,
    has_model: bool = False,
    stored_pictures: Mapping[str, str] | None = None,
) -> Job:
    """Read and check a config, without reading any data. Raises ConfigError with all its faults.

    >>> from validator.checks import rules
    >>> job = load("model.yaml", rules(), ["thresholds.auc.pass.at_least=0.75"])
    >>> job.config.score.column, job.thresholds["auc"]["pass"]
    ('pd', {'at_least': 0.75})

    `settings` are KEY=VALUE changes. With `has_data` or `has_model`, the caller supplies that in Python.
    `rules` may be slow to load, so a fault is reported without them unless the config names a check.
    """
    if isinstance(source, Mapping):
        files, name = Files(Path.cwd()), ""
        document = from_mapping(source, "config")
    else:
        path = Path(source).absolute()
        files, name = Files(path.parent), path.stem
        document = parse(files.text(path.name), path.name)
    if not isinstance(document.tree, dict):
        raise ConfigError(f"{document.name} is not a config. It needs lines such as `dataset: loans.csv`.")
    for setting in settings:
        document.tree = _long_forms(document.tree, ())  # so that a short form on the way to the key has keys
        document.set(setting)

    changes = read_changes(document.tree.pop("thresholds", None), rules, document.faults)
    tree = _long_forms(document.tree, ())
    pictures = PictureFiles(files, stored_pictures or {})
    document.faults += follow_references(tree, files, pictures)
    config, broken = _validated(tree, document)
    document.faults += contradictions(config, rules, has_data, has_model or bool(config.model.file), broken)

    strict, shared, messages = _policy(config.policy, rules, document, files)
    if changes and "model" not in broken:
        document.faults += unserved(rules, strict, changes, config.model.type)
    shared = {check: values for check, values in shared.items() if config.model.type not in rules[check].unserved}
    changes = overlay(shared, changes)
    if changes:
        document.faults += empty_bands(resolve(rules, strict, changes), changes)

    if messages := document.messages() + messages:
        raise ConfigError(_one_message(messages))
    config = config.model_copy(update={"thresholds": changes})
    return Job.model_construct(
        config=config,
        folder=files.folder,
        name=name,
        strict=strict,
        thresholds=resolve(rules, strict, changes),
        files=files.hashes,
        pictures=pictures.urls,
    )


def _one_message(faults: list[str]) -> str:
    if len(faults) == 1:
        return faults[0]
    lines = [f"The config has {len(faults):,} faults:", *faults[:MOST_FAULTS]]
    if len(faults) > MOST_FAULTS:
        lines.append(f"... and {len(faults) - MOST_FAULTS:,} more.")
    return "\n  ".join(lines)


def _long_forms(node: Any, key: Key) -> Any:
    """The tree in its long forms, less the settings that were left empty."""
    settings = settings_at(key)
    if settings and settings.short and isinstance(node, str):
        node = {settings.short: node}
    if isinstance(node, list):
        return [_long_forms(item, (*key, index)) for index, item in enumerate(node)]
    if not isinstance(node, dict):
        return {} if node is None and settings and key[:-1] == ("samples",) else node
    # An empty colour is an unquoted one that YAML took for a comment: it stays, to be reported.
    optional = settings.model_fields.keys() - {"colour"} if settings else ()
    return {
        name: _long_forms(value, (*key, name))
        for name, value in node.items()
        if value is not None or name not in optional
    }


def _validated(tree: dict[str, Any], document: Document) -> tuple[Config, set[str]]:
    """The config, or what is sound of it and the top-level keys that are not."""
    try:
        return Config.model_validate(tree), set()
    except ValidationError as error:
        faults = list(invalid(error))
    broken = {str(key[0]) for key, _ in faults}
    meant = {closest(name, Config.model_fields) or name for name in broken - Config.model_fields.keys()}
    document.faults += [(key, problem) for key, problem in faults if key[0] in tree or key[0] not in meant]
    sound = {name: value for name, value in tree.items() if name not in broken}
    return Config.model_validate(sound), broken | meant


def _policy(
    name: str, rules: Mapping[str, Rules], config: Document, files: Files
) -> tuple[bool, dict[str, Any], list[str]]:
    """Whether the policy is strict, the thresholds that its file changes, and that file's faults."""
    if name in POLICIES or any(key == ("policy",) for key, _ in config.faults):
        return name == "strict", {}, []
    try:
        if not Path(name).suffix:
            raise ConfigError(f"must be standard, strict or a YAML file, not {quoted(name)}.")
        document = parse(files.text(name), Path(name).name)
        if not isinstance(document.tree, dict):
            raise ConfigError(f"{document.name} is not a policy. It needs a `thresholds:` mapping.")
    except ConfigError as error:
        config.faults.append((("policy",), str(error)))
        return False, {}, []
    base = document.tree.get("policy") or "standard"
    if base not in POLICIES:
        document.faults.append((("policy",), f"must be standard or strict, not {quoted(base)}."))
    for key in document.tree:
        if key not in ("policy", "thresholds"):
            document.faults.append(((key,), f"unknown key. {suggestion(key, ['policy', 'thresholds'])}"))
    changes = read_changes(document.tree.get("thresholds"), rules, document.faults)
    return base == "strict", changes, document.messages()


def public(job: Job) -> dict[str, Any]:
    """Plain JSON that `load` reads to the same settings, with the policy file's thresholds written in.

    An absolute path is cut to its file's name. A config holds only the names of secrets, never their values.
    """
    config = job.config.model_dump(mode="json", exclude_none=True)
    if "regression" not in job.config.model_fields_set:
        del config["regression"]  # to set it, even to its defaults, is to have a refit judged
    if job.config.score and not job.config.score.column:
        del config["score"]  # the model gives it
    config["policy"] = "strict" if job.strict else "standard"
    # The changes are laid on again for their nulls, without which a removed bound would come back.
    thresholds = overlay(job.thresholds, job.config.thresholds)
    config["thresholds"] = {check: values for check, values in thresholds.items() if values}
    for pattern in PATHS:
        for holder, key in texts_at(config, pattern):
            holder[str(key[-1])] = public_name(holder[str(key[-1])])
    return config
