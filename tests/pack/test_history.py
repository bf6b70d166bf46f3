import pandas as pd
import pytest
from cli.helpers import FAILS, INPUTS, contents, drifting, portfolio, run, signed_off, stored
from reviews import book

# A line that the portfolio's AUC is under, and that of the mended one is over.
LINE = ["--set", "thresholds.auc.pass.at_least=0.825", "--set", "thresholds.auc.warn.at_least=0.825"]
MENDED = {"seed": 15}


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
        **{
            kind: [finding["id"] for finding in changes[kind]]
            for kind in ("closed", "merged", "untested")
            if changes[kind]
        },
    }


def thresholds(changes):
    return {change["key"]: (change["before"], change["after"]) for change in changes["thresholds"]}


def test_a_finding_is_followed_through_a_chain_of_reviews(review):
    assert review("Q1") is None
    (finding,) = review("Q2", *LINE)["new"]
    assert findings(review("Q3", *LINE)) == {"recurring": [finding]}
    assert findings(review("Q4", skip={"auc": "Not wanted"})) == {"untested": [finding]}
    assert findings(review("Q5", skip={"auc": "Not wanted"})) == {"untested": [finding]}
    assert findings(review("Q6", *LINE)) == {"recurring": [finding]}
    changes = review("Q7", *LINE, **MENDED)
    assert findings(changes) == {"closed": [finding]}
    assert [past["period"] for past in changes["reviews"]] == [f"Q{n}" for n in range(1, 8)]
    statuses = [
        figure["status"] for past in changes["reviews"] for figure in past["figures"] if figure["check"] == "auc"
    ]
    assert statuses == ["pass", "fail", "fail", "fail", "pass"]
    assert "from fail in the last review (Q6) to pass" in changes["summary"]


def test_a_moved_line_closes_nothing_until_it_is_moved_back(review):
    review("Q1", *LINE)
    for period in ("Q2", "Q3"):
        (weak,) = review(period, **MENDED)["untested"]
        assert "the rule has changed: auc.pass.at_least from 0.825 to 0.7" in weak["why_open"]
    (weak,) = review("Q4", *LINE, **MENDED)["closed"]
    assert (weak["id"], weak["why_open"]) == ("WEAK", "")


def test_a_finding_is_not_closed_by_dropping_its_segment(review, tmp_path):
    loans = book(12_000).assign(default=lambda loans: loans.y, product=["card", "loan"] * 6000)
    loans["channel"] = loans["product"]
    loans.to_csv(tmp_path / "no-brokers.csv")
    loans.loc[loans.index % 3 == 0, "channel"] = "broker"
    loans.to_csv(tmp_path / "mended.csv")
    loans.loc[loans.channel == "broker", "pd"] = loans.pd[loans.channel == "broker"].to_numpy()[::-1]
    loans.to_csv(tmp_path / "broken.csv")
    review("Q0")
    (finding,) = review("Q1", dataset="broken.csv", segments=["product", "channel"])["new"]
    for period in ("Q2", "Q3"):
        assert findings(review(period, segments=["product"])) == {"untested": [finding]}
    assert findings(review("Q4", dataset="no-brokers.csv", segments=["channel"])) == {"untested": [finding]}
    assert findings(review("Q5", dataset="mended.csv", segments=["channel"])) == {"closed": [finding]}


def test_a_finding_that_another_takes_over_is_not_closed(review):
    low_ks = {"ks": {"pass": {"at_least": 69}}}
    review("Q0")
    assert review("Q1", thresholds=low_ks)["new"] == ["KS"]
    changes = review("Q2", *LINE, thresholds=low_ks)
    assert findings(changes) == {"new": ["WEAK"], "merged": ["KS"]}
    assert "now part of another (KS)" in changes["summary"]
    assert findings(review("Q3", *LINE, **MENDED, skip=["ks"])) == {"closed": ["WEAK"], "untested": ["KS"]}


