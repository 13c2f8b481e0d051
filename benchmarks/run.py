"""Times every feature beside its peer, and prints the tables of docs/benchmarks.md.

PISALENS_TEST_DATA=FOLDER python benchmarks/run.py [features reading spss statistics study1
solvers study2 reports]
"""

import sys

from features import features
from statistics_speed import reading, spss, statistics
from studies_speed import reports, solvers, study1, study2

GROUPS = {
    group.__name__: group
    for group in (features, reading, spss, statistics, study1, solvers, study2, reports)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or GROUPS:
        GROUPS[name]()
