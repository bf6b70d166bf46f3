"""Compare a pack's folder with its manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from validator.pack import MANIFEST
from validator.pack.manifest import Manifest, file_sha256, read_manifest
from validator.pack.store import altered, expect_pack
from validator.pack.swap import is_scaffolding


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
        elif path.is_dir() and any(source.startswith(f"{name}/") for source in sources):
            yield from _others(folder, path, manifest)
        else:
            yield f"added: {name}"
