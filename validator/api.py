"""From a config to a Report. The numerical libraries load only once the config is known to be sound."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from validator import checks
from validator.config.load import load
from validator.config.model import Job
from validator.errors import ConfigError, DataError
from validator.pack.manifest import Origin
from validator.pack.store import open_pack
from validator.report import Report
from validator.results import Results
from validator.review.history import follow, replacement_notes
from validator.review.sign_off import sign_off
from validator.text import without_folders

Progress = Callable[[str], None]
DEVELOPMENT = ("dev", "development", "train")


def validate(
    config: str | Path | Mapping[str, Any],
    data: Any = None,
    *,
    previous: str | Path | None = None,
    engine: str = "local",
    settings: Sequence[str] = (),
    progress: Progress = lambda line: None,
    preload: bool = False,
) -> Report:
    """Validate a model. Nothing is written until `Report.write`.

    `config` is a YAML file's path, or a mapping with the same keys. `data` takes the place of the config's
    `dataset`: a DataFrame, or a mapping of sample name to DataFrame. `previous` is the folder of the last review's
    pack, and `settings` are KEY=VALUE changes to the config. With `preload`, the chart library loads while the
    data is read. Raises ConfigError or DataError.
    """
    if isinstance(data, Mapping):
        data = {str(name): frame for name, frame in data.items()}
    job = _load(config, data, settings)
    earlier = None if previous is None else _previous(Path(previous), job)
    signer = None
    if job.config.signature:
        from validator.pack.signature import load_signer

        signer = load_signer(job.config.signature, job.folder)
    with _engine(engine, job, data, progress) as running:
        from validator.review.assess import assess

        with ThreadPoolExecutor(1) as background:
            if preload:
                from validator.render.edition import warm_up

                background.submit(warm_up)
            results = assess(job, running)
    notes: list[str] = []
    if earlier:
        notes += replacement_notes(earlier, results)
        results = follow(earlier, results)
    results = sign_off(results, job.config.review.sign_off)  # last, as its digest covers all the rest
    origin = Origin(
        name="" if isinstance(config, Mapping) else Path(config).name,
        files=job.files,
        settings=[text if without_folders(text) == text else text.partition("=")[0] for text in settings],
    )
    templates = job.config.report.templates
    return Report(results, origin, (job.folder / templates).absolute() if templates else None, signer, notes)


def _load(config: str | Path | Mapping[str, Any], data: Any, settings: Sequence[str]) -> Job:
    job = load(config, checks.rules(), settings, has_data=data is not None)
    if not isinstance(data, Mapping) or "samples" in job.config.model_fields_set:
        return job
    samples = {name: {"role": "development" if name.lower() in DEVELOPMENT else "validation"} for name in data}
    return load(
        config, checks.rules(), [*settings, f"samples={json.dumps(samples, ensure_ascii=False)}"], has_data=True
    )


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


def _engine(name: str, job: Job, data: Any, progress: Progress) -> Any:
    if name not in ("local", "spark"):
        raise ConfigError(f"There is no engine {name!r}. Choose local or spark.")
    frames = data.values() if isinstance(data, Mapping) else [data]
    if name == "spark" or any(type(frame).__module__.startswith("pyspark.sql") for frame in frames):
        from validator.engines.spark import SparkEngine

        return SparkEngine(job, data, progress)
    from validator.engines.local import LocalEngine
    from validator.sources import open_sources

    return LocalEngine(open_sources(job, data), progress)
