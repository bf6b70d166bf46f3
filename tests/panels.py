"""A synthetic monthly panel, and its cohort worked out by a plain loop."""

import numpy as np
import pandas as pd

PANEL = {"id": "id", "date": "month"}
SCALE = list("ABC")


def target(**settings):
    return {"in_default": "down", "closed": "closed", "window": 12, "snapshots": "month"} | settings


def dated(rows, columns):
    """Month 0 is January 2022."""
    data = pd.DataFrame(rows, columns=columns)
    return data.assign(month=[f"{2022 + m // 12}-{m % 12 + 1:02d}" for m in data.m])


def panel(accounts=300, seed=1, months=40, vanishing=0.0):
    """With late entries, cures, write-offs, closures and gaps, in no order. Defaulted accounts have no score."""
    rng, rows = np.random.default_rng(seed), []
    for account in range(accounts):
        grade, down, region = rng.integers(3), False, rng.choice(["north", "south"])
        for m in range(rng.integers(12), months):
            down = rng.random() < (0.7 if down else [0.003, 0.01, 0.03][grade])
            closed = rng.random() < (0.1 if down else 0.01)
            grade = rng.integers(3) if rng.random() < 0.03 else grade
            rating, score = ("D", None) if down else (SCALE[grade], [0.04, 0.11, 0.28][grade] + account / 1e5)
            if closed or m == months - 1 or rng.random() > 0.03:
                rows.append((f"A{account:04d}", m, int(down), int(closed), rating, score, region, 100.0 + account))
            if closed or rng.random() < vanishing:
                break
    data = dated(rows, ["id", "m", "down", "closed", "grade", "pd", "region", "balance"])
    return data.sample(frac=1, random_state=seed, ignore_index=True)


def cohort_by_loop(data, window=12, every=1, last=None):
    """A row for each observation, with where it ended."""
    last = data.m.max() if last is None else last
    found = []
    for _, account in data.groupby("id"):
        by_month = {row.m: row for row in account.itertuples(index=False)}
        for m, row in by_month.items():
            if (m + 1) % every or row.down or row.closed or m + window > last:
                continue
            later = [by_month[k] for k in range(m + 1, m + window + 1) if k in by_month]
            if any(other.down for other in later):
                end = "default"
            elif any(other.closed for other in later):
                end = "closed"
            elif max(by_month) < m + window:
                end = "vanished"
            else:
                end = by_month[m + window].grade if m + window in by_month else "unrated"
            found.append(row._asdict() | {"end": end, "y": int(end == "default")})
    return pd.DataFrame(found)
