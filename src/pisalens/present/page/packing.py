"""What the page's scripts unpack when they need it: data, and Vega to draw with."""

import base64
import gzip
import json
from collections.abc import Callable
from functools import partial

from pisalens.data.cache.entries import Shelf, recall
from pisalens.data.cache.folder import UNPACKED, cache_folder
from pisalens.present.plotting import VEGA_LITE
from pisalens.present.rendering import RENDERER, Start, bundle_vega

_ORIGIN, _NAME = "Vega, which draws figures in the page", "bundle"


def packed(value: object) -> str:
    """Write a value as gzipped JSON in Base64, in which no text can end a script."""
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def start_packing_vega(start: Start) -> Callable[[], str]:
    """Give a function that waits for Vega. Bundling takes a second, so the cache keeps it."""
    folder = cache_folder()
    shelf = folder and Shelf(folder / UNPACKED, _ORIGIN, (RENDERER, VEGA_LITE))
    kept = recall(shelf.path(_NAME)) if shelf else None
    bundle = (lambda: kept) if kept else start(partial(bundle_vega, VEGA_LITE))

    def finish() -> str:
        content = bundle()
        if shelf and not kept:
            shelf.keep(_NAME, content)
        return base64.b64encode(content).decode()

    return finish
