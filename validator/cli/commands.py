"""A function for each command. Each imports what it needs, so that no command waits for another's libraries."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from validator.cli import console
from validator.cli.console import DONE, FLAGGED
from validator.cli.process import document_worker
from validator.errors import ConfigError, OutputError
from validator.text import plural
from validator.version import VERSION

if TYPE_CHECKING:
    from validator.results import Results


def run(options: Namespace) -> int:
    with document_worker(options.format) as worker, console.progress() as progress:
        from validator.cli.run import run_one  # slow, so the worker starts first

        finished = run_one(options.config, options.out, options.previous, options, progress, worker)
    _summarise(finished.results, finished.notes)
    written = dict.fromkeys(path if path.parent == options.out else path.parent for path in finished.files)  # or a part
    console.say(f"Wrote {', '.join(map(str, written))}")
    if finished.error:
        console.complain(finished.error)
    return finished.code


def demo(options: Namespace) -> int:
    from tempfile import TemporaryDirectory

    from validator.demo import write_demo
    from validator.pack.swap import locked, swap

    options.out = options.out or Path("demo" if options.type == "pd" else f"demo-{options.type}")
    with TemporaryDirectory() as scratch:
        options.config = options.out / write_demo(Path(scratch), options.type).name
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
    from validator.sources.proposal import propose

    column_names = options.columns.split(",") if options.columns else []
    console.say(propose(options.data, options.encoding, column_names).rstrip())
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
    rows = []
    for model in models:
        if model.error:
            rows.append(("error", model.config, model.error))
        else:
            rows.append((model.verdict or "", model.config, f"{model.name}: {plural(len(model.findings), 'finding')}"))
    console.table(rows)
    console.say(f"Wrote {options.out / 'index.html'} and {options.out / 'index.xlsx'}")
    return max(model.exit_code for model in models)


def verify(options: Namespace) -> int:
    from validator.pack.store import verify

    if options.folder is None:  # in `verify --rerun DIR`, the option has taken the folder for its config
        if not options.rerun:
            raise ConfigError("Give the pack's folder: validator verify DIR")
        options.folder, options.rerun = Path(options.rerun), ""
    verification = verify(options.folder, options.trust)
    for line in [*verification.notes, *verification.faults]:
        console.say(line)
    faults = len(verification.faults)
    if options.rerun is not None and verification.intact:
        faults += _rerun(options)
    console.say(f"Not verified: {plural(faults, 'difference')}." if faults else "Verified: the pack is unchanged.")
    return FLAGGED if faults else DONE


def _rerun(options: Namespace) -> int:
    """Show how a fresh run departs from the pack, and return the number of differences."""
    from validator.cli.run import rerun_one
    from validator.report import Report

    stored = Report.open(options.folder)
    with console.progress() as progress:
        found = rerun_one(stored, options, progress)
    console.say("\n".join(map(str, found)) or "The rerun found the same inputs and the same figures.")
    release = stored.results.run.release
    if found and release != VERSION:
        explained = sum(bool(difference.changed_rule) for difference in found)
        console.say(
            f"Release {release} made the pack, and this is {VERSION}. Changed rules account for {explained} of "
            f"{plural(len(found), 'difference')}. To confirm the pack's own figures, rerun it with release {release}."
        )
    return len(found)


def _summarise(results: "Results", notes: list[str]) -> None:
    findings = plural(len(results.open_findings if results.parts else results.findings), "finding")
    if results.carried_findings:
        findings += f", and {len(results.carried_findings)} still open from earlier reviews"
    console.say(" ".join(f"{results.model.name} {results.period}".split()))
    console.table(
        [
            *((area.status, area.title, area.brief) for area in results.areas),
            *((part.status, part.config, part.outcome) for part in results.parts),
            (results.verdict, "Verdict", f"{results.outcome} ({findings})"),
        ]
    )
    if results.opinion:
        console.say(f"The validator's opinion: {results.opinion.rating}")
    if results.changes:
        console.say(results.changes.summary)
    for finding in results.carried_findings:
        console.say(f"Still open: {finding.id} ({results.severity_name(finding.severity)}): {finding.title}")
    for note in notes:
        console.say(note)
    if results.signed_off:
        console.say(f"Signed off, with the digest {results.digest}.")
    else:
        console.say(f"A draft, with the digest {results.digest}. To sign it off, complete under review.sign_off:")
        for line in results.sign_off_lines:
            console.say(f"  {line}")
