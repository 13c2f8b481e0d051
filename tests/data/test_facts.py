"""The cycles' TOML files as typed facts."""

import pickle
import tomllib

import msgspec
import pytest

from pisalens.data.aliases import ALIASES
from pisalens.data.cycles import common_cycle, cycles, parse_cycle


def common(*keys):
    return common_cycle([cycles()[key] for key in keys])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("yaer = 2018", "yaer"),
        ("year = '2018'", "year"),
        ("columns.wieght = 'W'", "wieght"),
        ("variables.X = { lable = 'Age' }", "lable"),
        ("domains.math = { label = 'Mathematics' }", "pvs"),
        ("link_errors.math = { last = 2.0 }", "link_errors"),
    ],
)
def test_a_slip_in_a_file_is_refused(text, named):
    with pytest.raises(msgspec.ValidationError, match=named):
        parse_cycle("made up", tomllib.loads(text))


@pytest.mark.parametrize("cycle", cycles().values(), ids=str)
def test_the_names_that_facts_refer_to_exist(cycle):
    assert {listed.scale for listed in cycle.listed_variables.values()} <= {"", *cycle.scales}
    for alias, rules in cycle.aliases.items():
        labels = {*ALIASES[alias].value_labels.values()}
        assert {label for rule in rules for label in rule.matches} == labels
        assert all(rule.partial or {*rule.matches} == labels for rule in rules)
    for domain in cycle.domains.values():
        assert not domain.levels or {cycle.levels.baseline, cycle.levels.top} <= {*domain.levels}
    assert pickle.loads(pickle.dumps(cycle)).variables == cycle.variables


def test_an_extract_of_unknown_year_keeps_only_what_its_cycles_share():
    cycle = common("pisa2015", "pisa2018")
    assert (cycle.key, cycle.title, cycle.year) == ("pisa2015 or pisa2018", "PISA", None)
    assert (cycle.oecd, cycle.marks, cycle.download) == ((), (), None)
    assert cycle.design.weight == "W_FSTUWT"
    assert list(cycle.withheld) == ["VNM"]
    reading = cycle.domains["read"]
    assert (reading.average, "1b" in reading.levels, "1c" in reading.levels) == (None, True, False)
    assert [rule.column for rule in cycle.aliases["sector"]] == [
        "SC013Q01TA",
        "PRIVATESCH",
        "SCHLTYPE",
    ]
    assert common("pisa2000", "pisa2003").variables["AGE"].valid == ()
    assert common("timss4-2019", "timss8-2019").domains == {}
