"""Files that other libraries wrote from a synthetic book, which holds their own scores. fixtures/make.py makes them."""

from pathlib import Path

import pandas as pd
import pytest
import xgboost
from given_models import opened
from reviews import checked

from validator.errors import ConfigError, DataError

FIXTURES = Path(__file__).parent / "fixtures"
BOOK = pd.read_csv(FIXTURES / "book.csv")
GLM_INPUTS = ["home", "net inc", "ratio", "term", "insured"]


def replicated(file, score, **settings):
    found = checked("replication", BOOK, score=score, model={"file": FIXTURES / file, **settings})
    return found.status, found.values["compared"]


def points(column):
    return {"column": column, "kind": "points", "higher": "safer"}


def test_optbinning_with_apostrophes_in_its_levels():
    assert replicated("optbinning.csv", points("optbinning")) == ("pass", 300)


def test_optbinning_with_bins_that_rounding_closed():
    with pytest.raises(ConfigError, match=r"in 'ratio', no value can fall in the bin '\[0.0.*show_digits"):
        opened({"file": FIXTURES / "optbinning_rounded.csv"})


def test_toad_with_blanks_that_have_no_bin_of_their_own():
    assert replicated("toad.json", points("toad")) == ("pass", 300)
    found = checked("replication", BOOK, score=None, model={"file": FIXTURES / "toad.json", "no_bin": "unscored"})
    assert found.values["unscored"] == BOOK[["savings", "job"]].isna().any(axis=1).sum()


@pytest.mark.parametrize("file", ["glm_summary.csv", "glm_coef.csv"])
def test_the_terms_of_rs_glm(file):
    with pytest.raises(DataError, match=r"(?s)no column 'homeown', which `model` names.*level.*model\.inputs"):
        replicated(file, "glm")
    assert replicated(file, "glm", inputs=GLM_INPUTS) == ("pass", 300)


@pytest.mark.parametrize("file", ["dart.json", "dart.ubj"])
def test_dart_from_xgboost_3_4_is_scored_rightly_or_not_at_all(file):
    if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):
        assert replicated(file, "dart") == ("pass", 300)
    else:
        with pytest.raises(ConfigError, match=r"XGBoost 3\.4 saved it"):
            replicated(file, "dart")
