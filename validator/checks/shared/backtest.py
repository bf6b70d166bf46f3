"""The back-test: outcomes against estimates in each part of a sample, or in the whole of it, judged by one rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.groupings import EVERYONE, GRADE, Grouping
from validator.batches.scale import score_scale
from validator.checks.base import Case
from validator.checks.rule import ADJUSTED_P, Measure, Rule, broken, fails, inconclusive, passes, warns, worst
from validator.checks.shared.cycle import correlation_of, loss_years, sample_shocks, shocks_of, years_spanned
from validator.checks.shared.level import DEVIATION_METHOD, PART_RULE, against_expected, through_the_cycle, with_gap
from validator.errors import Undefined
from validator.model_types import ModelType
from validator.outcomes.kind import Groups
from validator.outcomes.lifetime import horizons_in_words
from validator.results import GRAVITY, Status
from validator.stats.bands import Bands
from validator.stats.basics import Z90, Z95, Floats, holm
from validator.stats.cycle import Shocks, auc_at_rate
from validator.stats.logistic import Estimates
from validator.stats.sums import LevelTest
from validator.summaries.cycle import YearTable
from validator.text import interval, p_is, styled, with_article

SHORTFALL = Measure("shortfall", "{ranking} shortfall {}")
RANKING_RULE = Rule(
    [
        fails(SHORTFALL.at_least(0.1), ADJUSTED_P.under("fail_alpha")),
        warns(SHORTFALL.at_least(0.05), ADJUSTED_P.under("alpha")),
        passes(Measure("limit", "shortfall's 95% upper bound {}").under(0.1)),
        inconclusive(),
    ],
    name="Discrimination",
)
# Where the ranking is judged beside it. A lifetime PD's level has checks of its own, on life tables.
LEVEL_RULE = replace(PART_RULE, name="Calibration", only=lambda case: not case.config.horizons)
# A long-run average says nothing of one period.
PERIOD_RULE = replace(
    LEVEL_RULE,
    only=lambda case: LEVEL_RULE.only(case) and not through_the_cycle(case),
    reads=[*LEVEL_RULE.reads, "date.period"],
)
LEAST_TO_RANK = 10  # of the rarer class. With fewer, an AUC has no standard error to rely on.
PARTS_METHOD = f"{{level_test}} The p-values are Holm-adjusted across the table. {DEVIATION_METHOD}"
RANKING_METHOD = """The expected {ranking} applies the whole sample's outcomes by score to the group's own scores, and
    the shortfall is expected minus observed. So a group is not penalised for being homogeneous, or for a weakness of
    the whole model."""


class Part(NamedTuple):
    """What one row of a back-test is about. With no level, it is the whole sample."""

    level: str = ""
    column: str = ""  # of a segment or group
    period: str = ""  # of a cell of segment and period
    horizon: int = 0


@dataclass(frozen=True)
class Backtest:
    """A `row` is a place among the parts."""

    case: Case
    parts: Sequence[Part]
    sums: Any  # the kind of outcome's own `LevelSums`
    correlation: Floats  # of the one draw that stands for each part's years
    test: LevelTest
    p_values: Floats  # those that decide
    level: list[Status]
    terms: ModelType  # what the two means are called
    groups: Groups | None = None  # where the ranking is judged too
    ranking: Sequence[Status] = ()
    ranking_p: Sequence[float] = ()  # adjusted

    @cached_property
    def statuses(self) -> list[Status]:
        return list(map(worst, zip(self.level, self.ranking, strict=True))) if self.ranking else self.level

    @cached_property
    def limit(self) -> Floats:
        """The most that each gap can be, with 95% confidence."""
        return self.test.over_predicted(self.test.ceiling)

    @cached_property
    def aucs(self) -> Estimates:
        """NaN for a row that lacks a class."""
        assert self.groups is not None
        unknown = (np.nan, np.nan, np.nan)
        return Estimates(*np.array([(auc.value, *auc.interval) if auc else unknown for auc in self.groups.aucs]).T)

    def gravest(self, statuses: Sequence[Status] = ()) -> list[int]:
        """The rows, failing ones first and then by size. `statuses` are those of one test, or else of both."""
        gravity = [GRAVITY[status] if broken(status) else 0 for status in statuses or self.statuses]
        sizes = -self.test.events if self.parts[0].horizon else -self.sums.n
        return np.lexsort((sizes, np.negative(gravity))).tolist()

    def off(self, statuses: Sequence[Status] = ()) -> list[int]:
        """The rows that break a rule, gravest first."""
        statuses = statuses or self.statuses
        return [row for row in self.gravest(statuses) if broken(statuses[row])]

    def to_watch(self) -> list[int]:
        """The excesses that are neither proven nor ruled out, the clearest first."""
        is_unproven = (np.array(self.level) == "inconclusive") & (self.test.gap >= self.case.limits["tolerance"])
        return sorted(np.flatnonzero(is_unproven).tolist(), key=lambda row: self.test.p_value[row])

    def peers(self, row: int) -> list[int]:
        """The rows that divide the sample together with this one."""
        own = self.parts[row]
        return [
            peer for peer, part in enumerate(self.parts) if (part.column, part.horizon) == (own.column, own.horizon)
        ]

    def differs_from_the_whole(self, rows: Sequence[int]) -> bool:
        """Whether these rows together would still miss, the same way, once the whole sample's level was mended."""
        peers = self.peers(rows[0])
        levelled = self.sums[peers].levelled()[np.isin(peers, rows)].joined()
        test = levelled.level_test(self.case.sample.whole, np.zeros(1))
        gap = test.gap.item() * np.sign(self.test.gap[rows[0]])
        return gap >= self.case.limits["tolerance"] and test.p_value.item() * len(peers) < self.case.limits["alpha"]

    def describe(self, row: int) -> str:
        """What is wrong with a row, as the rest of "The segment has ..."."""
        faults = [self.describe_ranking(row)] if self.ranking and broken(self.ranking[row]) else []
        if broken(self.level[row]):
            faults.append(self.describe_level([row]))
        return ", and ".join(faults)

    def describe_ranking(self, row: int) -> str:
        assert self.groups is not None
        measured = f"{with_article(self.terms.ranking)} of {self.aucs.value[row]:.3f}"
        measured += interval(self.aucs.low[row], self.aucs.high[row])
        expected = f"{self.groups.implied_aucs[row]:.3f} expected from its score distribution"
        return f"{measured} against {expected} ({p_is(self.ranking_p[row])})"

    def describe_level(self, rows: Sequence[int], verb: str = "") -> str:
        """Of the rows together: '875 defaults against 665 expected (+32%)', or the same of two means."""
        case, terms = self.case, self.terms
        if terms.shows_counts:
            return against_expected(case, self.sums[rows])
        test = self.sums[rows].joined().level_test(case.sample.whole, np.zeros(1))
        observed, predicted = (styled(mean.item(), terms.style) for mean in (test.observed, test.predicted))
        if horizon := self.parts[rows[0]].horizon:
            observed += f" by {horizons_in_words(case.config, [horizon])}"
        name = case.in_words(terms.observed)
        opening = f"the {name} {verb}" if verb else f"{with_article(name)} of"
        means = f"{opening} {observed} against {with_article(case.in_words(terms.predicted))} of {predicted}"
        return with_gap(means, test.gap.item(), "relative deviation ")


