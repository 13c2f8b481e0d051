"""Finds the tables in files, zips and folders."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from pisalens.data.archives import File, is_clutter, members
from pisalens.data.readers import SUFFIXES, open_source
from pisalens.data.readers.control_file import ControlFile, is_control_file, parse_control_file
from pisalens.data.readers.fixed_width import FixedWidthSource, first_records
from pisalens.data.readers.source import Source
from pisalens.errors import InputError, listing, nearest

TEXT = (".txt", ".dat", ".sps")
LARGEST_CONTROL_FILE = 2**23


def find_files(paths: Iterable[Path]) -> list[File]:
    """Every data or control file at the paths, once each."""
    found: list[File] = []
    for path in paths:
        require_path(path)
        here = [file for file in _walk(path) if file.suffix in (*SUFFIXES, *TEXT)]
        if not here:
            raise InputError(
                f"{path} {'holds no' if path.is_dir() else 'is not a'} PISA data file. "
                f"Expected one of {listing([*SUFFIXES, '.zip'], most=20)}."
            )
        found += here
    return _without_copies(found)


def require_path(path: Path) -> None:
    if not path.exists():
        beside = [entry.name for entry in path.parent.glob("[!.]*")] if path.parent.is_dir() else []
        hint = nearest(path.name, beside) if beside else "Check the path."
        raise InputError(f"There is no file or folder {path}. {hint}")


def find_sources(paths: list[Path], expected: Collection[str]) -> list[Source]:
    files = find_files(paths)
    controls = _control_files(files)
    sources: list[Source] = []
    for file in files:
        if file in controls or file.suffix == ".sps":
            continue
        if file.suffix in TEXT and (_named_by(file, controls.values()) or _is_fixed_width(file)):
            # A file named on its own is read with the control file that lies beside it.
            beside = [File(path) for path in file.location.parent.iterdir() if path.is_file()]
            candidates = [*controls.values()] or [*_control_files(beside).values()]
            sources.append(FixedWidthSource(file, _control_for(file, candidates)))
        elif file.suffix not in TEXT or len(files) == 1 or b"\0" not in file.start(1024):
            sources.append(open_source(file, expected))
    return sources


def _walk(path: Path) -> Iterator[File]:
    inside = [p for p in sorted(path.rglob("*")) if not is_clutter(p.relative_to(path).parts)]
    results = {entry.parent for entry in inside if entry.name == "run.json"} - {path}
    for entry in inside if path.is_dir() else [path]:
        if entry.is_file() and results.isdisjoint(entry.parents):
            yield from members(File(entry)) if entry.suffix.lower() == ".zip" else [File(entry)]


def _without_copies(files: list[File]) -> list[File]:
    """Drop a zip's member that lies unpacked too, and a file saved again in a poorer format."""
    order = (*SUFFIXES, *TEXT)
    kept: dict[str, list[File]] = {}
    for file in sorted(files, key=lambda file: (order.index(file.suffix), bool(file.member))):
        namesakes = kept.setdefault(PurePosixPath(file.name).stem.lower(), [])
        if not any(_is_copy(file, other) for other in namesakes):
            namesakes.append(file)
    return [file for namesakes in kept.values() for file in namesakes]


def _is_copy(file: File, other: File) -> bool:
    if file.suffix != other.suffix:
        return file.location.parent == other.location.parent and ".sps" not in file.suffix
    unpacked = bool(file.member) and not other.member and file.size == other.size
    return file.origin == other.origin or (unpacked and file.start(2**20) == other.start(2**20))


def _control_files(files: list[File]) -> dict[File, ControlFile]:
    texts = {
        file: file.start(file.size).decode("cp1252", errors="replace")
        for file in files
        if file.suffix in TEXT and file.size < LARGEST_CONTROL_FILE
    }
    return {
        file: parse_control_file(file.name, text)
        for file, text in texts.items()
        if is_control_file(text)
    }


def _is_fixed_width(file: File) -> bool:
    """Records of digits with no separator, as against a delimited table or a read-me."""
    first = b"".join(first_records(file)[:1])
    digits = sum(map(first.count, b"0123456789 .-"))
    return len(first) > 20 and digits > 0.7 * len(first) and not any(map(first.count, b",;\t|"))


def _named_by(file: File, controls: Iterable[ControlFile]) -> list[ControlFile]:
    stem = PurePosixPath(file.name).stem.lower()
    return [
        control for control in controls if PurePosixPath(control.data_name).stem.lower() == stem
    ]


def _control_for(file: File, controls: list[ControlFile]) -> ControlFile:
    """The control file that names the data file, or else the only one of its record width."""
    named, records = _named_by(file, controls), first_records(file) or [b""]
    widths = range(max(len(record.rstrip()) for record in records), max(map(len, records)) + 1)
    fitting = [control for control in named or controls if control.width in widths] or named
    if not fitting or any(control.fields != fitting[0].fields for control in fitting):
        raise InputError(
            f"{file.name} is fixed-width text, {widths[-1]} characters wide, and needs the one "
            "SPSS control file that describes it; found "
            f"{listing(c.name for c in controls) or 'none'}. The OECD offers it beside the data. "
            "Put it in the same folder."
        )
    return fitting[0]
