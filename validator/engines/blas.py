"""Holds the linear algebra library to one thread for as long as any review is computing."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

# The limit belongs to the whole process, so the first review to start sets it and the last to end lifts it.
_lock = threading.Lock()
_limit = ExitStack()
_reviews = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _reviews
    with _lock:
        if not _reviews:
            keeper = _limit.enter_context(ThreadPoolExecutor(1))  # only the thread that set a limit may lift it
            limits = keeper.submit(threadpool_limits, 1, "blas").result()
            _limit.callback(lambda: keeper.submit(limits.restore_original_limits).result())
        _reviews += 1
    try:
        yield
    finally:
        with _lock:
            _reviews -= 1
            if not _reviews:
                _limit.close()
