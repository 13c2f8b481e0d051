"""Runs independent tasks on this machine's cores or a Dask cluster, and keeps the finished ones."""

import hashlib
import pickle
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from pisalens.cores import core_count
from pisalens.data.cache import cache_folder
from pisalens.errors import InputError
from pisalens.files import atomic
from pisalens.progress import progress

Name = TypeVar("Name", bound=Hashable)
Submit = Callable[..., Future[Any]]

ATTEMPTS = 3
KEPT_BYTES = 2 * 2**30
WORKER_BYTES = 300 * 2**20
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Task:
    """A call whose arguments hold everything that it needs, its seed included."""

    function: str
    """As `module:name`. Only the process that runs a task imports it, and numba with it."""
    arguments: tuple[Any, ...]
    memory: int = 0
    """Bytes at its peak."""
    keep: bool = True
    """False if it runs a user's code, in which a change would go unnoticed."""


@dataclass(frozen=True)
class Failure:
    cause: str


def task_seed(seed: int, *names: object) -> int:
    """A seed that depends on what a task is, and never on when or where it runs."""
    digest = hashlib.sha256(repr((int(seed), *map(str, names))).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def run_tasks(
    tasks: Mapping[Name, Task], label: str, jobs: int | None = None, scheduler: str | None = None
) -> dict[Name, Any]:
    """Each task's result, or its `Failure`. Tasks finished in an earlier run are not repeated."""
    cores = core_count(jobs)
    results: dict[Name, Any] = {}
    places = {name: _place(task) for name, task in tasks.items() if task.keep}
    for name, place in places.items():
        # A checkpoint that is absent or unreadable is simply computed again.
        with suppress(Exception):
            results[name] = _recall(place)
    pending = {name: task for name, task in tasks.items() if name not in results}
    if pending:
        with progress(label, len(pending)) as advance:
            for name, result in _outcomes(pending, cores, scheduler):
                results[name] = result
                if name in places and not isinstance(result, Failure):
                    _keep(places[name], result)
                advance(1)
        _prune()
    return {name: results[name] for name in tasks}


def _outcomes(
    tasks: Mapping[Name, Task], cores: int, scheduler: str | None
) -> Iterator[tuple[Name, Any]]:
    workers = min(cores, len(tasks), _workers_that_fit(max(task.memory for task in tasks.values())))
    if workers == 1 and not scheduler:
        with threadpool_limits(1):
            yield from ((name, _attempt(task)) for name, task in tasks.items())
        return
    waiting, crashes = deque(tasks), Counter[Name]()
    running: dict[Future[Any], Name] = {}
    with _cluster(scheduler) if scheduler else _processes(workers) as (submit, slots):
        while waiting or running:
            # A dying worker takes down every task in flight, so a suspect then runs alone.
            while waiting and len(running) < slots and not (running and crashes[waiting[0]]):
                name = waiting.popleft()
                running[submit(_in_worker, tasks[name], code_version())] = name
                if crashes[name]:
                    break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future)
                if (error := future.exception()) is None:
                    yield name, future.result()
                elif isinstance(error, InputError):
                    raise error
                elif isinstance(error, BrokenExecutor) and crashes[name] + 1 < ATTEMPTS:
                    crashes[name] += 1
                    waiting.append(name)
                else:
                    yield name, _failure(error)


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Submit, int]]:
    from joblib.externals.loky import get_reusable_executor

    def executor(**options: Any) -> Any:  # Hands out a new pool once a worker has died.
        return get_reusable_executor(workers, env=ONE_THREAD, timeout=20, **options)

    try:
        yield lambda *call: executor().submit(*call), 2 * workers
    except BaseException:
        executor().shutdown(wait=False, kill_workers=True)
        raise


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "`scheduler` needs Dask: install pisalens with the extra `cluster`."
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        yield client.get_executor(pure=False).submit, max(2 * sum(client.nthreads().values()), 8)


def _workers_that_fit(task_bytes: int) -> int:
    import psutil

    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container's own limit, which psutil does not see.
        free = min(
            free,
            int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss,
        )
    return max(free // (task_bytes + WORKER_BYTES), 1)


def _in_worker(task: Task, expected_code: str) -> Any:
    if code_version() != expected_code:
        raise InputError(
            "A worker has another version of pisalens or its libraries. Install the same."
        )
    _limit_threads()
    return _attempt(task)


@cache
def _limit_threads() -> None:
    threadpool_limits(1)


def _attempt(task: Task) -> Any:
    try:
        return resolve_name(task.function)(*task.arguments)
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(f"{type(error).__name__}: {(str(error).splitlines() or [''])[0]}")


@cache
def code_version() -> str:
    """Changes with any line of pisalens, and with the libraries that compute."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    parts = [path.read_text(encoding="utf-8") for path in sources]
    parts += [np.__version__, version("numba"), version("infomap")]
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _place(task: Task) -> Path:
    import joblib

    key = joblib.hash((task.function, task.arguments, code_version()), hash_name="sha1")
    return cache_folder() / "tasks" / f"{key}.pickle"


def _keep(place: Path, result: Any) -> None:
    content = pickle.dumps(result)
    # A run does not need its checkpoints, so a full cache disk must not stop it.
    with suppress(InputError, OSError):
        place.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with atomic(place) as draft:
            draft.write_bytes(hashlib.sha1(content).digest() + content)


def _recall(place: Path) -> Any:
    stored = place.read_bytes()
    if hashlib.sha1(stored[20:]).digest() != stored[:20]:
        raise ValueError("damaged checkpoint")
    return pickle.loads(stored[20:])


def _prune() -> None:
    """Drop the oldest checkpoints beyond the limit."""
    with suppress(OSError):
        kept = [(path.stat(), path) for path in (cache_folder() / "tasks").iterdir()]
        total = 0
        for status, path in sorted(kept, key=lambda entry: -entry[0].st_mtime):
            if (total := total + status.st_size) > KEPT_BYTES:
                path.unlink()
