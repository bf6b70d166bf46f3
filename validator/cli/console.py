"""What a command tells: its exit code, and its lines, with the stage, the time and colour on a terminal."""

import errno
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from validator.cli.process import stop_if_interrupted
from validator.errors import InputError, OutputError
from validator.text import styled

COLOURS = {"pass": "green", "inconclusive": "blue", "warn": "yellow", "fail": "bold red", "error": "bold magenta"}
NO_READER = (errno.EPIPE, errno.EBADF, errno.EIO, errno.EINVAL)  # a closed pipe, file or terminal; Windows' pipe
DONE, FLAGGED, BAD_INPUT, BROKEN = range(4)
INTERRUPTED = 130

# The verdicts that each --fail-on lets through. A review that could judge nothing is not a pass.
ACCEPTED = {"fail": ("pass", "warn"), "warn": ("pass",), "never": ("pass", "warn", "fail", "not_assessed")}


def say(text: str = "") -> None:
    try:
        print(_inert(text), flush=True)
    except OSError as error:
        _silence(sys.stdout)
        if error.errno not in NO_READER:  # on a full disk, what the user asked to keep is lost
            raise OutputError(f"Cannot write to standard output: {error.strerror}.") from error


def note(text: str) -> None:
    try:
        print(_inert(text), file=sys.stderr, flush=True)
    except OSError:  # a closed or full log changes neither the work nor its exit code
        _silence(sys.stderr)


def complain(message: str) -> None:
    note(f"validator: {message}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows the present stage. No stage starts after Ctrl-C."""
    with _stage_display() as show:

        def stage(line: str) -> None:
            stop_if_interrupted()
            show(_cell(line))

        yield stage


@contextmanager
def _stage_display() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield note
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("Reading the config", total=None)
        yield lambda line: display.update(task, description=line, refresh=True)


@contextmanager
def tracebacks(debug: bool) -> Iterator[None]:
    """With --debug, show where a check crashed. The review goes on without it, and only logs that."""
    logger = logging.getLogger("validator")
    level, handler = logger.level, logging.StreamHandler()
    if debug:
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def table(rows: Sequence[tuple[str, str, str]]) -> None:
    """Rows of a status, a name and a remark."""
    cells = [(status, styled(status, "status"), _cell(name), _cell(remark)) for status, name, remark in rows]
    if not sys.stdout.isatty():
        first, second = (max((len(row[column]) for row in cells), default=0) for column in (1, 2))
        for _, word, name, remark in cells:
            say(f"{word:{first}}  {name:{second}}  {remark}".rstrip())
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for status, word, name, remark in cells:
        grid.add_row(Text(word, COLOURS.get(status, "dim")), Text(name, "bold"), Text(remark))
    Console().print(grid)


def _silence(stream: TextIO) -> None:
    """Python would try its buffer again at exit, and change the exit code."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, stream.fileno())
    os.close(null)


def _inert(text: str) -> str:
    """A label from the data must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def _cell(text: str) -> str:
    return _inert(" ".join(text.split()))


def failure(error: BaseException, debug: bool) -> tuple[int, str]:
    """The exit code and the message for an error that ended a command."""
    if debug:
        note("".join(traceback.format_exception(error)).rstrip())
    if isinstance(error, InputError):
        return BAD_INPUT, str(error)
    if isinstance(error, OutputError):
        return BROKEN, str(error)
    return BROKEN, f"The job broke ({type(error).__name__}: {error}). Run it with --debug to see where."
