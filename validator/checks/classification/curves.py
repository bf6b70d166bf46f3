"""What each cut-off would do, as curves: approvals against risk, and precision against recall."""

from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import share_axis
from validator.checks.tables import Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure, Guide
from validator.stats.basics import Floats
from validator.stats.classification import average_precision
from validator.summaries.cuts import given_cutoffs, score_cuts
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, percent

MOST_MARKED = 3  # cut-offs on the chart


@dataclass(frozen=True)
class _Approved:
    """At each of some cut-offs, all of which approve somebody."""

    cutoffs: Floats  # in the score's own units
    shares: Floats
    event_rates: Floats
    events_avoided: Floats  # as a share of all


@check(
    "approval_curve",
    "Approval rate against risk",
    area="classification",
    order=110,
    needs=["cutoffs"],
    summaries=[score_tally, score_cuts],
    scope="deciding",
    method="""An observation is approved if its score is on the safe side of the cut-off. For each cut-off and decile,
    the approval rate is shown with the {event} rate of those approved. Only observations with an outcome count, so past
    rejects are absent.""",
)
def approval_curve(case: Case) -> Result:
    sample = case.sample
    sample.need_both_classes()
    risks = [sample.cuts.moved(risk) for risk in given_cutoffs(case.config, sample.tally.scale, sample.tally.pooled)]
    given = _approved(sample, np.array(risks))
    if not len(given.shares):
        raise Undefined("no cut-off approves anybody")
    deciles = sample.cuts.floors_near(sample.tally.pooled.decile_floors())
    effect = f"{percent(given.event_rates[0])}, against {percent(sample.events / sample.n)} with no cut-off"
    return Result(
        "info",
        f"A cut-off of {number(given.cutoffs[0])} approves {percent(given.shares[0])} of observations. "
        f"Their {case.words.event} rate is {effect}.",
        figure=Figure(label="Approval rate", value=given.shares[0], style="percent"),
        values={"approval_rate": given.shares[0], "event_rate": given.event_rates[0]},
        tables=[_table(case, _approved(sample, np.union1d(deciles, risks)[::-1]))],
        charts=[_approval_chart(case, given)],
        appendix=bool(given.shares.min() == 1),
    )


def _approved(sample: SampleSummaries, risks: Floats) -> _Approved:
    risks = risks[sample.cuts.passed(risks) > 0]
    approved = sample.cuts.passed(risks)
    events_declined, _ = sample.tally.beyond(risks)
    return _Approved(
        cutoffs=sample.tally.scale.turn(risks),
        shares=approved / sample.cuts.scores.total,
        event_rates=(sample.tally.events.total - events_declined) / approved,
        events_avoided=events_declined / sample.events,
    )


def _table(case: Case, approved: _Approved) -> Listing:
    words = case.words
    return table(
        "approvals",
        f"Approval rate and {words.event} rate at each cut-off and decile",
        column("cutoff", "Cut-off", approved.cutoffs, case.sample.tally.scale.style),
        column("approval_rate", "Approved", approved.shares, "percent"),
        column("event_rate", f"{capital(words.event)} rate of the approved", approved.event_rates, "percent"),
        column("events_avoided", f"{capital(words.events)} declined", approved.events_avoided, "percent"),
    )


def _approval_chart(case: Case, given: _Approved) -> Chart:
    sample = case.sample
    curve = _approved(sample, np.append(sample.cuts.risks, np.inf))
    marked = list(zip(given.cutoffs, given.shares, strict=True))[:MOST_MARKED]
    return Chart(
        name="approval_curve",
        title=f"{capital(case.words.event)} rate of the approved, by approval rate",
        x=share_axis("Approval rate"),
        y=Axis(label=f"{capital(case.words.event)} rate", percent=True, low=0),
        series=[series(curve.shares, curve.event_rates)],
        guides=[Guide(axis="x", value=share, label=number(cutoff)) for cutoff, share in marked],
    )


@check(
    "precision_recall",
    "Precision and recall",
    area="classification",
    order=120,
    summaries=[score_tally, score_cuts],
    scope="deciding",
    method="""Precision is the share of flagged observations that are {events}, and recall the share of {events} that
    are flagged. Average precision is Σ (rise in recall × precision) over the distinct scores. For a random score it
    equals the {event} rate, so it is not comparable across samples and has no verdict.""",
)
def precision_recall(case: Case) -> Result:
    sample = case.sample
    precision = average_precision(sample.tally.runs)
    rate = sample.events / sample.n
    return Result(
        "info",
        f"Average precision is {decimal(precision)}, which is {precision / rate:,.1f} times the {percent(rate)} that "
        "flagging at random would give.",
        figure=Figure(label="Average precision", value=precision),
        values={"average_precision": precision, "event_rate": rate},
        charts=[_precision_chart(case, rate)],
        appendix=all(isinstance(cutoff, float) for cutoff in case.config.cutoffs),  # a share marks a list of alerts
    )


def _precision_chart(case: Case, rate: float) -> Chart:
    events, others = case.sample.tally.beyond(case.sample.cuts.risks[::-1])
    return Chart(
        name="precision_recall",
        title="Precision against recall",
        x=share_axis("Recall"),
        y=Axis(label="Precision", percent=True, low=0),
        series=[
            series(events / events[-1], events / (events + others)),
            series([0, 1], [rate, rate], label="Random", kind="reference"),
        ],
    )
