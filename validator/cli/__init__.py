"""The `validator` command."""

from collections.abc import Sequence

from validator.cli import commands, process
from validator.cli.arguments import parser
from validator.cli.console import complain, tracebacks
from validator.cli.exits import INTERRUPTED, failure


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, it is the process's own command."""
    if argv is None:
        process.take_over()
    arguments = parser().parse_args(argv)
    try:
        with tracebacks(arguments.debug):
            code = getattr(commands, arguments.command)(arguments)
        process.stop_if_interrupted()
    except BaseException as error:  # a panic in a compiled library is no Exception, and must not exit 1
        if isinstance(error, KeyboardInterrupt) or process.interrupted():
            code, message = INTERRUPTED, "Interrupted."
        else:
            code, message = failure(error, arguments.debug)
        complain(message)
    return code
