"""A finished validation, and the pack that it writes."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import yaml

from validator.errors import InputError, OutputError
from validator.pack import DEFAULT_FORMATS, FORMATS, MANIFEST, RESULTS, parse_formats
from validator.pack.manifest import Manifest, Origin, sha256
from validator.pack.store import open_pack, write_pack
from validator.results import CheckResult, Results, Status
from validator.worker import Worker

if TYPE_CHECKING:
    import pandas as pd
    from pyhanko.sign.signers import SimpleSigner

    from validator.render.docx.template import WordTemplate

DOCUMENTS = {"html", "pdf", "docx"}
MAKE_PDF = "validator.render.delegated:pdf"
MAKE_HTML = "validator.render.delegated:html"


class PartialPack(OutputError):
    """The pack was written, but without its PDF."""

    files: list[Path]


@dataclass(frozen=True, repr=False)
class RenderedPack:
    """A pack's files in memory, by name."""

    files: dict[str, bytes]
    pdf_error: Exception | None

    def write(self, folder: Path, overwrite: bool) -> list[Path]:
        write_pack(folder, self.files, overwrite)
        written = [folder / name for name in self.files]
        if error := self.pdf_error:
            known = isinstance(error, OutputError | InputError)
            cause = str(error) if known else f"The PDF could not be made ({type(error).__name__}: {error})."
            partial = PartialPack(f"{cause}\nThe pack was written without report.pdf.")
            partial.files = written
            raise partial from error
        return written


@dataclass(frozen=True, repr=False)
class Report:
    results: Results
    origin: Origin
    templates: Path | None = None
    signer: "SimpleSigner | None" = None
    notes: Sequence[str] = ()  # for whoever ran it, and no part of the results
    word_template: "WordTemplate | None" = None

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """The report in a stored pack, whose files must match its manifest."""
        manifest, results = open_pack(Path(folder))
        return cls(results, manifest.config)

    @property
    def verdict(self) -> Status:
        return self.results.verdict

    @property
    def checks(self) -> list[CheckResult]:
        return self.results.checks

    def to_frame(self) -> "pd.DataFrame":
        """One row for each check on each sample, with its leading figure."""
        import pandas as pd

        return pd.DataFrame(
            {
                **check.model_dump(include={"id", "sample", "area", "status", "decides"}),
                "override": check.override and check.override.status,
                "figure": check.figure and check.figure.label,
                "value": check.figure and check.figure.value,
                "threshold": check.figure and check.figure.threshold,
                "summary": check.summary,
            }
            for check in self.checks
        )

    def write(
        self, folder: str | Path, formats: str | Iterable[str] = DEFAULT_FORMATS, *, overwrite: bool = False
    ) -> list[Path]:
        """Write the pack, in place of any earlier one, and return its files.

        Where the PDF cannot be made, the rest is written before OutputError is raised.
        """
        return self.render(formats).write(Path(folder), overwrite)

    def render(self, formats: str | Iterable[str], worker: Worker | None = None) -> RenderedPack:
        """A worker prints the PDF while the other formats are made here. With no PDF, it makes the HTML."""
        wanted = parse_formats(formats)
        results_json = (self.results.model_dump_json(indent=1) + "\n").encode()
        config = yaml.safe_dump(self.results.config, sort_keys=False, allow_unicode=True, encoding="utf-8")
        attachments = {RESULTS: results_json, "config.yaml": config}
        if worker and "pdf" in wanted:
            worker.start(MAKE_PDF, self.results, self.templates, attachments)
        elif worker:
            worker.start(MAKE_HTML, self.results, self.templates)
        files: dict[str, bytes] = {}
        if "xlsx" in wanted:
            from validator.render.xlsx import render_workbook

            files[FORMATS["xlsx"]] = render_workbook(self.results)
        documents, pdf_error = self._documents(wanted, attachments, worker) if wanted & DOCUMENTS else ({}, None)
        files |= documents
        files = {name: files[name] for name in FORMATS.values() if name in files} | {RESULTS: results_json}
        files[MANIFEST] = self._manifest(files).to_bytes()
        return RenderedPack(files, pdf_error)

    def __repr__(self) -> str:
        return f"<Report on {self.results.model.name!r}: {self.verdict}, {len(self.results.findings)} findings>"

    def _repr_html_(self) -> str:
        """A frame keeps the report's styles and the notebook's apart."""
        from validator.render.edition import Edition
        from validator.render.html import render_html

        page = html.escape(render_html(Edition(self.results, self.templates)))
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="Validation report" style="{style}" srcdoc="{page}"></iframe>'

    def _documents(
        self, wanted: set[str], attachments: dict[str, bytes], worker: Worker | None
    ) -> tuple[dict[str, bytes], Exception | None]:
        """The files by name, and whatever stopped the PDF, since the rest is written all the same."""
        from validator.render.edition import Edition
        from validator.render.html import render_html
        from validator.render.pdf import pdf_charts, render_pdf

        edition = Edition(self.results, self.templates)
        files = {}
        if worker and "pdf" in wanted:
            try:
                worker.send(pdf_charts(edition))
            except Exception:  # printing here meets it again, and reports it
                worker.close()
        if "docx" in wanted:
            from validator.render.docx.write import render_docx

            files[FORMATS["docx"]] = render_docx(edition, self.word_template)
        if "html" in wanted:
            page = worker.result() if worker and "pdf" not in wanted else None
            files[FORMATS["html"]] = (page or render_html(edition)).encode()
        if "pdf" in wanted:
            try:
                printout = worker.result() if worker else None
                files[FORMATS["pdf"]] = self._signed(render_pdf(edition, attachments, printout))
            except Exception as error:
                return files, error
        return files, None

    def _signed(self, pdf: bytes) -> bytes:
        if self.signer is None:
            return pdf
        from validator.pack.signature import sign

        return sign(pdf, self.signer)

    def _manifest(self, files: dict[str, bytes]) -> Manifest:
        templates = {}
        if any(FORMATS[name] in files for name in DOCUMENTS):
            from validator.render.html import template_hashes

            templates = template_hashes(self.templates)
        if self.word_template and "report.docx" in files:
            templates[f"word/{self.word_template.name}"] = sha256(self.word_template.content)
        return Manifest(
            run=self.results.run,
            signed=self.signer is not None and "report.pdf" in files,
            signed_off=self.results.signed_off,
            config=self.origin,
            inputs=self.results.inputs,
            templates=templates,
            outputs={name: sha256(files[name]) for name in sorted(files)},
        )
