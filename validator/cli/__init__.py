"""The `validator` command."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from validator.cli import commands
from validator.cli.arguments import parser
from validator.cli.console import complain
from validator.cli.exits import INTERRUPTED, failure


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    # Imports make many objects and no garbage, and there is no point in collecting at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    arguments = parser().parse_args(argv)
    try:
        return getattr(commands, arguments.command)(arguments)
    except KeyboardInterrupt:
        complain("Interrupted.")
        return INTERRUPTED
    except BaseException as error:  # a panic in a compiled library is no Exception, and must not exit 1
        code, message = failure(error, arguments.debug)
        complain(message)
        return code
