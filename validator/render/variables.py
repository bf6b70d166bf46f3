"""The document as the plain data that templates are given.

A node is a dict of its fields, with its class's name as `kind`. The records that docs/templates.md promises to a
bank's templates have fields of their own, and are each made here.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from validator.document.compose import override_words, standing
from validator.document.nodes import (
    DocumentSection,
    ExhibitLabel,
    GridCell,
    GridColumn,
    NumberedFigure,
    NumberedTable,
    ReportDocument,
    TextGrid,
)
from validator.document.sections.areas import AreaEntry, CheckEntry
from validator.document.style import CHART_TEXT_SIZE
from validator.results import CheckResult, Results

Elements = Callable[[NumberedFigure], str]  # what goes inside a figure's <svg>


def template_variables(document: ReportDocument, results: Results, elements: Elements) -> dict[str, Any]:
    plain = PlainData(elements).of(document)
    sections = [part for part in document.body if isinstance(part, DocumentSection)]
    body = {part["anchor"]: part for part in plain["body"]}
    return {
        "document": plain | {"body": body},
        "results": results.model_dump(exclude={"checks": {"__all__": {"charts", "layouts"}}}),
        "summary": body.get("summary", {}).get("source"),  # the paper on a rating system has none
        "sections": [body[part.anchor]["source"] for part in sections if isinstance(part.source, AreaEntry)],
        "contents": {part.anchor: (part.number, part.title) for part in sections},
        "accent": document.accent,
    }


class PlainData:
    def __init__(self, elements: Elements = lambda figure: "") -> None:
        self._elements = elements
        self._exhibits: dict[str, dict[str, Any]] = {}  # by anchor: each is both in its section and in its `source`

    def of(self, value: Any) -> Any:
        match value:
            case str() | int() | float() | None:
                return value
            case tuple():
                return [self.of(item) for item in value]
            case NumberedFigure() | NumberedTable():
                return self._exhibit(value)
            case ExhibitLabel():
                return {"name": value.name, "anchor": value.anchor}
            case CheckResult():
                return self._result(value)
            case BaseModel():
                return value.model_dump()
            case CheckEntry():
                return self._fields(value) | {"exhibits": [(label.name, label.anchor) for label in value.exhibits]}
            case AreaEntry():
                return self._fields(value) | value.area.model_dump()
            case _:
                return self._fields(value)

    def _fields(self, node: Any) -> dict[str, Any]:
        plain = {field.name: self.of(getattr(node, field.name)) for field in fields(node)}
        return plain | {"kind": type(node).__name__}

    def _result(self, check: CheckResult) -> dict[str, Any]:
        """A result without its numbers."""
        return check.model_dump(exclude={"values", "tables", "charts", "layouts"}) | {
            "standing": self.of(standing(check).runs),
            "override_words": self.of(override_words(check)),
        }

    def _exhibit(self, exhibit: NumberedFigure | NumberedTable) -> dict[str, Any]:
        anchor = exhibit.label.anchor
        if anchor not in self._exhibits:
            common = {"kind": type(exhibit).__name__, "name": exhibit.label.name, "anchor": anchor}
            own = self._figure(exhibit) if isinstance(exhibit, NumberedFigure) else self._table(exhibit)
            self._exhibits[anchor] = common | own
        return self._exhibits[anchor]

    def _figure(self, figure: NumberedFigure) -> dict[str, Any]:
        return {
            "title": figure.title,
            "caption": figure.caption,
            "note": figure.chart.note,
            "description": figure.description,
            "size": figure.size,
            "width": figure.width,
            "height": figure.height,
            "font_size": CHART_TEXT_SIZE,
            "elements": Markup(self._elements(figure)),
        }

    def _table(self, table: NumberedTable) -> dict[str, Any]:
        return {
            "title": table.title,
            "footnote": self.of(table.footnote),
            "note": table.note,
            "more": table.more,
            "legend": list(table.legend),
            "form": table.parts[0].style,
            "short": table.short,
            "parts": [_table_part(part, self) for part in table.parts],
        }


def _table_part(part: TextGrid, plain: PlainData) -> dict[str, Any]:
    rows = [row for group in part.groups for row in group.rows]
    return {
        "width": part.width,
        "least": part.least,
        "columns": [(column.title, _placement(column), column.width) for column in part.columns],
        "rows": [[(_content(cell, plain), f"{_placement(cell)} {cell.tone}".strip()) for cell in row] for row in rows],
    }


def _content(cell: GridCell, plain: PlainData) -> Any:
    """Its text. Only a cell of the validator's own table can hold more, and is then given as runs."""
    texts = [run for run in cell.runs if isinstance(run, str)]
    return "".join(texts) if len(texts) == len(cell.runs) else plain.of(cell.runs)


def _placement(item: GridColumn | GridCell) -> str:
    """As CSS classes."""
    return f"{item.align} apart" if item.apart else item.align
