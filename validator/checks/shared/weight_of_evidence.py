"""A feature's bins against the outcome."""

from validator.stats.stability import Divergence, divergence
from validator.summaries.evidence import SampleSummaries


def evidence_of(sample: SampleSummaries, name: str) -> Divergence:
    """Its log ratio is the weight of evidence, and its value the information value."""
    bins = sample.features[name].outcomes
    return divergence(bins.events, bins.others, sample.effective_classes)


def reference_evidence_of(sample: SampleSummaries, reference: SampleSummaries, name: str) -> Divergence:
    """The same for the reference sample, on this sample's bins."""
    bins = sample.features[name].reference
    return divergence(bins.events, bins.others, reference.effective_classes)
