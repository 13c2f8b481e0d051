"""Everything that must be settled before one statistic is compared across cycles."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pisalens.analyses.statistic import Statistic
from pisalens.analyses.trend.comparable import (
    Comparable,
    Datasets,
    check_meanings,
    made_comparable,
    with_latest_conventions,
)
from pisalens.analyses.trend.link_errors import GivenErrors, Link, find_links, own_errors
from pisalens.analyses.trend.renamed import under_latest_names
from pisalens.data.dataset import Dataset
from pisalens.data.options import Loading
from pisalens.data.withheld import Withheld, score_name, withheld_results
from pisalens.engine.averages import is_just_oecd
from pisalens.engine.estimates import Estimates
from pisalens.errors import listing
from pisalens.language.variable import Variable


@dataclass(frozen=True)
class Aligned:
    comparable: Comparable
    used: Sequence[Variable]
    """The stored variables behind the statistic."""
    own_links: Mapping[str, Mapping[int, float]]
    withheld: Mapping[int, Mapping[str, Withheld]]
    """By year and country, the results that the publisher withholds."""

    @property
    def title(self) -> str:
        return listing(own.title for own in self.comparable.datasets.values())

    @property
    def in_all(self) -> set[str]:
        """The countries that took part in every cycle."""
        return set.intersection(*({*own.countries} for own in self.comparable.datasets.values()))

    @property
    def averaged(self) -> set[str]:
        """An average that compares across cycles takes the same countries in each."""
        return self.in_all.difference(*self.withheld.values())

    @property
    def withheld_flags(self) -> list[str]:
        return [entry.flag for own in self.withheld.values() for entry in own.values()]

    @property
    def left_out(self) -> list[str]:
        """A note for each withheld result."""
        return [
            f"Left out: {entry.flag}."
            for year, own in self.withheld.items()
            for country, entry in own.items()
            if country in self.comparable.datasets[year].countries
        ]

    def links(self, compute: Callable[[Dataset], Estimates]) -> list[Link]:
        """The link errors that move what `compute` finds in the latest cycle."""
        return find_links(self.comparable.datasets, self.used, self.own_links, compute)


def aligned(
    statistic: Statistic,
    opened: Datasets,
    given: GivenErrors,
    escs_file: str | None,
    countries: str | Iterable[object] | None,
) -> Aligned:
    """Make the cycles comparable in all that the statistic uses, or refuse where they are not."""
    served = {year: statistic.served(own) for year, own in opened.items()}
    datasets = with_latest_conventions(served)
    if is_just_oecd(countries):
        oecd = Loading(countries="oecd")
        datasets = {year: own.with_options(oecd) for year, own in datasets.items()}
    latest = datasets[max(datasets)]
    used = statistic.query(latest, None).scope.mentioned
    datasets, renamed = under_latest_names(datasets, used)
    check_meanings(datasets, used)
    own_links = own_errors(given, latest, used)
    comparable = made_comparable(datasets, used, escs_file, vouched=own_links)
    comparable = replace(comparable, notes=[*renamed, *comparable.notes])
    withheld = {year: withheld_results(own, used) for year, own in datasets.items()}
    return Aligned(comparable, used, own_links, withheld)


def linkable_names(statistics: Iterable[Statistic], latest: Dataset) -> set[str]:
    """What a link error can be given for: the stored variables, and the scales of the scores."""
    names = set()
    for statistic in statistics:
        data = statistic.served(latest)
        for variable in statistic.query(data, None).scope.mentioned:
            names |= {variable.name, score_name(data, variable) or variable.name}
    return names
