"""The ECB's annex: figures that the results hold, in the order of its instructions, for the document and the workbook.

Source: ECB, Instructions for reporting the validation results of internal models, February 2019.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from validator.document.compose import cell, grid, joined, paragraph, quiet, row_name
from validator.document.manuscript import Manuscript
from validator.document.nodes import DocumentSection, GridColumn
from validator.document.tables import numbered_table
from validator.results import Cell, CheckResult, Column, Results, SampleRecord
from validator.text import Style, sentences

TITLE = "Figures in the ECB's order"
INTRODUCTION = (
    "These figures follow the ECB's instructions for reporting validation results (February 2019), under their section "
    "numbers. This annex is not the ECB's template. The p-values are one-sided and unadjusted. The ECB sets no pass "
    "marks for them, and they do not decide the verdict."
)
Row = Mapping[str, Cell]
Heads = dict[str, tuple[str, Style]]  # by key


class Exhibit(NamedTuple):
    title: str
    columns: list[Column]
    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Reported:
    """The sample that the annex is about: the last with outcomes, of those that decide."""

    results: Results

    @property
    def sample(self) -> SampleRecord:
        return max(self.results.samples[::-1], key=lambda one: (one.observations > 0, one.role != "development"))

    @property
    def adjustment(self) -> str:
        """What makes a test differ from the ECB's formula on the printed counts."""
        applies = {"id", "weight"} & self.results.config.keys()
        return "Unlike the ECB's formula, it allows for any sampling weights and repeated borrowers." if applies else ""

    def result(self, check: str) -> CheckResult | None:
        return next((one for one in self.results.checks if (one.id, one.sample) == (check, self.sample.name)), None)

    def values(self, check: str) -> dict[str, Cell]:
        return result.values if (result := self.result(check)) else {}

    def rows(self, check: str, table: str) -> list[dict[str, Cell]]:
        return result.tables.get(table, []) if (result := self.result(check)) else []

    def whole_table(self, check: str, table: str) -> Iterator[Exhibit]:
        layouts = result.layouts if (result := self.result(check)) else []
        for layout in layouts:
            if layout.name == table:
                yield Exhibit(layout.title, layout.columns, self.rows(check, table), layout.note)

    def note(self, check: str, table: str) -> str:
        """That on what is joined or withheld, if anything is."""
        note = next((exhibit.note for exhibit in self.whole_table(check, table)), "")
        return " ".join(sentences(note)[-2:]) if "privacy: 1" in note else ""


def _exhibit(title: str, heads: Heads, rows: Sequence[Row], note: str = "") -> Iterator[Exhibit]:
    """With the columns that have any figure, if there are such."""
    filled = [key for key in heads if any(row.get(key) is not None for row in rows)]
    if filled:
        columns = [Column(key=key, title=heads[key][0], style=heads[key][1]) for key in filled]
        yield Exhibit(title, columns, rows, note.strip())


