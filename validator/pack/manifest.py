"""manifest.json: what went into a pack and what came out, by SHA-256."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator

from validator.errors import DataError
from validator.pack import MANIFEST, RESULTS
from validator.results import SCHEMA_VERSION, InputRecord, Record, Run

FILE_NAME = re.compile(r"\w[\w .-]*")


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
