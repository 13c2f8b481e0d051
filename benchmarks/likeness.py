"""Checks the comparison of countries by their models.

    python benchmarks/likeness.py [link|planted|halves|coverage|scale ...]

The first three read the real files in PISALENS_TEST_DATA; the others use simulated countries. All
five take about 10 minutes on one core.
"""

import sys
import time
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from measure import real

import pisalens
from pisalens.analyses.predictors.likeness.study import Likeness, background_indicators
from pisalens.analyses.predictors.request import Predictors
from pisalens.data.cycles import cycles
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries
from pisalens.engine.sample import samples_where
from pisalens.language.nodes import split_expressions

PISA_2003 = split_expressions("GENDER,MOTHER_EDUC,FATHER_EDUC,COMPUTER,INTERNET,DESK,ROOM,BOOKS")
ICILS = split_expressions(
    "S_SEX,S_TLANG,S_IMMIG,S_ISCED,S_HISCED,S_HOMLIT,S_INTNET,S_EXCOMP,S_AGE,S_HISEI,S_GENEFF,"
    "S_SPECEFF,S_ACMULT"
)
SIMULATED = [
    name
    for name, known in cycles()["pisa2018"].variables.items()
    if known.theme and not known.derived
]
SCHOOL_SHARE = 0.25
"""How much of what the answers leave unexplained lies between schools, in generated scores."""


@dataclass(frozen=True)
class Countries:
    """Some countries' students, ready to be compared as `predictors` compares them."""

    samples: list
    score: object
    variables: list
    indicators: pl.DataFrame

    @classmethod
    def of(cls, data, score, names, replicates=None):
        """With fewer `replicates` the distances are the same, but their noise is wrong."""
        score, variables = data.variable(score), [*map(data.variable, names)]
        samples = []
        for own in samples_where(
            data, [score, *variables, data.variable(data.layout.background)], None
        ):
            if replicates:
                own = own.altered(weights=own.weights[: 1 + replicates].copy())
            samples.append(own.take(own.has_values([score])))
        rows = [row for sample in samples for row in background_indicators(data, sample)]
        indicators = pl.DataFrame(rows, ["country", "indicator", "value"], orient="row")
        return cls(samples, score, variables, indicators)

    def tables(self, samples=None):
        samples = samples or self.samples
        codes = [sample.country for sample in samples]
        likeness = Likeness(
            Predictors(), codes, lambda: samples, self.score, self.variables, self.indicators
        )
        return likeness.tables().by_name


def square(tables):
    return tables["divergence"].drop("country").to_numpy()


def link_p_value(tables):
    return tables["tree_comparison"].filter(measure="bakers_gamma")["p_value"].item()


