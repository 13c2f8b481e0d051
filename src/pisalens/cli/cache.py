"""The one command that has no function: it looks after the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from pisalens.cli.output import tell
from pisalens.data.cache.folder import cache_folder, clear_cache, list_cache, size_limit
from pisalens.data.cache.unpacked import let_go
from pisalens.data.loading import Data
from pisalens.engine.request import Request, Running, Takes
from pisalens.options import argument
from pisalens.text import printable


@dataclass(frozen=True, kw_only=True)
class Cache(Request):
    """Lists or clears the cache of columns, unpacked files and finished tasks."""

    takes: ClassVar[Takes] = Takes.NO_DATA

    action: Literal["list", "clear"] = argument("list or clear.", default="list")

    def run(self, data: Sequence[Data], running: Running) -> None:
        if not (folder := cache_folder()):
            tell("The cache is off. To list or clear what it held before, unset PISALENS_CACHE.")
            return
        if self.action == "clear":
            let_go()
            tell(f"Freed {clear_cache() / 2**20:,.1f} MB in {folder}")
            if list_cache():
                tell("These stay, being read-only or in use by a run that is still going:")
        else:
            tell(f"Cache: {folder}, of at most {size_limit() / 2**30:,.3g} GB")
        for what, size in list_cache():
            print(f"{size / 2**20:10,.1f} MB  {printable(what)}")
