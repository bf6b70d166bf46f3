import builtins
import errno
import gc
import io
import logging
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader
from render import sample
from weasyprint.css.properties import INITIAL_VALUES

from validator.errors import OutputError
from validator.pack.store import Origin
from validator.render.edition import Edition
from validator.render.pdf import _anchor_at_start
from validator.render.xlsx import render_workbook
from validator.report import PartialPack, Report
from validator.results import Branding

ATTACHMENTS = {"results.json": b"{}", "config.yaml": b"score: pd"}


def read(results):
    return PdfReader(io.BytesIO(sample.pdf(results, ATTACHMENTS)))


def texts(pdf):
    return [" ".join(page.extract_text().split()) for page in pdf.pages]


@pytest.fixture(scope="module")
def pdf():
    return read(sample.results())


def test_attachments_metadata_and_tags(pdf):
    assert {name: data for name, (data,) in pdf.attachments.items()} == ATTACHMENTS
    assert pdf.metadata.title == "Model validation report: Retail PD Brokers"
    assert pdf.metadata.creation_date.isoformat() == "2027-01-15T23:30:00+00:00"
    assert "/StructTreeRoot" in pdf.root_object


def test_each_chart_stands_on_its_captions_page_with_its_labels_as_text(pdf):
    figures = Edition(sample.results()).figures
    assert len({figure.chart.y.label for figure in figures}) > 1
    for figure in figures:
        (page,) = (text for text in texts(pdf) if f"{figure.label.name}. " in text)
        assert "".join(figure.chart.y.label.split()) in "".join(page.replace(figure.caption, "").split())


def test_every_page_has_the_mark_and_all_but_the_cover_a_number(pdf):
    pages = texts(pdf)
    assert all("Internal" in page for page in pages)
    for number, page in enumerate(pages[1:], 2):
        assert f"Page {number} of {len(pages)}" in page and "DRAFT" in page


def test_the_contents_give_the_pages_that_the_bookmarks_open(pdf):
    contents = next(page for page in texts(pdf) if "Contents" in page).replace(".", "").replace(" ", "")
    marks = [mark for mark in pdf.outline if not isinstance(mark, list) and mark.title != "Contents"]
    assert len(marks) == 11
    for mark in marks:
        assert f"{mark.title.replace(' ', '')}{pdf.get_destination_page_number(mark) + 1}" in contents


def test_the_paper_is_the_one_asked_for():
    pdf = read(sample.results(branding=Branding(length="brief", page_size="Letter")))
    assert round(pdf.pages[0].mediabox.height) == 792


def test_a_character_that_no_font_has_is_spelled_out_and_announced():
    cover, summary, *_ = texts(read(sample.results("a\u0378b")))  # a code point that Unicode leaves unassigned
    assert "No installed font has 1 character" in cover
    assert "a[U+0378]b is under watch" in summary


def test_printing_leaves_the_process_as_it_was(monkeypatch):
    def state():
        loggers = [logging.getLogger(name) for name in ("weasyprint", "matplotlib")]
        logs = [(logger.level, list(logger.filters), list(logger.handlers)) for logger in loggers]
        return dict(os.environ), dict(INITIAL_VALUES), logs, gc.isenabled()

    monkeypatch.delenv("PANGO_LANGUAGE", raising=False)
    before = state()
    sample.pdf(sample.results(checks=[], areas=[]))
    assert state() == before
    assert INITIAL_VALUES["lang"] is None


def test_an_old_pango_is_named_before_it_is_used(monkeypatch):
    monkeypatch.setattr("weasyprint.text.ffi.pango", SimpleNamespace(pango_version=lambda: 14203))
    with pytest.raises(OutputError, match=r"Pango 1\.44 or later, and this machine has 1\.42"):
        sample.pdf(sample.results())


def test_with_a_full_temporary_folder_the_rest_is_written_and_the_cause_named(monkeypatch, tmp_path):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("weasyprint.text.fonts.mkdtemp", full)
    report = Report(sample.results(), Origin(name="", files={}, settings=[]))
    with pytest.raises(PartialPack, match=r"No space left on device.*TMPDIR") as caught:
        report.write(tmp_path / "pack", "html,pdf,xlsx")
    written = {path.name for path in caught.value.files}
    assert written == {"report.html", "evidence.xlsx", "results.json", "manifest.json"}


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ValueError])
def test_a_chart_is_never_silently_left_out(monkeypatch, fault):
    def stop(*_):
        raise fault

    monkeypatch.setattr("weasyprint.svg.SVG.draw", stop)
    with pytest.raises(fault):
        sample.pdf(sample.results())


def test_without_pango_the_error_says_how_to_install_it(monkeypatch, capsys):
    real = builtins.__import__

    def load(name, *rest, **named):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real(name, *rest, **named)

    monkeypatch.setattr(builtins, "__import__", load)
    with pytest.raises(OutputError, match="apt-get install libpango"):
        sample.pdf(sample.results(), {})
    assert capsys.readouterr() == ("", "")


RENDER_ALL = """
import sys
from pathlib import Path
from render import sample
results = sample.results("\\u6771\\u4eac \\u0416")
Path("html").write_bytes(sample.html(results).encode())
assert not {"weasyprint", "xlsxwriter", "matplotlib.pyplot"} & set(sys.modules)
from validator.render.xlsx import render_workbook
Path("pdf").write_bytes(sample.pdf(results, {"config.yaml": b"score: pd"}))
Path("xlsx").write_bytes(render_workbook(results))
"""


def test_the_bytes_do_not_depend_on_the_environment_and_nothing_is_printed(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "text.usetex: True\npath.simplify: False\npath.simplify_threshold: 1\naxes.autolimit_mode: round_numbers\n"
        "svg.fonttype: path\nsvg.id: mine\nlines.linewidth: 9\nxtick.top: True\nno.such.key: 1\n"
    )
    (home := tmp_path / "file").touch()  # nothing can be made under it, even by root
    other = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL", "DISPLAY"))}
    other |= {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3]))}
    other |= {"PYTHONHASHSEED": "2", "HOME": str(home / "home")}
    other |= {"TZ": "Asia/Tokyo", "LC_ALL": "zh_CN.UTF-8", "LANGUAGE": "zh_CN", "MPLBACKEND": "absent"}
    done = subprocess.run([sys.executable, "-c", RENDER_ALL], env=other, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    results = sample.results("東京 Ж")
    here = {
        "html": sample.html(results).encode(),
        "pdf": sample.pdf(results, {"config.yaml": b"score: pd"}),
        "xlsx": render_workbook(results),
    }
    assert [name for name, content in here.items() if content != (tmp_path / name).read_bytes()] == []


def test_many_findings_fill_one_summary_page_and_a_long_response_runs_over_pages():
    response = "\n\n".join(f"Step {number} of the plan." for number in range(80))
    findings = [sample.finding(f"F{number}", "A short title") for number in range(25)]
    pages = texts(read(sample.results(findings=[sample.finding("LEVEL", "Level", response=response), *findings])))
    assert "of 26; see section 2" in pages[1]
    assert all(f"Step {number} of the plan." in " ".join(pages) for number in range(80))


@pytest.mark.parametrize(("anchor", "start"), [("start", 50), ("middle", 46.25), ("end", 42.5)])
def test_a_charts_text_keeps_its_place_when_anchored_at_its_start(anchor, start):
    text = ElementTree.fromstring(f'<text x="50" text-anchor="{anchor}">ab</text>')
    _anchor_at_start(text, SimpleNamespace(lacks=lambda label: False, width=lambda label: 1))  # one em: 7.5 points
    assert text.attrib == {"x": f"{start:.2f}"}
