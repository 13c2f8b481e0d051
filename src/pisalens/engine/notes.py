"""Kinds of notes that a paper's table treats in its own way, whatever their wording.

Each is a sentence like any other in `result.notes`.
"""

import re
from collections.abc import Sequence
from typing import Self

from pisalens.errors import listing

ADVICE = re.compile(r"^[^“]*`\w+`|^(Check|If it is) ")
"""A sentence that speaks to the analyst, and not to the reader of a paper or a page."""


class AnalystNote(str):
    """A note that is not for a paper, such as one on how the files were read."""


class VerbatimNote(str):
    """A note about variables' names, in which no label may take a name's place."""


class ReferencesNote(str):
    """The note that names the reference categories, which a table can show in its headings."""


class LinkNote(str):
    """The note on the link error of one score from one earlier year."""

    year: int
    score: str
    error: float

    @classmethod
    def of(cls, year: int, score: str, error: float) -> Self:
        note = cls(
            f"Changes from {year} allow for a link error of {error:g} in {score}, "
            "unless it cancels."
        )
        note.year, note.score, note.error = year, score, error
        return note


class AverageNote(str):
    """The note on an average's members."""

    name: str
    members: Sequence[str]
    reason: str
    """A sentence on the countries that it leaves out, if there is one."""

    @classmethod
    def of(cls, name: str, members: Sequence[str], reason: str) -> Self:
        listed = listing(members, len(members))
        note = cls(f"{name}: the unweighted mean of {listed}. {reason}".rstrip())
        note.name, note.members, note.reason = name, members, reason
        return note
