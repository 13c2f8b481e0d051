"""Checks the intervals of `predictors --outcome score` on repeated simulated samples.

    python benchmarks/score_calibration.py [SAMPLES] [PLAUSIBLE_VALUES] [JOBS]

One population is sampled many times, each sample posing as a country. The truth that an interval
should cover is the mean estimate over all samples. Of eight predictors, three are planted, two of
which interact; the others predict only through their link with background, and age not at all.
"""

import sys
from dataclasses import replace

import polars as pl

import pisalens
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries

FIRST_SEED = 5000
"""The intervals' allowances were chosen on earlier seeds, so these test them."""
STUDENTS = 2400
BOOKS, LESSONS, COMPUTERS = "ST013Q01TA", "ST059Q03TA", "ST012Q06NA"
VARIABLES = [
    BOOKS,
    LESSONS,
    COMPUTERS,
    "ST005Q01TA",
    "ST011Q01TA",
    "ST123Q02NA",
    "ST059Q01TA",
    "AGE",
]
INTERACTION = 30 * (pl.col(BOOKS).is_between(4, 6) & pl.col(LESSONS).is_between(5, 8)).cast(
    pl.Float64
)
KEYS = {
    "performance": ["variables", "metric"],
    "model_differences": ["metric"],
    "importance": ["variable"],
    "themes": ["theme"],
    "refit_importance": ["kind", "label"],
    "attributions": ["variable"],
    "dependence": ["variable", "value_label"],
    "interactions": ["variable", "other_variable"],
}
"""Beside the model, the columns that say what a row of each table estimates."""


def studies(samples, pvs, students=STUDENTS, variables=VARIABLES, jobs=1):
    """Give the studies of two samples at a time, which are too few to be compared."""
    first, _ = pair = invent_countries(2, 1)
    alike = [replace(first, code=country.code) for country in pair]
    used = {"math": [f"PV{number}MATH" for number in range(1, pvs + 1)]}
    for seed in range(FIRST_SEED, FIRST_SEED + samples // 2):
        frame = draw(alike, students, seed).students
        frame = frame.with_columns(pl.col(used["math"]) + INTERACTION.fill_null(0))
        yield pisalens.predictors(
            frame, outcome="score", variables=variables, pvs=used, seed=seed, jobs=jobs
        )


def coverage(found):
    """Give each estimate's share of intervals that cover its mean, and its S.E. over its spread."""
    tables = [study.tables for study in found]
    samples, parts = sum(own["sample"].height for own in tables), []
    for name, keys in KEYS.items():
        rows = pl.concat([own[name] for own in tables], how="diagonal_relaxed")
        rows = rows.filter(pl.col("country") != "Average")
        if name == "performance":
            rows = rows.filter(variables="all")
        model = "model" if "model" in rows.columns else pl.lit("lr").alias("model")
        truth = pl.col("estimate").mean()
        parts.append(
            rows.group_by(model, what=pl.concat_str(keys, separator=" "), maintain_order=True)
            .agg(
                table=pl.lit(name),
                samples=pl.len(),
                truth=truth,
                covered=truth.is_between(pl.col("ci_low"), pl.col("ci_high")).mean(),
                se_ratio=(pl.col("se") ** 2).mean().sqrt() / pl.col("estimate").std(),
            )
            # A weak pair is listed only in the samples where it happens to be strong.
            .filter(pl.col("samples") >= 0.95 * samples)
        )
    return pl.concat(parts)


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:])]
    samples, pvs, jobs = given + [400, 10, 1][len(given) :]
    rows = coverage(studies(samples, pvs, jobs=jobs))
    summary = rows.group_by("table", "model", maintain_order=True).agg(
        estimates=pl.len(),
        lowest=pl.col("covered").min(),
        mean=pl.col("covered").mean(),
        highest=pl.col("covered").max(),
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, fmt_str_lengths=40):
        print(rows.filter(pl.col("table") != "dependence"), summary, sep="\n")
