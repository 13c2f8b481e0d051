"""What a ranking says of each country: its rank, the ranks that chance allows, and its peers."""

from typing import NamedTuple

from pisalens.present.results import Result
from pisalens.text import split_codes


class Standing(NamedTuple):
    """Where a country stands among those that are ranked with it."""

    rank: int
    best: int
    worst: int
    """The ranks that chance allows lie below all that are clearly higher, and above the lower."""
    peers: list[str]
    """Those from which it cannot be told apart, the highest first."""


def standings(result: Result) -> dict[tuple[str, tuple[str, ...]], Standing]:
    """Find the standing of each country in each group."""
    cells = zip(result.rows, result.table["rank"], result.table["not_different_from"], strict=True)
    ranked = {(row.country, row.group): (rank, alike) for row, rank, alike in cells if rank}
    found = {}
    for (code, group), (rank, alike) in ranked.items():
        peers = split_codes(alike or "")
        above = sum(ranked[peer, group][0] < rank for peer in peers)
        found[code, group] = Standing(rank, rank - above, rank + len(peers) - above, peers)
    return found
