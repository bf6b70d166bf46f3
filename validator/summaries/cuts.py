"""The one grid of score cuts that all of a sample's curves, bands and cut-offs pass through.

Between any two of its cuts lie enough rows, so no chart or table less another shows fewer. The cuts follow the
ranks of all rows, never of the events, since a cut at each event would say which rows they are.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.batches.groupings import GRADE, Grouping
from validator.batches.rows import Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import NO_VALUES, WeightedValues
from validator.config.model import Config
from validator.config.score import share_of
from validator.engines.passes import Passes
from validator.errors import Undefined
from validator.outcomes.kinds import ScoreTally
from validator.outcomes.tally import Tally
from validator.stats.classification import cheapest_cutoff
from validator.stats.discrimination import effective_size, ks
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in, rows_of_enough_people
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.disclosure.sketches import gives_way_to
from validator.summaries.follow_up import measured_passes
from validator.summaries.levels import PublishedLevels, levels_in
from validator.summaries.scores import score_tally

CURVE_DEPTHS = np.linspace(0, 1, 81)[1:] ** 2  # shares from the riskiest down: closest where curves are steepest
MOST_MOVED = 0.01  # of the rows, for a cut-off still to stand for the config's
FEW_CUTS = 30  # with fewer, the grid may lack the deciles and bands that are judged
FEW_SCORES = 100  # with no more distinct scores, each is a cut


@dataclass(frozen=True)
class ScoreCuts:
    """Each cut is a risk, and flags the rows at or beyond it. The first flags them all."""

    risks: Floats  # ascending
    scores: WeightedValues

    @property
    def has_withheld(self) -> bool:
        return len(self.risks) < min(FEW_CUTS, self.scores.distinct())

    def passed(self, risks: Floats) -> Floats:
        """The weight that each risk leaves unflagged."""
        return self.scores.before(np.searchsorted(self.scores.values, risks))

    def nearest(self, risks: Floats) -> Floats:
        """For each risk, the cut that flags the most nearly the same rows."""
        distances = np.abs(self.passed(risks)[:, None] - self.passed(self.risks))
        return self.risks[distances.argmin(axis=1)]

    def places(self, risks: Floats) -> np.ndarray:
        """Of the cut that flags the same rows as each risk: one past the last where that is none."""
        return np.searchsorted(self.passed(self.risks), self.passed(risks))

    def allows(self, risk: float) -> bool:
        """Whether this risk flags just the rows that some cut does, or none."""
        return self.passed(np.array([risk])).item() in [*self.passed(self.risks), self.scores.total]

    def moved(self, risk: float) -> float:
        """The risk itself if it is allowed, and else the nearest cut."""
        return risk if self.allows(risk) else self.nearest(np.array([risk])).item()

    def passing(self, weight: float) -> float:
        """The cut that leaves most nearly this weight unflagged. It is infinite where that is all of it."""
        risks = np.append(self.risks, np.inf)
        return float(risks[np.abs(self.passed(risks) - weight).argmin()])

    def floors_near(self, floors: Floats) -> Floats:
        """The floors of bands, moved to the grid. Bands that would be too small are joined."""
        return np.union1d(self.risks[:1], self.nearest(floors))


@summary()
def score_cuts(gathering: Gathering, sample: str) -> ScoreCuts:
    tally = gathering.need(score_tally, sample)
    scores = tally.pooled
    levels = levels_in(gathering, sample)
    grades_first = sorted(levels.sizes, key=lambda grouping: grouping != GRADE)
    declining = gathering.config.fairness.cutoff if gathering.config.fairness else None
    wanted = [
        *(floor for grouping in grades_first for floor in band_floors(levels, grouping, scores)),  # which cannot move
        *gathering.kind.floors,
        *certainty_cuts(tally.scale),
        *given_cutoffs(gathering.config, tally.scale, scores),
        *([] if declining is None else [risk_of(declining, tally.scale, scores)]),
        *scores.floors_above(scores.quantiles(10)[1:-1]),
        *scores.decile_floors(),
        *(risk for risk in _best_cutoffs(gathering, tally) if _is_shared(gathering, sample, scores, risk)),
        *(scores.collapsed().values if scores.distinct() <= FEW_SCORES else scores.at_depths(CURVE_DEPTHS)),
    ]
    return choose_cuts(gathering, measured_passes(gathering), sample, scores, wanted, _own_scores)


def published_cutoff(gathering: Gathering, sample: str, given: float) -> float:
    cuts = gathering.need(score_cuts, sample)
    moved = cuts.moved(given)
    before, after = cuts.passed(np.array([given, moved])) / cuts.scores.total
    if abs(after - before) > MOST_MOVED and gathering.need(gives_way_to, sample)[sample]:
        raise Undefined("the cut-off would disclose the few rows by which this sample differs from another")
    return moved


def given_cutoffs(config: Config, scale: ScoreScale, scores: WeightedValues | None) -> list[float]:
    """The config's cut-offs as risks, or else even odds. One given as a share needs the sample's `scores`."""
    if config.cutoffs:
        known = [cutoff for cutoff in config.cutoffs if scores is not None or not isinstance(cutoff, str)]
        return [risk_of(cutoff, scale, NO_VALUES if scores is None else scores) for cutoff in known]
    return [scale.risk_at(0.5)] if scale.has_probability else []


def risk_of(cutoff: float | str, scale: ScoreScale, scores: WeightedValues) -> float:
    return _flagging(scores, share_of(cutoff)) if isinstance(cutoff, str) else float(scale.turn(cutoff))


def _flagging(scores: WeightedValues, share: float) -> float:
    """A round number that flags this share of the rows, with any that tie with the last of them."""
    rows = scores.total / scores.unit
    lowest = float(scores.ranked(np.array([np.round(rows - max(1, share * rows))]))[0])
    position = int(np.searchsorted(scores.values, lowest))
    if not position:
        return rounded_outward(lowest, up=False)
    return round_number_between(float(scores.values[position - 1]), lowest)


def certainty_cuts(scale: ScoreScale) -> list[float]:
    """The cuts that part probabilities of exactly 0, and of exactly 1, from the rest."""
    return [math.nextafter(scale.risk_at(0), math.inf), scale.risk_at(1)] if scale.is_share else []


def choose_cuts(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    scores: WeightedValues,
    wanted: Sequence[float],
    score_of: Callable[[Rows], Floats],
) -> ScoreCuts:
    """As many of the `wanted` cuts, most wanted first, as the rows allow. `score_of` gives the `scores` in a pass."""
    positions = np.searchsorted(scores.values, wanted)
    positions = positions[positions < len(scores)]
    starts = np.union1d([0], positions)  # of the cells between all the wanted cuts
    floors = scores.values[starts]

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {"score": Labels.numbered(np.searchsorted(floors[1:], score_of(rows), side="right"), len(floors))}

    counts = scores.between(np.r_[starts, len(scores)])
    cells = cells_in(gathering, passes, sample, cells_of, {"score": counts}, of_means=True)["score"]
    kept = starts[cells.cuts(np.searchsorted(starts, positions).tolist())]
    return ScoreCuts(np.array([_published(gathering, sample, scores, position) for position in kept]), scores)


def _own_scores(rows: Rows) -> Floats:
    assert rows.score is not None
    return rows.score


def _published(gathering: Gathering, sample: str, scores: WeightedValues, position: int) -> float:
    """A cut just before this position: its score if enough rows share that, and else a round number."""
    risk = float(scores.values[position])
    if _is_shared(gathering, sample, scores, risk):
        return risk
    if position == 0:
        return rounded_outward(risk, up=False)
    return round_number_between(float(scores.values[position - 1]), risk)


def _is_shared(gathering: Gathering, sample: str, scores: WeightedValues, risk: float) -> bool:
    """Whether this very score surely belongs to enough people to be printed."""
    tied = scores[np.searchsorted(scores.values, risk) : np.searchsorted(scores.values, risk, side="right")]
    rows = effective_size(tied.total, float(tied.between(np.array([0, len(tied)]), squared=True)[0]))
    return rows > rows_of_enough_people(gathering, most_rows_of_a_borrower(gathering, sample)) - 1


def _best_cutoffs(gathering: Gathering, tally: ScoreTally) -> list[float]:
    """Each is an event's own score."""
    if not (isinstance(tally, Tally) and len(tally.events) and len(tally.others)):
        return []
    best = [ks(tally.runs).score]
    if costs := gathering.config.costs:
        best.append(cheapest_cutoff(tally.runs, costs.false_negative, costs.false_positive))
    return [risk for risk in best if math.isfinite(risk)]


