"""From a chart's specification to its files. It loads little, so that a worker can do it."""

import gzip
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib.metadata import version
from typing import NamedTuple, Protocol, TypeVar

import vl_convert

from pisalens.errors import choose, split_names

FORMATS = ("svg", "pdf", "png")
RENDERER = version("vl-convert-python")
PNG_DPI = 300
PATIENCE_SECONDS = 120
"""After so long a wait for a worker, a figure is rendered in this process."""


class Specification(NamedTuple):
    """A chart as plain data."""

    content: Mapping[str, object]
    vega_lite: str
    """The version that it is written for."""


Made = TypeVar("Made")
Files = dict[str, bytes]
"""A figure in each of some formats."""


def figure_formats(figures: str | Iterable[str] | None) -> set[str]:
    return {"svg", *(choose("figure format", kind, FORMATS) for kind in split_names(figures))}


def render(specification: Specification, formats: Collection[str] = ("svg",)) -> Files:
    svg = _svg(specification)
    return {kind: _convert(svg, kind) for kind in formats}


def bundle_vega(vega_lite: str) -> bytes:
    """Give the libraries that render a figure here as one gzipped script, for a browser."""
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", vega_lite)
    return gzip.compress(script.encode(), 6, mtime=0)


class Start(Protocol):
    def __call__(self, work: Callable[[], Made]) -> Callable[[], Made]:
        """Start some work, and give a function that waits for what it makes."""


@contextmanager
def renderer() -> Iterator[Start]:
    """Give a way to start work, such as rendering a figure, beside this process if possible.

    vl-convert holds the GIL, so only processes render side by side. Starting one would cost what
    it saves, but a study leaves its workers running.
    """
    pools = sys.modules.get("pisalens.engine.pools.processes")
    if not (workers := pools.resting_workers() if pools else 0):
        yield lambda work: work
        return
    from pisalens.engine.pools.processes import processes

    def start(work: Callable[[], Made]) -> Callable[[], Made]:
        future = pool.submit(work)

        def finish() -> Made:
            try:
                return future.result(PATIENCE_SECONDS)
            except (BrokenExecutor, TimeoutError):
                pool.check()
                return work()

        return finish

    with processes(workers) as pool:
        yield start


def _svg(specification: Specification) -> str:
    svg = vl_convert.vegalite_to_svg(
        dict(specification.content), vl_version=specification.vega_lite, allowed_base_urls=[]
    )
    # The renderer counts its ids up across figures; the same chart must give the same file.
    numbers: dict[str, int] = {}
    svg = re.sub(
        r'( id="|="url\(#)([a-z_]+\d+)',
        lambda m: f"{m[1]}id{numbers.setdefault(m[2], len(numbers))}",
        svg,
    )
    # Two decimals of a pixel are plenty, and halve the size.
    return re.sub(
        r' (?:d|transform|x2|y2)="[^"]*"',
        lambda found: re.sub(r"(\.\d\d)\d+(?![\de])", r"\1", found[0]),
        svg,
    )


def _convert(svg: str, kind: str) -> bytes:
    if kind == "png":
        return vl_convert.svg_to_png(svg, ppi=PNG_DPI)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()
