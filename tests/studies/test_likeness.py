"""Countries compared by their models: against plain refits, and against planted truths."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import QUICK, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon, pdist, squareform
from sklearn.linear_model import LinearRegression
from sklearn.manifold import smacof

import pisalens
from pisalens.analyses.predictors.likeness import fitting, views
from pisalens.analyses.predictors.likeness.comparison import compare_models
from pisalens.analyses.predictors.likeness.layout import lay_out
from pisalens.design.pooling import Replication, pool
from pisalens.design.weights import Weights
from pisalens.engine.sample import Sample
from pisalens.errors import UnsupportedError
from pisalens.language.evaluation import Cases
from pisalens.language.variable import Variable
from pisalens.present.figures.label_places import LINE_HEIGHT, label_places
from pisalens.present.report import Document

SCORE = Variable("score", pvs=("pv1", "pv2", "pv3"))
KIND, SWITCH, HOURS = VARIABLES = [Variable("kind"), Variable("switch"), Variable("hours")]
ONE_FIT = {"models": "lr", "grid": {"lr": {"C": [1]}}, "jobs": 1, **QUICK}


def invented(code, seed, slope=0.3, replicates=6, first_pv_only=False, unasked=(), size=400):
    """A country with a category, a switch and a number, each with gaps."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(4, size, p=rng.dirichlet([9] * 4))
    answers = {
        "kind": kind,
        "switch": rng.random(size) < 0.3 + 0.1 * kind,
        "hours": rng.integers(0, 12, size) + kind,
    }
    score = 0.3 * kind + slope * answers["switch"] + 0.05 * answers["hours"] + rng.normal(size=size)
    frame = pl.DataFrame(
        {
            name: np.where(rng.random(size) < (1 if name in unasked else 0.1), np.nan, values)
            for name, values in answers.items()
        }
        | {pv: 500 + 80 * (score + 0.3 * rng.normal(size=size)) for pv in SCORE.pvs}
    ).fill_nan(None)
    factors = np.vstack([np.ones(size), rng.choice([0.5, 1.5], (replicates, size))])
    replication = Replication(code, 4 / replicates, first_pv_only)
    weights = Weights.of(factors * rng.uniform(1, 3, size))
    return Sample.of(code, Cases(frame, weights, None), replication)


def compared(samples, variables=VARIABLES, **options):
    return compare_models(lambda: samples, SCORE, variables, seed=1, **options)


def distances(comparison):
    return {(pair.first, pair.second): pair.distance.distance for pair in comparison.pairs}


class Plain:
    """The method as its description reads, with rows of students and scikit-learn."""

    def __init__(self, samples, names):
        self.samples, self.names = samples, names
        each = [self.rows(own, own.weights[0], 0) for own in samples]
        self.x = np.vstack([x for x, _, _ in each])
        self.w = np.concatenate([w for _, _, w in each]) / len(samples)
        self.y = np.concatenate(
            [np.mean([self.rows(s, s.weights[0], pv)[1] for pv in range(3)], 0) for s in samples]
        )
        self.pooled = self.solve(self.x, self.y, self.w)
        self.reference = np.vstack([self.answers_alone(own) for own in samples])

    def columns(self, sample):
        for name in self.names:
            values = sample.frame[name].to_numpy()
            levels = {"kind": [1, 2, 3], "switch": [1]}.get(name)
            answers = values[:, None] == levels if levels else np.nan_to_num(values[:, None])
            yield answers.astype(float), np.isnan(values)

    def rows(self, sample, weight, pv):
        x = np.column_stack([part for both in self.columns(sample) for part in both])
        w, y = weight / weight.sum(), sample.values(SCORE)[pv]
        return x - w @ x, (y - w @ y) / np.sqrt(w @ (y - w @ y) ** 2), w

    def answers_alone(self, sample):
        parts = []
        for answers, gap in self.columns(sample):
            mean = np.average(answers[~gap], axis=0, weights=sample.weights[0][~gap])
            parts += [(answers - mean) * ~gap[:, None], np.zeros(len(gap))]
        return np.column_stack(parts)

    def solve(self, x, y, w):
        return LinearRegression(fit_intercept=False).fit(x, y, w).coef_

    def draws(self, sample):
        def one(weight, pv):
            x, y, w = self.rows(sample, weight, pv)
            both = np.vstack([x, self.x]), np.r_[y, self.y], np.r_[w, 0.1 * self.w]
            return 1.1 * self.solve(*both) - 0.1 * self.pooled

        return np.array([[one(weight, pv) for weight in sample.weights] for pv in range(3)])

    def predictions(self, sample):
        """The reference students' predicted scores, and the variance of each."""
        return pool(np.moveaxis(self.draws(sample) @ self.reference.T, -1, 0), sample.replication)


