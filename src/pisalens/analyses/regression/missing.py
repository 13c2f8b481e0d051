"""Students who lack a variable: how many are lost to it, and indicators that keep them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.analyses.regression.model import Specification
from pisalens.analyses.regression.term_names import LOST, term
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import Key, Row
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import listing
from pisalens.language.formulas import MOST_TERMS, Factor, too_many_terms
from pisalens.language.model_matrix import Predictor
from pisalens.language.values import derived
from pisalens.language.variable import ByCountry, ByRow, Code, ValueType, Variable, stored_behind

MISSING_NUMBER, MISSING_TEXT = 1e300, "\U0010ffff"
"""The codes of the category `missing`, which sort after any answer."""
ANY = "any"
LOST_COUNT, LOST_ALONE = "lacking", "lacking_it_alone"


@dataclass(frozen=True)
class Completed:
    """A specification whose predictors have a value for everyone."""

    specification: Specification
    originals: Mapping[Predictor, Variable] = field(default_factory=dict)
    """For each predictor that was filled in, its variable with the gaps."""
    indicators: tuple[Predictor, ...] = ()


def with_indicators(specification: Specification, query: Query) -> Completed:
    """Missing answers become a category, and missing numbers the mean with an indicator."""
    predictors, originals = dict(specification.predictors), {}
    by_pattern: dict[bytes, Factor] = {}
    indicator_of: dict[Factor, Factor] = {}
    for factor, own in specification.predictors.items():
        is_missing = query.scope.frame([own.variable]).to_series().is_null()
        if not is_missing.any():
            continue
        predictors[factor] = replace(own, variable=_filled(own, query))
        originals[predictors[factor]] = own.variable
        if not own.is_categorical:
            # A variable and its square are missing together, and need one indicator.
            name = f"{own.name}[missing]"
            indicator = by_pattern.setdefault(
                is_missing.to_numpy().tobytes(), Factor(name, factor.node)
            )
            predictors.setdefault(indicator, Predictor(name, _is_missing(own.variable)))
            indicator_of[factor] = indicator
    terms = {frozenset(own): own for own in specification.terms}
    # An indicator enters every term of its variable, or the mean would stand in for answers there.
    for own_term in specification.terms:
        for choice in product(*(dict.fromkeys([f, indicator_of.get(f, f)]) for f in own_term)):
            if not any(indicator_of.get(factor) in choice for factor in choice):
                terms.setdefault(frozenset(choice), tuple(dict.fromkeys(choice)))
            if len(terms) > MOST_TERMS:
                raise too_many_terms(f"over {MOST_TERMS}")
    completed = Specification(specification.outcome, sorted(terms.values(), key=len), predictors)
    return Completed(completed, originals, tuple(predictors[f] for f in by_pattern.values()))


def _filled(own: Predictor, query: Query) -> Variable:
    variable = own.variable
    if not own.is_categorical:
        return derived(f"{variable.name} or its mean", ByCountry(_with_mean), [variable])
    is_text = query.scope.type_of(variable) is ValueType.TEXT
    code: Code = MISSING_TEXT if is_text else MISSING_NUMBER
    step = ByRow(pl.col("answer").fill_null(code), ("answer",))
    kind = ValueType.TEXT if is_text else ValueType.NUMBER
    filled = derived(f"{variable.name} or missing", step, [variable], kind)
    labels = {**variable.value_labels, code: "missing"}
    return replace(filled, value_labels=labels, levels=variable.levels)


def _with_mean(values: Floats, weights: Floats, schools: NDArray[np.int64] | None) -> Floats:
    known = ~np.isnan(values)
    mean = np.average(values[known], weights=weights[known]) if weights[known].any() else 0.0
    return np.where(known, values, mean)


def _is_missing(variable: Variable) -> Variable:
    step = ByRow(pl.col("value").is_null().cast(pl.Float64), ("value",))
    return derived(f"whether {variable.name} is missing", step, [variable])


@dataclass(frozen=True)
class _Tally:
    """One country's counts of students."""

    eligible: float
    lost: float
    lacking: Floats
    """For each variable."""


