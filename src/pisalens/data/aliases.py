"""`sex`, `sector` and `immigrant`, which mean the same in every cycle."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from pisalens.data.cycles.facts import AliasRule
from pisalens.data.missing import UnclearCodesError
from pisalens.data.undeclared import is_code_shaped
from pisalens.data.wordings import codes_labelled
from pisalens.errors import listing
from pisalens.language.variable import Code, Variable, code_text

ALIASES = {
    "sex": Variable("sex", "Sex", {1.0: "Female", 2.0: "Male"}),
    "sector": Variable("sector", "School sector", {1.0: "Public", 2.0: "Private"}),
    # As the OECD and the IEA have it: both parents were born abroad, or the only one on record.
    "immigrant": Variable(
        "immigrant", "Immigrant background", {1.0: "Immigrant", 2.0: "Non-immigrant"}
    ),
}
IMMIGRANT = ALIASES["immigrant"]
"""Users' scripts are older than this name, so it gives way: no pattern matches it, and a
definition may take it."""


def alias_values(
    alias: Variable,
    rules: Sequence[AliasRule],
    columns: pl.DataFrame,
    variables: Mapping[str, Variable],
) -> pl.Series:
    """The alias's codes. Each student gets them from the first rule that applies."""
    options = []
    for rule in rules:
        values, variable = columns[rule.column], variables[rule.column]
        codes = {v: _code(alias, rule, variable, v) for v in values.drop_nulls().unique()}
        options.append(values.replace_strict(codes, default=None, return_dtype=pl.Float64))
    found = pl.select(pl.coalesce(options).alias(alias.name)).to_series()
    for rule in rules:
        if not rule.partial:
            _check_understood(alias, columns[rule.column].filter(found.is_null()))
    return found


def _code(alias: Variable, rule: AliasRule, variable: Variable, value: Code) -> Code | None:
    """A value's label comes first, since a file may number the answers in its own way."""
    for text in (variable.label_of(value), code_text(value).removesuffix(".0")):
        for code, label in alias.value_labels.items():
            if label in rule.matches and re.fullmatch(rule.matches[label], text, re.IGNORECASE):
                return code
        if not rule.partial and (worded := codes_labelled(text, alias.value_labels)):
            return worded[0]
    return None


def _check_understood(alias: Variable, unmatched: pl.Series) -> None:
    """Refuses values that no rule explains, unless they look like missing codes."""
    texts = [code_text(value).removesuffix(".0") for value in unmatched.drop_nulls().unique()]
    if odd := sorted(t for t in texts if not (t.isdecimal() and is_code_shaped(float(t)))):
        column, (first, second) = unmatched.name, alias.value_labels.values()
        raise UnclearCodesError(
            f"{column} holds {listing(map(repr, odd))}, which `{alias.name}` cannot read as "
            f"{first} or {second}. Use {column} itself, which keeps every value; or, in the data, "
            f"change each to {first}, {second} or a blank.",
            [alias.name],
        )
