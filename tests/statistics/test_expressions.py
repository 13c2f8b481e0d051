"""The one language of `define`, `where`, `by` and every place where a variable goes."""

import sqlite3
from contextlib import closing, suppress

import numpy as np
import polars as pl
import pytest
from helpers import MATH, REPLICATES, numbers
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pisalens
from pisalens import InputError
from pisalens.design.estimate import from_variances

READ = [name.replace("MATH", "READ") for name in MATH]


@pytest.fixture(scope="module")
def one(data):
    return pisalens.load(data, countries="XAA")


@pytest.fixture(scope="module")
def rows(one):
    names = [
        "CNTSCHID",
        "W_FSTUWT",
        *REPLICATES,
        "ESCS",
        "AGE",
        "sex",
        "ST013Q01TA",
        "math",
        "read",
    ]
    return one.to_polars([*names, "ST123Q02NA", "ST123Q03NA"])


def pooled(statistic, rows):
    """Rubin's rules and Fay's replicates, written without pisalens."""
    weights = rows.select("W_FSTUWT", *REPLICATES).to_numpy().T
    draws = np.array([[statistic(pv, weight) for weight in weights] for pv in range(10)])
    sampling = ((draws[:, 1:] - draws[:, :1]) ** 2).sum(axis=1).mean() / 20
    return draws[:, 0].mean(), (sampling + 1.1 * draws[:, 0].var(ddof=1)) ** 0.5


def test_quantile_group_is_escs_quarter(folder, run):
    own = run(
        "mean", folder, "--define", "Q = quantile_group(ESCS, 4)", "--by", "Q", "--format", "csv"
    )
    built_in = run("mean", folder, "--by", "escs_quarter", "--format", "csv")
    assert own[1].splitlines()[1:] == built_in[1].splitlines()[1:]
    assert len(own[1].splitlines()) == 1 + 7 * 4


def test_groups_of_a_score_are_cut_under_each_value_and_replicate(one, rows):
    math, read = rows[MATH].to_numpy().T, rows[READ].to_numpy().T

    def top_fifth(pv, weight):
        order = np.argsort(-math[pv])
        inside = np.diff(np.minimum(np.cumsum(weight[order]), weight.sum() / 5), prepend=0)
        return np.average(read[pv][order], weights=inside)

    table = pisalens.mean(one, "read", by="quantile_group(math, 5)").table
    assert table.row(-1)[1] == "Top fifth"
    assert table.select("estimate", "se").row(-1) == pytest.approx(
        pooled(top_fifth, rows), rel=1e-4
    )


def test_two_cuts_at_once_each_keep_their_shares(one):
    by_age = pisalens.shares(
        one, "quantile_group(AGE, 3)", where="quantile_group(ESCS, 2) IS NULL OR TRUE"
    )
    np.testing.assert_allclose(numbers(by_age), [[100 / 3, 0]] * 3, atol=1e-9)


def test_an_expression_over_plausible_values(one, rows):
    gaps = (rows[MATH].to_numpy() - rows[READ].to_numpy()).T
    expected = pooled(lambda pv, weight: np.average(gaps[pv], weights=weight), rows)
    assert numbers(pisalens.mean(one, "math - read"))[0] == pytest.approx(expected)
    defined = one.define(GAP=pl.col("math") - pl.col("read"))
    assert numbers(pisalens.mean(defined, "gap"))[0] == pytest.approx(expected)


def test_a_value_that_only_some_plausible_values_give(one):
    found = pisalens.mean(one, "CASE WHEN math > 550 THEN read END")
    np.testing.assert_allclose(
        numbers(found), numbers(pisalens.mean(one, "read", where="math > 550"))
    )


def test_weighted_functions(one, rows):
    found = one.to_polars(["z(ESCS)", "center(ESCS)", "school_mean(ESCS)", "z(math)"])
    escs, weight = pl.col("ESCS"), pl.col("W_FSTUWT").filter(pl.col("ESCS").is_not_null())
    mean = (escs * pl.col("W_FSTUWT")).sum() / weight.sum()
    spread = (((escs - mean) ** 2 * pl.col("W_FSTUWT")).sum() / weight.sum()).sqrt()
    expected = rows.select(z=(escs - mean) / spread, c=escs - mean, s=mean.over("CNTSCHID"))
    np.testing.assert_allclose(found[:, :3].to_numpy(), expected.to_numpy())
    assert found.width == 13
    assert numbers(pisalens.sd(one, "z(math)"))[0, 0] == pytest.approx(1)


