"""Which variables, themes and threshold a run uses."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from math import isfinite

import numpy as np

from pisalens.data.aliases import IMMIGRANT
from pisalens.data.dataset import Dataset
from pisalens.data.items import item_key
from pisalens.data.keys import key_sources
from pisalens.data.kinds import ITEM_LABEL
from pisalens.data.layout import unknown_year
from pisalens.data.points import POINTS
from pisalens.data.scope import DataScope
from pisalens.design.pooling import Floats
from pisalens.engine.groups import proficiency_levels
from pisalens.errors import InputError, UnsupportedError, choose, listing
from pisalens.language.nodes import split_expressions
from pisalens.language.variable import Variable, stored_behind
from pisalens.options import Names

MOST_VARIABLES = 250
Threshold = Callable[[Floats, Floats], Floats]
"""From a country's scores and full weight to its cut under each plausible value."""
_PATTERN = re.compile(r"[\w.]*\*[\w.*]*")
_NUMBER = re.compile(r"\d*\.?\d+")
_FROM_THE_TEST = re.compile(
    r"""
    PV\d+\w+ | WLE\w+ | NWLCIV                            # PISA, ICILS and ICCS: scores
    | [AB]S[MSRE][A-Z]{2,3}0[1-5] | [AB]SD[MSR]LOWP       # TIMSS and PIRLS: scores, benchmarks
    | [AB]S[MS](STDR|NRSC|SCPT) | [AB]I(MAT|SCI)(SCR|EAP) # their scores of 1995
    | [MS][EPQ]\d\d[0-9A-Z]{3,4}                          # TIMSS: items
    | PV(LIT|NUM|PSL|APS)\d+ | (LIT|NUM|PSL|APS)STATUS    # PIAAC: scores, and who has them
    | CORESTAGE\d_PASS | PPC_SCORE                        # its screening tests
    """,
    re.VERBOSE,
)
FEWEST_DEFAULTS = 5
PLAIN_NAMES = {
    "Age and sex": ("AGE", "GENDER", "SEX"),
    "Parents' education": ("MOTHER_EDUC", "FATHER_EDUC"),
    "Possessions": (
        *("COMPUTER", "INTERNET", "DESK", "ROOM", "DISHWASHER", "TELEVISION", "COMPUTER_N"),
        *("CAR", "BOOK", "BOOKS"),
    ),
}
"""By theme, the names that extracts such as the R package learningtower's give to the questions."""


def choose_variables(
    scope: DataScope, data: Dataset, given: Names, exclude: Names, derived: bool
) -> tuple[list[Variable], list[str]]:
    """Find the predictors, with notes. Names may hold `*`; `default` is the cycle's own set."""
    notes: list[str] = []
    chosen: dict[str, Variable] = {}
    for name in split_expressions(given) or ["default"]:
        if name.lower() == "default":
            found = _defaults(data, derived, notes)
        elif _is_pattern(scope, name):
            found = _matching(scope, data, name)
            if refused := [v.name for v in found if gives_outcome_away(v)]:
                raise InputError(
                    f"{name} takes in {listing(refused, 4)}, which would give the outcome away. "
                    "Narrow the pattern; such a variable is a predictor only if it is named in "
                    "full."
                )
        elif gives_outcome_away((found := [scope.variable(name)])[0]):
            notes.append(
                f"{found[0].name} comes from the test itself, so it gives the outcome away."
            )
        chosen |= {variable.name: variable for variable in found}
    for name in split_expressions(exclude):
        for variable in (
            _matching(scope, data, name) if _is_pattern(scope, name) else [scope.variable(name)]
        ):
            chosen.pop(variable.name, None)
    if not 0 < len(chosen) <= MOST_VARIABLES:
        raise InputError(f"There are {len(chosen)} predictors; it takes 1 to {MOST_VARIABLES}.")
    return list(chosen.values()), notes


def gives_outcome_away(variable: Variable) -> bool:
    if variable.derivation:
        return any(map(gives_outcome_away, stored_behind([variable])))
    name = variable.name
    is_item = ITEM_LABEL.search(variable.label) or item_key(name)
    return bool(variable.pvs or variable in POINTS or is_item or _FROM_THE_TEST.fullmatch(name))


def choose_themes(
    data: Dataset, variables: Sequence[Variable], given: Mapping[str, Names] | None
) -> dict[str, list[str]]:
    """List each theme's variables: the user's own themes, or else the cycle's."""
    names = [variable.name for variable in variables]
    themes: dict[str, list[str]] = {}
    for theme, members in (given or {}).items():
        themes[theme] = [
            choose("predictor", member, names) for member in split_expressions(members)
        ]
    usual = _usual_themes(data) if given is None else {}
    for name in filter(usual.__contains__, names):
        themes.setdefault(usual[name], []).append(name)
    return themes


