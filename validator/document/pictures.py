"""A picture of the validator's, made fit for a page and for an archive."""

import io

from PIL import Image

from validator.document.nodes import ExhibitLabel, NumberedPicture
from validator.pictures import content_of, data_url, upright

POINTS_PER_PIXEL = 0.75  # a screenshot is set at its own size, and never larger
MOST_HEIGHT = 480  # points, which leaves room on the page for a heading and the caption


def numbered_picture(label: ExhibitLabel, caption: str, url: str, room: float) -> NumberedPicture:
    """Upright, in plain RGB and without its metadata. `room` is the width of the text in points."""
    picture = upright(content_of(url))
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)

    file = io.BytesIO()
    flat.save(file, "PNG" if url.startswith("data:image/png") else "JPEG", quality=92)
    scale = min(POINTS_PER_PIXEL, room / flat.width, MOST_HEIGHT / flat.height)
    url = data_url(file.getvalue())
    return NumberedPicture(label, caption, url, round(scale * flat.width, 1), round(scale * flat.height, 1))
