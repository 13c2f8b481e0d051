"""Timing, peak memory and the inputs that the benchmarks share."""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil

import pisalens
from pisalens.data.archives import File
from pisalens.data.readers import open_sources
from pisalens.data.simulation import write_sav

PEERS = Path(__file__).with_name("peers")
WORK = Path(
    os.environ.get("PISALENS_BENCHMARK_FOLDER")
    or Path(tempfile.gettempdir()) / "pisalens-benchmarks"
)
PISALENS = (sys.executable, "-m", "pisalens")
RELEASED = os.environ.get("PISALENS_RELEASED")
"""The command of version 0.1.0, installed apart."""
# pip leaves bytecode, which a development install may lack. The first run writes it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    """The peak of the process and its workers together."""
    output: str


def real(name):
    return Path(os.environ["PISALENS_TEST_DATA"]).resolve() / name


def turkey():
    return real("pisa2018-tur/CY07_MSU_STU_QQQ.sav")


def whole_cycle(copies=80):
    """Türkiye's students under that many codes: a file of a real cycle's length and width."""
    return _repeated(turkey(), copies, WORK / f"cycle{copies}.sav")


def earlier_cycle():
    """The same for 2015, but with only the columns that a trend in the scores takes."""
    (students,) = real("pisa2015-tur").glob("*STU_QQQ.sav")
    return _repeated(students, 80, WORK / "earlier80.sav", "CNT|CYC|W_FSTU|PV[0-9]+MATH|ST004")


def _repeated(file, copies, path, columns=""):
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        source = open_sources(File(file))[0]
        kept = {name: own for name, own in source.variables.items() if re.match(columns, name)}
        frame = source.read([*kept], keep_codes=True)
        parts = [
            frame.with_columns(CNT=pl.lit(f"Z{n // 26 + 65:c}{n % 26 + 65:c}"))
            for n in range(copies)
        ]
        # The writer cannot label the values of text.
        numeric = [own for name, own in kept.items() if frame[name].dtype.is_numeric()]
        write_sav(pl.concat(parts), numeric, path)
    return path


def simulated(countries, students, cognitive=False):
    if not (path := WORK / f"simulated-{countries}-{students}-{cognitive}").exists():
        pisalens.simulate(
            path, countries=countries, students=students, groups=4, cognitive=cognitive
        )
    return path


def call(function, repeats=3):
    """The best of some calls in this process, each with an empty cache."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["PISALENS_CACHE"] = cache
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
    return min(times)


def process(*command, repeats=1, **environment):
    """The best of some runs of a whole process, in a new folder and by default with no cache."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
            env = os.environ | {"PISALENS_CACHE": f"{folder}/cache"} | environment
            start, peak = time.perf_counter(), 0
            with psutil.Popen(
                [*map(str, command)], cwd=folder, env=env, stdout=output, stderr=subprocess.STDOUT
            ) as running:
                while running.poll() is None:
                    peak = max(peak, _memory(running))
                    time.sleep(min(0.2, max(0.01, (time.perf_counter() - start) / 100)))
            seconds = time.perf_counter() - start
            output.seek(0)
            runs.append(Measured(seconds, peak / 1e9, output.read()))
            if running.returncode:
                raise RuntimeError(f"{command} failed:\n{runs[-1].output}")
    return min(runs, key=lambda run: run.seconds)


def _memory(parent):
    try:
        return sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True)))
    except psutil.Error:
        return 0


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print(
        "|",
        " | ".join(
            f"{c:,.0f}"
            if isinstance(c, float) and c >= 100
            else f"{c:.3g}"
            if isinstance(c, float)
            else str(c)
            for c in cells
        ),
        "|",
        flush=True,
    )


def ratio(peer, ours):
    return f"{peer / ours:.{int(peer < 20 * ours)}f}x"
