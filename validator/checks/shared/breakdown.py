"""Discrimination and calibration level by level, as segments, periods and their grid are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from validator.checks.base import Case, Result
from validator.checks.shared.level import LEVEL, LEVEL_RULE, RANK, Levels, against_expected, broken, levels, worst
from validator.checks.shared.ranking import rounding_note
from validator.checks.tables import Values, column
from validator.outcomes.groups import Groups
from validator.results import Figure, Guide, Status
from validator.stats.bands import gap_against_rest
from validator.stats.basics import Floats, holm, normal_above, ratio, two_sided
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


@dataclass(frozen=True)
class Breakdown:
    case: Case
    groups: Groups
    ranking: list[Status]
    level: Levels

    @cached_property
    def statuses(self) -> list[Status]:
        return [worst(pair) for pair in zip(self.ranking, self.level.statuses, strict=True)]

    def aucs(self) -> Floats:
        """Rows of AUC, lower limit and upper limit."""
        return np.array([(one.value, *one.interval) if one else (np.nan,) * 3 for one in self.groups.aucs]).T

    def describe(self, k: int) -> str:
        """What is wrong with a row."""
        auc, faults = self.groups.aucs[k], []
        if auc and broken(self.ranking[k]):
            faults.append(f"an AUC of {auc.value:.3f}{interval(*auc.interval)}")
        if broken(self.level.statuses[k]):
            faults.append(against_expected(self.case, self.groups.bands[[k]]))
        return " and ".join(faults)

    def columns(self) -> list[Values]:
        bands, w, (auc, low, high) = self.groups.bands, self.case.words, self.aucs()
        shown = self.case.sample.tally.scale.has_probability
        expected = bands.expected if shown else np.full(len(bands), np.nan)
        notes = [
            f"no {w.events}" if not d else f"no {w.non_events}" if not o else ""
            for d, o in zip(bands.events, bands.others, strict=True)
        ]
        return [
            column("n", "Count", bands.n, "count"),
            column("events", capital(w.events), bands.events, "count"),
            column("expected", "Expected" if shown else "", expected, "decimal1"),
            column("rate", "Rate" if not shown else "", bands.rate, "percent"),
            column("mean_pd", "", ratio(expected, bands.n)),
            column("gap", "Gap" if shown else "", bands.gap + 0 * expected, "change"),
            column("p_value", "Adjusted p" if shown else "", self.level.p_values, "p"),
            column("auc", "AUC", auc, "decimal3"),
            column("auc_low", "Lower", low, "decimal3"),
            column("auc_high", "Upper", high, "decimal3"),
            column("auc_status", "", self.ranking),
            column("level_status", "", self.level.statuses),
            column("note", "", notes),
            column("status", "Status", self.statuses, "status"),
        ]

    def note(self) -> str:
        least, w = self.case.limits["least_events"], self.case.words
        unjudged = (
            f" AUC is not judged with fewer than {least:g} {w.events}, "
            f"and does not exist with no {w.events} or no {w.non_events}."
        )
        return "Lower and upper are the AUC's 95% limits." + unjudged * ("not_assessed" in self.ranking)

    def gravest(self) -> list[int]:
        """The rows, failing ones first and then by size."""
        ranks = [max(RANK[status], RANK["pass"]) for status in self.statuses]
        return np.lexsort((-self.groups.bands.n, np.negative(ranks))).tolist()

    def off(self) -> list[int]:
        return [k for k in self.gravest() if broken(self.statuses[k])]

    def result(self, noun: str, names: Sequence[str], **parts: Any) -> Result:
        """`parts` are the tables, charts and concerns."""
        off = self.off()
        rows = plural(sum(status != "not_assessed" for status in self.statuses), noun)
        brief = summary = f"no rule is broken in {rows}"
        if off:
            counted = f"{len(off)} of {rows} {'breaks' if len(off) == 1 else 'break'} a rule"
            brief = f"{counted}: {listing((names[k] for k in off), 2)}"
            summary = f"{counted}: {listing((f'{names[k]} has {self.describe(k)}' for k in off), 4)}"
        elif worst(self.statuses) == "not_assessed":
            brief = summary = f"no {noun} has enough data to be judged"
        elif len(judged := self.aucs()[0][np.array(self.ranking) != "not_assessed"]) > 1:
            summary += f"; AUC runs from {judged.min():.3f} to {judged.max():.3f}"
            summary += f" in the {len(judged)} with enough {self.case.words.events}" if len(judged) < len(names) else ""
        bound = max((one.rounding_bound for one in self.groups.aucs if one), default=0)
        return Result(
            worst(self.statuses),
            sentence(summary),
            brief=brief,
            figure=Figure(label=f"{capital(noun)}s off", value=len(off), style="count", threshold="0"),
            values={f"{noun}s": len(names), "off": len(off)},
            notes=[rounding_note(self.groups.bits, bound)],
            **parts,
        )

    def ranking_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        """Whether these rows rank clearly worse than the others, so that the fault is theirs and not the model's."""
        (own, own_variance), (rest, variance) = (
            _mean_auc([self.groups.aucs[k] for k in part]) for part in (rows, _others(rows, among))
        )
        z = (rest - own) / math.sqrt(own_variance + variance or 1e-30)
        return normal_above(z) < STANDS_OUT / len(among) and own - 0.5 < 0.8 * (rest - 0.5)

    def rest_ranks_well(self, among: Sequence[int], before: float) -> bool:
        """Whether the rows not flagged pass, and have kept the AUC `before` (NaN if there is none)."""
        rest, variance = _mean_auc([self.groups.aucs[k] for k in among if not broken(self.ranking[k])])
        fallen = before - rest > max(0.1 * (before - 0.5), 2.33 * math.sqrt(variance))
        return rest in self.case.limits_of("auc")["pass"] and not fallen

    def level_stands_out(self, rows: Sequence[int], among: Sequence[int]) -> bool:
        gap, z = gap_against_rest(self.groups.bands[list(among)], np.isin(among, rows))
        return abs(gap) >= self.case.limits["tolerance"] and two_sided(z) < STANDS_OUT / len(among)

    def rest_is_level(self, among: Sequence[int]) -> bool:
        rest = [k for k in among if not broken(self.level.statuses[k])]
        return bool(rest) and levels(self.case, self.groups.bands[rest].joined()).statuses == ["pass"]


