"""Two-level models, against WeMix, lme4, Stata, brute force and a planted truth."""

import json
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import MATH, numbers
from scipy import optimize, stats

import pisalens as pisa
from pisalens import InputError
from pisalens.analyses.multilevel import fitting, likelihood
from pisalens.errors import UnsupportedError

ORACLES = Path(__file__).parents[1] / "oracles"
EMPTY = "math ~ (1 | school)"
CONTEXT = "ESCS + school_mean(ESCS) + sex"
CASES = {
    "intercept": (f"{CONTEXT} + (1 | school)", "oecd"),
    "slope": (f"{CONTEXT} + (1 + ESCS | school)", "oecd"),
    "school_weights": ("ESCS + sex + (1 | school)", "1,BASE"),
    "given_weights": ("ESCS + sex + (1 | school)", "AGE - 14,BASE"),
    "unweighted": ("ESCS + sex + (1 | school)", "1,1"),
    "cross_level": ("ESCS * school_mean(ESCS) + sex + (ESCS | school)", "1,1"),
    "uncorrelated": ("ESCS + sex + (1 + ESCS + sex || school)", "1,1"),
    "two_slopes": ("ESCS + sex + (1 + ESCS + sex | school)", "1,1"),
}


def terms(result):
    return {row.term: row.pooled for row in result.rows}


def flags(result):
    return {row.term: row.flags for row in result.rows}


def invented(seed, schools=30, size=12, between=1.0, slopes=0.0):
    """Simulated students whose outcome is y."""
    rng = np.random.default_rng(seed)
    school = np.repeat(np.arange(schools), rng.integers(1, 2 * size, schools))
    x = rng.normal(size=len(school))
    y = rng.normal(0, between, schools)[school] + rng.normal(1, slopes, schools)[school] * x
    weight = rng.uniform(1, 4, schools)[school] * rng.uniform(1, 2, len(school))
    columns = {"CNTSCHID": school + 1, "W_FSTUWT": weight, "x": x, "y": y + rng.normal(size=len(x))}
    return pl.DataFrame({"CNT": "XAA", "PV1MATH": 500 + 40 * columns["y"], **columns})


@pytest.fixture(scope="module")
def one(small):
    return small.students.filter(CNT="XAA")


@pytest.fixture(scope="module", params=["simulated", "real"])
def asked(request):
    """The students that R was given, and its answers."""
    columns = ["CNT", "CNTSCHID", "W_FSTUWT", "PV1READ", "ESCS", "AGE", "ST004D01T"]
    if request.param == "real":
        frame = request.getfixturevalue("turkey").to_polars(columns)
    else:
        frame = pl.read_csv(ORACLES / "simulated-pisa-2018.csv", columns=columns)
    frame = frame.with_columns(BASE=pl.col("W_FSTUWT").mean().over("CNTSCHID")).drop_nulls()
    answers = json.loads((ORACLES / f"multilevel-{request.param}.json").read_text())
    return pisa.load(frame, cycle=2018), answers


@pytest.mark.parametrize("case", CASES)
def test_matches_wemix_and_lme4(case, asked):
    (data, answers), (formula, weights) = asked, CASES[case]
    found = pisa.multilevel(data, f"PV1READ ~ {formula}", level_weights=weights, se="sandwich")
    expected, (estimates, errors) = answers[case], numbers(found).T
    count = len(expected["coefficients"])
    np.testing.assert_allclose(estimates[:count], expected["coefficients"], rtol=1e-5)
    np.testing.assert_allclose(estimates[count:-3], expected["components"], rtol=2e-5, atol=0.01)
    if "se" in expected:
        np.testing.assert_allclose(errors[:count], expected["se"], rtol=1e-5)


def test_a_jackknife_that_drops_schools_matches_wemix():
    expected = json.loads((ORACLES / "multilevel-simulated.json").read_text())["jackknife"]
    found = pisa.multilevel(ORACLES / "simulated-timss-2019.csv", "BSMMAT01 ~ (1 | school)")
    np.testing.assert_allclose(numbers(found).T, [expected["estimate"], expected["se"]], rtol=1e-5)


