"""validator against its peers, whole process against whole process, in turn. Prints Markdown tables.

    python benchmarks/speed.py [--rows 10000 1000000 10000000] [--huge 100000000]

It installs each peer in an environment of its own, and keeps those and the data (about 5 GB) in build/benchmarks.
"""

import argparse
import subprocess
import sys

from book import write_book
from timing import ROOT, VALIDATOR, WORK, median, review, timed

PEERS = {"optbinning": ["optbinning==1.0.0"], "evidently": ["evidently==0.7.23", "pandas==2.3.3"]}


def peer(name, book):
    python = WORK / name / "bin" / "python"
    if not (WORK / name / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[name]], check=True)
        (WORK / name / "installed").touch()
    return [python, ROOT / "benchmarks" / "peers" / f"with_{name}.py", book, book / name]


def compare(rows):
    config = write_book(WORK / f"csv-{rows}", rows, "csv")
    ours = {"html": review(config), "pdf": review(config, "html,pdf")}
    theirs = {name: peer(name, config.parent) for name in PEERS}
    runs = {name: [] for name in ours | theirs}
    for turn in range(5):
        for name, command in (ours | theirs).items():
            if name in ours or turn < (5 if rows < 10**6 else 3 if rows < 10**7 else 1):
                runs[name].append(timed(command))
    html, pdf, *others = map(median, runs.values())
    cells = [f"{other} | {other.seconds / html.seconds:.1f}×" for other in others]
    print(f"| {rows:,} | {html} | {pdf.seconds - html.seconds:.1f} s | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="*", default=[10**4, 10**6, 10**7])
    parser.add_argument("--huge", type=int, default=10**8, help="rows of the Parquet book; 0 to leave it out")
    args = parser.parse_args()
    print("| Rows | validator, to HTML | The PDF adds | OptBinning | Ratio | Evidently | Ratio |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for rows in args.rows:
        compare(rows)

    print("\n| Job | validator |\n|---|--:|")
    (WORK / "wrong.yaml").write_text("dataset: loans.csv\ntarget: default\nscor: pd\n")
    print(f"| `--help` | {median(timed([VALIDATOR, '--help']) for _ in range(5))} |")
    print(f"| A config error | {median(timed(review(WORK / 'wrong.yaml'), exits=2) for _ in range(5))} |")
    for rows in (args.huge // 10, args.huge) if args.huge else ():
        config = write_book(WORK / f"parquet-{rows}", rows, "parquet")
        print(f"| {rows:,} rows of Parquet | {median(timed(review(config)) for _ in range(3))} |", flush=True)


if __name__ == "__main__":
    main()
