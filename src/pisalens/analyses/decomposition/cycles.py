"""The decomposition of a change between two cycles.

The cycles are independent samples. So each in turn runs through its plausible values and
replicates while the other is held at its estimate, and the two variances add up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pisalens.analyses.decomposition.arithmetic import Side, condensed, decomposed, joined
from pisalens.analyses.decomposition.groups import averaged, with_comparisons
from pisalens.analyses.decomposition.predictors import Block, Predictors, blocks_of, lasting_label
from pisalens.analyses.trend.alignment import Aligned
from pisalens.analyses.trend.comparable import check_assumptions
from pisalens.analyses.trend.link_errors import Link
from pisalens.data.dataset import Dataset
from pisalens.design.estimate import Estimate
from pisalens.engine.estimates import Estimates, Row
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.errors import InputError, UnsupportedError, listing
from pisalens.language.variable import ByCountry, Variable, with_inputs

Place = tuple[str, ...]
"""A country, and then its group under each `by` variable."""


@dataclass(frozen=True)
class _Cycle:
    query: Query
    predictors: Predictors

    @property
    def variables(self) -> list[Variable]:
        return [self.predictors.model.outcome, *self.predictors.model.predictors]

    def place(self, cell: Sample) -> Place:
        groups = (lasting_label(each, cell.column(each)[0]) for each in self.query.groupings)
        return (cell.country, *groups)

    def sides(self, cell: Sample, blocks: Sequence[Block]) -> list[Side]:
        """The cell once, or once for each plausible value of its predictors."""
        model = self.predictors.model
        return [
            Side(self.predictors.matrix(view, blocks), view.values(model.outcome), view.weights)
            for view in cell.each_pv(model.predictors)
        ]

    def held_still(self, blocks: Sequence[Block]) -> dict[Place, Side]:
        """Each group under the full weight, with its plausible values pooled."""
        found: dict[Place, list[Side]] = {}
        for cell in self.query.cells(self.variables):
            if cell.weights[0].sum() > 0:
                own = found.setdefault(self.place(cell), [])
                own += map(condensed, self.sides(cell, blocks))
        return {
            place: Side(
                np.hstack([side.matrix for side in sides]),
                np.hstack([side.outcomes for side in sides]),
                np.hstack([side.weights for side in sides]) / len(sides),
            )
            for place, sides in found.items()
        }

    def against(
        self, others: Mapping[Place, Side], blocks: Sequence[Block], detail: bool
    ) -> Estimates:
        """This cycle less the other, with the uncertainty of this one alone."""

        def kernel(cell: Sample) -> Terms:
            if (other := others.get(self.place(cell))) is None or not cell.weights[0].any():
                return {}
            sides = self.sides(cell, blocks)
            return joined([decomposed(side, other, blocks, detail=detail) for side in sides])

        return self.query.run(kernel, self.variables, self.predictors.model.outcome.title)


def between_cycles(formula: str, query: Query, cycles: Aligned, *, detail: bool) -> Estimates:
    """The later cycle less the earlier, within each of the query's groups."""
    datasets = cycles.comparable.datasets
    before, after = datasets
    queries = (replace(query, data=data, average="none") for data in datasets.values())
    earlier, later = (_Cycle(own, Predictors.of(formula, own)) for own in queries)
    _refuse_relative(later.variables)
    notes = _unshared_categories(earlier.predictors, later.predictors)
    blocks = blocks_of([later.predictors, earlier.predictors])
    start, end = earlier.held_still(blocks), later.held_still(blocks)

    def compute(data: Dataset) -> Estimates:
        return replace(later, query=replace(later.query, data=data)).against(start, blocks, detail)

    forward, backward = compute(datasets[after]), earlier.against(end, blocks, detail)
    check_assumptions({before: backward, after: forward})
    links, name = cycles.links(compute), f"{after} - {before}"
    others = {row.key: row for row in backward.rows}
    changes = [_change(row, others[row.key], links) for row in forward.rows if row.key in others]
    rows = [
        replace(row, group=(*row.group, name), flags=row.flags + cycles.comparable.flags)
        for row in changes
        if set(row.flags).isdisjoint(cycles.withheld_flags)
    ]
    if not rows:
        reason = "The cycles have no country and group in common whose change can be given."
        raise UnsupportedError(" ".join([reason, *cycles.left_out]))
    lacking = {
        " ".join(place[1:]) if place[0] in cycles.in_all and place[1:] else place[0]
        for place in start.keys() ^ end.keys()
    }
    if lacking:
        notes.append(f"Not in both cycles, so lacking a change: {listing(sorted(lacking))}.")
    notes += [*(link.note for link in links), *cycles.comparable.notes, *cycles.left_out]
    found = replace(
        with_comparisons(forward, rows, [name]),
        source=cycles.title,
        notes=tuple(dict.fromkeys([*backward.notes, *forward.notes, *notes])),
        withheld={},
    )
    return averaged(found, replace(query, data=datasets[after], members=cycles.averaged))


def _change(later: Row, earlier: Row, links: Sequence[Link]) -> Row:
    """The later cycle's row, with the earlier one's uncertainty and that of the link."""
    estimate = None
    if later.estimate and earlier.estimate:
        # The earlier cycle's row is the same number with the opposite sign.
        value = earlier.pooled[0]
        noise = Estimate({sample: value - own for sample, own in earlier.estimate.parts.items()})
        estimate = sum((link.error_of(later.key) for link in links), later.estimate + noise)
    return replace(
        later,
        estimate=estimate,
        students=later.students + earlier.students,
        schools=later.schools and earlier.schools and later.schools + earlier.schools,
        flags=tuple(dict.fromkeys(later.flags + earlier.flags)),
    )


def _refuse_relative(variables: Sequence[Variable]) -> None:
    for variable in with_inputs(variables):
        step = variable.derivation.step if variable.derivation else None
        if variable.is_cut or (isinstance(step, ByCountry) and step.is_centred):
            raise InputError(
                f"{variable.name} is set anew within each cycle, so it cannot show a change. In "
                "the formula, use the variable that it is made from."
            )


def _unshared_categories(earlier: Predictors, later: Predictors) -> list[str]:
    """A note on the categories of one cycle alone. A variable must be of one kind in both."""
    kinds = {
        (piece.predictor.name, piece.predictor.is_categorical)
        for own in (earlier, later)
        for column in own.columns.values()
        for piece in column.pieces
    }
    for name, is_categorical in sorted(kinds):
        if is_categorical and (name, False) in kinds:
            raise InputError(
                f"{name} holds categories in one cycle and numbers in the other. Write C({name}) "
                f"for categories, or I({name}) for a number."
            )
    if not (unshared := sorted(earlier.columns.keys() ^ later.columns.keys())):
        return []
    return [f"In one cycle only: {listing(unshared)}. Check that the question stayed the same."]
