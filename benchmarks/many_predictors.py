"""Measures study 1's peak memory with the 250 predictors that take the most.

    python benchmarks/many_predictors.py FOLDER

They are the variables with the most distinct values. Everything runs in this one process, so its
peak is above any worker's.
"""

import os
import resource
import sys
import tempfile

import pisalens
from pisalens.analyses.predictors.selection import MOST_VARIABLES, gives_outcome_away

DESIGN = ("W_", "CNT", "SENWT", "UNIT", "WVARSTRR", "PV")


def most_varied(folder):
    data = pisalens.load(folder)
    names = [
        variable.name
        for variable in data.students.variables.values()
        if not (variable.name.startswith(DESIGN) or gives_outcome_away(variable))
    ]
    distinct = {}
    for start in range(0, len(names), 100):
        frame = data.read(names[start : start + 100], remember=False)
        for column in frame:
            is_number = column.name in names and column.dtype.is_numeric()
            if is_number and column.count() > len(column) / 10:
                distinct[column.name] = column.n_unique()
    return sorted(distinct, key=distinct.get, reverse=True)[:MOST_VARIABLES]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PISALENS_CACHE"] = cache
        study = pisalens.predictors(sys.argv[1], variables=most_varied(sys.argv[1]), jobs=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{study.sample['variables'].max()} predictors: {peak:.2f} GB at the peak (on Linux)")
