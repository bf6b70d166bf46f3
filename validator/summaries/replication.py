"""The model's score against the data's, on every line of a sample, and the clues to why they differ."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from validator.batches.reshape import no_rows, take
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.engines.passes import Passes, passes_over
from validator.errors import Undefined
from validator.models.given.evaluator import Mask, Mistake, is_blank, level_codes
from validator.models.given.model import GivenModel, model_of
from validator.stats.basics import expit, logit
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import GroupSize, Key, LabelsOf, size_groups
from validator.summaries.cuts import grade_floors
from validator.summaries.scores import score_tally
from validator.summaries.totals import most_rows_in_population

# Single precision is inside it.
ARITHMETIC = {"probability": 1e-6, "percent": 1e-4, "log_odds": 1e-5, "points": 1e-3, "rank": 1e-5}
MOST_DECIMALS = 6
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Extremes:
    """The least and the greatest of some values. They add by widening."""

    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(float(np.nanmin(values, initial=np.inf)), float(np.nanmax(values, initial=-np.inf)))

    def __add__(self, other: Self) -> Self:
        return type(self)(min(self.low, other.low), max(self.high, other.high))


@dataclass(frozen=True)
class ScoreGaps:
    """Counts of lines, whatever their weights or outcomes."""

    tolerance: float
    compared: int  # scored on either side
    apart: int  # scored on both, and beyond the tolerance
    only_in_data: int
    only_by_model: int
    largest_gap: float

    @property
    def differing(self) -> int:
        return self.apart + self.only_in_data + self.only_by_model


@dataclass(frozen=True)
class UnknownValues:
    unscored: int  # lines that the model cannot score
    lines: Mapping[str, int]  # by input: those whose value fits no bin or level
    levels: Mapping[str, list[str]]  # by input: those of its unknown levels that are common enough to name
    taken: Mapping[str, Mask]  # by input: whether any line has each of the model's own levels


def line_passes(gathering: Gathering) -> Passes:
    """Passes in which a batch's rows are all its lines."""

    def every_line(batch: Batch) -> Rows:
        """A batch of a panel's cohort has none, as its lines stay in the batches that they were read in."""
        return no_rows(batch.rows) if batch.every_line is None else batch.every_line

    return passes_over(gathering.unscored, every_line)


def size_line_groups(gathering: Gathering, sample: str, labels_of: LabelsOf[Key]) -> dict[Key, dict[str, GroupSize]]:
    most_rows = most_rows_in_population(gathering, sample)
    return size_groups(gathering, line_passes(gathering), sample, labels_of, most_rows, alone=True)


def gaps_of(lines: Rows) -> Floats:
    """The data's risk less the model's. NaN where either is missing."""
    assert lines.score is not None and lines.model_score is not None
    return lines.score - lines.model_score


@summary()
def score_gaps(gathering: Gathering, sample: str) -> ScoreGaps:
    model = model_of(gathering.config)
    if model.gives_the_score:
        raise Undefined("the data has no score to compare with")
    tolerance = gathering.config.model.tolerance
    if tolerance is None:
        tolerance = _tolerance(model, _last_digit(gathering, sample))

    def task(batch: Batch) -> dict:
        lines = batch.rows
        assert lines.score is not None and lines.model_score is not None
        in_data, by_model = ~np.isnan(lines.score), ~np.isnan(lines.model_score)
        gaps = np.abs(gaps_of(lines))
        masks = {
            "compared": in_data | by_model,
            "apart": gaps > tolerance,
            "only_in_data": in_data & ~by_model,
            "only_by_model": by_model & ~in_data,
        }
        return {"counts": _counts(masks), "gaps": Extremes.of(gaps)}

    merged = line_passes(gathering).run(task, sample)
    largest = float(f"{round(max(merged['gaps'].high, 0), 12):.2g}")
    return ScoreGaps(tolerance, largest_gap=largest, **merged["counts"])


def _counts(masks: Mapping[str, Mask]) -> dict[str, int]:
    return {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}


def _last_digit(gathering: Gathering, sample: str) -> float:
    """What the last digit that nearly all the scores are written to is worth, or 0 if they are not rounded."""

    def task(batch: Batch) -> np.ndarray:
        assert batch.rows.score is not None
        scores = batch.rows.score[~np.isnan(batch.rows.score)]
        slack = 1e-7 * np.abs(scores)  # as single precision stores them
        rounded = (np.abs(scores.round(places) - scores) <= slack for places in range(MOST_DECIMALS + 1))
        return np.array([*map(np.count_nonzero, rounded), len(scores)])

    *rounded, scored = line_passes(gathering).run(task, sample)
    # A share that is only ever 0 or 1 is a predicted class, and no rounded probability.
    fewest = int(model_of(gathering.config).scale.score.kind == "probability")
    places = (places for places in range(fewest, MOST_DECIMALS + 1) if rounded[places] >= NEARLY_ALL * scored)
    return 10.0 ** -next(places, np.inf)


