"""The results folder: replaced as a whole, without touching a file that pisalens did not write."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pisalens.errors import InputError, listing
from pisalens.files import writing

RECORD = "run.json"
STAGING = ".pisalens-"


def check_folder(
    folder: Path, names: Iterable[str] = ("report.html", "tables.xlsx", RECORD)
) -> set[str]:
    """The earlier run's files that are unchanged. Any other in the way of `names` is an error."""
    if in_the_way := [p for p in (folder, *folder.parents) if p.exists() and not p.is_dir()]:
        raise InputError(f"{in_the_way[0]} is a file. Name a folder for the results.")
    ours = set()
    # A run that was killed while it moved its files in has left its record behind.
    for record in [folder / RECORD, *folder.glob(f"{STAGING}*/*/{RECORD}")]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            for name, digest in json.loads(record.read_bytes())["files"].items():
                path = folder / name
                inside = path.resolve().is_relative_to(folder.resolve())
                if inside and path.is_file() and _digest(path.read_bytes()) == digest:
                    ours.add(name)
            ours |= {RECORD} if record.parent == folder else set()
    if foreign := [name for name in names if name not in ours and (folder / name).exists()]:
        raise InputError(
            f"{folder} holds {listing(foreign, 4)}, which pisalens did not write or which changed "
            "since. Move what you want to keep, or choose another folder."
        )
    return ours


def write_folder(folder: Path, files: Mapping[str, bytes], record: Mapping[str, Any]) -> None:
    """Write the files, and the record with their digests."""
    listed = {**record, "files": {name: _digest(content) for name, content in files.items()}}
    files = {**files, RECORD: json.dumps(listed, indent=2, ensure_ascii=False).encode()}
    earlier, is_new = check_folder(folder, files), not folder.exists()
    with writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=folder.parent if is_new else folder))
        try:
            for name, content in files.items():
                (staging / "new" / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / "new" / name).write_bytes(content)
            if is_new:
                (staging / "new").rename(folder)
            else:
                moves = [(folder / name, staging / "old" / name) for name in sorted(earlier)]
                _move_all(moves + [(staging / "new" / name, folder / name) for name in files])
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All of the moves, or none."""
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.replace(source)
        raise


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
