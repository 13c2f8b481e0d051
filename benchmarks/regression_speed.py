"""Quantile regression beside quantreg and scikit-learn, and absorbing Mexico's schools.

    PISALENS_TEST_DATA=FOLDER RSCRIPT=PATH python benchmarks/regression_speed.py

Times are CPU seconds on one core, with the data in memory. pisalens makes all 2,430 fits: three
percentiles, ten plausible values and 81 weights. quantreg makes those of one plausible value and
scikit-learn three, and their times are scaled.
"""

import os
import subprocess
import tempfile
import time

import polars as pl
from measure import PEERS, PISALENS, header, process, real, row
from sklearn.linear_model import QuantileRegressor
from threadpoolctl import threadpool_limits

import pisalens

TERMS = ["ESCS", "AGE", "ST004D01T", "REPEAT", "BELONG"]
PVS, WEIGHTS = 10, 81


def cpu_seconds(work, runs=3):
    """The least of some runs, since the first may read columns or compile."""
    taken = []
    for _ in range(runs):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return min(taken)


def quantile():
    data = pisalens.load(real("pisa2018-tur"))

    def ours(outcome="read"):
        return pisalens.regress(data, f"{outcome} ~ {' + '.join(TERMS)}", family="quantile", jobs=1)

    seconds = cpu_seconds(ours)
    slopes = ours("PV1READ").table.filter(pl.col("term").str.contains(r"^p\d+: ESCS$"))["estimate"]
    header("Quantile regression", "CPU seconds", "Ratio", "PV1's ESCS slopes")
    row("pisalens", seconds, "", ", ".join(f"{slope:.4f}" for slope in slopes))
    weights = ["W_FSTUWT", *(f"W_FSTURWT{number}" for number in range(1, WEIGHTS))]
    names = ["PV1READ", *TERMS, *weights]
    students = data.read(names).select(names).drop_nulls()
    with tempfile.NamedTemporaryFile(suffix=".csv") as extract:
        students.write_csv(extract.name)
        for method in ("fn", "br", "pfn"):
            script = [os.environ.get("RSCRIPT", "Rscript"), PEERS / "regression_quantreg.R"]
            output = subprocess.check_output([*script, extract.name, method], text=True)
            taken, *theirs = map(float, output.split())
            found = ", ".join(f"{slope:.4f}" for slope in theirs)
            row(f"quantreg, {method}", taken * PVS, f"{taken * PVS / seconds:.0f}x", found)
    x, y, weight = students[TERMS].to_numpy(), students["PV1READ"], students["W_FSTUWT"]
    fits = [QuantileRegressor(quantile=share, alpha=0) for share in (0.1, 0.5, 0.9)]
    taken = cpu_seconds(lambda: [fit.fit(x, y, weight) for fit in fits], runs=1) * PVS * WEIGHTS
    found = ", ".join(f"{fit.coef_[0]:.4f}" for fit in fits)
    row("scikit-learn", taken, f"{taken / seconds:.0f}x", found)


def absorbing():
    formula, folder = "math ~ ESCS | school", real("pisa2003-world")
    data = pisalens.load(folder, countries="MEX")
    seconds = cpu_seconds(lambda: pisalens.regress(data, formula, jobs=1))
    whole = process(*PISALENS, "regress", folder, formula, "--countries", "MEX")
    header("Mexico 2003", "Schools", "CPU seconds in memory", "Seconds, whole command")
    row(
        "ESCS within schools",
        pisalens.regress(data, formula).table["schools"][0],
        seconds,
        whole.seconds,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        quantile()
        absorbing()
