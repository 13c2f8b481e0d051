"""`trend`: its request, and the steps from several cycles' data to one table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from pisalens.analyses.gap import Gap
from pisalens.analyses.statistic import Statistic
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
    check_meanings,
    made_comparable,
    with_latest_conventions,
)
from pisalens.analyses.trend.link_errors import (
    GivenErrors,
    Link,
    LinkErrors,
    check_subjects,
    find_links,
    given_errors,
    own_errors,
)
from pisalens.analyses.trend.opening import open_cycles
from pisalens.analyses.wrapping import Subject, Wrapping
from pisalens.data.dataset import Dataset
from pisalens.data.loading import Data
from pisalens.data.options import Loading
from pisalens.data.withheld import score_name, withheld_results
from pisalens.engine.averages import is_just_oecd, with_average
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
        opened = self._open(data)
        subject = opened[max(opened)].main_score if self.of is None else self.of
        statistics = self.wrapped(subject).for_each_variable()
        given = given_errors(self.link_error, [*opened][:-1])
        if given:
            check_subjects(given, [*statistics], _names(statistics.values(), opened[max(opened)]))
        parts = {
            name: self._trend(each, opened, given, running.jobs)
            for name, each in statistics.items()
        }
        estimates = stacked(parts)
        run = replace(
            Run.on(opened[max(opened)], self.command(), self.settings()),
            source=estimates.source,
            inputs=tuple(entry for own in opened.values() for entry in own.inputs),
        )
        settings = {**run.settings, "of": subject, "cycle": self.cycle, "countries": self.countries}
        return Result.of(estimates, replace(run, settings=settings))

    def _open(self, data: Sequence[Data]) -> Datasets:
        parts = [*data[0]] if len(data) == 1 and isinstance(data[0], list | tuple) else [*data]
        # Who is in the OECD is known only once the latest cycle is.
        loading = (
            replace(self.loading, countries=None) if is_just_oecd(self.countries) else self.loading
        )
        return open_cycles(parts, loading)

    def _trend(
        self, statistic: Statistic, opened: Datasets, given: GivenErrors, jobs: int | None
    ) -> Estimates:
        served = {year: statistic.served(own) for year, own in opened.items()}
        datasets = with_latest_conventions(served)
        if is_just_oecd(self.countries):
            oecd = Loading(countries="oecd")
            datasets = {year: own.with_options(oecd) for year, own in datasets.items()}
        latest = max(datasets)
        used = statistic.query(datasets[latest], jobs).scope.mentioned
        check_meanings(datasets, used)
        own_links = own_errors(given, datasets[latest], used)
        comparable = made_comparable(datasets, used, self.escs, vouched=own_links)
        withheld = {year: withheld_results(own, used) for year, own in datasets.items()}
        # An average that compares across cycles takes the same countries in each.
        in_all = set.intersection(*({*own.countries} for own in datasets.values()))
        averaged = in_all.difference(*withheld.values())

        def compute(data: Dataset) -> Estimates:
            query = replace(statistic.query(data, jobs), average="none", members=averaged)
            return statistic.estimate(query)

        results = {year: compute(own) for year, own in comparable.datasets.items()}
        check_references([*results.values()])
        check_assumptions(results)
        links = find_links(comparable.datasets, used, own_links, compute)
        every = series_by_key(results)
        series = {key: own for key, own in every.items() if latest in own and len(own) > 1}
        if not series:
            raise InputError("The cycles have no country, group and term in common.")
        flags = [entry.flag for own in withheld.values() for entry in own.values()]
        published = {key: without_flags(own, flags) for key, own in series.items()}
        rows = {
            key: [replace(r, flags=r.flags + comparable.flags) for r in changes(own, latest, links)]
            for key, own in published.items()
        }
        left_out = [
            f"Left out: {entry.flag}."
            for year, own in withheld.items()
            for country, entry in own.items()
            if country in datasets[year].countries
        ]
        if not any(rows.values()):
            raise UnsupportedError(" ".join(["No result is left for a trend.", *left_out]))
        notes = [
            *dict.fromkeys(note for result in results.values() for note in result.notes),
            *_link_notes(links, [*published.values()], latest),
            *comparable.notes,
            *left_out,
            *_lacking_notes(every, len(results), in_all),
        ]
        trend = replace(
            results[latest].with_rows(row for own in rows.values() for row in own),
            source=listing(own.title for own in datasets.values()),
            notes=tuple(notes),
            withheld={},
        )
        if isinstance(statistic, Gap) and statistic.has_average_side:
            return trend
        sound = [row for key in sound_throughout(series) for row in rows[key]]
        members = averaged & {key.country for key in rows}
        return with_average(trend, datasets[latest], self.average, members, sound)


def _names(statistics: Iterable[Statistic], latest: Dataset) -> set[str]:
    """What a link error can be given for: the stored variables, and the scales of the scores."""
    names = set()
    for statistic in statistics:
        data = statistic.served(latest)
        for variable in statistic.query(data, None).scope.mentioned:
            names |= {variable.name, score_name(data, variable) or variable.name}
    return names


def _link_notes(links: Sequence[Link], published: Sequence[Series], latest: int) -> list[str]:
    notes = []
    for link in links:
        if any({link.year, latest} <= series.keys() for series in published):
            notes.append(
                f"Changes from {link.year} allow for a link error of {link.error:g} "
                f"in {link.score}, unless it cancels."
            )
    return notes


def _lacking_notes(every: dict[Key, Series], cycles: int, in_all: set[str]) -> list[str]:
    lacking = {
        " ".join((*key.group, key.term)) if key.country in in_all else key.country
        for key, series in every.items()
        if len(series) < cycles
    }
    if not lacking:
        return []
    return [f"Not in every cycle, so lacking a change: {listing(sorted(lacking))}."]
