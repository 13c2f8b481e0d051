"""Checks that the intervals of `decompose` cover a planted truth, on simulated samples.

    python benchmarks/decomposition_calibration.py [SAMPLES]

Each sample has 60 schools of 15 students. Schools with high scores are drawn more often, which the
weights undo. Across cycles, the later scale is off by a new draw of the link error each time.
"""

import sys

import numpy as np
import polars as pl

import pisalens

SCHOOLS, SIZE, LINK_ERROR = 60, 15, 6.0
FORMULA = "math ~ STATUS + TRACK"
SLOPE, TRACK_EFFECTS, UNEXPLAINED = 30.0, np.array([0.0, 20.0, 50.0]), 12.0
STATUS_AHEAD = 0.4
TRACK_SHARES = np.array([[0.5, 0.3, 0.2], [0.3, 0.3, 0.4]])
"""On the side that is behind, and on the side that is ahead."""
PARTS = {
    "explained: STATUS": SLOPE * STATUS_AHEAD,
    "explained: TRACK": float((TRACK_SHARES[1] - TRACK_SHARES[0]) @ TRACK_EFFECTS),
}
TRUTH = {
    "gap": sum(PARTS.values()) + UNEXPLAINED,
    "explained": sum(PARTS.values()),
    "unexplained": UNEXPLAINED,
    **PARTS,
}


def sample(rng, year, share_ahead, shift=0.0, schools=SCHOOLS):
    """Draw one cycle's students, of whom some share is on the side that is ahead."""
    school = np.repeat(np.arange(schools), SIZE)
    count = len(school)
    # Drawn in proportion to exp(effect / 2), a standard normal effect has a mean of a half.
    effect = rng.normal(0.5, 1, schools)[school]
    is_ahead = rng.random(count) < share_ahead
    status = (
        STATUS_AHEAD * is_ahead + rng.normal(0, 0.5, schools)[school] + rng.normal(0, 0.8, count)
    )
    track = (rng.random((count, 1)) > TRACK_SHARES.cumsum(axis=1)[is_ahead * 1, :2]).sum(axis=1)
    expected = 450 + shift + SLOPE * status + TRACK_EFFECTS[track] + UNEXPLAINED * is_ahead
    ability = expected + 25 * effect + rng.normal(0, 55, count)
    scores = {
        f"PV{number + 1}MATH": ability + rng.normal(0, 20, count)
        for number in range(5 if year < 2015 else 10)
    }
    ids = ("SCHOOLID", "STIDSTD") if year < 2015 else ("CNTSCHID", "CNTSTUID")
    columns = {
        "CNT": "XAA",
        ids[0]: school + 1,
        ids[1]: np.arange(count) + 1,
        "W_FSTUWT": 30 * np.exp(-effect / 2),
        "AHEAD": is_ahead * 1.0,
        "STATUS": status,
        "TRACK": np.array(["a", "b", "c"])[track],
    }
    return pisalens.load(pl.DataFrame(columns | scores), cycle=year)


def between_groups(rng, schools=SCHOOLS):
    return pisalens.decompose(sample(rng, 2018, 0.4, 0, schools), FORMULA, by="AHEAD = 1", jobs=1)


def between_cycles(rng, schools=SCHOOLS):
    earlier = sample(rng, 2012, 0, 0, schools)
    later = sample(rng, 2018, 1, rng.normal(0, LINK_ERROR), schools)
    return pisalens.decompose(later, FORMULA, against=earlier, link_error=LINK_ERROR, jobs=1)


def coverage(analyse, samples):
    """Give each term's share of intervals that hold the truth, and its errors beside the spread."""
    tables = [analyse(np.random.default_rng(seed)).table for seed in range(samples)]
    truth = pl.col("term").replace_strict(TRUTH)
    return (
        pl.concat(tables)
        .with_columns(truth=truth, covers=truth.is_between("ci_low", "ci_high"))
        .group_by("term", maintain_order=True)
        .agg(pl.mean("truth", "estimate", "se", "covers"), spread=pl.std("estimate"))
    )


if __name__ == "__main__":
    for scenario in (between_groups, between_cycles):
        print(scenario.__name__, coverage(scenario, int(sys.argv[1]) if sys.argv[1:] else 500))
