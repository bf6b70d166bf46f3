"""`labels` stand for columns and samples in the documents, and for nothing else."""

import re
from html import unescape

import numpy as np
import pytest
from given_models import CARD, SCALING, applicants, saved
from reviews import book, causes, pair, result, review

import validator
from validator.errors import ConfigError
from validator.labels import with_labels
from validator.render.edition import Edition, render_html
from validator.results import Results
from validator.text import NAME_START

ROLES = ["y", "pd", "rival", "x1", "x2", "housing", "grade", "previous", "region", "month", "id", "owed", "dev", "oot"]
LABELS = {role: f"<{role.upper()} & co>" for role in ROLES}


def flawed():
    """A book that breaks many rules, so that many sentences name a column."""
    later = book(seed=2, shift=0.8)
    rng = np.random.default_rng(3)
    later.loc[(later.region == "east") & (rng.random(len(later)) < 0.15), "y"] = 1
    later.loc[rng.random(len(later)) < 0.4, "x2"] = np.nan
    return pair(book(), later).assign(owed=100.0)


def reviewed(name, **more):
    """The review of one book, whose columns and samples are called `name[role]`."""
    config = {
        "target": name["y"],
        "score": name["pd"],
        "samples": {
            name["dev"]: {"where": {"sample": "dev"}, "role": "development"},
            name["oot"]: {"where": {"sample": "oot"}},
        },
        "features": [name["x1"], name["x2"], name["housing"]],
        "grade": {"column": name["grade"], "previous": name["previous"]},
        "segments": [name["region"]],
        "date": name["month"],
        "id": name["id"],
        "exposure": name["owed"],
        "challenger": [name["rival"]],
        "regression": {"selection": "forward_lr"},
        "labels": {name[role]: label for role, label in LABELS.items()},
    }
    return review(flawed().rename(columns=name), **config | more)


def shown(results):
    """Less the hashes, which follow the names."""
    page = render_html(Edition(Results.model_validate_json(results.model_dump_json()))).partition("<main>")[2]
    text = " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())
    return re.sub(r"\b[0-9a-f]{12,}\b|-[0-9A-F]{4}\b|\d\d:\d\d:\d\d", "#", text)


@pytest.fixture(scope="module")
def odd():
    return reviewed({role: f"zq_{role}" for role in ROLES})


def test_no_name_is_left_in_the_document(odd):
    text = shown(odd)
    assert re.findall(r".{0,40}zq_.{0,30}", text, re.IGNORECASE) == []
    assert "The input <X1 & co> has drifted" in text


def test_columns_named_as_ordinary_words_give_the_same_document(odd):
    words = [
        "default",
        "score",
        "rate",
        "x",
        "a",
        "in",
        "grade",
        "pass",
        "east",
        "the",
        "id",
        "of",
        "development",
        "AUC",
    ]
    assert shown(reviewed(dict(zip(ROLES, words, strict=True)))) == shown(odd)


def test_the_results_keep_the_names(odd):
    stored = odd.model_dump_json(exclude={"config"})
    assert "& co" not in stored and NAME_START not in stored
    assert "The input zq_x1 has drifted" in [finding.title for finding in odd.findings]


def test_the_validators_own_text_is_left_alone():
    results = review(book(), labels={"pd": "Scorecard"}, review={"purpose": "The pd column."})
    assert with_labels(results).narrative.purpose == "The pd column."


def test_a_finding_from_the_last_review_takes_todays_labels(tmp_path):
    config = {"target": "y", "score": "pd", "challenger": "rival"}
    worse = book().rename(columns={"pd": "rival", "rival": "pd"})
    validator.validate(config | {"labels": {"rival": "Old"}}, worse).write(tmp_path, "json")
    later = validator.validate(config | {"labels": {"rival": "New"}}, book(seed=2), previous=tmp_path).results
    assert "A challenger discriminates better: New" in [finding.title for finding in with_labels(later).changes.closed]


def test_a_cell_of_the_grid_names_its_column():
    data = book(12_000).assign(flag=lambda rows: rows.index % 2)
    data.loc[(data.flag == 0) & (data.month == "2025-03-01") & (data.index % 8 == 0), "y"] = 1
    results = with_labels(review(data, segments=["flag"], date="month", labels={"flag": "Restructured"}))
    assert "Restructured = 0 in 2025-03 has" in result(results, "segment_grid").summary


