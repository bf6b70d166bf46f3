"""A pack in its folder: its manifest of hashes, and writing, opening and verifying it."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator

from validator.errors import DataError, OutputError
from validator.pack import FORMATS, INDEX, MANIFEST, RESULTS
from validator.pack.migration import read_results
from validator.pack.swap import is_scaffolding, locked, swap
from validator.results import SCHEMA_VERSION, InputRecord, Record, Results, Run
from validator.text import listing

FILE_NAME = re.compile(r"(\w[\w -]*/)?\w[\w .-]*")  # a rating system has a folder for each part
# A file of such a name would pass for part of any pack beside it. A report.docx may well be the user's own.
RESERVED = (FORMATS["html"], FORMATS["pdf"], FORMATS["xlsx"], RESULTS, MANIFEST)


class Origin(Record):
    """How the config was given."""

    name: str  # the config file's, or empty for a mapping
    files: dict[str, str]  # SHA-256 of that file and those that it names
    settings: list[str]  # each --set; only its key, where the value held an absolute path


class Manifest(Record):
    schema_version: int = SCHEMA_VERSION
    run: Run
    signed: bool
    signed_off: bool
    config: Origin
    inputs: list[InputRecord]
    templates: dict[str, str]
    outputs: dict[str, str]  # SHA-256 by file name

    @field_validator("outputs")
    @classmethod
    def _in_the_folder(cls, outputs: dict[str, str]) -> dict[str, str]:
        """These files are read, copied and replaced, so no name may lead anywhere else."""
        if RESULTS not in outputs or MANIFEST in outputs or not all(map(FILE_NAME.fullmatch, outputs)):
            raise ValueError(f"a pack has {RESULTS}, and its other files have plain names")
        return outputs

    def to_bytes(self) -> bytes:
        return _sealed(self.model_dump(mode="json"))


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it is missing or any byte of it has changed."""
    try:
        content = (folder / MANIFEST).read_bytes()
        fields = json.loads(content)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(fields, dict):
        return None
    fields.pop("sha256", None)
    if _sealed(fields) != content:
        return None
    if fields.get("schema_version", 0) > SCHEMA_VERSION:
        raise DataError(
            f"{folder} holds a pack of format version {fields['schema_version']}, and this release reads up to "
            f"version {SCHEMA_VERSION}. Upgrade model-validator to open it."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError:
        return None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sealed(fields: dict[str, Any]) -> bytes:
    """The fields, then the hash of the file that they would make alone."""
    seal = sha256((json.dumps(fields, indent=2) + "\n").encode())
    return (json.dumps({**fields, "sha256": seal}, indent=2) + "\n").encode()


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
    folders = dict.fromkeys(name.partition("/")[0] for name in [*names, *ours] if "/" in name)
    present += [name for name in folders if (folder / name).is_symlink() or (folder / name).is_file()]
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


@dataclass(frozen=True)
class Verification:
    faults: list[str]
    notes: list[str]
    intact: bool  # the pack's own files are, whatever lies beside them


def verify(folder: Path, trust: Sequence[Path] = ()) -> Verification:
    expect_pack(folder)
    manifest = read_manifest(folder)
    faults = altered(folder, manifest)
    if manifest is None:
        return Verification(faults, ["Without an intact manifest, no other file can be checked."], False)
    notes = [
        f"Run {manifest.run.id} of {manifest.run.created}. SHA-256 of {MANIFEST}: {file_sha256(folder / MANIFEST)}"
    ]
    if not manifest.signed:
        notes.append("The pack is not signed: keep that hash somewhere else, to show later that it was not remade.")
        if trust:
            faults.append("signature: the pack has none, though --trust asks for one")
    elif not faults:
        from validator.pack.signature import check_signature

        signed = check_signature(folder, trust)
        faults += signed.faults
        notes += filter(None, [signed.statement])
        for part in read_results((folder / RESULTS).read_bytes()).parts:
            faults += [f"{part.config}: {fault}" for fault in check_signature(folder / part.config, trust).faults]
            if read_results((folder / part.config / RESULTS).read_bytes()).digest != part.digest:
                faults.append(f"signature: {part.config} is not the part that the signed paper covers")
    return Verification([*faults, *_others(folder, folder, manifest)], notes, not faults)


def _others(folder: Path, inside: Path, manifest: Manifest) -> Iterator[str]:
    """Files that are neither outputs nor the run's own config and data, which may be kept beside them."""
    # An input without a size was identified by its rows, as on Spark, and only a rerun can check it.
    inputs = {record.name: record.sha256 if record.size else None for record in manifest.inputs}
    sources = {**manifest.config.files, **inputs}
    for path in sorted(inside.iterdir()):
        name = path.relative_to(folder).as_posix()
        if name in (*manifest.outputs, MANIFEST) or is_scaffolding(path):
            continue
        if name in sources:
            if sources[name] and path.is_file() and file_sha256(path) != sources[name]:
                yield f"changed: {name}"
        elif path.is_dir() and any(source.startswith(f"{name}/") for source in [*sources, *manifest.outputs]):
            yield from _others(folder, path, manifest)
        else:
            yield f"added: {name}"
