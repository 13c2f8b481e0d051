"""The findings of a chapter, in plain sentences."""

from pisalens.present.atlas import Atlas
from pisalens.present.per_variable import by_variable, labelled
from pisalens.present.report import Chapter
from pisalens.present.views import views_of


def findings(chapter: Chapter, atlas: Atlas) -> list[str]:
    return [
        labelled(name, sentence)
        for part in chapter.parts
        for name, own in by_variable(part).items()
        for sentence in views_of(part).every_finding(own, atlas)
    ]
