"""Reading, and each statistic, beside svy and R's survey."""

import json
import shutil
import sys
import warnings

from measure import PEERS, PISALENS, call, header, process, ratio, row, turkey, whole_cycle
from peers import statistics_svy

import pisalens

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
    header(
        "`mean FILE math`, whole process", "Seconds", "GB", "pyreadstat and svy, seconds", "Ratio"
    )
    for label, path in (
        ("1 country", turkey()),
        ("8 countries", whole_cycle(8)),
        ("80 countries", whole_cycle()),
    ):
        ours = process(*PISALENS, "mean", path, "math", repeats=3)
        peer = process(sys.executable, PEERS / "statistics_svy.py", path, repeats=2)
        row(label, ours.seconds, ours.gigabytes, peer.seconds, ratio(peer.seconds, ours.seconds))
    row("`--help`", process(*PISALENS, "--help", repeats=3).seconds, "", "", "")


def statistics():
    small, large = pisalens.load(turkey()), pisalens.load(whole_cycle())
    columns = ["CNT", "math", "ESCS", "AGE", "ST013Q01TA", "ST004D01T", *statistics_svy.WEIGHTS]
    frame = statistics_svy.with_derived(large.to_polars(columns))
    sample, in_r = statistics_svy.sample(frame), {}
    if rscript := shutil.which("Rscript"):
        in_r = json.loads(
            process(rscript, PEERS / "statistics_survey.R", turkey()).output.splitlines()[-1]
        )
    header(
        "Statistic",
        "Python, 1",
        "Python, 80",
        "Command, 1",
        "Command, 80",
        "svy, 80",
        "R, 80",
        "Ratio to the faster",
    )
    for name, (function, arguments, options) in FEATURES.items():
        ours = [
            call(lambda d=data: getattr(pisalens, function)(d, *arguments, **options))
            for data in (small, large)
        ]
        flags = [word for option, value in options.items() for word in (f"--{option}", value)]
        commands = [
            process(*PISALENS, function, path, *arguments, *flags).seconds
            for path in (turkey(), whole_cycle())
        ]
        # R is timed on one country and core, and credited with a perfect split over two.
        peers = [_svy(name, sample, frame), in_r[name] * 80 / 2 if in_r else None]
        best = min(filter(None, peers), default=None)
        row(
            name,
            *ours,
            *commands,
            *(time or "" for time in peers),
            ratio(best, ours[1]) if best else "",
        )


def _svy(name, sample, frame):
    if name not in statistics_svy.STATISTICS:
        return None
    countries = SLOW_IN_SVY.get(name, 80)
    part = frame.head(frame.height // 80 * countries)
    with warnings.catch_warnings(action="ignore"):
        return (
            call(lambda: statistics_svy.STATISTICS[name](sample, part), repeats=2) * 80 / countries
        )
