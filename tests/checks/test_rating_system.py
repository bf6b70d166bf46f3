"""Rating overrides, the separation and homogeneity of grades, and exclusions."""

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, book, causes, cells, checked, frame, keyed, result, review, run
from scipy.stats import fisher_exact, norm
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportions_ztest

import validator
from validator.errors import ConfigError, DataError

ORDER = list("ABCDEFG")
SCALE = np.array([0.003, 0.007, 0.015, 0.03, 0.07, 0.14, 0.3])
GRADE = {"column": "grade", "order": ORDER, "before_override": "modelled"}
COUNTS = {"target": {"events": "d", "trials": "n"}}


def rated(n=20_000, informed=False, seed=3, risk=1.0):
    """One rating in seven is overridden, by people who know the true risk or who know nothing."""
    rng = np.random.default_rng(seed)
    modelled = rng.integers(0, 7, n)
    final = (modelled + rng.choice([-2, 0, 1], n, p=[0.1, 0.85, 0.05])).clip(0, 6)
    y = rng.random(n) < risk * SCALE[final if informed else modelled]
    names = np.array(ORDER)
    return frame(
        y=y.astype(int), pd=SCALE[final], grade=names[final], modelled=names[modelled], was=modelled, now=final
    )


def paired_p(y, first, second):
    """DeLong's test, from every pair."""

    def placements(score):
        wins = np.sign(score[y == 1][:, None] - score[y == 0]) / 2 + 0.5
        return wins.mean(axis=1), wins.mean(axis=0)

    changes = [new - old for old, new in zip(placements(first), placements(second), strict=True)]
    return 2 * norm.sf(abs(changes[0].mean()) / np.sqrt(sum(one.var(ddof=1) / len(one) for one in changes)))


def test_overrides_are_counted_and_tested():
    data = rated(4000)
    one = checked("rating_overrides", data, grade=GRADE)
    assert one.values["rate"] == pytest.approx((data.was != data.now).mean())
    assert one.values["auc_before"] == pytest.approx(roc_auc_score(data.y, data.was))
    assert one.values["auc_after"] == pytest.approx(roc_auc_score(data.y, data.now))
    assert one.values["auc_p"] == pytest.approx(paired_p(*data[["y", "was", "now"]].to_numpy().T))
    for name, own in {"upgraded": data[data.now < data.was], "downgraded": data[data.now > data.was]}.items():
        row = keyed(one, "directions", "direction")[name]
        assert (row["n"], row["events"], row["expected"]) == pytest.approx((len(own), own.y.sum(), own.pd.sum()))
        assert f"The {name} have {own.y.sum()} defaults against" in one.summary
    moves = (data.now - data.was).value_counts()
    assert cells(one, "notches", "upgraded") == [moves[-1], moves[-2]]
    assert cells(one, "notches", "downgraded") == [moves[1], 0]


def test_overrides_that_know_nothing_are_one_finding():
    results = review(rated(), grade=GRADE)
    (finding,) = [finding for finding in results.findings if "rating_overrides" in finding.checks]
    assert (finding.id, finding.title) == ("OVERRIDES", "PD understates defaults among the upgraded")
    assert "Overrides move the AUC of the grades from" in " ".join([finding.evidence, *finding.related])


def test_informed_overrides_pass_until_the_bank_limits_their_rate():
    data = rated(informed=True)
    one = checked("rating_overrides", data, grade=GRADE)
    assert one.status == "pass" and one.values["auc_after"] > one.values["auc_before"]
    limited = review(data, grade=GRADE, thresholds={"rating_overrides": {"pass": {"at_most": 0.1}}})
    assert "OVERRIDE-RATE" in causes(limited) and "OVERRIDES" not in causes(limited)


def test_overrides_that_share_a_miss_of_the_whole_book_are_filed_under_it():
    results = review(rated(60_000, informed=True, risk=1.6), grade=GRADE)
    assert result(results, "rating_overrides").status == "fail"
    assert "OVERRIDES" not in causes(results)


