"""One validation, from config to pack, as `run`, `demo` and each model of a `batch` do it."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from validator.api import Progress, validate
from validator.cli.exits import ACCEPTED, BROKEN, DONE, FLAGGED, failure
from validator.cli.process import stop_if_interrupted
from validator.pack import FORMATS, parse_formats
from validator.pack.store import check_folder
from validator.report import PartialPack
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
