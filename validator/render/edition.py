"""One writing of a report. Its formats share the document and the drawn charts, each made when first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from validator.document.build import build_document
from validator.document.fonts import Fonts
from validator.document.nodes import DocumentSection, Gallery, NumberedFigure, ReportDocument
from validator.labels import with_labels
from validator.render.templating import compile_templates, fill, load_fonts
from validator.render.variables import template_variables
from validator.results import Results


@dataclass(frozen=True)
class Edition:
    results: Results
    templates: Path | None = None  # a bank's own folder
    code_points: Mapping[int, str] = field(default_factory=dict)  # stand in for characters that no font has

    @cached_property
    def fonts(self) -> Fonts:
        return load_fonts(self.templates)

    @cached_property
    def labelled(self) -> Results:
        return with_labels(self.results)

    @cached_property
    def document(self) -> ReportDocument:
        return build_document(self.labelled, self.fonts, list(self.code_points.values()))

    @cached_property
    def figures(self) -> list[NumberedFigure]:
        nodes = [node for part in self.document.body if isinstance(part, DocumentSection) for node in part.content]
        return [figure for node in nodes if isinstance(node, Gallery) for figure in node.figures]

    @cached_property
    def variables(self) -> dict[str, Any]:
        return template_variables(self.document, self.labelled, self.elements)

    def elements(self, figure: NumberedFigure) -> str:
        """The figure in SVG."""
        return self._drawn[figure.label.anchor]

    @cached_property
    def _drawn(self) -> dict[str, str]:
        from validator.render.charts import draw  # matplotlib is slow to import

        return {figure.label.anchor: draw.chart_svg(figure, self.fonts.regular) for figure in self.figures}


def render_html(edition: Edition) -> str:
    """One file, which needs no network and no scripts."""
    return fill("report.html", edition.variables | {"medium": "html"}, edition.templates)


def prepare_html() -> None:
    """For the command's second process, which loads libraries while the review is computed."""
    import_module("validator.render.charts.draw")
    compile_templates()


def html(results: Results, templates: Path | None) -> str:
    return render_html(Edition(results, templates))
