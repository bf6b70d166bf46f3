"""Scorecards and coefficient tables, in the forms that their libraries write and that people type."""

import json
import pickle

import numpy as np
import openpyxl
import pytest
import statsmodels.formula.api as smf
from given_models import CARD, POINTS, applicants, opened, saved
from reviews import checked

from validator.batches.rows import MISSING, Labels
from validator.errors import ConfigError

NAN = np.nan


def scores(tmp_path, lines, values, name="card.csv", **settings):
    """Of a card with the one characteristic x."""
    text = "variable,bin,points\n" + "".join(f'x,"{label}",{points}\n' for label, points in lines.items())
    model = opened(saved(tmp_path, text, name, **settings))
    column = Labels(np.arange(len(values), dtype=np.uint8), tuple(values)) if isinstance(values[0], str) else values
    return model.evaluator.score({"x": column if isinstance(column, Labels) else np.array(values, float)})


@pytest.mark.parametrize(
    "labels",
    [
        ["(-inf, 25.00)", "[25.00, 40.00)", "[40.00, inf)", "Missing"],
        ["[-inf,25.0)", "[25.0,40.0)", "[40.0,inf)", "missing"],
        ["[-inf ~ 25)", "[25 ~ 40)", "[40 ~ inf)", "nan"],
        ["<25", "25-39", "40+", "MISSING"],
        ["≤ 24", "25 to 39", "≥40", "(blank)"],
        ["x < 25", "25 <= x < 40", "x >= 40", "NA"],
        ["under 25", "25 to under 40", "40 and over", "null"],
        ["(-inf, 24]", "(24, 39]", "over 39", "missing"],
        ["LOW-<25", "25-<40", "40-HIGH", "missing"],
    ],
)
def test_ranges_however_they_are_written(tmp_path, labels):
    found = scores(tmp_path, dict(zip(labels, [1, 2, 3, 4], strict=True)), [-5, 24, 25, 39, 40, 1e9, NAN])
    assert found.tolist() == [1, 1, 2, 2, 3, 3, 4]


@pytest.mark.parametrize(
    "labels",
    [
        ["['a' 'b c']", "['NA']", "Missing"],
        ["<ArrowStringArray>\n['a', 'b c']\nLength: 2, dtype: str", "<ArrowStringArray>\n['NA']\nLength: 1", "Missing"],
        ["['a', 'b c']\nCategories (3, object): ['NA', 'a', 'b c']", "['NA']", "Missing"],
        ["a%,%b c", "NA", "missing"],
        ["a,b c", "NA", "nan"],
        ["a; b c", "NA", "missing"],
    ],
)
def test_levels_however_they_are_written(tmp_path, labels):
    found = scores(tmp_path, dict(zip(labels, [1, 2, 3], strict=True)), ["a", "b c", "NA", MISSING, "A", "new"])
    np.testing.assert_equal(found, [1, 1, 2, 3, NAN, NAN])


@pytest.mark.parametrize(
    ("lines", "values", "settings", "expected"),
    [
        ({"[12  6 30]": 1, "[1. 2.]": 2}, ["6", "30.0", "2", "7"], {}, [1, 1, 2, NAN]),
        ({"100.0": 9, "[-inf,80.0)%,%missing": 1, "[80.0,inf)": 2}, [100, NAN, 79, 99], {}, [9, 1, 1, 2]),
        ({"a,nan": 1, "else": 2}, [MISSING, "z"], {}, [1, 2]),
        ({"Own, outright": 1, "Own, mortgage": 2}, ["Own, outright", "Own"], {}, [1, NAN]),
        ({"0": 1, "1": 2, "2+": 3}, [0, 1, 5, 0.5, NAN], {}, [1, 2, 3, NAN, NAN]),
        ({"<1,000": 1, "1,000-1,999": 2, ">=2,000": 3}, [999, 1000, 1999.5], {}, [1, 2, NAN]),
        ({"(-inf, 5.00)": 1, "[5.00, inf)": 2, "Special": 9}, [-9, 5], {}, [1, 2]),
        ({"<5": 1, "5+": 2}, [NAN, 3], {"no_bin": "last"}, [2, 1]),
        ({"['parents'', 'rock 'n' roll']": 1, "['a''b']": 2}, ["parents'", "rock 'n' roll", "a"], {}, [1, 1, NAN]),
        ({"(-inf, 5.00)": 1, "[5.00, inf)": 2, "Special": 9}, [-9, -8], {"special": {"x": [-9]}}, [9, 1]),
        ({"(-inf, 5)": 1, "[5, inf)": 2, "no file": 9}, [-9], {"special": {"x": {"no file": [-9]}}}, [9]),
        ({"a": 5, "b": 3, "missing": 4}, ["z"], {"no_bin": "missing"}, [4]),
        ({"a": 5, "b": 3}, ["z", MISSING], {"no_bin": "lowest"}, [3, 3]),
        ({"a": 5, "b": 3}, ["z", "a"], {"no_bin": "zero", "base_points": 100}, [100, 105]),
    ],
)
def test_special_values_and_those_with_no_bin(tmp_path, lines, values, settings, expected):
    np.testing.assert_equal(scores(tmp_path, lines, values, **settings), expected)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"0-10": 1, "10-20": 2}, "overlap"),
        ({"<10": 1, ">10": 2}, "leave a gap"),
        ({"[0, 10)": 1, "[11, 20)": 2}, "leave a gap"),
        ({"a%,%b": 1, "b": 2}, "two bins take 'b'"),
        ({"['a' 'b' ... 'z']": 1}, "cut short"),
        ({"<10": 1, "ten or so": 2}, "neither a range nor a number"),
        ({"['parents', own', 'rent']": 1}, "do not pair"),
        ({"<10": "ten"}, "must be a number"),
    ],
)
def test_a_doubtful_card_is_refused(tmp_path, lines, message):
    with pytest.raises(ConfigError, match=f"card.csv: .*{message}"):
        scores(tmp_path, lines, [1])


