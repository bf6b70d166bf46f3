"""What goes in the body, in an appendix and in a brief, and how the length follows the samples."""

import io

import pytest
from pypdf import PdfReader
from render import sample
from render.test_document import texts
from reviews import FULL, book, pair, review

from validator.document.nodes import Contents, Gallery, NumberedTable, TextGrid
from validator.render.edition import Edition
from validator.results import (
    Area,
    Branding,
    Column,
    Figure,
    Method,
    Narrative,
    Opinion,
    Override,
    Series,
    Table,
)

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
    return sample.results(**{"checks": list(checks), "areas": areas, "findings": [], "changes": None} | changes)


def tabled(name, rows=1, **layout):
    return {"tables": {name: [{"n": 1}] * rows}, "layouts": [Table(name=name, title=name, columns=COUNTS, **layout)]}


def test_a_section_gives_its_results_then_its_charts_then_its_tables():
    content = sections(sample.results())["area-discrimination"].content
    assert [type(block).__name__ for block in content] == ["TextGrid", "Gallery", "NumberedTable"]
    assert words(content[0]).startswith("CheckStatusResultAuc● PassThe auc sentence for oot.")


def test_every_check_has_one_row_with_a_column_for_each_sample():
    def ratio(sample_name, value, status):
        figure = Figure(label="Ratio", value=value, style="decimal2", threshold="below 2")
        return sample.check("level", "calibration", sample_name, status, title="Level", figure=figure)

    parts = sections(with_checks(ratio("dev", 2.5, "warn"), ratio("oot", 1.25, "pass")))
    assert register(parts) == [
        ["Check", "Measure", "dev", "oot", "Threshold", "Status"],
        ["Level", "Ratio", "▲ 2.50 *", "1.25", "below 2", "● Pass"],
    ]
    assert "* A development result" in words(parts["checks"].content[0])


def test_every_check_says_in_which_sample_a_result_is_overridden():
    override = Override(status="pass", reason="Adequate", approver="The committee")
    checks = [sample.check("level", "calibration", name, "warn") for name in ("a", "b")]
    checks.append(sample.check("level", "calibration", "oot", "warn", override=override))
    _, row, below = register(sections(with_checks(*checks)))
    assert row[-1] == "▲ Warn"  # as in the two samples without one
    assert below == ["In oot", "Overridden from warn to pass. Adequate. Approved by The committee."]


@pytest.mark.parametrize(("rows", "shown"), [(12, 12), (13, 13), (15, 15), (16, 12)])
def test_a_table_never_hides_just_a_few_rows(rows, shown):
    check = sample.check("level", "calibration", **tabled("Rows", rows, most_rows=12))
    (table,) = blocks(sections(with_checks(check))["area-calibration"], NumberedTable)
    assert len(table.parts[0].groups[0].rows) == shown
    assert table.more == rows - shown


def test_a_tables_percentages_have_the_same_decimals():
    columns = [Column(key=key, title=key, style="percent") for key in "ab"]
    rows = {"rates": [{"a": 0.1, "b": 0.3}, {"a": 0.012, "b": 0.5}]}
    check = sample.check("level", "calibration", tables=rows, layouts=[Table(name="rates", title="R", columns=columns)])
    (table,) = blocks(sections(with_checks(check))["area-calibration"], NumberedTable)
    assert [words(cell) for cell in table.parts[0].groups[0].rows[0]] == ["10.00%", "30.00%"]


@pytest.mark.parametrize(("count", "drawn"), [(4, True), (8, False)])
def test_the_summary_draws_the_first_finding_s_segments_where_they_are_few(count, drawn):
    data = book(18000).assign(channel=lambda rows: "office " + (rows.index % count).astype(str))
    data["pd"] = data.pd.where(data.index % count > 0, data.pd / 2)
    (figure,) = figures(sections(review(data, segments="channel", date="month"))["summary"])
    assert (figure.chart.name == "segment_level") == drawn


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

    assert "Verdicts in the 50 samples: Fail in s3; Warn in s5; Pass in 48." in words(found["samples"])

    area = found["area-calibration"]
    overlay, own = figures(area)
    assert [trace.name for trace in overlay.traces] == ["Other samples"] * 49 + ["s3"]
    assert own.title == "ROC curve (s3)"
    assert [table.title for table in blocks(area, NumberedTable)] == ["Groups (s3)"]
    assert "Results in the other 49 samples: Warn in s5; Pass in 48." in words(area)
    assert register(found) == [
        ["Check", "Measure", "50 samples", "Threshold", "Status"],
        ["Level", "Ratio", "1.00 to 1.49", "–", "■ Fail in 1 of 50"],
    ]


