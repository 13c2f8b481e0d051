"""`decompose`: its request, and the choice between groups and cycles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from pisalens.analyses.decomposition.cycles import between_cycles
from pisalens.analyses.decomposition.groups import between_groups
from pisalens.analyses.gap import Sides, named_sides
from pisalens.analyses.statistic import Statistic
from pisalens.analyses.trend.alignment import aligned, linkable_names
from pisalens.analyses.trend.comparable import Datasets
from pisalens.analyses.trend.link_errors import LinkErrors, check_subjects, given_errors
from pisalens.analyses.trend.opening import named_years, open_in_turn
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data, open_data
from pisalens.data.options import Loading
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Query
from pisalens.engine.request import Running
from pisalens.errors import InputError, listing
from pisalens.options import argument, option
from pisalens.present.results import Result, Run


@dataclass(frozen=True, kw_only=True)
class Decompose(Statistic):
    """How much of a gap between groups, or of a change between cycles, some variables explain.

    The gap is between the groups of the first variable in `by`, paired as in `gap`. With `against`,
    it is the change since that cycle, and `cycle` takes both years, as in 2015,2018.
    """

    views: ClassVar[str] = "pisalens.analyses.decomposition.views:VIEWS"

    formula: str = argument('The outcome and what may explain it, as in "read ~ ESCS + IMMIG".')
    between: Sides = option(None, "The two groups to compare, where there are more.")
    against: object = option(None, "The data of an earlier cycle, to decompose the change since.")
    detail: bool = option(False, "Also the part that each category of a variable explains.")
    link_error: LinkErrors = option(None, "With `against`, the link error in score points.")
    escs: str | None = option(
        None, "With `against`, the OECD's trend ESCS file, if it does not lie with the data."
    )

    @property
    def own_groupings(self) -> int:
        return 1 if self.against is None else 0

    def estimate(self, query: Query) -> Estimates:
        if self.against is not None:
            return self._change(self._beside(query.data), query)
        for name in sorted(self.given().keys() & {"link_error", "escs"}):
            raise InputError(f"`{name}` serves a change between cycles. Give it with `against`.")
        if not query.by:
            raise InputError(
                "Say what to decompose: a gap between groups with `by`, as in sex, or the change "
                "since an earlier cycle with `against`."
            )
        if len(sides := named_sides(self.between)) not in (0, 2):
            raise InputError(f"`between` takes two groups; got {listing(sides)}.")
        found = between_groups(self.formula, query, sides, detail=self.detail)
        return _described(found, f"the gap by {query.by[0]}")

    def run(self, data: Sequence[Data], running: Running) -> Result:
        if self.against is None:
            return super().run(data, running)
        years = sorted(named_years(self.loading))
        if len(years) not in (0, 2):
            raise InputError("With `against`, `cycle` takes both years, as in 2015,2018.")
        opened = _in_order(self.against, data[0], replace(self.loading, cycle=years or None))
        latest = opened[max(opened)]
        found = self._change(opened, self.query(latest, running.jobs))
        run = Run.on(latest, self.command(), self.settings(), self.views)
        run = replace(
            run,
            source=found.source,
            inputs=found.inputs,
            settings={**run.settings, "cycle": self.cycle, "countries": self.countries},
        )
        return Result.of(found, run)

    def _beside(self, latest: Dataset) -> Datasets:
        """Both cycles, where `gap` has opened the later one. The earlier is read as that was."""
        options = latest.options
        if isinstance(self.against, Dataset):
            options = Loading(countries=options.countries)
        options = replace(options, cycle=None, define=latest.definitions or None)
        return _in_order(open_data(self.against, options), latest, Loading())

    def _change(self, opened: Datasets, query: Query) -> Estimates:
        if self.between is not None:
            raise InputError("With `against`, the two sides are the cycles. Leave out `between`.")
        if given := given_errors(self.link_error, [min(opened)]):
            check_subjects(given, [self.formula], linkable_names([self], opened[max(opened)]))
        cycles = aligned(self, opened, given, self.escs, self.countries)
        found = between_cycles(self.formula, query, cycles, detail=self.detail)
        found = replace(found, inputs=tuple(each for own in opened.values() for each in own.inputs))
        return _described(found, f"the change from {min(opened)} to {max(opened)}")


def _in_order(earlier: Data, later: Data, loading: Loading) -> Datasets:
    opened = open_in_turn([earlier, later], loading)
    if [*opened] != sorted(opened):
        raise InputError(
            f"`against` takes the earlier cycle, but holds {max(opened)}, and the data hold "
            f"{min(opened)}. Swap the two."
        )
    return opened


def _described(found: Estimates, subject: str) -> Estimates:
    note = (
        f"Only {found.respondents.plural} with a value for every variable in the formula count, so "
        "the gap can differ from that among all."
    )
    title = f"{found.title}: what explains {subject}"
    return replace(found, title=title, notes=(*found.notes, note))
