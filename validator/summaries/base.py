"""How a summary is declared, gathered once, and read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from validator.batches.rows import Batch
from validator.batches.values import ValueCollector, WeightedValues, weighted
from validator.config.model import Config
from validator.engines.passes import Engine, Passes
from validator.errors import Undefined
from validator.outcomes.kinds import kind_of

T = TypeVar("T")
# For every sample; for those that decide the verdict; or once for all, given the reference sample.
SummaryScope = Literal["every", "deciding", "once"]


@dataclass(frozen=True, eq=False)
class Summary(Generic[T]):
    gather: Callable[["Gathering", str], T]
    scope: SummaryScope
    by: Sequence[str] = ()


Key = tuple[Summary, str]  # with the sample's name


def summary(
    scope: SummaryScope = "every", by: Sequence[str] = ()
) -> Callable[[Callable[["Gathering", str], T]], Summary[T]]:
    """Declare a summary: a function of the gathering and a sample's name. It may raise `Undefined`.

    `by` are the roles of the columns whose groups it holds for a rule to judge, such as "segment" or "grade".
    """
    return lambda gather: Summary(gather, scope, by)


@dataclass(frozen=True)
class Unavailable:
    """What stands in place of a summary that does not exist for this data."""

    reason: str


class Gathered:
    """The summaries that have been gathered. It holds no rows, and no way to reach them."""

    def __init__(self, config: Config) -> None:
        self.samples = list(config.samples)
        declared = next((name for name, sample in config.samples.items() if sample.role == "development"), None)
        first = next(filter(config.reads_outcomes, self.samples), self.samples[0])
        self.reference = declared or first  # where the regression is fitted and bins are frozen
        # With no score, the model is fitted on the reference sample, whatever its role is called.
        self.development = declared if config.score else self.reference
        self.values: dict[Key, Any] = {}  # each after those that it was made from

    def decides(self, sample: str) -> bool:
        """Development results decide only when there is nothing else."""
        return sample != self.development or len(self.samples) == 1

    def key(self, summary: Summary, sample: str) -> Key:
        return summary, self.reference if summary.scope == "once" else sample

    def rule_out(self, summaries: Iterable[Summary], sample: str, reason: str) -> None:
        """Those that were not gathered for this sample do not exist for it."""
        for summary in summaries:
            self.values.setdefault(self.key(summary, sample), Unavailable(reason))

    def read(self, summary: Summary[T], sample: str) -> T:
        key = self.key(summary, sample)
        if key not in self.values:
            raise LookupError(f"{summary.gather.__name__} was not gathered. List it in the check's `summaries`.")
        value = self.values[key]
        if isinstance(value, Unavailable):
            raise Undefined(value.reason)
        return value


class Gathering:
    """What a summary is given: the config, the passes over the rows, and the other summaries that it needs.

    A task that it gives to a pass may travel to an executor, so it must not refer to this object.
    """

    def __init__(self, config: Config, engine: Engine, gate: Callable[["Gathering"], Passes]) -> None:
        self.config = config
        self.engine = engine
        self._gate = gate
        self.unscored: Passes = engine  # before any fit, and with every label as it was read
        self.as_read: Passes = engine  # the same without the config's floor and cap on the outcomes
        self.progress = engine.progress
        self.kind = kind_of(config)
        self.sampling = config.weight is not None and config.weight.kind == "sampling"
        self.gathered = Gathered(config)
        self.needs: dict[Key, set[Key]] = defaultdict(set)  # for each summary, those that it was made from
        self._under_way: list[Key] = []

    @property
    def passes(self) -> Passes:
        """Over the scored rows that have an outcome, with labels as they may be published.

        Raises Undefined where the model is to be fitted and cannot be.
        """
        return self._gate(self)

    def sorted_values(self, passes: Passes, sample: str, field: str = "score") -> WeightedValues:
        """A field of `Rows`, with its weights."""
        sampling = self.sampling

        def task(batch: Batch) -> ValueCollector:
            return ValueCollector.of_scores(weighted(getattr(batch.rows, field), batch.rows, sampling))

        return passes.run(task, sample).sorted_whole()

    def need(self, summary: Summary[T], sample: str) -> T:
        """The summary, gathered now if this is its first use."""
        key = _, sample = self.gathered.key(summary, sample)
        if self._under_way:
            self.needs[self._under_way[-1]].add(key)
        if key not in self.gathered.values:
            self._under_way.append(key)
            try:
                self.gathered.values[key] = summary.gather(self, sample)
            except Undefined as reason:
                self.gathered.values[key] = Unavailable(str(reason))
            self._under_way.pop()
        return self.gathered.read(summary, sample)

    def gather(self, summaries: Iterable[Summary], sample: str) -> None:
        for summary in summaries:
            if summary.scope != "deciding" or self.gathered.decides(sample):
                with suppress(Undefined):  # the check that reads it will give the reason
                    self.need(summary, sample)
