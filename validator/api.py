"""From a config to a Report. The numerical libraries load only once the config is known to be sound."""

import json
from collections import UserDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator.config.load import load
from validator.config.model import Job
from validator.config.system import addressed_to, check_part_names, handed_down, own_review, part_of
from validator.config.thresholds import Rules
from validator.errors import ConfigError, DataError, InputError
from validator.pack import INDEX, MANIFEST
from validator.pack.differences import RerunDifference, differences
from validator.pack.inventory import latest_packs
from validator.pack.migration import with_thresholds_of
from validator.pack.store import Origin, file_sha256, open_pack, sha256
from validator.report import Report
from validator.results import Results
from validator.review.complete import complete, complete_after, reminders
from validator.review.entries import check_entries
from validator.review.history import past_before, replacement_notes
from validator.review.sign_off import signed_with
from validator.review.system import beside_part, combine
from validator.text import without_folders

if TYPE_CHECKING:
    from pyhanko.sign.signers import SimpleSigner

    from validator.engines.passes import StoringEngine
    from validator.render.docx.template import WordTemplate

Progress = Callable[[str], None]
DEVELOPMENT = ("dev", "development", "train")
UNNEEDED = ("signature", "report")  # by a rerun, whose figures need no signing key, logo or templates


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

    >>> import pandas as pd
    >>> grades = pd.DataFrame({"pd": [0.01, 0.04, 0.2], "loans": [6000, 2000, 1000], "bad": [90, 120, 300]})
    >>> report = validate({"target": {"events": "bad", "trials": "loans"}, "score": "pd"}, grades)
    >>> report.verdict
    'fail'
    >>> report.results.findings[0].id
    'LEVEL'

    `config` is a YAML file's path, or a mapping with the same keys, whose paths are from the working directory.

    `data` takes the place of the config's `dataset`: a DataFrame, or a mapping of sample name to DataFrame. Unless
    the config lists `samples`, one named dev, development or train is the development sample.

    `model` takes the place of `model.file`: a fitted estimator, or a function from a DataFrame to scores.
    For a config with `parts`, `data` and `model` are mappings by the part's name.

    `previous` is the folder of the last review's pack. `engine` is "local" or "spark". `settings` are KEY=VALUE
    changes to the config. `progress`, such as `print`, is called with a line at each stage. With `preload`, the
    chart library loads while the data is read, which saves time if a document follows.

    Raises ConfigError or DataError.
    """
    return _prepare(config, data, model, None if previous is None else Path(previous), settings).run(
        engine, progress, preload
    )


@dataclass(frozen=True)
class PreparedReview:
    """With all that can be read and checked before any data is."""

    job: Job
    data: Any
    model: Any
    earlier: Results | None
    origin: Origin
    templates: Path | None
    word_template: "WordTemplate | None"
    template_hashes: dict[str, str]
    signer: "SimpleSigner | None"
    parts: dict[str, "PreparedReview"]

    def run(self, engine: str, progress: Progress, preload: bool) -> Report:
        job = self.job
        parts = {}
        for name, part in self.parts.items():
            with _in_part(name, progress) as part_progress:
                parts[name] = part.run(engine, part_progress, preload)
        if parts:
            computed = combine(job, {name: part.results for name, part in parts.items()})
        else:
            computed = _compute(job, self.data, engine, progress, preload, self.model)
        branding = computed.branding.model_copy(update={"template_hashes": self.template_hashes})
        computed = computed.model_copy(update={"branding": branding})
        results = complete_after(self.earlier, computed, own_review(job.config), job.pictures)
        notes = [*(replacement_notes(self.earlier, results) if self.earlier else []), *reminders(results)]
        for name, report in parts.items():
            parts[name] = replace(
                report, results=signed_with(results, report.results), signer=self.signer or report.signer
            )
        return Report(results, self.origin, self.templates, self.signer, notes, self.word_template, parts)


def _prepare(
    config: str | Path | Mapping[str, Any],
    data: Any,
    model: Any,
    previous: Path | None,
    settings: Sequence[str],
    is_part: bool = False,
) -> PreparedReview:
    if isinstance(data, Mapping):
        data = {str(name): frame for name, frame in data.items()}
    job = _load(config, data, settings, has_model=model is not None)
    if job.config.parts and is_part:
        raise ConfigError("A part cannot have parts of its own.")
    starts_from_batch = (
        job.config.parts and previous and (previous / INDEX).is_file() and not (previous / MANIFEST).exists()
    )
    earlier = None if previous is None or starts_from_batch else _previous(previous, job)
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
    parts = _prepare_parts(job, data, model, previous, earlier, settings) if job.config.parts else {}
    files = {
        beside_part(name, file, job): hashed for name, part in parts.items() for file, hashed in part.job.files.items()
    }
    origin = Origin(
        name="" if isinstance(config, Mapping) else Path(config).name,
        files=job.files | files,
        settings=[text if without_folders(text) == text else text.partition("=")[0] for text in settings],
    )
    return PreparedReview(job, data, model, earlier, origin, templates, word_template, hashes, signer, parts)


def _prepare_parts(
    job: Job, data: Any, model: Any, previous: Path | None, earlier: Results | None, settings: Sequence[str]
) -> dict[str, PreparedReview]:
    """Each follows its own pack in the system's last one or, for the system's first review, in a batch."""
    if not all(given is None or isinstance(given, Mapping) for given in (data, model)):
        raise ConfigError("The config has parts, so `data` and `model` must be mappings by the part's name.")
    data, model = data or {}, model or {}
    check_part_names([*data, *model], job.config)
    paths = _part_paths(job)
    packs = {}
    if previous and earlier:
        packs = {part.config: previous / part.config for part in earlier.parts}
    elif previous:
        batch = latest_packs(previous)
        packs = {name: batch[path.stem] for name, path in paths.items() if path.stem in batch}
    parts = {}
    for name, path in paths.items():
        with _in_part(name):
            own = [*handed_down(name, job), *addressed_to(name, settings)]
            parts[name] = _prepare(path, data.get(name), model.get(name), packs.get(name), own, is_part=True)
    return parts


def _part_paths(job: Job) -> dict[str, Path]:
    return {name: job.folder / path for name, path in (job.config.parts or {}).items()}


@contextmanager
def _in_part(name: str, progress: Progress = lambda line: None) -> Iterator[Progress]:
    """Errors and stages say which part they are of."""
    try:
        yield lambda line: progress(f"{name}: {line}")
    except InputError as error:
        error.args = (f"Part {name}: {error}",)
        raise


def rerun(
    stored: Report, config: Path | None, engine: str | None, given: Sequence[str], progress: Progress
) -> list[RerunDifference]:
    """The ways in which a fresh run departs from a pack. Without a config, it is the one that the pack records."""
    settings = [
        *(_settings_again(stored.origin.settings, given) if config else given),
        *(f"{key}=null" for key in UNNEEDED),
    ]
    progress(f"Running {config or 'the config that the pack records'}")
    job, fresh = _redo(stored, config, engine, settings, progress)
    files = {*job.files.values(), *(hashed for part in stored.parts.values() for hashed in part.origin.files.values())}
    changed = [name for name, hashed in stored.origin.files.items() if config and hashed not in files]
    found = [RerunDifference(f"config file {name}", mark="changed") for name in changed]
    found += differences(stored.results, fresh, same_config=not changed)
    for name, part in stored.parts.items():
        with _in_part(name, progress) as part_progress:
            path = _part_paths(job).get(name)
            departures = rerun(
                part,
                path if config or (path and path.is_file()) else None,
                engine,
                addressed_to(name, given),
                part_progress,
            )
        found += [replace(one, text=f"{one.text}, in the part {name}") for one in departures]
    return found


def _settings_again(recorded: list[str], given: Sequence[str]) -> list[str]:
    keys = {text.partition("=")[0] for text in given}
    for key in recorded:
        if "=" not in key and key not in keys and key.partition(".")[0].rpartition("/")[2] not in UNNEEDED:
            raise ConfigError(
                f"The run set {key} to an absolute path, which a pack does not record. Give --set {key}=... again."
            )
    return [*(text for text in recorded if "=" in text), *given]


def _redo(
    report: Report, config: Path | None, engine: str | None, settings: Sequence[str], progress: Progress
) -> tuple[Job, Results]:
    """After the same earlier reviews. A rating system is put together from its stored parts."""
    stored = report.results
    pictures = {} if config else _pictures(stored)
    rules = _RulesOnDemand()
    own = [text for text in settings if part_of(text) not in report.parts]
    job = load(config or stored.config, with_thresholds_of(stored, rules), own, stored_pictures=pictures)
    if bool(job.config.parts) != bool(report.parts):
        raise ConfigError("Only one of the pack and the config is of a rating system with parts.")
    still_read = {check: {key: job.thresholds[check][key] for key in rule.defaults} for check, rule in rules.items()}
    job = job.model_copy(update={"thresholds": still_read})
    if report.parts:
        computed = combine(job, {name: part.results for name, part in report.parts.items()})
    else:
        computed = _compute(job, None, engine or stored.run.engine, progress, preload=False)
    return job, complete(computed, own_review(job.config), job.pictures, past_before(stored))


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
                from validator.render.edition import prepare_html

                background.submit(prepare_html)
            return assess(job, running)


def _load(config: str | Path | Mapping[str, Any], data: Any, settings: Sequence[str], has_model: bool) -> Job:
    own = [text for text in settings if not part_of(text)]
    job = load(config, _RulesOnDemand(), own, has_data=data is not None, has_model=has_model)
    check_part_names([part_of(text) for text in settings], job.config)
    check_entries(own_review(job.config), job.thresholds)
    if job.config.parts or not isinstance(data, Mapping) or "samples" in job.config.model_fields_set:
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
    if ("parts" in theirs) != ("parts" in ours):
        return "only one of them is a rating system with parts"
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
