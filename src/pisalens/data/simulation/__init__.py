"""Simulated files in a survey's layout, for invented countries with a planted truth."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from polars_readstat import write_readstat

from pisalens.data.countries import invented_names
from pisalens.data.cycles import Cycle, cycles
from pisalens.data.dataset import Dataset
from pisalens.data.loading import open_data
from pisalens.data.options import Loading
from pisalens.data.readers.frame import FrameSource
from pisalens.data.recognition import named_cycle
from pisalens.data.simulation import layouts
from pisalens.data.simulation.layouts import Tables
from pisalens.data.simulation.population import (
    GROUPS,
    USUAL_CYCLE,
    PlantedCountry,
    invent_countries,
)
from pisalens.data.simulation.respondents import MARK, draw_sample
from pisalens.data.simulation.responses import draw_responses
from pisalens.data.simulation.teachers import draw_links, draw_teachers
from pisalens.data.walking import SIMULATED_TRUTH
from pisalens.design.facts import Respondents
from pisalens.errors import InputError, check_range, listing
from pisalens.files import atomic
from pisalens.language.variable import Variable
from pisalens.progress import progress

MOST_STUDENTS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Simulation(Tables):
    truth: tuple[PlantedCountry, ...]
    cycle: Cycle

    def __str__(self) -> str:
        return (
            f"Simulated {self.students.height:,} {self.cycle.design.respondents.plural} of "
            f"{len(self.truth)} invented countries. The truth planted in them is in "
            f"{SIMULATED_TRUTH}."
        )

    @property
    def files(self) -> dict[str, pl.DataFrame]:
        return layouts.files(self.cycle, [country.code for country in self.truth], self)

    def codebook(self, frame: pl.DataFrame) -> list[Variable]:
        return [self._described.get(column) or Variable(column) for column in frame.columns]

    def dataset(self) -> Dataset:
        """The simulated data without a trip through files."""
        sources = [FrameSource(f, name, self.codebook(f)) for name, f in self.files.items()]
        return open_data(sources, Loading())

    def write(self, folder: Path) -> None:
        files = self.files
        held = {path.name for path in folder.glob(f"*{MARK}*.sav")}
        # Test responses that are left from before belong to the same students.
        if stale := sorted(held - files.keys() - {f"{MARK}_STU_COG.sav"}):
            raise InputError(
                f"{folder} holds {listing(stale, 3)} from another simulation, which would be read "
                "with this one. Choose another folder, or empty this one."
            )
        for name, frame in files.items():
            with atomic(folder / name) as draft:
                write_sav(frame, self.codebook(frame), draft)
        truth = {"simulated": True, "countries": [asdict(country) for country in self.truth]}
        with atomic(folder / SIMULATED_TRUTH) as draft:
            draft.write_text(json.dumps(truth, indent=2), encoding="utf-8")

    @cached_property
    def _described(self) -> Mapping[str, Variable]:
        return layouts.codebook(self.cycle)


def simulate(
    folder: Path,
    *,
    cycle: str,
    countries: int,
    students: int,
    groups: int,
    cognitive: bool,
    seed: int,
) -> Simulation:
    """Write a cycle's files, with `students` per country, and the planted truth as JSON."""
    layout = named_cycle(cycle)
    check_range("countries", countries, 1, len(invented_names()))
    check_range("groups", groups, 1, len(GROUPS))
    check_range("students", students, 100, min(99_999, MOST_STUDENTS // countries))
    if cognitive and not layout.cyc:
        raise InputError(
            f"Test responses are simulated for PISA from 2015, not for {layout.title}. Leave out "
            "`cognitive`."
        )
    truth = invent_countries(countries, groups, layout)
    simulation = draw(truth, students, seed, cognitive=cognitive, cycle=layout)
    simulation.write(folder)
    return simulation


def draw(
    truth: Sequence[PlantedCountry],
    size: int,
    seed: int,
    *,
    cognitive: bool = False,
    cycle: Cycle | None = None,
) -> Simulation:
    """One sample from each country. Another seed gives another sample of the same populations."""
    cycle, parts = cycle or cycles()[USUAL_CYCLE], []
    with progress("Simulating", len(truth)) as advance:
        for number, country in enumerate(truth):
            rng = np.random.default_rng([seed, *country.code.encode()])
            sample = draw_sample(cycle, country, number, size, rng)
            responses = teachers = links = None
            if cognitive:
                responses = draw_responses(sample.respondents, number % 5 == 4, rng)
            if Respondents.TEACHERS in cycle.others:
                teachers = draw_teachers(cycle, sample.schools, rng)
            elif cycle.links:
                teachers, links = draw_links(cycle, sample, rng)
            parts.append(Tables(sample.respondents, sample.school_rows, responses, teachers, links))
            advance(1)
    stacked = {
        table.name: pl.concat(getattr(part, table.name) for part in parts)
        for table in fields(Tables)
        if getattr(parts[0], table.name) is not None
    }
    return Simulation(truth=tuple(truth), cycle=cycle, **stacked)


def write_sav(frame: pl.DataFrame, codebook: Sequence[Variable], path: Path) -> None:
    try:
        write_readstat(
            frame,
            str(path),
            compressed=True,
            variable_labels={v.name: v.label for v in codebook if v.label},
            value_labels={v.name: dict(v.value_labels) for v in codebook if v.value_labels},
            missing_ranges={
                v.name: [{"lo": low, "hi": high} for low, high in v.missing]
                for v in codebook
                if v.missing
            },
        )
    except ValueError as error:  # The writer reports a full disk in this way.
        raise OSError(str(error)) from error
