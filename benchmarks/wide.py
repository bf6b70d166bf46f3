"""Each format, feature and wide shape as a whole process. Prints three Markdown tables.

    python benchmarks/wide.py [--small] [--runs 1] [WORDS OF A CASE ...]

The first is timed to results.json, and the others to HTML unless a case names its format.
With words, only the cases whose names hold them are run.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cases import FEATURES_OF_A_REVIEW, FORMATS, SHAPES
from timing import WORK, timed

FROM_PYTHON = """
import sys, validator
config, options = sys.argv[1], dict(zip(sys.argv[2::2], sys.argv[3::2]))
validator.validate(config, previous=options.get("--previous")).write(options["--out"], options["--format"].split(","))
"""


@contextmanager
def prepared(prepare, rows) -> Iterator[tuple[list, Path]]:
    """The case's command, and its folder."""
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        yield prepare(Path(folder), rows), Path(folder)


def quickest(command, runs):
    return min(timed(command) for _ in range(runs))


def through_python(command):
    """The same review as `validator run`, by `validator.validate`."""
    _, _, *config_and_options = command
    return [sys.executable, "-c", FROM_PYTHON, *config_and_options]


def without_document(command):
    return ["json" if part == "html" else part for part in command]


def at_both_sizes(prepare, rows, args, ways):
    cells = [f"{rows // 10:,}"]
    for size in [rows // 10] if args.small else [rows // 10, rows]:
        with prepared(prepare, size) as (command, _):
            cells += [quickest(way(command), args.runs) for way in ways]
    return cells


def of_format(prepare, rows, args):
    return at_both_sizes(prepare, rows, args, [without_document])


def of_feature(prepare, rows, args):
    return at_both_sizes(prepare, rows, args, [list, through_python])


def of_shape(prepare, rows, args):
    rows = rows // 10 if args.small else rows
    with prepared(prepare, rows) as (command, folder):
        before = processor_time()
        timing = quickest(command, args.runs)
        seconds = (processor_time() - before) / args.runs
        megabytes = (folder / "out" / "results.json").stat().st_size / 1e6
    return [f"{rows:,}", timing, f"{seconds:.1f} s", f"{megabytes:.1f} MB"]


def processor_time():
    """Of the processes that this one has started and seen end."""
    times = os.times()
    return times.children_user + times.children_system


TABLES = [
    (["Case", "Rows", "Time to `results.json`, memory", "Ten times the rows"], FORMATS, of_format),
    (
        ["Feature", "Rows", "The command", "Python", "The command, ten times the rows", "Python, ten times the rows"],
        FEATURES_OF_A_REVIEW,
        of_feature,
    ),
    (["Shape", "Rows", "Time, memory", "Processor time", "`results.json`"], SHAPES, of_shape),
]


def print_row(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--small", action="store_true", help="leave out the larger size")
    parser.add_argument("--runs", type=int, default=1, help="of each case, of which the quickest counts")
    args = parser.parse_args()
    for headings, cases, measure in TABLES:
        names = [name for name in cases if any(word.lower() in name.lower() for word in args.words or [""])]
        if not names:
            continue
        print_row(headings)
        print("|---|" + "--:|" * (len(headings) - 1))
        for name in names:
            rows, prepare = cases[name]
            print_row([name, *measure(prepare, rows, args)])
        print()


if __name__ == "__main__":
    main()
