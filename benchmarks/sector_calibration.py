"""Checks the sectors' adjusted gaps and their changes in segregation on simulated samples.

    python benchmarks/sector_calibration.py [REPORTS] [gaps|segregation ...]

Each report holds 40 samples of one population, which pose as countries. The first population gets
four times as many reports. The default of 25 takes about five minutes on one core, since only the
rows in question are computed. The tests run a small version, and show that `sectors` gives them.
"""

import sys
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from string import ascii_uppercase

import numpy as np
import polars as pl
from scipy.special import expit, ndtr, ndtri

import pisalens
from pisalens.analyses.sectors.adjustment import adjust
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, Compared
from pisalens.analyses.sectors.segregation import BETWEEN, isolation_term, segregation
from pisalens.analyses.sectors.tables import numbers
from pisalens.analyses.sectors.views.phrases import count_clear
from pisalens.analyses.study import table
from pisalens.design.pooling import Replication
from pisalens.design.replicates import fay_factor, jackknife_factors, unit_factors
from pisalens.present.page.findings import findings
from pisalens.present.report import Document

COUNTRIES, REPLICATES = 40, 80
CODES = ["X" + "".join(pair) for pair in product(ascii_uppercase[:10], repeat=2)]
CYCLES = {2015: "06MS", 2018: "07MS"}


@dataclass(frozen=True)
class Population:
    """Schools differ in their mean background, and the richer ones are more often private."""

    schools: int = 120
    sampled: int = 25
    """Students in each school."""
    between: float = 0.55
    """The SD of the schools' mean background. That of all students is 1."""
    odds: tuple[float, float, float] = (-2.2, 2.5, 1.5)
    """The log odds of being private: a constant, a slope and a curve in the school's mean."""
    effect: float = 0
    """Score points that a private school adds."""
    peers: float = 0
    """Score points for each unit of the school's true mean background, with a curve on top."""
    mean: float = 480
    jackknife: bool = False

    def chance_of_private(self, level):
        constant, slope, bend = self.odds
        return expit(constant + slope * level + bend * level.clip(min=0) ** 2)

    def students(self, rng):
        """Draw each student's school, sector, background and ability."""
        level = self.between * rng.normal(size=self.schools)
        private = rng.random(self.schools) < self.chance_of_private(level)
        school = np.arange(self.schools).repeat(self.sampled)
        own = level[school] + np.sqrt(1 - self.between**2) * rng.normal(size=len(school))
        of_school = (
            self.effect * private
            + self.peers * (level + 0.6 * level.clip(min=0) ** 2)
            + np.where(private, 30, 22) * rng.normal(size=self.schools)
        )
        curved = 25 * own + 12 * own**2 + 20 * (own - 1).clip(min=0)
        ability = self.mean + curved + of_school[school] + 70 * rng.normal(size=len(school))
        return school, private[school], own, ability

    def sample(self, rng):
        """Draw the students, and their full and replicate weights."""
        school, private, background, ability = self.students(rng)
        weight = 50 * rng.lognormal(0, 0.3, self.schools)[school]
        weight *= rng.lognormal(0, 0.05, len(school))
        scores = ability + 25 * rng.normal(size=(2, len(school)))
        students = Compared({"math": scores}, background[None], 1.0 + private, 1.0 + school)
        return students, (paired(self.schools, self.jackknife)[school] * weight[:, None]).T

    def replication(self, sample):
        return Replication(sample, 1.0 if self.jackknife else fay_factor(REPLICATES))

    def isolation(self):
        """Work out the bottom quarter's true isolation, and its part between the sectors."""
        levels = self.between * ndtri((np.arange(100_000) + 0.5) / 100_000)
        shares = ndtr((ndtri(0.25) - levels) / np.sqrt(1 - self.between**2))
        private = self.chance_of_private(levels)
        between = np.mean((shares - 0.25) * private) ** 2 / private.mean() / (1 - private.mean())
        return float(shares.var() / (0.25 * 0.75)), float(between / (0.25 * 0.75))


@cache
def paired(schools, jackknife):
    """Give each school's factor in the full weight, and in replicates that are built on pairs."""
    zone, half = np.divmod(np.arange(schools), 2)
    if jackknife:
        factors = jackknife_factors(zone + 1, half, REPLICATES, both_halves=False)
    else:
        factors = unit_factors(zone, REPLICATES)
    return np.column_stack([np.ones(schools), factors.T])


def samples(populations, seed, year=2018):
    """Sample each population as a country of one cycle."""
    rng = np.random.default_rng([seed, year])
    return ((code, *own.sample(rng)) for own, code in zip(populations, CODES, strict=False))


