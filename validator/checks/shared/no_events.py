"""A sample with no events: too small to tell, or a fault of the data."""

from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.shared.cycle import sample_shocks
from validator.errors import Undefined
from validator.stats.reliability import probability_interval
from validator.text import count, percent


def no_events_concern(case: Case, least: float) -> Concern | None:
    """None where nothing says how many to expect. It is a fault where `least` were, and chance cannot explain it."""
    words = case.words
    try:
        whole = case.sample.whole
    except Undefined:
        return None
    has_probability = case.sample.tally.scale.has_probability
    if not (has_probability or case.config.grade):  # a rating scale alone may be that of a low-default book
        return None
    correlation = sample_shocks(case).as_one_draw(whole.mean_probability)
    evidence = f"There are no {words.events} in {count(case.sample.n)} observations"
    if has_probability:
        evidence += f", against {count(whole.expected.item())} expected"
    _, size, probability = whole.effective_counts()
    _, too_few_p = whole.level_tests(correlation)
    if (size * probability).item() >= least and too_few_p.item() < case.limits_of("calibration_level")["fail_alpha"]:
        return Concern(
            Cause.UNUSABLE,
            f"There are no {words.events} where many were expected",
            f"Check that the outcomes were loaded, and that target.event names the {words.event}.",
            evidence=f"{evidence}.",
            status="fail",
        )
    _, highest = probability_interval(whole, correlation)
    return Concern(
        Cause.THIN,
        f"With no {words.events}, the review is inconclusive",
        "Widen the period or pool portfolios. Until then, rely on upper bounds and on expert review.",
        evidence=f"{evidence}. That is too few to tell: the true rate may be as high as {percent(highest.item())}.",
        status=case.judge(passed=False),
    )
