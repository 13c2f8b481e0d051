"""Stacked cycles, partitioned folders, and tables that hold nothing but an ID and a variable."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata

import pisalens
from pisalens import InputError

SCORES = [f"BSMMAT0{number}" for number in range(1, 6)]


@pytest.fixture(scope="module")
def pisa(inputs):
    return pl.read_csv(inputs / "codes.csv").drop("CYC")


def timss(seed, rows=200):
    random = np.random.default_rng(seed)
    schools = np.arange(rows) // 10
    return pl.DataFrame(
        {
            "IDCNTRY": 792,
            "IDSCHOOL": schools + 100 * seed,
            "IDSTUD": np.arange(rows) + 1000 * seed,
            "TOTWGT": random.uniform(1, 30, rows),
            "JKZONE": schools // 2 + 1,
            "JKREP": schools % 2,
            **{name: random.normal(400 + 30 * seed, 80, rows) for name in SCORES},
        }
    )


def timss_mean(rows):
    return np.average(rows[SCORES].mean_horizontal(), weights=rows["TOTWGT"])


def expected(rows, column="PV1MATH", by="CNT"):
    groups = rows.partition_by(by, as_dict=True).items()
    return {key: np.average(own[column], weights=own["W_FSTUWT"]) for (key,), own in groups}


def means(data, variable="math", **options):
    table = pisalens.mean(data, variable, average="none", **options).table
    return dict(table.select("country", "estimate").iter_rows())


def stacked(column, first, second):
    return pl.concat(
        timss(seed).with_columns(pl.lit(value).alias(column))
        for seed, value in ((1, first), (2, second))
    )


@pytest.mark.parametrize(
    "dating",
    [("cycle", 6, 7), ("wave", "M6", "M7"), ("Jahr", 2015, 2019), ("ronde", "T2015", "T2019")],
)
def test_stacked_cycles_are_kept_apart(dating, tmp_path):
    stacked(*dating).write_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match="with `cycle`"):
        means(tmp_path)
    for seed, year in ((1, 2015), (2, 2019)):
        assert means(tmp_path, cycle=year) == pytest.approx({"TUR": timss_mean(timss(seed))})
    with pytest.raises(InputError):
        means(tmp_path, cycle=2023)


@pytest.mark.parametrize("values", [(1, 2), ("old", "new")])
def test_cycles_under_names_of_ones_own_need_their_years(values):
    rows = stacked("cycle", *values)
    with pytest.raises(InputError, match="Add a YEAR column"):
        means(rows, cycle=2019)
    dated = rows.with_columns(YEAR=pl.when(pl.col("cycle") == values[0]).then(2015).otherwise(2019))
    assert means(dated, cycle=2019) == pytest.approx({"TUR": timss_mean(timss(2))})


@pytest.mark.parametrize(
    ("name", "years"), [("x", [1999, 2000]), ("x", [2003, 2003]), ("born", [2000, 2003])]
)
def test_other_years_are_no_cycles(pisa, name, years):
    rows = pisa.with_columns(pl.Series(name, np.resize(years, len(pisa))))
    assert means(rows, cycle=2018) == pytest.approx(expected(pisa))


def write_partitions(rows, folder, keys):
    for values, part in rows.partition_by(keys, as_dict=True, include_key=False).items():
        place = folder.joinpath(*(f"{k}={v}" for k, v in zip(keys, values, strict=True)))
        place.mkdir(parents=True)
        part.write_parquet(place / "part-0.parquet")


def test_every_level_of_partitions_is_a_column(pisa, tmp_path):
    town = np.resize(["Le%20Mans", "Oslo", "__HIVE_DEFAULT_PARTITION__"], len(pisa))
    rows = pisa.with_columns(town=town)
    write_partitions(rows, tmp_path, ["CNT", "ST004D01T", "town"])
    assert means(tmp_path) == pytest.approx(expected(pisa))
    girls = rows.filter(ST004D01T=1, town="Le%20Mans")
    found = means(tmp_path, where="sex = 'Female' and town = 'Le Mans'")
    assert found == pytest.approx(expected(girls))
    assert pisalens.load(tmp_path).to_polars("town")[:, -1].null_count() == len(pisa) // 3
    assert means(tmp_path / "CNT=TUR") == pytest.approx(expected(pisa.filter(CNT="TUR")))


def test_partitions_by_year_are_cycles(pisa, tmp_path):
    earlier = pisa.with_columns(pl.col("PV1MATH") - 30, year=2015)
    write_partitions(pl.concat([earlier, pisa.with_columns(year=2018)]), tmp_path, ["year", "CNT"])
    with pytest.raises(InputError, match="mixes cycles"):
        means(tmp_path)
    assert means(tmp_path, cycle=2015) == pytest.approx(expected(earlier))
    assert means(tmp_path, cycle=2018) == pytest.approx(expected(pisa))


@pytest.fixture
def keyed(pisa):
    """Students whose IDs differ from country to country, with a variable at each level."""
    shift = pl.col("CNT").rank("dense") * 10_000
    rows = pisa.with_columns(pl.col("CNTSTUID", "CNTSCHID") + shift)
    return rows.with_columns(mine=pl.col("PV1MATH") / 7, ours=pl.col("CNTSCHID") % 1000 / 7)


@pytest.mark.parametrize("has_school_file", [False, True])
def test_tables_keyed_by_an_id_alone_are_joined(keyed, has_school_file, tmp_path):
    keyed.drop("mine", "ours").write_parquet(tmp_path / "stu.parquet")
    keyed.select("CNTSTUID", "mine").reverse().write_csv(tmp_path / "mine.csv")
    keyed.select("CNTSCHID", "ours").unique().write_csv(tmp_path / "ours.csv")
    if has_school_file:
        schools = keyed.select("CNT", "CNTSCHID", theirs="ours").unique()
        schools.write_csv(tmp_path / "sch.csv")
        assert means(tmp_path, "theirs") == pytest.approx(expected(keyed, "ours"))
    for name in ("mine", "ours"):
        assert means(tmp_path, name) == pytest.approx(expected(keyed, name))


def test_an_id_that_is_ambiguous_is_not_joined(keyed, tmp_path):
    rows = keyed.with_columns(CNTSTUID=pl.int_range(pl.len()).over("CNT"))
    rows.select("CNTSTUID", "mine").write_csv(tmp_path / "mine.csv")
    with pytest.raises(InputError, match="needs CNT too"):
        means([rows.drop("mine"), tmp_path], "mine")
    with pytest.raises(InputError, match="Add the column of countries"):
        means([rows.drop("mine").filter(CNT="TUR"), tmp_path], "mine")


def test_the_ieas_student_id_alone_is_joined(tmp_path):
    rows = timss(1)
    rows.select("IDSTUD", mine=pl.col("BSMMAT01") / 7).reverse().write_csv(tmp_path / "mine.csv")
    mean = np.average(rows["BSMMAT01"] / 7, weights=rows["TOTWGT"])
    assert means([rows, tmp_path], "mine", cycle=2019) == pytest.approx({"TUR": mean})


def test_school_files_in_a_folder_per_country(pisa, tmp_path):
    rows = pisa.with_columns(ours=pl.col("PV1MATH").first().over("CNT", "CNTSCHID") / 7)
    for (code,), own in rows.partition_by("CNT", as_dict=True, include_key=False).items():
        (tmp_path / code).mkdir()
        own.drop("ours").write_csv(tmp_path / code / "stu.csv")
        schools = own.select("CNTSCHID", "ours", pl.lit(1).alias(f"only_{code}")).unique()
        schools.write_csv(tmp_path / code / "sch.csv")
    assert means(tmp_path, "ours") == pytest.approx(expected(rows, "ours"))


def test_a_missing_variable_is_traced_to_its_unused_file(keyed, tmp_path):
    keyed.select("mine", pupil="CNTSTUID").write_csv(tmp_path / "mine.csv")
    with pytest.raises(InputError, match=r"no variable 'mine'. It is in mine.csv, not used"):
        means([keyed.drop("mine"), tmp_path], "mine")


def test_the_ieas_file_names_give_the_countries(tmp_path):
    for seed, code in enumerate(["nor", "tur"]):
        timss(seed).drop("IDCNTRY").write_csv(tmp_path / f"bsg{code}m7.csv")
    right = {"NOR": timss_mean(timss(0)), "TUR": timss_mean(timss(1))}
    assert means(tmp_path) == pytest.approx(right)


def test_student_files_under_another_weight_say_so(tmp_path):
    rows = timss(1)
    names = {"TOTWGT": "STUWGT"} | {name: f"PV{name[-1]}ART" for name in SCORES}
    rows.rename(names).drop("JKZONE", "JKREP").write_csv(tmp_path / "bsgturm7.csv")
    schools = rows.select("IDCNTRY", "IDSCHOOL", SCHWGT=2).unique()
    schools.write_csv(tmp_path / "bcgturm7.csv")
    notes = " ".join(pisalens.load(tmp_path).notes)
    assert "for want of the students' weight TOTWGT" in notes
    assert means(tmp_path, weight="STUWGT", pvs="PV*ART") == pytest.approx(
        {"TUR": timss_mean(rows)}
    )


def test_a_workspace_with_a_subset_and_school_means(pisa, tmp_path):
    rows = pd.DataFrame(pisa.to_dict(as_series=False)).astype({"CNT": "category"})
    girls = rows[rows.ST004D01T == 1].reset_index(drop=True)
    schools = rows.groupby(["CNTSCHID", "CNT"], as_index=False, observed=True).PV1MATH.mean()
    rdata.write_rda(tmp_path / "a.RData", {"agg": schools, "girls": girls, "pisa": rows})
    assert means(tmp_path) == pytest.approx(expected(pisa))


@pytest.mark.parametrize("path", ["x" * 5000, "folder/" * 800])
def test_a_path_that_is_too_long_gives_one_short_error(run, path):
    code, _, error = run("mean", path, "math")
    assert code == 2
    assert "too long" in error
    assert len(error) < 400
