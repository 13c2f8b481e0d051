"""Each cycle's simulated folder, against plain computations on its files."""

import json
import re

import numpy as np
import polars as pl
import pytest
from helpers import numbers
from polars_readstat import scan_readstat

import pisalens
from pisalens import InputError
from pisalens.data.cycles import cycles

# The publishers' rules, written out apart from the cycles' facts. For each pattern of cycles: the
# variable to average, a pattern for its columns, the weight, and the replicate weights with their
# factor, or the zones.
RULES = {
    r"pisa20(0\d|12)": ("math", r"PV\dMATH", "W_FSTUWT", (r"W_FSTR\d+", 0.05)),
    r"pisa.*": ("math", r"PV\d+MATH", "W_FSTUWT", (r"W_FSTURWT\d+", 0.05)),
    r"timss.*": ("math", r".SMMAT0\d", "TOTWGT", ("JKZONE", "JKREP")),
    r"pirls.*": ("read", r"ASRREA0\d", "TOTWGT", ("JKZONE", "JKREP")),
    r"icils.*": ("cil", r"PV\dCIL", "TOTWGTS", (r"SRWGT\d+", 1)),
    r"iccs.*": ("civ", r"PV\dCIV", "TOTWGTS", (r"SRWGT\d+", 1)),
    r"talis.*": ("SIM_OUTCOME", "SIM_OUTCOME", "TCHWGT", (r"TRWGT\d+", 0.04)),
    r"piaac.*": ("lit", r"PVLIT\d+", "SPFWT0", (r"SPFWT[1-9]\d*", None)),
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Gives the folder of a cycle's simulated files, which is written once."""
    root = tmp_path_factory.mktemp("layouts")

    def folder(key, countries=1, students=400):
        # The folder's name says nothing of the cycle.
        if not (path := root / f"{[*cycles()].index(key)}-{countries}").exists():
            pisalens.simulate(path, cycle=key, countries=countries, students=students)
        return path

    return folder


def read(folder, pattern):
    (path,) = (path for path in folder.iterdir() if re.search(pattern, path.name))
    return scan_readstat(str(path)).collect()


def plain(frame, values, weight, design, year=2020):
    """A mean and its standard error, written without pisalens."""
    scores, full = frame.select(f"^{values}$").to_numpy(), frame[weight].to_numpy()
    first, second = design
    is_one_sided = isinstance(second, str) and year < 2015
    if isinstance(second, str):
        zone, half = frame[first].to_numpy(), frame[second].to_numpy()
        kept = [1] if is_one_sided else [0, 1]
        replicates = [full * np.where(zone == z, 2 * (half == k), 1) for z in {*zone} for k in kept]
        factor = 1 / len(kept)
    else:
        replicates, factor = frame.select(f"^{first}$").to_numpy().T, second
    means = np.average(scores, 0, full)
    sampling = factor * sum((np.average(scores, 0, own) - means) ** 2 for own in replicates)
    between = (1 + 1 / len(means)) * means.var(ddof=1) if len(means) > 1 else 0
    return means.mean(), ((sampling[0] if is_one_sided else sampling.mean()) + between) ** 0.5


def piaac_factor(frame):
    scheme, count, fay = frame.select("VEMETHODN", "VENREPS", "VEFAYFAC").row(0)
    return {1: (count - 1) / count, 2: 1, 3: 1 / count, 4: 1 / (count * (1 - fay) ** 2)}[scheme]


@pytest.mark.parametrize("key", cycles())
def test_each_layout_is_recognised_and_gives_the_plain_mean(written, key):
    variable, values, weight, design = next(r for p, r in RULES.items() if re.fullmatch(p, key))
    folder = written(key)
    data = pisalens.load(folder)
    assert (data.cycle.key, data.countries) == (key, ("XAA",))
    assert data.title.startswith("Simulated")
    assert all("SIMULATED" in path.name for path in folder.iterdir())

    main = "btg" if "talis" in key else "STU_QQQ|_math|INT_(?i:st)|^.sg|^prg"
    frame = read(folder, main)
    design = (design[0], design[1] or piaac_factor(frame))
    expected = plain(frame, values, weight, design, data.cycle.year)
    assert numbers(pisalens.mean(data, variable))[0] == pytest.approx(expected)
    (truth,) = json.loads((folder / "SIMULATED_truth.json").read_text())["countries"]
    assert abs(expected[0] - truth["mean"]) < 45
    assert pisalens.shares(data, "sex").table.height == 2


def test_each_country_of_piaac_has_a_scheme_of_its_own(written):
    folder, expected, schemes = written("piaac2012", 4), [], set()
    for code in ("xaa", "xab", "xac", "xad"):
        frame = read(folder, code)
        schemes.add(frame["VEMETHODN"][0])
        expected.append(
            plain(frame, r"PVNUM\d+", "SPFWT0", (r"SPFWT[1-9]\d*", piaac_factor(frame)))
        )
    assert schemes == {1, 2, 3, 4}
    np.testing.assert_allclose(numbers(pisalens.mean(folder, "num"))[:4], expected)


@pytest.mark.parametrize(
    ("key", "who", "file", "variable", "weight", "design"),
    [
        ("icils2023", "teachers", "btg", "SIM_YEARS", "TOTWGTT", (r"TRWGT\d+", 1)),
        ("iccs2016", "teachers", "itg", "SIM_YEARS", "TOTWGTT", (r"TRWGT\d+", 1)),
        ("icils2023", "schools", "bcg", "SIM_ENROLMENT", "TOTWGTC", (r"CRWGT\d+", 1)),
        ("talis2008", "schools", "bcg", "SIM_ENROLMENT", "SCHWGT", (r"SRWGT\d+", 0.04)),
        ("timss8-2019", "schools", "bcg", "SIM_ENROLMENT", "SCHWGT", ("JKCZONE", "JKCREP")),
    ],
)
def test_other_respondents_have_their_own_design(written, key, who, file, variable, weight, design):
    found = pisalens.mean(written(key), variable, respondents=who)
    assert numbers(found)[0] == pytest.approx(
        plain(read(written(key), file), variable, weight, design)
    )


def test_pisas_schools_count_by_their_own_weight(written):
    folder = written("pisa2012", 2, 1200)
    schools = read(folder, "SCQ").filter(CNT="XAA")
    found = pisalens.mean(folder, "SC01Q01 * 1", respondents="schools")
    assert numbers(found)[0, 0] == pytest.approx(
        np.average(schools["SC01Q01"], weights=schools["W_FSCHWT"])
    )


@pytest.mark.parametrize(
    ("key", "score", "values", "file", "weight"),
    [
        ("timss8-2019", "math", r"BSMMAT0\d", "btm", "MATWGT"),
        ("timss8-2007", "scie", r"BSSSCI0\d", "bts", "SCIWGT"),
        ("timss4-2023", "math", r"ASMMAT0\d", "atg", "MATWGT"),
        ("pirls2016", "read", r"ASRREA0\d", "atg", "TCHWGT"),
    ],
)
def test_a_teachers_variable_splits_the_students_weight(written, key, score, values, file, weight):
    folder, sex = written(key, 2, 1200), f"{file[0].upper()}TBG02"
    students, teachers = read(folder, "^.sgxaa"), read(folder, f"{file}xaa")
    links = read(folder, "^.stxaa").filter(pl.col(weight) > 0)
    assert links.height > students.height
    assert links[weight].sum() == pytest.approx(students["TOTWGT"].sum())
    rows = links.join(teachers, on="IDTEALIN").join(students, on="IDSTUD", suffix="_own")
    design, year = ("JKZONE", "JKREP"), cycles()[key].year
    expected = [plain(rows.filter(pl.col(sex) == n), values, weight, design, year) for n in (1, 2)]
    np.testing.assert_allclose(numbers(pisalens.mean(folder, score, by=sex))[:2], expected)


@pytest.mark.parametrize("key", ["pisa2009", "timss8-2003", "pirls2021", "icils2023", "iccs2016"])
def test_both_studies_find_the_planted_truth_with_no_options(tmp_path, key):
    truth = pisalens.simulate(tmp_path, cycle=key, countries=4, students=900, groups=2).truth
    study = pisalens.predictors(pisalens.load(tmp_path, countries="XAA"), jobs=1)
    means = study.importance.group_by("variable").agg(pl.mean("estimate"))
    assert set(means.top_k(3, by="estimate")["variable"]) == set(truth[0].effects)
    clusters = pisalens.network(tmp_path, jobs=1).clusters.filter(schools="all")
    first, second, third, fourth = clusters.sort("country")["cluster"]
    assert first == third != second == fourth


def test_a_country_without_its_parents_file_is_left_out_of_what_needs_it(tmp_path):
    pisalens.simulate(tmp_path, cycle="pirls2021", countries=4, students=400)
    (tmp_path / "ashxaar5_SIMULATED.sav").unlink()
    slopes = pisalens.equity(tmp_path, "read").table.filter(term="slope").drop_nulls("estimate")
    assert slopes["country"].to_list() == ["XAB", "XAC", "XAD", "Average"]
    study = pisalens.network(tmp_path, resamples=2, trials=2, jobs=1)
    assert set(study.clusters["country"]) == {"XAB", "XAC", "XAD"}
    assert any("XAA" in note for note in study.notes)


def test_a_cycle_must_be_named_in_full(tmp_path):
    with pytest.raises(InputError, match="timss4-2019 and timss8-2019"):
        pisalens.simulate(tmp_path, cycle="timss2019")
    with pytest.raises(InputError, match="Leave out `cognitive`"):
        pisalens.simulate(tmp_path, cycle="pirls2021", cognitive=True)


def test_another_simulations_files_are_not_mixed_in(tmp_path):
    pisalens.simulate(tmp_path, cycle="piaac2012", countries=2, students=100)
    pisalens.simulate(tmp_path, cycle="piaac2012", countries=2, students=100, seed=2)
    with pytest.raises(InputError, match=r"prgxabp1_SIMULATED\.sav from another simulation"):
        pisalens.simulate(tmp_path, cycle="piaac2012", countries=1, students=100)
