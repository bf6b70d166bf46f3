"""How far the score's distribution has moved since development."""

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.shift import SHIFT, SHIFT_RULE, shift_status
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats
from validator.stats.stability import Divergence
from validator.summaries.regression import score_scale
from validator.summaries.score_drift import ScoreDrift, score_drift
from validator.text import plural


@check(
    "psi",
    "Population stability",
    area="stability",
    order=3,
    needs=["development"],
    scope="deciding",
    summaries=[score_drift],
    method="""Scores are binned at the development sample's deciles (type 7, right-closed, repeated cuts merged),
    indeterminate outcomes included. The index sums (a − e) × ln(a ÷ e) over the bins' shares. A bin that is empty in
    one sample is given half an observation. With no true shift, the index over (1 ÷ n + 1 ÷ m) is chi-square, which
    gives its chance level.""",
    rule=SHIFT_RULE + " Fail: it is beyond chance and not {warn}.",
    thresholds={**SHIFT, "warn": {"below": 0.25}},
    strict={"allow_chance": False},
    scale=(0, 5),
)
def psi(case: Case) -> Result:
    drift = case.sample[score_drift]
    shift = drift.index
    chance_limit = shift.chance_limit(case.limits["alpha"])
    action = "Find what changed in the population or the inputs, and confirm that the model holds for the new mix."
    return Result(
        shift_status(case, shift, shift.p_value),
        f"The score's PSI against {case.development.name} is {shift.value:.3f} over {plural(shift.bins, 'bin')}; "
        f"the rule asks for {case.limits['pass']}. "
        f"At these sample sizes, chance alone gives up to {chance_limit:.3f}.",
        brief=f"the score's PSI is {shift.value:.3f}",
        figure=_figure(case, shift),
        values={
            "psi": shift.value,
            "chance_limit": chance_limit,
            "p_value": shift.p_value,
            "bins": shift.bins,
            "empty_cells": shift.patched,
        },
        notes=[_empty_bins_note(shift)],
        tables=[_table(case, drift)],
        charts=[_chart(case, drift.development_counts, drift.counts)],
        concerns=[Concern(Cause.POPULATION, "The score distribution has shifted", action)],
    )


def _figure(case: Case, shift: Divergence) -> Figure:
    threshold = str(case.limits["pass"])
    if case.limits["allow_chance"]:
        threshold += ", or chance"
    return Figure(label="Score PSI", value=shift.value, threshold=threshold, headline=True)


def _empty_bins_note(shift: Divergence) -> str:
    if not shift.patched:
        return ""
    return f"Half an observation is put in {plural(shift.patched, 'empty bin')}, to keep the index finite."


def _table(case: Case, drift: ScoreDrift) -> Listing:
    scale = score_scale(case.config)
    before = drift.development_counts
    now = drift.counts
    occupied = before + now > 0
    bin_ends = scale.turn(np.where(np.abs(drift.edges) < 1e-300, 0, drift.edges))  # the edge just below 0 reads as 0
    return table(
        "bins",
        "Score distribution on development bins, safest first",
        column("bin", "Bin", np.cumsum(occupied)),
        column("edge", "Score up to" if scale.sign > 0 else "Score from", bin_ends, scale.style),
        column("development_n", case.development.name, before, "count"),
        column("development_share", "Share", before / before.sum(), "percent"),
        column("n", case.sample.name, now, "count"),
        column("share", "Share", now / now.sum(), "percent"),
        column("psi", "Contribution", drift.index.terms, "decimal4"),
        order=np.flatnonzero(occupied),
        note="Bins with few rows are shown together." if occupied.sum() < drift.index.bins else "",
    )


def _chart(case: Case, before: Floats, now: Floats) -> Chart:
    occupied = np.flatnonzero(before + now)
    positions = range(len(occupied))
    return Chart(
        name="psi",
        title="Share of observations in each development bin",
        x=Axis(label="Bin, safest first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=[str(position + 1) for position in positions],
        series=[
            series(positions, before[occupied] / before.sum(), label=case.development.name, kind="bars"),
            series(positions, now[occupied] / now.sum(), label=case.sample.name, kind="bars"),
        ],
    )
