"""How often the standard policy fails a sound model, and how often it names a real fault.

python benchmarks/verdicts.py [--draws 100] [--seed 0] [--only WORD ...] [--processes N]

It prints the figures of "How often the verdict is wrong" in docs/checks.md, as they stand there.
A design is one function from a random generator to a config and its data. The exit code is 1 if a bound is missed.
"""

import argparse
import multiprocessing
import os
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import fsolve
from scipy.special import expit, ndtr, ndtri

import validator
from validator.demo.lifetime import vintages
from validator.review.findings import identifier

SHAPE = np.array([0.6, 0.5, 0.4, 0.35, 0.3]) / np.linalg.norm([0.6, 0.5, 0.4, 0.35, 0.3])
FEATURES = [f"x{k + 1}" for k in range(len(SHAPE))]
GRADES, SEGMENTS = list("ABCDEFGH"), ["auto", "cards", "home", "loans"]
GRADE_EDGES = np.array([0.1, 0.2, 0.4, 0.8, 1.5, 3, 6])  # as multiples of the mean default rate
GRADE = {"column": "grade", "order": GRADES}
CONFIG = {
    "target": "default",
    "score": "pd",
    "samples": {"dev": {"role": "development"}, "oot": {}},
    "grade": GRADE,
    "segments": ["segment"],
    "date": "month",
    "features": FEATURES,
}
CORRELATION = 0.12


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


def months(year, count=12):
    return [f"{year + month // 12}-{month % 12 + 1:02d}" for month in range(count)]


def loans(rng, rows, rate, year, shift=0.0, true_auc=0.8, excess=1.0):
    """A year's loans. As the defaults stand, the PD is perfectly calibrated and has an AUC of 0.8."""
    x = rng.standard_normal((len(SHAPE), rows))
    x[2] += shift
    pd, truth = (expit(np.polyval(line(rate, auc)[::-1], SHAPE @ x)) for auc in (0.8, true_auc))
    return pl.DataFrame(
        {
            "default": rng.random(rows) < excess * truth,
            "pd": pd,
            "grade": labelled(np.searchsorted(GRADE_EDGES * rate, pd), GRADES),
            "segment": labelled(rng.integers(0, 4, rows), SEGMENTS),
            "month": labelled(rng.integers(0, 12, rows), months(year)),
            "borrower": np.arange(rows) + year * 10**8,
            **dict(zip(FEATURES, x, strict=True)),
        }
    )


# The designs


def plain(rng, rows=20_000, rate=0.05, **fault):
    return CONFIG, {"dev": loans(rng, rows, rate, 2024), "oot": loans(rng, rows, rate, 2025, **fault)}


def oversampled(rng):
    """Every default and one non-default in ten."""
    config, samples = plain(rng, 30_000, 0.01)
    weight = pl.when("default").then(1).otherwise(10).alias("weight")
    kept = {
        name: rows.filter(rows["default"] | pl.Series(rng.random(len(rows)) < 0.1)) for name, rows in samples.items()
    }
    config = config | {"weight": {"column": "weight", "kind": "sampling"}}
    return config, {name: rows.with_columns(weight) for name, rows in kept.items()}


def repeated(rng):
    """The worst case: each borrower has the same score and outcome in six successive months."""
    config, samples = plain(rng, 5_000)

    def six_times(rows, year):
        first = rows["month"].to_physical().to_numpy()
        return pl.concat(rows.with_columns(month=labelled((first + k) % 12, months(year))) for k in range(6))

    return config | {"id": "borrower"}, {"dev": six_times(samples["dev"], 2024), "oot": six_times(samples["oot"], 2025)}


def bands_of_risk(rng):
    config, samples = plain(rng)
    return config | {"segments": ["grade", "segment"]}, samples


