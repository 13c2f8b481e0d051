"""How equity is shown."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.equity.inclusion import BETWEEN_SCHOOLS, SOCIAL_INCLUSION
from pisalens.analyses.equity.request import GAP, MEAN_OF_ALL, QUARTERS
from pisalens.analyses.equity.views import quarters, scatter
from pisalens.analyses.statistic_axes import AXES
from pisalens.present.atlas import Atlas
from pisalens.present.cells import pivot_terms, table_digits
from pisalens.present.figures.estimates import for_groups
from pisalens.present.results import Result
from pisalens.present.views import TitledTable, Views

# The isolation index is left to the saved table: the sectors' figure shows isolation, by a
# measure that does not depend on how many students a school's sample holds.
TABLES = {
    "Means by quarter of background": (*QUARTERS, GAP, MEAN_OF_ALL),
    "How far results follow background": (
        "strength",
        "slope",
        "resilient",
        BETWEEN_SCHOOLS,
        SOCIAL_INCLUSION,
    ),
}
WHO_COUNTS = (
    "The quarters count only those whose background is known, so they need not average to the "
    "mean of all."
)


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    wordings = AXES["equity"].wordings(result)
    digits = pl.col("term").replace_strict(table_digits(result.rows))
    for title, terms in TABLES.items():
        headings = {term: wordings[term].heading for term in terms if term in wordings}
        frame = pivot_terms(result, headings, digits, atlas)
        note = WHO_COUNTS if MEAN_OF_ALL in headings else ""
        yield TitledTable(f"{title} (standard error)", frame, note=note)


VIEWS = Views(
    figures={
        "equity": scatter.FIGURE,
        "quarters": quarters.FIGURE,
        "estimates": for_groups(AXES["equity"]),
    },
    tables=tables,
)
