"""What a document is made of. A renderer that can set these can set the whole report, and adds no word to it.

A node's `source` is the record that it was written from. It is there for a bank's templates; a renderer ignores it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from validator.document.style import INK, STATUS_LABELS
from validator.results import Chart, Series, Severity, Status
from validator.text import plural

SHORT = 12  # rows of a table
Align = Literal["left", "centre", "right"]
FigureSize = Literal["third", "half", "wide"]
GridStyle = Literal["plain", "tight", "grid", "areas", "headline", "results", "register"]
ParagraphStyle = Literal["", "lead", "small", "introduction", "note", "verdict", "override", "kind", "purpose"]


# Runs: the pieces of a line of text.


@dataclass(frozen=True)
class TextSpan:
    style: Literal["strong", "emphasis", "code", "small", "quiet", "draft"] | Severity
    runs: Runs


@dataclass(frozen=True)
class StatusMark:
    """A status as shape and word, in bold and in its colour."""

    status: Status

    @property
    def text(self) -> str:
        return STATUS_LABELS[self.status]


@dataclass(frozen=True)
class Standing:
    """A result's status as computed, with any override beside it."""

    runs: Runs
    source: object


@dataclass(frozen=True)
class CrossReference:
    """A section, figure or table, named by its number: 'section 2'."""

    anchor: str
    prefix: str  # with its space
    number: str

    @property
    def text(self) -> str:
        return self.prefix + self.number


@dataclass(frozen=True)
class Link:
    target: str  # '#anchor', or an address on the web or for mail
    runs: Runs


@dataclass(frozen=True)
class LineBreak:
    pass


@dataclass(frozen=True)
class Footnote:
    """At its place in the text. A panel of "notes" repeats it below that text, for a renderer with no footnotes."""

    number: int
    runs: Runs


Inline = str | TextSpan | StatusMark | Standing | CrossReference | Link | LineBreak | Footnote
Runs = tuple[Inline, ...]


# Blocks: what stands one below another.


@dataclass(frozen=True)
class Paragraph:
    runs: Runs
    style: ParagraphStyle = ""


@dataclass(frozen=True)
class Heading:
    """Level 1 is the cover's title. A section's own title is level 2, so its headings start at 3."""

    runs: Runs
    level: Literal[1, 3, 4] = 3


@dataclass(frozen=True)
class Preformatted:
    text: str


@dataclass(frozen=True)
class Divider:
    pass


@dataclass(frozen=True)
class Logo:
    url: str  # a data: URL; empty where there is none


@dataclass(frozen=True)
class ListItem:
    runs: Runs
    below: Blocks = ()


@dataclass(frozen=True)
class ItemList:
    items: tuple[ListItem, ...]
    start: int | None = None  # the first item's number; None for bullets
    small: bool = False


@dataclass(frozen=True)
class Fact:
    label: str
    runs: Runs
    below: Blocks = ()


@dataclass(frozen=True)
class FactList:
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class GridColumn:
    title: str
    width: float | None = None  # percent of the grid's; None shares what is left
    align: Align = "left"
    apart: bool = False  # indented, to stand clear of the figures to its left
    span: int = 1


@dataclass(frozen=True)
class GridCell:
    runs: Runs = ()
    below: Blocks = ()
    align: Align = "left"
    apart: bool = False
    tone: Status | Severity | Literal["", "beside"] = ""  # a colour; or small, and close to the figure to its left
    names_row: bool = False
    column_span: int = 1


GridRow = tuple[GridCell, ...]


@dataclass(frozen=True)
class RowGroup:
    """Rows that belong together, such as one check's."""

    rows: tuple[GridRow, ...]
    source: object = None


@dataclass(frozen=True)
class TextGrid:
    """A table whose cells may hold anything. It has a header row if it has `columns`."""

    columns: tuple[GridColumn, ...]
    groups: tuple[RowGroup, ...]
    style: GridStyle = "plain"
    width: int = 100  # percent of the page's
    least: int = 0  # ems, below which a screen scrolls it


@dataclass(frozen=True)
class ExhibitLabel:
    kind: Literal["Figure", "Table"]
    number: int

    @property
    def name(self) -> str:
        return f"{self.kind} {self.number}"

    @property
    def anchor(self) -> str:
        return f"{self.kind.lower()}-{self.number}"

    @property
    def reference(self) -> CrossReference:
        return CrossReference(self.anchor, f"{self.kind}\N{NO-BREAK SPACE}", str(self.number))


@dataclass(frozen=True)
class NumberedTable:
    label: ExhibitLabel
    title: str
    parts: tuple[TextGrid, ...]  # more than one if it is too wide for the page
    note: str = ""
    more: int = 0  # rows left to the workbook
    legend: tuple[Status, ...] = ()

    @property
    def short(self) -> bool:
        """Whether it is kept on one page."""
        return len(self.parts[0].groups[0].rows) <= SHORT

    @property
    def footnote(self) -> Runs:
        legend = [run for status in self.legend for run in (StatusMark(status), "\N{EN SPACE} ")]
        more = f" The workbook has {plural(self.more, 'more row')}." if self.more else ""
        return *legend, *filter(None, [self.note, more])


@dataclass(frozen=True)
class Look:
    """Dashes and markers differ along with colour, so that a chart reads in grey scale."""

    colour: str
    dashes: tuple[float, ...] = ()
    corners: int = 12  # of the marker
    hollow: bool = False
    faint: bool = False  # a thin line without markers


@dataclass(frozen=True)
class Trace:
    name: str
    series: Series
    look: Look


@dataclass(frozen=True)
class NumberedFigure:
    label: ExhibitLabel
    title: str
    caption: str  # the title as a sentence
    description: str  # for those who cannot see it
    size: FigureSize
    width: float  # in points
    height: float
    chart: Chart  # its axes, categories and guides
    traces: tuple[Trace, ...]  # its series


@dataclass(frozen=True)
class NumberedPicture:
    """The validator's own. Its caption also describes it to those who cannot see it."""

    label: ExhibitLabel
    caption: str
    url: str  # a data: URL of a PNG or JPEG in RGB
    width: float  # in points
    height: float


@dataclass(frozen=True)
class Gallery:
    """Figures side by side."""

    figures: tuple[NumberedFigure, ...]


@dataclass(frozen=True)
class Panel:
    """Blocks that are set off together. Those for the "screen" are not on paper."""

    role: Literal["finding", "comment", "prose", "quote", "alert", "override", "notes", "screen"]
    content: Blocks
    anchor: str = ""
    source: object = None


Block = (
    Paragraph
    | Heading
    | Preformatted
    | Divider
    | Logo
    | ItemList
    | FactList
    | TextGrid
    | NumberedTable
    | NumberedPicture
    | Gallery
    | Panel
)
Blocks = tuple[Block, ...]


# The whole.


@dataclass(frozen=True)
class DocumentSection:
    anchor: str
    number: str  # a letter for an appendix
    title: str
    content: Blocks = ()
    source: object = None


@dataclass(frozen=True)
class Contents:
    anchor: str
    title: str
    entries: tuple[DocumentSection, ...]  # without their content


@dataclass(frozen=True)
class ReportDocument:
    title: str
    created: str  # ISO 8601
    header: str  # on every page but the cover, as is the footer
    footer: str
    classification: str  # on every page
    body: tuple[DocumentSection | Contents, ...]
    cover: Blocks = ()
    folded: DocumentSection | None = None  # what the length leaves out, which a screen has room for
    author: str = ""
    description: str = ""
    page_size: Literal["A4", "Letter"] = "A4"
    accent: str = INK
