"""Reading, and each statistic, beside svy and R's survey."""

import json
import re
import shutil
import sys
import tempfile
import warnings

from measure import (
    PEERS,
    PISALENS,
    RELEASED,
    call,
    header,
    process,
    ratio,
    row,
    turkey,
    whole_cycle,
)
from peers import statistics_svy
from polars_readstat import scan_readstat

import pisalens
from pisalens.data.archives import File
from pisalens.data.readers.readstat import ReadstatSource

FEATURES = {
    "mean": ("mean", ["math"], {}),
    "sd": ("sd", ["math"], {}),
    "percentiles": ("percentiles", ["math"], {}),
    "shares": ("shares", ["ST013Q01TA"], {}),
    "levels": ("levels", ["math"], {}),
    "pearson": ("correlation", ["math", "ESCS"], {}),
    "spearman": ("correlation", ["math", "ESCS"], {"method": "spearman"}),
    "gap": ("gap", ["math"], {"by": "sex"}),
    "equity": ("equity", ["math"], {}),
    "linear": ("regress", ["math ~ ESCS + AGE"], {}),
    "logistic": ("regress", ["math >= 420.07 ~ ESCS + AGE"], {}),
}
SLOW_IN_SVY = {"linear": 4, "logistic": 4}
"""These run country by country, so a few are timed and the time scaled."""


def reading():
    """The first question to a file, and then one that needs other columns."""
    header(
        "Whole process",
        "`mean`, first",
        "GB",
        "pyreadstat and svy",
        "Ratio",
        "`gap`, second",
        "0.1.0, second",
    )
    for label, path in (
        ("1 country", turkey()),
        ("8 countries", whole_cycle(8)),
        ("80 countries", whole_cycle()),
    ):
        first, second = ("mean", path, "math"), ("gap", path, "read", "--by", "sex")
        ours = process(*PISALENS, *first, repeats=3)
        peer = process(sys.executable, PEERS / "statistics_svy.py", path, repeats=2)
        later = [
            min(_after(program, first, second) for _ in range(2)) if program[0] else ""
            for program in (PISALENS, (RELEASED,))
        ]
        lead = ratio(peer.seconds, ours.seconds)
        row(label, ours.seconds, ours.gigabytes, peer.seconds, lead, *later)
    row("`--help`", process(*PISALENS, "--help", repeats=3).seconds, *[""] * 5)


def spss():
    """One pass over a large file, beside the library that reads the small ones."""
    source = ReadstatSource(File(path := whole_cycle()))
    names = list(source.variables)
    header("Seconds for a pass", "pisalens", "polars-readstat", "Ratio")
    for label, columns in (
        ("1 column", ["ESCS"]),
        ("Every tenth column", names[::10]),
        ("Weights and scores", [name for name in names if re.match("W_|PV[0-9]+MATH", name)]),
    ):
        ours = call(lambda: source._read(columns, keep_codes=False))
        scan = scan_readstat(path, preserve_order=True).select(columns)
        row(label, ours, library := call(scan.collect), ratio(library, ours))


def _after(program, first, second):
    with tempfile.TemporaryDirectory() as cache:
        process(*program, *first, PISALENS_CACHE=cache)
        return process(*program, *second, PISALENS_CACHE=cache).seconds


def statistics():
    large = pisalens.load(whole_cycle())
    columns = ["CNT", "math", "ESCS", "AGE", "ST013Q01TA", "ST004D01T", *statistics_svy.WEIGHTS]
    frame = statistics_svy.with_derived(large.to_polars(columns))
    sample, in_r = statistics_svy.sample(frame), {}
    if rscript := shutil.which("Rscript"):
        in_r = json.loads(
            process(rscript, PEERS / "statistics_survey.R", turkey()).output.splitlines()[-1]
        )
    header("Seconds, 80 countries in memory", "pisalens", "svy", "R", "Ratio to the faster")
    for name, (function, arguments, options) in FEATURES.items():
        ours = call(lambda: getattr(pisalens, function)(large, *arguments, **options), repeats=5)
        # R is timed on one country and core, and credited with a perfect split over two.
        peers = [_svy(name, sample, frame), in_r[name] * 80 / 2 if in_r else None]
        best = min(filter(None, peers), default=None)
        row(name, ours, *(time or "" for time in peers), ratio(best, ours) if best else "")


def _svy(name, sample, frame):
    if name not in statistics_svy.STATISTICS:
        return None
    countries = SLOW_IN_SVY.get(name, 80)
    part = frame.head(frame.height // 80 * countries)
    with warnings.catch_warnings(action="ignore"):
        return (
            call(lambda: statistics_svy.STATISTICS[name](sample, part), repeats=2) * 80 / countries
        )
