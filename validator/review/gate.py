"""The gate on results: the figures of the groups that may be shown, with the judgement of the real ones.

Only statuses and what names a finding cross over from the real groups. No figure does.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from validator.checks.base import Case, Check, Concern, NotNeeded, Result
from validator.checks.rule import broken
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing
from validator.results import Cell, Column, Exhibit, Status, Subject, Table
from validator.review.rows import CELLS, NOT_SHOWN, Row, place_in_words, place_of_row
from validator.summaries.disclosure.real_groups import RealGroups
from validator.summaries.evidence import Evidence
from validator.text import listing, sentence, sentences

STATUS_CELLS = ("status", "level_status", "auc_status")
PLACE_CELLS = [cell for cells in CELLS.values() for cell in cells if cell]
APART = "Each group is tested separately, though some are shown merged for confidentiality."
POOLED = f"Small groups are merged for confidentiality. {SHOWN_WITHOUT_PRIVACY}"
# Any other check, a plug-in's included, is taken to show amounts.
OF_COUNTS = ("data_quality", "identifiers", "missing_values", "workouts", "psi", "grade_stability", "feature_stability")
OF_RANKS = ("concordance", "gauc", "initial_gauc")
AMOUNTS_WITHHELD = (
    f"Figures based on amounts are suppressed, as they would identify a few borrowers. {SHOWN_WITHOUT_PRIVACY}"
)
FIGURES_WITHHELD = f"Its figures would identify a few borrowers. {SHOWN_WITHOUT_PRIVACY}"
RowsByPlace = dict[tuple[Subject, ...], Row]


def through_gate(check: Check, case: Case, run: Callable[[Case], Result]) -> Result:
    result = _shown_as_judged(check, case, run)
    samples_read = [case.sample] if _is_built_in(check) else case.evidence.samples
    if any(sample.withholds_amounts for sample in samples_read):
        result = _without_amounts(check, result)
    return _with_pools_noted(case, result)


def _shown_as_judged(check: Check, case: Case, run: Callable[[Case], Result]) -> Result:
    real = case.evidence.real_groups
    real_case = _case_of_real_groups(check, case, real)
    if real_case is None:
        return run(case)
    shown = Result("not_assessed", FIGURES_WITHHELD)
    with suppress(NotNeeded):  # only the real groups can say that
        shown = run(case)
    if check.rule:
        return _as_judged(shown, run(real_case), real)
    if shown.status == "not_assessed" and run(real_case).status == "info":
        return Result("info", FIGURES_WITHHELD, appendix=True)
    return shown


def _is_built_in(check: Check) -> bool:
    return str(check.run.__module__).startswith("validator.")


def _case_of_real_groups(check: Check, case: Case, real: RealGroups) -> Case | None:
    """None where they are those shown. A plug-in sees only what may be shown, as its titles could hold figures."""
    reads_groups = any(real.gathered.key(summary, case.sample.name) in real.again for summary in check.summaries)
    if not (_is_built_in(check) and reads_groups):
        return None
    evidence = Evidence(real.gathered, real)
    sample = evidence.samples[case.evidence.samples.index(case.sample)]
    return replace(case, sample=sample, evidence=evidence, job=case.job.model_copy(update={"config": real.config}))


def _as_judged(shown: Result, judged: Result, real: RealGroups) -> Result:
    real_rows = {table.layout.name: _by_place(table) for table in judged.tables}
    tables = [_with_statuses(table, real_rows.get(table.layout.name, {})) for table in shown.tables]
    tables += _not_shown(shown, real_rows, real)
    if _judgement(shown) == _judgement(judged):
        return replace(shown, tables=tables)
    concerns = [
        replace(one, evidence=_evidence(one, shown, judged), action=_action(one), where=_real_place(one, real))
        for one in _heeded(judged)
    ]
    brief = "; ".join(dict.fromkeys(map(_clause, concerns[:3]))) or _without_concerns(judged.status)
    agrees = shown.status == "not_assessed" or (broken(shown.status) and broken(judged.status))
    together = f" For the merged groups: {shown.summary}" if agrees else ""
    is_a_count = judged.figure is not None and judged.figure.style == "count"  # of the rows that break the rule
    return replace(
        shown,
        status=judged.status,
        summary=f"{sentence(brief)} {APART}{together}",
        brief=brief,
        figure=judged.figure if is_a_count else shown.figure,
        values={**shown.values, **{key: judged.values[key] for key in ("off", "adverse") if key in judged.values}},
        tables=tables,
        concerns=concerns,
    )


def _heeded(result: Result) -> Sequence[Concern]:
    return [one for one in result.concerns if broken(result.status) or one.status == result.status == "inconclusive"]


def _judgement(result: Result) -> tuple[Status, list[Concern]]:
    return result.status, [replace(concern, evidence="") for concern in _heeded(result)]


def _clause(concern: Concern) -> str:
    """Its title, to follow other words. Initials such as PD keep their capitals."""
    return concern.title if concern.title[:2].isupper() else concern.title[0].lower() + concern.title[1:]


def _without_concerns(status: Status) -> str:
    if broken(status):
        return "the threshold is breached"
    return "no group breaches the threshold" if status == "pass" else "the groups give no verdict"


def _evidence(concern: Concern, shown: Result, judged: Result) -> str:
    """That of the same concern among the groups shown, or else that of its column's pool."""
    real_places = {one.where for one in judged.concerns}
    alike = [one for one in _heeded(shown) if one.cause == concern.cause]
    for one in alike:
        if one.where == concern.where:
            return one.evidence or shown.summary
    for one in alike:
        if one.where not in real_places and _column(one) == _column(concern):
            return f"It is shown merged with others, for confidentiality. {one.evidence}"
    places = listing(place_in_words([subject]) for subject in concern.subjects) or "the sample"
    return f"The figures for {places} are suppressed for confidentiality."


