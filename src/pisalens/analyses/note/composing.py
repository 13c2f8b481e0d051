"""From a report's request and several cycles to the note."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from pisalens.analyses.note.answers import Answer, Note, Sources
from pisalens.analyses.note.chapter import Subject
from pisalens.analyses.note.following import Follower
from pisalens.analyses.note.limits import limits
from pisalens.analyses.note.opening import chosen_country
from pisalens.analyses.note.sources import GROUPINGS, holds, sources_table, unread_notes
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
    *earlier, year = cycles
    latest = cycles[year]
    if latest.respondents is not Respondents.STUDENTS:
        raise UnsupportedError(
            f"A note is about students, and {latest.title} is of {latest.respondents.plural}. "
            "Compare its cycles with `trend`."
        )
    if request.countries:
        latest = latest.with_options(Loading(countries=request.countries))
    texts = request.domains(latest)
    others = (
        []
        if request.domain
        else [d for d in [*latest.by_domain] or latest.domains if d not in texts]
    )
    given = given_errors(cast(LinkErrors, request.passed.get("link_error")), earlier)
    if given:
        check_subjects(given, texts, [*texts, *others])
    escs = cast(str | None, request.passed.get("escs"))
    if escs:  # A file that cannot be opened is a slip, and no limit of the data.
        find_sources([user_path(escs)], [TREND_ESCS])
    country = chosen_country(latest, request.focus)
    first = serving(latest, texts[0])
    scores = [DataScope(serving(latest, text)).variable(text) for text in texts]
    request.read_ahead(first, scores)

    only = Loading(countries=[country])
    own = {
        y: d.with_options(only)
        for y, d in {**cycles, year: latest}.items()
        if country in d.countries
    }
    for data in own.values():
        _read_ahead(data, [*texts, *others, request.where])
    run = _record(request, cycles, latest)

    def subject(text: str) -> Subject:
        errors = given.get(text.upper()) or (given.get(UNNAMED, {}) if text in texts else {})
        return Subject(
            text, country, latest, Follower(own, request.where, errors, escs, running), run
        )

    beside = [subject(text) for text in others if holds(serving(own[year], text), text)]
    chapters: list[Chapter] = []
    left_out = []
    for each in map(subject, texts):
        parts: list[Answer] = [each.standing(), each.mean()]
        if beside:
            parts.append(each.other_domains(beside))
        parts += each.details(_sector_settings(request))
        try:
            parts.append(each.predicted(request.study(Predictors, each.text)))
        except UnsupportedError as error:
            left_out.append(f"What predicts achievement is not given. {error}")
        if not chapters:
            notes = tuple(note for data in own.values() for note in unread_notes(data))
            parts.append(Sources(**each.about("SOURCES"), notes=notes, sources=sources_table(own)))
        chapters.append(Chapter(each.score.name, each.score.title, tuple(parts)))
    note = Note(run, tuple(chapters), focus=country)
    return replace(note, left_out=tuple(dict.fromkeys([*limits(note, cycles), *left_out])))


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
