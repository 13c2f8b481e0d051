"""A trend follows a question that an earlier cycle holds under another name."""

import numpy as np
import polars as pl
import pytest
from helpers import numbers

import pisalens as pisa
from pisalens import InputError
from pisalens.data.readers.frame import FrameSource
from pisalens.language.variable import Variable

YES_NO, BOOKS = ["Yes", "No"], ["0-10", "11-25", "26-100", "101-200", "Over 200"]
OFTEN = ["Always", "Almost always", "Sometimes", "Never"]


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


def iea_cycle(year, score="ASMMAT", **questions):
    """Invented fourth-graders. Each question is given by its label and its answers."""
    rng, size = np.random.default_rng(year), 600
    place = np.arange(size)
    frame = pl.DataFrame(
        {
            "IDCNTRY": 392,
            "IDSCHOOL": place // 20 + 1,
            "IDSTUD": place + 1,
            "TOTWGT": rng.uniform(20, 40, size),
            "JKZONE": place // 40 + 1,
            "JKREP": place // 20 % 2,
            **{f"{score}0{n}": rng.normal(500, 80, size) for n in range(1, 6)},
            **{name: rng.integers(1, len(own) + 1, size) for name, (_, own) in questions.items()},
        }
    )
    codebook = [
        Variable(name, label=label, value_labels={float(n): a for n, a in enumerate(own, 1)})
        for name, (label, own) in questions.items()
    ]
    return pisa.load([FrameSource(frame, "invented", codebook)], cycle=year)


@pytest.mark.parametrize(
    ("score", "years", "names"),
    [
        ("ASMMAT", (2003, 2007), ("ASBGBOOK", "AS4GBOOK")),
        ("ASMMAT", (2007, 2019), ("AS4GBOOK", "ASBG04")),
        ("ASRREA", (2006, 2016), ("ASBGBOOK", "ASBG04")),
    ],
)
def test_books_are_followed_where_they_are_also_the_background(score, years, names):
    earlier, later = (
        iea_cycle(year, score, **{name: ("Books in your home", BOOKS)})
        for year, name in zip(years, names, strict=True)
    )
    found = pisa.trend(earlier, later, by=names[1]).table.filter(term=str(years[0]))
    own = pisa.mean(earlier, earlier.main_score, by=names[0])
    assert found.select("estimate", "se").to_numpy() == pytest.approx(numbers(own))


@pytest.mark.parametrize(
    ("before", "after"), [("ST006Q01TA", "ST006Q03JA"), ("ST011Q06TA", "ST250Q05JA")]
)
def test_a_question_with_the_same_label_and_another_meaning_is_refused(with_answers, before, after):
    """ISCED 6 was a doctorate and is a bachelor's degree. The internet no longer counts phones."""
    cycles = with_answers(2018, **{before: 2}), with_answers(2022, **{after: 2})
    with pytest.raises(InputError, match=f"{before} in 2018, but in 2022 it asks about"):
        pisa.trend(*cycles, by=after)


def test_a_computer_is_not_a_computer_or_tablet():
    earlier = iea_cycle(2007, AS4GTH02=("Computer", YES_NO))
    with pytest.raises(InputError, match="asks about a computer or a tablet"):
        pisa.trend(earlier, iea_cycle(2019, ASBG05A=("Computer or tablet", YES_NO)), by="ASBG05A")


def test_a_cycle_with_the_same_name_and_other_codes_is_refused():
    label = "How often speak the language of the test at home"
    first, last = iea_cycle(2007, AS4GOLAN=(label, OFTEN)), iea_cycle(2015, ASBG03=(label, OFTEN))
    between = iea_cycle(2011, ASBG03=(label, ["Always or almost always", "Sometimes", "Never"]))
    assert pisa.trend(first, last, by="ASBG03").table["ASBG03"].n_unique() == 4
    for cycles in ([first, between, last], [between, last]):
        with pytest.raises(InputError, match="coded otherwise in 2011 than in 2015"):
            pisa.trend(*cycles, by="ASBG03")
