"""A formula's columns, grouped so that no share of a gap depends on a reference category."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from pisalens.analyses.regression.model import Model
from pisalens.design.pooling import Floats
from pisalens.engine.query import Query
from pisalens.engine.sample import Sample
from pisalens.errors import InputError
from pisalens.language.formulas import split_absorbed
from pisalens.language.model_matrix import Column, Piece, Predictor, model_matrix
from pisalens.language.variable import Code, Variable


@dataclass(frozen=True)
class Block:
    """The columns that share one part of the gap: a variable's, or those of crossed variables."""

    name: str
    columns: tuple[str, ...]
    is_categorical: bool
    """Whether the columns are the categories of one variable."""


@dataclass(frozen=True)
class Predictors:
    """A model with a column for every category, the reference too, and none for the constant."""

    model: Model
    columns: Mapping[str, Column]

    @classmethod
    def of(cls, formula: str, query: Query) -> "Predictors":
        if absorbed := split_absorbed(formula)[1]:
            raise InputError(
                f"Absorbed effects have no part in a decomposition. Leave out | {absorbed}, and "
                "enter categories with C(X), or a school's make-up with school_mean(X)."
            )
        model = Model.of(formula, query)
        if all(column.pieces for column in model.columns):
            raise InputError("A decomposition needs the intercept. Leave out the 0 or the - 1.")
        if not model.predictors:
            raise InputError(f"{formula!r} names nothing that could explain, as read ~ ESCS does.")
        pieces: dict[Predictor, dict[Piece, None]] = {}
        for column in model.columns:
            for piece in (*column.compared_with, *column.pieces):
                pieces.setdefault(piece.predictor, {})[_named(piece)] = None
        crossed = dict.fromkeys(tuple(p.predictor for p in own.pieces) for own in model.columns)
        columns = [
            Column(chosen, (), ())
            for term in filter(None, crossed)
            for chosen in product(*(pieces[own] for own in term))
        ]
        return cls(model, {column.name: column for column in columns})

    def matrix(self, sample: Sample, blocks: Sequence[Block]) -> Floats:
        """The blocks' columns in their order. A category that only another cycle has is 0."""
        names = [name for block in blocks for name in block.columns]
        held = [name for name in names if name in self.columns]
        matrix = np.zeros((len(names), len(sample)))
        matrix[np.isin(names, held)] = model_matrix(
            [self.columns[name] for name in held], sample.column, len(sample)
        )
        return matrix


def blocks_of(samples: Sequence[Predictors]) -> list[Block]:
    """The blocks that hold the columns of any of the samples.

    Where variables interact, the reference decides how much falls to each, so they form one block.
    """
    columns = {name: column for own in samples for name, column in own.columns.items()}
    names = {name: [p.predictor.name for p in column.pieces] for name, column in columns.items()}
    order = [*dict.fromkeys(name for own in names.values() for name in own)]
    linked = {name: frozenset([name]) for name in order}
    for own in names.values():
        together = frozenset[str]().union(*(linked[name] for name in own))
        linked.update(dict.fromkeys(together, together))
    blocks = []
    for together in dict.fromkeys(linked.values()):
        held = tuple(name for name, own in names.items() if own[0] in together)
        is_categorical = len(together) == 1 and columns[held[0]].pieces[0].category is not None
        blocks.append(Block(" * ".join(sorted(together, key=order.index)), held, is_categorical))
    return blocks


def _named(piece: Piece) -> Piece:
    """A category under a name that is the same whether or not it is the reference."""
    if piece.category is None:
        return piece
    own = piece.predictor
    return Piece(own, f"{own.name}[{lasting_label(own.variable, piece.category)}]", piece.category)


def lasting_label(variable: Variable, code: Code) -> str:
    """A label that tells a code from every other, whichever of them a sample happens to hold."""
    codes = [*{*variable.categories, code}]
    return variable.labels_of(codes)[codes.index(code)]
