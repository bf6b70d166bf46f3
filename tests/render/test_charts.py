import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image
from render import sample

from validator.document.figures import Look, numbered_figure, overlay, sample_looks
from validator.document.manuscript import Manuscript
from validator.render.charts import draw
from validator.render.charts.layout import SIZE, number_scale
from validator.render.templating import load_fonts
from validator.results import Axis, Guide, Series

RESULTS = sample.results()
LOOKS = sample_looks(RESULTS.samples, "#123456")
FONTS = load_fonts(None)
X, Y, LOW, HIGH = [0, 1, 2], [0.3, 0.7, 0.4], [0.2, 0.5, 0.35], [0.45, 0.8, 0.6]


def figure(**changes):
    return numbered_figure(Manuscript(RESULTS, FONTS, {}), "Title", {"oot": sample.chart(**changes)}, LOOKS, "half")


def drawn(**changes):
    block = figure(**changes)
    return ElementTree.fromstring(f"<svg>{draw.chart_svg(block, FONTS.regular)}</svg>"), block


def axes_of(**changes):
    with draw.drawn(figure(**changes), FONTS.regular) as drawing:
        return drawing.axes[0]


def artists(axes, role):
    return [artist for artist in axes.get_children() if artist.get_gid() == role]


def labels(axes, role):
    return [text.get_text() for text in axes.figure.texts if text.get_gid() == role]


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"[ML] (\S+) (\S+)", path.get("d"))]


def own(svg):
    return [path for path in svg.iter("path") if "#123456" in path.attrib.values()]


@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("kind", ["line", "points", "bars"])
def test_the_artists_hold_the_declared_points_intervals_and_guides(kind, horizontal):
    def declared(corners):
        return np.asarray(corners)[:, ::-1] if horizontal else np.asarray(corners)

    axes = axes_of(
        series=[Series(kind=kind, x=X, y=Y, low=LOW, high=HIGH)],
        categories=["a", "b", "c"],
        horizontal=horizontal,
        guides=[Guide(axis="y", value=0.6, label="Pass"), Guide(axis="x", value=1.5, label="Now")],
    )
    (marks,) = artists(axes, kind)
    if kind == "bars":
        bars = [declared(path.vertices[:4]) for path in marks.get_paths()]
        assert np.allclose([(bar[:, 0].mean(), bar[:, 1].max()) for bar in bars], np.c_[X, Y])
        assert [bar[:, 1].min() for bar in bars] == [0, 0, 0]
    else:
        assert np.allclose(declared(marks.get_xydata()), np.c_[X, Y])
    (interval,) = artists(axes, "interval")
    limits = {tuple(corner) for path in interval.get_paths() for corner in declared(path.vertices)}
    assert limits == {*zip(X, LOW, strict=True), *zip(X, HIGH, strict=True)}
    guides = {line.get_label(): declared(line.get_xydata()).tolist() for line in artists(axes, "guide")}
    assert guides == {"Pass": [[-0.5, 0.6], [2.5, 0.6]], "Now": [[1.5, 0], [1.5, 1]]}
    assert set(labels(axes, "guide")) == {"Pass", "Now"}
    assert labels(axes, "down" if horizontal else "across") == ["a", "b", "c"]
    assert axes.yaxis_inverted() == horizontal


def test_each_axis_has_its_own_title_range_and_scale():
    axes = axes_of(x=Axis(label="PD", log=True, low=0.01, high=1), y=Axis(label="Rate", low=0, high=2))
    assert (*labels(axes, "across title"), axes.get_xlim(), axes.get_xscale()) == ("PD", (0.01, 1), "log")
    assert (*labels(axes, "down title"), axes.get_ylim(), axes.get_yscale()) == ("Rate", (0, 2), "linear")


@pytest.mark.parametrize("horizontal", [False, True])
def test_each_tick_label_stands_where_matplotlib_plots_its_value(horizontal):
    axes = axes_of(
        x=Axis(label="PD", log=True, low=0.01, high=1), y=Axis(label="", low=0, high=2), horizontal=horizontal
    )
    for side, role in enumerate(["across", "down"]):
        ticks = [text for text in axes.figure.texts if text.get_gid() == role]
        assert len(ticks) > 2
        for tick in ticks:
            plotted = axes.transData.transform([float(tick.get_text())] * 2)
            assert tick.get_transform().transform(tick.get_position())[side] == pytest.approx(plotted[side])


def test_a_step_holds_its_value_until_the_next_x():
    (line,) = artists(axes_of(series=[Series(kind="step", x=[0, 0.5, 1], y=Y)]), "line")
    assert line.get_xydata().tolist() == [[0, 0.3], [0.5, 0.3], [0.5, 0.7], [1, 0.7], [1, 0.4]]


def test_guides_and_markers_reach_the_svg_at_their_places():
    diagonal, dot = Series(x=[0, 1], y=[0, 1]), Series(kind="points", x=[0.25], y=[0.75])
    svg, _ = drawn(series=[diagonal, dot], guides=[Guide(axis="y", value=0.75, label="Pass")])
    line, marker = own(svg)
    (left, bottom), (right, top) = points(line)
    level = bottom + 0.75 * (top - bottom)
    (guide,) = [path for path in svg.iter("path") if "stroke-dasharray" in path.attrib]
    assert np.allclose(points(guide), [(left, level), (right, level)], atol=0.02)
    assert np.allclose(np.mean(points(marker), axis=0), (left + 0.25 * (right - left), level), atol=0.02)


