"""Joins teachers to their students through the link file, as TIMSS and PIRLS call for."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pisalens.data.archives import File
from pisalens.data.contents import Contents
from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import LinkFacts
from pisalens.data.discovery import open_files
from pisalens.data.factors import with_factors_as_text
from pisalens.data.iea_files import iea_name
from pisalens.data.keys import COUNTRY, extract_keys
from pisalens.data.kinds import Kind, by_columns, is_link
from pisalens.data.options import Loading
from pisalens.data.preparation import prepare
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import View
from pisalens.data.recognition import key_columns
from pisalens.data.selections import Weighted
from pisalens.data.synonyms import with_usual_names
from pisalens.data.table import Table
from pisalens.data.walking import Files
from pisalens.errors import InputError, listing
from pisalens.language.variable import Variable


def is_about_teachers(source: Source, cycle: Cycle) -> bool:
    """Whether it is a link file or a teachers' questionnaire, or a merge with either."""
    if not (cycle.links and cycle.links.ids_in(source.variables)):
        return False
    return is_link(source, cycle) or cycle.columns.student not in source.variables


@dataclass(frozen=True, eq=False)
class Teachers:
    """The link and teacher files beside some students. They are opened when first needed."""

    contents: Contents
    """The students' tables. If the user gave a link file alone, that is their main table."""
    options: Loading
    opened: Sequence[Source]
    files: Sequence[File]

    @property
    def facts(self) -> LinkFacts:
        assert self.contents.cycle.links
        return self.contents.cycle.links

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """What the link and teacher files hold."""
        tables = [*self._questionnaires, *([self._table(self._links)] if self._links else [])]
        return {name: v for table in reversed(tables) for name, v in table.variables.items()}

    def has(self, name: str) -> bool:
        return name.upper() in self.variables

    def subject_of(self, words: Collection[str], analysed: Collection[str]) -> str | None:
        """Whose teachers an analysis calls for. None stands for all teachers.

        `words` are those of all its expressions, and `analysed` those outside `by` and `where`.
        """
        subjects, given = self.facts.subjects, self.options.column_for("weight")
        named = [word.upper() for word in words if self.has(word)]
        asked = [name for name in subjects if _any_match(subjects[name].variables, named)]
        if len(asked) > 1:
            raise InputError(
                f"{listing(named)} were answered by the teachers of {listing(asked)}, who are "
                "different people with different weights. Analyse one subject's at a time."
            )
        if given in self.facts.weights:
            chosen = next((name for name in subjects if subjects[name].weight == given), None)
            if chosen and asked and asked != [chosen]:
                raise InputError(
                    f"{given} weighs the {chosen} teachers, but {listing(named)} is about the "
                    f"{asked[0]} teachers. Leave out `weight`."
                )
            return chosen
        fitting = asked or self._tested(analysed) or self._tested(words) or self._subjects_held()
        return fitting[0] if len(fitting) == 1 else None

    def unlinked(self, linked: Contents, countries: Iterable[str]) -> list[str]:
        """Those of the students' countries that the link files lack."""
        if not (column := linked.layout.country) or column not in linked.students.variables:
            return []
        rows = linked.students.read([column], verbatim=[column])
        held = set(extract_keys(rows, linked.cycle, linked.layout)[COUNTRY].unique())
        return [code for code in countries if code not in held]

    def weight_for(self, subject: str | None) -> str:
        return self.facts.subjects[subject].weight if subject else self.facts.weight

    def linked(self, subject: str | None) -> Contents:
        """The tables with a row for each student and each of their teachers in a subject."""
        base, weight = self.contents, self.weight_for(subject)
        whom = f"{subject} teachers" if subject else "teachers"
        if (given := self.options.column_for("weight")) not in (None, *self.facts.weights):
            raise InputError(
                f"A student may have several teachers, among whom {given} is not split. Leave out "
                f"`weight` with a teacher's variable, so that {weight} is used."
            )
        if not self._links or any(weight not in link.variables for link in self._links):
            raise InputError(
                f"Joining {whom} to their students takes the link file, such as bstturm7.sav, with "
                f"its weight {weight}. Put it beside the student and teacher files."
            )
        answers = [table for table in self._questionnaires if self._is_for(subject, table)]
        if subject and subject not in (held := self._subjects_held() or [subject]):
            raise InputError(
                f"The data hold no answers of {whom}, only of {held[0]} teachers. Add their file, "
                f"or to use these teachers here, set `weight` to {self.weight_for(held[0])}."
            )
        links = self._table([View(link, selections=[Weighted(weight)]) for link in self._links])
        layout = replace(base.layout, teacher=self._ids([links, *answers]))
        students = () if base.layout.teacher else (base.students,)
        return replace(
            base,
            layout=replace(layout, weight=layout.weight and weight),
            students=links,
            supplements=(*students, *base.supplements),
            teachers=tuple(answers),
        )

    @property
    def waiting_note(self) -> str:
        """What to say of these files while no teacher's variable is named."""
        names = [source.name for source in self.opened] + [file.name for file in self.files]
        return f"Not used until a teacher's variable is named: {listing(names, 4)}."

    def note(self, subject: str | None) -> str:
        whom = f"{subject} teachers" if subject else "teachers"
        return (
            f"Each student's weight is split among their {whom} ({self.weight_for(subject)}). The "
            "results are about students and who teaches them, not about a sample of teachers."
        )

    @cached_property
    def _sources(self) -> dict[Kind, list[Source]]:
        cycle = self.contents.cycle
        found = open_files(Files([*self.files]), key_columns()).found
        found = [with_factors_as_text(with_usual_names(source), self.options) for source in found]
        found = [source for source in (*self.opened, *found) if is_about_teachers(source, cycle)]
        # Downloads often hold each file in several formats, of which the richest comes first.
        found = [*{iea_name(s.name) or s: s for s in reversed(found)}.values()][::-1]
        links = [source for source in found if is_link(source, cycle)]
        kinds = {Kind.STUDENTS: links, Kind.SUPPLEMENT: [s for s in found if s not in links]}
        return prepare(kinds, Kind.STUDENTS, cycle, self.options)

    @property
    def _links(self) -> list[Source]:
        if self.contents.layout.teacher:
            return [*self.contents.students.sources]
        return self._sources[Kind.STUDENTS]

    @cached_property
    def _questionnaires(self) -> list[Table]:
        return [*map(self._table, by_columns(self._sources[Kind.SUPPLEMENT]))]

    def _table(self, sources: Sequence[Source]) -> Table:
        return Table(sources, self.contents.cycle, self.options.missing_codes)

    def _ids(self, tables: Sequence[Table]) -> tuple[str, ...]:
        shared = set.intersection(*({*table.variables} for table in tables))
        if not (ids := self.facts.ids_in(shared)):
            needed = ", or ".join(map(listing, self.facts.ids))
            raise InputError(
                f"{listing(t.name for t in tables)} cannot be joined: each needs {needed}."
            )
        return ids

    def _tested(self, words: Collection[str]) -> list[str]:
        return [name for name, own in self.facts.subjects.items() if _any_match(own.scores, words)]

    def _subjects_in(self, table: Table) -> list[str]:
        subjects = self.facts.subjects.items()
        return [name for name, own in subjects if _any_match(own.variables, table.variables)]

    def _is_for(self, subject: str | None, table: Table) -> bool:
        return not subject or subject in (self._subjects_in(table) or [subject])

    def _subjects_held(self) -> list[str]:
        """The subjects whose teachers' answers the data hold."""
        if self._questionnaires:
            return [
                *dict.fromkeys(s for own in self._questionnaires for s in self._subjects_in(own))
            ]
        # A table that the user merged shows it in its columns, or else in its rows.
        if not self._links:
            return []
        links, held = self._table(self._links), []
        if asked := self._subjects_in(links):
            return asked
        for name, subject in self.facts.subjects.items():
            if subject.weight in links.variables:
                weights = links.read([subject.weight], verbatim=[subject.weight]).to_series()
                held += [name] if (weights > 0).any() else []
        return held


def _any_match(pattern: str, words: Iterable[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
