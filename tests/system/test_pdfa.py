"""veraPDF's verdict on the PDF. Needs `verapdf` on PATH and a CJK font."""

import base64
import io
import subprocess
from pathlib import Path

from PIL import Image
from pypdf import PdfReader
from render import sample

from validator.render.pdf import render_pdf
from validator.results import Branding, Narrative


def logo():
    file = io.BytesIO()
    Image.new("RGBA", (300, 80), (0, 90, 48, 128)).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def test_the_sample_reports_and_others_are_valid_pdfa_whatever_their_labels(tmp_path):
    cases = {
        "plain": sample.results(),
        "branded": sample.results(
            branding=Branding(logo=logo(), colour="#005a30", page_size="Letter"),
            narrative=Narrative(purpose="See [the policy](https://example.org).\n\n| a | b |\n|-|-|\n| *1* | `2` |"),
        ),
        "scripts": sample.results("東京 Москва Αθήνα Łódź القاهرة"),
        "unprintable": sample.results("<b>{{\0\x07\u202e\ufeff\u200b\u0378\ue000\U0001f600"),
    }
    for name, results in cases.items():
        attachments = {"results.json": results.model_dump_json().encode(), "config.yaml": b"score: pd"}
        (tmp_path / f"{name}.pdf").write_bytes(render_pdf(results, attachments))
    samples = list((Path(__file__).parents[2] / "sample_reports").glob("*/report.pdf"))
    assert samples
    command = ["verapdf", "--flavour", "3a", "--format", "text", "--verbose", *tmp_path.glob("*.pdf"), *samples]
    verdicts = subprocess.run(command, capture_output=True, text=True).stdout
    assert [line.split()[0] for line in verdicts.splitlines()] == ["PASS"] * (len(cases) + len(samples)), verdicts


def test_cjk_text_is_set_in_an_installed_font():
    cover = PdfReader(io.BytesIO(render_pdf(sample.results("東京"), {}))).pages[0].extract_text()
    assert "東京" in cover and "No installed font" not in cover
