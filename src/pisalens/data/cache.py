"""The disposable folder that holds unpacked data and finished tasks."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from pisalens.files import atomic, writing

SECTIONS = ("unpacked", "tasks")


def cache_folder() -> Path:
    return Path(os.environ.get("PISALENS_CACHE") or user_cache_path("pisalens"))


def cached_file(origin: str, stamp: object, suffix: str, build: Callable[[Path], None]) -> Path:
    """The file that `build` makes from `origin`, made again whenever `stamp` changes.

    Names in the cache are digests, so nothing in an archive can choose where it lands.
    """
    from filelock import FileLock

    folder = cache_folder() / "unpacked" / _digest(origin)
    version = _digest(repr(stamp))
    with writing(cache_folder()):
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder.with_suffix(".lock")):
            for path in folder.glob(f"{version}-*"):
                if path.name == f"{version}-{path.stat().st_size}{suffix}":
                    return path
            shutil.rmtree(folder, ignore_errors=True)
            with atomic(folder / f"new{suffix}") as draft:
                build(draft)
            (folder / "origin.txt").write_text(origin, encoding="utf-8")
            made = folder / f"new{suffix}"
            # The size in the name shows up an entry that was cut short later.
            return made.rename(folder / f"{version}-{made.stat().st_size}{suffix}")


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