def test_a_further_sample_adds_two_rows_and_no_exhibit():
    def size(results):
        page = sample.html(results)
        return page.count("<figure"), page.count("<table"), page.count("<tr")

    charts, tables, rows = size(many(10))
    assert size(many(50)) == (charts, tables, rows + 2 * 40)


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
    assert "△ Inconclusive" in told and f"Rule applied: “{clause}”" in told
    assert "Results in the other 2 samples: Pass in 2." in told
    checks.append(sample.check("level", "calibration", "d", "warn", title="Level"))
    assert register(sections(with_checks(*checks)))[1][-1] == "▲ Warn in 1 of 4"


def at(length, results):
    return results.model_copy(update={"branding": Branding(length=length)})


def exhibits(section):
    return [figure.chart.name for figure in figures(section)], [one.title for one in blocks(section, NumberedTable)]


def rich(name="new", sample_name="oot", status="pass", headline=False, **fields):
    """A check that the document has never heard of, with three charts and three tables."""
    marks = {"a": False, "b": False, "far": True}
    charts = [sample.chart(name=key, appendix=far, headline=headline and key == "b") for key, far in marks.items()]
    layouts = [Table(name=key, title=key, columns=COUNTS, appendix=far) for key, far in marks.items()]
    rows = {key: [{"n": 1}] * 5 for key in marks}
    return sample.check(name, "calibration", sample_name, status, charts=charts, layouts=layouts, tables=rows, **fields)


@pytest.mark.parametrize(
    ("check", "charts", "tables"),
    [
        (rich(status="warn"), ["a", "b"], ["a (oot)", "b (oot)"]),
        (rich(status="warn", appendix=True), ["a", "b"], ["a (oot)", "b (oot)"]),
        (rich(status="info"), ["a", "b"], ["a (oot)", "b (oot)"]),
        (rich(), [], ["a (oot)"]),
        (rich(headline=True), ["b"], ["a (oot)"]),
    ],
)
def test_a_check_is_placed_by_its_status_and_full_has_the_rest(check, charts, tables):
    standard, full = (sections(at(length, with_checks(check))) for length in ("standard", "full"))
    assert exhibits(standard["area-calibration"]) == exhibits(full["area-calibration"]) == (charts, tables)
    assert "support" not in standard
    more_charts, more_tables = exhibits(full["support"])
    assert sorted(charts + more_charts) == ["a", "b", "far"]
    assert sorted(tables + more_tables) == ["a (oot)", "b (oot)", "far (oot)"]


@pytest.mark.parametrize(("status", "shown"), [("warn", 1), ("fail", 4)])
def test_a_check_that_only_backs_a_finding_has_one_exhibit_unless_it_fails(status, shown):
    finding = sample.finding("LEVEL", "Off", checks=["level", "new"])
    results = with_checks(sample.check("level", "calibration", status="warn"), rich(status=status), findings=[finding])
    assert sum(map(len, exhibits(sections(results)["area-calibration"]))) == shown


def test_a_broken_rule_with_only_background_exhibits_gets_the_first():
    found = sections(with_checks(sample.check("level", "calibration", status="warn", **tabled("Odds", appendix=True))))
    assert exhibits(found["area-calibration"]) == ([], ["Odds (oot)"])


