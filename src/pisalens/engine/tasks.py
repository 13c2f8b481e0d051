"""Runs independent tasks on this machine's cores or a Dask cluster, and keeps the finished ones."""

import hashlib
import pickle
from collections import Counter, deque
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

import numpy as np
from threadpoolctl import threadpool_limits

from pisalens.cores import core_count
from pisalens.data.cache.entries import keep, recall
from pisalens.data.cache.folder import TASKS, cache_folder
from pisalens.engine.pools import Workers
from pisalens.errors import InputError
from pisalens.progress import progress

Name = TypeVar("Name", bound=Hashable)
Outcome = TypeVar("Outcome")

ATTEMPTS = 3
WORKER_BYTES = 300 * 2**20
CHECK_SECONDS = 1
"""How long to wait for any result before asking whether the pool still works."""
_chores: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("chores", default=())


@dataclass(frozen=True)
class Task(Generic[Outcome]):
    """A call whose arguments hold everything that it needs, its seed included."""

    function: str
    """It is named as `module:name`. Only the process that runs a task imports it, and numba."""
    arguments: tuple[object, ...]
    memory: int = 0
    """How many bytes it takes at its peak."""
    keep: bool = True
    """Whether its result may be kept: a change in a user's own code would go unnoticed."""


@dataclass(frozen=True)
class Failure:
    """What a task gives that failed through no fault in pisalens. Any other error is raised."""

    cause: str


class ForeignCodeError(Exception):
    """A task raises this from an error in a user's own code, so that only that task fails."""


