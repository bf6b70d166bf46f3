"""validator against its peers, whole process against whole process, in turn. Prints Markdown tables.

    python benchmarks/speed.py
    python benchmarks/speed.py --peers optbinning --turns 3 3 1 --huge 0     # the first table, in three minutes

It installs each peer in an environment of its own, and keeps those and the data (about 5 GB) in build/benchmarks.
"""

import argparse
import subprocess
import sys

from book import write_book
from timing import ROOT, VALIDATOR, WORK, median, review, timed

PEERS = {"optbinning": ["optbinning==1.0.0"], "evidently": ["evidently==0.7.23", "pandas==2.3.3"]}
TITLES = {"optbinning": "OptBinning", "evidently": "Evidently"}


def peer(name, book):
    python = WORK / name / "bin" / "python"
    if not (WORK / name / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[name]], check=True)
        (WORK / name / "installed").touch()
    return [python, ROOT / "benchmarks" / "peers" / f"with_{name}.py", book, book / name]


def jobs(rows, peers):
    config = write_book(WORK / f"csv-{rows}", rows, "csv")
    for file in config.parent.glob("*.csv"):  # so that the first to read it does not wait for the disk
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass
    return [review(config, "html,pdf"), review(config, "html"), *(peer(name, config.parent) for name in peers)]


def compare(rows, turns, peers):
    commands = jobs(rows, peers)
    runs = [[timed(command) for command in commands] for _ in range(turns)]
    default, html, *others = map(median, zip(*runs, strict=True))
    cells = [f"{rows:,}", default, html]
    for other in others:
        cells += [other, f"{other.seconds / default.seconds:.1f}×", f"{other.seconds / html.seconds:.1f}×"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**4, 10**6, 10**7])
    parser.add_argument("--turns", type=int, nargs="+", default=[5, 3, 1], help="runs of each tool, for each size")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--huge", type=int, default=10**8, help="rows of the Parquet book; 0 to leave it out")
    args = parser.parse_args()
    if len(args.turns) < len(args.rows):
        parser.error("give --turns a number for each of --rows")

    for command in jobs(10**4, args.peers):  # not counted: Python compiles its libraries on their first use
        timed(command)
    titles = ["Rows", "validator", "To HTML alone"]
    for name in args.peers:
        titles += [TITLES[name], "Ratio", "Ratio to HTML"]
    print("|", " | ".join(titles), "|\n" + "|--:" * len(titles) + "|")
    for rows, turns in zip(args.rows, args.turns, strict=False):
        compare(rows, turns, args.peers)

    print("\n| Job | validator |\n|---|--:|")
    (WORK / "wrong.yaml").write_text("dataset: loans.csv\ntarget: default\nscor: pd\n")
    print(f"| `--help` | {median(timed([VALIDATOR, '--help']) for _ in range(5))} |")
    print(f"| A config error | {median(timed(review(WORK / 'wrong.yaml'), exits=2) for _ in range(5))} |")
    for rows in (args.huge // 10, args.huge) if args.huge else ():
        config = write_book(WORK / f"parquet-{rows}", rows, "parquet")
        print(f"| {rows:,} rows of Parquet, to HTML | {median(timed(review(config)) for _ in range(3))} |", flush=True)


if __name__ == "__main__":
    main()
