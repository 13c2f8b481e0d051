"""A way to read an SPSS file's missing codes as they are.

polars-readstat nulls them, and its option to keep them holds the whole file in memory: 6 GB for a
cognitive file. A copy that declares other codes streams like any file.
"""

import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pisalens.data.cache.unpacked import passing_file

LAYOUT_CODE_AT, FIRST_RECORD_AT, VARIABLE_RECORD = 64, 176, 2
UNUSED_CODE = -1.5e300


@contextmanager
def with_codes_undeclared(path: Path) -> Iterator[Path]:
    def write(copy: Path) -> None:
        shutil.copyfile(path, copy)
        _overwrite_declarations(copy)

    with passing_file(str(path), path.suffix, write) as copy:
        yield copy


def _overwrite_declarations(path: Path) -> None:
    with path.open("r+b") as file:
        file.seek(LAYOUT_CODE_AT)
        order = "<" if file.read(1) != b"\0" else ">"
        file.seek(FIRST_RECORD_AT)
        while (record := struct.unpack(f"{order}6i8x", file.read(32)))[0] == VARIABLE_RECORD:
            _, _, has_label, codes, _, _ = record
            if has_label:
                (length,) = struct.unpack(f"{order}i", file.read(4))
                file.seek(-(-length // 4) * 4, 1)
            file.write(struct.pack(f"{order}d", UNUSED_CODE) * abs(codes))