def cycle(rng, years, stated=1.0, cells=("grade",)):
    """A rating system whose years each draw one shock for all 4,000 borrowers. Its PDs are `stated` times the truth."""
    book = loans(rng, 4_000, 0.02, 2000).group_by(cells).agg(pl.col("pd").mean(), n=pl.len()).sort(cells)
    pd = book["pd"].to_numpy()
    tables = []
    for year in range(2025 - years, 2025):
        shocked = ndtr((ndtri(pd) + np.sqrt(CORRELATION) * rng.standard_normal()) / np.sqrt(1 - CORRELATION))
        defaults = rng.binomial(book["n"].to_numpy(), shocked)
        tables.append(book.with_columns(pd=stated * pd, defaults=defaults, year=pl.lit(f"{year}-01-01")))
    config = {
        "target": {"events": "defaults", "trials": "n"},
        "score": "pd",
        "grade": GRADE,
        "date": {"column": "year", "period": "year"},
        "calibration": {"philosophy": "through_the_cycle", "correlation": CORRELATION},
    }
    return config, pl.concat(tables)


def cycle_in_segments(rng, stated_for_cards=1.0):
    config, rows = cycle(rng, years=5, cells=("grade", "segment"))
    stated = pl.when(pl.col("segment") == "cards").then(stated_for_cards).otherwise(1)
    return config | {"segments": ["grade", "segment"]}, rows.with_columns(pd=pl.col("pd") * stated)


def open_quarter(rng):
    """The last quarter's windows have three months to run, and only some of its defaults are in."""
    config, samples = plain(rng)
    young = pl.col("month").cast(pl.String) >= "2025-10"
    seen = pl.col("default") & (~young | pl.Series(rng.random(len(samples["oot"])) < 0.7))
    target = {"column": "default", "window": 12, "as_of": "2026-09-30"}
    return config | {"target": target}, samples | {"oot": samples["oot"].with_columns(default=seen)}


def panel(rng, accounts=3_000, length=24):
    """Account-months until default, at the steady monthly hazard that gives the PD over twelve."""
    book = loans(rng, accounts, 0.05, 2024).select("borrower", "pd", "grade", "segment")
    default_month = rng.geometric(1 - (1 - book["pd"].to_numpy()) ** (1 / 12))
    account, month = np.nonzero(np.arange(length) <= default_month[:, None])
    rows = book[account].with_columns(month=labelled(month, months(2024, length)), down=month == default_month[account])
    target = {"in_default": "down", "window": 12, "snapshots": "month"}
    return {
        "target": target,
        "score": "pd",
        "id": "borrower",
        "date": "month",
        "grade": GRADE,
        "segments": "segment",
    }, rows


def segment_at_random(rng):
    config, samples = plain(rng)
    rows = samples["oot"]
    pd = np.where(rows["segment"] == "cards", rng.permutation(rows["pd"].to_numpy()), rows["pd"])
    grade = labelled(np.searchsorted(GRADE_EDGES * 0.05, pd), GRADES)
    return config, samples | {"oot": rows.with_columns(pd=pd, grade=grade)}


def reversed_score(rng):
    config, samples = plain(rng)
    return config, samples | {"oot": samples["oot"].with_columns(pd=1 - pl.col("pd"))}


def recoveries(rng, rows, year, excess=1.0):
    """Finished recoveries. Most lose almost nothing or almost all, and on average `excess` times the estimate."""
    x = rng.standard_normal((len(SHAPE), rows))
    estimate = 0.02 + 0.66 * expit(1.2 * SHAPE @ x)
    return pl.DataFrame(
        {
            "realised": rng.beta(0.5 * excess * estimate, 0.5 * (1 - excess * estimate)),
            "estimate": estimate,
            "grade": labelled(np.searchsorted([0.1, 0.18, 0.26, 0.34, 0.42, 0.5, 0.58], estimate), GRADES),
            "segment": labelled(rng.integers(0, 4, rows), SEGMENTS),
            "month": labelled(rng.integers(0, 12, rows), months(year)),
            **dict(zip(FEATURES, x, strict=True)),
        }
    )


def losses(rng, rows, **fault):
    config = CONFIG | {"model": {"type": "lgd"}, "target": "realised", "score": "estimate"}
    return config, {"dev": recoveries(rng, rows, 2024), "oot": recoveries(rng, rows, 2025, **fault)}


