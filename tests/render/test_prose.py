"""The validator's own sections, with pictures, tables and footnotes."""

import base64
import hashlib
import io
import re
import shutil

import pytest
from cli.helpers import cli, portfolio, run, stored
from PIL import Image
from render import sample
from render.test_html import words

import validator
from validator.results import Narrative, OwnSection

TEXT = """# Data lineage

From the warehouse.[^source] ![Vintage *curves*](<vintage curves.png>) See ![the map](https://example.org/map.png).

## Feeds

Table: Feeds and owners

| Feed | Rows |
|---|--:|
| **Bureau** <b> | |

[^source]: Extracted *monthly*.
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/lineage.md").write_text(TEXT)
    Image.new("RGBA", (400, 200), (0, 0, 0, 0)).save(tmp_path / "notes/vintage curves.png")
    sections = [
        {"title": "Glossary", "text": "Terms.[^1]\n\n[^1]: In short.", "place": "appendix"},
        {"title": "Use", "text": "In pricing.", "place": "after_results"},
        {"title": "Data lineage", "text": "notes/lineage.md"},
    ]
    return portfolio(tmp_path, review={"sections": sections})


def pictures(page):
    return [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall('<img src="[^,]*,([^"]*)', page)]


def test_own_sections_stand_in_their_places_and_share_the_numbering(config):
    page = sample.html(validator.validate(config).results)
    order = re.findall(r'<h2 id="([^"]+)"', page)
    assert order[order.index("scope") + 1] == "own-3" and order[order.index("sign-off") - 1] == "own-2"
    assert order[-2:] == ["own-1", "support"]
    for kind in ("figure", "table"):
        numbers = [int(number) for number in re.findall(f'id="{kind}-(\\d+)"', page)]
        assert numbers == list(range(1, len(numbers) + 1))
    text = words(page, '<h2 id="own-3">', "</section>")
    assert text.count("Data lineage") == 1 and "<h3>Feeds</h3>" in page
    assert re.search(r"Figure \d+. Vintage curves. See the map . Feeds Table \d+. Feeds and owners", text)
    assert (
        "Bureau <b>" in text
        and '<a href="https://example.org/map.png">' in page
        and '<ol class="small" start="2" style="counter-reset:list-item 1">' in page
    )
    (picture,) = pictures(page)
    assert (picture.mode, picture.size, picture.getpixel((0, 0))) == ("RGB", (400, 200), (255, 255, 255))


def test_footnotes_close_their_text_and_one_cannot_hold_another():
    text = "In pricing.[^a]\n\nAnd in limits.[^b]\n\n[^a]: Since the refit.[^a]\n\n    And before.\n\n[^b]: Soft ones."
    page = sample.html(sample.results(narrative=Narrative(sections=[OwnSection(title="Use", text=text)])))
    shown = words(page, '<h2 id="own-1">', "</section>")
    assert shown.endswith("In pricing. 1 And in limits. 2 Since the refit. And before. Soft ones.")


def test_a_picture_is_hashed_and_the_pack_needs_no_file_of_it(config, tmp_path, monkeypatch):
    file, out = tmp_path / "notes/vintage curves.png", tmp_path / "packs/out"
    run(config, out)
    assert (
        stored(out, "manifest.json")["config"]["files"]["notes/vintage curves.png"]
        == hashlib.sha256(file.read_bytes()).hexdigest()
    )
    Image.new("RGB", (400, 200), "teal").save(file)
    assert validator.validate(config).results.digest != stored(out)["digest"]
    assert cli("verify", out, "--rerun", config) == 1
    shutil.rmtree(tmp_path / "notes")
    config.unlink()
    monkeypatch.chdir(tmp_path)
    assert cli("verify", out, "--rerun") == 0
    assert len(pictures(sample.html(validator.Report.open(out).results))) == 1


def test_a_findings_picture_carries_over_with_it(tmp_path):
    Image.new("CMYK", (30, 20)).save(tmp_path / "chart.jpg")
    finding = {"title": "T", "severity": "low", "evidence": "![Then](chart.jpg)"}
    run(portfolio(tmp_path, review={"period": "1", "findings": {"MV-1": finding}}), tmp_path / "first")
    Image.new("RGB", (50, 20)).save(tmp_path / "chart.jpg")
    config = portfolio(tmp_path, review={"period": "2", "purpose": "![Now](chart.jpg)"})
    page = sample.html(validator.validate(config, previous=tmp_path / "first").results)
    assert [(picture.mode, picture.width) for picture in pictures(page)] == [("RGB", 30), ("RGB", 50)]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("none.png", "there is no file"),
        ("retail.csv", "not a whole PNG or JPEG"),
        ("/charts/a.png", "full address"),
        ("vintage%20curves.png", "Rename one"),
    ],
)
def test_a_picture_that_cannot_be_set_is_refused(config, tmp_path, name, message):
    Image.new("RGB", (9, 9)).save(tmp_path / "vintage curves.png")
    with pytest.raises(validator.ConfigError, match=message):
        validator.validate(config, settings=[f"review.purpose='![A]({name})'"])
