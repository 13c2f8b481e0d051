"""What the page's scripts unpack when they need it: data, and Vega to draw with."""

import base64
import gzip
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pisalens.data.cache import cached_file, is_cached
from pisalens.errors import InputError
from pisalens.present.plotting import VEGA_LITE
from pisalens.present.rendering import RENDERER, Start, bundle_vega

_ORIGIN, _STAMP, _SUFFIX = "Vega, which draws figures in the page", (RENDERER, VEGA_LITE), ".js.gz"


def packed(value: object) -> str:
    """Write a value as gzipped JSON in Base64, in which no text can end a script."""
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def start_packing_vega(start: Start) -> Callable[[], str]:
    """Give a function that waits for Vega. Bundling takes a second, so the cache keeps it."""
    work = partial(bundle_vega, VEGA_LITE)
    bundle = work if is_cached(_ORIGIN, _STAMP, _SUFFIX) else start(work)

    def keep(path: Path) -> None:
        path.write_bytes(bundle())

    def finish() -> str:
        try:
            content = cached_file(_ORIGIN, _STAMP, _SUFFIX, keep).read_bytes()
        except (InputError, OSError):  # A page can do without the cache.
            content = bundle()
        return base64.b64encode(content).decode()

    return finish
