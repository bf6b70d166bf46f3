"""The cores that the process may use, a map over threads that keeps its order, and the linear algebra's threads."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

A = TypeVar("A")
B = TypeVar("B")


def usable_cores() -> int:
    """A container or a scheduler may allow far fewer than the host has."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *cpu_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def cpu_quotas(membership: Path, mount: Path) -> Iterator[int]:
    """The limits, in whole cores, of the process's control groups and of those above them."""
    lines = membership.read_text(errors="replace").splitlines() if membership.is_file() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        # Version 2 names no controllers, and has both numbers in one file.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                text = " ".join((mount / controllers / folder / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


WORKERS = min(8, usable_cores())  # more gain little, as numpy's callers share one interpreter lock

MANY_VALUES = 20_000  # with fewer in an item, threads would mostly wait for that lock


def threaded(function: Callable[[A], B], items: Iterable[A], ahead: int = 2 * WORKERS) -> Iterator[B]:
    with ThreadPoolExecutor(WORKERS) as pool:
        waiting: deque[Future[B]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) >= ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def is_large(items: int, values: int) -> bool:
    """Whether threads pay, for so many items that hold so many values between them."""
    return items > 1 and values >= MANY_VALUES * items


def threaded_if_large(function: Callable[[A], B], items: Sequence[A], values: int) -> Iterator[B]:
    return threaded(function, items) if is_large(len(items), values) else map(function, items)


# The limit belongs to the whole process, so the first review to start sets it and the last to end lifts it.
_lock = threading.Lock()
_limit = ExitStack()
_reviews = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Holds the linear algebra library to one thread for as long as any review is computing."""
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
