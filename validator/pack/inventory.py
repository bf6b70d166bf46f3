"""A batch's folder: its index of models and findings, and the packs that it carries for models that missed it."""

import os
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from validator.errors import OutputError
from validator.inventory import Entry, Inventory, OpenFinding
from validator.labels import with_labels
from validator.pack import INDEX, MANIFEST, RESULTS
from validator.pack.store import read_manifest, sha256
from validator.pack.swap import locked, swap
from validator.results import Finding, Results
from validator.review.entries import dated
from validator.review.history import past_review
from validator.review.system import reviewed_model
from validator.text import listing

PAGE, WORKBOOK = "index.html", "index.xlsx"
DESCRIBING = {"name", "type", "id", "owner", "tier", "next_review"}
EARLIER = "_earlier"  # the folder of the packs that an earlier batch made


def entry(stem: str, code: int, error: str, results: Results, files: list[str]) -> Entry:
    results = with_labels(results)
    reviews = results.changes.reviews if results.changes else [past_review(results)]
    with_opinion = [review for review in reviews if review.opinion]
    return Entry(
        **dict(reviewed_model(stem, results)),
        exit_code=code,
        error=error,
        opinion=with_opinion[-1].opinion if with_opinion else None,
        opinion_review=with_opinion[-1].name if with_opinion and not results.opinion else "",
        signed_off=results.signed_off,
        findings=[_open_finding(finding, results) for finding in results.open_findings],
        files={name: f"{stem}/{name}" for name in files},
    )


def after_last_review(failed: Entry, last: Results, moment: str) -> Entry:
    """A model that could not be reviewed still has its last opinion, and the findings that were left open."""
    then = entry(failed.config, failed.exit_code, failed.error, last, [])
    last = with_labels(last)
    today = date.fromisoformat(moment[:10])
    findings = [_open_finding(dated(finding, today), last) for finding in last.open_findings]
    return failed.model_copy(
        update={
            **then.model_dump(include=DESCRIBING),
            "previous_verdict": last.verdict,
            "opinion": then.opinion,
            "opinion_review": past_review(last).name if last.opinion else then.opinion_review,
            "findings": [finding.model_copy(update={"retested": False}) for finding in findings],
        }
    )


def _open_finding(finding: Finding, results: Results) -> OpenFinding:
    computed = finding.computed_severity if finding.regraded else None
    return OpenFinding(
        **finding.model_dump(include=set(OpenFinding.model_fields)),
        retested=not (results.changes and finding in results.changes.untested),
        severity_name=results.severity_name(finding.severity),
        regraded_from=results.severity_name(computed) if computed else "",
    )


def write_inventory(folder: Path, inventory: Inventory) -> None:
    from validator.render.inventory import render_inventory, render_register

    workbook = render_register(inventory)
    inventory = inventory.model_copy(update={"workbook_sha256": sha256(workbook)})
    files = {
        INDEX: (inventory.model_dump_json(indent=2) + "\n").encode(),
        PAGE: render_inventory(inventory, WORKBOOK).encode(),
        WORKBOOK: workbook,
    }
    with locked(folder):
        swap(folder, replaceable_index(folder), files)


def replaceable_index(folder: Path) -> list[str]:
    """The files of an earlier inventory. Any other file of those names is the user's, as is an edited workbook."""
    present = [name for name in (INDEX, PAGE, WORKBOOK) if (folder / name).exists()]
    if not present:
        return []
    advice = "Such files are never overwritten: move them away, or write to another folder."
    try:
        earlier = Inventory.model_validate_json((folder / INDEX).read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise OutputError(f"{folder} holds {listing(present)}, not from an earlier batch. {advice}") from error
    if WORKBOOK in present and sha256((folder / WORKBOOK).read_bytes()) != earlier.workbook_sha256:
        raise OutputError(f"{folder / WORKBOOK} is not as the last batch wrote it. {advice}")
    return present


def latest_packs(batch: Path) -> dict[str, Path]:
    """By the config's stem: the pack that this batch made or the one that it carried, whichever is later."""
    folders = [*sorted(batch.glob(f"{EARLIER}/*")), *sorted(batch.iterdir())]
    packs = [folder for folder in folders if os.access(folder, os.X_OK) and _files(folder)]  # lost+found is closed
    return {pack.name: pack for pack in sorted(packs, key=_age_order)}


def _age_order(pack: Path) -> tuple[bool, str]:
    """One that cannot be dated comes last, so that it is refused and not passed over."""
    manifest = read_manifest(pack)
    return manifest is None, manifest.run.created if manifest else ""


def carry(pack: Path, batch: Path) -> None:
    """So that a model that misses a batch keeps its history. One that was altered is copied too, and still refused."""
    if pack.parent.resolve() in (batch.resolve(), batch.resolve() / EARLIER):
        return
    copy = batch / EARLIER / pack.name
    with locked(copy):
        swap(copy, _files(copy), {name: (pack / name).read_bytes() for name in _files(pack)})


def drop_carried(stem: str, batch: Path) -> None:
    """For a model that now has a pack of its own in the batch."""
    copy = batch / EARLIER / stem
    if not copy.is_dir():
        return
    with locked(copy):
        swap(copy, _files(copy), {})
    for folder in (copy, copy.parent):
        if not any(folder.iterdir()):
            folder.rmdir()


def _files(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    names = [*manifest.outputs, MANIFEST] if manifest else [RESULTS, MANIFEST]
    return [name for name in names if (folder / name).is_file()]
