"""The note under a table of one or several results."""

from collections.abc import Iterable, Sequence

from pisalens.analyses.tabulation.reading import Reading
from pisalens.errors import listing
from pisalens.present.manuscript.numbers import sentence


def note_on(readings: Sequence[Reading], columns: Sequence[list[str]], flags: Iterable[str]) -> str:
    """Say once what holds for all results, and the rest under the numbers of their columns.

    `columns` holds each result's numbers, if it has any. `flags` are those of every cell.
    """
    held = _by_holders(readings, has_numbers=any(columns))
    sentences = ["Note.", *held.pop(tuple(range(len(readings))), [])]
    for own in columns:
        if len(own) > 1:
            models = "All models" if len(readings) == 1 else f"Models {listing(own, len(own))}"
            sentences.append(f"{models} are fitted on one sample.")
    # Whatever followed "For (2):" would seem to hold for that column alone.
    sentences += map(sentence, flags)
    for places, texts in held.items():
        names = (columns[place] or [readings[place].title()] for place in places)
        whose = dict.fromkeys(name for own in names for name in own)
        sentences.append(f"For {listing(whose, len(whose))}: {' '.join(texts)}")
    return " ".join(sentences)


def _by_holders(readings: Sequence[Reading], has_numbers: bool) -> dict[tuple[int, ...], list[str]]:
    """Group the sentences by the places of the results for which they hold."""
    # A column's number alone would not tell Pearson's correlation from Spearman's.
    needs_kinds = has_numbers and len({reading.kind for reading in readings}) > 1
    holders: dict[str, list[int]] = {}
    for place, reading in enumerate(readings):
        kind = [sentence(reading.kind)] if needs_kinds else []
        for text in dict.fromkeys([*kind, *reading.sentences()]):
            holders.setdefault(text, []).append(place)
    held: dict[tuple[int, ...], list[str]] = {}
    for text, places in holders.items():
        held.setdefault(tuple(places), []).append(text)
    return held