def backtest(
    case: Case,
    rule: Rule,
    parts: Sequence[Part],
    sums: Any,
    shocks: Shocks | None = None,
    are_steps: bool = False,
    **figures: Any,
) -> Backtest:
    """Without their own `shocks`, the parts meet any cycle as the whole sample does. `figures` are for the rule.

    The whole sample has a row for each horizon, or for each step between them. Steps share their chance, and so do
    the parts at one horizon: more horizons must not soften a miss.
    """
    if case.type.shows_counts and not score_scale(case.config).has_prediction:
        sums = sums.expecting(np.nan)
    correlation = np.zeros(len(sums))
    if correlation_of(case):
        correlation = (shocks or sample_shocks(case)).as_one_draw(sums.mean_probability)
    test = sums.level_test(case.sample.whole if case.sample.has_outcomes else sums.joined(), correlation)
    if (years := loss_years(case)) and years_spanned(case) > 1 and rule.only(case):
        test = sums.test_over_years(case.sample.whole, years.sums.observed, years.sums.expected)
    is_whole = not (are_steps or any(part.level for part in parts))
    test, gap = _allowing_for_open_workouts(case, test, is_whole)
    families = np.array([0 if are_steps else part.horizon for part in parts])
    adjusted = np.empty(len(parts))
    for family in np.unique(families):
        adjusted[families == family] = holm(test.p_value[families == family])
    figures = {
        "gap": np.abs(gap),
        "p": adjusted,
        "plain_p": test.p_value,
        "whole_p": test.p_value if is_whole else np.nan,
        "step_p": adjusted if are_steps else np.nan,
        "excess": test.gap if is_whole else np.nan,
        "limit": test.over_predicted(test.ceiling),
        "events": test.events,
        "size": test.size,
        "cautious": test.gap < 0,
        "one_year": years_spanned(case) < 2,
        "immature": case.sample.is_immature,
        **figures,
    }
    level = _where_tested(rule.statuses(case, **figures), test.p_value)
    return Backtest(case, parts, sums, correlation, test, figures["p"], level, case.type)


