"""The sandbox in which the built-in templates and a bank's own are filled."""

import base64
import re
import traceback
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from validator import text
from validator.errors import OutputError
from validator.render import fit, style
from validator.render.prose import prose

Block = dict[str, Any]  # plain data for a template

BUILT_IN = Path(str(resources.files("validator.templates")))
ASSETS = {
    ".ttf": "font/ttf",
    ".otf": "font/otf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}
MONTHS = "January February March April May June July August September October November December"

# Control characters, direction overrides that would reorder the text around a label, and non-characters.
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def files(folder: Path) -> dict[str, Path]:
    """A folder's templates, styles, fonts and images by relative name."""
    found = (path for path in folder.rglob("*") if path.suffix in {".html", ".css", *ASSETS} and path.is_file())
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in found))


@cache
def environment(folder: Path | None) -> jinja2.Environment:
    """A file in `folder` stands in for the built-in one of its name, which it can extend as `builtin/NAME`."""
    folders = [folder, BUILT_IN] if folder else [BUILT_IN]

    def asset(name: str) -> Markup:
        for place in folders:
            if (path := files(place).get(name)) and path.suffix in ASSETS:
                return Markup(f"data:{ASSETS[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}")
        raise jinja2.TemplateError(f"the templates folder has no font or image named '{name}'")

    built_in = jinja2.PrefixLoader({"builtin": jinja2.FileSystemLoader(BUILT_IN)})
    sandbox = ImmutableSandboxedEnvironment(
        loader=jinja2.ChoiceLoader([built_in, jinja2.FileSystemLoader(folders)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants costs more than it saves in a single rendering
    )
    sandbox.globals.update(asset=asset, font=style.FONT, labels=style.STATUS_LABELS, colours=style.STATUS_COLOURS)
    sandbox.globals.update(ink=style.INK, grey=style.GREY, rule=style.RULE)
    sandbox.filters.update(styled=text.styled, plural=text.plural, listing=text.listing, sentence=text.sentence)
    sandbox.filters.update(markdown=prose, shorten=fit.shorten, abridge=fit.abridge, day=day)
    return sandbox


def fill(name: str, context: Mapping[str, Any], folder: Path | None = None) -> str:
    if folder and not folder.is_dir():
        raise OutputError(f"The templates folder '{folder.name}' does not exist. Correct its path in the config.")
    try:
        page = environment(folder).get_template(name).render(context)
    except Exception as error:
        # Jinja rewrites a traceback so that its frames name the templates' files and lines.
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename.endswith((".html", ".css"))]
        own = [frame for frame in frames if folder and Path(frame.filename).is_relative_to(folder)]
        place = "".join(f"{Path(frame.filename).name}, line {frame.lineno}" for frame in (own or frames)[-1:])
        cause = f"there is no template named '{error.name}'" if isinstance(error, jinja2.TemplateNotFound) else error
        raise OutputError(f"Template {place or name}: {cause}") from error
    return UNPRINTABLE.sub("□", page)


def day(moment: str) -> str:
    """An ISO 8601 time as '2 January 2027', whatever the locale."""
    date = datetime.fromisoformat(moment)
    return f"{date.day} {MONTHS.split()[date.month - 1]} {date.year}"
