"""Opens the tables in a list of files, pairing fixed-width text with its control file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pisalens.data.archives import File
from pisalens.data.iea_files import iea_name
from pisalens.data.readers import open_sources
from pisalens.data.readers.control_file import ControlFile, is_control_file, parse_control_file
from pisalens.data.readers.converting import converting
from pisalens.data.readers.fixed_width import FixedWidthSource, first_records
from pisalens.data.readers.partitions import with_partitions_joined
from pisalens.data.readers.source import Source, reading
from pisalens.data.unused import Unused
from pisalens.data.walking import Files, find_files
from pisalens.errors import InputError, listing

TEXT = (".txt", ".dat", ".sps")
LARGEST_CONTROL_FILE = 2**23
NO_TABLE = "being no table of the survey's data"


@dataclass
class Sources:
    found: list[Source] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)
    of_teachers: list[File] = field(default_factory=list)
    """The link and teacher files, which have not been opened."""


def find_sources(paths: list[Path], expected: Collection[str]) -> list[Source]:
    return open_files(find_files(paths), expected).found


def open_files(files: Files, expected: Collection[str]) -> Sources:
    """Every table in the files. `expected` column names help to find a saved table's header."""
    with converting(files.found):
        return _open_files(files, expected)


def _open_files(files: Files, expected: Collection[str]) -> Sources:
    controls = _control_files(files.found)
    sources, needed = Sources(unused=[*files.unused]), []
    for file in files.found:
        if file in controls:
            continue
        if file.suffix == ".sps" or (len(files.found) > 1 and _is_other_text(file, expected)):
            sources.unused.append(Unused(file.name, NO_TABLE))
        elif file.suffix in TEXT and (_named_by(file, controls.values()) or _is_fixed_width(file)):
            needed.append(_control_for(file, [*controls.values()] or _controls_beside(file)))
            sources.found.append(FixedWidthSource(file, needed[-1]))
        elif tables := open_sources(file, expected):
            sources.found += tables
        else:
            sources.unused.append(Unused(file.name, NO_TABLE))
    # The IEA's names tell samples and kinds of file apart, so each such file stays a table.
    named = [source for source in sources.found if iea_name(source.name)]
    sources.found = named + with_partitions_joined([s for s in sources.found if s not in named])
    sources.unused += [
        Unused(control.name, "being the control file of no data file here")
        for control in controls.values()
        if not any(control.fields == other.fields for other in needed)
    ]
    return sources


def _control_files(files: list[File]) -> dict[File, ControlFile]:
    controls = {}
    for file in files:
        if file.suffix in TEXT and file.size < LARGEST_CONTROL_FILE:
            with reading(file.name):
                text = file.start(LARGEST_CONTROL_FILE).decode("cp1252", errors="replace")
            if is_control_file(text):
                controls[file] = parse_control_file(file.name, text)
    return controls


def _controls_beside(file: File) -> list[ControlFile]:
    """A file named on its own is read with the control file that lies beside it."""
    beside = [File(path) for path in file.location.parent.iterdir() if path.is_file()]
    return [*_control_files(beside).values()]


def _is_other_text(file: File, expected: Collection[str]) -> bool:
    """Whether it is neither UTF-8 nor headed like data, as a read-me in UTF-16 is."""
    if file.suffix not in TEXT or b"\0" not in (start := file.start(2**16)):
        return False
    letters = start.replace(b"\0", b"").upper()
    return sum(name.encode() in letters for name in expected) < 2


def _is_fixed_width(file: File) -> bool:
    """Records of digits with no separator, as against a delimited table or a read-me."""
    first = b"".join(first_records(file)[:1])
    digits = sum(map(first.count, b"0123456789 .-"))
    return len(first) > 20 and digits > 0.7 * len(first) and not any(map(first.count, b",;\t|"))


def _named_by(file: File, controls: Iterable[ControlFile]) -> list[ControlFile]:
    return [c for c in controls if PurePosixPath(c.data_name).stem.lower() == file.stem]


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
