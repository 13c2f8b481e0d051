from dataclasses import replace

import networkx
import numpy as np
import polars as pl
import pytest
from helpers import MATH, partition, planted_groups, relabelled, sets, simulated
from sector_calibration import said

import pisalens
from pisalens.analyses.network.clusters import ClusterNumbers
from pisalens.analyses.network.description import describe_cells
from pisalens.analyses.network.resampling import in_turn
from pisalens.analyses.network.settings import NetworkSettings
from pisalens.analyses.network.students import read_students
from pisalens.analyses.network.support import most_typical, support
from pisalens.design.pooling import resample

FEW = {"resamples": 10, "trials": 10, "resample_trials": 2}


@pytest.mark.parametrize(
    ("weighting", "jsd", "links", "length", "modules", "others"),
    [
        (
            "equal",
            [0.1996, 0.3784, 0.4327],
            1407,
            5.9831,
            sets(
                "ESP HKG MAC",
                "BRA IDN MEX PRT THA TUN TUR URY",
                "GRC ISL ITA LUX LVA NOR USA",
                "HUN POL RUS SVK YUG",
            ),
            18,
        ),
        (
            "population",
            [0.2112, 0.3811, 0.4337],
            1448,
            6.0942,
            sets("ESP HKG MAC PRT", "BRA IDN MEX THA TUN TUR", "URY"),
            30,
        ),
    ],
)
def test_the_world_of_2003(world, weighting, jsd, links, length, modules, others):
    study = pisalens.network(world, weighting=weighting, **{**FEW, "resamples": 2})
    assert study.grid_jsd.filter(pl.col("quantiles").is_in([2, 9, 16]))[
        "jsd"
    ].to_list() == pytest.approx(jsd, abs=5e-5)
    assert study.networks.select("links", "code_length").row(0) == pytest.approx(
        (links, length), abs=5e-5
    )
    (rest,) = partition(study.clusters.filter(schools="all"), "cluster") - modules
    assert len(rest) == others
    modules = study.modules.filter(pl.col("countries").str.contains("HKG"), schools="all")
    assert modules["excess"].item() == "less privileged, high scores"


def test_resamples_spread_as_the_true_standard_error(turkey):
    (students,), _ = read_students(turkey, NetworkSettings(), None)
    for seed in range(5):
        rng = np.random.default_rng(seed)
        scores, weights = (
            students.scores[in_turn(10, 100, rng)],
            students.weights.by_student.T[1 + in_turn(80, 100, rng)],
        )
        full, replicated = np.average(scores, 1, students.weight), np.average(scores, 1, weights)
        means = resample(full, replicated, students.replication, 80, rng.choice([-1, 1], 100))
        assert means.std(ddof=1) == pytest.approx(2.26, rel=0.15)


def test_support_worked_by_hand():
    reference = np.array([1, 1, 1, 2, 2, -1])
    others = np.array(
        [
            [7, 7, 7, 8, 8, 8],  # Distances 0 and 1/3.
            [1, 1, 2, 2, 2, -1],  # 1/3 and 1/3; the third node strays.
            [1, 2, 3, 3, 3, 1],  # 2/3, matching the second node's module; and 1/3.
            [1, 1, 1, 1, 1, 1],  # 1/2, which is not below tau; and 2/3.
        ]
    )
    modules, nodes = support(reference, others, tau=0.5)
    assert modules.tolist() == [2 / 4, 3 / 4]
    np.testing.assert_array_equal(nodes, [3 / 4, 1, 2 / 4, 1, 1, np.nan])
    assert support(reference, others, tau=0.8)[0].tolist() == [1, 1]


def test_the_typical_partition_lies_between_the_others():
    assert most_typical(np.array([[1, 1, 2, 2, 2, 2], [1, 1, 1, 1, 2, 2], [5, 5, 5, 3, 3, 3]])) == 2


