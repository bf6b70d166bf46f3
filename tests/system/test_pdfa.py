"""veraPDF's verdict on the PDF. Needs `verapdf` on PATH and a CJK font."""

import base64
import io
import os
import subprocess
from pathlib import Path

import pytest
from cli.helpers import certificate, cli, portfolio, run
from PIL import Image
from pypdf import PdfReader
from render import sample
from system.engines import QUICK_START

from validator.results import Branding, Narrative

FILED = Path(__file__).parents[2] / "sample_reports/filed/report.pdf"


def logo():
    file = io.BytesIO()
    Image.new("RGBA", (300, 80), (0, 90, 48, 128)).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def logo_with_a_cmyk_photo():
    file = io.BytesIO()
    Image.new("CMYK", (300, 80), (255, 0, 128, 60)).save(file, "JPEG")
    photo = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="80"><image href="{photo}"/></svg>'
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A PDF of each kind."""
    cases = {
        "scripts": sample.results(
            "東京 Москва Αθήνα Łódź القاهرة",
            branding=Branding(logo=logo(), colour="#005a30", page_size="Letter"),
            narrative=Narrative(
                comments={"summary": "# Agreed"},
                purpose="See [the *policy*](https://example.org).\n\n| a | b |\n|-|-|\n| *1* | `2` |",
            ),
        ),
        "brief": sample.results(branding=Branding(length="brief", logo=logo_with_a_cmyk_photo())),
        "unprintable": sample.results("<b>{{\0\x07\u202e\ufeff\u200b\u0378\ue000\U0001f600"),
    }
    folder = tmp_path_factory.mktemp("pdf")
    for name, results in cases.items():
        attachments = {"results.json": results.model_dump_json().encode(), "config.yaml": b"score: pd"}
        (folder / f"{name}.pdf").write_bytes(sample.pdf(results, attachments))
    return folder


def assert_conforms(flavour, *files):
    command = ["verapdf", "--flavour", flavour, "--format", "text", "--verbose", *files]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"JAVA_OPTS": QUICK_START})
    verdicts = [line.split()[0] for line in done.stdout.splitlines()]
    assert verdicts == ["PASS"] * len(files), done.stdout + done.stderr


def test_the_reports_are_pdfa_whatever_their_labels_and_when_signed(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNING_PASSPHRASE", "open sesame")
    signed = tmp_path / "out"
    assert run(portfolio(tmp_path, signature=certificate(tmp_path)), signed, formats="pdf") == 0
    assert cli("verify", signed, "--trust", tmp_path / "signer.pem") == 0
    assert_conforms("3a", *folder.glob("*.pdf"), FILED, signed / "report.pdf")


def test_the_reports_are_pdfua_whatever_their_labels(folder):
    assert_conforms("ua1", *folder.glob("*.pdf"), FILED)


def test_a_cmyk_photo_in_a_logo_keeps_its_colour(folder):
    (photo,) = PdfReader(folder / "brief.pdf").pages[0].images
    assert photo.image.getpixel((9, 9)) == pytest.approx((0, 195, 97), abs=3)  # (255 - ink) × (255 - black) / 255


def test_cjk_text_is_set_in_an_installed_font(folder):
    cover = PdfReader(folder / "scripts.pdf").pages[0].extract_text()
    assert "東京" in cover and "No installed font" not in cover
