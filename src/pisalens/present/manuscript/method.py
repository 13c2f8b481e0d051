"""The sentences under a table that say how its numbers came about."""

import re
from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from pisalens.design.joint_tests import JointTest
from pisalens.engine.estimates import AVERAGE, OECD_AVERAGE
from pisalens.engine.notes import ADVICE, AnalystNote, AverageNote, LinkNote, VerbatimNote
from pisalens.errors import listing
from pisalens.present.manuscript.names import Names
from pisalens.present.manuscript.table import MINUS
from pisalens.present.results import Result

MOST_NAMED, MOST_CODES = 6, 8
_FIRST_VALUE = "with the first plausible value's sampling variance"


def source(result: Result) -> str:
    is_simulated = result.source.startswith("Simulated")
    return f"{result.source}." if is_simulated else f"Data: {result.source}."


def condition(result: Result, names: Names) -> Iterator[str]:
    if isinstance(result.run.settings.get("where"), pl.Expr):
        yield f"Only {result.respondents.plural} who meet {result.where} are counted."
    elif result.where:
        yield f"Only {result.respondents.plural} with {names.variable(result.where)} are counted."


def design(result: Result, names: Names, states_weight: bool = True) -> Iterator[str]:
    """Describe the weights, replicates and plausible values that the estimates really rest on."""
    estimates = [row.estimate for row in result.rows if row.estimate]
    # A link error is a sample too, but one without a scheme.
    used = [(own, draws.shape) for e in estimates for own, draws in e.parts.items() if own.scheme]
    weights = dict.fromkeys(own.weight for own, _ in used if own.weight)
    if weights and states_weight:
        yield f"Estimates are weighted by {' or '.join(weights)}."
    values = {shape[0] for _, shape in used} or {result.legend.plausible_values}
    if several := values - {1}:
        yield f"Results for {_either(several)} plausible values are combined by Rubin's rules."
    if sources := _replicates(result, names):
        yield f"Standard errors, in round brackets, come {sources}."
    elif not all(isinstance(estimate, JointTest) for estimate in estimates):
        yield "Standard errors are in round brackets."
    if any(estimate.is_ratio for estimate in estimates):
        yield "Square brackets hold 95% confidence intervals."


def _replicates(result: Result, names: Names) -> str:
    """Count and name each kind of replicates. Where countries differ, the few are named."""
    counts: dict[str, set[int]] = {}
    users: dict[str, set[str]] = {}
    for row in result.rows:
        for own, draws in row.estimate.parts.items() if row.estimate else ():
            if own.scheme:
                is_first = own.first_pv_only and draws.shape[0] > 1
                scheme = f"{own.scheme}, {_FIRST_VALUE}" if is_first else own.scheme
                counts.setdefault(scheme, set()).add(draws.shape[1] - 1)
                users.setdefault(scheme, set()).update({row.country} - {AVERAGE, OECD_AVERAGE})
    everyone, kinds = set[str]().union(*users.values()), list[str]()
    for scheme in sorted(users, key=lambda scheme: -len(users[scheme])):
        is_exception = kinds and users[scheme] != everyone
        where = f"in {names.listed(users[scheme])} " if is_exception else ""
        kinds.append(f"{where}from {_either(counts[scheme])} {scheme}")
    return ", or ".join(kinds)


def definitions(defined: Mapping[str, object], names: Names) -> Iterator[str]:
    for name, text in defined.items():
        if isinstance(text, str):
            yield f"{names.variable(name)} is defined as {names.variable(text)}."


def codings(used: Iterable[str], result: Result, names: Names) -> Iterator[str]:
    """Say what the codes of some questions stand for. A label alone hides which way they run."""
    alike: dict[str, list[str]] = {}
    for name in used:
        answers = sorted(result.legend.codes[name].items())
        each = [f"{format(code, 'g').replace('-', MINUS)} ({label})" for code, label in answers]
        coded = (
            listing(each, MOST_CODES)
            if len(each) <= MOST_CODES
            else f"from {each[0]} to {each[-1]}"
        )
        alike.setdefault(coded, []).append(names.variable(name))
    for coded, labels in alike.items():
        yield f"{listing(labels, len(labels))} {'is' if len(labels) == 1 else 'are'} coded {coded}."


def remarks(notes: Iterable[str], result: Result, names: Names) -> Iterator[str]:
    """Take from a result's notes what a reader needs: who is left out, and what was assumed."""
    links: dict[str, list[str]] = {}
    for note in notes:
        if isinstance(note, LinkNote):
            links.setdefault(note.score, []).append(f"{note.error:g} from {note.year}")
        elif isinstance(note, AverageNote):
            yield from filter(None, [_average(note, result, names), names.in_prose(note.reason)])
        elif isinstance(note, VerbatimNote):
            yield str(note)
        elif not isinstance(note, AnalystNote):
            sentences = re.split(r"(?<=\.) (?=[A-Z])", note)
            yield from (names.in_prose(own) for own in sentences if not ADVICE.search(own))
    if links:
        each = (f"{listing(errors)} in {names.variable(score)}" for score, errors in links.items())
        yield f"Changes allow for link errors, unless those cancel: {'; '.join(each)}."


def _average(note: AverageNote, result: Result, names: Names) -> str:
    shown, members = {row.country for row in result.rows} - {AVERAGE, OECD_AVERAGE}, note.members
    others = sorted(shown - {*members})
    if shown == {*members}:
        whose = f"the {len(members)} countries"
    elif len(members) <= MOST_NAMED:
        whose = names.listed(members)
    elif note.name == OECD_AVERAGE:
        whose = f"{len(members)} member countries"
    elif note.reason or not others:
        whose = f"{len(members)} countries"
    else:
        whose = f"{len(members)} countries, without {names.listed(others)}"
    return f"The {note.name.replace(AVERAGE, 'average')} is the unweighted mean of {whose}."


def _either(counts: set[int]) -> str:
    low, high = min(counts), max(counts)
    return str(low) if low == high else f"{low} {'or' if len(counts) == 2 else 'to'} {high}"