@pytest.mark.parametrize(
    ("status", "comments", "in_body"), [("info", {}, False), ("warn", {}, True), ("info", {"calibration": "So."}, True)]
)
def test_an_area_of_background_has_a_section_only_for_a_broken_rule_or_a_comment(status, comments, in_body):
    results = with_checks(rich(status=status, appendix=True), narrative=Narrative(comments=comments))
    found = sections(results)
    assert ("area-calibration" in found) == ("Brief." in words(found["summary"])) == in_body
    assert (
        register(found)[1][:2]
        == {
            ("info", False): ["Calibration", "New. See the workbook."],
            ("info", True): ["New", "The new sentence for oot."],
            ("warn", True): ["New", "–"],
        }[status, in_body]
    )
    full = sections(at("full", results))
    assert words(tuple(part for name, part in full.items() if name != "checks")).count("The new sentence") == 1


def two_samples(*checks, **changes):
    record = sample.results().samples[1]
    return with_checks(*checks, samples=[record.model_copy(update={"name": name}) for name in "ab"], **changes)


@pytest.mark.parametrize(("failing", "other"), ["ab", "ba"])
def test_the_sample_that_decides_leads_and_the_other_is_a_column_and_a_line(failing, other):
    ratio = Figure(label="Ratio", value=1.5, style="decimal2", headline=True)
    level = [sample.check("level", "calibration", name, "fail" if name == failing else "pass") for name in "ab"]
    results = two_samples(*level, *(rich(sample_name=name, figure=ratio) for name in "ab"))
    found = sections(results)
    assert [column.title for column in blocks(found["summary"], TextGrid)[0].columns][1:3] == [failing, other]
    assert exhibits(found["area-calibration"]) == (["a"], [f"a ({failing})"])
    assert f"Result in {other}: Pass (Ratio: 1.50)." in words(found["area-calibration"])
    charts, tables = exhibits(sections(at("full", results))["support"])
    assert (len(charts), len(tables)) == (5, 5)


def key_figures(results):
    table = blocks(sections(results)["summary"], TextGrid)[0]
    return [[column.title for column in table.columns], *([words(one) for one in row] for row in table.groups[0].rows)]


def test_the_summary_has_the_same_rows_whatever_was_tested():
    plain, compared = (key_figures(one) for one in (review(book()), review(pair(book(), book(seed=2)), **FULL)))
    measures = ["AUC", "Somers' D (Gini)", "KS", "Hosmer-Lemeshow p", "Observed ÷ expected"]
    assert [row[0] for row in plain[1:]] == [row[0] for row in compared[1:8]]
    assert [row[0] for row in plain[1:]] == [*measures, "Relative change in Gini", "Score PSI"]
    assert plain[-1] == ["Score PSI", "–", "Not tested", "–"]
    assert compared[0] == ["Measure", "dev", "oot", "Threshold to pass"]


def test_the_summary_says_when_a_figure_is_one_periods():
    figure = Figure(label="Score PSI", value=0.31, threshold="below 0.1", headline=True, period="2026-03")
    results = with_checks(sample.check("psi", "calibration", status="warn", figure=figure))
    assert key_figures(results)[-1] == ["Score PSI", "–", "0.310in 2026-03", "▲ Warn", "below 0.1"]
    assert register(sections(results))[1][3] == "0.310in 2026-03"


def test_the_table_of_many_samples_says_which_figures_are_one_periods():
    results = many(4)
    results.checks[3] = results.checks[3].model_copy(
        update={"figure": results.checks[3].figure.model_copy(update={"period": "2026-03"})}
    )
    assert "Ratio in the row s3 is for 2026-03 alone." in words(sections(results)["samples"])


def test_the_summary_cuts_nothing_short():
    results = sample.crowded("Cards")
    told = words(sections(results)["summary"])
    assert "…" not in told
    assert f"Validator’s comment{results.narrative.comments['summary']}" in told


def test_the_summarys_chart_is_the_gravest_results_and_is_not_drawn_again():
    def charted(name, status):
        return sample.check(name, "calibration", status=status, charts=[sample.chart(name=name, headline=True)])

    checks = charted("first", "pass"), charted("off", "warn"), charted("last", "pass")
    found = sections(with_checks(*checks, narrative=Narrative()))
    assert (exhibits(found["summary"])[0], exhibits(found["area-calibration"])[0]) == (["off"], ["first", "last"])
    assert "The off sentence for oot. (Figure 1)" in words(found["area-calibration"])


