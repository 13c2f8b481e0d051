"""`present` knows no analysis, and shows whatever an analysis's views give it."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import pisalens
from pisalens.present.atlas import Atlas
from pisalens.present.page.tables import _page_table
from pisalens.present.results import Run, Study
from pisalens.present.views import TitledTable

PRESENT = Path(pisalens.__file__).parent / "present"
WORDS = "pisalens.analyses predictors network sector ranking equity tree regress trend cluster"


def texts(path):
    return set(ElementTree.parse(path).getroot().itertext())


def test_present_names_no_analysis():
    pattern = re.compile(rf"\b({'|'.join(WORDS.split())})", re.IGNORECASE)
    sources = [path for path in PRESENT.rglob("*.*") if path.suffix not in (".pyc", ".toml")]
    assert len(sources) > 20
    for path in sources:
        assert not pattern.findall(path.read_text(encoding="utf-8")), path


def test_views_load_only_when_something_is_shown(folder):
    program = (
        "import sys, pisalens\n"
        "for name in ('mean', 'ranking', 'levels'):\n"
        "    getattr(pisalens, name)(sys.argv[1], 'math').table\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, folder], text=True).split()
    assert "pisalens.analyses.ranking.request" in loaded
    assert not [name for name in loaded if re.search(r"altair|numba|^pisalens.*views", name)]


def test_a_study_without_views_saves_its_tables(tmp_path):
    @dataclass(frozen=True, repr=False, kw_only=True)
    class Counts(Study):
        counts: pl.DataFrame

    pisalens.save(Counts(run=Run("count", {}), counts=pl.DataFrame({"n": [3]})), tmp_path)
    assert (tmp_path / "tables/counts.csv").read_text() == "n\n3\n"


@pytest.mark.parametrize(
    ("statistic", "figure"),
    [("mean", "estimates"), ("ranking", "ranking"), ("levels", "levels"), ("equity", "quarters")],
)
def test_each_of_several_variables_is_shown_as_it_is_alone(data, tmp_path, statistic, figure):
    def shown(variables):
        result, out = getattr(pisalens, statistic)(data, variables), tmp_path / variables
        page = pisalens.save(result, out).read_text(encoding="utf-8")
        svg = (out / f"figures/{figure}.svg").read_text(encoding="utf-8")
        marks = re.findall(r'aria-label="([^"]*\[X..\][^"]*)"', svg)
        return marks, re.findall(r"<tr data-country.*", page)

    (math_marks, math_rows), (read_marks, read_rows) = shown("math"), shown("read")
    assert math_marks
    assert math_rows != read_rows
    assert shown("math,read") == (math_marks + read_marks, math_rows + read_rows)
    assert {"Mathematics", "Reading"} <= texts(tmp_path / f"math,read/figures/{figure}.svg")


def test_a_remark_among_numbers_leaves_a_column_numeric():
    frame = pl.DataFrame({"gap": ["1.5 (2.0)", "no comparison", "-3.0 (1.0)"], "who": [*"abc"]})
    columns = _page_table(TitledTable("Gaps", frame), Atlas({})).columns
    assert [column.style for column in columns] == ["number", "key"]


def test_no_p_value_shows_as_zero(data, tmp_path):
    result = pisalens.regress(data, "math ~ ESCS + AGE", countries="XAA")
    page = pisalens.save(result, tmp_path).read_text(encoding="utf-8")
    shown = re.findall(r'<td class="number">([^<]*)</td></tr>', page)
    assert shown[1:3] == ["&lt;0.001", f"{result.table['p_value'][2]:.3f}"]
