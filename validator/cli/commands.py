"""A function for each command. Each imports what it needs, so that no command waits for another's libraries."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from validator.cli import console
from validator.cli.exits import DONE, FLAGGED
from validator.errors import ConfigError, OutputError
from validator.text import plural

if TYPE_CHECKING:
    from validator.results import Results


def run(options: Namespace) -> int:
    from validator.cli.run import run_one

    with console.progress() as progress:
        outcome = run_one(options.config, options.out, options.previous, options, progress)
    _summarise(outcome.results)
    console.say(f"Wrote {', '.join(str(path) for path in outcome.files)}")
    if outcome.error:
        console.complain(outcome.error)
    return outcome.code


def demo(options: Namespace) -> int:
    from tempfile import TemporaryDirectory

    from validator.demo import write_demo
    from validator.pack.swap import locked, swap

    with TemporaryDirectory() as scratch:
        options.config = options.out / write_demo(Path(scratch)).name
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
    with locked(options.out):
        present = [name for name in files if (options.out / name).exists()]
        for name in present:
            if (options.out / name).read_bytes() != files.pop(name):
                raise OutputError(
                    f"{options.out / name} differs from the demo's own, so it is left alone. Use your version with "
                    f"`validator run {options.config} --out {options.out}`, or give the demo another --out."
                )
        swap(options.out, [], files)
    code = run(options)
    console.say(f"The portfolio is synthetic. To validate a model of your own, start from {options.config}.")
    return code


def init(options: Namespace) -> int:
    from validator.sources.propose import propose

    console.say(propose(options.data, options.encoding).rstrip())
    return DONE


def explain(options: Namespace) -> int:
    from validator.checks.explain import explain

    console.say(explain(options.check).rstrip())
    return DONE


def schema(options: Namespace) -> int:
    from validator.checks import rules
    from validator.config.schema import schema

    console.say(json.dumps(schema(rules()), indent=2))
    return DONE


def batch(options: Namespace) -> int:
    from validator.cli.batch import run_batch

    with console.progress() as progress:
        models = run_batch(options, progress)
    console.table(
        [
            ("error", model.config, model.error)
            if model.error
            else (model.verdict or "", model.config, f"{model.name}: {plural(len(model.findings), 'finding')}")
            for model in models
        ]
    )
    console.say(f"Wrote {options.out / 'index.html'}")
    return max(model.exit_code for model in models)


def verify(options: Namespace) -> int:
    from validator.pack.verify import verify

    if options.folder is None:  # in `verify --rerun DIR`, the option has taken the folder for its config
        if not options.rerun:
            raise ConfigError("Give the pack's folder: validator verify DIR")
        options.folder, options.rerun = Path(options.rerun), ""
    verification = verify(options.folder, options.trust)
    for line in [*verification.notes, *verification.faults]:
        console.say(line)
    faults = verification.faults
    if options.rerun is not None and verification.intact:
        from validator.cli.rerun import rerun

        with console.progress() as progress:
            departures = rerun(options, progress)
        for line in departures or ["The rerun found the same inputs and the same figures."]:
            console.say(line)
        faults = [*faults, *departures]
    console.say(f"Not verified: {plural(len(faults), 'difference')}." if faults else "Verified: the pack is unchanged.")
    return FLAGGED if faults else DONE


def _summarise(results: "Results") -> None:
    findings = plural(len(results.findings), "finding")
    console.say(" ".join(f"{results.model.name} {results.period}".split()))
    console.table(
        [
            *((area.status, area.title, area.brief) for area in results.areas),
            (results.verdict, "Verdict", f"{results.outcome} ({findings})"),
        ]
    )
    if results.changes:
        console.say(results.changes.summary)
    for remark in results.sign_off_remarks:
        console.say(remark)
    if results.signed_off:
        console.say(f"Signed off, with the digest {results.digest}.")
    else:
        console.say(f"A draft, with the digest {results.digest}. To sign it off, complete under review.sign_off:")
        for line in results.sign_off_lines:
            console.say(f"  {line}")
