"""Most of a short command's time goes on imports, so each may load only what it uses."""

import subprocess
import sys

import pytest

NEVER = {"altair", "filelock", "httpx", "jinja2", "joblib", "pandas", "rdata", "rich", "sklearn"}
NEVER |= {"pyarrow", "scipy.optimize", "scipy.sparse", "scipy.stats", "vl_convert"}
SCRIPT = """
import shlex, sys
from pisalens.cli import main
for command in sys.argv[1:]:
    assert main(shlex.split(command)) == 0, command
print(*sys.modules)
"""


def imported_by(*commands):
    done = subprocess.run([sys.executable, "-c", SCRIPT, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_no_library():
    assert not imported_by("--help") & {"polars", "numpy", "msgspec"}


@pytest.mark.parametrize(
    ("commands", "unwanted"),
    [
        (
            [
                "mean {} math",
                "sd {} math",
                "percentiles {} math",
                "shares {} sex",
                "levels {} math",
                "correlation {} math ESCS",
                "gap {} math --by sex --where 'ESCS > 0'",
                "describe {} math,ESCS",
                "regress {} 'math ~ ESCS + sex'",
                "regress {} 'math > 500 ~ ESCS' --family logistic",
            ],
            {"numba", "scipy"},
        ),
        (
            ["equity {} math", "multilevel {} 'math ~ ESCS + (1 | school)'"],
            {"numba", "scipy.linalg"},
        ),
        (["correlation {} math ESCS --method spearman"], {"scipy.special"}),
    ],
    ids=["plain", "multilevel", "compiled"],
)
def test_a_statistic_imports_nothing_heavy(folder, commands, unwanted):
    data = f"'{folder}' --countries XAA"
    assert not imported_by(*(command.format(data) for command in commands)) & (NEVER | unwanted)
