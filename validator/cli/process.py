"""What the command changes in a process of its own, and the second process. A call from Python has neither."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING

from validator.pack import parse_formats

if TYPE_CHECKING:
    from validator.worker import Worker

_interrupted = threading.Event()
_taken_over = threading.Event()
PREPARE_PDF = "validator.render.pdf:prepare_pdf"
PREPARE_HTML = "validator.render.edition:prepare_html"


def take_over() -> None:
    _taken_over.set()
    _open_streams()
    collect_rarely()
    atexit.register(gc.freeze)  # there is no point in collecting at exit
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a job in the background ignores Ctrl-C
        signal.signal(signal.SIGINT, _interrupt)


def collect_rarely() -> None:
    """Imports make many objects and no garbage."""
    gc.set_threshold(1_000_000)


def interrupted() -> bool:
    """Whether Ctrl-C was pressed. A library may drop the KeyboardInterrupt, as WeasyPrint does in a chart."""
    return _interrupted.is_set()


def stop_if_interrupted() -> None:
    if interrupted():
        raise KeyboardInterrupt


def _interrupt(number: int, frame: FrameType | None) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def _open_streams() -> None:
    """A closed stream gets the null device. Its number would otherwise go to the next file that is opened."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            number = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)


@contextmanager
def document_worker(formats: str) -> Iterator["Worker | None"]:
    """It loads its libraries while the review is computed. None without a document to make or a core to spare."""
    from validator.threads import WORKERS
    from validator.worker import Worker

    wanted = parse_formats(formats)
    with ExitStack() as stack:
        worker = None
        if _taken_over.is_set() and WORKERS > 1 and wanted & {"pdf", "html"}:
            with suppress(OSError):  # the system allows no more processes
                worker = stack.enter_context(closing(Worker(PREPARE_PDF if "pdf" in wanted else PREPARE_HTML)))
        yield worker
