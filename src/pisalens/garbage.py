"""Python's collector, in the processes that are pisalens's own."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Searching the imports for cycles, on the way in and out, takes a tenth of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
