"""A feature's bins against the outcome."""

from validator.stats.stability import Divergence, divergence
from validator.summaries.evidence import SampleSummaries
from validator.summaries.features import BinnedFeature


def evidence_of(sample: SampleSummaries, name: str) -> Divergence:
    """Its log ratio is the weight of evidence, and its value the information value."""
    feature = sample.features[name]
    bins = (feature.unjoined or feature).outcomes
    return _as_published(divergence(bins.events, bins.others, sample.effective_classes), feature)


def reference_evidence_of(sample: SampleSummaries, reference: SampleSummaries, name: str) -> Divergence:
    """The same for the reference sample, on this sample's bins."""
    feature = sample.features[name]
    bins = (feature.unjoined or feature).reference
    return _as_published(divergence(bins.events, bins.others, reference.effective_classes), feature)


def _as_published(evidence: Divergence, feature: BinnedFeature) -> Divergence:
    return evidence.regrouped(feature.places, len(feature.labels)) if feature.unjoined else evidence
