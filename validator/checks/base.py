"""What a check declares, what it is given and what it returns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from validator.checks.needs import NEEDS
from validator.checks.rule import Rule
from validator.checks.tables import Listing
from validator.config.model import Config, Job
from validator.config.target import Words
from validator.config.thresholds import Limit, Rules
from validator.errors import Undefined
from validator.model_types import TYPES, ModelType
from validator.models.regression import Refit
from validator.results import AREAS, Chart, Figure, Status, Subject
from validator.summaries.base import Summary
from validator.summaries.evidence import USUAL, Evidence, SampleSummaries
from validator.summaries.regression import fitted_regression
from validator.text import article, named, plural, sentences

T = TypeVar("T")
Scope = Literal["every", "deciding", "reference"]  # every sample; those that decide; the one fitted on
TYPE_WORDS = (
    "grade",
    "risk",
    "observed",
    "predicted",
    "counted",
    "rarer",
    "level_test",
    "remedy",
    "ranking",
    "error",
    "paired_test",
)
EVERY_OUTCOME = ("binary", "continuous", "lifetime")
NO_OUTCOME: Sequence[str] = ()  # as a check's `outcomes`: it needs none, and so serves every kind and every sample


class NotNeeded(Exception):
    """The check has nothing to add for this data. It is listed under scope, with this reason."""


@dataclass(frozen=True)
class Concern:
    """A reason for a finding. Concerns with the same cause and place become one finding.

    >>> concern = Concern("HOUSE-RATE", "The default rate is over the bank's limit", "Review the lending policy.")
    >>> Result("warn", "The rate is 5.7%.", concerns=[concern]).concerns[0].cause
    'HOUSE-RATE'
    """

    cause: str
    title: str
    action: str
    where: str = ""  # the place, whose hash is part of the finding's identifier
    evidence: str = ""  # default: the result's summary
    status: Status | None = None  # default: the result's
    follows: Sequence[str] = ()  # causes that account for this one here, beyond those in the table of causes
    leads: bool = True  # whether this one can account for others
    minor: bool = False  # as a warning, of low severity
    subjects: Sequence[Subject] = ()  # the rows of its check's tables that it is about
    hint: str = ""  # the setting that may mend it, for whoever wrote the config
    nested: bool = False  # its rows are among those of the causes that it follows, which then need not lead
    understated: bool | None = None  # which way a miss of level goes
    remarks: Sequence[str] = ()  # sentences that its finding must carry, however many concerns it has


@dataclass(frozen=True)
class Result:
    """What a check returns. Its `values` and `tables` reach results.json and the workbook.

    >>> Result("pass", "The rate is 5.7%.", values={"rate": 0.057}).values
    {'rate': 0.057}
    """

    status: Status
    summary: str  # a sentence or two, with this run's figures
    brief: str = ""  # a short clause for the summary page
    figure: Figure | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Listing] = ()
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()  # empty ones are dropped
    limitation: str = ""
    concerns: Sequence[Concern] = ()  # heeded when the status is warn or fail, or is the concern's own
    appendix: bool = False  # background, which the document keeps out of its body unless it breaks a rule


@dataclass(frozen=True)
class Case:
    """One check on one sample. A check is given it, here for 9,000 loans.

    >>> case.events(case.sample.events)
    '510 defaults'
    >>> case.judge(passed=case.sample.auc.value > 0.9)
    'warn'
    """

    check: str
    sample: SampleSummaries
    evidence: Evidence
    job: Job
    never_fails: bool = False  # as its check declares

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def words(self) -> Words:
        return self.job.config.words

    @property
    def type(self) -> ModelType:
        return self.job.config.model_type

    def in_words(self, text: str) -> str:
        return in_words(text, self.config)

    @property
    def limits(self) -> dict[str, Any]:
        return self.limits_of(self.check)

    def limits_of(self, check: str) -> dict[str, Any]:
        return with_bands(self.job.thresholds[check])

    @property
    def development(self) -> SampleSummaries:
        if self.evidence.development is None:
            raise Undefined("there is no development sample")
        return self.evidence.development

    def in_development(self, measure: Callable[[SampleSummaries], T]) -> T:
        """A measure of the development sample, which takes the blame if it is undefined."""
        try:
            return measure(self.development)
        except Undefined as reason:
            raise Undefined(f"in {named(self.development.name)}, {reason}") from None

    @property
    def refit(self) -> Refit:
        """The regression. Raises Undefined where it gave no sound fit."""
        return self.sample[fitted_regression]

    @property
    def model(self) -> str:
        """What to call the regression: with a score given, it is not the model under review."""
        return "refit" if self.config.score else "fitted model"

    @property
    def own_fit(self) -> bool:
        """Whether the score is a regression fitted to these very rows, whose level and slope are then exact."""
        return self.config.score is None and self.sample.development

    def judge(self, passed: object, failed: object = False) -> Status:
        """A broken rule warns, unless it is broken badly or the policy is strict."""
        return "pass" if passed else "fail" if (failed or self.job.strict) and not self.never_fails else "warn"

    def events(self, n: float) -> str:
        return plural(n, self.words.event, self.words.events)


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    area: str
    order: int
    method: str
    rule: str | Sequence[Rule]
    needs: Sequence[str]
    summaries: Sequence[Summary]
    outcomes: Sequence[str]
    scope: Scope
    rules: Rules
    run: Callable[[Case], Result]
    never_fails: bool = False  # not even under the strict policy

    def serves(self, model_type: str) -> bool:
        takes = TYPES[model_type].settings
        if any(NEEDS[need].setting not in ("", *takes) for need in self.needs):
            return False
        return not self.outcomes or TYPES[model_type].outcome in self.outcomes

    def worded(self, config: Config) -> "Check":
        return replace(self, title=in_words(self.title, config), method=in_words(self.method, config))

    def method_text(self, case: Case) -> str:
        """Less each sentence that opens with a setting which is not in force."""
        config = case.config
        in_force = {
            "With an asset correlation": config.calibration.assumed_correlation or case.limits.get("correlation"),
            "Through the cycle": config.calibration.through_the_cycle,
            "With dates": config.date,
            "With stages": config.stage,
            "With sampling weights": config.weight or config.id,
            "With exposures": config.exposure,
            "With open workouts": config.target and config.target.open,
        }
        unused = tuple(opening for opening, is_set in in_force.items() if not is_set)
        return " ".join(one for one in sentences(self.method) if not one.startswith(unused))

    def rule_text(self, case: Case) -> str:
        if not isinstance(self.rule, str):
            return " ".join(rule.text(case) for rule in self.rule if rule.only(case))
        try:
            text = _with_articles(self.rule, case.words.model_dump()).format_map(case.limits | case.words.model_dump())
        except KeyError as name:
            raise ValueError(f"its rule quotes {name}, which is neither a threshold nor a word") from None
        return (
            f"{text} Under the strict policy, a warning counts as a failure."
            if text and case.judge(False) == "fail"
            else text
        )

    def settings(self, job: Job) -> dict[str, Any]:
        """All that its rule reads, by key."""
        rules = [] if isinstance(self.rule, str) else self.rule
        given = {key: _setting(job.config, key) for rule in rules for key in rule.reads}
        checks = [self.id, *(other for rule in rules for other in rule.borrows)]
        own = {f"{check}.{name}": value for check in checks for name, value in job.thresholds[check].items()}
        return {"policy": "strict" if job.strict else "standard", **given, **own}


def check(
    id: str,
    title: str,
    *,
    method: str,
    area: str = "other",
    order: int = 100,
    rule: str | Rule | Sequence[Rule] = "",
    needs: Sequence[str] = (),
    summaries: Sequence[Summary] = USUAL,
    outcomes: Sequence[str] = ("binary",),
    scope: Scope = "every",
    never_fails: bool = False,
    thresholds: Mapping[str, Any] | None = None,
    strict: Mapping[str, Any] | None = None,
    scale: tuple[float, float] = (0, 1),
) -> Callable[[Callable[[Case], Result]], Check]:
    """Declare a check. A package offers it through the entry point `validator.checks`.

    >>> @check("size", "Size of the sample", method="Counts the rows.", rule="Pass: 1,000 observations.")
    ... def size(case):
    ...     return Result(case.judge(case.sample.n >= 1000), f"There are {case.sample.n:,.0f} observations.")
    >>> size.run(case).status
    'pass'

    `needs` are what the config must have, `summaries` what the check reads, and `outcomes` the kinds that it serves.
    A `Rule` brings its thresholds. One that is given as text may quote them as {name}, and is applied by `case.judge`.
    Texts may use the config's words, such as {events}, and those of the model's type, such as {ranking}.
    """
    if area not in AREAS or not set(needs) <= NEEDS.keys():
        raise ValueError(f"check {id}: `area` is one of {list(AREAS)} and `needs` are among {list(NEEDS)}")
    rule = " ".join(rule.split()) if isinstance(rule, str) else [rule] if isinstance(rule, Rule) else rule
    for one in [] if isinstance(rule, str) else rule:
        thresholds = {**one.thresholds, **(thresholds or {})}
        strict = {**one.strict, **(strict or {})}
    rules = Rules(thresholds or {}, strict or {}, scale)
    return lambda run: Check(
        id, title, area, order, method, rule, needs, summaries, outcomes, scope, rules, run, never_fails
    )


def _setting(holder: Any, key: str) -> Any:
    for name in key.split("."):
        holder = getattr(holder, name, None)
    return holder


def with_bands(thresholds: Mapping[str, Any]) -> dict[str, Any]:
    return {key: Limit(value) if key in ("pass", "warn") else value for key, value in thresholds.items()}


def in_words(text: str, config: Config) -> str:
    """With the words of the model's type, which may hold the config's own."""
    of_type = {name: word for name, word in config.model_type._asdict().items() if name in TYPE_WORDS}
    for words in (of_type, config.words.model_dump()):
        text = _with_articles(text, words)
        for name, word in words.items():
            text = text.replace(f"{{{name}}}", word)
    return " ".join(text.split())


def _with_articles(text: str, words: Mapping[str, str]) -> str:
    """'a {event}' becomes 'an {event}' where the word calls for it."""
    for name, word in words.items():
        if f"{{{name}}}" in text and article(word) == "an":
            text = re.sub(rf"\b([Aa]) (?={{{name}}})", r"\1n ", text)
    return text
