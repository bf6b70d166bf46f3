"""The validator's own sections."""

from validator.document.manuscript import Manuscript
from validator.document.nodes import DocumentSection
from validator.document.prose import section_prose
from validator.results import OwnSection


def own_section(anchor: str, section: OwnSection, manuscript: Manuscript) -> DocumentSection:
    return manuscript.section(anchor, list(section_prose(section.text, section.title, manuscript)))
