"""Whether a pass is strong enough to close a finding. Many a pass means only that a miss is not significant."""

from typing import NamedTuple

from validator.results import Basis, Cell, CheckResult, Results
from validator.review.rows import Row, status_of
from validator.text import change, count

LEAST_SHARE = 0.5  # of the observations that raised the finding
AMPLE = 500  # events, which are enough however many raised it. Where none are counted, observations
EXACT_AREAS = ("data", "model")  # whose checks inspect the rows or the model, and estimate nothing


class Reading(NamedTuple):
    """One test of one row of a result."""

    check: CheckResult
    row: Row
    test: str

    @property
    def status(self) -> Cell:
        return status_of(self.row, self.test)

    def figure(self, name: str) -> float | None:
        cell = self.row.get(name)
        return float(cell) if isinstance(cell, int | float) else None


def whole_reading(check: CheckResult) -> Reading:
    """The check's own status and figures, as a row."""
    row: Row = {"status": check.status, "low": check.values.get("low"), "high": check.values.get("high")}
    for ratio, gap in (("ratio", "gap"), ("ratio_limit", "gap_limit")):
        if isinstance(value := check.values.get(ratio), int | float):
            row[gap] = value - 1
    return Reading(check, row, "status")


def observations(reading: Reading, results: Results) -> float:
    """The row's own or, where its table has no such column, the sample's."""
    if "n" in reading.row:
        return reading.figure("n") or 0
    sample = next(sample for sample in results.samples if sample.name == reading.check.sample)
    return sample.observations + (0 if _needs_outcomes(reading, results) else sample.population_only)


def weakness(passed: Reading, basis: Basis, results: Results) -> str:
    """Why the pass does not show the fault to be gone. Empty where it does."""
    gap = passed.figure("gap")
    tolerance = _threshold(passed, "tolerance", results)
    was_overstated = basis.gap is not None and basis.gap < 0
    if was_overstated and gap is not None and tolerance is not None and gap <= -tolerance:
        return f"the gap is still {change(gap)}, beyond the tolerance of {tolerance:.0%}"
    if passed.check.area in EXACT_AREAS or _rules_out(passed, basis, results):
        return ""
    size = observations(passed, results)
    if size >= LEAST_SHARE * basis.observations or _events(passed, results) >= AMPLE:
        return ""
    return f"the pass rests on {count(size)} observations, against {count(basis.observations)} that raised the finding"


def _rules_out(passed: Reading, basis: Basis, results: Results) -> bool:
    """Whether a confidence limit excludes the fault, which then needs no least amount of data."""
    if passed.test == "auc_status" or _threshold(passed, "fall", results) is not None:
        return True  # a loss of discriminatory power passes only on its limit
    gap, upper = passed.figure("gap"), passed.figure("gap_limit")
    if gap is None or upper is None:
        return _interval_passes(passed, results)
    if basis.gap is not None and basis.gap > 0:
        return True  # and so does an understatement
    lower = gap - (upper - gap)
    material = _threshold(passed, "fail_tolerance", results)
    return material is not None and lower > -material


def _interval_passes(passed: Reading, results: Results) -> bool:
    """Whether the whole interval of a figure such as the AUC lies in the band that passes."""
    band = results.thresholds.get(passed.check.id, {}).get("pass") or {}
    low, high = passed.figure("low"), passed.figure("high")
    if not band or low is None or high is None:
        return False
    floors = [band[key] for key in ("at_least", "above") if band.get(key) is not None]
    ceilings = [band[key] for key in ("at_most", "below") if band.get(key) is not None]
    return all(low > floor for floor in floors) and all(high < ceiling for ceiling in ceilings)


def _events(reading: Reading, results: Results) -> float:
    """The row's own, or its share of the sample's. Where the check counts no events, its observations."""
    size = observations(reading, results)
    sample = next(sample for sample in results.samples if sample.name == reading.check.sample)
    if sample.events is None or not _needs_outcomes(reading, results):
        return size
    own = reading.figure("events")
    return size * sample.events / sample.observations if own is None else own


def _needs_outcomes(reading: Reading, results: Results) -> bool:
    return any(method.id == reading.check.id and "outcomes" in method.needs for method in results.methods)


def _threshold(reading: Reading, name: str, results: Results) -> float | None:
    return results.thresholds.get(reading.check.id, {}).get(name)
