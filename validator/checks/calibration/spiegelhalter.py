"""Spiegelhalter's test of the probabilities, row by row."""

from validator.checks.base import Case, Result, check
from validator.results import Figure
from validator.stats.basics import two_sided
from validator.stats.calibration import spiegelhalter_z
from validator.summaries.scores import score_tally
from validator.text import decimal, p_is


@check(
    "spiegelhalter",
    "Spiegelhalter's test",
    area="calibration",
    order=4,
    summaries=[score_tally],
    method="""Compares the Brier score with the one expected if every {probability} were right, row by row and without
    grouping. The test is two-sided. With small probabilities it nearly repeats the test of observed against expected,
    and opposite errors cancel, so it carries no verdict. It assumes independence, whatever the asset correlation.""",
)
def spiegelhalter(case: Case) -> Result:
    sample = case.sample
    event_weight, other_weight = (weight.item() * sample.effects.level for weight in sample.whole.class_weights())
    z = spiegelhalter_z(sample.tally.forecasts, event_weight, other_weight)
    p_value = two_sided(z)
    return Result(
        "info",
        f"z is {decimal(z, 2)}, {p_is(p_value)}.",
        figure=Figure(label="z", value=z, style="decimal2"),
        values={"z": z, "p_value": p_value},
    )
