"""The commands that get, search and tidy data."""

from pathlib import Path
from typing import Any, Literal

import pisalens
from pisalens.cli.options import Format, Loading, given
from pisalens.cli.output import show, tell


def variables(
    data: str, /, *words: str, format: Format = "table", loading: Loading | None = None
) -> None:
    """Searches the codebook: name, label, codes and countries covered.

    Args:
        words: What the name or label must hold.
        format: How to print the table.
    """
    show(pisalens.variables(data, *words, **given(loading)), format)


def fetch(
    what: str, /, *, out: Path | None = None, cognitive: bool = False, mirror: str | None = None
) -> None:
    """Downloads a cycle, such as 2018, or indicators.

    Args:
        out: A folder of your own. Without it, the cycle's year then works as DATA.
        cognitive: Also the test responses, which points need.
        mirror: An address to use in place of each publisher's host.
    """
    print(pisalens.fetch(what, out=out, cognitive=cognitive, mirror=mirror))


def simulate(
    folder: Path,
    /,
    *,
    countries: int | None = None,
    students: int | None = None,
    groups: int | None = None,
    cognitive: bool = False,
    seed: int | None = None,
) -> None:
    """Writes simulated files in the OECD's layout, for invented countries.

    Args:
        countries: How many; 12 by default.
        students: In each country; 3,000 by default.
        groups: Planted groups of countries, 1 to 4; 3 by default.
        cognitive: Also the file of test responses.
        seed: Another seed draws another sample of the same countries.
    """
    pisalens.simulate(
        folder,
        **given(
            countries=countries, students=students, groups=groups, cognitive=cognitive, seed=seed
        ),
    )
    tell(f"Wrote simulated data, and the truth planted in them, to {folder}")


def cache(action: Literal["list", "clear"] = "list", /) -> None:
    """Lists or clears the cache of unpacked files and finished tasks."""
    from pisalens.data.cache import cache_folder, clear_cache, list_cache

    if action == "clear":
        tell(f"Freed {clear_cache() / 2**20:,.1f} MB in {cache_folder()}")
        return
    tell(f"Cache: {cache_folder()}")
    for what, size in list_cache():
        print(f"{size / 2**20:10,.1f} MB  {what}")


COMMANDS: list[Any] = [variables, fetch, simulate, cache]
