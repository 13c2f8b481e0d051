"""A result's notes as a reader needs them: with names for codes, and without advice on options.

The console and run.json keep the notes as they are, for whoever runs the analysis.
"""

import re
from collections.abc import Iterator, Mapping

from pisalens.engine.notes import ADVICE, ReferencesNote, VerbatimNote
from pisalens.present.atlas import Atlas
from pisalens.present.report import Document, Part
from pisalens.present.results import Result

_QUOTED = r"""“[^”]*”|`[^`]*`|"[^"]*"|(?<!\w)'[^']*'(?!\w)"""
_NAME = r"(?<![\w./\\\[-])(?<![=<>] )[A-Z][A-Z\d_]+(?![\w/\\\[-]|\.\w)"
"""A name in capitals that is no part of a file's name, nor the value in a comparison."""
_PIECES = re.compile(rf"{_QUOTED}|(?P<names>{_NAME}(?:(?:, | and ){_NAME})*)")
_WITH_YEAR = re.compile(r"(?:^|(?<=; ))(\w+) (\d{4}) is withheld")
_NAMING_COUNTRIES = ("countries", "focus", "average")
"""The settings in which a country's code is one."""
_OPTION_CLAUSE = re.compile(r", (?:which|whom) `\w+` can choose")


def notes_of(part: Part, atlas: Atlas) -> list[str]:
    return [for_a_reader(note, part, atlas) for note in part.notes]


def notes_of_report(report: Document) -> list[str]:
    """List the notes of all parts, once each, without the reasons for what is left out."""
    notes = [f"{report.run.scope} are counted."] if report.run.scope else []
    for part in report.parts:
        own = (note for note in part.notes if note not in report.left_out)
        notes += (for_a_reader(note, part, report.atlas) for note in own)
    return [*dict.fromkeys(notes)]


def for_a_reader(note: str, source: Part | Document, atlas: Atlas) -> str:
    """Reword a note. A word that could be a country or the user's own stays as it is."""
    labels = {} if isinstance(note, VerbatimNote) else _labels(source)
    countries = {code for code, name in atlas.names.items() if name != code}
    if isinstance(note, ReferencesNote):
        countries.clear()
    # A note that gives a variable's label itself is about its name.
    worded = {n: f"“{own}”" for n, own in labels.items() if n not in countries and own not in note}
    countries -= {*_labels(source), *_users_words(source.run.settings)}

    def named(found: re.Match[str]) -> str:
        if not found["names"]:
            return found[0]
        names = re.split(r", | and ", found[0])
        if " and " in found[0] and countries.issuperset(names):
            return atlas.listed(names, len(names))
        return re.sub(r"[A-Z][A-Z\d_]+", lambda name: one(name[0]), found[0])

    def dated(found: re.Match[str]) -> str:
        return f"{found[1]}, in {found[2]}, is withheld" if found[1] in countries else found[0]

    def one(name: str) -> str:
        return atlas.in_a_sentence(name) if name in countries else worded.get(name, name)

    text = _PIECES.sub(named, _WITH_YEAR.sub(dated, _without_advice(note)))
    return text[:1].upper() + text[1:] if note[:1].isupper() else text


def _labels(source: Part | Document) -> Mapping[str, str]:
    if isinstance(source, Document):
        return {}
    return source.legend.labels if isinstance(source, Result) else source.labels


def _users_words(settings: Mapping[str, object]) -> Iterator[str]:
    for name, value in settings.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            if name not in _NAMING_COUNTRIES:
                text = re.sub(r"(?<![\w{])'[^']*'(?![\w:])", "", str(each))
                yield from re.findall(r"\w+", text.upper())


def _without_advice(note: str) -> str:
    """Keep the first sentence, which gives the fact, and the others that name no option."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z`])", _OPTION_CLAUSE.sub("", note))
    fact, _, remedy = first.rpartition("; ")
    kept = [f"{fact}." if fact and ADVICE.search(remedy) else first]
    return " ".join(kept + [each for each in others if not ADVICE.search(each)])