def test_random_ranges_agree_with_a_search(tmp_path):
    rng = np.random.default_rng(1)
    for side, form in (("right", "[{}, {})"), ("left", "({}, {}]")):
        edges = np.unique(rng.normal(size=300).round(3))
        bounds = ["-inf", *edges, "inf"]
        lines = {form.format(*bounds[k : k + 2]): k for k in rng.permutation(len(edges) + 1)}
        values = np.r_[edges, rng.normal(size=500)]
        assert scores(tmp_path, lines, values).tolist() == np.searchsorted(edges, values, side).tolist()


@pytest.mark.parametrize(
    "header", ["Features,Bins,Score", "Variables,Attributes,Scores", "characteristics,ranges,points"]
)
@pytest.mark.parametrize("constant", ["Intercept,Intercept,500", "Intercept,0,500", ",Intercept,500", "const,,500"])
def test_plural_headers_and_a_line_for_the_intercept(tmp_path, header, constant):
    card = "\n".join([header, *CARD.splitlines()[2:], constant])
    assert checked("replication", applicants(300), score=POINTS, model=saved(tmp_path, card)).status == "pass"


def test_blank_base_points_may_be_given_in_the_config(tmp_path):
    model = saved(tmp_path, CARD.replace(",,500", ",,"), base_points=500)
    assert checked("replication", applicants(300), score=POINTS, model=model).status == "pass"


@pytest.mark.parametrize("term", ["home.L", "homeown:age", "factor(home)own:age", "poly(age; 2)1"])
def test_rs_contrasts_and_interactions_are_refused(tmp_path, term):
    with pytest.raises(ConfigError, match="is a transform or an interaction"):
        opened(saved(tmp_path, f"term,estimate\n(Intercept),1\n{term},2\n", inputs=["home", "age"]))


def test_a_card_as_people_save_it(tmp_path):
    data = applicants(300)
    semicolons = (
        "\ufeffApproved card\n\nCharacteristic;Attribute;Points\nBase points;;499,5\nAGE;<30;0,5\n;30-44;15,5\n"
        ";45+;35,5\n\nratio;<0,25;30\n;[0,25 ~ 0,6);10\n;>=0,6;−15\n;Missing;5\nhome;own;20\n;rent, free;0\n"
    )
    toad = {
        "age": {"[-inf ~ 30)": 500, "[30 ~ 45)": 515, "[45 ~ inf)": 535},
        "ratio": {"[-inf ~ 0.25)": 30.0, "[0.25 ~ 0.6)": 10, "[0.6 ~ inf)": -15, "nan": 5},
        "home": {"own": 20, "rent,free": 0},
    }
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for line in CARD.replace(", ", "; ").replace('"', "").splitlines():
        name, label, points = line.split(",")
        sheet.append([name, label, points if points == "points" else int(points)])
    book.save(tmp_path / "card.xlsx")
    models = [
        saved(tmp_path, semicolons),
        saved(tmp_path, json.dumps(toad), "a.json"),
        {"file": tmp_path / "card.xlsx"},
    ]
    for model in models:
        found = checked("replication", data, score=POINTS, model=model).values
        assert (found["compared"], found["largest_gap"]) == (300, 0)


