"""Python's collector, in the processes that are pisalens's own."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_garbage_rarely() -> None:
    """Searching the imports for cycles, on the way in and out, takes a tenth of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def importing() -> Iterator[None]:
    """What is imported within the block lasts as long as the process, and is never searched."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
