"""The report as PDF/A-3a and PDF/UA-1, with its results and config attached.

The printed page holds only links to its charts, so a worker can lay it out while they are drawn.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from xml.etree import ElementTree

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import CHART_TEXT_SIZE, FONT, printable
from validator.render.edition import Edition
from validator.render.printing import Enclosures, print_page
from validator.render.templating import fill
from validator.render.variables import template_variables
from validator.results import Results
from validator.worker import Worker, receive

BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}  # as a share of the text
PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")  # PDF/A bars them: they mean nothing without a font


class PdfJob:
    """With a worker, the printing starts at once. Every fault waits for `finish`."""

    def __init__(self, edition: Edition, attachments: Mapping[str, bytes], worker: Worker | None = None) -> None:
        self._edition, self._attachments, self._worker = edition, attachments, worker
        if worker:
            try:
                worker.start(print_page, self._page, receive)
                worker.send(self._enclosures)
            except Exception:
                worker.close()

    def finish(self) -> bytes:
        page, enclosures = self._page, self._enclosures
        printout = (self._worker and self._worker.result()) or print_page(page, lambda: enclosures)
        missing = printout.missing.union(*map(PRIVATE_USE.findall, [page, *enclosures.charts.values()]))
        return self._with_code_points(missing) if missing else printout.pdf

    @cached_property
    def _page(self) -> str:
        edition = self._edition
        variables = template_variables(edition.document, edition.labelled, _link)
        return fill("report.html", variables | {"medium": "pdf"}, edition.templates)

    @cached_property
    def _enclosures(self) -> Enclosures:
        edition = self._edition
        charts = {_url(figure): _svg_file(figure, edition) for figure in edition.figures}
        return Enclosures(charts, self._attachments, edition.results.run.created)

    def _with_code_points(self, missing: set[str]) -> bytes:
        """Each missing character is spelled out: in the results first, so that charts and tables make room."""
        codes = {ord(letter): f"[U+{ord(letter):04X}]" for letter in sorted(missing)}
        results = Results.model_validate_json(self._edition.results.model_dump_json().translate(codes))
        again = PdfJob(Edition(results, self._edition.templates, list(codes.values())), self._attachments)
        charts = {url: svg.translate(codes) for url, svg in again._enclosures.charts.items()}
        enclosures = replace(again._enclosures, charts=charts)
        return print_page(again._page.translate(codes), lambda: enclosures).pdf


def _url(figure: NumberedFigure) -> str:
    return f"chart:{figure.label.anchor}"


def _link(figure: NumberedFigure) -> str:
    return f'<image href="{_url(figure)}" width="{figure.width}" height="{figure.height}"/>'


def _svg_file(figure: NumberedFigure, edition: Edition) -> str:
    """A file inherits nothing from the page, so it repeats what `parts.figure` gives the elements there."""
    svg = ElementTree.fromstring(
        f'<svg width="{figure.width}" height="{figure.height}" font-family="{FONT}" font-size="{CHART_TEXT_SIZE}" '
        f'stroke-linejoin="round">{printable(edition.elements(figure))}</svg>'
    )
    for text in svg.iter("text"):
        _anchor_at_start(text, edition.fonts.regular)
    return ElementTree.tostring(svg, encoding="unicode")


def _anchor_at_start(text: ElementTree.Element, face: Typeface) -> None:
    """For any other anchor, WeasyPrint makes the text a PDF object of its own, and then moves that."""
    label = text.text or ""
    if "x" in text.attrib and not face.lacks(label):
        before = BEFORE_ANCHOR[text.attrib.pop("text-anchor", "start")] * face.width(label) * CHART_TEXT_SIZE
        text.set("x", f"{float(text.attrib['x']) - before:.2f}")
