"""Write a pack into its folder, and read one back."""

from collections.abc import Collection, Mapping
from pathlib import Path

from validator.errors import DataError, OutputError
from validator.pack import FORMATS, INDEX, MANIFEST, RESULTS
from validator.pack.manifest import Manifest, file_sha256, read_manifest
from validator.pack.migration import read_results
from validator.pack.swap import locked, swap
from validator.results import Results
from validator.text import listing

# A file of such a name would pass for part of any pack beside it. A report.docx may well be the user's own.
RESERVED = (FORMATS["html"], FORMATS["pdf"], FORMATS["xlsx"], RESULTS, MANIFEST)


def write_pack(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> None:
    with locked(folder):
        swap(folder, _replaceable(folder, files, overwrite), files)


def check_folder(folder: Path, names: Collection[str], overwrite: bool) -> None:
    """Raise now, before a long run, what `write_pack` would raise after it."""
    if folder.exists():
        with locked(folder):
            _replaceable(folder, names, overwrite)


def open_pack(folder: Path) -> tuple[Manifest, Results]:
    """A pack whose own files are as they were written."""
    expect_pack(folder)
    manifest = read_manifest(folder)
    faults = altered(folder, manifest)
    if faults or manifest is None:
        raise DataError(f"{folder} does not hold an intact pack ({'; '.join(faults)}).")
    return manifest, read_results((folder / RESULTS).read_bytes())


def expect_pack(folder: Path) -> None:
    """Tells a wrong path from a damaged pack."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give the folder that holds a pack's {MANIFEST}.")
    if (folder / INDEX).is_file() and not any((folder / name).exists() for name in (RESULTS, MANIFEST)):
        raise DataError(f"{folder} holds a batch. Give the folder of one of its models, which is inside it.")


def altered(folder: Path, manifest: Manifest | None) -> list[str]:
    """A line for each of the pack's own files that is changed or missing."""
    if manifest is None:
        return [f"{'changed' if (folder / MANIFEST).is_file() else 'missing'}: {MANIFEST}"]
    faults = []
    for name, digest in manifest.outputs.items():
        if not (folder / name).is_file():
            faults.append(f"missing: {name}")
        elif file_sha256(folder / name) != digest:
            faults.append(f"changed: {name}")
    return faults


def _replaceable(folder: Path, names: Collection[str], overwrite: bool) -> list[str]:
    """The files of the earlier pack. Only its manifest can show that a file is this tool's to replace."""
    manifest = read_manifest(folder)
    ours = [*manifest.outputs, MANIFEST] if manifest else []
    present = [name for name in dict.fromkeys([*RESERVED, *names, *ours]) if (folder / name).exists()]
    if foreign := [name for name in present if name not in ours]:
        raise OutputError(
            f"{folder} holds {listing(foreign)}, which no intact manifest there lists as this tool's work. "
            "Such files are never overwritten: move them away, or write to another folder."
        )
    if manifest and not overwrite and (state := _protection(folder, manifest)):
        raise OutputError(
            f"The pack in {folder} has been {state}. Write to another folder, or replace it with --overwrite."
        )
    return present


def _protection(folder: Path, manifest: Manifest) -> str:
    """What makes the pack more than a draft that a run can make again."""
    if manifest.signed:
        return "signed"
    if manifest.signed_off:
        return "signed off"
    edits = [fault for fault in altered(folder, manifest) if fault.startswith("changed")]
    return f"edited ({edits[0]})" if edits else ""
