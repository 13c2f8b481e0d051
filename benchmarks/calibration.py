"""Checks study 1's intervals on repeated simulated samples.

    python benchmarks/calibration.py [SAMPLES] [SCENARIO ...]

One population is sampled many times. The truth that an interval should cover is the mean estimate
over all samples. The 400 samples of every scenario take about half an hour on one core.
"""

import os
import sys
import tempfile
from dataclasses import dataclass, field, replace

import polars as pl

import pisalens
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries

FIRST_SEED = 10_000
"""The intervals' allowances were chosen on earlier seeds, so these test them."""
FEW = "ST013Q01TA,ST059Q03TA,ST012Q06NA,ST005Q01TA,ST123Q02NA,ST011Q01TA"
WEAK = {"effects": {"ST013Q01TA": 12, "ST059Q03TA": 10}, "escs_slope": 3, "school_sd": 40}
UNRELATED = {"effects": {}, "escs_slope": 0, "private_bonus": 0, "school_sd": 60}


@dataclass(frozen=True)
class Scenario:
    pvs: int = 10
    models: str = "lr"
    students: int = 1200
    variables: str = FEW
    changes: dict = field(default_factory=dict)
    """How the population differs from the first invented country."""


SCENARIOS = {
    "ten": Scenario(models="lr,rf,svm"),
    "one": Scenario(models="lr,rf,svm", pvs=1),
    "wide": Scenario(students=3000, variables="default"),
    "weak": Scenario(changes=WEAK | {"mean": 489}),
    "unrelated": Scenario(changes=UNRELATED | {"mean": 489}),
}


def estimates(scenario, seed):
    """Analyse one sample, and give every estimate with its kind, its model and its name."""
    population = replace(invent_countries(1, 1)[0], **scenario.changes)
    simulation = draw([population], scenario.students, seed)
    if scenario.pvs == 1:
        first_only = simulation.students.drop(pl.col(r"^PV([2-9]|10)\D+$"))
        simulation = replace(simulation, students=first_only)
    study = pisalens.predictors(
        simulation.dataset(), variables=scenario.variables, models=scenario.models, jobs=1
    )
    metrics = study.performance.filter(variables="all").with_columns(name="metric")
    tables = {
        "accuracy": metrics.filter(metric="accuracy"),
        "other metrics": metrics.filter(pl.col("metric") != "accuracy"),
        "importance": study.importance.with_columns(name="variable"),
        "themes": study.themes.with_columns(name="theme"),
        "refits": study.refit_importance.with_columns(
            model=pl.lit("lr"), name=pl.concat_str("kind", "label", separator=" ")
        ),
        "theme differences": study.theme_differences.with_columns(
            name=pl.concat_str("measure", "theme", "minus", separator=" ")
        ),
        "what-if": study.what_if.with_columns(
            estimate="percent_above", name=pl.concat_str("variable", "value", separator=" ")
        ),
    }
    columns = ("model", "name", "estimate", "se", "ci_low", "ci_high")
    return pl.concat(table.select(*columns, kind=pl.lit(kind)) for kind, table in tables.items())


def coverage(found):
    """Sum up all samples' estimates by kind and model: the mean and the least over the names."""
    truth = pl.col("estimate").mean()
    each = found.group_by("kind", "model", "name", maintain_order=True).agg(
        truth=truth,
        covered=truth.is_between(pl.col("ci_low"), pl.col("ci_high")).mean(),
        se_to_spread=(pl.col("se") ** 2).mean().sqrt() / pl.col("estimate").std(),
        above_zero=(pl.col("ci_low") > 0).mean(),
    )
    return each.group_by("kind", "model", maintain_order=True).agg(
        pl.col("truth", "covered").mean(),
        least_covered=pl.col("covered").min(),
        se_to_spread=pl.col("se_to_spread").mean(),
        above_zero=pl.col("above_zero").mean(),
    )


if __name__ == "__main__":
    samples = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    for name in sys.argv[2:] or SCENARIOS:
        found = []
        for seed in range(FIRST_SEED, FIRST_SEED + samples):
            # No sample is analysed twice, so its finished tasks need not be kept.
            with tempfile.TemporaryDirectory() as cache:
                os.environ["PISALENS_CACHE"] = cache
                found.append(estimates(SCENARIOS[name], seed))
        with pl.Config(tbl_rows=-1, float_precision=3):
            print(f"{name}: {SCENARIOS[name]}", coverage(pl.concat(found)), sep="\n", flush=True)
