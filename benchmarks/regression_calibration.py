"""Checks the intervals of quantile coefficients and the level of joint tests, by simulation.

    python benchmarks/regression_calibration.py [SAMPLES] [DESIGN ...]

Schools that score higher are more likely to be drawn, so an unweighted fit is biased. The scores
spread more as ESCS rises, so each percentile has its own slope, which is known exactly. KIND (of
schools) and NOISE (of students) have no effect. 500 samples of each design take some minutes.
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.linalg import hadamard
from scipy.stats import norm

import pisalens

BETWEEN, SELECTION, MEASUREMENT_SD = 0.3, 0.5, 30
PERCENTS = (10, 50, 90)


@dataclass(frozen=True)
class Design:
    zones: int
    """Each holds two schools."""
    students: int = 25
    is_jackknife: bool = False
    is_exact: bool = False
    """Whether the scores are known, so that no imputation variance can hide a small error."""


DESIGNS = {
    "fay": Design(63),
    "jackknife": Design(75, is_jackknife=True),
    "fay-exact": Design(63, is_exact=True),
    "jackknife-exact": Design(75, is_jackknife=True, is_exact=True),
    "few-exact": Design(20, is_exact=True),
}


def true_coefficients():
    found = {}
    for percent in PERCENTS:
        z = norm.ppf(percent / 100)
        own = {"Intercept": 500 + 80 * z, "ESCS": 30 + 8 * z, "BOY": -10}
        found |= {f"p{percent}: {name}": value for name, value in own.items()}
    return found


def plausible_values(scores, expected, variance, columns, rng):
    """Ten draws from each student's posterior, given a test and the background.

    As in the surveys, the background's coefficients are estimated and then drawn, not known.
    """
    spread = np.sqrt(variance + MEASUREMENT_SD**2)
    measured, reliability = rng.normal(scores, MEASUREMENT_SD), variance / spread**2
    x = np.column_stack(
        [
            columns["ESCS"],
            columns["BOY"],
            np.eye(3)[columns["KIND"], 1:],
            np.eye(5)[columns["NOISE"]],
        ]
    )
    x = np.hstack([x, x * columns["HALF"][:, None]])
    errors = rng.normal(measured - expected, spread, (10, len(scores)))
    prior = expected + (x @ np.linalg.lstsq(x, errors.T)[0]).T
    return rng.normal(
        prior + reliability * (measured - prior), np.sqrt(reliability) * MEASUREMENT_SD
    )


def sample(design, seed):
    """Draw one simulated sample."""
    rng, schools = np.random.default_rng(seed), 2 * design.zones
    school = np.repeat(np.arange(schools), design.students)
    size = len(school)
    # Drawing schools in proportion to exp(SELECTION x effect) shifts the effects' distribution.
    effect = rng.normal(SELECTION, 1, schools)[school]
    weight = 50 * np.exp(-SELECTION * effect)
    status = rng.normal(0, 0.55, schools)[school] + rng.normal(0, 0.8, size)
    male, scale = rng.integers(0, 2, size), 80 + 8 * status
    expected = 500 + 30 * status - 10 * male + scale * np.sqrt(BETWEEN) * effect
    columns = {
        "ESCS": status,
        "BOY": male,
        "KIND": rng.permutation(np.arange(schools) % 5).clip(max=2)[school],
        "NOISE": rng.integers(0, 5, size),
        "HALF": rng.integers(0, 2, size),
    }
    variance = scale**2 * (1 - BETWEEN)
    values = rng.normal(expected, np.sqrt(variance))[None]
    if not design.is_exact:
        values = plausible_values(values[0], expected, variance, columns, rng)
    values = values.clip(5, 995)  # Scores beyond these would be read as codes for missing.
    if design.is_jackknife:
        columns |= {"IDCNTRY": "XAA", "IDSCHOOL": school + 1, "IDSTUD": np.arange(size) + 1}
        columns |= {"TOTWGT": weight, "JKZONE": school // 2 + 1, "JKREP": school % 2}
        columns |= {f"BSMMAT0{number + 1}": own for number, own in enumerate(values[:5])}
        return pisalens.load(pl.DataFrame(columns), cycle="timss8-2019")
    factors = 1 + hadamard(64)[:, 1 + school // 2] * (school % 2 - 0.5)
    replicates = {f"REPLICATE{number + 1}": own * weight for number, own in enumerate(factors)}
    columns |= {"CNT": "XAA", "CNTSCHID": school + 1, "W_FSTUWT": weight, **replicates}
    columns |= {f"PV{number + 1}MATH": own for number, own in enumerate(values)}
    return pisalens.load(pl.DataFrame(columns), cycle=2018, replicates=[*replicates], fay=0.5)


def covered(data):
    """For each quantile coefficient, whether its interval holds the truth."""
    table = pisalens.regress(data, "math ~ ESCS + BOY", family="quantile", jobs=1).table
    truth = true_coefficients()
    rows = table.filter(pl.col("term").is_in([*truth])).select("term", "ci_low", "ci_high")
    return {term: low <= truth[term] <= high for term, low, high in rows.iter_rows()}


def rejected(data, families=("linear", "logistic", "quantile", "gap")):
    """For each test of terms that have no effect, whether it rejects at 5%."""
    terms = "ESCS + BOY + C(KIND) + C(NOISE)"
    options = {"test": ["KIND", "NOISE", "KIND,NOISE"], "jobs": 1}
    runs = {
        "linear": lambda: pisalens.regress(data, f"math ~ {terms}", **options),
        "logistic": lambda: pisalens.regress(data, f"math > 480 ~ {terms}", **options),
        "quantile": lambda: pisalens.regress(
            data, f"math ~ {terms}", family="quantile", at=[50], **options
        ),
        "gap": lambda: pisalens.gap(
            data, f"math ~ {terms}", statistic="regress", by="HALF", **options
        ),
    }
    return {
        f"{family}: {term.rpartition(': ')[2]}": None if p_value is None else p_value < 0.05
        for family in families
        for term, p_value in runs[family]().table.select("term", "p_value").iter_rows()
        if "test: " in term
    }


if __name__ == "__main__":
    samples = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    for name in sys.argv[2:] or DESIGNS:
        intervals, tests = [], []
        for seed in range(samples):
            data = sample(DESIGNS[name], seed)
            intervals.append(covered(data))
            tests.append(rejected(data))
        print(f"{name}: {DESIGNS[name]}, {samples} samples")
        for what, found in (("covers", intervals), ("rejects", tests)):
            for column in pl.DataFrame(found):
                print(
                    f"  {column.name:<24} {what} {column.mean():.1%} of {column.count()}",
                    flush=True,
                )