@pytest.mark.parametrize(
    ("random", "escs", "variances"),
    [
        ("(1 | school)", (25.568, 2.1175), [1413.81, 5264.80]),
        ("(1 + ESCS || school)", (28.016, 2.5631), [1354.71, 370.33, 4967.36]),
        ("(0 + ESCS | SCHOOLID) + (1 | SCHOOLID)", (28.016, 2.5631), [1354.71, 370.33, 4967.36]),
    ],
)
def test_matches_statas_results_in_the_vignette_of_wemix(real, random, escs, variances):
    formula = f"PV1MATH ~ ST29Q03 + SC14Q02 + ST04Q01 + ESCS + {random}"
    options = {"level_weights": "PWT1,W_FSCHWT", "se": "sandwich"}
    found = terms(pisa.multilevel(real / "pisa2012-usa", formula, **options))
    assert found["ESCS"] == pytest.approx(escs, rel=3e-5)
    own = [value for term, (value, _) in found.items() if term.startswith("var(")]
    assert own == pytest.approx(variances, abs=0.0051)


def test_turkey_under_all_plausible_values_and_replicates(turkey):
    empty = numbers(pisa.multilevel(turkey, "read ~ (1 | school)"))
    np.testing.assert_allclose(empty[1:3], [[4275.76, 272.27], [3365.16, 103.11]], atol=0.005)
    np.testing.assert_allclose(empty[3], [55.958, 1.737], atol=0.0005)
    full = numbers(pisa.multilevel(turkey, f"read ~ {CONTEXT} + (1 | school)"))
    expected = [[4.5163, 0.9957], [58.6066, 5.5517], [-9.8294, 2.1141]]
    np.testing.assert_allclose(full[1:4], expected, atol=0.00005)
    np.testing.assert_allclose(full[4:6, 0], [2227.74, 3329.92], atol=0.005)
    (row,) = (row for row in pisa.equity(turkey, "read").rows if row.term == "between_schools")
    assert (row.pooled, row.schools) == (pytest.approx((55.739, 1.768), abs=0.0005), 180)


def deviance(frame, coefficients, between, within):
    """With the OECD's weights, school by school and from the full covariance matrix."""
    total = 0
    for school in frame.partition_by("CNTSCHID"):
        x, y, weight = school["x", "y", "W_FSTUWT"].to_numpy().T
        z, root = np.column_stack([np.ones(len(x)), x]), np.sqrt(weight / weight.mean())
        left, z = root * (y - z @ coefficients), root[:, None] * z
        covariance = within * np.eye(len(x)) + z @ between @ z.T
        own = np.linalg.slogdet(covariance)[1] + left @ np.linalg.solve(covariance, left)
        total += weight.sum() * own
    return total / frame["W_FSTUWT"].sum()


@pytest.mark.parametrize("seed", range(6))
def test_a_general_optimiser_finds_no_better_fit(seed):
    frame = invented(seed, 8, 6, between=(0, 0.2, 3)[seed % 3], slopes=seed % 2)
    found = numbers(pisa.multilevel(frame, "y ~ x + (x | school)", se="sandwich"))[:, 0]
    ours = deviance(frame, found[:2], found[[[2, 4], [4, 3]]], found[5])

    def of(p):
        root = np.array([[p[2], 0], [p[3], p[4]]])
        return deviance(frame, p[:2], root @ root.T, np.exp(p[5]))

    theirs = optimize.minimize(of, [0, 1, 1, 0, 1, 0], method="L-BFGS-B").fun
    assert theirs - 1e-3 < ours < theirs + 1e-8


@pytest.mark.parametrize("between", [0, 0.1, 0.2, 0.3, 1, 30])
@pytest.mark.parametrize("random", ["1", "x"])
def test_every_replicate_converges_whatever_the_icc(between, random):
    found = pisa.multilevel(invented(3, 40, 20, between), f"y ~ x + ({random} | school)")
    assert np.isfinite(terms(found)["var(residual)"]).all()