def _others(rows: Sequence[int], among: Sequence[int]) -> list[int]:
    return [k for k in among if k not in rows]


def _mean_auc(aucs: Sequence[Auc | None]) -> tuple[float, float]:
    """The mean weighted by events, and its variance."""
    known = np.array([(one.effective_events, one.value, one.variance) for one in aucs if one and one.variance >= 0])
    if not len(known):
        return math.nan, math.nan
    shares = known[:, 0] / known[:, 0].sum()
    return float(shares @ known[:, 1]), float(shares**2 @ known[:, 2])


def auc_guides(case: Case) -> list[Guide]:
    limits = case.limits_of("auc")
    return [
        Guide(axis="y", value=limits[band].low, label=capital(band)) for band in ("pass", "warn") if limits[band].low
    ]


def development_auc(case: Case, groups: Groups | None = None) -> float:
    """The development AUC: within the levels of `groups` where given. NaN if there is none to compare with."""
    before = case.evidence.development
    if before is None or before is case.sample or not all(before.effective_classes):
        return math.nan
    return _mean_auc(groups.aucs)[0] if groups else before.auc.value


def breakdown(case: Case, groups: Groups) -> Breakdown:
    lines, limits = case.limits_of("auc"), case.limits
    judged = [one if one and one.effective_events >= limits["least_events"] - 1e-9 else None for one in groups.aucs]
    under = {
        band: holm([one.p_below(lines[band].low or 0) if one else np.nan for one in judged])
        for band in ("pass", "warn")
    }
    ranking: list[Status] = [
        case.judge(one.value in lines["warn"] and not under["pass"][k] < 0.025, under["warn"][k] < 0.025)
        if one
        else "not_assessed"
        for k, one in enumerate(judged)
    ]
    if case.sample.tally.scale.has_probability:
        return Breakdown(case, groups, ranking, levels(case, groups.bands))
    nothing = np.full(len(ranking), np.nan)
    return Breakdown(case, groups, ranking, Levels(nothing, nothing, nothing, ["not_assessed"] * len(ranking)))
