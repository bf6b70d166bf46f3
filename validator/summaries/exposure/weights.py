"""Tells an amount of money from a weight. As a weight, a balance of 5,000 would count as 5,000 borrowers."""

import re

import numpy as np

from validator.batches.reshape import population_only, weights_of
from validator.batches.rows import Batch
from validator.config.spelling import quoted
from validator.errors import DataError
from validator.summaries.base import Gathering, summary
from validator.text import count

MONEY = (
    r"amount|balance(?!d)|exposure|outstanding|principal|(?<![a-z])(amt|amnt|bal|ead|upb|limit|usd|eur|gbp)(?![a-z])"
)
LARGE = 100  # a mean weight below this is never doubted
MANY_LINES = 500  # few tables of counts have so many lines...
HUGE = 1000  # ...with so large a mean


@summary()
def doubt_about_weights(gathering: Gathering, sample: str) -> str:
    """A sentence where the weights may be money, and empty otherwise. Raises DataError where they plainly are."""
    weight = gathering.config.weight
    if weight is None or gathering.config.is_table_of_counts:
        return ""

    def task(batch: Batch) -> np.ndarray:
        weights = np.r_[weights_of(batch.rows), weights_of(population_only(batch))]
        return np.array([len(weights), weights.sum(), np.count_nonzero(weights % 1)])

    lines, total, fractional = gathering.unscored.run(task, sample)
    if total <= LARGE * lines:
        return ""
    counts_rows = weight.kind == "frequency"
    advice = f"If it is an amount, write `exposure: {weight.column}` instead"
    if re.search(MONEY, re.sub("(?<=[a-z])(?=[A-Z])", " ", weight.column).lower()):
        fix = "If it truly counts rows, rename the column."
    elif counts_rows and fractional > lines / 2:
        fix = "If it weights a sample up to its population, set its kind to sampling."
    elif counts_rows and lines >= MANY_LINES and total >= HUGE * lines:
        counted = f"The weight {weight.column} makes {count(lines)} rows count as {count(total)} observations"
        return f"{counted}. If it is an amount of money, no test here holds: name it under exposure instead."
    else:
        return ""
    raise DataError(
        f"The weight {quoted(weight.column)} looks like money, and would count each unit of it as a borrower. "
        f"{advice}: that adds amounts and weighted rates, and leaves the counts true. {fix}"
    )
