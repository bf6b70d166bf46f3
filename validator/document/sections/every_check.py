"""The appendix of every check: a row for each, with its figure on each sample, its rule and its status."""

from collections import Counter, defaultdict

from validator.document.compose import cell, paragraph, quiet, row_name
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    DocumentSection,
    GridCell,
    GridColumn,
    GridRow,
    Inline,
    LineBreak,
    RowGroup,
    StatusMark,
    TextGrid,
)
from validator.document.selection import MOST_TOLD, TROUBLE, by_check, leading_results
from validator.document.standing import COMPARED, override_note, standing
from validator.document.style import SHAPES
from validator.results import GRAVITY, CheckResult
from validator.text import BLANK, listing, styled

SampleColumns = dict[tuple[str, ...], str]  # the samples in each column of figures, and its title
TITLE_ROOM = 6.2  # ems, for a sample's name


def every_check(manuscript: Manuscript) -> DocumentSection:
    groups = by_check(manuscript.results.checks).values()
    compared = f" {COMPARED}" if any(map(_has_dagger, groups)) else ""
    introduction = paragraph(
        "The rule is the one for a pass; ",
        manuscript.see("methods"),
        f" gives each in full.{compared}",
        style="introduction",
    )
    samples = _sample_columns(manuscript)
    crowded = len(samples) > 2
    columns = (
        GridColumn("Check", 19 if crowded else 22),
        GridColumn("Measure", 15 if crowded else 17),
        *(GridColumn(title, _width(names, title, manuscript), "right") for names, title in samples.items()),
        GridColumn("Rule", apart=True),
        GridColumn("Status", 13),
    )
    rows = tuple(_rows(group, samples, manuscript) for group in groups)
    label = manuscript.next_label("Table")
    register = TextGrid(columns, rows, "register", least=46, label=label, title="Every check and its rule")
    return manuscript.section("checks", [introduction, register])


def _has_dagger(group: list[CheckResult]) -> bool:
    """Whether the row shows the status of a result that does not decide."""
    shown = [*leading_results(group), *(check for check in group if check.status in TROUBLE)]
    return not all(check.decides for check in shown)


def _sample_columns(manuscript: Manuscript) -> SampleColumns:
    """A column for each sample, but one for them all where many stand beside development."""
    samples = manuscript.results.samples
    if not manuscript.several_samples:
        return {(samples[0].name,): "Value"}
    others = tuple(sample.name for sample in samples if sample.role != "development")
    columns: SampleColumns = {}
    for sample in samples:
        if sample.role == "development" or not manuscript.many_samples:
            columns[sample.name,] = manuscript.fonts.bold.abridge(
                sample.name, TITLE_ROOM * (2 if " " in sample.name else 1)
            )
        else:
            columns[others] = f"{len(others)} samples"
    return columns


def _width(samples: tuple[str, ...], title: str, manuscript: Manuscript) -> float:
    """Of a column of figures, in percent of the page."""
    if len(samples) > 1:
        return 15  # for a range
    return 9 if manuscript.fonts.bold.width(title) < 4.8 else 11.5


def _rows(group: list[CheckResult], samples: SampleColumns, manuscript: Manuscript) -> RowGroup:
    """One check's row, and below it any overrides."""
    measures = dict.fromkeys(check.figure.label for check in group if check.figure)
    row = (
        row_name(group[0].title),
        cell(listing(measures) or BLANK),
        *(_figures([check for check in group if check.sample in names]) for names in samples),
        GridCell((_rule(group, manuscript),), apart=True),
        cell(*_statuses(leading_results(group), manuscript)),
    )
    overridden: dict[tuple, list[CheckResult]] = defaultdict(list)
    for check in group:
        if check.override:
            overridden[check.status, check.override].append(check)
    rows: list[GridRow] = [row]
    for checks in overridden.values():
        where = f"In {listing((check.sample for check in checks), 4)}" if manuscript.several_samples else ""
        rows.append((cell(quiet(where)), GridCell(below=override_note(checks[0]), column_span=len(row) - 1)))
    return RowGroup(tuple(rows))


def _figures(checks: list[CheckResult]) -> GridCell:
    """One sample's figure, or the range over several. Development's shows its own status, where that is trouble."""
    figures = sorted((check.figure for check in checks if check.figure), key=lambda figure: figure.value)
    ends = list(dict.fromkeys(styled(figure.value, figure.style) for figure in figures[:1] + figures[-1:])) or [BLANK]
    if len(ends) > 1:
        return GridCell((" to ".join(ends),), align="right")
    for check in checks:
        if not check.decides and check.status in TROUBLE:
            marked = f"{SHAPES[check.status]}\N{NO-BREAK SPACE}{ends[0]}\N{NO-BREAK SPACE}†"
            return GridCell((marked,), align="right", tone=check.status)
    return GridCell((ends[0],), align="right")


def _statuses(checks: list[CheckResult], manuscript: Manuscript) -> list[Inline]:
    """One status where the samples agree. Otherwise each sample's or, of many, how many have each."""
    if len({(check.status, check.override and check.override.status) for check in checks}) == 1:
        return [standing(checks[0])]
    runs: list[Inline] = []
    if len(checks) <= MOST_TOLD:
        for check in checks:
            runs += [LineBreak(), standing(check), f" in {manuscript.fonts.regular.abridge(check.sample, 12)}"]
    else:
        counts = Counter(check.status for check in checks)
        for status in sorted(counts, key=lambda status: -GRAVITY[status]):
            runs += [LineBreak(), StatusMark(status), f" in {counts[status]}"]
        if overridden := sum(bool(check.override) for check in checks):
            runs += [LineBreak(), f"{overridden} overridden"]
    return runs[1:]


def _rule(group: list[CheckResult], manuscript: Manuscript) -> str:
    thresholds = [check.figure.threshold for check in group if check.figure and check.figure.threshold]
    if thresholds:
        return listing(dict.fromkeys(thresholds), 3)
    is_judged = any(check.status != "info" for check in group)
    if is_judged and any(method.id == group[0].id and method.rule for method in manuscript.results.methods):
        return f"See appendix {manuscript.outline['methods'].number}"
    return BLANK
