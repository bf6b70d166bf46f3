"""`verify --rerun`: compute a pack's figures again from the data."""

from argparse import Namespace
from pathlib import Path

from validator.api import Progress, validate
from validator.errors import ConfigError, InputError
from validator.pack.verify import differences
from validator.report import Report

UNNEEDED = ("signature", "report")  # figures need no signing key, logo or templates


def rerun(options: Namespace, progress: Progress) -> list[str]:
    """The ways in which a fresh run departs from the pack."""
    stored = Report.open(options.folder)
    config = Path(options.rerun) if options.rerun else _find(stored.origin.name, options.folder)
    settings = _settings(stored.origin.settings, options.settings) if config else options.settings
    settings = [*settings, *(f"{key}=null" for key in UNNEEDED)]
    engine = options.engine or stored.results.run.engine
    progress(f"Running {config or 'the config that the pack records'}")
    try:
        fresh = validate(config or stored.results.config, engine=engine, settings=settings, progress=progress)
    except InputError as error:
        raise type(error)(
            f"{error}\nThe rerun needs the config and its data. Name the config with --rerun CONFIG, "
            "and say where data has moved with --set."
        ) from error
    now = set(fresh.origin.files.values())
    changed = [f"changed: config file {name}" for name, digest in stored.origin.files.items() if digest not in now]
    return [*(changed if config else []), *differences(stored.results, fresh.results)]


def _find(name: str, folder: Path) -> Path | None:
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
