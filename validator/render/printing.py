"""A page of HTML through WeasyPrint, as PDF/A-3a and PDF/UA-1. It knows nothing of a review."""

import base64
import gc
import io
import logging
import os
import re
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from types import ModuleType
from typing import Any

from PIL import Image, ImageOps, UnidentifiedImageError

from validator.errors import OutputError

VARIANT = "pdf/a-3a"
LEAST_PANGO = 14400  # 1.44, as Pango numbers it
NO_PANGO = (
    "The PDF needs the Pango library, which could not be loaded. Install it with "
    "`sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` (Debian, Ubuntu), "
    "`sudo dnf install pango` (Fedora, RHEL), `brew install pango` (macOS) or "
    "`pacman -S mingw-w64-ucrt-x86_64-pango` (Windows, in MSYS2)."
)
P_VALUE = re.compile(r"p (=|&lt;) (?=\d)")  # kept on one line
PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")  # PDF/A bars them: they mean nothing without a font
EMBEDDED_FONT = re.compile(r'(?<=url\(")data:font/\w+;base64,([^"]*)')
SPACE_BETWEEN_CELLS = re.compile(r"(</?t(?:[dhr]|body|head)>)\s+(?=</?t(?:[dhr]|body|head|able)\b)")
# Enough to make WeasyPrint load what it otherwise would on first use.
TRIAL_PAGE = '<html lang="en"><title>A</title><h1>A</h1><table><td>a</table><svg></svg>'

_turn = threading.Lock()  # printing borrows settings that the whole process shares
# WeasyPrint declares one standard. PDF/A asks that the declaration of another comes with its schema.
PDF_UA = b"""<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289 that the file conforms to</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>"""
HEADING = re.compile(r"/H(\d)")


@dataclass(frozen=True)
class Printout:
    pdf: bytes
    missing: set[str]  # the characters that no font has


def print_trial() -> None:
    Image.init()
    print_page(TRIAL_PAGE, {}, "2000-01-01", dict)


def print_page(
    page: str, attachments: Mapping[str, bytes], created: str, wait_for_charts: Callable[[], Mapping[str, str]]
) -> Printout:
    """The charts are SVG files by URL. They are asked for after the layout, so another process can draw meanwhile."""
    page, fonts = _for_paper(page)
    charts = cache(wait_for_charts)

    def own_file(url: str) -> bytes | None:
        return charts()[url].encode() if url.startswith("chart:") else fonts.get(url)

    def finish(document: object, pdf: Any) -> None:
        _conform(pdf)
        _compress(pdf)

    with _printer() as (weasyprint, font_config, missing):
        html = weasyprint.HTML(string=page, base_url="template:/", url_fetcher=_fetcher(weasyprint, own_file))
        attached = _attached(weasyprint, attachments, datetime.fromisoformat(created))
        pdf = html.write_pdf(font_config=font_config, pdf_variant=VARIANT, attachments=attached, finisher=finish)
    return Printout(pdf, missing.union(*map(PRIVATE_USE.findall, [page, *charts().values()])))


def _weasyprint() -> ModuleType:
    try:
        with redirect_stdout(io.StringIO()):  # it prints advice of its own before it raises
            import weasyprint
    except (OSError, ImportError) as error:
        raise OutputError(NO_PANGO) from error
    # Asked before any text is laid out, so that an older library is never called with what it does not expect.
    version = weasyprint.text.ffi.pango.pango_version()
    if version < LEAST_PANGO:
        raise OutputError(
            f"The PDF needs Pango 1.44 or later, and this machine has {version // 10000}.{version // 100 % 100}. "
            "Where the system has no newer one, as on RHEL 8, run in a conda environment with conda-forge's `pango`."
        )
    return weasyprint


@contextmanager
def _printer() -> Iterator[tuple[ModuleType, Any, set[str]]]:
    """WeasyPrint, its fonts, and a set that gathers the characters that no font has."""
    try:
        with _turn, _collector_paused():
            weasyprint = _weasyprint()
            font_config = weasyprint.text.fonts.FontConfiguration()
            try:
                with _in_english(weasyprint), _log_watched() as missing:
                    yield weasyprint, font_config, missing
            except weasyprint.urls.FatalURLFetchingError as error:
                raise OutputError(
                    f"{error}: the report loads nothing from outside. "
                    "Put the file in the templates folder and embed it with asset('NAME')."
                ) from error
            finally:
                font_config.__del__()  # removes its temporary folder, which would wait for the collector
    except OSError as error:  # the only files written are copies of the fonts
        folder = tempfile.tempdir or "TMPDIR"
        raise OutputError(
            f"The PDF could not be made: {error.strerror or error}. It needs some room in the temporary folder "
            f"({folder}). Free some, or set TMPDIR to another."
        ) from error


