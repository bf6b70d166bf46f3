"""Charts that were printed apart, put into the report's PDF.

WeasyPrint paints a chart's labels a letter at a time. So the charts are printed as a file of their own, which another
process can do during the layout. The report has a blank picture in each one's place, and the chart then replaces it.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pydyf
from PIL import Image

CHART_URL = re.compile(rb"chart:[\w-]+")
REFERENCE = re.compile(rb"(\d+) 0 R")
SUBSET_TAG = re.compile(rb"^/[A-Z]{6}\+")
SIDE = 1000  # points: each chart is stretched over a square page, as a picture is over a square of side 1


@dataclass(frozen=True)
class PrintedCharts:
    objects: list[Any]  # of their file, by number
    pages: dict[str, Any]  # by each chart's URL
    missing: set[str]  # the characters that no font has


def chart_sheets(urls: Sequence[str], font: str) -> str:
    """HTML with a page for each chart. `font` is the URL of its face."""
    style = f"""
        @font-face {{ font-family: "Validator Sans"; src: url("{font}") }}
        @page {{ size: {SIDE}pt; margin: 0 }}
        body {{ margin: 0 }}
        img {{ display: block; width: {SIDE}pt; height: {SIDE}pt }}"""
    return f'<html lang="en"><style>{style}</style>' + "".join(f'<img src="{url}">' for url in urls)


def printed_charts(urls: Sequence[str], pdf: Any, missing: set[str]) -> PrintedCharts:
    """From the objects of the sheets' PDF, less what could not be sent to another process."""
    objects = [
        pydyf.Stream(part.stream, part.extra, part.compress) if isinstance(part, pydyf.Stream) else part
        for part in pdf.objects
    ]
    pages = [objects[_number(reference)] for reference in pdf.page_references]
    return PrintedCharts(objects, dict(zip(urls, pages, strict=bool(urls))), missing)


def blank_picture(url: str) -> bytes:
    """A JPEG goes into a PDF as it is, so its comment can say which chart it stands for."""
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "JPEG", comment=url)
    return file.getvalue()


def graft(charts: PrintedCharts, pdf: Any) -> set[str]:
    """Turns each blank picture among the file's objects into its chart, and returns their URLs."""

    @cache
    def added(reference: bytes) -> bytes:
        part = copied(charts.objects[_number(reference)])
        pdf.add_object(part)
        return bytes(part.reference)

    def copied(value: Any) -> Any:
        """With whatever it refers to added to the file."""
        match value:
            case bytes() if REFERENCE.fullmatch(value):
                return added(value)
            case bytes() if SUBSET_TAG.match(value):  # the report has another subset of the font, under that name
                return SUBSET_TAG.sub(b"/CHARTS+", value)
            case pydyf.Stream():
                return pydyf.Stream(value.stream, copied(value.extra), value.compress)
            case dict():
                return pydyf.Dictionary({key: copied(item) for key, item in value.items()})
            case list():
                return pydyf.Array(map(copied, value))
        return value

    pictures = {url: part for part in pdf.objects if (url := _url_in(part)) in charts.pages}
    for url, picture in pictures.items():
        page = charts.pages[url]
        content = charts.objects[_number(page["Contents"])]
        picture.stream, picture.compress = content.stream, content.compress
        picture.extra = content.extra | {
            "Type": "/XObject",
            "Subtype": "/Form",
            "BBox": page["MediaBox"],
            "Matrix": pydyf.Array([1 / SIDE, 0, 0, 1 / SIDE, 0, 0]),
            "Resources": added(page["Resources"]),
        }
    return set(pictures)


def _url_in(part: Any) -> str:
    is_blank = isinstance(part, pydyf.Stream) and part.extra.get("Width") == 1
    url = CHART_URL.search(part.data) if is_blank else None
    return url[0].decode() if url else ""


def _number(reference: bytes) -> int:
    return int(reference.split()[0])
