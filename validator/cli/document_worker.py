"""When a run gets a second process, and what that process loads while the review is computed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from validator.cli import process
from validator.pack import parse_formats
from validator.threads import WORKERS
from validator.worker import Worker

PREPARE_PDF = "validator.render.delegated:prepare_pdf"
PREPARE_HTML = "validator.render.delegated:prepare_html"


@contextmanager
def document_worker(formats: str) -> Iterator[Worker | None]:
    """None without a document to make or a core to spare, and in a call from Python."""
    if worker := _start(parse_formats(formats)):
        with closing(worker):
            yield worker
    else:
        yield None


def _start(formats: set[str]) -> Worker | None:
    if not process.taken_over() or WORKERS < 2 or formats.isdisjoint({"pdf", "html"}):
        return None
    try:
        return Worker(PREPARE_PDF if "pdf" in formats else PREPARE_HTML)
    except OSError:  # the system allows no more processes
        return None
