import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from validator.config.document import parse
from validator.config.load import load, public
from validator.config.model import Config
from validator.errors import ConfigError

quick = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))


def test_values_mean_what_was_typed(job):
    loaded = job(
        "target: {column: y, event: yes, non_event: [NO, 010, 1_0, 12:30]}\n"
        "model: {version: 3.10, id: 0x1F}\n"
        "samples: {2024: {where: {year: 2024, on: 2024-01-31}}}\n"
        "thresholds: {grades: {alpha: 1e-3, literal: yes}, ks: {top_deciles: 010}}\n",
        base="dataset: a.csv\nscore: pd\n",
    )
    config = loaded.config
    assert (config.target.event, config.target.non_event) == (["yes"], ["NO", "010", "1_0", "12:30"])
    assert (config.model.version, config.model.id) == ("3.10", "0x1F")
    assert config.samples["2024"].where == {"year": ["2024"], "on": ["2024-01-31"]}
    grades = loaded.thresholds["grades"]
    assert (grades["alpha"], grades["literal"], loaded.thresholds["ks"]["top_deciles"]) == (0.001, True, 10)


def test_a_repeated_key_names_both_lines(fault):
    message = fault("thresholds:\n  auc:\n    warn: {at_least: 0.1}\n    warn: {at_least: 0.5}\n")
    assert "thresholds.auc.warn: is given twice, on line 6 and line 7" in message


def test_json_with_tabs_a_byte_order_mark_and_escapes(job):
    config = {"dataset": "a.csv", "target": {"column": "y", "event": 1}, "score": "pd", "model": {"name": "é 𠮷"}}
    loaded = job(json.dumps(config, indent="\t"), base="\ufeff").config
    assert (loaded.target.event, loaded.model.name) == (["1"], "é 𠮷")


def test_anchors_and_merges(job):
    text = "samples:\n  a: &a {dataset: x.csv, where: {s: 1}}\n  b: {<<: *a, where: {s: 2}}\n"
    sample = job(text).config.samples["b"]
    assert (sample.dataset.path, sample.where) == ("x.csv", {"s": ["2"]})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model:\n\tname: a\n", "line 5: not valid YAML"),
        ('id: "C:\\data\\x"\n', "single quotes"),
        ("features: [a, b\ncutoffs: 1\n", "from line 4"),
        ("id: !!python/name:os.getcwd ''\n", "tags are not read"),
        ("id: *nothing\n", "no finished anchor"),
        ("id: &a [*a]\n", "no finished anchor"),
        ("---\nid: a\n", "second YAML document"),
        ("id:\xa0a\ndate: d\n", "no-break"),
        ("id: {{name}}\n", "plain name"),
        ("id: \0\n", "not text"),
        ("id: " + "[" * 30 + "]" * 30, "20 levels deep"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "50,000 values"),
        ("#" * 1_000_001, "larger than 1,000,000 bytes"),
        (f"features: [{', '.join(f'x{n}' for n in range(2001))}]\n", "more than 2,000 items"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_read(fault, text, words):
    assert words in fault(text)


def test_a_file_that_is_no_config(fault, tmp_path, rules):
    assert "is not a config" in fault(base="")
    assert "is not a config" in fault(base="y,pd\n0,0.1\n")
    (tmp_path / "a.yaml").write_bytes("target: y\nid: Süd\n".encode("cp1252"))
    for name, words in (("a.yaml", "line 2: not UTF-8"), ("b.yaml", "cannot read")):
        with pytest.raises(ConfigError, match=words):
            load(tmp_path / name, rules)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_files_as_powershell_saves_them(tmp_path, rules, encoding):
    texts = {
        "a.yaml": "dataset: Süd.csv\ntarget: y\nscore: pd\npolicy: bank.yaml\nreview: {purpose: aim.md}\n",
        "bank.yaml": "policy: strict\n",
        "aim.md": "Für 東京.\nZweite Zeile.",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text("\ufeff" + text, encoding=encoding, newline="\r\n")
    job = load(tmp_path / "a.yaml", rules)
    assert (job.config.dataset.path, job.strict, job.config.review.purpose) == ("Süd.csv", True, texts["aim.md"])


TEXTS = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=8).filter(lambda text: text != "<<")


@quick
@given(st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8), st.booleans())
def test_whatever_pyyaml_writes_is_read_back(tree, flow):
    assert parse(yaml.safe_dump(tree, default_flow_style=flow), "a").tree == tree


KEYS = st.sampled_from(
    [
        "column",
        "kind",
        "path",
        "where",
        "role",
        "event",
        "auc",
        "ks",
        "pass",
        "at_least",
        "comments",
        "overrides",
        "check",
        "logo",
        "order",
        "dataset",
        "x",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["", "a", "points", "a.md", "${X", "auc", 1, 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(quick, max_examples=400)
@given(st.dictionaries(st.sampled_from(list(Config.model_fields)), VALUES, max_size=2))
def test_any_config_is_refused_cleanly_or_survives_being_published(rules, changes):
    try:
        shown = public(load({"dataset": "a.csv", "target": "y", "score": "pd"} | changes, rules))
    except ConfigError as error:
        assert "config" in str(error)
    else:
        assert public(load(json.loads(json.dumps(shown, allow_nan=False)), rules)) == shown