def frame(populations, seed, year=2018):
    """Lay the same samples out as a student file."""
    frames = [
        pl.DataFrame(
            {
                "CNT": [code] * len(students.sector),
                "CNTSCHID": students.schools.astype(int),
                "CNTSTUID": np.arange(1, len(students.sector) + 1),
                "SC013Q01TA": students.sector.astype(int),
                "ESCS": students.background[0],
                "W_FSTUWT": weights[0],
                **{f"W_FSTURWT{r}": own for r, own in enumerate(weights[1:], 1)},
                **{f"PV{n}MATH": own for n, own in enumerate(students.score, 1)},
            }
        )
        for code, students, weights in samples(populations, seed, year)
    ]
    return pl.concat(frames).with_columns(CYC=pl.lit(CYCLES[year]), SIMULATED=1)


def as_table(rows):
    return table([{"term": row.term, **numbers(row, is_tested=True)} for row in rows])


def sectors(*cycles, **options):
    """Run the study. Two plausible values keep it cheap."""
    return pisalens.sectors(*cycles, pvs="math=PV*MATH", jobs=1, **options)


def said(study, focus=None):
    report = Document.of(study, focus)
    return findings(report.chapters[0], report.atlas)


NULLS = {
    "strong, curved selection": Population(),
    "very strong selection": Population(odds=(-3, 5, 3)),
    "few private schools": Population(odds=(-3.6, 2.5, 1.5)),
    "a jackknife": Population(jackknife=True),
    "curved effect of schoolmates": Population(peers=50),
    "that, and very strong selection": Population(peers=50, odds=(-3, 5, 3)),
}
PLANTED = Population(odds=(-1, 0.7, 0), effect=25)


def gaps_of(population, seed, countries=COUNTRIES):
    """Give one report's adjusted gaps whose truth is the planted effect, and if it claims any."""
    # Where schoolmates matter, like students in private schools do score higher.
    wanted = [LIKE_SCHOOLS] if population.peers else [LIKE_STUDENTS, LIKE_SCHOOLS]
    rows = as_table(
        gap.row(code, gap.about["gap"], population.replication(code))
        for code, students, weights in samples([population] * countries, seed)
        for gap in adjust(students, weights, "overlap").gaps
        if gap.about["gap"] in wanted
    )
    reported = rows.drop_nulls("estimate").partition_by("term")
    return rows, any(any(count_clear(own)) for own in reported)


def summary(rows, truth):
    return rows.group_by("term", maintain_order=True).agg(
        reported=pl.col("estimate").is_not_null().mean(),
        bias=(pl.col("estimate") - truth).mean(),
        covered=((pl.col("ci_low") <= truth) & (truth <= pl.col("ci_high"))).mean(),
        above_zero=(pl.col("ci_low") > 0).mean(),
    )


def gaps(reports):
    for number, (name, population) in enumerate({**NULLS, "planted 25 points": PLANTED}.items()):
        seeds = range(1000 * number, 1000 * number + (reports if number else 4 * reports))
        rows, claims = zip(*(gaps_of(population, seed) for seed in seeds), strict=True)
        print(f"{name}: {sum(claims)} of {len(seeds)} reports claim a gap")
        print(summary(pl.concat(rows, how="vertical_relaxed"), population.effect), flush=True)


EARLIER = Population(schools=150, sampled=28, between=0.45, odds=(-1.5, 1.5, 0))
CHANGES = {
    "a planted rise": (EARLIER, replace(EARLIER, between=0.6)),
    "12, then 40 students a school": (replace(EARLIER, sampled=12), replace(EARLIER, sampled=40)),
}


def isolation_rows(population, seed, year, countries):
    found = {}
    for code, students, weights in samples([population] * countries, seed, year):
        replication = population.replication((year, code))
        for measure in segregation(students, weights, replication):
            row = measure.row(code, measure.about["term"], replication)
            found[row.key] = row
    return found


def changes_of(earlier, later, seed, countries=COUNTRIES):
    """Give one report's changes, and its later cycle's levels."""
    before = isolation_rows(earlier, seed, 2015, countries)
    after = isolation_rows(later, seed, 2018, countries)
    changes = (row.minus(before[key], row.term) for key, row in after.items())
    return as_table(changes), as_table(after.values())


def isolation(reports):
    for name, (earlier, later) in CHANGES.items():
        found = [changes_of(earlier, later, seed) for seed in range(max(reports // 2, 1))]
        changes, levels = (
            pl.concat(own, how="vertical_relaxed") for own in zip(*found, strict=True)
        )
        terms = (isolation_term("bottom"), isolation_term("bottom", BETWEEN))
        for term, before, after in zip(terms, earlier.isolation(), later.isolation(), strict=True):
            print(f"{name}: the {term} goes from {before:.4f} to {after:.4f}")
            change = summary(changes.filter(term=term), after - before)
            level = summary(levels.filter(term=term), after)
            print(
                pl.concat([change, level]).with_columns(term=pl.Series(["change", "level"])),
                flush=True,
            )


if __name__ == "__main__":
    arguments = sys.argv[1:]
    count = int(arguments.pop(0)) if arguments and arguments[0].isdigit() else 25
    with pl.Config(fmt_str_lengths=70, float_precision=4, tbl_width_chars=140):
        for check in arguments or ["gaps", "segregation"]:
            {"gaps": gaps, "segregation": isolation}[check](count)
