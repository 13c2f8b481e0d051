"""The studies take expressions, defined variables and plausible values wherever a variable goes."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import MATH, QUICK, numbers, simulated

import pisalens
from pisalens import InputError

READ = [name.replace("MATH", "READ") for name in MATH]
FEW = {"resamples": 4, "trials": 2, "resample_trials": 1, "jobs": 1}
MODEL = {"models": "lr", "folds": 3, "jobs": 1}


def values(frame, **keys):
    return frame.filter(**keys).select("estimate", "se").to_numpy()


def test_sectors_pair_the_backgrounds_plausible_values_with_the_scores(turkey):
    study = pisalens.sectors(turkey, background="read", adjustment="linear")
    gap = pisalens.gap(turkey, "read", by="sector", between="private,public")
    correlation = pisalens.correlation(turkey, "math", "read", method="spearman")
    fit = pisalens.regress(turkey, "math ~ sector + read")
    with_schools = pisalens.regress(turkey, "math ~ sector + read + school_mean(read)")
    checks = [
        (values(study.sector_means, schools="all", variable="read"), pisalens.mean(turkey, "read")),
        (values(study.sector_gaps, variable="read", gap="private - public"), gap),
        (values(study.sector_correlations, schools="all"), correlation),
    ]
    for found, expected in checks:
        np.testing.assert_allclose(found, numbers(expected), rtol=1e-4)
    adjusted = values(
        study.sector_gaps.filter(pl.col("gap").str.starts_with("adjusted")), country="TUR"
    )
    np.testing.assert_allclose(adjusted, [numbers(fit)[1], numbers(with_schools)[1]], rtol=1e-4)
    assert study.sector_gaps.filter(variable="read", gap="private - public")[
        "p_value"
    ].item() == pytest.approx(gap.table["p_value"].item(), rel=1e-4)
    assert study.sector_correlations.columns[-1] == "p_value"
    assert "p_value" not in study.sector_means.columns


@pytest.mark.parametrize("score", ["math", "AGE"])
def test_bands_and_thirds_are_the_mean_over_each_plausible_value_alone(data, score):
    def study(score, background):
        return pisalens.sectors(data, score=score, background=f"{background} / 100")

    whole = study(score, "read")
    alone = [study(m if score == "math" else score, r) for m, r in zip(MATH, READ, strict=True)]
    for name, keys in (("sector_bands", ["background_from"]), ("sector_thirds", ["third"])):
        keys = ["country", "schools", *keys]
        each = pl.concat(part.tables[name] for part in alone).group_by(keys)
        means = each.agg(pl.col("estimate").mean(), pl.len()).filter(len=10)
        both = whole.tables[name].join(means, on=keys)
        assert both.height == whole.tables[name].height == means.height > 8
        np.testing.assert_allclose(both["estimate"], both["estimate_right"])


def test_histograms_within_thirds_hold_each_thirds_share(data):
    study = pisalens.sectors(data, background="read")
    in_thirds = study.third_histograms.group_by("country", "schools", "third").agg(
        pl.col("percent").sum()
    )
    both = in_thirds.join(study.sector_thirds, on=["country", "schools", "third"])
    np.testing.assert_allclose(both["percent"], both["estimate"], atol=1.5)


def test_the_density_pairs_plausible_values(data):
    density = pisalens.sectors(data, score="math", background="math + 0").density
    assert density.filter(pl.col("background") == pl.col("score"))["percent"].sum() > 99.5


@pytest.mark.parametrize(("score", "columns"), [("math", MATH), ("PV1MATH", MATH[:1] * 10)])
def test_links_pair_the_backgrounds_plausible_values_with_the_scores(small, data, score, columns):
    frame = small.students.with_columns(w=pl.col("W_FSTUWT") / pl.col("W_FSTUWT").sum().over("CNT"))

    def band(name):
        cuts = np.quantile(frame[name], [1 / 3, 2 / 3], weights=frame["w"], method="inverted_cdf")
        return (frame[name].to_numpy()[:, None] > cuts).sum(axis=1)

    country = frame["CNT"].rle_id().to_numpy()
    cells = [9 * country + 3 * band(x) + band(y) for x, y in zip(READ, columns, strict=True)]
    shares = np.mean([np.bincount(own, frame["w"], 54).reshape(6, 9) for own in cells], axis=0)
    excess = shares - shares.mean(axis=0)
    links = pisalens.network(data, score=score, background="read", quantiles=3, **FEW).links
    np.testing.assert_allclose(links.filter(schools="all")["weight"], excess[excess > 0])


@pytest.mark.parametrize("protocol", ["survey", "paper"])
def test_a_predictors_plausible_values_are_paired_with_the_scores(small, protocol):
    # Each plausible value of reading is that of maths, and says nothing of any other.
    students = small.students.filter(CNT="XAA")
    scores = np.random.default_rng(1).normal(489, 90, (10, students.height))
    students = students.with_columns(*map(pl.Series, MATH + READ, [*scores, *scores]))
    study = pisalens.predictors(students, variables="read,AGE", protocol=protocol, **MODEL)
    assert study.best_models["estimate"].item() > 0.95
    assert study.importance.filter(variable="read")["estimate"].item() > 0.4
    assert study.what_if.filter(variable="read")["students"].sum() == pytest.approx(900, abs=32)
    assert ("p_value" in study.importance.columns) == (protocol == "survey")


def test_a_score_that_only_some_plausible_values_have_is_refused(data):
    with pytest.raises(InputError, match="only some of a student's plausible values"):
        pisalens.sectors(data, score="CASE WHEN math > 400 THEN math END")


@pytest.mark.parametrize("protocol", ["survey", "paper"])
def test_computed_predictors_give_what_stored_ones_give(small, protocol):
    students = small.students.filter(CNT="XAA").with_columns(
        A=pl.when(pl.col("CNTSTUID") % 7 > 0).then("AGE"), B=pl.col("PV1READ").round()
    )
    columns = students.with_columns(
        TWICE=2 * pl.col("A"), PRODUCT=pl.col("A") * pl.col("B"), FILLED=pl.col("A").fill_null(15)
    )
    for names, texts in (("TWICE,PRODUCT", "MY*,A*B"), ("FILLED,B", "COALESCE(A, 15),B")):
        options = {"protocol": protocol, **MODEL}
        stored = pisalens.predictors(columns, variables=names, **options)
        computed = pisalens.predictors(students, variables=texts, define="MY_A = 2 * A", **options)
        assert computed.sample.equals(stored.sample)
        assert computed.performance.equals(stored.performance)
        loses_students = protocol == "paper" and names == "TWICE,PRODUCT"
        assert (computed.sample["left_out"].item() > 100) == loses_students


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    path = tmp_path_factory.mktemp("three")
    simulated(3, 900).write(path)
    return path


DEFINED = {"BOTH": "(math + read) / 2", "STATUS": "z(ESCS)", "OLDER": "AGE > 15.4"}
STUDY_1 = ["--models", "lr", "--folds", 2, "--threshold", "median"]
STUDY_2 = ["--resamples", 3]


@pytest.mark.parametrize("protocol", ["survey", "paper"])
@pytest.mark.parametrize("command", ["predictors", "network", "sectors", "report"])
def test_definitions_equal_their_expressions_and_repeat(run, three, tmp_path, command, protocol):
    def tables(name, *words):
        code, _, said = run(command, three, *words, "--jobs", 1, "--out", tmp_path / name)
        assert code == 0, said
        return {path.name: pl.read_csv(path) for path in (tmp_path / name / "tables").iterdir()}

    def flags(both, status, older):
        words = ["--protocol", protocol, "--where", older]
        if command in ("predictors", "report"):
            words += [*STUDY_1, "--domain", both, "--variables", f"{status},ST013Q01TA"]
        if command != "predictors":
            words += [*STUDY_2, "--score", both, "--background", status]
        return words

    definitions = [word for pair in DEFINED.items() for word in ("--define", " = ".join(pair))]
    defined = tables("defined", *definitions, *flags(*DEFINED))
    written_out = tables("written", *flags(*DEFINED.values()))
    record = tmp_path / "defined/run.json"
    assert json.loads(record.read_text(encoding="utf-8"))["settings"]["define"] == DEFINED
    assert len(defined) == len(written_out) > 5
    for name, table in defined.items():
        assert table.select(pl.col(pl.Float64)).equals(written_out[name].select(pl.col(pl.Float64)))
    for name, first in (("defined", defined), ("written", written_out)):
        again = tables(f"{name}-again", "--settings", tmp_path / name / "run.json")
        assert again.keys() == first.keys()
        assert all(table.equals(again[name]) for name, table in first.items())


def test_an_unknown_focus_is_refused_before_any_task(run, folder, cache, tmp_path):
    words = ["--variables", QUICK["variables"], "--focus", "Atlantis", "--out", tmp_path]
    code, _, said = run("predictors", folder, *words)
    assert (code, "Atlantis" in said) == (2, True)
    assert not [*cache.glob("tasks/*")]
