"""What the lines that differ have in common, from which the likely cause is named."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import take
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.models.given.evaluator import Mask, Mistake, is_blank
from validator.models.given.model import GivenModel, model_of
from validator.stats.basics import expit, logit
from validator.summaries.base import Gathering, summary
from validator.summaries.model.gaps import Extremes, gaps_of, grade_of, line_passes, only, score_gaps, size_line_groups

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
