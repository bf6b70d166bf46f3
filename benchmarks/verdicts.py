"""How often the standard policy passes a wrong model or raises an alarm on a sound one, and where it files a fault.

python benchmarks/verdicts.py [--draws 100] [--seed 0] [--only WORD ...] [--processes N]

It prints the figures of docs/error-rates.md, as they stand there.
A design is one function from a random generator to a config and its data. The exit code is 1 if a bound is missed.
"""

import argparse
import multiprocessing
import os
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import fsolve
from scipy.special import expit, ndtr, ndtri

import validator
from validator.checks.causes import OF_PARTS
from validator.demo.lifetime import vintages
from validator.review.findings import identifier

SHAPE = np.array([0.6, 0.5, 0.4, 0.35, 0.3]) / np.linalg.norm([0.6, 0.5, 0.4, 0.35, 0.3])
FEATURES = [f"x{k + 1}" for k in range(len(SHAPE))]
GRADES, SEGMENTS = list("ABCDEFGH"), ["auto", "cards", "home", "loans"]
GRADE_EDGES = np.array([0.1, 0.2, 0.4, 0.8, 1.5, 3, 6])  # as multiples of the mean default rate
GRADE = {"column": "grade", "order": GRADES}
BARE = {"target": "default", "score": "pd"}
CONFIG = BARE | {
    "samples": {"dev": {"role": "development"}, "oot": {}},
    "grade": GRADE,
    "segments": ["segment"],
    "date": "month",
    "features": FEATURES,
}
LGD = {"model": {"type": "lgd"}, "target": "realised", "score": "estimate"}
ECL = {"model": {"type": "ecl"}, "target": {"column": "loss", "default": "default"}, "score": "ecl", "exposure": "owed"}
LIFETIME = {
    "model": {"type": "lifetime_pd"},
    "target": {"column": "status", "event": "default", "non_event": "open", "prepaid": "repaid", "time": "months"},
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


def bare(rng, defaults):
    """Three lines of config, and 30% more defaults than are expected."""
    return BARE, loans(rng, 50 * defaults, 0.02, 2025, excess=1.3)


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


def informed_overrides(rng):
    """The model's grade is a notch out for one loan in seven, and the final one is right."""
    config, samples = plain(rng)

    def with_model_grade(rows):
        notches = rng.choice([-1, 0, 1], len(rows), p=[0.07, 0.86, 0.07])
        return rows.with_columns(
            modelled=labelled((rows["grade"].to_physical().to_numpy() + notches).clip(0, 7), GRADES)
        )

    config = config | {"grade": GRADE | {"before_override": "modelled"}}
    return config, {name: with_model_grade(rows) for name, rows in samples.items()}


def cycle(rng, years, excess=1.0, correlation=0.12, cells=("grade",)):
    """Each year draws one shock for all 4,000 borrowers. The config assumes a correlation of 0.12, whatever it is."""
    book = loans(rng, 4_000, 0.02, 2000).group_by(cells).agg(pl.col("pd").mean(), n=pl.len()).sort(cells)
    pd = book["pd"].to_numpy()
    tables = []
    for year in range(2025 - years, 2025):
        shocked = ndtr((ndtri(pd) + np.sqrt(correlation) * rng.standard_normal()) / np.sqrt(1 - correlation))
        defaults = rng.binomial(book["n"].to_numpy(), shocked)
        tables.append(book.with_columns(pd=pd / excess, defaults=defaults, year=pl.lit(f"{year}-01-01")))
    config = {
        "target": {"events": "defaults", "trials": "n"},
        "score": "pd",
        "grade": GRADE,
        "date": {"column": "year", "period": "year"},
        "calibration": {"philosophy": "through_the_cycle", "correlation": 0.12},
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


def young_loans(rng, excess=1.0, on_book=range(7), period="month"):
    """Three years of lending with 1,000 defaults in each, of which half come within six months. The last year is open.

    The loans that have been `on_book` for these months default at `excess` times their PD.
    """
    book = loans(rng, 60_000, 0.05, 2024).select("pd")
    opened = rng.integers(0, 36, len(book))
    defaulted = opened + 1 + rng.binomial(11, 0.5, len(book))
    truth = book["pd"].to_numpy() * np.where(np.isin(35 - opened, on_book), excess, 1)
    seen = (rng.random(len(book)) < truth) & (defaulted <= 35)
    when = pl.when(pl.Series(seen)).then(labelled(defaulted, months(2024, 48)))
    target = {"column": "default", "window": 12, "as_of": "2026-12-31", "defaulted": "when"}
    config = BARE | {"target": target, "date": {"column": "month", "period": period}}
    return config, book.with_columns(default=seen, month=labelled(opened, months(2024, 48)), when=when)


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


def losses(rng, rows):
    return CONFIG | LGD, {"dev": recoveries(rng, rows, 2024), "oot": recoveries(rng, rows, 2025)}


def bare_losses(rng, defaults):
    return LGD, recoveries(rng, defaults, 2025, excess=1.3)


def large_losses(rng, excess, rows=2_000):
    """The largest twentieth of the loans, which hold about half of the exposure, lose `excess` times their LGD."""
    size = rng.standard_normal(rows)
    book = recoveries(rng, rows, 2025).with_columns(owed=np.exp(11 + 1.6 * size))
    estimate = pl.col("estimate") / pl.Series(np.where(size > ndtri(0.95), excess, 1))
    return LGD | {"exposure": "owed"}, book.with_columns(estimate)


def workouts(rng, rows=2_000, excess=1.0, months_of_defaults=96):
    """Cures close within months and total losses take about four years. An open workout's loss is blank."""
    book = recoveries(rng, rows, 2025, excess)
    age = rng.integers(0, months_of_defaults, rows)
    is_open = pl.Series(3 + 42 * book["realised"].to_numpy() * rng.lognormal(0, 0.3, rows) > age)
    book = book.with_columns(
        realised=pl.when(~is_open).then("realised"), open=is_open, month=labelled(95 - age, months(2018, 96))
    )
    return LGD | {"target": {"column": "realised", "open": "open"}, "date": "month"}, book


def loss_cycle(rng, years=10, excess=1.0, calibration="through_the_cycle"):
    """Each year's 400 defaults lose a multiple of their estimates, which varies by 15% from year to year."""
    shocks = excess * rng.lognormal(-(0.15**2) / 2, 0.15, years)
    books = [
        recoveries(rng, 400, 2025).with_columns(pl.col("realised") * shock, year=2024 - back).drop("month")
        for back, shock in enumerate(shocks)
    ]
    config = {"date": {"column": "year", "period": "year"}, "calibration": calibration}
    return LGD | config, pl.concat(books)


def in_parts(draw, rng, **settings):
    """The same with pools and segments, which are more chances of a false alarm."""
    config, rows = draw(rng, **settings)
    return config | {"grade": GRADE, "segments": ["segment"]}, rows


def provisions(rng, defaults, excess=1.0, spread=1.6, full=False):
    """The largest twentieth of the loans hold about half of the exposure. Losses are `excess` times the provision."""
    rows = 50 * defaults
    book = loans(rng, rows, 0.02, 2025, excess=excess)
    owed, lgd = np.exp(11 + spread * rng.standard_normal(rows)), rng.uniform(0.1, 0.6, rows)
    book = book.with_columns(owed=owed, ecl=pl.col("pd") * lgd * owed)
    config = ECL | {"segments": ["segment"], "date": "month"} if full else ECL
    return config, book.with_columns(loss=pl.col("default") * rng.beta(lgd, 1 - lgd) * owed)


def lifetimes(rng, rows, excess=1.0):
    """Three-year loans that may be repaid early. Most of the later sample are younger than that."""
    state = np.random.RandomState(rng.integers(2**32))
    config = {
        **CONFIG,
        **LIFETIME,
        "score": {"horizons": {12: "pd_12", 24: "pd_24", 36: "pd_36"}, "prepayment": "allowed_for"},
        "grade": "grade",
        "segments": ["channel"],
        "date": {"column": "opened", "period": "quarter"},
        "features": ["bureau_score"],
    }
    return config, {"dev": vintages(state, rows, 2018), "oot": vintages(state, rows, 2022, excess, excess)}


def curves(rng, defaults=1_000, excess=1.0, newer=0.0, prepaying=0.0, third_year=1.0, step=12):
    """Loans of 6 to 48 months' age, with steady hazards and PDs that ignore prepayment.

    The newest are riskier than the oldest by `newer` deviations, and `prepaying` has the safer ones repay sooner.
    """
    rows = round(defaults * excess / 0.038)  # the share that is seen to default within three years
    age = rng.integers(6, 49, rows)
    risk = rng.standard_normal(rows) + newer * (27 - age) / 42
    hazard = 0.0012 * np.exp(risk)
    default = rng.exponential(1 / hazard)
    default = np.ceil(np.where(default > 24, 24 + (default - 24) / third_year, default))
    repaid = np.ceil(rng.exponential(np.exp(prepaying * risk) / 0.015))
    ends = np.array([default, repaid, age])
    horizons = {month: f"pd_{month}" for month in range(step, 37, step)}
    book = {
        "status": labelled(ends.argmin(axis=0), ["default", "repaid", "open"]),
        "months": ends.min(axis=0),
        **{name: -np.expm1(-hazard * month) / excess for month, name in horizons.items()},
    }
    return LIFETIME | {"score": {"horizons": horizons, "prepayment": "ignored"}}, pl.DataFrame(book)


def understated(rng, where, excess, elsewhere=1.0):
    """The rows `where` default at `excess` times their PD."""
    config, samples = plain(rng)
    rows = samples["oot"]
    truth = rows.select(pl.col("pd") * pl.when(where).then(excess).otherwise(elsewhere)).to_series().to_numpy()
    return config, samples | {"oot": rows.with_columns(default=rng.random(len(rows)) < truth)}


def pocket(rng):
    """One row in twenty, marked out by two inputs together."""
    return understated(rng, (pl.col("x1") > ndtri(0.75)) & (pl.col("x4") < ndtri(0.2)), 2)


def segment_understated(rng):
    return understated(rng, pl.col("segment") == "cards", 1.3)


def uneven_shortfall(rng):
    """With a correlation declared, the whole book's miss is less certain than the difference between its parts."""
    _, samples = understated(rng, pl.col("segment").is_in(["auto", "cards"]), 1.6, elsewhere=1.25)
    return BARE | {"segments": ["segment"], "calibration": {"correlation": 0.12}}, samples["oot"]


def alerts(rng, shift, rows=20_000):
    """A true PD. One row in six is of a group whose risk is `shift` deviations higher: at 1, ten times the alerts."""
    in_group = rng.random(rows) < 1 / 6
    pd = expit(np.polyval(line(0.02, 0.8)[::-1], rng.standard_normal(rows) + shift * in_group))
    book = {"default": rng.random(rows) < pd, "pd": pd, "group": labelled(in_group.astype(int), ["a", "b"])}
    return BARE | {"fairness": {"cutoff": "top 2%", "attributes": {"group": "a"}}}, pl.DataFrame(book)


class Design(NamedTuple):
    draw: Callable
    check: str = ""  # for a fault, the check that should find it
    finding: str = ""  # and the finding that should come first


SIZES = (50, 200, 1_000)  # expected defaults
MORE_DRAWS = 4  # times as many of each wrong level, whose reviews are cheap and whose bound is tight
WRONG_LEVELS = {
    **{f"PD, 30% over {n:,} expected": Design(partial(bare, defaults=n)) for n in SIZES},
    **{f"LGD, 30% over on {n:,} defaults": Design(partial(bare_losses, defaults=n)) for n in SIZES},
    "LGD with open workouts, 30% over on 200": Design(partial(workouts, rows=200, excess=1.3)),
    "LGD with open workouts, 30% over on 2,000": Design(partial(workouts, excess=1.3)),
    "LGD with open workouts, 30% over, 4 years only": Design(partial(workouts, excess=1.3, months_of_defaults=48)),
    **{
        f"LGD through the cycle, 30% over for {years} years": Design(partial(loss_cycle, years=years, excess=1.3))
        for years in (3, 10)
    },
    **{f"Lifetime PD, 30% over {n:,} expected": Design(partial(curves, defaults=n, excess=1.3)) for n in SIZES},
    **{f"Provision, 30% over {n:,} expected": Design(partial(provisions, defaults=n, excess=1.3)) for n in SIZES},
    "Lifetime PD, 36 horizons, 30% over 50": Design(partial(curves, defaults=50, excess=1.3, step=1)),
    **{
        f"{years} years at twice the PD, correlation {correlation}": Design(
            partial(cycle, years=years, excess=2, correlation=correlation)
        )
        for years in (5, 20)
        for correlation in (0.02, 0.12)
    },
    "1 year at twice the PD, correlation 0.12": Design(partial(cycle, years=1, excess=2)),
    "1 year at three times, correlation 0.02": Design(partial(cycle, years=1, excess=3, correlation=0.02)),
}
CYCLES = {
    "A cycle, 1 year": Design(partial(cycle, years=1)),
    "A cycle, 5 years, with segments": Design(cycle_in_segments),
    "A cycle, 20 years": Design(partial(cycle, years=20)),
    "LGD with open workouts, 2 years only": Design(partial(in_parts, workouts, months_of_defaults=24)),
    **{f"LGD through the cycle, {n} years": Design(partial(in_parts, loss_cycle, years=n)) for n in (5, 10)},
}
SOUND_COHORTS = {
    f"Early defaults, by {period}": Design(partial(young_loans, period=period), "early_defaults")
    for period in ("month", "quarter")
}
PROVISIONS = {n: f"Provision, {n:,} skewed defaults" for n in SIZES}
SOUND = {
    "PD, 4 defaults": Design(partial(plain, rows=1_000, rate=0.004)),
    "PD, 50 defaults": Design(partial(plain, rows=5_000, rate=0.01)),
    "PD, 200 defaults": Design(partial(plain, rate=0.01)),
    "PD, 1,000 defaults": Design(plain),
    **{name: Design(partial(provisions, defaults=n, full=True)) for n, name in PROVISIONS.items()},
    "Oversampled, with weights": Design(oversampled),
    "Six identical rows a borrower": Design(repeated),
    "Segments that follow the score": Design(bands_of_risk),
    "Overrides that know better": Design(informed_overrides),
    "The last quarter still open": Design(open_quarter),
    **SOUND_COHORTS,
    "A monthly panel": Design(panel),
    "Two groups alike, at `top 2%`": Design(partial(alerts, shift=0)),
    **CYCLES,
    **{f"LGD, {n:,} defaults": Design(partial(losses, rows=n)) for n in SIZES},
    "LGD, with exposures": Design(partial(large_losses, excess=1)),
    "LGD with open workouts, 500 defaults": Design(partial(in_parts, workouts, rows=500)),
    "LGD with open workouts, 5,000 defaults": Design(partial(in_parts, workouts, rows=5_000)),
    "Lifetime PD, 200 defaults": Design(partial(lifetimes, rows=3_000)),
    "Lifetime PD, 1,000 defaults": Design(partial(lifetimes, rows=15_000)),
    "Lifetime PD, newer loans safer": Design(partial(curves, newer=-1.3)),
    "Lifetime PD, newer loans riskier": Design(partial(curves, defaults=1_100, newer=1.3)),
    "Lifetime PD, safe loans prepay": Design(partial(curves, prepaying=0.8)),
    "Lifetime PD, 36 horizons, 200 defaults": Design(partial(curves, defaults=200, step=1)),
    "Lifetime PD, 36 horizons, 1,000 defaults": Design(partial(curves, step=1)),
}
DRIFT = "PSI over 0.25 in a model that performs"
PLAIN_FAULTS = {
    "Defaults 40% above PD in every segment": Design(partial(plain, excess=1.4), "calibration_level", "LEVEL"),
    "25% above in half the book and 60% in the rest": Design(uneven_shortfall, "calibration_level", "LEVEL"),
    "Lifetime hazards 40% above the estimate": Design(
        partial(lifetimes, rows=5_600, excess=1.4), "lifetime_level", "LEVEL"
    ),
    "An LGD 30% short by amount, on its large loans": Design(
        partial(large_losses, excess=1.85), "segments", identifier("SEG-LEVEL", "size of owed=largest")
    ),
    "One of four segments scored at random": Design(
        segment_at_random, "segments", identifier("SEG-RANK", "segment=cards")
    ),
    "Gini down by a quarter": Design(partial(plain, true_auc=0.725), "auc_change", "DECLINE"),
    "Ten times the alerts in one group, at `top 2%`": Design(
        partial(alerts, shift=1), "adverse_impact", identifier("IMPACT", "group=b")
    ),
    DRIFT: Design(partial(plain, shift=1.5), "psi", identifier("DRIFT", "x3")),
}
POCKET = "A pocket of 5% of rows at twice its PD"
A_FIFTH_MORE = "Defaults 20% above PD"
THIRD_YEAR = "A third year at 1.5 times its hazard"
NEW_COHORTS = {
    f"Early defaults: {cohort} at 1.5 times its PD, by its sixth month": Design(
        partial(young_loans, excess=1.5, on_book=on_book), "early_defaults", "EARLY"
    )
    for cohort, on_book in {"all new lending": range(7), "one quarter's": [4, 5, 6], "one month's": [6]}.items()
}
SUBTLE_FAULTS = {
    **NEW_COHORTS,
    A_FIFTH_MORE: Design(partial(plain, excess=1.2), "calibration_level", "LEVEL"),
    THIRD_YEAR: Design(partial(curves, third_year=1.5), "lifetime_level", "LEVEL"),
    POCKET: Design(pocket, "weak_slices", "SLICE"),
    "Defaults 30% above PD in one of four segments": Design(
        segment_understated, "segments", identifier("SEG-LEVEL", "segment=cards")
    ),
    "Twice the PD in one of four segments, over a cycle of 5 years": Design(
        partial(cycle_in_segments, stated_for_cards=0.5), "segments", identifier("SEG-LEVEL", "segment=cards")
    ),
    "Gini down by 15%": Design(partial(plain, true_auc=0.755), "auc_change", "DECLINE"),
}
DESIGNS = WRONG_LEVELS | SOUND | PLAIN_FAULTS | SUBTLE_FAULTS
LEVEL_CHECKS = {"calibration_level", "mean_test", "lifetime_level", "ecl_backtest"}  # one for each kind of outcome
CUSTOMARY = {"ks", "hosmer_lemeshow"}  # thresholds that make no allowance for the other tests


class Review(NamedTuple):
    verdict: str
    level: str  # the status of the whole sample's
    defaults: float  # as so many independent ones
    findings: list[str]
    alarms: set[str]  # the checks that warn or fail, and UNCONFIRMED


def review(name, seed):
    config, data = DESIGNS[name].draw(np.random.default_rng([seed, zlib.crc32(name.encode())]))
    results = validator.validate(config, data).results
    assert all(check.status != "error" for check in results.checks), (name, seed)
    deciding = {check.id: check for check in results.checks if check.decides}
    (level,) = (deciding[check].status for check in LEVEL_CHECKS & deciding.keys())
    findings = [finding.id for finding in results.findings]
    alarms = {check.id for check in deciding.values() if check.status in ("warn", "fail")}
    sample = results.samples[-1]
    defaults = sample.observations if sample.events is None else sample.events  # each row of an LGD is a default
    design_effect = deciding["identifiers"].values["design_effect"] if "identifiers" in deciding else 1
    return Review(results.verdict, level, defaults / design_effect, findings, alarms | {"UNCONFIRMED"} & {*findings})


# What may be true of one review of a design


def level_passes(design, review):
    return review.level == "pass"


def passes(design, review):
    return review.verdict == "pass"


def fails(design, review):
    return review.verdict == "fail"


def customary_alarm(design, review):
    return bool(review.alarms & CUSTOMARY)


def other_alarm(design, review):
    return bool(review.alarms - CUSTOMARY)


def found(design, review):
    return design.check in review.alarms


def named_first(design, review):
    return review.findings[:1] == [design.finding]


def blames_another_part(design, review):
    return any(finding.startswith(OF_PARTS) and finding != design.finding for finding in review.findings)


def share(event, name, reviews):
    return np.mean([event(DESIGNS[name], review) for review in reviews])


def defaults(reviews):
    return np.mean([review.defaults for review in reviews])


# The page

TABLES = [
    ("A wrong level", WRONG_LEVELS, {}),
    ("A sound model", SOUND, {"KS or Hosmer-Lemeshow": customary_alarm, "Any other alarm": other_alarm}),
    (
        "A planted fault",
        PLAIN_FAULTS | SUBTLE_FAULTS,
        {"Found": found, "The first finding": named_first, "Another part has a finding": blames_another_part},
    ),
]


def table_line(*cells):
    return f"| {' | '.join(cells)} |"


def split(outcomes, *statuses):
    return "/".join(f"{100 * outcomes.count(status) / len(outcomes):.0f}" for status in statuses)


def design_line(name, reviews, events):
    cells = {event: f"{share(event, name, reviews):.0%}" for event in events}
    if other_alarm in events:
        commonest = Counter(alarm for review in reviews for alarm in sorted(review.alarms - CUSTOMARY)).most_common(1)
        cells[other_alarm] += "".join(
            f" (`{alarm}` {n / len(reviews):.0%})" for alarm, n in commonest if n >= 0.03 * len(reviews)
        )
    level = split([review.level for review in reviews], "pass", "inconclusive", "warn", "fail")
    verdict = split([review.verdict for review in reviews], "pass", "warn", "fail")
    return table_line(name, f"{defaults(reviews):,.0f}", level, verdict, *cells.values())


class Bound(NamedTuple):
    """It must hold in each of its designs."""

    words: str
    designs: Collection[str]
    event: Callable
    side: Literal["at most", "at least"]
    limit: float


def bounds(runs):
    def sound_with(least):
        steady = [name for name in SOUND if name in runs and name not in CYCLES]
        return [name for name in steady if defaults(runs[name]) >= 0.95 * least]  # less what chance may take

    return [
        Bound("A wrong level is a clean pass", WRONG_LEVELS, passes, "at most", 0.05),
        Bound("Its own check passes it", WRONG_LEVELS, level_passes, "at most", 0.05),
        Bound("A sound model fails", SOUND, fails, "at most", 0.01),
        Bound("It has any other alarm, from 200 defaults", sound_with(200), other_alarm, "at most", 0.2),
        Bound("The same, from 1,000 defaults", sound_with(1_000), other_alarm, "at most", 0.08),
        Bound("Drift fails a model that performs", [DRIFT], fails, "at most", 0.01),
        Bound(f"The first {len(PLAIN_FAULTS)} faults are named first", PLAIN_FAULTS, named_first, "at least", 0.95),
        Bound("Defaults 20% above PD are found", [A_FIFTH_MORE], found, "at least", 0.95),
        Bound("The third year and the pocket are found", [THIRD_YEAR, POCKET], found, "at least", 0.8),
        Bound("A new cohort at 1.5 times its PD is found", NEW_COHORTS, found, "at least", 0.8),
        Bound("A sound one is flagged", SOUND_COHORTS, found, "at most", 0.08),
    ]


def judge(bound, runs):
    """Prints its line, if any of its designs was run, and says whether it is missed."""
    shares = {name: share(bound.event, name, runs[name]) for name in bound.designs if name in runs}
    sign = 1 if bound.side == "at most" else -1
    missed = [f"“{name}”" for name, figure in shares.items() if sign * figure > sign * bound.limit]
    if shares:
        mean, worst = np.mean([*shares.values()]), max(shares.values(), key=lambda figure: sign * figure)
        outcome = f"**missed** in {', '.join(missed)}" if missed else "holds"
        print(table_line(bound.words, f"{bound.side} {bound.limit:.0%}", f"{mean:.1%}", f"{worst:.1%}", outcome))
    return bool(missed)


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
    print(
        f"These are {args.draws:,} reviews of each design, and {MORE_DRAWS * args.draws:,} of each wrong level,",
        end=" ",
    )
    print(f"from seed {args.seed}. One design's share near 20% is good to about {margin:.0f} points.")
    runs = {}
    with multiprocessing.get_context("spawn").Pool(args.processes) as pool:
        for title, designs, columns in TABLES:
            statuses = ["Level, %: pass/inconclusive/warn/fail", "Verdict, %: pass/warn/fail"]
            print(f"\n{table_line(title, 'Defaults', *statuses, *columns)}\n|---|{'--:|' * (3 + len(columns))}")
            for name in filter(chosen.__contains__, designs):
                draws = args.draws * (MORE_DRAWS if name in WRONG_LEVELS else 1)
                runs[name] = pool.map(partial(review, name), range(args.seed, args.seed + draws))
                print(design_line(name, runs[name], columns.values()), flush=True)
    print("\n| How often | Bound, in each design | Mean | Worst | |\n|---|---|--:|--:|---|")
    return sum(judge(bound, runs) for bound in bounds(runs)) > 0


if __name__ == "__main__":
    sys.exit(main())
