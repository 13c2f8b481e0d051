"""Where the cache is, what it holds, and how it stays within its size."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf, nan
from pathlib import Path
from typing import BinaryIO

from pisalens.errors import InputError
from pisalens.files import user_path

UNPACKED, COLUMNS, TASKS = SECTIONS = ("unpacked", "columns", "tasks")
ORIGIN = "origin.txt"
"""In the folder of one file's entries, the name of that file."""
DRAFT = ".draft"
USUAL_GIGABYTES = 10
_DIGEST = "[0-9a-f]{24}(?:[0-9a-f]{8})?"
_DRAFT = rf"\.[0-9a-f]{{24}}\{DRAFT}"
_SHELF = rf"(?:{UNPACKED}|{COLUMNS})/{_DIGEST}"
_OWN_NAMES = re.compile(
    rf"(?:^|/)(?:{_SHELF}/(?:{_DIGEST}-[^/]+|{_DRAFT})"
    rf"|{TASKS}/(?:[0-9a-f]{{40}}\.pickle|{_DRAFT})"
    # Version 0.1.0 left locks, and drafts that it named after its process.
    rf"|{UNPACKED}/[0-9a-f]{{24}}(?:\.lock|/\.new\.\d+\.draft[^/]*)"
    rf"|{TASKS}/\.[0-9a-f]{{40}}\.\d+\.draft\.pickle)$"
)
_unpruned: dict[Path | None, float] = {}
"""By cache folder, the bytes that this process has added since it last pruned."""


@dataclass(frozen=True)
class _Entry:
    path: Path
    size: int
    used_ns: int


def cache_folder() -> Path | None:
    """The folder, which may not exist yet. None if the cache is switched off."""
    if named := os.environ.get("PISALENS_CACHE"):
        return None if named.lower() == "off" else user_path(named).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("pisalens")


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get("PISALENS_CACHE_GB") or USUAL_GIGABYTES
    try:
        gigabytes = float(given)
    except ValueError:
        gigabytes = nan
    if not 0 <= gigabytes < inf:
        raise InputError(f"PISALENS_CACHE_GB is {given!r}, but must be a number, such as 10.")
    return int(gigabytes * 2**30)


def is_entry(path: Path) -> bool:
    """Whether pisalens wrote this file. The cache may lie among a user's own folders."""
    return bool(_OWN_NAMES.search(path.as_posix()))


def is_shelf(path: Path) -> bool:
    """Whether this is the folder of one file's entries, in this cache or in any other."""
    return bool(re.fullmatch(_SHELF, f"{path.parent.name}/{path.name}"))


def list_cache() -> list[tuple[str, int]]:
    """What is kept, and its size in bytes."""
    sizes, tasks = Counter[str](), []
    for entry in _entries():
        folder = entry.path.parent
        if folder.name == TASKS:
            tasks.append(entry.size)
        if folder.name in SECTIONS:
            continue
        origin = "an unknown file"
        with suppress(OSError):
            origin = (folder / ORIGIN).read_text(encoding="utf-8", errors="replace")
        sizes[f"{origin} ({folder.parent.name})"] += entry.size
    listed = sorted(sizes.items())
    return [*listed, (f"{len(tasks)} finished tasks", sum(tasks))] if tasks else listed


def clear_cache() -> int:
    """Remove all that no run is using, and return the bytes freed."""
    freed = sum(entry.size for entry in _entries() if remove(entry.path))
    for section in _sections():
        for folder in [*filter(is_shelf, section.glob("*/")), section]:
            _remove_if_empty(folder)
    return freed


def make_up_for(size: int) -> None:
    """Count a new entry. Pruning lists all entries, so it waits for a hundredth of the limit."""
    folder = cache_folder()
    _unpruned[folder] = _unpruned.get(folder, inf) + size
    if _unpruned[folder] > size_limit() / 100:
        _prune()


def prune_if_behind() -> None:
    """Prune if this process has added entries, which may have been in use until now."""
    if cache_folder() in _unpruned:
        _prune()


def _prune() -> None:
    """Remove the drafts of killed runs, and beyond the limit, what was used longest ago."""
    _unpruned[cache_folder()] = 0
    entries = [
        entry
        for entry in sorted(_entries(), key=lambda entry: entry.used_ns)
        if not (entry.path.suffix == DRAFT and remove(entry.path))
    ]
    excess = sum(entry.size for entry in entries) - size_limit()
    for entry in entries:
        if excess > 0 and remove(entry.path):
            excess -= entry.size
            _remove_if_empty(entry.path.parent)


def remove(path: Path) -> bool:
    """Remove an entry, unless some run holds it."""
    try:
        with path.open("rb") as stream:
            _lock(stream, alone=True)
            if sys.platform == "win32":
                stream.close()
            path.unlink()
    except OSError:
        return False
    return True


def hold(stream: BinaryIO) -> None:
    """Keep `remove` from an entry for as long as it is open. A killed run lets go by itself."""
    _lock(stream, alone=False)


def _lock(stream: BinaryIO, *, alone: bool) -> None:
    if sys.platform == "win32":  # It never removes a file that is open.
        return
    import fcntl

    try:
        fcntl.flock(stream, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        pass  # Some network drives have no locks.


def _sections() -> list[Path]:
    folder = cache_folder()
    return [folder / section for section in SECTIONS] if folder else []


def _entries() -> Iterator[_Entry]:
    for section in _sections():
        for folder, within, names in os.walk(section):
            within[:] = [name for name in within if is_shelf(Path(folder, name))]
            for path in filter(is_entry, (Path(folder, name) for name in names)):
                with suppress(OSError):  # Another run may just have removed it.
                    status = path.stat()
                    yield _Entry(path, status.st_size, status.st_atime_ns)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if is_shelf(folder) and [*folder.iterdir()] == [folder / ORIGIN]:
            (folder / ORIGIN).unlink()
        folder.rmdir()
