"""What every engine offers, and how the answers of its batches merge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar

from validator.batches.rows import Batch, Rows
from validator.results import InputRecord

Summary = TypeVar("Summary")


class Passes(Protocol):
    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        """The merged summaries of one sample's batches, some of which may be empty."""

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary]) -> Summary:
        """The same over groups that hold all of a borrower's rows in every sample, each sorted by borrower."""


class Engine(Passes, Protocol):
    name: str
    progress: Callable[[str], None]

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Summary:
        """With `everyone`, the rows are the whole population's, and have no outcomes."""

    def load(self) -> list[InputRecord]:
        """Read the data, before any pass, and say what was read."""


class StoringEngine(Engine, Protocol):
    """One that holds the batches itself."""

    def replace_rows(self, make: Callable[[dict[str, Rows]], dict[str, Batch]]) -> None:
        """Empties every batch's `rows`, and adds the batches that `make` gives for each group of borrowers.

        A panel's history is in those groups, and is then dropped.
        """


@dataclass(frozen=True)
class ChangedPasses:
    """Passes in which tasks see the rows after a change, such as scoring. A change is given the sample's name."""

    passes: Passes
    change_batch: Callable[[Batch, str], Batch]
    change_rows: Callable[[Rows, str], Rows]

    @classmethod
    def of_rows(cls, passes: Passes, change: Callable[[Rows, str], Rows]) -> Self:
        """Where a batch changes only in its `rows`."""
        return cls(passes, lambda batch, sample: replace(batch, rows=change(batch.rows, sample)), change)

    @classmethod
    def of_population(cls, passes: Passes, change: Callable[[Rows, str], Rows]) -> Self:
        """Where the rows without an outcome change too."""

        def change_batch(batch: Batch, sample: str) -> Batch:
            others = None if batch.population_only is None else change(batch.population_only, sample)
            return replace(batch, rows=change(batch.rows, sample), population_only=others)

        return cls(passes, change_batch, change)

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        change = self.change_batch  # a task travels to executors, and must not take the engine with it
        return self.passes.run(lambda batch: task(change(batch, sample)), sample)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary]) -> Summary:
        change = self.change_rows
        return self.passes.run_by_borrower(
            lambda group: task({name: change(rows, name) for name, rows in group.items()})
        )


def changed_as(sample: str, passes: Passes, *kept: Passes) -> Passes:
    """Passes that change any sample's rows as they do this one's, but for the changes that are made in `kept`."""
    if not isinstance(passes, ChangedPasses) or any(passes is one for one in kept):
        return passes
    change = passes.change_batch
    inner = changed_as(sample, passes.passes, *kept)
    return replace(passes, passes=inner, change_batch=lambda batch, _: change(batch, sample))


def merge(total: Any, part: Any) -> Any:
    """Summaries are numbers, arrays, objects that add, or dicts of these. `total` is reused."""
    if total is None or part is None:
        return part if total is None else total
    if isinstance(total, dict):
        for key, value in part.items():
            total[key] = merge(total.get(key), value)
    else:
        total += part
    return total


def over_rows(passes: Passes, sample: str, task: Callable[[Rows], Summary], clustered: bool) -> Summary:
    """A pass over one sample's rows, which come with each borrower's together if `clustered`."""
    if clustered:
        return passes.run_by_borrower(lambda samples: task(samples[sample]))
    return passes.run(lambda batch: task(batch.rows), sample)


def passes_over(passes: Passes, rows_of: Callable[[Batch], Rows]) -> Passes:
    """Passes by batch in which a task sees other rows than those with an outcome."""
    return ChangedPasses(passes, lambda batch, _: replace(batch, rows=rows_of(batch)), lambda rows, _: rows)
