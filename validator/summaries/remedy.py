"""The recalibration that mends the level of a sample and of each segment, and what it does to losses and capital."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, PERIOD, Grouping, SumsByLevel, with_everyone
from validator.batches.reshape import crossed, positions, weights_of
from validator.batches.rows import WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.config.model import Config
from validator.errors import Undefined
from validator.outcomes.tally import bands_by_label
from validator.stats.bands import Bands
from validator.stats.basics import expit, logit, ratio
from validator.stats.capital import ASSET_CLASSES, USUAL_MATURITY, risk_weights
from validator.stats.lifetime import effective_bands
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.breakdowns import grade_groups, period_groups, segment_groups
from validator.summaries.cells import CountedCells, size_groups, withheld_across
from validator.summaries.cycle import grade_years, year_places
from validator.summaries.exposure.amounts import expected_losses, exposure_amounts, owed
from validator.summaries.follow_up import follow_up
from validator.summaries.scores import design_effects, horizon_fits, score_tally

MOST_PASSES = 15
LAST_STEP = 0.002  # of log-odds. The error after a step is about its cube.


class Split(NamedTuple):
    """A way to divide the rows, at one of a lifetime PD's horizons."""

    grouping: Grouping
    horizon: int = 0


@dataclass(frozen=True)
class Remedies:
    """For each level of a split. The sums are the kind of outcome's own `LevelSums`."""

    levels: list[str]
    before: Any
    after: Any = None  # once the whole sample is recalibrated
    # For the whole sample and for segments: the shift in log-odds, or else the factor, that mends each level by itself.
    # It is NaN where none can, as with no events.
    changes: Any = None
    slopes: Any = None  # there, of the log-odds of the mean probability against the shift


Splits = dict[Split, Remedies]


@summary("deciding")
def remedies(gathering: Gathering, sample: str) -> Splits:
    if not gathering.need(score_tally, sample).scale.has_prediction:
        raise Undefined("the score is not a probability")
    if gathering.config.horizons:
        return _with_shifts(gathering, sample, _by_horizon(gathering, sample))
    splits = _in_one_window(gathering, sample)
    if gathering.config.model_type.is_continuous:
        return {split: _with_factors(own) for split, own in splits.items()}
    years = gathering.need(grade_years, sample) if gathering.config.calibration.through_the_cycle else None
    if not years or years.is_year.sum() < 2:
        return _with_shifts(gathering, sample, splits)
    names, weights = years.years, years.overall().weights
    mended = {split: own for split, own in splits.items() if _is_mended(split)}
    splits |= _in_the_long_run(gathering, sample, mended, names, weights)
    return _with_shifts(gathering, sample, splits, lambda rows: weights[0, year_places(rows, names).codes])


def _in_the_long_run(gathering: Gathering, sample: str, splits: Splits, years: list[str], weights: Floats) -> Splits:
    """A segment's years weigh as they do in the book's long-run average, so that a large bad year counts once."""
    scale, sampling = score_scale(gathering.config), gathering.sampling

    def task(batch: Batch) -> dict[Split, Bands]:
        rows, cells = batch.rows, {}
        year, p = year_places(rows, years), scale.probability_or(0, rows)
        for split, own in splits.items():
            level = Labels.numbered(positions(with_everyone(rows)[split.grouping], own.levels), len(own.levels) + 1)
            cells[split] = bands_by_label(rows, crossed(level, year), p, sampling)[: -len(years)]
        return cells

    long_run = {}
    for split, cells in gathering.passes.run(task, sample).items():
        own = splits[split]
        by_cell = np.tile(weights, (len(own.levels), 1))
        sums = cells.with_design_effect(1.0).weighted_rows(by_cell, own.before.design_effect)
        long_run[split] = replace(own, before=sums)
    return long_run


def _in_one_window(gathering: Gathering, sample: str) -> Splits:
    whole = gathering.need(score_tally, sample).bands().with_design_effect(gathering.need(design_effects, sample).level)
    groups = {Grouping("segment", name): own for name, own in gathering.need(segment_groups, sample).items()}
    others = {GRADE: gathering.need(grade_groups, sample), PERIOD: gathering.need(period_groups, sample)}
    splits = {Split(by): Remedies(list(own.levels), own.bands) for by, own in (groups | others).items() if own}
    return {Split(EVERYONE): Remedies([WHOLE], whole), **splits}