def test_two_samples_cannot_share_a_label():
    with pytest.raises(ConfigError, match="two samples would be called 'b'"):
        review(book(), samples={"a": {}, "b": {}}, labels={"a": "b"})


def test_a_label_for_nothing_is_reported():
    assert "Label of pdd" in [omission.what for omission in review(book(), labels={"pdd": "PD"}).omissions]


@pytest.mark.parametrize("labels", [{"region": "Area"}, {}])
def test_a_part_that_is_overridden_is_counted_and_named_by_its_label(tmp_path, labels):
    entry = {"check": "segments", "status": "warn", "reason": "Watched.", "approver": "Committee"}

    def after_the_last(period, *regions):
        overrides = [entry | {"segment": {"region": region}} for region in regions]
        config = {"target": "y", "score": "pd", "segments": "region", "labels": labels}
        config["review"] = {"period": period, "overrides": overrides}
        report = validator.validate(config, book(), previous=tmp_path if period != "1" else None)
        report.write(tmp_path, "json", overwrite=True)
        assert NAME_START not in report.results.model_dump_json()
        return shown(report.results)

    name = labels.get("region", "region")
    assert "2 results overridden" in after_the_last("1", "east", "north")
    text = after_the_last("2", "north", "west")
    assert f"The override of Performance by segment for {name} = east (pass to warn) has lapsed." in text
    assert f"Newly overridden: Performance by segment for {name} = west." in text
    assert ("region" in text) == (not labels)


@pytest.mark.parametrize(
    "content", [CARD, "term,coefficient\nIntercept,-2\nage,0.03\nratio,1\nhome[T.own],-0.5\n"], ids=["card", "terms"]
)
def test_no_name_is_left_by_the_model_the_groups_or_the_cutoffs(tmp_path, content):
    names = {name: f"zq_{name}" for name in ("age", "ratio", "home", "pd", "y", "sex", "rival")}
    data = applicants(4000)
    data = data.assign(sex=np.where(data.home == "own", "m", "f"), rival=data.pd[::-1].to_numpy())
    data.loc[:20, "home"] = "boat"
    data.loc[(data.home == "rent") & (data.age < 30) & (data.index % 2 == 0), "y"] = 1
    model = saved(tmp_path, re.sub(r"\b(age|ratio|home)\b", r"zq_\1", content), scenarios={"bad": {"zq_ratio": "+20%"}})
    cutoff = float(data.pd.median())
    results = review(
        data.rename(columns=names),
        target="zq_y",
        score="zq_pd",
        challenger="zq_rival",
        model=model | ({"scaling": SCALING} if content == CARD else {}),
        features=[{"column": "zq_age", "risk": "falls"}, {"column": "zq_ratio", "risk": "falls"}],
        cutoffs=[cutoff, "top 5%"],
        fairness={"cutoff": cutoff, "attributes": {"zq_sex": "m", "zq_age": {"bands": [30], "reference": 40}}},
        labels={column: name.upper() for name, column in names.items()},
    )
    assert {"REPLICATION", "DIRECTION", "IMPACT", "PROXY"} <= {cause.partition("-")[0] for cause in causes(results)}
    assert re.findall(r".{0,40}zq_.{0,30}", shown(results)) == []


def test_a_lone_sample_is_not_called_by_its_name_in_a_legend_or_a_heading():
    text = shown(review(book()))
    assert "Observed Random" in text and "validation Random" not in text
    assert "Measure Result Threshold to pass" in text


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["../../demo/loans.csv", r"..\cards\card.csv"], ["loans.csv", "card.csv"]),
        (["2024/loans.csv", "2025/loans.csv"], ["2024/loans.csv", "2025/loans.csv"]),
        (["loans/*.parquet"], ["loans/*.parquet"]),
    ],
)
def test_an_input_goes_by_its_files_name_where_that_tells_it_apart(odd, paths, names):
    inputs = [odd.inputs[0].model_copy(update={"name": path}) for path in paths]
    results = odd.model_copy(update={"inputs": inputs})
    assert re.findall(r"Read from (\S+)", shown(results)) == names
    assert f">{' and '.join(names)}<" in render_html(Edition(results))  # on the cover


def test_a_name_that_is_too_long_is_measured_in_characters():
    with pytest.raises(ConfigError, match="more than 30 characters"):
        review(book(), review={"severities": {"high": "x" * 31}})
