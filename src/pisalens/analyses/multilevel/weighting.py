"""The option `level_weights`: which variables weigh the two levels."""

from dataclasses import dataclass

import numpy as np

from pisalens.analyses.multilevel.level_weights import LevelWeights, school_bounds
from pisalens.design.facts import Respondents
from pisalens.design.pooling import Floats
from pisalens.engine.query import Query
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError
from pisalens.language.nodes import split_outside_brackets
from pisalens.language.variable import Variable
from pisalens.options import Names

SAME_WEIGHT = 1e-4
"""How far a school's weight may differ between its rows, as one computed from others does."""


@dataclass(frozen=True)
class Weighting:
    note: str
    of_school: Variable | None = None
    """None for the OECD's weights, which come from the respondents' own."""
    within: Variable | None = None
    """None if all weigh the same within a school."""

    @staticmethod
    def named_in(given: Names) -> list[str]:
        """The two variables that the option names, or none if it names a method."""
        texts = _entries(given)
        if len(texts) == 2:
            return texts
        if [text.lower() for text in texts] not in ([], ["oecd"], ["school"]):
            raise InputError(
                f"`level_weights` is {given!r}, but must be oecd, school, or two variables: the "
                "weight within the school and the school's weight, as in PWT1,W_FSCHWT."
            )
        return []

    @classmethod
    def of(cls, given: Names, query: Query) -> "Weighting":
        data, who = query.data, query.data.respondents.plural
        if texts := cls.named_in(given):
            within, of_school = map(query.variable, texts)
            if within.pvs or of_school.pvs:
                raise InputError("`level_weights` takes weights, which have no plausible values.")
            note = f"Level weights: {texts[0]} within schools, and {texts[1]} for schools."
            return cls(note, of_school, within)
        if "school" not in map(str.lower, _entries(given)):
            return cls(
                f"Level weights: a school has the sum of its {who}' weights, and theirs are scaled "
                "to sum to their number."
            )
        name = data.cycle.design.weights.get(Respondents.SCHOOLS)
        if not name or not data.has(name):
            raise UnsupportedError(
                f"The data lack the school weight{f' {name}' if name else ''}. Give the folder "
                "that also holds the school file, or name it in `level_weights`, as in 1,MY_WEIGHT."
            )
        note = f"Level weights: {name} for schools, and none for the {who} within them."
        return cls(note, query.variable(name))

    @property
    def variables(self) -> list[Variable]:
        return [each for each in (self.within, self.of_school) if each]

    def levels(self, cell: Sample) -> LevelWeights:
        if not self.of_school:
            return LevelWeights.oecd(cell)
        of_school, bounds = _weights(cell, self.of_school), school_bounds(cell)
        firsts = np.repeat(of_school[bounds[:-1]], np.diff(bounds))
        if not np.allclose(of_school, firsts, rtol=SAME_WEIGHT, atol=0):
            raise InputError(
                f"{self.of_school.name} differs within schools of {cell.country}, so it is no "
                "school weight. In `level_weights`, the school's weight comes second."
            )
        within = _weights(cell, self.within) if self.within else np.ones(len(cell))
        return LevelWeights.given(cell, within, of_school)


def _entries(given: Names) -> list[str]:
    """Both weights may be the same, as in 1,1, so repeats are kept."""
    texts = [given] if isinstance(given, str) else given or ()
    return [part for text in texts for part in split_outside_brackets(text, ",") if part]


def _weights(cell: Sample, variable: Variable) -> Floats:
    (values,) = cell.values(variable)
    if (values < 0).any():
        raise InputError(f"{variable.name} has negative values, so it is no weight.")
    return np.asarray(values)
