"""Makes the cycles of a trend comparable: the same countries, levels, labels and ESCS scale."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise

from msgspec import structs

from pisalens.data.cycles import Cycle, is_redefined
from pisalens.data.dataset import Dataset
from pisalens.data.discovery import find_sources
from pisalens.data.table import Table
from pisalens.data.trend_escs import has_trend_file, on_one_scale
from pisalens.data.withheld import score_name
from pisalens.data.wordings import codes_labelled
from pisalens.engine.estimates import Estimates
from pisalens.engine.notes import AnalystNote, VerbatimNote
from pisalens.errors import InputError, listing
from pisalens.files import user_path
from pisalens.language.variable import Variable

Datasets = Mapping[int, Dataset]
"""Each cycle's data by its year, the earliest first."""
SAME_QUESTION, SAME_WORDING = 0.5, 0.9
"""How alike two cycles' labels must be for a trend at all, and for one without a flag."""
NOT_RESCALED = "ESCS is not on one scale across cycles"


@dataclass(frozen=True)
class Comparable:
    datasets: Datasets
    flags: tuple[str, ...]
    """For every row: what could not be made comparable."""
    notes: list[str]


def made_comparable(
    datasets: Datasets, used: Sequence[Variable], escs_file: str | None, vouched: Collection[str]
) -> Comparable:
    """The cycles on one scale of ESCS and under the same labels, as far as that can be done."""
    latest, flags, notes = datasets[max(datasets)], [], list[str]()
    if latest.cycle.study == "PISA" and any(variable.name == "ESCS" for variable in used):
        datasets, notes = with_one_escs(datasets, escs_file)
        flags += [NOT_RESCALED] if notes else []
    # A link error of the user's own vouches for the scale of their variable.
    indices = [v.name for v in used if v.name not in vouched and _is_index(latest, v)]
    flags += [f"{name} may not be on one scale across cycles" for name in indices]
    if indices:
        advice = (
            f"{latest.cycle.study} scales most indices anew in each cycle, and {listing(indices)} "
            "may be among them. Compare its questions instead, or check the technical report."
        )
        notes.append(AnalystNote(advice))
    for name in _questions(datasets, used):
        if labels := _reworded(datasets, name, SAME_WORDING):
            flags.append(f"{name} may not be the same question in each cycle")
            notes.append(VerbatimNote(f"{name} is labelled {labels}."))
    if (column := latest.cycle.new_respondents) and latest.has(column):
        is_new = (latest.read([column])[column] == 1).fill_null(False)
        datasets = {**datasets, max(datasets): latest.with_rows(~is_new)}
        notes.append(
            f"Left out of {latest.cycle.title}, as earlier cycles did not reach such "
            f"{latest.respondents.plural}: the {is_new.sum():,} with {column} = 1."
        )
    datasets, label_notes = with_common_labels(datasets, used)
    return Comparable(datasets, tuple(flags), notes + label_notes)


def _is_index(data: Dataset, variable: Variable) -> bool:
    """Whether it is a scale, as against an answer, a count or a score. PISA's lie around 0."""
    is_pisa = data.cycle.study == "PISA"
    is_named_so = is_pisa or re.fullmatch(data.cycle.scaled_anew, variable.name)
    if not is_named_so or variable.name == "ESCS" or score_name(data, variable):
        return False
    values = data.read([variable.name])[variable.name]
    return (
        values.dtype.is_float() and (values % 1 != 0).any() and (not is_pisa or (values < 0).any())
    )


def _reworded(datasets: Datasets, name: str, likeness: float) -> str:
    """A question's labels in the first two cycles where they are less alike than this, if any."""
    labels = {}
    for year, data in _under_its_name(datasets, name).items():
        stored = [
            s.variables[name]
            for t in data.contents.tables
            for s in t.sources
            if name in s.variables
        ]
        if stored and stored[0].label and data.cycle.reuses_names:
            labels[year] = stored[0].label
    for (year, label), (later, other) in pairwise(labels.items()):
        # The IEA's labels run from the section to the item, with backslashes between.
        one, two = (re.sub(r"\W", "", text.rpartition("\\")[2].lower()) for text in (label, other))
        if SequenceMatcher(None, one, two).ratio() < likeness:
            return f"{label!r} in {year} and {other!r} in {later}"
    return ""


def _questions(datasets: Datasets, used: Sequence[Variable]) -> list[str]:
    """The variables whose meaning only their files' labels show."""
    cycles = [data.cycle for data in datasets.values()]
    return [v.name for v in used if not v.pvs and not all(v.name in c.variables for c in cycles)]


def _under_its_name(datasets: Datasets, name: str) -> Datasets:
    """The cycles that hold a question under this name. The others were matched by their facts."""
    return {year: data for year, data in datasets.items() if name not in data.stored_as}


