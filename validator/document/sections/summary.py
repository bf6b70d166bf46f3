"""The summary. It has the same parts in every review, and no text in it is cut short.

Its lists have fixed caps, which hold most reviews to one page. One that needs a second takes it.
"""

from dataclasses import dataclass, replace

from validator.document.compose import (
    cell,
    columns_of,
    figure_cell,
    grid,
    heading,
    paragraph,
    quiet,
    row_name,
    standing,
    strong,
)
from validator.document.figures import FEW_CATEGORIES, drawn_figure
from validator.document.manuscript import Manuscript, area_anchor
from validator.document.nodes import (
    Block,
    DocumentSection,
    Gallery,
    GridCell,
    GridColumn,
    GridRow,
    Heading,
    Inline,
    ItemList,
    Link,
    ListItem,
    Paragraph,
    Runs,
    StatusMark,
    TextSpan,
)
from validator.document.prose import comment
from validator.document.sections.comparisons import COMPARISON
from validator.document.sections.findings import CARRIED, as_plain_text, register
from validator.document.sections.opinion import condition_list, departs, verdict_box
from validator.document.sections.scope import MAIN_LIMITATIONS
from validator.document.selection import MOST_SIDE_BY_SIDE, Drawing, headline_checks, key_drawings
from validator.model_types import TYPES
from validator.results import GRAVITY, Area, CheckResult, Figure, Finding, Results, gravest_samples
from validator.text import BLANK, capital, listing, plural, sentences

MOST_FINDINGS, MOST_CARRIED = 8, 3
FEW_FINDINGS = 3  # with more, or with the validator's or an earlier review's words, the page has no chart
CHART_HEIGHT = 124  # points


@dataclass(frozen=True)
class HeadlineRow:
    check: str
    label: str
    threshold: str
    results: tuple[CheckResult | None, ...]  # one for each of the summary's samples


@dataclass(frozen=True)
class SummaryExtract:
    """Templates get this as `summary`."""

    outcome: str
    conditions: tuple[str, ...]  # of the validator's opinion
    conclusion: str
    comment: str
    overrides: int
    changes: str
    areas: tuple[Area, ...]
    samples: tuple[str, ...]
    shares: tuple[int, int]  # percent of the page, for the measure and the threshold
    figures: tuple[HeadlineRow, ...]
    compared: bool  # the first sample is development
    more_figures: bool  # there are further samples
    findings: tuple[Finding, ...]
    carried: str  # names the findings of earlier reviews that are still open
    limitations: tuple[str, ...]
    long_comment: str = ""  # always empty, as `comment` is whole


def summary_section(manuscript: Manuscript) -> DocumentSection:
    results, extract = manuscript.results, _extract(manuscript)
    content: list[Block] = [verdict_box(results), *condition_list(results), *comment(extract.comment, manuscript)]
    if departs(results) and not extract.comment:
        content.append(paragraph("The validator has given no reason here for departing from the verdict of the tests."))
    content.append(paragraph(_conclusion(extract)))
    if extract.overrides:
        content.append(_overrides(extract.overrides, manuscript))
    if extract.changes:
        content.append(paragraph(*_opening("Changes", "changes", manuscript), *_overdue(results), extract.changes))
    content += [*_cost(extract, results), *_key_figures(extract, manuscript)]
    has_room = not (extract.comment or extract.conditions or results.changes) and len(results.findings) <= FEW_FINDINGS
    if has_room and (drawing := _drawing(manuscript)):
        content.append(Gallery((replace(drawn_figure(drawing, "wide", manuscript), height=CHART_HEIGHT),)))
    content += [*_findings(extract, manuscript), *_areas(extract, manuscript), *_limitations(extract, manuscript)]
    return manuscript.section("summary", content, source=extract)


