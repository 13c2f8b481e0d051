"""The manual's examples run, and its links and names are real."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import polars as pl
import pytest
from helpers import relabelled, simulated, unexplained
from test_golden import STATISTICS

import pisalens
from pisalens.analyses import registry
from pisalens.cli.flags import parse_flags
from pisalens.cli.overview import find_command
from pisalens.cli.reference import glossary_page, options_page, signatures_stub

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    return re.findall(rf"```({languages})\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(block):
    return [shlex.split(line)[1:] for line in block.splitlines() if line.startswith("pisalens ")]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh|python")], ids=lambda page: page.name
)
def test_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (downloads := Path("downloads/pisa2018")).mkdir(parents=True)
    for number, frame in enumerate(relabelled(simulated(3, 600), ["JPN", "IDN", "HKG"])):
        frame.write_parquet(downloads / f"{number}.parquet")
    names = {}
    for language, block in blocks(page, "sh|python"):
        if language == "python":
            exec(block, names)
        for command in commands(block):
            code, _, errors = run(*command)
            assert code == 0, errors


def test_examples_that_need_a_download_parse():
    listed = [
        command
        for page in PAGES
        for _, block in blocks(page, "text")
        for command in commands(block)
    ]
    assert len(listed) > 5
    for command in listed:
        assert parse_flags(find_command(command[0]), command[1:])


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((ROOT / "examples/tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert Path("results/report.html").exists()


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(
            r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / file
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ]


def test_the_reference_names_every_function_and_figure():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    functions = [name for name in pisalens.__all__ if name.islower()]
    assert all(callable(getattr(pisalens, name)) for name in functions)
    places = filter(None, (registry.request_class(name).views for name in functions))
    for name in (*functions, *(name for place in places for name in resolve_name(place).figures)):
        assert re.search(rf"`{name}\b", reference), name


def test_what_is_made_from_the_requests_is_up_to_date():
    """If this fails, run `python -m pisalens.cli.reference`."""
    assert (ROOT / "docs/options.md").read_text(encoding="utf-8") == options_page()
    assert (ROOT / "src/pisalens/__init__.pyi").read_text(encoding="utf-8") == signatures_stub()
    assert (ROOT / "docs/glossary.md").read_text(encoding="utf-8") == glossary_page()


def test_every_column_on_record_is_explained():
    columns = {}
    for path in (ROOT / "tests/golden").glob("*.json"):
        for entry in json.loads(path.read_text(encoding="utf-8"))["columns"]:
            table, _, column = entry.partition(": ")
            columns.setdefault(table, set()).add(column)
    for path in (ROOT / "tests/golden").glob("*.csv"):
        names = pl.read_csv(path).columns
        if "term" in names:  # The columns before it are the user's own groups.
            table = STATISTICS[path.stem].split()[0]
            columns.setdefault(table, set()).update(names[names.index("term") :])
    assert len(columns) > 50
    assert not unexplained(columns)
    assert unexplained({"ranking": ["above_next", "noise"]}) == ["ranking: noise"]


def test_the_site_builds_and_loads_nothing_from_elsewhere(tmp_path):
    build = [sys.executable, "-m", "sphinx", "-q", "-W", ROOT / "docs", tmp_path]
    built = subprocess.run(build, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    pages = {path.stem: path.read_text(encoding="utf-8") for path in tmp_path.glob("*.html")}
    assert {page.stem for page in PAGES[1:]} <= pages.keys()
    assert all(f'id="pisalens.{name}"' in pages["api"] for name in pisalens.__all__)
    for text in pages.values():
        assert not re.search(r'<(script|link|img)\b[^>]*(src|href)="(https?:)?//', text)