def _tolerance(model: GivenModel, score_digit: float) -> float:
    """Half the score's last digit, and as much for each line of a card whose points were rounded after scoring."""
    tolerance = ARITHMETIC[model.scale.score.kind] + score_digit / 2
    card = model.card
    if card and (card.rounded_on_export or (model.scale.score.kind == "points" and score_digit < card.digit)):
        # Around even odds, where a point moves a probability most.
        middle = model.own_scale.turn(model.own_scale.risk_at(0.5)) if model.own_scale.has_probability else 0
        rounding = (len(card.characteristics) + bool(card.base)) * card.digit / 2
        tolerance += float(np.ptp(model.as_risks(middle + np.array([0, rounding]))))
    return tolerance


@summary()
def unknown_values(gathering: Gathering, sample: str) -> UnknownValues:
    evaluator = model_of(gathering.config).evaluator

    def task(batch: Batch) -> dict:
        assert batch.rows.model_score is not None
        unscored = int(np.isnan(batch.rows.model_score).sum())
        inputs = batch.rows.inputs
        taken = {
            one.name: np.isin(range(len(one.levels)), level_codes(inputs[one.name], one.levels))
            for one in evaluator.inputs
            if one.levels
        }
        return {"unscored": unscored, "lines": _counts(evaluator.unknown(inputs)), "taken": taken}

    merged = line_passes(gathering).run(task, sample)
    lines = {name: count for name, count in Counter(merged["lines"]).most_common() if count}

    def unknown_levels(rows: Rows) -> dict[str, Labels]:
        unknown = evaluator.unknown(rows.inputs)
        columns = {name: rows.inputs[name] for name in lines}
        return {name: only(held, unknown[name]) for name, held in columns.items() if isinstance(held, Labels)}

    sizes = size_line_groups(gathering, sample, unknown_levels) if lines else {}
    levels = {
        name: sorted(level for level, size in sized.items() if level not in ("", MISSING) and size.may_be_named)
        for name, sized in sizes.items()
    }
    return UnknownValues(merged["unscored"], lines, levels, merged["taken"])


def only(labels: Labels, keep: Mask) -> Labels:
    """The other rows share the empty label, which no cell has."""
    return Labels(np.where(keep, labels.codes.astype(np.uint32), len(labels.levels)), (*labels.levels, ""))


def grade_of(gathering: Gathering, sample: str) -> Callable[[Floats], np.ndarray] | None:
    """From risks to the grades' numbers, where the grades are bands of the score."""
    floors: list[float] = []
    with suppress(Undefined):
        floors = grade_floors(gathering, sample, gathering.need(score_tally, sample).pooled)
    # A floor is a row's own score, which the model gives that row only to within rounding.
    edges = np.array(floors) - ARITHMETIC[model_of(gathering.config).scale.score.kind]
    return (lambda risks: np.searchsorted(edges, risks, side="right")) if floors else None


# Groups of lines that are no bin or level.
ANY_MISSING = "any input missing"
ON_AN_EDGE = "on an edge"
NEAR_AN_EDGE = "near an edge"


@dataclass(frozen=True)
class Pocket:
    """A group of lines, such as one bin, that holds some of those that are apart."""

    input: str  # empty for a group over all the inputs
    level: str  # or one of the groups above
    lines: int
    apart: int


@dataclass(frozen=True)
class GapClues:
    """Of the lines that both sides score, and that are apart."""

    reproduced: Mapping[Mistake, int]  # how many of them each usual mistake would give
    shift: float | None  # the one amount by which all differ: in log-odds for a probability, else in the score's units
    factor: float | None  # the one multiple of the model's probability that all of them are
    shared_score: float | None  # the one score that the data gives them all
    pockets: list[Pocket]
    pockets_tried: int


@summary()
def gap_clues(gathering: Gathering, sample: str) -> GapClues:
    """Raises Undefined where so few lines are apart that a cause would tell of them."""
    gaps = gathering.need(score_gaps, sample)
    model, tolerance = model_of(gathering.config), gaps.tolerance
    if not gaps.apart:
        raise Undefined("no line is apart")

    def groups(lines: Rows) -> dict[tuple[str, str, bool], Labels]:
        apart = np.abs(gaps_of(lines)) > tolerance
        found = {("", "", True): _flagged("", apart)}
        for key, labels in _groups(model, lines):
            found[*key, False] = labels
            found[*key, True] = only(labels, apart)
        return found

    sizes = size_line_groups(gathering, sample, groups)
    if not sizes.pop(("", "", True))["yes"].may_be_named:
        raise Undefined("too few lines are apart")
    pockets = [
        Pocket(name, group or level, int(sizes[name, group, False][level].weight), int(size.weight))
        for (name, group, apart), sized in sizes.items()
        for level, size in sorted(sized.items())
        if apart and level and size.may_be_named
    ]
    tried = sum(len(sized) for (*_, apart), sized in sizes.items() if not apart)

    def task(batch: Batch) -> dict | None:
        lines = take(batch.rows, np.abs(gaps_of(batch.rows)) > tolerance)
        return _measure(model, lines, tolerance) if len(lines) else None

    merged = line_passes(gathering).run(task, sample)
    assert merged is not None
    scores = merged["scores"]
    return GapClues(
        reproduced=merged["reproduced"],
        shift=_common(merged["least shift"], merged["most shift"]),
        factor=_common(merged["least factor"], merged["most factor"]) if model.scale.is_share else None,
        shared_score=scores.low if scores.low == scores.high else None,
        pockets=pockets,
        pockets_tried=tried,
    )


