"""Files on disk, compressed or inside zips, unpacked into the cache only when they are read."""

import bz2
import gzip
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase
from pathlib import Path, PurePosixPath

from pisalens.data.cache.unpacked import cached_file
from pisalens.data.stamps import Stamp, Status
from pisalens.errors import InputError
from pisalens.progress import progress

LARGEST_MEMBER = 16 * 2**30
MOST_MEMBERS = 10_000
DEEPEST_NESTING = 4
DEFLATE64 = 9
CHUNK = 2**20
DECOMPRESSORS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


@dataclass(frozen=True)
class File:
    location: Path
    """The file itself, or the outermost zip that holds it."""
    member: zipfile.ZipInfo | None = None
    archive: "File | None" = None
    """The zip that a member lies in."""

    @cached_property
    def origin(self) -> str:
        """Its full path, through any zips."""
        if not (self.member and self.archive):
            return str(self.location.resolve())
        return f"{self.archive.origin}/{self.member.filename}".replace("\\", "/")

    @property
    def name(self) -> str:
        return PurePosixPath(self.origin).name if self.member else self.location.name

    @property
    def suffix(self) -> str:
        """What tells the format: `.csv` for both a.CSV and a.csv.gz."""
        return self._plain_name.suffix.lower()

    @property
    def stem(self) -> str:
        return self._plain_name.stem.lower()

    @property
    def size(self) -> int:
        return self.member.file_size if self.member else self.location.stat().st_size

    @property
    def member_state(self) -> object:
        """Changes with a member's content, whose checksum is verified whenever it is read."""
        assert self.member
        return Status.of(self.location), self.size, self.member.CRC

    @property
    def is_packed(self) -> bool:
        return bool(self.member or self._compression)

    def path(self) -> Path:
        """Where the content can be read on disk."""
        if not self.is_packed:
            return self.location
        if self.member:
            return cached_file(self.origin, self.member_state, self.suffix, self._unpack)
        stamp = Stamp.of(self.location)

        def unpack(target: Path) -> None:
            self._unpack(target)
            if not stamp.still_fits(self.location):
                raise changed(self.name)

        return cached_file(self.origin, (stamp.key, self.suffix), self.suffix, unpack)

    def start(self, length: int) -> bytes:
        """The first bytes, without unpacking the rest."""
        content = bytearray()
        for chunk in self.chunks():
            content += chunk
            if len(content) >= length:
                break
        return bytes(content[:length])

    def chunks(self) -> Iterator[bytes]:
        return self._decompressed() if self._compression else self._stored()

    @property
    def _compression(self) -> str | None:
        last = PurePosixPath(self.name).suffix.lower()
        return last if last in DECOMPRESSORS else None

    @property
    def _plain_name(self) -> PurePosixPath:
        name = PurePosixPath(self.name)
        return name.with_suffix("") if self._compression else name

    def _stored(self) -> Iterator[bytes]:
        if self.member and self.archive:
            yield from _checked(self.archive.path(), self.member, self.archive.origin)
            return
        with self.location.open("rb") as stream:
            yield from iter(lambda: stream.read(CHUNK), b"")

    def _decompressed(self) -> Iterator[bytes]:
        path = self.location
        if self.member:
            path = cached_file(f"{self.origin} as stored", self.member_state, "", self._copy)
        size = 0
        try:
            with DECOMPRESSORS[str(self._compression)](path) as stream:
                for chunk in iter(lambda: stream.read(CHUNK), b""):
                    if (size := size + len(chunk)) > LARGEST_MEMBER:
                        raise _too_large(self.name)
                    yield chunk
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise _damaged(self.name, str(error)) from error

    def _unpack(self, target: Path) -> None:
        self._write(self.chunks(), target)

    def _copy(self, target: Path) -> None:
        self._write(self._stored(), target)

    def _write(self, chunks: Iterator[bytes], target: Path) -> None:
        total = None if self._compression else self.size
        with target.open("wb") as stream, progress(f"Unpacking {self.name}", total) as advance:
            for chunk in chunks:
                advance(stream.write(chunk))


def members(archive: File, depth: int = 0) -> Iterator[File]:
    """The files in a zip, and in the zips within it."""
    path = archive.path()
    try:
        with zipfile.ZipFile(path) as opened:
            listed = [member for member in opened.infolist() if not member.is_dir()]
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise _damaged(archive.name, str(error)) from error
    if len(listed) > MOST_MEMBERS or depth >= DEEPEST_NESTING:
        raise InputError(
            f"{archive.name} is past the limit of {MOST_MEMBERS:,} files or {DEEPEST_NESTING} "
            "nested zips. Unpack the data files yourself."
        )
    if sum(member.file_size for member in listed) > LARGEST_MEMBER:
        raise _too_large(archive.name)
    for member in listed:
        file = File(archive.location, member, archive)
        if not any(map(is_litter, PurePosixPath(member.filename).parts)):
            yield from members(file, depth + 1) if file.suffix == ".zip" else [file]


def is_litter(name: str) -> bool:
    """Whether macOS, Windows or an office program left this file or folder behind."""
    return name.startswith(("._", "__MACOSX", "~$", ".~lock", ".DS_Store", "Thumbs.db"))


def _checked(archive: Path, member: zipfile.ZipInfo, shown: str) -> Iterator[bytes]:
    """A member's content, checked here because inflate64 notices no damage."""
    size = crc = 0
    try:
        for chunk in _inflated(archive, member):
            size, crc = size + len(chunk), zlib.crc32(chunk, crc)
            if size > member.file_size:
                break
            yield chunk
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        RuntimeError,
        struct.error,
    ) as error:
        raise _damaged(Path(shown).name, str(error)) from error
    if (size, crc) != (member.file_size, member.CRC):
        raise _damaged(Path(shown).name, f"{member.filename} fails its checksum")


def _inflated(archive: Path, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type != DEFLATE64:
        with zipfile.ZipFile(archive) as opened, opened.open(member) as content:
            yield from iter(lambda: content.read(CHUNK), b"")
        return
    from inflate64 import Inflater

    inflater = Inflater()
    with archive.open("rb") as stream:
        stream.seek(member.header_offset + 26)
        stream.seek(sum(struct.unpack("<HH", stream.read(4))), 1)
        # Small steps, because Deflate64 can expand its input some 20,000-fold.
        for left in range(member.compress_size, 0, -(2**14)):
            yield inflater.inflate(stream.read(min(left, 2**14)))


def changed(name: str) -> InputError:
    return InputError(
        f"{name} has changed or moved since it was opened, so its rows may no longer match those "
        "that were read. Load it again."
    )


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} would unpack past the limit of {LARGEST_MEMBER // 2**30} GB. No survey's download "
        "is that large."
    )


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"The archive {name} is damaged or incomplete ({cause}). Download it again.")
