"""The surveys' labels in plain words: levels of education by name, and not by their ISCED codes."""

import re
from collections.abc import Iterable

import polars as pl

from pisalens.analyses.predictors.reading.memory import once_per_study
from pisalens.analyses.predictors.study import PredictorsStudy
from pisalens.present.sentences import capitalised

UNIVERSITY = "a university degree"
LEVELS = {
    "0": "preschool",
    "1": "primary school",
    "2": "lower secondary",
    "3": "upper secondary",
    "3A": "general upper secondary",
    "3B": "vocational upper secondary",
    "3C": "vocational upper secondary",
    "3.3": "upper secondary with no access to tertiary",
    "3.4": "upper secondary with access to tertiary",
    "4": "a post-secondary certificate",
    "5": "a short tertiary diploma",
    "5B": "a short tertiary diploma",
    "5A": UNIVERSITY,
    "7": "a master's degree",
    "8": "a doctorate",
}
"""Level 6 is not here, since it is a doctorate in ISCED 1997 and a bachelor's degree in 2011."""
_LEVEL = r"(?:3\.[34]|3[ABC]|5[AB]|[0-8])\b"
_ISCED = r"ISCED\s*(?:level\s*)?"
_CODES = re.compile(
    rf"[<\[]?{_ISCED}({_LEVEL}(?:\s*(?:,|or)\s*(?:{_ISCED})?(?:{_LEVEL}|C\b))*)[>\]]?",
    re.IGNORECASE,
)
_CODE_AFTER_ITS_NAME = re.compile(rf"\s*—\s*{_ISCED}{_LEVEL}", re.IGNORECASE)
_NOT_COMPLETED = re.compile(
    rf"^(?:.*\b(?:did not|not expect to) complete|below)\s+(?=[<\[]?{_ISCED})", re.IGNORECASE
)
_SHELVES = re.compile(r"(?:None or very few|Enough to fill [a-z ]+) \((.*\d.*)\)")
_TICKS = {"Tick": "Yes", "No tick": "No"}


def plain_labels(labels: Iterable[str]) -> dict[str, str]:
    """Reword the labels of one survey. Together they tell which edition of ISCED it uses."""
    distinct = set(labels)
    codes = " ".join(code for label in distinct for code in _CODES.findall(label))
    sixth = UNIVERSITY
    if re.search(r"[35][ABC]", codes):
        sixth = "a doctorate"
    elif re.search(r"[78]|3\.[34]", codes):
        sixth = "a bachelor's degree"
    return {label: _plain(label, sixth) for label in distinct}


def _plain(label: str, sixth: str) -> str:
    if shelves := _SHELVES.fullmatch(label):
        return capitalised(shelves[1])
    if _CODE_AFTER_ITS_NAME.search(label):
        return re.sub("[<>]", "", _CODE_AFTER_ITS_NAME.sub("", label))
    if not _CODES.search(label):
        return _TICKS.get(label, label)
    text = _CODES.sub(
        lambda found: _named(found[1], sixth), _NOT_COMPLETED.sub("less than ", label)
    )
    return capitalised(" ".join(text.removeprefix("a ").split()))


def _named(codes: str, sixth: str) -> str:
    levels = re.findall(_LEVEL, codes.upper())
    if len(levels) > 1 and levels[0] in ("5A", "6"):
        return UNIVERSITY
    names = dict.fromkeys(LEVELS.get(level, sixth) for level in levels)
    joined = " or ".join(names)
    return re.sub(r"\ba | certificate| diploma", "", joined) if len(names) > 1 else joined


@once_per_study
def _rewordings(study: PredictorsStudy) -> dict[str, str]:
    columns = [
        frame[name].drop_nulls().unique()
        for frame in (study.importance, study.missingness, study.curves, study.differences)
        for name in ("label", "value_label", "answer")
        if frame is not None and name in frame.columns
    ]
    reworded = plain_labels(label for column in columns for label in column)
    return {label: plain for label, plain in reworded.items() if plain != label}


def in_plain_words(frame: pl.DataFrame, study: PredictorsStudy) -> pl.DataFrame:
    """Reword whichever labels of variables and answers one of the study's tables has."""
    names = {"label", "other_label", "value_label", "answer"}.intersection(frame.columns)
    return frame.with_columns(pl.col(name).replace(_rewordings(study)) for name in names)
