import io
import math

import openpyxl
import pytest
from losses import FULL_LGD, recoveries, review_lgd
from reviews import FULL, GRADES, book, pair, review
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator.render.edition import Edition, render_html
from validator.render.xlsx import render_workbook

ANNEX = {"report": {"annex": "ecb"}}


def sheets(results):
    """The annex's, each as a list of rows by heading."""
    found = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(render_workbook(results))):
        if sheet.title.startswith("ECB"):
            heads, *rows = sheet.iter_rows(min_row=3, values_only=True)
            found[sheet.title] = [dict(zip(heads, row, strict=True)) for row in rows]
    return found


def test_a_pds_annex_has_the_ecbs_figures_in_its_order():
    dev, oot = book().assign(owed=100), book(seed=2).assign(owed=100)
    results = review(pair(dev, oot), **FULL | {"initial_auc": None}, exposure="owed", **ANNEX)
    annex = sheets(results)
    assert list(annex) == sorted(annex)
    where = {row["Section"]: row["Sheets"] for row in annex["ECB"]}
    assert where["2.5.2.2"] == "Not in this report: it needs the grades before overrides"
    assert where["2.5.5.1"] == "ECB 2.5.5.1 a, ECB 2.5.5.1 b"

    for row, (grade, own) in zip(annex["ECB 2.5.3.1"], [*oot.groupby("grade"), ("Portfolio", oot)], strict=True):
        n, events = len(own), own.y.sum()
        p = stats.beta.cdf(own.pd.mean(), events + 0.5, n - events + 0.5)
        assert list(row.values()) == pytest.approx([grade, own.pd.mean(), n, events, p, 100 * n])
    (auc,) = annex["ECB 2.5.4.1"]
    initial, current = (roc_auc_score(rows.y, rows.grade.map(GRADES.index)) for rows in (dev, oot))
    s = (initial - current) / math.sqrt(auc["Its variance"])
    assert list(auc.values()) == pytest.approx([initial, current, auc["Its variance"], s, stats.norm.sf(s)])
    from_c = oot.grade[oot.previous == "C"].value_counts(normalize=True)
    near, far, n = from_c["D"], from_c["E"], (oot.previous == "C").sum()
    z = (near - far) / math.sqrt((near * (1 - near) + far * (1 - far) + 2 * near * far) / n)
    assert annex["ECB 2.5.5.1 a"][2]["E"] == pytest.approx(far)
    assert (annex["ECB 2.5.5.2 a"][2]["E"], annex["ECB 2.5.5.2 b"][2]["E"]) == pytest.approx((z, stats.norm.cdf(z)))

    page = render_html(Edition(results))
    assert "Jeffreys test by grade (2.5.3.1)" in page and "They are of the sample oot." in page
    assert "complian" not in page.lower()


@pytest.mark.parametrize(("kind", "t_test", "gauc"), [("lgd", "2.6.2.1", "2.6.3.1"), ("ccf", "2.9.3.1", "2.9.4.1")])
def test_a_loss_models_annex_has_its_t_tests_and_gauc(kind, t_test, gauc):
    oot = recoveries(600, seed=2)
    annex = sheets(review_lgd(pair(recoveries(600), oot), **FULL_LGD, model={"type": kind}, **ANNEX))
    for row, (pool, own) in zip(annex[f"ECB {t_test}"], [*oot.groupby("pool"), ("Portfolio", oot)], strict=True):
        test = stats.ttest_rel(own.y, own.p, alternative="greater")
        expected = [pool, len(own), own.p.mean(), own.y.mean(), test.statistic, (own.y - own.p).var(), test.pvalue]
        assert list(row.values()) == pytest.approx(expected)
    (row,) = annex[f"ECB {gauc} a"]
    assert row["S"] == pytest.approx((0.65 - row["Current gAUC"]) / math.sqrt(row["Its variance"]))
    assert sum(row["Count"] for row in annex[f"ECB {gauc} b"]) == len(oot)


def test_the_annex_is_there_only_when_asked_for_and_says_what_it_lacks():
    plain, asked = review(book(500)), review(book(500), report={"annex": "ecb", "length": "brief"})
    assert not sheets(plain) and "Figures in the ECB" not in render_html(Edition(plain))
    assert list(sheets(asked)) == ["ECB", "ECB 2.4.3", "ECB 2.5.2.1"]
    assert "it needs grades with PDs and outcomes" in render_html(Edition(asked))
    amount = review_lgd(recoveries(200), model={"type": "amount"}, **ANNEX)
    assert not sheets(amount) and "The ECB's annex" in [omission.what for omission in amount.omissions]
