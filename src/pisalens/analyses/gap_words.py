"""A difference's term in plain words: its two sides, and what differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, cast

import polars as pl

from pisalens.analyses.statistic_axes import AXES, OWN_FUNCTION, percentile_words
from pisalens.engine.estimates import AVERAGE, OECD_AVERAGE, Row
from pisalens.language.nodes import split_expressions
from pisalens.options import Names
from pisalens.present.atlas import Atlas
from pisalens.present.results import Result
from pisalens.present.sentences import name_in_a_sentence
from pisalens.present.terms import Axes, Topic, Unit, Wording

EACH_COUNTRY = "Each country"
_MINUS = " - "


class Difference(NamedTuple):
    sides: str
    """As the table writes them, such as `Female - Male`."""
    term: str
    """What differs."""


@dataclass(frozen=True)
class Comparison:
    """A gap in one statistic."""

    statistic: str
    atlas: Atlas
    grouping: str
    """The expression whose groups are compared, if groups are."""

    @classmethod
    def of(cls, statistic: str, result: Result, atlas: Atlas) -> Self:
        by = split_expressions(cast(Names, result.run.settings.get("by")))
        compared = [text for text in by if {text, f"{text}_group"}.isdisjoint(result.by)]
        return cls(statistic, atlas, compared[-1] if compared else "")

    @property
    def inner(self) -> Axes:
        return AXES.get(self.statistic, OWN_FUNCTION)

    @property
    def axes(self) -> Axes:
        return Axes(
            is_contrast=pl.lit(True),
            has_own_scales=self.inner.has_own_scales,
            words=partial(_words, self),
            explanation=self.inner.explanation,
        )

    def split(self, term: str) -> Difference:
        """A difference of means names only its sides."""
        colon = term.find(": ", term.find(_MINUS))
        if self.statistic in ("mean", "ranking") or colon < 0:
            return Difference(term, "mean")
        return Difference(term[:colon], term[colon + 2 :])

    def alike(self, rows: Sequence[Row]) -> list[Row]:
        """Give every country's difference from an average the same term, so that they compare."""
        if len({row.country for row in rows}) < 2:
            return [*rows]
        return [
            replace(row, term=EACH_COUNTRY + row.term.removeprefix(row.country))
            if row.term.startswith(tuple(row.country + _MINUS + a for a in (AVERAGE, OECD_AVERAGE)))
            else row
            for row in rows
        ]

    def is_of_places(self, sides: str) -> bool:
        one, _, other = sides.partition(_MINUS)
        places = {*self.atlas.names, AVERAGE, OECD_AVERAGE}
        return other in places and (one == EACH_COUNTRY or one in places)

    def names(self, sides: str) -> list[str]:
        """Name the two sides. Labels that hold a minus themselves cannot be told apart."""
        if len(parts := sides.split(_MINUS)) != 2:
            return [sides]
        if self.is_of_places(sides):
            return [*map(self.atlas.name, parts)]
        if set(parts) == {"true", "false"}:
            return [self.grouping if part == "true" else f"not {self.grouping}" for part in parts]
        return (
            [percentile_words(part, Unit()).label for part in parts]
            if _are_percentiles(parts)
            else parts
        )

    def claim(self, sides: str, phrase: str) -> tuple[str, str]:
        """Give the words that stand before and after `higher` in a sentence."""
        if len(parts := sides.split(_MINUS)) != 2:
            return phrase, f"for the first of “{sides}” than for the second"
        if self.is_of_places(sides):
            place = name_in_a_sentence(parts[1], self.atlas)
            return phrase, f"than in {place}" if parts[1] in self.atlas.names else f"than {place}"
        one, other = self.names(sides)
        if _are_percentiles(parts):
            return f"the {one}", f"than the {other}"
        return phrase, f"for “{one}” than for “{other}”"

    def inner_wordings(self, terms: Sequence[str], topic: Topic) -> dict[str, Wording]:
        return self.inner.words([*dict.fromkeys(self.split(term).term for term in terms)], topic)


def _are_percentiles(sides: Sequence[str]) -> bool:
    return all(percentile_words(side, Unit()).label.endswith(" percentile") for side in sides)


def _words(comparison: Comparison, terms: Sequence[str], topic: Topic) -> dict[str, Wording]:
    inner, found = comparison.inner_wordings(terms, topic), {}
    for term in terms:
        sides, what = comparison.split(term)
        if own := inner.get(what):
            minus = " minus ".join(comparison.names(sides))
            axis = "Percentage points" if own.unit.of_level == "%" else own.unit.axis
            found[term] = Wording(
                minus if what == "mean" else f"{own.label}: {minus}",
                f"the gap of “{minus}”" + ("" if what == "mean" else f" in {own.phrase}"),
                Unit(own.unit.of_difference, own.unit.of_difference, axis),
                own.is_key,
            )
    return found
