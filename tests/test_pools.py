"""The task runner never waits for ever, whatever becomes of its workers or its scheduler."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress

import dask
import joblib
import psutil
import pytest
from joblib.externals.loky import process_executor

from pisalens import InputError
from pisalens.engine.pools import cluster, processes
from pisalens.engine.pools.processes import Processes
from pisalens.engine.tasks import Failure, Task, run_tasks

SQUARES = {n: Task("math:sqrt", (n * n,), keep=False) for n in range(6)}
ROOTS = {n: n for n in SQUARES}

# loky retires a worker that has grown too much. With no allowance, each second task does it.
GROW = """
from joblib.externals.loky import process_executor
process_executor._MAX_MEMORY_LEAK_SIZE = -(2**40)
process_executor._MEMORY_LEAK_CHECK_DELAY = -1
"""
DIE_WHILE_ANSWERING = """
import inspect, os
frame = next(each.frame for each in inspect.stack() if each.function == "_process_worker")
answers = frame.f_locals["result_queue"]
answers._wlock.acquire()
os.write(answers._writer.fileno(), (1000).to_bytes(4, "big") + b"the start")
os._exit(1)
"""


def script(code):
    return Task("builtins:exec", (code, {}), keep=False)


@pytest.fixture(autouse=True)
def new_pools(monkeypatch):
    monkeypatch.setattr(processes, "_resting", {})


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
    with dask.config.set({"distributed.comm.timeouts.connect": "3s"}):
        yield


@pytest.fixture
def scheduler(tmp_path):
    """A scheduler without workers, in a process of its own, and its address."""
    file = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", file]
    command += ["--host", "127.0.0.1", "--port", "0", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not (file.exists() and file.read_text().endswith("}")):
                assert process.poll() is None
                time.sleep(0.05)
            yield process, json.loads(file.read_text())["address"]
        finally:
            process.kill()


def test_workers_that_grow_are_replaced_where_warnings_are_errors():
    with warnings.catch_warnings(action="error"):
        results = run_tasks({n: script(GROW) for n in range(8)}, "Working", jobs=2)
    assert results == dict.fromkeys(range(8))


def test_a_run_outlives_the_thread_that_manages_its_workers(monkeypatch):
    manager, deaths = process_executor._ExecutorManagerThread, []
    original = manager.process_result_item

    def die_once(self, item):
        if not deaths:
            raise RuntimeError("the manager dies")
        original(self, item)

    monkeypatch.setattr(manager, "process_result_item", die_once)
    monkeypatch.setattr(threading, "excepthook", deaths.append)
    assert run_tasks(SQUARES, "Working", jobs=2) == ROOTS
    assert len(deaths) == 1


def test_a_worker_that_dies_while_it_answers_fails_alone():
    results = run_tasks(SQUARES | {"dies": script(DIE_WHILE_ANSWERING)}, "Working", jobs=2)
    assert isinstance(results.pop("dies"), Failure)
    assert results == ROOTS


def test_the_users_own_joblib_calls_keep_their_own_workers():
    def theirs():
        return set(joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(4)))

    before = theirs()
    ours = run_tasks({n: Task("os:getpid", (), keep=False) for n in range(4)}, "Working", jobs=2)
    assert (before | theirs()).isdisjoint(ours.values())


@pytest.mark.parametrize("greeting", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_a_port_that_is_no_scheduler_is_bad_input(impatient, greeting):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as connection:
                connection.sendall(greeting)
                finished.wait()

        finished = threading.Event()
        (thread := threading.Thread(target=answer, daemon=True)).start()
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run_tasks(SQUARES, "Working", scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}")
        finished.set()
        thread.join()


def test_a_silent_port_gives_one_message_up_to_the_very_exit(inputs, tmp_path, cache):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [sys.executable, "-m", "pisalens", "network", inputs / "codes.csv"]
        command += ["--out", tmp_path, "--scheduler", f"127.0.0.1:{server.getsockname()[1]}"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_scheduler_without_workers_says_so(impatient, scheduler):
    with pytest.raises(InputError, match="no running worker for 3 seconds"):
        run_tasks(SQUARES, "Working", scheduler=scheduler[1])


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_scheduler_that_dies_or_freezes_ends_the_run(impatient, scheduler, fate, monkeypatch):
    process, address = scheduler
    submit = cluster.Cluster.submit

    def submit_and_signal(*arguments):
        future = submit(*arguments)
        process.send_signal(fate)
        return future

    monkeypatch.setattr(cluster.Cluster, "submit", submit_and_signal)
    with pytest.raises(InputError, match="stopped answering"):
        run_tasks(SQUARES, "Working", scheduler=address)


def test_killing_a_pool_with_calls_in_waiting_ends_its_manager_quietly(monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    pool = Processes(1)
    for _ in range(20):
        pool.submit(time.sleep, 30)
    manager = pool._executor._executor_manager_thread
    monkeypatch.setattr(manager.call_queue, "full", lambda: manager.pending_work_items != {})
    pool.kill()
    manager.join(60)
    assert not manager.is_alive() and not failures


KILLED_MIDWAY = """
import os, time
from pisalens.engine.pools.processes import Processes
pool = Processes(2)
pool.submit(os.getpid).result()
for _ in range(4):
    pool.submit(time.sleep, 600)
print("working", flush=True)
time.sleep(600)
"""


def test_workers_end_with_a_run_that_is_killed():
    command = [sys.executable, "-c", KILLED_MIDWAY]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline().strip() == b"working"
        children = run.children()
        run.kill()
        try:
            # The workers hold the run's output open for as long as they live.
            run.communicate(timeout=60)
        finally:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
    assert len(children) >= 2
