import pandas as pd
import pytest
from cli.helpers import FAILS, contents, portfolio, run, stored


@pytest.fixture
def review(tmp_path):
    """Review the portfolio for a period, following the review before, and return the changes."""
    out = tmp_path / "out"

    def review(period, *arguments, **settings):
        config = portfolio(tmp_path, review={"period": period}, **settings)
        assert run(config, out, *(["--previous", out] if out.exists() else []), "--fail-on", "never", *arguments) == 0
        return stored(out)["changes"]

    return review


def findings(changes):
    return {
        **{kind: changes[kind] for kind in ("new", "recurring") if changes[kind]},
        **{kind: [finding["id"] for finding in changes[kind]] for kind in ("closed", "untested") if changes[kind]},
    }


def thresholds(changes):
    return {change["key"]: (change["before"], change["after"]) for change in changes["thresholds"]}


def test_a_finding_is_followed_through_a_chain_of_reviews(review):
    assert review("Q1") is None
    (finding,) = review("Q2", *FAILS)["new"]
    assert findings(review("Q3", *FAILS)) == {"recurring": [finding]}
    assert findings(review("Q4", skip={"auc": "Not wanted"})) == {"untested": [finding]}
    assert findings(review("Q5", skip={"auc": "Not wanted"})) == {"untested": [finding]}
    assert findings(review("Q6", *FAILS)) == {"recurring": [finding]}
    changes = review("Q7")
    assert findings(changes) == {"closed": [finding]}
    assert [past["period"] for past in changes["reviews"]] == [f"Q{n}" for n in range(1, 8)]
    statuses = [
        figure["status"] for past in changes["reviews"] for figure in past["figures"] if figure["check"] == "auc"
    ]
    assert statuses == ["pass", "fail", "fail", "fail", "pass"]
    assert "from fail in the last review (Q6) to pass" in changes["summary"]
    assert "auc.pass.at_least" in changes["summary"]


def test_a_finding_is_not_closed_by_dropping_its_segment(review, tmp_path):
    loans = pd.read_csv(portfolio(tmp_path).with_suffix(".csv"))
    loans["channel"] = loans["product"]
    loans.to_csv(tmp_path / "mended.csv")
    loans.loc[loans.index % 7 == 0, "channel"] = "broker"
    loans.loc[loans.channel == "broker", "pd"] = loans.pd[loans.channel == "broker"].to_numpy()[::-1]
    loans.to_csv(tmp_path / "broken.csv")
    review("Q0")
    (finding,) = review("Q1", dataset="broken.csv", segments=["product", "channel"])["new"]
    for period in ("Q2", "Q3"):
        assert findings(review(period, segments=["product"])) == {"untested": [finding]}
    assert findings(review("Q4", dataset="mended.csv", segments=["channel"])) == {"closed": [finding]}


def test_a_finding_that_another_takes_over_is_not_closed(review):
    low_ks = {"ks": {"pass": {"at_least": 69}}}
    review("Q0")
    assert review("Q1", thresholds=low_ks)["new"] == ["KS"]
    changes = review("Q2", *FAILS, thresholds=low_ks)
    assert findings(changes) == {"new": ["WEAK"]}
    assert "now part of another (KS)" in changes["summary"]


def test_every_moved_line_is_listed(review):
    review("Q1")
    assert thresholds(review("Q2", seed=4)) == {}
    changes = review("Q3", thresholds={"auc": {"pass": {"at_least": 0.65}}}, conservative=True, skip={"ks": "Unused"})
    assert thresholds(changes) == {
        "auc.pass.at_least": ("0.7", "0.65"),
        "conservative": ("no", "yes"),
        "ks": ("switched on", "switched off"),
    }
    assert thresholds(review("Q4", policy="strict"))["policy"] == ("standard", "strict")


def test_a_retried_job_does_not_follow_itself(review, monkeypatch):
    review("Q1")
    first = review("Q2", *FAILS)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1790000000")
    again = review("Q2", *FAILS)
    assert len(again["reviews"]) == 2 and again["new"] == first["new"] != []


def test_another_models_pack_or_an_altered_one_is_refused(tmp_path, capsys):
    config, old = portfolio(tmp_path), tmp_path / "old"
    run(config, old)
    assert run(config, tmp_path / "new", "--previous", old, "--set", "model.id=LGD-2") == 2
    assert "PD-1" in capsys.readouterr().err
    (old / "results.json").write_bytes(contents(old)["results.json"].replace(b'"pass"', b'"fail"'))
    assert run(config, tmp_path / "new", "--previous", old) == 2
    assert "changed: results.json" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("before", "now", "code"),
    [
        ({"name": "Cards"}, {"name": "Cards"}, 0),
        ({"name": "Cards"}, {"name": "Mortgages"}, 2),
        ({"name": "Cards"}, {"name": "Mortgages", "id": "PD-2"}, 2),
        ({"name": "Cards"}, {"name": "Cards", "id": "PD-1"}, 0),
        ({"name": "Cards", "id": "PD-1"}, {"name": "Credit cards", "id": "PD-1"}, 0),
        ({"name": "Cards", "id": "PD-1"}, {"name": "Cards"}, 2),
        ({"name": "Cards"}, {}, 2),
        ({}, {"name": "Cards"}, 2),
        ({}, {"name": "Cards", "id": "PD-1"}, 0),
        ({}, {}, 0),
    ],
)
def test_a_model_is_known_by_its_id_or_else_its_name(tmp_path, before, now, code):
    run(portfolio(tmp_path, model=before), tmp_path / "old")
    assert run(portfolio(tmp_path, model=now), tmp_path / "new", "--previous", tmp_path / "old") == code


def test_a_nameless_model_is_known_by_its_score(tmp_path, capsys):
    config = portfolio(tmp_path, model={})
    run(config, tmp_path / "old")
    assert run(config, tmp_path / "new", "--previous", tmp_path / "old", "--set", "score=pd_cards") == 2
    assert "its score.column is 'pd'" in capsys.readouterr().err
