"""How a note puts a change into words. It claims one only where the interval leaves out zero."""

from collections.abc import Callable

from pisalens.analyses.note.reasons import Reason
from pisalens.analyses.note.views.cells import Cell, Track
from pisalens.errors import listing

Moved = Callable[[Cell, int], str]
"""From a clear change and the year since which it came about, to words such as `risen by 3`."""
BEFORE_ROUNDING = " before rounding"


def rose_or_fell(change: Cell, since: int) -> str:
    return f"{'risen' if change.sign > 0 else 'fallen'} by {change.size}"


def change_words(track: Track, since: int, moved: Moved = rose_or_fell) -> str:
    """Write what follows the subject, as in `has risen by 33 points`, without the year."""
    change = track.changes[since]
    if isinstance(change, Reason):
        return "cannot be compared"
    return f"has {moved(change, since)}" if change.sign else "shows no clear change"


def changes_sentence(subject: str, track: Track, moved: Moved = rose_or_fell) -> str:
    """Say how a measure changed since the cycle before and since the first, if there is one."""
    years: dict[str, list[int]] = {}
    refusals: dict[str, list[int]] = {}
    for since in track.told_since:
        if isinstance(change := track.changes[since], Reason):
            refusals.setdefault(change.words, []).append(since)
        else:
            years.setdefault(change_words(track, since, moved), []).append(since)
    clauses: list[str] = []
    for words, own in years.items():
        joiner = " and since " if words.startswith("has") else " or since "
        verb, by, size = words.partition(" by ")
        is_repeated = bool(by and clauses) and clauses[-1].startswith(verb + by)
        said = f"by {size}" if is_repeated else words
        clauses.append(f"{said} since {joiner.join(map(str, own))}")
    clauses += [
        f"cannot be compared with {' or '.join(map(str, own))}, as {words}"
        for words, own in refusals.items()
    ]
    return f"{subject} {', and '.join(clauses)}." if clauses else ""


def values_sentence(track: Track) -> str:
    """List a measure's values, and say so if their rounding belies a change."""
    known, latest = track.known, max(track.values)
    is_even = all(
        change.follows_from(known[latest].text, known[since].text)
        for since, change in track.changes.items()
        if isinstance(change, Cell)
    )
    values = listing((f"{cell.text} in {year}" for year, cell in known.items()), len(known))
    return f"It was {values}{'' if is_even else '; changes are worked out before rounding'}."


def doubt_sentence(track: Track) -> str:
    """Say how large a change could be that is not clear."""
    spans = [
        f"since {since}, the true change could be anything from a fall of "
        f"{change.points(change.low)} to a rise of {change.points(change.high)}"
        for since in track.told_since
        if isinstance(change := track.changes[since], Cell) and not change.sign
    ]
    return f"No clear change is not the same as no change: {'; '.join(spans)}." if spans else ""


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
