"""A formula on some data: its variables, its categories and its columns."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import product
from operator import mul

from pisalens.design.pooling import Floats
from pisalens.engine.estimates import SMALL_CELL
from pisalens.engine.notes import ReferencesNote
from pisalens.engine.query import Query
from pisalens.engine.sample import Sample, is_small
from pisalens.errors import InputError, listing
from pisalens.language.formulas import (
    MOST_TERMS,
    Factor,
    Formula,
    Term,
    parse_formula,
    too_many_terms,
)
from pisalens.language.model_matrix import (
    Categories,
    Column,
    Piece,
    Predictor,
    columns,
    model_matrix,
    piece_values,
    predictor,
)
from pisalens.language.variable import Code, Variable


@dataclass(frozen=True)
class Specification:
    """A formula's variables and terms, before it is known which students are in the model."""

    outcome: Variable
    terms: Sequence[Term]
    predictors: Mapping[Factor, Predictor]

    @classmethod
    def of(cls, formula: Formula, query: Query) -> "Specification":
        outcome = query.variable(formula.outcome)
        factors = dict.fromkeys(factor for term in formula.terms for factor in term)
        return cls(outcome, formula.terms, {each: predictor(each, query.scope) for each in factors})

    @property
    def variables(self) -> list[Variable]:
        """The outcome, and then the predictors."""
        return [self.outcome, *(each.variable for each in self.predictors.values())]


@dataclass(frozen=True)
class Model:
    outcome: Variable
    predictors: list[Variable]
    columns: list[Column]
    references: dict[str, str]
    """By categorical predictor, the label of the category that the others are compared with."""
    categories: Mapping[Predictor, Categories] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str, query: Query) -> "Model":
        formula = parse_formula(text)
        if formula.has_categorical_outcome:
            raise InputError(
                f"{formula.outcome} has categories, but this model needs a number as its outcome. "
                "Leave out the C() to take its codes, or use `regress` for a multinomial fit."
            )
        specification = Specification.of(formula, query)
        return cls.among(specification, query, specification.variables)

    @classmethod
    def among(
        cls, specification: Specification, query: Query, required: Sequence[Variable]
    ) -> "Model":
        """The model for the students who have a value for each of the `required` variables."""
        categorical = [each for each in specification.predictors.values() if each.is_categorical]
        categories = find_categories(query, categorical, required)
        own = columns(specification.terms, specification.predictors, categories)
        references = {
            piece.name: categories[piece.predictor].labels[categories[piece.predictor].reference]
            for column in own
            for piece in column.compared_with
        }
        return cls(specification.outcome, specification.variables[1:], own, references, categories)

    def matrix(self, sample: Sample) -> Floats:
        """Shaped (columns, students), under the plausible value in view."""
        return model_matrix(self.columns, sample.column, len(sample))

    def flags(self, sample: Sample) -> list[tuple[str, ...]]:
        """For each column, whether its coefficient rests on a cell of few students or schools."""

        @cache
        def members(piece: Piece) -> Floats:
            return piece_values(piece, sample.column(piece.predictor.variable))

        @cache
        def is_few(cell: frozenset[Piece]) -> bool:
            return bool(cell) and is_small(*sample.counts(reduce(mul, map(members, cell))))

        @cache
        def is_indicator(own: Predictor) -> bool:
            values = sample.column(own.variable)
            return not own.is_categorical and values[0] in (0, 1) and values.is_in([0.0, 1.0]).all()

        if not len(sample):
            return [()] * len(self.columns)
        return [
            (SMALL_CELL,) if any(map(is_few, _cells(column, is_indicator))) else ()
            for column in self.columns
        ]


def references_note(pairs: Collection[tuple[str, str]]) -> str:
    """The sentence that names some reference categories, each given as a variable and a label."""
    named = (f"“{label}” for {name}" for name, label in pairs)
    return ReferencesNote(f"Categories are compared with {listing(named, len(pairs))}.")


def _cells(column: Column, is_indicator: Callable[[Predictor], bool]) -> Iterator[frozenset[Piece]]:
    """The cells whose students a coefficient compares. A number that is 0 or 1 makes two."""
    for term in column.within:
        sides = []
        for own in term:
            pieces = [
                each for each in (*column.pieces, *column.compared_with) if each.predictor is own
            ]
            codes = [each.category for each in pieces if each.category is not None]
            if is_indicator(own):
                codes = [0.0, 1.0] if pieces else [0.0]
            if codes:
                sides.append([Piece(own, own.name, code) for code in codes])
        yield from map(frozenset, product(*sides))


def find_categories(
    query: Query, predictors: Sequence[Predictor], variables: Sequence[Variable]
) -> dict[Predictor, Categories]:
    """The categories of the students in the model.

    The reference is the first that every country and group has, so that their terms compare.
    """
    if not predictors:
        return {}
    anywhere: dict[Predictor, set[Code]] = {each: set() for each in predictors}
    everywhere: dict[Predictor, set[Code]] = {}
    for cell in query.cells(variables):
        is_reported = not is_small(*cell.counts())
        for each in predictors:
            views = cell.each_pv([each.variable])
            held = {code for view in views for code in view.column(each.variable).unique()}
            anywhere[each] |= held
            if len(anywhere[each]) > MOST_TERMS:
                raise too_many_terms(f"over {MOST_TERMS}")
            if is_reported:
                everywhere[each] = everywhere.get(each, held) & held
    categories = {}
    for each in predictors:
        if not (codes := each.variable.in_order(anywhere[each])):
            raise query.no_students(variables)
        if each.reference is not None and each.reference not in codes:
            label = each.variable.label_of(each.reference)
            raise InputError(f"Nobody in the model is in {label!r}, the reference of {each.name}.")
        common = [code for code in codes if code in everywhere.get(each, ())]
        reference = (common or codes)[0] if each.reference is None else each.reference
        labels = dict(zip(codes, each.variable.labels_of(codes), strict=True))
        categories[each] = Categories(labels, reference)
    return categories