def test_links_against_a_plain_computation(small, data):
    frame = small.students.filter(pl.col("ESCS") < 90).with_columns(
        w=pl.col("W_FSTUWT") / pl.col("W_FSTUWT").sum().over("CNT")
    )

    def band(name):
        cuts = np.quantile(frame[name], [1 / 3, 2 / 3], weights=frame["w"], method="inverted_cdf")
        return (frame[name].to_numpy()[:, None] > cuts).sum(axis=1)

    country = frame["CNT"].rle_id().to_numpy()
    shares = np.mean(
        [
            np.bincount(9 * country + 3 * band("ESCS") + band(pv), frame["w"], 54).reshape(6, 9)
            for pv in MATH
        ],
        axis=0,
    )
    excess = shares - shares.mean(axis=0)
    np.testing.assert_allclose(
        pisalens.network(data, quantiles=3, **FEW).links.filter(schools="all")["weight"],
        excess[excess > 0],
    )


@pytest.mark.parametrize("protocol", ["survey", "paper"])
def test_planted_clusters_are_recovered(protocol):
    simulation = simulated(9, 1500, cognitive=protocol == "paper")
    study = pisalens.network(simulation.dataset(), protocol=protocol, **FEW)
    everyone = study.clusters.filter(schools="all")
    assert partition(everyone, "cluster") == planted_groups(simulation)
    assert (
        min(everyone["support"].min(), study.modules.filter(schools="all")["support"].min()) > 0.9
    )
    assert study.clusters.filter(schools="public")["cluster"].equals(everyone["cluster"])
    assert study.sensitivity.height == 9
    assert study.sensitivity["agreement"].median() == 1


def test_ties_and_missing_parts_are_reported(small):
    students = small.students.with_columns(
        pl.when(pl.col("CNT") != "XAF").then(pl.col("ST013Q01TA"))
    )
    schools = small.schools.with_columns(
        pl.when(pl.col("CNT") > "XAC").then(pl.col("SC013Q01TA")).otherwise(1)
    )
    study = pisalens.network(
        replace(small, students=students, schools=schools).dataset(), background="ST013Q01TA", **FEW
    )
    notes = " ".join(study.notes)
    assert "Left out, with too few students with both math and ST013Q01TA: XAF" in notes
    assert "ties in ST013Q01TA leave 6 of its 9 quantiles" in notes
    assert "no network of private schools" in notes


def test_cycles_share_a_grid_and_export_their_networks(small, tmp_path):
    codes = ["JPN", "BRA", "HKG", "SWE", "PER", "MAC"]
    later = relabelled(simulated(6, 900, seed=2), codes)[0].with_columns(CYC=pl.lit("08MS"))
    study = pisalens.network(later, relabelled(small, codes)[0], quantiles="auto", **FEW)
    assert "These findings are about PISA 2022" in " ".join(said(study))
    assert study.networks["cycle"].to_list() == ["PISA 2018", "PISA 2022"]
    assert study.networks["quantiles"].n_unique() == 1
    assert (
        study.clusters.group_by("country").agg(pl.col("cluster").n_unique())["cluster"].max() == 1
    )
    pisalens.save(study, tmp_path)
    assert (tmp_path / "figures/cycles.svg").exists()
    links = study.links.filter(cycle="PISA 2022")
    for read, suffix in ((networkx.read_pajek, "net"), (networkx.read_graphml, "graphml")):
        graph = read(tmp_path / f"networks/PISA2022-math-all.{suffix}")
        assert (graph.size(), graph.size("weight")) == pytest.approx(
            (links.height, links["weight"].sum())
        )


def test_clusters_keep_their_numbers_and_get_words():
    numbers = ClusterNumbers()
    assert numbers.assign(np.array([1, 1, 2, 2, 2]), "abcde") == [2, 1]
    assert numbers.assign(np.array([1, 1, 2, 3, 3, 3]), "deabxy") == [1, 2, 3]
    upper_left, right_side = np.zeros((2, 9, 9))
    upper_left[:3, 6:], right_side[6:] = 1, 1
    assert describe_cells([upper_left, right_side], np.ones((9, 9)), None) == [
        "less privileged, high scores",
        "privileged, all scores",
    ]
    two_valued = np.outer([1, 0, 0, 0, 1, 0, 0, 0, 0], np.ones(9))
    top_value = two_valued * np.outer(np.arange(9) == 4, np.arange(9) > 5)
    assert describe_cells([top_value], two_valued, "X") == ["high X, high scores"]
