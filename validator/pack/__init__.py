"""The audit pack: the files of one review, with the manifest that lists them."""

from typing import Literal

FileName = Literal["report.html", "report.pdf", "evidence.xlsx", "results.json"]

FORMATS: dict[str, FileName] = {
    "html": "report.html",
    "pdf": "report.pdf",
    "xlsx": "evidence.xlsx",
    "json": "results.json",
}
DEFAULT_FORMATS = ("html", "pdf")
MANIFEST = "manifest.json"