class CommonModel:
    """Real answers, whose scores are generated from one least-squares fit to all countries."""

    def __init__(self, countries):
        self.countries = countries
        self.samples = [own.take(own.has_values(countries.variables)) for own in countries.samples]
        answers = pl.concat(own.frame.select(PISA_2003) for own in self.samples)
        dummies = answers.to_dummies(drop_first=True)
        self.columns = dummies.columns
        ends = np.cumsum([len(own) for own in self.samples])[:-1]
        self.answers = [x - x.mean(axis=0) for x in np.split(dummies.to_numpy(), ends)]
        scores = [own.values(countries.score)[0] for own in self.samples]
        x, y = np.vstack(self.answers), np.concatenate([y - y.mean() for y in scores])
        self.coefficients = np.linalg.lstsq(x, y)[0]
        self.residual_sd = (y - x @ self.coefficients).std()

    def tables(self, seed, changed=()):
        """In the countries that are `changed`, books count for half and a computer for double."""
        rng, generated = np.random.default_rng(seed), []
        factors = {"BOOKS": 0.5, "COMPUTER": 2}
        change = np.array([factors.get(name.rpartition("_")[0], 1) for name in self.columns])
        for own, x in zip(self.samples, self.answers, strict=True):
            of_school = rng.normal(size=own.schools.max() + 1)[own.schools]
            noise = SCHOOL_SHARE**0.5 * of_school + rng.normal(0, (1 - SCHOOL_SHARE) ** 0.5, len(x))
            coefficients = self.coefficients * (change if own.country in changed else 1)
            score = pl.Series(
                self.countries.score.columns[0], x @ coefficients + self.residual_sd * noise
            )
            generated.append(own.altered(own.frame.with_columns(score)))
        return self.countries.tables(generated)

    def poorer_half(self):
        means = self.countries.indicators.filter(indicator="Mean of ESCS")
        return set(means.bottom_k(means.height // 2, by="value")["country"])


def neighbours_alike(tables, changed):
    """The share of countries whose nearest neighbour has the same planted model."""
    nearest = tables["neighbours"].filter(rank=1).select("country", "neighbour").rows()
    return np.mean([(one in changed) == (other in changed) for one, other in nearest])


def half_agreement(countries, seed):
    """Refit in two random halves of the schools, and compare the two sets of distances."""
    rng = np.random.default_rng(seed)
    samples = [own for own in countries.samples if len(np.unique(own.schools)) >= 40]
    sides = []
    for own in samples:
        schools, school = np.unique(own.schools, return_inverse=True)
        sides.append(rng.permutation(len(schools))[school] % 2)
    halves = [
        countries.tables([own.take(s == side) for own, s in zip(samples, sides, strict=True)])
        for side in (0, 1)
    ]
    pairs = np.triu_indices(len(samples), 1)
    found = [
        one["neighbours"].filter(rank=1).join(other["neighbours"], on=["country", "neighbour"])
        for one, other in (halves, halves[::-1])
    ]
    correlation = np.corrcoef([square(half)[pairs] for half in halves])[0, 1]
    return correlation, np.mean([frame.height for frame in found]) / len(samples)


def two_populations(samples, students, names, seed):
    """Many samples of each of two populations that differ a little, each posing as a country."""
    first, *_ = countries = invent_countries(2 * samples, 1)
    other = replace(first, effects={**first.effects, "ST013Q01TA": 20.0})
    truth = [replace((first, other)[n % 2], code=c.code) for n, c in enumerate(countries)]
    simulation = draw(truth, students, seed)
    # The simulation's plausible values are not draws from a posterior, so one is used.
    tables = Countries.of(simulation.dataset(), "PV1MATH", names).tables()
    population = {country.code: n % 2 for n, country in enumerate(truth)}
    return tables, lambda column: pl.col(column).replace_strict(population)


def calibration(samples, students, names, seed=1):
    """How often tests reject and intervals cover. The truth is from very large samples."""
    truth = two_populations(1, 100 * students, names, 0)[0]["distances"]["net_distance"][0]
    tables, population = two_populations(samples, students, names, seed)
    is_same = population("country") == population("other")
    alike, unlike = (tables["distances"].filter(which) for which in (is_same, ~is_same))
    own = tables["transfer"].filter(population("country") == population("model_from"))
    is_own = pl.col("country") == pl.col("model_from")
    return {
        "true distance": truth,
        "mean net distance": unlike["net_distance"].mean(),
        "covered": unlike.select(pl.lit(truth).is_between("ci_low", "ci_high").mean()).item(),
        "unlike told apart": unlike["told_apart"].mean(),
        "alike at p < 0.05": (alike["p_value"] < 0.05).mean(),
        "alike, squared distance over noise": (alike["distance"] ** 2).mean()
        / (alike["noise"] ** 2).mean(),
        "own R2": own.filter(is_own)["estimate"].mean(),
        "R2 in a new sample": own.filter(~is_own)["estimate"].mean(),
    }


def link():
    common = CommonModel(Countries.of(pisalens.load(real("pisa2003-world")), "math", PISA_2003))
    found = [common.tables(seed) for seed in range(30)]
    print(f"One common model: a link in {sum(link_p_value(each) < 0.05 for each in found)} of 30")
    print(
        f"  pairs told apart: {np.mean([t['distances']['told_apart'].mean() for t in found]):.2%};",
        f"seeds with a supported group: {sum(t['groups']['supported'].any() for t in found)}",
    )
    print("The real scores:", common.countries.tables()["tree_comparison"].row(0))


def planted():
    common = CommonModel(Countries.of(pisalens.load(real("pisa2003-world")), "math", PISA_2003))
    poorer = common.poorer_half()
    found = [common.tables(seed, poorer) for seed in range(10)]
    is_across = pl.col("country").is_in(poorer) != pl.col("other").is_in(poorer)
    distances, differences = (
        pl.concat(each[name] for each in found).filter(is_across)
        for name in ("distances", "differences")
    )
    named = differences.filter(rank=1)["variable"].is_in(["BOOKS", "COMPUTER"]).mean()
    print(
        f"Planted: a link in {sum(link_p_value(each) < 0.05 for each in found)} of 10;",
        f"nearest of the same kind {np.mean([neighbours_alike(t, poorer) for t in found]):.0%};",
        f"unlike pairs told apart {distances['told_apart'].mean():.0%};",
        f"a planted variable comes first {named:.0%}",
    )


def halves():
    for name, score, names in (
        ("pisa2003-world", "math", PISA_2003),
        ("icils2023-world", "cil", ICILS),
    ):
        countries = Countries.of(pisalens.load(real(name)), score, names, replicates=8)
        correlation, kept = np.mean([half_agreement(countries, seed) for seed in range(10)], axis=0)
        print(f"{name}: halves correlate {correlation:.3f}; nearest among five nearest {kept:.1%}")


def coverage():
    for names in (["ST013Q01TA", "ST059Q03TA", "ST012Q06NA", "ST005Q01TA", "AGE"], SIMULATED):
        found = calibration(50, 3000, names)
        print(f"{len(names)} variables:", {name: round(x, 3) for name, x in found.items()})


def scale():
    """Each country lacks up to three variables, so most pairs need fits of their own."""
    rng = np.random.default_rng(1)
    for count, width in ((80, len(SIMULATED)), (6, 250)):
        simulation = draw(invent_countries(count, 4), 7000, 1)
        students = simulation.students
        more = {f"MORE{n}": rng.integers(1, 5, students.height) for n in range(width - 40)}
        students, names = students.with_columns(**more), [*SIMULATED, *more]
        for country in simulation.truth:
            unasked = rng.choice(names, rng.integers(4), replace=False).tolist()
            students = students.with_columns(
                pl.when(pl.col("CNT") != country.code).then(name).alias(name) for name in unasked
            )
        countries = Countries.of(replace(simulation, students=students).dataset(), "math", names)
        tracemalloc.start()
        start = time.process_time()
        countries.tables()
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count} countries, {width} variables: {seconds:.0f} CPU s, {peak / 2**20:.0f} MB")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (link, planted, halves, coverage, scale)}
    for name in sys.argv[1:] or checks:
        checks[name]()
