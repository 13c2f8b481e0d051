"""Where a change in how the sector is recorded breaks a comparison between cycles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pisalens.analyses.network.students import CountryStudents
from pisalens.data.aliases import ALIASES, alias_values
from pisalens.data.cycles import Cycle, is_redefined
from pisalens.data.dataset import Dataset
from pisalens.data.keys import COUNTRY

MOST_CHANGE_IN_COVER = 0.1
"""How far the share of students with a known sector may differ between two cycles."""
OTHER_SOURCE = "the sector is not recorded in the same way in both cycles"
OTHER_COVER = "the sector is known for a different share of students in each cycle"


class SectorRecord(NamedTuple):
    """How one country's sector is recorded in one cycle."""

    cycle: Cycle
    column: str
    """Where most of its students' sector comes from."""
    cover: float
    """The share of its students whose sector is known."""

    @property
    def source(self) -> str:
        """The column, or nothing for the usual question, which only changes its name."""
        rules = [rule for rule in self.cycle.aliases.get("sector", ()) if not rule.partial]
        return "" if rules and rules[0].column == self.column else self.column


def sector_records(data: Dataset, countries: Sequence[CountryStudents]) -> dict[str, SectorRecord]:
    """Describe each country in which some students' sector is known."""
    columns = _main_columns(data)
    covers = {
        own.country: float(np.average(~np.isnan(own.sector), weights=own.weight))
        for own in countries
    }
    return {
        code: SectorRecord(data.cycle, columns.get(code, "sector"), cover)
        for code, cover in covers.items()
        if cover
    }


def sector_break(earlier: SectorRecord, later: SectorRecord) -> str | None:
    """Say why a country's sectors do not compare between two cycles, if they do not."""
    is_new_question = earlier.column == later.column and is_redefined(
        later.column, earlier.cycle, later.cycle
    )
    if earlier.source != later.source or is_new_question:
        return OTHER_SOURCE
    return OTHER_COVER if abs(later.cover - earlier.cover) > MOST_CHANGE_IN_COVER else None


def _main_columns(data: Dataset) -> dict[str, str]:
    if not (rules := data.contents.alias_rules("sector")):
        return {}
    frame, sources = data.read(rule.column for rule in rules), []
    for rule in rules:
        values = frame[rule.column]
        if rule.partial:
            values = alias_values(ALIASES["sector"], [rule], frame, data.contents.variables)
        sources.append(pl.when(values.is_not_null()).then(pl.lit(rule.column)))
    used = frame.select(COUNTRY, column=pl.coalesce(sources)).drop_nulls()
    return dict(used.group_by(COUNTRY).agg(pl.col("column").mode().min()).rows())
