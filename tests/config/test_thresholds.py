import pytest


def test_each_layer_changes_only_its_own_keys(job, tmp_path, rules):
    assert job().thresholds == {check: dict(rule.defaults) for check, rule in rules.items()}
    (tmp_path / "bank.yaml").write_text("policy: strict\nthresholds: {grades: {alpha: 0.01, correlation: 0.1}}\n")
    loaded = job("policy: bank.yaml\nthresholds: {grades: {alpha: 0.02}}\n", "thresholds.grades.literal=false")
    assert loaded.thresholds["grades"] == {"alpha": 0.02, "correlation": 0.1, "tolerance": 0, "literal": False}
    assert (loaded.strict, set(loaded.files)) == (True, {"model.yaml", "bank.yaml"})
    assert rules["grades"].defaults["alpha"] == 0.05


@pytest.mark.parametrize(
    ("change", "band"),
    [
        ("{at_least: 30}", {"at_least": 30, "at_most": 70}),
        ("{above: 30}", {"above": 30, "at_most": 70}),
        ("{at_most: null}", {"at_least": 40}),
        ("{below: null}", {"at_least": 40}),
        ("{above: 30, at_least: null}", {"above": 30, "at_most": 70}),
        ("{at_least: null, above: 30}", {"above": 30, "at_most": 70}),
    ],
)
def test_a_bound_replaces_the_one_on_its_side(job, change, band):
    assert job(f"thresholds: {{ks: {{pass: {change}}}}}").thresholds["ks"]["pass"] == band


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("auc.pass.at_least=70", "Did you mean 0.7?"),
        ("ks.pass.at_least=0.4", "Did you mean 40?"),
        ("ks.pass.at_least=75", "no value can be 75 to 70"),
        ("ks.pass={above: 50, at_most: 50}", "no value can be"),
        ("ks.pass={above: 30, at_least: 40}", "same side"),
        ("auc.pass.at_least=null", "no bound left"),
        ("auc.pass=0.7", "must be a mapping"),
        ("auc=0.7", "must be a mapping"),
        ("auc.pass.atleast=0.7", "Did you mean 'at_least'?"),
        ("auc.pass.at_least=0,7", "must be a number"),
        ("auc.pass.at_least=nan", "must be a number"),
        ("ks.top_deciles=2.5", "whole number"),
        ("grades.alpha=5", "above 0 and below 1"),
        ("grades.alpha=null", "must be a number"),
        ("grades.correlation=1", "at least 0 and below 1"),
        ("grades.tolerance=-0.1", "negative"),
        ("grades.literal=maybe", "true or false"),
        ("brier.limit=1", "no thresholds"),
    ],
)
def test_a_threshold_that_cannot_be_meant(fault, setting, words):
    assert words in fault("", f"thresholds.{setting}")


def test_a_policy_files_faults_name_that_file(fault, tmp_path):
    (tmp_path / "bank.yaml").write_text("threshold: {}\nthresholds:\n  auc: {pass: {above: 70}}\n")
    message = fault("policy: bank.yaml\nidd: a\n")
    assert "model.yaml, line 5: idd" in message
    assert "bank.yaml, line 1: threshold: unknown key" in message
    assert "bank.yaml, line 3: thresholds.auc.pass.above" in message
