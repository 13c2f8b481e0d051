"""Progress bars on standard error, drawn only in a terminal or a notebook with widgets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time remaining, and yield the function that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    watched = console.is_terminal or (console.is_jupyter and find_spec("ipywidgets") is not None)
    with Progress(console=console, transient=True, disable=not watched) as bars:
        bar = bars.add_task(label, total=total)
        yield lambda amount: bars.advance(bar, amount)
