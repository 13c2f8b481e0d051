"""The results folder: it shows the latest run, keeps earlier ones, and spares the user's files.

A save writes its files to `new/` in a hidden staging folder, moves the earlier run's files to
`old/` there, and then moves its own into place. run.json goes last, so a save has happened once
`new/run.json` is gone. Wherever a save stops, `_settle` can therefore finish it or undo it.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pisalens.errors import InputError, listing
from pisalens.files import writing
from pisalens.text import file_stem

RECORD = "run.json"
EDITABLE = "report.docx"
EARLIER = "earlier"
STAGING = ".pisalens-"
LOCK = ".pisalens.lock"
LOCK_SECONDS: float = 60
NEW, OLD, REPEATED = "new", "old", "repeated"
"""The subfolders of a staging folder. `old` becomes `repeated` if the new run says the same."""

Record = Mapping[str, Any]


def check_folder(folder: Path) -> None:
    """Before the work: tidy up after interrupted saves, and see that results can be saved."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file. Name a folder for the results.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"You may not write to {nearest.absolute()}. Choose another folder.")
        # Version 0.1.0 staged a new folder beside it. A save that is running there holds the lock.
        with suppress(OSError, InputError):
            if _stagings(folder.parent):
                with _tidied(folder.parent, 0):
                    pass
        if folder.exists():
            with _tidied(folder, LOCK_SECONDS):
                editable = {EDITABLE} & _read_record(folder).get("files", {}).keys()
                names = ("report.html", *editable, "tables.xlsx", RECORD)
                _check_room(folder, names, _own_files(folder))


def write_folder(folder: Path, files: Mapping[str, bytes], record: Record) -> None:
    """Write the files, and the record with their digests."""
    listed = {**record, "files": {name: _digest(content) for name, content in files.items()}}
    text = json.dumps(listed, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
    files = {**files, RECORD: text}
    check_folder(folder)
    with writing(folder), _tidied(folder, LOCK_SECONDS):
        earlier = _own_files(folder)
        _check_room(folder, files, earlier)
        is_repeat = bool(earlier) and _repeats(json.loads(text), _read_record(folder))
        staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=folder))
        try:
            for name, content in files.items():
                (staging / NEW / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / NEW / name).write_bytes(content)
            _move(earlier, folder, staging / OLD)
            _move(files, staging / NEW, folder)
            if is_repeat:
                (staging / OLD).rename(staging / REPEATED)
        finally:
            _settle(staging)


def _repeats(new: Record, old: Record) -> bool:
    """Tell whether the same request gave the same tables, so that the old run can go.

    Names and sizes do not tell two inputs apart, and a frame has neither, so the tables decide.
    """
    request = (new.keys() | old.keys()) - {"files", "versions", "notes"}
    return all(new.get(key) == old.get(key) for key in request) and all(
        name in new["files"] and (new["files"][name] == digest or not name.startswith("tables/"))
        for name, digest in old["files"].items()
    )


@contextmanager
def _tidied(folder: Path, seconds: float) -> Iterator[None]:
    """Take the folder's lock, which ends with its process, and settle the saves that were left."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK, timeout=seconds):
            try:
                for staging in _stagings(folder):
                    _settle(staging)
                yield
            finally:
                with suppress(OSError):
                    (folder / LOCK).unlink()
    except Timeout as error:
        raise InputError(
            f"Another run is saving to {folder}. Wait for it, or choose another folder."
        ) from error


def _check_room(folder: Path, names: Iterable[str], ours: list[str]) -> None:
    foreign = [name for name in names if name not in ours and os.path.lexists(folder / name)]
    subfolders = {name.partition("/")[0] for name in names if "/" in name}
    if ours:
        subfolders.add(EARLIER)
    for name in sorted(subfolders):
        if os.path.lexists(folder / name) and not (folder / name).is_dir():
            foreign.append(name)
    if foreign:
        raise InputError(
            f"{folder} holds {listing(foreign, 4)}, which pisalens did not write or which changed "
            "since. Move what you want to keep, or choose another folder."
        )


def _read_record(folder: Path) -> Record:
    """Read the run.json that pisalens wrote there, or nothing."""
    with suppress(OSError, ValueError, RecursionError):
        match json.loads((folder / RECORD).read_bytes()):
            case {"format": int(), "command": str(), "files": dict()} as record:
                return record
    return {}


def _own_files(folder: Path) -> list[str]:
    """List the files of the run that the folder shows, without those edited since."""
    record = _read_record(folder)
    return [RECORD, *_unchanged(folder, record)] if record else []


def _unchanged(folder: Path, record: Record) -> list[str]:
    """List the record's files that lie in the folder as they were written."""
    names = []
    for name, digest in record.get("files", {}).items():
        # Anyone can have written the record, so its names must not lead out of the folder.
        with suppress(OSError, ValueError, RuntimeError):
            path = folder / name
            is_inside = path.resolve().relative_to(folder.resolve()).as_posix() == name
            if is_inside and path.is_file() and _digest(path.read_bytes()) == digest:
                names.append(name)
    return names


def _stagings(folder: Path) -> list[Path]:
    """List the staging folders in a folder. One that holds anything else is not pisalens's."""
    return [
        path
        for path in folder.glob(f"{STAGING}*")
        if not path.is_symlink()
        and os.access(path, os.R_OK | os.W_OK)
        and path.is_dir()
        and {entry.name for entry in path.iterdir()} <= {NEW, OLD, REPEATED}
    ]


def _settle(staging: Path) -> None:
    """Undo a save that did not get to its end, keep the earlier run, and remove the staging."""
    folder, new, old = staging.parent, staging / NEW, staging / OLD
    if unfinished := _read_record(new):
        if not (folder / RECORD).exists():
            moved_in = [n for n in _unchanged(folder, unfinished) if not (new / n).exists()]
            _move(moved_in, folder, new)
            if (old / RECORD).exists():
                _move([RECORD], old, folder)
        moved_out = _unchanged(old, _read_record(folder))
        _move([name for name in moved_out if not os.path.lexists(folder / name)], old, folder)
        (new / RECORD).unlink()
    if any(path.is_file() for path in old.rglob("*")):
        _keep(old, folder / EARLIER)
    shutil.rmtree(staging, ignore_errors=True)


def _keep(run: Path, earlier: Path) -> None:
    """Move a run into a subfolder that is named after its time and its command."""
    written = max(path.stat().st_mtime for path in run.rglob("*") if path.is_file())
    command = file_stem(_read_record(run).get("command", "run"))
    name = f"{datetime.fromtimestamp(written):%Y-%m-%d-%H%M%S}-{command}"
    places = (earlier / (name if number == 1 else f"{name}-{number}") for number in count(1))
    earlier.mkdir(exist_ok=True)
    run.rename(next(place for place in places if not os.path.lexists(place)))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
        if "/" in name:
            with suppress(OSError):  # Only an empty subfolder goes.
                (source / name).parent.rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
