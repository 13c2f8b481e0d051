"""The designs of PIAAC and TALIS, against a plain computation on invented rows."""

import numpy as np
import polars as pl
import pytest

import pisalens
from pisalens.design.facts import Respondents
from pisalens.errors import InputError

# Each country's scheme, number of replicates and Fay coefficient, and the factor that they imply.
SCHEMES = {
    "AUT": (1, 80, 0.0, 79 / 80),
    "CHL": (2, 17, 0.0, 1.0),
    "JPN": (3, 44, 0.0, 1 / 44),
    "USA": (4, 60, 0.3, 1 / (60 * 0.49)),
}
LITERACY = [f"PVLIT{number}" for number in range(1, 11)]
ROWS = 200


def weight_columns(random, full, pattern, count):
    weight = random.uniform(50, 150, ROWS)
    moved = {pattern.format(n + 1): weight * random.uniform(0.5, 1.5, ROWS) for n in range(count)}
    return {full: weight, **moved}


@pytest.fixture(scope="module")
def adults():
    """Even the replicates that a country does not use differ from its full weight."""
    random, parts = np.random.default_rng(1), []
    for country, (scheme, count, fay, _) in SCHEMES.items():
        skill = random.normal(270, 40, ROWS)
        scores = {name: skill + random.normal(0, 12, ROWS) for name in LITERACY}
        stated = {"VEMETHODN": scheme, "VENREPS": count, "VEFAYFAC": fay}
        weights = weight_columns(random, "SPFWT0", "SPFWT{}", 80)
        ids = {"CNTRYID": country, "SEQID": np.arange(ROWS)}
        parts.append(pl.DataFrame(ids | stated | scores | weights))
    return pl.concat(parts)


def plain_mean(rows, columns, weights, factor):
    """The mean and its standard error by Rubin's rules. The full weight comes first."""
    values, weights = rows[columns].to_numpy(), rows[weights].to_numpy()
    means = values.T @ weights / weights.sum(axis=0)
    variance = factor * ((means[:, 1:] - means[:, :1]) ** 2).sum(axis=1).mean()
    if len(columns) > 1:
        variance += (1 + 1 / len(columns)) * means[:, 0].var(ddof=1)
    return means[:, 0].mean(), np.sqrt(variance)


def test_each_country_has_its_own_scheme_and_number_of_replicates(adults):
    data = pisalens.load(adults)
    assert (data.design.respondents, data.layout.school) == (Respondents.ADULTS, None)
    expected = np.array(
        [
            plain_mean(
                adults.filter(CNTRYID=code),
                LITERACY,
                [f"SPFWT{n}" for n in range(count + 1)],
                factor,
            )
            for code, (_, count, _, factor) in SCHEMES.items()
        ]
    )
    average = [expected[:, 0].mean(), np.sqrt((expected[:, 1] ** 2).sum()) / len(SCHEMES)]
    table = pisalens.mean(data, "lit", average="selected").table
    assert table["estimate", "se"].to_numpy() == pytest.approx(np.vstack([expected, average]))
    gap = pisalens.gap(data, "lit", between="AUT,CHL").table
    assert gap["se"].item() == pytest.approx(np.hypot(*expected[:2, 1]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.lit(7).alias("VEMETHODN"), r"AUT, VEMETHODN must be one of 1 \(JK1\).*holds 7"),
        (pl.lit(81).alias("VENREPS"), "AUT, VENREPS must be one whole number from 2 to 80"),
        ((pl.col("SEQID") % 2 + 40).alias("VENREPS"), "VENREPS must be one whole number"),
        (pl.lit(1.0).alias("VEFAYFAC"), "USA, VEFAYFAC must be one number from 0 up to 1"),
    ],
)
def test_a_misstated_scheme_is_refused(adults, change, message):
    with pytest.raises(InputError, match=message):
        pisalens.mean(adults.with_columns(change), "lit")


