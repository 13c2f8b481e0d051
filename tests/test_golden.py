"""Every command gives the results on record for simulated data, so that a change in them is seen.

After a change that is meant, record them with `python tests/test_golden.py` and read the diff.
"""

import hashlib
import io
import json
import shlex
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import polars as pl
import pytest
from helpers import QUICK, simulated
from polars.testing import assert_frame_equal

from pisalens.cli import main

GOLDEN = Path(__file__).parent / "golden"
TWO = "--countries XAA,XAB"
STATISTICS = {
    "mean": "mean DATA math",
    "mean_by": f"mean DATA read --by sex,sector {TWO}",
    "mean_by_quarter": f"mean DATA math --by escs_quarter {TWO}",
    "mean_by_level": "mean DATA ESCS --by math --countries XAA",
    "mean_by_condition": f"mean DATA read --by 'math >= 500' {TWO}",
    "mean_where": f"mean DATA math --where \"sex = 'Female' AND ESCS BETWEEN -1 AND 1\" {TWO}",
    "mean_where_functions": f"mean DATA math --where 'ABS(ESCS) < 1 AND AGE IS NOT NULL' {TWO}",
    "mean_from_schools": f"mean DATA PV1MATH --replicates none {TWO}",
    "mean_of_points": f"mean DATA points {TWO}",
    "sd": f"sd DATA math {TWO}",
    "percentiles": f"percentiles DATA math {TWO}",
    "shares": f"shares DATA ST013Q01TA {TWO}",
    "shares_of_quarters": "shares DATA escs_quarter --by sector --countries XAA",
    "levels": "levels DATA math --countries XAA",
    "levels_cut": f"levels DATA read --cuts 400,500 {TWO}",
    "ranking": "ranking DATA math",
    "pearson": f"correlation DATA math read {TWO}",
    "spearman": f"correlation DATA math ESCS --method spearman {TWO}",
    "regress": f"regress DATA 'read ~ ESCS + AGE + math' {TWO}",
    "regress_crossed": "regress DATA 'read ~ ESCS * sex * sector + I(AGE**2)' --countries XAA",
    "regress_categories": "regress DATA 'read ~ C(ST013Q01TA) + escs_quarter' --countries XAA",
    "regress_no_intercept": "regress DATA 'read ~ 0 + sex + sector + sex:ESCS' --countries XAA",
    "regress_labelled": "regress DATA 'read ~ ST011Q01TA' --countries XAA",
    "regress_transforms": "regress DATA 'read ~ poly(ESCS, 2) + center(AGE)' --countries XAA",
    "logistic": f"regress DATA 'math >= 420.07 ~ ESCS + sex' {TWO}",
    "multilevel": f"multilevel DATA 'read ~ ESCS + sector + (1 + ESCS | school)' {TWO}",
    "gap": "gap DATA read --by sex",
    "gap_of_quarters": f"gap DATA math --by escs_quarter,sex {TWO}",
    "gap_of_condition": f"gap DATA math --by 'ESCS > 0' {TWO}",
    "gap_of_percentiles": f"gap DATA math --between p90,p10 {TWO}",
    "gap_of_countries": "gap DATA math --between XAA,XAB --statistic sd",
    "gap_to_average": "gap DATA math --between average",
    "equity": f"equity DATA math {TWO}",
    "describe": f"describe DATA math,ESCS,sex {TWO}",
    "reliability": f"reliability DATA ST013Q01TA,ST005Q01TA,ST011Q01TA {TWO}",
    "decompose": f"decompose DATA 'read ~ ESCS + ST013Q01TA' --by sex {TWO}",
    "decompose_change": f"decompose DATA 'read ~ sex + ST013Q01TA' --against EARLIER {TWO}",
    "trend": f"trend EARLIER DATA {TWO}",
    "trend_of_levels": "trend EARLIER DATA --statistic levels --countries XAA",
    "trend_of_gap": f"trend EARLIER DATA --statistic gap --by sex --of read {TWO}",
    "trend_of_equity": "trend EARLIER DATA --statistic equity --countries XAA",
    "tree": "tree paper --groups 3",
    "variables": "variables DATA books",
}
MODELS = f"--variables {QUICK['variables']} --models lr"
STUDIES = {
    "predictors": f"predictors DATA {MODELS} --folds 3",
    "predictors_paper": f"predictors DATA {MODELS} --protocol paper {TWO}",
    "network": "network EARLIER DATA --resamples 10",
    "network_paper": "network DATA --protocol paper --resamples 10",
    "sectors": "sectors DATA",
    "sectors_paper": "sectors DATA --protocol paper --resamples 10",
    "report": f"report DATA {MODELS} --folds 3 --resamples 10 --focus XAB --where 'AGE > 15.4'",
}


def write_data(folder):
    for name in ("DATA", "EARLIER"):
        (folder / name).mkdir()
    simulated(6, 900, cognitive=True).write(folder / "DATA")
    earlier = simulated(6, 900, seed=2)
    for name, frame in earlier.files.items():
        frame.with_columns(CYC=pl.lit("06MS")).write_parquet(folder / f"EARLIER/{name}.parquet")
    return folder


def printed(command, folder, *more):
    words = [
        str(folder / word) if word in ("DATA", "EARLIER") else word for word in shlex.split(command)
    ]
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        assert main([*words, *map(str, more)]) == 0, errors.getvalue()
    return output.getvalue()


def statistic(command, folder):
    table = pl.read_csv(printed(command, folder, "--format", "csv").encode())
    return table.with_columns(pl.col(pl.Float64).round_sig_figs(9))


def study(command, folder):
    """The findings, the settings, the files, and a short account of each column of each table."""
    out = Path(tempfile.mkdtemp(dir=folder))
    findings = printed(command, folder, "--out", out).splitlines()
    record = json.loads((out / "run.json").read_text(encoding="utf-8"))
    settings = {name: value for name, value in record["settings"].items() if value is not None}
    columns = {
        f"{path.stem}: {values.name}": account(values)
        for path in sorted(out.glob("tables/*.csv"))
        for values in pl.read_csv(path, infer_schema_length=None)
    }
    files = sorted(record["files"])
    return {"findings": findings, "settings": settings, "files": files, "columns": columns}


def account(values):
    if values.dtype.is_float():
        return float(f"{values.abs().sum():.8g}")
    return hashlib.sha256(str(sorted(values.cast(pl.String).fill_null(""))).encode()).hexdigest()[
        :8
    ]


@pytest.fixture(scope="module")
def golden_data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("golden"))


@pytest.mark.parametrize("name", STATISTICS)
def test_a_statistic_is_as_recorded(name, golden_data):
    found, recorded = statistic(STATISTICS[name], golden_data), pl.read_csv(GOLDEN / f"{name}.csv")
    assert_frame_equal(found, recorded, rel_tol=1e-6, abs_tol=1e-9)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_as_recorded(name, golden_data):
    found = study(STUDIES[name], golden_data)
    recorded = json.loads((GOLDEN / f"{name}.json").read_text(encoding="utf-8"))
    for column, value in recorded["columns"].items():
        if isinstance(value, float):
            recorded["columns"][column] = pytest.approx(value, rel=1e-3)
    assert found == recorded


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        data = write_data(Path(scratch))
        for name, command in STATISTICS.items():
            statistic(command, data).write_csv(GOLDEN / f"{name}.csv")
        for name, command in STUDIES.items():
            text = json.dumps(study(command, data), indent=1, sort_keys=True, ensure_ascii=False)
            (GOLDEN / f"{name}.json").write_text(text + "\n", encoding="utf-8")
