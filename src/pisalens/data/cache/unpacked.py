"""Files that a library can read only from disk, such as the members of a zip."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import RLock
from typing import BinaryIO

from pisalens.data.cache.entries import Shelf, drafting, mark_used, open_entry
from pisalens.data.cache.folder import UNPACKED, cache_folder, hold, prune_if_behind, remove
from pisalens.data.stamps import Status, content_digest
from pisalens.errors import InputError
from pisalens.files import writing

MOST_HELD = 32
"""How many files stay open, and so safe from other runs' clearing, after they were asked for."""
Build = Callable[[Path], None]


@dataclass(frozen=True)
class _Held:
    stream: BinaryIO
    status: Status
    """As it was when its checksum was verified."""


_held: dict[Path, _Held] = {}
_lock = RLock()


def cached_file(origin: str, state: object, suffix: str, build: Build) -> Path:
    """The file that `build` writes from one state of `origin`.

    Where the cache cannot take it, it goes to a folder that lasts as long as the process.
    """
    with _lock:
        if folder := cache_folder():
            shelf = Shelf(folder / UNPACKED, origin, state)
            if path := _found(shelf) or _found_aside(origin, state):
                return path
            with suppress(OSError):
                return _built(shelf, suffix, build)
        with writing(Path(os.environ.get("TMPDIR", "the temporary folder"))):
            shelf = Shelf(temporary_folder() / UNPACKED, origin, state)
            return _found(shelf) or _built(shelf, suffix, build)


@contextmanager
def passing_file(origin: str, suffix: str, build: Build) -> Iterator[Path]:
    """As `cached_file`, for one use."""
    path = cached_file(f"{origin}, copy {os.urandom(8).hex()}", None, suffix, build)
    try:
        yield path
    finally:
        let_go(path.parent)
        shutil.rmtree(path.parent, ignore_errors=True)


@cache
def temporary_folder() -> Path:
    """A private folder that lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="pisalens-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def let_go(folder: Path | None = None) -> None:
    """Stop holding the files in one folder, or all of them."""
    with _lock:
        for path in [path for path in _held if folder in (None, path.parent)]:
            _held.pop(path).stream.close()


@atexit.register
def _finish() -> None:
    """A file that is held can outgrow the cache's limit, but only until the run ends."""
    let_go()
    with suppress(InputError):  # A limit that is no number has been reported by now.
        prune_if_behind()


def _found_aside(origin: str, state: object) -> Path | None:
    if not temporary_folder.cache_info().currsize:
        return None
    return _found(Shelf(temporary_folder() / UNPACKED, origin, state))


def _found(shelf: Shelf) -> Path | None:
    for path in shelf.entries():
        with suppress(OSError):
            is_verified = path in _held and _held[path].status == Status.of(path)
            _hold(path)
            if is_verified or content_digest(path) in path.name:
                return path
            let_go(path.parent)
            remove(path)
    return None


def _built(shelf: Shelf, suffix: str, build: Build) -> Path:
    let_go(shelf.folder)
    shelf.prepare()
    with drafting(shelf.folder) as draft:
        build(draft.path)
        path = shelf.path(content_digest(draft.path) + suffix)
        # Another run may have been quicker, and its hold is on its own file.
        if _found(shelf) != path:
            draft.publish(path)
            _hold(path)
    return path


def _hold(path: Path) -> None:
    stream = open_entry(path)
    try:
        hold(stream)
        mark_used(path)
        held = _Held(stream, Status.of(path))
    except OSError:
        stream.close()
        raise
    if path in _held:
        _held.pop(path).stream.close()
    _held[path] = held
    if len(_held) > MOST_HELD:
        _held.pop(next(iter(_held))).stream.close()
