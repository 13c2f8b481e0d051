"""The uncertainty of putting two cycles' scores on one scale."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pisalens.data.cycles import Cycle, cycles
from pisalens.data.dataset import Dataset
from pisalens.data.points import POINTS
from pisalens.data.readers.numbers import require_numbers
from pisalens.data.withheld import score_name
from pisalens.design.estimate import Estimate
from pisalens.design.pooling import Replication
from pisalens.engine.estimates import Estimates, Key
from pisalens.engine.notes import LinkNote
from pisalens.errors import InputError, listing, split_names
from pisalens.language.variable import Variable

LinkErrors = float | str | Mapping[int | str, float | str] | None
GivenErrors = Mapping[str, dict[int, float]]
"""By the upper-case name of a score, the user's link error from each earlier year."""
UNNAMED = ""
HIGHEST_LINK_ERROR = 100
NO_EFFECT = 1e-7
"""A smaller move is rounding. A gap or a standard deviation does not move when all scores do."""


@dataclass(frozen=True)
class Link:
    """How far a score's scale may have shifted between an earlier cycle and the latest."""

    year: int
    score: str
    error: float
    effects: Mapping[Key, float]
    """How far each estimate moves when every score moves by the error."""

    @property
    def note(self) -> str:
        return LinkNote.of(self.year, self.score, self.error)

    def error_of(self, key: Key) -> Estimate:
        # One link error is common to all countries, so averaging does not shrink it.
        draws = np.array([[0.0, self.effects.get(key, 0.0)]])
        return Estimate({Replication((self.year, self.score), 1.0): draws})


def own_errors(
    given: GivenErrors, latest: Dataset, used: Sequence[Variable]
) -> dict[str, dict[int, float]]:
    """The user's link errors by variable. Those that name none are for the first score.

    A link error of the user's own marks a column of their own as a score.
    """
    scores = [v for v in used if score_name(latest, v) and v not in POINTS]
    first = scores[:1] or [variable for variable in used[:1] if not variable.categories]
    found = {}
    for variable in used:
        names = [variable.name, score_name(latest, variable) or variable.name]
        for name in [UNNAMED, *names] if variable in first else names:
            if name.upper() in given:
                found[variable.name] = given[name.upper()]
    return found


def find_links(
    datasets: Mapping[int, Dataset],
    used: Sequence[Variable],
    own: Mapping[str, Mapping[int, float]],
    compute: Callable[[Dataset], Estimates],
) -> list[Link]:
    """The links that move any estimate. `own` holds the user's errors by variable."""
    *earlier, last = datasets
    latest, links = datasets[last], []
    for score in used:
        name = score_name(latest, score)
        needs_one = name and score not in POINTS and latest.cycle.needs_link_error
        if not (needs_one or score.name in own):
            continue
        name = name or score.name
        errors = {**latest.cycle.link_errors.get(name, {}), **own.get(score.name, {})}
        unknown = [year for year in earlier if year not in errors]
        if unknown and _effects(compute, latest, score, 1.0):
            raise _unknown_link(name, unknown, latest.cycle, last)
        for year in () if unknown else earlier:
            if effects := _effects(compute, latest, score, errors[year]):
                links.append(Link(year, name, errors[year], effects))
    return links


def _effects(
    compute: Callable[[Dataset], Estimates], data: Dataset, score: Variable, shift: float
) -> dict[Key, float]:
    """How far the estimates that move at all do so, when every score moves by `shift`."""
    columns = data.read([score.name])[score.columns]
    scores = pl.DataFrame([require_numbers(column, score.name) for column in columns])
    up, down = (
        {row.key: row.pooled[0] for row in compute(data.with_columns(*(scores + step))).rows}
        for step in (shift, -shift)
    )
    moves = {key: (up[key] - down[key]) / 2 for key in up.keys() & down.keys()}
    return {key: move for key, move in moves.items() if abs(move) > NO_EFFECT}


def _unknown_link(score: str, years: list[int], latest: Cycle, last: int) -> InputError:
    remedy = f"`link_error`, as in {','.join(f'{score}:{year}=2.5' for year in years)}"
    for cycle in cycles().values():
        before = [year for year in years if year < (cycle.year or 0) <= last]
        if before and cycle.study == latest.study and score in cycle.new_scales:
            return InputError(
                f"The scale of {score} was set anew in {cycle.year}, so it has no link from "
                f"{listing(before)} to {last}. Start from {cycle.year} or later, or "
                f"compare regardless with {remedy}."
            )
    return InputError(
        f"The link error of {score} from {listing(years)} to {last} is not known here. Take it "
        f"from the publisher's report on {last}, and pass it with {remedy}."
    )


def given_errors(given: LinkErrors, years: Sequence[int]) -> GivenErrors:
    """From entries such as `2.3`, `2015=2.3`, `read=3.9` or `read:2015=3.9`."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        entries = [f"{subject}={error}" for subject, error in given.items()]
    else:
        entries = list(split_names(str(given)))
    errors: dict[str, dict[int, float]] = {}
    for entry in entries or [""]:
        subject, _, number = entry.rpartition("=")
        name, _, year = (part.strip().upper() for part in subject.rpartition(":"))
        if not (name or year.isdigit()):
            name, year = year, str(years[0]) if len(years) == 1 else ""
        own = errors.setdefault(name, {})
        try:
            is_valid = int(year) in years and 0 <= float(number) < HIGHEST_LINK_ERROR
        except ValueError:
            is_valid = False
        if not is_valid or int(year) in own or entry.startswith("="):
            raise InputError(
                f"`link_error` takes score points, from 0 to under {HIGHEST_LINK_ERROR}, for the "
                f"change from {listing(years)}, as in "
                f"{','.join(f'{year}=2.5' for year in years)}; got {given!r}."
            )
        own[int(year)] = float(number)
    return errors


def check_subjects(given: GivenErrors, variables: Sequence[str], known: Collection[str]) -> None:
    """Each link error must be for one of the `known` names, and leave no doubt which."""
    year = min(year for errors in given.values() for year in errors)
    if UNNAMED in given and len(variables) > 1:
        raise InputError(
            f"A link error belongs to one score, and the trend is of {listing(variables)}. Name "
            f"the score in `link_error`, as in {variables[0]}:{year}=2.5."
        )
    if unknown := given.keys() - {UNNAMED, *map(str.upper, known)}:
        raise InputError(
            f"`link_error` names {listing(sorted(unknown))}, which is not compared. Give an "
            f"earlier year, as in {year}=2.5, or a score and a year, as in math:{year}=2.5."
        )
