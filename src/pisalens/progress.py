"""Progress bars on standard error, drawn only in a terminal or a notebook with widgets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec

_is_hidden = ContextVar("is_hidden", default=False)


@contextmanager
def without_bars() -> Iterator[None]:
    """Hide this thread's bars, which would garble another's."""
    token = _is_hidden.set(True)
    try:
        yield
    finally:
        _is_hidden.reset(token)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time remaining, and yield the function that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    watched = console.is_terminal or (console.is_jupyter and find_spec("ipywidgets") is not None)
    is_shown = watched and not _is_hidden.get()
    with Progress(console=console, transient=True, disable=not is_shown) as bars:
        bar = bars.add_task(label, total=total)
        yield lambda amount: bars.advance(bar, amount)
