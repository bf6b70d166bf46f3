"""Logos, and pictures and Word templates that are too large. All are synthetic."""

import io
import subprocess
import sys
import zipfile

import pytest
from cli.helpers import COMMAND, portfolio
from PIL import Image
from render import word

from validator import validate
from validator.errors import ConfigError

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3 2">{}<rect width="3" height="2" fill="teal"/></svg>'
# A process of its own starts the command, since a child's peak counts that of the process which forked it.
MEASURE = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, usage.ru_maxrss // (1 << 20 if sys.platform == "darwin" else 1 << 10), usage.ru_utime)"""


def picture(kind, size=(300, 200), mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, size, "teal").save(file, kind, **options)
    return file.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn round
    return picture("JPEG", (200, 300), exif=exif)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.png", picture("PNG")[:200], "is not a whole PNG or JPEG"),
        ("cut.jpg", picture("JPEG")[:900], "is not a whole PNG or JPEG"),
        ("empty.png", b"", "is not a whole PNG or JPEG"),
        ("cut.svg", SVG[:70].encode(), "is not a whole SVG"),
        ("page.svg", b"<html/>", "is not a whole SVG"),
        ("links.svg", SVG.format('<image href="mark.png"/>').encode(), "links to mark.png"),
        ("holds.svg", SVG.format('<image href="data:image/png;base64,AAAA"/>').encode(), "is not a whole SVG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_logo_is_refused_before_the_data_is_read(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)  # as after a PDF
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=f"report.logo: {name} {message}"):
        validate({"target": "y", "score": "pd", "report": {"logo": str(tmp_path / name)}}, data="never read")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("misnamed.jpg", picture("PNG"), "png"),
        ("turned.jpg", turned(), "jpeg"),
        ("wide.svg", SVG.format("<title>Süd</title>").encode("utf-16"), "svg+xml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusual_logo_is_shown_as_it_is_meant(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    report = validate(portfolio(tmp_path, report={"logo": name, "length": "brief"}))
    pack = report.render("html,docx")
    assert f'src="data:image/{kind};base64,'.encode() in pack.files["report.html"]
    logo = Image.open(io.BytesIO(word.files(pack.files["report.docx"])["word/media/image1.png"]))
    assert logo.width / logo.height == 1.5
    assert logo.getpixel((9, 9)) == pytest.approx((0, 128, 128, 255), abs=3)


def swollen(path, part, filling, megabytes):
    """The house template, with so much added to one part."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in ({part: b""} | word.files(word.HOUSE.read_bytes())).items():
            head, body, tail = content.partition(b"<w:body>")
            with archive.open(name, "w") as file:
                file.write(head + body)
                for _ in range(megabytes * (name == part)):
                    file.write(filling * (1_000_000 // len(filling)))
                file.write(tail)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("t.docx", lambda path: swollen(path, "word/document.xml", b"<w:p/>", 150), "10 MB of text and styles"),
        ("t.docx", lambda path: swollen(path, "word/media/a.bmp", b"\0", 150), "more than 100 MB"),
        ("a.png", lambda path: Image.new("1", (10_000, 10_000)).save(path), "50,000,000 pixels"),
        ("a.png", lambda path: Image.new("1", (14_000, 14_000)).save(path), "50,000,000 pixels"),
        ("a.png", lambda path: path.write_bytes(picture("PNG") + bytes(10_000_000)), "10,000,000 bytes"),
    ],
)
def test_an_oversized_file_is_refused_within_seconds_and_500_mb(tmp_path, name, make, message):
    make(tmp_path / name)
    config = portfolio(tmp_path, report={"word_template" if name == "t.docx" else "logo": name})
    command = [sys.executable, "-c", MEASURE, *COMMAND, "run", config, "--format", "docx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    code, megabytes, seconds = map(float, done.stdout.split())
    assert code == 2 and megabytes < 500 and seconds < 10
    (line,) = done.stderr.splitlines()
    assert message in line
