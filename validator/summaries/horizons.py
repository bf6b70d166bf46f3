"""How well each horizon's prediction ranks and forecasts, with what repeated borrowers add to its errors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from validator.batches.groupings import EVERYONE
from validator.batches.rows import WHOLE, Rows
from validator.batches.scale import score_scale
from validator.outcomes.kind import ErrorShares
from validator.outcomes.lifetime import HorizonView
from validator.outcomes.tally import Tally, TallyCollector, error_shares
from validator.stats.calibration import Brier, brier
from validator.stats.discrimination import Auc
from validator.stats.lifetime import censored_auc
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.design_effects import DesignEffects, Errors, errors_of
from validator.summaries.follow_up import follow_up, view_at
from validator.summaries.scores import score_tally
from validator.summaries.totals import sample_totals


@dataclass(frozen=True)
class HorizonFit:
    auc: Auc | None  # None where a class is absent
    brier: Brier
    bits: int  # the scores' precision
    effects: DesignEffects


@summary()
def horizon_fits(gathering: Gathering, sample: str) -> dict[int, HorizonFit]:
    """For each horizon that the sample reaches. It holds one horizon's tally at a time."""
    shortest = gathering.need(score_tally, sample)
    whole = gathering.need(follow_up, sample)[EVERYONE][WHOLE]
    effective_n = float(gathering.need(sample_totals, sample).counts.effective_n)
    repeats = has_repeats(gathering, sample)
    fits, shares = {}, {}
    for column, horizon in enumerate(gathering.config.horizons[: len(whole.predicted)]):
        view = view_at(gathering, sample, column)
        tally = _tally(gathering, sample, view) if column else shortest
        area = censored_auc(tally.runs, effective_n) if len(tally.events) and len(tally.others) else None
        scored = brier(tally.forecasts, whole.table.n, tally.events.total / whole.table.n)
        fits[horizon] = HorizonFit(area, scored, tally.bits, DesignEffects())
        if repeats:
            shares[horizon] = view, error_shares(tally)
        del tally
    for horizon, effects in _design_effects(gathering, sample, shares).items():
        area = fits[horizon].auc
        fits[horizon] = replace(fits[horizon], auc=area and area.inflated(effects.auc), effects=effects)
    return fits


def _tally(gathering: Gathering, sample: str, view: HorizonView) -> Tally:
    sampling = gathering.sampling
    collector = gathering.passes.run(lambda batch: TallyCollector.of(view(batch.rows), None, sampling), sample)
    return collector.whole(score_scale(gathering.config))


def _design_effects(
    gathering: Gathering, sample: str, shares: dict[int, tuple[HorizonView, Callable[[Rows], ErrorShares]]]
) -> dict[int, DesignEffects]:
    if not shares:
        return {}
    sampling = gathering.sampling

    def task(samples: dict[str, Rows]) -> dict[int, Errors]:
        errors = {}
        for horizon, (view, shares_of) in shares.items():
            if len(rows := view(samples[sample])):
                errors[horizon] = errors_of(rows, shares_of(rows), sampling)
        return errors

    merged = gathering.passes.run_by_borrower(task)
    return {horizon: DesignEffects.of(errors) for horizon, errors in merged.items()}
