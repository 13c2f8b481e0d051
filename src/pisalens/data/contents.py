"""The tables that make up a dataset, with what is known of them before any row is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pisalens.data.countries import country_codes, country_name, invented_names, is_region
from pisalens.data.cycles import Cycle
from pisalens.data.cycles.facts import AliasRule
from pisalens.data.layout import Layout
from pisalens.data.table import Table
from pisalens.design.methods import Design
from pisalens.language.variable import Variable


@dataclass(frozen=True, eq=False)
class Contents:
    cycle: Cycle
    layout: Layout
    design: Design
    students: Table
    """The main table, which has a row for each respondent."""
    schools: Table | None = None
    supplements: tuple[Table, ...] = ()
    """Tables with more columns for the same respondents."""
    items: Table | None = None
    """The responses to the test's items."""
    teachers: tuple[Table, ...] = ()
    """The teachers' answers, if the main table links students to them."""

    @property
    def tables(self) -> list[Table]:
        """Every table once, with the main one first."""
        listed = [self.students, self.schools, *self.supplements, *self.teachers, self.items]
        return list(dict.fromkeys(filter(None, listed)))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The stored variables, each as the first table that holds it describes it."""
        stored: dict[str, Variable] = {}
        for table in self.tables:
            stored |= {name: v for name, v in table.variables.items() if name not in stored}
        return stored

    @property
    def simulated(self) -> bool:
        return "SIMULATED" in self.students.variables

    @property
    def domains(self) -> list[str]:
        """The main sets of plausible values, without subscales."""
        main = [name for name in self.layout.pvs if name in self.cycle.domains]
        return main or list(self.layout.pvs)

    def alias_rules(self, alias: str) -> list[AliasRule]:
        """The cycle's rules for an alias, as far as the tables hold their columns."""
        return [
            rule
            for rule in self.cycle.aliases.get(alias, ())
            if rule.column in self.variables and (rule.beside or rule.column) in self.variables
        ]

    def country_names(self, codes: Iterable[str]) -> dict[str, str]:
        column = self.students.variables.get(self.layout.country or "")
        labels = column.value_labels if column else {}
        labelled = dict(zip(country_codes([*labels]), labels.values(), strict=True))
        if self.simulated:
            labelled |= invented_names()
        # A file knows its regions best: QUA is Florida in 2012, and in Ukraine in 2025.
        return {
            code: labelled[code]
            if code in labelled and (is_region(code) or country_name(code) == code)
            else country_name(code)
            for code in codes
        }
