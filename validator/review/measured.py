"""What a review measures: which rows, which outcome, and against which baseline.

A pass on other rows or another outcome says nothing of a fault. The data's file, its dates and the score's column are
no part of this, as a later period and a mended model must be able to close a finding.
"""

import calendar
import re
from collections.abc import Mapping
from typing import Any

from validator.config.target import Target
from validator.results import CheckResult, Results, ThresholdChange

UNSET = "not set"
MONTHS = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
YEAR_AND_AFTER = r"(?<!\d)(19|20)\d\d((0[1-9]|1[0-2])(\d\d)?)?(?!\d)([-/. :t]\d\d?)*"  # 2025, 202503, 2025-03-31
PART_OF_YEAR = rf"(?<![a-z])(q[1-4]|h[12]|fy\d+|{MONTHS})(?![a-z])"
DATE = re.compile(f"{YEAR_AND_AFTER}|{PART_OF_YEAR}", re.IGNORECASE)
PERIOD_COLUMN = re.compile(r"(.*[\W_])?(date|month|quarter|year|period|vintage)", re.IGNORECASE)


def measured(sample: str, results: Results) -> dict[str, str]:
    """In words, by keys such as "target.column" and "where"."""
    config = results.config
    target = Target.model_construct(**config.get("target", {}))  # with the defaults of any keys that an old pack lacks
    score = config.get("score", {})
    parts = {f"target.{key}": value for key, value in target if key != "as_of"}
    parts["score.missing"] = score.get("missing")
    parts["score.prepayment"] = score.get("prepayment")
    parts["score.best_estimate"] = "given" if score.get("best_estimate") else None
    parts["weight"] = config.get("weight")
    parts["exclusions"] = config.get("exclusions")
    parts["baseline"] = _baseline(results)
    if sample in config.get("samples", {}):
        parts["where"] = _undated_filters(sample, config)
    return {key: _in_words(value) for key, value in parts.items()}


def changed_measures(before: Mapping[str, str], check: CheckResult, results: Results) -> list[ThresholdChange]:
    """Of those that bear on this check."""
    needs = {need for method in results.methods if method.id == check.id for need in method.needs}
    now = measured(check.sample, results)
    return [
        ThresholdChange(key=key, before=before[key], after=now[key])
        for key in before
        if key in now and before[key] != now[key] and _bears_on(key, check.area, needs)
    ]


def _bears_on(key: str, area: str, needs: set[str]) -> bool:
    if key == "baseline":
        return bool(needs & {"baseline", "development"})
    if area == "data":  # such a fault is often mended by saying how a column is to be read
        return key in ("where", "exclusions")
    return "outcomes" in needs or not key.startswith("target.")


def _baseline(results: Results) -> dict[str, Any]:
    """The development sample or, lacking one, the first beside a monitored one. With its dates, as it must not move."""
    samples = [sample for sample in results.samples if sample.role == "development"]
    if not samples and any(sample.role == "monitoring" for sample in results.samples[1:]):
        samples = results.samples
    if not samples:
        return {}
    given = results.config.get("samples", {}).get(samples[0].name, {})
    dataset = given.get("dataset", {})
    source = [dataset[key] for key in ("path", "sheet", "table", "sql") if key in dataset]
    return {**given.get("where", {}), "data set": source, "dates": samples[0].period}


def _undated_filters(sample: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """Its `where`, less all that only chooses a period: `oot_2025` and `oot_2026` are both `oot`."""
    filters: dict[str, Any] = {}
    for column, asked in config["samples"][sample].get("where", {}).items():
        if column == config.get("date", {}).get("column") or PERIOD_COLUMN.fullmatch(column):
            continue
        if isinstance(asked, Mapping):  # a range
            filters[column] = {end: _undated(value) for end, value in asked.items()}
        else:
            filters[column] = list(set(map(_undated, asked)))
    return filters


def _undated(value: str) -> str:
    rest, dates = DATE.subn("", value)
    return rest.strip(" _-/.") if dates else value


def _in_words(value: Any) -> str:
    """Whatever order the config has them in, and without the parts that are empty."""
    if isinstance(value, Mapping):
        inner = {key: _in_words(value[key]) for key in sorted(value)}
        parts = [f"{key}: {words}" for key, words in inner.items() if words != UNSET]
        return f"({'; '.join(parts)})" if parts else UNSET
    if isinstance(value, list):
        return ", ".join(sorted(str(item) for item in value if item != "")) or UNSET
    return UNSET if value in (None, "") else str(value)
