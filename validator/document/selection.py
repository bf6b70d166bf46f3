"""Which results, charts and tables the document holds, and where.

It goes by what a result says of itself, and names no check. The body is the same at `standard` and `full` length.

| A check that | Has in the body |
|---|---|
| fails, or leads a finding | its sentence, and its exhibits not marked `appendix`; if all are, the first |
| has no verdict, and so informs a decision | its sentence, and its exhibits not marked `appendix` |
| passes, or warns under another check's finding | its sentence and one exhibit; two if it is a headline |
| is marked `appendix`, and breaks no rule | nothing |
"""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from validator.results import GRAVITY, Chart, CheckResult, InputRecord, Results, Status, Table, gravest_samples

MOST_SIDE_BY_SIDE = 2  # samples that decide. More are compared in a section of their own.
TROUBLE: tuple[Status, ...] = ("fail", "error", "warn")
NO_PASS: tuple[Status, ...] = (*TROUBLE, "inconclusive")

Group = list[CheckResult]  # one check's results, a sample each


class Drawing(NamedTuple):
    """What one figure shows."""

    result: CheckResult  # whose chart is on top
    charts: dict[str, Chart]  # by sample, from back to front

    @property
    def chart(self) -> Chart:
        return self.charts[self.result.sample]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.result.id, self.chart.name, "" if self.chart.overlay else self.result.sample


class Tabulation(NamedTuple):
    result: CheckResult  # which holds its rows
    layout: Table


class Telling(NamedTuple):
    """What one section holds of one check."""

    group: Group
    told: list[CheckResult]  # those that get their sentence
    drawings: list[Drawing]
    tables: list[Tabulation]


def by_check(checks: Iterable[CheckResult]) -> dict[str, Group]:
    """Each check's results, those that decide last."""
    grouped: dict[str, Group] = {}
    for check in checks:
        grouped.setdefault(check.id, []).append(check)
    return {name: sorted(group, key=lambda check: check.decides) for name, group in grouped.items()}


def leading_results(group: Group) -> Group:
    """Those of a check's results that decide, or else all."""
    return [check for check in group if check.decides] or group


def worst_status(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=GRAVITY.__getitem__, default="not_assessed")


def has_many_samples(results: Results) -> bool:
    return sum(sample.role != "development" for sample in results.samples) > MOST_SIDE_BY_SIDE


def headline_checks(results: Results) -> dict[str, dict[str, CheckResult]]:
    """The results of each check that has a headline figure, by sample."""
    return {
        name: {check.sample: check for check in group}
        for name, group in by_check(results.checks).items()
        if any(check.figure and check.figure.headline for check in group)
    }


def body_of(results: Results) -> dict[str, list[Telling]]:
    """By area. One with nothing but background has no section, unless the validator comments on it."""
    ranks = {sample.name: rank for rank, sample in enumerate(gravest_samples(results.samples, results.checks))}
    backing = {check for finding in results.findings for check in finding.checks[1:]}
    backing -= {check for finding in results.findings for check in finding.checks[:1]}
    body = {}
    for area in results.areas:
        groups = list(by_check(check for check in results.checks if check.area == area.id).values())
        in_body = [group for group in groups if not _is_background(group)]
        is_assessed = any(check.status != "not_assessed" for group in in_body for check in group)
        if results.narrative.comments.get(area.id) and not is_assessed:
            in_body = groups
        if is_assessed or len(in_body) == len(groups):
            body[area.id] = [_in_body(group, ranks, group[0].id in backing) for group in in_body]
    return body


def _is_troubled(check: CheckResult) -> bool:
    return check.status in TROUBLE or check.override is not None


def _is_background(group: Group) -> bool:
    leading = leading_results(group)
    return any(check.appendix for check in leading) and not any(map(_is_troubled, leading))