def test_a_table_of_counts_gives_the_overrides_of_its_rows():
    data = rated(5000)
    counts = data.groupby(["grade", "modelled", "pd"], as_index=False).agg(d=("y", "sum"), n=("y", "size"))
    of_counts = checked("rating_overrides", counts, grade=GRADE, **COUNTS)
    assert of_counts.values == pytest.approx(checked("rating_overrides", data, grade=GRADE).values)


def test_a_few_overrides_tell_no_outcome_and_are_judged_all_the_same():
    data = rated(3000).assign(modelled=lambda rows: rows.grade)
    few = data.index[data.grade == "A"][:3]
    data.loc[few, ["modelled", "y"]] = "G", 1
    private, exact = (checked("rating_overrides", data, grade=GRADE, **privacy) for privacy in ({}, EXACT))
    row = keyed(private, "directions", "direction")["upgraded"]
    assert (row["n"], row["events"], row["rate"], row["p_value"]) == (3, None, None, None)
    assert "auc_before" not in private.values and "3 defaults" not in private.summary
    assert private.status == exact.status == "warn"


def test_the_downgraded_cannot_be_taken_from_the_grade_that_they_nearly_fill():
    data = rated(3000).assign(modelled=lambda rows: rows.grade)
    data.loc[data.index[data.grade == "G"][2:], "modelled"] = "F"
    one = checked("rating_overrides", data, grade=GRADE)
    assert keyed(one, "directions", "direction")["downgraded"]["events"] is None
    assert one.status == checked("rating_overrides", data, grade=GRADE, **EXACT).status


def test_the_models_grade_may_be_blank_where_it_stands():
    data = rated(3000)
    sparse = data.assign(modelled=data.modelled.where(data.was != data.now))
    one = checked("rating_overrides", sparse, grade=GRADE)
    assert one.values == pytest.approx(checked("rating_overrides", data, grade=GRADE).values)
    assert f"{(data.was == data.now).sum():,} rows" in one.notes[0]


def test_overrides_need_a_place_on_the_scale():
    data = rated(2000).replace({"modelled": {"G": "H"}})
    with pytest.raises(DataError, match=r"'modelled'.*is not in grade\.order"):
        run(data, grade=GRADE)
    assert checked("rating_overrides", data, grade=GRADE | {"order": []}).status == "not_assessed"
    none = checked("rating_overrides", data.assign(modelled=data.grade), grade=GRADE)
    assert (none.status, none.summary, none.values["rate"]) == ("info", "No rating is overridden.", 0)


def test_neighbouring_grades_are_separated_only_on_proof():
    data = frame(grade=list("ABCDE"), d=[0, 2, 60, 62, 150], n=[200, 200, 1000, 1000, 1000])
    one = checked("grade_separation", data.assign(pd=[0.002, 0.01, 0.05, 0.07, 0.15]), grade="grade", **COUNTS)
    by_z = [proportions_ztest(data.d[[k + 1, k]], data.n[[k + 1, k]], alternative="larger")[1] for k in (1, 2, 3)]
    assert cells(one, "pairs", "plain_p") == pytest.approx([fisher_exact([[2, 198], [0, 200]], "greater")[1], *by_z])
    assert cells(one, "pairs", "status") == ["inconclusive", "pass", "inconclusive", "pass"]
    assert "2 of 4 pairs" in one.summary and "but not in A–B and C–D" in one.summary


def test_the_auc_of_grades_is_exact_where_a_small_grade_is_joined():
    data = book()
    data.loc[data.pd.nlargest(2).index, "grade"] = "G"
    one = checked("grade_separation", data, grade={"column": "grade", "order": ORDER}, initial_auc=0.8)
    assert cells(one, "pairs", "grade")[-1] == "F to G"
    assert one.values["auc"] == pytest.approx(roc_auc_score(data.y, data.grade.map(ORDER.index)))
    assert one.values["ecb_p"] == pytest.approx(norm.sf((0.8 - one.values["auc"]) / one.values["auc_variance"] ** 0.5))


