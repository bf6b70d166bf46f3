"""evidence.xlsx: the summary, the findings, every value and every table, as numbers."""

import re
from collections import defaultdict

from validator.document.sections import annex
from validator.document.sections.findings import STATUSES
from validator.document.sections.opinion import validity
from validator.model_types import TYPES
from validator.render.inventory import figures_sheet
from validator.render.sheets import FIRST_ROW, SheetBook, SheetCell, open_book, texts
from validator.results import Changes, CheckResult, Column, Finding, Results, Table

LONGEST_TAB = 31  # Excel's limit, in characters
CONTINUOUS_WORDS = {"auc": "concordance", "brier": "mse"}


def render_workbook(results: Results) -> bytes:
    with open_book("Model validation evidence", results.run.created, results.branding) as book:
        _summary(book, results)
        _findings(book, results)
        if results.parts:
            figures_sheet(book, results.parts, "Each part's own workbook has all of its tables.")
        else:
            if results.changes:
                _reviews(book, results.changes)
            _annex(book, results)
            _checks(book, results)
            _values(book, results)
            _tables(book, results)
    return book.file.getvalue()


def _summary(book: SheetBook, results: Results) -> None:
    model = results.model
    facts = {
        "Model": model.name,
        "Identifier": model.id,
        "Version": model.version,
        "Period": results.period,
        "Proposed outcome": results.outcome,
        "Conclusion": results.conclusion,
        "State": "Signed off" if results.signed_off else "Draft",
        "Prepared by": results.prepared_by,
        "Policy": results.policy,
        "Run": results.run.id,
        "Digest": results.digest,
        "Created": results.run.created,
    }
    rows: list[list[SheetCell]] = [[("Verdict", "text"), (results.verdict, "status"), (None, "text")]]
    if results.computed_verdict != results.verdict:
        rows.append([("Verdict before overrides", "text"), (results.computed_verdict, "status"), (None, "text")])
    rows += _opinion(results)
    rows += [texts(name, None, value) for name, value in facts.items() if value]
    rows += [[(area.title, "text"), (area.status, "status"), (area.conclusion, "text")] for area in results.areas]
    rows += [[(part.config, "text"), (part.verdict, "status"), (part.conclusion, "text")] for part in results.parts]
    if changes := results.changes:
        rows.append(texts("Since the last review", None, changes.summary))
        for change in changes.thresholds:
            rows.append(texts("Threshold changed", None, f"{change.key}: was {change.before}, now {change.after}"))
    rows += [texts("Limitation", None, limitation) for limitation in results.limitations]
    rows += [texts("Not tested", None, f"{omission.what}: {omission.reason}") for omission in results.omissions]
    book.sheet("Summary", "Model validation evidence", ["Item", "Status", "Detail"], rows)


def _opinion(results: Results) -> list[list[SheetCell]]:
    if (opinion := results.opinion) is None:
        return []
    rating = " · ".join(filter(None, [opinion.rating, validity(opinion, results.run.created)]))
    return [texts("Opinion", None, rating), *(texts("Condition", None, text) for text in opinion.conditions)]


def _findings(book: SheetBook, results: Results) -> None:
    """This review's, and then those of earlier reviews that it leaves open or closes."""
    changes = results.changes
    earlier = [*changes.untested, *changes.merged, *changes.closed] if changes else []
    findings = [*results.findings, *(finding for finding in earlier if finding not in results.findings)]
    heads = ["Finding", "Severity", "Title", "Samples", "Evidence", "Related", "Action", "Owner", "Due", "Response"]
    heads += ["Computed severity", "Status", "Reason", "Raised", "Age in days", "Overdue"]
    book.sheet("Findings", "Findings", heads, [_finding(finding, results) for finding in findings])


def _finding(finding: Finding, results: Results) -> list[SheetCell]:
    computed = results.severity_name(finding.computed_severity) if finding.computed_severity else None
    status = STATUSES[finding.status] + ("" if finding in results.findings else ", from an earlier review")
    return [
        *texts(finding.id, results.severity_name(finding.severity), finding.title, ", ".join(finding.samples)),
        *texts(finding.evidence, "\n".join(finding.related), finding.action),
        *texts(finding.owner, finding.due, finding.response),
        *texts(computed, status, finding.why_open or finding.reason, finding.raised, finding.age_days, finding.overdue),
    ]


def _reviews(book: SheetBook, changes: Changes) -> None:
    rows: list[list[SheetCell]] = [
        [
            *texts(review.created[:10], review.period),
            (review.verdict, "status"),
            (past.figure.label, "text"),
            (past.figure.value, past.figure.style),
            (past.status, "status"),
        ]
        for review in changes.reviews
        for past in review.figures
    ]
    heads = ["Review", "Period", "Verdict", "Figure", "Value", "Status"]
    book.sheet("Reviews", "Headline figures at each review", heads, rows)


