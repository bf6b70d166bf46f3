"""One writing of a report. Its formats share the document and the drawn charts, each made when first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from validator.document.build import build_document
from validator.document.fonts import Fonts
from validator.document.nodes import ReportDocument
from validator.labels import with_labels
from validator.render.templating import environment, load_fonts
from validator.render.variables import template_variables
from validator.results import Results


@dataclass(frozen=True)
class Edition:
    results: Results
    templates: Path | None = None  # a bank's own folder
    missing_glyphs: Sequence[str] = ()  # code points that stand in for characters which no font has

    @cached_property
    def fonts(self) -> Fonts:
        return load_fonts(self.templates)

    @cached_property
    def labelled(self) -> Results:
        return with_labels(self.results)

    @cached_property
    def document(self) -> ReportDocument:
        return build_document(self.labelled, self.fonts, self.missing_glyphs)

    @cached_property
    def variables(self) -> dict[str, Any]:
        return template_variables(self.document, self.labelled, self.fonts)


def warm_up() -> None:
    """Does the imports and compiles the templates, so that another thread can read the data meanwhile."""
    import_module("validator.render.charts.draw")
    for name in ("report.html", "blocks.html", "runs.html", "parts.html"):
        environment(None).get_template(name)