def lifetimes(rng, rows, excess=1.0):
    """Three-year loans that may be repaid early. Most of the later sample are younger than that."""
    state = np.random.RandomState(rng.integers(2**32))
    config = CONFIG | {
        "model": {"type": "lifetime_pd"},
        "target": {"column": "status", "event": "default", "non_event": "open", "prepaid": "repaid", "time": "months"},
        "score": {"horizons": {12: "pd_12", 24: "pd_24", 36: "pd_36"}, "prepayment": "allowed_for"},
        "grade": "grade",
        "segments": ["channel"],
        "date": {"column": "opened", "period": "quarter"},
        "features": ["bureau_score"],
    }
    return config, {"dev": vintages(state, rows, 2018), "oot": vintages(state, rows, 2022, excess, excess)}


def with_blanks(rng):
    config, samples = plain(rng)

    def blanked(rows):
        return rows.with_columns(pl.when(pl.Series(rng.random(len(rows)) > 0.1)).then(name) for name in FEATURES[:3])

    return config, {name: blanked(rows) for name, rows in samples.items()}


def understated(rng, where, excess):
    """The rows `where` default at `excess` times their PD."""
    config, samples = plain(rng)
    rows = samples["oot"]
    truth = rows.select(pl.col("pd") * pl.when(where).then(excess).otherwise(1)).to_series().to_numpy()
    return config, samples | {"oot": rows.with_columns(default=rng.random(len(rows)) < truth)}


def pocket(rng):
    """One row in twenty, marked out by two inputs together."""
    return understated(rng, (pl.col("x1") > ndtri(0.75)) & (pl.col("x4") < ndtri(0.2)), 2)


def segment_understated(rng):
    return understated(rng, pl.col("segment") == "cards", 1.3)


class Design(NamedTuple):
    draw: Callable
    check: str = ""  # for a fault, the check that should find it
    finding: str = ""  # and the finding that should come first


SOUND = {
    "Independent loans, 20 defaults": Design(partial(plain, rows=2_000, rate=0.01)),
    "Independent loans, 200 defaults": Design(partial(plain, rate=0.01)),
    "Independent loans, 1,000 defaults": Design(plain),
    "Under 10 defaults": Design(partial(plain, rows=1_000, rate=0.004)),
    "Oversampled, with weights": Design(oversampled),
    "Six identical rows a borrower": Design(repeated),
    "A tenth of three inputs missing": Design(with_blanks),
    "Segments that follow the score": Design(bands_of_risk),
    "A yearly shock, 1 year": Design(partial(cycle, years=1)),
    "A yearly shock, 5 years": Design(partial(cycle, years=5)),
    "A yearly shock, 5 years, with segments": Design(cycle_in_segments),
    "A yearly shock, 20 years": Design(partial(cycle, years=20)),
    "The last quarter still open": Design(open_quarter),
    "A monthly panel": Design(panel),
    **{f"U-shaped LGD, {rows:,} rows": Design(partial(losses, rows=rows)) for rows in (200, 2_000, 20_000, 200_000)},
    "A lifetime PD, 70 defaults": Design(partial(lifetimes, rows=1_000)),
    "A lifetime PD, 500 defaults": Design(partial(lifetimes, rows=7_500)),
}
FAULTS = {
    "Defaults 40% above PD": Design(partial(plain, excess=1.4), "calibration_level", "LEVEL"),
    "One of four segments scored at random": Design(
        segment_at_random, "segments", identifier("SEG-RANK", "segment=cards")
    ),
    "Gini down by a quarter": Design(partial(plain, true_auc=0.725), "auc_change", "DECLINE"),
    "A feature shifted by half a deviation": Design(
        partial(plain, shift=0.5), "feature_stability", identifier("DRIFT", "x3")
    ),
    "A reversed score": Design(reversed_score, "auc", "REVERSED"),
    "Lifetime hazards 40% above the estimate": Design(
        partial(lifetimes, rows=5_600, excess=1.4), "lifetime_level", "LEVEL"
    ),
    "Losses 40% above the LGD, 500 rows": Design(partial(losses, rows=500, excess=1.4), "mean_test", "LEVEL"),
}
HALVED = "PDs halved, over 20 years of shocks"
POCKET = "A pocket of 5% of rows at twice its PD"
A_FIFTH_MORE = "Defaults 20% above PD"
SUBTLE_FAULTS = {
    HALVED: Design(partial(cycle, years=20, stated=0.5), "calibration_level", "LEVEL"),
    POCKET: Design(pocket, "weak_slices", "SLICE"),
    A_FIFTH_MORE: Design(partial(plain, excess=1.2), "calibration_level", "LEVEL"),
    "The same, where 200 are expected": Design(partial(plain, rate=0.01, excess=1.2), "calibration_level", "LEVEL"),
    "Defaults 30% above PD in one of four segments": Design(
        segment_understated, "segments", identifier("SEG-LEVEL", "segment=cards")
    ),
    "PDs halved in one of four segments, over 5 years of shocks": Design(
        partial(cycle_in_segments, stated_for_cards=0.5), "segments", identifier("SEG-LEVEL", "segment=cards")
    ),
    "Gini down by 15%": Design(partial(plain, true_auc=0.755), "auc_change", "DECLINE"),
}
DESIGNS = SOUND | FAULTS | SUBTLE_FAULTS
FIXED_RULES = {"ks", "hosmer_lemeshow"}  # customary thresholds, which make no allowance for the other tests


