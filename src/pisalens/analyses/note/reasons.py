"""Why a measure has no estimate: the flags of the table `trends`, and their plain words."""

from typing import NamedTuple

from pisalens.analyses.sectors.adjustment import TOO_FEW
from pisalens.analyses.sectors.overlap import TOO_LITTLE
from pisalens.engine.estimates import SMALL_CELL

ABSENT = "not in the data"
NO_BACKGROUND = "background is not in the data"
NOT_COMPARABLE = "not comparable"


class Reason(NamedTuple):
    short: str
    """It stands in a table, in place of the number."""
    words: str
    """It ends a sentence, after `as`."""
    is_of_sample: bool = False
    """Whether the data hold the question, and their sample cannot answer it."""


_REASONS = {
    ABSENT: Reason("no data", "the data do not record it"),
    NO_BACKGROUND: Reason("no data", "the data do not give the students' background"),
    NOT_COMPARABLE: Reason("not comparable", "the data do not allow it"),
    SMALL_CELL: Reason("too few", "too few students or schools of one group were tested", True),
    TOO_LITTLE: Reason(
        "too unlike", "the two sectors' students differ too much in background to compare", True
    ),
    TOO_FEW: Reason("too few", "too few schools have their like in the other sector", True),
}


def reason_for(flag: str | None) -> Reason:
    """Find the reason among a row's flags. Any other, such as a break in a series, is its own."""
    flags = (flag or NOT_COMPARABLE).split("; ")
    known = (reason for name, reason in _REASONS.items() if name in flags)
    return next(known, Reason("not comparable", flags[-1]))
