"""The document's sections, in order."""

from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

from validator.document.fonts import Fonts
from validator.document.manuscript import Manuscript, area_anchor, day
from validator.document.nodes import Contents, ContentsEntry, DocumentSection, ReportDocument
from validator.document.sections import appendices, brief
from validator.document.sections.areas import SUPPORT, area_section, needs_support, support_section
from validator.document.sections.changes import changes_section
from validator.document.sections.cover import KIND, cover
from validator.document.sections.every_check import every_check
from validator.document.sections.extract import summary_extract
from validator.document.sections.findings import findings_section
from validator.document.sections.own import own_section
from validator.document.sections.samples import COMPARISON, comparison_section
from validator.document.sections.scope import scope_section
from validator.document.sections.sign_off import sign_off_section
from validator.document.sections.summary import summary_section
from validator.document.selection import has_many_samples, is_background_area
from validator.results import Results, SectionPlace


class PlannedSection(NamedTuple):
    """All sections are planned before any is written, so that each can refer to any other."""

    anchor: str
    title: str
    write: Callable[[Manuscript], DocumentSection]


def build_document(results: Results, fonts: Fonts, missing_glyphs: Sequence[str] = ()) -> ReportDocument:
    """`missing_glyphs` are the code points that stand in for characters which no font has."""
    is_brief = results.branding.length == "brief"
    main = _brief_sections(results, fonts) if is_brief else _main_sections(results, fonts)
    numbered = [(str(number), section) for number, section in enumerate(main, 1)]
    numbered += zip(ascii_uppercase, [] if is_brief else _appendices(results), strict=False)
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
        body=(summary, *rest) if is_brief else (summary, contents, *rest),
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
    plan += _own_sections(results, "before_results")
    if has_many_samples(results):
        plan.append(PlannedSection(COMPARISON, "The samples compared", comparison_section))
    plan += _area_sections(results, background=False)
    plan += _own_sections(results, "after_results")
    plan.append(PlannedSection("sign-off", "Sign-off", sign_off_section))
    return plan


def _appendices(results: Results) -> list[PlannedSection]:
    plan = [PlannedSection("checks", "Every check", every_check)]
    if needs_support(results):
        plan.append(PlannedSection(SUPPORT, "Supporting results", support_section))
    plan += _area_sections(results, background=True)
    plan.append(PlannedSection("methods", "Methods", appendices.methods))
    plan.append(PlannedSection("reproducibility", "Reproducibility", appendices.reproducibility))
    return plan + _own_sections(results, "appendix")


def _area_sections(results: Results, background: bool) -> list[PlannedSection]:
    areas = [area for area in results.areas if is_background_area(area.id, results) == background]
    return [PlannedSection(area_anchor(area.id), area.title, partial(area_section, area)) for area in areas]


def _brief_sections(results: Results, fonts: Fonts) -> list[PlannedSection]:
    return [
        PlannedSection("summary", "Summary", partial(summary_section, summary_extract(results, fonts))),
        PlannedSection("findings", "Findings", brief.brief_findings),
        PlannedSection("evidence", "Evidence", brief.brief_evidence),
        PlannedSection("scope", "Scope and limitations", brief.brief_scope),
        PlannedSection("sign-off", "Sign-off", brief.brief_sign_off),
    ]


def _own_sections(results: Results, place: SectionPlace) -> list[PlannedSection]:
    return [
        PlannedSection(f"own-{number}", section.title, partial(own_section, f"own-{number}", section))
        for number, section in enumerate(results.narrative.sections, 1)
        if section.place == place
    ]