def test_weighted_functions_work_within_each_country_before_where(data):
    assert numbers(pisalens.mean(data, "z(ESCS)"))[:, 0] == pytest.approx(0, abs=1e-12)
    assert (numbers(pisalens.mean(data, "center(ESCS)", where="ESCS > 0"))[:, 0] > 0.2).all()


def test_a_scale_of_reversed_items(one, rows):
    found = one.define(R="reverse(ST123Q03NA)", S="scale_mean(ST123Q02NA, R)")
    expected = rows.select(pl.mean_horizontal("ST123Q02NA", 5 - pl.col("ST123Q03NA")))
    np.testing.assert_allclose(found.to_polars("S").to_numpy(), expected.to_numpy())
    reversed_, plain = (pisalens.shares(found, name).table for name in ("R", "ST123Q03NA"))
    assert reversed_["term"].to_list() == plain["term"].to_list()[::-1]
    assert "the values that occur" in " ".join(pisalens.mean(one, "reverse(ROUND(AGE))").notes)


def test_a_recode_keeps_its_order(one):
    recode = (
        "B = CASE WHEN ST013Q01TA <= '11-25' THEN 'few' "
        "WHEN ST013Q01TA < 5 THEN 'some' ELSE 'many' END"
    )
    assert pisalens.mean(one, by="B", define=recode).table["B"].to_list() == ["few", "some", "many"]
    later = pisalens.mean(one, by="B", where="B >= 'SOME'", define=recode)
    assert later.table["B"].to_list() == ["some", "many"]


def test_several_variables(one):
    found = pisalens.mean(one, "math, read", by="sex").table
    for name in ("math", "read"):
        alone = pisalens.mean(one, name, by="sex").table
        assert found.filter(variable=name).drop("variable").equals(alone)


def test_each_of_several_variables_uses_its_own_file(inputs):
    found = numbers(pisalens.mean(inputs / "financial", "math,flit"))[:, 0]
    assert found == pytest.approx([502.1868, 476.2944], abs=1e-4)


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"by": "NTILE(4) OVER (ORDER BY ESCS)"}, "quantile_group"),
        ({"where": "ESCS > AVG(ESCS)"}, "center"),
        ({"where": "0 < ESCS < 1"}, "chains two"),
        ({"where": "ESCS = NULL"}, "IS NULL"),
        ({"where": "ESCS"}, "true or false"),
        ({"where": "LOWER(CNT) = 'xzz'"}, "is never 'xzz'"),
        ({"where": "CASE sex WHEN 'lady' THEN TRUE END"}, "no sex label"),
        ({"by": "quantile_group(ESCS, 1)"}, "2 to 100 groups"),
        ({"by": "ln(ESCS)"}, "undefined"),
        ({"define": "ESCS = z(ESCS)"}, "already have"),
        ({"define": ["A = B", "B = A"], "by": "A"}, "defined by itself"),
        ({"define": "math - read"}, "NAME = EXPRESSION"),
        ({"where": "NOT " * 2000 + "TRUE"}, "nested too deeply"),
    ],
)
def test_what_cannot_be_meant_says_why(one, options, hint):
    with pytest.raises(InputError, match=hint):
        pisalens.mean(one, "read", **options)


def test_a_gap_by_a_condition_is_true_minus_false(one):
    ((term, estimate),) = (
        pisalens.gap(one, "read", by="ESCS > 0").table.select("term", "estimate").rows()
    )
    high, low = (
        numbers(pisalens.mean(one, "read", where=w))[0, 0] for w in ("ESCS > 0", "ESCS <= 0")
    )
    assert (term, estimate) == ("true - false", pytest.approx(high - low))


