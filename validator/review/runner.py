"""Runs every check on every sample that it applies to. One that crashes spoils only its own result."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from validator.checks import catalogue
from validator.checks.base import Case, Check, Concern, NotNeeded, Result, in_words
from validator.checks.causes import Cause, own_cause
from validator.checks.needs import NEEDS, regression_decides
from validator.checks.rule import broken, is_judged
from validator.checks.tables import Listing, plain
from validator.config.model import Config, Job
from validator.config.review import OverrideEntry
from validator.errors import Undefined
from validator.outcomes.lifetime import horizons_in_words
from validator.results import CheckResult, Exhibit, Method, Omission, Status, Subject
from validator.review.gate import through_gate
from validator.review.history import flat_settings
from validator.review.overrides import apply_overrides
from validator.summaries.evidence import Evidence, SampleSummaries
from validator.text import listing, named, sentence, without_folders
from validator.threads import threaded

Reasons = dict[str, dict[str, str]]  # for each reason why checks did not run, their titles by their ids
REFIT_RULE = "No verdict, as the refitted regression is not the model in use. The setting regression has it judged."
OF_NO_HORIZON = ("grade_concentration", "grade_migration")


@dataclass(frozen=True)
class Assessment:
    """One check on one sample: its record, and what the review draws on beyond that."""

    record: CheckResult
    method: Method
    brief: str
    limitation: str
    concerns: Sequence[Concern]
    overrides: Sequence[OverrideEntry]  # the config's entries that took effect

    @property
    def status(self) -> Status:
        """As it stands after any override."""
        return self.record.override.status if self.record.override else self.record.status


def needs_finding(status: Status) -> bool:
    return broken(status) or status == "error"


def several_samples(assessments: Sequence[Assessment]) -> bool:
    """Whether the first check ran on more than one sample, so that a sentence must say which it means."""
    records = [assessment.record for assessment in assessments]
    return len({record.sample for record in records if record.id == records[0].id}) > 1


def select_checks(config: Config) -> tuple[list[Check], Reasons]:
    """The checks to run, in the document's order, and those left out. One for another kind of outcome is neither."""
    selected: list[Check] = []
    left_out: Reasons = {}
    has_outcomes = any(map(config.reads_outcomes, config.samples))
    for check in (check.worded(config) for check in catalogue().values()):
        if not check.serves(config.model.type) or (check.outcomes and not has_outcomes):
            continue
        if any(not (NEEDS[need].lack or NEEDS[need].met(config)) for need in check.needs):
            continue
        subject, reason = _why_left_out(check, config)
        if reason:
            left_out.setdefault(reason, {})[check.id] = subject
        else:
            selected.append(check)
    return selected, left_out


def _why_left_out(check: Check, config: Config) -> tuple[str, str]:
    """What to call it under "Not tested", and the reason: none for a check that is to run."""
    if check.id in config.skip:
        given = config.skip[check.id]
        return check.title, f"switched off in the config: {given}" if given else "switched off in the config"
    for need in check.needs:
        if not NEEDS[need].met(config):
            return in_words(NEEDS[need].subject, config) or check.title, in_words(NEEDS[need].lack, config)
    return check.title, ""


def run_checks(checks: Sequence[Check], job: Job, evidence: Evidence) -> tuple[list[Assessment], Reasons]:
    """The assessments in the checks' order, and the checks that had nothing to add."""
    cases = [
        (check, Case(check.id, sample, evidence, job, check.never_fails))
        for check in checks
        for sample in _samples(check, evidence)
    ]
    answers = threaded(lambda pair: _run(*pair), cases, len(cases))
    assessments = []
    passed_over: dict[tuple[str, str, str], list[str]] = {}  # by reason and check, the samples
    for (check, case), answer in zip(cases, answers, strict=True):
        if isinstance(answer, NotNeeded):
            passed_over.setdefault((str(answer), check.id, check.title), []).append(named(case.sample.name))
        else:
            assessments.append(answer)
    runs = Counter(check.title for check, _ in cases)
    not_needed: Reasons = {}
    for (reason, check_id, title), samples in passed_over.items():
        where = f" ({listing(samples)})" if len(samples) < runs[title] else ""
        not_needed.setdefault(reason, {})[check_id] = title + where
    return assessments, not_needed


def omissions(reasons: Reasons, minor: bool = False) -> list[Omission]:
    extras = {need.lack for need in NEEDS.values() if need.extra}
    return [
        Omission(
            what="; ".join(dict.fromkeys(titles.values())),
            reason=sentence(reason),
            checks=list(titles),
            minor=minor or reason in extras,
        )
        for reason, titles in reasons.items()
    ]


def _samples(check: Check, evidence: Evidence) -> list[SampleSummaries]:
    samples = [evidence.reference] if check.scope == "reference" else evidence.samples
    served = [sample for sample in samples if sample.has_outcomes or not check.outcomes]
    return [sample for sample in served if check.scope != "deciding" or sample.decides]


