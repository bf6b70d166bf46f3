"""What goes in the body, in an appendix and in a brief, and how the length follows the samples."""

import io

import pytest
from pypdf import PdfReader
from render import sample
from render.test_document import texts
from reviews import FULL, book, pair, review

from validator.document.nodes import Contents, Gallery, NumberedTable, TextGrid
from validator.render.edition import Edition
from validator.results import Area, Branding, Column, Figure, Method, Narrative, Override, Series, Signatory, Table

COUNTS = [Column(key="n", title="Count", style="count")]


def sections(results):
    return {part.anchor: part for part in Edition(results).document.body if not isinstance(part, Contents)}


def words(node):
    return " ".join("".join(texts(node)).split())


def blocks(section, kind):
    return [block for block in section.content if isinstance(block, kind)]


def figures(section):
    return [figure for gallery in blocks(section, Gallery) for figure in gallery.figures]


def register(parts):
    """The appendix of every check: its titles, then its rows."""
    (table,) = blocks(parts["checks"], TextGrid)
    rows = [[words(cell) for cell in row] for group in table.groups for row in group.rows]
    return [[column.title for column in table.columns], *rows]


def with_checks(*checks, **changes):
    areas = [Area(id="calibration", title="Calibration", status="pass", brief="Brief.", conclusion="Concluded.")]
    return sample.results(checks=list(checks), areas=areas, findings=[], changes=None, **changes)


def tabled(name, rows=1, **layout):
    return {"tables": {name: [{"n": 1}] * rows}, "layouts": [Table(name=name, title=name, columns=COUNTS, **layout)]}


def test_a_section_gives_its_conclusion_then_its_charts_then_its_tables():
    content = sections(sample.results())["area-discrimination"].content
    assert [type(block).__name__ for block in content] == ["Paragraph", "Gallery", "TextGrid", "NumberedTable"]
    assert words(content[0]).endswith("Conclusion on discrimination.")


@pytest.mark.parametrize("status", ["pass", "warn"])
def test_a_background_table_of_statuses_is_shown_only_if_a_row_breaks_a_rule(status):
    columns = [Column(key="status", title="Status", style="status")]
    rows = [{"status": "pass"}, {"status": "not_assessed"}, {"status": status}]
    layout = Table(name="periods", title="By period", columns=columns, appendix=True)
    parts = sections(with_checks(sample.check("periods", "calibration", tables={"periods": rows}, layouts=[layout])))
    note = words(parts["area-calibration"].content[-1])
    if status == "pass":
        assert note == "results.json and the workbook add “By period”, in which no row breaks a rule."
        assert "support" not in parts
    else:
        assert note == "Appendix B adds: “By period”."
        assert [table.title for table in blocks(parts["support"], NumberedTable)] == ["By period (oot)"]


def test_every_check_has_one_row_with_a_column_for_each_sample():
    def ratio(sample_name, value, status):
        figure = Figure(label="Ratio", value=value, style="decimal2", threshold="below 2")
        return sample.check("level", "calibration", sample_name, status, title="Level", figure=figure)

    parts = sections(with_checks(ratio("dev", 2.5, "warn"), ratio("oot", 1.25, "pass")))
    assert register(parts) == [
        ["Check", "Measure", "dev", "oot", "Rule", "Status"],
        ["Level", "Ratio", "▲ 2.50 †", "1.25", "below 2", "● Pass"],
    ]
    assert "† Development result" in words(parts["checks"].content[0])


def test_every_check_says_in_which_sample_a_result_is_overridden():
    override = Override(status="pass", reason="Adequate", approver="The committee")
    checks = [sample.check("level", "calibration", name, "warn") for name in ("a", "b")]
    checks.append(sample.check("level", "calibration", "oot", "warn", override=override))
    _, row, below = register(sections(with_checks(*checks)))
    assert row[-1] == "▲ Warn in 31 overridden"  # on two lines
    assert below == ["In oot", "Overridden from warn to pass. Adequate. Approved by The committee."]


def test_a_long_rule_stands_once_in_the_methods():
    rules = {"Segments": "Long. " * 30, "Periods": "Long. " * 30, "Slope": "Short.", "Line": "Short."}
    methods = [Method(id=title, title=title, method="How.", rule=rule) for title, rule in rules.items()]
    segments, periods, _, line = map(words, sections(sample.results(methods=methods))["methods"].content)
    assert segments.count("Long.") == 30
    assert periods == "Periods. How.The rule is the same as for “Segments”."
    assert line == "Line. How.Short."