class Review(NamedTuple):
    verdict: str
    defaults: float  # as so many independent ones
    first_finding: str
    broken: set[str]  # the checks that warn or fail


def review(name, seed):
    config, data = DESIGNS[name].draw(np.random.default_rng([seed, zlib.crc32(name.encode())]))
    results = validator.validate(config, data).results
    assert all(check.status != "error" for check in results.checks), (name, seed)
    deciding = {check.id: check for check in results.checks if check.decides}
    broken = {check.id for check in deciding.values() if check.status in ("warn", "fail")}
    first_finding = results.findings[0].id if results.findings else ""
    sample = results.samples[-1]
    defaults = sample.observations if sample.events is None else sample.events  # each row of an LGD is a default
    design_effect = deciding["identifiers"].values["design_effect"] if "identifiers" in deciding else 1
    return Review(results.verdict, defaults / design_effect, first_finding, broken)


# The shares of a design's reviews


def share(reviews, *verdicts):
    return np.mean([review.verdict in verdicts for review in reviews])


def breaking(reviews, *checks):
    return np.mean([bool(review.broken & set(checks)) for review in reviews])


def with_another_alarm(reviews):
    return np.mean([bool(review.broken - FIXED_RULES) for review in reviews])


def named_first(name, reviews):
    return np.mean([review.first_finding == DESIGNS[name].finding for review in reviews])


def defaults(reviews):
    return np.mean([review.defaults for review in reviews])


# The page

SOUND_HEADING = """| A sound model | Independent defaults | Pass | Warn | Fail | KS or Hosmer-Lemeshow broken | Any other alarm | Commonest alarms |
|---|--:|--:|--:|--:|--:|--:|---|"""  # noqa: E501
FAULT_HEADING = """| A planted fault | Independent defaults | Warn | Fail | Its check finds it | It is the first finding |
|---|--:|--:|--:|--:|--:|"""  # noqa: E501


def table_line(name, reviews, shares, *words):
    cells = [name, f"{defaults(reviews):,.0f}", *(f"{one:.0%}" for one in shares), *words]
    return f"| {' | '.join(cells)} |"


def sound_line(name, reviews):
    verdicts = [share(reviews, verdict) for verdict in ("pass", "warn", "fail")]
    alarms = [breaking(reviews, *FIXED_RULES), with_another_alarm(reviews)]
    counts = Counter(check for review in reviews for check in sorted(review.broken)).most_common(3)
    commonest = [f"`{check}` {n / len(reviews):.0%}" for check, n in counts if n >= 0.03 * len(reviews)]
    return table_line(name, reviews, [*verdicts, *alarms], ", ".join(commonest))


