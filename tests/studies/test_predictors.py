from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import QUICK, partition, planted_groups, simulated
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import pisalens
from pisalens import InputError
from pisalens.analyses.predictors.profiles import jensen_shannon, kullback_leibler
from pisalens.analyses.predictors.settings import PROTOCOLS
from pisalens.analyses.predictors.splits import make_splits


def accuracy(study):
    return study.performance.filter(
        pl.col("country") != "Average", variables="all", metric="accuracy"
    )


def top(study, count):
    means = study.importance.group_by("country", "variable").agg(pl.col("estimate").mean())
    return {
        code: set(part.top_k(count, by="estimate")["variable"])
        for (code,), part in means.group_by("country")
    }


@pytest.fixture(scope="module")
def on_turkey(turkey):
    return pisalens.predictors(turkey)


def test_turkish_accuracy_and_leading_variables(on_turkey):
    assert accuracy(on_turkey)["estimate"].is_between(0.68, 0.73).all()
    assert on_turkey.sample["variables"].item() == 40
    assert top(on_turkey, 2)["TUR"] == {"ST059Q03TA", "ST013Q01TA"}
    assert on_turkey.importance["moved_with"].is_null().all()
    assert any("no trees" in note for note in on_turkey.notes)


def test_two_seeds_share_their_top_ten(turkey, on_turkey):
    assert len(top(on_turkey, 10)["TUR"] & top(pisalens.predictors(turkey, seed=2), 10)["TUR"]) >= 8


def test_the_papers_protocol_on_turkey(turkey):
    study = pisalens.predictors(turkey, protocol="paper", models="lr")
    assert study.sample.select("students", "variables").row(0) == (6858, 43)
    assert study.column_importance.height == 134
    assert accuracy(study)["estimate"].item() == pytest.approx(0.710, abs=0.01)
    summed = (
        study.column_importance.group_by("variable")
        .agg(pl.col("estimate").sum())
        .join(study.importance, on="variable")
    )
    np.testing.assert_allclose(summed["estimate"], summed["estimate_right"], atol=1e-6)
    assert study.chosen_settings["times"].sum() == 25


def test_derived_variables_move_with_their_sources(turkey):
    study = pisalens.predictors(turkey, models="lr", derived=True)
    for table in (study.importance, study.refit_importance):
        assert table["moved_with"].str.contains("FISCED").sum() == 1
        assert "FISCED" not in table["variable"]
    assert any("moved together" in note for note in study.notes)


def test_timss_with_chosen_variables(real):
    study = pisalens.predictors(
        real / "timss2019-tur",
        variables="sex,BSBG04,BSBG03,BSBG07,BSBGHER,BSBGSCM",
        threshold="intermediate",
    )
    assert (accuracy(study)["ci_low"] > 0.65).all()
    assert "BSBGSCM" in top(study, 2)["TUR"]


def test_planted_variables_groups_and_directions_are_found():
    simulation = simulated(9, 2400)
    planted = {name for country in simulation.truth for name in country.effects}
    study = pisalens.predictors(
        simulation.dataset(),
        variables=[*sorted(planted), "AGE", "ESCS", "sector"],
        models="lr,rf",
        folds=3,
        top=4,
    )
    assert top(study, 3) == {country.code: set(country.effects) for country in simulation.truth}
    assert partition(study.groups.filter("supported"), "group") == planted_groups(simulation)
    assert study.tree_comparison.filter(measure="bakers_gamma")["p_value"].item() < 0.05
    assert study.what_if.filter(country="XAA", model="lr", variable="ST013Q01TA")[
        "percent_above"
    ].is_sorted()
    assert study.top_against_all.filter(metric="accuracy")["estimate"].abs().max() < 0.03
    assert study.profiles.group_by("country").agg(pl.col("share").sum())[
        "share"
    ].to_list() == pytest.approx([1] * 9)


def test_alike_countries_form_no_supported_group():
    study = pisalens.predictors(simulated(12, 1500, groups=1).dataset(), models="lr", **QUICK)
    assert not study.groups["supported"].any()


def test_school_clustering_alone_predicts_nothing():
    unrelated = simulated(
        16, 900, effects={}, escs_slope=0, private_bonus=0, school_sd=70, mean=489
    )
    study = pisalens.predictors(unrelated.dataset(), variables="ST059*,ST013Q01TA,sector", folds=3)
    assert accuracy(study).select(pl.lit(0.5).is_between("ci_low", "ci_high").mean()).item() >= 0.85
    assert (study.importance["ci_low"] > 0).mean() <= 0.05


