"""The temporary file of batches, where mapping a file moves its position, as it does on Windows."""

import mmap
import os

import numpy as np

from validator.engines import local
from validator.threads import threaded


def test_a_batch_that_is_fetched_while_others_are_kept_overwrites_none(monkeypatch):
    def as_on_windows(number, *arguments, map_file=mmap.mmap, **options):
        os.lseek(number, 0, os.SEEK_SET)
        return map_file(number, *arguments, **options)

    monkeypatch.setattr(mmap, "mmap", as_on_windows)
    monkeypatch.setattr(local, "MEMORY_BUDGET", 0)
    with local.Store() as kept:
        first = kept.keep(np.full(5000, -1))
        fetching = threaded(lambda _: first().sum(), range(200))
        later = [kept.keep(np.full(5000, number)) for number, _ in enumerate(fetching)]
        assert [set(fetch()) for fetch in [first, *later]] == [{number} for number in range(-1, 200)]
