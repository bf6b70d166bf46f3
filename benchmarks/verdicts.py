"""How often the standard policy fails a sound model, and how often it names a real fault. Prints Markdown tables.

python benchmarks/verdicts.py [--draws 300] [--rows 2000 20000 200000] [--only sound|faults]
"""

import argparse
import multiprocessing
from collections import Counter
from functools import cache

import numpy as np
import polars as pl
from scipy.optimize import fsolve
from scipy.special import expit

import validator
from validator.review.findings import identifier

SHAPE = np.array([0.6, 0.5, 0.4, 0.35, 0.3]) / np.linalg.norm([0.6, 0.5, 0.4, 0.35, 0.3])
FEATURES = [f"x{k + 1}" for k in range(len(SHAPE))]
GRADES, SEGMENTS = list("ABCDEFGH"), ["auto", "cards", "home", "loans"]
GRADE_EDGES = np.array([0.1, 0.2, 0.4, 0.8, 1.5, 3, 6])  # as multiples of the mean default rate
KEPT = 0.1  # of non-defaults, when oversampled
DESIGNS = ("plain", "oversampled", "repeated")
FAULTS = {  # each with the finding that should come first
    "Defaults 40% above PD": "LEVEL",
    "One of four segments scored at random": identifier("SEG-RANK", "segment=cards"),
    "Gini down by a quarter": "DECLINE",
    "One feature shifted by half a standard deviation": identifier("DRIFT", "x3"),
    "A reversed score": "REVERSED",
}


@cache
def line(rate, auc):
    """The intercept and slope on a standard normal index that give this default rate and AUC."""
    index = np.linspace(-7, 7, 4001)
    density = np.exp(-(index**2) / 2) / np.exp(-(index**2) / 2).sum()

    def misses(coefficients):
        bad = density * expit(coefficients[0] + coefficients[1] * index)
        good = density - bad
        return [np.log(bad.sum() / rate), bad @ (good.cumsum() - good / 2) / (bad.sum() * good.sum()) - auc]

    return fsolve(misses, [np.log(rate), 1])


def labelled(codes, labels):
    return pl.Series(labels, dtype=pl.Enum(labels)).gather(codes)


def sample(rng, rows, rate, year, design="plain", fault=""):
    drawn = round(rows / (rate + KEPT * (1 - rate))) if design == "oversampled" else rows
    x = rng.standard_normal((len(SHAPE), drawn))
    x[2] += 0.5 * ("shifted" in fault)
    pd = truth = expit(np.polyval(line(rate, 0.8)[::-1], SHAPE @ x))
    segment = rng.integers(0, 4, drawn)
    if "above PD" in fault:
        truth = 1.4 * pd
    elif "Gini" in fault:
        truth = expit(np.polyval(line(rate, 0.725)[::-1], SHAPE @ x))
    elif "random" in fault:
        pd = np.where(segment == 1, rng.permutation(pd), pd)
    elif "reversed" in fault:
        pd = 1 - pd
    default = rng.random(drawn) < truth
    month, keep = rng.integers(0, 12, drawn), np.arange(drawn)
    if design == "oversampled":
        keep = np.flatnonzero(default | (rng.random(drawn) < KEPT))
    elif design == "repeated":  # the worst case: the same score and outcome in six successive months
        keep = np.repeat(keep, 6)
    month = (month[keep] + (np.arange(len(keep)) % 6 if design == "repeated" else 0)) % 12
    return pl.DataFrame(
        {
            "default": default[keep],
            "pd": pd[keep],
            "grade": labelled(np.searchsorted(GRADE_EDGES * rate, pd[keep]), GRADES),
            "segment": labelled(segment[keep], SEGMENTS),
            "month": labelled(month, [f"{year}-{m + 1:02d}" for m in range(12)]),
            "weight": np.where(default[keep], 1, 1 / KEPT),
            "borrower": keep + year * 10**8,
            **dict(zip(FEATURES, x[:, keep], strict=True)),
        }
    )


def review(case):
    draw, rows, rate, design, fault = case
    rng = np.random.default_rng([draw, rows, round(100 * rate), DESIGNS.index(design), len(fault)])
    config = {
        "target": "default",
        "score": "pd",
        "samples": {"dev": {"role": "development"}, "oot": {}},
        "grade": {"column": "grade", "order": GRADES},
        "segments": ["segment"],
        "date": "month",
        "features": FEATURES,
    }
    config |= {"oversampled": {"weight": {"column": "weight", "kind": "sampling"}}, "repeated": {"id": "borrower"}}.get(
        design, {}
    )
    data = {"dev": sample(rng, rows, rate, 2024, design), "oot": sample(rng, rows, rate, 2025, design, fault)}
    results = validator.validate(config, data).results
    broken = {(check.status, check.id) for check in results.checks if check.decides}
    assert all(status != "error" for status, _ in broken), case
    return results.verdict, broken, results.findings[0] if results.findings else None


def drivers(runs, status, least):
    counts = Counter(name for _, broken, _ in runs for found, name in broken if found == status)
    common = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:4]
    return ", ".join(f"`{name}` {n / len(runs):.{least < 0.01:d}%}" for name, n in common if n >= least * len(runs))


def share(hits):
    return f"{np.mean(list(hits)):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 20_000, 200_000])
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=DESIGNS)
    parser.add_argument("--only", choices=["sound", "faults"])
    args = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool() as pool:

        def runs(*case):
            return pool.map(review, [(draw, *case) for draw in range(args.draws)])

        if args.only != "faults":
            print("| Design | Size | Default rate | Fail | Warn | Medium finding | Failing checks | Warning checks |")
            print("|---|--:|--:|--:|--:|--:|---|---|")
            for design, rows, rate in ((d, n, r) for d in args.designs for n in args.rows for r in (0.01, 0.05)):
                found = runs(rows, rate, design, "")
                fail, warn = (share(verdict == status for verdict, *_ in found) for status in ("fail", "warn"))
                medium = share(verdict == "warn" and top.severity == "medium" for verdict, _, top in found)
                why = f"{drivers(found, 'fail', 0)} | {drivers(found, 'warn', 0.05)}"
                print(f"| {design} | {rows:,} | {rate:.0%} | {fail} | {warn} | {medium} | {why} |", flush=True)
        if args.only != "sound":
            print("\n| Fault | Flagged | Fail | First finding names it |\n|---|--:|--:|--:|")
            for fault, expected in FAULTS.items():
                found = runs(20_000, 0.05, "plain", fault)
                flagged, fail = share(v != "pass" for v, *_ in found), share(v == "fail" for v, *_ in found)
                named = share(top is not None and top.id == expected for *_, top in found)
                print(f"| {fault} | {flagged} | {fail} | {named} |", flush=True)


if __name__ == "__main__":
    main()