class LossCounter:
    """Counts the students who are left out while the models are fitted, which spares a pass."""

    def __init__(self, query: Query, variables: Sequence[Variable]) -> None:
        self._query, self._variables = query, variables
        self._tallies: dict[str, _Tally] = {}

    def count(self, cell: Sample) -> None:
        """Count the country that a cell belongs to, once."""
        if cell.country in self._tallies:
            return
        whole, query = cell.whole, self._query
        is_eligible = whole.meets(query.condition) & whole.has_values(query.groupings)
        present = whole.present * is_eligible
        lacks = np.array([~whole.has_values([variable]) for variable in self._variables])
        tally = _Tally(present.sum(), present[lacks.any(axis=0)].sum(), lacks @ present)
        self._tallies[cell.country] = tally

    def notes(self, cause: str = "") -> list[str]:
        """A `cause` takes the place of the counts by variable."""
        tallies, data = dict(sorted(self._tallies.items())), self._query.data
        if not (lost := round(sum(own.lost for own in tallies.values()))):
            return []
        eligible = round(sum(own.eligible for own in tallies.values()))
        counts = np.sum([own.lacking for own in tallies.values()], axis=0).round()
        # A variable and its square are lacked by the same students, and are named once.
        causes: dict[tuple[float, frozenset[str]], str] = {}
        for place in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            variable = self._variables[place]
            behind = frozenset(each.name for each in stored_behind([variable]))
            causes.setdefault((counts[place], behind), variable.name)
        named = [f"{count:,.0f} without {name}" for (count, _), name in causes.items()]
        note = (
            f"Missing values leave out {lost:,} of {eligible:,} {data.respondents.plural} "
            f"({lost / eligible:.1%}) in {data.title}: {cause or listing(named, len(named))}."
        )
        if len(tallies) > 1:
            shares = {code: own.lost / max(own.eligible, 1) for code, own in tallies.items()}
            worst = max(shares, key=shares.__getitem__)
            note += f" The loss is greatest in {worst} ({shares[worst]:.1%})."
        if unfitted := [code for code in data.countries if code not in tallies]:
            note += f" That is without {listing(unfitted)}, where nobody is in the model."
        return [note]


@dataclass(frozen=True)
class Losses:
    rows: Sequence[Row] = ()
    """The weighted percentage who lack each variable, and who lack any."""
    counts: Mapping[Key, float] = field(default_factory=dict)

    def columns(self, keys: Sequence[Key]) -> list[pl.Series]:
        """For rows with these keys, how many lack the variable, and how many lack nothing else."""
        return [
            pl.Series(
                column,
                [self.counts.get(key._replace(term=term(column, key.term))) for key in keys],
                pl.Float64,
            )
            .round()
            .cast(pl.Int64, strict=False)
            for column in (LOST_COUNT, LOST_ALONE)
        ]


def count_losses(query: Query, variables: Sequence[Variable]) -> Losses:
    indicators = [_is_missing(variable) for variable in variables]
    names = [term(LOST, name) for name in (*(variable.name for variable in variables), ANY)]

    def kernel(cell: Sample) -> Terms:
        lacks = np.array([cell.values(each).max(axis=0) for each in indicators])
        lacks = np.vstack([lacks, lacks.max(axis=0)])
        present = cell.present
        alone = present * (lacks[:-1].sum(axis=0) == 1)
        percents = 100 * cell.means(lacks)
        # Counts travel as terms too, so that they are averaged where groups vary with the PV.
        found = {LOST_COUNT: lacks @ present, LOST_ALONE: lacks @ alone}
        return {name: percents[place : place + 1] for place, name in enumerate(names)} | {
            term(column, name): np.full_like(percents[:1], count)
            for column, counts in found.items()
            for name, count in zip(names, counts, strict=True)
        }

    rows = replace(query, average="none").run(kernel, indicators, "").rows
    return Losses([r for r in rows if r.term in names], {r.key: r.pooled[0] for r in rows})
