"""The audit pack: the files of one review, with the manifest that lists them."""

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
