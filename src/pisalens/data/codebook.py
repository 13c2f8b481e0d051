"""The variables that some tables offer, and what to say when a name is not among them."""

import re

from pisalens.data.aliases import ALIASES
from pisalens.data.contents import Contents
from pisalens.data.cycles import cycles
from pisalens.data.points import POINTS
from pisalens.errors import listing
from pisalens.language.variable import Variable

_PV_WORDING = re.compile(r"^\W*(1st |plausible value (1 )?(in )?|pv )+", re.IGNORECASE)


def build_codebook(contents: Contents) -> dict[str, Variable]:
    """Every stored variable, alias and set of plausible values, by its upper-case name."""
    codebook = dict(contents.variables)
    computed = [alias for name, alias in ALIASES.items() if contents.alias_rules(name)]
    if contents.items and contents.items is not contents.students:
        computed += POINTS
    for variable in computed:
        codebook.setdefault(variable.name.upper(), variable)
    for name, pvs in contents.layout.pvs.items():
        codebook[name.upper()] = Variable(name, _score_label(contents, name), pvs=pvs)
    return codebook


def alias_hint(contents: Contents, alias: str) -> str:
    """A sentence on how to get an alias that the data lack."""
    own = contents.cycle
    if rules := own.aliases.get(alias):
        joiner = " and " if rules[0].beside else " or "
        return f"It comes from {joiner.join(dict.fromkeys(rule.column for rule in rules))}."
    fitting = [
        cycle.key
        for cycle in cycles().values()
        if (cycle.key in own.key or not own.is_known)
        and any(rule.column in contents.variables for rule in cycle.aliases.get(alias, ()))
    ]
    if not fitting and own.year:
        return f"The files of {own.title} do not hold it under a known name."
    if not fitting:
        return "Name the data's own column in its place."
    keys = listing(fitting).replace(" and ", " or ")
    return f"Its column depends on the cycle. Name that with `cycle`: {keys}."


def _score_label(contents: Contents, name: str) -> str:
    if domain := contents.cycle.domains.get(name):
        return domain.label
    first = contents.variables.get(contents.layout.pvs[name][0])
    own = _PV_WORDING.sub("", first.label).strip() if first else ""
    return contents.cycle.score_labels.get(name) or own.capitalize() or name.title()
