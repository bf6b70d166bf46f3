"""The report as PDF/A-3a and PDF/UA-1, with its results and config attached."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import CHART_TEXT_SIZE, FONT, printable
from validator.render.edition import Edition
from validator.render.printing import Printout, print_page, print_trial
from validator.render.templating import compile_templates, fill
from validator.render.variables import template_variables
from validator.results import Results
from validator.worker import receive

STRETCHED = 'preserveAspectRatio="none"'
BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}  # as a share of the text


def render_pdf(edition: Edition, attachments: Mapping[str, bytes], printout: Printout | None = None) -> bytes:
    """`printout` is a worker's, if one has printed the edition already."""
    printout = printout or _print_alone(edition, attachments)
    if not printout.missing:
        return printout.pdf
    return _print_alone(_with_code_points(edition, printout.missing), attachments).pdf


def _print_alone(edition: Edition, attachments: Mapping[str, bytes]) -> Printout:
    charts = pdf_charts(edition)
    return _print(edition, attachments, lambda: charts)


def prepare_pdf() -> None:
    """For the command's second process, which loads libraries while the review is computed."""
    compile_templates()
    print_trial()


def print_in_worker(results: Results, templates: Path | None, attachments: dict[str, bytes]) -> Printout:
    """In that process. The first draws the charts meanwhile, and sends them."""
    return _print(Edition(results, templates), attachments, receive)


def _print(
    edition: Edition, attachments: Mapping[str, bytes], wait_for_charts: Callable[[], dict[str, str]]
) -> Printout:
    variables = template_variables(replace(edition.document, folded=None), edition.labelled, _link)
    page = fill("report.html", variables | {"medium": "pdf"}, edition.templates)
    return print_page(page.translate(edition.code_points), attachments, edition.results.run.created, wait_for_charts)


def pdf_charts(edition: Edition) -> dict[str, str]:
    """SVG files, by the URLs that the page gives them."""
    return {_url(figure): _svg_file(figure, edition).translate(edition.code_points) for figure in edition.figures}


def _with_code_points(edition: Edition, missing: set[str]) -> Edition:
    """Each missing character is spelled out: in the results first, so that charts and tables make room."""
    codes = {ord(letter): f"[U+{ord(letter):04X}]" for letter in sorted(missing)}
    results = Results.model_validate_json(edition.results.model_dump_json().translate(codes))
    return Edition(results, edition.templates, codes)


def _url(figure: NumberedFigure) -> str:
    return f"chart:{figure.label.anchor}"


def _link(figure: NumberedFigure) -> str:
    return f'<image href="{_url(figure)}" width="{figure.width}" height="{figure.height}" {STRETCHED}/>'


def _svg_file(figure: NumberedFigure, edition: Edition) -> str:
    """A file inherits nothing from the page, so it repeats what `parts.figure` gives the elements there."""
    svg = ElementTree.fromstring(
        f'<svg viewBox="0 0 {figure.width} {figure.height}" {STRETCHED} font-family="{FONT}" '
        f'font-size="{CHART_TEXT_SIZE}" stroke-linejoin="round">{printable(edition.elements(figure))}</svg>'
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
