"""The document's sections, in order."""

from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

from validator.document.fonts import Fonts
from validator.document.manuscript import Manuscript, area_anchor, day
from validator.document.nodes import Contents, ContentsEntry, DocumentSection, ReportDocument
from validator.document.sections import appendices
from validator.document.sections.areas import area_section
from validator.document.sections.changes import changes_section
from validator.document.sections.cover import KIND, cover
from validator.document.sections.extract import summary_extract
from validator.document.sections.findings import findings_section
from validator.document.sections.scope import scope_section
from validator.document.sections.sign_off import sign_off_section
from validator.document.sections.summary import summary_section
from validator.results import Results


class PlannedSection(NamedTuple):
    """All sections are planned before any is written, so that each can refer to any other."""

    anchor: str
    title: str
    write: Callable[[Manuscript], DocumentSection]


APPENDICES = [
    PlannedSection("checks", "Every check", appendices.every_check),
    PlannedSection("methods", "Methods", appendices.methods),
    PlannedSection("reproducibility", "Reproducibility", appendices.reproducibility),
]


def build_document(results: Results, fonts: Fonts, missing_glyphs: Sequence[str] = ()) -> ReportDocument:
    """`missing_glyphs` are the code points that stand in for characters which no font has."""
    main = _main_sections(results, fonts)
    numbered = [(str(number), section) for number, section in enumerate(main, 1)]
    numbered += zip(ascii_uppercase, APPENDICES, strict=False)
    outline = {section.anchor: ContentsEntry(section.anchor, number, section.title) for number, section in numbered}

    manuscript = Manuscript(results, fonts, outline)
    summary, *rest = (section.write(manuscript) for _, section in numbered)
    contents = Contents("contents", "Contents", tuple(outline.values()))
    draft = "" if results.signed_off else "DRAFT · "
    return ReportDocument(
        title=f"{KIND}: {fonts.regular.shorten(results.model.name, 60)}",
        author=results.prepared_by,
        description=results.outcome,
        created=results.run.created,
        page_size=results.branding.page_size,
        accent=manuscript.accent,
        header=f"{fonts.regular.shorten(results.model.name, 26)} · {KIND}",
        footer=f"{draft}Run {results.run.id} · {day(results.run.created)}",
        classification=fonts.bold.shorten(results.branding.classification, 22),
        cover=cover(results, fonts, missing_glyphs),
        body=(summary, contents, *rest),
    )


def _main_sections(results: Results, fonts: Fonts) -> list[PlannedSection]:
    extract = summary_extract(results, fonts)
    plan = [
        PlannedSection("summary", "Summary", partial(summary_section, extract)),
        PlannedSection("findings", "Findings", partial(findings_section, extract.long_comment)),
    ]
    if results.changes:
        plan.append(
            PlannedSection("changes", "Changes since the last review", partial(changes_section, results.changes))
        )
    plan.append(PlannedSection("scope", "Scope and limitations", scope_section))
    plan += [PlannedSection(area_anchor(area.id), area.title, partial(area_section, area)) for area in results.areas]
    plan.append(PlannedSection("sign-off", "Sign-off", sign_off_section))
    return plan
