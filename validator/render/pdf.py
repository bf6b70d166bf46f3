"""The report as a tagged PDF/A-3, with its results and config attached."""

import gc
import io
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from pathlib import Path
from types import ModuleType
from typing import Any

from validator.errors import OutputError
from validator.render.document import document
from validator.render.templating import fill
from validator.results import Results

NO_PANGO = (
    "The PDF needs the Pango library, which could not be loaded. Install it with "
    "`sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` (Debian, Ubuntu), "
    "`sudo dnf install pango` (Fedora, RHEL), `brew install pango` (macOS) or "
    "`pacman -S mingw-w64-ucrt-x86_64-pango` (Windows, in MSYS2)."
)
P_VALUE = re.compile(r"p (=|&lt;) (?=\d)")  # kept on one line
PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")  # PDF/A bars them: they mean nothing without a font


def render_pdf(results: Results, attachments: Mapping[str, bytes], templates: Path | None = None) -> bytes:
    with _collector_paused():
        weasyprint = _weasyprint()
        page = _page(results, templates, set())
        with _missing_glyphs() as missing:
            pdf = _write(weasyprint, page, results, attachments)
        missing.update(PRIVATE_USE.findall(page))
        return _write(weasyprint, _page(results, templates, missing), results, attachments) if missing else pdf


def _weasyprint() -> ModuleType:
    try:
        with redirect_stdout(io.StringIO()):  # it prints advice of its own before it raises
            import weasyprint
    except (OSError, ImportError) as error:
        raise OutputError(NO_PANGO) from error
    # Left alone, Pango would choose among a font's regional letter forms by the user's locale.
    os.environ.setdefault("PANGO_LANGUAGE", "en")
    weasyprint.css.properties.INITIAL_VALUES["lang"] = "en"  # text in charts does not inherit the page's
    return weasyprint


def _page(results: Results, templates: Path | None, missing: set[str]) -> str:
    """The HTML to print, with each missing character spelled as its code point."""
    codes = {ord(letter): f"[U+{ord(letter):04X}]" for letter in sorted(missing)}
    if codes:  # in the results first, so that charts and tables make room
        results = Results.model_validate_json(results.model_dump_json().translate(codes))
    page = fill("report.html", {**document(results), "medium": "pdf", "missing_glyphs": [*codes.values()]}, templates)
    return P_VALUE.sub("p\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", page.translate(codes) if codes else page)


def _write(weasyprint: ModuleType, page: str, results: Results, attachments: Mapping[str, bytes]) -> bytes:
    created = datetime.fromisoformat(results.run.created)
    attached = [
        weasyprint.Attachment(
            file_obj=io.BytesIO(data), name=name, created=created, modified=created, relationship="Data"
        )
        for name, data in attachments.items()
    ]
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        html = weasyprint.HTML(string=page, base_url="template:/", url_fetcher=fetcher)
        return html.write_pdf(pdf_variant="pdf/a-3a", attachments=attached, finisher=_no_smoothing)
    except weasyprint.urls.FatalURLFetchingError as error:
        raise OutputError(
            f"{error}: the report loads nothing from outside. "
            "Put the file in the templates folder and embed it with asset('NAME')."
        ) from error


def _no_smoothing(document: object, pdf: Any) -> None:
    """WeasyPrint asks viewers to smooth images, such as a logo, which PDF/A forbids."""
    for part in pdf.objects:
        getattr(part, "extra", {}).pop("Interpolate", None)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Layout makes a great many objects that all stay alive, and collecting among them takes a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def _missing_glyphs() -> Iterator[set[str]]:
    """Gathers the characters that no font has, which WeasyPrint only logs."""
    missing: set[str] = set()

    def gather(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
            return False
        return True

    logger = logging.getLogger("weasyprint")
    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.addFilter(gather)
    try:
        yield missing
    finally:
        logger.removeFilter(gather)
        logger.setLevel(level)