def mixed(pd_in_y=0.05):
    """Line y of grade B defaults at three times the rate of line x."""
    lines = [
        ("A", "x", 500, 50_000, 0.01),
        ("A", "y", 510, 50_000, 0.01),
        ("B", "x", 25, 1000, 0.1 - pd_in_y),
        ("B", "y", 75, 1000, pd_in_y),
        ("C", "x", 100, 500, 0.2),
        ("C", "y", 9, 29, 0.2),
    ]
    return pd.DataFrame(lines, columns=["grade", "line", "d", "n", "pd"])


def test_a_grade_that_is_not_alike_within_warns():
    results = review(mixed(), grade="grade", segments=["line"], **COUNTS)
    one = result(results, "grade_homogeneity")
    rows = {(row["grade"], row["level"]): row for row in one.tables["cells"]}
    assert {cell: row["status"] for cell, row in rows.items()} == {
        ("A", "x"): "pass",
        ("A", "y"): "pass",
        ("B", "x"): "warn",
        ("B", "y"): "warn",
    }
    assert rows["B", "y"]["plain_p"] == pytest.approx(proportions_ztest([75, 25], [1000, 1000])[1])
    assert rows["B", "y"]["gap"] == pytest.approx(2)
    (finding,) = [finding for finding in results.findings if finding.id.startswith("GRADE-MIXED")]
    assert finding.evidence == "In grade B, line = y has a rate of 7.50% against 2.50% in the rest."


def test_a_gap_that_the_pds_explain_is_no_fault_of_the_grade():
    one = checked("grade_homogeneity", mixed(pd_in_y=0.075), grade="grade", segments=["line"], **COUNTS)
    assert "warn" not in cells(one, "cells", "status")


def test_a_small_cell_cannot_be_worked_out_of_its_grade():
    data = mixed().assign(n=[50_000, 50_000, 1000, 1000, 500, 400])
    data.loc[6], data.loc[7] = ("B", "z", 1, 2, 0.05), ("A", "z", 5, 600, 0.01)
    one = checked("grade_homogeneity", data, grade="grade", segments=["line"], **COUNTS)
    assert len([row for row in one.tables["cells"] if row["grade"] == "B"]) < 2
    assert one.status == "warn"


EXCLUSIONS = {"Outdated rating": {"age": {"from": 90}}, "transferred": {"region": "west"}, "Unused": {"region": "sea"}}


def with_ages(data):
    return data.assign(age=np.random.default_rng(5).integers(100, size=len(data)))


def test_exclusions_are_reconciled_and_leave_every_test():
    data = with_ages(book())
    outdated = data.age >= 90
    transferred = ~outdated & (data.region == "west")
    results = review(data, exclusions=EXCLUSIONS, grade="grade")
    rows = keyed(result(results, "exclusions"), "exclusions", "reason")
    for reason, own in {"Outdated rating": data[outdated], "transferred": data[transferred]}.items():
        figures = [rows[reason][key] for key in ("n", "events", "mean_pd")]
        assert figures == pytest.approx([len(own), own.y.sum(), own.pd.mean()])
    assert (rows["Unused"]["n"], rows["Unused"]["events"]) == (0, 0)
    kept, quality = data[~outdated & ~transferred], result(results, "data_quality")
    assert cells(quality, "waterfall", "rows") == [len(data), outdated.sum(), transferred.sum(), len(kept)]
    assert (quality.status, quality.values["unusable_share"]) == ("pass", 0)
    assert result(results, "auc").values == result(review(kept), "auc").values
    assert any("The verdict does not cover them" in text for text in results.limitations)


def test_an_excluded_row_may_hold_anything():
    data = book(600).assign(flag=[1] * 60 + [0] * 540).astype({"y": str, "pd": str})
    data.loc[:19, "pd"], data.loc[10:29, "y"], data.loc[:59, "grade"] = "unrated", "technical", "?"
    data.loc[:4, "pd"] = "-1"
    grade = {"column": "grade", "order": ORDER}
    (row,) = checked("exclusions", data, exclusions={"Process": {"flag": 1}}, grade=grade).tables["exclusions"]
    assert (row["n"], row["events"]) == (60, (data.y[:60] == "1").sum())
    assert row["rate"] == pytest.approx(row["events"] / 40)
    assert row["mean_pd"] == pytest.approx(data.pd[20:60].astype(float).mean())


