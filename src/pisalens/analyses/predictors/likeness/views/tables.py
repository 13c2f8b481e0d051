"""The tables on which countries are alike that the page shows."""

from collections.abc import Iterator

import polars as pl

from pisalens.analyses.predictors.likeness.views.groups import named_groups
from pisalens.analyses.predictors.reading import alike
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.errors import listing
from pisalens.present.atlas import Atlas
from pisalens.present.views import TitledTable

SECTION = "Which countries are alike in their predictors"
MEASURES = {
    "bakers_gamma": "The two trees join countries in the same order (Baker's gamma)",
    "cophenetic_correlation": "The two trees join countries at like distances (correlation)",
    r"split_half_agreement_(\d+)_groups": "Two halves of the schools give the same $1 groups",
}


def tables(study: PredictorsStudy, atlas: Atlas) -> Iterator[TitledTable]:
    if study.neighbours is not None:
        yield TitledTable(
            "The countries most like each country", _nearest(study, atlas), section=SECTION
        )
    if study.groups is not None and (groups := named_groups(study)):
        supports = dict(study.groups.select("country", 100 * pl.col("support")).iter_rows())
        rows = [
            (
                name,
                _listed(codes, atlas),
                None if supports[codes[0]] is None else round(supports[codes[0]]),
            )
            for name, codes in groups.items()
        ]
        schema = {"group": str, "countries": str, "Found again with half of the schools (%)": int}
        frame = pl.DataFrame(rows, schema, orient="row")
        yield TitledTable("The groups in the tree", frame, section=SECTION)
    if study.tree_comparison is not None:
        yield _agreement(study.tree_comparison)


def _listed(codes: list[str], atlas: Atlas) -> str | None:
    return listing(sorted(map(atlas.name, codes)), len(codes)) or None


def _nearest(study: PredictorsStudy, atlas: Atlas) -> pl.DataFrame:
    assert study.neighbours is not None
    rows = []
    for code in sorted(set(study.neighbours["country"]), key=atlas.name):
        own = alike.others_of(study, code)
        same = own.filter(~pl.col("told_apart"))["other"].to_list()
        nearest = ", ".join(map(atlas.name, alike.most_alike(study, code)["other"]))
        rows.append(
            (
                code,
                nearest or "None stands out",
                "Any other country" if len(same) == own.height else _listed(same, atlas),
            )
        )
    schema = dict.fromkeys(
        ("country", "Most alike, the nearest first", "Cannot be told apart from"), str
    )
    return pl.DataFrame(rows, schema, orient="row")


def _agreement(comparison: pl.DataFrame) -> TitledTable:
    check = pl.col("measure")
    for pattern, words in MEASURES.items():
        check = check.str.replace(pattern, words)
    p_value = pl.col("p_value").fill_nan(None).round(4).cast(pl.String)
    return TitledTable(
        "Checks on the tree, from 0 for no agreement to 1 for full agreement",
        comparison.select(
            check.alias("check"), pl.col("estimate").alias("agreement"), p_value.alias("p-value")
        ),
        is_diagnostic=True,
        section=SECTION,
    )
