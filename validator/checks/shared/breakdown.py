"""Discrimination and calibration level by level, as segments, periods and their grid are judged."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from validator.checks.base import Case, Result
from validator.checks.shared.level import LEVEL, LEVEL_RULE, RANK, Levels, against_expected, broken, levels, worst
from validator.checks.shared.ranking import rounding_note
from validator.checks.tables import Values, column, series
from validator.outcomes.groups import Groups
from validator.results import Figure, Guide, Series, Status
from validator.stats.bands import gap_against_rest
from validator.stats.basics import holm, normal_above, ratio, two_sided
from validator.stats.breakdowns import MeanAuc, mean_auc
from validator.stats.diagnostics import Estimates
from validator.stats.discrimination import Auc
from validator.text import capital, interval, listing, plural, sentence

BREAKDOWN = {**LEVEL, "least_events": 10}
BREAKDOWN_RULE = (
    "For each row, with Holm's adjustment across rows. "
    + LEVEL_RULE
    + """ A row with {least_events:g} {events} or more also warns when its AUC is under the AUC check's warn line or
    significantly under its pass line, and fails when its adjusted 95% interval lies wholly under the warn line."""
)
STANDS_OUT = 0.01  # the significance at which a row counts as different from the others
STANDS_OUT_Z = 2.33  # the same, as a one-sided z
ONE_TAIL = 0.025  # of a 95% interval
CHANCE = 0.5  # the AUC of a score that says nothing


@dataclass(frozen=True)
class Breakdown:
    """The groups, each judged on its ranking and on its level. A `row` is a group's place among them."""

    case: Case
    groups: Groups
    ranking: list[Status]
    level: Levels

    @cached_property
    def statuses(self) -> list[Status]:
        return [worst(pair) for pair in zip(self.ranking, self.level.statuses, strict=True)]

    @cached_property
    def aucs(self) -> Estimates:
        """NaN for a row that lacks a class."""
        unknown = (np.nan, np.nan, np.nan)
        value, low, high = np.array([(auc.value, *auc.interval) if auc else unknown for auc in self.groups.aucs]).T
        return Estimates(value, low, high)

    def auc_series(self, rows: list[int], **kind: Any) -> Series:
        return series(range(len(rows)), self.aucs.value[rows], self.aucs.low[rows], self.aucs.high[rows], **kind)

    def describe(self, row: int) -> str:
        """What is wrong with a row."""
        faults = []
        auc = self.groups.aucs[row]
        if auc and broken(self.ranking[row]):
            faults.append(f"an AUC of {auc.value:.3f}{interval(*auc.interval)}")
        if broken(self.level.statuses[row]):
            faults.append(against_expected(self.case, self.groups.bands[[row]]))
        return " and ".join(faults)

    def columns(self) -> list[Values]:
        bands = self.groups.bands
        has_probability = self.case.sample.tally.scale.has_probability
        blank = np.full(len(bands), np.nan)
        expected = bands.expected if has_probability else blank
        return [
            column("n", "Count", bands.n, "count"),
            column("events", capital(self.case.words.events), bands.events, "count"),
            column("expected", "Expected" if has_probability else "", expected, "decimal1"),
            column("rate", "" if has_probability else "Rate", bands.rate, "percent"),
            column("mean_pd", "", ratio(expected, bands.n)),
            column("gap", "Gap" if has_probability else "", bands.gap if has_probability else blank, "change"),
            column("p_value", "Adjusted p" if has_probability else "", self.level.p_values, "p"),
            column("auc", "AUC", self.aucs.value, "decimal3"),
            column("auc_low", "Lower", self.aucs.low, "decimal3"),
            column("auc_high", "Upper", self.aucs.high, "decimal3"),
            column("auc_status", "", self.ranking),
            column("level_status", "", self.level.statuses),
            column("note", "", map(self._absent_class, bands.events, bands.others)),
            column("status", "Status", self.statuses, "status"),
        ]

    def _absent_class(self, events: float, others: float) -> str:
        if not events:
            return f"no {self.case.words.events}"
        return "" if others else f"no {self.case.words.non_events}"

    def note(self) -> str:
        words = self.case.words
        note = "Lower and upper are the AUC's 95% limits."
        if "not_assessed" in self.ranking:
            note += f" AUC is not judged with fewer than {self.case.limits['least_events']:g} {words.events}"
            note += ", nor shown where it would tell how a few rows rank."
        return note

    def gravest(self) -> list[int]:
        """The rows, failing ones first and then by size."""
        gravity = [max(RANK[status], RANK["pass"]) for status in self.statuses]
        sizes = self.groups.bands.n
        return sorted(range(len(gravity)), key=lambda row: (-gravity[row], -sizes[row]))

    def off(self) -> list[int]:
        """The rows that break a rule, gravest first."""
        return [row for row in self.gravest() if broken(self.statuses[row])]

    def result(self, noun: str, names: Sequence[str], more_notes: Sequence[str] = (), **parts: Any) -> Result:
        """`parts` are the tables, charts and concerns."""
        off = self.off()
        brief = self._headline(noun, len(off))
        if off:
            faults = [f"{names[row]} has {self.describe(row)}" for row in off]
            summary = f"{brief}: {listing(faults, 4)}"
            brief += f": {listing([names[row] for row in off], 2)}"
        else:
            summary = brief + self._auc_range()
        bound = max((auc.rounding_bound for auc in self.groups.aucs if auc), default=0)
        return Result(
            worst(self.statuses),
            sentence(summary),
            brief=brief,
            figure=Figure(label=f"{capital(noun)}s off", value=len(off), style="count", threshold="0"),
            values={f"{noun}s": len(names), "off": len(off)},
            notes=[rounding_note(self.groups.bits, bound), *more_notes],
            **parts,
        )

    def _headline(self, noun: str, breaking: int) -> str:
        judged = sum(status != "not_assessed" for status in self.statuses)
        if not judged:
            return f"no {noun} has enough data to be judged"
        if not breaking:
            return f"no rule is broken in {plural(judged, noun)}"
        verb = "breaks" if breaking == 1 else "break"
        return f"{breaking} of {plural(judged, noun)} {verb} a rule"

    def _auc_range(self) -> str:
        judged = self.aucs.value[np.array(self.ranking) != "not_assessed"]
        if len(judged) < 2:
            return ""
        clause = f"; AUC runs from {judged.min():.3f} to {judged.max():.3f}"
        if len(judged) < len(self.ranking):
            clause += f" in the {len(judged)} with enough {self.case.words.events}"
        return clause

    def _mean_auc(self, rows: Iterable[int]) -> MeanAuc:
        return mean_auc(self.groups.aucs[row] for row in rows)

    def ranking_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        """Whether these rows rank clearly worse than the others, so that the fault is theirs and not the model's."""
        own = self._mean_auc(rows)
        rest = self._mean_auc(row for row in among if row not in rows)
        significant = normal_above(own.shortfall_z(rest)) < STANDS_OUT / len(among)
        material = own.value - CHANCE < 0.8 * (rest.value - CHANCE)
        return significant and material

    def rest_ranks_well(self, among: Sequence[int], before: float) -> bool:
        """Whether the rows not flagged pass, and have kept the AUC `before` (NaN if there is none)."""
        rest = self._mean_auc(row for row in among if not broken(self.ranking[row]))
        material_fall = 0.1 * (before - CHANCE)
        significant_fall = STANDS_OUT_Z * math.sqrt(rest.variance)
        fallen = before - rest.value > max(material_fall, significant_fall)
        return rest.value in self.case.limits_of("auc")["pass"] and not fallen

    def level_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        """Whether these rows' gap differs clearly from that of the others."""
        gap, z = gap_against_rest(self.groups.bands[list(among)], np.isin(among, rows))
        significant = two_sided(z) < STANDS_OUT / len(among)
        material = abs(gap) >= self.case.limits["tolerance"]
        return significant and material

    def rest_is_level(self, among: Sequence[int]) -> bool:
        """Whether the rows not flagged, taken together, have the events expected of them."""
        rest = [row for row in among if not broken(self.level.statuses[row])]
        if not rest:
            return False
        return levels(self.case, self.groups.bands[rest].joined()).statuses == ["pass"]


