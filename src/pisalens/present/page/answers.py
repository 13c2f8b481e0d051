"""The page's lists of sentences, each written for every choice of the picker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from pisalens.present.page.prose import Prose


class Sentence(NamedTuple):
    text: str
    link: Markup = Markup()
    """What follows it, and leads to its figure."""


@dataclass(frozen=True)
class AnswerList:
    number: int
    at_start: list[Markup]


@dataclass
class Answers:
    prose: Prose
    choices: Sequence[str]
    start: str
    _numbers: dict[Sentence, int] = field(default_factory=dict)
    _texts: list[Markup] = field(default_factory=list)
    _lists: list[dict[str, list[int]]] = field(default_factory=list)

    def add(self, sentences: Mapping[str, Iterable[Sentence]]) -> AnswerList:
        """Add a list, given its sentences for each choice."""
        own = {code: [*map(self._number, sentences[code])] for code in self.choices}
        self._lists.append(own)
        return AnswerList(len(self._lists) - 1, [self._texts[n] for n in own[self.start]])

    def for_scripts(self) -> dict[str, object]:
        lists = {code: [each[code] for each in self._lists] for code in self.choices}
        return {"texts": self._texts, "lists": lists}

    def _number(self, sentence: Sentence) -> int:
        if sentence not in self._numbers:
            self._numbers[sentence] = len(self._texts)
            self._texts.append(self.prose.html(sentence.text) + sentence.link)
        return self._numbers[sentence]
