"""Which columns hold the weights, the plausible values and the sampling units."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pisalens.data.cycles import Cycle
from pisalens.data.replicates import fay_factor
from pisalens.errors import InputError, UnsupportedError, listing, nearest, split_names

ROLES = ("country", "school", "student", "stratum", "weight", "background")


@dataclass(frozen=True)
class Jackknife:
    """Replicates that are built from zones, as in TIMSS and PIRLS."""

    zone: str
    half: str
    zones: int
    both_halves: bool


@dataclass(frozen=True)
class Layout:
    country: str | None
    school: str | None
    student: str | None
    stratum: str | None
    weight: str | None
    background: str | None
    """The socio-economic index."""
    pvs: Mapping[str, tuple[str, ...]]
    """The columns of each domain's plausible values."""
    replicates: tuple[str, ...] = ()
    jackknife: Jackknife | None = None
    factor: float = 1.0
    """What the replicates' summed squared deviations are multiplied by."""
    first_pv_only: bool = False
    """Whether the sampling variance comes from the first plausible value alone."""
    waived: frozenset[str] = frozenset()
    """The roles that the user set to `none`, asking for no weights or for no clustering."""


def find_layout(cycle: Cycle, columns: Collection[str], options: Mapping[str, Any]) -> Layout:
    """The cycle's own layout as far as the columns hold it, with the user's options over it."""
    usual = {"background": "ESCS", **cycle.facts.get("columns", {})}
    waived = {
        role for role in (*ROLES, "replicates") if str(options.get(role, "")).lower() == "none"
    }
    roles = {role: usual[role] if usual.get(role) in columns else None for role in ROLES}
    numbered = (name for name in cycle.facts.get("country_numbers", ()) if name in columns)
    roles["country"] = roles["country"] or next(numbered, None)
    roles |= dict.fromkeys(waived & roles.keys())
    for role in roles.keys() - waived:
        if options.get(role):
            roles[role] = _columns(options[role], columns, role)[0]
    if not options.get("replicates") and {"fay", "factor"} & options.keys():
        raise InputError(
            "`fay` and `factor` describe replicates of your own. Name those with `replicates`."
        )
    other_weight = not roles["weight"] or roles["weight"] != usual.get("weight")
    if options.get("replicates") and "replicates" not in waived and roles["weight"]:
        design = _own_replicates(cycle, columns, options)
    elif other_weight or "replicates" in waived:
        design = {}  # The cycle's replicates belong to its own weight.
    else:
        design = _cycle_replicates(cycle, columns)
    pvs = _own_pvs(options["pvs"], columns) if options.get("pvs") else _cycle_pvs(cycle, columns)
    return Layout(**roles, pvs=pvs, **design, waived=frozenset(waived))  # type: ignore[arg-type]


def _cycle_replicates(cycle: Cycle, columns: Collection[str]) -> dict[str, Any]:
    design = cycle.facts.get("design", {})
    if "replicates" in design:
        expected = [design["replicates"].format(n + 1) for n in range(design["count"])]
        replicates = _whole_set(expected, columns, "replicate weights", "replicates")
        return {"replicates": replicates, "factor": fay_factor(design["count"], design["fay"])}
    if design.get("zone") not in columns or design["half"] not in columns:
        return {}
    if "both_halves" not in design:
        raise unknown_year(cycle, "its jackknife changed in 2015")
    # Empty zones add nothing to a variance, so the largest count serves when the year is unknown.
    zones = design.get("zones", 125)
    return {
        "jackknife": Jackknife(design["zone"], design["half"], zones, design["both_halves"]),
        "factor": 0.5 if design["both_halves"] else 1.0,
        "first_pv_only": not design["both_halves"],
    }


def _own_replicates(
    cycle: Cycle, columns: Collection[str], options: Mapping[str, Any]
) -> dict[str, Any]:
    replicates = _columns(options["replicates"], columns, "replicates")
    fay, factor = options.get("fay"), options.get("factor")
    if fay is None and factor is None:
        fay = cycle.facts.get("design", {}).get("fay")
    if factor is None and fay is not None and 0 <= fay < 1:
        factor = fay_factor(len(replicates), fay)
    if factor is None or factor <= 0 or len(replicates) < 2:
        raise InputError(
            "`replicates` needs at least two columns and the way they were made: `fay` from 0 up "
            "to 1 (PISA's is 0.5), or for a jackknife a positive `factor` for the summed squares."
        )
    return {"replicates": replicates, "factor": factor}


def _cycle_pvs(cycle: Cycle, columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for name, domain in cycle.domains.items():
        count = cycle.facts["design"].get("pvs", 10 if domain.pvs.format(6) in columns else 5)
        expected = [domain.pvs.format(number + 1) for number in range(count)]
        if [column for column in expected if column in columns] == expected[:1]:
            found[name] = (expected[0],)
        elif whole := _whole_set(expected, columns, "plausible values", "pvs"):
            found[name] = whole
    subscale = cycle.facts.get("design", {}).get("subscales")
    for match in filter(None, (re.fullmatch(subscale, c) for c in columns if subscale)):
        numbered = (f"PV{number}{match[1]}" for number in range(1, 11))
        if len(whole := tuple(c for c in numbered if c in columns)) in (5, 10):
            found.setdefault(match[1].lower(), whole)
    return found


def _own_pvs(given: Any, columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    """From `"PV*M"`, `"math=PV*M;read=PV*R"` or a mapping. A set without a name is `score`."""
    if not isinstance(given, Mapping):
        text = given if isinstance(given, str) else ",".join(given)
        parts = [part.rpartition("=") for part in re.split(r";|,(?=\s*\w+\s*=)", text)]
        given = {name.strip() or "score": listed for name, _, listed in parts}
    return {name.lower(): _columns(listed, columns, "pvs") for name, listed in given.items()}


def _whole_set(
    expected: list[str], columns: Collection[str], what: str, option: str
) -> tuple[str, ...]:
    absent = [column for column in expected if column not in columns]
    if 0 < len(absent) < len(expected):
        raise InputError(
            f"The data hold {len(expected) - len(absent)} of the {len(expected)} {what} "
            f"{expected[0]} to {expected[-1]}, and lack {listing(absent, 4)}. Standard errors need "
            f"the whole set: extract them all, or name a set of your own with `{option}`."
        )
    return () if absent else tuple(expected)


def _columns(given: str | Sequence[str], columns: Collection[str], option: str) -> tuple[str, ...]:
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
        f"The data do not show their cycle ({cycle.key}), and {reason}. Name it with `cycle`, or "
        "put the year in the file's name."
    )