def test_a_brief_sets_this_review_beside_the_last_with_each_findings_state_and_the_standing_opinion():
    results = at("brief", sample.results())
    first, last, this = results.changes.reviews
    first = first.model_copy(update={"opinion": Opinion(rating="Approved", conditions=["Report monthly"])})
    results = results.model_copy(
        update={"changes": results.changes.model_copy(update={"reviews": [first, last, this]})}
    )
    assert key_figures(results)[:2] == [
        ["Measure", "Last review", "This review", "Threshold to pass"],
        ["AUC", "0.800", "0.781", "● Pass", "0.7 or more"],
    ]
    found = sections(results)
    assert "The opinion of the 2025-01-15 review, “Approved”, is still in force." in words(found["summary"])
    assert "whether they are met)Report monthly." in words(found["summary"])
    told = words(found["findings"])
    assert "under-predicted · New" in told and "collinear · Still open from an earlier review" in told
    assert "Closed or merged since the last reviewPSI-1" in told


def test_a_brief_with_twenty_findings_has_them_all_in_five_pages():
    findings = [sample.finding(f"SEG-{number}", "PD understates defaults for a segment") for number in range(20)]
    pages = PdfReader(io.BytesIO(sample.pdf(at("brief", sample.results(findings=findings))))).pages
    assert len(pages) <= 5
    assert "SEG-19" in " ".join(page.extract_text() for page in pages)


def test_a_findings_cost_is_beside_it():
    finding = sample.finding("LEVEL", "Off", expected_loss_change=1.25e6, rwa_change=-48300)
    found = sections(sample.results(findings=[finding]))
    assert all("Expected loss +1.25m · RWA −48,300" in words(found[part]) for part in ("summary", "findings"))


def test_the_methods_say_what_checks_share_once():
    shared, rule = "A step that both take" + ", at length" * 12 + ".", "Long. " * 30
    methods = [Method(id=name, title=name, method=f"Own {name}. {shared}", rule=rule) for name in ("A", "B", "Refit")]
    checks = [sample.check(name, "calibration") for name in "AB"]
    results = with_checks(*checks, sample.check("Refit", "calibration", status="info", appendix=True), methods=methods)
    first, second = sections(results)["methods"].content[0].groups[0].rows
    assert shared in words(first[1]) and words(first[2]).count("Long.") == 30
    assert list(map(words, second)) == ["B", "Own B. The rest of the method is as for “A”.", "The same as for “A”."]
    assert len(sections(at("full", results))["methods"].content[0].groups[0].rows) == 3


@pytest.mark.parametrize(("settings", "in_force"), [({}, False), ({"calibration": "through_the_cycle"}, True)])
def test_the_methods_speak_only_of_settings_in_force(settings, in_force):
    methods = " ".join(method.method for method in review(pair(book(), book(seed=2)), **FULL, **settings).methods)
    assert ("asset correlation" in methods) == ("through the cycle" in methods.lower()) == in_force


@pytest.mark.parametrize(
    ("settings", "in_body"),
    [
        ({}, True),
        ({"grade": "grade"}, False),
        ({"grade": "grade", "cutoffs": [0.2]}, True),
        ({"cutoffs": [0.999]}, False),
    ],
)
def test_a_rating_system_has_a_confusion_matrix_only_for_a_cut_off_that_flags_somebody(settings, in_body):
    assert ("Confusion matrix" in words(tuple(sections(review(book(), **settings)).values()))) == in_body


def test_a_table_of_counts_has_a_confusion_matrix_only_in_its_results():
    counts = book().groupby("grade", as_index=False).agg(d=("y", "sum"), n=("y", "size"), pd=("pd", "mean"))
    results = review(counts, target={"events": "d", "trials": "n"}, report={"length": "full"})
    assert "Confusion" not in words(tuple(sections(results).values()))
    assert next(check for check in results.checks if check.id == "classification").tables["confusion"]


