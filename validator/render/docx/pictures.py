"""Charts, the validator's pictures and the logo, each with its alternative text."""

import base64
import io
from itertools import count

from docx.document import Document
from docx.oxml.shape import CT_Inline
from docx.shared import Pt
from PIL import Image

from validator.document.style import printable
from validator.errors import OutputError
from validator.render.docx.markup import Element, w

LOGO_ROOM = (200, 50)  # in points, as in report.css
POINTS_PER_PIXEL = 0.75
SVG_PIXELS = 1200  # across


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
        content = picture_bytes(url)
        width, height = Image.open(io.BytesIO(content)).size
        scale = min(LOGO_ROOM[0] / width, LOGO_ROOM[1] / height, POINTS_PER_PIXEL)
        return self.run(content, scale * width, scale * height, "Logo", description)


def picture_bytes(url: str) -> bytes:
    """A data: URL's picture, in a form that python-docx and every Word can read."""
    kind, _, encoded = url.partition(",")
    content = base64.b64decode(encoded)
    if "svg" in kind:
        import resvg_py

        try:
            return bytes(resvg_py.svg_to_bytes(svg_string=content.decode(errors="replace"), width=SVG_PIXELS, dpi=96))
        except ValueError as error:
            raise OutputError(f"The SVG logo cannot be drawn for Word ({error}). Save it as a PNG.") from error
    with Image.open(io.BytesIO(content)) as image:
        if image.format == "PNG" or "jfif" in image.info:
            return content
        file = io.BytesIO()
        image.save(file, "PNG")
    return file.getvalue()
