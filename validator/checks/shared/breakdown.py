"""Discrimination and calibration level by level, as segments, periods and their grid are judged."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from validator.batches.groupings import Grouping
from validator.checks.base import Case, Result
from validator.checks.shared.chance import breach
from validator.checks.shared.level import LEVEL, Levels, direction, tolerance_note
from validator.checks.shared.ranking import rounding_note
from validator.checks.shared.yardsticks import Yardstick, yardstick
from validator.checks.statuses import RANK, broken, is_judged, worst
from validator.checks.tables import Values, column, series
from validator.config.thresholds import Band
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.results import Figure, Series, Status
from validator.stats.basics import holm, normal_above, two_sided
from validator.stats.breakdowns import MeanAuc, mean_auc
from validator.stats.cycle import Shocks, auc_at_rate
from validator.stats.diagnostics import Estimates
from validator.stats.discrimination import Auc
from validator.text import capital, interval, listing, plural, sentence, with_article

BREAKDOWN = {**LEVEL, "least_events": 10, "auc_tolerance": 0.05, "fail_auc_tolerance": 0.1}
STANDS_OUT = 0.01  # the significance at which a row counts as different from the others
STANDS_OUT_Z = 2.33  # the same, as a one-sided z
NARROW = 0.8  # a band of risk implies less than this share of the whole sample's Gini
MOST_DESCRIBED = 3
CHANCE = 0.5  # the AUC of a score that says nothing


@dataclass(frozen=True)
class Breakdown:
    """The groups, each judged on its ranking and on its level. A `row` is a group's place among them."""

    case: Case
    groups: Groups
    ranking: list[Status]
    short: list[bool]  # whether the AUC is clearly under the implied one
    level: Levels

    @property
    def stick(self) -> Yardstick:
        return yardstick(self.case)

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

    def implied_series(self, rows: list[int], **kind: Any) -> Series:
        return series(range(len(rows)), self.groups.implied_aucs[rows], label="Implied", **kind)

    def describe(self, row: int) -> str:
        """What is wrong with a row."""
        faults = []
        if broken(self.ranking[row]):
            faults.append(self.describe_ranking(row))
        if broken(self.level.statuses[row]):
            faults.append(self.describe_level(row))
        return ", and ".join(faults)

    def describe_ranking(self, row: int) -> str:
        measured = f"{with_article(self.stick.ranking)} of {self.aucs.value[row]:.3f}"
        measured += interval(self.aucs.low[row], self.aucs.high[row])
        if self.short[row]:
            return f"{measured} where its scores imply {self.groups.implied_aucs[row]:.3f}"
        return measured

    def describe_level(self, row: int) -> str:
        return self.stick.against_expected(self.groups.bands[[row]])

    def only_warning(self) -> "Breakdown":
        """With each failure turned to a warning, unless the policy is strict."""

        def softened(statuses: Sequence[Status]) -> list[Status]:
            return [self.case.judge(passed=False) if broken(status) else status for status in statuses]

        level = replace(self.level, statuses=softened(self.level.statuses))
        return replace(self, ranking=softened(self.ranking), level=level)

    def columns(self) -> list[Values]:
        return [
            column("n", "Count", self.groups.bands.n, "count"),
            *self.stick.columns(self.groups.bands, self.level),
            column("auc", capital(self.stick.ranking), self.aucs.value, "decimal3"),
            column("auc_low", "Lower", self.aucs.low, "decimal3"),
            column("auc_high", "Upper", self.aucs.high, "decimal3"),
            column("implied_auc", "Implied", self.groups.implied_aucs, "decimal3"),
            column("auc_status", "", self.ranking),
            column("level_status", "", self.level.statuses),
            column("status", "Status", self.statuses, "status"),
        ]

    def note(self, can_fail: bool = True) -> str:
        name = self.stick.ranking
        note = f"Lower and upper are the {name}'s 95% limits, "
        note += f"and implied is the {name} that the row's own scores should give."
        if "not_assessed" in self.ranking:
            least, counted = self.stick.least_to_rank
            note += f" {capital(name)} is not judged with fewer than {least:g} {counted}"
            note += ", nor shown where it would tell how a few rows rank."
        if any(map(is_judged, self.level.statuses)):
            note += f" {tolerance_note(self.case, 'row', can_fail)}"
        return note

    def gravest(self, statuses: Sequence[Status] = ()) -> list[int]:
        """The rows, failing ones first and then by size. `statuses` are those of one test, or else of both."""
        gravity = np.maximum([RANK[status] for status in statuses or self.statuses], RANK["pass"])
        return np.lexsort((-self.groups.bands.n, -gravity)).tolist()

    def off(self, statuses: Sequence[Status] = ()) -> list[int]:
        """The rows that break a rule, gravest first."""
        statuses = statuses or self.statuses
        return [row for row in self.gravest(statuses) if broken(statuses[row])]

    def result(self, noun: str, names: Sequence[str], more_notes: Sequence[str] = (), **parts: Any) -> Result:
        """`parts` are the tables, charts and concerns."""
        off = self.off()
        if off:
            brief = "; ".join(self._faults(noun, names))
            details = [f"{names[row]} has {self.describe(row)}" for row in off[:MOST_DESCRIBED]]
            lead_in = "the gravest are these" if len(off) > MOST_DESCRIBED else "in detail"
            summary = f"{sentence(brief)} {capital(lead_in)}: {'; '.join(details)}."
        else:
            brief = self._all_clear(noun)
            summary = sentence(brief + self._auc_range())
        bound = max((auc.rounding_bound for auc in self.groups.aucs if auc), default=0)
        return Result(
            worst(self.statuses),
            summary,
            brief=brief,
            figure=Figure(label=f"{capital(noun)}s off", value=len(off), style="count", threshold="0"),
            values={f"{noun}s": len(names), "off": len(off)},
            notes=[rounding_note(self.groups.bits, bound), self.stick.level_note(self.level), *more_notes],
            **parts,
        )

    @property
    def _judged(self) -> int:
        return sum(map(is_judged, self.statuses))

    def _all_clear(self, noun: str) -> str:
        if not self._judged:
            return f"no {noun} has enough data to be judged"
        if self._judged < len(self.statuses):
            return f"no rule is broken in the {self._judged:,} of {plural(len(self.statuses), noun)} that can be judged"
        return f"no rule is broken in {plural(self._judged, noun)}"

    def _faults(self, noun: str, names: Sequence[str]) -> Iterator[str]:
        """A clause for each kind of fault: 'PD understates defaults in 8 of 9 segments'."""
        rows_by_fault = {"the score ranks poorly": self.off(self.ranking)}
        for row in self.off(self.level.statuses):
            rows_by_fault.setdefault(direction(self.case, self.groups.bands.gap[row]), []).append(row)
        for fault, rows in rows_by_fault.items():
            if len(rows) > 2:
                yield f"{fault} in {len(rows):,} of {plural(self._judged, noun)}"
            elif rows:
                yield f"{fault} for {listing(names[row] for row in sorted(rows))}"

    def _auc_range(self) -> str:
        judged = self.aucs.value[np.array(self.ranking) != "not_assessed"]
        if len(judged) < 2:
            return ""
        clause = f"; {self.stick.ranking} runs from {judged.min():.3f} to {judged.max():.3f}"
        if len(judged) < len(self.ranking):
            clause += f" in the {len(judged)} with enough {self.stick.least_to_rank[1]}"
        return clause

    def _mean_excess(self, rows: Sequence[int]) -> MeanAuc:
        """Of the AUC over the implied AUC."""
        return mean_auc([self.groups.aucs[row] for row in rows], less=self.groups.implied_aucs[list(rows)])

    def ranking_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        """Whether the fault is these rows' own, and not the weakness of the whole model."""
        if any(self.short[row] for row in rows):
            return True
        own = self._mean_excess(rows)
        rest = self._mean_excess([row for row in among if row not in rows])
        significant = normal_above(own.shortfall_z(rest)) < STANDS_OUT / len(among)
        material = rest.value - own.value >= self.case.limits["fail_auc_tolerance"]
        return significant and material

    def rest_ranks_well(self, rows: Collection[int], among: Sequence[int], before: float) -> bool:
        """Whether the other rows pass, and have kept the AUC `before` (NaN if there is none)."""
        rest = mean_auc([self.groups.aucs[row] for row in among if row not in rows])
        material_fall = 0.1 * (before - CHANCE)
        significant_fall = STANDS_OUT_Z * math.sqrt(rest.variance)
        fallen = before - rest.value > max(material_fall, significant_fall)
        return rest.value in self.stick.ranking_lines["pass"] and not fallen

    def level_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        """Whether these rows' gap differs clearly from that of the others."""
        gap, z = self.stick.gap_against_rest(self.groups.bands[list(among)], np.isin(among, rows))
        significant = two_sided(z) < STANDS_OUT / len(among)
        material = abs(gap) >= self.case.limits["tolerance"]
        return significant and material

    def misses_as_the_whole_does(self, row: int) -> bool:
        """Too many events in one place cannot account for too few overall."""
        return bool(self.groups.bands.gap[row] * self.case.sample.whole.gap.item() >= 0)

    def rest_is_level(self, among: Sequence[int]) -> bool:
        """Whether the rows not flagged, taken together, have the events expected of them."""
        rest = [row for row in among if not broken(self.level.statuses[row])]
        if not rest:
            return False
        return self.stick.levels(self.groups.bands[rest].joined()).statuses == ["pass"]


