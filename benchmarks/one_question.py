"""Whole commands, with an empty cache and then again: `python benchmarks/one_question.py`.

Each cell is seconds on the clock / of the processor / GB at the peak. Run it twice after a change
to the source, since the first run compiles.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time

from measure import PISALENS, header, real, row, turkey, whole_cycle

STATISTICS = [
    "mean math",
    "sd math",
    "percentiles math",
    "shares sex",
    "levels math",
    "correlation math ESCS",
    "correlation math ESCS --method spearman",
    "gap math --by sex",
    "equity math",
    "regress 'math ~ ESCS + sex'",
    "regress 'math > 500 ~ ESCS + sex' --family logistic",
    "regress 'math ~ ESCS + sex' --family quantile",
    "multilevel 'math ~ ESCS + (1 | school)'",
]
IN_TURN = [
    "mean math",
    "mean math",
    "gap read --by sex",
    "percentiles scie",
    "regress 'read ~ ESCS + sex'",
    "mean math --countries ZAC",
    "shares ST034Q02TA",
    "shares ST013Q01TA",
]
"""Questions to one whole cycle. The first and the last but one need a pass over the file."""


def timed(question, data, cache):
    command, *rest = shlex.split(question)
    start = time.perf_counter()
    process = subprocess.Popen(
        [*PISALENS, command, data, *rest],
        env=os.environ | {"PISALENS_CACHE": cache},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(f"{question} failed on {data}")
    peak = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return f"{time.perf_counter() - start:.2f} / {used.ru_utime + used.ru_stime:.2f} / {peak:.2f}"


def first_and_second(question, data):
    with tempfile.TemporaryDirectory() as cache:
        return [timed(question, data, cache) for _ in range(2)]


def one_country():
    header("PISA 2018, Türkiye's folder", "Empty cache", "Again")
    for question in STATISTICS:
        row(f"`{question}`".replace("|", r"\|"), *first_and_second(question, turkey().parent))


def other_files():
    header("`mean`", "Empty cache", "Again")
    names = ["timss2019-tur", "timss2023-nzl", "icils2013", "icils2023-world"]
    for data in (turkey(), *map(real, names)):
        row(data.name, *first_and_second("mean", data))


def one_cycle():
    header("80 countries in 1.7 GB, in turn", "Whole process")
    with tempfile.TemporaryDirectory() as cache:
        for question in IN_TURN:
            row(f"`{question}`", timed(question, whole_cycle(), cache))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (one_country, other_files, one_cycle)}
    for name in sys.argv[1:] or parts:
        parts[name]()
