"""veraPDF's verdict on the PDF. Needs `verapdf` on PATH and a CJK font."""

import base64
import io
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader
from render import sample

from validator.results import Branding, Narrative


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


def test_a_cmyk_photo_in_a_logo_keeps_its_colour():
    pdf = sample.pdf(sample.results(branding=Branding(logo=logo_with_a_cmyk_photo())))
    (photo,) = PdfReader(io.BytesIO(pdf)).pages[0].images
    assert photo.image.getpixel((9, 9)) == pytest.approx((0, 195, 97), abs=3)  # (255 - ink) × (255 - black) / 255


def test_the_reports_are_valid_pdfa_and_pdfua_whatever_their_labels(tmp_path, assert_conforms):
    cases = {
        "branded": sample.results(
            branding=Branding(logo=logo(), colour="#005a30", page_size="Letter"),
            narrative=Narrative(
                comments={"summary": "# Agreed"},
                purpose="See [the *policy*](https://example.org).\n\n| a | b |\n|-|-|\n| *1* | `2` |",
            ),
        ),
        "brief": sample.results(branding=Branding(length="brief")),
        "cmyk": sample.results(branding=Branding(logo=logo_with_a_cmyk_photo())),
        "scripts": sample.results("東京 Москва Αθήνα Łódź القاهرة"),
        "unprintable": sample.results("<b>{{\0\x07\u202e\ufeff\u200b\u0378\ue000\U0001f600"),
    }
    for name, results in cases.items():
        attachments = {"results.json": results.model_dump_json().encode(), "config.yaml": b"score: pd"}
        (tmp_path / f"{name}.pdf").write_bytes(sample.pdf(results, attachments))
    filed = Path(__file__).parents[2] / "sample_reports/filed/report.pdf"
    for flavour in ("3a", "ua1"):
        assert_conforms(flavour, *tmp_path.glob("*.pdf"), filed)


def test_cjk_text_is_set_in_an_installed_font():
    cover = PdfReader(io.BytesIO(sample.pdf(sample.results("東京"), {}))).pages[0].extract_text()
    assert "東京" in cover and "No installed font" not in cover
