"""The views of any table of estimates: its figure with intervals, and the table itself."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from pisalens.engine.estimates import counted
from pisalens.present.atlas import Atlas
from pisalens.present.cells import in_order, table_digits, without_empty_columns
from pisalens.present.figures.estimates import estimates_figure
from pisalens.present.results import Result
from pisalens.present.terms import Axes, Topic, Unit, Wording, one_by_one
from pisalens.present.views import FLAGS, TitledTable, Views


def plain_table(axes: Axes, result: Result, atlas: Atlas) -> Iterator[TitledTable]:
    """Show every row in words, with decimals that suit its term."""
    wordings = axes.wordings(result)
    table = result.table.filter(pl.col("term").is_in([*wordings]))
    digits, contrasts = table_digits(result.rows), axes.contrasts(wordings)
    texts = [_texts(row, digits[row["term"]]) for row in table.iter_rows(named=True)]
    # A test against zero says nothing of a level, such as a mean score.
    p_values = [
        _p_text(p_value) if term in contrasts else None
        for term, p_value in table.select("term", "p_value").iter_rows()
    ]
    labels = {term: wording.heading for term, wording in wordings.items()}
    is_one_term = len(labels) == 1
    value = next(iter(labels.values())) if is_one_term else "Estimate"
    value = "Estimate" if value in (*table.columns, *_HEADINGS) else value
    frame = table.select(
        "country",
        *result.by,
        *([] if is_one_term else [pl.col("term").replace(labels).alias("What")]),
        *pl.DataFrame(texts, dict.fromkeys([value, *_HEADINGS], pl.String), orient="row"),
        *counted(result.respondents),
        *(column.name for column in result.extra_columns),
        pl.col("flag").alias(FLAGS),
        pl.Series("P-value", p_values, pl.String),
    )
    by_value = table["estimate"] if is_one_term and not result.by else None
    frame = frame.rename(_headings_of_groups(result, frame.columns))
    frame, order = in_order(frame, atlas, by_value)
    yield TitledTable(result.title + order, without_empty_columns(frame))


_HEADINGS = ("Standard error", "95% interval")


def _headings_of_groups(result: Result, taken: Sequence[str]) -> dict[str, str]:
    """Head each grouping by its variable's label, unless two columns would then share a name."""
    headings = {name: Topic.of(result).name(name) for name in result.by}
    every = [headings.get(name, name) for name in taken]
    return headings if len(set(every)) == len(every) else {}


def _texts(row: dict[str, float | None], digits: int) -> tuple[str | None, ...]:
    value, se, low, high = (
        None if row[name] is None else f"{row[name]:z.{digits}f}"
        for name in ("estimate", "se", "ci_low", "ci_high")
    )
    return value, se, low and f"{low} to {high}"


def _p_text(p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def plain_views(axes: Axes) -> Views[Result]:
    """Make the default views, with other axes."""
    return Views(figures={"estimates": estimates_figure(axes)}, tables=partial(plain_table, axes))


def _of_difference(term: str, unit: Unit) -> Wording:
    return Wording(f"Difference: {term}", f"the difference in “{term}”")


VIEWS = plain_views(Axes())
DIFFERENCE = plain_views(Axes(is_contrast=pl.lit(True), words=one_by_one(_of_difference)))
"""The views of one result minus another."""
