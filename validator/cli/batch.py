"""Many validations in parallel, each in a worker process that can die without harm to the others."""

import glob
import multiprocessing
import os
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from validator.api import Progress
from validator.cli.console import BROKEN, complain, failure, note, tracebacks
from validator.cli.process import collect_rarely
from validator.cli.run import run_one
from validator.errors import ConfigError, DataError, OutputError
from validator.inventory import Entry, Inventory
from validator.pack import parse_formats
from validator.pack.inventory import (
    after_last_review,
    carry,
    drop_carried,
    entry,
    latest_packs,
    replaceable_index,
    write_inventory,
)
from validator.pack.store import open_pack
from validator.pack.swap import locked
from validator.review.run import created
from validator.text import without_folders
from validator.threads import usable_cores

KILLED = "Its worker process was killed, perhaps for want of memory. Try a lower --jobs."


@dataclass(frozen=True)
class BatchRun:
    """What a worker hands back of one model."""

    entry: Entry
    messages: list[str]  # for the log, with any error in full


def run_batch(options: Namespace, progress: Progress) -> list[Entry]:
    options.configs = [config for pattern in options.configs for config in _matches(pattern)]
    _check(options)
    started = created()
    previous = _previous(options)
    for pack in previous.values():  # first, so that even a batch that is cut short hands every history on
        carry(pack, options.out)
    done: dict[str, Entry] = {}
    for run in _runs(options, previous):
        model = run.entry
        if model.config in previous and model.verdict:
            drop_carried(model.config, options.out)
        elif model.config in previous:
            model = _with_last_review(model, previous[model.config], started)
        done[model.config] = model
        for message in run.messages:
            complain(f"{model.config}: {message}")
        progress(f"{len(done)} of {len(options.configs)} done: {model.config}, exit code {model.exit_code}")
    models = [done[config.stem] for config in options.configs]
    write_inventory(options.out, Inventory(created=started, models=models))
    return models


def _matches(pattern: Path) -> list[Path]:
    """Windows' shells leave * and ? to the program. Brackets are part of a name, and no match leaves it as it is."""
    names = glob.glob(str(pattern).replace("[", "[[]"))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(Path, names)) or [pattern]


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


def _previous(options: Namespace) -> dict[str, Path]:
    """Each model's latest pack, by its config's stem. A model may be new, or absent from this batch."""
    if not options.previous:
        return {}
    packs = latest_packs(options.previous)
    stems = {config.stem for config in options.configs}
    for stem in sorted(stems - packs.keys()):
        note(f"{stem}: {options.previous} has no pack of it, so this is its first review.")
    for stem in sorted(packs.keys() - stems):
        note(f"{stem}: it is not in this batch. Its last pack is kept for the next.")
    return packs


def _with_last_review(model: Entry, pack: Path, moment: str) -> Entry:
    try:
        _, last = open_pack(pack)
    except DataError:  # its run has said so
        return model
    return after_last_review(model, last, moment)


def _runs(options: Namespace, previous: dict[str, Path]) -> Iterator[BatchRun]:
    """Each worker is a pool of one, since a death breaks a whole pool."""
    waiting = options.configs[::-1]
    not_ours = set(multiprocessing.active_children())  # a Python caller's
    idle = [_worker() for _ in range(min(options.jobs or usable_cores(), len(waiting)))]
    busy: dict[Future[BatchRun], tuple[ProcessPoolExecutor, Path]] = {}
    try:
        while waiting or busy:
            while waiting and idle:
                worker = idle.pop()
                try:
                    future = worker.submit(_run_model, waiting[-1], previous.get(waiting[-1].stem), options)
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
                    yield BatchRun(Entry(config=config.stem, exit_code=BROKEN, error=KILLED), [KILLED])
    finally:
        if busy:
            for process in set(multiprocessing.active_children()) - not_ours:
                process.kill()
        for worker in idle:
            worker.shutdown()


def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare_worker)


def _prepare_worker() -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(BROKEN)


def _run_model(config: Path, previous: Path | None, options: Namespace) -> BatchRun:
    try:
        with tracebacks(options.debug):
            finished = run_one(config, options.out / config.stem, previous, options, lambda line: None)
    except BaseException as error:
        code, message = failure(error, options.debug)
        return BatchRun(Entry(config=config.stem, exit_code=code, error=_publishable(error, message)), [message])
    files = [path.relative_to(options.out / config.stem).as_posix() for path in finished.files]
    line = entry(config.stem, finished.code, without_folders(finished.error), finished.results, files)
    messages = [finished.error, *finished.notes]
    return BatchRun(line, [message for message in messages if message])


def _publishable(error: BaseException, message: str) -> str:
    """The inventory is an output, and a message about data, or from a crash, may quote a borrower's cell."""
    if isinstance(error, ConfigError | OutputError):
        return without_folders(message)
    if isinstance(error, DataError):
        return "The data could not be used. The log has the place and the cause."
    return f"The job broke ({type(error).__name__}). The log has the cause."
