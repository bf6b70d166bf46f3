"""A picture of the validator's, made fit for a page and for an archive."""

import base64
import io

from PIL import Image, ImageOps

from validator.document.nodes import ExhibitLabel, NumberedPicture

POINTS_PER_PIXEL = 0.75  # a screenshot is set at its own size, and never larger
MOST_HEIGHT = 480  # points, which leaves room on the page for a heading and the caption
MOST_PIXELS = 2400  # a side: over 300 to the inch


def numbered_picture(label: ExhibitLabel, caption: str, url: str, room: float) -> NumberedPicture:
    """Upright, in plain RGB and without its metadata. `room` is the width of the text in points."""
    original = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])), formats=["PNG", "JPEG"])
    picture = ImageOps.exif_transpose(original)
    if picture.mode == "I;16":
        picture = picture.point(lambda value: value / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((MOST_PIXELS, MOST_PIXELS))
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)

    kind = "png" if original.format == "PNG" else "jpeg"
    file = io.BytesIO()
    flat.save(file, kind, quality=92)
    scale = min(POINTS_PER_PIXEL, room / flat.width, MOST_HEIGHT / flat.height)
    url = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return NumberedPicture(label, caption, url, round(scale * flat.width, 1), round(scale * flat.height, 1))
