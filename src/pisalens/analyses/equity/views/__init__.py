"""How equity is shown."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.equity.request import GAP
from pisalens.analyses.equity.views import quarters, scatter
from pisalens.present.atlas import Atlas
from pisalens.present.cells import pivot_terms
from pisalens.present.figures.estimates import NO_TERM, Axes, estimates_figure
from pisalens.present.results import Result
from pisalens.present.sentences import (
    clear_sign,
    interval_words,
    some_of,
    sound_by_country,
    span,
)
from pisalens.present.views import TitledTable, Views

HEADINGS = {
    GAP: "Top minus bottom quarter",
    "slope": "Points per unit of background",
    "strength": "Variance explained, %",
    "resilient": "Resilient students, %",
    "between_schools": "Variance between schools, %",
    "isolation": "Isolation index",
    "social_inclusion": "Social inclusion, %",
}


def tables(result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    digits = pl.when(pl.col("term") == "isolation").then(2).otherwise(1)
    yield TitledTable("Equity (standard error)", pivot_terms(result, HEADINGS, digits))


def findings(result: Result, atlas: Atlas) -> Iterator[str]:
    code = atlas.sole_country
    rows = {
        country: row
        for country, row in sound_by_country(result, GAP).items()
        if country in atlas.names
    }
    if (own := rows.get(code or "")) and clear_sign(own):
        side = "above" if clear_sign(own) > 0 else "below"
        yield (
            f"The most advantaged quarter of students there score {abs(own.pooled[0]):.0f} points "
            f"{side} the least advantaged {interval_words(own)}."
        )
    elif not code and (gaps := [row.pooled[0] for row in rows.values() if clear_sign(row) > 0]):
        yield (
            f"In {some_of(len(gaps), len(rows))}, the most advantaged quarter of students score "
            f"clearly above the least advantaged, by {span(min(gaps), max(gaps))} points."
        )


VIEWS = Views(
    figures={
        "equity": scatter.FIGURE,
        "quarters": quarters.FIGURE,
        "estimates": estimates_figure(Axes(is_contrast=NO_TERM, has_own_scales=True)),
    },
    tables=tables,
    findings=findings,
)
