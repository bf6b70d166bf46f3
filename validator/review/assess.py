"""From a job and an engine to the computed results, which `complete` then finishes."""

from collections.abc import Sequence
from typing import Any, Literal

from validator.checks import Check
from validator.config.load import public
from validator.config.model import Config, Job
from validator.engines.labels import LabelEngine
from validator.engines.passes import StoringEngine
from validator.labels import without_marks
from validator.results import ModelRecord, Narrative, Results, SampleRecord
from validator.review import conclusions, scope
from validator.review.exposure import total_exposure, with_exposure
from validator.review.findings import findings_of
from validator.review.remedies import with_remedies
from validator.review.run import branding, identify
from validator.review.runner import omissions, run_checks, select_checks
from validator.summaries.base import Summary
from validator.summaries.cycle import cycle_summaries
from validator.summaries.evidence import SampleSummaries, gather_evidence
from validator.summaries.exposure.amounts import exposure_amounts
from validator.summaries.exposure.weights import doubt_about_weights
from validator.summaries.scores import score_tally
from validator.text import capital, named
from validator.threads import one_blas_thread


def assess(job: Job, stored: StoringEngine) -> Results:
    config = job.config
    review = config.review
    engine = LabelEngine(stored, config)
    inputs = engine.load()
    resolved = public(job)
    inputs = [*inputs, *(model.opened.record for model in (config.model, *config.challenger) if model.opened)]
    run = identify(resolved, inputs, engine.name)
    checks, left_out = select_checks(config)
    with one_blas_thread():  # the passes have their own threads, and sums must not depend on the core count
        evidence = gather_evidence(config, engine, _with_outcomes(job, checks), _of_population(config, checks))
        engine.progress("Running the checks")
        assessments, not_needed = run_checks(checks, job, evidence)
    verdict = conclusions.verdict(assessments)
    findings = findings_of(assessments, review.findings)
    deciding = [sample for sample in evidence.samples if sample.decides]
    records = [_record(config, sample) for sample in deciding]
    name = config.model.name or config.model.id
    results = Results(
        verdict=verdict,
        computed_verdict=conclusions.verdict(assessments, overridden=False),
        outcome=conclusions.outcome(assessments, findings, records),
        conclusion=conclusions.conclusion(name or "The model", records, assessments, config),
        model=ModelRecord.model_validate(
            config.model.model_dump(include=set(ModelRecord.model_fields)) | {"name": name or _unnamed(job)}
        ),
        period=review.period or scope.period(deciding),
        prepared_by=review.prepared_by,
        run=run,
        samples=[_record(config, sample) for sample in evidence.samples],
        inputs=inputs,
        scope=list(scope.scope(config, evidence)),
        omissions=[
            *scope.without_outcomes(config, evidence),
            *omissions(left_out),
            *omissions(not_needed, minor=True),
            *scope.unused(config, assessments),
        ],
        limitations=list(scope.limitations(config, evidence, assessments)),
        areas=conclusions.areas(assessments, findings, records),
        findings=with_remedies(with_exposure(findings, config, evidence), [one.record for one in assessments]),
        checks=[assessment.record for assessment in assessments],
        methods=list({one.record.id: one.method for one in assessments}.values()),
        policy=resolved["policy"],
        thresholds=job.thresholds,
        skipped=list(config.skip),
        narrative=Narrative(),
        branding=branding(job),
        config=resolved,
    )
    return without_marks(results, keep_places=bool(config.labels))


def _with_outcomes(job: Job, checks: Sequence[Check]) -> list[Summary]:
    """The summaries of the rows that have an outcome. A sample's own record reads the tally."""
    of_checks = [summary for check in checks if check.outcomes for summary in check.summaries]
    return [score_tally, *cycle_summaries(job), *of_checks]


def _of_population(config: Config, checks: Sequence[Check]) -> list[Summary]:
    """The summaries that need no outcome."""
    of_checks = [summary for check in checks if not check.outcomes for summary in check.summaries]
    return [doubt_about_weights, *of_checks, *([exposure_amounts] if config.exposure else [])]


def _unnamed(job: Job) -> str:
    score, target = job.config.score, job.config.target
    if score and not score.column:
        return capital(job.config.model.opened.record.format)
    if score:
        return f"Score “{named(score.column)}”"
    assert target is not None
    return f"Logistic model of “{named(str(target.column or target.events or target.in_default))}”"


def _role(config: Config, sample: SampleSummaries) -> Literal["development", "validation", "monitoring"]:
    if sample.development:
        return "development"
    return "validation" if config.reads_outcomes(sample.name) else "monitoring"


def _record(config: Config, sample: SampleSummaries) -> SampleRecord:
    observed = sample.totals.counts if sample.totals.drawn is None else sample.totals.drawn
    has_means = sample.n and not sample.has_events and not sample.withholds_amounts
    means: Any = sample.tally.bands() if has_means else None
    return SampleRecord(
        name=sample.name,
        role=_role(config, sample),
        rows_read=sample.rows_read,
        rows_used=sample.rows_used,
        observations=float(observed.n),
        events=float(observed.events) if sample.has_events else None,
        mean_actual=means and means.mean_actual.item(),
        mean_predicted=means and means.mean_predicted.item(),
        population_only=sample.totals.population_only,
        exposure=total_exposure(config, sample),
        period=scope.period([sample]),
        observed_period=scope.span(sample.totals.observed_periods),
    )