def _by_horizon(gathering: Gathering, sample: str) -> Splits:
    """Each horizon has the levels that reach it."""
    splits = {}
    for horizon, fit in gathering.need(horizon_fits, sample).items():
        for grouping, by_level in gathering.need(follow_up, sample).items():
            groups = {level: group for level, group in by_level.items() if horizon in group.predicted}
            rates = [group.banded.incidence(horizon) for group in groups.values()]
            effects = [fit.effects.of_level(grouping, level) for level in groups]
            predicted = np.array([group.predicted[horizon] for group in groups.values()])
            sizes = ratio([rate.effective_n for rate in rates], effects)
            sums = effective_bands(np.array([rate.value for rate in rates]), predicted, sizes)
            if groups:
                splits[Split(grouping, horizon)] = Remedies(list(groups), sums)
    return splits


def _with_factors(own: Remedies) -> Remedies:
    return replace(own, after=own.before.levelled(), changes=own.before.factor)


def _with_shifts(
    gathering: Gathering, sample: str, splits: Splits, year_weights: Callable[[Rows], Floats] | None = None
) -> Splits:
    """A pass for each step toward the shifts, of which there are mostly one or two, and one for what they leave."""
    config, scale, passes = gathering.config, score_scale(gathering.config), gathering.passes
    horizons = config.horizons
    levels = {split: own.levels for split, own in splits.items()}

    def shifted(shifts: Mapping[Split, Floats]) -> dict[Split, Bands]:
        """With a shift for each level, or one for all."""

        def task(batch: Batch) -> dict[Split, Floats]:
            rows, sums = batch.rows, {}
            for split, own in shifts.items():
                labels = with_everyone(rows)[split.grouping]
                places = positions(labels, levels[split]).astype(np.intp)
                p = scale.probability(_scores_at(rows, horizons, split.horizon))
                raised = p * _of_rows(np.exp(own), places)
                weights = rows.weight
                if year_weights and _is_mended(split):
                    weights = weights_of(rows) * year_weights(rows)
                sums[split] = _powers(raised / (1 - p + raised), weights, places, len(levels[split]))
            return sums

        summed = passes.run(task, sample) if shifts else {}
        return {split: splits[split].before.with_moments(*ratio(sums[1:], sums[0])) for split, sums in summed.items()}

    solved = dict(splits)
    shifts = {split: own.before.shift_step() for split, own in splits.items() if _is_mended(split)}
    for number in range(1, MOST_PASSES + 1):
        for split, sums in shifted(shifts).items():
            step = sums.shift_step(leap=4 / number)
            shifts[split] = shifts[split] + step
            is_far = np.abs(step) > LAST_STEP
            changes = np.where(is_far, np.nan, shifts[split])
            solved[split] = replace(splits[split], after=sums, changes=changes, slopes=sums.shift_slope)
            if not is_far.any():
                del shifts[split]
    of_whole = {split: solved[Split(EVERYONE, split.horizon)].changes for split in splits if split.grouping != EVERYONE}
    return solved | {split: replace(solved[split], after=sums) for split, sums in shifted(of_whole).items()}


def _is_mended(split: Split) -> bool:
    return split.grouping.role in ("whole", "segment")


def _scores_at(rows: Rows, horizons: list[int], horizon: int) -> Floats:
    assert rows.score is not None
    return rows.score if rows.term_structure is None else rows.term_structure[:, horizons.index(horizon)]


def _of_rows(by_level: Floats, places: np.ndarray) -> Floats:
    """A row of no listed level takes the last one's, and is then left out of the sums."""
    return by_level if len(by_level) == 1 else by_level.take(places, mode="clip")


def _powers(p: Floats, weights: Floats | None, places: np.ndarray, size: int) -> Floats:
    """For each level, the weighted sums of 1, p, p² and p³."""
    first = p if weights is None else p * weights
    second = first * p
    return np.array(
        [np.bincount(places, terms, size + 1)[:size] for terms in (weights, first, second, second * p)], float
    )


@dataclass(frozen=True)
class Cost(Sums):
    """As the model stands, and with each level mended by itself. NaN where there is no such figure."""

    expected_loss: Floats
    rwa: Floats
    expected_loss_recalibrated: Floats
    rwa_recalibrated: Floats


