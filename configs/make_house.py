"""Makes house.docx, a small Word template for a made-up bank: python configs/make_house.py"""

from datetime import datetime
from pathlib import Path

from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Mm, Pt, RGBColor

from validator.render.docx.markup import field
from validator.render.docx.template import blank_document, complete_page_setup, saved

GREEN = RGBColor.from_string("005A30")
COVER = {
    "Opinion": "opinion",
    "Verdict": "verdict",
    "Period": "period",
    "Model owner": "model.owner",
    "Prepared by": "prepared_by",
    "Date": "date",
    "State": "state",
}


def add_style(word, name, font, size, before=0, after=0, level=None):
    style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=True)
    style.font.name, style.font.size = font, Pt(size)
    style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
    if level is not None:
        style.paragraph_format.keep_with_next = True
        style.element.pPr.get_or_add_outlineLvl().val = level
    return style


def house_template():
    word = blank_document()
    complete_page_setup(word, "A4")
    add_style(word, "Normal", "Arial", 9).element.default = True
    for style in (
        add_style(word, "Title", "Times New Roman", 32, 6, 8),
        add_style(word, "Heading 1", "Times New Roman", 18, 18, 6, level=0),
        add_style(word, "TOC Heading", "Times New Roman", 18, 18, 6),
        add_style(word, "Heading 2", "Times New Roman", 12.5, 8, 3, level=1),
        add_style(word, "Heading 3", "Times New Roman", 11, 6, 2, level=2),
        add_style(word, "Caption", "Arial", 8, 6, 3),
        add_style(word, "Header", "Times New Roman", 11),
        add_style(word, "Footer", "Arial", 7.5),
    ):
        style.font.color.rgb = GREEN
    word.styles["Caption"].font.bold = True

    section = word.sections[0]
    section.left_margin = section.right_margin = Mm(20)
    section.different_first_page_header_footer = False
    section.header.paragraphs[0].text = "EXAMPLE BANK  |  Model Risk Management  |  {{ model.id }}"
    section.header.paragraphs[0].style = "Header"
    footer = section.footer.paragraphs[0]
    footer.style = "Footer"
    footer.text = "Independent validation  |  Page "
    footer._p.extend(field("PAGE", "1"))
    word.add_paragraph("Independent model validation", "Header").paragraph_format.space_before = Pt(160)
    word.add_paragraph("{{ model.name }}", "Title")
    word.add_paragraph("{{ model.purpose }}").paragraph_format.space_after = Pt(40)
    for label, name in COVER.items():
        line = word.add_paragraph(f"{label}\t{{{{ {name} }}}}").paragraph_format
        line.left_indent, line.first_line_indent, line.space_after = Mm(40), Mm(-40), Pt(8)
    word.add_paragraph("{{ report }}").paragraph_format.page_break_before = True
    word.core_properties.title = "House template"
    word.core_properties.last_modified_by = ""
    word.core_properties.modified = datetime(2027, 1, 1)
    return saved(word)


if __name__ == "__main__":
    Path(__file__).with_name("house.docx").write_bytes(house_template())
