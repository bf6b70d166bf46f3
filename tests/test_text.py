import pytest

from validator import text


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (1234567, "count", "1,234,567"),
        (41.14, "count", "41.1"),
        (233_551_000, "money", "233.6m"),
        (999_960_000, "money", "1.00bn"),
        (48_260.4, "money", "48,300"),
        (1_254_000, "money_change", "+1.25m"),
        (-9_996_000, "money_change", "−10.0m"),
        (0.00083, "percent", "0.083%"),
        (0.316, "change", "+32%"),
        (-0.00001, "change", "0.0%"),
        (0.0004, "p", "< 0.001"),
        (0.9996, "p", "> 0.999"),
        (-0.14, "significant", "−0.1400"),
        (1.0000439, "ratio", "1.000044"),
        (None, "decimal3", "–"),
    ],
)
def test_a_figure_as_it_is_printed(value, style, shown):
    assert text.styled(value, style) == shown


def test_a_column_of_percentages_shares_its_decimals_but_hides_nothing():
    assert text.aligned([787.7, 782.0, 1379.2, None], "number") == ["788", "782", "1,379", "–"]
    assert text.aligned([612.5, 640.0], "number") == ["612.5", "640.0"]
    assert text.aligned([0.0012, 450.0], "number") == ["0.0012", "450"]
    assert text.aligned([0.105, 0.0981], "percent") == ["10.5%", "9.8%"]
    assert text.aligned([0.218, 0.0083, 0.00002, None], "percent") == ["21.80%", "0.83%", "0.0020%", "–"]


def test_a_long_list_is_cut_and_counted():
    assert text.listing("abc") == "a, b and c"
    assert text.listing("abcdefgh", 3) == "a, b and 6 more"


def test_a_share_that_rounds_up_to_ten_per_cent_has_one_decimal():
    assert [text.percent(share) for share in (0.099996, 0.0999, 0.3, 0.00099996)] == [
        "10.0%",
        "9.99%",
        "30.0%",
        "0.10%",
    ]


@pytest.mark.parametrize(
    "phrase",
    ["an event", "a default", "an LGD", "a PD", "an SME exit", "a unit", "an unpaid bill", "an hour", "an Arrear"],
)
def test_the_article_follows_the_sound(phrase):
    assert text.with_article(phrase.partition(" ")[2]) == phrase
