"""How far the score's distribution has moved since development."""

import numpy as np

from validator.batches.values import sort_together
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.shift import SHIFT, SHIFT_RULE, shift_status
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats
from validator.stats.stability import Divergence, divergence
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally, scores_without_outcome
from validator.text import plural


@check(
    "psi",
    "Population stability",
    area="stability",
    order=3,
    needs=["development"],
    scope="deciding",
    summaries=[score_tally, scores_without_outcome],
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
    edges = case.in_development(_edges)
    before = _counts(case.development, edges)
    now = _counts(case.sample, edges)
    shift = divergence(before, now, (case.development.effective_n, case.sample.effective_n))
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
        tables=[_table(case, edges, before, now, shift)],
        charts=[_chart(case, before, now)],
        concerns=[Concern(Cause.POPULATION, "The score distribution has shifted", action)],
    )


def _edges(development: SampleSummaries) -> Floats:
    scores = development.tally.pooled
    if len(development.scores_without_outcome):
        scores = sort_together([scores, development.scores_without_outcome])
    edges = np.unique(scores.quantiles(10)[1:-1])
    if len(edges) == 1:  # one value holds nine tenths: it gets a bin of its own, so that a move either way shows
        just_below = np.nextafter(edges, -np.inf)
        return np.append(just_below, edges)
    return edges


def _counts(sample: SampleSummaries, edges: Floats) -> Floats:
    with_outcome = sample.tally.bands(edges, expected=False)
    without_outcome = sample.scores_without_outcome
    return with_outcome.n + without_outcome.between(without_outcome.cut_at(edges))


def _figure(case: Case, shift: Divergence) -> Figure:
    threshold = str(case.limits["pass"])
    if case.limits["allow_chance"]:
        threshold += ", or chance"
    return Figure(label="Score PSI", value=shift.value, threshold=threshold, headline=True)


def _empty_bins_note(shift: Divergence) -> str:
    if not shift.patched:
        return ""
    return f"Half an observation is put in {plural(shift.patched, 'empty bin')}, to keep the index finite."


def _table(case: Case, edges: Floats, before: Floats, now: Floats, shift: Divergence) -> Listing:
    scale = case.sample.tally.scale
    occupied = before + now > 0
    shown_edges = np.where(np.abs(edges) < 1e-300, 0, edges)  # the edge just below 0 reads as 0
    bin_ends = scale.turn(np.append(shown_edges, np.inf))
    return table(
        "bins",
        "Score distribution on development bins, safest first",
        column("bin", "Bin", np.cumsum(occupied)),
        column("edge", "Score up to" if scale.sign > 0 else "Score from", bin_ends, scale.style),
        column("development_n", case.development.name, before, "count"),
        column("development_share", "Share", before / before.sum(), "percent"),
        column("n", case.sample.name, now, "count"),
        column("share", "Share", now / now.sum(), "percent"),
        column("psi", "Contribution", shift.terms, "decimal4"),
        order=np.flatnonzero(occupied),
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