@pytest.mark.parametrize(
    "formula", ["y ~ age + ratio + C(home)", "y ~ Q('age') + C(home, Treatment('rent'))", "y ~ 0 + home"]
)
@pytest.mark.parametrize("whole_table", [True, False])
def test_coefficients_from_statsmodels(tmp_path, formula, whole_table):
    data = applicants(400)
    fit = smf.logit(formula, data).fit(disp=0)
    text = fit.summary2().tables[1].to_csv() if whole_table else fit.params.to_csv()
    data["pd"] = fit.predict(data)
    found = checked("replication", data, model=saved(tmp_path, text))
    assert (found.status, found.values["compared"]) == ("pass", data.pd.count())


def test_the_levels_that_take_zero_are_listed(tmp_path):
    text = "term,level,coefficient\nconst,,-1\nhome,own,0.5\nhome,Rent,0.2\n"
    found = checked("replication", applicants(300), score=None, model=saved(tmp_path, text))
    assert "“free” and “rent”" in found.notes[0]


@pytest.mark.parametrize("term", ["np.log(age)", "age:ratio", "I(age ** 2)", "home[T.a]:job[T.b]", "age:home[T.a]"])
def test_no_formula_is_evaluated(tmp_path, term):
    with pytest.raises(ConfigError, match="is a transform or an interaction"):
        opened(saved(tmp_path, f"term,coef\nIntercept,1\n{term},2\n"))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (pickle.dumps({"a": 1}), "model.json", "a pickle runs code"),
        (pickle.dumps({"a": 1}, protocol=0), "model.pkl", "a pickle runs code"),
        (pickle.dumps({"a": 1}, protocol=0), "model.txt", "has no header"),
        ("<PMML/>", "model.pmml", "PMML"),
        ("", "empty.csv", "has no header"),
        ('{"a": ', "model.json", "cannot be read as a model"),
        ("not a workbook", "card.xlsx", "cannot be read as a model"),
        ("term,coef\ny,1\n", "model.csv", "is the config's `target`"),
        pytest.param("1,2\n" * 5_000_000, "data.csv", "Is it the data", id="data"),
        pytest.param("term,coef\n" + "".join(f"x{k},1\n" for k in range(2001)), "m.csv", "2,001 inputs", id="wide"),
        ("coefficient\n-1.1\n0.5\n", "model.csv", "columns term and coefficient"),
        ("feature,map,coef,Points\nage,<30,-1.1,3\nage,30+,-1.1,9\n", "card.csv", "variable, bin and points"),
        ("variable,bin,points\nBase points,,\nage,<30,1\n", "card.csv", "'Base points' has no points"),
        ("term,coef\nconst,1\n", "model.csv", "has no inputs"),
    ],
)
def test_what_is_no_model_is_refused(tmp_path, content, name, message):
    with pytest.raises(ConfigError, match=message):
        opened(saved(tmp_path, content, name))


@pytest.mark.parametrize(
    ("settings", "config", "message"),
    [
        ({}, {"score": "pd"}, "set model.scaling"),
        ({"levels": {"home": ["own"]}}, {}, "model.levels.* does not apply"),
        ({"scenarios": {"bad": {"agee": "-5%"}}}, {}, "Did you mean 'age'"),
        ({"scenarios": {"bad": {"age": "old"}}}, {}, "must be a change"),
        ({"file": "nowhere.csv"}, {}, "there is no file"),
        ({"file": None, "no_bin": "zero"}, {"score": "pd"}, "needs model.file"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, settings, config, message):
    with pytest.raises(ConfigError, match=message):
        opened(saved(tmp_path) | settings, **config)


def test_a_table_s_decimal_mark_is_that_of_its_numbers(tmp_path):
    model = opened(saved(tmp_path, "term;coefficient\nconst;-2,345\nx;1,250\n")).evaluator
    assert (model.intercept, model.slopes) == (-2.345, {"x": 1.25})
    card = opened(saved(tmp_path, "variable;bin;points\nx;1,2;12.345\nx;3;20.125\n")).evaluator
    assert [one.points for one in card.characteristics["x"].bins] == [12.345, 20.125]


def test_the_levels_may_stand_in_the_first_column(tmp_path):
    model = opened(saved(tmp_path, "level,term,coefficient\n,const,-1\n1,children,0.5\n")).evaluator
    assert (model.slopes, model.effects) == ({}, {"children": {"1": 0.5}})


def test_a_card_may_have_old_mac_line_ends_and_spell_a_variable_two_ways(tmp_path):
    card = opened(saved(tmp_path, "variable,bin,points\rAge,<25,1\rage,25+,2\r")).evaluator
    assert card.score({"Age": np.array([20.0, 30.0])}).tolist() == [1, 2]
