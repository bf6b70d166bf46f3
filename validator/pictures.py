"""A logo, a template's image or a picture of the validator's: checked as it is read, and decoded for a page."""

import base64
import io
import re
import warnings
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageFile, ImageOps

from validator.errors import ConfigError

MOST_BYTES = 10_000_000
MOST_PIXELS = 50_000_000
LONGEST_SIDE = 2400  # pixels on a page: over 300 to the inch
SVG_SIDE = 1200  # pixels
COMMENT = re.compile(r"<!--.*?-->|/\*.*?\*/", re.DOTALL)
# What an image or a style sheet loads, in HTML, SVG or CSS.
ADDRESS = re.compile(
    r"""(?:<(?:\w+:)?(?:img|image|use|link)\b[^<>]*?\b(?:src|href)=|\burl\(|@import\s+(?=["']))["']?([^"'()<>]+)""",
    re.IGNORECASE,
)


def read_picture(path: Path) -> bytes:
    """Raises ConfigError for a file that a document could not show."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    lenient = ImageFile.LOAD_TRUNCATED_IMAGES  # as WeasyPrint leaves it
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    try:
        if len(content) > MOST_BYTES:
            raise ConfigError(f"is larger than {MOST_BYTES:,} bytes, which is the limit for a picture.")
        upright(content, is_svg(path))
    except ConfigError as error:
        raise ConfigError(f"{path.name} {error}") from None
    except Exception as error:  # a damaged file fails in many ways
        kind = "SVG" if is_svg(path) else "PNG or JPEG"
        raise ConfigError(f"{path.name} is not a whole {kind} picture. Save it again as one.") from error
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    return content


def is_svg(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def data_url(content: bytes) -> str:
    """Of a checked picture. Its bytes tell its kind, which its file's name may not."""
    kind = "png" if content.startswith(b"\x89PNG") else "jpeg" if content.startswith(b"\xff\xd8") else "svg+xml"
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def content_of(url: str) -> bytes:
    return base64.b64decode(url.partition(",")[2])


def upright(content: bytes, svg: bool = False) -> Image.Image:
    """In RGBA, turned as its metadata says, and no larger than a page needs."""
    too_large = ConfigError(f"has more than {MOST_PIXELS:,} pixels, which is the limit. Save it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that is refused here
            picture: Image.Image = Image.open(io.BytesIO(_drawn(content) if svg else content), formats=["PNG", "JPEG"])
    except Image.DecompressionBombError:
        raise too_large from None
    if picture.width * picture.height > MOST_PIXELS:
        raise too_large
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode == "I;16":
        picture = picture.point(lambda value: value / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture


def addresses(markup: str) -> list[str]:
    """Of the files that it loads, be they embedded or outside."""
    found = (address.strip() for address in ADDRESS.findall(COMMENT.sub("", markup)))
    return [address for address in found if address and not address.startswith("#")]


def _drawn(svg: bytes) -> bytes:
    import resvg_py

    markup = ElementTree.tostring(ElementTree.fromstring(svg), "unicode")  # whatever its encoding
    for address in addresses(markup):
        if not address.startswith("data:"):
            raise ConfigError(f"links to {address}, and nothing is loaded from outside. Embed that, or save a PNG.")
        if re.match("data:image/(png|jpe?g);base64", address):
            upright(content_of(address))
    return bytes(resvg_py.svg_to_bytes(svg_string=markup, width=SVG_SIDE, height=SVG_SIDE, dpi=96))
