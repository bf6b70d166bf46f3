import hashlib
import json

import pytest
from PIL import Image

from validator.config.load import load, public


def test_three_lines_are_a_config(job, tmp_path):
    loaded = job()
    config = loaded.config
    assert (config.dataset.path, config.target.column, config.score.column) == ("loans.csv", "default", "pd")
    assert {name: sample.role for name, sample in config.samples.items()} == {"validation": "validation"}
    assert (loaded.folder, loaded.name, loaded.strict) == (tmp_path, "model", False)
    assert loaded.files == {"model.yaml": hashlib.sha256((tmp_path / "model.yaml").read_bytes()).hexdigest()}


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("features: age", "features: [{column: age}]"),
        ("challenger: {column: c, kind: percent}", "challenger: [{column: c, kind: percent}]"),
        ("samples: {a: a.csv, b: }", "samples: {a: {dataset: {path: a.csv}}, b: {role: validation}}"),
        ("skip: [auc]", "skip: {auc: }"),
        ("cutoffs: 0.5\nsegments: a\ngrade: g", "cutoffs: [0.5]\nsegments: [a]\ngrade: {column: g}"),
        ("features:\nweight: null\nthresholds:", ""),
        ("report: {colour: '#abc'}", "report: {colour: '#aabbcc'}"),
        (
            "words: purchase",
            "words: {event: purchase, events: purchases, non_event: non-purchase, non_events: non-purchases, "
            "probability: probability}",
        ),
    ],
)
def test_a_short_form_is_its_long_form(job, short, long):
    assert public(job(short)) == public(job(long))


def test_words_take_their_plurals(job):
    words = job("words: {event: delinquency, non_event: pass}").config.words
    assert (words.events, words.non_events) == ("delinquencies", "passes")


def test_all_faults_come_at_once_in_the_order_of_their_lines(fault):
    text = "treshholds: {}\ncutoffs: [0.5, 30]\ndate:\n  column: d\n  period: weekly\nthresholds: {acu: {}}\n"
    assert fault(text).splitlines() == [
        "The config has 4 faults:",
        "  model.yaml, line 4: treshholds: unknown key. Did you mean 'thresholds'?",
        "  model.yaml, line 5: cutoffs[2]: 30 is outside the score's scale of 0 to 1.",
        "  model.yaml, line 8: date.period: must be 'month', 'quarter' or 'year', not 'weekly'.",
        "  model.yaml, line 9: thresholds.acu: unknown check. Did you mean 'auc'?",
    ]


def test_a_misspelt_key_is_one_fault(fault):
    message = fault(base="dataset: a.csv\ntraget: y\nscore: pd\n")
    assert message == "model.yaml, line 2: traget: unknown key. Did you mean 'target'?"


OVERRIDE = "status: pass, reason: r, approver: Head of Risk"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("score={column: s, kind: points}", "higher: safer"),
        ("score.scaling={base_score: 1, base_odds: 1, pdo: 1}", "only to `kind: points`"),
        ("score=", "score: is required"),
        ("dataset=", "dataset: is required"),
        ("dataset={sheet: a}", "needs path"),
        ("dataset={sql: select 1}", "url_env"),
        ("dataset.encoding=ansi-x", "not an encoding"),
        ("dataset.date_format=DD/MM/YYYY", "%d/%m/%Y"),
        ("dataset.target=y", "belongs at the top level"),
        ("target.events=d", "events and trials"),
        ("target={column: y, event: Bad, indeterminate: BAD}", "two meanings"),
        ("weight=w", "weight.kind: is required"),
        ("samples={a: {role: development}, b: {role: development}}", "only one sample"),
        ("samples.a.where={x: null}", "has no value"),
        ("features=[age, Default]", "is the target"),
        ("features=[age, AGE]", "listed twice"),
        ("grade={column: g, order: [A, A]}", "twice"),
        ("cutoffs=[nan]", "finite"),
        ("regression.p_enter=0.2", "p_remove"),
        ("skip=[brer]", "Did you mean 'brier'?"),
        (f"review.overrides={{check: gini, {OVERRIDE}}}", "unknown check 'gini'"),
        (f"review.overrides={{check: auc, sample: oot, {OVERRIDE}}}", "unknown sample 'oot'"),
        ("review.overrides={check: auc, status: pass, reason: ' '}", "approver: is required"),
        ("review.comments.calibraton=text", "Did you mean 'calibration'?"),
        ("review.purpose=absent.md", "cannot read"),
        ("report.colour=navy", "hex colour"),
        ("report.logo=absent.png", "there is no file"),
        ("report.templates=absent", "there is no folder"),
        ("dataset=${VALIDATOR_UNSET}/a.csv", "VALIDATOR_UNSET is not set"),
        ("policy=stict", "standard, strict or a YAML file"),
        ("score", "KEY=VALUE"),
    ],
)
def test_a_setting_that_cannot_be_meant(fault, setting, words):
    assert words in fault("", setting)


