"""The tables of the sectors that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.sectors.changes import MEAN
from pisalens.analyses.sectors.compared import PRIVATE_SHARE, SECTORS
from pisalens.analyses.sectors.measures import is_points
from pisalens.analyses.sectors.segregation import BETWEEN, isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.gaps import GAPS, country_gaps
from pisalens.engine.estimates import SMALL_CELL
from pisalens.present.atlas import Atlas
from pisalens.present.cells import with_se
from pisalens.present.views import TitledTable

HEADINGS = {
    PRIVATE_SHARE: "In private schools, %",
    isolation_term("bottom"): "Isolation of the bottom quarter",
    isolation_term("bottom", BETWEEN): "Bottom quarter, between sectors",
    isolation_term("top"): "Isolation of the top quarter",
    isolation_term("top", BETWEEN): "Top quarter, between sectors",
    MEAN: "Mean score",
}


def tables(study: SectorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    latest, several = study.latest, len(study.cycles) > 1
    when = f" in {study.years[-1]}" if several else ""
    gaps = country_gaps(latest).filter(pl.col("flag").ne_missing(SMALL_CELL))
    if gaps.height:
        private = latest.sector_means.filter(
            schools="private", variable="percent of students"
        ).select("country", pl.col("estimate").alias("In private schools, %"))
        cells = with_se(gaps, 2 if is_points(study.domain) else 1)
        wide = cells.with_columns(pl.col("text").fill_null("withheld")).pivot(
            "series", index="country", values="text"
        )
        yield TitledTable(
            f"Private minus public{when} (standard error)",
            wide.join(private, on="country", maintain_order="left"),
        )
    if latest.overlap is not None:
        yield TitledTable(
            f"The range of background that both sectors share{when}",
            latest.overlap.filter(pl.col("flag").ne_missing(SMALL_CELL)).select(
                "country",
                pl.col("level").alias("background of"),
                pl.col("background_from").alias("from"),
                pl.col("background_to").alias("to"),
                *(
                    pl.col(f"{name}_percent")
                    .round()
                    .cast(pl.Int64)
                    .alias(f"{name} students in it, %")
                    for name in SECTORS
                ),
                pl.col("flag").alias("why it carries no gap"),
            ),
        )
    if latest.grades is not None:
        shown = latest.grades.drop("domain", "cycle", "p_value", strict=False)
        yield TitledTable(
            f"Private schools' lead in grades and in {study.survey}{when}",
            shown.rename({"variable": "score in the test", "pisa_gap": "gap in the test"}),
        )
    if study.segregation is not None:
        index = ["country", "year"] if several else ["country"]
        yield TitledTable("Segregation (standard error)", _wide(study.segregation, index, HEADINGS))
    if (changes := study.segregation_changes) is not None:
        index, until = ["country", "since"], f"up to {study.years[-1]} (standard error)"
        yield TitledTable(f"Changes in segregation {until}", _wide(changes, index, HEADINGS))
        yield TitledTable(f"Changes in private minus public {until}", _wide(changes, index, GAPS))


def _wide(rows: pl.DataFrame, index: list[str], headings: dict[str, str]) -> pl.DataFrame:
    """Give each term that has any sound row a column."""
    sound = rows.filter(pl.col("term").is_in([*headings])).drop_nulls("se")
    if sound.is_empty():
        return sound
    digits = pl.when(pl.col("term").str.starts_with("isolation")).then(3).otherwise(1)
    wide = with_se(sound, digits).pivot("term", index=index, values="text").sort(index)
    return wide.select(*index, **{name: term for term, name in headings.items() if term in wide})
