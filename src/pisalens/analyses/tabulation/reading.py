"""Reads one result's rows as entries: whose each number is, and what it is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

from pisalens.analyses.decomposition.groups import COMPARISON as COMPARISON_COLUMN
from pisalens.analyses.regression.request import ALL_MODELS
from pisalens.analyses.regression.term_names import MODEL as MODEL_COLUMN
from pisalens.analyses.tabulation import models, statistics
from pisalens.analyses.tabulation.statistics import Subject, Wording
from pisalens.design.estimate import Summary
from pisalens.engine.estimates import AVERAGE, OECD_AVERAGE, SMALL_CELL, Row, counted, too_few
from pisalens.engine.query import RESERVED
from pisalens.errors import listing
from pisalens.language.nodes import split_expressions
from pisalens.present.manuscript import method
from pisalens.present.manuscript.entries import (
    COMPARISON,
    COUNTRY,
    CYCLE,
    MODEL,
    VARIABLE,
    Entry,
    Facet,
    Role,
)
from pisalens.present.manuscript.names import Names, difference
from pisalens.present.manuscript.table import MINUS, Cell, Number
from pisalens.present.per_variable import COLUMN as VARIABLE_COLUMN
from pisalens.present.results import Result
from pisalens.text import split_codes

WORDINGS: dict[str, type[Wording]] = {
    "mean": statistics.Moments,
    "sd": statistics.Moments,
    "ranking": statistics.Moments,
    "percentiles": statistics.Percentiles,
    "shares": statistics.Shares,
    "levels": statistics.Levels,
    "correlation": statistics.Correlation,
    "equity": statistics.Equity,
    "describe": statistics.Description,
    "reliability": statistics.Reliability,
    "regress": models.Regression,
    "multilevel": models.TwoLevels,
    "decompose": models.Decomposition,
}
"""A statistic that is not here has its terms shown as they are."""
_AVERAGES = (AVERAGE, OECD_AVERAGE)
_CYCLE = re.compile(r"(\d{4}(?: - \d{4})?)(?:: (.*))?", re.DOTALL)
_LABEL_FOLLOWS = r"""\[|\s*(?:[=!<>]+|(?:not\s+)?in\s*\()\s*'"""
_SPREAD = re.compile(r"p[\d.]+ - p[\d.]+")


class _Name(NamedTuple):
    """A term, taken apart into what `trend` and `gap` put in front, and the rest."""

    cycle: str
    comparison: str
    term: str


class Reading:
    def __init__(self, result: Result, own_labels: dict[str, str], is_sole: bool) -> None:
        self.result, self.names = result, Names(result, own_labels)
        self._sides = _sides(result.run.settings)
        self._every_settings = [*_undivided({"command": result.statistic, **result.run.settings})]
        """The result's own settings, or those of each side of `a - b`."""
        self._settings = self._every_settings[0]
        command = str(self._settings["command"])
        inner = self._settings.get("statistic", "mean")
        self._steps = [command]
        """The statistic, after any that wrap it."""
        if command in ("gap", "trend"):
            self._steps += inner.lower().split(":") if isinstance(inner, str) else ["statistic"]
        if self._steps[-1] == "gap":
            self._steps.append("mean")
        self._parts = [*map(self._taken_apart, result.rows)]
        self.wording = self._wording(is_sole)

    @property
    def is_ranked(self) -> bool:
        return self.result.statistic == "ranking"

    def entries(self) -> Iterator[Entry]:
        result, wording = self.result, self.wording
        for row, name, cells in zip(
            result.rows, self._parts, result.table.iter_rows(named=True), strict=True
        ):
            levels, subject = self._place(row, name)
            meaning = wording.meaning(subject)
            term, is_change = meaning.term, " - " in name.cycle
            if is_change or name.comparison or self._sides:
                tested = "changes against 0" if is_change else "differences against 0"
                is_test = term.tested == "joint tests"
                term = term if is_test else replace(term, tested=tested)
            # An average is the larger side, so a difference from it has the country's counts.
            has_sides = self._sides or (name.comparison and not name.comparison.endswith(_AVERAGES))
            whose = ", smaller side" if has_sides else ""
            counts = {who.capitalize() + whose: cells[who] for who in counted(result.respondents)}
            entry = Entry(
                {**levels, **meaning.levels},
                term,
                row.estimate.summary if row.estimate else Summary(),
                is_ratio=bool(row.estimate and row.estimate.is_ratio),
                is_withheld=SMALL_CELL in row.flags,
                flags=self._flags(row, cells["flag"]),
                counts={} if is_change else {n: c for n, c in counts.items() if c is not None},
                further=self._ranks(cells) if self.is_ranked else {},
            )
            yield from wording.with_companions(entry, row, subject)

    def levels(self) -> dict[Facet, list[str]]:
        """Order the levels that the rows may not bring in their order."""
        result = self.result
        codes = dict.fromkeys(row.country for row in result.rows)
        averages = [name for name in _AVERAGES if name in codes]
        countries = sorted(self.names.country(code) for code in codes if code not in averages)
        cycles = sorted({name.cycle for name in self._parts if name.cycle})
        groups = zip(self._facets, result.groups, strict=True)
        return {
            COUNTRY: [*countries, *averages],
            **{facet: [*own] for facet, own in groups if facet.role is Role.GROUP},
            **({CYCLE: [*map(difference, sorted(cycles, key=len))]} if cycles else {}),
        }

    def title(self) -> str:
        return self.names.in_prose(self.result.title) if self._sides else self.wording.title()

    @property
    def kind(self) -> str:
        """What sets it apart from another statistic of the same variable."""
        if self._sides:
            return self.title()
        kind = re.sub(r"^\d+ |(?<=regression)s$", "", self.wording.kind)
        return f"{kind}, differences" if self.is_gap else kind

    @property
    def is_gap(self) -> bool:
        return "gap" in self._steps and not self._sides

    @property
    def splits(self) -> list[str]:
        """The labels of the variables that split the respondents, with any whose gap is taken."""
        return [*map(self.names.variable, _expressions(self._settings.get("by")))]

    def sentences(self) -> list[str]:
        """Write this result's part of the note."""
        result, names = self.result, self.names
        sentences = [
            method.source(result),
            *method.condition(result, names),
            *method.definitions(self._defined, names),
            *method.codings(self._counted_by_code(), result, names),
            *method.design(result, names, self.wording.states_weight),
            *method.remarks(self.wording.notes(), result, names),
        ]
        if self.is_ranked and self._has_ranks:
            sentences.append("Each pair of countries is tested at the 5% level, unadjusted.")
        return sentences

    @cached_property
    def _defined(self) -> dict[str, object]:
        each = (
            cast("Mapping[str, object]", own.get("define") or {}) for own in self._every_settings
        )
        return {name: text for own in each for name, text in own.items() if self.names.knows(name)}

    def _counted_by_code(self) -> list[str]:
        """Find the questions that enter a number or a condition by their codes."""
        texts = [*map(str, self._defined.values())]
        for settings in self._every_settings:
            texts += [str(settings.get("where", "")), *self.wording.numeric(_subjects(settings))]
            texts += [own for own in _expressions(settings.get("by")) if not self.names.knows(own)]
        return [
            name
            for name in self.result.legend.codes
            if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w|{_LABEL_FOLLOWS})", "\n".join(texts))
        ]

    def _wording(self, is_sole: bool) -> Wording:
        result, terms = self.result, [*dict.fromkeys(name.term for name in self._parts)]
        kind = WORDINGS.get(self._steps[-1], Wording)
        if "gap" in self._steps and all(map(_SPREAD.fullmatch, terms)):
            kind = statistics.Percentiles
        if self._sides and not self._has_alike_sides:
            kind = Wording
        places = {
            (row.country, name[:2]) for row, name in zip(result.rows, self._parts, strict=True)
        }
        is_alone = is_sole and len(places) == 1 and {*result.by} <= {VARIABLE_COLUMN}
        return kind(
            result, self.names, self._settings, terms, [*self._variables.values()], is_alone
        )

    @cached_property
    def _has_alike_sides(self) -> bool:
        """Whether `a - b` is of one statistic, whose terms it then keeps."""
        terms = {row.term for row in self.result.rows}
        is_joined = len(terms) == 1 and " - " in terms.pop()
        return len({side["command"] for side in self._sides}) == 1 and not is_joined

    def _taken_apart(self, row: Row) -> _Name:
        cycle, term = "", row.term
        if self._sides and not self._has_alike_sides:
            return _Name("", "", difference(term))
        if "trend" in self._steps and (found := _CYCLE.fullmatch(term)):
            cycle, term = found[1], found[2] or "mean"
        for start, words in self._comparisons(row) if "gap" in self._steps else ():
            if term == start or term.startswith(f"{start}: "):
                return _Name(cycle, words, term[len(start) + 2 :] or "mean")
        return _Name(cycle, "", term)

    def _comparisons(self, row: Row) -> Iterator[tuple[str, str]]:
        """Give each difference that a row can be, as its term spells it and as a table does."""
        pairs = sorted(self.result.legend.compared, key=lambda pair: -len(pair[0] + pair[1]))
        for one, other in pairs:
            yield f"{one} - {other}", f"{one} {MINUS} {other}"
        for other in (*_AVERAGES, *self.result.country_names):
            yield f"{row.country} - {other}", f"Difference from {self.names.country(other)}"

    @cached_property
    def _facets(self) -> list[Facet]:
        """The facet of each of the result's `by` columns."""
        own = {VARIABLE_COLUMN: VARIABLE}
        if self._steps[-1] == "regress" and len(self._model.formulas) > 1:
            own[MODEL_COLUMN] = MODEL
        if self._steps[-1] == "decompose":
            own[COMPARISON_COLUMN] = COMPARISON
        written = {f"{name}_group": name for name in (*RESERVED, MODEL_COLUMN)}
        return [
            own.get(name)
            or Facet(Role.GROUP, self.names.variable(written.get(name, name)), name.upper())
            for name in self.result.by
        ]

    @cached_property
    def _model(self) -> models.Model:
        return models.Model(self.result, self.names, self._settings, [], [], is_alone=False)

    def outcomes(self) -> list[str]:
        """List the outcome of each of its formulas, or else its one variable."""
        if not self.wording.is_model:
            return [listing(self._variables.values())]
        return [*map(self._model.outcome, range(len(self._model.formulas)))]

    def _place(self, row: Row, name: _Name) -> tuple[dict[Facet, str], Subject]:
        levels = {COUNTRY: self.names.country(row.country)}
        levels |= zip(self._facets, row.group, strict=True)
        variable = self._variables[levels.pop(VARIABLE, "")]
        if not (self.wording.has_variable_in_term or self.wording.is_model):
            levels[VARIABLE] = variable
        if COMPARISON in levels:
            levels[COMPARISON] = difference(levels[COMPARISON])
        if name.comparison:
            # A gap in a decomposition compares twice.
            levels[COMPARISON] = "; ".join(filter(None, [levels.get(COMPARISON), name.comparison]))
        if self._sides and self._has_alike_sides:
            levels.setdefault(COMPARISON, "Difference")
        if name.cycle:
            levels[CYCLE] = difference(name.cycle)
        model = levels.get(MODEL, ALL_MODELS)
        place = 0 if model == ALL_MODELS else int(model.split()[-1]) - 1
        return levels, Subject(name.term, variable, place)

    @cached_property
    def _variables(self) -> dict[str, str]:
        """The labels by the result's column `variable`, or else the one label under no name."""
        result = self.result
        if VARIABLE_COLUMN in result.by:
            texts = [*result.groups[result.by.index(VARIABLE_COLUMN)]]
            labels = [*map(self.names.variable, texts)]
            return dict(zip(texts, labels if len({*labels}) == len(labels) else texts, strict=True))
        return {"": listing(map(self.names.variable, _subjects(self._settings)))}

    def _flags(self, row: Row, worded: str | None) -> tuple[str, ...]:
        if SMALL_CELL in row.flags:
            return (f"not reported, as it rests on {too_few(self.result.respondents)}",)
        # The sentence on the standard errors says how any replicates were built.
        flags = worded.split("; ") if worded else []
        return tuple(self.names.in_prose(f) for f in flags if not f.startswith("replicates built"))

    @cached_property
    def _has_ranks(self) -> bool:
        return len({row.country for row in self.result.rows}) > 1

    def _ranks(self, cells: Mapping[str, object]) -> dict[str, Cell]:
        if not (self._has_ranks and isinstance(rank := cells["rank"], int)):
            return {}
        alike = map(self.names.country, split_codes(str(cells["not_different_from"] or "")))
        return {"Rank": Number(rank, 0), "Not significantly different from": listing(alike, 999)}


def _sides(settings: Mapping[str, object]) -> list[Mapping[str, object]]:
    return cast("list[Mapping[str, object]]", settings.get("difference_of", []))


def _undivided(settings: Mapping[str, object]) -> Iterator[Mapping[str, object]]:
    """Give the settings of each statistic behind a result, which can be `a - b - c`."""
    if not (sides := _sides(settings)):
        yield settings
    for side in sides:
        yield from _undivided(side)


def _subjects(settings: Mapping[str, object]) -> list[str]:
    """List the expressions that a statistic is of."""
    given = (settings.get(name) for name in ("variable", "of", "x", "y", "variables"))
    return [text for each in given for text in _expressions(each)]


def _expressions(setting: object) -> list[str]:
    return split_expressions(cast("str | list[str] | None", setting))
