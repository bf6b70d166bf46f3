"""Which of an area's results and exhibits stand in its section, in the appendix, or in the workbook alone."""

from dataclasses import dataclass, field

from validator.document.sections.exhibits import drawings, shown_layouts
from validator.document.selection import TROUBLE, by_check, is_background, is_background_area, is_troubled
from validator.results import Area, CheckResult, Results, Table

Groups = dict[str, list[CheckResult]]  # each check's results, by its id


@dataclass(frozen=True)
class Placement:
    """Each result holds only the charts and tables for its place."""

    body: Groups = field(default_factory=dict)
    appendix: Groups = field(default_factory=dict)
    clean_tables: list[str] = field(default_factory=list)  # the titles of those that are left to the workbook


def placed(area: Area, results: Results) -> Placement:
    groups = by_check([check for check in results.checks if check.area == area.id])
    placement = Placement()
    for check_id, group in groups.items():
        if is_troubled(group):
            placement.body[check_id] = group
        elif is_background(group):  # the background of background is left to the workbook
            placement.appendix[check_id] = [_with_exhibits(check, appendix=False) for check in group]
        else:
            placement.body[check_id] = [_with_exhibits(check, appendix=False) for check in group]
            _add_background(placement, [_with_exhibits(check, appendix=True) for check in group])
    if placement.body and not is_background_area(area.id, results):
        return placement
    # The section would have nothing else, or is an appendix itself.
    return Placement(
        body={check_id: placement.body.get(check_id) or placement.appendix[check_id] for check_id in groups}
    )


def _with_exhibits(check: CheckResult, appendix: bool) -> CheckResult:
    charts = [chart for chart in check.charts if chart.appendix == appendix]
    layouts = [layout for layout in check.layouts if layout.appendix == appendix]
    return check.model_copy(update={"charts": charts, "layouts": layouts})


def _add_background(placement: Placement, group: list[CheckResult]) -> None:
    """A table of statuses with no trouble in it says no more than its check's sentence and charts."""
    shown = shown_layouts(group)
    needed = {layout.name for check, layout in shown if not _is_clean(check, layout)}
    placement.clean_tables.extend(layout.title for _, layout in shown if layout.name not in needed)
    kept = [
        check.model_copy(update={"layouts": [layout for layout in check.layouts if layout.name in needed]})
        for check in group
    ]
    if needed or drawings(kept):
        placement.appendix[group[0].id] = kept


def _is_clean(check: CheckResult, layout: Table) -> bool:
    keys = [column.key for column in layout.columns if column.style == "status"]
    statuses = {row.get(key) for row in check.tables[layout.name] for key in keys}
    return "pass" in statuses and statuses.isdisjoint(TROUBLE)
