"""Short ways to make the common nodes."""

from collections.abc import Iterable, Sequence

from validator.document.nodes import (
    Fact,
    FactList,
    GridCell,
    GridColumn,
    GridRow,
    GridStyle,
    Heading,
    Inline,
    ItemList,
    ListItem,
    Paragraph,
    ParagraphStyle,
    RowGroup,
    Runs,
    TextGrid,
    TextSpan,
)
from validator.results import Results, Severity


def paragraph(*runs: Inline, style: ParagraphStyle = "") -> Paragraph:
    return Paragraph(runs, style)


def heading(*runs: Inline) -> Heading:
    return Heading(runs)


def strong(*runs: Inline) -> TextSpan:
    return TextSpan("strong", runs)


def quiet(*runs: Inline) -> TextSpan:
    return TextSpan("quiet", runs)


def joined(runs: Iterable[Inline], separator: str) -> Runs:
    separated = [piece for run in runs for piece in (separator, run)]
    return tuple(separated[1:])


def bullets(texts: Iterable[str]) -> ItemList:
    return ItemList(tuple(ListItem((text,)) for text in texts))


def fact(label: str, value: str | None) -> Fact:
    return Fact(label, (value,) if value else ())


def facts(*candidates: Fact) -> FactList:
    """Those that have a value."""
    return FactList(tuple(one for one in candidates if one.runs or one.below))


def cell(*runs: Inline) -> GridCell:
    return GridCell(runs)


def row_name(*runs: Inline) -> GridCell:
    return GridCell(runs, names_row=True)


def severity_cell(severity: Severity, results: Results) -> GridCell:
    return GridCell((results.severity_name(severity),), tone=severity)


def grid(
    columns: Sequence[GridColumn], rows: Iterable[GridRow], style: GridStyle = "plain", least: int = 0
) -> TextGrid:
    return TextGrid(tuple(columns), (RowGroup(tuple(rows)),), style, least=least)
