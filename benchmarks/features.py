"""Every feature's time and memory, from Python and the command line, on one country and on a cycle.

    PISALENS_TEST_DATA=FOLDER python benchmarks/features.py [WORD...]

One country starts with an empty cache, and the cycle with what the questions before have left.
With words, it times only the features whose names hold one. As `--call WORDS` it is the process
in which one Python call is timed.
"""

import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from measure import PISALENS, earlier_cycle, header, process, real, row, turkey, whole_cycle

import pisalens
from pisalens.cli.flags import parse_flags
from pisalens.cli.overview import find_command
from pisalens.engine.request import Running

STATISTICS = {
    "`mean`": "mean DATA math",
    "`mean` of three scores by sex": "mean DATA math,read,scie --by sex",
    "`mean` by `quantile_group`": "mean DATA math --by 'quantile_group(ESCS, 5)'",
    "`sd`": "sd DATA math",
    "`percentiles`": "percentiles DATA math",
    "`shares`": "shares DATA ST013Q01TA",
    "`levels`": "levels DATA math",
    "`ranking`": "ranking DATA math",
    "`correlation`": "correlation DATA math ESCS",
    "`correlation`, Spearman's": "correlation DATA math ESCS --method spearman",
    "`gap`": "gap DATA math --by sex",
    "`equity`": "equity DATA math",
    "`describe`": "describe DATA math,ESCS,AGE,sex,ST013Q01TA",
    "`reliability`": "reliability DATA ST123Q02NA,ST123Q03NA,ST123Q04NA",
    "`trend`": "trend EARLIER DATA",
    "`regress`, linear": "regress DATA 'math ~ ESCS + AGE'",
    "`regress`, school effects": "regress DATA 'math ~ ESCS + sex | school'",
    "`regress`, logistic": "regress DATA 'math >= 420.07 ~ ESCS + AGE'",
    "`regress`, logistic with margins": "regress DATA 'math >= 420.07 ~ ESCS + sex' --margins",
    "`regress`, multinomial": "regress DATA 'C(ST013Q01TA) ~ ESCS + sex'",
    "`regress`, three quantiles": "regress DATA 'math ~ ESCS + sex' --family quantile",
    "`multilevel`": "multilevel DATA 'read ~ ESCS + sex + (1 | school)'",
    "`multilevel`, random slope": "multilevel DATA 'read ~ ESCS + (1 + ESCS | school)'",
    "`decompose`": "decompose DATA 'read ~ ESCS + AGE' --by sex",
    "`regress --table` to Word": "regress DATA 'math ~ ESCS + sex' --table table.docx",
    "`mean --plot`": "mean DATA math --plot figure.svg",
    "`variables`": "variables DATA books",
}
STUDIES = {
    "`predictors`": "predictors DATA",
    "`predictors --protocol paper`": "predictors DATA --protocol paper",
    "`predictors --outcome score`": "predictors DATA --outcome score",
    "`network`": "network DATA",
    "`sectors`, with 2003's 41 countries as the cycle": "sectors SECTORS",
    "`report`": "report DATA",
    "`report`, the country note": "report EARLIER DATA --focus FOCUS",
}
NEEDS_COUNTRIES = {"`network`"}


class Inputs(NamedTuple):
    """What stands for the words in capitals."""

    data: Path
    earlier: Path
    focus: str = ""
    sectors: Path | None = None
    """Data that say which schools are private, as ICILS 2023 does not."""

    def fill(self, command):
        known = {name.upper(): str(value) for name, value in self._asdict().items()}
        return [known.get(word, word) for word in shlex.split(command)]


def features(words=()):
    earlier = real("pisa2015-tur")
    small, large = Inputs(turkey(), earlier), Inputs(whole_cycle(), earlier_cycle())
    _table(STATISTICS, {"1": small, "80": large}, words)
    small = Inputs(real("pisa2018-tur"), earlier, "TUR", real("pisa2018-tur"))
    large = Inputs(real("icils2023-world"), real("icils2013"), "KOR", real("pisa2003-world"))
    _table(STUDIES, {"1": small, "35": large}, words)


def _table(commands, sizes, words):
    chosen = {n: c for n, c in commands.items() if not words or any(w in n for w in words)}
    if not chosen:
        return
    (one, small), (many, large) = sizes.items()
    header("Seconds (GB)", *(f"{way}, {n}" for way in ("Command", "Python") for n in (one, many)))
    with tempfile.TemporaryDirectory() as cache:
        for data in (large.data, large.earlier):
            process(*PISALENS, "mean", data, PISALENS_CACHE=cache)
        for name, command in chosen.items():
            cells = []
            for way in (_as_a_command, _in_python):
                with tempfile.TemporaryDirectory() as empty:
                    cells.append("" if name in NEEDS_COUNTRIES else way(small.fill(command), empty))
                cells.append(way(large.fill(command), cache))
            row(name, *cells)


def _in_python(words, cache):
    run = _without_finished_tasks(cache, sys.executable, __file__, "--call", *words)
    return _cell(float(run.output.splitlines()[-1]), run.gigabytes)


def _as_a_command(words, cache):
    run = _without_finished_tasks(cache, *PISALENS, *words)
    return _cell(run.seconds, run.gigabytes)


def _without_finished_tasks(cache, *command):
    shutil.rmtree(Path(cache) / "tasks", ignore_errors=True)
    return process(*command, PISALENS_CACHE=cache)


def _cell(seconds, gigabytes):
    return f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 2 else 1}f} ({gigabytes:.1f})"


def _call(command, *words):
    """Time a statistic's second call, with its columns in memory, or a study's first."""
    kind = find_command(command)
    given = parse_flags(kind, words)
    paths, table, plot = given.pop("data"), given.pop("table", None), given.pop("plot", None)
    data = [*map(pisalens.load, paths if isinstance(paths, list) else [paths])]
    if "focus" not in kind.options():
        given.pop("focus", None)
    for _ in range(1 if command in pisalens.analyses.registry.STUDIES else 2):
        start = time.perf_counter()
        result = kind.from_settings(given).run(data, Running())
        if table:
            pisalens.table(result, table)
        if plot:
            pisalens.plot(result).save(plot)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        _call(*sys.argv[2:])
    else:
        features(sys.argv[1:])
