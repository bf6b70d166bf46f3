"""Opens each of a job's data sets once, for all the samples that it feeds."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Any

from validator.batches.rows import Batch
from validator.config.dataset import Dataset
from validator.config.model import Config, Job
from validator.config.roles import wanted_columns
from validator.config.spelling import quoted, suggestion
from validator.errors import ConfigError, DataError
from validator.outcomes.kinds import decoder_of
from validator.results import InputRecord
from validator.sources.dates import order_in_words
from validator.sources.formats import open_table
from validator.sources.formats.frames import FrameTable
from validator.sources.formats.table import RawPart, RawTable
from validator.sources.lines import CellError, Plan
from validator.sources.normalise import normalise
from validator.sources.survey import MOST_PARTS, Survey, agree
from validator.sources.totals import SourceTotals


class TableSource:
    """One data set, read once, that feeds one or more samples."""

    def __init__(self, table: RawTable, dataset: Dataset, config: Config, samples: list[str]) -> None:
        self.table = table
        self.unread = table.parts()
        self.surveyed: deque[RawPart] = deque()
        decoder = decoder_of(config)
        declared = Plan(config, tuple(samples), decoder, dataset.date_format, table.value_labels)
        self.survey = Survey(declared, dataset.decimal, table.comma_separated)
        for part in islice(self.unread, MOST_PARTS):
            self.surveyed.append(part)
            with self._placing(part):
                if self.survey.look(part.read(())):
                    break

    def adopt(self, plan: Plan) -> None:
        self.plan = plan
        self.totals = SourceTotals(plan)
        self.plain_numbers = self.survey.plain_numbers(plan)

    def parts(self) -> Iterator[Callable[[], dict[str, Batch]]]:
        """Jobs of some 100,000 rows, for any thread to run. Each parses its part into a batch for each sample."""
        while self.surveyed:
            yield partial(self._batches, self.surveyed.popleft())
        for part in self.unread:
            yield partial(self._batches, part)

    def _batches(self, part: RawPart) -> dict[str, Batch]:
        with self._placing(part):
            raw = part.read(self.plain_numbers)
            batches = normalise(raw, self.plan)
            self.totals.add(raw, batches)
        return batches

    @contextmanager
    def _placing(self, part: RawPart) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            place = self.table.name if error.row is None else f"{self.table.name}, {part.place(error.row)}"
            raise DataError(f"{place}, {error}") from None

    def record(self) -> InputRecord:
        """What was read, once every part has been run. Raises DataError for a fault that only the whole shows."""
        identity = self.table.identity()
        if faults := [f"{self.table.name}: {fault}" for fault in self.totals.faults()]:
            raise DataError("\n".join(faults))
        notes = [*self.table.notes, *self._decisions(), *self.totals.notes()]
        samples = list(self.plan.samples)
        return InputRecord(
            name=self.table.name, format=self.table.format, samples=samples, notes=notes, **asdict(identity)
        )

    def _decisions(self) -> Iterator[str]:
        """What was settled from the data, for a reader to confirm."""
        plan = self.plan
        if "," in plan.marks.values():
            yield "Decimal comma"
        for column, orders in plan.date_orders.items():
            if order := order_in_words(orders):
                which = f" in {column}" if len(plan.date_orders) > 1 else ""
                yield f"Dates{which} read as {order}"
        yield from plan.decoder.notes()


def open_sources(job: Job, data: Any = None) -> list[TableSource]:
    """`data` is a DataFrame or Arrow table that stands for the top-level dataset, or one for each sample by name."""
    config, sources = job.config, []
    for origin, samples in origins_of(config, data).items():
        wanted = wanted_columns(config, samples)
        if isinstance(origin, Dataset):
            sources.append(TableSource(open_table(origin, job.folder, wanted), origin, config, samples))
        else:
            table = FrameTable(data if origin is None else data[origin], origin, wanted)
            sources.append(TableSource(table, config.dataset or Dataset(), config, samples))
    for source, plan in zip(sources, agree([source.survey for source in sources]), strict=True):
        source.adopt(plan)
    return sources


def origins_of(config: Config, data: Any) -> dict[Dataset | str | None, list[str]]:
    """The samples by where their rows are: a data set, the name of a frame in `data`, or None for `data` itself."""
    named = data if isinstance(data, Mapping) else {}
    for name in named:
        if name not in config.samples:
            raise ConfigError(f"`data` has {quoted(name)}, which is not a sample. {suggestion(name, config.samples)}")
    single = data is not None and data is not named
    origins: dict[Dataset | str | None, list[str]] = {}
    for name, sample in config.samples.items():
        dataset = sample.dataset or (None if single else config.dataset)
        if not (name in named or single or (dataset and dataset.places)):
            raise ConfigError(f"Sample {quoted(name)} has no data. Add it to `data`, or give it a dataset.")
        sharing = origins.setdefault(name if name in named else dataset, [])
        if twins := [other for other in sharing if config.samples[other].where == sample.where]:
            raise ConfigError(f"Samples {twins[0]} and {name} have the same rows. Give each its own data or `where`.")
        sharing.append(name)
    if single and None not in origins:
        raise ConfigError("`data` would go unused, since every sample has its own dataset. Pass it by sample name.")
    return origins