def test_a_rare_class_still_gives_sound_results():
    simulation = simulated(1, 6000, mean=330)
    study = pisalens.predictors(
        simulation.dataset(), variables="ST013Q01TA,ST059*,ST012*", folds=3, svm_students=2000
    )
    assert 2 < study.sample["percent_above"].item() < 4
    assert (accuracy(study)["ci_low"] > 0.65).all()
    assert study.performance.filter(variables="all", metric="recall")["estimate"].min() > 0.55
    assert top(study, 3)["XAA"] == set(simulation.truth[0].effects)


def test_what_a_country_lacks_is_reported(small):
    unasked = pl.when(pl.col("CNT") != "XAB").then(pl.col("ST011Q01TA"))
    hopeless = pl.col("^PV.*MATH$") - pl.when(pl.col("CNT") == "XAC").then(300).otherwise(0)
    data = replace(small, students=small.students.with_columns(unasked, hopeless)).dataset()
    for protocol in PROTOCOLS:
        study = pisalens.predictors(data, protocol=protocol, models="lr", groups=2, **QUICK)
        assert study.sample["country"].to_list() == ["XAA", "XAB", "XAD", "XAE", "XAF"]
        with_it = study.profiles.filter(variable="ST011Q01TA")["country"].to_list()
        assert with_it == ([] if protocol == "paper" else ["XAA", "XAD", "XAE", "XAF"])
        assert any(
            note.startswith("XAC is left out") and "above the threshold" in note
            for note in study.notes
        )
        assert any(note.startswith("In XAB, ST011Q01TA was not asked") for note in study.notes)
        assert study.groups["group"].n_unique() == 2


@pytest.mark.parametrize(
    ("threshold", "cut"), [("level2", 407.47), ("Level 3", 480.18), (500, 500), (None, 487)]
)
def test_thresholds(small, data, threshold, cut):
    study = pisalens.predictors(
        data, countries="XAA", domain="read", threshold=threshold, models="lr", **QUICK
    )
    own = small.students.filter(CNT="XAA")
    share = np.average(
        (own.select("^PV.*READ$").to_numpy() >= cut).mean(axis=1), weights=own["W_FSTUWT"]
    )
    assert study.sample["percent_above"].item() == pytest.approx(100 * share)


def test_ones_own_classifiers_grid_and_themes(data):
    study = pisalens.predictors(
        data, countries="XAA", threshold="median", jobs=1, **QUICK,
        models={"bayes": GaussianNB(), "tree": DecisionTreeClassifier(), "lr": "lr"},
        grid={"tree": {"max_depth": [2, 3]}, "lr": {"C": [0.5]}},
        themes={"Planted": "ST013Q01TA,ST059Q03TA", "Idle": ["ST125Q01NA", "ST011Q01TA"]},
    )  # fmt: skip
    assert study.sample["percent_above"].item() == pytest.approx(50, abs=0.3)
    assert study.chosen_settings.filter(model="lr")["setting"].item() == "C=0.5"
    assert study.themes.filter(pl.col("ci_low") > 0.02)["theme"].to_list() == ["Planted"] * 3


def test_a_giveaway_is_a_predictor_only_by_its_full_name(data):
    with pytest.raises(InputError, match="give the outcome away"):
        pisalens.predictors(data, variables="ESCS,PV*SCIE")
    study = pisalens.predictors(data, countries="XAA", variables="ESCS,PV1SCIE", models="lr")
    assert any("PV1SCIE comes from the test" in note for note in study.notes)


def test_no_school_is_on_both_sides_of_a_split():
    rng = np.random.default_rng(1)
    schools, labels = np.repeat(np.arange(43), 20), rng.random((3, 860)) < 0.3
    splits = make_splits(labels, schools, PROTOCOLS["survey"], rng)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(860))
    for split in splits:
        assert not set(schools[split.train]) & set(schools[split.test])
        assert len(set(zip(schools[split.train], split.inner, strict=True))) == len(
            set(schools[split.train])
        )
    for split in make_splits(labels, schools, PROTOCOLS["paper"], rng):
        assert labels[split.tuning_pv, np.concatenate([split.train, split.test])].mean() == 0.5
        assert len(split.test) / len(split.train) == pytest.approx(1 / 9, abs=0.01)


def test_distances_match_scipy():
    shares = np.array([[0.5, 0.5, 0], [0.2, 0.3, 0.5]])
    assert jensen_shannon(*shares) == pytest.approx(jensenshannon(*shares, base=2))
    assert kullback_leibler(*shares[::-1]) == pytest.approx(
        entropy(shares[1] + 1e-6, shares[0] + 1e-6)
    )