def task_seed(seed: int, *names: object) -> int:
    """Make a seed that depends on what a task is, and never on when or where it runs."""
    digest = hashlib.sha256(repr((int(seed), *map(str, names))).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def start_workers(
    function: str, fewest_tasks: int, jobs: int | None, scheduler: str | None
) -> None:
    """Let this machine's workers import a task's function while the tasks are being prepared.

    Only if there will be a task for every core is it known how many workers to start.
    """
    if not scheduler and 1 < (cores := core_count(jobs)) <= min(fewest_tasks, _workers_that_fit(0)):
        from pisalens.engine.pools.processes import start_ahead

        start_ahead(cores, _get_ready, function)


@contextmanager
def meanwhile(chore: Callable[[], object]) -> Iterator[None]:
    """Within the block, do a chore while workers run tasks. If none do, it is left undone."""
    token = _chores.set((*_chores.get(), chore))
    try:
        yield
    finally:
        _chores.reset(token)


def run_tasks(
    tasks: Mapping[Name, Task[Outcome]],
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[Name, Outcome | Failure]:
    """Give each task's result, or its `Failure`. Tasks that an earlier run finished are kept."""
    results = dict(finish_tasks(tasks, label, jobs, scheduler))
    return {name: results[name] for name in tasks}


def finish_tasks(
    tasks: Mapping[Name, Task[Outcome]],
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Name, Outcome | Failure], None, None]:
    """As `run_tasks`, but give each result when it is there. Closing this stops the workers."""
    cores, folder = core_count(jobs), cache_folder()
    places, pending = _places(tasks, folder) if folder else {}, dict(tasks)
    for name, place in places.items():
        # A checkpoint that is absent or unreadable is simply computed again.
        if (kept := recall(place)) is not None:
            with suppress(Exception):
                outcome = cast(Outcome, pickle.loads(kept))
                del pending[name]
            if name not in pending:
                yield name, outcome
    if pending:
        outcomes = _outcomes(pending, cores, scheduler)
        # Closing stops the workers at once, even if a notebook holds on to the traceback.
        with progress(label, len(pending)) as advance, closing(outcomes):
            for name, result in outcomes:
                if name in places and not isinstance(result, Failure):
                    keep(places[name], pickle.dumps(result))
                advance(1)
                yield name, result


def _outcomes(
    tasks: Mapping[Name, Task[Outcome]], cores: int, scheduler: str | None
) -> Generator[tuple[Name, Outcome | Failure], None, None]:
    workers = min(cores, len(tasks), _workers_that_fit(max(task.memory for task in tasks.values())))
    if workers == 1 and not scheduler:
        with threadpool_limits(1):
            yield from ((name, _attempt(task)) for name, task in tasks.items())
        return
    waiting, crashes, chores = deque(tasks), Counter[Name](), [*_chores.get()]
    running: dict[Future[Outcome | Failure], Name] = {}
    with _pool(workers, scheduler) as pool:
        while waiting or running:
            # A dying worker takes down every task in flight, so a suspect then runs alone.
            while waiting and len(running) < pool.slots and not (running and crashes[waiting[0]]):
                name = waiting.popleft()
                running[pool.submit(_in_worker, tasks[name], code_version())] = name
                if crashes[name]:
                    break
            if chores:  # One at a time, so that the workers' queue is filled in between.
                chores.pop()()
            done = wait(running, 0 if chores else CHECK_SECONDS, FIRST_COMPLETED).done
            if not done or any(future.cancelled() for future in done):
                pool.check()
            for future in done:
                name = running.pop(future)
                error = BrokenExecutor("cancelled") if future.cancelled() else future.exception()
                if error is None:
                    yield name, future.result()
                elif isinstance(error, BrokenExecutor) and crashes[name] + 1 < ATTEMPTS:
                    crashes[name] += 1
                    waiting.append(name)
                elif isinstance(error, (BrokenExecutor, MemoryError, *pool.fatal_errors)):
                    yield name, _failure(error)
                elif isinstance(error, pickle.PicklingError) and not tasks[name].keep:
                    yield name, _failure(error)  # A user's own object cannot reach a worker.
                else:
                    raise error


def _pool(workers: int, scheduler: str | None) -> AbstractContextManager[Workers]:
    if scheduler:
        from pisalens.engine.pools.cluster import cluster

        return cluster(scheduler)
    from pisalens.engine.pools.processes import processes

    return processes(workers)


def _workers_that_fit(task_bytes: int) -> int:
    import psutil

    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container's own limit, which psutil does not see.
        free = min(
            free,
            int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss,
        )
    return max(free // (task_bytes + WORKER_BYTES), 1)


def _get_ready(function: str) -> None:
    resolve_name(function)
    code_version()


def _in_worker(task: Task[Outcome], expected_code: str) -> Outcome | Failure:
    if code_version() != expected_code:
        raise InputError(
            "A worker has another version of pisalens or its libraries. Install the same."
        )
    _limit_threads()
    return _attempt(task)


@cache
def _limit_threads() -> None:
    threadpool_limits(1)


def _attempt(task: Task[Outcome]) -> Outcome | Failure:
    try:
        return cast(Outcome, resolve_name(task.function)(*task.arguments))
    except ForeignCodeError as error:
        return _failure(error.__cause__ or error)
    except (MemoryError, FloatingPointError, np.linalg.LinAlgError) as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(f"{type(error).__name__}: {(str(error).splitlines() or [''])[0]}")


@cache
def code_version() -> str:
    """Make a digest that changes with any line of pisalens or its numerical libraries."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    parts = [path.read_text(encoding="utf-8") for path in sources]
    parts += [np.__version__, version("numba"), version("infomap")]
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _places(tasks: Mapping[Name, Task[Outcome]], folder: Path) -> dict[Name, Path]:
    """Name the file of each result that may be kept, after all that it depends on."""
    import joblib

    kept = {name: task for name, task in tasks.items() if task.keep}
    # Many tasks share their largest arguments, so each is digested once.
    arguments = {id(each): each for task in kept.values() for each in task.arguments}
    digests = {key: joblib.hash(each, hash_name="sha1") for key, each in arguments.items()}
    places = {}
    for name, task in kept.items():
        parts = (task.function, code_version(), *(digests[id(each)] for each in task.arguments))
        places[name] = folder / TASKS / f"{hashlib.sha1(repr(parts).encode()).hexdigest()}.pickle"
    return places