def _portfolio(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {
        "name": ("Sample", "text"),
        "period": ("Period", "text"),
        "observations": ("Observations", "count"),
        "events": ("Defaults", "count"),
        "exposure": ("Exposure", "count"),
    }
    row = reported.sample.model_dump() | {"period": reported.sample.observed_period or None}
    note = "Every table of this annex covers that whole period. The ECB asks for a single year."
    return _exhibit("The sample tested", heads, [row], note)


def _exclusions(reported: Reported) -> Iterator[Exhibit]:
    yield from reported.whole_table("data_quality", "waterfall")
    yield from reported.whole_table("exclusions", "exclusions")


def _overrides(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {
        "overridden": ("Overridden", "count"),
        "upgraded": ("Upgraded", "count"),
        "downgraded": ("Downgraded", "count"),
        "rate": ("Share of ratings", "percent"),
    }
    return _exhibit("Overrides", heads, [reported.values("rating_overrides")])


def _jeffreys(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {
        "grade": ("Grade", "text"),
        "mean_pd": ("PD", "percent"),
        "n": ("Count", "count"),
        "events": ("Defaults", "count"),
        "jeffreys_p": ("Jeffreys p", "p"),
        "exposure": ("Exposure", "count"),
    }
    exposures = {row["level"]: row["exposure"] for row in reported.rows("exposure", "grades")}
    rows = [row | {"exposure": exposures.get(row["grade"])} for row in reported.rows("grade_backtest", "grades")]
    whole = {key.removeprefix("portfolio_"): value for key, value in reported.values("grade_backtest").items()}
    rows += [whole | {"grade": "Portfolio", "exposure": reported.sample.exposure}] if rows else []
    note = f"A small p means that the PD is too low. {reported.adjustment}".strip()
    return _exhibit("Jeffreys test by grade", heads, rows, f"{note} {reported.note('grade_backtest', 'grades')}")


def _since_initial(measure: str, figures: Row, title: str) -> Iterator[Exhibit]:
    key = measure.lower()
    heads: Heads = {
        f"initial_{key}": (f"Initial {measure}", "decimal4"),
        key: (f"Current {measure}", "decimal4"),
        "auc_variance": ("Its variance", "number"),
        "ecb_s": ("S", "decimal2"),
        "ecb_p": ("p", "p"),
    }
    note = f"A small p means that the {measure} has fallen." if "ecb_p" in figures else "No initial figure is given."
    return _exhibit(title, heads, [figures], note)


def _auc(reported: Reported) -> Iterator[Exhibit]:
    return _since_initial("AUC", reported.values("grade_separation"), "AUC of the final grades")


def _migration(reported: Reported) -> Iterator[Exhibit]:
    yield from reported.whole_table("grade_migration", "migration")
    heads: Heads = {"upper_bandwidth": ("Upper", "decimal3"), "lower_bandwidth": ("Lower", "decimal3")}
    note = "The upper measures downgrades, and the lower upgrades."
    yield from _exhibit("Matrix weighted bandwidths", heads, [reported.values("grade_migration")], note)


def _migration_tests(reported: Reported) -> Iterator[Exhibit]:
    """Each as a matrix, as the migration is."""
    tests = reported.rows("grade_migration", "cells")
    if not tests:
        return
    (matrix,) = reported.whole_table("grade_migration", "migration")
    note = f"The test is whether a cell is fuller than its neighbour nearer the diagonal. {reported.adjustment}"
    shown: list[tuple[str, str, Style]] = [("z", "z-statistics", "decimal2"), ("p_value", "p-values", "p")]
    for key, name, style in shown:
        heads: Heads = {"previous": ("From", "text"), **{one.key: (one.title, style) for one in matrix.columns[2:]}}
        rows: dict[Cell, dict[str, Cell]] = {}
        for test in tests:
            rows.setdefault(test["previous"], {"previous": test["previous"]})[f"to {test['grade']}"] = test[key]
        yield from _exhibit(f"Stability of the migration matrix: {name}", heads, [*rows.values()], note * (key == "z"))


def _concentration(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {
        "development_index": ("Initial index", "decimal3"),
        "index": ("Current index", "decimal3"),
        "cv": ("Coefficient of variation", "decimal3"),
        "p_value": ("p for a rise", "p"),
        "by_exposure": ("Index by exposure", "decimal3"),
    }
    by_exposure = {"by_exposure": reported.values("exposure").get("concentration_index")}
    return _exhibit("Herfindahl index of the grades", heads, [reported.values("grade_concentration") | by_exposure])


def _t_test(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {
        "pool": ("Pool or band", "text"),
        "n": ("Count", "count"),
        "mean_predicted": ("Estimated", "percent"),
        "mean_actual": ("Realised", "percent"),
        "t": ("T", "decimal2"),
        "variance": ("Variance", "decimal4"),
        "p_understated": ("p", "p"),
    }
    whole = reported.values("mean_test")
    rows = [*reported.rows("pool_backtest", "pools"), whole | {"pool": "Portfolio"}] if whole else []
    note = f"A small p means that the estimate is too low. {reported.note('pool_backtest', 'pools')}"
    return _exhibit("t-test of realised against estimated", heads, rows, note)


def _gauc(reported: Reported) -> Iterator[Exhibit]:
    now, on_record = reported.values("gauc"), reported.values("initial_gauc")
    figures = {"gauc": now.get("gauc"), "auc_variance": now.get("variance"), **reported.values("gauc_change")}
    if on_record:
        figures |= {**on_record, "ecb_s": on_record["z"], "ecb_p": on_record["p_value"]}
    yield from _since_initial("gAUC", figures, "Generalised AUC")
    yield from reported.whole_table("gauc", "table")


def _psi(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {"sample": ("Sample", "text"), "basis": ("Over", "text"), "psi": ("PSI", "decimal3")}
    bases = {"grade_stability": "The pools", "psi": "Bins of the estimate"}
    rows = [
        {"sample": one.sample, "basis": bases[one.id], "psi": one.values["psi"]}
        for one in reported.results.checks
        if one.id in bases and "psi" in one.values
    ]
    note = "Each is against this review's baseline. The ECB compares the performing book at both ends of the period."
    return _exhibit("Population stability index", heads, rows, note)


def _open_workouts(reported: Reported) -> Iterator[Exhibit]:
    heads: Heads = {"open": ("Still open", "count"), "open_share": ("Share of defaults", "percent")}
    note = "The ECB also asks for their time in default, exposure, ELBE and risk-weighted amount."
    return _exhibit("Open workouts", heads, [reported.values("workouts")], note)


class Tool(NamedTuple):
    section: str
    name: str
    exhibits: Callable[[Reported], Iterator[Exhibit]] = lambda reported: iter(())
    needs: str = ""  # to have any

    @property
    def absence(self) -> str:
        return f"Not in this report: it needs {self.needs}" if self.needs else "Not in this report"


PORTFOLIO = Tool("2.4.3", "Portfolio information", _portfolio)
TOOLS = {
    "pd": [
        PORTFOLIO,
        Tool("2.5.2.1", "Rating process statistics", _exclusions),
        Tool("2.5.2.2", "Occurrence of overrides", _overrides, "the grades before overrides"),
        Tool("2.5.2.3", "Occurrence of technical defaults"),
        Tool("2.5.3.1", "Jeffreys test", _jeffreys, "grades with PDs and outcomes"),
        Tool("2.5.4.1", "Current against initial AUC", _auc, "grades with both outcomes"),
        Tool("2.5.5.1", "Customer migrations", _migration, "previous grades"),
        Tool("2.5.5.2", "Stability of the migration matrix", _migration_tests, "moves between grades"),
        Tool("2.5.5.3", "Concentration in rating grades", _concentration, "grades"),
    ],
    "lgd": [
        PORTFOLIO,
        Tool("2.6.2.1", "LGD back-testing by t-test", _t_test, "realised values"),
        Tool("2.6.3.1", "Current against initial gAUC", _gauc, "realised values in two pools or bands"),
        Tool("2.6.4.1", "Assignment process statistics, of the sample tested", _exclusions),
        Tool("2.6.4.2", "Application portfolio distribution, its PSI only", _psi, "a second sample or dates"),
        Tool("2.6.4.3", "Recovery processes not closed", _open_workouts, "the open workouts"),
        Tool("2.6.4.4", "Duration of closed recovery processes"),
    ],
    "ccf": [
        PORTFOLIO,
        Tool("2.9.2.1", "Assignment process statistics, back-testing portfolio", _exclusions),
        Tool("2.9.2.2", "Facilities covered by an EAD approach"),
        Tool("2.9.3.1", "CCF back-testing by t-test, without the quantiles", _t_test, "realised values"),
        Tool("2.9.3.2", "EAD back-testing"),
        Tool("2.9.4.1", "Current against initial gAUC", _gauc, "realised values in two pools or bands"),
        Tool("2.9.5.1", "Assignment process statistics, application portfolio"),
        Tool("2.9.5.2", "Application portfolio distribution, its PSI only", _psi, "a second sample or dates"),
        Tool("2.9.5.3", "EAD application portfolio"),
    ],
}


def ecb_annex(results: Results) -> list[tuple[Tool, list[Exhibit]]]:
    """Empty unless it is asked for. A rating system's is in the reports of its parts."""
    tools = TOOLS.get(results.model.type, []) if results.branding.annex and not results.parts else []
    return [(tool, list(tool.exhibits(Reported(results)))) for tool in tools]


def introduction(results: Results) -> str:
    which = f" They are of the sample {Reported(results).sample.name}." if len(results.samples) > 1 else ""
    if results.config.get("score", {}).get("best_estimate"):
        which += " They test the best estimate. The ECB asks for the final one, which needs a review of its own."
    return INTRODUCTION + which


def annex_section(manuscript: Manuscript) -> DocumentSection:
    index, tables = [], []
    for tool, exhibits in ecb_annex(manuscript.results):
        own = [
            numbered_table(manuscript, f"{one.title} ({tool.section})", one.columns, one.rows, one.note)
            for one in exhibits
        ]
        places = joined((table.label.reference for table in own), ", ") or (quiet(tool.absence),)
        index.append((row_name(tool.section), cell(tool.name), cell(*places)))
        tables += own
    columns = [GridColumn("Section", 11), GridColumn("The ECB's validation tool", 46), GridColumn("Where to find it")]
    opening = paragraph(introduction(manuscript.results), style="introduction")
    return manuscript.section("ecb", [opening, grid(columns, index), *tables])
