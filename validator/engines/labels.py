"""Settles what only all the samples' labels together show, in the same way on any engine."""

from collections import Counter
from collections.abc import Callable
from functools import partial, reduce

from validator.batches.rows import Batch, Rows
from validator.config.model import Config
from validator.config.roles import ROLES
from validator.config.spelling import quoted
from validator.engines.panel import load_panel
from validator.engines.passes import StoringEngine, Summary, merge
from validator.results import InputRecord
from validator.sources.identifiers import BorrowerSearch, IdentifierSearch
from validator.sources.spellings import LabelCounts, Spellings, count_labels
from validator.sources.summary_rows import refuse_lone_totals
from validator.text import listing


class LabelEngine:
    """An engine whose labels have one spelling each, and which refuses to load an identifier as a label."""

    def __init__(self, engine: StoringEngine, config: Config) -> None:
        self.name = engine.name
        self.progress = engine.progress
        self._engine = engine
        self._config = config
        self._spellings = Spellings(config, {})

    def load(self) -> list[InputRecord]:
        config = self._config
        records = load_panel(self._engine, config) if config.is_panel else self._engine.load()
        if not any(role.settings(config) for role in ROLES if role.limit):
            return records
        by_sample = {sample: self.run(partial(count_labels, config), sample) for sample in config.samples}
        counts: LabelCounts = {}
        for found in by_sample.values():
            for column, rows in found.items():
                counts.setdefault(column, Counter()).update(rows)

        spellings = self._spellings = Spellings.settle(config, counts)
        counts = spellings.in_counts(counts)
        refuse_lone_totals(config, counts)
        search = IdentifierSearch.of(config, counts)
        if search.values:
            search.refuse(self._run_on_all(search.measure))
        borrowers = BorrowerSearch.of(config, counts)
        pooled = borrowers.pooled(self._run_on_all(borrowers.measure) if borrowers.doubtful else {})
        self._spellings = spellings.followed_by(pooled)
        return [_noted(record, spellings, by_sample, list(pooled)) for record in records]

    def _run_on_all(self, task: Callable[[Batch], Summary]) -> Summary:
        return reduce(merge, (self.run(task, sample) for sample in self._config.samples))

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        spellings = self._spellings  # a task travels to executors, and must not take the engine with it
        return self._engine.run((lambda batch: task(spellings.in_batch(batch))) if spellings.shown else task, sample)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Summary:
        spellings = self._spellings

        def respelt_task(group: dict[str, Rows]) -> Summary:
            return task({name: spellings.in_rows(rows) for name, rows in group.items()})

        return self._engine.run_by_borrower(respelt_task if spellings.shown else task, everyone)


def _noted(
    record: InputRecord, spellings: Spellings, by_sample: dict[str, LabelCounts], pooled: list[str]
) -> InputRecord:
    """The notes name no label, as a rare spelling could be one borrower's."""
    notes = list(record.notes)
    if respelt := set().union(*(spellings.columns_changed(by_sample[sample]) for sample in record.samples)):
        columns = listing(map(quoted, sorted(respelt)))
        notes.append(f"Values of {columns} that differ only in letter case or the like count as one")
    if pooled:
        notes.append(
            f"Values of {listing(map(quoted, sorted(pooled)))} could each be one borrower's, and are pooled. "
            "To have them shown, name the borrowers' column as id"
        )
    return record.model_copy(update={"notes": notes})