def need_groups_apart(case: Case, *groupings: Grouping) -> None:
    """One group of all the rows would repeat the whole sample's tests, and pass for a test of its parts."""
    if all(map(case.sample.published_levels.is_pooled_into_one, groupings)):
        if case.sample.remainders:
            raise Undefined("its groups would tell of the few rows by which this sample exceeds another")
        raise Undefined("its groups cannot be shown apart, as one borrower's value outweighs all the others")


def breakdown(case: Case, groups: Groups, shocks: Shocks | None = None, dated: bool = False) -> Breakdown:
    """`dated` groups each lie within one year."""
    if dated and shocks is not None and shocks.correlation.any():
        groups = _given_the_year(case, groups, shocks)
    ranking, short = _judge_ranking(case, groups)
    return Breakdown(case, groups, ranking, short, yardstick(case).levels(groups.bands, shocks, dated))


def _given_the_year(case: Case, groups: Groups, shocks: Shocks) -> Groups:
    """With a lower implied AUC in a bad year, when safer borrowers default too."""
    usual_rates = groups.bands.mean_probability * (1 + case.sample.whole.gap)
    lowered = auc_at_rate(groups.implied_aucs, usual_rates, groups.bands.rate, shocks.correlation)
    return replace(groups, implied_aucs=np.where(lowered < groups.implied_aucs, lowered, groups.implied_aucs))


