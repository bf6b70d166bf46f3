"""The HTML in headless Chromium, wide and narrow. Needs `chromium` on PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from render import sample

from validator.render.inventory import render_inventory

WIDE, NARROW = 1400, 375
PAGES = {
    "report": lambda: sample.html(sample.results()),
    "long labels": lambda: sample.html(sample.results("W" * 300)),
    "markup": lambda: sample.html(sample.results("</style></svg><script>console.log(1)</script>")),
    "inventory": lambda: render_inventory(sample.inventory(), "index.xlsx"),
}
CLIPPED_CHART_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    def visit(html, width):
        (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        noise = []
        page.on("console", lambda message: noise.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.fonts.ready")
        return page, noise

    return visit


@pytest.mark.parametrize("width", [WIDE, NARROW])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_the_window_and_asks_for_nothing(visit, name, width):
    page, noise = visit(PAGES[name](), width)
    assert noise == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.scripts.length") == 0
    assert page.evaluate("[...document.fonts].filter(font => font.status == 'loaded').length") >= 2
    assert page.evaluate(CLIPPED_CHART_TEXT) == []


def test_the_side_navigation_stays_in_view_and_leads_to_its_section(visit):
    page, _ = visit(PAGES["report"](), WIDE)
    page.get_by_role("navigation").get_by_role("link", name="Calibration").click()
    heading, navigation = page.locator("#area-calibration").bounding_box(), page.locator("nav").bounding_box()
    assert 0 <= heading["y"] < 100
    assert navigation["y"] == 0 and navigation["x"] + navigation["width"] <= heading["x"]


@pytest.mark.parametrize(("width", "paired"), [(WIDE, True), (NARROW, False)])
def test_charts_are_named_and_stand_in_pairs_where_there_is_room(visit, width, paired):
    page, _ = visit(PAGES["report"](), width)
    first, second = (chart.bounding_box() for chart in page.get_by_role("img", name="AUC by Brokers").all())
    assert (first["y"] == second["y"]) == paired
    assert first["width"] > 300


def test_the_cover_repeats_the_verdict_only_on_paper(visit):
    page, _ = visit(PAGES["report"](), WIDE)
    assert [box.is_visible() for box in page.locator(".verdict").all()] == [False, True]
    page.emulate_media(media="print")
    assert page.locator(".cover .verdict").is_visible()


def test_the_page_refuses_a_script_or_an_image_that_a_template_adds(visit, tmp_path):
    (tmp_path / "seal.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    (tmp_path / "report.html").write_text(
        '{% extends "builtin/report.html" %}{% block cover %}'
        '<img src="seal.svg"><script>document.title = "ran"</script>{% endblock %}'
    )
    page, _ = visit(sample.html(sample.results(), tmp_path), WIDE)
    assert page.title().startswith("Model validation report")
    assert page.evaluate("document.images[0].naturalWidth") == 0


def test_on_a_phone_the_inventory_needs_no_sideways_scrolling(visit):
    page, _ = visit(PAGES["inventory"](), NARROW)
    assert max(page.locator(".scroll").evaluate_all("boxes => boxes.map(box => box.scrollWidth)")) <= NARROW
