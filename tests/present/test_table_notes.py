"""The note under a manuscript's table is true of each column, and says what its numbers need."""

import pickle
import re
from dataclasses import replace
from functools import cache

import polars as pl
import pytest
from helpers import simulated

import pisalens
from pisalens.engine.notes import LinkNote

BOOKS = "Books at home is coded 1 ("


@cache
def country():
    return pisalens.load(simulated(3, 600).students, countries="XAA")


def content(*results):
    return pisalens.table(results).content


def note(*results):
    return content(*results).notes[0]


@pytest.mark.parametrize(
    ("name", "arguments", "options", "is_by_code"),
    [
        ("mean", ["ST013Q01TA"], {}, True),
        ("correlation", ["ESCS", "st013q01ta"], {}, True),
        ("regress", ["ST013Q01TA ~ ESCS"], {}, True),
        ("regress", ["ESCS ~ I(ST013Q01TA)"], {}, True),
        ("mean", ["ESCS"], {"where": "ST013Q01TA > 2"}, True),
        ("mean", ["ESCS"], {"by": "ST013Q01TA > 2"}, True),
        ("mean", ["MANY"], {"define": "MANY = ST013Q01TA > 2"}, True),
        ("mean", ["ESCS"], {"by": "ST013Q01TA", "where": "sex = 'Male'"}, False),
        ("shares", ["ST013Q01TA"], {}, False),
        ("regress", ["ESCS ~ ST013Q01TA * sex"], {"predict": "sex", "losses": True}, False),
    ],
)
def test_codes_are_explained_where_they_count(name, arguments, options, is_by_code):
    said = note(getattr(pisalens, name)(country(), *arguments, **options))
    assert (BOOKS in said) == ("coded" in said) == is_by_code


def test_models_on_different_samples_are_not_said_to_share_one():
    formulas = ["AGE ~ ESCS", "AGE ~ ESCS + sex"]
    everyone, poor = (pisalens.regress(country(), formulas, where=w) for w in (None, "ESCS < 0"))
    assert "All models are fitted on one sample." in note(everyone)
    assert "Model 1" not in note(everyone) and "compared with" not in note(everyone)
    said = note(everyone, poor)
    assert "All models" not in said and "Models (3) and (4) are fitted on one sample." in said


def test_numbered_columns_of_different_kinds_are_told_apart():
    methods = ("pearson", "spearman")
    said = note(*(pisalens.correlation(country(), "AGE", "ESCS", method=own) for own in methods))
    assert said.endswith("For (1): Pearson's correlation. For (2): Spearman's correlation.")


def test_a_flag_of_every_column_does_not_follow_the_words_for_one():
    said = note(*(pisalens.mean(country(), "PV1MATH", where=w) for w in (None, "ESCS < 0")))
    assert said.index("One plausible value") < said.index("For (2)")


def test_a_gap_stands_after_its_groups():
    means, gap = (each(country(), "math", by="sex") for each in (pisalens.mean, pisalens.gap))
    table = content(means, gap)
    assert [own[-1] for own in table.columns] == ["Female", "Male", "Female \N{MINUS SIGN} Male"]
    values = [*means.table["estimate"], *gap.table["estimate"]]
    assert [cell.value for cell in table.lines[0].cells] == values
    assert table.title.startswith("Mathematics: mean by Sex, with differences")


def test_percentages_keep_their_unit_among_scores():
    table = content(pisalens.levels(country(), "math"), pisalens.percentiles(country(), "math"))
    assert {"Level 2, %", "50th"} <= {line.label for line in table.lines}


def test_a_difference_is_headed_so_and_explains_both_its_sides():
    second = pisalens.mean(country().define(MORE="read + 10"), "MORE")
    table = content(pisalens.mean(country(), "math") - second)
    assert table.columns == (("Mean", "Difference"),)
    assert "MORE is defined as Reading + 10." in table.notes[0]


def test_link_errors_and_members_do_not_rest_on_a_notes_wording():
    later = simulated(3, 600).students
    earlier = simulated(3, 600, seed=2).students.with_columns(CYC=pl.lit("06MS"))
    result = pickle.loads(pickle.dumps(pisalens.trend(earlier, later, of="math")))
    said = note(result)
    assert "2.33 from 2015 in Mathematics" in said and "mean of the 3 countries" in said
    reworded = LinkNote("Other words.")
    vars(reworded).update(vars(next(own for own in result.notes if isinstance(own, LinkNote))))
    assert "2.33 from 2015 in Mathematics" in note(replace(result, notes=(reworded,)))


def test_a_renamed_question_keeps_its_names_in_the_note(real):
    result = pisalens.trend(real / "pisa2012-tur", real / "pisa2015-tur", by="ST011Q06TA")
    assert "“Internet” is ST011Q06TA in 2015, and is followed as ST26Q06 in 2012." in note(result)


def test_the_first_values_variance_is_said_only_of_the_cycle_that_takes_it(real):
    said = note(pisalens.trend(real / "timss1995-jpn", real / "timss2015-jpn", of="math"))
    assert re.search(r"from 75 [^,]+, with the first [^,]+, or from 150 [^,]+\(JK2\)\.", said)


def test_results_by_teacher_are_said_to_be_about_students(real):
    said = note(pisalens.mean(real / "timss2023-nzl", "math", by="BTBG02"))
    assert "weight is split among their mathematics teachers" in said and "Not used" not in said


def test_latex_splits_a_wide_table_and_never_takes_the_smallest_type():
    text = pisalens.table(pisalens.percentiles(country(), "math", by="ST013Q01TA")).text("tex")
    assert r"\tiny" not in text
    assert max(map(float, re.findall(r"linewidth<([\d.]+)em", text))) <= 43