def _extract(manuscript: Manuscript) -> SummaryExtract:
    results = manuscript.results
    deciding = [sample.name for sample in gravest_samples(results.samples, results.checks)]
    compared = [] if results.changes else [sample.name for sample in results.samples if sample.name not in deciding]
    samples = (*compared[:1], *deciding[:MOST_SIDE_BY_SIDE])
    carried = [f"{one.id} ({results.severity_name(one.severity)}), “{one.title}”" for one in results.carried_findings]
    return SummaryExtract(
        outcome=results.outcome,
        conditions=tuple(results.opinion.conditions) if results.opinion else (),
        conclusion=results.conclusion,
        comment=results.narrative.comments.get("summary", "").strip(),
        overrides=sum(len(check.part_overrides) or check.override is not None for check in results.checks),
        changes=results.changes.summary if results.changes else "",
        areas=tuple(area for area in results.areas if area.id in manuscript.body),
        samples=samples,
        shares=(22, 23) if deciding[1:] else (30, 36),
        figures=_headline_rows(samples, results),
        compared=bool(compared),
        more_figures=manuscript.many_samples,
        findings=tuple(map(as_plain_text, results.findings[:MOST_FINDINGS])),
        carried=f"{CARRIED}: {listing(carried, MOST_CARRIED)}." if carried else "",
        limitations=tuple(results.limitations[:MAIN_LIMITATIONS]),
    )


def _headline_rows(samples: tuple[str, ...], results: Results) -> tuple[HeadlineRow, ...]:
    """Those of the model's type, tested or not, and then any other."""
    headlines, usual = headline_checks(results), TYPES[results.model.type].key_measures
    by_sample = {(check.id, check.sample): check for check in results.checks}
    rows = []
    for check in dict.fromkeys([*usual, *headlines]):
        figures = [one.figure for one in headlines.get(check, {}).values() if one.figure]
        figure = figures[-1] if figures else Figure(label=usual[check], value=0)
        shown = tuple(by_sample.get((check, sample)) for sample in samples)
        rows.append(HeadlineRow(check, figure.label, figure.threshold, shown))
    return tuple(rows)


def _conclusion(extract: SummaryExtract) -> str:
    """Without the sentences that the assessment by area repeats below it."""
    briefs = " ".join(area.brief for area in extract.areas).casefold()
    told = [one for one in sentences(extract.conclusion) if one.casefold().removesuffix(".") not in briefs]
    return " ".join(told)


def _overrides(count: int, manuscript: Manuscript) -> Paragraph:
    results = manuscript.results
    runs = _opening(f"{plural(count, 'result')} overridden", "checks", manuscript)
    effect = "is the same without" if results.verdict == results.computed_verdict else "depends on"
    return paragraph(*runs, f"The verdict {effect} overrides.")


def _opening(words: str, anchor: str, manuscript: Manuscript) -> Runs:
    """A paragraph's first words in bold, and the section that says more, if this document has it."""
    return strong(words), *((" (", manuscript.see(anchor), ")") if anchor in manuscript.outline else ()), ". "


def _overdue(results: Results) -> Runs:
    count = sum(finding.overdue for finding in results.open_findings)
    return (TextSpan("high", (f"{plural(count, 'finding')} overdue.",)), " ") if count else ()


