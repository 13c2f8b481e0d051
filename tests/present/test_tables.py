"""`--table` and `table`: each number in its place, marks that mean something, and a true note."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest
from helpers import simulated

import pisalens
from pisalens import InputError
from pisalens.analyses import registry
from pisalens.present.manuscript import layout
from pisalens.present.manuscript.grid import PAGE, grids
from pisalens.present.manuscript.table import Absent, Number

MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
ODD = ["a & b", "50% [x]: y - z", "a_b <c>", "C:\\d", "=1+1"]


@cache
def cycles():
    later = simulated(3, 600)
    earlier = simulated(3, 600, seed=2).students.with_columns(CYC=pl.lit("06MS"))
    return pisalens.load(earlier), later.dataset()


def cell(table, label, *headings, after=""):
    """The cell in the first row with a label after some other, under the given headings."""
    labels = [line.label for line in table.lines]
    line = table.lines[labels.index(label, labels.index(after) if after else 0)]
    (place,) = (n for n, own in enumerate(table.columns) if set(headings) <= set(own))
    return line.cells[place]


def row(result, **values):
    return result.table.filter(**values).row(0, named=True)


def content(*results, **options):
    return pisalens.table(results, **options).content


def own_frame(countries=1, groups=ODD, each=300):
    rng, size = np.random.default_rng(1), countries * each
    x = rng.normal(size=size)
    return pl.DataFrame(
        {
            "CNT": np.repeat([f"Land {number}" for number in range(countries)], each),
            "G": np.resize(groups, size),
            "X": x,
            "BIG": 1000 * rng.normal(size=size),
            "Y": 500 + 30 * x + 80 * rng.normal(size=size),
            "W": 1.0,
        }
    )


def own_data(**sizes):
    return pisalens.load(own_frame(**sizes), weight="W", school="none", country="CNT")


ONE = {"countries": "XAA"}
CASES = [
    ("mean", ["math,read,I(math)"], {"by": "sex,sector"}),
    ("sd", ["math - read"], ONE),
    ("percentiles", ["math"], {"by": "sex"}),
    ("shares", ["sex,ST013Q01TA"], {}),
    ("levels", ["math,read"], ONE),
    ("ranking", ["math"], {"by": "sex"}),
    ("correlation", ["math", "ESCS"], {}),
    ("regress", ["read ~ ESCS", "math ~ ESCS * sex | school"], {"losses": True, "by": "sector"}),
    ("regress", ["math > 500 ~ ESCS + sex"], {"odds": True, "margins": True, "predict": "sex"}),
    ("regress", ["C(sector) ~ poly(ESCS, 2)"], {"margins": True, "missing": "indicator", **ONE}),
    ("regress", ["AGE ~ ESCS"], {"family": "quantile", "standardise": True, **ONE}),
    ("multilevel", ["read ~ ESCS + (1 + ESCS | school)"], {"se": "sandwich", **ONE}),
    ("equity", ["math"], ONE),
    ("describe", ["math,sex"], ONE),
    ("describe", ["math,sex"], {"by": "sector"}),
    ("reliability", ["ST013Q01TA,ST005Q01TA,reverse(ST011Q01TA)"], ONE),
    ("decompose", ["read ~ ESCS + ST013Q01TA"], {"by": "sex", "detail": True}),
    ("statistic", [lambda frame, weights: np.average(frame["AGE"], weights=weights), "AGE"], ONE),
    ("gap", ["math"], {"between": "average", "statistic": "sd"}),
    ("gap", ["math"], {"between": "p90,p10"}),
    ("gap", ["math ~ ESCS"], {"statistic": "regress", "by": "sex"}),
    ("gap", ["math ~ ESCS"], {"statistic": "decompose", "by": "sex", "between": "XAA,XAB"}),
    ("trend", [], {"statistic": "gap:percentiles", "by": "sex", "of": "math,read", **ONE}),
    ("trend", [], {"statistic": "regress", "of": "math ~ ESCS, math ~ ESCS + sex", **ONE}),
    ("trend", [], {"statistic": "describe", "of": "math,sex", **ONE}),
]


def test_every_statistic_has_a_case():
    assert {name for name, _, _ in CASES} == set(registry.STATISTICS)


@pytest.mark.parametrize(("name", "arguments", "options"), CASES)
def test_a_table_holds_the_results_numbers_and_no_others(name, arguments, options):
    data = cycles() if name == "trend" else cycles()[1:]
    result = getattr(pisalens, name)(*data, *arguments, jobs=1, **options)
    table = content(result)
    cells = [own for line in table.lines for own in line.cells]
    shown = [(own.value, own.se) for own in cells if isinstance(own, Number) and own.digits]
    is_small = pl.col("flag").str.contains("fewer than 30").fill_null(False)
    reported = result.table.filter(~is_small).drop_nulls("estimate")
    large = [(own.value, own.se) for own in cells if isinstance(own, Number) and not own.digits]
    shown += [pair for pair in large if pair[1] is not None]
    assert sorted(shown, key=str) == sorted(reported["estimate", "se"].rows(), key=str)
    assert sum(isinstance(own, Absent) for own in cells) == result.table.height - reported.height
    assert all(sum(grid.widths) <= PAGE + 1e-6 for grid in grids(table))
    assert "Simulated data" in table.title and "Simulated data" in table.notes[0]
    assert not any(code in str(table) for code in ("XAB", "ST013Q01TA", "sex[", "p90", "var("))


def test_models_stand_side_by_side_in_words():
    formulas = "read ~ ESCS", "read ~ ESCS * sex + I(AGE ** 2) | school"
    result = pisalens.regress(cycles()[1], *formulas, test="sex", **ONE)
    table = content(result)
    assert table.columns == (("(1)",), ("(2)",)) and table.errors == "below"
    escs, male = "Socio-economic status (ESCS)", row(result, term="sex[Male]")
    assert cell(table, "Male", "(2)", after="Sex (reference: Female)").value == male["estimate"]
    assert cell(table, "Male", "(1)") is None
    crossed = cell(table, f"{escs} {TIMES} Sex: Male", "(2)")
    assert crossed.se == row(result, term="ESCS:sex[Male]")["se"]
    assert cell(table, "Age²", "(2)").value == row(result, term="I(AGE ** 2)")["estimate"]
    assert cell(table, escs, "(1)").stars == "***"
    assert cell(table, "Intercept", "(1)").stars == cell(table, "R²", "(2)").stars == ""
    assert cell(table, "School fixed effects", "(2)") == "Yes"
    assert cell(table, "F", "(2)").value == row(result, term="test: sex")["estimate"]
    counts = [cell(table, name, "(1)").value for name in ("Students", "Schools")]
    assert counts == [male["students"], male["schools"]]
    assert f"leave out {600 - male['students']} of 600 students" in table.notes[0]


def test_a_reference_that_differs_between_models_heads_no_row():
    formulas = "read ~ sex", "read ~ C(sex, ref='Male')"
    table = content(pisalens.regress(cycles()[1], *formulas, **ONE))
    assert not any("reference" in line.label for line in table.lines)
    assert "“Female” for Sex and “Male” for Sex" in table.notes[0]


def test_a_mean_that_stands_in_for_the_intercept_has_no_stars():
    table = content(pisalens.regress(cycles()[1], "read ~ 0 + sex + ESCS", **ONE))
    assert cell(table, "Female").stars == cell(table, "Male").stars == ""
    assert cell(table, "Socio-economic status (ESCS)").stars == "***"


def test_an_odds_ratio_has_its_interval_and_is_tested_against_one():
    result = pisalens.regress(cycles()[1], "math > 500 ~ ESCS + sex", odds=True, **ONE)
    odds = row(result, term="odds ratio: sex[Male]")
    shown = cell(content(result), "Male", after="Odds ratios")
    assert odds["ci_low"] < 1 < odds["ci_high"] and odds["estimate"] > 3 * odds["se"]
    assert (shown.interval, shown.stars) == ((odds["ci_low"], odds["ci_high"]), "")


def test_a_trend_has_years_and_changes_across_and_marks_only_changes():
    result = pisalens.trend(*cycles(), of="math", link_error=2.5)
    table = content(result)
    for code, name in result.country_names.items():
        assert cell(table, name, "Mean", "2015").value == row(result, country=code)["estimate"]
        assert cell(table, name, "Mean", "2018").stars == ""
        change = row(result, country=code, term="2018 - 2015")
        shown = cell(table, name, f"2018 {MINUS} 2015")
        assert shown.se == change["se"]
        assert len(shown.stars) == sum(change["p_value"] < bound for bound in (0.05, 0.01, 0.001))
    assert "2.5 from 2015 in Mathematics" in table.notes[0]


def test_a_small_cell_is_withheld_and_explained():
    result = pisalens.mean(cycles()[1], "math", by="sector", **ONE)
    assert "fewer than 30" in row(result, sector="Private")["flag"]
    table = content(result)
    assert table.lines[0].cells[1] == Absent("a")
    assert table.notes[1] == "(a) Not reported, as it rests on fewer than 30 students or 5 schools."


def test_digits_follow_each_terms_size():
    result = pisalens.regress(own_data(), "Y ~ X + BIG + G")
    table = content(result)
    assert (cell(table, "X").digits, cell(table, "BIG").digits) == (1, 3)
    frame = own_frame().with_columns(pl.col("X") - pl.col("X").mean() + 0.003)
    near_zero = pisalens.mean(frame, "X", weight="W", school="none", country="CNT")
    assert content(near_zero).lines[0].cells[0].text == "0.003"
    table = content(result, digits=4)
    assert (cell(table, "X").digits, cell(table, "Students").digits) == (4, 0)


def test_awkward_labels_reach_the_table_whole():
    data = own_data()
    assert {own[-1] for own in content(pisalens.mean(data, "Y", by="G")).columns} == {*ODD}
    labels = {line.label for line in content(pisalens.regress(data, "Y ~ X * G")).lines}
    reference, *others = sorted(ODD)
    assert {f"G (reference: {reference})", *others} <= labels
    assert {f"X {TIMES} G: {label}" for label in others} <= labels
    gaps = content(pisalens.gap(data, "Y", by="G", statistic="sd"))
    assert [*gaps.columns] == [
        ("Standard deviation", f"{own} {MINUS} {reference}") for own in others
    ]


def test_many_countries_or_groups_go_down_the_page():
    result = pisalens.mean(own_data(countries=80, groups=["a", "b"], each=60), "Y", by="G", jobs=1)
    table = content(result)
    assert len(grids(table)) == 1 and [line.label for line in table.lines][80] == "Average"
    expected = row(result, country="Land 7", G="b")["estimate"]
    assert cell(table, "Land 7", "Mean", "b").value == expected

    groups = [f"g{number}" for number in range(30)]
    result = pisalens.regress(own_data(groups=groups, each=900), "Y ~ X", by="G")
    table = content(result)
    assert len(grids(table)) == 1
    assert cell(table, "g7", "X").value == row(result, G="g7", term="X")["estimate"]


def test_a_ranking_names_the_countries_that_do_not_differ(data):
    result = pisalens.ranking(data, "math")
    table, names = content(result), result.country_names
    for place, own in enumerate(result.table.drop_nulls("rank").iter_rows(named=True)):
        name = names[own["country"]]
        assert table.lines[place].label == name
        assert cell(table, name, "Rank").value == own["rank"]
        alike = cell(table, name, "Not significantly different from")
        assert {c for c in names if names[c] in alike} == {*own["not_different_from"].split()}


def test_several_results_share_a_table_and_the_note_tells_them_apart():
    data = cycles()[1]
    everyone, poor = (
        pisalens.regress(data, "read ~ sex", where=w, **ONE) for w in (None, "ESCS<0")
    )
    table = content(everyone, poor, title="Mine", labels={"sex": "Gender"})
    expected = row(poor, term="sex[Male]")
    assert cell(table, "Male", "(2)", after="Gender (reference: Female)").se == expected["se"]
    assert cell(table, "Students", "(2)").value == expected["students"] < 600
    assert table.title == "Mine" and "For (2): Only students with" in table.notes[0]

    whole, split = (pisalens.mean(data, "math", by=by) for by in (None, "sex"))
    assert [own[-1] for own in content(whole, split).columns[:3]] == ["All", "Female", "Male"]
    difference = content(whole - pisalens.sd(data, "math"))
    assert difference.lines[0].cells[0].stars == "***"
    with pytest.raises(InputError, match="Did you mean SEX"):
        content(split, labels={"sexx": "Gender"})
    with pytest.raises(InputError, match="takes what a statistic"):
        pisalens.table(split.table)


@pytest.mark.parametrize(
    ("variable", "options", "said", "unsaid"),
    [
        ("math", {}, ["W_FSTUWT", "10 plausible values", "80 balanced", "0.5"], ["Only"]),
        ("AGE", {"where": "sex = 'Male'"}, ["Only students with Sex = 'Male'"], ["plausible"]),
        ("PV1MATH", {"replicates": "none"}, ["built from schools", "One plausible"], ["Fay"]),
        ("AGE", {"weight": "none"}, ["Unweighted"], ["weighted by"]),
        ("D", {"define": "D = math - read"}, [f"D is defined as Mathematics {MINUS} Reading"], []),
    ],
)
def test_the_note_states_the_method_that_was_used(variable, options, said, unsaid, folder):
    note = content(pisalens.mean(folder, variable, **ONE, **options)).notes[0]
    assert all(words in note for words in said) and not any(words in note for words in unsaid)


def test_the_note_names_the_design_of_real_files(real):
    note = content(pisalens.mean(real / "timss2019-tur")).notes[0]
    assert "TOTWGT" in note and "5 plausible values" in note and "150 paired jackknife" in note
    assert "imulated" not in note


@pytest.mark.parametrize("ending", ["docx", "tex", "md", "html", "XLSX"])
def test_the_command_and_the_function_write_a_file(ending, folder, run, tmp_path):
    file, other = tmp_path / f"new/a.{ending}", tmp_path / f"new/b.{ending}"
    code, printed, errors = run("mean", folder, "--countries", "XAA", "--table", file)
    assert code == 0 and "estimate" in printed and f"Table: {file}" in errors
    result = pisalens.mean(folder, table=other, **ONE)
    assert isinstance(result.table, pl.DataFrame) and {*file.parent.iterdir()} == {file, other}
    if ending in ("tex", "md", "html"):
        text = pisalens.table(result).text(ending)
        assert file.read_bytes().decode() == other.read_bytes().decode() == text
    assert f"{result.table['estimate'][0]:.1f}" in pisalens.table(result)._repr_html_()


def test_a_bad_file_is_refused_before_the_data_are_opened(run, tmp_path):
    (tmp_path / "folder.md").mkdir()
    (tmp_path / "file").touch()
    faults = {
        "a.pdf": "must end in .docx, .tex",
        "folder.md": "is a folder",
        "file/a.md": "is a file",
        f"{'a' * 300}.md": "Cannot write",
    }
    for name, words in faults.items():
        code, _, errors = run("mean", tmp_path / "no-data", "--table", tmp_path / name)
        assert code == 2 and words in errors
    (tmp_path / "data.xlsx").touch()
    assert (
        "holds the data"
        in run("mean", tmp_path / "data.xlsx", "--table", tmp_path / "data.xlsx")[2]
    )
    assert "Name its file with `--table`" in run("mean", tmp_path, "--digits", 2)[2]
    assert "does not take '--table'" in run("network", tmp_path, "--table", "a.md")[2]
    assert {path.name for path in tmp_path.iterdir()} == {"folder.md", "file", "data.xlsx"}


def test_a_table_that_is_too_large_leaves_the_earlier_file(data, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_CELLS", 3)
    (file := tmp_path / "a.md").write_text("earlier")
    with pytest.raises(InputError, match="past the limit of 3"):
        pisalens.mean(data, table=file)
    assert file.read_text() == "earlier"


def test_the_file_is_no_part_of_the_record(folder, run, tmp_path):
    out, file = tmp_path / "out", tmp_path / "secret.md"
    assert run("mean", folder, "--countries", "XAA", "--table", file, "--out", out)[0] == 0
    record = json.loads(text := (out / "run.json").read_text())
    assert "secret" not in text
    file.unlink()
    record["settings"]["table"] = str(file)
    (tmp_path / "run.json").write_text(json.dumps(record))
    code, _, errors = run("mean", folder, "--settings", tmp_path)
    assert code == 2 and "never where to run it or where to write" in errors and not file.exists()


def test_a_plain_mean_loads_no_writer(folder):
    script = (
        "import sys; from pisalens.cli import main; assert not main(['mean', sys.argv[1]]); "
        "assert not [m for m in sys.modules if 'docx' in m or 'manuscript' in m or 'xlsx' in m]"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True, capture_output=True)
