"""SQL and Polars expressions over a dataset's variables, as `where`, `by` and outcomes use them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pisalens.data.aliases import ALIASES
from pisalens.data.codebook import Variable
from pisalens.data.dataset import Dataset
from pisalens.errors import InputError, choose
from pisalens.survey.sample import Sample, find_variable, samples

Where = str | pl.Expr | None
_TEXT = r"'(?:[^']|'')*'"
_COMPARED_WITH_TEXT = re.compile(
    rf"(\w+)(\s*(?:[=!<>]=?|<>|(?:not\s+)?in\s*\()\s*)({_TEXT}(?:\s*,\s*{_TEXT})*)", re.IGNORECASE
)


@dataclass(frozen=True)
class Expression:
    text: str
    expression: pl.Expr
    names: dict[str, Variable]
    """The variables, by the names that the expression uses."""

    @property
    def variables(self) -> list[Variable]:
        return list(self.names.values())

    def evaluate(self, sample: Sample) -> pl.Series:
        if self.expression.meta.is_column():
            return sample.column(self.variables[0])
        frame = pl.DataFrame({"": np.empty(len(sample), bool)}).with_columns(
            sample.column(variable).alias(name) for name, variable in self.names.items()
        )
        try:
            return frame.with_columns(self.expression.alias(""))[""]
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{self.text!r} cannot be applied: {_first_line(error)}") from error

    def holds(self, sample: Sample) -> NDArray[np.bool_]:
        """For whom a condition is true; a missing value makes it false."""
        if not self.text:
            return np.ones(len(sample), bool)
        if (answer := self.evaluate(sample)).dtype != pl.Boolean:
            raise InputError(
                f"{self.text!r} must be true or false for each student, as ESCS < 0 is."
            )
        return answer.fill_null(False).to_numpy()


def parse(data: Dataset, given: Where) -> Expression:
    if given is None:
        return Expression("", pl.lit(True), {})
    if isinstance(given, str):
        _refuse_chains(given)
    try:
        expression = pl.sql_expr(_with_codes(data, given)) if isinstance(given, str) else given
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{given!r} is not a SQL expression such as ESCS < 0 AND sex = 'Female': "
            f"{_first_line(error)}"
        ) from error
    names = {name: find_variable(data, name) for name in expression.meta.root_names()}
    return Expression(str(given), expression, names)


def samples_where(
    data: Dataset, variables: Iterable[Variable], where: Where, *, replicates: bool = True
) -> Iterator[Sample]:
    """Each country's students who meet a condition, one row each, as the studies need them."""
    condition = parse(data, where)
    for variable in condition.variables:
        if len(variable.pvs) > 1:
            raise InputError(
                f"A study cannot select students on {variable.name}, because its plausible values "
                "would each select others. Use background variables in `where`."
            )
    for build in samples(data, [*variables, *condition.variables], replicates=replicates).values():
        sample = build()
        yield sample.take(condition.holds(sample) & (sample.weights[0] > 0))


def _refuse_chains(sql: str) -> None:
    """SQL reads `0 < x < 1` as `(0 < x) < 1`, which is never what was meant."""
    levels: list[str] = []
    rest = re.sub(_TEXT, "''", sql)
    while inner := re.search(r"\(([^()]*)\)", rest):
        levels, rest = [*levels, inner[1]], f"{rest[: inner.start()]} x {rest[inner.end() :]}"
    for part in re.split(r"(?i),|\b(?:and|or|when|then|else)\b", ",".join([*levels, rest])):
        if len(re.findall(r"[<>=!]+", part)) > 1:
            raise InputError(
                f"{sql!r} chains two comparisons. Join them with AND, as in ESCS > 0 AND ESCS < 1."
            )


def _with_codes(data: Dataset, sql: str) -> str:
    """Value labels in comparisons replaced by their codes: `sex = 'female'` becomes `sex = 1`."""

    def translate(comparison: re.Match[str]) -> str:
        name, operator, texts = comparison.groups()
        variable = find_variable(data, name)
        codes = {text: code for code, text in variable.categories.items()}
        given = [text[1:-1].replace("''", "'") for text in re.findall(_TEXT, texts)]
        if data.has(name) and _holds_text(data, variable):
            chosen = [code if isinstance(code := codes.get(text), str) else text for text in given]
            return (
                name + operator + ", ".join("'" + text.replace("'", "''") + "'" for text in chosen)
            )
        if not codes:
            return comparison[0]
        return (
            name
            + operator
            + ", ".join(str(codes[choose(f"{name} label", text, codes)]) for text in given)
        )

    return _COMPARED_WITH_TEXT.sub(translate, sql)


def _holds_text(data: Dataset, variable: Variable) -> bool:
    return variable.name not in ALIASES and data.read([variable.name])[:, -1].dtype == pl.String


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0]
