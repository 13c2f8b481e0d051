"""One domain's answers, in the order of the note."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import polars as pl

from pisalens.analyses.note import trends
from pisalens.analyses.note.answers import (
    BACKGROUND,
    IMMIGRANT,
    SECTOR,
    SEX,
    Followed,
    OtherDomains,
    Predicted,
    Sources,
    Standing,
)
from pisalens.analyses.note.following import Follower, Found, trends_table
from pisalens.analyses.note.gaps import follow_gap, follow_sectors
from pisalens.analyses.note.sources import absence_notes, holds, sources_table
from pisalens.analyses.note.standing import average_name, standing_table
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.ranking.request import Ranking
from pisalens.data.dataset import Dataset
from pisalens.data.loading import serving
from pisalens.data.scope import DataScope
from pisalens.data.withheld import withheld_results
from pisalens.errors import UnsupportedError, listing
from pisalens.language.variable import Variable, stored_behind
from pisalens.present.results import Run

VIEWS = "pisalens.analyses.note.views:{}"
IN_THE_TABLES = ("Changes from", "Not in every cycle", "Categories are", "Missing values leave")
"""How the statistics' notes start that the note's own tables and sentences make needless."""


@dataclass(frozen=True)
class Subject:
    """One country in one domain."""

    text: str
    """The domain, as the user named it."""
    country: str
    latest: Dataset
    """The latest cycle, with every country that it is ranked among."""
    every_cycle: Follower
    run: Run

    @cached_property
    def score(self) -> Variable:
        return DataScope(serving(self.latest, self.text)).variable(self.text)

    def standing(self) -> Standing:
        data, follower = serving(self.latest, self.text), self.every_cycle
        ranking = Ranking(variable=self.text, where=follower.where).run([data], follower.running)
        table = standing_table(ranking, data, self.score.name, self.country)
        return Standing(
            **self._about("STANDING"),
            notes=ranking.notes,
            ranking=ranking,
            standing=table,
            average_name=average_name(ranking, data, self.score.name),
            is_among_chosen=bool(data.options.countries),
            caveat=self._caveat(data),
        )

    def mean(self) -> Followed:
        follower, limits, notes = self._comparable
        mean = self._followed("mean", trends.follow_mean(follower, self.text))
        errors = trends.link_errors(follower, self.score)
        link = pl.col("since").replace_strict(errors, default=None, return_dtype=pl.Float64)
        return replace(
            mean,
            notes=(*mean.notes, *notes),
            limits=(*mean.limits, *limits),
            trends=mean.trends.with_columns(link_error=link),
            population=trends.population(follower),
        )

    def other_domains(self, others: Sequence["Subject"]) -> OtherDomains:
        domains = tuple((other.standing(), other.mean()) for other in others)
        notes = [note for _, mean in domains for note in mean.notes]
        notes += [
            f"The average in {standing.domain_in_a_sentence} is {flag}."
            for standing, _ in domains
            for row in standing.ranking.rows
            for flag in row.flags
            if flag.startswith("without")
        ]
        limits = tuple(limit for _, mean in domains for limit in mean.limits)
        about = self._about("OTHER_DOMAINS")
        about["domain_label"] = listing(other.score.title for other in others)
        return OtherDomains(**about, notes=tuple(notes), limits=limits, domains=domains)

    def details(self, sector_settings: Mapping[str, object]) -> Iterator[Followed]:
        """Follow the levels, the percentiles and the gaps."""
        follower, text = self._comparable[0], self.text
        try:
            names = trends.level_names(follower, self.score)
        except UnsupportedError:
            limit = f"Low and top performers: {self.score.title} has no proficiency levels."
            yield replace(self._followed("levels", Found()), limits=(limit,))
        else:
            levels = self._followed("levels", trends.follow_levels(follower, text, names))
            yield replace(levels, words=names)
        yield self._followed("percentiles", trends.follow_percentiles(follower, text))
        for grouping in (SEX, BACKGROUND, IMMIGRANT):
            yield self._followed(grouping.question, follow_gap(follower, text, grouping))
        yield self._followed(SECTOR.question, follow_sectors(follower, text, sector_settings))

    def predicted(self, request: Predictors) -> Predicted:
        from pisalens.analyses.note.predicting import with_likeness
        from pisalens.analyses.predictors.reading.alike import others_of
        from pisalens.analyses.predictors.reading.top import predictors_table, top_predictors

        follower = self.every_cycle
        study = request.run([follower.cycles[follower.latest]], follower.running)
        # What it says of trees is about countries that it was not given.
        study = replace(study, notes=tuple(n for n in study.notes if "no trees" not in n))
        if len(self.latest.countries) > 1:
            study = with_likeness(study, request, self.latest)
        top = predictors_table(study, top_predictors(study, self.country))
        others = others_of(study, self.country)
        return Predicted(
            **self._about("PREDICTED"),
            notes=study.notes,
            study=study,
            top_predictors=top if top.height else None,
            most_alike=others if others.height else None,
        )

    def sources(self) -> Sources:
        cycles = self.every_cycle.cycles
        notes = tuple(note for data in cycles.values() for note in absence_notes(data))
        index = self.latest.layout.background
        return Sources(
            **self._about("SOURCES"),
            notes=notes,
            sources=sources_table(cycles),
            background=self.latest.variable(index) if index else None,
        )

    @cached_property
    def _comparable(self) -> tuple[Follower, list[str], list[str]]:
        """Keep the cycles whose scores compare with the latest's, and say why the others go."""
        follower = self.every_cycle
        served = {year: serving(data, self.text) for year, data in follower.cycles.items()}
        *earlier, latest = served
        reasons = {}
        for year in earlier:
            if not holds(served[year], self.text):
                reasons[year] = "Its data hold no such scores."
            for either in (year, latest):
                if because := self._withheld(served[either]):
                    reasons[year] = f"The OECD withholds the result of {either}, because {because}."
        follower = replace(follower, cycles={y: d for y, d in served.items() if y not in reasons})
        refusals = trends.follow_mean(follower, self.text).refusals
        code, subject = f" of {self.score.name} ", f" of {self.score.title.lower()} "
        for year, message in refusals.items():
            reasons[year] = first_sentence(message).replace(code, subject)
        limits = [
            f"{self.score.title}: there is no comparison with {year}. {reasons[year]}"
            for year in earlier
            if year in reasons
        ]
        kept = {year: served[year] for year in served if year == latest or year not in reasons}
        return replace(follower, cycles=kept), limits, [*refusals.values()]

    def _caveat(self, data: Dataset) -> str:
        if because := self._withheld(data):
            return f"The OECD withholds this result from its trends, because {because}."
        if self.country in data.cycle.outside_average and not data.simulated:
            return (
                "The publisher leaves this result out of its international average, so read what "
                "its report says of this sample before quoting the score or the rank."
            )
        return ""

    def _withheld(self, data: Dataset) -> str:
        """Say why the publisher withholds the country's scores, if it does."""
        is_withheld = self.country in withheld_results(data, stored_behind([self.score]))
        return data.cycle.withheld[self.country].because if is_withheld else ""

    def _followed(self, question: str, found: Found) -> Followed:
        table = trends_table(
            found.rows, domain=self.score.name, country=self.country, question=question
        )
        notes = [note for note in found.notes if not note.startswith(IN_THE_TABLES)]
        limits = [
            f"The results by {question} in {year} are incomplete. {first_sentence(message)}"
            for year, message in sorted(found.refusals.items())
        ]
        return Followed(
            **self._about(question.upper()),
            notes=(*notes, *found.refusals.values()),
            limits=tuple(limits),
            trends=table,
        )

    def _about(self, views: str) -> "About":
        return About(
            run=replace(self.run, views=VIEWS.format(views)),
            domain=self.score.name,
            domain_label=self.score.title,
            country=self.country,
            year=self.every_cycle.latest,
        )


class About(TypedDict):
    """The fields that all answers about a subject share."""

    run: Run
    domain: str
    domain_label: str
    country: str
    year: int


def first_sentence(message: str) -> str:
    """Take an error's cause without its remedy, which is for whoever runs the note."""
    return re.split(r"(?<=\.) (?=[A-Z`])", message)[0]
