"""How time and memory grow at ten times the students, countries, variables and groups.

    python benchmarks/scaling.py [FAMILY ...] [students countries variables groups]

Each cell gives the growth of the processor time and of the peak memory, and in brackets what the
job needs. The data are simulated and in memory, and the work is on one core. Memory is that of
Python and numpy, beyond the data. A mark shows growth of over twice the need, where it is large
enough to matter. Everything takes about four minutes.
"""

import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from string import ascii_uppercase

import numpy as np
import polars as pl
from measure import header, row

import pisalens
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries

AXES = ("students", "countries", "variables", "groups")
NEGLIGIBLE_SECONDS, NEGLIGIBLE_BYTES = 0.2, 30e6


@dataclass(frozen=True)
class Size:
    students: int = 3000
    """In each country."""
    countries: int = 1
    variables: int = 2
    groups: int = 1

    @property
    def names(self):
        return [f"X{number}" for number in range(self.variables)]

    @property
    def options(self):
        return {"jobs": 1} | ({"by": "GROUP"} if self.groups > 1 else {})


STATISTIC = {
    "students": Size(students=6000),
    "countries": Size(students=150, countries=80),
    "variables": Size(variables=10),
    "groups": Size(students=8000, groups=20),
}
"""The smaller size on each axis. The students stay the same as the groups grow."""
MODEL = STATISTIC | {"countries": Size(students=150, countries=20)}
STUDY = {
    "students": Size(students=6000, countries=4),
    "countries": Size(students=300, countries=80),
}
SMALL_STUDY = {
    "students": Size(students=6000, variables=10),
    "countries": Size(students=300, countries=4, variables=6),
    "variables": Size(students=800, variables=10),
}


@dataclass(frozen=True)
class Family:
    run: Callable
    sizes: dict
    needs: dict
    """On each axis that it has, how many times the arithmetic grows."""
    prepare: Callable = lambda data, size: data


def statistic(command, subject, variables=None, sizes=STATISTIC, **options):
    def run(data, size):
        return getattr(pisalens, command)(data, *subject(size), **size.options, **options).table

    needs = {"students": 10, "countries": 10, "groups": 10}
    return Family(run, sizes, needs | ({"variables": variables} if variables else {}))


def each(size):
    return [",".join(size.names)]


def score(size):
    return ["math"]


def formula(outcome, ending=""):
    return lambda size: [f"{outcome} ~ {' + '.join(size.names)}{ending}"]


def of_groups(command, subject, need):
    """The groups are a variable's categories, which split nothing."""
    return Family(
        lambda data, size: getattr(pisalens, command)(data, subject, jobs=1).table,
        STATISTIC,
        {"groups": need},
    )


def pooled(command, **options):
    def run(data, size):
        return getattr(pisalens, command)(data, jobs=1, **options)

    return Family(run, STUDY, {"students": 10, "countries": 10})


def study1(**options):
    return lambda data, size: pisalens.predictors(
        data, variables=size.names, folds=3, jobs=1, **options
    )


def saved(result, size):
    with tempfile.TemporaryDirectory() as folder:
        pisalens.save(result, folder)


FAMILIES = {
    "mean": statistic("mean", each, 10),
    "percentiles": statistic("percentiles", score),
    "levels": statistic("levels", score),
    "gap": Family(
        lambda data, size: pisalens.gap(data, "math", by="sex,GROUP", jobs=1).table,
        STATISTIC,
        {"students": 10, "countries": 10, "groups": 10},
    ),
    "ranking": replace(statistic("ranking", score), needs={"countries": 100, "groups": 10}),
    "spearman": statistic("correlation", lambda size: ["math", "ESCS"], method="spearman"),
    "quarters": statistic("mean", score, where="escs_quarter = 1"),
    "equity": statistic("equity", score, sizes=MODEL),
    "describe": statistic("describe", each, 10),
    "reliability": statistic("reliability", each, 100),
    "linear": statistic("regress", formula("math"), 100),
    "absorbed": statistic("regress", formula("math", " | school"), 100),
    "logistic": statistic("regress", formula("X0 + ESCS > 3"), 100, MODEL),
    "margins": statistic("regress", formula("PV1MATH > 450"), 100, MODEL, margins=True),
    "multinomial": statistic("regress", formula("C(ST005Q01TA)"), sizes=MODEL),
    "quantile": statistic("regress", formula("PV1MATH"), 100, MODEL, family="quantile", at="50"),
    "multilevel": statistic("multilevel", formula("PV1MATH", " + (1 | school)"), 100, MODEL),
    "decompose": Family(
        lambda data, size: pisalens.decompose(data, *formula("math")(size), by="sex", jobs=1).table,
        STATISTIC,
        {"students": 10, "countries": 10, "variables": 100},
    ),
    "each-school": Family(
        lambda data, size: pisalens.mean(data, "math", by="CNTSCHID", jobs=1).table,
        {"students": Size(students=3000)},
        {"students": 10},
    ),
    "shares-of-many": of_groups("shares", "GROUP", 10),
    "many-categories": of_groups("regress", "math ~ ESCS + C(GROUP)", 100),
    "network": pooled("network", resamples=10, trials=10),
    "sectors": pooled("sectors"),
    # Each model alone, or the forest would hide the growth of the others.
    **{
        f"study1-{name}": Family(
            study1(models=name, refit=False), SMALL_STUDY, {"students": 10, "variables": 10}
        )
        for name in ("lr", "rf", "svm")
    },
    # The model is fitted again without each variable.
    "study1-refit": Family(study1(models="lr"), SMALL_STUDY, {"students": 10, "variables": 100}),
    "study1-score": Family(study1(outcome="score"), SMALL_STUDY, {"students": 10, "variables": 10}),
    # Every country is compared with every other.
    "likeness": Family(study1(models="lr"), SMALL_STUDY, {"countries": 100}),
    "page": Family(
        saved,
        STATISTIC,
        {"countries": 10, "groups": 10},
        lambda data, size: pisalens.mean(data, "math", **size.options),
    ),
}


