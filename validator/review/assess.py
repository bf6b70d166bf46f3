"""From a job and an engine to the results."""

import base64
import mimetypes

from threadpoolctl import threadpool_limits

from validator.checks import catalogue
from validator.checks.base import in_words
from validator.config.model import Job
from validator.config.public import public
from validator.data.evidence import Sample
from validator.data.gather import gather
from validator.engines.passes import Engine
from validator.results import Branding, Method, ModelRecord, Narrative, Results, SampleRecord, Signatory
from validator.review import conclusions, scope
from validator.review.findings import findings
from validator.review.run import identify
from validator.review.runner import run_checks

SIGNATORIES = [Signatory(role=role) for role in ("Validator", "Head of model validation", "Model owner")]


def assess(job: Job, engine: Engine) -> Results:
    config, review = job.config, job.config.review
    inputs, resolved = engine.load(), public(job)
    run = identify(resolved, inputs, engine.name)
    with threadpool_limits(1, "blas"):  # the passes have their own threads, and sums must not depend on the core count
        evidence = gather(config, engine)
        engine.progress("Running the checks")
        outcomes, omissions = run_checks(job, evidence)
    verdict, found = conclusions.verdict(outcomes), findings(outcomes, review.findings)
    judged = [sample for sample in evidence.samples if evidence.decides(sample)]
    records = list(map(_record, judged))
    name = config.model.name or config.model.id
    ran = {outcome.record.id for outcome in outcomes}
    signatories = [Signatory(**signatory.model_dump()) for signatory in review.sign_off]
    return Results(
        verdict=verdict,
        computed_verdict=conclusions.verdict(outcomes, overridden=False),
        outcome=conclusions.outcome(verdict, records),
        conclusion=conclusions.conclusion(name or "The model", records, outcomes, found, config.words),
        model=ModelRecord(**config.model.model_dump() | {"name": name or _unnamed(job)}),
        period=review.period or scope.period(judged),
        prepared_by=review.prepared_by,
        signatories=signatories or SIGNATORIES,
        signed_off=bool(signatories) and all(signatory.name and signatory.date for signatory in signatories),
        run=run,
        samples=list(map(_record, evidence.samples)),
        inputs=inputs,
        scope=list(scope.scope(config, evidence)),
        omissions=[*omissions, *scope.unused(config, outcomes, found)],
        limitations=list(scope.limitations(config, evidence, outcomes)),
        areas=conclusions.areas(outcomes, found),
        findings=found,
        checks=[outcome.record for outcome in outcomes],
        methods=[
            Method(
                id=c.id,
                title=c.title,
                method=in_words(c.method, config.words),
                rule=c.rule_text(job.thresholds[c.id], config.words, job.strict),
            )
            for c in catalogue().values()
            if c.id in ran
        ],
        policy=resolved["policy"],
        thresholds=job.thresholds,
        skipped=list(config.skip),
        narrative=Narrative(**review.model_dump(include=set(Narrative.model_fields))),
        branding=_branding(job),
        config=resolved,
    )


def _unnamed(job: Job) -> str:
    target = job.config.target.column or job.config.target.events
    return f"Score “{job.config.score.column}”" if job.config.score else f"Logistic model of “{target}”"


def _record(sample: Sample) -> SampleRecord:
    events, observations = (sample.events, sample.n) if sample.drawn is None else sample.drawn.tolist()
    return SampleRecord(
        name=sample.name,
        role="development" if sample.development else "validation",
        rows_read=sample.rows_read,
        rows_used=sample.rows_used,
        observations=observations,
        events=events,
        period=scope.period([sample]),
    )


def _branding(job: Job) -> Branding:
    look, logo = job.config.report, ""
    if look.logo:
        content = base64.b64encode((job.folder / look.logo).read_bytes()).decode()
        logo = f"data:{mimetypes.guess_type(look.logo)[0]};base64,{content}"
    return Branding(logo=logo, colour=look.colour, classification=look.classification, page_size=look.page_size)
