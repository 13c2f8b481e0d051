import os
from pathlib import Path

import pytest
from helpers import simulated
from hypothesis import HealthCheck, settings

import pisalens
from pisalens.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    # Workers share the run's cache, so that R files such as ICILS's are converted only once.
    own = tmp_path_factory.getbasetemp()
    of_the_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    os.environ["PISALENS_CACHE"] = str(of_the_run / "cache")
    os.environ["PISALENS_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("empty-cache")
    monkeypatch.setenv("PISALENS_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def real():
    folder = os.environ.get("PISALENS_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real files: set PISALENS_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def inputs():
    """The folder of awkward files with invented rows."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def turkey(real):
    return pisalens.load(real / "pisa2018-tur")


@pytest.fixture(scope="session")
def world(real):
    return pisalens.load(real / "pisa2003-world")


@pytest.fixture(scope="session")
def small():
    """Six simulated countries in three planted groups."""
    return simulated(6, 900)


@pytest.fixture(scope="session")
def data(small):
    return small.dataset()


@pytest.fixture(scope="session")
def folder(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated")
    small.write(path)
    return path


@pytest.fixture
def run(capsys):
    """Runs the command line, and gives its exit code, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
