"""`multilevel` beside R's WeMix.

    PISALENS_TEST_DATA=FOLDER python benchmarks/multilevel_speed.py

It needs an Rscript on the PATH that has WeMix and jsonlite. WeMix fits one plausible value
with its sandwich, and that time is multiplied by ten. pisalens fits all ten under all 81 weights,
and also the models behind the variance explained. Both have the data in memory.
"""

import json
import tempfile
import time
import timeit
from functools import partial
from math import isclose
from pathlib import Path

from measure import PEERS, header, process, ratio, row, turkey

import pisalens

FIXED = "~ ESCS + school_mean(ESCS) + sex"
MODELS = {"intercept": f"{FIXED} + (1 | school)", "slope": f"{FIXED} + (1 + ESCS | school)"}


def wemix():
    data = pisalens.load(turkey())
    with tempfile.TemporaryDirectory() as folder:
        students = Path(folder) / "students.csv"
        columns = ["PV1READ", "ESCS", "ST004D01T", "CNTSCHID", "W_FSTUWT"]
        data.to_polars(columns).drop_nulls().write_csv(students)
        output = process("Rscript", PEERS / "multilevel_wemix.R", students).output
    peer = json.loads(output.splitlines()[-1])
    header("Random part", "CPU seconds", "WeMix, one value x 10", "Ratio")
    for name, model in MODELS.items():
        one = pisalens.multilevel(data, f"PV1READ {model}").table.filter(term="ESCS")
        assert isclose(one["estimate"].item(), peer[name]["escs"], rel_tol=1e-4)
        fit = partial(pisalens.multilevel, data, f"read {model}", jobs=1)
        ours = min(timeit.repeat(fit, timer=time.process_time, repeat=4, number=1))
        row(name, ours, 10 * peer[name]["seconds"], ratio(10 * peer[name]["seconds"], ours))


if __name__ == "__main__":
    wemix()
