"""The audit pack: the files of one review, with the manifest that lists them."""

from collections.abc import Iterable

from validator.errors import ConfigError

FORMATS = {
    "html": "report.html",
    "pdf": "report.pdf",
    "docx": "report.docx",
    "xlsx": "evidence.xlsx",
    "json": "results.json",
}
DEFAULT_FORMATS = ("html", "pdf")
RESULTS = FORMATS["json"]
MANIFEST = "manifest.json"
INDEX = "index.json"  # of a batch, beside its models' packs


def parse_formats(formats: str | Iterable[str]) -> set[str]:
    wanted = {name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)}
    if unknown := sorted(wanted - FORMATS.keys()):
        raise ConfigError(f"There is no format {unknown[0]!r}. Choose from {', '.join(FORMATS)}.")
    return wanted
