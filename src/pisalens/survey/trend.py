"""Change across cycles, with the link error where it applies."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from pisalens.data.codebook import Variable
from pisalens.data.dataset import Dataset
from pisalens.data.discovery import find_sources
from pisalens.data.layout import unknown_year
from pisalens.data.loading import Data
from pisalens.data.table import Table
from pisalens.data.trend_escs import on_one_scale
from pisalens.errors import InputError, choose, listing, split_names
from pisalens.survey.equity import equity
from pisalens.survey.gap import COMPARABLE, difference_term, gap
from pisalens.survey.pooling import Design, Estimate
from pisalens.survey.quarters import QUARTER
from pisalens.survey.query import Options, Query
from pisalens.survey.result import Result, Row

STATISTICS: dict[str, Callable[..., Result]] = {**COMPARABLE, "gap": gap, "equity": equity}
LINK_CANCELS = ("sd", "gap")
"""A shift of the whole scale leaves these as they are."""
NOT_RESCALED = "ESCS is not on one scale across cycles"
LinkErrors = float | str | Mapping[int, float] | None


def trend(
    *data: Data,
    of: str = "math",
    statistic: str = "mean",
    between: str | Iterable[str] | None = None,
    link_error: LinkErrors = None,
    escs: str | Path | None = None,
    **options: Unpack[Options],
) -> Result:
    """A `statistic` in each cycle, and its change from each earlier cycle to the latest.

    `statistic` is mean, sd, percentiles, levels, shares, gap or equity. `link_error` is a number,
    or one per earlier cycle (`{2012: 3.3, 2015: 2.3}` or `"2012=3.3,2015=2.3"`). `escs` is the
    OECD's trend ESCS file, if it does not lie with the data.
    """
    parts = data[0] if len(data) == 1 and isinstance(data[0], list | tuple) else data
    queries = sorted((Query.of(part, of, options) for part in parts), key=_year)
    statistic = choose("statistic", statistic, STATISTICS)
    used = [queries[0].variable(of), *queries[0].selectors] if queries else []
    cycles = _check_cycles([query.data for query in queries], used)
    links = _link_errors(cycles, used[0], statistic, link_error)
    flags: tuple[str, ...] = ()
    if cycles[0].cycle.study == "PISA" and (
        statistic == "equity" or {"ESCS", QUARTER.name} & {v.name for v in used}
    ):
        rescaled = on_one_scale(cycles, _trend_files(cycles, escs))
        cycles, flags = rescaled or cycles, () if rescaled else (NOT_RESCALED,)

    cycles, relabelled = _with_common_labels(cycles, used)
    if between and statistic != "gap":
        raise InputError("`between` names the sides of a gap. Set `statistic` to gap with it.")
    passed: dict[str, Any] = {name: options.get(name) for name in ("by", "where", "jobs")}
    passed |= {"between": between} if statistic == "gap" else {}

    def compute(cycle: Dataset) -> Result:
        return STATISTICS[statistic](cycle, of, average="none", **passed)

    results = {cycle.cycle.year: compute(cycle) for cycle in cycles}
    *earlier, latest = results
    effects = {
        year: _link_effects(compute, cycles[-1], used[0], link) for year, link in links.items()
    }
    found = {year: {_key(row): row for row in result.rows} for year, result in results.items()}
    rows = []
    for key, last in found[latest].items():
        if years := [year for year in earlier if key in found[year]]:
            rows += [
                replace(found[y][key], term=difference_term(str(y), last.term))
                for y in (*years, latest)
            ]
        for year in years:
            change = last.minus(found[year][key], difference_term(f"{latest} - {year}", last.term))
            if change.estimate and year in effects:
                # One link error is common to all countries, so averaging does not shrink it.
                link = Estimate(
                    {Design((year, latest), 1.0): np.array([[0.0, effects[year].get(key, 0.0)]])}
                )
                change = replace(change, estimate=change.estimate + link)
            rows.append(change)
    if not rows:
        raise InputError("The cycles have no country, group and term in common.")
    notes = [*dict.fromkeys(note for result in results.values() for note in result.notes)]
    notes += [
        f"The change from {year} includes a link error of {link:g}." for year, link in links.items()
    ]
    notes += [f"{NOT_RESCALED}: put the OECD's trend ESCS file with the data."] * len(flags)
    notes += [
        f"The labels of {listing(relabelled)} differ between cycles. Equal codes are compared; "
        "check that they mean the same."
    ] * bool(relabelled)
    every = {key for rows in found.values() for key in rows}
    if lone := every - set.intersection(*map(set, found.values())):
        shared = set.intersection(*({*cycle.countries} for cycle in cycles))
        lacking = {
            " ".join((*group, term)) if country in shared else country
            for country, group, term in lone
        }
        notes.append(f"Not in every cycle, so lacking a change: {listing(sorted(lacking))}.")
    result = replace(
        results[latest],
        statistic="trend",
        source=listing(cycle.title for cycle in cycles),
        rows=tuple(replace(row, flags=row.flags + flags) for row in rows),
        notes=tuple(notes),
    )
    # An average that compares across cycles takes the same countries in each.
    return queries[-1].with_average(
        result, among=set.intersection(*({*c.countries} for c in cycles))
    )


def _year(query: Query) -> int:
    if not query.data.cycle.year:
        raise unknown_year(query.data.cycle, "a trend needs it")
    return query.data.cycle.year


def _key(row: Row) -> tuple[str, tuple[str, ...], str]:
    return row.country, row.group, row.term


def _check_cycles(cycles: list[Dataset], used: list[Variable]) -> list[Dataset]:
    titles = [data.cycle.title for data in cycles]
    if len(set(titles)) < max(len(titles), 2) or len({data.cycle.study for data in cycles}) > 1:
        raise InputError(
            f"A trend takes two or more cycles of one study; got {listing(titles) or 'none'}."
        )
    for before, after in pairwise(data.cycle for data in cycles):
        if changed := [v.name for v in used if before.redefined_by(after, v.name)]:
            raise InputError(
                f"{listing(changed)} does not mean the same in {before.title} and {after.title}, "
                "so it has no trend. `sex`, `sector` and `escs_quarter` mean the same in every "
                "cycle."
            )
    return cycles


def _with_common_labels(
    cycles: list[Dataset], used: list[Variable]
) -> tuple[list[Dataset], list[str]]:
    """Each code under its latest label, since wordings change; and the variables whose did."""
    common, changed = {}, []
    for name in (variable.name for variable in used if variable.name.isupper()):
        labels = [data.variable(name).categories for data in cycles]
        common[name] = {code: text for own in labels for code, text in own.items()}
        changed += [name] * any(own and own != common[name] for own in labels)
    return [
        replace(
            data,
            relabelled={n: replace(data.variable(n), value_labels=v) for n, v in common.items()},
        )
        for data in cycles
    ], changed


def _link_errors(
    cycles: list[Dataset], variable: Variable, statistic: str, given: LinkErrors
) -> dict[int | None, float]:
    *earlier, latest = (data.cycle for data in cycles)
    is_score = variable.pvs or re.match(r"PV\d", variable.name)
    if (
        not is_score
        or statistic in LINK_CANCELS
        or (given is None and not latest.facts.get("needs_link_error", True))
    ):
        return {}
    known = latest.facts.get("link_errors", {}).get(variable.name, {})
    links = {int(year): link for year, link in known.items()} | _given_links(
        given, earlier[0].year, len(earlier)
    )
    if unknown := [cycle.year for cycle in earlier if cycle.year not in links]:
        raise InputError(
            f"The link error of {variable.name} from {listing(unknown)} to {latest.year} is not "
            "known here. The OECD's results for the later cycle list it; pass it with "
            f"`link_error`, as in {','.join(f'{year}=2.5' for year in unknown)}."
        )
    return {cycle.year: links[cycle.year] for cycle in earlier}


def _given_links(given: LinkErrors, first_year: int | None, count: int) -> dict[Any, float]:
    if given is None:
        return {}
    entries = (
        given.items()
        if isinstance(given, Mapping)
        else (e.rpartition("=")[::2] for e in split_names(str(given)))
    )
    try:
        links = {
            int(year) if year or count > 1 else first_year: float(link) for year, link in entries
        }
    except ValueError:
        links = {}
    if not links or not all(0 <= link < 100 for link in links.values()):
        raise InputError(
            f"`link_error` takes score points for each earlier cycle, as in 2015=2.5; got {given}."
        )
    return links


def _link_effects(
    compute: Callable[[Dataset], Result], data: Dataset, variable: Variable, link: float
) -> dict[tuple[str, tuple[str, ...], str], float]:
    """How far each estimate moves when every score moves by the link error."""
    scores = data.read([variable.name])[variable.columns]
    up, down = (
        {_key(row): row.pooled[0] for row in compute(data.with_columns(*(scores + shift))).rows}
        for shift in (link, -link)
    )
    return {key: (up[key] - down[key]) / 2 for key in up.keys() & down.keys()}


def _trend_files(cycles: list[Dataset], given: str | Path | None) -> list[Table]:
    sources = find_sources([Path(given)], ["ESCS_TREND"]) if given else []
    named = [Table([source], cycles[0].cycle) for source in sources]
    return named + [table for data in cycles for table in data.trend_files]
