"""Running one config: to its pack, as `run`, `demo` and `batch` do, or against one, as `verify --rerun` does."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from validator.api import Progress, redo, validate
from validator.cli.console import ACCEPTED, BROKEN, DONE, FLAGGED, failure
from validator.cli.process import stop_if_interrupted
from validator.errors import ConfigError, InputError
from validator.pack import FORMATS, parse_formats
from validator.pack.differences import RerunDifference, differences
from validator.pack.store import check_folder
from validator.report import PartialPack, Report
from validator.results import Results
from validator.text import listing
from validator.worker import Worker

UNNEEDED = ("signature", "report")  # figures need no signing key, logo or templates


@dataclass(frozen=True)
class FinishedRun:
    code: int
    error: str
    results: Results
    files: list[Path]
    notes: list[str]


def run_one(
    config: Path, out: Path, previous: Path | None, options: Namespace, progress: Progress, worker: Worker | None = None
) -> FinishedRun:
    """Raises unless a pack was written."""
    formats = parse_formats(options.format)
    check_folder(out, [FORMATS[name] for name in formats], options.overwrite)
    report = validate(config, previous=previous, engine=options.engine, settings=options.settings, progress=progress)
    progress("Writing the pack" if not report.signer or "pdf" in formats else "Writing the pack, with no PDF to sign")
    pack = report.render(formats, worker)
    stop_if_interrupted()
    errors = []
    try:
        files = pack.write(out, options.overwrite)
    except PartialPack as error:
        _, message = failure(error, options.debug)
        errors.append(message)
        files = error.files
    if crashed := dict.fromkeys(check.id for check in report.checks if check.status == "error"):
        errors.append(f"The report is incomplete: {listing(crashed)} crashed. It says how.")
    code = DONE if report.verdict in ACCEPTED[options.fail_on] else FLAGGED
    notes = [*report.notes, *report.results.sign_off_remarks]
    return FinishedRun(BROKEN if errors else code, "\n".join(errors), report.results, files, notes)


def rerun(stored: Report, options: Namespace, progress: Progress) -> list[RerunDifference]:
    """The ways in which a fresh run departs from the pack."""
    config = Path(options.rerun) if options.rerun else _find(stored.origin.name, options.folder)
    settings = _settings(stored.origin.settings, options.settings) if config else options.settings
    settings = [*settings, *(f"{key}=null" for key in UNNEEDED)]
    engine = options.engine or stored.results.run.engine
    progress(f"Running {config or 'the config that the pack records'}")
    try:
        fresh = redo(stored.results, config, engine, settings, progress)
    except InputError as error:
        raise type(error)(
            f"{error}\nThe rerun needs the config and its data. Name the config with --rerun CONFIG, "
            "and say where data has moved with --set."
        ) from error
    changed = _changed_files(stored, fresh) if config else []
    unpooled = None
    if (
        not changed
        and stored.results.run.release != fresh.results.run.release
        and "privacy" not in stored.results.config
    ):
        progress("Running it again without pooling small groups, as the pack's release did")
        unpooled = redo(stored.results, config, engine, [*settings, "privacy.least_rows=1"], progress).results
    return [*changed, *differences(stored.results, fresh.results, not changed, unpooled)]


def _changed_files(stored: Report, fresh: Report) -> list[RerunDifference]:
    now = set(fresh.origin.files.values())
    return [
        RerunDifference(f"changed: config file {name}") for name, then in stored.origin.files.items() if then not in now
    ]


def _find(name: str, folder: Path) -> Path | None:
    name = Path(name).name  # it comes from the manifest, which may point nowhere else
    places = [folder / name, folder.absolute().parent / name, Path(name)]
    return next((path for path in places if path.is_file()), None)


def _settings(recorded: list[str], given: list[str]) -> list[str]:
    keys = {text.partition("=")[0] for text in given}
    for key in recorded:
        if "=" not in key and key not in keys and key.partition(".")[0] not in UNNEEDED:
            raise ConfigError(
                f"The run set {key} to an absolute path, which a pack does not record. Give --set {key}=... again."
            )
    return [*(text for text in recorded if "=" in text), *given]
