"""What to say when the data hold no variable of some name."""

import re
from typing import TYPE_CHECKING

from pisalens.data.aliases import ALIASES
from pisalens.data.codebook import alias_hint
from pisalens.data.cycles import cycles
from pisalens.data.unused import unused_hint
from pisalens.errors import listing, nearest

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset


def hint_for(name: str, data: "Dataset") -> str:
    """A sentence on where the variable is, or on what the user may have meant."""
    word, cycle = name.lower(), data.cycle
    if word in ALIASES:
        return alias_hint(data.contents, word)
    if other := data.other_samples.get(word):
        return f"It has a sample of its own: set `sample` to {other.sample}."
    if hint := unused_hint(name, data.unused):
        return hint
    for who, others in cycle.others.items():
        if others.variables and re.fullmatch(others.variables, name.upper()):
            return (
                f"It would be an answer of the {who.plural}, who are a sample of their own. Set "
                f"`respondents` to {who.plural}, and name no score or student's variable with it."
            )
    if (
        cycle.is_known
        and word not in cycle.domains
        and any(word in c.domains for c in cycles().values())
    ):
        return f"The scores of {data.title}: {listing(data.domains) or 'none'}."
    if word == "escs" and data.layout.background:
        return f"In {data.title}, background is {data.layout.background}."
    known = [variable.name for variable in data.codebook.values()]
    return nearest(name, [*known, *(data.teachers.variables if data.teachers else ())])
