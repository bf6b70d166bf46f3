"""index.json and index.html: the models of a batch."""

from pathlib import Path

from pydantic import Field, ValidationError

from validator.errors import OutputError
from validator.pack.swap import locked, swap
from validator.results import Record, Results, Severity, Status
from validator.review.history import headlines
from validator.text import Style, listing

DATA, PAGE = "index.json", "index.html"


class Headline(Record):
    check: str
    status: Status
    label: str
    value: float
    style: Style


class OpenFinding(Record):
    id: str
    severity: Severity
    title: str
    owner: str
    due: str
    retested: bool = True  # false for an earlier review's finding, which this one did not test


class Entry(Record):
    config: str  # its stem
    exit_code: int
    error: str
    name: str = ""
    id: str = ""
    period: str = ""
    verdict: Status | None = None  # None where no pack was written
    computed_verdict: Status | None = None  # before overrides
    digest: str = ""
    signed_off: bool = False
    figures: list[Headline] = Field(default=[])
    findings: list[OpenFinding] = Field(default=[])
    files: dict[str, str] = Field(default={})  # relative to the index


class Inventory(Record):
    created: str
    models: list[Entry]


def entry(stem: str, code: int, error: str, results: Results, files: list[Path]) -> Entry:
    return Entry(
        config=stem,
        exit_code=code,
        error=error,
        name=results.model.name,
        id=results.model.id,
        period=results.period,
        verdict=results.verdict,
        computed_verdict=results.computed_verdict,
        digest=results.digest,
        signed_off=results.signed_off,
        figures=[
            Headline(check=past.check, status=past.status, **past.figure.model_dump(exclude={"threshold", "headline"}))
            for past in headlines(results)
        ],
        findings=open_findings(results),
        files={path.name: f"{stem}/{path.name}" for path in files},
    )


def open_findings(results: Results) -> list[OpenFinding]:
    untested = results.changes.untested if results.changes else []
    return [
        OpenFinding(**finding.model_dump(include=set(OpenFinding.model_fields)), retested=finding not in untested)
        for finding in [*results.findings, *untested]
    ]


def write_inventory(folder: Path, inventory: Inventory) -> None:
    from validator.render.inventory import render_inventory

    files = {DATA: inventory.model_dump_json(indent=2) + "\n", PAGE: render_inventory(inventory.model_dump())}
    with locked(folder):
        swap(folder, replaceable_index(folder), {name: text.encode() for name, text in files.items()})


def replaceable_index(folder: Path) -> list[str]:
    """The files of an earlier inventory. Any other file of those names is the user's."""
    present = [name for name in (DATA, PAGE) if (folder / name).exists()]
    try:
        if present:
            Inventory.model_validate_json((folder / DATA).read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise OutputError(
            f"{folder} holds {listing(present)}, not from an earlier batch. "
            "Such files are never overwritten: move them away, or write to another folder."
        ) from error
    return present
