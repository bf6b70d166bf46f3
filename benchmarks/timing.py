"""Times whole processes."""

import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "benchmarks"
VALIDATOR = Path(sys.executable).with_name("validator")
# No display and no telemetry; and Python may keep its bytecode, as it does for a user.
QUIET = {"MPLBACKEND": "Agg", "DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "PYTHONDONTWRITEBYTECODE": ""}
# A child's peak memory starts from its parent's, so a small process starts the command and reports on it.
# The system keeps the peak of each process alone, so the sum over the command and its workers is sampled as well.
LAUNCHER = """
import os, subprocess, sys, threading, time
def kilobytes(pid, parents=None):
    try:
        command = open(f"/proc/{pid}/cmdline").read()
        if command == parents:  # a child that is only just starting still shows its parent's command and memory
            return 0
        pages = open(f"/proc/{pid}/statm").read().split()[1]
        children = open(f"/proc/{pid}/task/{pid}/children").read().split()
        return int(pages) * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(kilobytes(child, command) for child in children)
    except OSError:
        return 0
def watch():
    while True:
        samples.append(kilobytes(child.pid))
        time.sleep(0.05)
samples, start = [], time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
threading.Thread(target=watch, daemon=True).start()
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), max([usage.ru_maxrss, *samples]), time.perf_counter() - start)
"""


class Timing(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def timed(command, exits=0):
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], env=os.environ | QUIET, capture_output=True, text=True
    )
    code, kilobytes, seconds = done.stdout.split()
    if int(code) != exits:
        sys.exit(f"{command} exited {code}:\n{done.stderr[-2000:]}")
    return Timing(float(seconds), int(kilobytes) * 1024 / 1e9)


def median(timings):
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def review(config, formats="html"):
    return [VALIDATOR, "run", config, "--out", config.with_name("out"), "--format", formats, "--fail-on", "never"]
