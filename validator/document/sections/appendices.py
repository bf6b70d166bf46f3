"""The appendices: every check in one table, the methods, and what it takes to repeat the run."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from validator.document.compose import (
    COMPARED,
    cell,
    fact,
    facts,
    figure_cell,
    grid,
    override_note,
    paragraph,
    quiet,
    row_name,
    standing,
    strong,
)
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    Block,
    DocumentSection,
    Fact,
    GridCell,
    GridColumn,
    GridRow,
    Heading,
    Inline,
    RowGroup,
    StatusMark,
    TextGrid,
    TextSpan,
)
from validator.document.selection import MOST_SIDE_BY_SIDE, NO_PASS, TROUBLE, by_check, leading_results
from validator.document.style import SHAPES
from validator.results import AREAS, GRAVITY, CheckResult, InputRecord, Method
from validator.text import BLANK, listing, plural, sentences, styled

SampleColumns = dict[tuple[str, ...], str]  # the samples in each column of figures, and its title
UNJUDGED = ("info", "not_assessed")
TITLE_ROOM = 12  # ems, for a sample's name
A_LINE = 130  # characters. A shorter text is repeated, and not referred to.
WHAT_A_HASH_PROVES = paragraph(
    "A matching hash shows that a file is, byte for byte, the one that this run read or wrote. It does not show that "
    "the data is complete or correct, who made it, or when. Anyone who can change a file can also change the hash "
    "recorded beside it, so keep a copy of manifest.json elsewhere, or sign the PDF. ",
    TextSpan("code", ("validator verify",)),
    " compares a pack with its manifest, and can recompute the figures from the data. results.json holds every figure "
    "at full precision, with the thresholds and the resolved config.",
    style="small",
)


def every_check(manuscript: Manuscript) -> DocumentSection:
    groups = by_check(manuscript.results.checks).values()
    marked = [one for group in groups for one in group if one.status in TROUBLE or one in leading_results(group)]
    compared = "" if all(one.decides for one in marked) else f" {COMPARED}"
    introduction = paragraph(
        "The status is the worst of the samples that count toward the verdict. " if manuscript.several_samples else "",
        manuscript.see("methods", capital=True),
        f" gives each rule in full.{compared}",
        style="introduction",
    )
    samples = _sample_columns(manuscript)
    crowded = len(samples) > 2
    columns = (
        GridColumn("Check", 19 if crowded else 22),
        GridColumn("Measure", 15 if crowded else 17),
        *(GridColumn(title, 15 if names[1:] else 11.5, "right") for names, title in samples.items()),
        GridColumn("Threshold", apart=True),
        GridColumn("Status", 13),
    )
    rows = []
    for area, in_area in groupby(groups, key=lambda group: group[0].area):
        checks = list(in_area)
        is_judged = any(check.status not in UNJUDGED for group in checks for check in group)
        if is_judged or area in manuscript.body or manuscript.results.branding.length == "full":
            rows += [_rows(group, samples, manuscript) for group in checks]
        else:  # such as a refit beside a given score
            titles = GridCell(
                (f"{'; '.join(group[0].title for group in checks)}. See the workbook.",), column_span=2 + len(samples)
            )
            rows.append(RowGroup(((row_name(AREAS[area]), titles, cell(StatusMark("info"))),)))
    return manuscript.section("checks", [introduction, TextGrid(columns, tuple(rows), "register", least=46)])


def _sample_columns(manuscript: Manuscript) -> SampleColumns:
    """A column for each sample, but one for them all where many stand beside development."""
    samples = manuscript.results.samples
    if not manuscript.several_samples:
        return {(samples[0].name,): "Value"}
    others = tuple(sample.name for sample in samples if sample.role != "development")
    columns: SampleColumns = {}
    for sample in samples:
        if sample.role == "development" or not manuscript.many_samples:
            columns[sample.name,] = manuscript.fonts.bold.abridge(sample.name, TITLE_ROOM)
        else:
            columns[others] = f"{len(others)} samples"
    return columns


def _rows(group: list[CheckResult], samples: SampleColumns, manuscript: Manuscript) -> RowGroup:
    """One check's row, and below it any overrides."""
    measures = dict.fromkeys(check.figure.label for check in group if check.figure)
    row = (
        row_name(group[0].title),
        cell(listing(measures) or BLANK),
        *(_figures([check for check in group if check.sample in names], group) for names in samples),
        GridCell((_rule(group, manuscript),), apart=True),
        cell(*_statuses(leading_results(group))),
    )
    if not measures and all(check.status in UNJUDGED for check in group):  # in place of a row of dashes
        row = row[0], GridCell((sentences(group[-1].summary)[0],), column_span=len(row) - 2), row[-1]
    overridden: dict[tuple, list[CheckResult]] = defaultdict(list)
    for check in group:
        if check.override:
            overridden[check.status, check.override].append(check)
    rows: list[GridRow] = [row]
    for checks in overridden.values():
        where = f"In {listing((check.sample for check in checks), 4)}" if manuscript.several_samples else ""
        rows.append((cell(quiet(where)), GridCell(below=override_note(checks[0]), column_span=len(samples) + 3)))
    return RowGroup(tuple(rows))


