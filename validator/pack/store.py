"""Write a pack into its folder, and read one back."""

from collections.abc import Mapping
from pathlib import Path

from validator.errors import DataError, OutputError
from validator.pack import FORMATS, MANIFEST
from validator.pack.manifest import Manifest, file_sha256, read_manifest
from validator.pack.swap import locked, swap
from validator.results import Results
from validator.text import listing


def write_pack(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> None:
    with locked(folder):
        swap(folder, _replaceable(folder, overwrite), files)


def check_folder(folder: Path, overwrite: bool) -> None:
    """Raise now, before a long run, what `write_pack` would raise after it."""
    if folder.exists():
        with locked(folder):
            _replaceable(folder, overwrite)


def open_pack(folder: Path) -> tuple[Manifest, Results]:
    """A pack whose own files are as they were written."""
    manifest = read_manifest(folder)
    faults = altered(folder, manifest)
    if faults or manifest is None:
        raise DataError(f"{folder} does not hold an intact pack ({'; '.join(faults)}).")
    return manifest, Results.model_validate_json((folder / FORMATS["json"]).read_bytes())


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


def _replaceable(folder: Path, overwrite: bool) -> list[str]:
    """The files of the earlier pack. Only its manifest can show that a file is this tool's to replace."""
    manifest = read_manifest(folder)
    ours = [*manifest.outputs, MANIFEST] if manifest else []
    present = [name for name in (*FORMATS.values(), MANIFEST) if (folder / name).exists()]
    if foreign := [name for name in present if name not in ours]:
        raise OutputError(
            f"{folder} holds {listing(foreign)}, which no intact manifest there lists as this tool's work. "
            "Such files are never overwritten: move them away, or write to another folder."
        )
    if manifest and not overwrite:
        edits = [fault for fault in altered(folder, manifest) if fault.startswith("changed")]
        if manifest.signed or manifest.signed_off or edits:
            state = "signed" if manifest.signed else "signed off" if manifest.signed_off else f"edited ({edits[0]})"
            raise OutputError(
                f"The pack in {folder} has been {state}. Write to another folder, or replace it with --overwrite."
            )
    return present