def test_the_sandwich_of_the_variances_is_each_schools_influence():
    frame, formula = invented(1, 12, slopes=0.7), "y ~ x + (x | school)"
    found = numbers(pisa.multilevel(frame, formula, se="sandwich"))
    nudges = {
        f"R{n}": pl.col("W_FSTUWT") * (1 + 0.001 * (pl.col("CNTSCHID") == n)) for n in range(1, 13)
    }
    refitted = pisa.multilevel(frame.with_columns(**nudges), formula, replicates="R*", factor=1)
    expected = numbers(refitted)[:, 1] / 0.001 * np.sqrt(12 / 11)
    np.testing.assert_allclose(found[2:, 1], expected[2:], rtol=0.002)


def test_plausible_values_are_paired_and_pooled(one):
    data = pisa.load(one)
    formula = "{} ~ {} + (1 | school)"
    found = numbers(pisa.multilevel(data, formula.format("math", "read")))
    each = [formula.format(name, name.replace("MATH", "READ")) for name in MATH]
    values, errors = np.array([numbers(pisa.multilevel(data, own)) for own in each]).T
    np.testing.assert_allclose(found[:, 0], values.mean(axis=1), rtol=1e-7)
    variance = (errors**2).mean(axis=1) + 1.1 * values.var(axis=1, ddof=1)
    np.testing.assert_allclose(found[:, 1], np.sqrt(variance), rtol=1e-6)


def test_what_is_explained_compares_with_the_empty_model_of_the_same_students(one):
    empty = terms(pisa.multilevel(one, "PV1MATH ~ (1 | school)", where="ESCS IS NOT NULL"))
    found = terms(pisa.multilevel(one, "PV1MATH ~ ESCS + (1 | school)"))
    sloped = terms(pisa.multilevel(one, "PV1MATH ~ ESCS + (ESCS | school)"))
    for level in ("school", "residual"):
        expected = 100 * (1 - found[f"var({level})"][0] / empty[f"var({level})"][0])
        assert found[f"explained({level})"][0] == pytest.approx(expected)
        assert sloped[f"explained({level})"] == pytest.approx(found[f"explained({level})"])


def test_the_icc_with_slopes_is_that_of_the_average_student():
    frame = invented(2, slopes=0.7).with_columns(pl.col("x") + 15)
    centred = terms(pisa.multilevel(frame, "y ~ center(x) + (center(x) | school)"))
    between, within = (centred[f"var({level})"][0] for level in ("school", "residual"))
    assert centred["icc"][0] == pytest.approx(100 * between / (between + within))
    assert terms(pisa.multilevel(frame, "y ~ x + (x | school)"))["icc"] == pytest.approx(
        centred["icc"]
    )


def test_units_and_batches_change_nothing(monkeypatch):
    frame, formula = invented(2, slopes=0.7), "y ~ x + (x | school)"
    expected = numbers(pisa.multilevel(frame, formula))
    moved = frame.with_columns(pl.col("y") + 1e6, pl.col("x") * 1e5, pl.col("W_FSTUWT") * 1e-3)
    monkeypatch.setattr(fitting, "SUMS_AT_ONCE", 9000)
    found = numbers(pisa.multilevel(moved, formula))
    found[0, 0] -= 1e6
    units = np.array([1, 1e5, 1, 1e10, 1e5, 1, 1, 1, 1])
    np.testing.assert_allclose(found * units[:, None], expected, rtol=1e-6)


def test_school_weights_come_from_the_school_file(turkey):
    found = pisa.multilevel(turkey, "PV1READ ~ (1 | school)", level_weights="school")
    named = pisa.multilevel(turkey, "PV1READ ~ (1 | school)", level_weights="1,W_SCHGRNRABWT")
    assert found.table.equals(named.table)


def test_given_weights_are_replicated_as_the_oecds_are(one):
    weight = pl.col("W_FSTUWT")
    own = one.with_columns(
        W1=weight / weight.mean().over("CNTSCHID"), W2=weight.sum().over("CNTSCHID")
    )
    given = pisa.multilevel(own, EMPTY, level_weights=["W1", "W2"])
    np.testing.assert_allclose(numbers(given), numbers(pisa.multilevel(one, EMPTY)), rtol=1e-7)