def grade_floors(gathering: Gathering, sample: str, scores: WeightedValues) -> list[float]:
    levels = levels_in(gathering, sample)
    return list(band_floors(levels, GRADE, scores)) if gathering.config.grade else []


def band_floors(levels: PublishedLevels, grouping: Grouping, scores: WeightedValues) -> Iterator[float]:
    """Where grades, stages or segments are bands of the score, their table cuts the rows at these risks."""
    sizes, pooling = levels.sizes[grouping], levels.poolings[grouping]
    means = {level: size.total_risk / size.weight for level, size in sizes.items()}
    weight = total_risk = 0.0
    for safer, riskier in pairwise(sorted(means, key=means.__getitem__)):
        weight += sizes[safer].weight
        total_risk += sizes[safer].total_risk
        if pooling.name(safer) == pooling.name(riskier):
            continue
        floor = float(scores.ranked(np.array([weight / scores.unit]))[0])
        is_between = means[safer] <= floor <= means[riskier] + 1e-9 * abs(floor)  # which spares most a long sum
        below = scores[: np.searchsorted(scores.values, floor)]
        if is_between and math.isclose(below.weighted_sum, total_risk, rel_tol=1e-9):  # only the lowest add up so
            yield floor


def round_number_between(below: float, above: float) -> float:
    """The number with the fewest digits that is over `below` and at most `above`.

    It cuts the rows where `above` does, and does not say what any row's value is.
    """
    if below < 0 <= above:
        return 0.0
    first = -math.floor(math.log10(max(abs(below), abs(above))))
    candidates = (round((below + above) / 2, places) for places in range(first, first + 17))
    return next((candidate for candidate in candidates if below < candidate <= above), above)


def rounded_outward(value: float, up: bool) -> float:
    """To two significant digits, for a figure that is near one row's own value."""
    if not value:
        return 0.0
    places = 1 - math.floor(math.log10(abs(value)))
    nearest = round(value, places)
    if nearest == value or (nearest > value) == up:
        return nearest
    return round(nearest + (1 if up else -1) * 10.0**-places, places)
