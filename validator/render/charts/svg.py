"""matplotlib's SVG, made light enough to stand many times in one page.

WeasyPrint pays for every element, group and style, so what is left is a flat list of paths and texts.
"""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

HREF = "{http://www.w3.org/1999/xlink}href"
POINT = re.compile(r"(-?[\d.]+) (-?[\d.]+)")
LONG_NUMBER = re.compile(r"-?\d+\.\d{3,}")
INHERITED = ("font-family", "font-size", "font-weight", "font-stretch")  # from the page's own <svg>


def light_elements(svg: bytes) -> str:
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    markers = {f"#{path.get('id')}": path for path in root.iterfind(".//defs/path")}
    shapes: list[Element] = []
    texts = []
    for element in _in_order(root):
        if element.tag == "text":
            texts.append(_text(element))
        elif element.tag == "path":
            _add_path(shapes, element.get("d", ""), _attributes(element))
        elif element.tag == "use":
            marker = markers[element.attrib[HREF]]
            x, y = float(element.attrib["x"]), float(element.attrib["y"])
            _add_path(shapes, marker.attrib["d"], _attributes(marker) | _attributes(element), x, y)
    flat = [*root.iter("clipPath"), *shapes, *texts]
    return "".join(ElementTree.tostring(element, encoding="unicode") for element in flat)


def _in_order(group: Element) -> Iterator[Element]:
    """What a group and those inside it draw, from back to front."""
    for element in group:
        if element.tag == "g":
            yield from _in_order(element)
        else:
            yield element


def _attributes(element: Element) -> dict[str, str]:
    """An element's style as attributes, which need no CSS parser."""
    style = dict(re.findall(r"([\w-]+): ([^;]+)", element.get("style", "")))
    if "opacity" in style:  # it would cost the PDF a transparency group
        style["fill-opacity"] = style.pop("opacity")
    if "clip-path" in element.attrib:
        style["clip-path"] = element.attrib["clip-path"]
    return {name: value for name, value in style.items() if name not in INHERITED}


def _add_path(shapes: list[Element], path: str, attributes: dict[str, str], x: float = 0, y: float = 0) -> None:
    """Adds a path, moved by x and y. It joins the one before if they look alike."""
    invisible = attributes.get("fill") == "none" and "stroke" not in attributes
    if invisible or not path:
        return
    moved = POINT.sub(lambda point: f"{float(point[1]) + x:.2f} {float(point[2]) + y:.2f}", " ".join(path.split()))
    if shapes and shapes[-1].attrib == attributes | {"d": shapes[-1].get("d")}:
        shapes[-1].attrib["d"] += f" {moved}"
    else:
        shapes.append(Element("path", attributes, d=moved))


def _text(element: Element) -> Element:
    place = {name: element.attrib[name] for name in ("x", "y", "transform") if name in element.attrib}
    if place.get("transform", "").startswith(("rotate(0 ", "rotate(-0 ")):
        del place["transform"]
    rounded = {name: LONG_NUMBER.sub(lambda number: f"{float(number[0]):.2f}", value) for name, value in place.items()}
    text = Element("text", rounded | _attributes(element))
    text.text = element.text
    return text
