"""Charts as blocks of the document. matplotlib is imported only when the first is drawn."""

import logging
from collections.abc import Mapping
from importlib import import_module

from markupsafe import Markup

from validator.render import templating
from validator.render.templating import Block
from validator.render.traces import Look, overlay
from validator.results import Chart
from validator.text import listing

SIZES = {"third": (156, 112), "half": (236, 172), "wide": (480, 160)}  # in points, as printed on A4

# It would report a read-only home or a faulty matplotlibrc on stderr, though neither affects these charts.
logging.getLogger("matplotlib").addHandler(logging.NullHandler())


def warm_up() -> None:
    """Does the imports and compiles the templates, so that another thread can read the data meanwhile."""
    import_module("validator.render.plot")
    templating.environment(None).get_template("report.html")
    templating.environment(None).get_template("parts.html")


def figure(charts: Mapping[str, Chart], looks: Mapping[str, Look], size: str) -> Block:
    """One figure from the charts of one or more samples."""
    from validator.render import plot

    chart, traces = overlay(charts, looks)
    width, height = SIZES[size]
    if chart.horizontal:
        height = min(max(50 + 12 * len(chart.categories), height if size == "half" else 0), 300)
    shown = listing(dict.fromkeys(trace.name for trace in traces if trace.name))
    against = " against ".join(filter(None, [chart.y.label, chart.x.label]))
    return {
        "title": chart.title,
        "note": chart.note,
        "description": f"{chart.title}. {against}: {shown}.",
        "size": size,
        "width": width,
        "height": height,
        "font_size": plot.SIZE,
        "elements": Markup(plot.draw(chart, traces, width, height)),
    }
