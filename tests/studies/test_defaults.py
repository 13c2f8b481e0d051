"""The default predictors and the background of each cycle, against what the files say."""

import polars as pl
import pytest
from polars_readstat import write_readstat

import pisalens
from pisalens.analyses.predictors.selection import (
    choose_themes,
    choose_threshold,
    choose_variables,
    gives_outcome_away,
)
from pisalens.data.cycles import cycles, is_redefined
from pisalens.data.scope import DataScope
from pisalens.language.variable import Variable


def defaults(data):
    return choose_variables(DataScope(data), data, None, None, derived=True)


def test_the_defaults_have_labels_of_their_own_and_do_not_come_from_the_test():
    assert sum(cycle.reuses_names for cycle in cycles().values()) >= 24
    for cycle in cycles().values():
        if cycle.reuses_names:
            themed = {name: known for name, known in cycle.variables.items() if known.theme}
            assert len(themed) >= 10, cycle
            assert len({known.label for known in themed.values()}) == len(themed), cycle
            for name, known in themed.items():
                assert known.label and known.fits(known.label), (cycle, name)
                assert not gives_outcome_away(Variable(name)), (cycle, name)


@pytest.mark.parametrize(
    ("folder", "options", "absent"),
    [
        ("pisa2006-ury", {}, 0),
        ("pisa2012-tur", {}, 0),
        ("timss2015-jpn", {}, 4),  # It has no file of the parents' answers.
        ("timss2019-download", {"grade": 4}, 0),
        ("timss2019-download", {"grade": 8}, 0),
        ("timss2023-nzl", {}, 0),
    ],
)
def test_real_files_hold_the_defaults_with_the_listed_codes(real, folder, options, absent):
    data = pisalens.load(real / folder, **options)
    chosen, _ = defaults(data)
    known = {name: each for name, each in data.cycle.variables.items() if each.theme}
    assert len(chosen) == len(known) - absent
    frame = data.read([variable.name for variable in chosen])
    for name in (variable.name for variable in chosen):
        answers = frame[name].drop_nulls()
        assert answers.len() > 0.45 * frame.height, name
        if known[name].value_labels and answers.dtype.is_numeric():
            assert set(answers) <= known[name].value_labels.keys(), name
    assert data.layout.background == data.cycle.columns.background


def test_an_extract_with_plain_names_has_defaults(world):
    chosen, notes = defaults(world)
    themes = choose_themes(world, chosen, None)
    assert [len(members) for members in themes.values()] == [1, 2, 6]
    assert "chosen by their names" in notes[0]


def pirls_file(small, folder, name, labels):
    """One country's students in PIRLS's layout, with yes-or-no questions under these labels."""
    frame = small.students.filter(CNT="XAA").select(
        IDCNTRY=392,
        IDSCHOOL="CNTSCHID",
        IDSTUD="CNTSTUID",
        TOTWGT="W_FSTUWT",
        JKZONE=pl.col("CNTSCHID") % 100 // 2 + 1,
        JKREP=pl.col("CNTSCHID") % 2,
        ITSEX="ST004D01T",
        ASDAGE=pl.col("AGE") - 5,
        ASBG03=pl.col("CNTSTUID") % 3 + 1,
        ASBG04=pl.col("CNTSTUID") % 5 + 1,
        **{column: pl.col("CNTSTUID") % 2 + 1 for column in labels},
        **{f"ASRREA0{n}": f"PV{n}READ" for n in range(1, 6)},
    )
    folder.mkdir(exist_ok=True)
    write_readstat(frame, str(folder / name), variable_labels=labels)
    return pisalens.load(folder)


def test_a_question_counts_only_if_its_label_confirms_it(small, tmp_path):
    labels = {"ASBG05B": "GEN\\HOME POSSESS\\STUDY DESK", "ASBG05C": "GEN\\HOME POSSESS\\PIANO"}
    data = pirls_file(small, tmp_path, "asgjpnr5.sav", labels)
    chosen, notes = defaults(data)
    assert [variable.name for variable in chosen][-1] == "ASBG05B"
    assert (data.variable("ASBG05B").short_label, data.variable("ASBG05C").short_label) == (
        "Desk",
        "",
    )
    assert "leave out ASBG05C" in notes[-1]
    assert choose_threshold(data, data.variable("read"), None)[1] == "500, the centre of the scale"


def test_books_stand_in_for_a_background_that_the_folder_lacks(small, tmp_path):
    before = pirls_file(small, tmp_path / "a", "asgjpnr4.sav", {"ASBGHRL": "Home resources"})
    after = pirls_file(small, tmp_path / "b", "asgjpnr5.sav", {"ASBG05B": "Desk"})
    assert (before.layout.background, after.layout.background) == ("ASBGHRL", "ASBG04")
    assert "lack ASBHSES, so background is ASBG04" in pisalens.equity(after, "read").notes[0]
    assert "one question" in pisalens.mean(after, "read", by="escs_quarter").notes[1]
    assert not any("background is" in note for note in pisalens.equity(before, "read").notes)
    with pytest.raises(pisalens.InputError, match="ASBGHRL in 2016 and ASBG04 in 2021"):
        pisalens.trend(before, after, of="read", by="escs_quarter")


def test_a_name_that_passed_to_another_question_has_no_trend():
    earlier, later = cycles()["timss8-2019"], cycles()["timss8-2023"]
    assert is_redefined("BSBG05B", earlier, later)
    assert not is_redefined("BSBG04", earlier, later)


def test_a_reused_question_number_does_not_date_a_table():
    own = pl.DataFrame({"ST22Q01": [1, 2, 3] * 20})
    assert not pisalens.load(own, weight="none", school="none").cycle.is_known


@pytest.mark.parametrize(
    "name",
    [
        "PV2CIL",
        "NWLCIV",
        "PVLIT3",
        "NUMSTATUS",
        "PPC_SCORE",
        "BSMIBM01",
        "ASMPV01",
        "ASDRLOWP",
        "ME72081B",
    ],
)
def test_what_comes_from_a_test_gives_the_outcome_away(name):
    assert gives_outcome_away(Variable(name))


@pytest.mark.parametrize("name", ["NUMHOME", "ICTHOME_WLE_CA", "SENWGT", "BSBM26AA", "S_HISEI"])
def test_questions_and_indices_do_not(name):
    assert not gives_outcome_away(Variable(name))