def test_a_check_sends_a_table_a_chart_or_its_whole_result_to_the_appendix():
    charts = [sample.chart(name="near", title="Near"), sample.chart(name="far", title="Far", appendix=True)]
    found = sections(
        with_checks(
            sample.check("level", "calibration", charts=charts, **tabled("Odds", appendix=True)),
            sample.check("refit", "calibration", status="info", appendix=True, **tabled("Terms")),
        )
    )
    body, support = found["area-calibration"], found["support"]
    assert [figure.chart.name for figure in figures(body)] == ["near"]
    assert blocks(body, NumberedTable) == [] and "refit sentence" not in words(body)
    assert words(body).endswith("Appendix B adds: “Far”, “Odds” and “Refit”.")
    assert [figure.chart.name for figure in figures(support)] == ["far"]
    assert [table.title for table in blocks(support, NumberedTable)] == ["Odds (oot)", "Terms (oot)"]
    assert "refit sentence" in words(support) and "level sentence" not in words(support)


def test_all_of_a_check_that_breaks_its_rule_is_in_the_body():
    found = sections(with_checks(sample.check("level", "calibration", status="warn", **tabled("Odds", appendix=True))))
    assert "support" not in found and len(blocks(found["area-calibration"], NumberedTable)) == 1


def test_the_background_of_background_is_left_to_the_workbook():
    check = sample.check("refit", "calibration", status="info", appendix=True, **tabled("Odds", appendix=True))
    assert blocks(sections(with_checks(check))["area-calibration"], NumberedTable) == []


@pytest.mark.parametrize(
    ("status", "comments", "number"), [("info", {}, "B"), ("warn", {}, "4"), ("info", {"calibration": "Noted."}, "4")]
)
def test_an_area_of_background_is_an_appendix_unless_it_breaks_a_rule_or_has_a_comment(status, comments, number):
    check = sample.check("refit", "calibration", status=status, appendix=True)
    found = sections(with_checks(check, narrative=Narrative(comments=comments)))
    assert found["area-calibration"].number == number
    assert ("Brief." in words(found["summary"])) == (number != "B")


@pytest.mark.parametrize(
    ("settings", "in_body"), [({}, False), ({"cutoffs": [0.2]}, True), ({"cutoffs": [0.999]}, False)]
)
def test_a_cut_off_is_in_the_body_only_where_it_is_given_and_flags_somebody(settings, in_body):
    found = sections(review(book(), **settings))
    assert found["area-classification"].number.isdigit() == in_body


def test_a_refit_beside_a_given_score_is_an_appendix():
    assert sections(review(book(), features=["x1"]))["area-diagnostics"].number.isalpha()
    assert sections(review(book(), features=["x1"], score=None))["area-diagnostics"].number.isdigit()


@pytest.mark.parametrize(("rows", "shown"), [(12, 12), (13, 13), (15, 15), (16, 12)])
def test_a_table_never_hides_just_a_few_rows(rows, shown):
    check = sample.check("level", "calibration", **tabled("Rows", rows, most_rows=12))
    (table,) = blocks(sections(with_checks(check))["area-calibration"], NumberedTable)
    assert len(table.parts[0].groups[0].rows) == shown
    assert table.source.more == rows - shown


def test_a_tables_percentages_have_the_same_decimals():
    columns = [Column(key=key, title=key, style="percent") for key in "ab"]
    rows = {"rates": [{"a": 0.1, "b": 0.3}, {"a": 0.012, "b": 0.5}]}
    check = sample.check("level", "calibration", tables=rows, layouts=[Table(name="rates", title="R", columns=columns)])
    (table,) = blocks(sections(with_checks(check))["area-calibration"], NumberedTable)
    assert [words(cell) for cell in table.parts[0].groups[0].rows[0]] == ["10.00%", "30.00%"]


def test_the_summary_gives_the_books_size_and_the_headline_chart_of_the_gravest_result():
    def charted(name, status):
        return sample.check(name, "calibration", status=status, charts=[sample.chart(name=name, headline=True)])

    summary = sections(with_checks(charted("first", "pass"), charted("off", "warn"), charted("last", "pass")))[
        "summary"
    ]
    assert [figure.chart.name for figure in figures(summary)] == ["off"]
    assert [words(cell) for cell in blocks(summary, TextGrid)[0].groups[0].rows[0]] == ["oot", "9,990", "410", "4.10%"]


@pytest.mark.parametrize(("name", "drawn"), [("office ", True), ("commercial real estate, region ", False)])
def test_the_summary_draws_the_first_finding_s_segments_where_they_fit(name, drawn):
    data = book(9000).assign(channel=lambda rows: name + (rows.index % 4).astype(str))
    data["pd"] = data.pd.where(data.index % 4 > 0, data.pd / 2)
    (figure,) = figures(sections(review(data, segments="channel", date="month"))["summary"])
    assert (figure.chart.name == "segment_level", figure.chart.horizontal) == (drawn, False)


