"""From a config to a Report. The numerical libraries load only once the config is known to be sound."""

import json
from collections import UserDict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator.config.load import load
from validator.config.model import Job
from validator.config.thresholds import Rules
from validator.errors import ConfigError, DataError
from validator.pack import MANIFEST
from validator.pack.migration import with_thresholds_of
from validator.pack.store import Origin, file_sha256, open_pack, sha256
from validator.report import Report
from validator.results import Results
from validator.review.complete import complete, complete_after, reminders
from validator.review.entries import check_entries
from validator.review.history import past_before, replacement_notes
from validator.text import without_folders

if TYPE_CHECKING:
    from validator.engines.passes import StoringEngine

Progress = Callable[[str], None]
DEVELOPMENT = ("dev", "development", "train")


class _RulesOnDemand(UserDict[str, Rules]):
    """The checks' thresholds. They load the numerical libraries, which most faults in a config need not wait for."""

    def __init__(self) -> None:
        pass

    @cached_property
    def data(self) -> dict[str, Rules]:  # type: ignore[override]
        from validator.checks import rules

        return rules()


def validate(
    config: str | Path | Mapping[str, Any],
    data: Any = None,
    *,
    model: Any = None,
    previous: str | Path | None = None,
    engine: str = "local",
    settings: Sequence[str] = (),
    progress: Progress = lambda line: None,
    preload: bool = False,
) -> Report:
    """Validate a model. Nothing is written until `Report.write`.

    `config` is a YAML file's path, or a mapping with the same keys. `data` takes the place of the config's
    `dataset`: a DataFrame, or a mapping of sample name to DataFrame. `model` takes the place of its `model.file`:
    a fitted estimator, or a function from a DataFrame to scores. `previous` is the folder of the last review's
    pack, and `settings` are KEY=VALUE changes to the config. With `preload`, the chart library loads while the
    data is read. Raises ConfigError or DataError.
    """
    if isinstance(data, Mapping):
        data = {str(name): frame for name, frame in data.items()}
    job = _load(config, data, settings, has_model=model is not None)
    earlier = None if previous is None else _previous(Path(previous), job)
    look = job.config.report
    templates = (job.folder / look.templates).absolute() if look.templates else None
    hashes = {}
    if templates:
        from validator.render.proofing import check_templates

        paths = check_templates(templates).items()  # among which may be the report of a pack that lies in the folder
        hashes = {f"custom/{name}": file_sha256(path) for name, path in paths if not (path.parent / MANIFEST).exists()}
    word_template = None
    if look.word_template:
        from validator.render.docx.write import read_template

        word_template = read_template(job.folder / look.word_template)
        hashes["word"] = sha256(word_template.content)
    signer = None
    if job.config.signature:
        from validator.pack.signature import load_signer

        signer = load_signer(job.config.signature, job.folder)
    computed = _compute(job, data, engine, progress, preload, model)
    branding = computed.branding.model_copy(update={"template_hashes": hashes})
    computed = computed.model_copy(update={"branding": branding})
    results = complete_after(earlier, computed, job.config.review, job.pictures)
    notes = [*(replacement_notes(earlier, results) if earlier else []), *reminders(results)]
    origin = Origin(
        name="" if isinstance(config, Mapping) else Path(config).name,
        files=job.files,
        settings=[text if without_folders(text) == text else text.partition("=")[0] for text in settings],
    )
    return Report(results, origin, templates, signer, notes, word_template)


def redo(stored: Results, config: Path | None, engine: str, settings: Sequence[str], progress: Progress) -> Report:
    """A stored review once more, after the same earlier reviews. Without a config, it is the one that it records."""
    pictures = {} if config else _pictures(stored)
    rules = _RulesOnDemand()
    job = load(config or stored.config, with_thresholds_of(stored, rules), settings, stored_pictures=pictures)
    still_read = {check: {key: job.thresholds[check][key] for key in rule.defaults} for check, rule in rules.items()}
    job = job.model_copy(update={"thresholds": still_read})
    computed = _compute(job, None, engine, progress, preload=False)
    results = complete(computed, job.config.review, job.pictures, past_before(stored))
    return Report(results, Origin(name=config.name if config else "", files=job.files, settings=[]))


def _pictures(results: Results) -> dict[str, str]:
    findings = [*results.findings, *results.open_findings, *(results.changes.closed if results.changes else [])]
    return {name: url for finding in findings for name, url in finding.pictures.items()} | results.narrative.pictures


def _compute(job: Job, data: Any, engine: str, progress: Progress, preload: bool, model: Any = None) -> Results:
    if model is not None or job.config.model.file:
        from validator.models.given.opening import with_model

        job = with_model(job, model, data)
    if any(challenger.file for challenger in job.config.challenger):
        from validator.models.given.opening import with_challengers

        job = with_challengers(job)
    with _engine(engine, job, data, progress) as running:
        from validator.review.assess import assess

        with ThreadPoolExecutor(1) as background:
            if preload:
                from validator.render.delegated import prepare_html

                background.submit(prepare_html)
            return assess(job, running)


def _load(config: str | Path | Mapping[str, Any], data: Any, settings: Sequence[str], has_model: bool) -> Job:
    job = load(config, _RulesOnDemand(), settings, has_data=data is not None, has_model=has_model)
    check_entries(job.config.review, job.thresholds)
    if not isinstance(data, Mapping) or "samples" in job.config.model_fields_set:
        return job
    samples = {name: {"role": "development" if name.lower() in DEVELOPMENT else "validation"} for name in data}
    settings = [*settings, f"samples={json.dumps(samples, ensure_ascii=False)}"]
    return load(config, _RulesOnDemand(), settings, has_data=True, has_model=has_model)


def _previous(folder: Path, job: Job) -> Results:
    manifest, results = open_pack(folder)
    if manifest.signed:
        from validator.pack.signature import check_signature

        if faults := check_signature(folder).faults:
            raise DataError(f"{folder} does not hold an intact pack ({faults[0]}).")
    if difference := _other_model(results.config, job.config.model_dump(exclude_none=True)):
        raise ConfigError(
            f"The pack in {folder} is of another model: {difference}. Give the last review of this model as the "
            "previous one. To rename a model, first review it under its old name with a model.id."
        )
    return results


def _other_model(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    """How two configs show that they are not of one model. It is known by its id, else its name, else its score."""
    if theirs["model"]["id"]:
        section, key = "model", "id"
    elif not theirs["model"]["name"] and ours["model"]["id"]:
        return ""  # a nameless model has gained an id
    elif theirs["model"]["name"] or ours["model"]["name"]:
        section, key = "model", "name"
    else:
        section, key = "score", "column"
    before = theirs.get(section, {}).get(key, "")
    now = ours.get(section, {}).get(key, "")
    return "" if before == now else f"its {section}.{key} is {before!r}, and the config's is {now!r}"


def _engine(name: str, job: Job, data: Any, progress: Progress) -> "AbstractContextManager[StoringEngine]":
    if name not in ("local", "spark"):
        raise ConfigError(f"There is no engine {name!r}. Choose local or spark.")
    frames = data.values() if isinstance(data, Mapping) else [data]
    if name == "spark" or any(type(frame).__module__.startswith("pyspark.sql") for frame in frames):
        from validator.engines.spark import SparkEngine

        return SparkEngine(job, data, progress)
    from validator.engines.local import LocalEngine
    from validator.sources import open_sources

    return LocalEngine(open_sources(job, data), progress)
