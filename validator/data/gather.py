"""The order of the passes: what is gathered, and from what."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from validator.batches.reshape import class_sums, counts_of
from validator.batches.rows import Batch, Rows
from validator.config.model import Config
from validator.data import borrowers, features
from validator.data.contest import contest
from validator.data.design import design
from validator.data.evidence import Evidence, Sample
from validator.data.fitter import Fitter
from validator.data.groups import Groups, grid
from validator.data.refit import Refit, Scored, Scorer, refit
from validator.data.scale import FITTED, Scale
from validator.data.tally import Piles
from validator.engines.passes import Engine, Passes
from validator.errors import Undefined
from validator.threads import threaded


def gather(config: Config, engine: Engine) -> Evidence:
    sampling = config.weight is not None and config.weight.kind == "sampling"
    development = next((name for name, sample in config.samples.items() if sample.role == "development"), None)
    reference = development or next(iter(config.samples))
    if config.score is None:  # the model is fitted on the reference sample, whatever its role is called
        development = reference
    census = borrowers.census(engine, development, bool(config.target.trials)) if config.id else {}
    repeating = {name for name, counts in census.items() if counts.repeats}

    profile = features.profile(engine, reference, sampling) if config.features else {}
    fitted: Refit | str = "no regression was asked for"
    if config.features and config.regression.selection != "none":
        engine.progress("Fitting the regression")
        try:
            fitter = Fitter(engine, reference, design(profile), sampling, reference in repeating)
            fitted = refit(fitter, profile, config.regression)
        except Undefined as reason:
            fitted = str(reason)

    passes: Passes = engine
    scale, unscored = Scale(config.score) if config.score else FITTED, ""
    if config.score is None:
        unscored = fitted if isinstance(fitted, str) else fitted.failure
        if isinstance(fitted, Refit) and not unscored:
            passes = Scored(engine, Scorer(fitted.design, fitted.columns, fitted.fit.beta))

    samples = []
    for name in config.samples:
        engine.progress(f"Summarising {name}")
        sample = _survey(passes, name, name == development, scale, sampling, unscored)
        sample.census = census.get(name)
        if profile:
            sample.features = features.binned(engine, name, profile, sampling)
        samples.append(sample)
    evidence = Evidence(samples, next(sample for sample in samples if sample.name == reference), profile, fitted)

    scored = {sample.name: sample for sample in samples if not isinstance(sample.scores, str)}
    for name, sample in scored.items():
        if sample.segments and sample.periods and evidence.decides(sample):
            column, segments = next(iter(sample.segments.items()))
            sample.grid = grid(passes, name, column, (segments, sample.periods), scale, sampling)
        if config.challenger:
            sample.contest = contest(passes, name, [scale, *map(Scale, config.challenger)], sampling, name in repeating)
    if rankings := {name: sample.tally.ranking() for name, sample in scored.items() if name in repeating}:
        for name, effects in borrowers.effects(passes, rankings, sampling).items():
            _cluster(scored[name], effects)
    return evidence


def _survey(passes: Passes, name: str, development: bool, scale: Scale, sampling: bool, unscored: str) -> Sample:
    """The main pass: counts, and a tally for the whole sample and for each level of each breakdown."""

    def task(batch: Batch) -> dict[str, Any]:
        rows, piles = batch.rows, dict[Hashable, Piles]()
        if rows.score is not None:
            scores = counts_of(rows.score, rows, sampling)
            piles = {
                key: Piles.of(scores, rows.outcome, by)
                for key, by in {"all": None, **borrowers.groupings(rows)}.items()
            }
        if (unknown := batch.indeterminate) is not None and unknown.score is not None:
            piles["indeterminate"] = Piles.of(counts_of(unknown.score, unknown, sampling), unknown.outcome)
        return {
            "read": batch.rows_read,
            "excluded": {
                why: np.array([n, batch.excluded_weight.get(why, n)], float) for why, n in batch.excluded_rows.items()
            },
            "sums": class_sums(np.zeros(len(rows), np.uint8), 1, rows, sampling)[0],
            "drawn": np.array([np.count_nonzero(rows.outcome), len(rows)]) if sampling else None,
            "migration": _migration(rows, sampling),
            "piles": piles,
        }

    found = passes.run(task, name)

    def finish(key: Hashable) -> tuple[Hashable, Any]:
        piles = found["piles"].pop(key)
        return key, piles.whole(scale) if key in ("all", "indeterminate") else Groups.of(piles, scale)

    done = dict(threaded(finish, list(found["piles"])))
    excluded = {why: (int(n), float(weight)) for why, (n, weight) in sorted(found["excluded"].items()) if n}
    if not found["sums"].any():
        unscored, done = unscored or "no row can be scored", {}
    return Sample(
        name,
        development,
        found["read"],
        excluded,
        found["sums"],
        scores=unscored or done["all"],
        drawn=found["drawn"],
        indeterminate=done.get("indeterminate"),
        segments={key[1]: groups for key, groups in done.items() if isinstance(key, tuple)},
        periods=done.get("period"),
        grades=done.get("grade"),
        migration=found["migration"],
    )


def _migration(rows: Rows, sampling: bool) -> dict[tuple[str, str], np.ndarray]:
    before, now = rows.previous_grade, rows.grade
    if before is None or now is None:
        return {}
    width = len(now.levels)
    sums = class_sums(before.codes.astype(np.uint32) * width + now.codes, len(before.levels) * width, rows, sampling)
    return {(before.levels[k // width], now.levels[k % width]): sums[k] for k in np.flatnonzero(sums.any(axis=1))}


def _cluster(sample: Sample, effects: borrowers.Effects) -> None:
    sample.effects = effects
    sample.segments = {name: groups.clustered(effects, ("segment", name)) for name, groups in sample.segments.items()}
    sample.periods = sample.periods and sample.periods.clustered(effects, "period")
    sample.grades = sample.grades and sample.grades.clustered(effects, "grade")
    if sample.grid:  # a cell lies within one period, whose design effect it takes
        cells = sample.grid.cells.clustered(effects, "period", list(sample.grid.periods) * len(sample.grid.segments))
        sample.grid = replace(sample.grid, cells=cells)