def _check_answers(datasets: Datasets, name: str) -> None:
    """Refuse a question where an answer's code has passed to another of its answers."""
    *earlier, last = datasets
    after = datasets[last].variable(name).categories
    for year in earlier:
        for code, text in datasets[year].variable(name).categories.items():
            codes = codes_labelled(text, after)
            if code in after and codes and code not in codes:
                raise InputError(
                    f"The answers to {name} are coded otherwise in {year} than in {last}, as "
                    f"“{text}” has another code, so the cycles do not compare. Analyse them one "
                    "by one."
                )


def check_meanings(datasets: Datasets, used: Sequence[Variable]) -> None:
    for name in _questions(datasets, used):
        if labels := _reworded(datasets, name, SAME_QUESTION):
            raise InputError(
                f"{name} is labelled {labels}, so it is another question. Find each cycle's name "
                "with the command `pisalens variables DATA`, and analyse the cycles one by one."
            )
    for name in (variable.name for variable in used):
        cycles = (data.cycle for data in _under_its_name(datasets, name).values())
        for before, after in pairwise(cycles):
            if is_redefined(name, before, after):
                raise InputError(
                    f"{name} does not mean the same in {before.title} and {after.title}, so the "
                    "cycles do not compare. `sex`, `sector` and `escs_quarter` mean the same in "
                    "every cycle."
                )
    indices = {year: data.layout.background for year, data in datasets.items()}
    index = indices[max(indices)] or ""
    is_one = all(indices[y] in (None, d.stored_as.get(index, index)) for y, d in datasets.items())
    if not is_one and index in {variable.name for variable in used}:
        each = listing(f"{name} in {year}" for year, name in indices.items() if name)
        raise InputError(
            f"Background is measured by {each}, so the cycles do not compare. Use a question that "
            "every cycle holds under one name."
        )
    for year, data in datasets.items():
        if absent := [variable.name for variable in used if not data.has(variable.name)]:
            raise InputError(
                f"The data of {year} lack {listing(absent)}, so the cycles do not compare."
            )
    for variable in used:
        _check_answers(datasets, variable.name)


def check_assumptions(results: Mapping[int, Estimates]) -> None:
    """What an expression takes from the data, such as a scale's ends, must not move."""
    latest = max(results)
    for year, result in results.items():
        if differing := results[latest].assumed - result.assumed:
            raise InputError(f"{year} holds other values than {latest}, where {min(differing)}")


def with_latest_conventions(datasets: Datasets) -> Datasets:
    """Each cycle under the OECD's members and the proficiency levels of the latest.

    The scale stays the same when levels are added to it, so the later bounds fit earlier scores.
    """
    latest = datasets[max(datasets)].cycle

    def updated(cycle: Cycle) -> Cycle:
        oecd, domains = latest.oecd or cycle.oecd, latest.domains or cycle.domains
        return structs.replace(cycle, oecd=oecd, domains=domains, levels=latest.levels)

    return {year: data.with_cycle(updated(data.cycle)) for year, data in datasets.items()}


def with_common_labels(datasets: Datasets, used: Sequence[Variable]) -> tuple[Datasets, list[str]]:
    """Each code under its latest label, since wordings change; and a note if any did."""
    common, changed = {}, []
    for name in (variable.name for variable in used if variable.name.isupper()):
        labels = [data.variable(name).categories for data in datasets.values()]
        common[name] = {code: text for own in labels for code, text in own.items()}
        if any(own and own != common[name] for own in labels):
            changed.append(name)
    relabelled = {
        year: replace(
            data,
            relabelled={n: replace(data.variable(n), value_labels=v) for n, v in common.items()},
        )
        for year, data in datasets.items()
    }
    note = (
        f"The labels of {listing(changed)} differ between cycles. Equal codes are compared; "
        "check that they mean the same."
    )
    return relabelled, [note] if changed else []


def with_one_escs(datasets: Datasets, file: str | None) -> tuple[Datasets, list[str]]:
    """ESCS from the OECD's trend file; or else the data as they are, and a note that says why."""
    sources = find_sources([user_path(file)], ["ESCS_TREND"]) if file else []
    tables = [Table([source], datasets[min(datasets)].cycle) for source in sources]
    tables += [table for data in datasets.values() for table in data.trend_files]
    if rescaled := on_one_scale([*datasets.values()], tables):
        return dict(zip(datasets, rescaled, strict=True)), []
    if not has_trend_file(datasets):
        reason = f"no trend ESCS file of the OECD's covers {listing(datasets)}"
    elif file or tables:
        reason = "the trend ESCS file does not hold the IDs of each cycle's students"
    else:
        reason = "name the OECD's trend ESCS file with `escs`"
    return datasets, [f"{NOT_RESCALED}: {reason}."]
