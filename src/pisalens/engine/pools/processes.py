"""Worker processes on this machine."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from queue import Empty
from typing import NamedTuple

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from pisalens.engine.pools import Answer
from pisalens.garbage import collect_garbage_rarely

IDLE_SECONDS: float = 20
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


class Processes:
    """A loky executor that is replaced when it breaks.

    It is not loky's reusable executor, which the user's own calls of joblib would share.
    """

    fatal_errors: tuple[type[Exception], ...] = ()

    def __init__(self, workers: int) -> None:
        self.workers, self.slots = workers, 2 * workers
        self._executor = self._new_executor()

    def submit(self, function: Callable[..., Answer], *arguments: object) -> Future[Answer]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self._executor = self._new_executor()
            return self._executor.submit(function, *arguments)

    def check(self) -> None:
        """Fail the calls in flight if the thread that collects their results is dead or stuck."""
        # loky watches its workers from this thread, but nothing in loky watches the thread.
        manager = self._executor._executor_manager_thread
        workers = list(manager.processes.values())
        if not manager.is_alive():
            if not manager.executor_flags.broken:
                manager.terminate_broken(BrokenProcessPool("the workers' manager stopped"))
        elif any(worker.exitcode for worker in workers):
            # A worker that is killed while it answers leaves the manager reading half a message.
            # That read ends once every writing end of the pipe is closed.
            for worker in workers:
                worker.terminate()
            with suppress(OSError):
                manager.result_queue._writer.close()

    @property
    def living(self) -> int:
        return len(self._executor._processes or ())

    def kill(self) -> None:
        # loky forgets the calls in waiting but not their numbers, and then trips over those.
        with suppress(Empty):
            while True:
                self._executor._work_ids.get_nowait()
        self._executor.shutdown(wait=False, kill_workers=True)

    def _new_executor(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self.workers,
            timeout=IDLE_SECONDS,
            initializer=_prepare_worker,
            initargs=(_lifeline().watched,),
            env=ONE_THREAD,
        )


class Lifeline(NamedTuple):
    """A pipe that carries nothing, and closes when this process ends in any way."""

    watched: Connection
    held: Connection


@cache
def _lifeline() -> Lifeline:
    return Lifeline(*Pipe(duplex=False))


def _prepare_worker(lifeline: Connection) -> None:
    collect_garbage_rarely()
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """The worker of a killed run would else wait for ever to hand its result over."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


_resting: dict[int, Processes] = {}
"""Pools between runs, by size. The next study spares their workers' start, if it comes soon."""


def resting_workers() -> int:
    """Give the size of the largest pool that still has all its workers, or else 0."""
    return max((size for size, pool in _resting.items() if pool.living == size), default=0)


def start_ahead(workers: int, function: Callable[..., object], *arguments: object) -> None:
    """Start that many workers on a call that nobody waits for, unless some are still running.

    An old worker could retire during the call, and loky would warn of that outside `processes`.
    """
    with processes(workers) as pool:
        for _ in range(0 if pool.living else workers):
            pool.submit(function, *arguments)


@contextmanager
def processes(workers: int) -> Iterator[Processes]:
    """Lend a pool of that many workers, which are killed if the block fails."""
    pool = _resting.pop(workers, None) or Processes(workers)
    with warnings.catch_warnings():
        # loky replaces a worker that has idled or has grown by 300 MB, and warns of it in its
        # manager thread. Where warnings are errors, that would end the thread.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        try:
            yield pool
        except BaseException:
            pool.kill()
            raise
    _resting[workers] = pool