def fault_line(name, reviews):
    found = [breaking(reviews, DESIGNS[name].check), named_first(name, reviews)]
    return table_line(name, reviews, [share(reviews, "warn"), share(reviews, "fail"), *found])


class Bound(NamedTuple):
    words: str
    figure: float
    holds: bool


def at_most(limit, words, figure):
    return Bound(f"{words} | at most {limit:.0%}", figure, figure <= limit)


def at_least(limit, words, figure):
    return Bound(f"{words} | at least {limit:.0%}", figure, figure >= limit)


def sound_bounds(runs):
    failing = [share(reviews, "fail") for reviews in runs.values()]
    yield at_most(0.01, "A sound model fails, over all designs", np.mean(failing))
    yield at_most(0.02, "It fails, in the worst design", max(failing))
    slices = [breaking(reviews, "weak_slices") for reviews in runs.values()]
    yield at_most(0.02, "It has a weak slice, in the worst design", max(slices))
    large = {name: reviews for name, reviews in runs.items() if defaults(reviews) >= 190}  # 200, less chance
    if large:
        warning = {name: share(reviews, "warn") for name, reviews in large.items()}
        worst = max(warning, key=warning.get)
        yield at_most(0.2, "With 200 defaults or more it warns, over all designs", np.mean([*warning.values()]))
        yield at_most(0.2, f"The same, in the worst design: “{worst}”", warning[worst])
        others = np.mean([with_another_alarm(reviews) for reviews in large.values()])
        yield at_most(0.05, "Over those designs, it has an alarm other than KS or Hosmer-Lemeshow", others)


def bounds(runs):
    """Those on the designs that were run."""
    if sound := {name: reviews for name, reviews in runs.items() if name in SOUND}:
        yield from sound_bounds(sound)
    if naming := [named_first(name, reviews) for name, reviews in runs.items() if name in FAULTS]:
        yield at_least(0.95, f"The first {len(naming)} faults are named first, in the worst design", min(naming))
    if HALVED in runs:
        yield at_least(0.9, "Halved PDs are flagged", share(runs[HALVED], "warn", "fail"))
    if POCKET in runs:
        yield at_least(0.8, "The pocket is found", breaking(runs[POCKET], "weak_slices"))
    if A_FIFTH_MORE in runs:
        yield at_least(0.95, f"{A_FIFTH_MORE} are found", breaking(runs[A_FIFTH_MORE], "calibration_level"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100, help="for each design")
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="designs whose names hold any of these")
    parser.add_argument("--processes", type=int, help="one for each core by default")
    args = parser.parse_args()
    chosen = [name for name in DESIGNS if any(word.lower() in name.lower() for word in args.only)]
    os.environ["POLARS_MAX_THREADS"] = "1"  # each core has a process of its own
    margin = 196 * np.sqrt(0.2 * 0.8 / args.draws)
    print(f"These are {args.draws} reviews of each design, from seed {args.seed}.", end=" ")
    print(f"One design's share near 20% is good to about {margin:.0f} points.")
    tables = [(SOUND_HEADING, SOUND, sound_line), (FAULT_HEADING, FAULTS | SUBTLE_FAULTS, fault_line)]
    runs = {}
    with multiprocessing.get_context("spawn").Pool(args.processes) as pool:
        for heading, designs, line_of in tables:
            print(f"\n{heading}")
            for name in filter(chosen.__contains__, designs):
                runs[name] = pool.map(partial(review, name), range(args.seed, args.seed + args.draws))
                print(line_of(name, runs[name]), flush=True)
    print("\n| How often | Bound | Measured | |\n|---|---|--:|---|")
    judged = list(bounds(runs))
    for words, figure, holds in judged:
        print(f"| {words} | {figure:.1%} | {'holds' if holds else '**missed**'} |")
    return not all(bound.holds for bound in judged)


if __name__ == "__main__":
    sys.exit(main())
