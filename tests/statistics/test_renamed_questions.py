"""A trend follows a question that an earlier cycle holds under another name."""

import numpy as np
import polars as pl
import pytest
from helpers import numbers

import pisalens as pisa
from pisalens import InputError


@pytest.fixture
def with_answers(extract):
    def load(year, **highest):
        frame, rng = extract(year, ["JPN"]), np.random.default_rng(year)
        answers = {name: rng.integers(1, top + 1, frame.height) for name, top in highest.items()}
        return pisa.load(frame.hstack(pl.DataFrame(answers)), cycle=year)

    return load


def test_books_at_home_are_followed_through_turkeys_cycles(real):
    folders = [real / f"pisa{year}-tur" for year in (2012, 2015, 2018)]
    result = pisa.trend(*folders, of="math", where="ST013Q01TA >= 4")
    own = pisa.mean(folders[0], "math", where="ST28Q01 >= 4")
    found = result.table.filter(term="2012").select("estimate", "se").to_numpy()
    assert found == pytest.approx(numbers(own))
    note = "“Books at home” is ST013Q01TA in 2018, and is followed as ST28Q01 in 2012."
    assert [each for each in result.notes if "Books" in each] == [note]


def test_a_name_that_passed_to_another_question_is_not_read_for_it(with_answers):
    """ST26Q01 is a desk in 2012, and something else before."""
    earlier = with_answers(2009, ST20Q01=2, ST26Q01=2)
    result = pisa.trend(earlier, with_answers(2012, ST26Q01=2), by="ST26Q01", link_error=3)
    own = pisa.mean(earlier, "math", by="ST20Q01")
    found = result.table.filter(term="2009")
    assert found["ST26Q01"].to_list() == own.table["ST20Q01"].to_list() == ["Yes", "No"]
    assert found["estimate"].to_list() == pytest.approx(own.table["estimate"].to_list())


def test_a_question_whose_answers_changed_is_refused_with_its_cycle(with_answers):
    cycles = with_answers(2018, ST013Q01TA=6), with_answers(2022, ST255Q01JA=7)
    with pytest.raises(InputError, match="ST013Q01TA in 2018, but its answers are not known"):
        pisa.trend(*cycles, by="ST255Q01JA")


def test_a_question_that_a_cycle_lacks_is_refused_with_its_cycle(with_answers):
    with pytest.raises(InputError, match="The data of 2012 lack ST013Q01TA"):
        pisa.trend(with_answers(2012, ST26Q01=2), with_answers(2015, ST013Q01TA=6), by="ST013Q01TA")


def test_a_cycle_between_that_lacks_the_question_is_named(with_answers):
    cycles = [with_answers(2006, ST13Q01=2), with_answers(2009, ST26Q01=2)]
    with pytest.raises(InputError, match="“Desk” is ST26Q01 in 2012, and the data of 2009 lack it"):
        pisa.trend(*cycles, with_answers(2012, ST26Q01=2), by="ST26Q01")