def _action(concern: Concern) -> str:
    """Without the margin that would cover a doubt, which is a figure."""
    return sentences(concern.action)[0] if concern.status == "inconclusive" else concern.action


def _column(concern: Concern) -> str:
    return concern.where.partition("=")[0]


def _real_place(concern: Concern, real: RealGroups) -> str:
    """A finding's identifier is a hash of the real name, which is never printed."""
    column, equals, level = concern.where.rpartition("=")
    return column + equals + real.aliases.get(level, level)


def _by_place(table: Listing) -> RowsByPlace:
    return {tuple(place_of_row(row)): row for row in table.rows if "status" in row and place_of_row(row)}


def _with_statuses(table: Listing, real_rows: RowsByPlace) -> Listing:
    """A row that joins several groups has no verdict of its own."""

    def judged(row: Row) -> Row:
        real_row = real_rows.get(tuple(place_of_row(row)), {"status": "info"})
        return row | {cell: real_row.get(cell, real_row["status"]) for cell in STATUS_CELLS if cell in row}

    return Listing(table.layout, list(map(judged, table.rows))) if real_rows else table


def _not_shown(shown: Result, real_rows: dict[str, RowsByPlace], real: RealGroups) -> list[Listing]:
    """The groups without a row that break the rule or, if they can be named beside others' figures, that pass it."""
    places = {place for table in shown.tables for place in _by_place(table)}

    def is_listed(place: tuple[Subject, ...], status: Status) -> bool:
        has_alias = any(part.name in real.aliases or part.level in real.aliases for part in place)
        return place not in places and (broken(status) or (status == "pass" and bool(places) and not has_alias))

    listed = [row for rows in real_rows.values() for place, row in rows.items() if is_listed(place, _status(row))]
    if not listed:
        return []
    rows = [
        {"part": place_in_words(place_of_row(row))}
        | {key: row[key] for key in (*PLACE_CELLS, *STATUS_CELLS) if key in row}
        for row in sorted(listed, key=lambda row: not broken(_status(row)))
    ]
    layout = Table(
        name=NOT_SHOWN,
        title="Groups tested separately, but shown merged for confidentiality",
        columns=[Column(key="part", title="Group", style="text"), Column(key="status", title="Status", style="status")],
        note=SHOWN_WITHOUT_PRIVACY,
        most_rows=10 if broken(_status(rows[0])) else 0,
    )
    return [Listing(layout, rows)]


def _status(row: Row) -> Status:
    return cast(Status, row["status"])


def _without_amounts(check: Check, result: Result) -> Result:
    """For a sample of a few borrowers: the status, and what names each finding. Any sentence may quote an amount."""
    if check.id in OF_COUNTS or result.status == "error":
        return result
    if check.id in OF_RANKS:
        return replace(result, tables=(), charts=())  # their bands are cut near the borrowers' own values
    title = f"The check “{check.title}” is not passed"
    action = "Review its figures in a confidential run that is not circulated."
    concerns = [replace(concern, title=title, action=action, evidence="", remarks=()) for concern in result.concerns]
    return Result(
        result.status, AMOUNTS_WITHHELD, brief="the figures are suppressed for confidentiality", concerns=concerns
    )


def _with_pools_noted(case: Case, result: Result) -> Result:
    """Under each table and chart that names a group which was pooled for privacy."""
    pools = case.sample.pooled_names

    def noted(exhibit: Exhibit, labels: Iterable[Cell]) -> Exhibit:
        if pools.isdisjoint(labels) or SHOWN_WITHOUT_PRIVACY in exhibit.note:
            return exhibit
        return exhibit.model_copy(update={"note": f"{exhibit.note} {POOLED}".strip()})

    def cells(table: Listing) -> Iterable[Cell]:
        return (cell for row in table.rows for cell in row.values())

    return replace(
        result,
        charts=[noted(chart, [*chart.categories, *chart.rows]) for chart in result.charts],
        tables=[Listing(noted(table.layout, cells(table)), table.rows) for table in result.tables],
    )