@pytest.mark.parametrize("length", ["full", "brief"])
def test_a_finding_that_is_still_open_is_named_with_its_severity(review, tmp_path, capsys, length):
    review("Q1", *LINE)
    (weak,) = review("Q2", "--format", "html", skip={"auc": "Not wanted"}, report={"length": length})["untested"]
    assert (
        weak["why_open"] == "For “Area under the ROC curve”, no test was run. Switched off in the config: Not wanted."
    )
    shown = capsys.readouterr().out
    assert "(0 findings, and 1 still open from earlier reviews)" in shown
    assert f"Still open: WEAK (High): {weak['title']}" in shown
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "raised no findings" not in page
    assert "Still open from earlier reviews: WEAK (High), “" in page
    assert page.count(weak["title"]) == 2  # in the summary and the findings
    assert stored(tmp_path / "out")["verdict"] == "pass"


def test_a_finding_is_not_closed_by_filtering_its_rows_out(review):
    review("Q1", *LINE)
    cards = {"validation": {"where": {"product": ["card", "loan"]}}}
    (weak,) = review("Q2", *LINE, **MENDED, samples=cards)["untested"]
    assert "what is measured has changed: where from not set to (product: card, loan)" in weak["why_open"]


def test_a_lower_initial_auc_closes_nothing(review):
    review("Q1", initial_auc=0.95)
    (decline,) = review("Q2", initial_auc=0.75)["untested"]
    assert decline["id"] == "DECLINE" and "initial_auc from 0.95 to 0.75" in decline["why_open"]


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
    review("Q5", initial_auc=0.8)
    assert thresholds(review("Q6", segments=["product"])) == {"initial_auc": ("0.8", "not set")}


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


def test_a_retry_or_an_edit_of_a_first_review_has_no_history(review, capsys):
    assert review("Q1", *FAILS) is None
    assert review("Q1", *FAILS) is None
    shown = capsys.readouterr().out
    assert "takes its place" in shown and "data was different" not in shown
    assert review("q1 ", seed=4) is None
    assert "data was different" in capsys.readouterr().out


def test_an_edit_is_compared_with_the_review_before_and_not_with_its_own_draft(review):
    review("Q1", *LINE)
    first = review("Q2", *LINE, **MENDED)
    assert findings(first) == {"closed": ["WEAK"]}
    edited = review("Q2", *LINE, "--set", "review.findings.WEAK.owner=Retail risk")
    assert findings(edited) == {"recurring": ["WEAK"]} and thresholds(edited) == {}
    again = review("Q2", *LINE, **MENDED)
    assert [past["period"] for past in again["reviews"]] == ["Q1", "Q2"]
    assert (again["summary"], again["closed"], again["thresholds"]) == (
        first["summary"],
        first["closed"],
        first["thresholds"],
    )


def test_without_a_period_a_review_is_known_by_the_rows_that_it_read(review):
    def only(product):
        return {"validation": {"where": {"product": product}}}

    assert review("") is None
    assert review("", *FAILS, segments=["product"]) is None
    assert len(review("", seed=4)["reviews"]) == 2
    assert len(review("", *FAILS, seed=4)["reviews"]) == 2
    assert len(review("", seed=4, samples=only("card"))["reviews"]) == 3
    assert len(review("", seed=4, samples=only("loan"))["reviews"]) == 4


def test_a_review_cannot_follow_one_that_followed_it(review, tmp_path, capsys):
    review("Q1"), review("Q2")
    before = contents(tmp_path / "out")
    assert run(portfolio(tmp_path, review={"period": "Q1"}), tmp_path / "out", "--previous", tmp_path / "out") == 2
    assert "Q2 came after it" in capsys.readouterr().err
    assert contents(tmp_path / "out") == before


