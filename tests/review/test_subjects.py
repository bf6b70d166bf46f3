"""Findings carry the segments, features, periods and grades that they are about."""

import numpy as np
import pandas as pd
import pytest
from reviews import SAMPLES, book, from_counts, pair, review

from validator.results import Subject

SOUND = [(0.02, 20, 1000), (0.1, 50, 500), (0.3, 90, 300)]
DOUBLED = [(0.02, 40, 1000), (0.1, 100, 500), (0.3, 180, 300)]


def groups(column, lines_by_level):
    return pd.concat([from_counts(lines).assign(**{column: level}) for level, lines in lines_by_level.items()])


def subjects(results, cause):
    return {finding.id: finding.subjects for finding in results.findings if finding.id.startswith(cause)}


def test_a_segment_finding_names_its_column_and_level():
    data = groups("region", {"east": SOUND, "north": DOUBLED, "south": SOUND, "west": SOUND})
    results = review(data, segments=["region"])
    assert list(subjects(results, "SEG-LEVEL").values()) == [[Subject(kind="segment", name="region", level="north")]]


def test_a_period_finding_names_each_of_its_periods():
    data = groups("month", {f"2025-0{month}-01": DOUBLED if month > 4 else SOUND for month in range(1, 7)})
    results = review(data, date="month")
    expected = [Subject(kind="period", name="2025-05"), Subject(kind="period", name="2025-06")]
    assert list(subjects(results, "TIME-LEVEL").values()) == [expected]


def test_a_grade_finding_names_the_grades_that_are_off_and_no_other():
    lines = {"A": [(0.01, 50, 1000)], "B": [(0.1, 300, 3000)], "C": [(0.5, 3000, 6000)]}
    results = review(groups("grade", lines), grade="grade", skip=["hosmer_lemeshow", "calibration_slope"])
    assert subjects(results, "GRADE-PD") == {"GRADE-PD": [Subject(kind="grade", name="A")]}


def test_each_feature_has_its_own_finding_and_the_one_for_more_names_all_the_rest():
    rng = np.random.default_rng(0)
    shifts = {"a": 2.4, "b": 2.0, "c": 1.7, "d": 1.4, "e": 1.1, "f": 0.8, "g": 0.5, "steady": 0}
    development = book(seed=1).assign(**{name: rng.normal(size=3000) for name in shifts})
    later = book(seed=2).assign(**{name: rng.normal(shift, size=3000) for name, shift in shifts.items()})
    by_finding = subjects(review(pair(development, later), samples=SAMPLES, features=list(shifts)), "DRIFT")
    assert by_finding.pop("DRIFT-MORE") == [Subject(kind="feature", name=name) for name in "fg"]
    assert list(by_finding.values()) == [[Subject(kind="feature", name=name)] for name in "abcde"]


@pytest.mark.parametrize("outcome", [0, np.nan])
def test_a_finding_on_immature_outcomes_names_the_latest_periods(outcome):
    data = book(6000)
    results = review(data.assign(y=data.y.mask(data.month >= "2025-05", outcome)), date="month")
    (finding,) = [finding for finding in results.findings if finding.id == "IMMATURE"]
    assert finding.subjects == [Subject(kind="period", name=month) for month in ("2025-05", "2025-06")]
