"""What the probes' checks share: the sentence on their rows, and the chart of a curve."""

from validator.checks.base import Case
from validator.checks.tables import series
from validator.models.given.model import model_of
from validator.results import Axis, Chart
from validator.summaries.model.probes import Curve, model_probes
from validator.text import named, plural

HOW_CHOSEN = """It uses up to 2,000 distinct rows of the reference sample, half of them {events}, chosen by a hash of
    their values and weighted back to the sample."""


def on_rows(case: Case) -> str:
    return f"On {plural(case.sample[model_probes].rows, 'row')} chosen by hash"


def risk_units(case: Case) -> str:
    return "log-odds" if model_of(case.config).scale.has_probability else "points of risk"


def curve_chart(case: Case, feature: str, curve: Curve, title: str) -> Chart:
    levels = [value for value in curve.values if isinstance(value, str)]
    numbers = [value for value in curve.values if not isinstance(value, str)]
    return Chart(
        name=f"dependence:{feature}",
        title=title,
        x=Axis(label="" if levels else named(feature)),
        y=Axis(label=f"Mean {risk_units(case)}"),
        categories=levels,
        series=[series(numbers or range(len(levels)), curve.means, kind="points" if levels else "line")],
        horizontal=bool(levels),
    )
