"""manifest.json: what went into a pack and what came out, by SHA-256."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from validator.errors import DataError
from validator.pack import MANIFEST, FileName
from validator.results import SCHEMA_VERSION, InputRecord, Record, Run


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
    outputs: dict[FileName, str]

    def to_bytes(self) -> bytes:
        return _sealed(self.model_dump(mode="json"))


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it is missing or any byte of it has changed."""
    try:
        content = (folder / MANIFEST).read_bytes()
        fields = json.loads(content)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(fields, dict) or not fields.pop("sha256", None) or _sealed(fields) != content:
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