def test_a_refit_beside_a_given_score_has_no_section():
    assert "area-diagnostics" not in sections(review(book(), features=["x1"]))
    assert "area-diagnostics" in sections(review(book(), features=["x1"], score=None))


def test_horizons_go_across():
    styles = {"grade": "text", "months": "count", "seen": "percent", "pd": "percent", "status": "status"}
    columns = [Column(key=key, title=key.capitalize(), style=style) for key, style in styles.items()]
    cells = [("A", 12, 0.1, 0.11, "pass"), ("A", 24, 0.3, 0.2, "warn"), ("B", 12, 0.4, 0.41, "pass")]
    layout = Table(name="t", title="Rates", columns=columns, across="months")
    rows = {"t": [dict(zip(styles, row, strict=True)) for row in cells]}
    found = sections(at("full", with_checks(sample.check("life", "calibration", tables=rows, layouts=[layout]))))
    (table,) = blocks(found["area-calibration"], NumberedTable)[0].parts
    assert [one.title for one in table.columns] == ["Grade", "Observed, 12 months", "Pd", "Observed, 24 months", "Pd"]
    assert [[words(cell) for cell in row] for row in table.groups[0].rows] == [
        ["A", "10.0%", "11.0%", "▲ 30.0%", "20.0%"],
        ["B", "40.0%", "41.0%", "–", "–"],
    ]
    assert len(blocks(found["support"], NumberedTable)[0].parts[0].groups[0].rows) == 3


def test_pluto_and_tasches_bounds_lead_where_defaults_are_few():
    data = book().assign(pd=lambda rows: rows.pd / 100, y=lambda rows: rows.y * (rows.y.cumsum() <= 6))
    found = sections(review(data, grade="grade"))
    section = found["area-grades"]
    assert "Only 6 defaults occurred; at 90% confidence the most prudent PD ranges from" in words(found["summary"])
    assert "most prudent PD ranges from" in words(section.content[0].groups[0])
    assert exhibits(section)[1][0] == "Most prudent PD by grade"


@pytest.mark.parametrize(
    ("rating", "verdict", "departs"),
    [
        ("Approved", "fail", True),
        ("Approved with conditions", "fail", True),
        ("Not approved", "pass", True),
        ("Approved", "warn", False),
        ("Not approved", "fail", False),
    ],
)
def test_an_opinion_against_the_verdict_is_said_to_depart_from_it(rating, verdict, departs):
    results = sample.results(opinion=Opinion(rating=rating), verdict=verdict, narrative=Narrative())
    found = sections(results)
    for part in (Edition(results).document.cover, found["summary"], found["sign-off"]):
        assert ("departs from the verdict of the tests" in words(part)) == departs
    assert ("has given no reason" in words(found["summary"])) == departs


def test_samples_that_differ_have_their_status_on_their_figures():
    ratio = Figure(label="Ratio", value=1.5, style="decimal2")
    checks = [sample.check("level", "calibration", *pair, figure=ratio) for pair in (("a", "pass"), ("b", "warn"))]
    assert register(sections(two_samples(*checks)))[1][2:] == ["1.50", "▲ 1.50", "–", "▲ Warn"]


def test_a_brief_has_a_wide_headline_chart_of_curves_though_graver_results_fill_it():
    small = [sample.chart(name=name) for name in "abcde"]
    checks = [
        sample.check("level", "calibration", status="fail", charts=small),
        sample.check("early", "calibration", charts=[sample.chart(name="vintages", wide=True, headline=True)]),
    ]
    results = at("brief", with_checks(*checks, changes=sample.results().changes))
    assert exhibits(sections(results)["evidence"])[0] == [*"abcd", "vintages"]


def test_the_screen_folds_away_what_the_standard_length_leaves_out():
    results = with_checks(rich())
    shown, _, folded = sample.html(results).partition("<details")
    assert "far (oot)" in folded and "far (oot)" not in shown
    assert "far (oot)" not in " ".join(page.extract_text() for page in PdfReader(io.BytesIO(sample.pdf(results))).pages)
    assert "<details" not in sample.html(at("full", results))
