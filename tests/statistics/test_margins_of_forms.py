"""Margins where several terms rest on one variable."""

import pytest

import pisalens
from pisalens.errors import InputError


def margins(data, terms):
    table = pisalens.regress(data, f"math ~ {terms}", margins=True, countries="XAA").table
    return table.filter(table["term"].str.starts_with("margin"))["estimate"].to_list()


@pytest.mark.parametrize("terms", ["center(ESCS) + I(ESCS ** 2)", "I(ESCS ** 2) + I(ESCS ** 3)"])
def test_forms_that_cannot_move_apart_are_refused(data, terms):
    with pytest.raises(InputError, match="are all forms of ESCS"):
        margins(data, terms)
    assert pisalens.regress(data, f"math ~ {terms}", countries="XAA").table.height


def test_forms_computed_from_one_term_have_one_margin(data):
    (plain,) = margins(data, "ESCS + I(ESCS ** 2)")
    assert margins(data, "center(ESCS) + I(center(ESCS) ** 2)") == pytest.approx([plain])


def test_a_schools_mean_stays_while_a_students_value_moves(data):
    assert len(margins(data, "ESCS + school_mean(ESCS)")) == 2
