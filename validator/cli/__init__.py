"""The `validator` command: its subcommands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

from validator.cli import commands, process
from validator.cli.console import ACCEPTED, INTERRUPTED, complain, failure, tracebacks
from validator.model_types import TYPES
from validator.pack import DEFAULT_FORMATS, FORMATS
from validator.version import VERSION

EXIT_CODES = (
    "Exit codes: 0 done; 1 the verdict reached --fail-on, or verify found a change; 2 bad config or data; "
    "3 the job broke."
)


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


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="validator",
        description="Turn a YAML config and a scored data set into a model-validation report.",
        epilog=f"Try `validator demo` first. {EXIT_CODES}",
    )
    top.add_argument("--version", action="version", version=f"validator {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=f"Use it to {purpose}.", epilog=EXIT_CODES)
        sub.add_argument("--debug", action="store_true", help="show the traceback of an error")
        return sub

    run = command("run", "validate one model and write its pack")
    run.add_argument("config", type=Path, metavar="CONFIG", help="the YAML config")
    _run_options(run, "report", "the last review's pack, to report what has changed since")

    demo = command("demo", "validate a synthetic portfolio, leaving its config and data to copy from")
    demo.add_argument("--type", choices=list(TYPES), default="pd", help="of model (default: pd)")
    _run_options(demo, None, "an earlier demo's pack, to report what has changed since")
    demo.set_defaults(fail_on="never")  # its faults are planted

    init = command("init", "print a config proposed from a data file's columns")
    init.add_argument("data", type=Path, metavar="DATA", help="the data file")
    init.add_argument("--encoding", help="of a text file that is not UTF-8, such as cp1252")
    init.add_argument("--columns", metavar="A,B,C", help="the columns' names in order, for a file with no header")

    explain = command("explain", "list the checks, or show one check's method, needs and thresholds")
    explain.add_argument("check", nargs="?", metavar="CHECK", help="a check's id")

    command("schema", "print the config's JSON Schema, for editors")

    batch = command("batch", "validate many models in parallel and write an inventory page")
    batch.add_argument("configs", type=Path, nargs="+", metavar="CONFIG", help="each gets the folder DIR/<its stem>")
    _run_options(batch, "report", "the last batch's folder, to compare each model with its own pack there")
    batch.add_argument("--jobs", type=_positive, metavar="N", help="models at a time (default: one a usable core)")

    verify = command("verify", "confirm that a pack is unchanged")
    verify.add_argument("folder", type=Path, nargs="?", metavar="DIR", help="the pack's folder")
    verify.add_argument(
        "--rerun",
        nargs="?",
        const="",
        metavar="CONFIG",
        help="also recompute from the data and compare; CONFIG is needed unless it is in DIR, above it or here",
    )
    verify.add_argument(
        "--trust",
        type=Path,
        action="append",
        default=[],
        metavar="CERT",
        help="require a signature that leads to this certificate (PEM or DER); may be repeated",
    )
    _config_options(verify, None)
    return top


def _run_options(sub: ArgumentParser, out: str | None, previous: str) -> None:
    where = f"where to write (default: {out or 'demo, or demo-TYPE'})"
    sub.add_argument("--out", type=Path, default=out, metavar="DIR", help=where)
    sub.add_argument(
        "--format",
        default=",".join(DEFAULT_FORMATS),
        metavar="LIST",
        help=f"any of {','.join(FORMATS)} (default: %(default)s); results.json is always written",
    )
    sub.add_argument(
        "--fail-on", choices=ACCEPTED, default="fail", help="the verdict from which to exit 1 (default: %(default)s)"
    )
    sub.add_argument("--previous", type=Path, metavar="DIR", help=previous)
    sub.add_argument("--overwrite", action="store_true", help="replace a pack that is signed, signed off or edited")
    _config_options(sub, "local")


def _config_options(sub: ArgumentParser, engine: str | None) -> None:
    sub.add_argument(
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting of the config, such as review.period=2026-Q3; may be repeated",
    )
    default = engine or "the one that made the pack"
    sub.add_argument(
        "--engine", choices=["local", "spark"], default=engine, help=f"what reads the rows (default: {default})"
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