def breakdown(case: Case, groups: Groups) -> Breakdown:
    ranking = _judge_ranking(case, groups)
    if case.sample.tally.scale.has_probability:
        return Breakdown(case, groups, ranking, levels(case, groups.bands))
    blank = np.full(len(ranking), np.nan)
    return Breakdown(case, groups, ranking, Levels(blank, blank, blank, ["not_assessed"] * len(ranking)))


def _judge_ranking(case: Case, groups: Groups) -> list[Status]:
    lines = case.limits_of("auc")
    least_events = case.limits["least_events"] - 1e-9  # weighted counts are inexact
    judged = [auc if auc and auc.effective_events >= least_events else None for auc in groups.aucs]
    under_pass = _significantly_under(judged, lines["pass"].low or 0)
    under_warn = _significantly_under(judged, lines["warn"].low or 0)
    statuses: list[Status] = []
    for row, auc in enumerate(judged):
        if auc is None:
            statuses.append("not_assessed")
        else:
            passed = auc.value in lines["warn"] and not under_pass[row]
            statuses.append(case.judge(passed, failed=under_warn[row]))
    return statuses


def _significantly_under(aucs: Sequence[Auc | None], line: float) -> list[bool]:
    adjusted = holm([auc.p_below(line) if auc else np.nan for auc in aucs])
    return [p_value < ONE_TAIL for p_value in adjusted]


def auc_guides(case: Case) -> list[Guide]:
    limits = case.limits_of("auc")
    lines = {"Pass": limits["pass"].low, "Warn": limits["warn"].low}
    return [Guide(axis="y", value=line, label=label) for label, line in lines.items() if line]


def development_auc(case: Case, groups: Groups | None = None) -> float:
    """The development AUC: within the levels of `groups` where given. NaN if there is none to compare with."""
    development = case.evidence.development
    if development is None or development is case.sample or not all(development.effective_classes):
        return math.nan
    return mean_auc(groups.aucs).value if groups else development.auc.value
