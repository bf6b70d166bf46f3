"""Charts, the validator's pictures and the logo, each with its alternative text."""

import io
from itertools import count

from docx.document import Document
from docx.oxml.shape import CT_Inline
from docx.shared import Pt

from validator.document.style import printable
from validator.pictures import content_of, upright
from validator.render.docx.markup import Element, w

LOGO_ROOM = (200, 50)  # in points, as in report.css
POINTS_PER_PIXEL = 0.75


class PictureWriter:
    def __init__(self, word: Document) -> None:
        self._part = word.part
        self._ids = count(word.part.next_id + 1000)  # clear of the pictures in a template's headers

    def run(self, content: bytes, width: float, height: float, name: str, description: str) -> Element:
        relationship, _ = self._part.get_or_add_image(io.BytesIO(content))
        inline = CT_Inline.new_pic_inline(next(self._ids), relationship, name, Pt(width), Pt(height))
        inline.docPr.set("name", name)
        inline.docPr.set("descr", printable(description))
        for side in "TBLR":  # or LibreOffice leaves room round it
            inline.set(f"dist{side}", "0")
        return w("r", w("drawing", inline))

    def logo(self, url: str, description: str) -> Element:
        """As a plain PNG, which python-docx and every Word can read."""
        picture = upright(content_of(url), svg=url.startswith("data:image/svg"))
        file = io.BytesIO()
        picture.save(file, "PNG", icc_profile=None)
        width, height = picture.size
        scale = min(LOGO_ROOM[0] / width, LOGO_ROOM[1] / height, POINTS_PER_PIXEL)
        return self.run(file.getvalue(), scale * width, scale * height, "Logo", description)