def _key_figures(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    """Development or the last review is one column of figures. A sample that decides has its status beside."""
    results = manuscript.results
    names = [manuscript.fonts.bold.abridge(name, 11) for name in extract.samples]
    if len(names) == 1:
        names = ["This review" if results.changes else "Result"]
    last = {past.check: past.figure for past in results.changes.reviews[-2].figures} if results.changes else {}
    before = ["Last review"] if results.changes else [names.pop(0)] if extract.compared else []
    columns = [
        GridColumn("Measure", extract.shares[0]),
        *(GridColumn(name, 13, "right") for name in before),
        *(GridColumn(name, align="centre", span=2) for name in names),
        GridColumn("Threshold to pass", extract.shares[1]),
    ]

    rows: list[GridRow] = []
    for row in extract.figures:
        deciding = row.results[-len(names) :]
        now = [check.figure if check else None for check in deciding]
        development = row.results[0].figure if row.results[0] else None
        earlier = [last.get(row.check) if results.changes else development for _ in before]
        label = row.label
        if any(figure and figure.whole is not None for figure in earlier + now):  # a period's compares with no other
            wholes = [one for figure in now for one in (_whole_cell(figure), cell())]
            rows.append((row_name(f"{label}, whole sample"), *map(_whole_cell, earlier), *wholes, cell()))
            label += ", deciding figure"
        judged = [one for check in deciding for one in _result_cells(check)]
        rows.append((row_name(label), *map(figure_cell, earlier), *judged, cell(row.threshold or BLANK)))

    title = heading("Key figures")
    if extract.more_figures:
        title = heading("Key figures ", TextSpan("small", ("the two worst samples; see ", manuscript.see(COMPARISON))))
    return [title, grid(columns, rows, "headline", least=46)]


def _cost(extract: SummaryExtract, results: Results) -> list[Block]:
    """Of the whole book, in the gravest sample. A finding's own stands beside its title."""
    costs = {check.sample: check for check in results.checks if check.id == "impact" and check.values}
    shown = [costs[sample] for sample in extract.samples if sample in costs]
    where = f" in {shown[0].sample}" if shown and len(costs) > 1 else ""
    return [paragraph(strong(f"Indicative cost{where}."), " ", sentences(check.summary)[0]) for check in shown[:1]]


def _whole_cell(figure: Figure | None) -> GridCell:
    if figure and figure.whole is not None:
        figure = figure.model_copy(update={"value": figure.whole, "period": ""})
    return figure_cell(figure)


def _result_cells(check: CheckResult | None) -> GridRow:
    status = standing(check) if check and check.status != "not_assessed" else quiet("Not tested")
    return figure_cell(check.figure if check else None), GridCell((status,), tone="beside")


def _drawing(manuscript: Manuscript) -> Drawing | None:
    """A headline chart of the gravest result. The room for it is low, so it cannot have many rows."""
    of_first_finding = [check for finding in manuscript.results.findings[:1] for check in finding.checks[:1]]
    # Of equals the last: an area that comes later shows more, such as the level of each grade or period.
    drawings = [one for one in reversed(key_drawings(manuscript.body)) if one.chart.headline]
    low = [one for one in drawings if not one.chart.horizontal or len(one.chart.categories) <= FEW_CATEGORIES]
    return max(low, key=lambda one: (GRAVITY[one.result.status], one.result.id in of_first_finding), default=None)


def _findings(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    carried: list[Block] = [paragraph(extract.carried, style="small")] if extract.carried else []
    if manuscript.brief or not extract.findings:  # a brief's own table of findings comes next
        return carried
    total = len(manuscript.results.findings)
    title = _selection_heading("Main findings", len(extract.findings), total, manuscript.see("findings"))
    return [title, register(extract.findings, manuscript), *carried]


def _areas(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    """Of several samples, the one that decides is named once, in the header."""
    sample = extract.samples[1 if extract.compared else 0]
    opening = f"In {sample}, "
    rows = []
    for area in extract.areas:
        link = area.title if manuscript.brief else Link(f"#{area_anchor(area.id)}", (area.title,))
        rows.append((row_name(link), cell(StatusMark(area.status)), cell(capital(area.brief.removeprefix(opening)))))
    is_named = any(area.brief.startswith(opening) for area in extract.areas)
    result = f"Main result (in {sample}, unless stated)" if is_named else "Main result"
    return [heading("Assessment by area"), grid(columns_of({"Area": 19, "Status": 14.5, result: None}), rows, "areas")]


def _limitations(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    scope = manuscript.see("scope")
    items = [ListItem((text,)) for text in extract.limitations]
    if manuscript.results.narrative.limitations and not manuscript.brief:
        items.append(ListItem(("The validator’s own limitations are in ", scope, ".")))
    if not items:
        return []
    title = _selection_heading("Main limitations", len(extract.limitations), len(manuscript.results.limitations), scope)
    return [title, ItemList(tuple(items), small=True)]


def _selection_heading(title: str, shown: int, total: int, rest: Inline) -> Heading:
    if shown == total:
        return heading(title)
    return heading(f"{title} ", TextSpan("small", (f"{shown} of {total}; see ", rest)))
