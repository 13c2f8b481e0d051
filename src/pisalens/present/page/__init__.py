"""report.html: one file that works offline."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pisalens._version import __version__
from pisalens.present.page.contents import Contents
from pisalens.present.page.packing import packed
from pisalens.present.page.shown import Shown
from pisalens.present.report import Document, Part
from pisalens.text import printable

FOLDER = Path(__file__).parent


def render_page(
    report: Document, contents: Contents, figures_of: Callable[[Part], list[Shown]], vega: str
) -> str:
    answers, countries, held = contents.answers, {}, {}
    if len(answers.choices) > 1:
        countries = {code: report.atlas.name(code) or "All countries" for code in answers.choices}
        held["answers"] = packed(answers.for_scripts())
    if charts := {each.name: each.for_scripts() for p in report.parts for each in figures_of(p)}:
        held |= {"charts": packed(charts), "vega": vega}
    return (
        _environment()
        .get_template("report.html")
        .render(
            vars(contents),
            countries=countries,
            start=answers.start,
            packed=held,
            version=__version__,
            source_of=lambda name: Markup((FOLDER / name).read_text(encoding="utf-8")),
        )
    )


def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
