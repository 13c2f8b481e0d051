"""Country codes, names, groups and regions."""

import csv
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from pisalens.design.facts import Facts
from pisalens.errors import InputError, listing, nearest, split_names
from pisalens.language.variable import Code, code_text

_FOLDER = Path(__file__).parent


class _OwnCode(Facts, frozen=True):
    """A code that the surveys use and ISO 3166 does not."""

    name: str
    iso: str | None = None
    """The code under which other publishers list it, or of the country that holds it."""
    region: bool = False
    benchmark: bool = False
    """Whether the IEA counts it as a benchmarking participant."""


class _Syllables(Facts, frozen=True):
    starts: str
    ends: str


class _CountryFacts(Facts, frozen=True):
    """The tables of countries.toml, which explains each of them."""

    groups: Mapping[str, Sequence[str]]
    codes: Mapping[str, _OwnCode]
    pisa_codes: Mapping[str, str]
    names: Mapping[str, str]
    spellings: Mapping[str, str]
    numbers: Mapping[str, str]
    invented: _Syllables


class IsoCountry(NamedTuple):
    """A row of iso_countries.csv. Not every country has an official or a common name."""

    code: str
    two_letters: str
    number: str
    name: str
    official_name: str
    common_name: str


@cache
def _facts() -> _CountryFacts:
    table = tomllib.loads((_FOLDER / "countries.toml").read_text(encoding="utf-8"))
    return msgspec.convert(table, _CountryFacts)


@cache
def iso_countries() -> dict[str, IsoCountry]:
    """The countries of ISO 3166, by their three-letter codes."""
    lines = (_FOLDER / "iso_countries.csv").read_text(encoding="utf-8").splitlines()
    return {row["code"]: IsoCountry(**row) for row in csv.DictReader(lines)}


def country_name(code: str) -> str:
    """The usual name, or the code itself if it is unknown."""
    if own := _facts().codes.get(code):
        return own.name
    country = iso_countries().get(code)
    iso_name = (country.common_name or country.name) if country else code
    return _facts().names.get(code, iso_name)


def invented_names() -> dict[str, str]:
    """The simulator's countries, under codes that ISO 3166 leaves to users."""
    starts, ends = _facts().invented.starts.split(), _facts().invented.ends.split()
    names = (
        s + ends[(n + turn) % len(ends)] for turn in range(len(ends)) for n, s in enumerate(starts)
    )
    return {f"X{chr(65 + n // 26)}{chr(65 + n % 26)}": name for n, name in enumerate(names)}


def iso_code(code: str) -> str:
    """The code under which other publishers list a country, or the country that holds a region."""
    own = _facts().codes.get(code)
    return own.iso if own and own.iso else code


def pisa_code(code: str) -> str:
    """PISA's code for a country that ISO lists under another."""
    return _facts().pisa_codes.get(code, code)


def iso_number(code: str) -> str | None:
    country = iso_countries().get(iso_code(code))
    return country.number if country else None


def is_region(code: str) -> bool:
    return code in _facts().codes and _facts().codes[code].region


def without_overlaps(
    codes: Sequence[str], own_regions: Mapping[str, str], has_benchmarks: bool = True
) -> tuple[str, ...]:
    """The codes less the regions of countries that are among them.

    The IEA leaves its benchmarking participants out beside any other country.
    """
    if has_benchmarks and not all(map(_is_benchmark, codes)):
        codes = [code for code in codes if not _is_benchmark(code)]
    present = {code for code in codes if not is_region(code)}
    return tuple(
        code
        for code in codes
        if own_regions.get(code, iso_code(code) if is_region(code) else None) not in present
    )


def _is_benchmark(code: str) -> bool:
    return code in _facts().codes and _facts().codes[code].benchmark


def known_codes() -> list[str]:
    """Every country and region, under PISA's code."""
    return sorted({pisa_code(code) for code in (*iso_countries(), *_facts().codes)})


def find_country(text: str) -> str | None:
    """The code for a country's name or code, in any usual spelling."""
    return _spellings().get(_folded(text))


def country_in_name(name: str) -> str | None:
    """The one country that a file's or sheet's name holds, as in students_JPN or Japan 2018."""
    words = re.findall(r"[^\W\d_]+", name)
    for candidates in ([" ".join(words)], words):
        found = {find_country(text) for text in candidates if len(text) > 2} - {None}
        if len(found) == 1:
            return found.pop()
    return None


def country_codes(values: Sequence[Code]) -> list[str]:
    """What a file's country column stands for. Values that name no country are kept."""
    # A number keeps its meaning as 392.0, and as 036.
    texts = [re.sub(r"^0*(\d+)(\.0+)?$", r"\1", code_text(value).strip()) for value in values]
    return [
        text.upper() if re.fullmatch("[A-Za-z]{3}", text) else find_country(text) or text
        for text in texts
    ]


def select_countries(
    given: str | Iterable[str | int], names: Mapping[str, str], oecd: Sequence[str] = ()
) -> tuple[str, ...]:
    """The codes, among those of `names`, that some codes, names and groups ask for."""
    groups = {_folded(name): codes for name, codes in {**_facts().groups, "oecd": oecd}.items()}
    known = {_folded(name): code for code, name in sorted(names.items(), key=_is_own_code)}
    known |= {_folded(code): code for code in names}
    known = {_folded(iso_code(code)): code for code in names if not is_region(code)} | known
    chosen: set[str] = set()
    whole = [given] if isinstance(given, str) else [*map(str, given)]
    for name in (
        n for part in whole for n in ([part] if find_country(part) else split_names(part))
    ):
        if code := known.get(_folded(name)) or known.get(_folded(find_country(name) or "")):
            chosen.add(code)
        elif members := names.keys() & groups.get(_folded(name), ()):
            chosen |= members
        elif _folded(name) == "oecd" and not oecd:
            raise InputError(
                "The OECD's members are built in only for each year of PISA. Name the `cycle` if "
                "the data are PISA's, or else list the countries."
            )
        elif _folded(name) in groups:
            raise InputError(f"The data hold no country of {name}, only {listing(sorted(names))}.")
        else:
            choices = [*sorted(names), *sorted(set(names.values()) - names.keys())]
            raise InputError(f"The data hold no country {name!r}. {nearest(name, choices)}")
    return tuple(sorted(chosen))


def _is_own_code(entry: tuple[str, str]) -> bool:
    """Sorts ROU after ROM, so that a name means the current code."""
    return iso_code(entry[0]) == entry[0]


@cache
def _spellings() -> dict[str, str]:
    """Each country's code, by every folded way of writing it."""
    facts = _facts()
    spellings = {code: code for code in facts.codes}
    spellings |= {own.name: code for code, own in facts.codes.items()}
    for code, country in iso_countries().items():
        names = (country.name, country.official_name, country.common_name)
        written = (code, country.two_letters, str(int(country.number)), *filter(None, names))
        spellings |= dict.fromkeys(written, code)
    spellings |= {name: code for code, name in facts.names.items()}
    spellings |= {**facts.spellings, **facts.numbers}
    return {_folded(text): code for text, code in spellings.items()}


def _folded(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())
