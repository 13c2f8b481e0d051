"""The demo's report, in a real browser with no network."""

import csv
import errno
import io
import json
import pickle
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from altair.utils.schemapi import debug_mode
from browsing import LABEL_FAULTS, open_page, settle
from helpers import partition, planted_groups, simulated

import pisalens
from pisalens import InputError
from pisalens.data.readers.frame import FrameSource
from pisalens.language.variable import Variable
from pisalens.present.plotting import specify
from pisalens.present.views import views_of

NASTY = ["</script><b>", "=1+1"]


@pytest.fixture(scope="module")
def demo():
    return pisalens.demo()


@pytest.fixture(scope="module")
def saved(demo, tmp_path_factory):
    return pisalens.save(demo, tmp_path_factory.mktemp("demo"), focus="XAB").parent


def figure_names(report):
    """Those that a report on one cycle draws."""
    names = {name for part in report.parts for name in views_of(part).figures}
    over_time = {"segregation_over_time", "segregation_changes", "segregation_and_results"}
    return names - {"cycles", "cluster_map", "estimates", *over_time}


def test_the_demo_recovers_what_was_planted(demo):
    simulation = simulated(12, 100)
    means = demo.importance.group_by("country", "variable").agg(pl.col("estimate").mean())
    for country in simulation.truth:
        assert set(means.filter(country=country.code).top_k(3, by="estimate")["variable"]) == set(
            country.effects
        )
    assert partition(demo.groups.filter("supported"), "group") == planted_groups(simulation)
    assert partition(demo.clusters.filter(schools="all"), "cluster") == planted_groups(simulation)


def test_the_folder_holds_what_is_promised(saved, demo):
    promised = {
        "performance": "country model variables metric estimate ci_low ci_high",
        "importance": "country model variable label estimate ci_low ci_high",
        "grid_jsd": "quantiles jsd",
        "clusters": "schools country cluster support",
    }
    for name, columns in promised.items():
        assert {"domain", *columns.split()} <= set(
            pl.read_csv(saved / f"tables/{name}.csv").columns
        )
    drawn = {path.stem for path in (saved / "figures").iterdir()}
    assert drawn == figure_names(demo)
    assert len(drawn) == 32
    assert all("Simulated data" in path.read_text() for path in (saved / "figures").iterdir())
    book = openpyxl.load_workbook(saved / "tables.xlsx", read_only=True)
    assert book.sheetnames == ["about", *demo.tables]
    book.close()
    assert json.loads((saved / "run.json").read_text())["inputs"][0]["name"].startswith("SIMULATED")


def test_no_figure_is_drawn_for_the_focus_or_the_phone_behind_the_pages_back(demo):
    def drawn(figure, part, **changes):
        with debug_mode(False):
            chart = figure.draw(part, replace(demo.atlas, **changes))
        return chart and specify(chart).content

    faults = []
    for part in demo.parts:
        for name, figure in views_of(part).figures.items():
            other = {"focus": "XAB", "is_narrow": not figure.has_narrow_layout}
            if drawn(figure, part) != drawn(figure, part, **other):
                faults.append(name)
    assert faults == []


