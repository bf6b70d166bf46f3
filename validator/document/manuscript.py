"""What the writers of all sections share: the results, the fonts, the outline and the exhibits so far."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from validator.document.fonts import Fonts
from validator.document.nodes import Block, CrossReference, DocumentSection, ExhibitLabel
from validator.document.selection import Telling, has_many_samples
from validator.document.style import legible
from validator.results import Results

MONTHS = "January February March April May June July August September October November December"


@dataclass(frozen=True)
class Manuscript:
    results: Results
    fonts: Fonts
    outline: Mapping[str, DocumentSection]  # by anchor
    body: dict[str, list[Telling]] = field(default_factory=dict)  # by area
    drawn: dict[tuple[str, str, str], ExhibitLabel] = field(default_factory=dict)  # so that none is drawn twice
    _exhibits: Counter[str] = field(default_factory=Counter)

    @property
    def accent(self) -> str:
        return legible(self.results.branding.colour)

    @property
    def several_samples(self) -> bool:
        return len(self.results.samples) > 1

    @property
    def many_samples(self) -> bool:
        return has_many_samples(self.results)

    @property
    def brief(self) -> bool:
        return self.results.branding.length == "brief"

    def section(self, anchor: str, content: list[Block], source: object = None) -> DocumentSection:
        return replace(self.outline[anchor], content=tuple(content), source=source)

    def see(self, anchor: str, capital: bool = False) -> CrossReference | str:
        """'section 2' or 'appendix A', or 'the workbook' for what this length leaves out."""
        if anchor not in self.outline:
            return "The workbook" if capital else "the workbook"
        number = self.outline[anchor].number
        word = "section" if number.isdigit() else "appendix"
        return CrossReference(anchor, f"{word.capitalize() if capital else word} ", number)

    def titled(self, title: str, sample: str) -> str:
        """An exhibit's title, with its sample if there are several."""
        return f"{title} ({self.fonts.bold.abridge(sample, 20)})" if self.several_samples else title

    def next_label(self, kind: Literal["Figure", "Table"]) -> ExhibitLabel:
        """Exhibits are numbered as they are made, so they must be made in the order of the page."""
        self._exhibits[kind] += 1
        return ExhibitLabel(kind, self._exhibits[kind])

    def next_footnote(self) -> int:
        self._exhibits["Footnote"] += 1
        return self._exhibits["Footnote"]


def area_anchor(area: str) -> str:
    return f"area-{area}"


def finding_anchor(rank: int) -> str:
    return f"finding-{rank}"


def day(moment: str) -> str:
    """An ISO 8601 time as '2 January 2027', whatever the locale."""
    date = datetime.fromisoformat(moment)
    return f"{date.day} {MONTHS.split()[date.month - 1]} {date.year}"
