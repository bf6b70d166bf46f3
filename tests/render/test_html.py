import json
import re
from html import unescape

import pytest
from render import sample
from reviews import FULL, book, pair, review

from validator.pack.store import Origin
from validator.render.charts import draw
from validator.render.edition import Edition
from validator.report import Report
from validator.results import Branding, Column, Narrative, Table


def words(page, after="<body>", before="</body>"):
    part = page.partition(after)[2].partition(before)[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", part)).split())


def variables(results):
    return Edition(results).variables


@pytest.fixture(scope="module")
def page():
    return sample.html(sample.results())


def test_sections_come_in_order_and_every_link_has_its_target(page):
    assert re.findall(r'<h2 id="([^"]+)"', page) == [
        *["summary", "findings", "changes", "scope", "area-discrimination", "area-calibration", "area-segments"],
        *["sign-off", "checks", "methods", "reproducibility", "support"],
    ]
    anchors = re.findall(r' id="([^"]+)"', page)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(anchors)


def test_figures_and_tables_are_numbered_in_the_order_of_the_page(page):
    assert re.findall(r'id="figure-(\d+)"', page) == list("1234")
    assert re.findall(r'id="table-(\d+)"', page) == list("1234")


def test_the_report_is_a_draft_until_signed_off(page):
    assert "DRAFT" in words(page, before="</header>")
    assert "draft" not in words(sample.html(sample.results(signed_off=True))).lower()


def test_an_override_stands_beside_the_computed_status(page):
    assert "Overrides changed the verdict from ■ Fail" in words(page, before="</header>")
    assert "Overrides changed the verdict from ■ Fail" in words(page, 'id="summary"', "</section>")
    for section in ("area-calibration", "checks"):
        text = words(page, f'id="{section}"', "</section>")
        assert "■ Fail overridden to ▲ Warn" in text
        assert "A recalibration is under way. Approved by Model Risk Committee." in text


def test_development_results_are_only_for_comparison(page):
    text = words(page, 'id="area-discrimination"', "</section>")
    assert "The auc sentence for oot." in text
    assert "The auc sentence for dev." not in text
    assert "Deciles (oot)" in text and "Deciles (dev)" not in text
    assert ">dev</text>" in page.partition('id="figure-2"')[2].partition("</figure>")[0]
    assert ">dev</text>" not in page.partition('id="figure-3"')[2].partition("</figure>")[0]
    assert "Auc AUC 0.812 0.781 0.7 or more ● Pass" in words(page, 'id="checks"', "</section>")


def test_a_crash_on_a_development_sample_is_shown_in_its_section():
    crashed = sample.check("auc", "discrimination", "dev", "error", summary="The check crashed.")
    page = sample.html(sample.results(checks=[crashed, sample.check("auc", "discrimination")]))
    assert "The check crashed." in words(page, 'id="area-discrimination"', "</section>")


def test_changes_name_thresholds_and_the_fate_of_each_finding(page):
    text = words(page, 'id="changes"', "</section>")
    for expected in ("auc.pass.at_least 0.75 0.7", "PSI-1 (Medium), “The score has shifted”.", "0.810 ● Pass"):
        assert expected in text
    findings = words(page, 'id="findings"', "</section>")
    assert "SEG-1 · Medium severity · New" in findings and "Still open from earlier reviews" in findings
    assert "VIF-1" in findings.partition("Still open from earlier reviews")[2]


def with_table(rows, columns):
    layout = Table(name="levels", title="Levels", columns=columns)
    return sample.results(checks=[sample.check("woe", "segments", tables={"levels": rows}, layouts=[layout])])


def test_a_table_of_3000_categories_shows_its_first_rows_and_counts_the_rest():
    rows = [{"level": f"level {number}"} for number in range(3000)]
    text = words(sample.html(with_table(rows, [Column(key="level", title="Level", style="text")])))
    assert "level 24 " in text and "level 25 " not in text
    assert "2,975 more rows" in text


def test_a_table_too_wide_for_the_page_comes_in_parts_that_repeat_the_first_column():
    columns = [Column(key=str(number), title=f"C{number}", style="count") for number in range(30)]
    results = with_table([{column.key: 1_000_000 + int(column.key) for column in columns}], columns)
    parts = variables(results)["sections"][-1]["tables"][0]["parts"]
    assert len(parts) > 1
    assert {part["rows"][0][0][0] for part in parts} == {"1,000,000"}
    assert [title for part in parts for title, *_ in part["columns"][1:]] == [column.title for column in columns[1:]]


def test_a_grid_of_statuses_has_shapes_and_a_legend(page):
    assert "Cards " + "● " * 23 + "▲ Loans" in words(page)
    assert words(page, 'id="table-4"', "</section>").endswith("● Pass ▲ Warn")


@pytest.mark.parametrize(
    "label", ["<script>alert(1)</script>", '"><img src=x>', "{{ 7*7 }} {% x", r"$\frac{$", "東京 Ж"]
)
def test_a_label_is_only_ever_text(label):
    page = sample.html(sample.results(label))
    assert f"{label} is under watch." in words(page)
    assert label in words(page, 'id="figure-4"', "</svg>").partition(". ")[2]
    assert "<script" not in page and "<img" not in page


def test_control_characters_are_shown_as_boxes():
    page = sample.html(sample.results("a\0b\x1bc\u202ed"))
    assert "a□b□c□d is under watch" in page
    assert not re.search("[\0\x1b\u202e]", page)


def test_markdown_has_no_raw_html_no_images_and_only_safe_links():
    text = (
        "# Aim\n<b>raw</b> ![plan](https://example.org/p.png) [a](javascript:x) [b](file:///x) [c](https://example.org)"
    )
    page = sample.html(sample.results(narrative=Narrative(purpose=text)))
    assert "<h4>Aim</h4>" in page
    assert '&lt;b&gt;raw&lt;/b&gt; <a href="https://example.org/p.png">plan</a>' in page and "<img" not in page
    assert re.findall(r'(?:href|src)="([^#"][^"]*)"', page) == ["https://example.org/p.png", "https://example.org"]


def test_a_pale_brand_colour_is_darkened_for_text():
    assert variables(sample.results(branding=Branding(colour="#005a30")))["accent"] == "#005a30"
    assert max(bytes.fromhex(variables(sample.results(branding=Branding(colour="#ffe600")))["accent"][1:])) < 150


def test_templates_get_plain_data():
    assert json.loads(json.dumps(variables(sample.results())))["results"]["verdict"] == "warn"


def test_one_write_draws_the_charts_once_and_the_next_sees_changed_results(monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setattr(draw, "chart_svg", lambda figure, face: drawn.append(figure.chart.name) or "")
    report = Report(sample.results(), Origin(name="", files={}, settings=[]))
    report.write(tmp_path / "pack", "html,pdf")
    assert sorted(drawn) == ["across", "auc: AUC", "roc", "upright"]
    report.results.scope.append("Added afterwards.")
    assert "Added afterwards." in report._repr_html_()


def test_a_draft_gives_its_digest_and_the_line_that_signs_it():
    line = "- {role: Validator, digest: 3f9a1c0b7e42}"
    page = sample.html(sample.results(digest="3f9a1c0b7e42", sign_off_lines=[line], sign_off_remarks=["A remark."]))
    assert "Results digest 3f9a1c0b7e42" in words(page, before="</header>")
    text = words(page, 'id="sign-off"', "</section>")
    assert "digest (checksum) 3f9a1c0b7e42" in text and "A remark." in text and text.endswith(line)


def test_short_tables_of_several_samples_are_stacked_as_one():
    layout = Table(
        name="pairs", title="Pairs", columns=[Column(key="n", title="Count", style="count")], every_sample=True
    )
    checks = [
        sample.check("auc", "discrimination", name, tables={"pairs": [{"n": n}]}, layouts=[layout])
        for name, n in (("dev", 1200), ("oot", 3400))
    ]
    assert "Pairs Sample Count dev 1,200 oot 3,400" in words(sample.html(sample.results(checks=checks)))


def test_a_response_is_markdown_and_related_results_run_on():
    finding = sample.finding(
        "LEVEL", "Level", response="We will:\n\n- *refit*\n- retest", related=["A: fail", "B: warn"]
    )
    page = sample.html(sample.results(findings=[finding], narrative=Narrative()))
    assert "<li><em>refit</em></li>" in page and "font-style: italic" in page
    assert "<td>A: fail; B: warn</td>" in page
    assert "Management response" not in sample.html(sample.results(findings=[sample.finding("LEVEL", "Level")]))


def test_a_word_that_opens_with_a_vowel_takes_an():
    page = words(
        sample.html(review(pair(book(), book(seed=2)), **FULL, words={"event": "event", "probability": "LGD"}))
    )
    assert re.findall(r"\b[Aa] (?:event|LGD)\b.{20}", page) == []
    assert "an event rate" in page and ", or chance " not in page.partition("Methods Data quality")[0]


def test_a_check_is_named_once_for_all_its_samples():
    checks = [sample.check("auc", "discrimination", name, "warn", summary="Weak.") for name in ("oot", "later")]
    assert "Auc oot ▲ Warn Weak. later ▲ Warn Weak." in words(sample.html(sample.results(checks=checks)))


def test_a_check_with_no_figure_leaves_its_rule_to_the_methods():
    page = sample.html(sample.results(checks=[sample.check("auc", "discrimination")]))
    assert "See appendix B" in page and page.count("Pass at 0.7 or more.") == 1