def _allowing_for_open_workouts(case: Case, test: LevelTest, is_whole: bool) -> tuple[LevelTest, Floats]:
    """They may yet be lost in full. That raises the whole sample's limit, and takes from any gap on the safe side."""
    workouts = case.sample.workouts
    if not (workouts and workouts.open.any()):
        return test, test.gap
    share = workouts.open_share_of_used if is_whole else workouts.highest_share_of_used
    at_worst, ceiling = (mean + share * np.maximum(1 - mean, 0) for mean in (test.observed, test.ceiling))
    gap = np.where(test.gap < 0, np.fmin(test.over_predicted(at_worst), 0), test.gap)
    return replace(test, ceiling=ceiling) if is_whole else test, gap


def with_ranking(tested: Backtest, groups: Groups) -> Backtest:
    """Each row's AUC is judged too, and only against the one that its scores imply."""
    tested = replace(tested, groups=groups)
    pairs = zip(groups.aucs, groups.implied_aucs.tolist(), strict=True)
    p_values = [
        auc.p_below(line) if auc and auc.effective_events > LEAST_TO_RANK - 1e-9 else np.nan for auc, line in pairs
    ]
    shortfall = groups.implied_aucs - tested.aucs.value
    margin = np.nan_to_num(tested.aucs.value - tested.aucs.low) * Z90 / Z95
    adjusted = 2 * holm(p_values)
    statuses = RANKING_RULE.statuses(tested.case, shortfall=shortfall, p=adjusted, limit=shortfall + margin)
    return replace(tested, ranking=_where_tested(statuses, p_values), ranking_p=adjusted.tolist())


def _where_tested(statuses: Sequence[Status], p_values: ArrayLike) -> list[Status]:
    untested = np.isnan(p_values).tolist()
    return ["not_assessed" if is_untested else status for status, is_untested in zip(statuses, untested, strict=True)]


def within_years(case: Case, rule: Rule, parts: Sequence[Part], groups: Groups, shocks: Shocks) -> Backtest:
    """For parts that each lie within one year. A bad year lowers the implied AUC, as safer borrowers default too."""
    if shocks.correlation.any():
        usual_rates = groups.bands.mean_probability * (1 + case.sample.whole.gap)
        lowered = auc_at_rate(groups.implied_aucs, usual_rates, groups.bands.rate, shocks.correlation)
        groups = replace(groups, implied_aucs=np.where(lowered < groups.implied_aucs, lowered, groups.implied_aucs))
    return with_ranking(backtest(case, rule, parts, groups.bands, shocks.in_one_year()), groups)


def long_run_backtest(
    case: Case, rule: Rule, parts: Sequence[Part], table: YearTable, counted: Bands, **figures: Any
) -> Backtest:
    """Of the plain means of the yearly rates. `counted` has the table's levels over all years."""
    sums = table.cells.weighted_rows(table.weights, counted.design_effect)
    shocks = shocks_of(case, GRADE if parts[0].level else EVERYONE, table.levels, sums, table.weights)
    terms = case.type._replace(
        shows_counts=False, observed="long-run {event} rate", keys=("long_run_rate", "long_run_pd")
    )
    return replace(backtest(case, rule, parts, sums, shocks, **figures), terms=terms)


def need_groups_apart(case: Case, *groupings: Grouping) -> None:
    """One group of all the rows would repeat the whole sample's tests, and pass for a test of its parts."""
    if all(map(case.sample.published_levels.is_pooled_into_one, groupings)):
        if case.sample.gives_way_to:
            raise Undefined("its groups would disclose the few rows by which this sample differs from another")
        raise Undefined("its groups are suppressed, as one borrower dominates the sample")