def test_an_unquoted_colour_is_not_taken_for_no_colour(fault):
    assert "# starts a comment" in fault("report:\n  colour: #aa0000\n")


def test_the_identifier_cannot_be_published(fault):
    assert "must not reach the report" in fault("id: loan\nsegments: [LOAN]\n")
    assert "lists borrowers" in fault("id: loan\nsamples: {a: {where: {loan: [17]}}}\n")


@pytest.mark.parametrize(
    "setting", ["dataset=https://me:hunter2@example.com/a.csv", "dataset={sql: q, url_env: 'db://me:hunter2@host'}"]
)
def test_a_url_is_refused_without_being_repeated(fault, setting):
    assert "hunter2" not in fault("", setting)


def test_settings_reach_through_short_forms(job, fault):
    settings = ["dataset.sheet=Q1", "samples.oot.dataset.encoding=cp1252", "report.colour=#aa0000", "cutoffs=[0.1, .2]"]
    config = job("samples: {oot: oot.csv}\n", *settings).config
    assert (config.dataset.path, config.dataset.sheet) == ("loans.csv", "Q1")
    assert (config.samples["oot"].dataset.path, config.samples["oot"].dataset.encoding) == ("oot.csv", "cp1252")
    assert (config.report.colour, config.cutoffs) == ("#aa0000", [0.1, 0.2])
    assert fault("", "score.knd=percent").startswith("model.yaml with --set: score.knd: unknown key")


def test_supplied_data_needs_no_dataset(job):
    assert job(base="target: y\nscore: pd\n", has_data=True).config.dataset is None


def test_a_mapping_takes_python_values_and_is_left_unchanged(rules, tmp_path):
    given = {"dataset": tmp_path / "a.csv", "target": {"column": "y", "event": True}, "features": ("a", 1)}
    config = load(given, rules, ["target.event=B"]).config
    assert ([feature.column for feature in config.features], config.target.event) == (["a", "1"], ["B"])
    assert given["target"] == {"column": "y", "event": True}


def test_markdown_files_are_read_and_recorded(job, tmp_path):
    (tmp_path / "why.md").write_bytes(b"# Why\r\n")
    loaded = job("review: {purpose: why.md, limitations: See notes.md, comments: {summary: why.md}}\n")
    review = loaded.config.review
    assert (review.purpose, review.comments, review.limitations) == ("# Why\n", {"summary": "# Why\n"}, "See notes.md")
    assert loaded.files["why.md"] == hashlib.sha256(b"# Why\r\n").hexdigest()


def test_the_public_config_has_no_folder_and_loads_to_the_same_thresholds(job, tmp_path, monkeypatch, rules):
    monkeypatch.setenv("EXTRACTS", str(tmp_path))
    (tmp_path / "bank.yaml").write_text("policy: strict\nthresholds: {ks: {pass: {at_most: null}}}\n")
    loaded = job("policy: ${EXTRACTS}/bank.yaml\nsamples:\n  a: ${EXTRACTS}/a.csv\n  b: data/b.csv\n")
    assert loaded.config.samples["a"].dataset.path == f"{tmp_path}/a.csv"
    shown = public(loaded)
    assert str(tmp_path) not in json.dumps([shown, loaded.files])
    assert [sample["dataset"]["path"] for sample in shown["samples"].values()] == ["a.csv", "data/b.csv"]
    again = load(shown, rules)
    assert (again.strict, again.thresholds) == (True, loaded.thresholds)


def test_a_logo_that_the_pdf_cannot_hold_is_refused(fault, tmp_path):
    Image.new("CMYK", (4, 4)).save(tmp_path / "logo.jpg")
    assert "RGB" in fault("report: {logo: logo.jpg}")


def test_a_table_of_counts_takes_no_sampling_weights():
    config = {"dataset": "a.csv", "target": {"events": "d", "trials": "n"}, "score": "pd"}
    with pytest.raises(ValueError, match="table of counts"):
        load(config | {"weight": {"column": "w", "kind": "sampling"}}, {})
