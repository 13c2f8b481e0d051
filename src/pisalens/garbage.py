"""Freed memory: Python's collector in pisalens's own processes, and the C library's heap."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

LARGEST_REUSED = 32_000_000
"""In bytes. glibc takes no notice of a larger block."""


def collect_garbage_rarely() -> None:
    """Searching the imports for cycles, on the way in and out, takes a tenth of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@cache
def reuse_freed_arrays() -> None:
    """Spare each country the fresh pages for its arrays, which take a fifth of a model's time.

    glibc hands free memory back at once, beyond twice the largest block that it has yet freed.
    This block is never touched, and so costs nothing.
    """
    bytes(LARGEST_REUSED)


@contextmanager
def importing() -> Iterator[None]:
    """What is imported within the block lasts as long as the process, and is never searched."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
