"""The document's sections, in order."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

from validator.document.fonts import Fonts
from validator.document.manuscript import Manuscript, area_anchor, day
from validator.document.nodes import Contents, DocumentSection, ReportDocument
from validator.document.prose import prose
from validator.document.sections import annex, appendices, system
from validator.document.sections.areas import SUPPORT, area_section, brief_evidence, support, support_section
from validator.document.sections.comparisons import COMPARISON, changes_section, comparison_section
from validator.document.sections.cover import KIND, cover
from validator.document.sections.findings import brief_findings, findings_section
from validator.document.sections.opinion import sign_off_section
from validator.document.sections.scope import brief_scope, scope_section
from validator.document.sections.summary import summary_section
from validator.document.selection import body_of, has_many_samples
from validator.results import OwnSection, Results, SectionPlace


class PlannedSection(NamedTuple):
    """All sections are planned before any is written, so that each can refer to any other."""

    anchor: str
    title: str
    write: Callable[[Manuscript], DocumentSection]


def build_document(results: Results, fonts: Fonts, missing_glyphs: Sequence[str] = ()) -> ReportDocument:
    """`missing_glyphs` are the code points that stand in for characters which no font has."""
    body = body_of(results)
    is_short = bool(results.parts) or results.branding.length == "brief"
    if results.parts:
        main, appended = _system_sections(results), _own_sections(results, "appendix")
    else:
        main, appended = (_brief_sections(), []) if is_short else (_main_sections(results, body), _appendices(results))
    if annex.ecb_annex(results):
        appended = [*appended, PlannedSection("ecb", annex.TITLE, annex.annex_section)]
    numbered = [(str(number), section) for number, section in enumerate(main, 1)]
    numbered += zip(ascii_uppercase, appended, strict=False)
    outline = {section.anchor: DocumentSection(section.anchor, number, section.title) for number, section in numbered}

    manuscript = Manuscript(results, fonts, outline, body)
    sections = tuple(section.write(manuscript) for _, section in numbered)
    contents = Contents("contents", "Contents", tuple(outline.values()))
    folded = [] if is_short or SUPPORT in outline else support(manuscript, with_charts=False)  # which are slow to draw
    draft = "" if results.signed_off else "DRAFT · "
    return ReportDocument(
        title=f"{KIND}: {fonts.regular.abridge(results.model.name, 60)}",
        author=results.prepared_by,
        description=results.outcome,
        created=results.run.created,
        page_size=results.branding.page_size,
        accent=manuscript.accent,
        header=f"{fonts.regular.abridge(results.model.name, 26)} · {KIND}",
        footer=f"{draft}Run {results.run.id} · {day(results.run.created)}",
        classification=fonts.bold.abridge(results.branding.classification, 22),
        cover=cover(results, missing_glyphs),
        body=sections if is_short else (contents, *sections),
        folded=DocumentSection(SUPPORT, "", "Supporting results", tuple(folded)) if folded else None,
    )


def _main_sections(results: Results, areas: Container[str]) -> list[PlannedSection]:
    plan = [
        PlannedSection("summary", "Summary", summary_section),
        PlannedSection("findings", "Findings", findings_section),
    ]
    if results.changes:
        plan.append(
            PlannedSection("changes", "Changes since the last review", partial(changes_section, results.changes))
        )
    plan.append(PlannedSection("scope", "Scope and limitations", scope_section))
    plan += _own_sections(results, "before_results")
    if has_many_samples(results):
        plan.append(PlannedSection(COMPARISON, "The samples compared", comparison_section))
    for area in results.areas:
        if area.id in areas:
            plan.append(PlannedSection(area_anchor(area.id), area.title, partial(area_section, area)))
    plan += _own_sections(results, "after_results")
    plan.append(PlannedSection("sign-off", "Sign-off", sign_off_section))
    return plan


def _appendices(results: Results) -> list[PlannedSection]:
    plan = [PlannedSection("checks", "Every check", appendices.every_check)]
    if results.branding.length == "full":
        plan.append(PlannedSection(SUPPORT, "Supporting results", support_section))
    plan.append(PlannedSection("methods", "Methods", appendices.methods))
    plan.append(PlannedSection("reproducibility", "Reproducibility", appendices.reproducibility))
    return plan + _own_sections(results, "appendix")


def _brief_sections() -> list[PlannedSection]:
    return [
        PlannedSection("summary", "Summary", summary_section),
        PlannedSection("findings", "Findings", brief_findings),
        PlannedSection("evidence", "Evidence", brief_evidence),
        PlannedSection("scope", "Scope and limitations", brief_scope),
        PlannedSection("sign-off", "Sign-off", sign_off_section),
    ]


def _system_sections(results: Results) -> list[PlannedSection]:
    """Under anchors of their own, since a bank's blocks for a summary or findings expect one model's."""
    return [
        PlannedSection("overview", "Summary", system.overview_section),
        PlannedSection("parts", "The parts", system.parts_section),
        PlannedSection("register", "Findings", system.register_section),
        PlannedSection("coverage", "Scope and limitations", system.system_scope),
        *_own_sections(results, "before_results"),
        *_own_sections(results, "after_results"),
        PlannedSection("sign-off", "Sign-off", sign_off_section),
    ]


def _own_sections(results: Results, place: SectionPlace) -> list[PlannedSection]:
    return [
        PlannedSection(f"own-{number}", section.title, partial(_own_section, f"own-{number}", section))
        for number, section in enumerate(results.narrative.sections, 1)
        if section.place == place
    ]


def _own_section(anchor: str, section: OwnSection, manuscript: Manuscript) -> DocumentSection:
    return manuscript.section(anchor, list(prose(section.text, manuscript, section.title)))
