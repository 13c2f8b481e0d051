"""`describe`: its request and its computation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import polars as pl

from pisalens.analyses.moments import Mean, Sd
from pisalens.analyses.shares import Shares
from pisalens.analyses.statistic import OfVariable
from pisalens.engine.estimates import Estimates, Row
from pisalens.engine.groups import grouping
from pisalens.engine.query import Query, Terms
from pisalens.engine.sample import Sample
from pisalens.language.formulas import Factor
from pisalens.language.model_matrix import predictor
from pisalens.language.nodes import Call, Name, Node, is_call
from pisalens.language.values import derived
from pisalens.language.variable import ByRow, Variable
from pisalens.options import argument

MISSING = "missing"


@dataclass(frozen=True, kw_only=True)
class Describe(OfVariable):
    """A paper's first table: means and SDs, each category's percentage, and the percentage missing.

    Text, labelled answers and conditions are categories. C(X) takes any variable as categories,
    and I(X) as a number. Each variable is described among those who have a value for it.
    """

    views: ClassVar[str] = "pisalens.analyses.description.views:VIEWS"

    variable: str | Sequence[str] | None = argument(
        "Variables or expressions with commas, such as math,ESCS,sex. By default, the survey's "
        "main score.",
        default=None,
    )

    def estimate(self, query: Query) -> Estimates:
        plain = replace(query, average="none")
        text, is_categorical = _meaning(self.text, plain)
        variable = plain.variable(text)
        missing = _missing(variable, plain)
        rows: list[Row] = []
        # A variable that nobody answered has only its missing share.
        if any(row.pooled[0] < 100 - 1e-9 for row in missing.rows):
            if is_categorical:
                rows += Shares.of(grouping(plain.data, variable), plain).rows
            else:
                rows += [r for kind in (Mean, Sd) for r in kind(variable=text).estimate(plain).rows]
        rows = [replace(r, term=f"“{MISSING}”") if r.term == MISSING else r for r in rows]
        places = {(row.country, row.group): place for place, row in enumerate(missing.rows)}
        rows = [row for row in (*rows, *missing.rows) if (row.country, row.group) in places]
        rows.sort(key=lambda row: places[row.country, row.group])
        return query.with_average(missing.with_rows(rows))


def _meaning(text: str, query: Query) -> tuple[str, bool]:
    """The variable's text without any C(), and whether a formula takes it as categories."""
    node: Node = Name(text, text)
    if not (text.isidentifier() or query.scope.has(text)):
        from pisalens.language.parser import parse

        node = parse(text)
    own = predictor(Factor(text, node), query.scope)
    if is_call(node, "i"):
        return text, False
    if isinstance(node, Call) and node.function == "c":
        text = node.arguments[0].text
    return text, own.is_categorical or own.variable.is_condition


def _missing(variable: Variable, query: Query) -> Estimates:
    step = ByRow(pl.col("value").is_null().cast(pl.Float64), ("value",))
    is_missing = derived(f"whether {variable.name} is missing", step, [variable])
    if next(query.cells([is_missing]), None) is None:
        raise query.no_students([variable])

    def kernel(cell: Sample) -> Terms:
        return {MISSING: 100 * cell.means(cell.values(is_missing))}

    return query.run(kernel, [is_missing], f"{variable.title}: description")
