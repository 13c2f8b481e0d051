"""`immigrant` means the same in every survey, whose own codes differ."""

import polars as pl
import pytest

import pisalens
from pisalens.analyses.predictors.selection import choose_variables
from pisalens.data.cycles import cycles
from pisalens.data.scope import DataScope
from pisalens.data.simulation import draw
from pisalens.data.simulation.population import invent_countries
from pisalens.errors import InputError

IMMIGRANT, OTHER = 1, 2


def by_source(data, source):
    frame = data.to_polars([source, "immigrant"])
    return dict(frame.unique().rows())


@pytest.mark.parametrize(
    ("folder", "source", "codes"),
    [
        ("pisa2012-tur", "IMMIG", {1: OTHER, 2: IMMIGRANT, 3: IMMIGRANT}),
        ("pisa2018-tur", "IMMIG", {1: OTHER, 2: IMMIGRANT, 3: IMMIGRANT}),
        ("icils2013", "S_IMMIG", {0: OTHER, 1: IMMIGRANT, 2: IMMIGRANT}),
        ("iccs2016", "S_IMMIG", {1: OTHER, 2: IMMIGRANT, 3: IMMIGRANT}),
    ],
)
def test_it_follows_the_publishers_own_index(real, folder, source, codes):
    assert by_source(pisalens.load(real / folder), source) == codes | {None: None}


def test_in_timss_one_parent_born_in_the_country_decides(real):
    data = pisalens.load(real / "timss2019-tur")
    rows = data.to_polars("BSBG08A,BSBG08B,immigrant").unique().rows()
    assert {found for *_, found in rows} == {IMMIGRANT, OTHER, None}
    for *parents, found in rows:
        assert found == (OTHER if 1 in parents else IMMIGRANT if 2 in parents else None)


def test_one_parents_column_alone_does_not_give_it(real):
    frame = pisalens.load(real / "timss2019-tur").to_polars().drop("BSBG08B")
    with pytest.raises(InputError, match="It comes from BSBG08A and BSBG08B"):
        pisalens.mean(frame, by="immigrant", cycle="timss8-2019")


def test_labels_count_before_codes(small):
    words = pl.Series(["Native", "Second-Generation", "Non-native students"] * 1800)
    data = pisalens.load(small.students.with_columns(IMMIG=words))
    assert by_source(data, "IMMIG") == dict(zip(words, (OTHER, IMMIGRANT, IMMIGRANT), strict=False))


@pytest.mark.parametrize("key", ["pisa2012", "icils2023", "iccs2016", "timss8-2019"])
def test_simulated_files_have_both_groups(key):
    cycle = cycles()[key]
    data = draw(invent_countries(1, 1, cycle), 200, 1, cycle=cycle).dataset()
    assert {*data.to_polars("immigrant").to_series().drop_nulls()} == {IMMIGRANT, OTHER}


@pytest.fixture(scope="module")
def students(small):
    return small.students.with_columns(IMMIG=1.0 + pl.int_range(pl.len()) % 3)


def test_no_pattern_matches_it(students):
    def chosen(data, names):
        return [v.name for v in choose_variables(DataScope(data), data, names, None, False)[0]]

    data = pisalens.load(students)
    assert chosen(data, "IMMIG*") == ["IMMIG"]
    assert chosen(data, "IMMIG*,immigrant") == ["IMMIG", "immigrant"]
    assert "sex" in chosen(data, "SE*") and "immigrant" not in chosen(data, None)
    assert chosen(data.define(immigrant="IMMIG = 3"), "IMMIG*") == ["IMMIG", "immigrant"]
    own = pisalens.load(students.with_columns(immigrant=pl.col("IMMIG") - 1))
    assert chosen(own, "IMMIG*") == ["IMMIG", "IMMIGRANT"]


def test_ones_own_column_or_definition_takes_its_place(students):
    data = pisalens.load(students)
    expected = pisalens.mean(data, "10 * IMMIG").table["estimate"].to_list()
    for own in (
        pisalens.load(students.with_columns(immigrant=10 * pl.col("IMMIG"))),
        pisalens.load(students, define="Immigrant = 10 * IMMIG"),
        data.define(immigrant="10 * IMMIG"),
    ):
        found = pisalens.mean(own, "immigrant").table["estimate"].to_list()
        assert found == pytest.approx(expected)
    with pytest.raises(InputError, match="already have a variable immigrant"):
        data.define(immigrant="1").define(immigrant="2")
    assert "immigrant" not in map(str.lower, data.to_polars().columns)
