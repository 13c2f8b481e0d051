"""The surveys' column names, where a file holds them under others."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import PurePath

from pisalens.data.countries import country_in_name
from pisalens.data.cycles import cycles
from pisalens.data.iea_files import EVERY_COUNTRY, iea_name
from pisalens.data.readers.source import Source
from pisalens.data.readers.view import View

COUNTRY_COLUMNS = (
    *("CNT", "IDCNTRY", "CNTRYID", "COUNTRY", "CTY", "CNTRY"),
    *("COUNTRY_CODE", "COUNTRY CODE", "COUNTRY_NAME", "COUNTRY NAME", "ISO3"),
)
_OLDER_NAMES = {"JKINDIC": "JKREP"}
_MERGE_SUFFIX = re.compile(r"(.+?)(?:[._][XY]|\.\.\.\d+)")
_UNPADDED_PV = re.compile(r"([AB]S[A-Z]{4})([1-5])")
_PADDED_REPLICATE = re.compile(r"([STC]RWGT)0([1-9])")
_DESIGN = re.compile(
    r"CYC|YEAR|IDGRADER?|IDPOP|JK(ZONE|REP)|W_FST\w+|PV\d+[A-Z]\w+|[AB]S[A-Z]{4}0[1-5]"
)


def with_usual_names(source: Source) -> Source:
    """The source, in which CNT.x and CNT.y also answer to CNT, and ASMMAT1 to ASMMAT01."""
    synonyms: dict[str, list[str]] = {}
    for column in source.variables:
        name = _OLDER_NAMES.get(column, column)
        if (twin := _MERGE_SUFFIX.fullmatch(column)) and _is_known(twin[1]):
            name = twin[1]
        elif (pv := _UNPADDED_PV.fullmatch(column)) and pv[1][2] in "MSRE":
            name = f"{pv[1]}0{pv[2]}"
        elif padded := _PADDED_REPLICATE.fullmatch(column):
            # Stacked cycles of ICILS have both spellings, each filled in its own rows.
            name = padded[1] + padded[2]
            synonyms[name] = [each for each in (name, column) if each in source.variables]
            continue
        if name not in source.variables:
            synonyms.setdefault(name, []).append(column)
    return View(source, synonyms=synonyms) if synonyms else source


def country_column(columns: Iterable[str], first: str | None = None) -> str | None:
    """The column that names the countries: the survey's own if it is there, or a usual one."""
    held = set(columns)
    return next((name for name in (first, *COUNTRY_COLUMNS) if name in held), None)


def named_country(source: Source) -> str | None:
    """The country in the name of a table's sheet, file or folder, such as CNT=JPN."""
    if (iea := iea_name(source.name)) and iea.country != EVERY_COUNTRY:
        return iea.country
    path = PurePath(source.origin or source.name)
    names = (source.part, path.name.partition(".")[0], path.parent.name)
    return next(filter(None, map(country_in_name, names)), None)


def _is_known(name: str) -> bool:
    return name in _known_names() or bool(_DESIGN.fullmatch(name))


@cache
def _known_names() -> set[str]:
    return {
        *COUNTRY_COLUMNS,
        *(name for cycle in cycles().values() for name in cycle.role_columns),
        *(name for cycle in cycles().values() for name in cycle.variables),
    }
