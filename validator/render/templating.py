"""The sandbox in which the built-in templates and a bank's own are filled."""

import base64
import hashlib
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from validator import text
from validator.document import style
from validator.document.fonts import Fonts, Typeface
from validator.document.manuscript import day
from validator.document.prose import COMMENT_TITLE, markdown_blocks
from validator.errors import OutputError
from validator.render.variables import PlainData

PACKAGE = Path(__file__).parents[1]
# Installed, they are inside the package. In a clone they are beside it, and Python started there imports the clone.
BUILT_IN = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
ASSETS = {
    ".ttf": "font/ttf",
    ".otf": "font/otf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}


class SetProse(Markup):
    """Markdown that is HTML already, which the `markdown` filter leaves as it is."""


def files(folder: Path) -> dict[str, Path]:
    """A folder's templates, styles, fonts and images by relative name."""
    found = (path for path in folder.rglob("*") if path.suffix in {".html", ".css", *ASSETS} and path.is_file())
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in found))


def load_fonts(folder: Path | None) -> Fonts:
    def typeface(name: str) -> Typeface:
        return Typeface(next(place / name for place in _folders(folder) if (place / name).is_file()))

    return Fonts(regular=typeface("fonts/regular.ttf"), bold=typeface("fonts/bold.ttf"))


def environment(folder: Path | None) -> jinja2.Environment:
    """A file in `folder` stands in for the built-in one of its name, which it can extend as `builtin/NAME`."""
    return _environment(folder) if folder else _built_in_environment()


@cache
def _built_in_environment() -> jinja2.Environment:
    """These templates are compiled once. A bank's are not kept, since they may change between two reports."""
    return _environment(None)


def compile_templates() -> None:
    """Ahead of their first use."""
    for name in ("report.html", "blocks.html", "runs.html", "parts.html", "head.html", "report.css", "print.css"):
        environment(None).get_template(name)


def _folders(folder: Path | None) -> list[Path]:
    if folder and not folder.is_dir():
        raise OutputError(f"The templates folder '{folder.name}' does not exist. Correct its path in the config.")
    return [folder, BUILT_IN] if folder else [BUILT_IN]


def _environment(folder: Path | None) -> jinja2.Environment:
    folders = _folders(folder)

    def asset(name: str) -> Markup:
        for place in folders:
            if (path := files(place).get(name)) and path.suffix in ASSETS:
                return Markup(f"data:{ASSETS[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}")
        raise jinja2.TemplateError(f"the templates folder has no font or image named '{name}'")

    def markdown(text: str) -> Markup:
        if isinstance(text, SetProse):
            return text
        macros: Any = sandbox.get_template("blocks.html").module
        return macros.blocks(PlainData().of(markdown_blocks(text)))

    built_in = jinja2.PrefixLoader({"builtin": jinja2.FileSystemLoader(BUILT_IN)})
    sandbox = ImmutableSandboxedEnvironment(
        loader=jinja2.ChoiceLoader([built_in, jinja2.FileSystemLoader(folders, "utf-8-sig")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants costs more than it saves in a single rendering
    )
    sandbox.globals.update(asset=asset, font=style.FONT, labels=style.STATUS_LABELS, colours=style.STATUS_COLOURS)
    sandbox.globals.update(ink=style.INK, grey=style.GREY, rule=style.RULE, comment_title=COMMENT_TITLE)
    sandbox.filters.update(styled=text.styled, plural=text.plural, listing=text.listing, sentence=text.sentence)
    sandbox.filters.update(markdown=markdown, set_prose=SetProse, day=day)
    return sandbox


def fill(name: str, context: Mapping[str, Any], folder: Path | None = None) -> str:
    sandbox = environment(folder)
    try:
        page = sandbox.get_template(name).render(context)
    except Exception as error:
        # Jinja rewrites a traceback so that its frames name the templates' files and lines.
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename.endswith((".html", ".css"))]
        own = [frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder)]
        place = "".join(f"{Path(frame.filename).name}, line {frame.lineno}" for frame in (own or frames)[-1:])
        cause = f"there is no template named '{error.name}'" if isinstance(error, jinja2.TemplateNotFound) else error
        raise OutputError(f"Template {place or name}: {cause}") from error
    return style.printable(page)


def template_hashes(templates: Path | None) -> dict[str, str]:
    """SHA-256 of each template, style and font: the built-in ones under `builtin/`, a bank's under `custom/`."""
    folders = {"builtin": BUILT_IN, **({"custom": templates} if templates else {})}
    return {
        f"{prefix}/{name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for prefix, folder in folders.items()
        for name, path in files(folder).items()
    }
