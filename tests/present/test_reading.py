"""What the page says to a reader who knows no codes and no options."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import QUICK
from sector_calibration import Population, frame, sectors

import pisalens
from pisalens.analyses.network.views import words as cluster_words
from pisalens.analyses.sectors.compared import LIKE_SCHOOLS, LIKE_STUDENTS, RAW
from pisalens.analyses.sectors.views.summary import summary
from pisalens.engine.notes import ReferencesNote, VerbatimNote
from pisalens.present.atlas import Atlas
from pisalens.present.figures.label_places import are_legible
from pisalens.present.page.absence import _reason
from pisalens.present.page.findings import findings
from pisalens.present.page.notes import for_a_reader
from pisalens.present.page.tables import page_tables
from pisalens.present.report import Document

ATLAS = Atlas({"NLD": "Netherlands", "YUG": "Serbia", "EST": "Estonia", "CHE": "Switzerland"})


@pytest.fixture(scope="module")
def means(data):
    return pisalens.mean(data, "math", by="ST013Q01TA")


@pytest.mark.parametrize(
    ("note", "read"),
    [
        ("Left out: CHE, NLD and YUG.", "Left out: the Netherlands, Serbia and Switzerland."),
        ("NLD is left out.", "The Netherlands is left out."),
        ("In YUG (4%), ST013Q01TA is rare.", "In Serbia (4%), “Books at home” is rare."),
        ("YUG 2003 is withheld from it.", "Serbia, in 2003, is withheld from it."),
        ("No sector. To compare others, use `gap` with `by`.", "No sector."),
        ("EST is left out: it is small; lower `folds`.", "Estonia is left out: it is small."),
        ("Not used, whom `respondents` can choose: a.sav.", "Not used: a.sav."),
        ("Not used: EST.csv, data/YUG and NLD_2.", None),
        ("The answer “EST” and 'YUG', or COBN = NLD.", None),
        ("Background is ST013Q01TA (Books at home).", None),
        (VerbatimNote("ST013Q01TA is followed as BOOKS."), None),
        (ReferencesNote("Categories are compared with EST."), None),
    ],
)
def test_a_note_gives_names_and_leaves_other_text_alone(means, note, read):
    assert for_a_reader(note, means, ATLAS) == (read or note)


def test_a_variable_with_a_countrys_code_is_not_taken_for_it(small):
    result = pisalens.mean(small.students.with_columns(EST="ESCS"), "EST")
    said = for_a_reader("In YUG, many lack EST.", result, ATLAS)
    assert said == "In Serbia, many lack EST."


def test_only_a_note_on_what_is_left_out_is_given_as_the_reason():
    notes = ["Replicates built from schools: Serbia.", "Too few schools for a gap: Serbia."]
    assert _reason("YUG", ATLAS, [], notes).endswith(f"say: {notes[1]}")
    assert "Replicates" not in _reason("YUG", ATLAS, [], notes[:1])


def test_no_name_stands_by_another_countrys_point():
    points = np.array([[0.0, 0.0], [100.0, 0.0]])
    for place, is_shown in (([15.0, 0.0], True), ([45.0, 0.0], True), ([85.0, 0.0], False)):
        places = np.array([place, [115.0, 0.0]])
        assert are_legible(points, ["Abc", "Def"], places).tolist() == [is_shown, True]


def test_a_tables_flags_name_their_country(world):
    result = pisalens.mean(world, "math", countries="GBR,SWE")
    cells = " ".join(
        cell
        for table in page_tables(result, Document.of(result).atlas)
        for row in table.rows
        for cell in row.cells
    )
    assert "the United Kingdom, in 2003, is withheld" in cells and "GBR" not in cells
    (table,) = page_tables(result, Document.of(result).atlas)
    assert "one plausible value" in table.note and "one plausible value" not in cells
    assert "withheld" not in table.note


def test_a_rank_says_when_the_oecd_withholds_the_result(world):
    ranking = pisalens.ranking(world, "math", countries="GBR,SWE")
    for code, is_withheld in (("GBR", True), ("SWE", False)):
        report = Document.of(ranking, code)
        first = findings(report.chapters[0], report.atlas)[0]
        assert first.endswith("trends, because its response rates were too low.") == is_withheld


def test_the_average_is_shaded_where_the_finding_calls_it_not_different(world):
    ranking = pisalens.ranking(world, "math", countries="DEU,FIN,POL,SWE,ESP")
    verdicts = set()
    for code in ranking.country_names:
        report = Document.of(ranking, code)
        is_alike = "not clearly different from the" in findings(report.chapters[0], report.atlas)[0]
        bands = pisalens.plot(ranking, "ranking", focus=code).to_dict()
        rows = bands["datasets"][bands["layer"][0]["data"]["name"]]
        assert ("Average" in str(rows)) == is_alike
        verdicts.add(is_alike)
    assert verdicts == {True, False}


def test_the_checks_findings_can_be_left_out_and_a_direction_names_its_country(data):
    report = Document.of(pisalens.predictors(data, countries="XAA", models="lr", **QUICK))
    every, main = (findings(report.chapters[0], report.atlas, checks=own) for own in (True, False))
    assert "guessing gives 50%" in " ".join(every)
    assert "guessing" not in " ".join(main)
    directions = [each for each in main if "other answers being equal" in each]
    assert directions and all(each.startswith("In Alandria, ") for each in directions)
    assert "489 points (the published OECD average)" in main[0]


@pytest.fixture(scope="module")
def two_countries():
    return sectors(frame([Population(odds=(0, 0.5, 0))] * 2, 1))


def summary_of(study, sizes, *, is_picked):
    """Plant the gaps, each with a standard error of 5. One without a size is withheld."""
    planted = dict(zip((RAW, LIKE_STUDENTS, LIKE_SCHOOLS), sizes, strict=True))
    size = pl.col("gap").replace_strict(planted, default=None, return_dtype=pl.Float64)
    gaps = study.sector_gaps.with_columns(
        estimate=size,
        se=5.0,
        ci_low=size - 10,
        ci_high=size + 10,
        p_value=pl.when(size.abs() > 10).then(1e-6).otherwise(0.5),
        flag=pl.when(size.is_null()).then(pl.lit("withheld")),
    )
    names = study.run.country_names
    return summary(
        replace(study, sector_gaps=gaps), Atlas(names, min(names) if is_picked else None)
    )


@pytest.mark.parametrize(
    ("sizes", "of_one", "of_all"),
    [
        (
            (40, 2, -30),
            "40 points higher than .*background, no gap is clear; .* 30 points lower",
            "higher .* in 2 of 2 countries; .* no gap is clear .* none of 2 and lower in 2",
        ),
        ((2, -3, 4), "do not differ clearly .* whether or not", "do not differ clearly"),
        ((2, -30, None), "do not differ clearly from public ones; .* 30 points lower.$", "in 2.$"),
        ((40, None, None), "40 points higher .*, but the data allow no comparison", "countries.$"),
    ],
)
def test_the_sectors_open_with_one_sentence_on_all_gaps(two_countries, sizes, of_one, of_all):
    for is_picked, pattern in ((True, of_one), (False, of_all)):
        said = summary_of(two_countries, sizes, is_picked=is_picked)
        assert re.search(pattern, said) and ". " not in said


def test_a_large_cluster_is_counted_in_the_opening_and_named_beside_its_figure(world):
    study = pisalens.network(world, resamples=5, trials=10, jobs=1)
    atlas = Atlas(study.run.country_names, "CAN")
    full = next(cluster_words.membership(study, atlas))
    named = re.split(", | and ", re.search(r"with (.*) \(cluster", full)[1])
    assert f"with {len(named)} other countries" in cluster_words.summary(study, atlas)
    assert "compared with all the countries here" in full