def test_groups_gaps_and_trends(one):
    formula = "math ~ Z + (1 | school)"
    data = pisa.load(one).define(Z="z(ESCS)")
    girls, boys = (pisa.multilevel(data, formula, where=f"sex = '{s}'") for s in ("Female", "Male"))
    by_sex = pisa.multilevel(data, formula, by="sex")
    np.testing.assert_allclose(numbers(by_sex), np.vstack([numbers(girls), numbers(boys)]))
    gap = pisa.gap(data, formula, statistic="multilevel", by="sex")
    np.testing.assert_allclose(numbers(gap), numbers(girls - boys))

    earlier = one.with_columns(pl.col(MATH) - 20, CYC=pl.lit("06MS"))
    trend = terms(pisa.trend(earlier, one, of=EMPTY, statistic="multilevel"))
    # The link error falls on the level of the scores, and on no variance.
    for term, change, link in (("Intercept", 20, 2.33), ("icc", 0, 0), ("var(school)", 0, 0)):
        se = np.hypot(np.sqrt(2) * trend[f"2018: {term}"][1], link)
        assert trend[f"2018 - 2015: {term}"] == pytest.approx((change, se), abs=1e-6)


@pytest.mark.parametrize("se", ["replicates", "sandwich"])
def test_a_variance_at_zero_is_named_and_claims_no_certainty(se):
    flat = invented(1).with_columns(pl.col("y") - pl.col("y").mean().over("CNTSCHID"))
    both = pl.concat([flat, invented(2).with_columns(CNT=pl.lit("XAB"))])
    table = pisa.multilevel(both, "y ~ (1 | school)", se=se).table
    zero, _, average = table.filter(term="icc").iter_rows(named=True)
    assert (zero["estimate"], zero["se"]) == (0, None) and "variance at zero" in zero["flag"]
    assert "without XAA" in average["flag"]
    assert table.filter(term="Intercept")["se"].is_not_null().all()


def test_the_icc_has_fishers_interval(one):
    row = pisa.multilevel(one, "ESCS ~ (1 | school)").table.row(-1, named=True)
    size, icc = row["students"] / row["schools"], row["estimate"]

    def fisher(percent):
        return np.log((100 + (size - 1) * percent) / (100 - percent)) / 2

    se = row["se"] * (fisher(icc + 1e-4) - fisher(icc - 1e-4)) / 2e-4
    expected = stats.t.interval(0.95, row["schools"] - 1, fisher(icc), se)
    assert (fisher(row["ci_low"]), fisher(row["ci_high"])) == pytest.approx(expected)
    inclusion = pisa.equity(one).table.filter(term="social_inclusion")["ci_low", "ci_high"].row(0)
    assert inclusion == pytest.approx((100 - row["ci_high"], 100 - row["ci_low"]))


def test_a_perfect_correlation_is_named():
    data = ORACLES / "simulated-pisa-2018.csv"
    found = flags(
        pisa.multilevel(data, f"PV1READ ~ {CASES['cross_level'][0]}", level_weights="1,1")
    )
    assert "the schools' effects correlate perfectly" in found["cov(Intercept, ESCS)"]
    assert not any("correlate" in flag for flag in found["ESCS"])


@pytest.mark.parametrize(
    ("formula", "where", "reason"),
    [
        ("school_mean(y) ~ x + (1 | school)", None, "the outcome does not vary within schools"),
        ("y ~ school_mean(x) + (school_mean(x) | school)", None, "a term with a random slope"),
        ("y ~ I(2 * y) + (1 | school)", None, "the terms determine the outcome"),
        ("y ~ I(y - school_mean(y)) + (1 | school)", None, "the fit does not converge"),
        ("y ~ x + (1 | school)", "CNTSCHID = 2", "fewer than 2 schools"),
    ],
)
def test_a_model_without_a_fit_says_why(formula, where, reason):
    table = pisa.multilevel(invented(1), formula, where=where).table
    assert table["estimate"].is_null().all() and table["flag"].str.starts_with(reason).all()


