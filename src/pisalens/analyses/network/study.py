"""`network`: study 2 from the data to its tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pisalens.analyses.network.clusters import ClusterNumbers
from pisalens.analyses.network.networks import LinkedCells, build_network, network_rows
from pisalens.analyses.network.request import Network
from pisalens.analyses.network.settings import NetworkSettings
from pisalens.analyses.network.students import (
    SCHOOLS,
    read_students,
    study_variables,
)
from pisalens.analyses.study import RowsByTable, table
from pisalens.data.dataset import Dataset
from pisalens.engine.request import Running
from pisalens.engine.sample import Where
from pisalens.engine.tasks import run_tasks
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.present.results import Study

FEWEST_COUNTRIES = 3


@dataclass(frozen=True, repr=False, kw_only=True)
class NetworkStudy(Study):
    settings: NetworkSettings
    background_label: str
    clusters: pl.DataFrame
    modules: pl.DataFrame
    cells: pl.DataFrame
    links: pl.DataFrame
    networks: pl.DataFrame
    grid_jsd: pl.DataFrame
    sensitivity: pl.DataFrame


def latest(frame: pl.DataFrame) -> pl.DataFrame:
    """Take a table's rows of the last cycle."""
    return frame.filter(cycle=frame["cycle"][-1])


def network(request: Network, data: Sequence[Dataset], running: Running) -> NetworkStudy:
    settings, where, seed = request.preset, request.where, request.seed
    cycles = sorted(data, key=lambda each: each.cycle.year or 0)
    titles = [cycle.title for cycle in cycles]
    if not cycles or len(set(titles)) < len(titles):
        raise InputError(f"`network` takes each cycle once; got {listing(titles) or 'none'}.")
    networks: list[LinkedCells] = []
    notes: list[str] = []
    for cycle in cycles:
        # Later cycles take the first one's grid size, so that their cells compare.
        sized = replace(settings, quantiles=networks[0].size) if networks else settings
        found, more = _networks(cycle, sized, where, seed)
        networks += found
        notes += [f"{cycle.title}: {note}" if len(cycles) > 1 else note for note in more]
    tasks = {name: task for each in networks for name, task in each.tasks(settings, seed)}
    results = run_tasks(tasks, "Clustering networks", running.jobs, running.scheduler)

    numbers = ClusterNumbers()
    rows: RowsByTable = {}
    for each in networks:
        for name, own in network_rows(each, results, settings, numbers).items():
            rows.setdefault(name, []).extend(
                {"cycle": each.cycle, "schools": each.schools, **row} for row in own
            )
    score, index = study_variables(cycles[-1], settings)
    return NetworkStudy(
        run=request.record_of(cycles, settings),
        notes=tuple(notes),
        settings=settings,
        domain=score.name,
        domain_label=score.title,
        background_label=index.title,
        **{name: table(own, domain=score.name) for name, own in rows.items()},
    )


def _networks(
    data: Dataset, settings: NetworkSettings, where: Where, seed: int
) -> tuple[list[LinkedCells], list[str]]:
    everyone, notes = read_students(
        data, settings, where, replicates=settings.resampling == "design"
    )
    networks: list[LinkedCells] = []
    has_sector = not all(np.isnan(students.sector).all() for students in everyone)
    if not has_sector:
        notes.append(
            "There is no network of public or of private schools: the data do not say which "
            "schools are which."
        )
    for schools in SCHOOLS if has_sector else ["all"]:
        parts = [students.of(schools) for students in everyone]
        kept = [students for students in parts if not students.is_small]
        if (count := sum(students.in_pool for students in kept)) < FEWEST_COUNTRIES:
            reason = f"it compares at least {FEWEST_COUNTRIES} countries"
            if not networks:
                raise UnsupportedError(
                    f"There is no network of similar countries, because {reason} and the data "
                    f"hold {'only one' if count == 1 else count}."
                )
            notes.append(
                f"There is no network of {schools} schools: {reason}, and too few have enough "
                f"that are known to be {schools}."
            )
            continue
        if small := [students.country for students in parts if students.is_small]:
            notes.append(
                f"Left out of the network of {schools} schools, with too few known to be "
                f"{schools}: {listing(small, 100)}."
            )
        size = networks[0].size if networks else None
        networks.append(built := build_network(data.title, schools, kept, settings, size, seed))
        if schools == "all" and built.means.background.is_alike_everywhere:
            notes.append(
                f"{study_variables(data, settings)[1].name} has the same mean in every country, as "
                "an index does that is standardised within each. It places students within their "
                "country, so the clusters cannot tell richer countries from poorer ones."
            )
        for axis, variable in enumerate(study_variables(data, settings)):
            if (filled := built.pooled.any(axis=axis).sum()) < built.size:
                notes.append(
                    f"In {schools} schools, ties in {variable.name} leave {filled} of its "
                    f"{built.size} quantiles with students."
                )
    return networks, notes
