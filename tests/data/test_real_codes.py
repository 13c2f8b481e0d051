"""Real files saved as CSV with their missing codes give what their SPSS files give."""

import re
import warnings

import numpy as np
import polars as pl
import pyreadstat
import pytest

import pisalens
from pisalens.data.cycles import cycles
from pisalens.data.missing import read_what_is_clear
from pisalens.data.readers.frame import FrameSource
from pisalens.data.table import Table

FILES = {
    "icils2013/BCGDEUI1.sav": "icils2013",
    "icils2013/BSGDEUI1.sav": "icils2013",
    "pisa2003-world/students.zsav": "pisa2003",
    "pisa2012-tur/INT_SCQ12_DEC03.sav": "pisa2012",
    "pisa2012-tur/INT_STU12_DEC03.sav": "pisa2012",
    "pisa2012-usa/ex1.sav": "pisa2012",
    "pisa2015-tur/CY6_MS_CMB_SCH_QQQ.sav": "pisa2015",
    "pisa2015-tur/CY6_MS_CMB_STU_QQQ.sav": "pisa2015",
    "pisa2018-tur/CY07_MSU_SCH_QQQ.sav": "pisa2018",
    "pisa2018-tur/CY07_MSU_STU_QQQ.sav": "pisa2018",
    "timss1995-jpn/ASGJPNM1.sav": "timss4-1995",
    "timss2015-jpn/ASGJPNM6.sav": "timss4-2015",
    "timss2019-tur/bsgturm7.sav": "timss8-2019",
    "timss2019-download/acgturm7.sav": "timss4-2019",
    "timss2019-download/asgturm7.sav": "timss4-2019",
    "timss2019-download/bcgturb7.sav": "timss8-2019",
    "timss2019-download/bcgturm7.sav": "timss8-2019",
    "timss2019-download/bsgturb7.sav": "timss8-2019",
    "timss2019-download/bsgturm7.sav": "timss8-2019",
}


@pytest.fixture(scope="module", params=FILES)
def original(request, real):
    """A file's path and cycle, its cells with their codes, and which codes mean no answer."""
    path = real / request.param
    frame, metadata = pyreadstat.read_sav(path, user_missing=True, output_format="polars")
    declared = {}
    for name, labels in metadata.variable_value_labels.items():
        if frame[name].dtype != pl.String:
            spans = metadata.missing_ranges.get(name, [])
            declared[name.upper()] = [
                code
                for code, label in labels.items()
                if label.lower() in ("not applicable", "invalid", "missing")
                or any(span["lo"] <= code <= span["hi"] for span in spans)
            ]
    return path, FILES[request.param], frame.rename(str.upper), declared


def without(values, codes):
    return values.cast(pl.Float64).replace(codes, None) if codes else values.cast(pl.Float64)


def test_a_csv_with_codes_gives_the_values_of_the_sav(original, tmp_path):
    path, cycle, frame, declared = original
    frame.write_csv(saved := tmp_path / f"{path.stem}.csv")
    expected = pisalens.load(path, cycle=cycle).to_polars().select(pl.selectors.numeric())
    with warnings.catch_warnings(action="ignore"):
        found = pisalens.load(saved, cycle=cycle).to_polars()
    clear = [name for name in expected.columns if name in found.columns]
    assert len(clear) >= 0.95 * expected.width
    assert [name for name in clear if not found[name].equals(expected[name])] == []
    assert [n for n in clear if found[n].is_in(declared.get(n, [])).any()] == []


@pytest.mark.parametrize(("rows", "share"), [(5000, 0.1), (5000, 0.001), (40, 0.05)])
def test_planted_codes_are_found_in_any_subset_of_rows(original, rows, share):
    path, cycle, frame, declared = original
    rng = np.random.default_rng(rows)
    frame = frame.sample(min(rows, frame.height), seed=rows).select(pl.selectors.numeric())
    planted, expected = [], []
    for values in frame.cast(pl.Float64):
        codes = declared.get(values.name, [])
        # The extract ex1.sav numbers its codes as R did, not as the publisher does.
        if codes and path.stem != "ex1" and not re.match(r"ID|JK|W_|OECD|VERSION", values.name):
            some = rng.choice(codes, rng.integers(1, len(codes) + 1), replace=False)
            places = rng.choice(len(values), int(share * len(values)) + 1, replace=False)
            values = values.clone().scatter(np.sort(places), rng.choice(some, len(places)))
        planted.append(values)
        expected.append(without(values, codes))
    table = Table([FrameSource(pl.DataFrame(planted), "a file")], cycles()[cycle])
    found, unclear = read_what_is_clear(table.read, [*table.variables.values()])
    assert len(unclear) <= 0.05 * frame.width
    clear = [values for values in expected if values.name not in unclear]
    assert [values.name for values in clear if not found[values.name].equals(values)] == []


def test_a_regression_on_an_index_with_codes(real, tmp_path):
    path = real / "timss2015-jpn/ASGJPNM6.sav"
    frame, _ = pyreadstat.read_sav(path, user_missing=True, output_format="polars")
    frame.write_csv(tmp_path / "ASGJPNM6.csv")
    table = pisalens.regress(tmp_path / "ASGJPNM6.csv", "math ~ I(ASDGHRL)").table
    assert table["estimate"][1] == pytest.approx(-55.9, abs=0.05)


def test_the_publishers_labels_give_the_publishers_codes(real):
    for file in (name for name, cycle in FILES.items() if cycle in ("pisa2015", "pisa2018")):
        cycle = cycles()[FILES[file]]
        _, metadata = pyreadstat.read_sav(real / file, metadataonly=True)
        for name, labels in metadata.variable_value_labels.items():
            if name in cycle.variables and cycle.variables[name].value_labels:
                source = FrameSource(pl.DataFrame({name: [*labels.values()]}), "a file")
                found = Table([source], cycle).read([name])[name].drop_nulls().to_list()
                assert found == [code for code in labels if code < max(labels) - 4], name
