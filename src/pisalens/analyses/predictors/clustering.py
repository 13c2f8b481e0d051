"""The tree of the countries' distances, its groups, and its comparison with that of indicators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.study import TableRow, table
from pisalens.analyses.trees.comparison import compare, untangle
from pisalens.analyses.trees.indicators import indicator_tree, match_countries
from pisalens.analyses.trees.support import ResampledTree
from pisalens.analyses.trees.ward import Branch, Dendrogram, euclidean
from pisalens.design.pooling import Floats
from pisalens.errors import UnsupportedError


class Tables(NamedTuple):
    by_name: dict[str, pl.DataFrame]
    notes: list[str]
    """On what is left out."""


@dataclass(frozen=True)
class Divergences:
    """How far each country lies from each other, by any of the measures."""

    countries: Sequence[str]
    square: Floats
    halves: Floats
    """The same in complementary half-samples, shaped (pairs, 2, countries, countries)."""
    by_rows: bool = False
    """Whether they are no distances, so that each country's row of them places it in the tree."""
    told_apart: NDArray[np.bool_] | None = None

    def distances(self, square: Floats) -> Floats:
        return euclidean(square) if self.by_rows else square

    def table(self) -> pl.DataFrame:
        columns = dict(zip(self.countries, self.square.T, strict=True))
        return pl.DataFrame({"country": self.countries, **columns})


def cluster_countries(
    divergences: Divergences,
    indicators: pl.DataFrame,
    scaling: str,
    groups: int | None,
    rng: np.random.Generator,
) -> Tables:
    codes = [*divergences.countries]
    resampled = ResampledTree(
        codes,
        divergences.distances(divergences.square),
        np.array([[*map(divergences.distances, pair)] for pair in divergences.halves]),
        divergences.told_apart,
    )
    shown, groups = resampled.tree, groups and min(groups, len(codes))
    tables: dict[str, pl.DataFrame] = {}
    notes: list[str] = []
    comparison: list[TableRow] = []
    indicator_groups: dict[str, int] = {}
    try:
        wide, notes = match_countries(indicators, codes)
    except UnsupportedError as error:
        notes.append(f"There is no socio-economic tree. {error}")
    else:
        rows = [codes.index(code) for code in wide["country"]]
        distances = divergences.distances(divergences.square[np.ix_(rows, rows)])
        left, right = untangle(
            Dendrogram.of(wide["country"].to_list(), distances), indicator_tree(wide, scaling)
        )
        shown = left if len(rows) == len(codes) else shown
        comparison = compare(left, right, rng)
        indicator_groups = _numbered(right.cut(groups and min(groups, len(rows))))
        tanglegram = [{"tree": "profiles", **row} for row in left.rows()]
        tanglegram += [{"tree": "indicators", **row} for row in right.rows()]
        tables |= {
            "indicators": wide,
            "indicator_tree": table(right.rows()),
            "tanglegram": table(tanglegram),
        }

    support, solid = resampled.support, resampled.supported_groups()
    cut = resampled.tree.cut(groups) if groups else solid
    # All countries together, or one alone, are a branch of every tree, and so no finding.
    own_support = {c: support[group] for group in cut if 1 < len(group) < len(codes) for c in group}
    supported = {code for group in cut if resampled.is_supported(group) for code in group}
    columns: dict[str, tuple[Mapping[str, float], type[pl.DataType]]] = {
        "group": (_numbered(cut), pl.Int64),
        "support": (own_support, pl.Float64),
        "supported": ({c: c in supported for c in codes}, pl.Boolean),
        "smallest_supported_group": (_numbered(solid), pl.Int64),
        "indicator_group": (indicator_groups, pl.Int64),
    }
    tables["groups"] = pl.DataFrame({"country": shown.order}).with_columns(
        pl.Series(name, [*map(values.get, shown.order)], dtype)
        for name, (values, dtype) in columns.items()
    )
    merges = zip(shown.rows(), shown.branches[len(codes) :], strict=True)
    tables["profile_tree"] = table([{**row, "support": support[branch]} for row, branch in merges])
    count = groups or (len(cut) if len(cut) > 1 else min(4, len(codes) - 1))
    halves = {
        "measure": f"split_half_agreement_{count}_groups",
        "estimate": resampled.half_agreement(count),
        "p_value": np.nan,
    }
    return Tables(tables | {"tree_comparison": table([*comparison, halves])}, notes)


def _numbered(groups: Sequence[Branch]) -> dict[str, int]:
    return {code: number for number, group in enumerate(groups, 1) for code in group}
