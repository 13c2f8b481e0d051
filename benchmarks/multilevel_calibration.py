"""Checks the intervals of `multilevel` on simulated samples with informative sampling.

    python benchmarks/multilevel_calibration.py [SAMPLES] [SCENARIO ...]

A school's chance of being drawn rises with its size and with its own effect on scores, so a model
without weights is wrong. The truth is the planted value. The 1,000 samples of every scenario
take about seven minutes on one core.
"""

import os
import sys
import tempfile
from dataclasses import dataclass

import numpy as np
import polars as pl

import pisalens
from pisalens.design.replicates import unit_factors

SCHOOLS, STUDENTS, AT_ONCE = 150, 25, 25
BETWEEN, WITHIN, SLOPES = 40.0, 70.0, 12.0
TRUTH = {
    "Intercept": 500.0,
    "x": 20.0,
    "private": 15.0,
    "x:private": -8.0,
    "icc": 100 * BETWEEN**2 / (BETWEEN**2 + WITHIN**2),
}
# As in PISA, each replicate gives one school of every pair more weight, and the other less.
_SIGNS = np.sign(unit_factors(np.zeros(SCHOOLS // 2, int), 80) - 1)
FAY_FACTORS = 1 + np.kron(_SIGNS, [0.5, -0.5])


@dataclass(frozen=True)
class Scenario:
    has_jackknife: bool = False
    has_slopes: bool = False
    level_weights: str = "oecd"
    se: str = "replicates"


SCENARIOS = {
    "fay": Scenario(),
    "jackknife": Scenario(has_jackknife=True),
    "slope": Scenario(has_slopes=True),
    "school-weights": Scenario(level_weights="1,SCHOOL_WEIGHT"),
    "sandwich": Scenario(se="sandwich"),
    "slope-sandwich": Scenario(has_slopes=True, se="sandwich"),
    "no-weights": Scenario(level_weights="1,1", se="sandwich"),
}


def one_sample(number, scenario):
    rng, pool = np.random.default_rng(number), 100 * SCHOOLS
    effect, size = rng.normal(0, BETWEEN, pool), STUDENTS * rng.uniform(2, 6, pool)
    # The best schools are drawn at five times the rate of the worst.
    chance = size * (0.25 + 1 / (1 + np.exp(-2 * effect / BETWEEN)))
    drawn = rng.choice(pool, SCHOOLS, p=chance / chance.sum())
    school = np.repeat(np.arange(SCHOOLS), STUDENTS)
    x = rng.normal(0, 0.5, SCHOOLS)[school] + rng.normal(0, 0.85, len(school))
    private = (rng.random(SCHOOLS) < 0.4)[school] * 1.0
    slope = TRUTH["x"] + TRUTH["x:private"] * private
    slope += rng.normal(0, SLOPES * scenario.has_slopes, SCHOOLS)[school]
    score = TRUTH["Intercept"] + TRUTH["private"] * private + slope * x
    score += effect[drawn][school] + rng.normal(0, WITHIN, len(school))
    school_weight = (chance.sum() / SCHOOLS / chance[drawn])[school]
    weight = school_weight * size[drawn][school] / STUDENTS * rng.uniform(0.9, 1.1, len(school))
    code = f"Z{number % AT_ONCE + 65:c}A"
    if scenario.has_jackknife:
        design = {"IDCNTRY": code, "IDSCHOOL": school + 1, "TOTWGT": weight, "BSMMAT01": score}
        design |= {"JKZONE": school // 2 + 1, "JKREP": school % 2}
    else:
        design = {"CNT": code, "CNTSCHID": school + 1, "W_FSTUWT": weight, "PV1MATH": score}
        factors = FAY_FACTORS[:, school]
        design |= {f"W_FSTURWT{n}": weight * own for n, own in enumerate(factors, 1)}
    return pl.DataFrame({**design, "x": x, "private": private, "SCHOOL_WEIGHT": school_weight})


def coverage(scenario, samples):
    """For each term, its mean estimate and the percentage of intervals that hold the truth."""
    formula = f"math ~ x * private + (1{' + x' if scenario.has_slopes else ''} | school)"
    tables = []
    for first in range(0, samples, AT_ONCE):
        numbers = range(first, min(first + AT_ONCE, samples))
        frame = pl.concat(one_sample(number, scenario) for number in numbers)
        options = {"level_weights": scenario.level_weights, "se": scenario.se}
        options["cycle"] = "timss8-2019" if scenario.has_jackknife else "pisa2018"
        tables.append(pisalens.multilevel(frame, formula, **options, average="none", jobs=1).table)
    truth = pl.col("term").replace_strict(TRUTH, return_dtype=pl.Float64)
    return (
        pl.concat(tables)
        .filter(pl.col("term").is_in([*TRUTH]))
        .group_by("term", maintain_order=True)
        .agg(
            pl.col("estimate").mean(),
            covered=100 * truth.is_between("ci_low", "ci_high").fill_null(False).mean(),
        )
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PISALENS_CACHE"] = cache
        print(
            "| Scenario |",
            " | ".join(f"{term} = {value:.3g}" for term, value in TRUTH.items()),
            "|",
        )
        for name in sys.argv[2:] or SCENARIOS:
            rows = coverage(SCENARIOS[name], count).iter_rows()
            cells = (f"{covered:.1f}% (mean {mean:.1f})" for _, mean, covered in rows)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
