"""`trend`: its request, and the steps from several cycles' data to one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from pisalens.analyses.gap import Gap
from pisalens.analyses.statistic import Statistic
from pisalens.analyses.trend.alignment import aligned, linkable_names
from pisalens.analyses.trend.changes import (
    Series,
    changes,
    series_by_key,
    sound_throughout,
    without_flags,
)
from pisalens.analyses.trend.comparable import (
    Datasets,
    check_assumptions,
)
from pisalens.analyses.trend.link_errors import (
    GivenErrors,
    Link,
    LinkErrors,
    check_subjects,
    given_errors,
)
from pisalens.analyses.trend.opening import open_cycles, parts_of
from pisalens.analyses.wrapping import Subject, Wrapping
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data
from pisalens.engine.averages import with_average
from pisalens.engine.estimates import Estimates, Key, check_references, stacked
from pisalens.engine.request import Running, Takes
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.options import option
from pisalens.present.results import Result, Run


@dataclass(frozen=True, kw_only=True)
class Trend(Wrapping):
    """Any statistic in each cycle, and its change from each earlier cycle to the latest.

    `cycle` takes the years, as in 2015,2018: one for each of the data, or those to pick from data
    that hold several. A gap in another statistic than the mean is named as in gap:sd.
    """

    takes: ClassVar[Takes] = Takes.SEVERAL
    views: ClassVar[str] = "pisalens.analyses.trend.views:VIEWS"

    of: Subject | None = option(
        None, "What the statistic takes: a variable, two, or a formula; by default the main score."
    )
    link_error: LinkErrors = option(
        None,
        "In score points, or one for each earlier cycle, as in 2012=3.3,2015=2.3. Of several "
        "scores, name each, as in math:2015=2.3,read:2015=3.9.",
    )
    escs: str | None = option(None, "The OECD's trend ESCS file, if it does not lie with the data.")

    def run(self, data: Sequence[Data], running: Running) -> Result:
        if "against" in self.passed:
            raise InputError(
                "`trend` and `against` each compare cycles, so give only one. For the trend in a "
                "decomposed gap, name its groups with `by`."
            )
        opened = self._open(data)
        subject = opened[max(opened)].main_score if self.of is None else self.of
        statistics = self.wrapped(subject).for_each_variable()
        given = given_errors(self.link_error, [*opened][:-1])
        if given:
            check_subjects(
                given, [*statistics], linkable_names(statistics.values(), opened[max(opened)])
            )
        parts = {}
        for name, each in statistics.items():
            found = self._trend(each, opened, given, running.jobs)
            parts[name] = replace(found, extra_columns=tuple(each.columns_for(found.rows)))
        estimates = stacked(parts)
        run = replace(
            Run.on(opened[max(opened)], self.command(), self.settings(), self.views),
            source=estimates.source,
            inputs=tuple(entry for own in opened.values() for entry in own.inputs),
        )
        settings = {**run.settings, "of": subject, "cycle": self.cycle, "countries": self.countries}
        return Result.of(estimates, replace(run, settings=settings))

    def _open(self, data: Sequence[Data]) -> Datasets:
        return open_cycles(parts_of(data), self.loading)

    def _trend(
        self, statistic: Statistic, opened: Datasets, given: GivenErrors, jobs: int | None
    ) -> Estimates:
        cycles = aligned(statistic, opened, given, self.escs, self.countries)
        latest, comparable, averaged = max(opened), cycles.comparable, cycles.averaged

        def compute(data: Dataset) -> Estimates:
            query = replace(statistic.query(data, jobs), average="none", members=averaged)
            return statistic.estimate(query)

        results = {year: compute(own) for year, own in comparable.datasets.items()}
        check_references([*results.values()])
        check_assumptions(results)
        links = cycles.links(compute)
        every = series_by_key(results)
        series = {key: own for key, own in every.items() if latest in own and len(own) > 1}
        if not series:
            raise InputError("The cycles have no country, group and term in common.")
        published = {key: without_flags(own, cycles.withheld_flags) for key, own in series.items()}
        rows = {
            key: [replace(r, flags=r.flags + comparable.flags) for r in changes(own, latest, links)]
            for key, own in published.items()
        }
        if not any(rows.values()):
            raise UnsupportedError(" ".join(["No result is left for a trend.", *cycles.left_out]))
        notes = [
            *dict.fromkeys(note for result in results.values() for note in result.notes),
            *_link_notes(links, [*published.values()], latest),
            *comparable.notes,
            *cycles.left_out,
            *_lacking_notes(every, len(results), cycles.in_all),
        ]
        trend = replace(
            results[latest].with_rows(row for own in rows.values() for row in own),
            source=cycles.title,
            notes=tuple(notes),
            withheld={},
        )
        if isinstance(statistic, Gap) and statistic.has_average_side:
            return trend
        sound = [row for key in sound_throughout(series) for row in rows[key]]
        members = averaged & {key.country for key in rows}
        return with_average(trend, comparable.datasets[latest], self.average, members, sound)


def _link_notes(links: Sequence[Link], published: Sequence[Series], latest: int) -> list[str]:
    return [
        link.note
        for link in links
        if any({link.year, latest} <= series.keys() for series in published)
    ]


def _lacking_notes(every: dict[Key, Series], cycles: int, in_all: set[str]) -> list[str]:
    lacking = {
        " ".join((*key.group, key.term)) if key.country in in_all else key.country
        for key, series in every.items()
        if len(series) < cycles
    }
    if not lacking:
        return []
    return [f"Not in every cycle, so lacking some or all changes: {listing(sorted(lacking))}."]