def test_results_with_other_groups_are_not_subtracted(one):
    with pytest.raises(InputError, match="same `by`"):
        pisalens.mean(one, "read", by="ESCS > 0") - pisalens.mean(one, "read", by="AGE > 15.8")


def test_a_gap_in_a_regression_is_its_interaction(one):
    gap = pisalens.gap(one, "math ~ ESCS", statistic="regress", by="sex", between="Male,Female")
    crossed = pisalens.regress(one, "math ~ ESCS * sex")
    np.testing.assert_allclose(numbers(gap)[:2], numbers(crossed)[2:4])


def test_trends_of_expressions_and_regressions_count_the_right_links(small):
    later = small.students.filter(CNT="XAA")
    earlier = later.with_columns(pl.col(MATH) * 0.9, CYC=pl.lit("06MS"))

    def links(**options):
        se = numbers(pisalens.trend(earlier, later, **options))[:, 1].reshape(-1, 3)
        return np.sqrt((se[:, 2] ** 2 - se[:, 0] ** 2 - se[:, 1] ** 2).clip(min=0))

    assert links(of="math - read") == pytest.approx([np.hypot(2.33, 3.93)])
    assert links(of="math ~ sex", statistic="regress") == pytest.approx([2.33, 0, 0], abs=1e-6)
    assert links(of="math", statistic="gap:sd", by="sex") == pytest.approx([0], abs=1e-6)
    assert links(of="AGE", where="math < 480")[0] > 0


def test_a_trend_in_a_rescaled_index_is_flagged(real):
    cycles = [real / "pisa2012-tur", real / "pisa2018-tur"]
    assert (
        pisalens.trend(*cycles, of="BELONG")
        .table["flag"]
        .str.contains("one scale")
        .all(ignore_nulls=False)
    )
    assert pisalens.trend(*cycles, of="AGE").table["flag"].is_null().all()


def test_p_values_and_analytic_variances(one):
    estimate, se, p_value = (
        pisalens.gap(one, by="sex").table.select("estimate", "se", "p_value").row(0)
    )
    assert p_value == pytest.approx(2 * stats.norm.sf(abs(estimate) / se))
    a, b = np.random.default_rng(1).normal(size=(2, 9)) * [[1], [3]]
    first, second = (
        from_variances(np.array([x.mean()]), np.array([x.var(ddof=1) / 9]), name, 8)
        for name, x in (("a", a), ("b", b))
    )
    welch, summary = stats.ttest_ind(a, b, equal_var=False), (first - second).summary
    assert (summary.p_value, summary.ci_low) == pytest.approx(
        (welch.pvalue, welch.confidence_interval().low)
    )
    assert np.isnan((first - first).summary.se)


def _conditions(numbers):
    tests = st.one_of(
        st.builds(
            "{} {} {}".format, numbers, st.sampled_from(["<", "<=", "=", "<>", ">"]), numbers
        ),
        st.builds(
            "{} {}BETWEEN {} AND {}".format,
            numbers,
            st.sampled_from(["", "NOT "]),
            numbers,
            numbers,
        ),
        st.builds("{} {}IN (1, {})".format, numbers, st.sampled_from(["", "NOT "]), numbers),
        st.builds("{} IS {}NULL".format, numbers, st.sampled_from(["", "NOT "])),
    )
    return st.recursive(
        tests,
        lambda inner: st.one_of(
            st.builds("{} {} {}".format, inner, st.sampled_from(["AND", "or"]), inner),
            st.builds("NOT {}".format, inner),
            st.builds("({})".format, inner),
        ),
        max_leaves=4,
    )


NUMBERS = st.recursive(
    st.sampled_from(["a", "B", "1", "2.5", "0"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner),
        st.builds("{}({})".format, st.sampled_from(["", "- ", "ABS", "ROUND"]), inner),
        st.builds("(ROUND({}) % {})".format, inner, st.sampled_from(["2", "-3"])),
        st.builds("COALESCE({}, {})".format, inner, inner),
        st.builds("CASE WHEN {} > 1 THEN {} ELSE {} END".format, inner, inner, inner),
    ),
    max_leaves=5,
)
GRID = [(a, b) for a in (None, -1.0, 0.0, 1.0, 2.5) for b in (None, 0.0, 1.0, 3.0)]


