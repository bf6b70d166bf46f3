"""The appendices: every check, the methods, and what it takes to repeat the run."""

from collections import Counter

from validator.document.compose import cell, fact, facts, paragraph, quiet, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    Block,
    DocumentSection,
    GridCell,
    GridColumn,
    GridRow,
    Heading,
    Inline,
    LineBreak,
    RowGroup,
    StatusMark,
    TextGrid,
    TextSpan,
)
from validator.document.selection import GRAVITY, by_check, leading_results, told_in_full
from validator.document.standing import COMPARED, figure_cell, override_note, standing
from validator.results import CheckResult, InputRecord
from validator.text import BLANK, listing, plural, sentence, styled

REGISTER_COLUMNS = (
    GridColumn("Check", 19),
    GridColumn("Sample", 12),
    GridColumn("Measure", 19),
    GridColumn("Value", 9, "right"),
    GridColumn("Rule", 28, apart=True),
    GridColumn("Status", 13),
)
WHAT_A_HASH_PROVES = paragraph(
    "A matching hash shows that a file is, byte for byte, the one that this run read or wrote. It does not show that "
    "the data is complete or correct, who made it, or when. Anyone who can change a file can also change the hash "
    "recorded beside it, so keep a copy of manifest.json elsewhere, or sign the PDF. ",
    TextSpan("code", ("validator verify",)),
    " compares a pack with its manifest, and with ",
    TextSpan("code", ("--rerun",)),
    " recomputes the figures from the data. results.json holds every figure at full precision, with the thresholds "
    "and the resolved config.",
    style="small",
)


def every_check(manuscript: Manuscript) -> DocumentSection:
    checks = manuscript.results.checks
    compared = "" if all(check.decides for check in checks) else f" {COMPARED}"
    introduction = paragraph(
        "The rule is the one for a pass; ",
        manuscript.see("methods"),
        f" gives each in full.{compared}",
        style="introduction",
    )
    groups = tuple(_register_rows(group, manuscript) for group in by_check(checks).values())
    label = manuscript.next_label("Table")
    register = TextGrid(REGISTER_COLUMNS, groups, "register", least=46, label=label, title="Every check and its rule")
    return manuscript.section("checks", [introduction, register])


def _register_rows(group: list[CheckResult], manuscript: Manuscript) -> RowGroup:
    """One check's results. Its title and its rule stand once, beside them all."""
    leading = leading_results(group)
    together = leading if len(told_in_full(group)) < len(leading) else []
    results = [_one_sample(check, manuscript) for check in group if check not in together]
    if together:
        results.append(_all_samples(together))
    title = GridCell((group[0].title,), names_row=True, row_span=len(results))
    rule = GridCell((_rule(group, manuscript),), apart=True, row_span=len(results))
    (*figures, status), *further = results
    rows: list[GridRow] = [(title, *figures, rule, status), *further]
    overridden = {(check.status, check.override): check for check in group if check.override}
    rows += [(cell(), GridCell(below=override_note(check), column_span=5)) for check in overridden.values()]
    return RowGroup(tuple(rows))


def _one_sample(check: CheckResult, manuscript: Manuscript) -> GridRow:
    sample = cell(manuscript.fonts.regular.abridge(check.sample, 14))
    measure = cell(check.figure.label if check.figure else BLANK)
    return sample, measure, figure_cell(check), cell(standing(check))


def _all_samples(checks: list[CheckResult]) -> GridRow:
    """The range of the figure, and how many samples have each status."""
    figures = sorted((check.figure for check in checks if check.figure), key=lambda figure: figure.value)
    ends = list(dict.fromkeys(styled(figure.value, figure.style) for figure in figures[:1] + figures[-1:]))
    span = (f"{ends[0]} to", LineBreak(), ends[1]) if len(ends) > 1 else tuple(ends) or (BLANK,)
    counts = Counter(check.status for check in checks)
    tally: list[Inline] = []
    for status in sorted(counts, key=lambda status: -GRAVITY[status]):
        tally += [LineBreak(), StatusMark(status), f" in {counts[status]}"]
    measure = cell(figures[0].label if figures else BLANK)
    return cell(f"{len(checks)} samples"), measure, GridCell(span, align="right"), cell(*tally[1:])


def _rule(group: list[CheckResult], manuscript: Manuscript) -> str:
    thresholds = [check.figure.threshold for check in group if check.figure and check.figure.threshold]
    if thresholds:
        return listing(dict.fromkeys(thresholds), 3)
    if any(method.id == group[0].id and method.rule for method in manuscript.results.methods):
        return f"See appendix {manuscript.outline['methods'].number}"
    return BLANK


def methods(manuscript: Manuscript) -> DocumentSection:
    content: list[Block] = []
    for method in manuscript.results.methods:
        rule = (LineBreak(), quiet(method.rule)) if method.rule else ()
        content.append(paragraph(strong(sentence(method.title)), f" {method.method}", *rule, style="small"))
    return manuscript.section("methods", content)


def reproducibility(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    versions = [f"{name}\N{NO-BREAK SPACE}{version}" for name, version in results.run.versions.items()]
    content: list[Block] = [
        facts(
            fact("Model", results.model.name),
            fact("Run identifier", results.run.id),
            fact("Created (UTC)", results.run.created),
            fact("Engine", results.run.engine),
            fact("Policy", results.policy),
            fact("Checks switched off", ", ".join(results.skipped) or "None"),
            fact("Software", ", ".join(versions)),
        )
    ]
    for source in results.inputs:
        content += _input(source)
    content += [Heading(("What a hash proves",)), WHAT_A_HASH_PROVES]
    return manuscript.section("reproducibility", content)


def _input(source: InputRecord) -> list[Block]:
    particulars = facts(
        fact("Samples", listing(source.samples, 12)),
        fact("Format", source.format),
        fact("Size", plural(source.size, "byte") if source.size else None),
        fact("Query", source.query),
        fact("Identified by", source.identified_by),
        fact("SHA-256", source.sha256),
    )
    return [Heading((f"Input: {source.name}",)), particulars]
