"""What identifies a run: its inputs, its time and the software that made it. And its look."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from validator.config.model import Job
from validator.errors import ConfigError
from validator.pictures import data_url
from validator.results import Branding, InputRecord, Run
from validator.version import VERSION

LIBRARIES = ("numpy", "scipy", "polars", "matplotlib", "jinja2", "weasyprint")


def created() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise ConfigError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to whole seconds since 1970, or unset it.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"model-validator": VERSION, "python": platform.python_version(), **libraries}


def identify(config: Mapping[str, Any], inputs: Sequence[InputRecord], engine: str) -> Run:
    """The same config, data and release give the same identifier, whenever they are run."""
    material = json.dumps([VERSION, config, [record.model_dump() for record in inputs]], sort_keys=True)
    run_id = hashlib.sha256(material.encode()).hexdigest()[:12]
    return Run(id=run_id, created=created(), engine=engine, versions=_versions())


def branding(job: Job) -> Branding:
    look = job.config.report
    logo = data_url((job.folder / look.logo).read_bytes()) if look.logo else ""
    return Branding(logo=logo, **look.model_dump(include=set(Branding.model_fields) - {"logo"}))