@settings(max_examples=300)
@given(text=st.one_of(NUMBERS, _conditions(NUMBERS)))
def test_expressions_mean_what_they_mean_in_sqlite(text):
    frame = pl.DataFrame(GRID, ["a", "b"], orient="row")
    data = pisalens.load(frame, weight="none", school="none", missing_codes="*=none")
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT {text} FROM (SELECT ? AS a, ? AS b)"
        expected = [database.execute(query, row).fetchone()[0] for row in GRID]
    assert data.to_polars([text]).to_series().to_list() == expected


WORDS = [
    *("math", "read", "ESCS", "sex", "CNT", "escs_quarter", "ST013Q01TA", "X", "'Female'", "'XAA'"),
    *(
        "0",
        "1",
        "4",
        "-1",
        "1e999",
        "1e-320",
        "99999999999999999999",
        "NULL",
        "TRUE",
        "''",
        '"sex"',
    ),
]
FUNCTIONS = [
    *(
        "z",
        "center",
        "quantile_group",
        "school_mean",
        "reverse",
        "scale_mean",
        "I",
        "C",
        "poly",
        "IF",
    ),
    *(
        "ROUND",
        "LOWER",
        "SUBSTR",
        "LEFT",
        "ln",
        "POWER",
        "COALESCE",
        "NULLIF",
        "REGEXP_LIKE",
        "open",
        "",
    ),
]
SIGNS = [
    "+",
    "-",
    "*",
    "/",
    "%",
    "**",
    ":",
    "=",
    "<",
    "||",
    "AND",
    "LIKE",
    "IS DISTINCT FROM",
    "~",
    ",",
]
WELL_FORMED = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner),
        st.builds(
            "{}({})".format, st.sampled_from(FUNCTIONS), st.lists(inner, max_size=3).map(", ".join)
        ),
        st.builds("CASE WHEN {} THEN {} ELSE {} END".format, inner, inner, inner),
        st.builds("CAST({} AS {})".format, inner, st.sampled_from(["int", "text", "bool", "date"])),
    ),
    max_leaves=5,
)
SOUP = st.lists(st.sampled_from([*WORDS, *FUNCTIONS, *SIGNS, *"(){}'\"`.;\\\0é"]), max_size=8).map(
    " ".join
)
USES = {
    "variable": lambda data, text: pisalens.mean(data, text),
    "shares": lambda data, text: pisalens.shares(data, text),
    "where": lambda data, text: pisalens.mean(data, "ESCS", where=text),
    "by": lambda data, text: pisalens.mean(data, "ESCS", by=text),
    "define": lambda data, text: pisalens.mean(data, "X", define=f"X = {text}"),
    "terms": lambda data, text: pisalens.regress(data, f"ESCS ~ {text}"),
    "outcome": lambda data, text: pisalens.regress(data, f"{text} ~ AGE"),
}


@pytest.fixture(scope="module")
def few(small):
    return pisalens.load(small.students.filter(CNT="XAA").gather_every(15))


@settings(max_examples=1200)
@given(text=st.one_of(WELL_FORMED, WELL_FORMED, SOUP, st.text()), use=st.sampled_from([*USES]))
def test_any_text_gives_a_value_or_an_input_error_and_writes_nothing(
    few, text, use, tmp_path_factory
):
    folder = tmp_path_factory.getbasetemp() / "untouched"
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch, suppress(InputError):
        patch.chdir(folder)
        patch.setenv("PISALENS_CACHE", str(folder))
        assert USES[use](few, text).table.height
    assert not [*folder.iterdir()]


def test_a_code_that_a_recode_assigns_loses_its_label(one):
    table = pisalens.shares(one, "IF(ST013Q01TA > 3, 3, ST013Q01TA)").table
    assert table["term"].to_list() == [*pisalens.shares(one, "ST013Q01TA").table["term"][:2], "3"]