def test_a_replicate_without_a_fit_leaves_no_standard_error(monkeypatch):
    maximise = likelihood.maximise

    def failing_last(sums, free, start, usable):
        return maximise(sums, free, start, usable & (np.arange(len(usable)) != 5))

    monkeypatch.setattr(fitting, "maximise", failing_last)
    table = pisa.multilevel(invented(1), "y ~ x + (1 | school)").table
    assert table["estimate"].is_not_null().all() and table["se"].is_null().all()
    assert table["flag"].str.contains("no fit in some replicates").all()


def test_a_term_that_a_jackknife_empties_spoils_no_other():
    formula = "math ~ BSBGHER + I(IDSCHOOL = 7) + I(2 * BSBGHER) + (1 | school)"
    found = pisa.multilevel(ORACLES / "simulated-timss-2019.csv", formula)
    unsound = [row.term for row in found.rows if not row.is_sound]
    assert unsound == ["BSBGHER", "I(IDSCHOOL=7)", "I(2 * BSBGHER)"]
    assert flags(found)["BSBGHER"][0].endswith("it cannot be told from I(2 * BSBGHER)")
    assert "undefined in some replicates" in flags(found)[unsound[1]]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("math ~ ESCS", {}, r"Add \+ \(1 \| school\)"),
        ("math ~ ESCS | school", {}, "in brackets"),
        ("math + (1 | school)", {}, "is not a formula"),
        ("math ~ (ESCS | school)", {}, r"Add \+ ESCS outside"),
        ("math ~ ESCS + (0 + ESCS | school)", {}, "needs the intercept"),
        ("math ~ (1 | CNT/school)", {}, "has two levels"),
        ("math ~ (1 | school) + (1 | CNT)", {}, "has two levels"),
        ("math ~ poly(ESCS, 6) + (poly(ESCS, 6) | school)", {}, "the limit is 5"),
        ("math > 400 ~ (1 | school)", {}, r"Write I\(math > 400\)"),
        (EMPTY, {"level_weights": "W_FSTUWT"}, "must be oecd, school, or two"),
        (EMPTY, {"level_weights": "1,W_FSTUWT"}, "differs within schools"),
        (EMPTY, {"level_weights": "ESCS,1"}, "negative"),
        (EMPTY, {"level_weights": "school"}, "lack the school weight W_SCHGRNRABWT"),
        (EMPTY, {"school": "none"}, "needs the school of each student"),
    ],
)
def test_bad_input_is_refused(one, formula, options, message):
    with pytest.raises(InputError, match=message):
        pisa.multilevel(one, formula, **options)


def test_spellings_of_the_random_part(one):
    data = pisa.load(one)
    found = pisa.multilevel(data, "PV1MATH ~ (C(sex)|CNTSCHID) + C(sex) + (AGE > 16 | ESCS > 1)")
    assert "cov(Intercept, sex[Male])" in terms(found) and len(found.rows) == 10
    assert pisa.multilevel(data, "PV1MATH ~ sex + (1|school) - 1").rows[0].term == "sex[Female]"


def test_teachers_have_schools_but_adults_do_not(real):
    teachers = pisa.multilevel(real / "talis2013", "TJOBSATS ~ (1 | school)").table
    assert "teachers" in teachers.columns and teachers["se"].is_not_null().all()
    with pytest.raises(UnsupportedError, match="adults, who are in no schools"):
        pisa.multilevel(real / "piaac2012", "lit ~ (1 | school)")


@pytest.mark.parametrize(
    ("column", "codes"), [("ISCEDL", [1, 2, 3]), ("ISCEDL", [*"abc"]), ("ISCEDP", [100, 244, 354])]
)
def test_equity_takes_the_schools_of_the_modal_level(one, column, codes):
    # Two levels are modal. The third has four schools, and one student in another.
    place = pl.col("CNTSCHID").rank("dense")
    level = pl.when((place <= 4) | (pl.int_range(pl.len()) == 500)).then(0).otherwise(1 + place % 2)
    frame = one.with_columns(level.replace_strict(range(3), codes).alias(column), PLACE=place)
    found = pisa.equity(frame)
    of_scores = terms(pisa.multilevel(frame, EMPTY, where="PLACE > 4"))["icc"]
    share, se = terms(pisa.multilevel(frame, "ESCS ~ (1 | school)", where="PLACE > 4"))["icc"]
    assert terms(found)["between_schools"] == pytest.approx(of_scores)
    assert terms(found)["social_inclusion"] == pytest.approx((100 - share, se))
    assert "the schools of the modal ISCED level" in found.notes[-1]
    outside = flags(pisa.equity(frame, where="PLACE <= 4"))
    assert "no students in schools of the modal ISCED level" in outside["between_schools"]


