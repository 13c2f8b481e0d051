"""Lists the files at the paths that a user gives, and what was passed over on the way."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pisalens.data.archives import File, is_litter, members
from pisalens.data.cache.folder import is_entry, is_shelf
from pisalens.data.readers import SUFFIXES
from pisalens.data.unused import Unused
from pisalens.errors import InputError, listing, nearest

READABLE = (*SUFFIXES, ".sps")
LONGEST_SHOWN = 200
SIMULATED_TRUTH = "SIMULATED_truth.json"
"""What `simulate` writes beside its data, for the user and not for `load`."""


@dataclass
class Files:
    found: list[File] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)


def find_files(paths: Iterable[Path]) -> Files:
    """Every data or control file at the paths, once each."""
    files, visited = Files(), set[Path]()
    for path in paths:
        require_path(path)
        if path.resolve() in visited:
            continue
        count = len(files.found)
        _visit(path, files, visited)
        if len(files.found) == count and not (path.is_dir() and count):
            raise InputError(
                f"{path} {'holds no' if path.is_dir() else 'is not a'} survey data file. "
                f"Expected one of {listing([*SUFFIXES, '.zip'], most=30)}."
            )
    return _without_unpacked_members(files)


def require_path(path: Path) -> None:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        beside = [entry.name for entry in path.parent.glob("[!.]*")] if path.parent.is_dir() else []
        hint = nearest(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file or folder {path}. {hint}") from None
    except (OSError, ValueError) as error:
        shown = str(path) if len(str(path)) <= LONGEST_SHOWN else f"{str(path)[:LONGEST_SHOWN]}..."
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{shown} cannot be opened: {cause}. Check the path.") from error


def _visit(path: Path, files: Files, visited: set[Path]) -> None:
    """Links are followed. `visited` keeps one that leads back from counting anything twice."""
    if (target := path.resolve()) in visited:
        return
    visited.add(target)
    if path.is_dir():
        _visit_folder(path, files, visited)
        return
    given = File(path)
    for file in members(given) if given.suffix == ".zip" else [given]:
        if file.suffix in READABLE and path.is_file():
            files.found.append(file)
        elif file.name != SIMULATED_TRUTH:
            files.unused.append(Unused(file.name, "being in no format that pisalens reads"))


def _visit_folder(folder: Path, files: Files, visited: set[Path]) -> None:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    if results := _results_in(folder):
        visited.update(results)
        files.unused.append(Unused(str(folder / "run.json"), "being results of pisalens"))
    for entry in entries:
        # A cache among the data holds copies of files that may since have been replaced.
        if is_litter(entry.name) or is_shelf(entry) or is_entry(entry):
            continue
        if entry.name.startswith("."):
            files.unused.append(Unused(entry.name, "being hidden"))
        elif not entry.exists():
            raise InputError(f"{entry} is a link that leads nowhere. Mend it, or remove it.")
        else:
            _visit(entry, files, visited)


def _results_in(folder: Path) -> list[Path]:
    """The files that a run's record lists as its own. Any others beside them may be data."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / "run.json").read_bytes())
        return [(folder / name).resolve() for name in ("run.json", *record["files"])]
    return []


def _without_unpacked_members(files: Files) -> Files:
    """A zip's member that also lies unpacked counts once, without the cost of unpacking it."""
    kept: dict[str, list[File]] = {}
    copies = []
    for file in sorted(files.found, key=lambda file: bool(file.member)):
        namesakes = kept.setdefault(file.name.lower(), [])
        if any(_is_unpacked_as(file, other) for other in namesakes):
            copies.append(Unused(file.origin, "as it also lies unpacked"))
        else:
            namesakes.append(file)
    found = [file for namesakes in kept.values() for file in namesakes]
    found.sort(key=lambda file: READABLE.index(file.suffix))
    return Files(found, files.unused + copies)


def _is_unpacked_as(file: File, other: File) -> bool:
    if not file.member or other.member or file.size != other.size:
        return False
    return file.start(2**20) == other.start(2**20)