def _for_paper(page: str) -> tuple[str, dict[str, bytes]]:
    """The page as WeasyPrint should have it, and the fonts that it now links to."""
    page = P_VALUE.sub("p\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", page)
    page = SPACE_BETWEEN_CELLS.sub(r"\1", page)  # each would get a box and a style, only to be dropped
    fonts: dict[str, bytes] = {}

    def linked(font: re.Match[str]) -> str:
        """Left in the page, it would be parsed a letter at a time, as HTML and again as CSS."""
        url = f"font:{len(fonts)}"
        fonts[url] = base64.b64decode(font[1])
        return url

    return EMBEDDED_FONT.sub(linked, page), fonts


def _compress(pdf: Any) -> None:
    """Left to the library, each stream would be compressed twice, at the slowest level."""
    for part in pdf.objects:
        if getattr(part, "compress", False):
            part.compress = False
            content = part.data.partition(b"\nstream\n")[2].removesuffix(b"\nendstream")
            part.stream = [zlib.compress(content, level=5)]
            part.extra["Filter"] = "/FlateDecode"


def _attached(weasyprint: ModuleType, attachments: Mapping[str, bytes], created: datetime) -> list[Any]:
    return [
        weasyprint.Attachment(
            file_obj=io.BytesIO(data), name=name, created=created, modified=created, relationship="Data"
        )
        for name, data in attachments.items()
    ]


def _fetcher(weasyprint: Any, own_file: Callable[[str], bytes | None]) -> Any:
    class EmbeddedFiles(weasyprint.URLFetcher):
        """Reads our own files and data: URLs only. Every picture passes through here, even one inside an SVG."""

        def fetch(self, url: str, headers: Any = None) -> Any:
            if content := own_file(url):
                return weasyprint.urls.URLFetcherResponse(url, content)
            response = super().fetch(url, headers)
            return weasyprint.urls.URLFetcherResponse(response.url, _without_cmyk(response.read()), response.headers)

    return EmbeddedFiles(allowed_protocols={"data"}, fail_on_errors=True)


def _without_cmyk(content: bytes) -> bytes:
    """A CMYK picture in RGB, the colour space of this PDF/A. Any other file as it is."""
    try:
        picture = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        return content
    if picture.mode != "CMYK":
        return content
    file = io.BytesIO()
    ImageOps.exif_transpose(picture).convert("RGB").save(file, "PNG", icc_profile=None)
    return file.getvalue()


@contextmanager
def _in_english(weasyprint: ModuleType) -> Iterator[None]:
    """Left alone, Pango would choose among a font's regional letter forms by the user's locale."""
    initial_values = weasyprint.css.properties.INITIAL_VALUES  # text in charts does not inherit the page's language
    language = initial_values["lang"]
    chosen_by_user = "PANGO_LANGUAGE" in os.environ
    initial_values["lang"] = "en"
    os.environ.setdefault("PANGO_LANGUAGE", "en")
    try:
        yield
    finally:
        initial_values["lang"] = language
        if not chosen_by_user:
            del os.environ["PANGO_LANGUAGE"]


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
def _log_watched() -> Iterator[set[str]]:
    """WeasyPrint only logs two faults. This gathers the characters that no font has, and raises what stops an SVG."""
    missing: set[str] = set()

    def watch(record: logging.LogRecord) -> bool:
        # Even Ctrl-C would otherwise pass, and leave the PDF a chart short.
        if str(record.msg).startswith("Failed to render SVG") and (cause := sys.exception()):
            raise cause
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
            return False
        return True

    logger = logging.getLogger("weasyprint")
    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.addFilter(watch)
    try:
        yield missing
    finally:
        logger.removeFilter(watch)
        logger.setLevel(level)


def _conform(pdf: Any) -> None:
    """Adds what WeasyPrint's file lacks to meet both standards, before its objects are written."""
    tags = _objects(pdf, "/StructElem")
    _close_up_headings(tags)
    _tag_links(tags, pdf)
    for part in pdf.objects:
        extra = getattr(part, "extra", {})
        extra.pop("Interpolate", None)  # it asks viewers to smooth an image, which PDF/A forbids
        if extra.get("Type") == "/Metadata":
            part.stream = [piece.replace(b"</rdf:RDF>", PDF_UA + b"</rdf:RDF>") for piece in part.stream]


def _objects(pdf: Any, kind: str) -> list[Any]:
    return [part for part in pdf.objects if isinstance(part, dict) and part.get("Type") == kind]


def _close_up_headings(tags: list[Any]) -> None:
    """A heading may be one level below the one before at most, whatever size a template or a comment gave it."""
    open_levels: list[int] = []
    for tag in tags:
        if heading := HEADING.fullmatch(tag["S"]):
            level = int(heading[1])
            open_levels = [*(above for above in open_levels if above < level), level]
            tag["S"] = f"/H{len(open_levels)}"


def _tag_links(tags: list[Any], pdf: Any) -> None:
    """Whatever holds a link's annotation must be tagged as a link. WeasyPrint tags only the outermost so."""
    annotations = {part.reference for part in _objects(pdf, "/OBJR")}
    for tag in tags:
        if annotations.intersection(tag["K"]):
            tag["S"] = "/Link"
