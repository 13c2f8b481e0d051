"""Writes and reads single entries, which only their owner may open."""

import errno
import io
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_128

from pisalens._version import __version__
from pisalens.data.cache.folder import (
    DRAFT,
    ORIGIN,
    SECTIONS,
    hold,
    is_entry,
    is_shelf,
    make_up_for,
    remove,
    size_limit,
)
from pisalens.data.stamps import digest

CHECKSUM_BYTES = 16


@dataclass(frozen=True)
class Shelf:
    """The entries that were made from one state of one file.

    Names in the cache are digests, so nothing in an archive can choose where it lands.
    """

    section: Path
    origin: str
    state: object
    """All that the entries depend on, by its `repr`."""

    @property
    def folder(self) -> Path:
        return self.section / digest(self.origin)

    def path(self, name: str) -> Path:
        return self.folder / f"{self._prefix}{name}"

    def entries(self, start: str = "") -> list[Path]:
        """Those whose names start so."""
        try:
            names = sorted(os.listdir(self.folder))  # noqa: PTH208
        except OSError:
            return []
        prefix = self._prefix + start
        return [self.folder / name for name in names if name.startswith(prefix)]

    def keep(self, name: str, content: bytes) -> None:
        """Write a small entry, if that is possible."""
        with suppress(OSError):
            self.prepare()
            keep(self.path(name), content)

    def prepare(self) -> None:
        """Make its folder, without what was made from other states of the file."""
        _make_private(self.folder)
        with _create(self.folder / ORIGIN) as stream:
            stream.write(self.origin.encode(errors="replace"))
        for path in self.folder.iterdir():
            if is_entry(path) and not path.name.startswith(self._prefix):
                remove(path)

    @property
    def _prefix(self) -> str:
        return f"{digest(__version__, self.state)}-"


@dataclass(frozen=True)
class Draft:
    """An entry that is being written."""

    path: Path
    stream: BinaryIO

    def publish(self, target: Path) -> None:
        self.stream.flush()
        if os.name == "nt":  # It renames no open file.
            self.stream.close()
        size = self.path.stat().st_size
        self.path.replace(target)
        mark_used(target)
        make_up_for(size)


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """A new file, which is removed again unless the block publishes it."""
    _make_private(folder)
    path = folder / f".{os.urandom(12).hex()}{DRAFT}"
    try:
        with _create(path) as stream:
            hold(stream)
            yield Draft(path, stream)
    finally:
        with suppress(OSError):
            path.unlink()


def check_room(folder: Path, size: int) -> None:
    """An entry that only saves time must neither outgrow the cache nor fill the disk."""
    if size > min(size_limit(), shutil.disk_usage(folder).free // 2):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def keep(path: Path, content: bytes) -> None:
    """Write a small entry, if that is possible."""
    with suppress(OSError), drafting(path.parent) as draft:
        draft.stream.write(sealed(content, path))
        draft.publish(path)


def recall(path: Path) -> bytes | None:
    """What `keep` wrote. None if it is absent or damaged."""
    try:
        with open_entry(path) as stream:
            content = unsealed(stream.read(), path)
    except OSError:
        return None
    mark_used(path)
    return content


def open_entry(path: Path) -> io.BufferedReader:
    """Open an entry, unless someone else could have written it.

    Anyone can compute a checksum, and loading a task's pickle runs whatever code it names.
    """
    _check_own(path.parent.stat())
    stream = path.open("rb")
    try:
        _check_own(os.fstat(stream.fileno()))
    except OSError:
        stream.close()
        raise
    return stream


def _check_own(status: os.stat_result) -> None:
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
        raise PermissionError(errno.EACCES, "Other users can write to it")


def sealed(content: bytes, path: Path) -> bytes:
    """The content behind a checksum, which also tells the entry that it belongs to."""
    return xxh3_128(path.name.encode() + content).digest() + content


def unsealed(stored: bytes, path: Path) -> bytes | None:
    content = stored[CHECKSUM_BYTES:]
    return content if sealed(content, path) == stored else None


def mark_used(path: Path) -> None:
    """Set its date of access, which most systems do not keep up themselves."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def _create(path: Path) -> BinaryIO:
    stream = open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    with suppress(OSError):
        path.chmod(0o600)
    return stream


def _make_private(folder: Path) -> None:
    """Make a section, or a folder in one. A folder of the user's own keeps its mode."""
    is_section = folder.name in SECTIONS
    if not is_section:
        _make_private(folder.parent)
    elif not folder.parent.exists():
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.parent.chmod(0o700)
    folder.mkdir(0o700, exist_ok=True)
    is_open = os.name != "nt" and folder.stat().st_mode & 0o777 != 0o700
    if is_open and (not is_section or all(is_entry(p) or is_shelf(p) for p in folder.iterdir())):
        folder.chmod(0o700)
    _check_own(folder.stat())
