"""The report as one HTML file that needs no network and no scripts."""

import hashlib
from pathlib import Path

from validator.render.edition import Edition
from validator.render.templating import BUILT_IN, files, fill


def render_html(edition: Edition) -> str:
    return fill("report.html", edition.variables | {"medium": "html"}, edition.templates)


def template_hashes(templates: Path | None) -> dict[str, str]:
    """SHA-256 of each template, style and font: the built-in ones under `builtin/`, a bank's under `custom/`."""
    folders = {"builtin": BUILT_IN, **({"custom": templates} if templates else {})}
    return {
        f"{prefix}/{name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for prefix, folder in folders.items()
        for name, path in files(folder).items()
    }
