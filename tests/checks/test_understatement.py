"""More understatement never gives a pass, in the whole sample or in the part that holds it."""

import numpy as np
import pandas as pd
import pytest
from alone import only
from lifetimes import lifetime
from losses import recoveries, review_lgd
from reviews import EXACT, book, keyed, result, review

from validator.stats.bands import Bands

ORDER = ["pass", "inconclusive", "warn", "fail"]


def never_softens(statuses):
    return statuses == sorted(statuses, key=ORDER.index)


@pytest.mark.parametrize("correlation", [0, 0.02, 0.12])
def test_each_further_event_raises_the_upper_limit_and_lowers_p(correlation):
    rng = np.random.default_rng(0)
    for n, p in zip(rng.integers(50, 20_000, 10), 10 ** rng.uniform(-3, -0.5, 10), strict=True):
        events = np.unique(np.linspace(np.ceil(n * p), min(n, 4 * n * p + 20), 40).round())
        ones = np.ones(len(events))
        bands = Bands(events, n - events, events, n - events, ones, ones, ones, ones).expecting(p)
        test = bands.level_test(bands, correlation * ones)
        assert (np.diff(test.ceiling) > 0).all() and (test.ceiling > test.observed).all()
        assert (np.diff(test.p_value) < 1e-12).all()


def more_defaults(data, rows, factor):
    """The riskiest of these rows default, until they have so many times those expected."""
    defaults = data.pd[rows].nlargest(int(np.ceil(factor * data.pd[rows].sum()))).index
    return data.assign(y=data.y.mask(rows, data.index.isin(defaults).astype(int)))


def lower_pds(data, rows, factor):
    return more_defaults(data, rows, 1).assign(pd=data.pd.mask(rows, data.pd / factor))


@pytest.mark.parametrize("worsen", [more_defaults, lower_pds])
@pytest.mark.parametrize(("n", "config"), [(400, {}), (4000, {}), (4000, {"calibration": {"correlation": 0.02}})])
def test_a_pd(worsen, n, config):
    data, whole, part = book(n), [], []
    data = more_defaults(data, data.region != "east", 1)
    for factor in (1, 1.15, 1.3, 1.7, 3.5):
        checks = only("calibration_level", "segments")
        results = review(worsen(data, data.region == "east", factor), segments="region", **config, **checks)
        whole.append(result(results, "calibration_level").status)
        part.append(keyed(result(results, "segments"), "segments", "level")["east"]["level_status"])
    assert never_softens(whole) and never_softens(part)
    assert "pass" not in part[2:] and whole[-1] != "pass" and part[-1] in ("warn", "fail")


def lgd_statuses(data, type="lgd"):
    results = review_lgd(data, type, grade="pool", **only("mean_test", "pool_backtest"), **EXACT)
    pools = keyed(result(results, "pool_backtest"), "pools", "pool")
    return result(results, "mean_test").status, pools["P4"]["status"]


def exactly_right(n):
    data = recoveries(n)
    return data.assign(p=data.p * data.groupby("pool").y.transform("sum") / data.groupby("pool").p.transform("sum"))


@pytest.mark.parametrize("n", [150, 2000])
@pytest.mark.parametrize(("column", "power"), [("y", 1), ("p", -1)])
def test_an_lgd(n, column, power):
    data = exactly_right(n)
    factors = [np.where(data.pool == "P4", factor, 1) ** power for factor in (1.0, 1.15, 1.3, 2.5)]
    whole, part = map(
        list, zip(*(lgd_statuses(data.assign(**{column: data[column] * k})) for k in factors), strict=True)
    )
    assert never_softens(whole) and never_softens(part)
    assert "pass" not in part[2:] and part[-1] in ("warn", "fail")


@pytest.mark.parametrize("short", [1.15, 1.4])
def test_one_more_large_amount_can_swamp_the_test_but_gives_no_pass(short):
    data = exactly_right(1000)
    data = data.assign(y=data.y * data.ead * short, p=data.p * data.ead)
    assert lgd_statuses(data, "amount")[0] in ("warn", "fail")
    for share in (0.03, 0.1, 0.3, 3):
        large = data[data.pool == "P4"].head(1).assign(y=share * data.y.sum())
        whole, part = lgd_statuses(pd.concat([data, large]), "amount")
        assert "pass" not in (whole, part)
        assert short < 1.25 or whole in ("warn", "fail")


def followed(monthly, n=6000, channel="branch"):
    """Loans that are all followed for three years, with so many defaults in each month of each year."""
    months = np.repeat(np.arange(1, 37), np.repeat(monthly, 12))
    status = np.repeat(["default", "open"], [len(months), n - len(months)])
    return pd.DataFrame({"months": np.r_[months, [36] * (n - len(months))], "status": status, "channel": channel})


def over_time(check, data, horizons, monthly_pd, **config):
    data = data.assign(**{f"pd_{horizon}": horizon * monthly_pd for horizon in horizons})
    score = {"horizons": {horizon: f"pd_{horizon}" for horizon in horizons}, "prepayment": "ignored"}
    return result(lifetime(data, score=score, **config, **only(check)), check)


YEARLY, QUARTERLY, MONTHLY = (range(step, 37, step) for step in (12, 3, 1))


def test_a_lifetime_pd():
    books = [followed([monthly] * 3) for monthly in (6, 7, 8, 10)]
    whole = [over_time("lifetime_level", data, YEARLY, 0.001).status for data in books]
    lower = [over_time("lifetime_level", books[0], YEARLY, 0.001 / factor).status for factor in (7 / 6, 8 / 6, 10 / 6)]
    assert whole == ["pass", *lower] == ["pass", "warn", "fail", "fail"]
    others = followed([6] * 3, channel="online")
    parts = [
        over_time("lifetime_segments", pd.concat([data, others]), YEARLY, 0.001, segments="channel") for data in books
    ]
    statuses = [found.tables["segments"][2]["status"] for found in parts]
    assert statuses == ["pass", "inconclusive", "fail", "fail"]


@pytest.mark.parametrize(
    ("monthly", "predicted", "status"),
    [([7, 7, 7], 6.05, "warn"), ([12, 12, 18], 13, "fail"), ([6, 6, 9], 6.5, "warn")],
    ids=["a level that is barely proven", "a bad third year", "and one that is barely proven"],
)
def test_more_horizons_never_soften_a_miss(monthly, predicted, status):
    for horizons in (YEARLY, QUARTERLY, MONTHLY):
        assert over_time("lifetime_level", followed(monthly), horizons, predicted / 6000).status == status


def test_nor_a_segment_s():
    """252 defaults against 205 have a p of 0.0015, which is under 0.01 for two segments and not for twelve rows."""
    data = pd.concat([followed([7] * 3), followed([6] * 3, 6316, "online")])
    for horizons in ([36], YEARLY, QUARTERLY):
        assert over_time("lifetime_segments", data, horizons, 0.00095, segments="channel").status == "warn"