@summary("deciding")
def costs(gathering: Gathering, sample: str) -> dict[Grouping, SumsByLevel[str, Cost]]:
    """For the whole sample and each segment column, on the book at one date."""
    config, book = gathering.config, gathering.need(exposure_amounts, sample)
    splits = gathering.need(remedies, sample)
    horizons, dates = cost_horizons(config, splits), book.dates
    changes = {
        grouping: {horizon: _changes_by(splits, grouping, horizon) for horizon in horizons}
        for grouping, _ in filter(_is_mended, splits)
    }

    def task(batch: Batch) -> dict[Grouping, SumsByLevel[str, Cost]]:
        price = _pricing(batch.rows, config, horizons)
        before = price(dict.fromkeys(horizons, 1 if config.model_type.is_continuous else 0))
        answer = {}
        for grouping, by_horizon in changes.items():
            labels = with_everyone(batch.rows)[grouping]
            by_level = {at: [own.get(level, np.nan) for level in labels.levels] for at, own in by_horizon.items()}
            after = price({at: _of_rows(np.array(own), labels.codes) for at, own in by_level.items()})
            sums = Cost(*(labels.sums(amounts) / dates for amounts in (*before, *after)))
            answer[grouping] = SumsByLevel(labels.levels, sums)
        return answer

    exposures = {EVERYONE: {WHOLE: book.whole}, **book.breakdowns}
    summed = {}
    for grouping, own in gathering.passes.run(task, sample).items():
        own = own.where(np.array([level in exposures[grouping] for level in own]))
        summed[grouping] = own.renamed(str, sorted(own))
    no_exposure = {key: np.isnan([[exposures[key][level].exposure] for level in own]) for key, own in summed.items()}
    withheld = withheld_across(_losers(gathering, sample, summed), anyway=no_exposure)
    return {key: own.where(~withheld[key][:, 0] & (own.sums.expected_loss > 0)) for key, own in summed.items()}


def _losers(
    gathering: Gathering, sample: str, levels: Mapping[Grouping, Iterable[str]]
) -> dict[Grouping, CountedCells]:
    """Those behind each expected loss, which can be a few borrowers' though the exposure is not."""
    scale, columns = score_scale(gathering.config), list(levels)

    def losses(rows: Rows) -> Floats:
        return expected_losses(scale, rows) * (1 if rows.lgd is None else rows.lgd)

    def labels_of(rows: Rows) -> dict[Grouping, Labels]:
        return {grouping: with_everyone(rows)[grouping] for grouping in columns}

    sizes = size_groups(gathering, gathering.passes, sample, labels_of, amounts=[losses], sketched=True)
    return {key: CountedCells.of_amounts(gathering, sizes[key], own, 1) for key, own in levels.items()}


def cost_horizons(config: Config, splits: Splits) -> list[int]:
    """That of the expected loss, and then that of Basel's one-year PD, which a lifetime PD may lack."""
    assert config.target is not None
    tested = {split.horizon for split in splits}
    one_year = 365 if config.target.time_unit == "days" else config.target.year if config.horizons else 0
    return [max(tested), *({one_year} & tested)]


def _changes_by(splits: Splits, grouping: Grouping, horizon: int) -> dict[str, float]:
    """A level that does not reach the horizon keeps the change of the last that it does."""
    reached = [own for split, own in splits.items() if split.grouping == grouping and split.horizon <= horizon]
    return {level: change for own in reached for level, change in zip(own.levels, own.changes, strict=True)}


def _pricing(rows: Rows, config: Config, horizons: list[int]) -> Callable[[Mapping[int, Any]], tuple[Floats, Floats]]:
    """Gives each row's expected loss and risk-weighted assets, from the change to it at each horizon."""
    impact, scale = config.impact, score_scale(config)
    assert impact is not None
    lgd: Any = (impact.lgd or 1) if rows.lgd is None else rows.lgd
    at_stake = owed(rows) * lgd
    no_capital = np.full(len(rows), np.nan)
    if scale.is_estimate:
        return lambda factors: (at_stake * _scores_at(rows, [], 0) * factors[0], no_capital)

    log_odds = {at: logit(scale.probability(_scores_at(rows, config.horizons, at))) for at in set(horizons)}
    maturity: Any = impact.maturity if rows.maturity is None else np.nan_to_num(rows.maturity, nan=USUAL_MATURITY)
    classes: Any = rows.asset_class
    if impact.asset_class in ASSET_CLASSES:
        classes = list(ASSET_CLASSES).index(impact.asset_class)

    def price(shifts: Mapping[int, Any]) -> tuple[Floats, Floats]:
        of_loss, *of_capital = (log_odds[at] + shifts[at] for at in horizons)
        if not of_capital or classes is None:
            return at_stake * expit(of_loss), no_capital
        return at_stake * expit(of_loss), at_stake * risk_weights(of_capital[0], classes, maturity)

    return price