def _judge_ranking(case: Case, groups: Groups) -> tuple[list[Status], list[bool]]:
    """Each row's status, and whether it is short of its implied AUC."""
    stick = yardstick(case)
    lines = stick.ranking_lines
    least_events = stick.least_to_rank[0] - 1e-9  # weighted counts are inexact
    judged = [auc if auc and auc.effective_events >= least_events else None for auc in groups.aucs]
    pairs = list(zip(judged, groups.implied_aucs.tolist(), strict=True))
    p_values = 2 * holm([auc.p_below(implied) if auc else np.nan for auc, implied in pairs])  # as for two sides
    statuses: list[Status] = ["not_assessed"] * len(pairs)
    shortfalls = groups.implied_aucs - [auc.value if auc else np.nan for auc in judged]
    short, far_short = (flags.tolist() for flags in breach(case, shortfalls, p_values, "auc_tolerance"))
    for row, (auc, implied) in enumerate(pairs):
        if auc is None:
            continue
        passed = not short[row] and not _shares_weakness(case, lines, auc, implied)
        statuses[row] = case.judge(passed, failed=far_short[row] and auc.value not in lines["warn"])
    return statuses, short


def _shares_weakness(case: Case, lines: Mapping[str, Band], auc: Auc, implied: float) -> bool:
    """Where the whole sample is weak the implied AUC is too, and to match it earns no pass."""
    whole = case.sample.auc.value
    if whole in lines["pass"] or auc.value in lines["pass"]:
        return False
    narrow = whole in lines["warn"] and implied - CHANCE < NARROW * (whole - CHANCE)
    return not narrow


def development_auc(case: Case, groups: Groups | None = None) -> float:
    """The development AUC: within the levels of `groups` where given. NaN if there is none to compare with."""
    development = case.evidence.development
    if development is None or development is case.sample:
        return math.nan
    try:
        whole = development.auc.value
    except Undefined:
        return math.nan
    return mean_auc(groups.aucs).value if groups else whole
