"""The report as PDF/A-3a and PDF/UA-1, with its results and config attached.

The printed page holds only links to its charts, so a worker can lay it out while they are drawn.
"""

from collections.abc import Mapping
from dataclasses import replace
from xml.etree import ElementTree

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import CHART_TEXT_SIZE, FONT, printable
from validator.render.edition import Edition
from validator.render.printing import Enclosures, Printout, print_page
from validator.render.templating import fill
from validator.render.variables import template_variables
from validator.results import Results

BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}  # as a share of the text


def render_pdf(edition: Edition, attachments: Mapping[str, bytes], printout: Printout | None = None) -> bytes:
    """`printout` is a worker's, if one has printed the edition already."""
    printout = printout or print_page(printed_page(edition), lambda: enclosures(edition, attachments))
    return _with_code_points(edition, attachments, printout.missing) if printout.missing else printout.pdf


def printed_page(edition: Edition) -> str:
    variables = template_variables(edition.document, edition.labelled, _link)
    return fill("report.html", variables | {"medium": "pdf"}, edition.templates)


def enclosures(edition: Edition, attachments: Mapping[str, bytes]) -> Enclosures:
    charts = {_url(figure): _svg_file(figure, edition) for figure in edition.figures}
    return Enclosures(charts, attachments, edition.results.run.created)


def _with_code_points(edition: Edition, attachments: Mapping[str, bytes], missing: set[str]) -> bytes:
    """Each missing character is spelled out: in the results first, so that charts and tables make room."""
    codes = {ord(letter): f"[U+{ord(letter):04X}]" for letter in sorted(missing)}
    results = Results.model_validate_json(edition.results.model_dump_json().translate(codes))
    again = Edition(results, edition.templates, list(codes.values()))
    enclosed = enclosures(again, attachments)
    charts = {url: svg.translate(codes) for url, svg in enclosed.charts.items()}
    return print_page(printed_page(again).translate(codes), lambda: replace(enclosed, charts=charts)).pdf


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
