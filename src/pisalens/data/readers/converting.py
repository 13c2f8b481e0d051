"""Converts many R files on several cores, since their parser is plain Python and uses one.

Helpers fill the cache from the end of the list while the caller opens the files from its start.
The caller converts, or reports, whatever they did not.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pisalens.cores import core_count
from pisalens.data.archives import File
from pisalens.data.cache.folder import cache_folder
from pisalens.data.cache.unpacked import temporary_folder
from pisalens.data.readers import R_FILES
from pisalens.data.readers.r_files import awaits_conversion, r_sources

MOST_HELPERS = 3
BYTES_PER_HELPER = 2**22
"""Less than this is converted in the time that a helper takes to start."""
LARGEST_FILE = 2**26
"""Parsing takes some twenty times a file's size in memory, so larger ones go one at a time."""


@contextmanager
def converting(files: Sequence[File]) -> Iterator[None]:
    """Have helpers convert the R files among these, for as long as the block runs."""
    small = [file for file in files if file.suffix in R_FILES and file.size < LARGEST_FILE]
    waiting = [file for file in small if awaits_conversion(file)]
    worthwhile = sum(file.size for file in waiting[1:]) // BYTES_PER_HELPER
    count = min(core_count() - 1, MOST_HELPERS, worthwhile, len(waiting) - 1)
    with ExitStack() as helpers:
        for number in range(count):
            helpers.enter_context(_helper(waiting[::-1][number::count]))
        yield


@contextmanager
def _helper(files: list[File]) -> Iterator[None]:
    environment = {
        **os.environ,
        "PISALENS_CACHE": str(cache_folder()),
        "TMPDIR": str(temporary_folder()),  # A helper is killed, and tidies nothing up.
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    }
    with tempfile.TemporaryFile() as listed:
        pickle.dump(files, listed)
        listed.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(
            command, stdin=listed, stderr=subprocess.DEVNULL, env=environment
        ) as process:
            try:
                yield
            finally:
                process.kill()


if __name__ == "__main__":
    for each in pickle.load(sys.stdin.buffer):
        r_sources(each)
