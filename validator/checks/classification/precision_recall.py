"""The precision-recall curve and average precision, by which rare events such as fraud are judged."""

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import share_axis
from validator.checks.tables import series
from validator.results import Axis, Chart, Figure
from validator.stats.classification import average_precision
from validator.summaries.disclosure.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import decimal, percent


@check(
    "precision_recall",
    "Precision and recall",
    area="classification",
    order=120,
    summaries=[score_tally, score_cuts],
    scope="deciding",
    method="""Precision is the share of flagged observations that are {events}, and recall the share of {events} that
    are flagged. Average precision sums each rise in recall times the precision there, over every distinct score. A
    score that says nothing has the {event} rate as its average precision, so it cannot be compared across samples with
    different rates, and carries no verdict.""",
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
        charts=[_chart(case, rate)],
        appendix=all(isinstance(cutoff, float) for cutoff in case.config.cutoffs),  # a share marks a list of alerts
    )


def _chart(case: Case, rate: float) -> Chart:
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
