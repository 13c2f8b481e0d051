"""One network: from a sector's students to its tasks, and from their results to its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from pisalens.analyses.network.clusters import ClusterNumbers
from pisalens.analyses.network.description import CountryMeans, describe_cells, describe_members
from pisalens.analyses.network.grid import Grid, SortedPool, flattening_size, link_weights
from pisalens.analyses.network.resampling import in_turn, resampled_shares
from pisalens.analyses.network.sensitivity import shift
from pisalens.analyses.network.settings import GRID_SIZES, NetworkSettings, Weighting
from pisalens.analyses.network.students import CountryStudents
from pisalens.analyses.network.support import Partition, Partitions, members, most_typical, support
from pisalens.analyses.study import RowsByTable, TableRow
from pisalens.analyses.trees.comparison import adjusted_rand
from pisalens.design.pooling import Floats
from pisalens.engine.tasks import Failure, Task, task_seed
from pisalens.errors import UnsupportedError
from pisalens.text import join_codes, split_codes

RESAMPLES_PER_TASK = 25
CHECKED_STEPS = (-2, 0, 2)


class Variant(NamedTuple):
    """Another weighting and grid size, under which the clusters are checked."""

    weighting: str
    size: int

    def __str__(self) -> str:
        return str(tuple(self))


class Batch(NamedTuple):
    """The name of a task."""

    cycle: str
    schools: str
    name: str


Outcomes = Mapping[Batch, Partitions | Failure]


@dataclass(frozen=True)
class LinkedCells:
    """One network of countries and cells, before it is clustered."""

    cycle: str
    schools: str
    countries: list[str]
    size: int
    cuts: Floats
    """The background's and the score's, averaged over plausible values."""
    pooled: Floats
    """The pool's share of each cell, shaped (background, score)."""
    means: CountryMeans
    divergences: dict[int, float]
    links: Floats
    resampled_links: Floats
    variants: dict[Variant, Floats]
    """The links under other weightings and grid sizes."""

    def tasks(
        self, settings: NetworkSettings, seed: int
    ) -> Iterator[tuple[Batch, Task[Partitions]]]:
        def task(links: Floats, trials: int, name: str) -> Task[Partitions]:
            arguments = (links, trials, task_seed(seed, self.schools, name))
            return Task("pisalens.analyses.network.modules:find_modules", arguments)

        tasks = {"full": task(self.links[None], settings.trials, "full")}
        for start in range(0, settings.resamples, RESAMPLES_PER_TASK):
            batch = self.resampled_links[start : start + RESAMPLES_PER_TASK]
            tasks[str(start)] = task(batch, settings.resample_trials, str(start))
        for variant, links in self.variants.items():
            # A variant is searched as hard as the reported partition was. For the full sample's,
            # it then gives just what a run with that weighting and grid would.
            if settings.reference == "full":
                tasks[str(variant)] = task(links[None], settings.trials, "full")
            else:
                tasks[str(variant)] = task(links[None], settings.resample_trials, str(variant))
        for name, each in tasks.items():
            yield Batch(self.cycle, self.schools, name), each

    def outcome(self, results: Outcomes, name: object) -> Partitions:
        if isinstance(found := results[Batch(self.cycle, self.schools, str(name))], Failure):
            raise UnsupportedError(
                f"Infomap failed on the network of {self.schools} schools ({found.cause})."
            )
        return found


def build_network(
    cycle: str,
    schools: str,
    countries: Sequence[CountryStudents],
    settings: NetworkSettings,
    size: int | None,
    seed: int,
) -> LinkedCells:
    """Without a `size`, this is the main network, which also settles the size and checks it."""
    variants: dict[Variant, Floats] = {}
    pool, divergences = SortedPool(countries), {}
    grid = pool.grid(settings.weighting, [size] if size else GRID_SIZES)
    if size is None:
        divergences = {q: grid.divergence(q) for q in GRID_SIZES}
        is_auto = str(settings.quantiles).lower() == "auto"
        size = flattening_size(divergences) if is_auto else int(settings.quantiles)
        sizes = [size + step for step in CHECKED_STEPS if size + step in GRID_SIZES]
        for weighting in get_args(Weighting):
            other = grid if weighting == settings.weighting else pool.grid(weighting, sizes)
            variants |= {
                Variant(weighting, q): link_weights(other.cell_shares(q), other.mass) for q in sizes
            }
        del variants[Variant(settings.weighting, size)]
    if not (links := link_weights(grid.cell_shares(size), grid.mass)).any():
        raise UnsupportedError(
            f"The countries do not differ in {schools} schools, so there are no links."
        )
    return LinkedCells(
        cycle,
        schools,
        [students.country for students in countries],
        size,
        grid.cuts[:, grid.positions(size)],
        (grid.mass @ grid.cell_shares(size)).reshape(size, size),
        CountryMeans.of(countries, grid.mass),
        divergences,
        links,
        link_weights(_resample(grid, size, settings, task_seed(seed, schools)), grid.mass),
        variants,
    )


