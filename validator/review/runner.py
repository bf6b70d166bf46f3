"""Runs every check on every sample that it applies to. One that crashes spoils only its own result."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.checks import catalogue
from validator.checks.base import Case, Check, Concern, NotNeeded, Result, in_words
from validator.checks.causes import Cause
from validator.checks.level import broken
from validator.checks.needs import NEEDS
from validator.checks.tables import plain
from validator.config.model import Job
from validator.data.evidence import Evidence, Sample
from validator.errors import Undefined
from validator.results import CheckResult, Omission, Override, Status
from validator.text import sentence, without_folders
from validator.threads import threaded


@dataclass(frozen=True)
class Outcome:
    record: CheckResult
    brief: str
    limitation: str
    concerns: Sequence[Concern]

    @property
    def status(self) -> Status:
        """As it stands after any override."""
        return self.record.override.status if self.record.override else self.record.status


def several_samples(outcomes: Sequence[Outcome]) -> bool:
    """Whether the first check ran on more than one sample, so that a sentence must say which it means."""
    return len({o.record.sample for o in outcomes if o.record.id == outcomes[0].record.id}) > 1


def run_checks(job: Job, evidence: Evidence) -> tuple[list[Outcome], list[Omission]]:
    """The outcomes in the document's order, and the checks that did not run."""
    skipped: dict[str, list[str]] = {}  # reason: titles
    cases = []
    for check in catalogue().values():
        lacks = [NEEDS[need].lack for need in check.needs if not NEEDS[need].met(job.config)]
        if check.id in job.config.skip:
            lacks = [": ".join(filter(None, ["switched off in the config", job.config.skip[check.id]]))]
        if lacks:
            skipped.setdefault(lacks[0], []).append(check.title)
        else:
            cases += [(check, Case(check.id, sample, evidence, job)) for sample in _samples(check, evidence)]
    outcomes = []
    for (check, case), outcome in zip(cases, threaded(lambda pair: _run(*pair), cases, len(cases)), strict=True):
        if isinstance(outcome, NotNeeded):
            named = f" ({case.sample.name})" if sum(other is check for other, _ in cases) > 1 else ""
            skipped.setdefault(str(outcome), []).append(check.title + named)
        else:
            outcomes.append(outcome)
    return outcomes, [Omission(what="; ".join(titles), reason=sentence(why)) for why, titles in skipped.items()]


def _samples(check: Check, evidence: Evidence) -> list[Sample]:
    if check.scope == "reference":
        return [evidence.reference]
    return [sample for sample in evidence.samples if check.scope == "every" or evidence.decides(sample)]


def _run(check: Check, case: Case) -> Outcome | NotNeeded:
    try:
        return _outcome(check, case, check.run(case))
    except NotNeeded as reason:
        return reason
    except Undefined as undefined:
        why = in_words(str(undefined), case.words)
        return _outcome(check, case, Result("not_assessed", sentence(why), brief=why))
    except Exception as error:
        summary = f"The check crashed on {case.sample.name}: {type(error).__name__}: {without_folders(str(error))}"
        action = "Report the fault to whoever maintains the check, and treat what it covers as untested."
        concern = Concern(Cause.CRASH, f"The check “{check.title}” could not be run", action, where=check.id)
        return _outcome(
            check, case, Result("error", summary, brief=f"the check {check.id} crashed", concerns=[concern])
        )


def _outcome(check: Check, case: Case, result: Result) -> Outcome:
    decides = check.scope == "reference" or case.evidence.decides(case.sample)
    overrides = [
        Override(status=override.status, reason=override.reason, approver=override.approver)
        for override in case.config.review.overrides
        if override.check == check.id
        and override.sample in (case.sample.name, None)
        and decides
        and override.status != result.status
    ]
    judged = result.status == "pass" or broken(result.status)  # what was never assessed cannot be declared passed
    record = CheckResult(
        id=check.id,
        sample=case.sample.name,
        status=result.status,
        summary=result.summary,
        title=check.title,
        area=check.area,
        decides=decides,
        figure=result.figure if result.figure and plain(result.figure.value) is not None else None,
        values={name: plain(value) for name, value in result.values.items()},
        tables={table.layout.name: table.rows for table in result.tables},
        layouts=[table.layout for table in result.tables if table.rows],
        charts=list(result.charts),
        notes=[note for note in result.notes if note],
        override=overrides[-1] if overrides and judged else None,
    )
    concerns: Sequence[Concern] = ()
    if broken(result.status) or result.status == "error":
        default = Concern(
            check.id.upper().replace("_", "-"),
            f"{check.title} breaks its rule",
            "Find the cause, and mend or justify it.",
        )
        concerns = result.concerns or [default]
    return Outcome(record, result.brief, result.limitation, concerns)
