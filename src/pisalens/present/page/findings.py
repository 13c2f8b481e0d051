"""The findings of a chapter or a part, in plain sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pisalens.present.atlas import Atlas
from pisalens.present.per_variable import by_variable, labelled
from pisalens.present.report import Chapter, Part
from pisalens.present.views import views_of

NO_FIGURE = ""


class Found(NamedTuple):
    """What one figure says for one choice of country."""

    sentences: list[str]
    first: list[str]
    """The sentence for the page's opening about each of the result's variables."""


PartFindings = dict[str, dict[str, Found]]
"""The findings by the name of their figure, or `NO_FIGURE`, and then by the picked country."""


def findings(chapter: Chapter, atlas: Atlas, *, checks: bool = True) -> list[str]:
    return [
        labelled(part, name, sentence)
        for part in chapter.parts
        for name, own in by_variable(part).items()
        for sentence in views_of(part).every_finding(own, atlas, checks=checks)
    ]


def findings_for_each(part: Part, atlas: Atlas, choices: Sequence[str]) -> PartFindings:
    views, variables = views_of(part), by_variable(part)
    writers = {name: each.findings for name, each in views.figures.items()}
    summaries = {name: each.summary for name, each in views.figures.items() if each.summary}
    found: PartFindings = {}
    for figure, write in (writers | {NO_FIGURE: views.findings}).items():
        found[figure] = {}
        for code in choices:
            focused = replace(atlas, focus=code or None)
            lists = [
                [labelled(part, name, sentence) for sentence in write(own, focused)]
                for name, own in variables.items()
            ]
            every = [sentence for each in lists for sentence in each]
            first = [each[0] for each in lists if each]
            if first and (summary := summaries.get(figure)):
                short = {name: summary(own, focused) for name, own in variables.items()}
                first = [labelled(part, name, text) for name, text in short.items() if text]
            found[figure][code] = Found(every, first)
    return found