def _run(check: Check, case: Case) -> Assessment | NotNeeded:
    rule = ""
    try:
        rule = check.rule_text(case)
        return _assessment(check, case, rule, through_gate(check, case, partial(_result, check)))
    except NotNeeded as reason:
        return reason
    except Exception as error:
        logging.getLogger("validator").debug("The check %s crashed on %s", check.id, case.sample.name, exc_info=error)
        return _assessment(check, case, rule, _crashed(check, case, error))


def _result(check: Check, case: Case) -> Result:
    try:
        return check.run(case)
    except Undefined as undefined:
        reason = case.in_words(str(undefined))
        return Result("not_assessed", sentence(reason), brief=reason)


def _for_information(check: Check, result: Result) -> Result:
    """The same figures with no verdict on them, and no word on the summary page."""

    def unjudged(table: Listing) -> Listing:
        columns = [column for column in table.layout.columns if column.key != "status"]
        rows = [row | {"status": "info"} if "status" in row else row for row in table.rows]
        return Listing(table.layout.model_copy(update={"columns": columns}), rows)

    judged = is_judged(result.status)
    return replace(
        result,
        status="info" if judged else result.status,
        brief="a refit, for information only" if check.area == "diagnostics" and judged else "",
        appendix=True,
        figure=result.figure and result.figure.model_copy(update={"threshold": ""}),
        tables=[unjudged(table) for table in result.tables],
    )


def _at_shortest_horizon(check: Check, case: Case, result: Result) -> Result:
    """A plain PD's check, run on a lifetime PD, says when. Segments and periods have fuller checks of their own."""
    if result.status in ("not_assessed", "error"):
        return result
    when = horizons_in_words(case.config, case.config.horizons[:1])

    def titled(exhibit: Exhibit) -> Exhibit:
        appendix = exhibit.appendix or check.area == "segments"
        return exhibit.model_copy(update={"title": f"{exhibit.title}, at {when}", "appendix": appendix})

    return replace(
        result,
        notes=[f"These figures are at {when}, with weights for any rows censored before then.", *result.notes],
        charts=[titled(chart) for chart in result.charts],
        tables=[Listing(titled(table.layout), table.rows) for table in result.tables],
        concerns=[
            replace(one, evidence=f"{one.evidence or result.summary} That is at {when}.") for one in result.concerns
        ],
    )


def _crashed(check: Check, case: Case, error: Exception) -> Result:
    concern = Concern(
        Cause.CRASH,
        f"The check “{check.title}” could not be run",
        "Report the fault to whoever maintains the check, and treat what it covers as untested.",
        where=check.id,
        subjects=[Subject(kind="check", name=check.id)],
    )
    summary = f"The check crashed on {named(case.sample.name)}: {type(error).__name__}: {without_folders(str(error))}"
    return Result("error", summary, brief=f"the check {check.id} crashed", concerns=[concern])


def _assessment(check: Check, case: Case, rule: str, result: Result) -> Assessment:
    if "regression" in check.needs and not regression_decides(case.config) and result.status != "error":
        rule, result = REFIT_RULE, _for_information(check, result)
    if case.config.horizons and {"binary", "lifetime"} <= set(check.outcomes) and check.id not in OF_NO_HORIZON:
        result = _at_shortest_horizon(check, case, result)
    settings = flat_settings(check.settings(case.job))
    needs = [*check.needs, "outcomes"] if check.outcomes else list(check.needs)
    text = check.method_text(case)
    method = Method(id=check.id, title=check.title, method=text, rule=rule, settings=settings, needs=needs)
    after = apply_overrides(case.config.review.overrides, _record(check, case, result), _concerns(check, result))
    return Assessment(after.record, method, result.brief, result.limitation, after.concerns, after.entries)


def _record(check: Check, case: Case, result: Result) -> CheckResult:
    decides = check.scope == "reference" or case.sample.decides
    has_figure = result.figure is not None and plain(result.figure.value) is not None
    return CheckResult(
        id=check.id,
        sample=case.sample.name,
        status=result.status,
        summary=result.summary,
        title=check.title,
        area=check.area,
        decides=decides,
        decided_by=getattr(result.status, "clause", ""),
        figure=result.figure if has_figure else None,
        values={name: plain(value) for name, value in result.values.items()},
        tables={table.layout.name: table.rows for table in result.tables},
        layouts=[table.layout for table in result.tables if table.rows],
        charts=list(result.charts),
        appendix=result.appendix,
        notes=[note for note in result.notes if note],
    )


def _concerns(check: Check, result: Result) -> Sequence[Concern]:
    """A check that breaks its rule and names no concern is given one, under its own id."""
    if not needs_finding(result.status):
        return [concern for concern in result.concerns if concern.status == result.status == "inconclusive"]
    if result.concerns:
        return result.concerns
    return [
        Concern(
            own_cause(check.id), f"{check.title} breaches its threshold", "Find the cause, and correct or justify it."
        )
    ]