def choose_threshold(
    data: Dataset, score: Variable, given: float | str | None
) -> tuple[Threshold, str]:
    """Find the cut between the classes, and how to say it."""
    text = re.sub(r"\s", "", str(given).lower())
    if text == "median":
        return lambda scores, weight: np.quantile(
            scores, 0.5, 1, weights=weight, method="inverted_cdf"
        )[:, None], "each country's median"
    if given is None or text == "average":
        cut = getattr(data.cycle.domains.get(score.name), "average", None)
        if (
            cut is None
            and data.cycle.is_known
            and not data.cycle.year
            and score.name in data.domains
        ):
            raise unknown_year(data.cycle, "the default `threshold` is the cycle's own average")
        if cut is None:
            raise UnsupportedError(
                f"{data.title} has no published average for {score.name}. Set `threshold` to a "
                "score or to median."
            )
        # The average of the countries at hand may be another, and stand on the same page.
        meaning = re.sub(r"^the (?=.*average$)", "the published ", data.cycle.scores.average_is)
        words = f"{cut:g}, {meaning}"
    elif re.fullmatch(r"-?[\d.]*\d", text) and text.count(".") < 2 and isfinite(cut := float(text)):
        words = f"{cut:g}"
    else:
        levels = proficiency_levels(data, score)
        keys = {
            re.sub(r"\s|benchmark", "", name.lower()): n for n, name in enumerate(levels.names[1:])
        }
        # Level 1 and level 1a are two cycles' names for one bound.
        text = text if text in keys else {"level1": "level1a", "level1a": "level1"}.get(text, text)
        position = keys[choose("threshold", text, [*keys, "median", "average"])]
        cut = levels.bounds[position]
        words = f"{cut:g}, the lower bound of {levels.names[position + 1]}"
    return lambda scores, weight: np.full((len(scores), 1), cut), words


def _defaults(data: Dataset, derived: bool, notes: list[str]) -> list[Variable]:
    known, themes = data.cycle.variables, _usual_themes(data)
    unwanted = {name for name, each in known.items() if each.derived and not derived}
    held = [name for name in themes if name not in unwanted]
    if len(held) < FEWEST_DEFAULTS:
        raise UnsupportedError(
            f"{data.title} has no default predictors in these data. Name some with `variables`; "
            "`pisalens variables DATA` lists what there is."
        )
    usual = [name for name, each in known.items() if each.theme and name not in unwanted]
    absent = [name for name in usual if name not in held]
    if renamed := [name for name in held if name not in usual]:
        notes.append(
            f"The data lack the survey's own names for its questions, so the predictors include "
            f"{listing(renamed, 50)}, which were chosen by their names in the file."
        )
        return [data.variable(name) for name in held]
    if lacking := [name for name in absent if not data.has(name)]:
        notes.append(f"The data lack the default predictors {listing(lacking, 50)}.")
    if doubtful := [name for name in absent if data.has(name)]:
        notes.append(
            f"The default predictors leave out {listing(doubtful, 50)}, as the files' labels do "
            "not confirm what was asked. Add any of them with `variables`, after `default`."
        )
    return [data.variable(name) for name in held]


def _usual_themes(data: Dataset) -> dict[str, str]:
    """Give the theme of each default predictor that the data hold, perhaps by a plain name."""
    themes = {
        name: known.theme
        for name, known in data.cycle.variables.items()
        if known.theme and data.has(name) and known.fits(data.variable(name).label)
    }
    if len(themes) >= FEWEST_DEFAULTS or not data.cycle.is_known:
        return themes
    stored = data.contents.variables
    plain = {name: theme for theme, names in PLAIN_NAMES.items() for name in names}
    renamed = {name: theme for name, theme in plain.items() if name in stored}
    return themes | renamed if len(renamed) >= FEWEST_DEFAULTS else themes


def _is_pattern(scope: DataScope, text: str) -> bool:
    """A `*` is a wildcard, unless it stands between variables or numbers and so multiplies."""
    if not _PATTERN.fullmatch(text):
        return False
    return not all(scope.has(part) or _NUMBER.fullmatch(part) for part in re.split(r"\*\*?", text))


def _matching(scope: DataScope, data: Dataset, pattern: str) -> list[Variable]:
    design = {*key_sources(data.layout).values(), *data.design.stored_names, *data.design_columns}
    found = [
        variable
        for name, variable in data.codebook.items()
        if fnmatchcase(name, pattern.upper()) and name not in design and variable is not IMMIGRANT
    ]
    found += [scope.named(n) for n in data.definitions if fnmatchcase(n.upper(), pattern.upper())]
    if not found:
        raise InputError(f"No variable matches {pattern}.")
    return found
