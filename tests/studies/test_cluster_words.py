"""What is said of the network's clusters is true of their members, and survives other choices."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import partition, simulated
from hypothesis import given
from hypothesis import strategies as st
from sector_calibration import said

import pisalens
from pisalens.analyses.network.description import CountryMeans, Means, describe_members
from pisalens.analyses.network.sensitivity import shift
from pisalens.analyses.network.views.places import places

WORLDS = {"pisa2003-world": ("math", "ESCS"), "icils2023-world": ("cil", "S_HISEI")}
QUICK = {"trials": 20}
CLAIM = r"(?:(above|below|near) average)? ?\(?(?:(-?[\d.]+)(?: to (-?[\d.]+))?)?\)?"


@pytest.fixture(scope="module")
def worlds(real, world):
    data = {"pisa2003-world": world, "icils2023-world": pisalens.load(real / "icils2023-world")}
    return {name: (own, pisalens.network(own, resamples=10, **QUICK)) for name, own in data.items()}


def check_claim(text, means, average, near):
    side, low, high = re.fullmatch(CLAIM, text).groups()
    assert side or low
    if side:
        distances = np.array(means) - average
        holds = {"above": distances > 0, "below": distances < 0, "near": abs(distances) < near}
        assert holds[side].all()
    if low:
        digits = len(low.partition(".")[2])
        ends = [round(min(means), digits), round(max(means), digits)]
        assert [float(low), float(high or low)] == ends


@pytest.mark.parametrize("name", WORLDS)
def test_every_description_is_true_of_its_members_means(worlds, name):
    (data, study), (score, background) = worlds[name], WORLDS[name]
    sectors = ["sector"] if data.has("sector") else []
    columns = data.variable(score).columns
    students = (
        data.read([score, background, *sectors, data.layout.weight])
        .select(
            *sectors,
            country=pl.nth(0),
            weight=data.layout.weight,
            background=background,
            scores=pl.mean_horizontal(columns),
        )
        .drop_nulls(["background", "scores"])
    )
    for (schools,), clusters in study.clusters.group_by("schools"):
        code = {"public": 1, "private": 2}.get(schools)
        own = students.filter(sector=code) if code else students
        means = (
            own.filter(pl.col("country").is_in(clusters["country"].to_list()))
            .group_by("country")
            .agg(pl.col("background", "scores").dot("weight") / pl.sum("weight"))
        )
        pool = means.filter(pl.col("country").is_in(data.pool))
        for (words,), members in clusters.join(means, on="country").group_by("description"):
            claims = re.fullmatch("background (.+), scores (.+)", words).groups()
            for claim, axis in zip(claims, ("background", "scores"), strict=True):
                check_claim(claim, members[axis], pool[axis].mean(), own[axis].std() / 10)
            np.testing.assert_allclose(members["mean_score"], members["scores"])
    assert study.modules.filter(schools="all")["description"].is_unique().all()


def test_countries_above_the_average_are_not_said_to_score_low(worlds):
    _, study = worlds["pisa2003-world"]
    slovakia = study.clusters.filter(schools="all", country="SVK").row(0, named=True)
    assert slovakia["mean_score"] > study.networks["mean_score"][0]
    assert not re.search("low", slovakia["description"])


def test_a_cluster_that_merges_is_listed_and_not_named(worlds):
    _, study = worlds["pisa2003-world"]
    row = study.sensitivity.filter(weighting="population", quantiles=9).row(0, named=True)
    assert {"SVK", "HUN", "POL", "PRT", "URY"} <= set(row["countries_that_move"].split())
    assert (row["mergers"], row["splits"]) == (2, 1)
    text = " ".join(said(study))
    assert "Hong Kong, Macao and Spain share a pattern" in text
    assert not re.search("Slovakia|Hungary|Poland|Portugal|Uruguay", text)
    assert "Slovakia has no certain place" in said(study, "SVK")[0]
    # Resamples keep Slovakia's cluster, and lose Greece's.
    assert "another sample" not in said(study, "SVK")[0]
    assert "another sample" in said(study, "GRC")[0]
    assert said(study, "SWE")[0].startswith("Sweden shares a pattern of background and scores with")
    assert "Korea, Liechtenstein, the Netherlands, New Zealand" in said(study, "SWE")[0]
    assert "Among private schools alone, France is left out" in said(study, "FRA")[-1]


@pytest.mark.parametrize("name", WORLDS)
def test_the_pages_words_for_a_cluster_are_true_of_each_member(worlds, name):
    _, study = worlds[name]
    allowed = {
        "above average": [{1}],
        "below average": [{-1}],
        "near average": [{0}],
        "average or above": [{0, 1}],
        "average or below": [{-1, 0}],
        "mixed": [{-1, 1}, {-1, 0, 1}],
    }
    for cluster in places(study).partition_by("schools", "cluster"):
        pool = study.networks.filter(schools=cluster["schools"][0])
        claims = re.fullmatch("background (.*), scores (.*)", cluster["words"][0]).groups()
        for variable, claim in zip(("background", "score"), claims, strict=True):
            lead = (cluster[f"mean_{variable}"] - pool[f"mean_{variable}"]) / pool[f"sd_{variable}"]
            assert {(each > 0.05) - (each < -0.05) for each in lead} in allowed[claim]


@pytest.mark.parametrize("name", WORLDS)
def test_countries_named_together_stay_together_in_a_run_with_other_choices(worlds, name):
    data, study = worlds[name]
    names = study.run.country_names
    sentences = [each for each in said(study) if "share a pattern" in each]
    named = [{code for code in names if names[code] in each} for each in sentences]
    assert named
    other = pisalens.network(data, weighting="population", quantiles=7, resamples=2, **QUICK)
    clusters = partition(other.clusters.filter(schools="all"), "cluster")
    homes = [next(cluster for cluster in clusters if group <= cluster) for group in named]
    assert len(set(homes)) == len(named)


@pytest.mark.parametrize(
    ("other", "moves", "mergers", "splits"),
    [
        ([7, 7, 7, 7, 3, 3, 5], "", 0, 0),
        ([1, 1, 1, 1, 1, 1, 3], "ef", 1, 0),
        ([1, 1, 1, 4, 2, 2, 3], "d", 0, 1),
        ([1, 1, 4, 4, 2, 2, 3], "abcd", 0, 1),
        ([1, 1, 1, 2, 2, 2, 3], "d", 0, 0),
        ([1, 1, 1, 1, 1, 1, 1], "efg", 2, 0),
        ([1, 1, 1, 1, 2, 2, -1], "g", 0, 0),
    ],
)
def test_mergers_and_splits_worked_by_hand(other, moves, mergers, splits):
    found = shift(np.array([1, 1, 1, 1, 2, 2, 3]), np.array(other))
    assert "".join(np.array([*"abcdefg"])[found.moves]) == moves
    assert (found.mergers, found.splits) == (mergers, splits)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_countries_that_stay_keep_their_company(pairs):
    one, other = np.array(pairs).T
    forth, back = shift(one, other), shift(other, one)
    assert forth.moves.tolist() == back.moves.tolist()
    assert (forth.mergers, forth.splits) == (back.splits, back.mergers)
    one, other = one[~forth.moves], other[~forth.moves]
    assert ((one[:, None] == one) == (other[:, None] == other)).all()


def test_clusters_that_would_read_the_same_get_their_ranges():
    means = CountryMeans(
        Means(np.array([55.0, 58, 70, 50.3]), 50, 20),
        Means(np.array([510.0, 520, 560, 400]), 500, 100),
    )
    clusters = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], bool)
    assert describe_members([*clusters], means, "HISEI") == [
        "HISEI above average (55.0 to 58.0), scores above average (510 to 520)",
        "HISEI above average (70.0), scores above average (560)",
        "HISEI near average, scores below average",
    ]


def test_a_background_that_is_standardised_within_countries_is_noted():
    data, few = simulated(3, 600).dataset(), {"resamples": 2, "trials": 2}
    for background, is_noted in (("z(ESCS)", True), (None, False)):
        notes = pisalens.network(data, background=background, **few).notes
        assert any("same mean in every country" in note for note in notes) == is_noted
