"""Dates in SAS, SPSS and Stata files, and files that are cut off."""

from datetime import date

import pandas as pd
import pyreadstat
import pytest
from sources.helpers import mentions, read, refusal

DAYS = (date(2025, 3, 31) - date(1960, 1, 1)).days
SPSS_SECONDS = (date(2025, 3, 31) - date(1582, 10, 14)).days * 86_400
WRITERS = {"xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}
SAS_DATES = ["DATE9.", "MONYY7.", "YYMMN6.", "YYQ6.", "DDMMYYS10.", "WORDDATX20.", "EURDFDD10.", "NLDATE20."]
SAS_MOMENTS = ["DATETIME20.", "DTDATE9.", "DTMONYY7.", "E8601DZ26.", "E8601DN10.", "NLDATM30."]
# The last moment of March 2025, and the first of April.
STYLES = [
    *(("xpt", style, DAYS, DAYS + 1) for style in SAS_DATES),
    *(("xpt", style, (DAYS + 1) * 86_400 - 1, (DAYS + 1) * 86_400) for style in SAS_MOMENTS),
    *(("sav", style, SPSS_SECONDS + 86_399, SPSS_SECONDS + 86_400) for style in ("ADATE10", "MOYR8", "DATETIME20")),
    *(("dta", style, DAYS, DAYS + 1) for style in ("%td", "%tdDD/NN/CCYY", "%-td", "%dM_d,_CY")),
    ("dta", "%tcCCYY-NN-DD_HH:MM", (DAYS + 1) * 86_400_000 - 1, (DAYS + 1) * 86_400_000),
    ("dta", "%tw", 65 * 52 + 12, 65 * 52 + 13),  # the weeks from 26 March and 2 April
    ("dta", "%tmMon_CCYY", 65 * 12 + 2, 65 * 12 + 3),
]


def save(folder, suffix, style, numbers):
    path = folder / f"book.{suffix}"
    WRITERS[suffix](pd.DataFrame({"y": 1.0, "pd": 0.5, "opened": numbers}), path, variable_format={"opened": style})
    return path


@pytest.mark.parametrize(("suffix", "style", "march", "april"), STYLES)
def test_a_number_is_the_date_that_its_format_shows(tmp_path, suffix, style, march, april):
    path = save(tmp_path, suffix, style, [march, april, None])
    assert read(dataset=path, date="opened").column("period") == ["2025-03", "2025-04", "(missing)"]


@pytest.mark.parametrize(("style", "number"), [("%tq", 65 * 4 + 2), ("%th", 65 * 2 + 1)])
def test_statas_quarters_and_half_years(tmp_path, style, number):
    path = save(tmp_path, "dta", style, [number])
    assert read(dataset=path, date={"column": "opened", "period": "quarter"}).column("period") == ["2025-Q3"]


def test_seconds_under_a_format_for_days_are_refused(tmp_path):
    path = save(tmp_path, "xpt", "DATE9.", [DAYS * 86_400])
    assert mentions(refusal(read, dataset=path, date="opened"), "'opened'", "DATE9")


BOOK = pd.DataFrame({"y": [0, 1] * 15, "pd": 0.5, "code": "abc"})


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("xpt", {"file_format_version": 5}),
        ("xpt", {"file_format_version": 8}),
        ("sav", {}),
        ("dta", {"variable_value_labels": {"y": {0: "good", 1: "bad"}}}),
    ],
)
def test_a_file_that_is_cut_off_is_refused(tmp_path, suffix, options):
    path = tmp_path / f"book.{suffix}"
    WRITERS[suffix](BOOK, path, **options)
    assert read(dataset=path).rows_read == 30
    whole = path.read_bytes()
    for lost in (1, 20, 23, 80, 160, 240, 400):
        path.write_bytes(whole[:-lost])
        assert "incomplete" in refusal(read, dataset=path)


def test_a_transport_file_of_several_data_sets_is_refused(tmp_path):
    pyreadstat.write_xport(BOOK, tmp_path / "book.xpt", file_format_version=5)
    whole = (tmp_path / "book.xpt").read_bytes()
    (tmp_path / "book.xpt").write_bytes(whole + whole[240:])  # a second member, after the library's three records
    assert "several data sets" in refusal(read, dataset=tmp_path / "book.xpt")