def test_a_finding_is_not_closed_by_dropping_its_sample_but_by_its_successor(review, tmp_path):
    loans = pd.read_csv(portfolio(tmp_path).with_suffix(".csv"))
    loans.assign(pd=loans.pd / 3).to_csv(tmp_path / "low.csv")
    portfolio(tmp_path, "mended", seed=5)
    sound, mended = {"dataset": "retail.csv"}, {"dataset": "mended.csv"}
    assert review("Q0", samples={"north": sound, "south 2025": {"dataset": "low.csv"}}) is None
    for period in ("Q1", "Q2"):
        assert findings(review(period, samples={"north": sound})) == {"untested": ["LEVEL"]}
    assert findings(review("Q3", samples={"north": sound, "east 2026": mended})) == {"untested": ["LEVEL"]}
    assert findings(review("Q4", samples={"north": sound, "south 2026": mended})) == {"closed": ["LEVEL"]}


@pytest.fixture
def drift(tmp_path):
    """As `review`, on the book with drifted inputs. Returns the names of the inputs in each state."""
    out = tmp_path / "out"

    def drift(period, **book):
        run(drifting(tmp_path, period, **book), out, *(["--previous", out] if out.exists() else []))
        changes = stored(out)["changes"] or {}
        states = {state: changes.get(state, []) for state in ("closed", "merged", "untested")}
        return {
            state: [s["name"] for one in found for s in one["subjects"]] for state, found in states.items() if found
        }

    return drift


def test_dropping_drifted_inputs_closes_nothing(drift):
    drift("Q1")
    assert drift("Q2", drifted=[], features=INPUTS[:6]) == {"closed": INPUTS[:5], "untested": INPUTS[5:]}
    assert drift("Q3", drifted=[]) == {"closed": INPUTS[5:]}


def test_an_input_dropped_from_a_finding_that_recurs_keeps_it_open(drift, tmp_path):
    drift("Q1")
    assert drift("Q2", features=INPUTS[:7]) == {}
    assert drift("Q3", drifted=INPUTS[:5], features=INPUTS[:7]) == {"untested": INPUTS[5:7]}
    (more,) = stored(tmp_path / "out")["changes"]["untested"]
    assert more["why_open"] == "For f7, there is no result: it was left out, or is too small to report."


def test_an_input_that_gets_a_finding_of_its_own_is_not_closed(drift):
    drift("Q1")
    assert drift("Q2", drifted=INPUTS[5:]) == {"closed": INPUTS[:5], "merged": INPUTS[5:]}


def test_an_input_that_left_the_regression_closes_nothing(review, tmp_path):
    book(2000).assign(noise=[0, 0, 1, 1] * 500).to_csv(tmp_path / "book.csv")
    fitted = {"dataset": "book.csv", "target": "y", "score": None, "skip": ["ks"]}
    review("Q1", features=["x1", "x2", "noise"], **fitted)
    (idle,) = review("Q2", features=["x1", "x2"], **fitted)["untested"]
    assert idle["id"] == "IDLE-INPUT" and idle["why_open"].startswith("For noise, there is no result: it was left out")


@pytest.mark.parametrize(("now", "others"), [({}, []), ({"seed": 4}, []), ({}, ["Approver"])])
def test_a_signed_review_is_followed_and_never_replaced(tmp_path, capsys, now, others):
    own = {"MV-1": {"title": "No reject inference", "severity": "high"}}
    config = portfolio(tmp_path, review={"period": "Q1", "findings": own})
    signed = signed_off(config, tmp_path / "signed")
    entries = signed["config"]["review"]["sign_off"] + others  # with others, only one of two has signed
    config = portfolio(tmp_path, review={"period": "Q1", "findings": own, "sign_off": entries})
    run(config, tmp_path / "retry", "--previous", tmp_path / "signed")
    assert (stored(tmp_path / "retry")["digest"], stored(tmp_path / "retry")["changes"]) == (signed["digest"], None)

    config, out = portfolio(tmp_path, review={"period": "Q1"}, **now), tmp_path / "out"
    for previous in (tmp_path / "retry", out):  # and the draft that follows it can be redone
        run(config, out, "--previous", previous)
        changes = stored(out)["changes"]
        assert [past["digest"] for past in changes["reviews"]] == [signed["digest"], ""]
        assert "MV-1" in changes["recurring"]
    assert capsys.readouterr().out.count("and was signed. It stays in the history") == 1
