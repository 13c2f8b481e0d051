"""What to say when another variable stands in for a survey's index of background."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pisalens.data.dataset import Dataset


def background_notes(data: "Dataset") -> tuple[str, ...]:
    """What a reader of results by background must know, if it is not the survey's index."""
    name, usual = data.layout.background, data.cycle.columns.background
    if not name or not data.cycle.year:
        return ()
    index = data.variable(name)
    notes = []
    if name != usual:
        notes.append(f"The data lack {usual}, so background is {name} ({index.title}).")
    if len(index.categories) > 1:
        notes.append(
            f"Background is one question ({index.title}), with {len(index.categories)} "
            "answers. Those who gave the same answer are shared out between quarters, and "
            "gaps do not compare with those by a finer index."
        )
    return tuple(notes)
