from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sources.helpers import mentions, read, refusal

from validator.sources import numbers

quick = settings(derandomize=True, deadline=None, max_examples=60)


def parsed(texts, mark, **options):
    return numbers.parse(pl.Series(texts, dtype=pl.String), mark, **options).to_list()


def test_the_usual_spellings():
    spellings = {
        "1,234.5": 1234.5,
        "12,34,567": 1234567,
        "1 234.5": 1234.5,
        "1\xa0234": 1234,
        "1'234.5": 1234.5,
        " .5 ": 0.5,
        "−2": -2,
        "(1,200.50)": -1200.5,
        "7-": -7,
        "$1,200": 1200,
        "-€3": -3,
        "3 €": 3,
        "1E-3": 0.001,
        "5.1%": 0.051,
    }
    assert parsed(list(spellings), ".") == list(spellings.values())
    assert parsed(["1.234,5", "0,5", "1,5E-3", "1.234", "2,5 %"], ",") == [1234.5, 0.5, 0.0015, 1234, 0.025]
    assert parsed(["5.1%", "5.1"], ".", in_percent=True) == [5.1, 5.1]


def test_what_is_not_quite_a_number_is_not_read():
    texts = ["1,5", "0,125", "1,23,4", "1.2.3", "1 2", "1-2", "--1", "5%%", "<0.1", "1_000", "0x10", "٣", "1e", "$"]
    assert parsed(texts, ".") == [None] * len(texts)
    assert parsed(["0.5", "0.125", "1,234.5"], ",") == [None] * 3
    assert parsed(["1,234", "1.234", "1,5", "0.125", "7"], None) == [None, None, 1.5, 0.125, 7]


@quick
@given(
    st.lists(st.decimals(-(10**12), 10**12, places=7), min_size=1, max_size=20),
    st.sampled_from([(".", ","), (",", "."), (",", " "), (".", "'"), (".", ""), (",", "")]),
    st.booleans(),
)
def test_any_number_in_any_style_rounds_as_python_does(values, marks, percent):
    style = str.maketrans({".": marks[0], ",": marks[1]})
    texts = [f"{value:,f}".translate(style) + "%" * percent for value in values]
    assert parsed(texts, marks[0]) == [float(value / 100 if percent else value) for value in values]


@quick
@given(st.lists(st.text("0123456789.,-e ", max_size=9), min_size=1, max_size=50))
def test_any_text_gives_its_own_digits_or_nothing(texts):
    for text, value in zip(texts, parsed(texts, "."), strict=True):
        if value is not None:
            bare = text.replace(",", "").replace(" ", "")
            assert value == float("-" + bare[:-1] if bare.endswith("-") else bare)


def test_long_decimals_round_correctly_in_a_csv_and_a_decimal_column(csv):
    texts = ["0.10403182013606392", "0.500000000000000166533453693773", "0.299999999999999988897769753749"]
    expected = list(map(float, texts))
    assert csv("y,pd\n" + "".join(f"1,{text}\n" for text in texts)).column("score") == expected
    assert read(pl.DataFrame({"y": [1] * 3, "pd": list(map(Decimal, texts))})).column("score") == expected


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "NULL", ".", ".A", "-", "#N/A", "?", " "])
def test_a_mark_for_missing_is_missing(csv, mark):
    got = csv(f"y,pd,x\n0,0.1,{mark}\n1,{mark},2\n1,0.3,3\n{mark},0.4,4\n", features="x")
    assert got.column("features", "x") == [None, 3]
    assert got.excluded() == {"missing score": 1, "missing outcome": 1}


def test_an_ambiguous_number_follows_its_column_then_its_file_and_else_is_refused(csv):
    points = {"column": "x", "kind": "points", "higher": "riskier"}
    assert csv("y;x\n0;1,234\n1;2,5\n", score=points).column("score") == [1.234, 2.5]
    assert csv("y;x\n0;1,234\n1;2,500.5\n", score=points).column("score") == [1234, 2500.5]
    assert csv("y;pd;x\n0;0,1;1.234\n", features="x").column("features", "x") == [1234]
    assert csv("y,x\n0,1.234\n", score=points).column("score") == [1.234]
    for text in ("y;x\n0;1.234\n", 'y,x\n0,"1,234"\n'):
        assert mentions(refusal(csv, text, score=points), "line 2", "234'", "dataset.decimal")
    assert csv("y;x\n0;1.234\n", {"decimal": ","}, score=points).column("score") == [1234]


def test_the_mark_is_sought_in_later_parts_and_then_holds(csv, small_parts):
    points = {"column": "x", "kind": "points", "higher": "riskier"}
    assert csv("y;x\n" + "0;1,234\n" * 30 + "1;0,5\n", score=points).column("score") == [1.234] * 30 + [0.5]
    assert mentions(refusal(csv, "y;pd\n" + "0;0,1\n" * 30 + "1;0.5\n"), "line 32", "'0.5'", "decimal comma")
    assert mentions(refusal(csv, "y;x\n" + "0;7\n" * 30 + "1;1.234\n", score=points), "line 32", "dataset.decimal")


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf", "1e999"])
def test_an_unreadable_cell_is_refused(csv, cell):
    assert mentions(refusal(csv, f"y,pd\n0,0.1\n1,{cell}\n"), "line 3", "'pd'", "number")
