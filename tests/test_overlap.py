"""Start-up and figures overlap with a study's tasks, and give the same files."""

import os
import subprocess
import sys
import threading

import pytest
from helpers import QUICK

import pisalens
from pisalens.analyses.predictors.likeness import comparison
from pisalens.engine import tasks
from pisalens.engine.pools import processes
from pisalens.engine.tasks import Task, meanwhile, run_tasks

PIDS = {number: Task("os:getpid", (), keep=False) for number in range(4)}
COMPILED = """
import sys
import numpy as np
from pisalens.compiling import jit

@jit()
def doubled(values):
    return 2 * values

print(doubled(np.arange(3)), len(doubled.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


@pytest.fixture(autouse=True)
def new_pools(monkeypatch):
    monkeypatch.setattr(processes, "_resting", {})


def printed(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    return done.stdout.strip()


def test_compiled_code_loads_without_the_compiler(tmp_path):
    (script := tmp_path / "compiled.py").write_text(COMPILED)
    assert printed(script) == "[0 2 4] 0 True"
    assert printed(script) == "[0 2 4] 1 False"


def test_a_worker_of_study_1_loads_no_frames_or_charts():
    heavy = "{'polars', 'altair', 'scipy.sparse'} & sys.modules.keys()"
    code = f"import sys, pisalens.analyses.predictors.scoring; print({heavy})"
    assert printed("-c", code) == "set()"


def test_workers_that_start_early_serve_the_tasks_and_a_chore_is_done_once():
    tasks.start_workers("os:getpid", 1, 2, None)
    assert processes.resting_workers() == 0
    tasks.start_workers("os:getpid", 4, 2, None)
    early, done = set(processes._resting[2]._executor._processes), []
    with meanwhile(lambda: done.append(os.getpid())):
        assert set(run_tasks(PIDS, "", 2).values()) <= early
    run_tasks(PIDS, "", 2)
    assert done == [os.getpid()]


def test_workers_that_may_retire_get_no_call_that_nobody_waits_for(monkeypatch):
    run_tasks(PIDS, "", 2)
    calls = []
    monkeypatch.setattr(processes._resting[2], "submit", lambda *call: calls.append(call))
    tasks.start_workers("os:getpid", 4, 2, None)
    assert not calls


def test_workers_render_the_same_files(data, tmp_path, monkeypatch):
    def saved(name):
        folder = pisalens.save(result, tmp_path / name, figures="png").parent
        return {path.name: path.read_bytes() for path in folder.glob("figures/*")}

    result = pisalens.mean(data, "math")
    alone = saved("alone")
    run_tasks(PIDS, "", 2)
    monkeypatch.setattr("vl_convert.vegalite_to_svg", None)
    assert saved("workers") == alone and len(alone) == 2


def test_countries_are_compared_beside_the_tasks_with_the_same_result(small, monkeypatch):
    threads, compare = [], comparison.compare_models

    def watched(*arguments, **options):
        threads.append(threading.current_thread() is threading.main_thread())
        return compare(*arguments, **options)

    monkeypatch.setattr(comparison, "compare_models", watched)
    monkeypatch.setenv("PISALENS_CACHE", "off")
    data = small.dataset()
    alone, beside = (pisalens.predictors(data, models="lr", jobs=n, **QUICK) for n in (1, 2))
    assert threads == [True, False]
    assert alone.distances.equals(beside.distances) and alone.groups.equals(beside.groups)
