"""What a chart shows: the samples' series joined on one set of categories, each with its name and its look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

from validator.document.style import GREY
from validator.results import Chart, SampleRecord, Series


@dataclass(frozen=True)
class Look:
    """Dashes and markers differ along with colour, so that a chart reads in grey scale."""

    colour: str
    dashes: tuple[float, ...] = ()
    corners: int = 12  # of the marker
    hollow: bool = False
    faint: bool = False  # a thin line without markers


@dataclass(frozen=True)
class Trace:
    name: str
    series: Series
    look: Look


REFERENCES = [Look(GREY, (2, 2)), Look(GREY), Look(GREY, (6, 2))]
DEVELOPMENT = [Look("#8b97a6", (4, 2), 4, hollow=True), Look("#b59f7b", (1, 1.5), 3, hollow=True)]
BEHIND = Look("#c3cad3", faint=True)  # the many samples behind the one in front
OTHER_SAMPLES = "Other samples"
FURTHER_SAMPLES = [Look("#2a9d8f", (6, 2, 1, 2), 3), Look("#9b6bb3", (1.5, 1.5), 4), Look("#a8862a", (8, 2), 5)]
FURTHER_SERIES = [
    Look("#d1813a", (5, 2), 4),
    Look("#5a9bc9", (1.3, 1.5), 3),
    Look("#6b7a3a", (6, 2, 1, 2), 5, hollow=True),
    Look("#b0668a", (9, 2), 6, hollow=True),
    Look("#444444", (3, 1, 1, 1, 1, 1), 3, hollow=True),
]


def sample_looks(samples: Sequence[SampleRecord], accent: str) -> dict[str, Look]:
    """The accent goes to the first sample that decides."""
    validation, development = cycle([Look(accent), *FURTHER_SAMPLES]), cycle(DEVELOPMENT)
    compared = any(sample.role != "development" for sample in samples)
    return {s.name: next(development if compared and s.role == "development" else validation) for s in samples}


def among_many(
    charts: Mapping[str, Chart], samples: Sequence[SampleRecord], accent: str
) -> tuple[dict[str, Chart], dict[str, Look]]:
    """The charts and looks that set the last sample against development, with the others' lines pale behind them."""
    *_, front = charts
    development = [sample.name for sample in samples if sample.role == "development"]
    looks = {sample.name: DEVELOPMENT[0] if sample.name in development else Look(accent) for sample in samples}
    behind = {}
    for sample, chart in charts.items():
        main = [series for series in chart.series if not series.label and series.kind == "line"]
        if main and sample not in (front, *development):
            line = main[0].model_copy(update={"label": OTHER_SAMPLES, "low": [], "high": []})
            behind[sample] = chart.model_copy(update={"series": [line]})
    in_front = {sample: chart for sample, chart in charts.items() if sample in (front, *development)}
    return behind | in_front, looks | {OTHER_SAMPLES: BEHIND}


def overlay(charts: Mapping[str, Chart], looks: Mapping[str, Look]) -> tuple[Chart, list[Trace]]:
    """Several samples' charts as one. The last is drawn on top, and gives the title and the guides."""
    top = list(charts.values())[-1]
    categories = _joined([chart.categories for chart in charts.values()])
    alone = len(charts) == 1
    further = cycle(FURTHER_SERIES)
    references: dict[str, Look] = {}
    traces = []
    for sample, chart in charts.items():
        covered_by_top = chart is not top and (not categories or set(chart.categories) & set(top.categories))
        for series in chart.series:
            name = series.label
            if series.kind == "reference":
                if covered_by_top:
                    continue
                look = references.setdefault(name, REFERENCES[len(references) % len(REFERENCES)])
            elif name in looks:
                look = looks[name]
            else:
                if series is _main_series(chart):
                    look = replace(looks[sample], dashes=()) if alone else looks[sample]
                else:
                    look = next(further) if name else looks[sample]
                name = _with_sample(name, sample, alone)
            traces.append(Trace(name, _moved(series, chart.categories, categories), look))
    return top.model_copy(update={"categories": categories}), traces


def _main_series(chart: Chart) -> Series:
    """The one that takes its sample's look: the first without a label, or else the first."""
    data = [series for series in chart.series if series.kind != "reference"]
    return next((series for series in data if not series.label), data[0])


def _with_sample(label: str, sample: str, alone: bool) -> str:
    if not label:
        return sample
    return label if alone else f"{label}, {sample}"


def _moved(series: Series, own: list[str], joined: list[str]) -> Series:
    """From its places among its own chart's categories to those among all."""
    if own == joined:
        return series
    places = [joined.index(own[round(x)]) + x - round(x) for x in series.x]
    return series.model_copy(update={"x": places})


def _joined(lists: list[list[str]]) -> list[str]:
    """Every category once, in an order that keeps each list's own."""
    joined = list(lists[0])
    for names in lists[1:]:
        place = len(joined)
        for name in reversed(names):
            if name in joined:
                place = joined.index(name)
            else:
                joined.insert(place, name)
    return joined
