"""Exit codes."""

import traceback

from validator.cli.console import note
from validator.errors import InputError, OutputError

DONE, FLAGGED, BAD_INPUT, BROKEN = range(4)
INTERRUPTED = 130

# The verdicts that each --fail-on lets through. A review that could judge nothing is not a pass.
ACCEPTED = {"fail": ("pass", "warn"), "warn": ("pass",), "never": ("pass", "warn", "fail", "not_assessed")}


def failure(error: BaseException, debug: bool) -> tuple[int, str]:
    """The exit code and the message for an error that ended a command."""
    if debug:
        note("".join(traceback.format_exception(error)).rstrip())
    if isinstance(error, InputError):
        return BAD_INPUT, str(error)
    if isinstance(error, OutputError):
        return BROKEN, str(error)
    return BROKEN, f"The job broke ({type(error).__name__}: {error}). Run it with --debug to see where."
