"""Turn a YAML config and a scored data set into a model-validation report."""

from typing import TYPE_CHECKING, Any

from validator.errors import ConfigError, DataError, InputError, OutputError
from validator.version import VERSION as __version__

if TYPE_CHECKING:
    from validator.api import validate
    from validator.report import Report

__all__ = ["ConfigError", "DataError", "InputError", "OutputError", "Report", "__version__", "validate"]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `validator --help` waits for no library."""
    if name not in ("Report", "validate"):
        raise AttributeError(f"module 'validator' has no attribute {name!r}")
    from validator import api

    return getattr(api, name)
