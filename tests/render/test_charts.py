import re
from xml.etree import ElementTree

import pytest
from render import sample

from validator.render import fit
from validator.render.charts import figure
from validator.render.scales import number_scale
from validator.render.traces import Look, overlay, sample_looks
from validator.results import Axis, Guide, Series

LOOKS = sample_looks(sample.results().samples, "#123456")


def drawn(**changes):
    block = figure({"oot": sample.chart(**changes)}, LOOKS, "half")
    return ElementTree.fromstring(f"<svg>{block['elements']}</svg>"), block


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"[ML] (\S+) (\S+)", path.get("d"))]


def own(svg):
    return [path for path in svg.iter("path") if "#123456" in path.attrib.values()]


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(label="", percent=True, low=0, high=1), [0.3], ["0%", "20%", "40%", "60%", "80%", "100%"]),
        (Axis(label="", percent=True, log=True), [0, 0.0001, 0.5], ["0.01%", "0.1%", "1%", "10%"]),
        (Axis(label=""), [-1.1, 1.1], ["−1.0", "−0.5", "0.0", "0.5", "1.0"]),
        (Axis(label=""), [1, 2, 3, 4], ["1", "2", "3", "4"]),
    ],
)
def test_ticks(axis, values, labels):
    assert [label for _, label in number_scale(axis, values, 6).ticks] == labels


def test_a_line_is_drawn_to_scale_and_broken_at_a_gap():
    svg, _ = drawn(series=[Series(x=[0, 0.25, 0.4, 0.5, 1], y=[0, 0.5, None, 0.75, 1])])
    (line,) = own(svg)
    (left, bottom), *inner, (right, top) = dict.fromkeys(points(line))
    shares = [share for x, y in inner for share in ((x - left) / (right - left), (bottom - y) / (bottom - top))]
    assert shares == pytest.approx([0.25, 0.5, 0.5, 0.75], abs=0.002)
    assert left < right and top < bottom
    assert line.get("d").count("M") == 2


@pytest.mark.parametrize("kind", ["line", "step", "points", "bars", "reference"])
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("y", [[], [None], [0], [0.5, 0.5], [0, 1e-12, None, 1e15], [-3, 40, -3]])
def test_any_series_stays_on_the_canvas(kind, log, y):
    series = Series(kind=kind, x=list(range(len(y))), y=y, low=y, high=y)
    for axis in (Axis(label="y", log=log), Axis(label="y", log=log, low=0, high=1)):
        svg, block = drawn(
            series=[series], x=Axis(label="x", log=log), y=axis, guides=[Guide(axis="y", value=2, label="g")]
        )
        corners = [point for path in svg.iter("path") for point in points(path)]
        assert corners
        assert all(0 <= x <= block["width"] and 0 <= y <= block["height"] for x, y in corners)


@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("count", [2, 12, 500])
def test_long_and_many_categories_are_shortened_and_thinned(horizontal, count):
    categories = [f"{'Very long name ' * 20}{number}" for number in range(count)]
    bars = Series(kind="bars", x=list(range(count)), y=[0.5] * count)
    svg, block = drawn(categories=categories, horizontal=horizontal, series=[bars])
    labels = [text.text for text in svg.iter("text") if text.text.startswith("Very")]
    assert 2 <= len(set(labels)) == len(labels) <= 40
    assert all(fit.width(label) * block["font_size"] < block["width"] / 2 for label in labels)


def test_text_is_never_translucent():
    svg, _ = drawn(series=[Series(x=[0, 1], y=[0.2, 0.4], low=[0.1, 0.3], high=[0.3, 0.5])])
    assert {element.tag for element in svg if "opacity" in str(element.attrib)} == {"path"}


def test_a_curve_of_many_points_is_thinned():
    x = [step / 20_000 for step in range(20_001)]
    svg, _ = drawn(series=[Series(x=x, y=[value**0.3 for value in x])])
    assert 10 < len(points(own(svg)[0])) < 200


def test_an_overlay_joins_categories_in_order_and_keeps_each_samples_look():
    def grades(names):
        return sample.chart(categories=list(names), series=[Series(x=list(range(len(names))), y=[1] * len(names))])

    chart, (dev, oot) = overlay({"dev": grades("BDE"), "oot": grades("ABCDF")}, LOOKS)
    assert [chart.categories[int(x)] for x in dev.series.x] == list("BDE")
    assert [chart.categories[int(x)] for x in oot.series.x] == list("ABCDF")
    assert chart.categories == list("ABCDEF")
    assert oot.look == Look("#123456")
    assert dev.look.dashes and dev.look.corners != oot.look.corners


def test_a_sample_is_dashed_only_among_others():
    def dashes(*samples):
        _, traces = overlay(dict.fromkeys(samples, sample.chart()), LOOKS)
        return next(trace.look.dashes for trace in traces if trace.name == "dev")

    assert dashes("dev") == ()
    assert dashes("dev", "oot") == LOOKS["dev"].dashes != ()
