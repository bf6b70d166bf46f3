"""Compare a pack's folder with its manifest, and its figures with those of a fresh run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validator.errors import DataError
from validator.pack import MANIFEST
from validator.pack.manifest import Manifest, file_sha256, read_manifest
from validator.pack.store import altered
from validator.pack.swap import is_scaffolding
from validator.results import Results
from validator.text import listing

TOLERANCE = 1e-9  # relative; another processor or engine may add in another order


@dataclass(frozen=True)
class Verification:
    faults: list[str]
    notes: list[str]
    intact: bool  # the pack's own files are, whatever lies beside them


def verify(folder: Path, trust: Sequence[Path] = ()) -> Verification:
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give the folder that holds a pack's {MANIFEST}.")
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


def differences(stored: Results, fresh: Results) -> list[str]:
    """A line for each input and each check in which a rerun departs from the pack."""
    inputs = {(record.sha256, record.query) for record in fresh.inputs}
    faults = [
        f"changed: input {record.name}" for record in stored.inputs if (record.sha256, record.query) not in inputs
    ]
    before, after = _figures(stored), _figures(fresh)
    for name in before | after:
        if name not in before or name not in after:
            faults.append(f"differs: {name} is only in the {'pack' if name in before else 'rerun'}")
        elif unequal := list(_unequal("", before[name], after[name])):
            faults.append(f"differs: {name}: {listing(unequal, 3)}")
    return faults


def _others(folder: Path, inside: Path, manifest: Manifest) -> Iterator[str]:
    """Files that are neither outputs nor the run's own config and data, which may be kept beside them."""
    # An input without a size was identified by its rows, as on Spark, and only a rerun can check it.
    sources = {**manifest.config.files, **{record.name: record.size and record.sha256 for record in manifest.inputs}}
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


def _figures(results: Results) -> dict[str, Any]:
    return {
        "the review": {"verdict": results.verdict, "findings": [finding.id for finding in results.findings]},
        "thresholds": results.thresholds,
        **{f"sample {sample.name}": sample.model_dump() for sample in results.samples},
        **{
            f"{check.id} on {check.sample}": {
                "status": check.status,
                **check.values,
                "leading figure": check.figure and check.figure.value,
                "override": check.override and check.override.status,
                "tables": check.tables,
            }
            for check in results.checks
        },
    }


def _unequal(key: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before, 1)), dict(enumerate(after, 1))
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from _unequal(f"{key}.{name}" if key else name, before.get(name), after.get(name))
    elif isinstance(before, int | float) and isinstance(after, int | float):
        if not math.isclose(before, after, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 1000):
            yield f"{key} was {before!r}, now {after!r}"
    elif isinstance(before, dict | list) or isinstance(after, dict | list):
        yield f"{key} was {'added' if before is None else 'removed'}"
    elif before != after:
        yield f"{key} was {before!r}, now {after!r}"
