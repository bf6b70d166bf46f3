"""An area's section: its results, then its figures, then its tables."""

from collections import Counter
from collections.abc import Mapping, Sequence

from validator.render import charts, fit, tables
from validator.render.templating import Block
from validator.render.traces import Look
from validator.results import Area, Chart, CheckResult, Column, Results, Table
from validator.text import listing

MANY_CATEGORIES = 18  # a chart with more along its foot takes the page's width
FEW_ROWS = 4  # samples' tables of this many rows at most are stacked as one


class Numbering:
    """Numbers figures and tables in the order in which they are made."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def __call__(self, kind: str, block: Block) -> Block:
        self._counts[kind] += 1
        return {**block, "name": f"{kind} {self._counts[kind]}", "anchor": f"{kind.lower()}-{self._counts[kind]}"}


def by_check(checks: Sequence[CheckResult]) -> dict[str, list[CheckResult]]:
    """Each check's results, those that decide last."""
    grouped: dict[str, list[CheckResult]] = {check.id: [] for check in checks}
    for check in sorted(checks, key=lambda check: check.decides):
        grouped[check.id].append(check)
    return grouped


def outcome(check: CheckResult) -> Block:
    """A result without its numbers."""
    return check.model_dump(exclude={"values", "tables", "charts", "layouts"})


def section(area: Area, results: Results, looks: Mapping[str, Look], number: Numbering) -> Block:
    named = len(results.samples) > 1
    checks, drawings, shown_tables = [], [], []
    for group in by_check([check for check in results.checks if check.area == area.id]).values():
        leading = [check for check in group if check.decides] or group
        told = [check for check in group if check in leading or check.override or check.status == "error"]
        own_tables = [number("Table", table) for table in _tables(group, leading, named)]
        exhibits = [(table["name"], table["anchor"]) for table in own_tables]
        checks.append({"title": group[0].title, "results": [outcome(check) for check in told], "exhibits": exhibits})
        drawings += [(drawing, exhibits) for drawing in _drawings(group, leading)]
        shown_tables += own_tables

    figures = []
    for index, size in _arranged([list(drawing.values())[-1] for drawing, _ in drawings]):
        drawing, exhibits = drawings[index]
        figure = number("Figure", charts.figure(drawing, looks, size))
        figure["title"] = _titled(
            figure["title"], list(drawing), named and len(drawing) == 1 and not _compares(drawing, looks)
        )
        exhibits.insert(sum(name.startswith("Figure") for name, _ in exhibits), (figure["name"], figure["anchor"]))
        figures.append(figure)
    return {
        **area.model_dump(),
        "comment": results.narrative.comments.get(area.id, ""),
        "checks": checks,
        "figures": figures,
        "tables": shown_tables,
    }


def _compares(drawing: Mapping[str, Chart], looks: Mapping[str, Look]) -> bool:
    return any(series.label in looks for chart in drawing.values() for series in chart.series)


def _titled(title: str, samples: list[str], named: bool) -> str:
    return f"{title} ({listing(fit.abridge(sample, 20) for sample in samples)})" if named else title


def _drawings(group: list[CheckResult], leading: list[CheckResult]) -> list[dict[str, Chart]]:
    """A check's figures, each as the charts by sample that it overlays."""
    drawings: dict[tuple[str, str], dict[str, Chart]] = {}
    for check in leading:
        for chart in check.charts:
            sources = group if chart.overlay else [check]
            drawing = {c.sample: other for c in sources for other in c.charts if other.name == chart.name}
            drawings[chart.name, "" if chart.overlay else check.sample] = drawing
    return list(drawings.values())


def _arranged(declared: list[Chart]) -> list[tuple[int, str]]:
    """The charts' order and sizes. Half-width ones go in pairs; of an odd number, one is widened."""
    halves = [index for index, chart in enumerate(declared) if not chart.wide and not _crowded(chart)]
    if len(halves) % 2:
        halves.remove(max(halves, key=lambda index: (len(declared[index].categories), index)))
    rows = [[(first, "half"), (second, "half")] for first, second in zip(halves[::2], halves[1::2], strict=True)]
    rows += [[(index, "wide")] for index in range(len(declared)) if index not in halves]
    return [place for row in sorted(rows) for place in row]


def _crowded(chart: Chart) -> bool:
    return len(chart.categories) > MANY_CATEGORIES and not chart.horizontal


def _tables(group: list[CheckResult], leading: list[CheckResult], named: bool) -> list[Block]:
    found: dict[str, list[tuple[CheckResult, Table]]] = {}
    for check in group:
        for layout in check.layouts:
            if layout.most_rows and check.tables.get(layout.name) and (layout.every_sample or check in leading):
                found.setdefault(layout.name, []).append((check, layout))
    blocks = []
    for name, pairs in found.items():
        last = pairs[-1][1]
        few = min(FEW_ROWS, last.most_rows)
        if len(pairs) > 1 and all(one.columns == last.columns and len(c.tables[name]) <= few for c, one in pairs):
            rows = [{**row, "": check.sample} for check, _ in pairs for row in check.tables[name]]
            columns = [Column(key="", title="Sample", style="text"), *last.columns]
            note = " ".join(dict.fromkeys(layout.note for _, layout in pairs))
            blocks.append(tables.table(last.title, columns, rows, note))
            continue
        for check, layout in pairs:
            rows = check.tables[name]
            title = _titled(layout.title, [check.sample], named)
            if not check.decides and any(column.style == "status" for column in layout.columns):
                title += ", for comparison only"
            more = max(len(rows) - layout.most_rows, 0)
            blocks.append(tables.table(title, layout.columns, rows[: layout.most_rows], layout.note, more))
    return blocks