def test_whole_division_and_remainders_round_towards_zero():
    data = pisalens.load(pl.DataFrame({"x": [-7.0, 7.0]}), weight="none", school="none")
    found = data.define(Q="x // 2", R="x % 2", M="MOD(x, 2)", T="TRUNC(x / 2)")
    assert found.to_polars("Q,R,M,T").rows() == [(-3, -1, -1, -3), (3, 1, 1, 3)]


def test_patterns_and_null_safe_equality():
    frame = pl.DataFrame({"s": ["a01", "b02", "c01"], "my x": [1.0, None, 2.0]})
    data = pisalens.load(frame, weight="none", school="none")
    found = data.define(A="s ~ '01$'", B="s !~ '^a'", C="Q('my x') <=> 1")
    assert found.to_polars("A,B,C").rows() == [(1, 0, 1), (0, 1, 0), (1, 1, 0)]


def test_a_gap_between_codes(one):
    by_code = pisalens.gap(one, by="escs_quarter", between="4,1")
    assert by_code.table.equals(pisalens.gap(one, by="escs_quarter").table)


def test_a_formula_for_a_mean_points_to_regress(one):
    with pytest.raises(InputError, match="set `statistic` to regress"):
        pisalens.gap(one, "math ~ ESCS", by="sex")


def test_a_link_error_goes_to_the_score_that_it_names(real):
    cycles = real / "pisa2015-tur", real / "pisa2018-tur"

    def errors(of, **options):
        return pisalens.trend(*cycles, of=of, **options).table.filter(term="2018 - 2015")["se"]

    alone = [errors("math", link_error=9)[0], errors("read")[0], errors("AGE")[0]]
    assert errors("math,read,AGE", link_error="math=9").to_list() == pytest.approx(alone)
    with pytest.raises(InputError, match="as in math:2015="):
        errors("math,AGE", link_error=9)
    with pytest.raises(InputError, match="SCIE, which is not compared"):
        errors("math", link_error="scie=9")
    none, both = (
        errors("math - read", link_error=e)[0] for e in ("math=0,read=0", "math=3,read=4")
    )
    assert both**2 - none**2 == pytest.approx(25)


def test_a_trend_refuses_a_scale_whose_ends_move(real):
    cycles = real / "pisa2015-tur", real / "pisa2018-tur"
    with pytest.raises(InputError, match="2015 holds other values than 2018"):
        pisalens.trend(*cycles, of="reverse(ST059Q02TA)")
    plain, mirrored = (
        pisalens.trend(*cycles, of=of).table["estimate"][-1]
        for of in ("ST059Q02TA", "reverse(ST059Q02TA, 0, 40)")
    )
    assert mirrored == pytest.approx(-plain)


@pytest.mark.parametrize("options", [{"by": "escs_quarter"}, {"where": "ESCS < 0"}])
def test_a_mistyped_number_is_shown(options, rows, tmp_path):
    typed = pl.when(pl.int_range(pl.len()) == 3).then(pl.lit("about 1")).otherwise("ESCS")
    rows.with_columns(ESCS=typed).write_csv(tmp_path / "typed.csv")
    with pytest.raises(InputError, match="ESCS holds numbers, but also text such as 'about 1'"):
        pisalens.mean(tmp_path / "typed.csv", **options)


def test_groups_of_one_name_but_other_variables_are_not_subtracted(one):
    first, second = (
        pisalens.mean(one, by="Q", define=f"Q = quantile_group({name}, 2)")
        for name in ("ESCS", "AGE")
    )
    with pytest.raises(InputError, match="Q is defined on other variables"):
        first - second


@pytest.mark.parametrize(
    "summary", [pl.col("ESCS").mean(), pl.col("ESCS").quantile(0.25), pl.col("ESCS").std()], ids=str
)
def test_polars_summaries_that_ignore_the_weights_are_refused(data, summary):
    with pytest.raises(InputError, match=r"would ignore the weights.*quantile_group"):
        pisalens.mean(data, where=pl.col("ESCS") < summary)
    with pytest.raises(InputError, match="The quantiles in"):
        data.define(Q=pl.col("ESCS").bin_quantiles(4, labels=False))
    within = pisalens.mean(data, where=pl.col("ESCS") < summary.over("CNTSCHID"))
    assert 0 < within.table["students"][0] < data.sizes["XAA"]
