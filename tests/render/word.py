"""Word files to test, templates as banks have them, and a reader that shares no code with the writer."""

import base64
import io
import zipfile
from pathlib import Path

import docx
from docx.enum.section import WD_ORIENT, WD_SECTION
from docx.shared import Mm, Pt
from lxml import etree
from PIL import Image
from render import sample

from validator.render.docx.write import read_template, render_docx
from validator.render.edition import Edition
from validator.results import Branding, Narrative

HOUSE = Path(__file__).parents[2] / "configs" / "house.docx"
NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "wp": "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
}
PROSE = """It *looks* **sound**.[^a] See `pd` and [the policy](https://example.com/policy?a=1&b=2).

![Vintage curves](vintages.png)

3. Third
   - inner
4. Fourth

> Quoted

| Input | Source |
|---|--:|
| Income | Payroll |

---

    code
      indented

[^a]: By [the manual](https://example.com/manual).
"""


def picture(kind="PNG", size=(300, 200), **options):
    file = io.BytesIO()
    Image.new("RGB", size, "teal").save(file, kind, **options)
    return f"data:image/{kind.lower()};base64," + base64.b64encode(file.getvalue()).decode()


def rich(label="Brokers"):
    narrative = Narrative(
        conceptual_soundness=PROSE,
        comments={"calibration": "Known.[^b]\n\n- one\n\n[^b]: Since March."},
        pictures={"vintages.png": picture()},
    )
    return sample.results(label, narrative=narrative, branding=Branding(classification="Internal", logo=picture()))


def write(results, template=None):
    return render_docx(Edition(results), template and read_template(template))


def files(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def find(content, path, part="word/document.xml"):
    return etree.fromstring(files(content)[part]).xpath(path, namespaces=NAMESPACES)


def text(element):
    return "".join(element.xpath(".//w:t/text()", namespaces=NAMESPACES))


def lines(content, part="word/document.xml"):
    return [text(paragraph) for paragraph in find(content, "//w:p", part)]


def margins(content, kind):
    """The text of each header or footer."""
    return ["|".join(lines(content, name)) for name in files(content) if name.startswith(f"word/{kind}")]


def save(word, path, *replacements):
    """With pairs of bytes to replace in every part. It leaves out python-docx's invalid second set of styles."""
    for key, related in list(word.part.rels.items()):
        if "stylesWithEffects" in related.reltype:
            del word.part.rels[key]
    file = io.BytesIO()
    word.save(file)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files(file.getvalue()).items():
            for old, new in replacements:
                content = content.replace(old, new)
            archive.writestr(name, content)
    return path


def german_template(folder):
    """A .dotx with translated style ids, a split marker, a cover of its own and a last section in landscape."""
    word = docx.Document()
    word.styles["Heading 1"].font.size = Pt(21)
    word.add_paragraph("Deckblatt")
    word.sections[0].header.paragraphs[0].text = "Musterbank"
    middle = word.add_section(WD_SECTION.NEW_PAGE)
    middle.left_margin = middle.right_margin = Mm(30)
    marker = word.add_paragraph()
    for piece in ("{", "{ rep", "ort }} "):
        marker.add_run(piece)
    last = word.add_section(WD_SECTION.NEW_PAGE)
    last.orientation, last.page_width, last.page_height = WD_ORIENT.LANDSCAPE, last.page_height, last.page_width
    word.add_paragraph("Anlagen")
    translated = b'"Heading1"', b'"berschrift1"'
    return save(word, folder / "bank.dotx", translated, (b".document.main+xml", b".template.main+xml"))
