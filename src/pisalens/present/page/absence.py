"""What the page says where a figure lacks the picked country."""

import re
from collections.abc import Mapping, Sequence

from pisalens.present.atlas import Atlas
from pisalens.present.figures.picked import ALL_COUNTRIES
from pisalens.present.page.findings import Found
from pisalens.present.page.shown import Shown
from pisalens.present.sentences import capitalised

MOST_NOTES = 2
_ON_ABSENCE = re.compile(r"left out|too few|not compared|there is no", re.IGNORECASE)
"""Other notes may name a country too, as one on its replicates does, but give no reason."""


def absence(
    shown: Shown, atlas: Atlas, found: Mapping[str, Found], notes: Sequence[str]
) -> dict[str, str]:
    """Write a sentence for each choice that the figure lacks, and nothing for the others."""
    countries, reasons = shown.countries(atlas), dict.fromkeys(found, "")
    if len(found) < 2 or len(countries) < (1 if shown.subjects else 2):
        return reasons
    for code in found.keys() - countries - {ALL_COUNTRIES}:
        reasons[code] = _reason(code, atlas, [*found[code].sentences, shown.caption], notes)
    if len(shown.subjects) > 1 and ALL_COUNTRIES not in shown.subjects:
        reasons[ALL_COUNTRIES] = "This figure is about one country. Choose one to see it."
    return reasons


def _reason(code: str, atlas: Atlas, beside: Sequence[str], notes: Sequence[str]) -> str:
    """Say that the country is missing, and why, unless the text beside the figure names it."""
    name = atlas.name(code)
    fact = f"{capitalised(atlas.in_a_sentence(code))} is not in this figure"
    if any(name in sentence for sentence in beside):
        return f"{fact}."
    mention = re.compile(rf"(?<!\w)({re.escape(code)}|{re.escape(name)})(?!\w)")
    reasons = (note for note in notes if _ON_ABSENCE.search(note))
    if own := [note for note in reasons if mention.search(note)][:MOST_NOTES]:
        return f"{fact}. The notes on it say: {' '.join(own)}"
    return f"{fact}: the data lack something that it needs there, or hold too few cases."
