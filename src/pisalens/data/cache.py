"""The disposable folder that holds unpacked data and finished tasks."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from pisalens._version import __version__
from pisalens.files import atomic, writing

SECTIONS = ("unpacked", "tasks")


def cache_folder() -> Path:
    if named := os.environ.get("PISALENS_CACHE"):
        return Path(named)
    usual = user_cache_path("pisalens")
    nearest = next(folder for folder in (usual, *usual.parents) if os.path.exists(folder))  # noqa: PTH110
    return usual if os.access(nearest, os.W_OK | os.X_OK) else _temporary_folder()


@cache
def _temporary_folder() -> Path:
    """A cache that lasts as long as the process, for an account without a writable home."""
    folder = tempfile.mkdtemp(prefix="pisalens-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def cached_file(origin: str, stamp: object, suffix: str, build: Callable[[Path], None]) -> Path:
    """The file that `build` makes from `origin`, made again if `stamp` or the file itself changes.

    Names in the cache are digests, so nothing in an archive can choose where it lands.
    """
    path = _place(origin, suffix)
    if is_cached(origin, stamp, suffix):
        return path
    from filelock import FileLock

    folder = path.parent
    with writing(cache_folder()):
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder.with_suffix(".lock")):
            if not is_cached(origin, stamp, suffix):
                shutil.rmtree(folder, ignore_errors=True)
                with atomic(path) as draft:
                    build(draft)
                (folder / "origin.txt").write_text(origin, encoding="utf-8", errors="replace")
                (folder / "seal").write_bytes(_seal(stamp, path))
    return path


def is_cached(origin: str, stamp: object, suffix: str) -> bool:
    """Whether `cached_file` has nothing to build. A seal is written last, so it needs no lock."""
    path = _place(origin, suffix)
    try:
        return path.with_name("seal").read_bytes() == _seal(stamp, path)
    except OSError:
        return False


def _place(origin: str, suffix: str) -> Path:
    return cache_folder() / "unpacked" / _digest(origin) / f"content{suffix}"


def _seal(stamp: object, path: Path) -> bytes:
    return _digest(repr((__version__, stamp, file_stamp(path)))).encode()


def file_stamp(path: Path) -> tuple[int, int, int]:
    """Changes with every write, even one that keeps the size and puts the old date back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def list_cache() -> list[tuple[str, int]]:
    """What each entry holds, and its size in bytes."""
    entries = [
        (origin.read_text(encoding="utf-8"), _size(origin.parent))
        for origin in sorted(cache_folder().glob("unpacked/*/origin.txt"))
    ]
    if tasks := list(cache_folder().glob("tasks/*")):
        entries.append((f"{len(tasks)} finished tasks", _size(cache_folder() / "tasks")))
    return entries


def clear_cache() -> int:
    """Empty the cache, and return the bytes freed."""
    freed = sum(_size(cache_folder() / section) for section in SECTIONS)
    for section in SECTIONS:
        shutil.rmtree(cache_folder() / section, ignore_errors=True)
    return freed


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