def test_the_png_is_the_same_picture():
    svg, block = drawn(series=[Series(x=[0, 1], y=[0.25, 0.25])])
    x, y = np.mean(points(own(svg)[0]), axis=0)
    picture = Image.open(io.BytesIO(draw.chart_png(block, FONTS.regular, dpi=288)))
    assert picture.size == (4 * block.width, 4 * block.height)
    assert picture.mode == "P"
    colours = picture.convert("RGB")
    assert colours.getpixel((round(4 * x), round(4 * y))) == pytest.approx((0x12, 0x34, 0x56), abs=3)
    assert colours.getpixel((0, 0)) == (255, 255, 255)


def test_the_bytes_are_the_same_in_threads_and_under_the_users_settings_which_stay_as_they_were():
    def both(_=None):
        return draw.chart_svg(figure(), FONTS.regular), draw.chart_png(figure(), FONTS.regular, dpi=72)

    expected = both()
    with matplotlib.rc_context({"axes.grid": True, "font.size": 30, "svg.fonttype": "path", "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(both, range(4))) == [expected] * 4
        assert matplotlib.rcParams.copy() == before


@pytest.mark.parametrize("label", [r"$\frac{$", "$5 to $9", r"a\$b", "_hidden", "<b>&", "東京"])
def test_a_label_stays_text_wherever_it_stands(label):
    svg, _ = drawn(
        x=Axis(label=label),
        categories=[label, "b"],
        series=[Series(label=name, x=[0, 1], y=[0, 1]) for name in (label, "other")],
        guides=[Guide(axis="y", value=0.5, label=label)],
    )
    assert [text.text for text in svg.iter("text")].count(label) == 4


@pytest.mark.parametrize("label", ["القاهرة", "חיפה"])
def test_a_script_that_needs_shaping_is_drawn_as_outlines(label):
    svg, _ = drawn(x=Axis(label=label))
    assert label not in [text.text for text in svg.iter("text")]
    (outlines,) = [path for path in svg.iter("path") if path.get("fill") == "#1c2128"]
    assert "Q" in outlines.get("d")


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
        corners = [point for path in svg.iter("path") if "clip-path" not in path.attrib for point in points(path)]
        assert corners
        assert all(0 <= x <= block.width and 0 <= y <= block.height for x, y in corners)


@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("count", [2, 12, 500])
def test_long_and_many_categories_are_shortened_and_thinned(horizontal, count):
    categories = [f"{'Very long name ' * 20}{number}" for number in range(count)]
    bars = Series(kind="bars", x=list(range(count)), y=[0.5] * count)
    svg, block = drawn(categories=categories, horizontal=horizontal, series=[bars])
    labels = [text.text for text in svg.iter("text") if text.text.startswith("Very")]
    assert 2 <= len(set(labels)) == len(labels) <= 40
    assert all(FONTS.regular.width(label) * SIZE < block.width / 2 for label in labels)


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


def test_an_old_pack_s_approximate_share_is_drawn_as_withheld():
    cells = Series(kind="cells", x=[0, 1], y=[0, 0], shares=[0.2, 0.8], low=[None, 0.78], high=[None, 0.82])
    axes = axes_of(series=[cells], categories=["A", "B"], rows=["A"], guides=[])
    assert [text.get_text() for text in artists(axes, "share")] == ["20.0", "\N{EN DASH}"]


def test_a_heat_map_puts_each_share_in_its_row_and_column_and_shades_it():
    cells = Series(kind="cells", x=[0, 2, 1, 0], y=[0, 0, 1, 1], shares=[0.9, 0.0002, None, 0.052])
    axes = axes_of(series=[cells], categories=["A", "B", "Exit"], rows=["A", "B"], guides=[])
    figures = {text.get_position(): text.get_text() for text in artists(axes, "share")}
    assert figures == {(0, 0): "90.0", (2, 0): "<0.1", (1, 1): "\N{EN DASH}", (0, 1): "5.2"}
    assert labels(axes, "down") == ["A", "B"]
    assert axes.yaxis_inverted()
    (squares,) = artists(axes, "cells")
    full, faint, withheld, _ = squares.get_facecolors()[:, 0]
    assert full < faint < withheld == 1


@pytest.mark.parametrize("count", [2, 6])
def test_each_series_has_a_swatch_in_its_colour_before_its_name_and_no_two_entries_overlap(count):
    names = [f"A series that is number {number}" for number in range(count)]
    axes = axes_of(series=[Series(label=name, x=X, y=Y) for name in names])
    swatches = [artist for artist in axes.figure.artists if artist.get_gid() == "swatch"]
    texts = [text for text in axes.figure.texts if text.get_gid() == "legend"]
    assert [text.get_text() for text in texts] == names
    assert [swatch.get_color() for swatch in swatches] == [line.get_color() for line in artists(axes, "line")]
    boxes = [artist.get_window_extent() for pair in zip(swatches, texts, strict=True) for artist in pair]
    assert all(swatch.x1 < text.x0 for swatch, text in zip(boxes[::2], boxes[1::2], strict=True))
    assert all(box.count_overlaps(boxes) <= 1 for box in boxes)
    assert all(box.x1 <= axes.figure.bbox.x1 and box.y0 >= axes.bbox.y1 for box in boxes)
