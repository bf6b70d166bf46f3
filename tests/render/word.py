"""Word files to test, templates as banks have them, and a reader that shares no code with the writer."""

import base64
import io
import zipfile
from pathlib import Path

import docx
from docx.enum.section import WD_ORIENT, WD_SECTION
from docx.oxml import parse_xml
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


def xml(text):
    namespaces = f'xmlns:w="{NAMESPACES["w"]}" xmlns:v="urn:schemas-microsoft-com:vml"'
    return parse_xml(f"<w:body {namespaces}>{text}</w:body>")[0]


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def coded(code):
    return f'{mark("begin")}<w:r><w:instrText xml:space="preserve">{code}</w:instrText></w:r>{mark("separate")}'


def bank_template(folder, form="decimal", label="%1."):
    """With a cover, a stale table of contents, and headings numbered by their styles on both sides of the report."""
    word = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:pStyle w:val="Heading{n + 1}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate([(form, label), ("decimal", "%1.%2")])
    )
    numbering = word.part.numbering_part.element
    numbering.insert(0, xml(f'<w:abstractNum w:abstractNumId="70">{levels}</w:abstractNum>'))
    sequence = numbering.add_num(70).numId
    for n, name in enumerate(["Heading 1", "Heading 2"]):
        numbered = word.styles[name].element.pPr.get_or_add_numPr()
        numbered.get_or_add_ilvl().val, numbered.get_or_add_numId().val = n, sequence

    title = word.add_paragraph(style="Title")
    for piece in ("Review of {", "{ model.", "name", " }} ({{model.id}})"):
        title.add_run(piece)
    box = "<w:txbxContent><w:p><w:r><w:t>{{ sta</w:t></w:r><w:r><w:t>te }}</w:t></w:r></w:p></w:txbxContent>"
    shape = f'<v:rect id="box" style="width:200pt;height:30pt"><v:textbox>{box}</v:textbox></v:rect>'
    word.add_paragraph("{{ period }} ")._p.append(xml(f"<w:r><w:pict>{shape}</w:pict></w:r>"))
    for cell, value in zip(word.add_table(1, 2).rows[0].cells, ["Tier", "{{\xa0Model.Tier\xa0}}"], strict=True):
        cell.text = value
    word.add_page_break()
    word.add_paragraph("Table of contents", "TOC Heading").paragraph_format.element.pPr.get_or_add_numPr()
    word.paragraphs[-1]._p.pPr.numPr.get_or_add_numId().val = 0
    stale = f"<w:r><w:t>1. Stale</w:t></w:r>{coded('PAGEREF _Toc1')}<w:r><w:t>3</w:t></w:r>{mark('end')}"
    contents = "<w:p>" + coded(r' TOC \o "1-2" \h ') + f"{stale}</w:p><w:p>{stale}</w:p><w:p>{mark('end')}</w:p>"
    gallery = '<w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj></w:sdtPr>'
    word.element.body.sectPr.addprevious(xml(f"<w:sdt>{gallery}<w:sdtContent>{contents}</w:sdtContent></w:sdt>"))
    word.add_heading("Mandate", 1)
    word.add_heading("Independence", 2)
    word.add_heading("Model {{ model.id }}", 1)
    word.add_paragraph("{{ report }}").paragraph_format.page_break_before = True
    word.add_heading("Distribution", 1)
    word.sections[0].header.paragraphs[0].text = "{{ model.id }} | {{ classification }}"
    word.sections[0].footer.paragraphs[0].text = "Next review: {{ model.next_review }}"
    return save(word, folder / "bank.docx")
