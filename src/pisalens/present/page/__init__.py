"""report.html: one file that works offline."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pisalens._version import __version__
from pisalens.present.figures.picked import ALL_COUNTRIES
from pisalens.present.page.answers import Answers
from pisalens.present.page.findings import PartFindings
from pisalens.present.page.methods import methods, references
from pisalens.present.page.outline import outline
from pisalens.present.page.packing import packed
from pisalens.present.page.prose import Prose
from pisalens.present.page.shown import Shown
from pisalens.present.report import Document, Part
from pisalens.present.views import views_of
from pisalens.text import printable

FOLDER = Path(__file__).parent


def picker_choices(report: Document) -> list[str]:
    """List what a reader can pick, in order. With one choice the page has no picker."""
    atlas = report.atlas
    if len(atlas.names) < 2 or any(views_of(part).is_about_focus for part in report.parts):
        return [report.focus or ALL_COUNTRIES]
    return [ALL_COUNTRIES, *sorted(atlas.names, key=atlas.name)]


def render_page(
    report: Document,
    figures_of: Callable[[Part], list[Shown]],
    findings_of: Callable[[Part], PartFindings],
    vega: str,
) -> str:
    choices, prose = picker_choices(report), Prose(report.run.respondents)
    answers = Answers(prose, choices, report.focus or ALL_COUNTRIES)
    planned = outline(report, figures_of, findings_of, answers)
    texts = {
        "left_out": [*map(prose.html, report.left_out)],
        "methods": [*map(prose.html, methods(report))],
        "notes": [prose.html(note) for note in report.notes if note not in report.left_out],
    }
    countries, held = {}, {}
    if len(choices) > 1:
        countries = {code: report.atlas.name(code) or "All countries" for code in choices}
        held["answers"] = packed(answers.for_scripts())
    if charts := {each.name: each.for_scripts() for p in report.parts for each in figures_of(p)}:
        held |= {"charts": packed(charts), "vega": vega}
    title = _title(report)
    return (
        _environment()
        .get_template("report.html")
        .render(
            texts,
            title=title,
            subtitle=_subtitle(report, title, has_picker=bool(countries)),
            scope=report.run.scope,
            simulated="Simulated" in report.run.source,
            countries=countries,
            start=answers.start,
            outline=planned,
            references=references(report),
            glossary=prose.used,
            packed=held,
            version=__version__,
            source_of=lambda name: Markup((FOLDER / name).read_text(encoding="utf-8")),
        )
    )


def _title(report: Document) -> str:
    for part in report.parts:
        if write := views_of(part).title:
            return write(part, report.atlas)
    return report.run.source


def _subtitle(report: Document, title: str, *, has_picker: bool) -> str:
    atlas = report.atlas
    place = atlas.name(atlas.sole_country or "")
    if has_picker:
        place = f"{len(atlas.names)} countries and regions"
    subjects = ", ".join(chapter.label for chapter in report.chapters if chapter.label)
    return " · ".join(each for each in (subjects, place, report.run.source) if each not in title)


def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
