"""How one chart serves every country that a reader can pick.

Whatever differs between countries is written into the chart as a text that holds every country's
version. `for_country` keeps one version, and page/scripts/picked.js does the same in the browser.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import altair as alt
import polars as pl

from pisalens.present.atlas import Atlas
from pisalens.text import printable

ABOUT = "about_country"
"""The column that says for which choice of the reader a row is drawn."""
ALL_COUNTRIES = ""
"""The choice of no country."""
# Unicode keeps these two characters for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_VERSIONS = re.compile(f"{_OPEN}([^{_CLOSE}]*){_CLOSE}")
_CHILDREN = ("layer", "concat", "hconcat", "vconcat")
Piece = TypeVar("Piece")
"""A chart, its specification, or a part of either."""


def about(frame: pl.DataFrame, country: str | None = None) -> pl.DataFrame:
    """Have each row drawn only while its own `country` is picked, or while this one is."""
    owner = pl.col("country") if country is None else pl.lit(country)
    return frame.with_columns(owner.alias(ABOUT))


def per_country(texts: Mapping[str, str]) -> str:
    """Make a text, such as a title, that differs by the picked country. Others get an empty one."""
    versions = {code: printable(text) for code, text in texts.items()}
    return _OPEN + json.dumps(versions, sort_keys=True) + _CLOSE


def picked_name(atlas: Atlas, otherwise: str = "") -> str:
    """Make a text that reads as the picked country's name."""
    return per_country({ALL_COUNTRIES: otherwise} | {c: atlas.name(c) for c in atlas.names})


def is_picked(atlas: Atlas, column: str = "country") -> alt.FieldEqualPredicate:
    """Test a column of codes for the picked country, in `alt.when` or `transform_filter`."""
    return alt.FieldEqualPredicate(field=column, equal=per_country({c: c for c in atlas.names}))


def varies(piece: object) -> bool:
    """Tell whether anything in a specification depends on the picked country."""
    return _OPEN in json.dumps(piece, ensure_ascii=False)


def subjects(piece: object) -> set[str]:
    """Find the choices for which a chart has rows of their own."""
    found: set[str] = set()

    def note(text: str) -> str:
        if whole := _VERSIONS.fullmatch(text):
            found.update(code for code, rows in _versions(whole[1]).items() if rows[:2] == "[{")
        return text

    map_text(piece, note)
    return found


def for_country(drawn: Piece, focus: str | None) -> Piece | None:
    """Keep what a chart shows for one country, if anything. An Altair chart is changed in place."""
    known, code = subjects(drawn), focus or ALL_COUNTRIES
    if known and code not in known:
        code = min(known) if len(known) == 1 and not focus else ALL_COUNTRIES
    datasets = _fields(drawn).get("datasets")

    def has_rows(part: object) -> bool | None:
        """Drop the parts that are about other countries. None means that it is about none."""
        fields = _fields(part)
        data = _fields(fields.get("data"))
        rows = datasets.get(data.get("name")) if isinstance(datasets, dict) else data.get("values")
        own = isinstance(rows, str) and _VERSIONS.fullmatch(rows)
        if own and code not in _versions(own[1]):
            return False
        for key in (key for key in _CHILDREN if isinstance(fields.get(key), list)):
            verdicts = [*map(has_rows, fields[key])]
            kept = zip(fields[key], verdicts, strict=True)
            fields[key] = [child for child, verdict in kept if verdict is not False]
            if own or any(verdicts):
                return True
            if False in verdicts:
                # What is left of some layers, such as a line at zero, is nothing by itself.
                return key != "layer" and bool(fields[key])
        return True if own else None

    drawn = map_text(drawn, str)
    if has_rows(drawn) is False:
        return None
    return map_text(
        drawn, lambda text: _VERSIONS.sub(lambda found: _versions(found[1]).get(code, ""), text)
    )


def map_text(piece: Any, change: Callable[[str], str]) -> Any:
    """Change every text in a chart or a specification. Only Altair's objects are not copied."""
    if isinstance(piece, str):
        return change(piece)
    if isinstance(piece, list | tuple):
        return type(piece)(map_text(each, change) for each in piece)
    if isinstance(piece, dict):
        return {key: map_text(value, change) for key, value in piece.items()}
    if isinstance(piece, alt.SchemaBase):
        piece._kwds.update(map_text(piece._kwds, change))
    return piece


@lru_cache(maxsize=64)
def _versions(text: str) -> dict[str, str]:
    versions: dict[str, str] = json.loads(text)
    return versions


def _fields(piece: object) -> dict[str, Any]:
    if isinstance(piece, alt.SchemaBase):
        return piece._kwds
    return piece if isinstance(piece, dict) else {}
