"""All that a report says, in its order. The page and the Word document are both set from it."""

from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from pisalens.present.figures.picked import ALL_COUNTRIES
from pisalens.present.glossary import Term
from pisalens.present.page.answers import Answers
from pisalens.present.page.findings import PartFindings
from pisalens.present.page.methods import methods, references
from pisalens.present.page.notes import for_a_reader, notes_of_report
from pisalens.present.page.outline import Outline, outline
from pisalens.present.page.prose import Prose
from pisalens.present.page.shown import Shown
from pisalens.present.report import Document, Part
from pisalens.present.results import Result
from pisalens.present.sentences import kind_of
from pisalens.present.views import views_of

SIMULATED = "These are simulated data for invented countries. Nothing here describes real people."


@dataclass(frozen=True)
class Contents:
    title: str
    subtitle: str
    warnings: list[str]
    outline: Outline
    answers: Answers
    left_out: list[Markup]
    methods: list[Markup]
    references: list[str]
    notes: list[Markup]
    glossary: list[Term]


def picker_choices(report: Document) -> list[str]:
    """List what a reader can pick, in order. With one choice the page has no picker."""
    atlas = report.atlas
    if len(atlas.names) < 2 or any(views_of(part).is_about_focus for part in report.parts):
        return [report.focus or ALL_COUNTRIES]
    return [ALL_COUNTRIES, *sorted(atlas.names, key=atlas.name)]


def contents_of(
    report: Document,
    figures_of: Callable[[Part], list[Shown]],
    findings_of: Callable[[Part], PartFindings],
) -> Contents:
    choices, prose, title = picker_choices(report), Prose(report.run.respondents), _title(report)
    answers = Answers(prose, choices, report.focus or ALL_COUNTRIES)
    warnings = []
    if report.run.scope:
        warnings.append(f"{report.run.scope} are counted, in the findings and everywhere below.")
    if "Simulated" in report.run.source:
        warnings.append(SIMULATED)
    return Contents(
        title=title,
        subtitle=_subtitle(report, title, has_picker=len(choices) > 1),
        warnings=warnings,
        outline=outline(report, figures_of, findings_of, answers),
        answers=answers,
        left_out=[prose.html(for_a_reader(why, report, report.atlas)) for why in report.left_out],
        methods=[*map(prose.html, methods(report))],
        references=references(report),
        notes=[*map(prose.html, notes_of_report(report))],
        glossary=prose.used,  # It comes last, when every other text has named its terms.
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
        place = f"{len(atlas.names)} {kind_of(atlas.names)}"
    subjects = ", ".join(chapter.label for chapter in report.chapters if chapter.label)
    if len(report.parts) == 1 and isinstance(report.parts[0], Result):
        subjects = report.parts[0].title
    return " · ".join(each for each in (subjects, place, report.run.source) if each not in title)
