"""How many cores there are, and work spread over them within one process."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from threading import Thread
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

from pisalens.errors import check_range
from pisalens.progress import without_bars

Item = TypeVar("Item")
Value = TypeVar("Value")
QUICK_SECONDS = 0.001
"""Threads spend longer waiting for each other than they save on items that take less."""
ITEMS_PER_CORE = 8
"""With so many, little is lost by trying the first alone."""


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


def map_on_threads_if_slow(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int | None = None
) -> list[Value]:
    """As `map_on_threads`, but many items are done one by one for as long as they are quick."""
    waiting, found, start = deque(items), list[Value](), time.thread_time()
    if len(waiting) >= ITEMS_PER_CORE * core_count(jobs):
        with _blas().limit(limits=1):
            while waiting and time.thread_time() - start < QUICK_SECONDS * (len(found) + 3):
                found.append(function(waiting.popleft()))
    return [*found, *map_on_threads(function, waiting, jobs)]


class Ahead(Generic[Value]):
    """Work that a thread may `start` early. If none has, it is done when its result is needed."""

    def __init__(self, work: Callable[[], Value]) -> None:
        self._work = work
        self._started: Future[Value] | None = None

    def start(self) -> None:
        self._started = Future()
        # Unlike an executor's thread, a daemon does not keep an interrupted run waiting.
        Thread(target=self._fill, args=(self._started,), daemon=True).start()

    def wait(self) -> None:
        if self._started:
            wait([self._started])

    def result(self) -> Value:
        return self._started.result() if self._started else self._work()

    def _fill(self, future: Future[Value]) -> None:
        try:
            with without_bars():
                future.set_result(self._work())
        except Exception as error:
            future.set_exception(error)
