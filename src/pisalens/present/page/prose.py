"""Sentences as HTML: text stays text, backticks become code, and terms link to the glossary."""

import re
from collections.abc import Iterable
from dataclasses import replace

from markupsafe import Markup, escape

from pisalens.design.facts import Respondents
from pisalens.present.glossary import Term, glossary
from pisalens.text import printable


class Prose:
    """It writes a page's sentences, and remembers which terms they use."""

    def __init__(self, respondents: Respondents) -> None:
        self._respondents = respondents
        self._used: set[Term] = set()
        self._terms = {word.lower(): term for term in glossary() for word in term.spellings}
        words = "|".join(map(re.escape, sorted(self._terms, key=len, reverse=True)))
        # What stands in quotation marks is a label from the data, whose words are no terms.
        self._pieces = re.compile(
            rf"`(?P<code>[^`]+)`|“[^”]*”|(?<![\w-])(?P<term>{words})s?(?![\w-])", re.IGNORECASE
        )

    def html(self, text: str) -> Markup:
        """Write a sentence or a paragraph, in which each term is linked once."""
        text, written, end, linked = printable(text), [], 0, set()
        for found in self._pieces.finditer(text):
            term = self._term(found)
            if found["code"]:
                piece = f"<code>{escape(found['code'])}</code>"
            elif term and term not in linked:
                linked.add(term)
                link = f'href="#{term.anchor}" aria-describedby="{term.anchor}"'
                piece = f'<a class="term" {link}>{escape(found[0])}</a>'
            else:
                continue
            written += [escape(text[end : found.start()]), piece]
            end = found.end()
        self._used |= linked
        return Markup("".join([*written, escape(text[end:])]))

    def notice(self, texts: Iterable[str]) -> None:
        """Remember the terms in texts that cannot hold links, such as a figure's."""
        for found in (each for text in texts for each in self._pieces.finditer(text)):
            # A plain word within a label, as in "Parents' support", is seldom meant as the term.
            is_plain = found.start() > 0 and found[0].isalpha() and found[0].islower()
            if (term := self._term(found)) and not is_plain:
                self._used.add(term)

    @property
    def used(self) -> list[Term]:
        """The terms so far, explained for the survey's own respondents."""
        terms = (term for term in glossary() if term in self._used)
        return [replace(term, means=self._for_respondents(term.means)) for term in terms]

    def _term(self, found: re.Match[str]) -> Term | None:
        return self._terms.get((found["term"] or "").lower())

    def _for_respondents(self, text: str) -> str:
        who = self._respondents.singular
        if who[0] in "aeiou":
            text = re.sub(r"\b([Aa]) student", r"\1n student", text)
        return text.replace("student", who).replace("Student", who.capitalize())
