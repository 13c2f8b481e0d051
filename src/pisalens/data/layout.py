"""Which columns play which role: the IDs, the weight and the plausible values."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pisalens.data.cycles import Cycle, cycles_of_study
from pisalens.data.options import Loading, PvColumns
from pisalens.data.synonyms import country_column
from pisalens.design.facts import Respondents
from pisalens.errors import InputError, UnsupportedError, listing, nearest, split_names

ROLES = ("country", "school", "student", "stratum", "weight", "background")


@dataclass(frozen=True)
class Layout:
    country: str | None
    school: str | None
    student: str | None
    """The respondent's ID."""
    stratum: str | None
    weight: str | None
    background: str | None
    """The socio-economic index."""
    pvs: Mapping[str, tuple[str, ...]]
    """The columns of each domain's plausible values."""
    waived: frozenset[str] = frozenset()
    """The roles that the user set to `none`, asking for no weights or for no clustering."""
    country_numbers: Mapping[str, str] = field(default_factory=dict)
    """Codes for the country numbers that only the files' names explain."""
    teacher: tuple[str, ...] = ()
    """The teacher's IDs, if there is a row for each student and each of their teachers."""


def find_layout(
    cycle: Cycle, main: Collection[str], columns: Collection[str], options: Loading
) -> Layout:
    """The cycle's own layout as far as the columns hold it, with the user's options over it.

    `main` are the columns of the main table, and `columns` also those of its supplements.
    """

    def column(role: str) -> str | None:
        return _role(role, cycle, columns if role == "background" else main, options)

    links, given = cycle.links, options.column_for("weight")
    split = links.weights_in(main) if links and given in (None, *links.weights) else []
    if links and given in links.weights and not split:
        # That is the link file's weight, which takes over once the teachers are joined.
        options = replace(options, weight=None)
    elif split and options.weight is None:
        options = replace(options, weight=split[0])
    return Layout(
        country=column("country"),
        school=column("school"),
        student=column("student"),
        stratum=column("stratum"),
        weight=column("weight"),
        background=column("background"),
        pvs=_own_pvs(options.pvs, columns) if options.pvs else _cycle_pvs(cycle, columns),
        waived=frozenset(filter(options.is_waived, ROLES)),
        teacher=links.ids_in(main) if links and split else (),
    )


def _role(role: str, cycle: Cycle, columns: Collection[str], options: Loading) -> str | None:
    """The column that plays a role: the one that the user named, or else the cycle's own."""
    if options.is_waived(role):
        return None
    if named := options.column_for(role):
        return named_columns([named], columns, role)[0]
    if role == "country":
        return country_column(columns, cycle.columns.country)
    usual = [cycle.design.weight if role == "weight" else getattr(cycle.columns, role)]
    if role == "background" and usual[0]:
        usual += cycle.other_backgrounds
    if role in ("school", "student") and cycle.design.respondents is Respondents.STUDENTS:
        # Whoever stacks cycles often gives the IDs of one the names of another.
        usual += [getattr(other.columns, role) for other in cycles_of_study(cycle.study)]
    return next((name for name in usual if name in columns), None)


def _cycle_pvs(cycle: Cycle, columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for name, domain in cycle.domains.items():
        count = cycle.scores.pvs or (10 if domain.pvs.format(6) in columns else 5)
        expected = [domain.pvs.format(number + 1) for number in range(count)]
        if [column for column in expected if column in columns] == expected[:1]:
            found[name] = (expected[0],)
        elif whole := whole_set(expected, columns, "plausible values", "pvs"):
            found[name] = whole
        elif name.upper() in columns:  # An extract that keeps one value under the domain's name.
            found[name] = (name.upper(),)
    others = _other_pvs(cycle, columns)
    return found | {name: own for name, own in others.items() if name not in found}


def _other_pvs(cycle: Cycle, columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Subscales and optional domains, each under the stem of its columns."""
    scores, found = cycle.scores, {}
    for column in sorted(columns):
        if scores.subscales and (match := re.fullmatch(scores.subscales, column)):
            stem = match["stem"]
            numbered = (scores.subscale_pvs.format(stem=stem, number=n) for n in range(1, 11))
            if len(held := tuple(c for c in numbered if c in columns)) in (1, 5, 10):
                found[stem.lower()] = held
                # Creative thinking has one scale, whose columns end in _NC.
                found.setdefault(stem.lower().removesuffix("_nc"), held)
    return found


def _own_pvs(given: PvColumns, columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The sets in `"PV*M"`, `"math=PV*M;read=PV*R"` or a mapping. An unnamed one is `score`."""
    if not isinstance(given, Mapping):
        text = given if isinstance(given, str) else ",".join(given)
        parts = [part.rpartition("=") for part in re.split(r";|,(?=\s*\w+\s*=)", text)]
        given = {name.strip() or "score": listed for name, _, listed in parts}
    return {name.lower(): named_columns(listed, columns, "pvs") for name, listed in given.items()}


def whole_set(
    expected: list[str], columns: Collection[str], what: str, option: str
) -> tuple[str, ...]:
    """The expected columns if the data hold them all, or none if they hold none."""
    absent = [column for column in expected if column not in columns]
    if 0 < len(absent) < len(expected):
        raise InputError(
            f"The data hold {len(expected) - len(absent)} of the {len(expected)} {what} "
            f"{expected[0]} to {expected[-1]}, and lack {listing(absent, 4)}. Standard errors need "
            f"the whole set: extract them all, or name a set of your own with `{option}`."
        )
    return () if absent else tuple(expected)


def named_columns(
    given: str | Sequence[str], columns: Collection[str], option: str
) -> tuple[str, ...]:
    """The named columns. In a pattern, `*` or `{}` stands for a number, and only for a number."""
    found: list[str] = []
    for name in split_names(given):
        stem, *rest = re.split(r"\*|\{\}|#", name.upper())
        pattern = re.compile(re.escape(stem) + r"(\d+)" + "".join(map(re.escape, rest)))
        numbered = {int(match[1]): c for c in columns if (match := pattern.fullmatch(c))}
        if name.upper() in columns:
            found.append(name.upper())
        elif numbered and option in ("replicates", "pvs"):
            if gaps := sorted(set(range(1, min(max(numbered), 10_000))) - numbered.keys()):
                raise InputError(
                    f"The columns {name} of `{option}` lack number {listing(gaps, 4)}."
                )
            found += [numbered[number] for number in sorted(numbered) if number]
        else:
            raise InputError(f"`{option}` names no column {name!r}. {nearest(name, columns)}")
    return tuple(found)


def unknown_year(cycle: Cycle, reason: str) -> InputError:
    return UnsupportedError(
        f"The data do not show their cycle, and {reason}. Name it with `cycle`, such as "
        f"{cycle.key if cycle.is_known else 'pisa2018, or just pisa if a YEAR column dates them'}."
    )