@pytest.fixture(scope="module")
def three():
    """Countries whose replication differs. The last did not ask about hours."""
    return [
        invented("A", 1),
        invented("B", 2, slope=1.5, replicates=9, first_pv_only=True),
        invented("C", 3, slope=-0.8, replicates=4, unasked=["hours"]),
    ]


@pytest.mark.parametrize("batch", [fitting.BATCH_BYTES, 1500])
def test_distances_and_noise_equal_plain_refits(three, batch, monkeypatch):
    monkeypatch.setattr(fitting, "BATCH_BYTES", batch)
    plain = Plain(three, ["kind", "switch"])
    predicted = {own.country: plain.predictions(own) for own in three}
    with_c = [pair for pair in compared(three).pairs if pair.second == "C"]
    assert [pair.variables for pair in with_c] == [2, 2]
    for pair in with_c:
        (one, one_variance), (other, other_variance) = predicted[pair.first], predicted["C"]
        expected = plain.w @ (one - other) ** 2, plain.w @ (one_variance + other_variance)
        found = pair.distance.distance**2, pair.distance.noise**2
        assert found == pytest.approx(expected, rel=1e-4)
        assert pair.distance.net_distance**2 == pytest.approx(found[0] - found[1])


def test_differences_and_transfer_equal_plain_refits(three):
    one, other = two = three[:2]
    plain, found = Plain(two, ["kind", "switch", "hours"]), compared(two)
    first, second = (pool(plain.draws(own)[..., 4], own.replication) for own in two)
    top = found.pairs[0].differences[0]
    assert found.variables[found.contrasts.questions[top.answer]] == SWITCH and top.is_clear
    assert (top.first, top.second, top.se**2) == pytest.approx(
        (first[0], second[0], first[1] + second[1]), rel=1e-4
    )

    predicted = plain.answers_alone(one) @ plain.draws(other)[:, 0].mean(axis=0)

    def r2(weight, pv):
        _, y, w = plain.rows(one, weight, pv)
        return 1 - w @ (y - predicted + w @ predicted) ** 2

    draws = np.array([[r2(weight, pv) for weight in one.weights] for pv in range(3)])
    transfer = found.transfers["A", "B"].r2
    assert (transfer.estimate, transfer.se**2) == pytest.approx(pool(draws, one.replication), 1e-4)


def test_a_variable_that_one_country_lacks_still_counts_for_the_others(three):
    asked = [*three[:2], invented("C", 3, slope=-0.8)]
    assert distances(compared(three))["A", "B"] == pytest.approx(
        distances(compared(asked))["A", "B"], rel=0.03
    )
    assert [pair.variables for pair in compared(three).pairs] == [3, 2, 2]


@given(st.permutations(range(4)), st.floats(0.1, 10), st.floats(-100, 100))
def test_distances_ignore_codes_units_and_the_order_of_countries(three, order, scale, shift):
    def recoded(own, times):
        frame = own.frame.with_columns(
            pl.col("kind").replace(dict(enumerate(order))),
            pl.col("hours") * scale + shift,
            pl.col(SCORE.pvs) * scale**times + shift * times,
        )
        return own.altered(frame, own.weights * scale**times)

    two = three[:2]
    changed = compared([recoded(own, times) for times, own in enumerate(two[::-1])])
    assert distances(changed)["B", "A"] == pytest.approx(distances(compared(two))["A", "B"], 1e-4)


