"""A finished validation, and the pack that it writes."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import yaml

from validator.errors import InputError, OutputError
from validator.pack import DEFAULT_FORMATS, FORMATS, MANIFEST, RESULTS, parse_formats
from validator.pack.store import Manifest, Origin, open_pack, sha256, write_pack
from validator.results import CheckResult, Results, Status
from validator.text import listing
from validator.worker import Worker

if TYPE_CHECKING:
    import pandas as pd
    from pyhanko.sign.signers import SimpleSigner

    from validator.render.docx.template import WordTemplate

DOCUMENTS = {"html", "pdf", "docx"}
MAKE_PDF = "validator.render.pdf:print_in_worker"
MAKE_HTML = "validator.render.edition:html"


class PartialPack(OutputError):
    """The pack was written, but without a document that could not be made."""

    files: list[Path]


@dataclass(frozen=True, repr=False)
class RenderedPack:
    """A pack's files in memory, by name."""

    files: dict[str, bytes]
    failures: dict[str, Exception]  # what stopped each of the others

    def write(self, folder: Path, overwrite: bool) -> list[Path]:
        write_pack(folder, self.files, overwrite)
        written = [folder / name for name in self.files]
        if self.failures:
            causes = dict.fromkeys(_cause(name, error) for name, error in self.failures.items())
            partial = PartialPack("\n".join([*causes, f"The pack was written without {listing(self.failures)}."]))
            partial.files = written
            raise partial from next(iter(self.failures.values()))
        return written


def _cause(name: str, error: Exception) -> str:
    if isinstance(error, OutputError | InputError):
        return str(error)
    return f"{name} could not be made ({type(error).__name__}: {error})."


@dataclass(frozen=True, repr=False)
class Report:
    """A finished validation. `results` is all of results.json, as typed values.

    >>> from validator import validate
    >>> report = validate("model.yaml")
    >>> report.verdict
    'fail'
    >>> [round(one.values["auc"], 2) for one in report.checks if one.id == "auc"]
    [0.82]
    """

    results: Results
    origin: Origin
    templates: Path | None = None
    signer: "SimpleSigner | None" = None
    notes: Sequence[str] = ()  # for whoever ran it, and no part of the results
    word_template: "WordTemplate | None" = None
    parts: Mapping[str, "Report"] = field(default_factory=dict)  # of a rating system, by name

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """The report in a stored pack, whose files must match its manifest.

        Written again, it has the built-in templates and no signature.

        >>> Report.open("last-year").verdict
        'fail'
        """
        manifest, results = open_pack(Path(folder))
        parts = {part.config: cls.open(Path(folder, part.config)) for part in results.parts}
        return cls(results, manifest.config, parts=parts)

    @property
    def verdict(self) -> Status:
        return self.results.verdict

    @property
    def checks(self) -> list[CheckResult]:
        return [*self.results.checks, *(check for part in self.parts.values() for check in part.checks)]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each check on each sample, with its leading figure.

        >>> table = Report.open("last-year").to_frame().set_index("id")
        >>> table.loc["calibration_level", ["status", "value"]].to_dict()
        {'status': 'fail', 'value': 1.5}
        """
        import pandas as pd

        if self.parts:
            frames = {name: part.to_frame() for name, part in self.parts.items()}
            return pd.concat(frames, names=["part"]).reset_index("part").reset_index(drop=True)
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

        Where a document cannot be made, the rest is written before OutputError is raised.
        `overwrite` allows it to replace a pack that is signed, signed off or edited.

        >>> files = Report.open("last-year").write("copy", "html,xlsx")
        >>> [file.name for file in files]
        ['report.html', 'evidence.xlsx', 'results.json', 'manifest.json']
        """
        return self.render(formats).write(Path(folder), overwrite)

    def render(self, formats: str | Iterable[str], worker: Worker | None = None) -> RenderedPack:
        """A worker prints the PDF while the other formats are made here. With no PDF, it makes the HTML."""
        wanted = parse_formats(formats)
        of_parts: dict[str, bytes] = {}
        for name, part in self.parts.items():
            pack, worker = part.render(wanted, worker), None  # a worker makes one document
            for file, error in pack.failures.items():
                raise OutputError(f"Part {name}: {_cause(file, error)} Nothing was written.") from error
            of_parts |= {f"{name}/{file}": content for file, content in pack.files.items()}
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
        documents, failures = self._documents(wanted, attachments, worker) if wanted & DOCUMENTS else ({}, {})
        files |= documents
        files = {name: files[name] for name in FORMATS.values() if name in files} | {RESULTS: results_json} | of_parts
        files[MANIFEST] = self._manifest(files).to_bytes()
        return RenderedPack(files, failures)

    def __repr__(self) -> str:
        return f"<Report on {self.results.model.name!r}: {self.verdict}, {len(self.results.findings)} findings>"

    def _repr_html_(self) -> str:
        """A frame keeps the report's styles and the notebook's apart."""
        from validator.render.edition import Edition, render_html

        page = html.escape(render_html(Edition(self.results, self.templates)))
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="Validation report" style="{style}" srcdoc="{page}"></iframe>'

    def _documents(
        self, wanted: set[str], attachments: dict[str, bytes], worker: Worker | None
    ) -> tuple[dict[str, bytes], dict[str, Exception]]:
        """The files by name, and whatever stopped any other, since the rest is written all the same."""
        from validator.render.edition import Edition, render_html
        from validator.render.pdf import pdf_charts, render_pdf

        edition = Edition(self.results, self.templates)
        if worker and "pdf" in wanted:
            try:
                worker.send(pdf_charts(edition))
            except Exception:  # printing here meets it again, and reports it
                worker.close()

        def word() -> bytes:
            from validator.render.docx.write import render_docx

            return render_docx(edition, self.word_template)

        def page() -> bytes:
            made = worker.result() if worker and "pdf" not in wanted else None
            return (made or render_html(edition)).encode()

        def pdf() -> bytes:
            printout = worker.result() if worker else None
            return self._signed(render_pdf(edition, attachments, printout))

        files, failures = {}, {}
        for name, make in (("docx", word), ("html", page), ("pdf", pdf)):
            try:
                if name in wanted:
                    files[FORMATS[name]] = make()
            except Exception as error:
                failures[FORMATS[name]] = error
        return files, failures

    def _signed(self, pdf: bytes) -> bytes:
        if self.signer is None:
            return pdf
        from validator.pack.signature import sign

        return sign(pdf, self.signer)

    def _manifest(self, files: dict[str, bytes]) -> Manifest:
        templates = {}
        if any(FORMATS[name] in files for name in DOCUMENTS):
            from validator.render.templating import template_hashes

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