def _annex(book: SheetBook, results: Results) -> None:
    """A sheet for each table, after one that says which of the ECB's tools it holds."""
    listed = []
    sheets: dict[str, annex.Exhibit] = {}
    for tool, exhibits in annex.ecb_annex(results):
        tabs = [f"ECB {tool.section} {letter}" for letter in "abc"] if exhibits[1:] else [f"ECB {tool.section}"]
        own = dict(zip(tabs, exhibits, strict=False))
        listed.append(texts(tool.section, tool.name, ", ".join(own) or tool.absence))
        sheets |= own
    if listed:
        book.sheet("ECB", annex.TITLE, ["Section", "Tool", "Sheets"], listed, annex.introduction(results))
    for tab, (title, columns, rows, note) in sheets.items():
        cells: list[list[SheetCell]] = [[(row.get(column.key), column.style) for column in columns] for row in rows]
        book.sheet(tab, title, [column.title for column in columns], cells, note)


def _checks(book: SheetBook, results: Results) -> None:
    heads = ["Check", "Sample", "Decides", "Status", "Figure", "Value", "Threshold", "Summary", "Decided by"]
    if any(check.override for check in results.checks):
        heads += ["Overridden to", "Reason", "Approver"]
    book.sheet("Checks", "Every check", heads, [_check(check) for check in results.checks])


def _check(check: CheckResult) -> list[SheetCell]:
    row: list[SheetCell] = [*texts(check.title, check.sample, check.decides), (check.status, "status")]
    if figure := check.figure:
        row += [(figure.label, "text"), (figure.value, figure.style), (figure.threshold, "text")]
    else:
        row += texts(None, None, None)
    row += texts(check.summary, check.decided_by)
    if override := check.override:
        row += [(override.status, "status"), *texts(override.reason, override.approver)]
    else:
        row += texts(None, None, None)
    return row


def _named(results: Results, key: str) -> str:
    """Every type of model has a PD's keys in the checks that they share, which would mislead as headings."""
    if not TYPES[results.model.type].is_continuous:
        return key
    return "_".join(CONTINUOUS_WORDS.get(word, word) for word in key.split("_"))


def _values(book: SheetBook, results: Results) -> None:
    rows = [
        texts(check.title, check.id, check.sample, _named(results, name), value)
        for check in results.checks
        for name, value in check.values.items()
    ]
    book.sheet("Values", "Every value", ["Check", "Identifier", "Sample", "Name", "Value"], rows)


def _tables(book: SheetBook, results: Results) -> None:
    """A sheet for each table, after a sheet that lists them."""
    by_table: dict[tuple[str, str], list[CheckResult]] = defaultdict(list)
    for check in results.checks:
        for name, rows in check.tables.items():
            if rows:
                by_table[check.id, name].append(check)
    tabs = {key: _tab(number, *key) for number, key in enumerate(by_table, 1)}

    listed: list[list[SheetCell]] = []
    for (identifier, name), checks in by_table.items():
        count = sum(len(one.tables[name]) for one in checks)
        listed.append([*texts(tabs[identifier, name], checks[0].title, _layout(name, checks).title), (count, "count")])
    index = book.sheet("Tables", "Every table", ["Sheet", "Check", "Table", "Rows"], listed)
    for row, (key, tab) in enumerate(tabs.items(), FIRST_ROW):
        index.write_url(row, 0, f"internal:'{tab}'!A1", string=tab)
        _table(book, results, tab, key[1], by_table[key])


def _tab(number: int, check: str, table: str) -> str:
    words = " ".join(dict.fromkeys([str(number), check, table]))
    return re.sub(r"[\W_]+", " ", words)[:LONGEST_TAB].strip()


def _layout(name: str, checks: list[CheckResult]) -> Table:
    """The last sample's, with the columns of all."""
    layouts = [layout for check in checks for layout in check.layouts if layout.name == name]
    last = layouts[-1] if layouts else Table(name=name, title=name, columns=[])
    return last.model_copy(update={"columns": [column for layout in layouts for column in layout.columns]})


def _table(book: SheetBook, results: Results, tab: str, name: str, checks: list[CheckResult]) -> None:
    """With its samples one below another. The columns that the document shows come first."""
    layout = _layout(name, checks)
    columns = {column.key: column for column in layout.columns}
    for key in dict.fromkeys(key for check in checks for row in check.tables[name] for key in row):
        columns.setdefault(key, Column(key=key, title=_named(results, key)))
    rows: list[list[SheetCell]] = [
        [*texts(check.sample), *((row.get(key), column.style) for key, column in columns.items())]
        for check in checks
        for row in check.tables[name]
    ]
    heads = ["Sample", *(column.title for column in columns.values())]
    book.sheet(tab, layout.title, heads, rows, layout.note, sortable=True)