def test_an_extract_without_the_scheme_is_refused_and_the_remedy_works(adults):
    austria = adults.filter(CNTRYID="AUT")
    with pytest.raises(InputError, match=r"lack VEMETHODN.*`replicates` and `factor`"):
        pisalens.mean(austria.drop("VEMETHODN"), "lit")
    told = pisalens.mean(austria.drop("VEMETHODN"), "lit", replicates="SPFWT*", factor=79 / 80)
    assert told.table["se"].item() == pytest.approx(pisalens.mean(austria, "lit").table["se"][0])


def test_the_literacy_of_four_countries_in_piaac(real):
    table = pisalens.mean(real / "piaac2012", "lit", average="none").table
    assert {
        code: (round(m, 4), round(se, 4))
        for code, m, se in table["country", "estimate", "se"].rows()
    } == {
        "AUT": (269.4512, 0.7367),
        "CHL": (220.1467, 2.3664),
        "JPN": (296.2423, 0.6850),
        "USA": (269.8063, 1.0461),
    }


@pytest.fixture(scope="module")
def teachers():
    random = np.random.default_rng(2)
    ids = {"CNTRY": "JPN", "IDSCHOOL": np.arange(ROWS) // 5, "IDTEACH": np.arange(ROWS)}
    hours = {"HOURS": random.normal(50, 8, ROWS), "TT2G01": 1 + np.arange(ROWS) % 2}
    return pl.DataFrame(ids | hours | weight_columns(random, "TCHWGT", "TRWGT{}", 100))


def test_a_survey_without_plausible_values(teachers):
    data = pisalens.load(teachers)
    assert (data.title, data.domains) == ("TALIS 2013", [])
    weights = ["TCHWGT", *(f"TRWGT{number}" for number in range(1, 101))]
    found = pisalens.mean(data, "HOURS").table["estimate", "se"].row(0)
    assert found == pytest.approx(plain_mean(teachers, ["HOURS"], weights, 0.04))


def test_messages_name_the_respondents(teachers):
    result = pisalens.mean(teachers, "HOURS", replicates="none", school="none")
    assert "built from teachers as a simple random sample" in result.table["flag"].item()
    with pytest.raises(InputError, match="teacher IDs are duplicates"):
        pisalens.load(pl.concat([teachers, teachers.head(1)]))


def test_tables_and_sentences_speak_of_adults(adults, tmp_path):
    result = pisalens.mean(adults, where="SEQID < 10", average="none")
    assert result.table.columns[-3:] == ["adults", "flag", "p_value"]
    assert set(result.table["flag"]) == {"fewer than 30 adults"}
    report = pisalens.report(adults, out=str(tmp_path), focus="JPN")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Adults in Japan score" in page
    assert "students" not in page.replace("study is of students", "").lower()
    assert any("no socio-economic index of adults" in reason for reason in report.left_out)


def test_a_trend_in_piaac_asks_for_the_link_error_and_leaves_out_doorstep_interviews(adults):
    earlier = adults.with_columns(LITSTATUS=1)
    at_the_door = adults.with_columns(pl.col(LITERACY) - 150, pl.col("SEQID") + ROWS, DOORSTEP=1)
    later = pl.concat([adults.with_columns(DOORSTEP=0), at_the_door])
    with pytest.raises(InputError, match="link error of lit from 2012 to 2023 is not known"):
        pisalens.trend(earlier, later)
    changes = pisalens.trend(earlier, later, link_error=3).table.filter(term="2023 - 2012")
    assert changes["estimate"].to_list() == pytest.approx([0] * 5)


def test_a_table_of_all_school_levels_gives_the_one_asked_for(teachers):
    levels = pl.concat(
        teachers.with_columns(pl.col("HOURS") + 10 * level, IDPOP=level) for level in (1, 2, 3)
    )
    plain = pisalens.mean(teachers, "HOURS").table["estimate"].item()
    for sample, level in ((None, 2), ("primary", 1), ("upper", 3)):
        result = pisalens.mean(levels, "HOURS", sample=sample)
        assert result.table["estimate"].item() == pytest.approx(plain + 10 * level)
    assert result.source == "TALIS 2013, upper sample"
    with pytest.raises(InputError, match=r"holds no bridge sample.*main, primary and upper"):
        pisalens.mean(levels, "HOURS", sample="bridge")


def test_a_download_with_a_file_for_each_level_and_one_for_all(teachers, tmp_path):
    levels = {n: teachers.with_columns(pl.col("HOURS") + n, IDPOP=n) for n in (1, 2)}
    files = {"atgintt4": levels[1], "btgintt4": levels[2], "ttgintt4": pl.concat(levels.values())}
    plain = pisalens.mean(teachers, "HOURS").table["estimate"].item()
    for name in reversed(files):
        files[name].write_csv(tmp_path / f"{name}.csv", separator=";")
        for sample, level in ((None, 2), ("primary", 1)):
            result = pisalens.mean(tmp_path, "HOURS", sample=sample)
            assert result.table["estimate"].item() == pytest.approx(plain + level)
            assert result.source.startswith("TALIS 2024")


def test_a_scheme_in_words_and_only_the_replicates_in_use(adults):
    chile = adults.filter(CNTRYID="CHL")
    expected = pisalens.mean(chile).table["se"].item()
    unused = [f"SPFWT{number}" for number in range(18, 81)]
    for saved in (
        chile.with_columns(VEMETHODN=pl.lit("JK2 - Jackknife 2")),
        chile.drop("VEMETHODN", "VEFAYFAC", *unused).with_columns(VEMETHOD=pl.lit("JK2")),
    ):
        assert pisalens.mean(saved).table["se"].item() == pytest.approx(expected)
    with pytest.raises(InputError, match="VENREPS must be one whole number from 2 to 16"):
        pisalens.mean(chile.drop("SPFWT17", *unused))


def test_units_that_are_numbered_within_strata_stay_apart(adults):
    rows = adults.filter(CNTRYID="USA").with_columns(
        VARSTRAT=pl.col("SEQID") // 10, VARUNIT=pl.col("SEQID") % 2 + 1
    )
    rows = rows.with_columns(PSU=pl.col("VARSTRAT") * 10 + pl.col("VARUNIT"))
    nested, unique = (
        pisalens.mean(rows, replicates="none", school=unit, stratum="VARSTRAT").table
        for unit in ("VARUNIT", "PSU")
    )
    assert nested["se"].item() == pytest.approx(unique["se"].item(), rel=0.01)
    assert nested["flag"].item() == "replicates built from sampling units within strata"


def test_codes_in_a_column_of_letters_are_no_categories(adults):
    industry = pl.Series(np.resize(["A", "C", "9996", "9999"], adults.height))
    table = pisalens.shares(adults.with_columns(ISIC1C=industry), "ISIC1C").table
    assert set(table["term"]) == {"A", "C"}


def test_what_does_not_fit_piaac_says_so(adults):
    for options, message in (
        ({"variable": "math"}, "The scores of PIAAC: lit"),
        ({"countries": "oecd"}, "built in only for each year of PISA"),
        ({"country": "none"}, "cannot count as one"),
    ):
        with pytest.raises(InputError, match=message):
            pisalens.mean(adults, **options)


def test_stacked_levels_and_cycles_of_talis_are_not_pooled(teachers):
    others = teachers.with_columns(pl.col("IDTEACH") + ROWS, pl.col("HOURS") - 20)
    plain = pisalens.mean(teachers, "HOURS").table["estimate"].item()
    parts = (
        teachers.with_columns(IDCNTPOP=pl.lit("JPN2")),
        others.with_columns(IDCNTPOP=pl.lit("JPN1")),
    )
    assert pisalens.mean(pl.concat(parts), "HOURS").table["estimate"].item() == pytest.approx(plain)
    cycles = pl.concat([teachers, others.rename({"TT2G01": "TT3G01"})], how="diagonal")
    with pytest.raises(InputError, match="questions of 2013 and 2018"):
        pisalens.mean(cycles, "HOURS", cycle=2013)
    dated = cycles.with_columns(YEAR=pl.when(pl.col("IDTEACH") < ROWS).then(2013).otherwise(2018))
    change = pisalens.trend(dated, of="HOURS", cycle="2013,2018").table["estimate"][-1]
    assert change == pytest.approx(-20)