def _resample(grid: Grid, size: int, settings: NetworkSettings, seed: int) -> Floats:
    pvs = in_turn(grid.pv_count, settings.resamples, np.random.default_rng(seed))
    shares = [
        resampled_shares(
            s,
            cells,
            size**2,
            pvs,
            settings.resampling,
            np.random.default_rng(task_seed(seed, s.country)),
        )
        for s, cells in zip(grid.pool.countries, grid.cells(size), strict=True)
    ]
    return np.stack(shares, axis=1)


def network_rows(
    network: LinkedCells, results: Outcomes, settings: NetworkSettings, numbers: ClusterNumbers
) -> RowsByTable:
    """Write the rows that this network adds to each table."""
    (partition,), (length,) = network.outcome(results, "full")
    batches = [
        network.outcome(results, start)
        for start in range(0, settings.resamples, RESAMPLES_PER_TASK)
    ]
    others, links = np.vstack([modules for modules, _ in batches]), network.links
    full_partition = partition
    if settings.reference == "typical":
        typical = most_typical(others)
        partition, others, links = (
            others[typical],
            np.delete(others, typical, axis=0),
            network.resampled_links[typical],
        )
        length = [each for _, lengths in batches for each in lengths][typical]
    module_support, node_support = support(partition, others, settings.tau)

    size, count = network.size, len(network.countries)
    cells = [f"b{b + 1}s{s + 1}" for b in range(size) for s in range(size)]
    ids = numbers.assign(partition, [*network.countries, *cells])
    inside = members(partition).astype(bool)
    cluster = [ids[column.argmax()] if column.any() else None for column in inside.T]
    places = [(links[row[:count]].sum(axis=0) * row[count:]).reshape(size, size) for row in inside]
    excess = dict(
        zip(ids, describe_cells(places, network.pooled, settings.background), strict=True)
    )
    means = network.means
    described = describe_members([*inside[:, :count]], means, settings.background)
    words = dict(zip(ids, described, strict=True))
    checks = _sensitivity(network, results, settings, partition[:count], full_partition[:count])
    moving = {code for row in checks for code in split_codes(str(row["countries_that_move"] or ""))}
    nodes = [
        {"cluster": c, "support": s} for c, s in zip(cluster, node_support.tolist(), strict=True)
    ]
    bounds = np.pad(network.cuts, ((0, 0), (1, 1)), constant_values=np.nan).tolist()
    return {
        "clusters": [
            {
                "country": code,
                **nodes[n],
                "description": words.get(cluster[n] or 0),
                "mean_background": float(means.background.countries[n]),
                "mean_score": float(means.score.countries[n]),
                "holds": cluster[n] is not None and code not in moving if checks else None,
            }
            for n, code in enumerate(network.countries)
        ],
        "modules": sorted(
            (
                {
                    "cluster": number,
                    "description": words[number],
                    "support": share,
                    "countries": join_codes(np.array(network.countries)[row[:count]]),
                    "cells": int(row[count:].sum()),
                    "excess": excess[number],
                }
                for number, row, share in zip(ids, inside, module_support.tolist(), strict=True)
            ),
            key=lambda row: str(row["cluster"]).zfill(4),
        ),
        "cells": [
            {
                "cell": name,
                "background_quantile": n // size + 1,
                "score_quantile": n % size + 1,
                **nodes[count + n],
                "background_above": bounds[0][n // size],
                "background_up_to": bounds[0][n // size + 1],
                "score_above": bounds[1][n % size],
                "score_up_to": bounds[1][n % size + 1],
            }
            for n, name in enumerate(cells)
        ],
        "links": [
            {"country": network.countries[row], "cell": cells[column], "weight": weight}
            for (row, column), weight in zip(
                np.argwhere(links).tolist(), links[links > 0].tolist(), strict=True
            )
        ],
        "networks": [
            {
                "countries": count,
                "quantiles": size,
                "links": int(np.count_nonzero(links)),
                "code_length": length,
                "clusters": len(ids),
                "mean_background": means.background.pool,
                "sd_background": means.background.sd,
                "mean_score": means.score.pool,
                "sd_score": means.score.sd,
            }
        ],
        "grid_jsd": [
            {"quantiles": q, "jsd": jsd, "increment": jsd - network.divergences.get(q - 1, np.nan)}
            for q, jsd in network.divergences.items()
        ],
        "sensitivity": checks,
    }


def _sensitivity(
    network: LinkedCells,
    results: Outcomes,
    settings: NetworkSettings,
    reported: Partition,
    full: Partition,
) -> list[TableRow]:
    """Measure how far the countries' clusters hold under other weightings and grid sizes."""
    found = {key: network.outcome(results, key).modules[0, : len(full)] for key in network.variants}
    rows: list[TableRow] = []
    for (weighting, size), other in sorted(
        {**found, Variant(settings.weighting, network.size): full}.items()
    ):
        moved = shift(reported, other)
        rows.append(
            {
                "weighting": weighting,
                "quantiles": size,
                "clusters": len(members(other)),
                "agreement": adjusted_rand(reported, other),
                "countries_that_move": join_codes(np.array(network.countries)[moved.moves]),
                "mergers": moved.mergers,
                "splits": moved.splits,
            }
        )
    return rows if found else []
