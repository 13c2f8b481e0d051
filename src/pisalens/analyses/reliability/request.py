"""`reliability`: its request, and its terms in one group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl

from pisalens.analyses.regression.missing import LossCounter
from pisalens.analyses.reliability.consistency import (
    alpha,
    alphas_without,
    item_covariances,
    item_totals,
    reversed_items,
)
from pisalens.analyses.statistic import Statistic
from pisalens.design.pooling import Floats
from pisalens.engine.estimates import Estimates
from pisalens.engine.query import Measured, Query, Terms
from pisalens.engine.sample import FEWEST_STUDENTS, Sample
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.language.nodes import split_expressions
from pisalens.language.values import derived
from pisalens.language.variable import ByRow, Variable
from pisalens.options import argument, option

ALPHA, WITHOUT, ITEM_TOTAL = "alpha", "alpha without: ", "item-total: "
MOST_ITEMS = 100
FEW_PAIRS = f"fewer than {FEWEST_STUDENTS} answered some pair of items"


@dataclass(frozen=True, kw_only=True)
class Reliability(Statistic):
    """Cronbach's alpha of some items, alpha without each, and item-total correlations.

    An item's correlation is with the sum of the others. Items count as they are coded: one that
    runs against the others is named, and reverse(X) turns it round.
    """

    views: ClassVar[str] = "pisalens.analyses.reliability.views:VIEWS"

    variables: str | Sequence[str] = argument(
        'The items of one scale, with commas, such as "A,B,reverse(C)".'
    )
    pairwise: bool = option(
        False, "Take each pair of items from all who answered both, as rotated forms need."
    )

    def expressions(self) -> list[object]:
        return [*split_expressions(self.variables)]

    def estimate(self, query: Query) -> Estimates:
        texts = [*split_expressions(self.variables)]
        if not 2 <= len(texts) <= MOST_ITEMS:
            raise InputError(
                f"A scale takes 2 to {MOST_ITEMS} items, each named once and separated by commas; "
                f"got {len(texts)}."
            )
        items = {text: query.variable(text) for text in texts}
        if len({item.name for item in items.values()}) < len(texts):
            raise InputError("An item is named twice, which would raise alpha. Name each once.")
        answered = _answered([*items.values()], 2 if self.pairwise else len(items))
        if not self.pairwise and next(query.cells([answered]), None) is None:
            raise UnsupportedError(
                f"{query.no_students([*items.values()])} If each saw only some of the items, "
                "set `pairwise`."
            )
        title = f"{listing(texts, 4)}: reliability"
        counter = LossCounter(query, [answered] if self.pairwise else [*items.values()])

        def kernel(cell: Sample) -> Terms:
            counter.count(cell)
            return _terms(cell, items)

        found = query.run(kernel, [answered], title)
        losses = counter.notes("they answered fewer than 2 of the items" if self.pairwise else "")
        return replace(found, notes=(*found.notes, *losses, *_reversal_notes(found, texts)))


def runs_against(item: str) -> str:
    """The flag of an item that seems to be reversed."""
    return f"{item} runs against the other items"


def _answered(items: Sequence[Variable], fewest: int) -> Variable:
    """A variable that is missing for those who answered too few of the items."""
    names = tuple(f"item{place}" for place in range(len(items)))
    count = pl.sum_horizontal(pl.col(name).is_not_null() for name in names)
    name = "all of the items" if fewest == len(items) else f"{fewest} of the items"
    return derived(name, ByRow(pl.when(count >= fewest).then(1.0), names), items)


def _terms(cell: Sample, items: dict[str, Variable]) -> Terms:
    names = [ALPHA, *(WITHOUT + text for text in items if len(items) > 2)]
    names += [ITEM_TOTAL + text for text in items]
    cell.check_defined(items.values())
    views = cell.each_pv(items.values())
    answers = [np.vstack([view.values(item) for item in items.values()]) for view in views]
    is_known = (~np.isnan(answers[0]) & (cell.weight_sets.full > 0)).astype(float)
    fewest_pairs = (is_known @ is_known.T).min()
    if fewest_pairs < 2:
        return dict.fromkeys(names, "too few answered some pair of items")
    covariances = np.array([item_covariances(own, cell.weight_sets) for own in answers])
    draws: list[Floats] = [alpha(covariances)]
    if len(items) > 2:
        draws += [*alphas_without(covariances)]
    draws += [*item_totals(covariances)]
    shared = (FEW_PAIRS,) if fewest_pairs < min(FEWEST_STUDENTS, is_known.any(axis=0).sum()) else ()
    flags: dict[str, tuple[str, ...]] = dict.fromkeys(names, shared)
    # Without a standard error, any chance correlation would pass for a clear one.
    are_reversed = reversed_items(covariances, cell.replication) & (not cell.why_no_error())
    for text, is_reversed in zip(items, are_reversed, strict=True):
        for term in (ALPHA, ITEM_TOTAL + text) if is_reversed else ():
            flags[term] += (runs_against(text),)
    variances = zip(items, np.diagonal(covariances[0, 0]), strict=True)
    constant = {ITEM_TOTAL + text: f"{text} is constant" for text, own in variances if own <= 0}
    # Such an item counts towards the scale's length and adds nothing, which lowers alpha.
    flags[ALPHA] += tuple(constant.values())
    return {
        name: constant.get(name) or Measured(own, flags[name])
        for name, own in zip(names, draws, strict=True)
    }


def _reversal_notes(found: Estimates, items: Sequence[str]) -> list[str]:
    notes = []
    for item in items:
        flagged = (row.country for row in found.rows if runs_against(item) in row.flags)
        if countries := sorted(found.country_names.keys() & set(flagged)):
            is_turned = item.lower().startswith("reverse(")
            remedy = "leave out its reverse()" if is_turned else f"write reverse({item})"
            notes.append(
                f"In {listing(countries)}, {runs_against(item)}, which lowers alpha. If it is "
                f"worded the other way round, {remedy}."
            )
    return notes
