"""How much of the book each finding touches."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from validator.batches.groupings import EVERYONE, Grouping
from validator.config.model import Config
from validator.errors import Undefined
from validator.results import Finding, Subject
from validator.summaries.evidence import Evidence, SampleSummaries
from validator.summaries.exposure.amounts import Exposure, exposure_amounts
from validator.text import money, percent


def exposure_of(config: Config, sample: SampleSummaries) -> Exposure | None:
    if config.exposure:
        with suppress(Undefined):
            return sample[exposure_amounts]
    return None


def total_exposure(config: Config, sample: SampleSummaries) -> float | None:
    exposure = exposure_of(config, sample)
    return float(exposure.whole.exposure) if exposure and math.isfinite(exposure.whole.exposure) else None


def with_exposure(findings: Sequence[Finding], config: Config, evidence: Evidence) -> list[Finding]:
    by_sample = {sample.name: exposure_of(config, sample) for sample in evidence.samples}
    return [_sized(finding, list(filter(None, map(by_sample.get, finding.samples)))) for finding in findings]


def _sized(finding: Finding, books: Sequence[Exposure]) -> Finding:
    """Levels of one column add up. Those of several overlap, so the largest column's amount is a floor."""
    if len({subject.kind for subject in finding.subjects}) > 1:  # cells of segment by period, which have no amounts
        return finding
    dates = max(1, len({snapshot for book in books for snapshot in book.snapshots}))  # samples may be cut by date
    amounts: dict[Grouping, float] = defaultdict(float)
    for subject in dict.fromkeys(finding.subjects):
        grouping, level = _place(subject)
        holding = [book for book in books if level in book.breakdowns.get(grouping, ())]
        parts = [float(book.breakdowns[grouping][level].exposure) * book.dates / dates for book in holding]
        amounts[grouping] += sum(parts) if parts else math.nan
    total = sum(float(book.whole.exposure) * book.dates / dates for book in books)
    if not amounts or not total > 0 or any(map(math.isnan, amounts.values())):
        return finding
    amount = max(amounts.values())
    at_least = "at least " if len(amounts) > 1 else ""
    sentence = f"This affects {at_least}{percent(amount / total)} of exposure: {money(amount)} of {money(total)}."
    return finding.model_copy(
        update={"exposure": amount, "exposure_share": amount / total, "evidence": f"{finding.evidence} {sentence}"}
    )


def _place(subject: Subject) -> tuple[Grouping, str]:
    """One that is no part of the rows, such as a feature, is given a place that no breakdown has."""
    match subject.kind:
        case "segment":
            return Grouping("segment", subject.name), subject.level
        case "period" | "grade":
            return Grouping(subject.kind), subject.name
    return EVERYONE, subject.name
