from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

from validator.batches.rows import Labels
from validator.config.load import load
from validator.errors import InputError
from validator.sources import open_sources


@dataclass
class Read:
    """All of a job's rows, as plain lists."""

    batches: dict
    records: list

    def column(self, field, name=None, sample="validation"):
        cells = []
        for batch in self.batches[sample]:
            held = getattr(batch.rows, field)
            held = held if name is None else held[name]
            if isinstance(held, Labels):
                assert len(set(held.levels)) == len(held.levels)
                cells += [held.levels[code] for code in held.codes]
            else:
                cells += [None if cell != cell else cell for cell in held.tolist()]
            assert len(held.codes if isinstance(held, Labels) else held) == len(batch.rows)
        return cells

    def excluded(self, sample="validation"):
        return dict(sum((batch.excluded_rows for batch in self.batches[sample]), Counter()))

    @property
    def rows_read(self):
        return int(np.sum([batch.rows_read for batch in self.batches["validation"]]))

    @property
    def notes(self):
        return self.records[0].notes


def read_job(job, data=None):
    batches, records = {}, []
    for source in open_sources(job, data):
        for part in source.parts():
            for sample, batch in part().items():
                batches.setdefault(sample, []).append(batch)
        records.append(source.record())
    return Read(batches, records)


def read(data=None, /, **config):
    return read_job(load({"target": "y", "score": "pd"} | config, {}, has_data=data is not None), data)


def refusal(function, *arguments, **config):
    with pytest.raises(InputError) as caught:
        function(*arguments, **config)
    return str(caught.value)


def mentions(message, *words):
    return [word for word in words if word not in message] == []