@lru_cache(1)
def dataset(size):
    """Copies of up to eight simulated countries, with some answers and a grouping added."""
    simulation = draw(invent_countries(min(size.countries, 8), 4), size.students, 1)
    codes = ["".join(code) for code in product("XQ", ascii_uppercase, ascii_uppercase)]

    def copies(frame):
        parts = frame.partition_by("CNT")
        return pl.concat(
            parts[number % len(parts)].with_columns(CNT=pl.lit(code))
            for number, code in enumerate(codes[: size.countries])
        ).rechunk()

    students, rng = copies(simulation.students), np.random.default_rng(1)
    status = students["ESCS"].fill_null(0).to_numpy()
    answers = {
        name: (3 + status / 2 + rng.normal(size=len(status))).clip(1, 5).round()
        for name in size.names
    }
    groups = 1.0 + rng.integers(size.groups, size=len(status))
    students = students.with_columns(**answers, GROUP=groups)
    data = replace(simulation, students=students, schools=copies(simulation.schools)).dataset()
    data.read([*answers, "GROUP", "math", "ESCS", "sex", "sector", *data.design_columns])
    return data


def measured(family, size, *, warms_up):
    """The processor time and the peak memory, from runs of their own, as tracing is slow."""
    given = family.prepare(dataset(size), size)

    def seconds():
        with tempfile.TemporaryDirectory() as cache:
            os.environ["PISALENS_CACHE"] = cache
            start = time.process_time()
            family.run(given, size)
            return time.process_time() - start

    least = min(seconds() for _ in range(1 + warms_up))
    tracemalloc.start()
    seconds()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return least, peak


def cell(small, large, need):
    slower, larger = (after / before for before, after in zip(small, large, strict=True))
    is_steep = (slower > 2 * need and large[0] > NEGLIGIBLE_SECONDS) or (
        larger > 2 * need and large[1] > NEGLIGIBLE_BYTES
    )
    reached = f"{large[0]:.2g} s, {large[1] / 1e6:.0f} MB"
    return f"{slower:.0f}x, {larger:.0f}x ({need}x): {reached}{' **!**' * is_steep}"


def scaling(names=(*FAMILIES,), axes=AXES):
    cases = [
        (axis, name, FAMILIES[name].sizes[axis])
        for axis, name in product(axes, names)
        if axis in FAMILIES[name].needs
    ]
    found = {}
    # Families of one size follow each other, so that each dataset is made once.
    for axis, size in dict.fromkeys((axis, size) for axis, _, size in cases):
        alike = [name for own, name, its in cases if (own, its) == (axis, size)]
        larger = replace(size, **{axis: 10 * getattr(size, axis)})
        small = [measured(FAMILIES[name], size, warms_up=True) for name in alike]
        for name, before in zip(alike, small, strict=True):
            after = measured(FAMILIES[name], larger, warms_up=False)
            found[name, axis] = cell(before, after, FAMILIES[name].needs[axis])
    header("Time, memory (need): the larger run", *(f"10x {axis}" for axis in axes))
    for name in names:
        row(name, *(found.get((name, axis), "") for axis in axes))


if __name__ == "__main__":
    if unknown := {*sys.argv[1:]} - {*FAMILIES, *AXES}:
        sys.exit(f"There is no {unknown.pop()}. Choose from {', '.join([*FAMILIES, *AXES])}.")
    scaling(
        [name for name in FAMILIES if name in sys.argv] or [*FAMILIES],
        [axis for axis in AXES if axis in sys.argv] or AXES,
    )
