"""Many validations in parallel, each in a worker process that can die without harm to the others."""

import gc
import multiprocessing
import os
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from validator.api import Progress
from validator.cli.console import complain, note
from validator.cli.exits import BROKEN, failure
from validator.cli.run import run_one
from validator.errors import ConfigError, DataError, OutputError
from validator.pack.inventory import Entry, Inventory, entry, replaceable_index, write_inventory
from validator.pack.swap import locked
from validator.report import parse_formats
from validator.review.run import created
from validator.text import without_folders

KILLED = "Its worker process was killed, perhaps for want of memory. Try a lower --jobs."


def run_batch(options: Namespace, progress: Progress) -> list[Entry]:
    _check(options)
    started = created()
    done: dict[str, Entry] = {}
    for model, message in _outcomes(options, _previous(options)):
        done[model.config] = model
        if message:
            complain(f"{model.config}: {message}")
        progress(f"{len(done)} of {len(options.configs)} done: {model.config}, exit code {model.exit_code}")
    models = [done[config.stem] for config in options.configs]
    write_inventory(options.out, Inventory(created=started, models=models))
    return models


def _check(options: Namespace) -> None:
    """Refuse at once what would spoil the whole batch."""
    parse_formats(options.format)
    stems: dict[str, Path] = {}
    for config in options.configs:
        stem = config.stem.casefold()  # some file systems take Retail and retail for one folder
        if stem in stems:
            raise ConfigError(
                f"{stems[stem]} and {config} would both write to {options.out / config.stem}. Rename one."
            )
        stems[stem] = config
    if options.previous and not options.previous.is_dir():
        raise DataError(f"{options.previous} is not a folder. Give --previous the --out of the last batch.")
    with locked(options.out):
        replaceable_index(options.out)


def _previous(options: Namespace) -> dict[Path, Path]:
    """Each config's pack in the last batch. A model may be new to the inventory."""
    packs = {}
    for config in options.configs if options.previous else []:
        if any((options.previous / config.stem).glob("*")):
            packs[config] = options.previous / config.stem
        else:
            note(f"{config.stem}: {options.previous} has no pack of it, so this is its first review.")
    return packs


def _outcomes(options: Namespace, previous: dict[Path, Path]) -> Iterator[tuple[Entry, str]]:
    """Each worker is a pool of one, since a death breaks a whole pool."""
    waiting = options.configs[::-1]
    idle = [_worker() for _ in range(min(options.jobs or os.cpu_count() or 1, len(waiting)))]
    busy: dict[Future[tuple[Entry, str]], tuple[ProcessPoolExecutor, Path]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                worker = idle.pop()
                try:
                    future = worker.submit(_run_model, waiting[-1], previous.get(waiting[-1]), options)
                except BrokenProcessPool:
                    idle.append(_worker())
                else:
                    busy[future] = worker, waiting.pop()
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, config = busy.pop(future)
                idle.append(worker)
                try:
                    yield future.result()
                except BrokenProcessPool:
                    yield Entry(config=config.stem, exit_code=BROKEN, error=KILLED), KILLED
    finally:
        for process in multiprocessing.active_children() if busy else []:
            process.kill()
        for worker in idle:
            worker.shutdown()


def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_worker, gc.get_threshold())


def _prepare_worker(*collection_thresholds: int) -> None:
    gc.set_threshold(*collection_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(BROKEN)


def _run_model(config: Path, previous: Path | None, options: Namespace) -> tuple[Entry, str]:
    """The model's line of the inventory, and any error in full for the log."""
    try:
        outcome = run_one(config, options.out / config.stem, previous, options, lambda line: None)
    except BaseException as error:
        code, message = failure(error, options.debug)
        return Entry(config=config.stem, exit_code=code, error=_publishable(error, message)), message
    line = entry(config.stem, outcome.code, without_folders(outcome.error), outcome.results, outcome.files)
    return line, outcome.error


def _publishable(error: BaseException, message: str) -> str:
    """The inventory is an output, and a message about data, or from a crash, may quote a borrower's cell."""
    if isinstance(error, ConfigError | OutputError):
        return without_folders(message)
    if isinstance(error, DataError):
        return "The data could not be used. The log has the place and the cause."
    return f"The job broke ({type(error).__name__}). The log has the cause."
