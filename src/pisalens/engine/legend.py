"""What a reader needs beside a table's numbers, noted while the data are still at hand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pisalens.data.background import background_notes
from pisalens.data.dataset import Dataset
from pisalens.data.scope import QUARTER, DataScope
from pisalens.engine.notes import AnalystNote
from pisalens.language.definitions import names_behind
from pisalens.language.variable import Code, Variable, pv_count, with_inputs


@dataclass(frozen=True, eq=False)
class Legend:
    labels: Mapping[str, str] = field(default_factory=dict)
    """Each variable's label, by its name as the user wrote it, in upper case."""
    plausible_values: int = 1
    compared: tuple[tuple[str, str], ...] = ()
    """The pairs of groups whose differences the rows are."""
    codes: Mapping[str, Mapping[Code, str]] = field(default_factory=dict)
    """By the same names as the labels, what the numbers of a question's answers stand for."""

    @classmethod
    def of(
        cls, data: Dataset, scope: DataScope, texts: Iterable[object], used: Sequence[Variable]
    ) -> "Legend":
        """The legend for some expressions, and for the variables that were made of them."""
        defined = {name.upper(): name for name in data.definitions}
        is_quartered = any(variable.name == QUARTER for variable in with_inputs(used))
        labels, codes = {}, {}
        for name in names_behind(texts, data.definitions):
            if name.upper() in defined:
                labels[name.upper()] = defined[name.upper()]
            elif data.has(name) or (is_quartered and name.lower() == QUARTER):
                variable = scope.named(name)
                labels[name.upper()], answers = variable.title, variable.categories
                if len(answers) > 1 and not any(isinstance(code, str) for code in answers):
                    codes[name.upper()] = answers
        return cls(labels, pv_count(used), codes=codes)

    @classmethod
    def joined(cls, parts: Sequence["Legend"]) -> "Legend":
        return cls(
            {name: label for part in parts for name, label in part.labels.items()},
            max(part.plausible_values for part in parts),
            tuple(dict.fromkeys(pair for part in parts for pair in part.compared)),
            {name: own for part in parts for name, own in part.codes.items()},
        )


NO_LEGEND = Legend()


def marked_notes(data: Dataset, used: Sequence[Variable]) -> tuple[str, ...]:
    """The data's notes on some variables, with those on reading the files marked as such."""
    assumed = (each.derivation.note for each in with_inputs(used) if each.derivation)
    others = {*assumed, *background_notes(data), data.weight_note}
    return tuple(note if note in others else AnalystNote(note) for note in data.notes_on(used))
