"""Running one config: to its pack, as `run`, `demo` and `batch` do, or against one, as `verify --rerun` does."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from validator.api import Progress, rerun, validate
from validator.cli.console import ACCEPTED, BROKEN, DONE, FLAGGED, failure
from validator.cli.process import stop_if_interrupted
from validator.errors import InputError
from validator.pack import FORMATS, parse_formats
from validator.pack.differences import RerunDifference
from validator.pack.store import check_folder
from validator.report import PartialPack, Report
from validator.results import Results
from validator.text import listing
from validator.worker import Worker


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


def rerun_one(stored: Report, options: Namespace, progress: Progress) -> list[RerunDifference]:
    name = Path(stored.origin.name).name  # it comes from the manifest, which may point nowhere else
    places = [options.folder / name, options.folder.absolute().parent / name, Path(name)]
    config = Path(options.rerun) if options.rerun else next((path for path in places if path.is_file()), None)
    try:
        return rerun(stored, config, options.engine, options.settings, progress)
    except InputError as error:
        raise type(error)(
            f"{error}\nThe rerun needs the config and its data. Name the config with --rerun CONFIG, "
            "and say where data has moved with --set."
        ) from error
