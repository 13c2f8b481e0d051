"""The quick ways to sums, quantiles and fits under many weights, against the plain ones."""

import numpy as np
import polars as pl
import pytest
from helpers import MATH, REPLICATES, numbers
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import pisalens
from pisalens.analyses.multilevel import fitting
from pisalens.analyses.regression.fitting import Basis
from pisalens.analyses.regression.logistic import fit_logistic
from pisalens.analyses.regression.multinomial import fit_multinomial
from pisalens.design import weights as weights_module
from pisalens.design.quantiles import quantiles
from pisalens.design.weighted import variances
from pisalens.design.weights import Weights
from pisalens.engine.sample import ONE_RESPONDENT, ONE_SCHOOL
from pisalens.language.equal_groups import EqualGroups

seeds = st.integers(0, 10**6)


def drawn(rng, students, sets):
    """Weights shaped (7, students), of which some replicates are 0."""
    factors = np.vstack([np.ones(sets), rng.choice([0, 0.5, 1, 1.5, 2], (6, sets))])
    return (factors * rng.uniform(1, 5, sets))[:, rng.integers(sets, size=students)]


@given(seeds, st.sampled_from([3, 20, 2000]), st.sampled_from([0, 0.2, 1]))
def test_sums_are_those_of_the_plain_weights(seed, sets, share):
    rng = np.random.default_rng(seed)
    plain, rows = drawn(rng, 1500, sets), np.flatnonzero(rng.random(1500) < share)
    weights, plain = Weights.sharing(plain).take(rows), plain[:, rows]
    x, y = rng.normal(size=(3, len(rows))), rng.normal(size=(2, len(rows)))
    groups = rng.integers(4, size=len(rows))
    assert weights.are_shared == (sets < 2000)
    for found, expected in (
        (weights.by_student, plain.T),
        (weights.sums(x), x @ plain.T),
        (weights.products(x, y), np.einsum("ai,bi,wi->wab", x, y, plain)),
        (weights.grams(x), np.einsum("ai,bi,wi->wab", x, x, plain)),
        (weights.totals_by(groups, 5), (groups == np.arange(5)[:, None]) @ plain.T),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_pool_of_shared_and_own_weights_is_summed_in_parts():
    rng = np.random.default_rng(1)
    one, other = drawn(rng, 30_000, 50), drawn(rng, 9000, 9000)
    values, plain = rng.normal(size=(1, 39_000)), np.hstack([one * 2, other * 3])
    expected = [np.cov(values[0], aweights=own, ddof=0) for own in plain]
    for first in (Weights.sharing(one), Weights.of(one)):
        pool = Weights.joined([first, Weights.sharing(other)], [2, 3])
        np.testing.assert_allclose(variances(values, pool)[0], expected)


@given(seeds, st.sampled_from([1, 9, 700]), st.sampled_from([8, 1000]), st.booleans())
def test_quantiles_are_those_of_a_running_sum(seed, students, sets, follows_weights):
    rng = np.random.default_rng(seed)
    plain, shares = drawn(rng, students, sets), rng.uniform(0.01, 0.99, rng.integers(1, 3))
    # Values that follow a replicate move its quantiles far from the full weight's.
    values = (rng.normal(size=(2, students)) + follows_weights * plain[1]).round(1)
    found = quantiles(values, Weights.sharing(plain), shares)
    for share, pv, weight in np.ndindex(found.shape):
        if plain[weight].any():
            plainly = {"weights": plain[weight], "method": "inverted_cdf"}
            assert found[share, pv, weight] == np.quantile(values[pv], shares[share], **plainly)
        else:
            assert np.isnan(found[share, pv, weight])


@given(seeds, st.sampled_from([10, 1000]), st.integers(0, 3))
def test_members_of_equal_groups_hold_equal_shares(seed, sets, digits):
    rng = np.random.default_rng(seed)
    weights, values = Weights.sharing(drawn(rng, 200, sets)), rng.normal(size=200).round(digits)
    members = EqualGroups(values, weights, 5).members(values)
    fifths = np.tile(weights.totals / 5, (5, 1))
    np.testing.assert_allclose(members.weights(weights).totals_by(members.groups, 5), fifths)
    np.testing.assert_allclose(members.totals(weights, 5), fifths)


@pytest.mark.parametrize(("students", "categories"), [(60, 2), (2000, 2), (90, 3), (2000, 4)])
def test_every_replicates_fit_is_scikit_learns(students, categories):
    rng = np.random.default_rng(students)
    design = np.vstack([np.ones(students), rng.normal(size=(2, students))])
    outcome = (design[1] + rng.logistic(size=students) + 1).clip(0, categories - 1).round()
    plain = drawn(rng, students, students // 5)
    basis, weights = Basis.of(design, plain[0]), Weights.sharing(plain)
    chosen = (outcome == np.arange(1, categories)[:, None]).astype(float)
    fits = [fit_multinomial(basis, chosen, weights)]
    fits += [fit_logistic(basis, chosen, weights).swapaxes(0, 1)] if categories == 2 else []
    for number, weight in enumerate(plain):
        model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
        model.fit(design[1:].T, outcome, weight)
        expected = np.column_stack([model.intercept_, model.coef_])
        expected = expected if categories == 2 else expected[1:] - expected[0]
        for found in fits:
            np.testing.assert_allclose(found[number], expected, atol=1e-7)


@pytest.fixture(scope="module")
def by_class(small):
    """Two countries whose girls and boys each share their weights in a school, as in PISA."""
    shared = pl.col("W_FSTUWT", *REPLICATES).first().over("CNTSCHID", "ST004D01T")
    return [small.students.filter(pl.col("CNT") < "XAC").with_columns(shared), small.schools]


@pytest.mark.parametrize(
    ("command", "arguments", "options"),
    [
        ("mean", ["math"], {"by": "escs_quarter,sex"}),
        ("percentiles", ["math"], {"by": "sex"}),
        ("equity", ["math"], {"by": "ESCS > 0.5"}),
        ("correlation", ["math", "ESCS"], {"method": "spearman"}),
        ("regress", ["math > 450 ~ ESCS + sex"], {"margins": True}),
        ("regress", ["math ~ ESCS | school"], {}),
        ("reliability", ["ST013Q01TA,ST005Q01TA,ST011Q01TA"], {"pairwise": True}),
        ("sectors", [], {}),
    ],
)
def test_sharing_weights_changes_no_result(by_class, monkeypatch, command, arguments, options):
    def tables():
        return getattr(pisalens, command)(by_class, *arguments, **options).tables.values()

    shared = tables()
    monkeypatch.setattr(weights_module, "WORTH_SHARING", np.inf)
    for one, other in zip(shared, tables(), strict=True):
        assert_frame_equal(one, other, rel_tol=1e-7, abs_tol=1e-7)


def test_the_empty_model_is_that_of_the_general_fit(data, monkeypatch):
    solved, solve = [], fitting.solve_empty
    monkeypatch.setattr(fitting, "solve_empty", lambda *a: solved.append(solve(*a)) or solved[-1])
    quick = numbers(pisalens.equity(data, "math", countries="XAA,XAB"))
    assert solved and all(solved)
    monkeypatch.setattr(fitting, "solve_empty", lambda *_: None)
    general = numbers(pisalens.equity(data, "math", countries="XAA,XAB"))
    np.testing.assert_allclose(quick, general, rtol=1e-7)


def test_one_school_has_no_standard_error(turkey):
    table = pisalens.mean(turkey, "ESCS", by="CNTSCHID").table
    assert table["estimate"].is_finite().all() and table["flag"].str.contains(ONE_SCHOOL).all()
    assert table["se"].is_null().all() and table["p_value"].is_null().all()


def test_one_school_of_a_census_keeps_its_standard_error(extract):
    census = pisalens.load(extract(2018, ["ISL"], weights=(1, 1.2)), cycle=2018)
    assert (pisalens.mean(census, "ESCS", by="CNTSCHID").table["se"] > 0.05).all()


@pytest.fixture(scope="module")
def one_country(small):
    return small.students.filter(CNT="XAA")


def test_one_respondent_has_no_standard_error_in_data_without_schools(one_country):
    students = one_country.drop_nulls("ESCS").with_columns(ROW=pl.row_index())
    table = pisalens.mean(students, "ESCS", by="ROW = 0", school="none").table
    one, others = table.sort("students").iter_rows(named=True)
    assert one["estimate"] == pytest.approx(students["ESCS"][0]) and ONE_RESPONDENT in one["flag"]
    assert one["se"] is None and one["p_value"] is None and others["se"] > 0


def test_one_school_split_among_quarters_has_no_standard_error(one_country):
    where = f"CNTSCHID = {one_country['CNTSCHID'][0]}"
    table = pisalens.mean(one_country, "AGE", by="quantile_group(ST011Q01TA, 4)", where=where).table
    assert table["estimate"].count() > 1 and table["se"].is_null().all()


def test_a_decomposition_against_one_school_has_no_standard_error_like_its_gap(one_country):
    options = {"by": f"CNTSCHID = {one_country['CNTSCHID'][0]}", "where": "ESCS IS NOT NULL"}
    table = pisalens.decompose(one_country, "math ~ ESCS", **options).table
    gap = pisalens.gap(one_country, "math", **options).table
    assert table.filter(term="gap")["estimate"].item() == pytest.approx(gap["estimate"].item())
    for own in (table, gap):
        assert own["se"].is_null().all() and own["flag"].str.starts_with(ONE_SCHOOL).all()


def test_no_item_is_called_reversed_on_the_word_of_one_school(one_country):
    noise = np.random.default_rng(1).normal(size=(3, len(one_country)))
    students = one_country.with_columns(**dict(zip("ABC", noise, strict=True)))
    result = pisalens.reliability(students, "A,B,C", by="CNTSCHID")
    assert "runs against" not in " ".join([*result.notes, *result.table["flag"].drop_nulls()])


@pytest.mark.parametrize("sign", [1, -1])
def test_shares_of_a_value_made_from_quarters_are_the_means_of_its_marks(one_country, sign):
    # Replicates move the cuts across these narrow bands, which makes pairs that no student has.
    data = pisalens.load(one_country).define(pair=f"{sign} * (escs_quarter + 10 * ROUND(5 * ESCS))")
    shares = pisalens.shares(data, "pair", where="ABS(ESCS) < 1.1")
    for code, found in zip(shares.table["term"], numbers(shares), strict=True):
        marks = pisalens.mean(data, f"pair = {code}", where="ABS(ESCS) < 1.1")
        np.testing.assert_allclose(found, 100 * numbers(marks)[0], atol=1e-9)


def test_shares_list_the_groups_that_hold_only_tied_students(one_country):
    table = pisalens.shares(one_country, "2 * quantile_group(ST011Q01TA, 5)").table
    assert table["term"].to_list() == ["2", "4", "6", "8", "10"]
    np.testing.assert_allclose(table["estimate"], 20)


def test_a_sector_of_one_school_has_no_standard_error(small):
    students, schools = (own.filter(CNT="XAA") for own in (small.students, small.schools))
    schools = schools.with_columns(SC013Q01TA=1.0 + (pl.row_index() == 0))
    means = pisalens.sectors([students, schools]).sector_means.filter(variable="math")
    assert means.filter(pl.col("se").is_null())["schools"].to_list() == ["private"]
    own = students.filter(CNTSCHID=schools["CNTSCHID"][0]).drop_nulls("ESCS")
    expected = np.average(own[MATH].to_numpy().mean(axis=1), weights=own["W_FSTUWT"])
    assert means.filter(schools="private")["estimate"].item() == pytest.approx(expected)


@pytest.mark.parametrize("pairwise", [False, True])
def test_reliability_says_who_is_left_out(extract, pairwise):
    row = pl.row_index()
    answers = {
        name: pl.when(row >= lacking).then(pl.col("ESCS") + pl.col("AGE") * lacking)
        for name, lacking in (("A", 30), ("B", 12), ("C", 0))
    }
    data = pisalens.load(extract(2018, ["TUR"]).with_columns(**answers), cycle=2018)
    notes = " ".join(pisalens.reliability(data, "A,B,C", pairwise=pairwise).notes)
    assert f"leave out {12 if pairwise else 30} of 300 students" in notes
    assert ("fewer than 2 of the items" if pairwise else "30 without A and 12 without B") in notes
