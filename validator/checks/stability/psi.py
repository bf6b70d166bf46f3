import numpy as np

from validator.batches.values import sort_together
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.shift import SHIFT, SHIFT_RULE, shift_status
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats
from validator.stats.stability import divergence
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally, scores_without_outcome
from validator.text import plural


def _counts(sample: SampleSummaries, edges: Floats) -> Floats:
    without_outcome = sample.scores_without_outcome
    return sample.tally.bands(edges, expected=False).n + without_outcome.between(without_outcome.cut_at(edges))


def _edges(development: SampleSummaries) -> Floats:
    scores = development.tally.pooled
    if len(development.scores_without_outcome):
        scores = sort_together([scores, development.scores_without_outcome])
    edges = np.unique(scores.quantiles(10)[1:-1])
    # One value holds nine tenths: it gets a bin of its own, so that a move either way shows.
    return np.r_[np.nextafter(edges, -np.inf), edges] if len(edges) == 1 else edges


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
    before, now, limits = case.development, case.sample, case.limits
    edges = case.in_development(_edges)
    first, second = _counts(before, edges), _counts(now, edges)
    shift = divergence(first, second, (before.effective_n, now.effective_n))
    used = np.flatnonzero(first + second)
    chance = shift.chance_limit(limits["alpha"])
    scale = now.tally.scale
    numbers = np.cumsum(first + second > 0)
    threshold = str(limits["pass"]) + (", or chance" if limits["allow_chance"] else "")
    action = "Find what changed in the population or the inputs, and confirm that the model holds for the new mix."
    return Result(
        shift_status(case, shift, shift.p_value),
        f"The score's PSI against {before.name} is {shift.value:.3f} over {plural(shift.bins, 'bin')}; "
        "the rule asks for "
        f"{limits['pass']}. At these sample sizes, chance alone gives up to {chance:.3f}.",
        brief=f"the score's PSI is {shift.value:.3f}",
        figure=Figure(label="Score PSI", value=shift.value, threshold=threshold, headline=True),
        values={
            "psi": shift.value,
            "chance_limit": chance,
            "p_value": shift.p_value,
            "bins": shift.bins,
            "empty_cells": shift.patched,
        },
        notes=[
            f"Half an observation is put in {plural(shift.patched, 'empty bin')}, to keep the index finite."
            if shift.patched
            else ""
        ],
        tables=[
            table(
                "bins",
                "Score distribution on development bins, safest first",
                column("bin", "Bin", numbers),
                column(
                    "edge",
                    "Score up to" if scale.sign > 0 else "Score from",
                    scale.turn(np.r_[np.where(np.abs(edges) < 1e-300, 0, edges), np.inf]),
                    scale.style,
                ),
                column("development_n", before.name, first, "count"),
                column("development_share", "Share", first / first.sum(), "percent"),
                column("n", now.name, second, "count"),
                column("share", "Share", second / second.sum(), "percent"),
                column("psi", "Contribution", shift.terms, "decimal4"),
                order=used,
            )
        ],
        charts=[
            Chart(
                name="psi",
                title="Share of observations in each development bin",
                x=Axis(label="Bin, safest first"),
                y=Axis(label="Share", percent=True, low=0),
                categories=[str(number) for number in numbers[used]],
                series=[
                    series(range(len(used)), counts[used] / counts.sum(), label=sample.name, kind="bars")
                    for sample, counts in ((before, first), (now, second))
                ],
            )
        ],
        concerns=[Concern(Cause.POPULATION, "The score distribution has shifted", action)],
    )
