"""Whether an analysis needs a row for each student and teacher, and what to say if it does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pisalens.data.contents import Contents
from pisalens.data.scope import DataScope
from pisalens.errors import listing
from pisalens.language.definitions import names_behind

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset


class Joined(NamedTuple):
    contents: Contents
    notes: list[str]
    """They replace the notes on opening the data."""
    weight_note: str


def join_for(
    data: "Dataset", texts: Sequence[object], selectors: Sequence[object]
) -> Joined | None:
    """None if no teacher's variable or weight is named. See `Dataset.with_teachers`."""
    if not (teachers := data.teachers):
        return None
    words = names_behind([*texts, *selectors], data.definitions)
    unknown = [word for word in words if not DataScope(data).has(word)]
    has_their_weight = data.options.column_for("weight") in teachers.facts.weights
    if not (data.layout.teacher or has_their_weight or any(map(teachers.has, unknown))):
        return None
    subject = teachers.subject_of(words, names_behind(texts, data.definitions))
    contents = teachers.linked(subject)
    notes = [note for note in data.opening_notes if note != teachers.waiting_note]
    if not data.layout.teacher and (absent := teachers.unlinked(contents, data.countries)):
        notes.append(f"Left out, for want of a link file: {listing(absent, len(absent))}.")
    return Joined(contents, notes, teachers.note(subject))