def test_who_gives_no_answer_is_no_part_of_the_distance():
    one, other = invented("A", 1, size=4000), invented("B", 1, size=4000)
    # The same students and spread of scores, but in one country the silent score low.
    silent = pl.col("switch").is_null()
    one, other = (
        own.altered(own.frame.with_columns(pl.col(SCORE.pvs) + silent * points))
        for own, points in ((one, -100), (other, 100))
    )
    assert distances(compared([one, other]))["A", "B"] < 0.03


def test_a_predictor_with_plausible_values_is_paired_with_the_score_by_number(three):
    twin = Variable("twin", pvs=("t1", "t2", "t3"))
    copies = {new: pl.col(old) for new, old in zip(twin.pvs, SCORE.pvs, strict=True)}
    samples = [own.altered(own.frame.with_columns(**copies)) for own in three[:2]]
    assert compared(samples, [KIND, twin]).transfers["A", "A"].r2.estimate > 0.99


def test_unweighted_results_ignore_the_full_weight(three):
    equal = [own.altered(weights=own.weights / own.weights[0]) for own in three]
    assert distances(compared(three, weighted=False)) == pytest.approx(distances(compared(equal)))


def test_what_cannot_be_compared_is_noted(three):
    sparse = invented("D", 4, unasked=["switch", "kind"])
    places = [
        own.altered(own.frame.with_columns(place=pl.format("{}{}", n, pl.row_index() % 30)))
        for n, own in enumerate([*three, sparse])
    ]
    found = compared(places, [*VARIABLES, Variable("place")])
    assert (found.countries, found.variables) == (["A", "B", "C"], VARIABLES)
    assert "not compared on place" in found.notes[0] and found.notes[1].endswith(": D.")
    with pytest.raises(UnsupportedError, match="too few variables in common"):
        compared([three[2], sparse])


def test_a_flat_map_is_recovered_and_a_poor_one_says_so():
    rng = np.random.default_rng(1)
    flat, round_ = (squareform(pdist(rng.normal(size=(25, axes)))) for axes in (2, 12))
    exact, poor = lay_out(flat), lay_out(round_)
    np.testing.assert_allclose(pdist(exact.points), squareform(flat), atol=1e-4)
    assert poor.correlation == pytest.approx(
        np.corrcoef(pdist(poor.points), squareform(round_))[0, 1]
    )
    assert poor.correlation < 0.85 < exact.correlation
    theirs, _ = smacof(round_, n_init=4, random_state=0)
    stress = [np.square(pdist(p) - squareform(round_)).sum() for p in (poor.points, theirs)]
    assert stress[0] <= 1.01 * stress[1]
    assert not lay_out(np.zeros((3, 3))).points.any()


def test_names_on_a_crowded_map_do_not_meet():
    points = np.random.default_rng(1).normal(300, 70, (60, 2))
    places = label_places(points, ["ABC"] * 60, (600, 600))
    assert pdist(places / [17, LINE_HEIGHT], "chebyshev").min() > 0.9


def said(study, focus=None):
    atlas = Document.of(study, focus).atlas
    return " ".join(text for each in views.FIGURES.values() for text in each.findings(study, atlas))


def test_planted_neighbours_and_differences_are_found_and_said(small, data):
    study = pisalens.predictors(data, **ONE_FIT)
    truth = {country.code: country for country in small.truth}
    for code, other, is_apart in study.distances.select("country", "other", "told_apart").rows():
        assert is_apart == (truth[code].group != truth[other].group)
    for code, other in study.neighbours.filter(rank=1).select("country", "neighbour").rows():
        assert truth[code].group == truth[other].group
    for row in study.differences.filter("clear", rank=1).iter_rows(named=True):
        assert row["variable"] in {*truth[row["country"]].effects, *truth[row["other"]].effects}
    assert "12 of the 15 pairs" in said(study) and "Alandria and Doresia" in said(study)
    assert "Alandria is most like Doresia." in said(study, "XAA")
    assert "It cannot be told apart from Doresia." in said(study, "XAA")


def test_the_distances_serve_either_outcome(data):
    own = {"countries": "XAA,XAB,XAD", "models": "lr", "jobs": 1, **QUICK}
    of_score = pisalens.predictors(data, outcome="score", **own)
    assert of_score.distances.equals(pisalens.predictors(data, **own).distances)
    assert "Alandria and Doresia" in said(of_score)


