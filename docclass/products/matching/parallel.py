"""Spreading large inputs over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For numpy's and scipy's work, which lets go of the interpreter."""
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(min(cores(), 8)) as threads:
        return list(threads.map(function, items))


def in_processes(
    function: Callable[..., R], calls: Iterable[tuple[Any, ...]], *, worthwhile: bool
) -> Iterator[R]:
    """For Python's own work. Starting the processes takes a second or two."""
    if not worthwhile or cores() == 1:
        return starmap(function, calls)
    from joblib import Parallel, delayed

    pool = Parallel(min(cores(), 4), return_as="generator", batch_size=1, idle_worker_timeout=20)
    results: Iterator[R] = pool(delayed(function)(*call) for call in calls)
    return results
