"""Teachers of TIMSS and PIRLS, joined through the link file."""

import re

import numpy as np
import polars as pl
import pyreadstat
import pytest
from helpers import numbers

import pisalens
from pisalens.errors import InputError

STUDENTS, ZONES = 600, 15
MATH, SCIENCE = ([f"{stem}0{n}" for n in range(1, 6)] for stem in ("BSMMAT", "BSSSCI"))


@pytest.fixture(scope="module")
def tables():
    """Invented students in two countries that use the same IDs, with one to four teachers each."""
    random, place = np.random.default_rng(5), np.arange(STUDENTS)
    students = pl.concat(
        pl.DataFrame(
            {"IDCNTRY": country, "IDSCHOOL": place // 20 + 1, "IDSTUD": place + 1}
            | {"TOTWGT": random.uniform(20, 90, STUDENTS), "ITSEX": place % 2 + 1}
            | {"JKZONE": place // 40 + 1, "JKREP": place // 20 % 2}
            | {name: random.normal(500, 90, STUDENTS) for name in MATH + SCIENCE}
        )
        for country in (392, 792)
    )
    pairs = pl.DataFrame({"link": [1, 2, 3, 4]}).join(students, how="cross")
    is_taught = pl.col("link").is_in([1, 3]) | (pl.col("IDSTUD") % pl.col("link").add(1) == 0)
    of_math, student = pl.col("link") < 3, ("IDCNTRY", "IDSTUD")
    links = pairs.filter(is_taught).with_columns(
        IDTEALIN=100 * pl.col("IDSCHOOL") + pl.col("link"),
        TCHWGT=pl.col("TOTWGT") / pl.len().over(student),
        MATWGT=pl.when(of_math).then(pl.col("TOTWGT") / of_math.sum().over(student)),
        SCIWGT=pl.when(~of_math)
        .then(pl.col("TOTWGT") / (~of_math).sum().over(student))
        .otherwise(0),
    )
    teachers = links.select("IDCNTRY", "IDSCHOOL", "IDTEALIN", "link").unique(maintain_order=True)
    teachers = teachers.with_columns(
        BTBG02=random.integers(1, 3, teachers.height), hours=random.uniform(1, 4, teachers.height)
    )
    return {
        "bsg": students,
        "bst": links.drop("link", "TOTWGT", "ITSEX"),
        "btm": teachers.filter(of_math).drop("link").rename({"hours": "BTBM14"}),
        "bts": teachers.filter(~of_math).drop("link").rename({"hours": "BTBS14"}),
    }


def saved(tables, folder, kinds=("bsg", "bst", "btm", "bts")):
    for kind in kinds:
        for number, code in ((392, "jpn"), (792, "tur")):
            tables[kind].filter(IDCNTRY=number).write_csv(folder / f"{kind}{code}m7.csv")
    return folder


def merged(tables):
    teachers = pl.concat([tables["btm"], tables["bts"]], how="diagonal")
    rows = tables["bst"].join(teachers, on=["IDCNTRY", "IDSCHOOL", "IDTEALIN"])
    return rows.join(tables["bsg"]["IDCNTRY", "IDSTUD", "ITSEX"], on=["IDCNTRY", "IDSTUD"])


def plain_mean(rows, columns, weight):
    """Türkiye's mean with the jackknife of 2019, written without pisalens."""
    rows = rows.filter(pl.col("IDCNTRY") == 792, pl.col(weight) > 0)
    values, full = rows[columns].to_numpy(), rows[weight].to_numpy()
    zone, half = rows["JKZONE"].to_numpy(), rows["JKREP"].to_numpy()
    means, squares = np.average(values, 0, full), 0
    for own in range(1, ZONES + 1):
        for kept in (0, 1):
            moved = np.where(zone == own, 2 * full * (half == kept), full)
            squares += (np.average(values, 0, moved) - means) ** 2 / 2
    between = 1.2 * means.var(ddof=1) if len(columns) > 1 else 0
    return pytest.approx([means.mean(), np.sqrt(squares.mean() + between)])


@pytest.mark.parametrize(
    ("variable", "columns", "where", "weight"),
    [
        ("math", MATH, "BTBG02 = 1", "MATWGT"),
        ("scie", SCIENCE, "BTBG02 = 1", "SCIWGT"),
        ("scie", SCIENCE, "BTBG02 = 1 AND BTBM14 > 0", "MATWGT"),
        ("BTBS14", ["BTBS14"], "BTBG02 = 1", "SCIWGT"),
        ("ITSEX", ["ITSEX"], "BTBG02 = 1", "TCHWGT"),
    ],
)
def test_the_weight_fits_the_subject(tables, tmp_path, variable, columns, where, weight):
    expected = plain_mean(merged(tables).filter(BTBG02=1), columns, weight)
    for data in (saved(tables, tmp_path), merged(tables), [*tables.values()]):
        result = pisalens.mean(data, variable, where=where, countries="TUR", cycle=2019)
        assert numbers(result)[0] == expected
        assert any(weight in note for note in result.notes)


def test_each_student_counts_once_among_their_teachers(tables, tmp_path):
    data = pisalens.load(saved(tables, tmp_path), countries="TUR")
    alone, linked = pisalens.mean(data), pisalens.mean(data, where="BTBG02 > 0")
    assert numbers(linked) == pytest.approx(numbers(alone))
    assert linked.table["students"].item() == STUDENTS
    taught = merged(tables).filter(pl.col("MATWGT") > 0, IDCNTRY=792, BTBG02=1)["IDSTUD"].n_unique()
    assert pisalens.mean(data, by="BTBG02").table["students"][0] == taught


def test_teachers_variables_work_wherever_a_variable_goes(tables, tmp_path):
    data = pisalens.load(saved(tables, tmp_path), countries="TUR").define(WOMAN="BTBG02 = 1")
    women, men = numbers(pisalens.mean(data, by="BTBG02"))[:, 0]
    assert numbers(pisalens.gap(data, by="WOMAN"))[0, 0] == pytest.approx(women - men)
    assert numbers(pisalens.regress(data, "math ~ WOMAN"))[1, 0] == pytest.approx(women - men)
    assert (
        data.to_polars(["math", "BTBM14"]).height
        == tables["bst"].filter(IDCNTRY=792)["MATWGT"].count()
    )
    assert pisalens.variables(data, "BTBS14")["name"].to_list() == ["BTBS14"]


def test_a_weight_of_the_link_file_can_be_named(tables, tmp_path):
    result = pisalens.mean(saved(tables, tmp_path), where="BTBG02 = 1", weight="TCHWGT")
    assert numbers(result)[1] == plain_mean(merged(tables).filter(BTBG02=1), MATH, "TCHWGT")


def test_the_teachers_of_one_subject_alone_get_their_own_weight(tables, tmp_path):
    folder = saved(tables, tmp_path, ("bsg", "bst", "btm"))
    expected = plain_mean(merged(tables).filter(BTBG02=1), ["ITSEX"], "MATWGT")
    assert numbers(pisalens.mean(folder, "ITSEX", where="BTBG02 = 1"))[1] == expected
    with pytest.raises(InputError, match=r"no answers of science teachers.*`weight` to MATWGT"):
        pisalens.mean(folder, "scie", by="BTBG02")
    assert pisalens.mean(folder, "scie", by="BTBG02", weight="MATWGT").table.height


@pytest.mark.parametrize(
    ("kinds", "options", "message"),
    [
        (("bsg", "btm"), {"by": "BTBG02"}, "takes the link file"),
        (("bsg", "bst", "btm", "bts"), {"where": "BTBM14 > BTBS14"}, "one subject's at a time"),
        (("bsg", "bst", "btm"), {"by": "BTBG02", "weight": "ITSEX"}, "is not split"),
        (("bsg", "bst", "btm"), {"respondents": "teachers"}, "naming a teacher's variable"),
        (("bsg", "bst", "btm"), {"by": "BTBG2"}, "Did you mean BTBG02"),
    ],
)
def test_what_cannot_be_joined_says_why(tables, tmp_path, kinds, options, message):
    with pytest.raises(InputError, match=message):
        pisalens.mean(saved(tables, tmp_path, kinds), **options)


def test_repeated_links_are_refused(tables):
    with pytest.raises(InputError, match="repeat a student with the same teacher"):
        pisalens.mean(pl.concat([merged(tables)] * 2), cycle=2019)


def test_mathematics_by_the_teachers_sex_in_timss_2019(real):
    result = pisalens.mean(real / "timss2019-download", "math", by="BTBG02", grade=8)
    expected = np.array([[494.0642, 7.1399], [498.8289, 8.7376]])
    assert numbers(result) == pytest.approx(expected, abs=1e-4)


def test_a_teachers_answer_can_be_a_predictor(tables, tmp_path):
    options = {"variables": "ITSEX,BTBG02", "models": "lr", "folds": 3, "jobs": 1}
    study = pisalens.predictors(saved(tables, tmp_path), countries="TUR", **options)
    assert study.sample["students", "left_out"].row(0) == (STUDENTS, 0)
    assert any("MATWGT" in note for note in study.notes)


def test_a_filter_does_not_change_whose_teachers_are_meant(tables, tmp_path):
    data = pisalens.load(saved(tables, tmp_path))
    plain, filtered = (pisalens.mean(data, by="BTBG02", where=w) for w in (None, "scie > -999"))
    assert numbers(filtered) == pytest.approx(numbers(plain))


def test_a_country_that_lacks_a_file_is_named(tables, tmp_path):
    (saved(tables, tmp_path) / "btmturm7.csv").unlink()
    assert any(
        "teachers of TUR are not in" in n for n in pisalens.mean(tmp_path, by="BTBG02").notes
    )
    with pytest.raises(InputError, match="teachers of TUR are not in btmjpnm7"):
        pisalens.shares(tmp_path, "BTBG02")
    (tmp_path / "bstturm7.csv").unlink()
    assert "Left out, for want of a link file: TUR." in pisalens.mean(tmp_path, by="BTBG02").notes


def test_a_merge_with_one_subjects_teachers(tables):
    left = tables["bst"].join(tables["btm"].drop("IDSCHOOL"), ["IDCNTRY", "IDTEALIN"], "left")
    result = pisalens.mean(left, "BTBG02", cycle=2019, countries="TUR")
    assert numbers(result)[0] == plain_mean(merged(tables), ["BTBG02"], "MATWGT")
    with pytest.raises(InputError, match="no answers of science teachers"):
        pisalens.mean(left, "scie", by="BTBG02", cycle=2019)
    with pytest.raises(InputError, match="Such a table needs IDTEALIN"):
        pisalens.mean(left.drop("IDTEALIN").with_columns(TOTWGT=1), cycle=2019)


def test_a_name_that_passed_to_another_question_has_no_trend(real, tmp_path):
    for kind in ("bsg", "bst", "btm"):
        path = real / f"timss2019-download/{kind}turm7.sav"
        frame, meta = pyreadstat.read_sav(path)
        kept = [name for name in frame if re.match("ID|JK|BSMMAT|BTBG|...WGT$", name)]
        labels = {name: meta.column_names_to_labels[name] for name in kept}
        as_new_zealand = frame[kept].assign(IDCNTRY=554)
        pyreadstat.write_sav(as_new_zealand, tmp_path / f"{kind}nzlm7.sav", column_labels=labels)
    with pytest.raises(InputError, match=r"BTBG07C is labelled .*SECURITY.* another question"):
        pisalens.trend(tmp_path, real / "timss2023-nzl", of="BTBG07C")
    years = pisalens.trend(tmp_path, real / "timss2023-nzl", of="math", by="BTBG02").table
    assert years["flag"].is_null().all()