def _figures(checks: list[CheckResult], group: list[CheckResult]) -> GridCell:
    """One sample's figure, or the range over several. It has the mark of a status that the last column lacks."""
    figures = sorted((check.figure for check in checks if check.figure), key=lambda figure: figure.value)
    ends = list(dict.fromkeys(styled(figure.value, figure.style) for figure in figures[:1] + figures[-1:]))
    if len(checks) != 1 or not figures:
        return GridCell((" to ".join(ends) or BLANK,), align="right")
    (check,), figure = checks, figure_cell(figures[0])
    samples_differ = len({one.status for one in leading_results(group)}) > 1
    if not (check.status in NO_PASS and samples_differ if check.decides else check.status in TROUBLE):
        return figure
    marked = "\N{NO-BREAK SPACE}".join([SHAPES[check.status], ends[0], *([] if check.decides else ["*"])])
    return replace(figure, runs=(marked, *figure.runs[1:]), tone=check.status)


def _statuses(checks: list[CheckResult]) -> list[Inline]:
    """The worst, and in how many samples if they are many and differ."""
    worst = max(checks, key=lambda check: (GRAVITY[check.status], not check.override))
    alike = sum(check.status == worst.status for check in checks)
    is_partial = len(checks) > max(alike, MOST_SIDE_BY_SIDE)
    return [standing(worst), f" in {alike} of {len(checks)}" if is_partial else ""]


def _rule(group: list[CheckResult], manuscript: Manuscript) -> str:
    thresholds = [check.figure.threshold for check in group if check.figure and check.figure.threshold]
    if thresholds:
        return listing(dict.fromkeys(thresholds), 3)
    is_judged = any(check.status not in UNJUDGED for check in group)
    if is_judged and any(method.id == group[0].id and method.rule for method in manuscript.results.methods):
        return f"See appendix {manuscript.outline['methods'].number}"
    return BLANK


def methods(manuscript: Manuscript) -> DocumentSection:
    """Of the checks whose results this length tells. What several share is said once."""
    results = manuscript.results
    told = [check for tellings in manuscript.body.values() for telling in tellings for check in telling.told]
    in_force = {check.id for check in told if check.status != "not_assessed"}
    in_force |= {check.id for check in results.checks if check.status not in UNJUDGED}
    rows = []
    first_with: dict[str, str] = {}  # each rule's and each sentence's first check
    for method in results.methods:
        if method.id not in in_force and results.branding.length != "full":
            continue
        first = first_with.setdefault(method.rule, method.title)
        is_repeated = first != method.title and len(method.rule) > A_LINE
        rule = f"The same as for “{first}”." if is_repeated else method.rule or "None. It is for information."
        rows.append((row_name(method.title), cell(_without_repeats(method, first_with)), cell(*_clauses(rule))))
    columns = [GridColumn("Check", 14), GridColumn("Method", 48), GridColumn("Rule", 38)]
    return manuscript.section("methods", [grid(columns, rows, "register", least=40)])


def _clauses(rule: str) -> list[Inline]:
    """With the name of each status in bold."""
    pieces = re.split(r"\b(Pass:|Warn:|Fail:|Inconclusive:)", rule)
    return [strong(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _without_repeats(method: Method, first_with: dict[str, str]) -> str:
    firsts = {one: first_with.setdefault(one, method.title) for one in sentences(method.method)}
    repeated = {one: first for one, first in firsts.items() if first != method.title}
    if sum(map(len, repeated)) <= A_LINE:
        return method.method
    earlier = listing(dict.fromkeys(f"“{first}”" for first in repeated.values()))
    return " ".join([*(one for one in firsts if one not in repeated), f"The rest of the method is as for {earlier}."])


def reproducibility(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    versions = [f"{name}\N{NO-BREAK SPACE}{version}" for name, version in results.run.versions.items()]
    content: list[Block] = [
        facts(
            fact("Model", results.model.name),
            fact("Run", f"{results.run.id}, on the {results.run.engine} engine, at {results.run.created}"),
            fact("Threshold policy", results.policy),
            fact("Checks switched off", ", ".join(results.skipped)),
            fact("Software", ", ".join(versions)),
            *map(_input, results.inputs),
        )
    ]
    if results.branding.length == "full":
        content += [Heading(("What a hash proves",)), WHAT_A_HASH_PROVES]
    return manuscript.section("reproducibility", content)


def _input(source: InputRecord) -> Fact:
    form = f"{source.format}, {plural(source.size, 'byte')}" if source.size else source.format
    samples = f": {listing(source.samples, 12)}" if source.samples else ""
    lines = [source.query, ": ".join(filter(None, [source.identified_by, source.sha256]))]
    return Fact("Input", (strong(source.name), f" ({form}){samples}"), tuple(map(paragraph, filter(None, lines))))