def _flagged(other: str, flags: Mask, name: str = "yes") -> Labels:
    return Labels(flags.view(np.uint8), (other, name))


def _groups(model: GivenModel, lines: Rows) -> Iterator[tuple[tuple[str, str], Labels]]:
    """Each way to divide the lines, by its input or else by its own name."""
    card = model.card
    blanks = [is_blank(column) for column in lines.inputs.values()]
    for (name, column), blank in zip(lines.inputs.items(), blanks, strict=True):
        if card:
            yield (name, ""), card.characteristics[name].labels(column)
        else:
            yield (name, ""), column if isinstance(column, Labels) else _flagged("", blank, MISSING)
    yield ("", ANY_MISSING), _flagged("", np.logical_or.reduce(blanks))
    if card:
        for group in (ON_AN_EDGE, NEAR_AN_EDGE):
            near_any = np.zeros(len(lines), bool)
            for name, column in lines.inputs.items():
                if not isinstance(column, Labels):
                    near = card.characteristics[name].near_an_edge(column, exactly=group == ON_AN_EDGE)
                    near_any |= near
                    yield (name, group), _flagged("", near)
            yield ("", group), _flagged("", near_any)


def _measure(model: GivenModel, lines: Rows, tolerance: float) -> dict:
    """Each line allows a range of shifts and of factors, as its score is known only to within the tolerance."""
    scale = model.scale
    assert lines.score is not None and lines.model_score is not None
    scores, own = scale.turn(lines.score), scale.turn(lines.model_score)  # as the data holds them
    candidates = [(mistake, scale.turn(risks)) for mistake, risks in model.mistaken_risks(lines.inputs)]
    candidates += _mistakes_of_units(model, own)
    measured: dict = {
        "reproduced": {mistake: int((np.abs(scores - wrong) <= tolerance).sum()) for mistake, wrong in candidates},
        "scores": Extremes.of(scores),
    }
    ceiling = scale.score.ceiling
    for end, score in (("least", scores - tolerance), ("most", scores + tolerance)):
        shifts = logit(score / ceiling) - logit(own / ceiling) if ceiling else score - own
        measured[f"{end} shift"] = Extremes.of(shifts)
        measured[f"{end} factor"] = Extremes.of(score / np.maximum(own, 1e-300))
    return measured


def _mistakes_of_units(model: GivenModel, own: Floats) -> Iterator[tuple[Mistake, Floats]]:
    ceiling = model.scale.score.ceiling
    if ceiling:
        habit = "gives one minus the model's probability, which is that of the other class"
        yield (
            Mistake(habit, "model.higher to safer" if model.own_scale.score.kind == "probability" else ""),
            ceiling - own,
        )
        mistake = Mistake("applies the logistic function to the model's output, as if it were a margin")
        yield mistake, ceiling * expit(own)
        mistake = Mistake("gives the probability in other units than score.kind says")
        yield mistake, own / 100 if ceiling == 100 else own * 100
    elif model.scale.score.kind == "log_odds":
        yield Mistake("gives the probability, and not the margin that score.kind says"), expit(own)
    if not ceiling:
        yield Mistake("gives the model's score with its sign reversed"), -own


def _common(least: Extremes, most: Extremes) -> float | None:
    """A value inside every line's range, if there is one."""
    return (least.high + most.low) / 2 if least.high <= most.low else None


@summary()
def changed_decisions(gathering: Gathering, sample: str) -> dict[str, int]:
    """How many of the lines that are apart would get another "grade", or fall on the other side of a "cut-off"."""
    gaps = gathering.need(score_gaps, sample)
    if not gaps.apart:
        return {}
    bands = {"grade": grade_of(gathering, sample)}
    given = [cutoff for cutoff in gathering.config.cutoffs if isinstance(cutoff, float)]
    cutoffs = np.sort(model_of(gathering.config).scale.turn(given))
    bands["cut-off"] = (lambda risks: np.searchsorted(cutoffs, risks, side="right")) if given else None

    def task(batch: Batch) -> dict[str, int]:
        apart = np.abs(gaps_of(batch.rows)) > gaps.tolerance
        assert batch.rows.score is not None and batch.rows.model_score is not None
        in_data, by_model = batch.rows.score[apart], batch.rows.model_score[apart]
        return {name: int((band(in_data) != band(by_model)).sum()) for name, band in bands.items() if band}

    return line_passes(gathering).run(task, sample)
