"""Short ways to make the common nodes."""

from collections.abc import Iterable, Mapping, Sequence

from validator.document.nodes import (
    Blocks,
    Fact,
    FactList,
    GridCell,
    GridColumn,
    GridRow,
    GridStyle,
    Heading,
    Inline,
    ItemList,
    LineBreak,
    ListItem,
    Panel,
    Paragraph,
    ParagraphStyle,
    RowGroup,
    Runs,
    Standing,
    StatusMark,
    TextGrid,
    TextSpan,
)
from validator.results import CheckResult, Figure, Results, Severity
from validator.text import BLANK, sentence, styled

COMPARED = "* A development result, shown for comparison. It does not count toward the verdict."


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


def figure_cell(figure: Figure | None) -> GridCell:
    """It names the period, where the figure is not the whole sample's."""
    period = (LineBreak(), quiet(f"in {figure.period}")) if figure and figure.period else ()
    return GridCell((styled(figure.value, figure.style) if figure else BLANK, *period), align="right")


def grid(
    columns: Sequence[GridColumn], rows: Iterable[GridRow], style: GridStyle = "plain", least: int = 0
) -> TextGrid:
    return TextGrid(tuple(columns), (RowGroup(tuple(rows)),), style, least=least)


def columns_of(widths: Mapping[str, float | None]) -> tuple[GridColumn, ...]:
    return tuple(GridColumn(title, width) for title, width in widths.items())


def standing(check: CheckResult) -> Standing:
    """A result's status, the same in the summary, its section and the appendix."""
    mark = StatusMark(check.status)
    runs: list[Inline] = [mark if check.decides else quiet(f"{mark.text}\N{NO-BREAK SPACE}*")]
    if check.override:
        runs += [LineBreak(), "overridden to ", StatusMark(check.override.status)]
    return Standing(tuple(runs), check)


def override_words(check: CheckResult) -> Runs:
    if not check.override:
        return ()
    before = styled(check.status, "status").lower()
    after = styled(check.override.status, "status").lower()
    grounds = f" {sentence(check.override.reason)} Approved by {sentence(check.override.approver)}"
    return strong(f"Overridden from {before} to {after}."), grounds


def override_note(check: CheckResult) -> Blocks:
    if not check.override:
        return ()
    return (Panel("override", (Paragraph(override_words(check)),), source=check),)
