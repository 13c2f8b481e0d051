"""How many cores there are, and work spread over them within one process."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from pisalens.errors import check_range

Item = TypeVar("Item")
Value = TypeVar("Value")


def core_count(jobs: int | None = None) -> int:
    """The cores that the user asked for, or all that this process may use."""
    if jobs is not None and jobs != -1:
        check_range("jobs", jobs, 1, 1024)
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def map_on_threads(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int | None = None
) -> list[Value]:
    """For array code, which releases the GIL. One BLAS thread each keeps every digit the same."""
    with _blas().limit(limits=1):
        if (cores := core_count(jobs)) == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(function, items))
