"""From a report's request and several cycles to the note."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from pisalens.analyses.note.answers import Answer, Note
from pisalens.analyses.note.chapter import Subject
from pisalens.analyses.note.following import Follower
from pisalens.analyses.note.limits import limits
from pisalens.analyses.note.opening import chosen_country
from pisalens.analyses.note.sources import GROUPINGS, holds
from pisalens.analyses.predictors.request import Predictors
from pisalens.analyses.predictors.settings import PredictorSettings
from pisalens.analyses.sectors.request import JOINING_CYCLES, Sectors
from pisalens.analyses.trees.request import Treeing
from pisalens.analyses.trend.comparable import Datasets
from pisalens.analyses.trend.link_errors import UNNAMED, LinkErrors, check_subjects, given_errors
from pisalens.data.assembly import TREND_ESCS
from pisalens.data.dataset import Dataset
from pisalens.data.discovery import find_sources
from pisalens.data.loading import serving
from pisalens.data.options import Loading
from pisalens.data.scope import DataScope
from pisalens.design.facts import Respondents
from pisalens.engine.request import Running
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.files import user_path
from pisalens.options import options_of
from pisalens.present.report import Chapter, Document
from pisalens.present.results import Run

if TYPE_CHECKING:
    from pisalens.analyses.report import Report

FIXED = ("protocol", "intervals", "distance", "missing")
"""The note's sentences rest on these settings as they are by default."""


def country_note(request: "Report", cycles: Datasets, running: Running) -> Document:
    """Answer each of the note's questions in each domain that was asked for."""
    _check_options(request)
    subjects = _subjects(request, cycles, running)
    count = len(request.domains(subjects[0].latest))
    chapters, left_out = list[Chapter](), []
    for subject in subjects[:count]:
        parts: list[Answer] = [subject.standing(), subject.mean()]
        if others := subjects[count:]:
            parts.append(subject.other_domains(others))
        parts += subject.details(_sector_settings(request))
        try:
            parts.append(subject.predicted(request.study(Predictors, subject.text)))
        except UnsupportedError as error:
            left_out.append(f"What predicts achievement is not given. {error}")
        if not chapters:
            parts.append(subject.sources())
        chapters.append(Chapter(subject.score.name, subject.score.title, tuple(parts)))
    note = Note(subjects[0].run, tuple(chapters), focus=subjects[0].country)
    return replace(note, left_out=tuple(dict.fromkeys([*limits(note, cycles), *left_out])))


def _subjects(request: "Report", cycles: Datasets, running: Running) -> list[Subject]:
    """List the domains that get a chapter, and then those to tell in brief.

    Every name and file is checked here, before the long work.
    """
    *earlier, year = cycles
    latest = _latest(request, cycles[year])
    texts, every = request.domains(latest), [*latest.by_domain] or latest.domains
    others = [] if request.domain else [text for text in every if text not in texts]
    given = given_errors(cast(LinkErrors, request.passed.get("link_error")), earlier)
    if given:
        check_subjects(given, texts, [*texts, *others])
    if escs := cast(str | None, request.passed.get("escs")):
        find_sources([user_path(escs)], [TREND_ESCS])
    country = chosen_country(latest, request.focus)
    scores = [DataScope(serving(latest, text)).variable(text) for text in texts]
    request.read_ahead(serving(latest, texts[0]), scores)

    only, own = Loading(countries=[country]), {}
    for when, data in {**cycles, year: latest}.items():
        if country in data.countries:
            own[when] = data.with_options(only)
            _read_ahead(own[when], [*texts, *others, request.where])
    run, subjects = _record(request, cycles, latest), []
    for text in [*texts, *(text for text in others if holds(serving(own[year], text), text))]:
        errors = given.get(text.upper()) or (given.get(UNNAMED, {}) if text in texts else {})
        follower = Follower(own, request.where, errors, escs, running)
        subjects.append(Subject(text, country, latest, follower, run))
    return subjects


def _latest(request: "Report", data: Dataset) -> Dataset:
    """Narrow the latest cycle to the countries that the note's is to be compared with."""
    if data.respondents is not Respondents.STUDENTS:
        raise UnsupportedError(
            f"A note is about students, and {data.cycle.title} is of {data.respondents.plural}. "
            "Compare its cycles with `trend`."
        )
    if not request.countries:
        return data
    chosen = data.with_options(Loading(countries=request.countries))
    if not request.focus or (own := chosen_country(data, request.focus)) in chosen.countries:
        return chosen
    return data.with_options(Loading(countries=[*chosen.countries, own]))


def _check_options(request: "Report") -> None:
    """Refuse the settings of a report on one cycle that a note would ignore, or that undo it."""
    useful = Predictors.options().keys() - {*options_of(Treeing), "indicators"}
    if unused := sorted(request.passed.keys() - {*useful, *JOINING_CYCLES, "adjustment"}):
        raise InputError(
            f"A note on several cycles has no use for {listing(f'`{name}`' for name in unused)}. "
            "Leave that out, or report on one cycle."
        )
    usual = {"protocol": "survey", **PredictorSettings().values()}
    for name in FIXED:
        if (value := request.settings().get(name, usual[name])) != usual[name]:
            raise InputError(
                f"`{name}` is {value}, but a note on several cycles takes {usual[name]}. Leave "
                f"`{name}` out, or report on one cycle."
            )


def _sector_settings(request: "Report") -> Mapping[str, object]:
    return {"adjustment": request.study(Sectors, None).preset.adjustment}


def _read_ahead(data: Dataset, texts: list[object]) -> None:
    """Read a cycle's file once for all questions. What cannot be read is named where it is used."""
    mentioned = DataScope(data, [*texts, *(each.variable for each in GROUPINGS)]).mentioned
    with suppress(InputError):
        data.read([*(variable.name for variable in mentioned), *data.design_columns])


def _record(request: "Report", cycles: Datasets, latest: Dataset) -> Run:
    presets = {**request.study(Predictors, None).preset.values(), **_sector_settings(request)}
    run = request.record(latest, presets)
    source = f"{latest.cycle.study} {listing(cycles)}"
    if any(data.simulated for data in cycles.values()):
        source = f"Simulated data, laid out as {source}"
    elif any(data.title != data.cycle.title for data in cycles.values()):
        source = listing(data.title for data in cycles.values())
    return replace(
        run,
        # The latest cycle's data know only their own year.
        settings={**run.settings, "cycle": request.cycle},
        source=source,
        inputs=tuple(entry for data in cycles.values() for entry in data.inputs),
    )