def many(count):
    """Sample s3 fails and s5 warns."""
    names = [f"s{number}" for number in range(count)]
    checks = [
        sample.check(
            "level",
            "calibration",
            name,
            {"s3": "fail", "s5": "warn"}.get(name, "pass"),
            figure=Figure(label="Ratio", value=1 + place / 100, style="decimal2", headline=True),
            charts=[
                sample.chart(overlay=True, series=[Series(x=[0, 1], y=[0, place / 100])]),
                sample.chart(name="own"),
            ],
            **tabled("Groups", 10),
        )
        for place, name in enumerate(names)
    ]
    record = sample.results().samples[1]
    return with_checks(*checks, samples=[record.model_copy(update={"name": name}) for name in names])


def test_many_samples_are_rows_of_one_table_and_lines_of_one_chart():
    found = sections(many(50))
    (table,) = blocks(found["samples"], NumberedTable)
    rows = [[words(cell) for cell in row] for row in table.parts[0].groups[0].rows]
    assert len(rows) == 50
    assert rows[2:4] == [["s2", "1.02", "● Pass"], ["s3", "■ 1.03", "■ Fail"]]
    within, broken = figures(found["samples"])[0].traces
    assert (len(within.series.x), broken.series.x, broken.series.y) == (48, [3, 5], [1.03, 1.05])

    area = found["area-calibration"]
    overlay, own = figures(area)
    assert [trace.name for trace in overlay.traces] == ["Other samples"] * 49 + ["s3"]
    assert own.title == "ROC curve (s3)"
    assert [table.title for table in blocks(area, NumberedTable)] == ["Groups (s3)"]
    assert "Of 50 samples, it fails in s3; warns in s5; passes in 48." in words(area)
    assert register(found) == [
        ["Check", "Measure", "50 samples", "Rule", "Status"],
        ["Level", "Ratio", "1.00 to 1.49", "–", "■ Fail in 1▲ Warn in 1● Pass in 48"],
    ]


def test_a_further_sample_adds_two_rows_and_no_exhibit():
    def size(results):
        page = sample.html(results)
        return page.count("<figure"), page.count("<table"), page.count("<tr")

    charts, tables, rows = size(many(10))
    assert size(many(50)) == (charts, tables, rows + 2 * 40)


@pytest.mark.parametrize("label", ["Wholesale MORTGAGE брокер", "W" * 300])
def test_a_brief_has_five_pages_at_most_whatever_the_run(label):
    results = sample.crowded(label)
    long = results.conclusion
    tall = sample.chart(title=long, note=long, categories=[label] * 12, horizontal=True)
    results = results.model_copy(
        update={
            "branding": Branding(length="brief", page_size="Letter"),
            "findings": [sample.finding(f"{k}-{label}", long, evidence=long, owner=long, due=long) for k in range(90)],
            "signatories": [Signatory(role=long, name=long)] * 30,
            "checks": [check.model_copy(update={"charts": [tall]}) for check in results.checks],
        }
    )
    pages = PdfReader(io.BytesIO(sample.pdf(results))).pages
    assert len(pages) <= 5
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "more findings" in text and "24 more signatories" in text


def test_a_brief_links_only_to_what_it_holds():
    results = review(pair(book(), book(seed=2, risk=1.6)), **FULL, report={"length": "brief"})
    page = sample.html(results)
    targets = {link.partition('"')[0] for link in page.split('href="#')[1:]}
    assert all(f'id="{target}"' in page for target in targets)
    assert results.findings[0].title in words(sections(results)["findings"])


def test_an_inconclusive_result_lies_between_a_pass_and_a_warning_and_names_its_clause():
    clause = "Otherwise inconclusive."
    checks = [
        sample.check("level", "calibration", name, status, title="Level", decided_by=clause)
        for name, status in {"a": "pass", "b": "inconclusive", "c": "pass"}.items()
    ]
    parts = sections(with_checks(*checks))
    told = words(parts["area-calibration"])
    assert "△ Inconclusive" in told and f"By the rule “{clause}”" in told
    assert "Of 3 samples, it is inconclusive in 1; passes in 2." in told
    checks.append(sample.check("level", "calibration", "d", "warn", title="Level"))
    assert register(sections(with_checks(*checks)))[1][-1] == "▲ Warn in 1△ Inconclusive in 1● Pass in 2"
