"""Tells whether a file is still the one that was read."""

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

LOCAL_FILE_SYSTEMS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "xfs", "zfs"}
"""Those that date every change themselves. Windows, FAT and network drives are not relied on."""
LONGEST_TICK_NS = 2 * 10**9
"""Two changes within one tick of a file system's clock get the same date."""


class Status(NamedTuple):
    """What the file system tells of a file."""

    size: int
    modified_ns: int
    changed_ns: int
    """Unlike the date of modification, no program can put this one back."""
    inode: int

    @classmethod
    def of(cls, path: Path) -> "Status":
        found = path.stat()
        return cls(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


@dataclass(frozen=True)
class Stamp:
    """One state of a file. Its content is hashed only if its status might miss a change."""

    status: Status
    content: str | None

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        return cls(Status.of(path), None if status_tells(path) else content_digest(path))

    @property
    def key(self) -> object:
        """Equal only for the same content."""
        return self.content or self.status

    def still_fits(self, path: Path) -> bool:
        is_same = Status.of(path) == self.status
        return is_same and (self.content is None or self.content == content_digest(path))


def status_tells(path: Path) -> bool:
    """Whether any later change to the file will change its status."""
    return time.time_ns() - path.stat().st_ctime_ns > LONGEST_TICK_NS and is_local(path)


def is_local(path: Path) -> bool:
    """Whether it lies on one of the `LOCAL_FILE_SYSTEMS`."""
    real = path.resolve()
    mounted = _file_systems(real.stat().st_dev)
    nearest = next((place for place in (real, *real.parents) if place in mounted), None)
    return nearest is not None and mounted[nearest] in LOCAL_FILE_SYSTEMS


def content_digest(path: Path) -> str:
    running = xxh3_128()
    with path.open("rb", buffering=0) as stream:
        while chunk := stream.read(2**18):
            running.update(chunk)
    return running.hexdigest()


@cache
def code_digest(folder: Path) -> str:
    """Changes with any line of the Python files in a folder, and in the folders within it."""
    return digest([content_digest(path) for path in sorted(folder.rglob("*.py"))])


def digest(*parts: object) -> str:
    """A name for some values, which is safe in a path."""
    return xxh3_128(ascii(parts).encode()).hexdigest()


@cache
def _file_systems(device: int) -> dict[Path, str]:
    """The type of each, by where it is mounted. A `device` not seen before gets a new list."""
    import psutil

    try:
        return {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    except OSError:
        return {}
