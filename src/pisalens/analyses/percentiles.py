"""Percentiles of the weighted distribution, replicated directly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from pisalens.analyses.statistic import OfVariable
from pisalens.design.quantiles import quantiles
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, split_names
from pisalens.options import option


@dataclass(frozen=True, kw_only=True)
class Percentiles(OfVariable):
    """Percentiles, without interpolation, and `p90 - p10` if both are among them."""

    views: ClassVar[str] = "pisalens.analyses.statistic_views:PERCENTILES"

    at: str | Sequence[float | str] = option(
        (10, 25, 50, 75, 90), "The percentiles, as in 10,50,90."
    )

    def estimate(self, query: Query) -> Estimates:
        variable = query.variable(self.text)
        shares = {f"p{percent:g}": percent / 100 for percent in parse_percents(self.at)}

        def kernel(cell: Sample) -> Terms:
            found = quantiles(cell.values(variable), cell.weight_sets, list(shares.values()))
            terms = dict(zip(shares, found, strict=True))
            if {"p90", "p10"} <= terms.keys():
                terms["p90 - p10"] = terms["p90"] - terms["p10"]
            return terms

        return query.run(kernel, [variable], f"{variable.title}: percentiles")


def parse_percents(at: str | Iterable[float | str]) -> list[float]:
    names = split_names(at if isinstance(at, str) else map(str, at))
    try:
        percents = [float(name.lower().removeprefix("p")) for name in names]
    except ValueError:
        percents = []
    if not percents or not all(0 < percent < 100 for percent in percents):
        raise InputError(
            f"Percentiles lie between 0 and 100, as in 10,50,90; got {','.join(names)}."
        )
    return percents