def _in_body(group: Group, ranks: dict[str, int], only_backs: bool) -> Telling:
    """The exhibits are of one sample: where the check does worst, or else the one that decides the verdict."""
    leading = leading_results(group)
    main = max(leading, key=lambda check: (GRAVITY[check.status], -ranks.get(check.sample, 0)))
    told = [main]
    if len(leading) <= MOST_SIDE_BY_SIDE:
        told += [check for check in leading if check is not main and _is_troubled(check)]
    told += [check for check in group if check not in leading and (check.override or check.status == "error")]

    charts, tables = _exhibits(main, leads=main.status == "fail" or (_is_troubled(main) and not only_backs))
    return Telling(group, told, _drawings(main, charts, group), _tabulations(main, tables, group))


def _exhibits(check: CheckResult, leads: bool) -> tuple[list[Chart], list[Table]]:
    charts = [chart for chart in check.charts if not chart.appendix]
    tables = [layout for layout in _layouts(check) if not layout.appendix]
    if leads and not (charts or tables):
        return check.charts[:1], _layouts(check)[:1]
    if leads or check.status == "info":
        return charts, tables
    if check.appendix:
        return [], []
    headline = [chart for chart in charts if chart.headline]
    if headline or (check.figure and check.figure.headline):
        return (headline or charts)[:1], tables[:1]
    return ([], tables[:1]) if tables else (charts[:1], [])


def _layouts(check: CheckResult) -> list[Table]:
    return [layout for layout in check.layouts if layout.most_rows and check.tables.get(layout.name)]


def _drawings(check: CheckResult, charts: Sequence[Chart], group: Group) -> list[Drawing]:
    """Where a chart asks for it, the other samples are lines behind."""
    drawings = []
    for chart in charts:
        others = [one for one in group if chart.overlay and one is not check]
        behind = {one.sample: other for one in others for other in one.charts if other.name == chart.name}
        drawings.append(Drawing(check, behind | {check.sample: chart}))
    return drawings


def _tabulations(check: CheckResult, layouts: Sequence[Table], group: Group) -> list[Tabulation]:
    """Development's too, where a table asks for it."""
    names = {layout.name for layout in layouts if layout.every_sample}
    compared = [one for one in group if one not in leading_results(group)]
    of_compared = [Tabulation(one, layout) for one in compared for layout in _layouts(one) if layout.name in names]
    return [*of_compared, *(Tabulation(check, layout) for layout in layouts)]


def rest_of(area: str, results: Results, body: Sequence[Telling]) -> list[Telling]:
    """What `full` adds to an area. Of many samples, that is still one for each check."""
    in_body = {telling.group[0].id: telling for telling in body}
    rest = []
    for name, group in by_check(check for check in results.checks if check.area == area).items():
        before = in_body.get(name, Telling(group, [], [], []))
        shown = leading_results(group)
        if len(shown) > MOST_SIDE_BY_SIDE:
            shown = before.told[:1] or shown[-1:]
        drawings = {one.key: one for check in shown for one in _drawings(check, check.charts, group)}
        tables = {
            (one.layout.name, one.result.sample): one
            for check in shown
            for one in _tabulations(check, _layouts(check), group)
        }
        for drawing in before.drawings:
            del drawings[drawing.key]
        for check, layout in before.tables:
            if not layout.across:  # set across, it has lost some columns
                del tables[layout.name, check.sample]
        told = [check for check in shown if check not in before.told]
        if told or drawings or tables:
            rest.append(Telling(group, told, list(drawings.values()), list(tables.values())))
    return rest


def key_drawings(body: dict[str, list[Telling]]) -> list[Drawing]:
    """The body's charts: the gravest result's first, and of equals the headline ones."""
    drawings = [drawing for tellings in body.values() for telling in tellings for drawing in telling.drawings]
    return sorted(drawings, key=lambda drawing: (-GRAVITY[drawing.result.status], not drawing.chart.headline))


def file_name(source: InputRecord, results: Results) -> str:
    """Without its folders, unless they tell it from another input or it is a pattern. The appendix has the path."""
    name = PureWindowsPath(source.name).name  # which reads both kinds of slash
    namesakes = {one.name for one in results.inputs if PureWindowsPath(one.name).name == name}
    return name if name and len(namesakes) == 1 and "*" not in name else source.name