def test_one_outlier_does_not_make_a_group_of_the_rest():
    simulation = simulated(12, 900, groups=2)
    kept = [country.code for country in simulation.truth if country.group == 1] + ["XAB"]
    text = said(pisalens.predictors(simulation.dataset(), countries=kept, **ONE_FIT))
    assert "parts Belovia from the other 6" in text and "reliably groups" not in text


def test_alike_countries_get_no_neighbours_in_the_findings_whatever_their_samples():
    simulation = simulated(8, 2400, groups=1)
    # The two largest samples have the least noise, and so lie closest.
    kept = pl.col("CNT").is_in(["XAA", "XAB"]) | (pl.col("CNTSTUID") % 5 == 0)
    unequal = replace(simulation, students=simulation.students.filter(kept))
    study = pisalens.predictors(unequal.dataset(), **ONE_FIT)
    assert study.neighbours.filter(country="XAA", rank=1)["neighbour"].item() == "XAB"
    assert not study.groups["supported"].any()
    for focus in (None, "XAA"):
        assert "No two countries can be told apart" in said(study, focus)
        assert not any(
            word in said(study, focus) for word in ("nearest", "most like", "most alike")
        )


def test_two_countries_have_a_distance_but_no_map(data, tmp_path):
    study = pisalens.predictors(data, countries="XAA,XAB", **ONE_FIT)
    assert (study.country_map, study.profile_tree, study.transfer.height) == (None, None, 4)
    assert "Alandria and Belovia clearly differ." in said(study)
    pisalens.save(study, tmp_path)
    assert {"transfer", "differences"} <= {path.stem for path in tmp_path.glob("figures/*")}


def test_profiles_keep_what_a_country_asked_and_need_a_model_that_predicts(small):
    books, is_last = "ST013Q01TA", pl.col("CNT") == "XAF"
    students = small.students.with_columns(
        pl.when(pl.col("CNT") != "XAB").then(books),
        pl.when(is_last).then(pl.col("^PV.*MATH$").shuffle(2)).otherwise("^PV.*MATH$"),
    )
    data = replace(small, students=students).dataset()
    study = pisalens.predictors(data, distance="js", **ONE_FIT)
    shares = study.profiles.pivot("country", index="variable", values="share")
    assert shares.columns[1:] == study.divergence["country"].to_list() == [*data.countries[:5]]
    assert shares.filter(variable=books)["XAA"].item() > 0.3
    assert any(note.endswith("better than chance: XAF.") for note in study.notes)
    for other in ("XAB", "XAC"):
        expected = jensenshannon(*shares.select("XAA", other).drop_nulls().to_numpy().T, base=2)
        assert study.divergence[other][0] == pytest.approx(expected)
    assert "no comparison of Fenora with other countries: its answers do not" in said(study, "XAF")


@pytest.fixture(scope="module")
def checks():
    """The benchmark, whose checks run here on a smaller scale."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        return import_module("likeness")


@pytest.fixture(scope="module")
def of_2003(checks, world):
    return checks.Countries.of(world, "math", checks.PISA_2003, replicates=8)


def test_one_common_model_shows_no_link_with_wealth_but_a_planted_difference_does(checks, of_2003):
    common = checks.CommonModel(of_2003)
    assert sum(checks.link_p_value(common.tables(seed)) < 0.05 for seed in range(3)) <= 1
    planted = common.tables(0, poorer := common.poorer_half())
    assert checks.link_p_value(planted) < 0.01 and checks.neighbours_alike(planted, poorer) > 0.8


def test_two_halves_of_the_schools_agree(checks, of_2003):
    correlation, kept = np.mean([checks.half_agreement(of_2003, seed) for seed in range(2)], axis=0)
    assert correlation > 0.5 and kept > 0.3


def test_noise_tests_and_intervals_are_calibrated(checks):
    found = checks.calibration(20, 1500, ["ST013Q01TA", "ST059Q03TA", "ST012Q06NA"])
    assert found["covered"] > 0.88 and found["alike at p < 0.05"] < 0.12
    assert found["alike, squared distance over noise"] == pytest.approx(1, abs=0.2)
    assert found["own R2"] == pytest.approx(found["R2 in a new sample"], abs=0.003)
