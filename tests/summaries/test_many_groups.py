"""Groups that are measured together give what each gives alone."""

import numpy as np
import pytest
from pytest import approx
from reviews import book, checked
from sklearn.metrics import roc_auc_score

from validator.batches.rows import Labels, Rows
from validator.batches.scale import FITTED
from validator.checks.segments import segments
from validator.outcomes import tally
from validator.outcomes.tally import TallyCollector
from validator.summaries import challengers


@pytest.mark.parametrize("stack_size", [1, 100, 100_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_group_has_its_own_auc_and_variance(monkeypatch, stack_size, weighted):
    monkeypatch.setattr(tally, "STACK_SIZE", stack_size)
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 30, 900).astype(np.uint8)
    score = rng.integers(1, 5, 900) / 10  # so that one group's highest score is often the next one's lowest
    score[codes >= 27] = 0.4
    event = ((rng.random(900) < score) & (codes % 7 != 0)) | (codes == 3)
    weight = rng.integers(1, 4, 900) if weighted else np.ones(900, int)
    rows = Rows(900, event, score, weight=weight * 1.0 if weighted else None)
    groups = tally.measure_groups(TallyCollector.of(rows, Labels.numbered(codes, 31), False), FITTED)

    assert groups.levels == [str(code) for code in range(30)]
    for code, auc in enumerate(groups.aucs):
        y, p = (np.repeat(column[codes == code], weight[codes == code]) for column in (event, score))
        assert (groups.bands.events[code], groups.bands.expected[code]) == approx((y.sum(), p.sum()))
        if y.all() or not y.any():
            assert auc is None
            continue
        wins = (1 + np.sign(p[y, None] - p[~y])) / 2
        delong = wins.mean(1).var(ddof=1) / y.sum() + wins.mean(0).var(ddof=1) / (~y).sum()
        assert (auc.value, auc.variance) == approx((roc_auc_score(y, p), delong))
    assert groups.implied_aucs[27:] == approx(0.5)


@pytest.mark.parametrize("later_level", ["2023", "2025"])
def test_a_level_that_first_appears_after_the_scores_have_shrunk_is_measured_alike(later_level):
    rng = np.random.default_rng(0)
    scores = {level: rng.integers(1, 5, 300) / 10 for level in ("2024", later_level)}
    events = {level: rng.random(300) < score for level, score in scores.items()}
    collector, later = (
        TallyCollector.of(Rows(300, events[level], score), Labels(np.zeros(300, np.uint8), (level,)), False)
        for level, score in scores.items()
    )
    collector.others.limit = 200
    assert len(collector.others.sorted_by_level()["2024"]) == 4
    collector.others.limit = 1000
    collector += later
    groups = tally.measure_groups(collector, FITTED)

    assert groups.bands.n.tolist() == [300, 300]
    assert groups.bands.expected == approx([scores[level].sum() for level in groups.levels])
    assert [auc.value for auc in groups.aucs] == approx(
        [roc_auc_score(events[one], scores[one]) for one in groups.levels]
    )


def test_in_a_very_long_table_only_rows_that_break_no_rule_are_shortened(monkeypatch):
    data = book()
    data.loc[data.region.isin(["east", "west"]), "pd"] /= 3
    full = checked("segments", data, segments=["region"]).tables["segments"]
    monkeypatch.setattr(segments, "IN_FULL", 1)
    short = checked("segments", data, segments=["region"]).tables["segments"]
    chief = ["column", "level", "n", "events", "expected", "auc", "status"]
    assert [row["status"] for row in full] == ["fail", "pass", "pass", "fail"]
    assert short == [full[0], *({key: row[key] for key in chief} for row in full[1:3]), full[3]]


def test_challengers_are_paired_alike_in_blocks_of_rows(monkeypatch):
    (whole,) = checked("challenger", book(), challenger="rival").tables["models"][1:]
    monkeypatch.setattr(challengers, "SHARES_AT_ONCE", 1000)
    (in_blocks,) = checked("challenger", book(), challenger="rival").tables["models"][1:]
    assert in_blocks == approx(whole)
