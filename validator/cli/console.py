"""What a command shows: a spinner and colour on a terminal, plain lines in a log."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from validator.text import styled

COLOURS = {"pass": "green", "warn": "yellow", "fail": "bold red", "error": "bold magenta"}


def say(text: str = "") -> None:
    _print(text, sys.stdout, BrokenPipeError)


def note(text: str) -> None:
    _print(text, sys.stderr, OSError)


def complain(message: str) -> None:
    note(f"validator: {message}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows the present stage."""
    if not sys.stderr.isatty():
        yield lambda line: note(_cell(line))
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading the config") as spinner:
        yield lambda line: spinner.update(Text(_cell(line)))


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


def _print(text: str, stream: TextIO, harmless: type[OSError]) -> None:
    try:
        print(_inert(text), file=stream, flush=True)
    except harmless:  # a closed pipe or a full log changes neither the work nor its exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _inert(text: str) -> str:
    """A label from the data must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def _cell(text: str) -> str:
    return _inert(" ".join(text.split()))
