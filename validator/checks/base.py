"""What a check declares, what it is given and what it returns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

from validator.checks.needs import NEEDS
from validator.checks.tables import Listing
from validator.config.model import Config, Job
from validator.config.model_types import TYPES
from validator.config.target import Words
from validator.config.thresholds import Band, Rules
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.results import AREAS, Chart, Figure, Status, Subject
from validator.summaries.base import Summary
from validator.summaries.evidence import USUAL, Evidence, SampleSummaries
from validator.summaries.regression import fitted_regression
from validator.text import article, named, plural

T = TypeVar("T")
Scope = Literal["every", "deciding", "reference"]  # every sample; those that decide; the one fitted on
NO_OUTCOME: Sequence[str] = ()  # as a check's `outcomes`: it needs none, and so serves every kind and every sample


class NotNeeded(Exception):
    """The check has nothing to add for this data. It is listed under scope, with this reason."""


@dataclass(frozen=True)
class Concern:
    """A reason for a finding. Concerns with the same cause and place become one finding."""

    cause: str
    title: str
    action: str
    where: str = ""  # the place, whose hash is part of the finding's identifier
    evidence: str = ""  # default: the result's summary
    status: Status | None = None  # default: the result's
    follows: Sequence[str] = ()  # causes that account for this one here, beyond those in the table of causes
    leads: bool = True  # whether this one can account for others
    minor: bool = False  # as a warning, of low severity
    subjects: Sequence[Subject] = ()  # the segments, features, periods or grades that it is about
    nested: bool = False  # its rows are among those of the causes that it follows, which then need not lead
    understated: bool | None = None  # which way a miss of level goes
    remarks: Sequence[str] = ()  # sentences that its finding must carry, however many concerns it has


@dataclass(frozen=True)
class Result:
    status: Status
    summary: str  # a sentence or two, with this run's figures
    brief: str = ""  # a short clause for the summary page
    figure: Figure | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Listing] = ()
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()  # empty ones are dropped
    limitation: str = ""
    concerns: Sequence[Concern] = ()  # heeded only when the status is warn or fail
    appendix: bool = False  # background, which the document keeps out of its body unless it breaks a rule


@dataclass(frozen=True)
class Case:
    """One check on one sample."""

    check: str
    sample: SampleSummaries
    evidence: Evidence
    job: Job

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def words(self) -> Words:
        return self.job.config.words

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
        return "pass" if passed else "fail" if failed or self.job.strict else "warn"

    def events(self, n: float) -> str:
        return plural(n, self.words.event, self.words.events)


class CheckTexts(NamedTuple):
    method: str
    rule: str = ""  # this and the title only where they differ
    title: str = ""


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    area: str
    order: int
    method: str
    rule: str
    needs: Sequence[str]
    summaries: Sequence[Summary]
    outcomes: Sequence[str]
    scope: Scope
    rules: Rules
    run: Callable[[Case], Result]
    by_kind: Mapping[str, CheckTexts]
    never_fails: bool = False  # not even under the strict policy

    def serves(self, model_type: str) -> bool:
        if any(model_type not in NEEDS[need].types for need in self.needs):
            return False
        return not self.outcomes or TYPES[model_type].outcome in self.outcomes

    def for_kind(self, kind: str) -> "Check":
        """With its method and rule in the terms of this kind of outcome."""
        if kind not in self.by_kind:
            return self
        method, rule, title = (" ".join(text.split()) for text in self.by_kind[kind])
        return replace(self, method=method, rule=rule or self.rule, title=title or self.title)

    def rule_text(self, thresholds: Mapping[str, Any], words: Words, strict: bool = False) -> str:
        try:
            text = _with_articles(self.rule, words).format_map(with_bands(thresholds) | words.model_dump())
        except KeyError as name:
            raise ValueError(f"its rule quotes {name}, which is neither a threshold nor a word") from None
        if strict and text and not text.startswith("No verdict"):
            text += " The policy here is strict, so what would only warn fails."
        return text


def check(
    id: str,
    title: str,
    *,
    method: str,
    area: str = "other",
    order: int = 100,
    rule: str = "",
    needs: Sequence[str] = (),
    summaries: Sequence[Summary] = USUAL,
    outcomes: Sequence[str] = ("binary",),
    scope: Scope = "every",
    never_fails: bool = False,
    thresholds: Mapping[str, Any] | None = None,
    strict: Mapping[str, Any] | None = None,
    scale: tuple[float, float] = (0, 1),
    by_kind: Mapping[str, CheckTexts] | None = None,
) -> Callable[[Callable[[Case], Result]], Check]:
    """Declare a check.

    `needs` are what the config must have, `summaries` what the check reads, and `outcomes` the kinds that it serves.
    `rule` may quote thresholds as {name}; it and `method` may use the config's words, such as {events}.
    `by_kind` has the method and rule for the kinds of outcome in which they read otherwise.
    """
    if area not in AREAS or not set(needs) <= NEEDS.keys():
        raise ValueError(f"check {id}: `area` is one of {list(AREAS)} and `needs` are among {list(NEEDS)}")
    texts = by_kind or {}
    rules = Rules(thresholds or {}, strict or {}, scale)
    method = " ".join(method.split())
    rule = " ".join(rule.split())
    return lambda run: Check(
        id, title, area, order, method, rule, needs, summaries, outcomes, scope, rules, run, texts, never_fails
    )


def with_bands(thresholds: Mapping[str, Any]) -> dict[str, Any]:
    return {key: Band(value) if key in ("pass", "warn") else value for key, value in thresholds.items()}


def in_words(text: str, words: Words) -> str:
    text = _with_articles(text, words)
    for name, word in words.model_dump().items():
        text = text.replace(f"{{{name}}}", word)
    return text


def _with_articles(text: str, words: Words) -> str:
    """'a {event}' becomes 'an {event}' where the config's word calls for it."""
    for name, word in words.model_dump().items():
        if article(word) == "an":
            text = re.sub(rf"\b([Aa]) (?={{{name}}})", r"\1n ", text)
    return text
