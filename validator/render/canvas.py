"""Lines, shapes and text on matplotlib's SVG renderer, in points from the top left corner.

A Figure with its Axes and Ticks costs ten times what these calls do, and reads the user's matplotlibrc.
"""

import io
import re
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from validator.render.style import INK

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

STYLED_PATH = re.compile(r'<path d="([^"]*)" style="([^"]*)"')


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self._file = io.StringIO()
        self._renderer = RendererSVG(
            width, height, self._file, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self._renderer.writer.flush()
        self._start = self._file.tell()  # the template writes the root element

    def lines(
        self,
        lines: Iterable[Sequence[Point]],
        colour: str,
        weight: float,
        dashes: Sequence[float] = (),
        within: Box | None = None,
    ) -> None:
        """Polylines. Those drawn `within` a box are cut off at it, and lose the points that no eye would see."""
        path = _joined(lines, closed=False)
        if within:
            path.simplify_threshold = 0.05
            path = path.cleaned(clip=within, simplify=True)
        self._draw(path, colour, weight, dashes, None)

    def shapes(
        self, shapes: Iterable[Sequence[Point]], fill: str, opacity: float = 1, outline: str | None = None
    ) -> None:
        self._draw(_joined(shapes, closed=True), outline or fill, 0.8 if outline else 0, (), to_rgba(fill, opacity))

    def text(self, x: float, y: float, text: str, anchor: str = "start", colour: str = INK, turn: int = 0) -> None:
        """Text as it stands, never parsed. `y` is its baseline, and `turn` rotates it anticlockwise."""
        attributes = {"x": f"{x:.1f}", "y": f"{y:.1f}", "fill": colour, "text-anchor": anchor}
        if turn:
            attributes["transform"] = f"rotate({-turn} {x:.1f} {y:.1f})"
        if text:
            self._renderer.writer.element("text", text, attrib=attributes)

    def elements(self) -> str:
        """All that was drawn. Styles become attributes, or WeasyPrint parses each as CSS and logs a warning."""
        return STYLED_PATH.sub(_with_attributes, self._file.getvalue()[self._start :])

    def _draw(
        self, path: Path, colour: str, weight: float, dashes: Sequence[float], fill: tuple[float, ...] | None
    ) -> None:
        if len(path) < 2:
            return
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(weight)
        pen.set_dashes(0, list(dashes) or None)
        rounded = Path(np.asarray(path.vertices).round(1), path.codes)
        rounded.should_simplify = False
        self._renderer.draw_path(pen, rounded, self._flip, fill)


def _with_attributes(path: re.Match[str]) -> str:
    attributes = {"d": " ".join(path[1].split())} | dict(re.findall(r"([\w-]+): ([^;]+)", path[2]))
    return path[0].partition(" ")[0] + "".join(f' {name}="{value}"' for name, value in attributes.items())


def _joined(parts: Iterable[Sequence[Point]], closed: bool) -> Path:
    """Many parts as one path, which is far cheaper to put in a PDF."""
    points: list[Point] = []
    codes = []
    for part in parts:
        points += [*part, *part[:closed]]
        codes += [Path.MOVETO, *[Path.LINETO] * (len(part) - 1), *[Path.CLOSEPOLY] * closed]
    return Path(np.reshape(points, (-1, 2)), codes or None)
