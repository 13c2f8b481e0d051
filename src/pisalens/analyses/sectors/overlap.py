"""The range of background that public and private schools share, and how much lies in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pisalens.analyses.sectors.compared import SECTORS, Compared, Counts, Span
from pisalens.analyses.study import TableRow
from pisalens.design.pooling import Floats
from pisalens.design.quantiles import quantiles
from pisalens.engine.estimates import SMALL_CELL
from pisalens.engine.sample import is_small

STRAYS = 0.01
"""The share of a sector's students at each end who do not widen its range."""
LEAST_PERCENT = 50
"""A gap speaks for the smaller sector only if this much of it has its like in the other."""
TOO_LITTLE = "too little overlap between the sectors"


@dataclass(frozen=True)
class Overlap:
    """Where both sectors are found, by the students' own background or by their schools' mean."""

    span: Span
    inside: NDArray[np.bool_]
    percents: dict[str, float]
    """How many of each sector's students are inside."""
    counts: dict[str, Counts]
    flag: str | None
    """Why it cannot carry a comparison, if it cannot."""


def student_overlap(students: Compared, background: Floats, weight: Floats) -> Overlap:
    ends = [
        quantiles(background[None, rows], weight[None, rows], [STRAYS, 1 - STRAYS]).ravel()
        for rows in students.sector_rows.values()
    ]
    return _overlap(students, background, weight, [Span(*own) for own in ends])


def school_overlap(students: Compared, means: Floats, weight: Floats) -> Overlap:
    """Find the overlap from the mean background of each student's school."""
    # Rounding must not part schools whose means are equal, as with a background of the school's.
    means = means.round(9)
    ends = [Span(means[rows].min(), means[rows].max()) for rows in students.sector_rows.values()]
    return _overlap(students, means, weight, ends)


def _overlap(students: Compared, values: Floats, weight: Floats, ends: Sequence[Span]) -> Overlap:
    span = Span(max(own.low for own in ends), min(own.high for own in ends))
    inside, sectors = (span.low <= values) & (values <= span.high), students.sector_rows
    percents = {
        name: 100 * float(np.average(inside[rows], weights=weight[rows]))
        for name, rows in sectors.items()
    }
    counts = {name: students.counts(rows[inside[rows]]) for name, rows in sectors.items()}
    smaller = min(reversed(SECTORS), key=lambda name: weight[sectors[name]].sum())
    flag = None
    if is_small(*students.smaller_sector):
        flag = SMALL_CELL
    elif percents[smaller] < LEAST_PERCENT or any(is_small(*own) for own in counts.values()):
        flag = TOO_LITTLE
    return Overlap(span, inside, percents, counts, flag)


def overlap_row(level: str, overlaps: Sequence[Overlap], flag: str | None) -> TableRow:
    """Write one row of `overlap`, as the mean over the background's plausible values."""
    low, high = np.mean([own.span for own in overlaps], axis=0).tolist()
    row: dict[str, object] = {
        "level": level,
        "background_from": low if low <= high else np.nan,
        "background_to": high if low <= high else np.nan,
    }
    for name in SECTORS:
        counts = Counts.mean([own.counts[name] for own in overlaps])
        row |= {
            f"{name}_percent": float(np.mean([own.percents[name] for own in overlaps])),
            f"{name}_students": counts.students,
            f"{name}_schools": counts.schools,
        }
    return row | {"flag": flag}