def test_a_few_excluded_borrowers_tell_no_outcome():
    data = book(600).assign(why=["few"] * 3 + ["one"] * 12 + ["many"] * 85 + [""] * 500)
    data.loc[data.why == "one", "id"] = "the same"
    one = checked("exclusions", data, id="id", exclusions={why: {"why": why} for why in ("few", "one", "many")})
    assert cells(one, "exclusions", "n") == [3, 12, 85]
    assert cells(one, "exclusions", "events") == [None, None, data.y[15:100].sum()]
    assert one.summary == "Exclusions remove 100 of 600 observations (16.7%)."


def test_excluded_losses_have_their_means_unless_one_outweighs_the_rest():
    rng = np.random.default_rng(2)
    data = frame(y=rng.random(300), pd=rng.uniform(0.3, 0.7, 300), why=["a"] * 20 + ["b"] * 20 + ["c"] * 260)
    data.loc[20, "y"] = 5000
    data.loc[300] = -999, -999, "a"  # codes for no value
    one = checked("exclusions", data, model={"type": "ccf"}, exclusions={why: {"why": why} for why in "ab"})
    assert cells(one, "exclusions", "mean_actual") == [pytest.approx(data.y[:20].mean()), None]
    assert cells(one, "exclusions", "mean_predicted")[0] == pytest.approx(data.pd[:20].mean())


def test_a_panels_excluded_snapshots_are_followed_through_their_windows():
    months = pd.period_range("2022-12", "2024-12", freq="M").astype(str)
    accounts = np.repeat(np.arange(200), len(months))
    data = frame(id=accounts, month=np.tile(months, 200), pd=0.1 + accounts / 2000, old=(accounts < 40).astype(int))
    data["state"] = ((data.id % 5 == 0) & (data.month >= "2023-06")).astype(int)
    target = {"in_default": "state", "window": 12}
    results = review(data, target=target, id="id", date="month", exclusions={"Old": {"old": 1}})
    (row,) = result(results, "exclusions").tables["exclusions"]
    assert (row["n"], row["events"], row["rate"]) == (40 + 32 + 32, 8, pytest.approx(8 / 72))
    assert results.samples[0].observations == 160 + 128
    assert row["share"] == pytest.approx(104 / 520)  # of the snapshots, and not of all the months


def test_exclusions_from_a_table_of_counts_are_of_its_observations():
    one = checked("exclusions", mixed(), exclusions={"Watch list": {"grade": "C"}}, **COUNTS)
    (row,) = one.tables["exclusions"]
    assert (row["n"], row["events"], row["share"]) == (529, 109, pytest.approx(529 / 102_529))


def test_a_new_exclusion_closes_no_finding(tmp_path):
    data = book(20_000)
    data.loc[data.region == "west", "pd"] /= 4
    config = {"target": "y", "score": "pd", "model": {"id": "M"}}
    validator.validate(config, data).write(tmp_path, formats=["json"])
    config["exclusions"] = {"Awkward": {"region": "west"}}
    results = validator.validate(config, data, previous=tmp_path).results
    assert "LEVEL" not in causes(results)
    assert "exclusions" in next(one for one in results.open_findings if one.id == "LEVEL").why_open


@pytest.mark.parametrize(
    ("exclusions", "message"),
    [
        ({"All": {}}, "exclusions.All"),
        ({"VIP": {"id": "1-7"}}, "lists borrowers"),
        ({"a": {"y": 1}, "A": {"y": 0}}, "letter case"),
        ({"Old": {"agee": 1}}, "agee"),
    ],
)
def test_a_slip_in_an_exclusion_is_named(exclusions, message):
    with pytest.raises((ConfigError, DataError), match=message):
        run(with_ages(book(200)), id="id", exclusions=exclusions)