def test_equity_says_so_where_it_takes_all_schools(one):
    expected = pytest.approx(terms(pisa.multilevel(one, EMPTY))["icc"])
    lacking, blank = (
        pisa.equity(one),
        pisa.equity(one.with_columns(ISCEDL=pl.lit(None, pl.Float64))),
    )
    assert terms(lacking)["between_schools"] == expected == terms(blank)["between_schools"]
    assert "cover all schools" in lacking.notes[-1]
    assert flags(blank)["between_schools"] == ("all schools, as the ISCED level is unknown",)


def test_the_figure_of_variances_shows_the_table(one):
    found = pisa.multilevel(one, f"PV1MATH ~ {CONTEXT} + (1 | school)")
    empty = terms(pisa.multilevel(one, "PV1MATH ~ (1 | school)", where="ESCS IS NOT NULL"))
    bars = json.loads(pisa.plot(found, "variance").layer[0].data["values"])
    own = [
        each[f"var({level})"][0]
        for each in (empty, terms(found))
        for level in ("school", "residual")
    ]
    assert [bar["end"] for bar in bars] == pytest.approx(np.multiply(own, [1, -1, 1, -1]), rel=1e-5)


def test_intervals_cover_under_informative_sampling():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/multilevel_calibration.py")
    coverage, scenarios = benchmark["coverage"], benchmark["SCENARIOS"]
    weighted = coverage(scenarios["fay"], 50)["covered"]
    assert weighted.mean() >= 90 and weighted.min() >= 84
    assert coverage(scenarios["no-weights"], 10).filter(term="Intercept")["covered"].item() < 50


def test_the_remedy_for_a_condition_gives_the_model_of_its_probability(one):
    with pytest.raises(InputError, match=r"Write I\(PV1MATH > 480\) for"):
        pisa.multilevel(one, "PV1MATH > 480 ~ (1 | school)")
    coded = one.with_columns(HIGH=(pl.col("PV1MATH") > 480).cast(float))
    found = pisa.multilevel(one, "I(PV1MATH > 480) ~ (1 | school)")
    expected = pisa.multilevel(coded, "HIGH ~ (1 | school)")
    np.testing.assert_allclose(numbers(found), numbers(expected))


def test_those_who_lack_a_variable_or_a_level_weight_are_counted(one):
    first = pl.col("CNTSCHID") == pl.col("CNTSCHID").min()
    own = one.with_columns(
        W2=pl.when(~first).then(1.0), X=pl.when(pl.col("AGE") > 15.5).then("AGE")
    )
    notes = " ".join(pisa.multilevel(own, "math ~ X + (1 | school)", level_weights="1,W2").notes)
    lost = own.filter(first | pl.col("X").is_null()).height
    assert f"leave out {lost} of {own.height:,} students" in notes
    assert f"{own.filter(first).height} without W2" in notes


def test_compared_models_have_an_axis_for_each_term(one):
    names = ["Intercept", "Variance between schools", "Variance within schools"]

    def panels(result, figure):
        return [each["title"]["text"] for each in pisa.plot(result, figure).to_dict()["concat"]]

    earlier = one.with_columns(CYC=pl.lit("06MS"))
    trend = pisa.trend(earlier, one, of=EMPTY, statistic="multilevel")
    assert panels(trend, "estimates")[:3] == names
    assert panels(trend, "cycles") == panels(trend, "estimates")
    gap = panels(pisa.gap(one, EMPTY, statistic="multilevel", by="sex"), "estimates")
    assert len(gap) == 4 and gap[0] == "Intercept: Female minus Male"