def test_every_label_is_legible_on_a_desktop_and_on_a_phone(page, saved):
    open_page(page, saved / "report.html")
    assert page.evaluate(LABEL_FAULTS) == []
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    settle(page)
    assert page.locator(".plot svg").count() == len([*(saved / "figures").iterdir()])
    assert page.evaluate(LABEL_FAULTS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_opening_is_short_for_every_choice_and_names_the_picked_country(page, saved, demo):
    open_page(page, saved / "report.html")
    for code in ("", "XAA", "XAL"):
        page.select_option("#country", code)
        settle(page)
        opening = page.locator("#findings li").all_inner_texts()
        assert 5 <= len(opening) <= 8
        assert max(len(each.split()) for each in opening) <= 50
        assert all(demo.atlas.name(code) in each for each in opening)
        assert not re.search(r"\bXA[A-L]\b", page.inner_text("main"))


def test_users_text_stays_text(small, page, tmp_path, run):
    names = dict(zip(["XAA", "XAB"], NASTY, strict=True))
    frame = small.students.select(
        "CNTSCHID",
        "W_FSTUWT",
        "PV1MATH",
        "ESCS",
        "ST011Q01TA",
        "ST013Q01TA",
        CNT=pl.col("CNT").replace(names),
        CYC="CYC",
    )
    codebook = [
        Variable("ST011Q01TA", "", dict(zip((1.0, 2.0), NASTY, strict=True)), ((5, 9),)),
        Variable("A", NASTY[0]), Variable("B", NASTY[1]),
    ]  # fmt: skip
    source = FrameSource(frame.with_columns(A="ESCS", B="ST013Q01TA"), "a.sav", codebook)
    report = pisalens.report(
        [source, small.schools.with_columns(pl.col("CNT").replace(names))],
        variables="A,B,ST011Q01TA",
        models="lr",
        resamples=5,
    )
    path = pisalens.save(report, tmp_path, focus=NASTY[0])
    page.goto(path.as_uri())
    assert page.locator("script:not([type])").count() == 1
    assert page.locator("b:not(figcaption b, summary b)").count() == 0
    for label in NASTY:
        assert label in page.inner_text("main")
        assert label in ElementTree.parse(tmp_path / "figures/importance.svg").getroot().itertext()
    for table in (tmp_path / "tables").iterdir():
        assert not [
            cell
            for row in csv.reader(io.StringIO(table.read_text()))
            for cell in row
            if cell.startswith("=")
        ]
    assert "'=1+1" in (tmp_path / "tables/importance.csv").read_text()
    cells = [
        cell
        for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx")
        for row in sheet
        for cell in row
    ]
    assert {cell.data_type for cell in cells if cell.value in NASTY} == {"s"}


def test_results_show_in_a_notebook_and_convert_to_pandas(demo):
    for result in (demo, *demo.parts, pisalens.tree("paper")):
        bundle = result._repr_mimebundle_()
        assert "<svg" in bundle["text/html"]
        assert "<table" in bundle["text/html"]
        assert result.to_pandas().shape == next(iter(result.tables.values())).shape
    assert pickle.loads(pickle.dumps(demo)).clusters.equals(demo.clusters)


def test_every_figure_is_a_valid_altair_chart(demo):
    for name in figure_names(demo):
        assert pisalens.plot(demo, name, focus="XAA").to_dict(validate=True)["title"]["text"]
    with pytest.raises(InputError, match="Did you mean tanglegram"):
        pisalens.plot(demo, "tanglegarm")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def two_results(data):
    return pisalens.tree("paper"), pisalens.mean(data, "math")


def test_saving_again_replaces_only_what_pisalens_wrote(two_results, tmp_path):
    pisalens.save(two_results[0], tmp_path, figures="png,pdf")
    assert (tmp_path / "figures/indicator_tree.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "tables/mine.csv").write_text("mine")
    (tmp_path / "tables/groups.csv").write_text("edited")
    pisalens.save(two_results[1], tmp_path)
    assert sorted(contents(tmp_path / "tables")) == ["groups.csv", "mean.csv", "mine.csv"]
    assert [*contents(tmp_path / "figures")] == ["estimates.svg"]
    before = contents(tmp_path)
    with pytest.raises(
        InputError, match=r"tables/groups\.csv, which pisalens did not write or which changed"
    ):
        pisalens.save(two_results[0], tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("after", [2, 4])
def test_a_full_disk_leaves_the_folder_as_it_was(two_results, tmp_path, monkeypatch, method, after):
    pisalens.save(two_results[1], tmp_path / "old")
    before, calls, original = contents(tmp_path), iter(range(1000)), getattr(Path, method)

    def failing(*arguments):
        if next(calls) == after * (2 if method == "replace" else 1):
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(*arguments)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises(InputError, match="No space left"):
        pisalens.save(two_results[0], tmp_path / "old")
    assert contents(tmp_path) == before
