"""The decomposition of a gap between two groups of one sample."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from pisalens.analyses.decomposition.arithmetic import (
    EXPLAINED,
    GAP,
    UNEXPLAINED,
    Parts,
    Side,
    decomposed,
    joined,
)
from pisalens.analyses.decomposition.predictors import Predictors, blocks_of
from pisalens.analyses.gap import as_labels, pairs_of_groups
from pisalens.engine.averages import with_average
from pisalens.engine.estimates import SMALL_CELL, Estimates, Row
from pisalens.engine.query import Measured, Query, Terms
from pisalens.engine.sample import Sample, is_small
from pisalens.errors import InputError
from pisalens.language.values import derived
from pisalens.language.variable import ByRow, Code, Variable

COMPARISON = "comparison"
"""The column that names the two sides, as in Female - Male."""
MOST_COMPARISONS = 50


def between_groups(formula: str, query: Query, sides: list[str], *, detail: bool) -> Estimates:
    """The first `by` variable gives the two sides, and any others split the result."""
    grouping, name = query.groupings[0], query.by[0]
    predictors = Predictors.of(formula, query)
    model = predictors.model
    if grouping.name in (each.name for each in model.predictors):
        raise InputError(f"{name} cannot explain the gap between its own groups. Take it out.")
    cells = query.cells([model.outcome, *model.predictors])
    if not (codes := grouping.in_order({cell.column(grouping)[0] for cell in cells})):
        raise query.no_students([model.outcome, *model.predictors])
    by_label = dict(zip(grouping.labels_of(codes), codes, strict=True))
    pairs = pairs_of_groups(name, [*by_label], as_labels(sides, grouping), grouping)
    if pairs[0][0] == pairs[0][1]:
        raise InputError(f"`between` takes two different groups of {name}.")
    if len(pairs) > MOST_COMPARISONS:
        raise InputError(
            f"{name} has {len(codes):,} groups, past the limit of {MOST_COMPARISONS + 1}. Name "
            "two with `between`, or group by a condition or by quantile_group(x, 4)."
        )
    within = replace(query, by=query.by[1:], expected=[*query.expected, name], average="none")
    parts = {
        " - ".join(pair): _of_pair(
            within, predictors, grouping, {label: by_label[label] for label in pair}, detail
        )
        for pair in pairs
    }
    first = next(iter(parts.values()))
    rows = (replace(r, group=(*r.group, text)) for text, own in parts.items() for r in own.rows)
    by_country = {country: place for place, country in enumerate(query.data.countries)}
    ordered = sorted(rows, key=lambda row: by_country[row.country])
    return averaged(with_comparisons(first, ordered, [*parts]), query)


def averaged(found: Estimates, query: Query) -> Estimates:
    """With the average of the countries whose gap could be decomposed, so that its parts add up."""
    known = {(r.country, r.group) for r in found.rows if r.term == EXPLAINED and r.is_sound}
    rows = (row for row in found.rows if (row.country, row.group) in known)
    return with_average(found, query.data, query.average, query.members, rows)


def with_comparisons(base: Estimates, rows: Iterable[Row], names: Sequence[str]) -> Estimates:
    """The estimates with rows whose last group is one of the named comparisons."""
    rows = tuple(rows)
    groups = (
        tuple(dict.fromkeys([*own, *(row.group[place] for row in rows)]))
        for place, own in enumerate(base.groups)
    )
    return replace(base, rows=rows, by=(*base.by, COMPARISON), groups=(*groups, tuple(names)))


def _of_pair(
    query: Query, predictors: Predictors, grouping: Variable, pair: dict[str, Code], detail: bool
) -> Estimates:
    model, blocks, (one, other) = predictors.model, blocks_of([predictors]), pair.values()
    # It is missing for every other group, so the engine leaves those out.
    choice = pl.when(pl.col("group") == one).then(1.0).when(pl.col("group") == other).then(0.0)
    side = derived(f"the side in {grouping.name}", ByRow(choice, ("group",)), [grouping])

    def parts_of(view: Sample) -> Parts:
        is_one = view.column(side).to_numpy() == 1
        for label, members in zip(pair, (is_one, ~is_one), strict=True):
            if not view.weights[0, members].any():
                return dict.fromkeys((GAP, EXPLAINED, UNEXPLAINED), f"no students in {label}")
        both = Side(predictors.matrix(view, blocks), view.values(model.outcome), view.weights)
        return decomposed(both.take(is_one), both.take(~is_one), blocks, detail=detail)

    def kernel(cell: Sample) -> Terms:
        is_one = np.asarray(cell.column(side).to_numpy(), float)
        has_small_side = any(is_small(*cell.counts(members)) for members in (is_one, 1 - is_one))
        found = joined([parts_of(view) for view in cell.each_pv([side, *model.predictors])])
        flags = (SMALL_CELL,) if has_small_side else ()
        reason = cell.why_no_error(is_one) or cell.why_no_error(1 - is_one)
        return {
            term: own if isinstance(own, str) else Measured(own, flags, why_no_error=reason)
            for term, own in found.items()
        }

    return query.run(kernel, [model.outcome, *model.predictors, side], model.outcome.title)
