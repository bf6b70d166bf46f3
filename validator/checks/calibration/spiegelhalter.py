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
    and opposite errors cancel, so it carries no verdict.""",
)
def spiegelhalter(case: Case) -> Result:
    sample = case.sample
    weights = (float(weight[0]) * sample.effects.level for weight in sample.whole.class_weights())
    z = spiegelhalter_z(sample.tally.forecasts, *weights)
    return Result(
        "info",
        f"z is {decimal(z, 2)}, {p_is(two_sided(z))}.",
        figure=Figure(label="z", value=z, style="decimal2"),
        values={"z": z, "p_value": two_sided(z)},
    )
