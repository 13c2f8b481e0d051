"""The tables of the sectors that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.sectors.changes import MEAN
from pisalens.analyses.sectors.compared import PRIVATE_SHARE, SECTORS
from pisalens.analyses.sectors.measures import is_points
from pisalens.analyses.sectors.segregation import BETWEEN, PERCENT, isolation_term
from pisalens.analyses.sectors.study import SectorsStudy
from pisalens.analyses.sectors.views.intake import sound_thirds
from pisalens.analyses.sectors.views.overlap import LEVELS
from pisalens.analyses.sectors.views.phrases import quarter_names, when
from pisalens.analyses.sectors.views.words import GAPS, REASONS, country_gaps
from pisalens.engine.estimates import SMALL_CELL
from pisalens.present.atlas import Atlas
from pisalens.present.cells import in_order, with_se
from pisalens.present.sentences import capitalised
from pisalens.present.views import TitledTable

IN_PRIVATE = "In private schools, %"


def tables(study: SectorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    for table in (*_of_latest(study.latest), *_of_segregation(study)):
        if table.frame.height:
            yield table._replace(frame=in_order(table.frame, atlas)[0])


def _of_latest(study: SectorsStudy) -> Iterator[TitledTable]:
    gaps = country_gaps(study).filter(pl.col("flag").ne_missing(SMALL_CELL))
    if gaps.height:
        private = study.sector_means.filter(schools="private", variable="percent of students")
        private = with_se(private, 1).select("country", pl.col("text").alias(IN_PRIVATE))
        cells = with_se(gaps, 2 if is_points(study.domain) else 1)
        wide = cells.with_columns(pl.col("text").fill_null("no comparison"))
        wide = wide.pivot("series", index="country", values="text")
        yield TitledTable(
            f"Private minus public{when(study)}, in score points (standard error)",
            wide.join(private, on="country", maintain_order="left"),
            note="Only students whose background is known count. Where a sector has few schools, "
            "a gap needs more than two standard errors to be clear.",
        )
    if (thirds := sound_thirds(study)) is not None:
        cells = with_se(thirds.filter(schools="private"), 1)
        yield TitledTable(
            f"Percent of private schools' students in each third of public schools' background"
            f"{when(study)} (standard error)",
            cells.pivot("third", index="country", values="text"),
        )
    if study.overlap is not None:
        yield TitledTable(
            f"The range of background that both sectors share{when(study)}",
            _shared_ranges(study.overlap),
            is_diagnostic=True,
        )
    if study.grades is not None:
        title = f"Private schools' lead in grades and in {study.survey}{when(study)}"
        yield TitledTable(title, _grades(study.grades))


def _shared_ranges(overlap: pl.DataFrame) -> pl.DataFrame:
    percents = (
        pl.col(f"{name}_percent").round().cast(pl.Int64).alias(f"{name} students in it, %")
        for name in SECTORS
    )
    return overlap.filter(pl.col("flag").ne_missing(SMALL_CELL)).select(
        "country",
        pl.col("level").replace(LEVELS).alias("Students"),
        pl.col("background_from").alias("from"),
        pl.col("background_to").alias("to"),
        *percents,
        pl.col("flag").cast(pl.String).replace(REASONS).alias("why there is no comparison"),
    )


def _grades(grades: pl.DataFrame) -> pl.DataFrame:
    return grades.select(
        "country",
        "subject",
        pl.col("public").alias("Public schools' grade"),
        pl.col("private").alias("Private schools' grade"),
        pl.col("unit").replace("SD", "standard deviations").alias("Unit of the lead"),
        pl.col("grade_gap").alias("Lead in grades"),
        pl.col("pisa_gap").alias("Lead in the test"),
        pl.col("ci_low").alias("Its 95% interval, from"),
        pl.col("ci_high").alias("to"),
        pl.col("margin").alias("Margin for agreement"),
        "verdict",
    )


def _of_segregation(study: SectorsStudy) -> Iterator[TitledTable]:
    headings = {PRIVATE_SHARE: IN_PRIVATE}
    for quarter, name in quarter_names(study).items():
        part = f"{capitalised(name)}: part between the sectors"
        headings |= {
            isolation_term(quarter): f"Isolation of the {name}",
            isolation_term(quarter, BETWEEN): part,
            isolation_term(quarter, PERCENT): f"{part}, %",
        }
    headings[MEAN] = "Mean score"
    if study.segregation is not None:
        index = ["country", "year"] if len(study.cycles) > 1 else ["country"]
        wide = _wide(study.segregation, index, headings)
        yield TitledTable("Isolation between schools (standard error)", wide)
    if (changes := study.segregation_changes) is not None:
        index, until = ["country", "since"], f"up to {study.years[-1]} (standard error)"
        yield TitledTable(f"Changes in isolation {until}", _wide(changes, index, headings))
        yield TitledTable(f"Changes in private minus public {until}", _wide(changes, index, GAPS))


def _wide(rows: pl.DataFrame, index: list[str], headings: dict[str, str]) -> pl.DataFrame:
    """Give each term that has any sound row a column."""
    sound = rows.filter(pl.col("term").is_in([*headings])).drop_nulls("se")
    if sound.is_empty():
        return sound
    term = pl.col("term")
    is_index = term.str.starts_with("isolation") & ~term.str.ends_with(PERCENT)
    wide = with_se(sound, pl.when(is_index).then(3).otherwise(1))
    wide = wide.pivot("term", index=index, values="text").sort(index)
    return wide.select(*index, **{name: term for term, name in headings.items() if term in wide})
