"""What stands where on the page: the opening, the sections, and the checks after the methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from markupsafe import Markup

from pisalens.present.page.absence import absence
from pisalens.present.page.answers import AnswerList, Answers, Sentence
from pisalens.present.page.findings import NO_FIGURE, Found, PartFindings
from pisalens.present.page.notes import notes_of
from pisalens.present.page.shown import Shown
from pisalens.present.page.tables import PageTable, page_tables
from pisalens.present.report import Chapter, Document, Part
from pisalens.present.views import views_of

WIDEST_BESIDE = 930
"""A wider figure has its answers above it, since it would have to shrink too far."""
CHECKS = None
"""The heading of what follows the methods."""


@dataclass(frozen=True)
class PageFigure:
    shown: Shown
    number: int
    caption: Markup
    answers: AnswerList
    absence: AnswerList

    @property
    def has_room_beside(self) -> bool:
        return self.shown.width <= WIDEST_BESIDE


@dataclass(frozen=True)
class Section:
    answers: AnswerList | None
    """The findings that no figure shows."""
    figures: list[PageFigure]
    tables: list[PageTable]


@dataclass(frozen=True)
class Outline:
    opening: dict[str, AnswerList]
    """The main findings, by the labels of their chapters if there are several."""
    sections: dict[str, Section]
    checks: Section | None


class _Source(NamedTuple):
    """A figure with its findings, or findings alone."""

    part: Part
    shown: Shown | None
    found: dict[str, Found]
    leads: bool


@dataclass(frozen=True)
class _Draft:
    sources: list[_Source] = field(default_factory=list)
    tables: list[PageTable] = field(default_factory=list)


def outline(
    report: Document,
    figures_of: Callable[[Part], list[Shown]],
    findings_of: Callable[[Part], PartFindings],
    answers: Answers,
) -> Outline:
    drafts = _drafts(report, figures_of, findings_of)
    checks, numbers = drafts.pop(CHECKS, None), count(1)
    sections = {
        str(heading): _section(draft, report, answers, numbers) for heading, draft in drafts.items()
    }
    links = {
        each.shown.name: _link(f"figure-{each.shown.name}", f"Figure {each.number}")
        for section in sections.values()
        for each in section.figures
    }
    placed = [
        (source, links[source.shown.name] if source.shown else _link(f"section-{n}", str(heading)))
        for n, (heading, draft) in enumerate(drafts.items(), 1)
        for source in draft.sources
        if any(found.sentences for found in source.found.values())
    ]
    # A page this short needs no summary.
    opening = _opening(placed, report, answers) if len(placed) > 2 else {}
    after = _section(checks, report, answers, numbers) if checks else None
    return Outline(opening, sections, after)


def _drafts(
    report: Document,
    figures_of: Callable[[Part], list[Shown]],
    findings_of: Callable[[Part], PartFindings],
) -> dict[str | None, _Draft]:
    drafts: dict[str | None, _Draft] = {}

    def draft(chapter: Chapter, title: str, is_diagnostic: bool) -> _Draft:
        heading = f"{chapter.label}: {title.lower()}" if len(report.chapters) > 1 else title
        return drafts.setdefault(CHECKS if is_diagnostic else heading, _Draft())

    for chapter in report.chapters:
        for part in chapter.parts:
            views, found = views_of(part), findings_of(part)
            drawn = {shown.key: shown for shown in figures_of(part)}
            for name, figure in views.figures.items():
                if name in drawn or any(each.sentences for each in found[name].values()):
                    own = draft(chapter, figure.section or views.section, figure.is_diagnostic)
                    source = _Source(part, drawn.get(name), found[name], figure.leads)
                    own.sources.append(source)
            if any(each.sentences for each in found[NO_FIGURE].values()):
                source = _Source(part, None, found[NO_FIGURE], leads=False)
                draft(chapter, views.section, False).sources.append(source)
            for table in page_tables(part, report.atlas):
                own = draft(chapter, table.section or views.section, table.is_diagnostic)
                own.tables.append(table)
    return drafts


def _section(draft: _Draft, report: Document, answers: Answers, numbers: Iterator[int]) -> Section:
    figures = [
        _figure(source, source.shown, next(numbers), report, answers)
        for source in draft.sources
        if source.shown
    ]
    for table in draft.tables:
        answers.prose.notice([table.title, *(each.heading for each in table.columns)])
    apart = [source.found for source in draft.sources if not source.shown]
    sentences = {
        code: dict.fromkeys(Sentence(text) for found in apart for text in found[code].sentences)
        for code in answers.choices
    }
    return Section(answers.add(sentences) if apart else None, figures, draft.tables)


def _figure(
    source: _Source, shown: Shown, number: int, report: Document, answers: Answers
) -> PageFigure:
    atlas, found = report.atlas, source.found
    answers.prose.notice(shown.texts)
    reasons = absence(shown, atlas, found, notes_of(source.part, atlas))
    return PageFigure(
        shown,
        number,
        answers.prose.html(shown.caption),
        answers.add({code: map(Sentence, each.sentences) for code, each in found.items()}),
        answers.add({code: [Sentence(text)] if text else [] for code, text in reasons.items()}),
    )


def _opening(
    placed: list[tuple[_Source, Markup]], report: Document, answers: Answers
) -> dict[str, AnswerList]:
    """List the leading findings. A part that names none is led by its first."""
    opening = {}
    for chapter in report.chapters:
        leading = []
        for part in chapter.parts:
            own = [(source, link) for source, link in placed if source.part is part]
            names_leads = any(each.leads for each in views_of(part).figures.values())
            leading += [pair for pair in own if pair[0].leads] if names_leads else own[:1]
        sentences = {
            code: [Sentence(text, link) for s, link in leading for text in s.found[code].first]
            for code in answers.choices
        }
        if leading:
            opening[chapter.label if len(report.chapters) > 1 else ""] = answers.add(sentences)
    return opening


def _link(target: str, text: str) -> Markup:
    return Markup(' <a class="see" href="#{}">{}</a>').format(target, text)
